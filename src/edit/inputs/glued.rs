//! Finds a variable that is followed by text in the shape of attributes: `"${var.image}.id"`.

use super::name_in;
use crate::syntax::{Expr, ExprKind, File, Module, Part};
use crate::text::Span;

pub(crate) struct Glued<'a> {
    pub variable: &'a str,
    /// Whether a local that holds the variable stands in its place.
    pub is_aliased: bool,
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

/// How many locals a variable is followed through.
const MAX_ALIASES: usize = 8;

/// The variable that a local is just another name for.
pub(crate) fn aliased_variable<'a>(module: &'a Module, local: &str) -> Option<&'a str> {
    let mut name = local;
    for _ in 0..MAX_ALIASES {
        let mut locals = module.blocks().filter(|(_, block)| block.kind == "locals");
        let (text, value) = locals.find_map(|(file, block)| Some((file.text(), block.body.value(name)?)))?;
        match name_in("local", value, text) {
            Some(next) => name = next,
            None => return name_in("var", value, text),
        }
    }
    None
}

/// Those of one string or heredoc.
pub(crate) fn glued_in<'a>(template: &'a Expr<'a>, file: &'a File, module: &'a Module) -> Vec<Glued<'a>> {
    let mut found = Vec::new();
    if let ExprKind::Template(parts) = template.kind {
        let quote = if template.is_heredoc(file.text()) { "\"" } else { "\\\"" };
        collect(parts, file.text(), module, quote, &mut found);
    }
    found
}

fn collect<'a>(parts: &'a [Part<'a>], text: &'a str, module: &'a Module, quote: &str, found: &mut Vec<Glued<'a>>) {
    for (at, part) in parts.iter().enumerate() {
        match (part, parts.get(at + 1)) {
            (Part::Directive(directive), _) => {
                directive.branches.iter().for_each(|branch| collect(branch, text, module, quote, found))
            }
            (Part::Interpolation(expr, strip), Some(Part::Text(following))) => {
                let (steps, rest) = steps(&text[*following], quote);
                if !steps.contains('.') {
                    continue;
                }
                let alias = name_in("local", expr, text);
                let Some(variable) = name_in("var", expr, text).or_else(|| aliased_variable(module, alias?)) else {
                    continue;
                };
                let end = following.end - rest.len();
                let before = match at.checked_sub(1).map(|earlier| &parts[earlier]) {
                    Some(Part::Text(span)) => *span,
                    _ => Span::empty(expr.span.start),
                };
                let goes_on = rest.starts_with('[') || (rest == "." && at + 2 < parts.len());
                found.push(Glued {
                    variable,
                    is_aliased: alias.is_some(),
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
    let is_position = |digits: &str| digits.parse::<u32>().is_ok_and(|number| number.to_string() == digits);
    if let Some(rest) = text.strip_prefix('.') {
        return match rest.split_at(rest.find(|c| !is_word(c)).unwrap_or(rest.len())) {
            (digits, rest) if is_position(digits) => Some((format!("[{digits}]"), rest)),
            (name, rest) => name.starts_with(|c: char| !c.is_ascii_digit()).then(|| (format!(".{name}"), rest)),
        };
    }
    let (key, rest) = text.strip_prefix('[')?.split_once(']')?;
    match key.strip_prefix(quote).and_then(|key| key.strip_suffix(quote)) {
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
