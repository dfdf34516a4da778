//! The spellings of "the item at this position": `xs[i]`, `element(xs, i)`, and either of a splat.

use crate::model::Declaration;
use crate::syntax::{Expr, ExprKind, Step};
use crate::text::Span;

pub(crate) struct Pick<'a> {
    /// All of it, up to any steps that go on into the item.
    pub span: Span,
    /// The list, without a splat.
    pub list: Span,
    /// What a splat takes of each item, such as `.id`.
    pub attributes: String,
    pub position: &'a Expr<'a>,
    /// Written with `element`, which starts again at the end of the list.
    pub cycles: bool,
}

impl<'a> Pick<'a> {
    pub fn of(expr: &'a Expr<'a>, text: &str, is_position: &dyn Fn(&Expr) -> bool) -> Option<Self> {
        if let Some([list, position]) = expr.as_call("element") {
            let (list, attributes) = unsplatted(list, text);
            let pick = Pick { span: expr.span, list, attributes, position, cycles: true };
            return is_position(position).then_some(pick);
        }
        let ExprKind::Traversal(base, steps) = expr.kind else { return None };
        let at = steps.iter().position(|step| step.as_index().is_some_and(is_position))?;
        let (list, attributes) = match steps[..at].iter().find(|step| step.is_splat()) {
            None if at == 0 => unsplatted(base, text),
            None => (Span::new(base.span.start, steps[at - 1].span().end), String::new()),
            // After `[*]`, a bracket indexes each item.
            Some(Step::Other(".*", _)) => split_at_splat(base, &steps[..at], text)?,
            Some(_) => return None,
        };
        let span = Span::new(expr.span.start, steps[at].span().end);
        Some(Pick { span, list, attributes, position: steps[at].as_index()?, cycles: false })
    }

    pub fn by_count_index(expr: &'a Expr<'a>, text: &str) -> Option<Self> {
        Pick::of(expr, text, &|position| position.unwrapped(text).is_path(text, "count", "index"))
    }

    /// Those of a block that go by `count.index`, in source order.
    pub fn all_in(block: &Declaration<'a>) -> Vec<Self> {
        let mut found = Vec::new();
        block.visit(&mut |place| {
            found.extend(Pick::by_count_index(place.expr, block.file.text()));
            true
        });
        found
    }
}

/// For `xs[*].a.b`, the span of `xs` and `.a.b`. For any other expression, its span and nothing.
pub(crate) fn unsplatted(expr: &Expr, text: &str) -> (Span, String) {
    let expr = expr.unwrapped(text);
    let split = if let ExprKind::Traversal(base, steps) = expr.kind { split_at_splat(base, steps, text) } else { None };
    split.unwrap_or((expr.span, String::new()))
}

fn split_at_splat(base: &Expr, steps: &[Step], text: &str) -> Option<(Span, String)> {
    let at = steps.iter().position(Step::is_splat)?;
    let names = steps[at + 1..].iter().map(|step| Some(format!(".{}", &text[step.as_attribute()?])));
    let end = steps[..at].last().map_or(base.span.end, |step| step.span().end);
    Some((Span::new(base.span.start, end), names.collect::<Option<_>>()?))
}
