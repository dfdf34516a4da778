//! Reads JSON text with holes as a tree of brackets and tokens, and a regular tree as a value.

use super::super::fold::INTERPOLATION;
use super::super::term::{Head, Term};
use super::strings::{call, string};

/// Tokens whose parts are holes and, as literals, their text as it is written.
pub(super) const QUOTED: &str = "quoted";
pub(super) const BARE: &str = "bare";

const MAX_NESTING: usize = 64;

/// A group is a form named for its opening bracket; `,` and `:` are forms with no parts.
pub(super) fn tokens(pieces: &[Term]) -> Option<Term> {
    let mut open = vec![Term::form("document", Vec::new())];
    let mut is_escaped = false;
    for piece in pieces {
        let Some(text) = piece.as_text() else {
            word(&mut open)?.push(piece.clone());
            continue;
        };
        for character in text.chars() {
            let is_quoted = open.last()?.is_form(QUOTED);
            if is_quoted && (is_escaped || character != '"') || !"[]{}\",: \t\r\n".contains(character) {
                is_escaped = is_quoted && !is_escaped && character == '\\';
                let parts = word(&mut open)?;
                match parts.last_mut().map(|last| &mut last.head) {
                    Some(Head::Literal(text)) => text.push(character),
                    _ => parts.push(Term::literal(character)),
                }
                continue;
            }
            let _ = close(&mut open, BARE);
            match character {
                '"' if is_quoted => close(&mut open, QUOTED)?,
                _ if open.len() > MAX_NESTING => return None,
                '"' => open.push(Term::form(QUOTED, Vec::new())),
                '[' | '{' => open.push(Term::form(character, Vec::new())),
                ']' => close(&mut open, "[")?,
                '}' => close(&mut open, "{")?,
                ',' | ':' => open.last_mut()?.parts.push(Term::form(character, Vec::new())),
                _ => {}
            }
        }
    }
    let _ = close(&mut open, BARE);
    open.pop().filter(|_| open.is_empty())
}

/// The parts of the token that is being read, which starts here if there is none.
fn word(open: &mut Vec<Term>) -> Option<&mut Vec<Term>> {
    if !open.last()?.is_form(QUOTED) && !open.last()?.is_form(BARE) {
        open.push(Term::form(BARE, Vec::new()));
    }
    Some(&mut open.last_mut()?.parts)
}

fn close(open: &mut Vec<Term>, form: &str) -> Option<()> {
    let closed = open.pop_if(|it| it.is_form(form))?;
    open.last_mut()?.parts.push(closed);
    Some(())
}

/// What `jsondecode` gives, if each hole outside quotes is one value and each inside is plain text.
pub(super) fn value(tree: &Term) -> Option<Term> {
    let Head::Form(form) = &tree.head else { return None };
    let items = || tree.parts.split(|it| it.is_form(",")).filter(|_| !tree.parts.is_empty());
    let text = |decode: fn(&str) -> Option<String>| {
        let piece = |part: &Term| match &part.head {
            Head::Literal(written) => Some(Term::text(&decode(written)?)),
            _ => part.is_form(INTERPOLATION).then(|| part.clone()),
        };
        tree.parts.iter().map(piece).collect::<Option<Vec<_>>>()
    };
    match (form.as_str(), tree.parts.as_slice()) {
        ("document", [only]) => value(only),
        ("[", _) => {
            let item = |tokens: &[Term]| if let [only] = tokens { value(only) } else { None };
            Some(Term::new(Head::Tuple, items().map(item).collect::<Option<_>>()?))
        }
        ("{", _) => {
            let entry = |tokens: &[Term]| match tokens {
                [key, colon, item] if key.is_form(QUOTED) && colon.is_form(":") => Some([value(key)?, value(item)?]),
                _ => None,
            };
            Some(Term::object(items().map(entry).collect::<Option<_>>()?))
        }
        (QUOTED, _) => text(|written| serde_json::from_str(&format!("\"{written}\"")).ok()).map(string),
        (BARE, [literal @ Term { head: Head::Literal(_), .. }]) => Some(literal.clone()),
        (BARE, [hole]) if hole.is_form(INTERPOLATION) => Some(call("jsondecode", hole.parts[0].clone())),
        (BARE, _) => Some(call("jsondecode", string(text(|written| Some(written.to_owned()))?))),
        _ => None,
    }
}
