//! Puts one expression in the place of another, with parentheses only where they are needed.

use crate::syntax::{ExprKind, File, Slot, Step, TokenKind, Visit, is_identifier, quote, scan, unescape};
use crate::text::{Edit, Span, line_end};

/// `code` as it must be written to stand where the visited expression stands in `text`.
pub(crate) fn fitted(code: &str, text: &str, place: Visit) -> String {
    let parsed = File::of_expression(code);
    let Some(expr) = parsed.as_ref().and_then(|file| file.body().value("value")?.children().pop()) else {
        return code.to_owned();
    };
    let tokens = scan(&format!("{code}\n")).unwrap_or_default();
    let mut depth = 0;
    let breaks_line = tokens.iter().take(tokens.len().saturating_sub(1)).any(|token| {
        depth += isize::from(token.kind == TokenKind::Open) - isize::from(token.kind == TokenKind::Close);
        depth == 0 && token.kind == TokenKind::Newline
    });
    // Nothing may follow a heredoc's last word on its line.
    let ends_in_heredoc = tokens.iter().nth_back(1).is_some_and(|token| token.kind == TokenKind::HeredocClose);
    let end = place.expr.span.end;
    if ends_in_heredoc && (line_end(text, end) > end || end == text.len()) {
        return format!("({code}\n)");
    }
    let binds_loosely = match (place.slot, expr.kind) {
        (Slot::Key, kind) => !matches!(kind, ExprKind::Template(_) | ExprKind::Parentheses(_)),
        (Slot::Operand("?"), ExprKind::Operation { operator, .. }) => operator == "?",
        (Slot::Operand(_) | Slot::Base, ExprKind::Operation { .. }) | (Slot::Base, ExprKind::Literal) => true,
        (Slot::Base, ExprKind::Traversal(_, steps)) => steps.iter().any(|step| matches!(step, Step::Other(..))),
        _ => false,
    };
    if binds_loosely || (breaks_line && place.ends_at_line_break) { format!("({code})") } else { code.to_owned() }
}

/// Replaces a whole `${ }` with the text of a quoted string or a whole number, where the two are
/// sure to read the same.
pub(crate) fn inlined(code: &str, text: &str, place: Visit) -> Option<Edit> {
    let Slot::Interpolation(template) = place.slot else { return None };
    let hole = Span::new(place.expr.span.start - 2, place.expr.span.end + 1);
    let is_tight = text.get(hole.range()).is_some_and(|hole| hole.starts_with("${") && hole.ends_with('}'));
    let parsed = File::of_expression(code).filter(|_| is_tight && template.is_plain_template())?;
    let (value, value_text) = (parsed.expression()?, parsed.text());
    let is_alone = !template.is_heredoc(text) && hole.len() + 2 == template.span.len();
    let content = match value.kind {
        ExprKind::Literal if !is_alone && code.parse::<u32>().is_ok_and(|number| number.to_string() == code) => code,
        ExprKind::Template(_) if code.starts_with('"') && value.is_plain_template() => {
            Some(value.keyword(value_text)).filter(|_| std::ptr::eq(value.unwrapped(value_text), value))?
        }
        _ => return None,
    };
    let joins_escape = text[..hole.start].ends_with(['$', '%']) || content.ends_with(['$', '%']);
    let suits_heredoc = || {
        unescape(content) == content && content.starts_with(|c: char| !c.is_whitespace()) && {
            // A line that is only the delimiter would end the heredoc.
            let delimiter = text[template.span].rsplit(char::is_whitespace).next().unwrap_or_default();
            !delimiter.contains(content.trim())
        }
    };
    let is_safe = !content.is_empty() && !joins_escape && (!template.is_heredoc(text) || suits_heredoc());
    is_safe.then(|| Edit::new(hole, content))
}

/// A key as it is written in an object.
pub(crate) fn object_key(key: &str) -> String {
    if is_bare_key(key) { key.to_owned() } else { quote(key) }
}

/// Whether a key needs no quotes.
pub(crate) fn is_bare_key(key: &str) -> bool {
    is_identifier(key) && !matches!(key, "for" | "null" | "true" | "false")
}
