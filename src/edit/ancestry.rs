//! The expressions around a reference.

use crate::model::Reference;
use crate::syntax::{Attribute, Body, Expr, Item};
use crate::text::Span;

pub(crate) struct Ancestry<'a> {
    /// The argument or local that holds the reference.
    pub attribute: &'a Attribute,
    /// From the reference with all its steps, out to the attribute's value.
    pub outward: Vec<&'a Expr>,
}

impl<'a> Ancestry<'a> {
    pub fn of(reference: &Reference<'a>) -> Option<Self> {
        let span = reference.whole();
        let attribute = attribute_at(&reference.file.body, span)?;
        let inner = |expr: &&'a Expr| expr.children().into_iter().find(|child| child.span.contains(span));
        let mut outward: Vec<_> = std::iter::successors(Some(&attribute.value), inner).collect();
        outward.reverse();
        Some(Ancestry { attribute, outward })
    }
}

fn attribute_at(body: &Body, span: Span) -> Option<&Attribute> {
    match body.items.get(body.items.partition_point(|item| item.span().end < span.end))? {
        Item::Attribute(attribute) => Some(attribute),
        Item::Block(block) => attribute_at(&block.body, span),
    }
}
