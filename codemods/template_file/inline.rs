//! A template that is written in the data source, with `$${name}` for each of its holes.

use super::reads::{becomes_text, each_name};
use crate::edit::templates::{Atoms, Piece};
use crate::edit::{fitted, inlined};
use crate::syntax::{Expr, ExprKind, File, Part, Slot, Token, TokenKind, Visit, quote, scan};
use crate::text::{Edit, Edits, Span, line_start};

pub(super) struct Inline<'a> {
    /// The same string or heredoc with one level of escapes taken off.
    pub parsed: File,
    /// The holes that the engine fills before the provider sees the text, each under a made-up name.
    pub holes: Vec<(String, &'a Expr<'a>)>,
}

/// The code of a var's value.
pub(super) struct VarCode {
    pub name: String,
    pub code: String,
    pub is_string: bool,
}

impl<'a> Inline<'a> {
    pub fn parse(file: &'a File, template: &'a Expr<'a>) -> Option<Self> {
        let (text, string) = (file.text(), template.unwrapped(file.text()));
        let (mut content, mut holes) = (String::new(), Vec::new());
        for piece in Atoms::of_string(text, string).filter(|_| string.is_plain_template())?.pieces() {
            match piece {
                Piece::Text(text) => content += &text,
                Piece::Hole(hole) => {
                    let name = format!("tf_mod_hole_{}", holes.len());
                    content += &format!("${{{name}}}");
                    holes.push((name, hole?));
                }
            }
        }
        let written = &text[string.span];
        let code = match written.split_inclusive('\n').next().filter(|_| string.is_heredoc(text)) {
            Some(opener) => [opener, &content, &written[line_start(written, written.len())..]].concat(),
            None => quoted(&content)?,
        };
        let parsed = File::of_expression(&spaced(&code)?)?;
        // How far a `~` strips depends on the kind of string, and the provider's is a plain heredoc.
        let is_plain_heredoc = code.starts_with("<<") && !code.starts_with("<<-");
        (is_plain_heredoc || !has_strip(&code)).then_some(Inline { parsed, holes })
    }

    /// The string with each name's value in its place. `None` if a loop would capture a value.
    pub fn filled(&self, values: &[VarCode]) -> Option<String> {
        let (text, string) = (self.parsed.text(), self.parsed.expression()?);
        let (mut edits, mut is_sound) = (Edits::default(), true);
        let whole = string.unwrapped(text);
        each_name(&self.parsed, |name, place| {
            let Some(value) = values.iter().rfind(|var_code| var_code.name == name) else { return is_sound = false };
            let mut words = value.code.split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c));
            is_sound &= !words.any(|path| place.bound.contains(&path.split('.').next().unwrap_or(path)));
            let code = match value.is_string || becomes_text(&self.parsed, place) {
                true => value.code.clone(),
                false => format!("tostring({})", value.code),
            };
            let replaced = || Edit::new(place.expr.span, fitted(&code, text, place));
            edits.add(
                inlined_beside_directives(&code, text, place)
                    .filter(|_| !std::ptr::eq(place.expr, whole))
                    .unwrap_or_else(replaced),
            );
        });
        let code = edits.apply_within(text, whole.span);
        is_sound.then(|| match whole.kind {
            ExprKind::Template(_) | ExprKind::Variable => code,
            _ => format!("tostring({code})"),
        })
    }
}

/// Only a `~` makes text read differently from a hole, so a directive without one is no obstacle.
fn inlined_beside_directives(code: &str, text: &str, place: Visit) -> Option<Edit> {
    match place.slot {
        Slot::Interpolation(template) if !has_strip(&text[template.span]) => {
            let plain = Expr { span: template.span, kind: ExprKind::Template(Default::default()) };
            inlined(code, text, Visit { slot: Slot::Interpolation(&plain), ..place })
        }
        _ => inlined(code, text, place),
    }
}

pub(super) fn has_strip(template: &str) -> bool {
    template.contains("{~") || template.contains("~}")
}

/// A quoted string with the same parts as the template.
fn quoted(template: &str) -> Option<String> {
    fn escape(parts: &[Part], text: &str, end: usize, edits: &mut Edits) {
        for part in parts {
            match part {
                Part::Text(span) => {
                    let span = Span::new(span.start, span.end.min(end));
                    let quoted = quote(&text[span].replace("$${", "${").replace("%%{", "%{"));
                    edits.add(Edit::new(span, &quoted[1..quoted.len() - 1]));
                }
                Part::Directive(directive) => {
                    directive.branches.iter().for_each(|branch| escape(branch, text, end, edits))
                }
                Part::Interpolation(..) => {}
            }
        }
    }
    let file = File::of_template(template)?;
    let (text, ExprKind::Template(parts)) = (file.text(), file.expression()?.kind) else { return None };
    let (start, mut edits) = (text.find('\n')? + 1, Edits::default());
    let content = Span::new(start, start + template.len());
    escape(parts, text, content.end, &mut edits);
    (text.get(content.range()) == Some(template)).then(|| format!("\"{}\"", edits.apply_within(text, content)))
}

/// Now that the holes are code, `fmt` wants no space inside their braces and one around operators.
fn spaced(string: &str) -> Option<String> {
    let code: &str = &format!("{string}\n");
    let tokens = scan(code).ok()?;
    let is_operator = |before: &Token, token: &Token| {
        let ends_value =
            matches!(before.kind, TokenKind::Word | TokenKind::Number | TokenKind::Close | TokenKind::Quote);
        ends_value && token.kind == TokenKind::Symbol && !matches!(&code[token.span], "," | "." | "..." | "::" | "~")
    };
    let (mut edits, mut open, mut follows_operator) = (Edits::default(), Vec::new(), false);
    for (left, right) in tokens.iter().zip(tokens.iter().skip(1)) {
        let opens_hole = left.kind == TokenKind::Open && left.span.len() == 2;
        open.extend((left.kind == TokenKind::Open).then_some(opens_hole));
        let closes_hole = right.kind == TokenKind::Close && open.pop() == Some(true);
        let [first, second] =
            [left, right].map(|token| if token.kind == TokenKind::Text { "" } else { &code[token.span] });
        let space = match (first, second) {
            _ if [left, right].iter().any(|token| matches!(token.kind, TokenKind::Newline | TokenKind::Comment)) => {
                None
            }
            (_, "{") if opens_hole => None,
            ("}", _) if closes_hole => None,
            _ if opens_hole || closes_hole || first == "~" || second == "~" => Some(""),
            _ => (follows_operator || is_operator(left, right) || first == ",").then_some(" "),
        };
        follows_operator = is_operator(left, right);
        if let Some(space) = space {
            edits.add(Edit::new(Span::new(left.span.end, right.span.start), space));
        }
    }
    Some(edits.apply_within(code, Span::new(0, string.len())))
}
