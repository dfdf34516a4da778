//! Walks expressions, knowing where each stands and which names are bound there.

use foldhash::HashMap;

use super::{Attribute, Block, Expr, ExprKind, Item, Part, Step};
use crate::text::Span;

#[derive(Clone, Copy)]
pub(crate) struct Visit<'a, 'b> {
    pub expr: &'a Expr<'a>,
    pub slot: Slot<'a>,
    /// The variables of the loops and `dynamic` blocks around it.
    pub bound: &'b [&'a str],
    /// Whether a line break here would end the argument or object item.
    pub ends_at_line_break: bool,
}

impl Visit<'_, '_> {
    /// The expression, if it is a bare name that nothing around it binds.
    pub fn free_name<'t>(&self, text: &'t str) -> Option<&'t str> {
        let name = &text[self.expr.span];
        (matches!(self.expr.kind, ExprKind::Variable) && !self.bound.contains(&name)).then_some(name)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Slot<'a> {
    /// The whole value of an argument or of an object's entry.
    Value,
    Key,
    /// Inside `${ }` of this string or heredoc.
    Interpolation(&'a Expr<'a>),
    /// An operand of this operator.
    Operand(&'static str),
    /// What a traversal starts from.
    Base,
    /// Set off by brackets, commas or keywords.
    Enclosed,
}

/// Says whether to go on into the expression's parts.
pub(crate) type Visitor<'a, 'v> = &'v mut dyn FnMut(Visit<'a, '_>) -> bool;

impl<'t> Block<'t> {
    pub fn visit<'a>(&'a self, text: &'a str, bound: &mut Vec<&'a str>, visitor: Visitor<'a, '_>) {
        for item in self.body.items {
            let outer = bound.len();
            bound.extend(self.iterator_in(item, text));
            match item {
                Item::Attribute(attribute) => attribute.visit(text, bound, visitor),
                Item::Block(nested) => nested.visit(text, bound, visitor),
            }
            bound.truncate(outer);
        }
    }

    /// A `dynamic` block binds its iterator everywhere but in its `for_each`.
    pub fn iterator_in<'a>(&'a self, item: &Item, text: &'a str) -> Option<&'a str> {
        self.iterator(text).filter(|_| item.as_attribute().is_none_or(|argument| argument.name != "for_each"))
    }
}

/// For each name that a loop or a `dynamic` block binds, by where it is read, the name in that binder.
/// It serves a walk that goes its own way, from the parts of an expression up to the whole.
pub(crate) fn binders<'a>(text: &'a str, items: impl IntoIterator<Item = &'a Item<'a>>) -> HashMap<Span, &'a str> {
    let mut found = HashMap::default();
    for item in items {
        item.visit(text, &mut |Visit { expr, bound, .. }| {
            let binder =
                bound.iter().rfind(|name| matches!(expr.kind, ExprKind::Variable) && **name == &text[expr.span]);
            found.extend(binder.map(|&name| (expr.span, name)));
            true
        });
    }
    found
}

impl<'t> Item<'t> {
    /// For an item of a top-level block, where no name is bound yet.
    pub fn visit<'a>(&'a self, text: &'a str, visitor: Visitor<'a, '_>) {
        match self {
            Item::Attribute(attribute) => attribute.visit(text, &mut Vec::new(), visitor),
            Item::Block(block) => block.visit(text, &mut Vec::new(), visitor),
        }
    }
}

impl<'t> Attribute<'t> {
    pub fn visit<'a>(&'a self, text: &'a str, bound: &mut Vec<&'a str>, visitor: Visitor<'a, '_>) {
        self.value.visit(text, bound, visitor);
    }
}

impl<'t> Expr<'t> {
    pub fn visit<'a>(&'a self, text: &'a str, bound: &mut Vec<&'a str>, visitor: Visitor<'a, '_>) {
        self.visit_quickly(text, bound, visitor);
    }

    /// As [`Expr::visit`], with a copy of the walk for each visitor.
    pub fn visit_quickly<'a>(
        &'a self,
        text: &'a str,
        bound: &mut Vec<&'a str>,
        visitor: impl FnMut(Visit<'a, '_>) -> bool,
    ) {
        Walk { text, bound, visitor }.expr(self, Slot::Value, true);
    }
}

struct Walk<'a, 'w, V> {
    text: &'a str,
    bound: &'w mut Vec<&'a str>,
    visitor: V,
}

impl<'a, V: FnMut(Visit<'a, '_>) -> bool> Walk<'a, '_, V> {
    #[inline(always)]
    fn expr(&mut self, expr: &'a Expr<'a>, slot: Slot<'a>, ends_at_line_break: bool) {
        if (self.visitor)(Visit { expr, slot, bound: self.bound, ends_at_line_break }) && !expr.is_leaf() {
            self.inside(expr, ends_at_line_break);
        }
    }

    fn inside(&mut self, expr: &'a Expr<'a>, ends_at_line_break: bool) {
        match expr.kind {
            ExprKind::Template(parts) => self.parts(expr, parts),
            ExprKind::Object(entries) => {
                for (key, value) in entries {
                    self.expr(key, Slot::Key, true);
                    self.expr(value, Slot::Value, true);
                }
            }
            ExprKind::Operation { operator, operands } => {
                operands.iter().for_each(|operand| self.expr(operand, Slot::Operand(operator), ends_at_line_break));
            }
            ExprKind::Traversal(base, steps) => {
                self.expr(base, Slot::Base, ends_at_line_break);
                steps.iter().filter_map(Step::as_index).for_each(|key| self.expr(key, Slot::Enclosed, false));
            }
            ExprKind::For(each) => {
                self.expr(&each.collection, Slot::Enclosed, false);
                let outer = self.bound.len();
                self.bound.extend(each.variables.iter().map(|name| &self.text[*name]));
                each.scoped().for_each(|inner| self.expr(inner, Slot::Enclosed, false));
                self.bound.truncate(outer);
            }
            _ => expr.for_each_child(&mut |child| self.expr(child, Slot::Enclosed, false)),
        }
    }

    fn parts(&mut self, template: &'a Expr<'a>, parts: &'a [Part<'a>]) {
        for part in parts {
            match part {
                Part::Text(_) => {}
                Part::Interpolation(expr, _) => self.expr(expr, Slot::Interpolation(template), false),
                Part::Directive(directive) => {
                    self.expr(&directive.subject, Slot::Enclosed, false);
                    let outer = self.bound.len();
                    self.bound.extend(directive.variables.iter().map(|name| &self.text[*name]));
                    directive.branches.iter().for_each(|branch| self.parts(template, branch));
                    self.bound.truncate(outer);
                }
            }
        }
    }
}
