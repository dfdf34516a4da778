//! The provider rejects a wrong value, so no task definition can depend on it. Other readers can.

use foldhash::HashSet;

use super::spot::{Holder, Spot};
use super::walk::Walk;
use crate::model::{Kind, Usage};

use crate::edit::Context;
use crate::edit::templates::file_calls;

/// Why something besides container definitions may see a change at this spot. An output only
/// shows the definitions, and does not count.
pub(super) fn other_reader<'a>(context: &Context<'a>, walk: &Walk<'a, '_>, spot: &Spot<'a>) -> Option<String> {
    let index = context.index;
    let mut pending = vec![spot.owner.address];
    if let Holder::File(name) | Holder::Template(name) = &spot.holder {
        if name.starts_with("../") {
            return Some(format!("{name} lies outside the module, where others may read it too"));
        }
        for call in file_calls(index).iter().filter(|call| call.name(context).is_some_and(|read| read.as_str() == name))
        {
            let (reader, place) = (call.owner.address, (&call.owner.file.name, call.expr.span.start));
            if reader.kind != Kind::Output && !walk.followed.contains(&place) {
                return Some(format!("{reader} reads {name} too, and will see the change"));
            }
            pending.push(reader);
        }
    }
    let mut seen = HashSet::default();
    while let Some(address) = pending.pop() {
        if !matches!(address.kind, Kind::Local | Kind::Data) || !seen.insert(address) {
            continue;
        }
        for reference in index.references_to(address).filter(|reference| reference.usage == Usage::Value) {
            let Some(reader) = reference.owner.filter(|address| address.kind != Kind::Output) else { continue };
            if !walk.followed.contains(&(&reference.file.name, reference.span.start)) {
                return Some(format!("{reader} reads {address} too, and will see the change"));
            }
            pending.push(reader);
        }
    }
    None
}
