//! The functions of IPv4 prefixes.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;

use super::parameters::{Folded, Stuck, integer, known, text};
use crate::eval::{Type, Value};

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
        ("cidrsubnets", all) => {
            let mut next = 0_i64;
            let subnets = all.iter().map(|&bits| {
                let size =
                    1_i64 << known(Some(free_bits - bits.clamp(0, 64)).filter(|rest| (0..free_bits).contains(rest)))?;
                let first = (next + size - 1) / size * size;
                next = first + size;
                known(
                    (next <= 1 << free_bits)
                        .then(|| Value::text(&format!("{}/{}", address(first), 32 - free_bits + bits))),
                )
            });
            Ok(Value::list(Type::String, subnets.collect::<Result<Vec<_>, _>>()?))
        }
        _ => Err(Stuck::Fails),
    }
}
