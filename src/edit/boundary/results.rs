//! Values that the caller only works out from the members. The module gives such a result, and not
//! the whole blocks or lists that it is made of.

use foldhash::HashMap;

use super::port::{Port, Reading, Shape};
use crate::edit::Context;
use crate::model::{Address, Declaration, Kind, Reference};
use crate::syntax::Expr;
use crate::text::line_breaks;

/// A longer expression is the caller's own business.
const LONGEST: usize = 12;

type Served<'a> = (Reference<'a>, Reading<'a>);

/// Gives each such output or local one reading in place of its own. `is_inside` says whether the
/// module knows an address by the same name.
pub(super) fn take_along<'a>(
    context: &Context<'a>,
    mut readings: Vec<Served<'a>>,
    is_inside: &dyn Fn(Address<'a>) -> bool,
) -> Vec<Served<'a>> {
    let mut results = HashMap::default();
    let is_raw = |port: &Port| port.is_plural() || port.shape == Shape::Count || port.steps.is_empty();
    for (read, _) in readings.iter().filter(|(_, reading)| is_raw(&reading.port)) {
        let Some(owner) = read.owner.filter(|owner| matches!(owner.kind, Kind::Local | Kind::Output)) else { continue };
        let is_dead = owner.kind == Kind::Local && !context.index.is_referenced(owner);
        if !is_dead {
            results.entry(owner).or_insert_with(|| movable_value(context, owner, is_inside));
        }
    }
    for (read, reading) in &mut readings {
        let result = read.owner.and_then(|owner| *results.get(&owner)?);
        let is_alias = read.owner.is_some_and(|owner| owner.kind == Kind::Local);
        let is_narrow = |value: &Expr| {
            (value.span == reading.replaced && (is_alias || !reading.port.steps.is_empty()))
                || (value.span == read.whole() && read.key().is_some() && !reading.further.is_empty())
        };
        if let Some((holder, value)) = result.filter(|(_, value)| value.span.contains(read.span) && !is_narrow(value)) {
            let code = holder.file.text()[value.span].to_owned();
            *reading = Reading::of(Port { code, holder: Some(holder), ..Port::whole(read.target, false) }, value.span);
        }
    }
    readings.dedup_by(|(later, ours), (earlier, theirs)| {
        later.file.name == earlier.file.name && ours.replaced == theirs.replaced
    });
    readings
}

fn movable_value<'a>(
    context: &Context<'a>,
    owner: Address<'a>,
    is_inside: &dyn Fn(Address<'a>) -> bool,
) -> Option<(Declaration<'a>, &'a Expr<'a>)> {
    let [holder] = *context.index.declarations_of(owner) else { return None };
    let value = holder.value(if owner.kind == Kind::Local { owner.name } else { "value" })?;
    let (code, reads) = (&holder.file.text()[value.span], context.index.references_from(owner));
    // An input with no type of its own may get one that only the members cannot tell.
    let is_same_inside = |target: Address<'a>| match target.kind {
        Kind::Variable => context.index.setting(target, "type").is_some() && !context.index.is_secret(target),
        kind => kind.is_repeatable(),
    };
    let mut targets = reads.iter().filter(|read| value.span.contains(read.span)).map(|read| read.target);
    let is_portable = holder.file.is_native()
        && line_breaks(code) < LONGEST
        && !holder.changes_every_plan()
        && !["path.", "<<"].iter().any(|mark| code.contains(mark));
    (is_portable && targets.all(|target| is_inside(target) && is_same_inside(target))).then_some((holder, value))
}
