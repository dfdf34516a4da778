//! The JSON report. Its fields are a promise to users' scripts.

use std::path::Path;

use serde_json::{Value, json};

use crate::batch::{Run, shown};
use crate::rewrite::Role;

pub(crate) fn report(run: &Run, current: &Path) -> String {
    let shown = |path: &Path| shown(path, current);
    let rewrites = run.reports.iter().flat_map(|report| {
        report.rewrites.iter().map(move |(location, summary)| {
            json!({
                "codemod": report.codemod,
                "repo": shown(&report.repository),
                "module": shown(&report.folder),
                "file": shown(&location.path),
                "line": location.excerpt.line,
                "action": summary.action,
                "from": summary.moves.iter().map(|it| &it.from).collect::<Vec<_>>(),
                "to": summary.moves.iter().map(|it| &it.to).collect::<Vec<_>>(),
            })
        })
    });
    let findings = super::findings(run).map(|(report, finding)| {
        json!({
                   "code": finding.code.name,
                   "severity": if super::is_error(report, finding) { "error" } else { "note" },
                   "kind": match finding.code.role {
                       Role::Problem => "problem",
        Role::Caveat => "caveat",
                       Role::Declined => "declined",
                       Role::Suggestion => "suggestion",
                   },
                   "file": shown(&finding.location.path),
                   "line": finding.location.excerpt.line,
                   "message": finding.message,
                   "help": finding.help,
               })
    });
    let errors = run.failures.iter().map(|failure| {
        json!({ "file": shown(&failure.path), "line": failure.excerpt.as_ref().map(|it| it.line), "message": failure.message, "help": failure.help })
    });
    let report = json!({ "version": 1, "rewrites": Value::from_iter(rewrites), "findings": Value::from_iter(findings), "errors": Value::from_iter(errors) });
    format!("{report:#}\n")
}
