//! Runs codemods over folders: finds the modules, plans them in parallel, and writes the result.
//! Files begin here. Nothing here prints.

mod codes;
mod discover;
mod disk;
mod environment;
mod exclude;
mod mentions;
mod schedule;
mod survey;
mod write;

pub(crate) use codes::CODES;
pub(crate) use discover::shown;
pub(crate) use exclude::Excludes;
pub(crate) use write::write;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::engine::{Located, Location};
use crate::rewrite::{Codemod, Pattern, Role, Summary};
use crate::text::Excerpt;

/// One codemod, and what it may choose.
pub(crate) struct Step {
    pub codemod: Box<dyn Codemod>,
    /// Empty to allow any address.
    pub only: Vec<Pattern>,
    pub excludes: Excludes,
    pub allows_unsafe: bool,
}

/// What the steps would do. Every path is absolute, with links resolved.
#[derive(Default)]
pub(crate) struct Run {
    /// In the order of the steps, then of the folders.
    pub reports: Vec<Report>,
    /// In path order.
    pub changes: Vec<Change>,
    pub failures: Vec<Failure>,
    /// How many modules were found.
    pub modules: usize,
}

/// What one codemod did and found in one module.
pub(crate) struct Report {
    pub codemod: &'static str,
    pub is_named_request: bool,
    pub repository: Arc<Path>,
    pub folder: PathBuf,
    pub rewrites: Vec<(Location, Summary)>,
    pub findings: Vec<Located>,
}

/// A file's first text and its last, with only proven rewrites in between.
pub(crate) struct Change {
    pub path: PathBuf,
    pub repository: Arc<Path>,
    /// `None` for a new file.
    pub before: Option<Arc<str>>,
    /// `None` for a file that has nothing left in it.
    pub after: Option<Arc<str>>,
    /// Changes of one unit are written together or not at all.
    unit: usize,
    gains_moves: bool,
}

/// The input or the system failed, or a rewrite failed its proof.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Failure {
    pub path: PathBuf,
    pub excerpt: Option<Excerpt>,
    pub message: String,
    pub help: Option<String>,
}

impl Run {
    /// Takes changes out of the run, with the rewrites of their modules.
    pub fn withdraw(&mut self, is_withdrawn: impl Fn(&Change) -> bool) {
        let withdrawn: Vec<_> = self.changes.extract_if(.., |change| is_withdrawn(change)).collect();
        for report in
            self.reports.iter_mut().filter(|report| withdrawn.iter().any(|it| it.path.parent() == Some(&report.folder)))
        {
            report.rewrites.clear();
            report.findings.retain(|finding| finding.code.role != Role::Caveat);
        }
    }
}

impl Failure {
    pub fn new(path: &Path, message: impl Into<String>) -> Self {
        Failure { path: path.to_owned(), excerpt: None, message: message.into(), help: None }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Failure { help: Some(help.into()), ..self }
    }

    fn io(path: &Path, action: &str, error: &std::io::Error) -> Self {
        Failure::new(path, format!("cannot {action}: {error}"))
    }
}

/// Plans the steps in order, each on the result of those before. Writes nothing.
pub(crate) fn plan(steps: &[Step], paths: &[PathBuf], current: &Path) -> Run {
    let mut run = Run::default();
    let targets = discover::targets(paths, current, &mut run.failures);
    run.modules = targets.len();
    let mut scheduler = schedule::Scheduler::new(current, &targets);
    steps.iter().for_each(|step| scheduler.run(step, &mut run));
    scheduler.finish(&mut run);
    run
}
