//! Each value is what it was, but for the changes of type that are claimed.

use super::super::term::{Head, Term};
use super::strings::{arguments, is_indented, pieces, rendered_again, template};
use super::{Side, Unit, Verdict, compare, json};
use crate::intent::documents::{Claim, Holder, Mend};

pub(super) fn check(old: &Side, new: &Side, claims: &[&Claim]) -> Verdict {
    compare(&old.written(), &new.written(), |old, new| {
        let name = old.describe();
        let claimed = claims.iter().find_map(|claim| match claim {
            Claim::Mended {
                holder: holder @ (Holder::Address(it) | Holder::Template(it) | Holder::File(it)), ..
            } => (*it == name).then_some(holder),
            _ => None,
        });
        let holder = claimed.ok_or_else(|| old.changed(new))?;
        let (Some(before), Some(after)) = (read(old, holder), read(new, holder)) else { return Err(old.changed(new)) };
        let is_claimed = |field: &str, mend| {
            claims.contains(&&Claim::Mended { holder: holder.clone(), field: field.to_owned(), mend })
        };
        if is_mended(&before, &after, "", &is_claimed) { Ok(()) } else { Err(old.changed(new)) }
    })
}

fn read(unit: &Unit, holder: &Holder) -> Option<Term> {
    let mut term = unit.term.clone();
    match holder {
        Holder::Template(_) => return json::tokens(&template(term.as_text()?, &[])?),
        Holder::Address(address) if address.starts_with("data.template_file.") => {
            let inline = term.parts.iter_mut().find(|it| it.name() == "template")?.parts.first_mut()?;
            *inline = json::tokens(&rendered_again(inline, &[])?)?;
        }
        _ => {}
    }
    Some(term)
}

fn is_mended(old: &Term, new: &Term, field: &str, is_claimed: &impl Fn(&str, Mend) -> bool) -> bool {
    let is_list = |term: &Term| term.head == Head::Tuple || term.is_form("[");
    if old == new {
        return true;
    } else if converts(old, new) {
        return is_claimed(field, Mend::Quote);
    } else if parses(old, new) {
        return is_claimed(field, Mend::Unquote);
    } else if let (false, true, [only]) = (is_list(old), is_list(new), new.parts.as_slice()) {
        return is_claimed(field, Mend::Wrap) && is_mended(old, only, field, is_claimed);
    } else if let (Some(before), Some(after)) = (pieces(old), pieces(new)) {
        let documents =
            json::tokens(&before).zip(json::tokens(&after)).filter(|_| is_indented(old) == is_indented(new));
        return documents.is_some_and(|(before, after)| is_mended(&before, &after, field, is_claimed));
    }
    let is_mended_at =
        |at: usize| is_mended(&old.parts[at], &new.parts[at], &key(old, at).unwrap_or(field.to_owned()), is_claimed);
    old.head == new.head && old.parts.len() == new.parts.len() && (0..old.parts.len()).all(is_mended_at)
}

/// The name under which a term holds its part, if that is spelled out.
fn key(parent: &Term, at: usize) -> Option<String> {
    let key = match (&parent.head, &parent.parts[..at]) {
        (Head::Argument(name), _) => return Some(name.clone()),
        (Head::Object, [.., key]) if at % 2 == 1 => key.clone(),
        (_, [.., key, colon]) if colon.is_form(":") => json::value(key)?,
        _ => return None,
    };
    key.as_text().map(str::to_owned)
}

/// Whether `string` is `value` as a string.
fn converts(value: &Term, string: &Term) -> bool {
    match (&value.head, &string.head) {
        (Head::Literal(spelling), Head::Text(text)) => spelling == text && text != "null",
        _ if value.is_form(json::BARE) => {
            string.is_form(json::QUOTED) && value.parts == string.parts && may_be_number_or_bool(&value.parts)
        }
        _ => arguments(string, "tostring") == Some(std::slice::from_ref(value)),
    }
}

/// Whether `value` is the number or bool that `string` spells.
fn parses(string: &Term, value: &Term) -> bool {
    let is_call = |function| arguments(value, function) == Some(std::slice::from_ref(string));
    is_call("tonumber") || is_call("tobool") || (arguments(string, "tostring").is_none() && converts(value, string))
}

fn may_be_number_or_bool(token: &[Term]) -> bool {
    match token {
        [Term { head: Head::Literal(text), .. }] => {
            serde_json::from_str(text).is_ok_and(|it: serde_json::Value| it.is_number() || it.is_boolean())
        }
        _ => !token.is_empty(),
    }
}
