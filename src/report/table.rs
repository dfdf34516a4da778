//! The table that closes a run over several repositories.

use std::path::Path;

use foldhash::HashMap;
use unicode_width::UnicodeWidthStr;

use super::count;
use super::terminal::{BOLD, Terminal};
use crate::edit::Role;
use crate::engine::{Delivery, Run};

/// Without `-v`, more repositories than this with nothing to say share one line.
const QUIET_ROWS_SHOWN: usize = 12;

#[derive(Clone, Copy, Default, PartialEq)]
struct Tally {
    rewrites: usize,
    files: usize,
    problems: usize,
    errors: usize,
    /// Why it got no patch or commit.
    obstacle: Option<&'static str>,
}

pub(super) fn by_repository(run: &Run, terminal: &Terminal) -> String {
    let tallies = tally(run);
    let tally = |root: &Path| tallies.get(root).copied().unwrap_or_default();
    let quiet = run.repositories.keys().filter(|root| tally(root) == Tally::default()).count();
    let hides_quiet = quiet > terminal.limit(QUIET_ROWS_SHOWN);
    let shown = run.repositories.iter().filter(|(root, _)| !hides_quiet || tally(root) != Tally::default());
    let rows = shown.map(|(root, modules)| {
        let (tally, delivery) = (tally(root), run.deliveries.get(root));
        let result = result(tally, delivery, terminal);
        [terminal.path(root), modules.to_string(), tally.rewrites.to_string(), tally.files.to_string(), result]
    });
    let header = ["Repository", "Modules", "Rewrites", "Files", "Result"].map(str::to_owned);
    let rows: Vec<_> = [header].into_iter().chain(rows).collect();
    let width = rows.iter().map(|[name, ..]| name.width()).max().unwrap_or_default();
    let lines = rows.iter().enumerate().map(|(at, [name, modules, rewrites, files, result])| {
        let line =
            format!("{name}{}  {modules:>7}  {rewrites:>8}  {files:>5}  {result}", " ".repeat(width - name.width()));
        if at == 0 { format!("{BOLD}{line}{BOLD:#}\n") } else { line + "\n" }
    });
    let rest =
        hides_quiet.then(|| format!("and {} with nothing to report (-v shows each)\n", count(quiet, "repository")));
    lines.chain(rest).collect::<String>() + "\n"
}

fn tally(run: &Run) -> HashMap<&Path, Tally> {
    let mut tallies = HashMap::<&Path, Tally>::default();
    for report in &run.reports {
        let tally = tallies.entry(&report.repository).or_default();
        tally.rewrites += report.rewrites.len();
        tally.problems += report.findings.iter().filter(|located| located.code.role == Role::Problem).count();
        let mut obstacles = report.findings.iter().filter(|located| super::holds_back_repository(located));
        tally.obstacle = tally.obstacle.or(obstacles.next().map(|located| located.code.name));
    }
    run.changes.iter().for_each(|change| tallies.entry(&change.repository).or_default().files += 1);
    let failed = run.failures.iter().filter_map(|failure| run.repository_of(&failure.path));
    failed.for_each(|root| tallies.entry(root).or_default().errors += 1);
    tallies
}

fn result(tally: Tally, delivery: Option<&Delivery>, terminal: &Terminal) -> String {
    let done = match delivery {
        Some(Delivery::Patch(path)) => Some(terminal.path(path)),
        Some(Delivery::Commit { id, .. }) => Some(format!("commit {id:.10}")),
        None if tally.files == 0 => tally.obstacle.map(|code| format!("left alone: {code}")),
        None => Some(if terminal.view.is_dry_run { "would change" } else { "changed" }.to_owned()),
    };
    let counted = [(tally.problems, "problem"), (tally.errors, "error")].into_iter().filter(|(number, _)| *number > 0);
    let parts: Vec<_> = done.into_iter().chain(counted.map(|(number, thing)| count(number, thing))).collect();
    if parts.is_empty() { "unchanged".to_owned() } else { parts.join(", ") }
}
