//! What every format says of a verdict.

use std::collections::BTreeSet;

use super::super::{View, count};
use crate::engine::review::Reviews;
use crate::prove::{Cause, Difference, Review, Verdict};

pub(crate) fn is_same(review: &Review) -> bool {
    matches!(review.verdict, Verdict::Same(_))
}

pub(crate) fn lacks_move(difference: &Difference) -> bool {
    matches!(difference.cause, Cause::Recreated { .. })
}

pub(super) fn word(review: &Review) -> &'static str {
    match review.verdict {
        Verdict::Same(_) => "same",
        Verdict::Differs(_) => "differs",
        Verdict::Unknown(_) => "unknown",
    }
}

/// Each once, the certain ones first.
pub(super) fn differences(review: &Review) -> Vec<&Difference> {
    let mut seen = BTreeSet::new();
    let mut all: Vec<_> =
        review.verdict.differences().iter().filter(|difference| seen.insert(difference.to_string())).collect();
    all.sort_by_key(|difference| !difference.cause.is_certain());
    all
}

pub(super) fn assumptions(review: &Review) -> Vec<String> {
    match &review.verdict {
        Verdict::Same(proof) => proof.assumptions.iter().map(ToString::to_string).collect(),
        _ => Vec::new(),
    }
}

pub(super) fn place(difference: &Difference, view: View) -> Option<String> {
    difference.site.as_ref().map(|site| format!("{}:{}", view.shown(&site.path), site.excerpt.line))
}

pub(super) fn summary(reviews: &Reviews) -> String {
    let all = reviews.modules.len();
    let with = |wanted| reviews.modules.values().filter(|review| word(review) == wanted).count();
    match with("same") {
        _ if all == 0 && reviews.is_partial && reviews.failures.is_empty() => "No `moved` block is missing.".to_owned(),
        _ if all == 0 && reviews.failures.is_empty() => "The change touches no module.".to_owned(),
        same if same == all && reviews.failures.is_empty() => {
            format!("Proven: the change plans as nothing but moves in {}.", count(all, "module"))
        }
        same => {
            let tally = [
                (same, "same"),
                (with("differs"), "different"),
                (with("unknown"), "unknown"),
                (reviews.failures.len(), "not judged"),
            ];
            let tally: Vec<_> = tally
                .iter()
                .filter(|(number, _)| *number > 0)
                .map(|(number, word)| format!("{number} {word}"))
                .collect();
            format!("Not proven: {}.", tally.join(", "))
        }
    }
}

pub(super) fn next_step(reviews: &Reviews, view: View) -> Option<String> {
    let missing =
        reviews.modules.values().flat_map(|review| &review.missing_moves).filter(|missing| missing.block.is_some());
    let files = count(reviews.changes.len(), "file");
    Some(match missing.count() {
        _ if !reviews.changes.is_empty() && view.is_dry_run => format!("Would add `moved` blocks to {files}."),
        _ if !reviews.changes.is_empty() => format!("Added `moved` blocks to {files}."),
        0 if reviews.modules.values().any(|review| word(review) == "unknown") => {
            "A real plan settles what is unknown: `tf-mod verify` runs one.".to_owned()
        }
        0 => return None,
        _ if !reviews.declined.is_empty() => return None,
        missing => format!(
            "`tf-mod prove --fix`, with the same arguments, writes {}.",
            count(missing, "missing `moved` block")
        ),
    })
}
