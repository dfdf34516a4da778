//! The name and the keys that an expert would choose. Unlike those of `names`, they may improve
//! from release to release.

mod keys;
mod name;

pub(super) use keys::{from_names, from_values};
pub(super) use name::{candidates, share_a_purpose};

use super::words;

/// Each is half of a term, such as `cloud_front` or `non_prod`, so no cut follows it.
const TERM_HEADS: [&str; 8] = ["cloud", "code", "elastic", "non", "no", "pre", "cross", "multi"];

/// Whether the word only repeats the type: one of its words, a plural or short form of one, or the
/// initials of several, as `sg` is for `aws_security_group_rule`.
fn repeats(type_name: &str, word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    let initials: String = words::split(type_name).skip(1).filter_map(|own| own.chars().next()).collect();
    let is_form_of =
        |own: &str| own == word || words::plural(own) == word || (word.len() >= 5 && own.starts_with(&word));
    let is_initials = word.len() >= 2 && (initials.ends_with(&word) || (word == "sg" && initials.contains("sg")));
    is_initials || words::split(type_name).any(is_form_of)
}
