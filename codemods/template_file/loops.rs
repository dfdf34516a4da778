//! The uses of all instances at once that need no more than their texts: `length()` and `for`.

use crate::model::Reference;
use crate::syntax::{Expr, ExprKind, For, Part, Step};
use crate::text::{Edit, Span};

/// `local` is a list if the data source `is_counted`, and otherwise a map.
pub(super) fn redirected(reference: &Reference, local: &str, is_counted: bool) -> Option<Vec<Edit>> {
    let (file, text) = (reference.file, reference.file.text());
    let block = file.body.blocks().find(|block| block.span.contains(reference.span))?;
    let is_it = |expr: &Expr| expr.unwrapped(text).span == reference.span;
    let (renamed, mut found) = (|| Edit::new(reference.span, local), None);
    block.visit(text, &mut Vec::new(), &mut |place| {
        match (&place.expr.kind, place.expr.as_call("length")) {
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

/// Turns each `name.rendered` into `name`. Fails if the name is used otherwise, or bound again.
fn unwrap_texts(expr: &Expr, name: &str, text: &str, edits: &mut Vec<Edit>) -> bool {
    let binds = |variables: &[Span]| variables.iter().any(|span| &text[*span] == name);
    let is_loop = |part: &Part| matches!(part, Part::Directive(_));
    match (&expr.kind, expr.as_path(text)) {
        (_, Some((root, [Step::Attribute(attribute)]))) if root == name && &text[*attribute] == "rendered" => {
            edits.push(Edit::new(expr.span, name));
            true
        }
        (_, Some((root, _))) if root == name => false,
        (ExprKind::For(inner), _) if binds(&inner.variables) => false,
        (ExprKind::Template(parts), _) if parts.iter().any(is_loop) => false,
        _ => expr.children().into_iter().all(|child| unwrap_texts(child, name, text, edits)),
    }
}
