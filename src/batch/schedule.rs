//! Runs one codemod over many modules, with the result of running them one after another.
//!
//! Most modules are planned in parallel, since what they learn of their neighbours stays true
//! whatever the run does there. The few that edit a neighbour, or rely on its exact wiring, are
//! planned again in turn on the result of the others.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::attempt::{self, Attempt};
use super::discover::Target;
use super::disk::{self, Disk};
use super::environment::{Checkout, ModuleEnvironment};
use super::request::{lacking, no_match};
use super::survey::Survey;
use super::{Audience, Change, Run, Step, mentions};
use crate::index::Neighbours;
use crate::syntax::FileKind;

pub(super) struct Scheduler<'a> {
    current: &'a Path,
    targets: &'a [Target],
    surveys: HashMap<&'a Path, OnceLock<Survey>>,
    disk: Disk,
    units: usize,
    audience: Audience<'a>,
    steps: usize,
    /// How many modules the steps have dealt with so far.
    planned: AtomicUsize,
}

impl<'a> Scheduler<'a> {
    pub fn new(current: &'a Path, targets: &'a [Target], steps: usize, audience: Audience<'a>) -> Self {
        let surveys = targets.iter().map(|target| (&*target.repository, OnceLock::new())).collect();
        Scheduler {
            current,
            targets,
            surveys,
            disk: Disk::default(),
            units: 0,
            audience,
            steps,
            planned: AtomicUsize::new(0),
        }
    }

    pub fn run(&mut self, step: &Step, run: &mut Run) {
        let targets = self.addressed(step);
        let mut by_repository = HashMap::new();
        for root in targets.iter().map(|target| &*target.repository) {
            let (_, waiting) =
                by_repository.entry(root).or_insert_with(|| (self.neighbours(root), AtomicUsize::new(0)));
            *waiting.get_mut() += 1;
        }
        self.advance(self.targets.len() - targets.len());
        let attempts = targets.par_iter().with_max_len(8).map(|target| {
            // Questions must come in order, each about the result of the answers before.
            if self.audience.review.is_some() {
                return (Attempt::Skipped, true);
            }
            let (neighbours, waiting) = &by_repository[&*target.repository];
            let (attempt, is_entangled) = self.attempt(target, step, neighbours, false);
            if waiting.fetch_sub(1, Ordering::Relaxed) == 1 {
                neighbours.forget();
            }
            self.advance(usize::from(!is_entangled));
            (attempt, is_entangled)
        });
        let (mut entangled, free): (Vec<_>, Vec<_>) =
            targets.iter().zip(attempts.collect::<Vec<_>>()).partition(|(_, (_, is_entangled))| *is_entangled);
        drop(by_repository);

        let mut attempts = Vec::new();
        for (target, (attempt, _)) in free {
            // Two modules may have edited one template.
            let is_stale =
                |change: &Change| self.disk.changes.get(&change.path).is_some_and(|it| it.after != change.before);
            match &attempt {
                Attempt::Done { changes, .. } if changes.iter().any(is_stale) => {
                    entangled.push((target, (attempt, true)))
                }
                _ => attempts.extend(self.commit(vec![attempt])),
            }
        }
        for (target, _) in entangled {
            let together = self
                .with_sharers(target, step)
                .unwrap_or_else(|| vec![self.attempt(target, step, &self.neighbours(&target.repository), false).0]);
            attempts.extend(self.commit(together));
            self.advance(1);
        }
        self.collect(step, attempts, run);
    }

    pub fn finish(self, run: &mut Run) {
        let moved = run
            .reports
            .iter_mut()
            .filter(|report| report.rewrites.iter().any(|(_, summary)| !summary.moves.is_empty()));
        let mut by_repository = BTreeMap::<_, Vec<_>>::new();
        moved.for_each(|report| by_repository.entry(report.repository.clone()).or_default().push(report));
        by_repository
            .into_par_iter()
            .for_each(|(root, reports)| mentions::point_out(self.checkout(&root).survey(), reports));
        run.changes = self.disk.into_changes().filter(|change| change.before != change.after).collect();
    }

    fn advance(&self, modules: usize) {
        let (planned, all) = (self.planned.fetch_add(modules, Ordering::Relaxed), self.steps * self.targets.len());
        (self.audience.progress)(all.min(planned + modules), all);
    }

    fn checkout<'s>(&'s self, root: &'s Path) -> Checkout<'s> {
        Checkout { root, disk: &self.disk, survey: &self.surveys[root] }
    }

    fn neighbours<'s>(&'s self, root: &'s Path) -> Neighbours<Checkout<'s>> {
        Neighbours::new(self.checkout(root))
    }

