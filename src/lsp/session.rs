//! Asks the codemods what they offer, and runs one on the files as the editor has them.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::answer::{Answer, Interpreter};
use super::buffers::{Buffers, Document};
use super::client::Client;
use super::position::{Lines, Range};
use super::{edits, wire};
use crate::edit::Role;
use crate::engine::review::{self, Mode, Reviews};
use crate::engine::{self, Located, Run};
use crate::model::{Model, Neighbours, Shell};
use crate::offer::Cursor;
use crate::report::{self, capitalized};
use crate::syntax::FileKind;
use crate::workspace::{Failure, Workspace, paths};

pub(super) struct Session<'a> {
    pub interpreter: Interpreter<'a>,
    pub client: Client,
    pub buffers: Buffers,
}

/// What to do to one module. It travels through the editor, inside an action or a diagnostic.
#[derive(Serialize, Deserialize)]
pub(super) struct Command {
    pub folder: PathBuf,
    pub task: Task,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Task {
    /// A command line, without `tf-mod`.
    Codemod(Vec<String>),
    /// Write the `moved` blocks that changes made by hand lack.
    AddMoves,
}

/// A proven rewrite, and what the user should know about it.
pub(super) struct Prepared {
    pub edit: Value,
    pub is_empty: bool,
    caveats: Vec<String>,
}

impl Session<'_> {
    /// Callers are sought in the git repository or, outside git, in the editor's project.
    pub fn repository<'p>(&'p self, folder: &'p Path) -> &'p Path {
        let project = self.client.projects.iter().find(|project| folder.starts_with(project));
        paths::git_root(folder).or(project.map(PathBuf::as_path)).unwrap_or(folder)
    }

    pub fn workspace(&self, folder: &Path) -> Workspace {
        self.buffers.workspace(self.repository(folder))
    }

    /// Fails if the module does not parse, as while something is half typed.
    pub fn at<T>(&self, document: &Document, range: Range, ask: impl FnOnce(&Cursor, &Lines) -> T) -> Answer<T> {
        let path = document.path()?;
        let own = path.parent().unwrap_or(&path);
        let (workspace, shell) = (self.workspace(own), Shell::default());
        // Tests and variables files often lie in a folder below their module's.
        let is_module =
            |folder: &&Path| workspace.list(folder, FileKind::Configuration).is_ok_and(|names| !names.is_empty());
        let folder = own
            .ancestors()
            .take_while(|folder| folder.starts_with(self.repository(own)))
            .find(is_module)
            .unwrap_or(own);
        let neighbours = Neighbours::new(&workspace);
        let mut module = workspace.module(folder, "").map_err(|failure| told(&failure, folder))?;
        if paths::kind(&path) != FileKind::Configuration {
            neighbours.add_referrers(&mut module).map_err(|failure| told(&failure, folder))?;
        }
        let model = Model::new(&workspace, &neighbours, &shell, &module);
        let file = model.file(&path).map_err(|failure| told(&failure, folder))?;
        if !file.is_native() {
            return Err("tf-mod starts a refactor only from HCL, and not from JSON or a template".to_owned().into());
        }
        let lines = Lines::new(file.text(), self.client.encoding);
        Ok(ask(&Cursor { model: &model, file, span: lines.span(range) }, &lines))
    }

    pub fn run(&self, folder: &Path, words: &[String], workspace: &Workspace) -> Answer<Run> {
        let step = (self.interpreter)(folder, words)?;
        Ok(engine::plan_module(&step, workspace, folder, self.repository(folder)))
    }

    /// Compares the module, as the editor has it, with the last commit.
    pub fn review(&self, folder: &Path, mode: Mode) -> Reviews {
        review::of_unsaved(folder, self.buffers.texts(), mode)
    }

    /// A decline is an error, with its reason and its next step.
    pub fn prepare(&self, command: &Command, workspace: &Workspace) -> Answer<Prepared> {
        let run = match &command.task {
            Task::Codemod(words) => self.run(&command.folder, words, workspace)?,
            Task::AddMoves => {
                let Reviews { changes, declined, failures, .. } = self.review(&command.folder, Mode::PlanFix);
                Run { changes, failures: [failures, declined].concat(), ..Run::default() }
            }
        };
        let of_role =
            |role| report::findings(&run).map(|(_, finding)| finding).filter(move |finding| finding.code.role == role);
        if let Some(failure) = run.failures.first() {
            return Err(told(failure, &command.folder).into());
        } else if let Some(declined) = of_role(Role::Declined).next().filter(|_| run.changes.is_empty()) {
            return Err(placed(declined, &command.folder).into());
        }
        let caveats = of_role(Role::Caveat).map(|caveat| placed(caveat, &command.folder)).collect();
        Ok(Prepared {
            edit: edits::workspace_edit(&self.client, &self.buffers, &run.changes)?,
            is_empty: run.changes.is_empty(),
            caveats,
        })
    }
}

impl Prepared {
    /// For a rewrite that the user has chosen.
    pub fn announce(self) -> Value {
        const WARNING: u8 = 2;
        if !self.caveats.is_empty() {
            // If the editor has gone, sending the answer will show it.
            let _ = wire::notify("window/showMessage", json!({ "type": WARNING, "message": self.caveats.join("\n") }));
        }
        self.edit
    }
}

fn placed(Located { code, location, message, help, .. }: &Located, folder: &Path) -> String {
    let file = paths::shown(&location.path, folder);
    report::inert(&format!("{file}:{}: {message} [{}]. {}", location.excerpt.line, code.name, advice(help)))
}

/// Quotes no line, which might hold a sensitive value.
fn told(Failure { path, excerpt, message, help }: &Failure, folder: &Path) -> String {
    let line = excerpt.as_ref().map(|excerpt| format!(":{}", excerpt.line)).unwrap_or_default();
    let place = if path == folder { String::new() } else { format!("{}{line}: ", paths::shown(path, folder)) };
    report::inert(format!("{place}{message}. {}", help.as_deref().map(advice).unwrap_or_default()).trim_end())
}

/// A finding's next step as a sentence.
pub(super) fn advice(help: &str) -> String {
    if command_in(help).is_some() { format!("Run `{help}`.") } else { capitalized(help) + "." }
}

/// The words after `tf-mod`, if a next step is a bare command.
pub(super) fn command_in(help: &str) -> Option<Vec<String>> {
    shlex::split(help.strip_prefix("tf-mod ")?)
}
