//! Finds the part of a value that varies, and names the field that holds it.

use super::member::Row;
use super::words;
use crate::model::{Address, Kind};
use crate::syntax::{Expr, ExprKind, Step, quote};
use crate::text::Span;

/// The pieces that, joined by each row's key, give each row's text.
pub(super) fn around_keys<'t>(rows: &[Row], texts: &[&'t str]) -> Option<Vec<&'t str>> {
    let pairs = || rows.iter().map(|row| row.key).zip(texts);
    let is_plain = |key: &str| !key.is_empty() && quote(key).len() == key.len() + 2 && !key.contains(['$', '%', '{']);
    if !pairs().all(|(key, text)| text.contains(key)) {
        return None;
    }
    // One row's key may also be a word that all rows have, so a second row gets a try.
    let mut candidates = pairs().take(2).map(|(key, text)| split_at_word(text, key));
    candidates.find(|pieces| pairs().all(|(key, text)| is_plain(key) && pieces.join(key) == **text))
}

fn split_at_word<'t>(text: &'t str, word: &str) -> Vec<&'t str> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    for (at, _) in text.match_indices(word) {
        // After `$`, `%` or `\`, an interpolation would turn into an escape.
        let joins_left = text[..at].ends_with(|c: char| c.is_alphanumeric() || "$%\\".contains(c));
        if !joins_left && !text[at + word.len()..].starts_with(char::is_alphanumeric) {
            pieces.push(&text[start..at]);
            start = at + word.len();
        }
    }
    pieces.push(&text[start..]);
    pieces
}

/// How many bytes all texts share at their start and at their end, if what lies between is whole
/// words of a name or a path. A sentence is never cut.
pub(super) fn around_words(texts: &[&str]) -> Option<(usize, usize)> {
    const BREAKS: [char; 5] = ['-', '_', '.', '/', ':'];
    let first = texts[0];
    let mut starts = first.rmatch_indices(BREAKS).map(|(at, _)| &first[..=at]);
    let before = starts.find(|start| texts.iter().all(|text| text.starts_with(start))).map_or(0, str::len);
    let rest = &first[before..];
    let mut ends = rest.match_indices(BREAKS).map(|(at, _)| &rest[at..]);
    let after = ends.find(|end| texts.iter().all(|text| text[before..].ends_with(end))).map_or(0, str::len);
    let are_words = |text: &&str| {
        let middle = &text[before..text.len() - after];
        middle.starts_with(char::is_alphanumeric)
            && middle.ends_with(char::is_alphanumeric)
            && middle.chars().all(|c| c.is_ascii_alphanumeric() || BREAKS.contains(&c))
    };
    let has_letters = |text: &&str| text[before..text.len() - after].contains(char::is_alphabetic);
    (texts.iter().all(are_words) && texts.iter().any(has_letters)).then_some((before, after))
}

/// The block that a path starts with, and the steps after its address.
fn addressed<'e>(path: &'e Expr<'e>, text: &'e str) -> Option<(Address<'e>, &'e [Step<'e>])> {
    let (root, steps) = path.as_path(text)?;
    let names = steps.iter().take(2).map_while(|step| Some(&text[step.as_attribute()?]));
    let (address, length) = Address::from_names(&std::iter::once(root).chain(names).collect::<Vec<_>>())?;
    address.kind.is_repeatable().then(|| (address, &steps[length - 1..]))
}

/// For `T.name[key].id`: the address, the key, and the key with its brackets.
pub(super) fn instance<'e>(path: &'e Expr<'e>, text: &'e str) -> Option<(String, &'e Expr<'e>, Span)> {
    let (address, [Step::Index(key, step), ..]) = addressed(path, text)? else { return None };
    Some((address.to_string(), key, *step))
}

/// `bucket_arn` for `aws_s3_bucket.logs.arn`.
pub(super) fn attribute(path: &Expr, text: &str) -> Option<String> {
    let (address, steps) = addressed(path, text)?;
    let (noun, last) = (words::noun(address.type_name), &text[steps.last()?.as_attribute()?]);
    Some(if address.kind == Kind::Module || last.contains(noun) { last.to_owned() } else { format!("{noun}_{last}") })
}

/// What to call some words of a string, by where they stand.
pub(super) fn role(text: &str, string: Span, words: Span) -> &'static str {
    let last_hole = text[string.start..words.start].rsplit("${").next().unwrap_or_default();
    match () {
        () if words.len() == 1 && last_hole.ends_with('}') && last_hole.contains("region") => "zone",
        () if words.end + 1 == string.end => "suffix",
        () if words.start == string.start + 1 => "prefix",
        () => "kind",
    }
}

/// What to call the child at `position` of a value that is called `name`.
pub(super) fn field(value: &Expr, position: usize, text: &str, name: &str) -> String {
    match value.kind {
        ExprKind::Tuple(_) => words::singular(name),
        ExprKind::Traversal(..) if position > 0 => match addressed(value, text) {
            Some((address, [Step::Index(..), ..])) if position == 1 && address.kind != Kind::Module => {
                words::noun(address.type_name).to_owned()
            }
            _ => format!("{name}_key"),
        },
        ExprKind::Call { name: function, .. } => match (function, position) {
            ("cidrsubnet", 1) => "newbits".to_owned(),
            ("cidrsubnet", 2) => "netnum".to_owned(),
            ("cidrhost", 1) => "hostnum".to_owned(),
            ("element", 1) => format!("{name}_index"),
            ("lookup", 1) => format!("{name}_key"),
            (function, 0) if function.contains("file") => "file".to_owned(),
            _ => name.to_owned(),
        },
        _ => name.to_owned(),
    }
}

#[test]
fn only_whole_words_are_cut_out() {
    assert_eq!(around_words(&[".ecr.api", ".ecr.dkr"]), Some((5, 0)));
    assert_eq!(around_words(&["/web.json", "/worker.json"]), Some((1, 5)));
    assert_eq!(around_words(&["-web", "-web-2"]), Some((1, 0)));
    assert_eq!(around_words(&["-logs", "-a-logs"]), Some((1, 0)));
    assert_eq!(around_words(&[" is high", " is low"]), None);
    assert_eq!(around_words(&["-a\\n", "-b\\n"]), None);
    assert_eq!(around_words(&["-", "-a"]), None);
}
