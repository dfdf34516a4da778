//! What the calling module makes of an address or of some code.

use crate::edit::Context;
use crate::eval::Value;
use crate::model::{Address, Kind, Repetition};
use crate::syntax::File;

pub(super) fn is_repeated<'a>(context: &Context<'a>, address: Address<'a>) -> bool {
    ["count", "for_each"]
        .iter()
        .any(|name| address.kind != Kind::Local && context.index.setting(address, name).is_some())
}

/// Whether the block has one instance or none.
pub(super) fn is_optional<'a>(context: &Context<'a>, address: Address<'a>) -> bool {
    let block = context.index.declarations_of(address).first();
    block.is_some_and(|block| matches!(context.index.repetition(block), Repetition::Guarded(_)))
}

/// Code that stands in no block of the home module, for any inputs.
pub(crate) fn evaluate(context: &Context, code: &str) -> Value {
    let file = File::of_expression(code).map(|file| context.model.keep(file));
    let value = file.and_then(|file| Some(context.evaluator.home().evaluate(file, file.expression()?)));
    value.unwrap_or_else(|| Value::symbol(code))
}

/// What such code comes to in each way that the module is run, if the repository shows them all.
pub(super) fn in_each_run(context: &Context, code: &str) -> Option<Vec<Value>> {
    let file = context.model.keep(File::of_expression(code)?);
    let possible = context.evaluator.possible(file, file.expression()?);
    let values = Vec::from_iter(possible.cases.into_iter().map(|(_, value)| value));
    (possible.gap.is_none() && !values.is_empty()).then_some(values)
}
