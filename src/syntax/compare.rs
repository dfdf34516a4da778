//! Whether two pieces of code are the same but for layout and comments.

use std::fmt::Write;

use super::{Block, Expr, ExprKind, Item, Part, Step};

impl<'t> Expr<'t> {
    /// Equal for two expressions exactly when they are the same code.
    pub fn fingerprint(&self, text: &str) -> String {
        let mut fingerprint = String::with_capacity(self.span.len() * 2);
        self.write_fingerprint(text, &mut fingerprint);
        fingerprint
    }

    /// Whether the two have one [`Expr::fingerprint`]. Each comes with its file's text.
    pub fn is_same(&self, text: &str, other: &Expr, other_text: &str) -> bool {
        let is_key = |expr: &Expr| matches!(expr.kind, ExprKind::Key);
        let (written, theirs) = (&text[self.span], &other_text[other.span]);
        match (self.kind, other.kind) {
            _ if written == theirs && is_key(self) == is_key(other) => true,
            (ExprKind::Literal, ExprKind::Literal) => false,
            (ExprKind::Template([Part::Text(ours)]), ExprKind::Template([Part::Text(theirs)]))
                if text[*ours] != other_text[*theirs] =>
            {
                false
            }
            _ => self.fingerprint(text) == other.fingerprint(other_text),
        }
    }

    fn write_fingerprint(&self, text: &str, out: &mut String) {
        self.write_outline(text, out);
        out.push('(');
        self.for_each_child(&mut |child| child.write_fingerprint(text, out));
        out.push(')');
    }

    /// As [`Expr::fingerprint`], leaving out the expressions inside this one.
    pub fn outline(&self, text: &str) -> String {
        let mut outline = String::with_capacity(64);
        self.write_outline(text, &mut outline);
        outline.push('(');
        self.for_each_child(&mut |_| outline.push('_'));
        outline
    }

    fn write_outline(&self, text: &str, out: &mut String) {
        let written = &text[self.span];
        match self.kind {
            ExprKind::Literal | ExprKind::Variable => *out += written,
            ExprKind::Key => out.extend(["\"", written, "\r"]),
            ExprKind::Template(parts) => {
                *out += ["<<-", "<<"].into_iter().find(|opener| written.starts_with(opener)).unwrap_or("\"");
                write_parts(parts, text, out);
            }
            ExprKind::Tuple(_) => out.push('['),
            ExprKind::Object(_) => out.push('{'),
            ExprKind::Parentheses(_) => out.push('<'),
            ExprKind::Operation { operator, .. } => out.extend([" ", operator]),
            ExprKind::Call { name, expands_last, .. } => out.extend([name, if expands_last { " ..." } else { " " }]),
            ExprKind::Traversal(_, steps) => steps.iter().for_each(|step| match step {
                Step::Attribute(name) => out.extend([".", &text[*name]]),
                Step::Index(..) => *out += "[]",
                Step::Other(step, _) => *out += step,
            }),
            ExprKind::For(each) => {
                each.variables.iter().for_each(|name| out.extend(["for ", &text[*name]]));
                let _ = write!(out, " {:?}", (each.key.is_some(), each.groups, each.condition.is_some()));
            }
        }
    }
}

fn write_parts(parts: &[Part], text: &str, out: &mut String) {
    for part in parts {
        match part {
            // No text holds a lone carriage return.
            Part::Text(span) => out.extend([&text[*span], "\r"]),
            Part::Interpolation(_, [false, false]) => *out += "${}",
            Part::Interpolation(_, strip) => drop(write!(out, "${strip:?}")),
            Part::Directive(directive) => {
                let variables: Vec<_> = directive.variables.iter().map(|name| &text[*name]).collect();
                let _ = write!(out, "%{variables:?}{:?}", directive.strips);
                for branch in directive.branches {
                    write_parts(branch, text, out);
                    out.push(';');
                }
            }
        }
    }
}

impl<'t> Block<'t> {
    /// The block's keyword and labels, whether or not they are quoted.
    pub fn title(&self) -> String {
        self.labels.iter().fold(self.kind.to_string(), |title, label| format!("{title} {:?}", label.text))
    }

    pub fn has_title_of(&self, other: &Block) -> bool {
        self.kind == other.kind && self.labels.iter().map(|own| own.text).eq(other.labels.iter().map(|own| own.text))
    }

    /// Whether the two have one [`Block::fingerprint`]. Each comes with its file's text.
    pub fn is_same(&self, text: &str, other: &Block, other_text: &str) -> bool {
        text[self.span] == other_text[other.span] || self.fingerprint(text) == other.fingerprint(other_text)
    }

    /// Equal for two blocks whose items are the same code in the same order.
    pub fn fingerprint(&self, text: &str) -> String {
        let items = self.body.items.iter().map(|item| match item {
            Item::Attribute(attribute) => format!("{}={}", attribute.name, attribute.value.fingerprint(text)),
            Item::Block(block) => block.fingerprint(text),
        });
        format!("{}{{{}}}", self.title(), items.collect::<String>())
    }
}
