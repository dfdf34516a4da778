//! What a reviewer is told about a change, in a commit message or a pull request.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::expectation::Expectation;
use super::figures::Figures;
use super::{Purpose, capitalized, count, inert};
use crate::edit::{Code, Role, Summary};
use crate::engine::Located;
use crate::engine::{Report, Run};
use crate::workspace::paths::relative;

const SUBJECT_WIDTH: usize = 72;

/// The rewrites of one repository.
pub(super) struct Account<'a> {
    run: &'a Run,
    root: &'a Path,
    reports: Vec<&'a Report>,
}

impl<'a> Account<'a> {
    pub fn new(run: &'a Run, root: &'a Path) -> Self {
        let reports =
            run.reports.iter().filter(|report| *report.repository == *root && !report.rewrites.is_empty()).collect();
        Account { run, root, reports }
    }

    /// The most telling subject that fits. `spell` makes the user's words safe.
    pub fn subject(&self, spell: impl Fn(&str) -> String) -> String {
        let actions: BTreeSet<_> = self.summaries().map(|summary| &summary.action).collect();
        let general = match self.codemods()[..] {
            [codemod] => {
                Purpose::of(codemod).map_or_else(|| format!("Apply {codemod}"), |purpose| purpose.subject.to_owned())
            }
            ref several => subject_of_several(several),
        };
        let particular = actions.first().filter(|_| actions.len() == 1).map(|action| capitalized(action));
        let first = self.reports.first().map_or(self.root, |report| &report.folder);
        let shared = first.ancestors().find(|path| self.reports.iter().all(|report| report.folder.starts_with(path)));
        let place = shared.map(|folder| relative(folder, self.root)).filter(|place| !place.is_empty());
        let placed = |subject: &String| {
            place.iter().map(|place| format!("{subject} in {place}")).chain([subject.clone()]).collect::<Vec<_>>()
        };
        let mut subjects = particular.iter().chain([&general]).flat_map(placed);
        spell(&subjects.find(|subject| inert(subject).chars().count() <= SUBJECT_WIDTH).unwrap_or(general.clone()))
    }

    /// The only rewrite, if the subject says all that its action does.
    pub fn told_by_subject(&self) -> Option<&'a Summary> {
        let only = self.summaries().next().filter(|_| self.summaries().count() == 1)?;
        self.subject(str::to_owned).starts_with(&capitalized(&only.action)).then_some(only)
    }

    /// Why the change is made, and how large it is.
    pub fn introduction(&self) -> String {
        let reasons = self.codemods().into_iter().filter_map(Purpose::of).map(|purpose| purpose.reason.to_owned());
        reasons.chain(Figures::sum(self.summaries()).sentence()).collect::<Vec<_>>().join(" ")
    }

    /// Each module's rewrites, by its path in the repository. The top folder's path is empty.
    pub fn modules(&self) -> BTreeMap<String, Vec<&'a Summary>> {
        let mut modules = BTreeMap::<_, Vec<_>>::new();
        for report in &self.reports {
            let summaries = report.rewrites.iter().map(|(_, summary)| summary);
            modules.entry(relative(&report.folder, self.root)).or_default().extend(summaries);
        }
        modules
    }

    /// The caveats by code. What may change behaviour or needs a hand comes first.
    pub fn notes(&self) -> Vec<Vec<&'a Located>> {
        let mut by_code = BTreeMap::<_, Vec<_>>::new();
        for finding in self.findings().filter(|located| located.code.role == Role::Caveat) {
            let code = finding.code;
            by_code.entry((code != Code::ASSUMPTION, code != Code::OLD_ADDRESS, code)).or_default().push(finding);
        }
        by_code.into_values().collect()
    }

    /// With the line only if the change leaves it where it is.
    pub fn place(&self, finding: &Located) -> String {
        let (location, file) = (&finding.location, relative(&finding.location.path, self.root));
        if self.run.change(&location.path).is_some() { file } else { format!("{file}:{}", location.excerpt.line) }
    }

    /// What the plan should show.
    pub fn expectation(&self) -> String {
        Expectation::of(&self.reports).paragraph()
    }

    /// Such as "Made with tf-mod merge-foreach."
    pub fn credit(&self) -> String {
        format!("Made with tf-mod {}.", self.codemods().join(", "))
    }

    pub fn summaries(&self) -> impl Iterator<Item = &'a Summary> {
        self.reports.iter().flat_map(|report| &report.rewrites).map(|(_, summary)| summary)
    }

    fn findings(&self) -> impl Iterator<Item = &'a Located> {
        self.reports.iter().flat_map(|report| &report.findings)
    }

    /// In the order they ran.
    fn codemods(&self) -> Vec<&'static str> {
        let mut seen = BTreeSet::new();
        self.reports.iter().map(|report| report.codemod).filter(|name| seen.insert(*name)).collect()
    }
}

/// Names as many of the steps as fit.
fn subject_of_several(codemods: &[&str]) -> String {
    let phrases: Vec<_> =
        codemods.iter().map(|name| Purpose::of(name).map_or(*name, |purpose| purpose.phrase)).collect();
    let mut subjects = (1..phrases.len()).rev().map(|named| {
        let last =
            if let [last] = phrases[named..] { last.to_owned() } else { count(phrases.len() - named, "more step") };
        capitalized(&format!("{} and {last}", phrases[..named].join(", ")))
    });
    subjects.find(|subject| subject.len() <= SUBJECT_WIDTH).unwrap_or_default()
}
