//! Removes the locals that a rewrite leaves unused.

use std::collections::BTreeMap;

use super::{Context, delete_lines, remove_items};
use crate::model::{Address, Collection, Declaration, Index, Kind};
use crate::syntax::{Expr, File, FileName, Step};
use crate::text::Edit;

/// Whether nothing reads the local but the `for_each` of these blocks, and its file may change.
pub(crate) fn is_private<'a>(context: &Context<'a>, local: Address<'a>, blocks: &[Address<'a>]) -> bool {
    let declarations = context.index.declarations_of(local);
    context.index.references_to(local).all(|reference| {
        reference.argument == "for_each" && reference.owner.is_some_and(|owner| blocks.contains(&owner))
    }) && declarations.iter().all(|declared| context.check_editable(declared.file, declared.span, &[]).is_ok())
}

/// A `locals` block that is left with nothing in it goes too.
pub(crate) fn remove_locals<'a>(context: &Context<'a>, locals: &[Address<'a>]) -> Vec<(FileName, Edit)> {
    let mut by_block = BTreeMap::<_, Vec<_>>::new();
    for local in locals.iter().flat_map(|&local| context.index.declarations_of(local)) {
        by_block.entry((&local.file.name, local.position)).or_default().push(local);
    }
    let mut edits = Vec::new();
    for removed in by_block.values() {
        let (file, block) = (removed[0].file, removed[0].block);
        let comments = |span| file.comments_in(span).len();
        let has_other_comments = comments(block.span) > removed.iter().map(|declared| comments(declared.span)).sum();
        if removed.len() == block.body.items.len() && !has_other_comments {
            edits.push((file.name.clone(), delete_lines(file.text(), block.span, false)));
            continue;
        }
        let is_removed = |at: &usize| removed.iter().any(|declared| declared.span == block.body.items[*at].span());
        let positions: Vec<_> = (0..block.body.items.len()).filter(is_removed).collect();
        edits.extend(remove_items(file, block, &positions).into_iter().map(|edit| (file.name.clone(), edit)));
    }
    edits
}

/// Keeps the other rewrites of the round out of a local that stays, while its values are copied.
pub(crate) fn hold(collection: &Collection) -> Option<(FileName, Edit)> {
    let span = collection.definition.filter(|_| collection.parent.is_none())?;
    Some((collection.file.name.clone(), Edit::new(span, &collection.file.text()[span])))
}

/// The definition of the local that the expression is, unless an override file may change it.
pub(crate) fn local_value<'a>(
    index: &Index<'a>,
    file: &'a File,
    expr: &'a Expr<'a>,
) -> Option<(Declaration<'a>, &'a Expr<'a>)> {
    let text = file.text();
    let ("local", [Step::Attribute(name)]) = expr.unwrapped(text).as_path(text)? else { return None };
    let local = only(index, Address::untyped(Kind::Local, &text[*name]))?;
    Some((local, local.value(local.address.name)?))
}

fn only<'a>(index: &Index<'a>, address: Address<'a>) -> Option<Declaration<'a>> {
    match index.declarations_of(address) {
        [only] if !only.file.name.is_override() && !only.file.name.is_tofu() => Some(*only),
        _ => None,
    }
}
