//! Turns hcl-edit's tree of the masked copy into our tree of the real text.

use std::cell::Cell;

use bumpalo::Bump;
use hcl_edit::expr::{self as hcl, Expression, TraversalOperator};
use hcl_edit::structure::{self, BlockLabel, Structure};
use hcl_edit::template::{self, Element};

use super::error::SyntaxError;
use super::expr::{For, Strip};
use super::tree::Label;
use super::{Attribute, Block, Body, Directive, Expr, ExprKind, Item, Part, Step};
use crate::text::{Span, line_start};

pub(super) fn parse<'t>(text: &'t str, masked: &str, arena: &'t Bump) -> Result<Body<'t>, SyntaxError> {
    match hcl_edit::parser::parse_body(masked) {
        Ok(body) => {
            let lowering = Lowering { text, masked, arena, too_long: Cell::new(None) };
            let body = lowering.body(&body);
            let error = |offset| SyntaxError::new(offset, format!("this traversal has more than {MAX_STEPS} steps"));
            lowering.too_long.get().map(error).map_or(Ok(body), Err)
        }
        Err(error) => {
            // What hcl-edit expected describes the mask, in which objects are lists.
            let message = match error.message() {
                message if message.contains("redefined") => "this argument is set twice",
                message if message.starts_with("expected") => "invalid syntax",
                message => message.split("; expected").next().unwrap_or(message),
            };
            let mut offset = error.location().offset().min(text.len());
            while !text.is_char_boundary(offset) {
                offset -= 1;
            }
            Err(SyntaxError::new(offset, message))
        }
    }
}

struct Lowering<'t, 'm> {
    text: &'t str,
    masked: &'m str,
    arena: &'t Bump,
    too_long: Cell<Option<usize>>,
}

/// The prover recurses once for each.
const MAX_STEPS: usize = 64;

fn span(node: &impl hcl_edit::Span) -> Span {
    let range = node.span().expect("parsed nodes have spans");
    Span::new(range.start, range.end)
}

fn strip(strip: template::Strip) -> Strip {
    [strip.strip_start(), strip.strip_end()]
}

