//! Turns a run into text. Decides nothing, and writes no file.

pub(crate) mod diff;
pub(crate) mod json;
pub(crate) mod terminal;

use crate::batch::{Report, Run};
use crate::engine::Located;
use crate::rewrite::{Role, Summary};

pub(crate) fn findings(run: &Run) -> impl Iterator<Item = (&Report, &Located)> {
    run.reports.iter().flat_map(|report| report.findings.iter().map(move |finding| (report, finding)))
}

/// Whether the finding is a mistake in the user's code, or why a named request was not carried out.
pub(crate) fn is_error(report: &Report, finding: &Located) -> bool {
    finding.code.role == Role::Problem || report.is_named_request && finding.code.role == Role::Declined
}

/// `4 blocks -> 1, 43 -> 17 lines, +4 moved`, for one rewrite or the sum of many.
fn figures<'s>(summaries: impl Iterator<Item = &'s Summary> + Clone) -> String {
    let sum = |figure: fn(&Summary) -> usize| summaries.clone().map(figure).sum::<usize>();
    let (blocks, lines) =
        ((sum(|it| it.blocks.0), sum(|it| it.blocks.1)), (sum(|it| it.lines.0), sum(|it| it.lines.1)));
    let figures = [
        (blocks.0 != blocks.1).then(|| format!("{} -> {}", count(blocks.0, "block"), blocks.1)),
        (lines.0 != lines.1)
            .then(|| format!("{} -> {} lines{}", lines.0, lines.1, if lines.1 > lines.0 { " (longer)" } else { "" })),
        Some(sum(|it| it.moved_blocks)).filter(|&moved| moved > 0).map(|moved| format!("+{moved} moved")),
    ];
    figures.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn count(number: usize, thing: &str) -> String {
    format!("{number} {thing}{}", if number == 1 { "" } else { "s" })
}

/// Text from users' files, with what a terminal would obey made visible.
pub(crate) fn inert(text: &str) -> String {
    let is_active =
        |c: char| (c.is_control() && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|c| if is_active(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}
