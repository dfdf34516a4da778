//! What a run is given, and what comes of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::exclude::Excludes;
use super::history::{Located, Location};
use super::rounds::Answer;
use crate::edit::{Codemod, Finding, Pattern, Role, Summary};
use crate::model::Shell;
use crate::workspace::{Failure, Workspace};

/// One codemod, and what it may choose.
pub(crate) struct Step {
    pub codemod: Box<dyn Codemod>,
    /// Empty to allow any address.
    pub only: Vec<Pattern>,
    pub excludes: Excludes,
    pub allows_unsafe: bool,
    pub shell: Shell,
}

/// Whoever follows a run as it is planned.
#[derive(Clone, Copy)]
pub(crate) struct Audience<'a> {
    /// Hears how many modules are planned, and of how many. Each step counts them again.
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
    /// Decides on each rewrite. Modules are then planned one after another.
    pub review: Option<&'a (dyn Fn(&Proposal) -> Answer + Sync)>,
}

/// A proven rewrite that waits for the user's word.
pub(crate) struct Proposal<'a> {
    pub folder: &'a Path,
    /// The file that holds the first block that it changes.
    pub origin: PathBuf,
    pub summary: &'a Summary,
    pub findings: &'a [Finding],
    pub changes: Vec<Change>,
}

/// What the steps would do. Every path is absolute, with links resolved.
#[derive(Default)]
pub(crate) struct Run {
    /// In the order of the steps, then of the folders.
    pub reports: Vec<Report>,
    /// In path order.
    pub changes: Vec<Change>,
    pub failures: Vec<Failure>,
    /// The `--only` globs that match no address in any module.
    pub unmatched: Vec<String>,
    /// How many modules were found.
    pub modules: usize,
    /// Every repository in which modules were found, with their number.
    pub repositories: BTreeMap<Arc<Path>, usize>,
    /// Where each repository's changes went, unless that was just its files.
    pub deliveries: BTreeMap<Arc<Path>, Delivery>,
    /// The files as they were, for whoever needs another look at them.
    pub workspace: Option<Workspace>,
}

pub(crate) enum Delivery {
    Patch(PathBuf),
    Commit { branch: String, id: String },
}

/// What one codemod did and found in one module.
pub(crate) struct Report {
    pub codemod: &'static str,
    pub is_named_request: bool,
    pub repository: Arc<Path>,
    pub folder: PathBuf,
    pub rewrites: Vec<(Location, Summary)>,
    pub findings: Vec<Located>,
    /// The paths of the changes that the rewrites are part of.
    pub files: Vec<PathBuf>,
    pub caution: Option<&'static str>,
}

/// A file's first text and its last, with only proven rewrites in between.
#[derive(Clone)]
pub(crate) struct Change {
    pub path: PathBuf,
    pub repository: Arc<Path>,
    /// `None` for a new file.
    pub before: Option<Arc<str>>,
    /// `None` for a file that has nothing left in it.
    pub after: Option<Arc<str>>,
    /// Changes of one unit are written together or not at all.
    pub unit: usize,
    pub gains_moves: bool,
}

impl Run {
    /// Takes changes out of the run, with the rewrites of their modules.
    pub fn withdraw(&mut self, is_withdrawn: impl Fn(&Change) -> bool) {
        let withdrawn: BTreeSet<_> =
            self.changes.extract_if(.., |change| is_withdrawn(change)).map(|change| change.path).collect();
        for report in self.reports.iter_mut().filter(|report| report.files.iter().any(|path| withdrawn.contains(path)))
        {
            report.rewrites.clear();
            report.files.clear();
            report.findings.retain(|finding| finding.code.role != Role::Caveat);
        }
    }

    pub fn changes_by_repository(&self) -> BTreeMap<Arc<Path>, Vec<&Change>> {
        let mut grouped = BTreeMap::<_, Vec<_>>::new();
        self.changes.iter().for_each(|change| grouped.entry(change.repository.clone()).or_default().push(change));
        grouped
    }

    /// The innermost repository of the run that holds the path.
    pub fn repository_of<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        path.ancestors().find(|folder| self.repositories.contains_key(*folder))
    }

    pub fn change(&self, path: &Path) -> Option<&Change> {
        self.changes.binary_search_by(|change| change.path.as_path().cmp(path)).ok().map(|at| &self.changes[at])
    }

    /// Takes a whole repository's changes out, because they could not be delivered.
    pub fn abandon(&mut self, repository: &Path, failure: Failure) {
        self.withdraw(|change| *change.repository == *repository);
        self.failures.push(failure);
    }
}
