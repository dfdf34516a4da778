//! Reads the text of a `TF_VAR_*` as the engines do for the variable's type.

use crate::edit::Context;
use crate::edit::inputs::{outline, parse_input};
use crate::eval::{Type, Value};

/// Fails with the cause. The parts of a collection stay as they are written, since the engines
/// convert them from a file just as from the environment.
pub(super) fn read(context: &Context, text: &str, kind: Option<&Type>) -> Result<Value, String> {
    match kind {
        None => Ok(Value::text(text)),
        Some(kind) if kind.is_primitive() => match Value::text(text).convert(kind) {
            value if value.is_known() => Ok(value),
            _ if text.starts_with(['"', '\'']) => Err("the quotes around it are part of the value".to_owned()),
            _ if *kind == Type::Bool => Err("it is none of true, false, 1 and 0".to_owned()),
            _ => Err("it is not a decimal number".to_owned()),
        },
        Some(kind) => {
            let value = parse_input(context.evaluator, text)?;
            misfit(&value, kind, "it").map_or(Ok(value), Err)
        }
    }
}

/// Why the engines cannot convert the value to the type. `subject` is what a message calls it.
fn misfit(value: &Value, kind: &Type, subject: &str) -> Option<String> {
    let (parts, noun) = (value.parts(), outline(value).noun());
    let cause = match kind {
        _ if !value.convert(kind).fails() => return None,
        _ if noun != kind.noun() => Some(format!("{subject} is {noun} where {} is needed", kind.noun())),
        Type::Tuple(kinds) if parts.len() != kinds.len() => {
            Some(format!("{subject} needs exactly {} elements", kinds.len()))
        }
        Type::Tuple(kinds) => parts.iter().zip(kinds.iter()).find_map(|(item, kind)| misfit(item, kind, "an element")),
        Type::Object(fields) => fields.iter().find_map(|field| match value.get(&field.name) {
            Some(part) => misfit(part, &field.kind, &format!("`{}`", field.name)),
            None => field.default.is_none().then(|| format!("{subject} lacks `{}`", field.name)),
        }),
        _ => parts.iter().find_map(|part| misfit(part, kind.element(), "an element")),
    };
    Some(cause.unwrap_or_else(|| format!("the elements of {subject} have no type in common")))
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
