//! Has the prover judge a change that anyone has made: finds the two states and the modules that
//! the change touches.

mod fix;
mod touched;
mod unsaved;

pub(crate) use unsaved::of_unsaved;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::attempt::contained;
use super::{Change, Excludes};
use crate::model::{Exceptions, Neighbours, Shell};
use crate::prove::{self, Cause, Difference, Question, Review, State, Touched, Verdict};
use crate::syntax::{FileKind, Module};
use crate::workspace::git::Git;
use crate::workspace::{Earlier, Failure, Survey, Untracked, Workspace, paths};

pub(crate) struct Request<'a> {
    /// Folders, with their links resolved.
    pub paths: Vec<PathBuf>,
    pub current: &'a Path,
    pub old: OldCode<'a>,
    pub shell: Shell,
    pub excludes: Excludes,
    pub mode: Mode,
    pub seeks_only_moves: bool,
}

pub(crate) enum OldCode<'a> {
    /// `None` for the last commit.
    Revision(Option<&'a str>, Untracked),
    Copy(PathBuf),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Judge,
    /// Also plan the missing `moved` blocks.
    PlanFix,
    /// Likewise, and judge the code as it is with them.
    Fix,
}

#[derive(Default)]
pub(crate) struct Reviews {
    /// By the module's folder.
    pub modules: BTreeMap<PathBuf, Review>,
    /// The files with their missing `moved` blocks, in path order.
    pub changes: Vec<Change>,
    /// Why some of those blocks cannot be written.
    pub declined: Vec<Failure>,
    pub failures: Vec<Failure>,
    /// Whether all but the missing moves has been left out.
    pub is_partial: bool,
}

/// One repository, before the change and after it.
struct Comparison<'a> {
    request: &'a Request<'a>,
    repository: &'a Path,
    sides: [Side; 2],
    /// In order.
    changed: Vec<PathBuf>,
    touched: Touched,
    /// The repository, and the folders in it that a walk of it would pass by.
    roots: BTreeSet<PathBuf>,
}

struct Side {
    workspace: Workspace,
    neighbours: Neighbours,
}

/// Writes nothing.
pub(crate) fn review(request: &Request) -> Reviews {
    let mut by_repository = BTreeMap::<_, Vec<_>>::new();
    for path in &request.paths {
        let outside_git = if path.starts_with(request.current) { request.current } else { path };
        by_repository.entry(paths::git_root(path).unwrap_or(outside_git)).or_default().push(path.as_path());
    }
    let mut reviews = Reviews::default();
    for (repository, paths) in by_repository {
        match Comparison::new(request, repository, &paths) {
            Ok(comparison) => comparison.review(&paths, &mut reviews),
            Err(failure) => reviews.failures.push(failure),
        }
    }
    if request.seeks_only_moves {
        reviews.is_partial = true;
        reviews.modules.retain(|_, review| {
            let Verdict::Differs(differences) = &mut review.verdict else { return false };
            differences.retain(|difference| matches!(difference.cause, Cause::Recreated { .. }));
            !differences.is_empty()
        });
    }
    reviews.changes.sort_by(|left, right| left.path.cmp(&right.path));
    reviews
}

impl<'a> Comparison<'a> {
    fn new(request: &'a Request, repository: &'a Path, paths: &[&Path]) -> Result<Self, Failure> {
        let [mut old, new] = match &request.old {
            OldCode::Revision(revision, untracked) => {
                let git = Git::at(repository).ok_or_else(|| {
                    Failure::new(
                        paths[0],
                        "this folder is in no git repository, so there is no revision to compare it with",
                    )
                    .help("name a copy of the old code with --before")
                })?;
                Earlier::of_revision(git, *revision, *untracked)?
            }
            OldCode::Copy(copy) => {
                let holds_all = |folder: &&Path| {
                    folder.starts_with(repository) && paths.iter().all(|path| path.starts_with(folder))
                };
                let originals: Vec<_> = paths[0].ancestors().filter(holds_all).collect();
                [Earlier::of_copy(copy, &originals)?, Earlier::unchanged()]
            }
        };
        request.shell.chosen_files.iter().for_each(|file| old.adopt(file));
        let changed = old.changes(&new);
        // A second copy may show that a module has changed which lies beside the folder.
        let repository =
            repository.ancestors().find(|top| changed.iter().all(|path| path.starts_with(top))).unwrap_or(repository);
        let code =
            changed.iter().filter(|path| paths::kind(path) == FileKind::Configuration).filter_map(|path| path.parent());
        let folders = code
            .chain(paths.iter().copied())
            .flat_map(|folder| folder.ancestors().take_while(|above| *above != repository));
        let is_passed_by = |folder: &&Path| paths::name(folder).as_str().starts_with('.') || Git::at(folder).is_some();
        let roots: BTreeSet<_> = BTreeSet::from_iter(folders)
            .into_iter()
            .filter(is_passed_by)
            .chain([repository])
            .map(Path::to_owned)
            .collect();
        let sides = [old, new].map(|store| Side::new(Workspace::new(store, roots.clone())));
        sides.par_iter().for_each(|side| side.workspace.surveys(repository).for_each(drop));
        Ok(Comparison { request, repository, sides, changed, touched: Touched::new(), roots })
    }