impl<'t> Lowering<'t, '_> {
    fn keep<T>(&self, nodes: impl IntoIterator<Item = T>) -> &'t [T] {
        self.arena.alloc_slice_fill_iter(Vec::from_iter(nodes))
    }

    fn body(&self, body: &structure::Body) -> Body<'t> {
        let item = |structure: &Structure| match structure {
            Structure::Block(block) => Item::Block(self.block(block)),
            Structure::Attribute(attribute) => {
                let value = self.expr(&attribute.value);
                let span = Span::new(span(&attribute.key).start, value.span.end);
                Item::Attribute(Attribute { name: self.arena.alloc_str(attribute.key.as_str()), span, value })
            }
        };
        Body { items: self.keep(body.iter().map(item)) }
    }

    fn block(&self, block: &structure::Block) -> Block<'t> {
        let label = |label: &BlockLabel| {
            let span = span(label);
            let written = &self.text[span];
            let unquoted = if label.is_string() { &written[1..written.len() - 1] } else { written };
            Label { text: self.arena.alloc_str(&super::unescape(unquoted)), span }
        };
        let labels = self.keep(block.labels.iter().map(label));
        let header_end = labels.last().map_or(span(&block.ident).end, |label| label.span.end);
        let brace = header_end + self.masked[header_end..].find('{').expect("a block has a body");
        Block {
            kind: self.arena.alloc_str(block.ident.as_str()),
            labels,
            span: span(block),
            inside: Span::new(brace + 1, span(block).end - 1),
            body: self.body(&block.body),
        }
    }

    fn expr(&self, expr: &Expression) -> Expr<'t> {
        let span = span(expr);
        let kind = match expr {
            Expression::Null(_) | Expression::Bool(_) | Expression::Number(_) => ExprKind::Literal,
            Expression::Variable(_) => ExprKind::Variable,
            Expression::String(_) => {
                let content = self.content(span);
                ExprKind::Template(self.keep((content.len() > 0).then_some(Part::Text(content))))
            }
            Expression::StringTemplate(template) => ExprKind::Template(self.parts(template, self.content(span))),
            Expression::Array(items) if self.text[span].starts_with('{') => self.object(items),
            Expression::Array(items) => ExprKind::Tuple(self.all(items)),
            Expression::Object(_) | Expression::HeredocTemplate(_) => unreachable!("masked"),
            Expression::Parenthesis(inner) => ExprKind::Parentheses(self.arena.alloc(self.expr(inner.inner()))),
            Expression::Traversal(traversal) => {
                if traversal.operators.len() > MAX_STEPS {
                    self.too_long.set(Some(span.start));
                }
                let steps = self.keep(traversal.operators.iter().map(|step| self.step(step)));
                ExprKind::Traversal(self.arena.alloc(self.expr(&traversal.expr)), steps)
            }
            Expression::FuncCall(call) => {
                let path = call.name.namespace.iter().chain([&call.name.name]);
                let name = path.map(|name| name.as_str()).collect::<Vec<_>>().join("::");
                ExprKind::Call {
                    name: self.arena.alloc_str(name.strip_prefix("core::").unwrap_or(&name)),
                    arguments: self.all(call.args.iter()),
                    expands_last: call.args.expand_final(),
                }
            }
            Expression::UnaryOp(op) => self.operation(op.operator.as_str(), &[&op.expr]),
            Expression::BinaryOp(op) => self.operation(op.operator.as_str(), &[&op.lhs_expr, &op.rhs_expr]),
            Expression::Conditional(op) => self.operation("?", &[&op.cond_expr, &op.true_expr, &op.false_expr]),
            Expression::ForExpr(each) => ExprKind::For(self.arena.alloc(self.for_expr(each))),
        };
        Expr { span, kind }
    }

    fn all<'e>(&self, items: impl IntoIterator<Item = &'e Expression>) -> &'t [Expr<'t>] {
        self.keep(items.into_iter().map(|item| self.expr(item)))
    }

    fn operation(&self, operator: &'static str, operands: &[&Expression]) -> ExprKind<'t> {
        ExprKind::Operation { operator, operands: self.all(operands.iter().copied()) }
    }

    fn object(&self, items: &hcl::Array) -> ExprKind<'t> {
        let mut items = items.iter().map(|item| self.expr(item));
        let mut entries = Vec::new();
        while let (Some(mut key), Some(value)) = (items.next(), items.next()) {
            let is_leaf = matches!(key.kind, ExprKind::Variable | ExprKind::Literal);
            if is_leaf && super::is_identifier(&self.text[key.span]) {
                key.kind = ExprKind::Key;
            }
            entries.push((key, value));
        }
        ExprKind::Object(self.keep(entries))
    }

    fn step(&self, step: &hcl_edit::Decorated<TraversalOperator>) -> Step<'t> {
        let whole = span(step);
        match step.value() {
            TraversalOperator::GetAttr(name) => Step::Attribute(span(name)),
            TraversalOperator::Index(index) => Step::Index(self.arena.alloc(self.expr(index)), whole),
            TraversalOperator::AttrSplat(_) => Step::Other(".*", whole),
            TraversalOperator::FullSplat(_) => Step::Other("[*]", whole),
            TraversalOperator::LegacyIndex(index) => {
                Step::Other(self.arena.alloc_str(&format!(".{}", index.value())), whole)
            }
        }
    }

    fn for_expr(&self, each: &hcl::ForExpr) -> For<'t> {
        For {
            variables: self.keep(each.intro.key_var.iter().chain([&each.intro.value_var]).map(span)),
            collection: self.expr(&each.intro.collection_expr),
            key: each.key_expr.as_ref().map(|key| self.expr(key)),
            value: self.expr(&each.value_expr),
            groups: each.grouping,
            condition: each.cond.as_ref().map(|condition| self.expr(&condition.expr)),
        }
    }

    /// What lies between a string's quotes, or between a heredoc's first and last lines.
    fn content(&self, string: Span) -> Span {
        match self.text[string].find('\n').filter(|_| self.text[string].starts_with("<<")) {
            Some(header) => Span::new(string.start + header + 1, line_start(self.text, string.end)),
            None => Span::new(string.start + 1, string.end - 1),
        }
    }

    fn parts(&self, template: &template::Template, content: Span) -> &'t [Part<'t>] {
        let part = |element: &Element| match element {
            Element::Literal(literal) => {
                let start = span(literal).start.max(content.start);
                let end = span(literal).end.min(content.end);
                (start < end).then(|| Part::Text(Span::new(start, end)))
            }
            Element::Interpolation(hole) => {
                Some(Part::Interpolation(self.arena.alloc(self.expr(&hole.expr)), strip(hole.strip)))
            }
            Element::Directive(directive) => {
                Some(Part::Directive(self.arena.alloc(self.directive(directive, content))))
            }
        };
        self.keep(template.iter().filter_map(part))
    }

    fn directive(&self, directive: &template::Directive, content: Span) -> Directive<'t> {
        match directive {
            template::Directive::If(it) => {
                let otherwise = it.else_expr.iter().map(|branch| (&branch.template, branch.strip));
                let branches = std::iter::once((&it.if_expr.template, it.if_expr.strip)).chain(otherwise);
                Directive {
                    variables: &[],
                    subject: self.expr(&it.if_expr.cond_expr),
                    branches: self.keep(branches.clone().map(|(template, _)| self.parts(template, content))),
                    strips: self.keep(branches.map(|(_, marks)| marks).chain([it.endif_expr.strip]).map(strip)),
                }
            }
            template::Directive::For(it) => Directive {
                variables: self.keep(it.for_expr.key_var.iter().chain([&it.for_expr.value_var]).map(span)),
                subject: self.expr(&it.for_expr.collection_expr),
                branches: self.keep([self.parts(&it.for_expr.template, content)]),
                strips: self.keep([strip(it.for_expr.strip), strip(it.endfor_expr.strip)]),
            },
        }
    }
}
