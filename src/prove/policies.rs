//! What an IAM policy shows of the types of the values in it.

use foldhash::HashSet;

use crate::eval::{Op, Type, Value};

/// The old and the new document, with each `Resource` as a string that the old one also puts into a
/// string. Such a value is no collection, and AWS has refused the policy if it is a number or a bool.
pub(super) fn with_text_resources([old, new]: [&Value; 2]) -> [Value; 2] {
    let mut texts = HashSet::default();
    old.walk(&mut |part| {
        texts.extend((*part.op() == Op::Convert(Type::String)).then(|| part.parts()[0].clone()));
        // What stands under a condition or in a loop may never be evaluated.
        part.is_listed() || *part.op() == Op::Join || part.as_call("concat").is_some()
    });
    let as_text = |value: &Value| if texts.contains(value) { value.convert(&Type::String) } else { value.clone() };
    let statement = |statement: &Value| in_lists(statement, &["NotResource", "Resource"], &as_text);
    [old, new].map(|document| in_lists(document, &["Statement"], &statement))
}

/// An object with each item changed that it has under these names.
fn in_lists(object: &Value, names: &[&str], change: &dyn Fn(&Value) -> Value) -> Value {
    let field =
        |(name, value): (&str, &Value)| if names.contains(&name) { items(value, change) } else { value.clone() };
    match object.op() {
        Op::Object(_) => object.with_parts(object.fields().map(field).collect()),
        _ => object.clone(),
    }
}

/// In a policy, one item may stand in the place of a list.
fn items(list: &Value, change: &dyn Fn(&Value) -> Value) -> Value {
    match list.op() {
        Op::Tuple => list.with_parts(list.parts().iter().map(change).collect()),
        Op::Call(name) if name == "concat" => {
            let of_part = |part: &Value| if *part.op() == Op::Tuple { items(part, change) } else { part.clone() };
            list.with_parts(list.parts().iter().map(of_part).collect())
        }
        _ => change(list),
    }
}
