//! What a person reads on stderr: errors, findings, suggestions and the summary. The text is
//! styled, and the stream takes the styles out where they are not wanted.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstyle::Style;

use super::{Masking, View, inert};
use crate::edit::{Code, Role};
use crate::engine::Located;
use crate::engine::Run;
use crate::text::Excerpt;
use crate::workspace::Failure;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verbosity {
    Quiet,
    Normal,
    Verbose,
}

pub(crate) struct Terminal<'a> {
    pub view: View<'a>,
    pub masking: &'a Masking,
    pub verbosity: Verbosity,
    /// Whether the user said no to a rewrite.
    pub has_refusals: bool,
    /// Whether the user has seen and accepted each rewrite.
    pub was_asked: bool,
    /// Whether `--only` says which blocks the user cares about.
    pub is_narrowed: bool,
    /// What the codemods look for.
    pub sought: Vec<&'static str>,
}

/// Without `-v`, a longer list is cut short.
const FINDINGS_SHOWN: usize = 6;
const SUGGESTIONS_SHOWN: usize = 3;
pub(super) const BOLD: Style = Style::new().bold();

impl Terminal<'_> {
    pub fn report(&self, run: &Run) -> String {
        let (errors, notes): (Vec<_>, Vec<_>) =
            super::findings(run).partition(|(report, finding)| super::is_error(report, finding));
        let (whole, notes): (Vec<_>, Vec<_>) = notes.into_iter().partition(|(_, it)| super::holds_back_repository(it));
        let of_role = |role| {
            notes.iter().map(|(_, finding)| *finding).filter(|located| located.code.role == role).collect::<Vec<_>>()
        };
        let (mut out, shows_declines) = (String::new(), self.verbosity == Verbosity::Verbose || self.is_narrowed);
        if self.verbosity > Verbosity::Quiet {
            out += &self.changes(run);
            // Each of these needs a hand, so none is left to a tally.
            let (stale, caveats): (Vec<_>, Vec<_>) =
                of_role(Role::Caveat).into_iter().partition(|caveat| caveat.code == Code::OLD_ADDRESS);
            let declined =
                if shows_declines { self.notes(&of_role(Role::Declined), "left alone") } else { String::new() };
            let notes = stale.iter().map(|finding| self.finding(Level::NOTE, finding)).collect::<String>()
                + &self.notes(&caveats, "noted")
                + &declined;
            if !out.is_empty() && notes.len() + whole.len() + errors.len() + run.failures.len() > 0 {
                out.push('\n');
            }
            out += &notes;
            out.extend(whole.iter().map(|(_, finding)| self.finding(Level::WARNING, finding)));
        }
        out.extend(errors.iter().map(|(_, finding)| self.finding(Level::ERROR, finding)));
        out.extend(run.failures.iter().map(|failure| self.failure(failure)));
        if self.verbosity > Verbosity::Quiet && run.modules > 0 {
            out += &self.verdict(run);
            out += &if shows_declines { String::new() } else { left_alone(&of_role(Role::Declined)) };
            out += &self.suggestions(of_role(Role::Suggestion));
            out += &self.next_step(run);
        }
        out
    }

    pub(super) fn limit(&self, usual: usize) -> usize {
        if self.verbosity == Verbosity::Verbose { usize::MAX } else { usual }
    }

    /// All of a few; of many, one for each of the commonest codes and then a tally.
    fn notes(&self, findings: &[&Located], verb: &str) -> String {
        if findings.len() <= self.limit(FINDINGS_SHOWN) {
            return findings.iter().map(|finding| self.finding(Level::NOTE, finding)).collect();
        }
        let by_code = by_code(findings);
        let examples: String =
            by_code.iter().take(FINDINGS_SHOWN / 2).map(|findings| self.finding(Level::NOTE, findings[0])).collect();

        format!("{examples}{BOLD}In all, {} {verb}{BOLD:#} (-v shows each): {}\n\n", findings.len(), tally(&by_code))
    }

    fn suggestions(&self, mut suggestions: Vec<&Located>) -> String {
        if suggestions.is_empty() {
            return String::new();
        }
        suggestions.sort_by_key(|located| std::cmp::Reverse(located.weight));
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
        out + &more(suggestions.len(), self.limit(SUGGESTIONS_SHOWN))
    }

    fn finding(&self, level: Level, finding: &Located) -> String {
        let title = level.primary_title(inert(&finding.message)).id(finding.code.name);
        self.render(
            Group::with_title(title),
            &finding.location.path,
            Some(&finding.location.excerpt),
            Some(&finding.help),
        )
    }

    pub(super) fn failure(&self, failure: &Failure) -> String {
        let title = Group::with_title(Level::ERROR.primary_title(inert(&failure.message)));
        self.render(title, &failure.path, failure.excerpt.as_ref(), failure.help.as_deref())
    }

    fn render(&self, group: Group, file: &Path, excerpt: Option<&Excerpt>, help: Option<&str>) -> String {
        let path = self.path(file);
        let group = match excerpt {
            Some(excerpt) if self.view.withholds_contents || !self.masking.may_quote(file, excerpt) => {
                group.element(Origin::path(path).line(excerpt.line))
            }
            Some(Excerpt { line, text, marked }) => {
                let [start, end] = [marked.start, marked.end].map(|offset| inert(&text[..offset]).len());
                let mark = AnnotationKind::Primary.span(start..end);
                group.element(Snippet::source(inert(text)).line_start(*line).path(path).annotation(mark))
            }
            None => group.element(Origin::path(path)),
        };
        // What git or a hook printed is passed on as a help of several lines.
        let help = help.map(|help| help.lines().map(inert).collect::<Vec<_>>().join("\n"));
        Renderer::styled().render(&[group.elements(help.map(|help| Level::HELP.message(help)))]) + "\n\n"
    }

    pub(super) fn path(&self, path: &Path) -> String {
        inert(&self.view.shown(path))
    }
}

pub(super) fn more(all: usize, shown: usize) -> String {
    if all > shown { format!("  and {} more (-v shows each)\n", all - shown) } else { String::new() }
}

/// The commonest first.
fn by_code<'f>(findings: &[&'f Located]) -> Vec<Vec<&'f Located>> {
    let mut by_code = BTreeMap::<_, Vec<_>>::new();
    findings.iter().for_each(|&finding| by_code.entry(finding.code).or_default().push(finding));
    let mut by_code: Vec<_> = by_code.into_values().collect();
    by_code.sort_by_key(|findings| std::cmp::Reverse(findings.len()));
    by_code
}

fn tally(by_code: &[Vec<&Located>]) -> String {
    by_code
        .iter()
        .map(|findings| format!("{} {}", findings.len(), findings[0].code.name))
        .collect::<Vec<_>>()
        .join(", ")
}

/// The declines that nobody asked about.
fn left_alone(declined: &[&Located]) -> String {
    if declined.is_empty() {
        return String::new();
    }
    let by_code = by_code(declined);
    let commonest = tally(&by_code[..by_code.len().min(3)]) + if by_code.len() > 3 { ", ..." } else { "" };
    format!("Skipped {} ({commonest}). Add -v to see why.\n", super::count(declined.len(), "rewrite"))
}