    fn review(mut self, paths: &[&Path], reviews: &mut Reviews) {
        let is_empty =
            |path: &&&Path| !self.is_module(path) && !self.all_modules().any(|folder| folder.starts_with(path));
        let empty = paths
            .iter()
            .filter(is_empty)
            .filter(|path| !self.changed.iter().any(|file| is_unit(file) && file.starts_with(path)));
        reviews.failures.extend(empty.map(|path| {
            Failure::new(path, "there are no Terraform files here")
                .help("hidden folders and what `.gitignore` lists are not searched")
        }));
        let (chosen, unclaimed) = self.choose(paths);
        let mut judged = self.judge_all(&chosen);
        if self.request.mode != Mode::Judge && self.fix(&judged, reviews) && self.request.mode == Mode::Fix {
            judged = self.judge_all(&chosen);
        }
        for (folder, review) in judged {
            match review {
                Ok(review) => drop(reviews.modules.insert(folder, review)),
                Err(failure) => reviews.failures.push(failure),
            }
        }
        for (folder, unit) in unclaimed.iter().filter_map(|unit| Some((unit.parent()?, paths::name(unit)))) {
            let difference =
                Difference { address: unit.to_string(), argument: None, site: None, cause: Cause::Orchestration };
            let verdict = Verdict::Unknown(vec![difference]);
            reviews.modules.entry(folder.to_owned()).or_insert(Review {
                verdict,
                moves: Vec::new(),
                missing_moves: Vec::new(),
            });
        }
    }

    fn judge_all(&self, folders: &BTreeSet<PathBuf>) -> BTreeMap<PathBuf, Result<Review, Failure>> {
        folders
            .par_iter()
            .map(|folder| (folder.clone(), contained(folder, || self.judge(folder, &self.sides[1]))))
            .collect()
    }

    fn judge(&self, folder: &Path, after: &Side) -> Result<Review, Failure> {
        let new = after.module(folder)?;
        let old = self.sides[0].module(folder).map_err(|failure| Failure {
            message: format!("before the change: {}", failure.message),
            help: Some("compare with a version that an engine can read".to_owned()),
            ..failure
        })?;
        let question = Question {
            before: self.sides[0].state(&old),
            after: after.state(&new),
            changed: &self.changed,
            shell: &self.request.shell,
            exceptions: Exceptions { folder, all: &[] },
            // Known values take time, and make no difference to a missing move.
            may_assume_values: !self.request.seeks_only_moves,
            is_strict: false,
        };
        prove::review(&question, &self.touched)
    }

    fn is_module(&self, folder: &Path) -> bool {
        self.sides.iter().any(|side| side.has_module(folder))
    }

    fn surveys<'s>(&'s self, side: &'s Side) -> impl Iterator<Item = &'s Survey> {
        self.roots.iter().filter_map(|root| side.workspace.surveys(root).next())
    }

    /// Those of both sides, some of them twice.
    fn all_modules(&self) -> impl Iterator<Item = &PathBuf> {
        self.sides.iter().flat_map(|side| self.surveys(side)).flat_map(|survey| &survey.modules)
    }
}

fn is_unit(file: &Path) -> bool {
    paths::name(file).as_str().starts_with("terragrunt.") && paths::kind(file) == FileKind::Orchestration
}

impl Side {
    fn new(workspace: Workspace) -> Self {
        Side { neighbours: Neighbours::new(&workspace), workspace }
    }

    fn has_module(&self, folder: &Path) -> bool {
        self.workspace.list(folder, FileKind::Configuration).is_ok_and(|names| !names.is_empty())
    }

    /// An empty one where there is none.
    fn module(&self, folder: &Path) -> Result<Module, Failure> {
        if self.has_module(folder) { self.workspace.module(folder, "") } else { Ok(Module::new(folder)) }
    }

    fn state<'s>(&'s self, module: &'s Module) -> State<'s> {
        State { workspace: &self.workspace, neighbours: &self.neighbours, module, index: None }
    }
}
