//! Takes `count` and `count.index` out of one block.

use std::collections::HashSet;

use super::keys::List;
use crate::edit::{self, Code, Context, Finding};
use crate::model::{Address, Declaration, Reference, Usage};
use crate::syntax::{Expr, Item, Step};
use crate::text::{Edit, Span};

pub(super) struct Body {
    pub edits: Vec<Edit>,
    /// The references to converted blocks that these edits take care of.
    pub settled: HashSet<Span>,
}

/// `together` are the blocks that get the same keys.
pub(super) fn edits<'a>(
    context: &Context<'a>,
    block: &Declaration<'a>,
    list: &List,
    together: &HashSet<Address>,
) -> Result<Body, Finding> {
    let (file, text) = (block.file, block.file.text());
    let references = context.index.references_from(block.address);
    let (mut edits, mut settled) = (edit::own_names(context, block)?, HashSet::new());
    let sibling = |expr: &Expr| {
        references
            .iter()
            .find(|it| it.span.start == expr.span.start && together.contains(&it.target) && !it.is_own_name())
    };
    let is_index = |expr: &Expr| expr.unwrapped(text).is_path(text, "count", "index");
    let is_list = |expr: &Expr| expr.fingerprint(text) == list.fingerprint;
    let is_destroy_time = |item: &Item| {
        item.as_block().and_then(|it| it.body.value("when")).is_some_and(|when| when.keyword(text) == "destroy")
    };
    check_strays(block)?;
    let mut stuck = None;
    for item in &block.block.body.items {
        if let Item::Attribute(count) = item
            && count.name == "count"
        {
            edits.add(Edit::new(count.name_span(), "for_each"));
            edits.add(Edit::new(count.value.span, list.for_each()));
            settled.extend(references.iter().filter(|it| it.argument == "count").map(|it| it.span));
            continue;
        }
        // Only the block's own key may be read there.
        let is_restricted = is_destroy_time(item)
            || (item.name() == "connection" && block.block.body.items.iter().any(is_destroy_time));
        item.visit(text, &mut |place| {
            let expr = place.expr;
            let item_read = || match (expr.as_call("element"), expr.as_path(text)) {
                (Some([items, position]), _) if is_index(position) && is_list(items) => Some(expr.span),
                (_, Some((_, steps))) => steps.iter().find_map(|step| {
                    let is_item = text[expr.span.start..step.span().start] == *list.code && is_index(step.as_index()?);
                    is_item.then(|| Span::new(expr.span.start, step.span().end))
                }),
                _ => None,
            };
            let mut settle = |reference: &Reference, span, code: String| {
                settled.insert(reference.span);
                Some(Edit::new(span, code))
            };
            let edit = match (expr.as_call("element"), sibling(expr)) {
                _ if place.bound.contains(&"count") || !file.comments_in(expr.span).is_empty() => None,
                (Some([splat, position]), _)
                    if is_index(position)
                        && sibling(splat)
                            .is_some_and(|it| it.tail.len() <= 2 && edit::splat_of(it).0 == splat.span) =>
                {
                    sibling(splat).and_then(|it| {
                        settle(it, expr.span, format!("{}[each.key]{}", &text[it.span], edit::splat_of(it).1))
                    })
                }
                (_, Some(reference @ Reference { tail: [Step::Index(key, _), ..], .. })) if is_index(key) => {
                    settle(reference, key.span, "each.key".to_owned())
                }
                (
                    _,
                    Some(
                        reference @ Reference {
                            tail: [Step::Other(splat, _), Step::Attribute(name), Step::Index(key, step), ..],
                            ..
                        },
                    ),
                ) if splat == ".*" && is_index(key) => {
                    settle(reference, Span::new(reference.span.end, step.end), format!("[each.key].{}", &text[*name]))
                }
                _ if expr.is_path(text, "count", "index") => Some(Edit::new(expr.span, list.position())),
                _ => item_read().map(|span| Edit::new(span, "each.value")),
            };
            if let Some(edit) = edit {
                let is_in_trigger =
                    references.iter().any(|it| it.usage == Usage::Trigger && it.whole().contains(edit.span));
                let is_blocked =
                    place.bound.contains(&"each") || is_restricted || (is_in_trigger && edit.text != "each.key");
                let span = edit.span;
                stuck = stuck.or((edits.add(edit) && is_blocked).then_some(span));
            }
            true
        });
    }
    match stuck {
        Some(span) => Err(Finding::at(Code::EACH_IN_USE, file, span, "nothing may stand in for `count.index` here")
            .help("take the use of `count.index` out of this place first")),
        None => Ok(Body { edits: edits.iter().cloned().collect(), settled }),
    }
}

/// No engine accepts `each` or a misspelt `count.index` here, and `for_each` would change what they mean.
fn check_strays(block: &Declaration) -> Result<(), Finding> {
    let (text, mut stray) = (block.file.text(), None);
    block.block.visit(text, &mut Vec::new(), &mut |place| {
        if let Some("each" | "count") = place.free_name(text) {
            stray = stray.or(Some(place.expr.span));
        }
        !place.expr.is_path(text, "count", "index")
    });
    stray.map_or(Ok(()), |span| {
        Err(Finding::at(Code::EACH_IN_USE, block.file, span, "a block with `count` has only `count.index`")
            .help("correct this line first"))
    })
}
