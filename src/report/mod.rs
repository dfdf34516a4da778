//! Turns a run into text. Decides nothing, and writes no file.

mod account;
pub(crate) mod diff;
mod expectation;
pub(crate) mod figures;
pub(crate) mod json;
pub(crate) mod markdown;
mod masking;
pub(crate) mod message;
pub(crate) mod patch;

pub(crate) mod review;
pub(crate) mod sarif;
mod summary;
mod table;
pub(crate) mod terminal;
pub(crate) mod verdict;

pub(crate) use masking::Masking;

use std::path::Path;

use crate::edit::{Purpose, Role};
use crate::engine::Located;
use crate::engine::{Report, Run};

/// What every format must know besides the run.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub current: &'a Path,
    pub is_dry_run: bool,
    /// Whether the run only looks for mistakes.
    pub is_diagnosis: bool,
    /// The files hold secrets, so that none of their text may be shown.
    pub withholds_contents: bool,
}

impl View<'_> {
    fn shown(&self, path: &Path) -> String {
        crate::workspace::paths::shown(path, self.current)
    }
}

pub(crate) fn findings(run: &Run) -> impl Iterator<Item = (&Report, &Located)> {
    run.reports.iter().flat_map(|report| report.findings.iter().map(move |finding| (report, finding)))
}

/// Whether the finding is a mistake in the user's code, or why a named request was not carried out.
pub(crate) fn is_error(report: &Report, finding: &Located) -> bool {
    finding.code.role == Role::Problem || report.is_named_request && finding.code.role == Role::Declined
}

/// Whether the finding says why a whole repository got no patch or commit.
fn holds_back_repository(finding: &Located) -> bool {
    finding.code.role == Role::Declined && crate::deliver::CODES.contains(&finding.code)
}

fn count(number: usize, thing: &str) -> String {
    match thing.strip_suffix('y') {
        _ if number == 1 => format!("1 {thing}"),
        Some(stem) => format!("{number} {stem}ies"),
        None => format!("{number} {thing}{}", if thing.ends_with("ch") { "es" } else { "s" }),
    }
}

pub(crate) fn capitalized(phrase: &str) -> String {
    let mut letters = phrase.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Text from users' files, with what a terminal would obey made visible.
pub(crate) fn inert(text: &str) -> String {
    let is_active =
        |c: char| (c.is_control() && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().fold(String::with_capacity(text.len()), |mut shown, c| {
        if is_active(c) {
            shown.extend(c.escape_default())
        } else {
            shown.push(c)
        }
        shown
    })
}
