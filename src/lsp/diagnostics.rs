//! The mistakes in the modules that are open.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::session::{Command, Session, Task, advice, command_in};
use super::wire;
use crate::edit::{Description, Role};
use crate::engine::review::Mode;
use crate::engine::{Located, Location};
use crate::report;
use crate::workspace::Workspace;

pub(super) const SOURCE: &str = "tf-mod";
const WARNING: u8 = 2;

/// By the URI of their file.
pub(super) type Diagnostics = BTreeMap<String, Vec<Value>>;

/// What the editor shows, by module.
#[derive(Default)]
pub(super) struct Published(HashMap<PathBuf, Diagnostics>);

#[derive(Serialize, Deserialize)]
pub(super) struct Fix {
    pub title: String,
    pub command: Command,
}

struct Problem {
    code: &'static str,
    location: Location,
    message: String,
    fix: Option<(String, Task)>,
}

/// A module that does not parse has no diagnostics, since terraform-ls reports syntax errors. Nor
/// has one whose files are all closed.
pub(super) fn of_module(session: &Session, folder: &Path) -> Diagnostics {
    let (mut found, workspace) = (Diagnostics::new(), session.workspace(folder));
    if !session.buffers.folders().any(|open| open == folder) || workspace.module(folder, "").is_err() {
        return found;
    }
    for Problem { code, location, message, fix } in
        mistakes(session, folder, &workspace).into_iter().chain(missing_moves(session, folder))
    {
        found.entry(session.buffers.document(&location.path).uri).or_default().push(json!({
            "range": session.client.encoding.range_of(&location.excerpt),
            "severity": WARNING,
            "source": SOURCE,
            "code": code,
            "message": report::inert(&message),
            "data": fix.map(|(title, task)| Fix { title, command: Command { folder: folder.to_owned(), task } }),
        }));
    }
    found
}

/// What the codemods find that only look.
fn mistakes(session: &Session, folder: &Path, workspace: &Workspace) -> Vec<Problem> {
    let checks = Description::all().into_iter().filter(|description| description.purpose.is_none());
    let runs = checks.flat_map(|check| session.run(folder, &[check.name.to_owned()], workspace));
    let findings = runs.flat_map(|run| run.reports).flat_map(|report| report.findings);
    let problem = |Located { code, location, message, help, .. }| Problem {
        code: code.name,
        location,
        message: format!("{message}. {}", advice(&help)),
        fix: command_in(&help).map(|words| (format!("Run `{help}`"), Task::Codemod(words))),
    };
    findings.filter(|finding| finding.code.role == Role::Problem).map(problem).collect()
}

/// The objects that have a new address since the last commit, and no `moved` block.
fn missing_moves(session: &Session, folder: &Path) -> Vec<Problem> {
    let Some(review) = session.review(folder, Mode::Judge).modules.remove(folder) else { return Vec::new() };
    let writable = review.missing_moves.iter().filter(|missing| missing.block.is_some());
    let writable: HashSet<_> = writable.map(|missing| &missing.from).collect();
    let lacking = review.verdict.differences().iter().filter(|difference| report::review::lacks_move(difference));
    let problems = lacking.filter_map(|difference| {
        let site = difference.site.clone()?;
        Some(Problem {
            code: "missing-move",
            location: Location { path: site.path, excerpt: site.excerpt },
            message: format!("{difference}."),
            fix: writable
                .contains(&difference.address)
                .then(|| ("Add the missing `moved` blocks".to_owned(), Task::AddMoves)),
        })
    });
    problems.collect()
}

impl Published {
    /// A finding may lie in a file that several modules read, so each file gets those of all.
    pub fn replace(&mut self, folder: PathBuf, found: Diagnostics) -> io::Result<()> {
        let mut touched = self.0.insert(folder, found.clone()).unwrap_or_default();
        touched.extend(found);
        touched.into_keys().try_for_each(|uri| {
            let all: Vec<_> = self.0.values().filter_map(|module| module.get(&uri)).flatten().collect();
            wire::notify("textDocument/publishDiagnostics", json!({ "uri": uri, "diagnostics": all }))
        })
    }
}
