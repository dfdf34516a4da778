//! The expressions around a reference.

use crate::model::Reference;
use crate::syntax::{Attribute, Body, Expr, Item};
use crate::text::Span;

pub(crate) struct Ancestry<'a> {
    /// The argument or local that holds the reference.
    pub attribute: &'a Attribute<'a>,
    /// From the reference with all its steps, out to the attribute's value.
    pub outward: Vec<&'a Expr<'a>>,
}

impl<'a> Ancestry<'a> {
    pub fn of(reference: &Reference<'a>) -> Option<Self> {
        let span = reference.whole();
        let attribute = attribute_at(reference.file.body(), span)?;
        let inner = |expr: &&'a Expr<'a>| expr.children().into_iter().find(|child| child.span.contains(span));
        let mut outward: Vec<_> = std::iter::successors(Some(&attribute.value), inner).collect();
        outward.reverse();
        Some(Ancestry { attribute, outward })
    }
}

fn attribute_at<'t>(body: &Body<'t>, span: Span) -> Option<&'t Attribute<'t>> {
    match body.items.get(body.items.partition_point(|item| item.span().end < span.end))? {
        Item::Attribute(attribute) => Some(attribute),
        Item::Block(block) => attribute_at(&block.body, span),
    }
}
