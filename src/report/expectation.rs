//! What a plan should show after a change. Repairs and unsafe rewrites promise less than refactorings.

use super::count;
use crate::edit::{Code, Purpose};
use crate::engine::Report;

pub(super) struct Expectation {
    has_moves: bool,
    intended: Vec<&'static str>,
    assumptions: usize,
}

impl Expectation {
    /// Of reports that have rewrites.
    pub fn of(reports: &[&Report]) -> Self {
        let intended: std::collections::BTreeSet<_> =
            reports.iter().filter_map(|report| Purpose::of(report.codemod)?.effect).collect();
        Expectation {
            has_moves: reports.iter().flat_map(|report| &report.rewrites).any(|(_, it)| it.moved_blocks > 0),
            intended: intended.into_iter().collect(),
            assumptions: reports
                .iter()
                .flat_map(|report| &report.findings)
                .filter(|located| located.code == Code::ASSUMPTION)
                .count(),
        }
    }

    /// Whether a plan should hold nothing but moves, as `verify` demands.
    pub fn is_neutral(&self) -> bool {
        self.intended.is_empty() && self.assumptions == 0
    }

    /// For a reviewer, below the notes.
    pub fn paragraph(&self) -> String {
        let shown = if self.has_moves { "only moves: 0 to add, 0 to change, 0 to destroy" } else { "no changes" };
        let first = match self.is_neutral() {
            true => format!("If the plan was empty before, it should now show {shown}."),
            false => self.changes(),
        };
        let then = " Make the first apply without `-target`, and keep the `moved` blocks until every state has had it.";
        first + if self.has_moves { then } else { "" }
    }

    /// For the terminal, where the plan is not neutral.
    pub fn next_step(&self) -> String {
        let then = if self.has_moves { " The first apply must not use -target." } else { "" };
        format!("Next: read the diff, and run `terraform plan`. {}{then}", self.changes())
    }

    fn changes(&self) -> String {
        let sure: Vec<_> = self.has_moves.then_some("the moves").into_iter().chain(self.intended.clone()).collect();
        let rewrites = count(self.assumptions, "unsafe rewrite");
        match (sure.join(", and ").as_str(), self.assumptions) {
            ("", _) => format!("The plan may show changes from {rewrites} noted above, so read it with care."),
            (sure, 0) => format!("The plan should show {sure}."),
            (sure, _) => format!(
                "The plan should show {sure}. It may also show changes from {rewrites} noted above, so read it with care."
            ),
        }
    }
}
