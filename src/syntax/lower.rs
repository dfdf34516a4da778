//! Turns hcl-edit's tree of the masked copy into our tree of the real text.

use std::cell::Cell;

use hcl_edit::expr::{self as hcl, Expression, TraversalOperator};
use hcl_edit::structure::{self, BlockLabel, Structure};
use hcl_edit::template::{self, Element};

use super::error::SyntaxError;
use super::expr::{For, Strip};
use super::tree::Label;
use super::{Attribute, Block, Body, Directive, Expr, ExprKind, Item, Part, Step};
use crate::text::{Span, line_start};

pub(super) fn parse(text: &str, masked: &str) -> Result<Body, SyntaxError> {
    match hcl_edit::parser::parse_body(masked) {
        Ok(body) => {
            let lowering = Lowering { text, masked, too_long: Cell::new(None) };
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

struct Lowering<'a> {
    text: &'a str,
    masked: &'a str,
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

impl Lowering<'_> {
    fn body(&self, body: &structure::Body) -> Body {
        let item = |structure: &Structure| match structure {
            Structure::Block(block) => Item::Block(self.block(block)),
            Structure::Attribute(attribute) => {
                let value = self.expr(&attribute.value);
                let span = Span::new(span(&attribute.key).start, value.span.end);
                Item::Attribute(Attribute { name: attribute.key.as_str().into(), span, value })
            }
        };
        Body { items: body.iter().map(item).collect() }
    }

    fn block(&self, block: &structure::Block) -> Block {
        let label = |label: &BlockLabel| {
            let span = span(label);
            let written = &self.text[span];
            let unquoted = if label.is_string() { &written[1..written.len() - 1] } else { written };
            Label { text: super::unescape(unquoted).into(), span }
        };
        let labels: Vec<_> = block.labels.iter().map(label).collect();
        let header_end = labels.last().map_or(span(&block.ident).end, |label| label.span.end);
        let brace = header_end + self.masked[header_end..].find('{').expect("a block has a body");
        Block {
            kind: block.ident.as_str().into(),
            labels,
            span: span(block),
            inside: Span::new(brace + 1, span(block).end - 1),
            body: self.body(&block.body),
        }
    }

    fn expr(&self, expr: &Expression) -> Expr {
        let span = span(expr);
        let kind = match expr {
            Expression::Null(_) | Expression::Bool(_) | Expression::Number(_) => ExprKind::Literal,
            Expression::Variable(_) => ExprKind::Variable,
            Expression::String(_) => {
                let content = self.content(span);
                ExprKind::Template((content.len() > 0).then_some(Part::Text(content)).into_iter().collect())
            }
            Expression::StringTemplate(template) => ExprKind::Template(self.parts(template, self.content(span)).into()),
            Expression::Array(items) if self.text[span].starts_with('{') => self.object(items),
            Expression::Array(items) => ExprKind::Tuple(self.all(items)),
            Expression::Object(_) | Expression::HeredocTemplate(_) => unreachable!("masked"),
            Expression::Parenthesis(inner) => ExprKind::Parentheses(Box::new(self.expr(inner.inner()))),
            Expression::Traversal(traversal) => {
                if traversal.operators.len() > MAX_STEPS {
                    self.too_long.set(Some(span.start));
                }
                let steps = traversal.operators.iter().map(|step| self.step(step)).collect();
                ExprKind::Traversal(Box::new(self.expr(&traversal.expr)), steps)
            }
            Expression::FuncCall(call) => {
                let path = call.name.namespace.iter().chain([&call.name.name]);
                ExprKind::Call {
                    name: path.map(|name| name.as_str()).collect::<Vec<_>>().join("::").into(),
                    arguments: self.all(call.args.iter()).into(),
                    expands_last: call.args.expand_final(),
                }
            }
            Expression::UnaryOp(op) => self.operation(op.operator.as_str(), &[&op.expr]),
            Expression::BinaryOp(op) => self.operation(op.operator.as_str(), &[&op.lhs_expr, &op.rhs_expr]),
            Expression::Conditional(op) => self.operation("?", &[&op.cond_expr, &op.true_expr, &op.false_expr]),
            Expression::ForExpr(each) => ExprKind::For(Box::new(self.for_expr(each))),
        };
        Expr { span, kind }
    }

    fn all<'e>(&self, items: impl IntoIterator<Item = &'e Expression>) -> Vec<Expr> {
        items.into_iter().map(|item| self.expr(item)).collect()
    }

    fn operation(&self, operator: &'static str, operands: &[&Expression]) -> ExprKind {
        ExprKind::Operation { operator, operands: self.all(operands.iter().copied()).into() }
    }

    fn object(&self, items: &hcl::Array) -> ExprKind {
        let mut items = items.iter().map(|item| self.expr(item));
        let mut entries = Vec::new();
        while let (Some(mut key), Some(value)) = (items.next(), items.next()) {
            let is_leaf = matches!(key.kind, ExprKind::Variable | ExprKind::Literal);
            if is_leaf && super::is_identifier(&self.text[key.span]) {
                key.kind = ExprKind::Key;
            }
            entries.push((key, value));
        }
        ExprKind::Object(entries)
    }

    fn step(&self, step: &hcl_edit::Decorated<TraversalOperator>) -> Step {
        let whole = span(step);
        match step.value() {
            TraversalOperator::GetAttr(name) => Step::Attribute(span(name)),
            TraversalOperator::Index(index) => Step::Index(Box::new(self.expr(index)), whole),
            TraversalOperator::AttrSplat(_) => Step::Other(".*".to_owned(), whole),
            TraversalOperator::FullSplat(_) => Step::Other("[*]".to_owned(), whole),
            TraversalOperator::LegacyIndex(index) => Step::Other(format!(".{}", index.value()), whole),
        }
    }

    fn for_expr(&self, each: &hcl::ForExpr) -> For {
        For {
            variables: each.intro.key_var.iter().chain([&each.intro.value_var]).map(span).collect(),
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

    fn parts(&self, template: &template::Template, content: Span) -> Vec<Part> {
        let part = |element: &Element| match element {
            Element::Literal(literal) => {
                let start = span(literal).start.max(content.start);
                let end = span(literal).end.min(content.end);
                (start < end).then(|| Part::Text(Span::new(start, end)))
            }
            Element::Interpolation(hole) => Some(Part::Interpolation(self.expr(&hole.expr).into(), strip(hole.strip))),
            Element::Directive(directive) => Some(Part::Directive(Box::new(self.directive(directive, content)))),
        };
        template.iter().filter_map(part).collect()
    }

    fn directive(&self, directive: &template::Directive, content: Span) -> Directive {
        match directive {
            template::Directive::If(it) => {
                let otherwise = it.else_expr.iter().map(|branch| (&branch.template, branch.strip));
                let branches = std::iter::once((&it.if_expr.template, it.if_expr.strip)).chain(otherwise);
                Directive {
                    variables: Vec::new(),
                    subject: self.expr(&it.if_expr.cond_expr),
                    branches: branches.clone().map(|(template, _)| self.parts(template, content)).collect(),
                    strips: branches.map(|(_, marks)| marks).chain([it.endif_expr.strip]).map(strip).collect(),
                }
            }
            template::Directive::For(it) => Directive {
                variables: it.for_expr.key_var.iter().chain([&it.for_expr.value_var]).map(span).collect(),
                subject: self.expr(&it.for_expr.collection_expr),
                branches: vec![self.parts(&it.for_expr.template, content)],
                strips: vec![strip(it.for_expr.strip), strip(it.endfor_expr.strip)],
            },
        }
    }
}
