//! The JSON report. Its fields are a promise to users' scripts.

use std::path::Path;

use serde_json::{Value, json};

use super::{Masking, View, diff};
use crate::edit::{Role, Summary};
use crate::engine::{Change, Delivery, Report, Run};
use crate::engine::{Located, Location};
use crate::workspace::Failure;

pub(crate) fn report(run: &Run, view: View) -> String {
    let rewrites =
        run.reports.iter().flat_map(|report| report.rewrites.iter().map(move |made| rewrite(report, made, view)));
    let masking = Masking::of(run);
    let report = json!({
        "version": 1,
        "dry_run": view.is_dry_run,
        "rewrites": Value::from_iter(rewrites),
        "findings": Value::from_iter(super::findings(run).map(|(report, it)| finding(report, it, view))),
        "errors": Value::from_iter(run.failures.iter().map(|failure| error(failure, view))),
        "changes": Value::from_iter(run.changes.iter().map(|changed| change(changed, view, &masking))),
        "repositories": Value::from_iter(run.repositories.keys().map(|root| repository(run, root, view))),
    });
    format!("{report:#}\n")
}

fn rewrite(report: &Report, (location, summary): &(Location, Summary), view: View) -> Value {
    let sizes = |(before, after): (usize, usize)| json!({ "before": before, "after": after });
    json!({
        "codemod": report.codemod,
        "repo": view.shown(&report.repository),
        "module": view.shown(&report.folder),
        "file": view.shown(&location.path),
        "line": location.excerpt.line,
        "action": summary.action,
        "from": summary.moves.iter().map(|other| &other.from).collect::<Vec<_>>(),
        "to": summary.moves.iter().map(|other| &other.to).collect::<Vec<_>>(),
        "blocks": sizes(summary.blocks),
        "lines": sizes(summary.lines),
        "moved_blocks": summary.moved_blocks,
    })
}

fn finding(report: &Report, finding: &Located, view: View) -> Value {
    let kind = match finding.code.role {
        Role::Problem => "problem",
        Role::Caveat => "caveat",
        Role::Declined => "declined",
        Role::Suggestion => "suggestion",
    };
    json!({
        "code": finding.code.name,
        "severity": if super::is_error(report, finding) { "error" } else { "note" },
        "kind": kind,
        "codemod": report.codemod,
        "repo": view.shown(&report.repository),
        "module": view.shown(&report.folder),
        "file": view.shown(&finding.location.path),
        "line": finding.location.excerpt.line,
        "message": finding.message,
        "help": finding.help,
    })
}

pub(super) fn error(failure: &Failure, view: View) -> Value {
    json!({
        "file": view.shown(&failure.path),
        "line": failure.excerpt.as_ref().map(|excerpt| excerpt.line),
        "message": failure.message,
        "help": failure.help,
    })
}

pub(super) fn change(change: &Change, view: View, masking: &Masking) -> Value {
    let diff = (!view.withholds_contents).then(|| diff::printable(change, &change.repository, masking));
    let status = match (&change.before, &change.after) {
        (None, _) => "added",
        (_, None) => "deleted",
        _ => "modified",
    };
    json!({
        "repo": view.shown(&change.repository),
        "file": view.shown(&change.path),
        "status": status,
        "diff": diff.as_ref().map(|diff| &diff.text),
        "masked": diff.as_ref().is_some_and(|diff| diff.is_masked),
    })
}

fn repository(run: &Run, root: &Path, view: View) -> Value {
    let (patch, branch, commit) = match run.deliveries.get(root) {
        Some(Delivery::Patch(path)) => (Some(view.shown(path)), None, None),
        Some(Delivery::Commit { branch, id }) => (None, Some(branch), Some(id)),
        None => (None, None, None),
    };
    json!({
        "repo": view.shown(root),
        "modules": run.repositories[root],
        "patch": patch,
        "branch": branch,
        "commit": commit,
    })
}
