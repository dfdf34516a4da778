//! Takes names apart into words.

use smallvec::SmallVec;

pub(super) const SEPARATORS: [char; 2] = ['_', '-'];
/// A name neither starts nor ends with one of these.
pub(super) const DANGLING: [&str; 11] = ["to", "from", "for", "and", "of", "on", "in", "at", "by", "with", "via"];

/// The words of a name, as byte ranges. A trailing number is a word of its own.
pub(super) fn ranges(name: &str) -> SmallVec<[(usize, usize); 8]> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    // In `ipv4`, `v2` and `s3` the number is part of the word.
    let is_one_word = stem.rsplit(SEPARATORS).next().is_some_and(|word| word.len() == 1 || word == "ipv");
    let stem = if is_one_word { name } else { stem };
    let (mut words, mut start) = (SmallVec::new(), 0);
    let separators = (0..stem.len()).filter(|&at| SEPARATORS.contains(&stem.as_bytes()[at].into()));
    for end in separators.chain([stem.len()]) {
        if start < end {
            words.push((start, end));
        }
        start = end + 1;
    }
    words.extend((stem.len() < name.len()).then_some((stem.len(), name.len())));
    words
}

/// The words between separators.
pub(super) fn split(name: &str) -> impl DoubleEndedIterator<Item = &str> {
    name.split(SEPARATORS).filter(|word| !word.is_empty())
}

/// The words that all names start with, or end with, as the first name writes them.
pub(super) fn common<'n>(names: &[&'n str], from_end: bool) -> &'n str {
    let ordered = |name: &'n str| {
        let mut words = ranges(name);
        if from_end {
            words.reverse();
        }
        words.into_iter().map(move |(start, end)| if from_end { &name[start..] } else { &name[..end] })
    };
    let Some((first, others)) = names.split_first() else { return "" };
    let mut shared: SmallVec<[_; 8]> = ordered(first).collect();
    for name in others {
        shared.truncate(ordered(name).zip(&shared).take_while(|(own, first)| own == *first).count());
    }
    shared.pop().unwrap_or_default()
}

/// Only the letters and digits, in lower case, so that `web_app` and `"WebApp"` compare equal.
pub(super) fn squashed(text: &str) -> String {
    let mut squashed = text.to_lowercase();
    squashed.retain(char::is_alphanumeric);
    squashed
}

/// Whether a value spells a word of the name, or the name one of the value.
pub(super) fn resembles(value: &str, name: &str) -> bool {
    let spells = |whole: &str, parts: &str| {
        parts.split(|c: char| !c.is_alphanumeric()).any(|word| word.len() >= 3 && whole.contains(&squashed(word)))
    };
    let (whole_value, whole_name) = (squashed(value), squashed(name));
    whole_value == whole_name || spells(&whole_value, name) || spells(&whole_name, value)
}

/// The number at the end of `rule_2` or `rule2`.
pub(super) fn counter(name: &str) -> Option<usize> {
    ranges(name).last().and_then(|&(start, end)| name[start..end].parse().ok())
}

/// Whether people look the text up as it stands: a host such as `run.googleapis.com`, a role, an ARN.
pub(super) fn is_public_name(text: &str) -> bool {
    let is_host = text.matches('.').count() >= 2 && text.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c));
    is_host || text.starts_with("roles/") || text.starts_with("arn:")
}

pub(super) fn plural(thing: &str) -> String {
    let ends = |endings: &[&str]| endings.iter().any(|ending| thing.ends_with(ending));
    match thing.strip_suffix('y') {
        Some(stem) if !ends(&["ay", "ey", "oy"]) => format!("{stem}ies"),
        _ if ends(&["ss", "us", "as", "x", "ch", "sh"]) => format!("{thing}es"),
        _ if ends(&["s", "data"]) || thing.ends_with(|c: char| c.is_ascii_digit()) => thing.to_owned(),
        _ => format!("{thing}s"),
    }
}

pub(super) fn singular(things: &str) -> String {
    let stems = [("ies", "y"), ("sses", "ss"), ("xes", "x"), ("ss", "ss"), ("s", "")];
    let stem = stems.iter().find_map(|(ending, rest)| Some(format!("{}{rest}", things.strip_suffix(ending)?)));
    stem.filter(|stem| !stem.is_empty()).unwrap_or_else(|| things.to_owned())
}

/// What a type makes: `subnet` for `aws_subnet`, `namespace` for `kubernetes_namespace_v1`.
pub(super) fn noun(type_name: &str) -> &str {
    let is_version = |word: &&str| word.strip_prefix('v').is_some_and(|rest| rest.parse::<u8>().is_ok());
    split(type_name).rfind(|word| !is_version(word)).unwrap_or(type_name)
}
