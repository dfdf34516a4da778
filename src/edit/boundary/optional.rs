//! What crosses a boundary for a block that may have no instance.

use super::narrow::{fixed_steps, is_plain_line, is_plain_value, taking};
use super::port::{Port, Reading};
use super::values::{is_optional, is_repeated};
use crate::edit::{Ancestry, Context};
use crate::model::{Key, Reference};
use crate::syntax::Step;

pub(super) fn always_exists<'a>(context: &Context<'a>, read: &Reference<'a>) -> bool {
    let (instances, key) = (context.evaluator.home().instances(read.target), read.key());
    key.is_some()
        && instances.binary_search_by(|instance| instance.key.cmp(&key)).is_ok_and(|at| instances[at].when.is_true())
}

/// As `T.a[0].id` of an optional block does. With more steps, `one` would make the rest of an
/// attribute sensitive if a part is.
pub(super) fn takes_only_instance<'a>(context: &Context<'a>, read: &Reference<'a>) -> bool {
    let [key, Step::Attribute(_)] = read.tail else { return false };
    let is_own_index = key.as_index().is_some_and(|key| key.is_path(read.file.text(), "count", "index"))
        && read.owner.is_some_and(|owner| is_optional(context, owner));
    (read.key() == Some(Key::Number(0)) || is_own_index) && is_optional(context, read.target)
}

/// For `T.a[0].id`, `one(T.a[*].id)`.
pub(super) fn if_it_exists<'a>(read: &Reference<'a>, count: usize) -> Reading<'a> {
    let mut reading = taking(read, count);
    reading.port.code = reading.port.code.replacen("[count.index]", "[0]", 1);
    let only = format!("one({})", reading.port.code.replacen("[0]", "[*]", 1));
    Reading { port: reading.port.guarded(only), ..reading }
}

/// For `T.a[0].secret[0].arn` of an optional block, that value or null.
pub(super) fn deep_in_optional<'a>(context: &Context<'a>, read: &Reference<'a>, count: usize) -> Option<Reading<'a>> {
    let is_deep = count > 2 && count == read.tail.len() && read.key() == Some(Key::Number(0));
    (is_deep && is_optional(context, read.target)).then(|| {
        let reading = taking(read, count);
        let tried = format!("try({}, null)", reading.port.code);
        Reading { port: reading.port.guarded(tried), ..reading }
    })
}

/// For `try(T.a[0].id, null)` or `one(T.a[*].id)`, that value: the attribute if the block exists.
pub(super) fn optional<'a>(context: &Context<'a>, read: &Reference<'a>) -> Option<Reading<'a>> {
    let (text, [key, rest @ ..]) = (read.file.text(), read.tail) else { return None };
    let is_fixed = |step: &Step| step.as_attribute().is_some() || Key::of_step(step, text).is_some();
    if (rest.is_empty() && key.is_splat()) || !rest.iter().all(is_fixed) || !is_repeated(context, read.target) {
        return None;
    }
    let call = *Ancestry::of(read)?.outward.get(1)?;
    let is_taken = match (call.as_call("try"), call.as_call("one")) {
        (Some([_, fallback]), _) => {
            read.key() == Some(Key::Number(0)) && matches!(&text[fallback.span], "null" | "\"\"" | "[]" | "{}")
        }
        (_, Some([_])) => key.is_splat() && is_optional(context, read.target),
        _ => false,
    };
    let steps = taking(read, read.tail.len()).port.steps;
    let code = format!("{}[0]{}", read.target, &text[key.span().end..read.whole().end]);
    let port = Port { code, steps, ..Port::whole(read.target, false) }.guarded(text[call.span].to_owned());
    (is_taken && is_plain_line(read, call.span)).then(|| Reading::of(port, call.span))
}

/// For `T.a[0].metadata[0].name` in a block that exists just when `T.a[0]` does, that value if they exist.
pub(super) fn under_one_switch<'a>(context: &Context<'a>, read: &Reference<'a>) -> Option<Reading<'a>> {
    let switch = |address| match context.evaluator.home().instances(address) {
        [only] if only.key == Some(Key::Number(0)) => Some(only.condition()),
        _ => None,
    };
    let owner = read.owner.filter(|owner| owner.kind.is_repeatable() && read.target.kind.is_repeatable())?;
    let count = fixed_steps(context, read, &|_| false);
    let is_whole = count > 1 && count == read.tail.len() && read.key() == Some(Key::Number(0));
    (is_whole && is_plain_value(read) && switch(read.target)? == switch(owner)?).then(|| if_it_exists(read, count))
}
