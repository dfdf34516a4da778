//! Expressions. Values are spans of the file's text, never decoded copies.

use crate::text::Span;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Expr<'t> {
    pub span: Span,
    pub kind: ExprKind<'t>,
}

/// With a tag of one byte it would be copied in unaligned pieces, which slows the parser down.
#[derive(Clone, Copy, Debug)]
#[repr(usize)]
pub(crate) enum ExprKind<'t> {
    /// A number, `true`, `false` or `null`.
    Literal,
    /// A quoted string or a heredoc.
    Template(&'t [Part<'t>]),
    Tuple(&'t [Expr<'t>]),
    Object(&'t [(Expr<'t>, Expr<'t>)]),
    /// An object key written as a bare name.
    Key,
    Variable,
    Traversal(&'t Expr<'t>, &'t [Step<'t>]),
    Call {
        /// Without `core::`, which any built-in function may have.
        name: &'t str,
        arguments: &'t [Expr<'t>],
        expands_last: bool,
    },
    Parentheses(&'t Expr<'t>),
    /// One operand for a unary operator, two for a binary one, three for `?`.
    Operation {
        operator: &'static str,
        operands: &'t [Expr<'t>],
    },
    For(&'t For<'t>),
}

#[derive(Debug)]
pub(crate) enum Step<'t> {
    /// The span of the name, without its dot.
    Attribute(Span),
    /// The key, and the step with its brackets.
    Index(&'t Expr<'t>, Span),
    /// `.*`, `[*]` or the legacy index `.0`.
    Other(&'t str, Span),
}

#[derive(Debug)]
pub(crate) struct For<'t> {
    pub variables: &'t [Span],
    pub collection: Expr<'t>,
    pub key: Option<Expr<'t>>,
    pub value: Expr<'t>,
    pub groups: bool,
    pub condition: Option<Expr<'t>>,
}

/// Its tag is a whole word, as that of [`ExprKind`].
#[derive(Debug)]
#[repr(usize)]
pub(crate) enum Part<'t> {
    /// As written: escapes are not decoded, and a `<<-` heredoc keeps its indentation.
    Text(Span),
    Interpolation(&'t Expr<'t>, Strip),
    Directive(&'t Directive<'t>),
}

/// Whether `~` stands at the start and at the end of a `${ }` or `%{ }`.
pub(crate) type Strip = [bool; 2];

/// `%{ if }`, or `%{ for }` when it has variables.
#[derive(Debug)]
pub(crate) struct Directive<'t> {
    pub variables: &'t [Span],
    pub subject: Expr<'t>,
    pub branches: &'t [&'t [Part<'t>]],
    pub strips: &'t [Strip],
}

