//! What a person reads on stderr: errors, findings, suggestions and the summary. The text is
//! styled, and the stream takes the styles out where they are not wanted.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstyle::Style;

use super::{count, figures, inert};
use crate::batch::{Failure, Report, Run, shown};
use crate::engine::Located;
use crate::rewrite::Role;
use crate::text::Excerpt;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verbosity {
    Quiet,
    Normal,
    Verbose,
}

pub(crate) struct Terminal<'a> {
    pub current: &'a Path,
    pub verbosity: Verbosity,
    pub is_written: bool,
    /// What the codemods look for.
    pub sought: Vec<&'static str>,
}

/// Without `-v`, a longer list is cut short.
const FINDINGS_SHOWN: usize = 6;
const REWRITES_SHOWN: usize = 12;
const SUGGESTIONS_SHOWN: usize = 3;
const BOLD: Style = Style::new().bold();

impl Terminal<'_> {
    pub fn report(&self, run: &Run) -> String {
        let (errors, notes): (Vec<_>, Vec<_>) =
            super::findings(run).partition(|(report, finding)| super::is_error(report, finding));
        let of_role =
            |role| notes.iter().map(|(_, finding)| *finding).filter(|it| it.code.role == role).collect::<Vec<_>>();
        let mut out = String::new();
        if self.verbosity > Verbosity::Quiet {
            out += &self.notes(&of_role(Role::Declined), "left alone");
            out += &self.notes(&of_role(Role::Caveat), "noted");
            out += &self.suggestions(of_role(Role::Suggestion));
        }
        out.extend(errors.iter().map(|(_, finding)| self.finding(Level::ERROR, finding)));
        out.extend(run.failures.iter().map(|failure| self.failure(failure)));
        if self.verbosity > Verbosity::Quiet && run.modules > 0 {
            out += &self.summary(run, !errors.is_empty());
        }
        out
    }

    fn limit(&self, usual: usize) -> usize {
        if self.verbosity == Verbosity::Verbose { usize::MAX } else { usual }
    }

    /// All of a few; of many, one for each of the commonest codes and then a tally.
    fn notes(&self, findings: &[&Located], verb: &str) -> String {
        if findings.len() <= self.limit(FINDINGS_SHOWN) {
            return findings.iter().map(|finding| self.finding(Level::NOTE, finding)).collect();
        }
        let mut by_code = BTreeMap::<_, Vec<_>>::new();
        findings.iter().for_each(|finding| by_code.entry(finding.code).or_default().push(finding));
        let mut by_code: Vec<_> = by_code.into_values().collect();
        by_code.sort_by_key(|findings| std::cmp::Reverse(findings.len()));
        let examples: String =
            by_code.iter().take(FINDINGS_SHOWN / 2).map(|findings| self.finding(Level::NOTE, findings[0])).collect();
        let tally: Vec<_> =
            by_code.iter().map(|findings| format!("{} {}", findings.len(), findings[0].code.name)).collect();
        format!("{examples}{BOLD}In all, {} {verb}{BOLD:#} (-v shows each): {}\n\n", findings.len(), tally.join(", "))
    }

    fn suggestions(&self, mut suggestions: Vec<&Located>) -> String {
        if suggestions.is_empty() {
            return String::new();
        }
        suggestions.sort_by_key(|it| std::cmp::Reverse(it.weight));
        let mut out = format!("{BOLD}Also safe, on request:{BOLD:#}\n");
        for Located { location, message, help, .. } in suggestions.iter().take(self.limit(SUGGESTIONS_SHOWN)) {
            let _ = writeln!(
                out,
                "  {}:{}: {}\n    {}",
                self.path(&location.path),
                location.excerpt.line,
                inert(message),
                inert(help)
            );
        }
        out + &more(suggestions.len(), self.limit(SUGGESTIONS_SHOWN)) + "\n"
    }

    fn summary(&self, run: &Run, is_declined: bool) -> String {
        let changed: Vec<&Report> = run.reports.iter().filter(|report| !report.rewrites.is_empty()).collect();
        let rewrites = changed.iter().flat_map(|report| &report.rewrites);
        if run.changes.is_empty() {
            let is_named = run.reports.is_empty() && self.sought.is_empty();
            return match () {
                () if is_declined || !run.failures.is_empty() => format!("{BOLD}Nothing was changed.{BOLD:#}\n"),
                () if is_named => format!("{BOLD}Nothing to change:{BOLD:#} that is already done.\n"),
                () if !run.reports.is_empty() => {
                    format!("{BOLD}Nothing to change unasked{BOLD:#} in {}.\n", count(run.modules, "module"))
                }
                () => format!(
                    "{BOLD}Nothing to change{BOLD:#} in {}: found no {}.\n",
                    count(run.modules, "module"),
                    self.sought.join(", and no ")
                ),
            };
        }
        let mut out = String::new();
        let with_figures =
            |text: String, figures: String| if figures.is_empty() { text } else { format!("{text}: {figures}") };
        for (location, summary) in rewrites.clone().take(self.limit(REWRITES_SHOWN)) {
            let line = format!("  {}:{}: {}", self.path(&location.path), location.excerpt.line, inert(&summary.action));
            out += &with_figures(line, figures(std::iter::once(summary)));
            out.push('\n');
        }
        out += &more(rewrites.clone().count(), self.limit(REWRITES_SHOWN));
        let verb = if self.is_written { "Changed" } else { "Would change" };
        let total =
            format!("{BOLD}{verb} {}{BOLD:#} in {}", count(run.changes.len(), "file"), count(changed.len(), "module"));
        let summaries = rewrites.map(|(_, summary)| summary);
        let next = match (self.is_written, summaries.clone().any(|it| it.moved_blocks > 0)) {
            (false, _) => "Every rewrite is proven. Run again without --dry-run or --check to write them.",
            (true, true) => {
                "Next: `terraform plan` should show only moves, if it was empty before. Apply once without -target."
            }
            (true, false) => "Next: read the diff, and check it with `terraform plan`.",
        };
        format!("{out}{}\n{next}\n", with_figures(total, figures(summaries)))
    }

    fn finding(&self, level: Level, finding: &Located) -> String {
        let title = level.primary_title(inert(&finding.message)).id(finding.code.name);
        render(
            Group::with_title(title),
            self.path(&finding.location.path),
            Some(&finding.location.excerpt),
            Some(&finding.help),
        )
    }

    pub fn failure(&self, failure: &Failure) -> String {
        let title = Group::with_title(Level::ERROR.primary_title(inert(&failure.message)));
        render(title, self.path(&failure.path), failure.excerpt.as_ref(), failure.help.as_deref())
    }

    fn path(&self, path: &Path) -> String {
        inert(&shown(path, self.current))
    }
}

fn more(all: usize, shown: usize) -> String {
    if all > shown { format!("  and {} more (-v shows each)\n", all - shown) } else { String::new() }
}

fn render(group: Group, path: String, excerpt: Option<&Excerpt>, help: Option<&str>) -> String {
    let group = match excerpt {
        Some(Excerpt { line, text, marked }) => {
            let [start, end] = [marked.start, marked.end].map(|offset| inert(&text[..offset]).len());
            group.element(
                Snippet::source(inert(text))
                    .line_start(*line)
                    .path(path)
                    .annotation(AnnotationKind::Primary.span(start..end)),
            )
        }
        None => group.element(Origin::path(path)),
    };
    let group = group.elements(help.map(|help| Level::HELP.message(inert(help))));
    Renderer::styled().render(&[group]) + "\n\n"
}
