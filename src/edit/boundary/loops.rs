//! What crosses a boundary for code that goes over all the instances of a block.

use super::guards::{Evaluated, Guards};
use super::narrow::{is_plain_line, of_each};
use super::port::{Port, Reading, Shape};
use crate::edit::{Ancestry, Context};
use crate::model::{Kind, Reference};
use crate::syntax::{Expr, ExprKind, File, For, Step};
use crate::text::{Edit, Span};

/// For `length(T.a)`, that number, and for `keys(T.a)`, those keys.
pub(super) fn counted<'a>(context: &Context<'a>, read: &Reference<'a>) -> Option<Reading<'a>> {
    let call = *Ancestry::of(read)?.outward.get(1)?;
    let code = read.file.text()[call.span].to_owned();
    let (step, shape) = match code.strip_suffix(&format!("({})", read.target))? {
        "length" => ("count", Shape::Count),
        "keys" if context.index.setting(read.target, "for_each").is_some() => ("keys", Shape::Several),
        _ => return None,
    };
    Some(Reading::of(Port { code, steps: vec![step.to_owned()], shape, ..Port::whole(read.target, false) }, call.span))
}

/// For a loop that takes the same attributes of each element and does nothing else, whether it keeps
/// the keys, and those attributes.
fn taken_by(text: &str, each: &For) -> Option<(bool, Vec<String>)> {
    let (item, steps) = each.value.as_path(text)?;
    let steps: Vec<_> = steps.iter().map(|step| Some(text[step.as_attribute()?].to_owned())).collect::<Option<_>>()?;
    let keeps_keys = |key: &Expr| each.variables.len() == 2 && text[key.span] == text[each.variables[0]];
    let is_plain = (item == &text[*each.variables.last()?] && !steps.is_empty())
        && (each.key.as_ref().is_none_or(keeps_keys) && each.condition.is_none() && !each.groups);
    is_plain.then_some((each.key.is_some(), steps))
}

/// For code that is such a loop with no comment, its collection and what it takes.
pub(super) fn as_plain_loop(code: &str) -> Option<(String, (bool, Vec<String>))> {
    let file = File::of_expression(code).filter(|file| file.all_comments().is_empty())?;
    let ExprKind::For(each) = file.expression()?.kind else { return None };
    Some((file.text()[each.collection.span].to_owned(), taken_by(file.text(), each)?))
}

/// For `[for it in T.a : it.id]`, that list.
pub(super) fn collected<'a>(read: &Reference<'a>) -> Option<Reading<'a>> {
    let (text, outward) = (read.file.text(), Ancestry::of(read)?.outward);
    let (span, ExprKind::For(each)) = outward.get(1).map(|outer| (outer.span, outer.kind))? else { return None };
    let (is_keyed, steps) = taken_by(text, each)?;
    // All of a local or an output crosses under that one's name.
    let is_named =
        outward.len() == 2 && read.owner.is_some_and(|owner| matches!(owner.kind, Kind::Local | Kind::Output));
    let is_plain = each.collection.span == read.span && read.file.is_native() && read.file.comments_in(span).is_empty();
    let code = Vec::from_iter(text[span].split_whitespace()).join(" ").replace("[ ", "[").replace(" ]", "]");
    let shape = if is_keyed { Shape::ByKey } else { Shape::Several };
    let port = Port { code, steps, shape, ..Port::whole(read.target, true) };
    (is_plain && !is_named).then(|| Reading::of(port, span))
}

/// For `values(T.a)[*].id`, that list.
pub(super) fn of_values<'a>(read: &Reference<'a>) -> Option<Reading<'a>> {
    let (text, outward) = (read.file.text(), Ancestry::of(read)?.outward);
    let (call, path) = (outward.get(1)?, outward.get(2)?);
    let ExprKind::Traversal(base, [splat, Step::Attribute(name)]) = path.kind else { return None };
    let (code, steps) = (text[path.span].to_owned(), vec![text[*name].to_owned()]);
    (base.span == call.span && call.as_call("values").is_some() && splat.is_splat() && is_plain_line(read, path.span))
        .then(|| Reading::of(Port { code, steps, ..Port::whole(read.target, true) }, path.span))
}

/// For `[for zone in T.a : "zone/${zone.id}"]`, the IDs. The loop then goes over each `zone_id`.
pub(super) fn by_one_attribute<'a>(
    context: &Context<'a>,
    guards: &Guards<'a>,
    read: &Reference<'a>,
) -> Option<Reading<'a>> {
    let (text, outer) = (read.file.text(), *Ancestry::of(read)?.outward.get(1)?);
    let ExprKind::For(each) = outer.kind else { return None };
    let declared = *each.variables.last()?;
    let (item, mut taken, mut is_whole) = (&text[declared], Vec::new(), false);
    for part in each.scoped() {
        part.visit(text, &mut Vec::new(), &mut |place| {
            match place.expr.as_path(text).filter(|(name, _)| *name == item && !place.bound.contains(&item)) {
                Some((_, [Step::Attribute(name), ..])) => taken.push((place.expr.span.start, *name)),
                Some(_) => is_whole |= taken.last().is_none_or(|(start, _)| *start != place.expr.span.start),
                None => {}
            }
            true
        });
    }
    let attribute = &text[taken.first()?.1];
    let renamed = format!("{item}_{attribute}");
    let spans = Vec::from_iter(taken.iter().map(|(start, name)| Span::new(*start, name.end)));
    let is_plain = each.collection.span == read.span
        && (!is_whole && spans.iter().all(|span| text[*span] == format!("{item}.{attribute}")))
        && (read.file.is_native() && !text[outer.span].contains(&renamed))
        // A `try` may be what finds out whether there is such an attribute.
        && spans.iter().all(|&span| guards.at(&Reference { span, ..*read }) != Evaluated::Tried);
    let further = spans.into_iter().chain([declared]).map(|span| Edit::new(span, &renamed)).collect();
    is_plain.then(|| Reading { further, ..Reading::of(of_each(context, read.target, attribute), read.span) })
}
