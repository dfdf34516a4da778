//! Finds a variable that is followed by text in the shape of attributes: `"${var.image}.id"`.

use super::name_in;
use crate::syntax::{Expr, ExprKind, File, Part};
use crate::text::Span;

pub(crate) struct Glued<'a> {
    pub variable: &'a str,
    /// `var.image`, as written.
    pub reference: Span,
    /// The literal text directly before the `${`.
    pub before: Span,
    /// The text that reads as steps.
    pub tail: Span,
    /// Those steps as code.
    pub steps: String,
    /// The literal text after the tail.
    pub after: Span,
    /// Whether there is doubt about where the steps end, or a `~` would strip other text.
    pub is_unclear: bool,
}

impl Glued<'_> {
    /// The first attribute, past any instance key.
    pub fn attribute(&self) -> &str {
        self.steps.split(['.', '[']).find(|step| step.starts_with(is_word) && !step.ends_with(']')).unwrap_or_default()
    }
}

/// Those of one string or heredoc.
pub(crate) fn glued_in<'a>(template: &'a Expr, file: &'a File) -> Vec<Glued<'a>> {
    let mut found = Vec::new();
    if let ExprKind::Template(parts) = &template.kind {
        let quote = if template.is_heredoc(file.text()) { "\"" } else { "\\\"" };
        collect(parts, file.text(), quote, &mut found);
    }
    found
}

fn collect<'a>(parts: &'a [Part], text: &'a str, quote: &str, found: &mut Vec<Glued<'a>>) {
    for (at, part) in parts.iter().enumerate() {
        match (part, parts.get(at + 1)) {
            (Part::Directive(directive), _) => directive.branches.iter().for_each(|it| collect(it, text, quote, found)),
            (Part::Interpolation(expr, strip), Some(Part::Text(following))) => {
                let Some(variable) = name_in("var", expr, text) else { continue };
                let (steps, rest) = steps(&text[*following], quote);
                if !steps.contains('.') {
                    continue;
                }
                let end = following.end - rest.len();
                let before = match at.checked_sub(1).map(|earlier| &parts[earlier]) {
                    Some(Part::Text(span)) => *span,
                    _ => Span::empty(expr.span.start),
                };
                let goes_on = rest.starts_with('[') || (rest == "." && at + 2 < parts.len());
                found.push(Glued {
                    variable,
                    reference: expr.span,
                    before,
                    tail: Span::new(following.start, end),
                    after: Span::new(end, following.end),
                    is_unclear: *strip != [false, false] || (goes_on && !is_string(&steps)),
                    steps,
                });
            }
            _ => {}
        }
    }
}

/// The steps that the text starts with, and the rest of it.
fn steps<'t>(mut text: &'t str, quote: &str) -> (String, &'t str) {
    let mut steps = String::new();
    while let Some((step, rest)) = step(text, quote).filter(|_| !is_string(&steps)) {
        steps += &step;
        text = rest;
    }
    (steps, text)
}

fn step<'t>(text: &'t str, quote: &str) -> Option<(String, &'t str)> {
    let is_position = |digits: &str| digits.parse::<u32>().is_ok_and(|it| it.to_string() == digits);
    if let Some(rest) = text.strip_prefix('.') {
        return match rest.split_at(rest.find(|c| !is_word(c)).unwrap_or(rest.len())) {
            (digits, rest) if is_position(digits) => Some((format!("[{digits}]"), rest)),
            (name, rest) => name.starts_with(|c: char| !c.is_ascii_digit()).then(|| (format!(".{name}"), rest)),
        };
    }
    let (key, rest) = text.strip_prefix('[')?.split_once(']')?;
    match key.strip_prefix(quote).and_then(|it| it.strip_suffix(quote)) {
        Some(name) => name.chars().all(|c| is_word(c) || "-/: ".contains(c)).then(|| (format!("[\"{name}\"]"), rest)),
        None => is_position(key).then(|| (format!("[{key}]"), rest)),
    }
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Nothing lies inside these, so what follows one is text: `${var.zone}.name.example.com`.
fn is_string(steps: &str) -> bool {
    matches!(steps, ".id" | ".arn" | ".name")
}
