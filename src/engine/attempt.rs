//! Runs one codemod on one module.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::discover::Target;
use super::origin::Origins;
use super::request::{Near, lacking};
use super::rounds::{self, OUR_BUG, Offer, Outcome, ProvenChange, World};
use super::run::{Audience, Change, Proposal, Report, Step};
use crate::edit::Environment;
use crate::model::{self, Neighbours, Reads};
use crate::syntax::{FileKind, FileName};
use crate::workspace::{Failure, Workspace, paths};

/// What came of one module.
pub(super) enum Attempt {
    Done {
        report: Report,
        changes: Vec<Change>,
        reads: Box<Reads>,
    },
    /// It lacks something that a named request asks for. These addresses come nearest.
    Lacks(Vec<Near>),
    Skipped,
    Failed(Failure),
}

pub(super) struct Task<'a> {
    pub target: &'a Target,
    /// All of the run's.
    pub targets: &'a [Target],
    pub step: &'a Step,
    pub current: &'a Path,
    pub workspace: &'a Workspace,
    /// What earlier steps and modules have changed in the workspace.
    pub earlier: &'a BTreeMap<PathBuf, Change>,
    pub audience: Audience<'a>,
    /// Whether files that other modules share may be edited, on the understanding that the caller
    /// checks that they all agree.
    pub may_edit_shared: bool,
    pub wants_hint: bool,
}

impl Attempt {
    pub fn report(&self) -> Option<&Report> {
        if let Attempt::Done { report, .. } = self { Some(report) } else { None }
    }

    pub fn has_hint(&self) -> bool {
        self.report().is_some_and(|report| report.rewrites.iter().any(|(_, summary)| summary.hint.is_some()))
    }

    pub fn drop_hints(&mut self) {
        if let Attempt::Done { report, .. } = self {
            report.rewrites.iter_mut().for_each(|(_, summary)| summary.hint = None);
        }
    }

    /// One that changes nothing holds whatever its neighbours become, so what it has read may go.
    pub fn shrink(&mut self) {
        if let Attempt::Done { changes, reads, .. } = self
            && changes.is_empty()
        {
            **reads = Reads::default();
        }
    }

    pub fn changes(&self) -> &[Change] {
        if let Attempt::Done { changes, .. } = self { changes } else { &[] }
    }
}

impl Task<'_> {
    pub fn attempt(&self, neighbours: Arc<Neighbours>) -> Attempt {
        contained(&self.target.folder, || self.plan(neighbours)).unwrap_or_else(Attempt::Failed)
    }

    fn plan(&self, neighbours: Arc<Neighbours>) -> Result<Attempt, Failure> {
        let (Task { target, step, workspace, .. }, folder) = (self, &self.target.folder);
        let excludes = |name: &FileName| !step.excludes.is_empty() && self.covers(&self.locate(name));
        let module = match workspace.module(folder, "") {
            _ if self.covers(folder) => return Ok(Attempt::Skipped),
            Err(_) if workspace.list(folder, FileKind::Configuration).is_ok_and(|names| names.iter().all(excludes)) => {
                return Ok(Attempt::Skipped);
            }
            module => module?,
        };
        if let Some(nearest) = lacking(step, &module) {
            return Ok(Attempt::Lacks(nearest));
        } else if !(step.codemod.may_apply(&module) && step.codemod.may_apply_in(workspace, &module)) {
            return Ok(Attempt::Skipped);
        }
        let environment = Environment {
            path: paths::shown(folder, self.current),
            chosen: target.chosen.as_deref(),
            only: &step.only,
            refused: BTreeSet::new(),
            namings: Default::default(),
            fruitless: Default::default(),
            forms: Default::default(),
            wants_hint: self.wants_hint,
            rewritten: BTreeSet::new(),
            is_named: &|folder| self.targets.iter().any(|named| named.folder == folder && *named.root == *folder),
            allows_unsafe: step.allows_unsafe,
            excludes: &excludes,
            shares: &|name| self.shares(name),
        };
        let review = self.audience.review.map(|review| {
            move |Offer { location, summary, findings, changes }: Offer| {
                let changes = changes.iter().map(|change| self.change(change)).collect();
                review(&Proposal { folder, origin: workspace.resolve(&location.path), summary, findings, changes })
            }
        });
        let world = World::new(workspace, &neighbours, module)?;
        rounds::run(&*step.codemod, world, &step.shell, environment, review.as_ref().map(|review| review as _))
            .map(|outcome| self.done(outcome))
    }

    fn covers(&self, path: &Path) -> bool {
        self.step.excludes.cover(path, [self.current, &self.target.root, &self.target.repository])
    }

    fn locate(&self, name: &FileName) -> PathBuf {
        model::locate(self.workspace, &self.target.folder, name.as_str().as_ref())
    }

    fn shares(&self, name: &FileName) -> bool {
        let path = self.locate(name);
        let real = if self.workspace.is_link(&path) { self.workspace.resolve(&path) } else { path.clone() };
        let is_out_of_reach = !real.starts_with(&self.target.repository) || (real != path && self.covers(&real));
        is_out_of_reach
            || (!(self.may_edit_shared && name.folder().is_empty()) && self.workspace.sharers(&real).len() > 1)
    }

    fn done(&self, Outcome { changes, mut rewrites, mut findings, reads }: Outcome) -> Attempt {
        let (codemod, mut origins) = (&self.step.codemod, Origins::new(self.earlier));
        let locations = rewrites
            .iter_mut()
            .map(|(location, _)| location)
            .chain(findings.iter_mut().map(|finding| &mut finding.location));
        locations.for_each(|location| origins.trace(location));
        let changes: Vec<_> = changes.iter().map(|change| self.change(change)).collect();
        let report = Report {
            codemod: codemod.name(),
            is_named_request: !codemod.named().is_empty(),
            repository: self.target.repository.clone(),
            folder: self.target.folder.clone(),
            rewrites,
            findings,
            files: changes.iter().map(|change| change.path.clone()).collect(),
            caution: codemod.caution(),
        };
        Attempt::Done { report, changes, reads: reads.into() }
    }

    fn change(&self, proven: &ProvenChange) -> Change {
        let path = self.locate(&proven.name);
        Change {
            // Deleting the file behind a link would leave the link dangling.
            after: proven.after.clone().or_else(|| self.workspace.is_link(&path).then(Arc::default)),
            path: self.workspace.resolve(&path),
            repository: self.target.repository.clone(),
            before: proven.before.clone(),
            unit: 0,
            gains_moves: proven.gains_moves,
        }
    }
}

/// A panic stops no other module, and fails the run like any other error.
pub(super) fn contained<T>(folder: &Path, work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    // Planning writes nothing, so there is no half-done work to leave behind.
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let reason = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(Failure::new(folder, format!("tf-mod crashed: {}", reason.unwrap_or("no reason given"))).help(OUR_BUG))
    })
}

#[test]
fn a_panic_becomes_the_failure_of_its_module() {
    let failure = contained::<()>("network".as_ref(), || panic!("index {} is out of range", 3)).err().unwrap();
    assert_eq!(failure.path.to_str(), Some("network"));
    assert_eq!(failure.message, "tf-mod crashed: index 3 is out of range");
}
