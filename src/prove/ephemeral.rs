//! An ephemeral value crosses only variables and outputs that say so, and reaches no stored argument.

use foldhash::HashSet;

use super::Fault;
use super::forms::Flaw;
use super::pass::Side;
use crate::eval::{Op, Value};
use crate::model::Kind;

pub(super) fn leaks<'a>(side: &Side<'a>) -> Vec<Flaw<'a>> {
    let (mut flaws, mut sources) = (Vec::new(), HashSet::default());
    for &frame in &side.frames {
        for declared in frame.declarations() {
            let address = declared.address;
            if address.kind == Kind::Ephemeral {
                sources.extend(frame.instances(address).iter().map(|instance| instance.value()));
            } else if address.kind == Kind::Variable && frame.has_flag(address, "ephemeral") {
                sources.extend(frame.call.is_none().then(|| frame.any_input(address.name)));
                let stored = frame.index.references_to(address).filter(|read| {
                    let resource = read.owner.filter(|owner| owner.kind == Kind::Resource);
                    resource.is_some_and(|resource| frame.argument(resource, read.argument).is_some())
                        && !matches!(read.argument, "for_each" | "depends_on")
                        && !read.argument.ends_with("_wo")
                        && !read.file.text().contains("ephemeralasnull")
                });
                flaws.extend(stored.map(|read| (Fault::StoredEphemeral, address.to_string(), read.file, read.span)));
            }
        }
    }
    for &frame in side.frames.iter().filter(|frame| frame.call.is_some() && !sources.is_empty()) {
        let ports =
            frame.declarations().filter(|declared| matches!(declared.address.kind, Kind::Variable | Kind::Output));
        for port in ports.filter(|port| !frame.has_flag(port.address, "ephemeral")) {
            if holds_any(&frame.value(port.address), &sources) {
                flaws.push((Fault::UnmarkedEphemeral, port.address.to_string(), port.file, port.span));
            }
        }
    }
    flaws
}

fn holds_any(value: &Value, sources: &HashSet<Value>) -> bool {
    let mut is_found = false;
    value.walk(&mut |part| {
        is_found |= sources.contains(part);
        // A provider that is configured with one gives ordinary values.
        !is_found && part.as_call("ephemeralasnull").is_none() && !matches!(part.op(), Op::Read(_) | Op::Managed(..))
    });
    is_found
}
