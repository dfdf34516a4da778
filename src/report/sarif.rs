//! The SARIF 2.1.0 report, for code scanning and editors.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::{Masking, Purpose, View, capitalized, inert};
use crate::edit::Role;
use crate::engine::{Change, Report, Run};
use crate::engine::{Located, Location};
use crate::text::{Excerpt, content_start};
use crate::workspace::Failure;
use crate::workspace::paths::{self, relative};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// What SARIF calls the folder that the paths start at.
const BASE: &str = "%SRCROOT%";

pub(crate) fn report(run: &Run, view: View) -> String {
    let mut results = rewrites(run, view);
    results.extend(super::findings(run).map(|(report, it)| finding(report, it, view)));
    let names: std::collections::BTreeSet<_> = results.iter().filter_map(|value| value["ruleId"].as_str()).collect();
    log(names.into_iter().map(rule).collect(), results, &run.failures, view)
}

pub(super) fn log(rules: Vec<Value>, results: Vec<Value>, failures: &[Failure], view: View) -> String {
    let driver = json!({
        "name": "tf-mod",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": rules,
    });
    let invocation = json!({
        "executionSuccessful": failures.is_empty(),
        "toolExecutionNotifications": Value::from_iter(failures.iter().map(|failure| notification(failure, view))),
    });
    let base = paths::uri(top(view)).trim_end_matches('/').to_owned() + "/";
    let only = json!({
        "tool": { "driver": driver },
        "originalUriBaseIds": { BASE: { "uri": base } },
        "columnKind": "unicodeCodePoints",
        "invocations": [invocation],
        "results": results,
    });
    format!("{:#}\n", json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [only] }))
}

fn rule(name: &str) -> Value {
    let title =
        Purpose::of(name).map_or_else(|| capitalized(&name.replace('-', " ")), |purpose| purpose.subject.to_owned());
    json!({ "id": name, "shortDescription": { "text": title }, "help": { "text": format!("Run `tf-mod explain {name}`.") } })
}

/// One result for each unit of changes. Its rewrites build on each other, so only a fix that makes
/// all of them is proven.
fn rewrites(run: &Run, view: View) -> Vec<Value> {
    let mut units = BTreeMap::<_, (Vec<&Report>, Vec<&Change>)>::new();
    run.changes.iter().for_each(|change| units.entry(change.unit).or_default().1.push(change));
    for report in run.reports.iter().filter(|report| !report.rewrites.is_empty()) {
        if let Some(change) = report.files.iter().find_map(|path| run.change(path)) {
            units.entry(change.unit).or_default().0.push(report);
        }
    }
    let masking = Masking::of(run);
    let results = units.into_values().filter_map(|(reports, changes)| {
        let rewrites: Vec<_> = reports.iter().flat_map(|report| &report.rewrites).collect();
        let actions: Vec<_> = rewrites.iter().map(|(_, summary)| summary.action.as_str()).collect();
        let sentence = format!("{}.", capitalized(&actions.join("; ")));
        let message = message(&sentence);
        let related = rewrites.iter().enumerate().skip(1).map(|(id, (at, summary))| {
            json!({ "id": id, "physicalLocation": place(at, view), "message": self::message(&summary.action) })
        });
        let mut result = json!({
            "ruleId": reports.first()?.codemod,
            "level": "warning",
            "message": message,
            "locations": [{ "physicalLocation": place(&rewrites.first()?.0, view) }],
            "relatedLocations": Value::from_iter(related),
        });
        let printable = |change: &&Change| artifact_change(change, view, &masking).filter(|_| !view.withholds_contents);
        if let Some(changes) = changes.iter().map(printable).collect::<Option<Vec<_>>>() {
            result["fixes"] = json!([{ "description": message, "artifactChanges": changes }]);
        } else {
            result["message"] =
                self::message(&format!("{sentence} The fix is withheld, because it holds sensitive values."));
        }
        Some(result)
    });
    results.collect()
}

fn finding(report: &Report, finding: &Located, view: View) -> Value {
    let separator = if finding.code.role == Role::Suggestion { ":" } else { ";" };
    json!({
        "ruleId": finding.code.name,
        "level": if super::is_error(report, finding) { "error" } else { "note" },
        "message": message(&format!("{}{separator} {}", finding.message, finding.help)),
        "locations": [{ "physicalLocation": place(&finding.location, view) }],
    })
}

fn notification(failure: &Failure, view: View) -> Value {
    let mut place = json!({ "artifactLocation": artifact(&failure.path, view) });
    if let Some(excerpt) = &failure.excerpt {
        place["region"] = region(excerpt);
    }
    json!({ "level": "error", "message": message(&failure.message), "locations": [{ "physicalLocation": place }] })
}

/// SARIF cannot delete a file, so the fix empties it, which means the same to Terraform. `None`
/// if it would insert a sensitive value.
fn artifact_change(change: &Change, view: View, masking: &Masking) -> Option<Value> {
    let [_, masked] = masking.texts(change);
    let [old, new, shown] = [change.before.as_deref(), change.after.as_deref(), Some(&masked)].map(|text| {
        let text = text.unwrap_or_default();
        text[content_start(text)..].split_inclusive('\n').collect::<Vec<_>>()
    });
    // Where a line starts. After a last line with no line break, that is the end of that line.
    let position = |line: usize| match old[..line].last() {
        Some(last) if !last.ends_with('\n') => (line, last.chars().count() + 1),
        _ => (line + 1, 1),
    };
    let edits = crate::text::replacements(&old, &new);
    edits.iter().all(|edit| new[edit.new.clone()] == shown[edit.new.clone()]).then_some(())?;
    let replacements = edits.into_iter().map(|edit| {
        let (start, end) = (position(edit.old.start), position(edit.old.end));
        json!({
            "deletedRegion": { "startLine": start.0, "startColumn": start.1, "endLine": end.0, "endColumn": end.1 },
            "insertedContent": { "text": new[edit.new].concat() },
        })
    });
    Some(json!({ "artifactLocation": artifact(&change.path, view), "replacements": Value::from_iter(replacements) }))
}

fn place(location: &Location, view: View) -> Value {
    json!({ "artifactLocation": artifact(&location.path, view), "region": region(&location.excerpt) })
}

pub(super) fn artifact(path: &Path, view: View) -> Value {
    let way = Some(relative(path, top(view))).filter(|way| !way.is_empty()).unwrap_or(".".to_owned());
    json!({ "uri": paths::percent_encoded(&way), "uriBaseId": BASE })
}

pub(super) fn region(Excerpt { line, text, marked }: &Excerpt) -> Value {
    let column = |offset: usize| text[..offset].chars().count() + 1;
    json!({ "startLine": line, "startColumn": column(marked.start), "endColumn": column(marked.end) })
}

/// Even in plain text, SARIF reads `{0}` as a placeholder and `[text](target)` as a link.
pub(super) fn message(text: &str) -> Value {
    let text = inert(text).replace('{', "{{").replace('}', "}}");
    let has_link = text.contains("](");
    json!({ "text": if has_link { text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]") } else { text } })
}

/// Code scanning reads every path from the top of the repository, wherever the run began.
fn top(view: View<'_>) -> &Path {
    paths::git_root(view.current).unwrap_or(view.current)
}