    /// A path that is itself a module with all that is named gets the request alone.
    fn addressed(&self, step: &Step) -> Vec<&'a Target> {
        let named = step.codemod.named();
        let has_all = |target: &&Target| {
            self.disk.module(&target.folder, "").is_ok_and(|module| lacking(step, &module).is_none())
        };
        let roots = self.targets.iter().filter(|target| !named.is_empty() && target.folder == *target.root);
        let whole: BTreeSet<_> = roots.filter(has_all).map(|target| &target.root).collect();
        self.targets.iter().filter(|target| target.folder == *target.root || !whole.contains(&target.root)).collect()
    }

    /// Also says whether the result holds only while the module's neighbours stay as they are.
    fn attempt(
        &self,
        target: &Target,
        step: &Step,
        neighbours: &Neighbours<Checkout>,
        may_edit_shared: bool,
    ) -> (Attempt, bool) {
        let environment = ModuleEnvironment::new(target, step, self.current, neighbours, may_edit_shared);
        let attempt = attempt::plan(step, &environment, &self.disk, self.audience);
        let has_changes = matches!(&attempt, Attempt::Done { changes, .. } if !changes.is_empty());
        (attempt, environment.has_met_shared.get() || (has_changes && environment.is_entangled.get()))
    }

    /// Plans the module together with all that share a file that it changes. `None` unless they
    /// all come to the same text for each such file.
    fn with_sharers(&self, target: &Target, step: &Step) -> Option<Vec<Attempt>> {
        let neighbours = self.neighbours(&target.repository);
        let (mut pending, mut seen) = (vec![target.clone()], BTreeSet::from([target.folder.clone()]));
        let (mut attempts, mut texts) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        while let Some(target) = pending.pop() {
            let attempt = self.attempt(&target, step, &neighbours, true).0;
            for change in if let Attempt::Done { changes, .. } = &attempt { changes.as_slice() } else { &[] } {
                texts.entry(change.path.clone()).or_default().push(change.after.clone());
                let sharers = neighbours.repository.sharers(&change.path);
                let others = sharers.iter().filter(|folder| sharers.len() > 1 && seen.insert((*folder).clone()));
                pending.extend(others.map(|folder| self.sharer(folder, &target, &neighbours.repository)));
            }
            attempts.push(attempt);
        }
        let agree = |(path, texts): (&PathBuf, &Vec<Option<Arc<str>>>)| {
            let sharers = neighbours.repository.sharers(path).len();
            texts.len() == sharers.max(1)
                && (sharers <= 1 || texts.iter().all(|text| text.is_some() && *text == texts[0]))
        };
        texts.iter().all(agree).then_some(attempts)
    }

    /// In a module that was not asked for, only the blocks of shared files are candidates.
    fn sharer(&self, folder: &Path, like: &Target, checkout: &Checkout) -> Target {
        self.targets.iter().find(|target| target.folder == folder).cloned().unwrap_or_else(|| {
            let mut names = self.disk.list(folder, FileKind::Configuration).unwrap_or_default();
            names.retain(|name| checkout.sharers(&disk::real(&folder.join(name.as_str()))).len() > 1);
            Target { folder: folder.to_owned(), chosen: Some(names), ..like.clone() }
        })
    }

    /// Makes the changes part of what later attempts read, as one unit with any that they build on.
    fn commit(&mut self, mut attempts: Vec<Attempt>) -> Vec<Attempt> {
        self.units += 1;
        for attempt in &mut attempts {
            let Attempt::Done { changes, .. } = attempt else { continue };
            for mut change in changes.drain(..) {
                if let Some(earlier) = self.disk.changes.remove(&change.path) {
                    let linked = self.disk.changes.values_mut().filter(|other| other.unit == earlier.unit);
                    linked.for_each(|other| other.unit = self.units);
                    (change.before, change.gains_moves) = (earlier.before, change.gains_moves || earlier.gains_moves);
                }
                self.disk.changes.insert(change.path.clone(), Change { unit: self.units, ..change });
            }
        }
        attempts
    }

    fn collect(&self, step: &Step, attempts: Vec<Attempt>, run: &mut Run) {
        let (mut reports, mut nearest, mut is_missed) = (Vec::new(), Vec::new(), !self.targets.is_empty());
        for attempt in attempts {
            match attempt {
                Attempt::Done { report, .. } => reports.push(report),
                Attempt::Lacks(near) => nearest.extend(near),
                Attempt::Failed(failure) => {
                    is_missed = false;
                    // Each step trips over a broken file anew.
                    if !run.failures.contains(&failure) {
                        run.failures.push(failure);
                    }
                }
                Attempt::Skipped => {}
            }
        }
        let named = step.codemod.named();
        if is_missed && reports.is_empty() && !named.is_empty() {
            run.failures.push(no_match(&named, nearest, &self.targets[0].root));
        }
        reports.retain(|report| !report.rewrites.is_empty() || !report.findings.is_empty());
        reports.sort_by(|left, right| left.folder.cmp(&right.folder));
        // A module that shares files may have been planned twice, and says the same both times.
        reports.dedup_by(|later, earlier| later.folder == earlier.folder && later.rewrites.is_empty());
        run.reports.extend(reports);
    }
}
