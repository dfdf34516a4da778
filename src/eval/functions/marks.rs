//! What functions do with the marks of sensitive values.

use crate::eval::{Op, Value};

/// The arguments without the marks that the function moves to its result, if there are any.
pub(super) fn lifted(name: &str, arguments: &[Value]) -> Option<Vec<Value>> {
    fn holds_mark(value: &Value) -> bool {
        *value.op() == Op::Sensitive
            || (value.is_sensitive() && value.is_listed() && value.parts().iter().any(holds_mark))
    }
    let bare = arguments.iter().enumerate().map(|(at, argument)| match (name, at) {
        ("lookup", 2) => argument.clone(),
        // These leave the marks of elements where they are.
        ("chunklist" | "concat" | "element" | "flatten" | "keys" | "length" | "lookup" | "merge" | "reverse", _)
        | ("setproduct" | "tolist" | "tomap" | "values" | "has elements", _)
        | ("zipmap", 1) => argument.unmarked().clone(),
        _ if holds_mark(argument) => argument.revealed(),
        _ => argument.clone(),
    });
    arguments.iter().any(Value::is_sensitive).then(|| bare.collect()).filter(|bare: &Vec<_>| bare != arguments)
}

/// These hand on elements, and make all of them sensitive if a part of one is. A provider marks
/// parts that the code does not show, so `one(T.a).id` may be sensitive where `T.a[0].id` is not.
pub(super) fn may_spread_hidden(name: &str, arguments: &[Value]) -> bool {
    let elements = || arguments.iter().flat_map(Value::entries).flatten();
    matches!(name, "coalescelist" | "one" | "slice") && elements().any(|entry| may_hide_in_a_part(&entry.value))
}

fn may_hide_in_a_part(element: &Value) -> bool {
    let mut is_found = false;
    element.walk(&mut |part| {
        let is_secret = part != element && part.looks_secret() == Some(true);
        is_found |= is_secret || part.resource_type().is_some();
        !is_found && (part.is_listed() || matches!(part.op(), Op::Gather(_) | Op::Pick))
    });
    is_found
}
