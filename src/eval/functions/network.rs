//! The functions of IPv4 prefixes.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;

use super::{Folded, Stuck, integer, known, text};
use crate::eval::Value;

pub(super) fn fold(name: &str, arguments: &[Value]) -> Folded {
    let (prefix, numbers) = arguments.split_first().ok_or(Stuck::Fails)?;
    let network = known(text(prefix)?.parse::<Ipv4Net>().ok())?;
    let (start, free_bits) = (i64::from(network.network().to_bits()), i64::from(32 - network.prefix_len()));
    let address = |offset: i64| Ipv4Addr::from_bits((start + offset) as u32);
    match (name, &numbers.iter().map(integer).collect::<Result<Vec<_>, _>>()?[..]) {
        ("cidrhost", &[host]) if (-(1 << free_bits)..1 << free_bits).contains(&host) => {
            Ok(Value::text(&address(host.rem_euclid(1 << free_bits)).to_string()))
        }
        ("cidrsubnet", &[bits, number]) if !(0..=128).contains(&bits) || number < 0 => Err(Stuck::Symbolic),
        ("cidrsubnet", &[bits, number]) if bits <= free_bits && number < 1 << bits => {
            Ok(Value::text(&format!("{}/{}", address(number << (free_bits - bits)), 32 - free_bits + bits)))
        }
        _ => Err(Stuck::Fails),
    }
}
