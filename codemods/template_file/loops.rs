//! The uses of all instances at once that need no more than their texts: `length()` and `for`.

use crate::model::Reference;
use crate::syntax::{Expr, ExprKind, For};
use crate::text::Edit;

/// `local` is a list if the data source `is_counted`, and otherwise a map.
pub(super) fn redirected(reference: &Reference, local: &str, is_counted: bool) -> Option<Vec<Edit>> {
    let (file, text) = (reference.file, reference.file.text());
    let block = file.body().blocks().find(|block| block.span.contains(reference.span))?;
    let is_it = |expr: &Expr| expr.unwrapped(text).span == reference.span;
    let (renamed, mut found) = (|| Edit::new(reference.span, local), None);
    block.visit(text, &mut Vec::new(), &mut |place| {
        match (place.expr.kind, place.expr.as_call("length")) {
            (_, Some([all])) if is_it(all) => found = Some(vec![renamed()]),
            (ExprKind::For(each), _) if is_it(&each.collection) && file.comments_in(place.expr.span).is_empty() => {
                let (name, mut edits) = (each.variables.last().map_or("", |span| &text[*span]), vec![renamed()]);
                if each.scoped().all(|part| unwrap_texts(part, name, text, &mut edits)) {
                    let is_all = is_counted && only_lists_texts(each, name, text);
                    found = Some(if is_all { vec![Edit::new(place.expr.span, local)] } else { edits });
                }
            }
            _ => {}
        }
        found.is_none()
    });
    found
}

fn only_lists_texts(each: &For, name: &str, text: &str) -> bool {
    each.variables.len() == 1 && each.scoped().count() == 1 && each.value.is_path(text, name, "rendered")
}

/// Turns each `name.rendered` into `name`. Fails if the name is used otherwise.
fn unwrap_texts(expr: &Expr, name: &str, text: &str, edits: &mut Vec<Edit>) -> bool {
    let mut is_only_text = true;
    expr.visit(text, &mut Vec::new(), &mut |place| {
        let is_text = place.expr.is_path(text, name, "rendered") && !place.bound.contains(&name);
        edits.extend(is_text.then(|| Edit::new(place.expr.span, name)));
        is_only_text &= place.free_name(text) != Some(name);
        !is_text
    });
    is_only_text
}
