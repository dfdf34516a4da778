//! Converts a function's arguments, and says why a call cannot be worked out.

use super::super::types::Unified;
use super::super::{Type, Value};

/// Why a call has no folded value.
pub(super) enum Stuck {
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

pub(super) fn common_type<'v>(values: impl IntoIterator<Item = &'v Value>) -> Result<Type, Stuck> {
    let kinds: Vec<_> = values.into_iter().map(Value::kind).collect();
    match Type::unify(&kinds.iter().collect::<Vec<_>>()) {
        Unified::To(kind) => Ok(kind),
        Unified::Impossible => Err(Stuck::Fails),
        Unified::Unsure => Err(Stuck::Symbolic),
    }
}
