//! Converts a function's arguments, and says why a call cannot be worked out.

use super::super::types::Unified;
use super::super::{Op, Type, Value};

/// Why a call has no folded value.
pub(in crate::eval) enum Stuck {
    Symbolic,
    /// The engines reject these arguments.
    Fails,
}

pub(super) type Folded = Result<Value, Stuck>;

/// For what an argument is not known well enough to give.
pub(super) fn known<T>(part: Option<T>) -> Result<T, Stuck> {
    part.ok_or(Stuck::Symbolic)
}

/// An argument as the primitive that a function takes.
pub(super) fn parameter(argument: &Value, kind: &Type) -> Folded {
    Some(argument.convert(kind)).filter(|value| !value.fails() && !value.is_null()).ok_or(Stuck::Fails)
}

pub(super) fn integer(argument: &Value) -> Result<i64, Stuck> {
    known(parameter(argument, &Type::Number)?.as_integer())
}

pub(super) fn text(argument: &Value) -> Result<String, Stuck> {
    known(parameter(argument, &Type::String)?.as_text().map(str::to_owned))
}

/// Whether the function converts each of its arguments to a string.
pub(crate) fn takes_only_strings(function: &str) -> bool {
    const NAMES: [&str; 15] = [
        "base64encode",
        "endswith",
        "jsondecode",
        "lower",
        "md5",
        "replace",
        "sha1",
        "sha256",
        "split",
        "startswith",
        "title",
        "trimprefix",
        "trimspace",
        "trimsuffix",
        "upper",
    ];
    NAMES.contains(&function)
}

/// Leaves out each conversion that the function would make anyway.
pub(super) fn without_own_conversions(function: &str, arguments: Vec<Value>) -> Vec<Value> {
    let plain =
        |value: &Value| if *value.op() == Op::Convert(Type::String) { value.parts()[0].clone() } else { value.clone() };
    match (function, &arguments[..]) {
        _ if takes_only_strings(function) => arguments.iter().map(plain).collect(),
        ("join", [separator, list]) if *list.op() == Op::Tuple => {
            vec![plain(separator), Value::tuple(list.parts().iter().map(plain))]
        }
        ("join", [separator, list]) if *list.op() == Op::Convert(Type::list(Type::String)) => {
            vec![plain(separator), list.parts()[0].clone()]
        }
        ("join", [separator, list]) => vec![plain(separator), list.clone()],
        _ => arguments,
    }
}

pub(in crate::eval) fn common_type<'v>(values: impl IntoIterator<Item = &'v Value>) -> Result<Type, Stuck> {
    let kinds: Vec<_> = values.into_iter().map(Value::kind).collect();
    match Type::unify(&kinds.iter().collect::<Vec<_>>()) {
        Unified::To(kind) => Ok(kind),
        Unified::Impossible => Err(Stuck::Fails),
        Unified::Unsure => Err(Stuck::Symbolic),
    }
}