impl<'t> Expr<'t> {
    /// The expression without the parentheses around it.
    pub fn bare(&self) -> &Expr<'t> {
        match self.kind {
            ExprKind::Parentheses(inner) => inner.bare(),
            _ => self,
        }
    }

    /// As [`Expr::bare`], also without the `"${ }"` that older code puts around a value.
    pub fn unwrapped(&self, text: &str) -> &Expr<'t> {
        match self.bare().kind {
            ExprKind::Template([Part::Interpolation(inner, _)]) if !self.bare().is_heredoc(text) => {
                inner.unwrapped(text)
            }
            _ => self.bare(),
        }
    }

    /// Whether it is a template with no directive and no `~`, in which text and interpolations simply join.
    pub fn is_plain_template(&self) -> bool {
        let is_plain = |part: &Part| matches!(part, Part::Text(_) | Part::Interpolation(_, [false, false]));
        matches!(self.kind, ExprKind::Template(parts) if parts.iter().all(is_plain))
    }

    /// The arguments, if this is a call of the function.
    pub fn as_call(&self, function: &str) -> Option<&[Expr<'t>]> {
        match self.kind {
            ExprKind::Call { name, arguments, expands_last: false } if name == function => Some(arguments),
            _ => None,
        }
    }

    /// Whether it calls a function whose first argument is the path of a file or a folder to read.
    pub fn reads_files(&self) -> bool {
        matches!(self.kind, ExprKind::Call { name, .. } if name.starts_with("file") || name == "templatefile")
    }

    pub fn catches_failures(&self) -> bool {
        matches!(self.kind, ExprKind::Call { name: "try" | "can", .. })
    }

    /// The first name and the steps of a traversal that starts with a name.
    pub fn as_path<'a>(&'a self, text: &'a str) -> Option<(&'a str, &'a [Step<'a>])> {
        match self.kind {
            ExprKind::Variable => Some((&text[self.span], &[])),
            ExprKind::Traversal(base, steps) if matches!(base.kind, ExprKind::Variable) => {
                Some((&text[base.span], steps))
            }
            _ => None,
        }
    }

    /// Whether this is exactly `root.attribute`.
    pub fn is_path(&self, text: &str, root: &str, attribute: &str) -> bool {
        matches!(self.as_path(text), Some((name, [Step::Attribute(it)])) if name == root && &text[*it] == attribute)
    }

    pub fn is_heredoc(&self, text: &str) -> bool {
        matches!(self.kind, ExprKind::Template(_)) && text[self.span].starts_with("<<")
    }

    /// The value of a quoted string that has no interpolation.
    pub fn as_string(&self, text: &str) -> Option<String> {
        match self.kind {
            ExprKind::Template(parts) if !self.is_heredoc(text) => match parts {
                [] => Some(String::new()),
                [Part::Text(span)] => Some(super::unescape(&text[*span]).into_owned()),
                _ => None,
            },
            _ => None,
        }
    }

    /// The name of an object key that is not computed.
    pub fn as_key(&self, text: &str) -> Option<String> {
        match self.kind {
            ExprKind::Key => Some(text[self.span].to_owned()),
            _ => self.as_string(text),
        }
    }

    /// The value of an object's entry whose key is spelled out.
    pub fn field(&self, text: &str, name: &str) -> Option<&Expr<'t>> {
        let ExprKind::Object(entries) = self.bare().kind else { return None };
        entries.iter().rfind(|(key, _)| key.as_key(text).is_some_and(|key| key == name)).map(|(_, value)| value)
    }

    /// The text of a keyword or static name, which older code puts in quotes: `when = "destroy"`.
    pub fn keyword<'a>(&self, text: &'a str) -> &'a str {
        let written = &text[self.span];
        written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(written)
    }

    /// The item of a list at `position`, or the key and value of an object's.
    pub fn entry(&self, position: usize) -> Option<Span> {
        match self.kind {
            ExprKind::Object(entries) => {
                entries.get(position).map(|(key, value)| Span::new(key.span.start, value.span.end))
            }
            _ => self.elements().get(position).map(|element| element.span),
        }
    }

    /// The items of a list, or the expression itself if it is no list.
    pub fn elements(&self) -> &[Expr<'t>] {
        match self.kind {
            ExprKind::Tuple(elements) => elements,
            _ => std::slice::from_ref(self),
        }
    }

    /// The expressions directly inside this one, in source order.
    pub fn children(&self) -> Vec<&'t Expr<'t>> {
        let mut children = Vec::new();
        self.for_each_child(&mut |child| children.push(child));
        children
    }

    /// `true` for most of the expressions that have no other inside them.
    pub(super) fn is_leaf(&self) -> bool {
        matches!(
            self.kind,
            ExprKind::Literal | ExprKind::Key | ExprKind::Variable | ExprKind::Template([Part::Text(_)])
        )
    }

    pub fn for_each_child(&self, visit: &mut impl FnMut(&'t Expr<'t>)) {
        match self.kind {
            ExprKind::Literal | ExprKind::Key | ExprKind::Variable => {}
            ExprKind::Template(parts) => parts.iter().for_each(|part| part.for_each_expression(visit)),
            ExprKind::Tuple(items) => items.iter().for_each(visit),
            ExprKind::Call { arguments: items, .. } | ExprKind::Operation { operands: items, .. } => {
                items.iter().for_each(visit)
            }
            ExprKind::Object(entries) => entries.iter().flat_map(|(key, value)| [key, value]).for_each(visit),
            ExprKind::Traversal(base, steps) => {
                std::iter::once(base).chain(steps.iter().filter_map(Step::as_index)).for_each(visit)
            }
            ExprKind::Parentheses(inner) => visit(inner),
            ExprKind::For(each) => std::iter::once(&each.collection).chain(each.scoped()).for_each(visit),
        }
    }

    /// Whether this is a literal, or a list or object of nothing else.
    pub fn is_constant(&self) -> bool {
        !self.any(&|expr| match expr.kind {
            ExprKind::Template(parts) => parts.iter().any(|part| !matches!(part, Part::Text(_))),
            kind => !matches!(kind, ExprKind::Literal | ExprKind::Key | ExprKind::Tuple(_) | ExprKind::Object(_)),
        })
    }

    /// Whether this expression, or any inside it, passes the test.
    pub fn any(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        let mut is_found = test(self);
        self.for_each_child(&mut |child| is_found = is_found || child.any(test));
        is_found
    }
}

impl<'t> Step<'t> {
    pub fn as_index(&self) -> Option<&Expr<'t>> {
        match self {
            Step::Index(index, _) => Some(index),
            _ => None,
        }
    }

    pub fn as_attribute(&self) -> Option<Span> {
        match self {
            Step::Attribute(name) => Some(*name),
            _ => None,
        }
    }

    pub fn is_splat(&self) -> bool {
        matches!(self, Step::Other(step, _) if step.contains('*'))
    }

    pub fn span(&self) -> Span {
        let (Step::Attribute(span) | Step::Index(_, span) | Step::Other(_, span)) = self;
        *span
    }
}

impl<'t> For<'t> {
    /// The parts in which the loop's variables are visible.
    pub fn scoped(&self) -> impl Iterator<Item = &Expr<'t>> {
        self.key.iter().chain([&self.value]).chain(&self.condition)
    }
}

impl<'t> Part<'t> {
    fn for_each_expression(&self, visit: &mut impl FnMut(&'t Expr<'t>)) {
        match self {
            Part::Text(_) => {}
            Part::Interpolation(expr, _) => visit(expr),
            Part::Directive(directive) => {
                visit(&directive.subject);
                directive.branches.iter().copied().flatten().for_each(|part| part.for_each_expression(visit));
            }
        }
    }
}
