//! Reads the text of a `TF_VAR_*` as the engines do for the variable's type.

use crate::edit::variables::{Type, Value, parse_input};

/// Fails with the cause. The parts of a collection stay as they are written, since the engines
/// convert them from a file just as from the environment.
pub(super) fn read(text: &str, kind: Option<&Type>) -> Result<Value, String> {
    match kind {
        None => Ok(Value::Text(text.to_owned())),
        Some(kind) if kind.is_primitive() => primitive(text, kind).ok_or_else(|| match text.starts_with(['"', '\'']) {
            true => "the quotes around it are part of the value".to_owned(),
            false if *kind == Type::Bool => "it is none of true, false, 1 and 0".to_owned(),
            false => "it is not a decimal number".to_owned(),
        }),
        Some(kind) => {
            let value = parse_input(text)?;
            check(&value, kind, "it").map(|()| value)
        }
    }
}

fn primitive(text: &str, kind: &Type) -> Option<Value> {
    match (kind, text) {
        (Type::Number, _) => Value::number(text),
        (Type::Bool, "true" | "1") => Some(Value::Bool(true)),
        (Type::Bool, "false" | "0") => Some(Value::Bool(false)),
        (Type::Bool, _) => None,
        _ => Some(Value::Text(text.to_owned())),
    }
}

/// Whether the engines can convert the value to the type. `subject` is what a message calls it.
fn check(value: &Value, kind: &Type, subject: &str) -> Result<(), String> {
    match (value, kind) {
        (Value::Null, _) | (_, Type::Any) | (Value::Bool(_) | Value::Number(_), Type::String) => Ok(()),
        (Value::Text(text), _) if kind.is_primitive() && primitive(text, kind).is_some() => Ok(()),
        _ if value.outline().noun() != kind.noun() => {
            Err(format!("{subject} is {} where {} is needed", value.outline().noun(), kind.noun()))
        }
        (Value::List(items), Type::Tuple(kinds)) if items.len() != kinds.len() => {
            Err(format!("{subject} needs exactly {} elements", kinds.len()))
        }
        (Value::List(items), Type::Tuple(kinds)) => {
            items.iter().zip(kinds).try_for_each(|(item, kind)| check(item, kind, "an element"))
        }
        (_, Type::Object(fields)) => fields.iter().try_for_each(|field| match value.get(&field.name) {
            Some(part) => check(part, &field.kind, &format!("`{}`", field.name)),
            None if field.is_optional => Ok(()),
            None => Err(format!("{subject} lacks `{}`", field.name)),
        }),
        _ => value.parts().into_iter().try_for_each(|part| check(part, kind.element(), "an element")),
    }
}

/// How to set a value of the type, as a next step.
pub(super) fn example(name: &str, kind: Option<&Type>) -> String {
    let value = match kind {
        Some(Type::Number) => "8080",
        Some(Type::Bool) => "true",
        Some(Type::Map(_) | Type::Object(_)) => r#"'{a = "x", b = "y"}'"#,
        Some(Type::Any) => r#"'"text"'"#,
        _ => r#"'["x", "y"]'"#,
    };
    format!("set it again, in the form TF_VAR_{name}={value}")
}
