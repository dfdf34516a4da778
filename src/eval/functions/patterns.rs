//! The functions of regular expressions, where the engines' dialect and ours are sure to agree.

use regex_lite::{Captures, Regex};

use super::parameters::{Folded, Stuck, known};
use crate::eval::Value;

/// Longer text is not searched, since finding all matches may take its square.
const MAX_TEXT: usize = 1 << 12;

/// `regex` gives the first match, and `regexall` a list of all.
pub(super) fn find(wants_all: bool, pattern: &str, text: &str) -> Folded {
    let regex = compiled(pattern, text)?;
    let names: Vec<_> = regex.capture_names().skip(1).collect();
    let shaped = |group: &dyn Fn(usize) -> Value| match names.iter().flatten().count() {
        _ if names.is_empty() => Ok(group(0)),
        0 => Ok(Value::tuple((1..=names.len()).map(group))),
        named if named == names.len() => Ok(Value::object(names.iter().flatten().copied().zip((1..).map(group)))),
        _ => Err(Stuck::Fails),
    };
    // What a group that takes no part gives depends on the release.
    let found = |captures: Captures| {
        known(captures.iter().all(|group| group.is_some()).then_some(()))?;
        shaped(&|at| Value::text(&captures[at]))
    };
    let kind = shaped(&|_| Value::text(""))?.kind();
    match wants_all {
        true => Ok(Value::list(kind, regex.captures_iter(text).map(found).collect::<Result<Vec<_>, _>>()?)),
        false => found(regex.captures(text).ok_or(Stuck::Fails)?),
    }
}

pub(super) fn replace(text: &str, pattern: &str, replacement: &str) -> Folded {
    let is_plain = replacement.is_ascii() && replacement.len() <= MAX_TEXT / 16 && {
        // Beyond `$1` and `${1}`, the two read references differently.
        let is_reference = |rest: &str| {
            matches!(rest.as_bytes(), [b'1'..=b'9'] | [b'{', b'1'..=b'9', b'}', ..])
                || matches!(rest.as_bytes(), [b'1'..=b'9', next, ..] if !next.is_ascii_alphanumeric() && *next != b'_')
        };
        replacement.split('$').skip(1).all(is_reference)
    };
    Ok(Value::text(&compiled(known(is_plain.then_some(pattern))?, text)?.replace_all(text, replacement)))
}

fn compiled(pattern: &str, text: &str) -> Result<Regex, Stuck> {
    let after = |mark: &'static str| pattern.match_indices(mark).map(move |(at, _)| &pattern[at + mark.len()..]);
    let is_shared_escape = |rest: &str| {
        rest.starts_with(|next: char| {
            "dDwWsSnrtAz".contains(next) || (next.is_ascii_punctuation() && !"<>".contains(next))
        })
    };
    let is_shared_group = |rest: &str| [":", "P<", "i)", "s)", "m)"].iter().any(|start| rest.starts_with(start));
    let is_small_repeat = |rest: &str| {
        let bounds = rest.split_once('}').map_or("", |(bounds, _)| bounds);
        bounds.starts_with(|first: char| ('1'..='9').contains(&first))
            && bounds.splitn(2, ',').all(|bound| bound.len() <= 2 && bound.bytes().all(|digit| digit.is_ascii_digit()))
    };
    // The engines refuse a repeat of a repeat, and prefer other matches where a repeated group may be empty.
    let repeats_twice =
        ["*", "+", "?", "}", ")"].iter().any(|first| after(first).any(|rest| rest.starts_with(['*', '+', '{'])))
            || pattern.contains("??");
    let is_shared = pattern.is_ascii()
        && text.is_ascii()
        && text.len() <= MAX_TEXT
        && !text.contains('\x0b')
        && after("\\").all(is_shared_escape)
        && after("(?").all(is_shared_group)
        && after("{").all(is_small_repeat)
        && !repeats_twice
        && ["&&", "--", "~~", "[[", "[:"].iter().all(|operator| !pattern.contains(operator));
    known(is_shared.then(|| Regex::new(pattern).ok()).flatten())
}
