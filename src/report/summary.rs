//! The frame of stderr: what changed, and what to do next.

use std::collections::BTreeSet;

use super::expectation::Expectation;
use super::figures::Figures;
use super::terminal::{BOLD, Terminal, more};
use super::{count, inert, table};
use crate::edit::{Role, command};
use crate::engine::Change;
use crate::engine::{Delivery, Report, Run};
use crate::syntax::FileKind;
use crate::workspace::paths;

/// Without `-v`, a longer list is cut short.
const REWRITES_SHOWN: usize = 12;
const NEW_FILES_SHOWN: usize = 4;

impl Terminal<'_> {
    pub(super) fn changes(&self, run: &Run) -> String {
        let changed = changed(run);
        let table = if run.repositories.len() > 1 { table::by_repository(run, self) } else { String::new() };
        self.rewrites(run, &changed)
            + &table
            + &if run.changes.is_empty() { String::new() } else { self.total(run, &changed).0 }
    }

    pub(super) fn next_step(&self, run: &Run) -> String {
        if run.changes.is_empty() { String::new() } else { self.total(run, &changed(run)).1 }
    }

    /// How the run ended, unless the changes say it all.
    pub(super) fn verdict(&self, run: &Run) -> String {
        let mut out: String =
            run.unmatched.iter().map(|glob| format!("--only {} matches no address.\n", inert(glob))).collect();
        let problems = super::findings(run).filter(|(_, it)| it.code.role == Role::Problem).count();
        let modules = count(run.modules, "module");
        let errors = count(run.failures.len(), "error");
        if problems > 0 {
            out += &format!("{BOLD}Found {}{BOLD:#} in {modules}.\n", count(problems, "problem"));
        } else if self.view.is_diagnosis && run.failures.is_empty() {
            out += &format!("{BOLD}No problems found{BOLD:#} in {modules}.\n");
        }
        match (run.changes.is_empty(), run.failures.is_empty()) {
            (true, true) if self.view.is_diagnosis || problems > 0 => out,
            (true, false) if self.view.is_diagnosis => {
                out + &format!("{BOLD}Not all was checked:{BOLD:#} {errors} above.\n")
            }
            (true, true) => out + &self.why_nothing(run),
            // A write that failed may have left traces, which its error describes.
            (true, false) => out + &format!("{BOLD}No rewrite was completed:{BOLD:#} {errors} above.\n"),
            (false, true) => out,
            (false, false) => out + &format!("{BOLD}Not all was done:{BOLD:#} {errors} above.\n"),
        }
    }

    /// With many repositories, the table stands in for a list that would be cut short anyway.
    fn rewrites(&self, run: &Run, changed: &[&Report]) -> String {
        let rewrites: Vec<_> = changed.iter().flat_map(|report| &report.rewrites).collect();
        let limit = self.limit(REWRITES_SHOWN);
        if run.repositories.len() > 1 && rewrites.len() > limit {
            return String::new();
        }
        let lines = rewrites.iter().take(limit).map(|(location, summary)| {
            let label =
                format!("  {}:{}: {}", self.path(&location.path), location.excerpt.line, inert(&summary.action));
            Figures::of(summary).after(&label) + "\n"
        });
        lines.collect::<String>() + &more(rewrites.len(), limit)
    }

    fn why_nothing(&self, run: &Run) -> String {
        let modules = count(run.modules, "module");
        let is_declined =
            super::findings(run).any(|(report, it)| super::is_error(report, it) || super::holds_back_repository(it));
        match () {
            () if is_declined || self.has_refusals => format!("{BOLD}Nothing was changed.{BOLD:#}\n"),
            () if !run.reports.is_empty() || !run.unmatched.is_empty() => {
                format!("{BOLD}Nothing to change{BOLD:#} in {modules}.\n")
            }
            () if self.sought.is_empty() => format!("{BOLD}Nothing to change:{BOLD:#} that is already done.\n"),
            () => {
                format!("{BOLD}Nothing to change{BOLD:#} in {modules}: found no {}.\n", self.sought.join(", and no "))
            }
        }
    }

    /// What was done, and what to do next.
    fn total(&self, run: &Run, changed: &[&Report]) -> (String, String) {
        let folders: BTreeSet<_> = changed.iter().map(|report| &report.folder).collect();
        let figures = Figures::sum(changed.iter().flat_map(|report| &report.rewrites).map(|(_, summary)| summary));
        let (files, deliveries) = (count(run.changes.len(), "file"), run.deliveries.len());
        let expectation = Expectation::of(changed);
        let has_repairs = changed.iter().flat_map(|report| &report.rewrites).any(|(_, summary)| summary.is_repair);
        let is_proven = !has_repairs && expectation.is_neutral();
        let assurance = if is_proven { "proven" } else { "checked to change only what it says" };
        let (done, next) = match run.deliveries.first_key_value() {
            _ if self.view.is_dry_run => (
                format!("Would change {files}"),
                format!("Every rewrite is {assurance}. Run again without --dry-run or --check to write them."),
            ),
            Some((_, Delivery::Patch(path))) => {
                let place = self.path(if deliveries == 1 { path } else { path.parent().unwrap_or(path) });
                (
                    format!("Wrote {} for {files}", count(deliveries, "patch")),
                    format!("Next: read {place}, and apply a patch with `git am` in its repository."),
                )
            }
            Some((_, Delivery::Commit { branch, .. })) => (
                format!("Committed {files}"),
                format!("Next: review the branch {}, which is checked out. Nothing was pushed.", inert(branch)),
            ),
            None if !expectation.is_neutral() => (format!("Changed {files}"), expectation.next_step()),
            None if figures.moved > 0 => {
                let folder = folders.first().filter(|_| folders.len() == 1).map(|folder| self.path(folder));
                let verify = command(&["verify", folder.as_deref().unwrap_or("DIR")]);
                (
                    format!("Changed {files}"),
                    format!(
                        "Next: `{verify}` checks that a real plan holds only moves. The first apply must not use -target."
                    ),
                )
            }
            None => (format!("Changed {files}"), "Next: read the diff, and check it with `terraform plan`.".to_owned()),
        };
        let total = figures.after(&format!("{BOLD}{done}{BOLD:#} in {}", count(folders.len(), "module")));
        let hint = changed.iter().flat_map(|report| &report.rewrites).find_map(|(_, summary)| summary.hint.as_deref());
        let total = total + &hint.map_or_else(String::new, |hint| format!("\n{}", inert(hint)));
        let cautions: BTreeSet<_> =
            changed.iter().filter_map(|report| report.caution).filter(|_| !self.was_asked).collect();
        let is_new = |change: &&Change| change.before.is_none() && paths::kind(&change.path) == FileKind::Configuration;
        let is_in_place = !self.view.is_dry_run && deliveries == 0;
        let new_files: Vec<_> =
            run.changes.iter().filter(is_new).filter(|_| is_in_place).map(|change| self.path(&change.path)).collect();
        let git_add = (!new_files.is_empty()).then(|| {
            let named =
                if new_files.len() <= NEW_FILES_SHOWN { new_files.join(", ") } else { count(new_files.len(), "file") };
            format!("Remember to `git add` what is new: {named}.")
        });
        (
            total + "\n",
            git_add
                .as_deref()
                .into_iter()
                .chain(cautions)
                .chain([next.as_str()])
                .map(|line| format!("{line}\n"))
                .collect(),
        )
    }
}

fn changed(run: &Run) -> Vec<&Report> {
    run.reports.iter().filter(|report| !report.rewrites.is_empty()).collect()
}
