//! Inlines a local.

use super::readers::{self, Reader, Spelling};
use super::replace;
use crate::edit::{Code, Context, Finding, Rewrite};
use crate::model::{Declaration, IMPURE_FUNCTIONS};
use crate::syntax::Expr;

pub(super) fn inline<'a>(context: &Context<'a>, local: &Declaration<'a>) -> Result<Rewrite, Finding> {
    context.check_replaceable(local, &[&local.file.name])?;
    let value = local.value(local.address.name).expect("a local has a value");
    let readers = readers::of(context, local)?;
    check_evaluated_once(context, local, value, &readers)?;
    let spelling = Spelling { file: local.file, expr: value };
    let edits = readers.iter().map(|reader| reader.edits(context, spelling)).collect::<Result<_, _>>()?;
    replace::rewrite(context, local, value.span, &readers, edits)
}

/// A local calls `uuid()` once for all of its readers. Each copy would call it again.
fn check_evaluated_once<'a>(
    context: &Context<'a>,
    local: &Declaration<'a>,
    value: &Expr,
    readers: &[Reader<'a>],
) -> Result<(), Finding> {
    let is_called = |function: &&str| value.any(&|part| part.as_call(function).is_some());
    let Some(function) = IMPURE_FUNCTIONS.into_iter().find(is_called) else { return Ok(()) };
    let mut uses = readers.iter().flat_map(|reader| reader.uses.iter().map(move |place| (reader, place)));
    let is_repeated = match (uses.next(), uses.next()) {
        (Some((reader, place)), None) => {
            let repeats =
                |owner| ["count", "for_each"].iter().any(|name| context.index.argument(owner, name).is_some());
            !place.bound.is_empty() || reader.owner.is_some_and(repeats)
        }
        (first, _) => first.is_some(),
    };
    if !is_repeated {
        return Ok(());
    }
    let message = format!("{} calls `{function}()` once, and each copy would give a result of its own", local.address);
    Err(Finding::at(Code::SHARED_RESULT, local.file, local.span, message).help("keep the local"))
}
