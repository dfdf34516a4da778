//! Quoted strings and names, to and from their written form.

use std::borrow::Cow;
use std::fmt::Write;

pub(crate) fn is_identifier(name: &str) -> bool {
    match name.as_bytes() {
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] if name.is_ascii() => {
            super::scan::word_length(name.as_bytes()) == name.len()
        }
        _ => hcl_edit::Ident::try_new(name).is_ok(),
    }
}

/// The text in Unicode's composed form, in which the engines keep and compare every string.
pub(crate) fn normalized(text: String) -> String {
    if text.is_ascii() { text } else { unicode_normalization::UnicodeNormalization::nfc(text.as_str()).collect() }
}

/// A quoted string whose value is exactly `value`.
pub(crate) fn quote(value: &str) -> String {
    let mut quoted = String::with_capacity(value.len() + 2);
    quoted.push('"');
    for character in value.chars() {
        match character {
            '{' if quoted.ends_with('$') => quoted.push_str("${"),
            '{' if quoted.ends_with('%') => quoted.push_str("%{"),
            '"' | '\\' => quoted.extend(['\\', character]),
            '\n' => quoted.push_str("\\n"),
            '\t' => quoted.push_str("\\t"),
            _ if character.is_control() => drop(write!(quoted, "\\u{:04x}", u32::from(character))),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}

/// The value of literal text from a quoted string.
pub(crate) fn unescape(written: &str) -> Cow<'_, str> {
    if memchr::memchr2(b'\\', b'{', written.as_bytes()).is_none() {
        return written.into();
    }
    let mut value = String::with_capacity(written.len());
    let mut rest = written;
    while let Some(first) = rest.chars().next() {
        let code_point = |digits: usize| {
            let number = u32::from_str_radix(rest.get(2..2 + digits)?, 16).ok()?;
            Some((char::from_u32(number)?, 2 + digits))
        };
        let escape = match rest.as_bytes() {
            [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => Some((first, 2)),
            [b'\\', b'n', ..] => Some(('\n', 2)),
            [b'\\', b'r', ..] => Some(('\r', 2)),
            [b'\\', b't', ..] => Some(('\t', 2)),
            [b'\\', plain @ (b'"' | b'\\'), ..] => Some((char::from(*plain), 2)),
            [b'\\', b'u', ..] => code_point(4),
            [b'\\', b'U', ..] => code_point(8),
            _ => None,
        };
        let (character, length) = escape.unwrap_or((first, first.len_utf8()));
        value.push(character);
        rest = &rest[length..];
    }
    value.into()
}
