//! The name and the keys that an expert would choose. Unlike those of `names`, they may improve
//! from release to release.

mod doubts;
mod keys;
mod name;
mod shared_table;
mod upkeep;

pub(super) use doubts::{is_inventoried, needs_an_author, raises_questions};
pub(super) use keys::{from_names, from_values, instead_of_counting, polished};
pub(super) use name::{Habits, candidates, is_grant, local, share_a_purpose};
pub(super) use shared_table::share_table;
pub(super) use upkeep::{Mentions, update_comments};

use super::words;

/// Each is half of a term, such as `cloud_front` or `non_prod`, so no cut follows it.
const TERM_HEADS: [&str; 8] = ["cloud", "code", "elastic", "non", "no", "pre", "cross", "multi"];

/// The customary short forms that are no initials.
const ABBREVIATIONS: [(&str, &str); 4] =
    [("snet", "subnet"), ("vnet", "virtual_network"), ("nic", "network_interface"), ("pip", "public_ip")];

/// Whether the word only repeats the type: one of its words, a plural or short form of one, or the
/// initials of several, as `sg` is for `aws_security_group_rule`.
fn repeats(type_name: &str, word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    let initials: String = words::split(type_name).skip(1).filter_map(|own| own.chars().next()).collect();
    let is_form_of =
        |own: &str| own == word || words::plural(own) == word || (word.len() >= 5 && own.starts_with(&word));
    let is_initials = word.len() >= 2 && (initials.ends_with(&word) || (word == "sg" && initials.contains("sg")));
    let is_short = ABBREVIATIONS.iter().any(|(short, long)| word == *short && type_name.contains(long));
    is_initials || is_short || words::split(type_name).any(is_form_of)
}
