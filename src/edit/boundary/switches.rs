//! An input is evaluated in every plan. A lookup that only optional blocks make stays under their condition.

use super::guards::Guards;
use super::port::{Reading, Shape};
use super::{Members, evaluate};
use crate::edit::Context;
use crate::model::{Guard, Reference, Repetition};

/// Writes `C ? lookup : null` for each `try(lookup, null)` of ours whose readers all exist just when `C`
/// holds. A missing key then fails the plan as it did.
pub(super) fn put_under_conditions<'a>(
    context: &Context<'a>,
    guards: &Guards<'a>,
    members: &Members<'a>,
    readings: &mut [(Reference<'a>, Reading<'a>)],
) {
    let mut tried: Vec<_> = readings.iter_mut().filter(|(_, it)| matches!(it.port.shape, Shape::Tried(_))).collect();
    tried.sort_by(|(_, one), (_, other)| one.port.code.cmp(&other.port.code));
    for alike in tried.chunk_by_mut(|(_, one), (_, other)| one.port.code == other.port.code) {
        let mut conditions = alike.iter().map(|(read, _)| condition(context, guards, members, read));
        let Some(guard) = conditions.next().flatten() else { continue };
        if conditions.all(|other| other.is_some_and(|other| other.fingerprint() == guard.fingerprint())) {
            let (test, lookup) = (Guard { is_negated: false, ..guard }.code(), alike[0].1.port.unguarded());
            let [yes, no] = if guard.is_negated { ["null", lookup] } else { [lookup, "null"] };
            let code = format!("{test} ? {yes} : {no}");
            alike.iter_mut().for_each(|(_, reading)| reading.port.code.clone_from(&code));
        }
    }
}

/// The condition under which the reference is evaluated, if the caller can still say it.
fn condition<'a>(
    context: &Context<'a>,
    guards: &Guards<'a>,
    members: &Members<'a>,
    read: &Reference<'a>,
) -> Option<Guard<'a>> {
    let [block] = context.index.declarations_of(read.owner?) else { return None };
    let Repetition::Guarded(guard) = context.index.repetition(block) else { return None };
    let mut needed = context.index.references_from(block.address).iter().filter(|other| other.argument == "count");
    let code = guard.code();
    let is_portable = guard.file.is_native() && !code.contains('\n') && !code.contains("path.");
    // A `count` drops the mark of its condition, and an input would not.
    let is_marked = || {
        let marked_inputs = &context.model.surroundings().sensitive_inputs;
        context.index.sensitive_source(block.address, guard.condition, marked_inputs).is_some()
            || evaluate(context, &code).is_sensitive()
    };
    (is_portable && guards.is_in_every_instance(read) && needed.all(|other| !members.has(other.target)) && !is_marked())
        .then_some(guard)
}
