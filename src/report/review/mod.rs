//! What `prove` says about a change. No line of code is quoted, since one may hold a secret.

mod markdown;
mod structured;

pub(crate) use markdown::markdown;
pub(crate) use structured::{json, sarif};

use std::collections::BTreeSet;
use std::fmt::Write;

use anstyle::AnsiColor;

use super::terminal::{BOLD, Terminal, Verbosity, more};
use super::{View, count, inert};
use crate::engine::review::Reviews;
use crate::prove::{Cause, Difference, Review, Verdict};

/// Without `-v`, a longer list is cut short.
const DIFFERENCES_SHOWN: usize = 12;

pub(crate) fn text(reviews: &Reviews, terminal: &Terminal) -> String {
    let (view, mut out) = (terminal.view, String::new());
    let is_quiet = terminal.verbosity == Verbosity::Quiet;
    for (folder, review) in reviews.modules.iter().filter(|(_, review)| !is_quiet || !is_same(review)) {
        let style = match review.verdict {
            Verdict::Same(_) => AnsiColor::Green,
            Verdict::Differs(_) => AnsiColor::Red,
            Verdict::Unknown(_) => AnsiColor::Yellow,
        };
        let (style, moves) = (style.on_default().bold(), review.moves.len());
        let moves = if moves > 0 { format!(" ({})", count(moves, "move")) } else { String::new() };
        let _ = writeln!(out, "{style}{:<7}{style:#} {}{moves}", word(review), terminal.path(folder));
        let (differences, limit) = (differences(review), terminal.limit(DIFFERENCES_SHOWN));
        let lines = differences.iter().take(limit).map(|difference| match place(difference, view) {
            Some(place) => format!("{place}: {difference}"),
            None => difference.to_string(),
        });
        let moves = review.moves.iter().filter(|_| terminal.verbosity == Verbosity::Verbose);
        let lines =
            lines.chain(assumptions(review).into_iter().map(|assumption| format!("assuming that {assumption}")));
        out.extend(
            lines
                .chain(moves.map(|(from, to)| format!("move {from} -> {to}")))
                .map(|line| format!("  {}\n", inert(&line))),
        );
        out += &more(differences.len(), limit);
    }
    if !is_quiet && (reviews.failures.is_empty() || !reviews.modules.is_empty()) {
        let _ = writeln!(out, "{}{BOLD}{}{BOLD:#}", if out.is_empty() { "" } else { "\n" }, summary(reviews));
    }
    out + &next_step(reviews, view).map(|step| step + "\n").unwrap_or_default()
}

/// What went wrong, for stderr.
pub(crate) fn failures(reviews: &Reviews, terminal: &Terminal) -> String {
    reviews.declined.iter().chain(&reviews.failures).map(|failure| terminal.failure(failure)).collect()
}

pub(crate) fn is_same(review: &Review) -> bool {
    matches!(review.verdict, Verdict::Same(_))
}

pub(crate) fn lacks_move(difference: &Difference) -> bool {
    matches!(difference.cause, Cause::Recreated { .. })
}

fn word(review: &Review) -> &'static str {
    match review.verdict {
        Verdict::Same(_) => "same",
        Verdict::Differs(_) => "differs",
        Verdict::Unknown(_) => "unknown",
    }
}

/// Each once, the certain ones first.
fn differences(review: &Review) -> Vec<&Difference> {
    let mut seen = BTreeSet::new();
    let mut all: Vec<_> =
        review.verdict.differences().iter().filter(|difference| seen.insert(difference.to_string())).collect();
    all.sort_by_key(|difference| !difference.cause.is_certain());
    all
}

fn assumptions(review: &Review) -> Vec<String> {
    match &review.verdict {
        Verdict::Same(proof) => proof.assumptions.iter().map(ToString::to_string).collect(),
        _ => Vec::new(),
    }
}

fn place(difference: &Difference, view: View) -> Option<String> {
    difference.site.as_ref().map(|site| format!("{}:{}", view.shown(&site.path), site.excerpt.line))
}

fn summary(reviews: &Reviews) -> String {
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

fn next_step(reviews: &Reviews, view: View) -> Option<String> {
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
