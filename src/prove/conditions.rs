//! The conditions on which a value turns, and what it comes to once one of them is settled.

use crate::eval::{Op, Type, Value};

/// The value where the condition is known to hold, or not to.
pub(super) fn assuming(value: &Value, condition: &Value, truth: bool) -> Value {
    match (condition.op(), condition.parts()) {
        (Op::Operator("!"), [inner]) => assuming(value, inner, !truth),
        _ => replaced(value, condition, &Value::bool(truth)),
    }
}

pub(super) fn replaced(value: &Value, condition: &Value, outcome: &Value) -> Value {
    value.rewritten(&|part, _| {
        if part == condition { Some(outcome.clone()) } else { part.is_known().then(|| part.clone()) }
    })
}

/// A condition on which the value turns, and which turns on no other.
pub(super) fn condition_in(value: &Value) -> Option<Value> {
    let is_simple = |condition: &&Value| {
        !condition.is_known() && !condition.branches() && !is_logic(condition) && condition.loose() == 0
    };
    let mut found = None;
    value.walk(&mut |part| {
        found = found.take().or_else(|| tested(part).into_iter().find(is_simple).cloned());
        found.is_none() && (part.branches() || is_logic(part))
    });
    found
}

/// What a condition may come to besides true and false, as far as it matters to the `sides`, which
/// may be tried as a whole.
pub(super) fn odd_outcomes(condition: &Value, sides: [&Value; 2], are_tried: bool) -> impl Iterator<Item = Value> {
    let is_caught = are_tried || sides.iter().any(|side| tries(side, condition));
    // Where it is only tested, a null fails the plan or counts as false.
    let may_be_null = condition.may_be_null() && (is_caught || sides.iter().any(|side| shows(side, condition)));
    let is_sure = match condition.op() {
        Op::Operator("==") => condition.parts().iter().all(Value::is_safe),
        _ => condition.is_safe() || condition.as_call("can").is_some(),
    };
    let null = may_be_null.then(|| Value::null().convert(&Type::Bool));
    null.into_iter().chain((is_caught && !is_sure).then(Value::absent))
}

/// Whether a `try` or a `can` in the value would catch the condition's failure.
fn tries(value: &Value, condition: &Value) -> bool {
    let mut tried = Vec::new();
    value.walk(&mut |part| {
        tried.extend_from_slice(guarded(part));
        true
    });
    Value::tuple(tried).any(|part| part == condition)
}

/// The first parts, whose failure a `try` or a `can` catches.
pub(super) fn guarded(value: &Value) -> &[Value] {
    let attempts = value.as_call("try").and_then(<[_]>::split_last).map(|(_, earlier)| earlier);
    attempts.or(value.as_call("can")).unwrap_or_default()
}

/// Whether the condition stands in the value as a value too, and is not only tested.
fn shows(value: &Value, condition: &Value) -> bool {
    let is_it = |part: &&Value| *part == condition;
    value == condition
        || value.any(|part| part.parts().iter().filter(is_it).count() > tested(part).into_iter().filter(is_it).count())
}

/// The parts of which only the truth matters.
fn tested(value: &Value) -> Vec<&Value> {
    match value.op() {
        _ if is_logic(value) => value.parts().iter().collect(),
        Op::Pick => vec![&value.parts()[0]],
        Op::Gather(_) => value.parts().iter().step_by(3).collect(),
        _ => Vec::new(),
    }
}

fn is_logic(value: &Value) -> bool {
    matches!(value.op(), Op::Operator("!" | "&&" | "||"))
}
