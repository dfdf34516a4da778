//! What `prove` says about a change. No line of code is quoted, since one may hold a secret.

mod markdown;
mod structured;
mod wording;

pub(crate) use markdown::markdown;
pub(crate) use structured::{json, sarif};
pub(crate) use wording::{is_same, lacks_move};

use std::fmt::Write;

use anstyle::AnsiColor;

use super::terminal::{BOLD, Terminal, Verbosity, more};
use super::{count, inert};
use crate::engine::review::Reviews;
use crate::prove::Verdict;
use wording::{assumptions, differences, next_step, place, summary, word};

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
