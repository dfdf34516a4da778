//! Runs one codemod over many modules, with the result of running them one after another.
//!
//! All are planned in parallel, since most of what they learn of their neighbours stays true
//! whatever the run does there. One that rests on a neighbour's exact text or its wiring comes last,
//! and is planned again if that has changed meanwhile.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::attempt::{Attempt, Task};
use super::discover::Target;
use super::mentions;
use super::request::{lacking, no_match};
use super::run::{Audience, Change, Run, Step};
use crate::edit::{Pattern, Role};
use crate::model::{Callee, Index, Neighbours};
use crate::syntax::FileKind;
use crate::workspace::Workspace;

pub(super) struct Scheduler<'a> {
    current: &'a Path,
    targets: &'a [Target],
    /// With `changes` laid over the disk.
    workspace: Workspace,
    changes: BTreeMap<PathBuf, Change>,
    /// The folders that this step has changed, or that its changes rest on.
    touched: HashSet<PathBuf>,
    units: usize,
    audience: Audience<'a>,
    steps: usize,
    /// How many modules the steps have dealt with so far.
    planned: AtomicUsize,
}

impl<'a> Scheduler<'a> {
    pub fn new(
        workspace: Workspace,
        current: &'a Path,
        targets: &'a [Target],
        steps: usize,
        audience: Audience<'a>,
    ) -> Self {
        let (changes, touched, units, planned) = Default::default();
        Scheduler { current, targets, workspace, changes, touched, units, audience, steps, planned }
    }

    pub fn run(&mut self, step: &Step, run: &mut Run) {
        let targets = self.addressed(step);
        self.advance(self.targets.len() - targets.len());
        self.touched.clear();
        let (mut attempts, mut waiting) = (Vec::new(), Vec::new());
        for (target, attempt) in self.in_parallel(&targets, step) {
            match attempt {
                Some(attempt) if self.stands_alone(target, &attempt) => attempts.extend(self.commit(vec![attempt])),
                _ => waiting.push((target, attempt)),
            }
        }
        self.refresh(&mut waiting, step);
        for (target, attempt) in waiting {
            self.advance(usize::from(attempt.is_none()));
            let together = match attempt.filter(|attempt| self.still_holds(target, attempt)) {
                Some(attempt) => vec![attempt],
                None => self
                    .with_sharers(target, step)
                    .unwrap_or_else(|| vec![self.task(target, step, false).attempt(self.neighbours())]),
            };
            attempts.extend(self.commit(together));
        }
        if step.codemod.frees_work_in_callers() {
            self.revisit_callers(step, &mut attempts);
        }
        self.collect(step, attempts, run);
    }

    /// Plans again, all at once, what the changes so far have outdated. Few are then left to take turns.
    fn refresh(&mut self, waiting: &mut [(&Target, Option<Attempt>)], step: &Step) {
        let neighbours = self.neighbours();
        waiting.par_iter_mut().with_max_len(1).for_each(|(target, attempt)| {
            if attempt.as_ref().is_some_and(|attempt| self.is_outdated(target, attempt)) {
                *attempt = Some(self.task(target, step, true).attempt(neighbours.clone()));
            }
        });
        self.touched.clear();
    }

    /// Plans each module again whose files another module's rewrite has edited, until none is left.
    fn revisit_callers(&mut self, step: &Step, attempts: &mut Vec<Attempt>) {
        let targets: HashMap<_, _> = self.targets.iter().map(|target| (target.folder.as_path(), target)).collect();
        let edited = |attempts: &[Attempt]| -> BTreeSet<PathBuf> {
            let reports = attempts.iter().filter_map(Attempt::report);
            let folders = reports.flat_map(|report| {
                report.files.iter().filter_map(|path| path.parent()).filter(|folder| *folder != report.folder)
            });
            folders.map(Path::to_owned).collect()
        };
        let mut pending = edited(attempts);
        while let Some(folder) = pending.pop_last() {
            let Some(target) = targets.get(folder.as_path()) else { continue };
            for attempt in attempts.iter_mut() {
                // What was declined is declined again, or else made.
                if let Attempt::Done { report, .. } = attempt
                    && report.folder == folder
                {
                    report.findings.retain(|finding| finding.code.role != Role::Declined);
                }
            }
            let again = self.task(target, step, false).attempt(self.neighbours());
            let again = self.commit(vec![again]);
            pending.extend(edited(&again));
            attempts.extend(again);
        }
    }

    /// Plans nothing if there are questions, which must come in order, each about the result of the
    /// answers before. Leaves out the modules that are skipped.
    fn in_parallel(&self, targets: &[&'a Target], step: &Step) -> Vec<(&'a Target, Option<Attempt>)> {
        let mut by_repository = HashMap::default();
        for root in targets.iter().map(|target| &*target.repository) {
            let (_, waiting) = by_repository.entry(root).or_insert_with(|| (self.neighbours(), AtomicUsize::new(0)));
            *waiting.get_mut() += 1;
        }
        let first_hint = AtomicUsize::new(targets.len());
        let attempt = |at: usize, target: &Target| {
            let (neighbours, waiting) =
                Some(&by_repository[&*target.repository]).filter(|_| self.audience.review.is_none())?;
            let wants_hint = at < first_hint.load(Ordering::Relaxed);
            let mut attempt = Task { wants_hint, ..self.task(target, step, true) }.attempt(neighbours.clone());
            if attempt.has_hint() && self.stands_alone(target, &attempt) {
                first_hint.fetch_min(at, Ordering::Relaxed);
            }
            attempt.shrink();
            if self.steps == 1 && attempt.changes().is_empty() {
                self.workspace.release(&target.folder);
            }
            if waiting.fetch_sub(1, Ordering::Relaxed) == 1 {
                neighbours.forget();
            }
            self.advance(1);
            Some(attempt)
        };
        // Each thread ends with small repositories, as a large module could keep it busy long after the others.
        let mut queue = Vec::from_iter(targets.iter().enumerate());
        queue.sort_by_cached_key(|(_, target)| Reverse(by_repository[&*target.repository].1.load(Ordering::Relaxed)));
        let attempts = queue.into_par_iter().with_max_len(1).map(|(at, target)| (at, attempt(at, target)));
        let mut attempts: Vec<_> = attempts.filter(|(_, attempt)| !matches!(attempt, Some(Attempt::Skipped))).collect();
        attempts.sort_unstable_by_key(|(at, _)| *at);
        // Which of the later modules have looked for one is a matter of timing.
        let first_hint = first_hint.into_inner();
        let later = attempts.iter_mut().filter(|(at, _)| *at > first_hint);
        later.flat_map(|(_, attempt)| attempt).for_each(Attempt::drop_hints);
        attempts.into_iter().map(|(at, attempt)| (targets[at], attempt)).collect()
    }

    /// Whether the attempt holds whatever the step does to other modules.
    fn stands_alone(&self, target: &Target, attempt: &Attempt) -> bool {
        let Attempt::Done { changes, reads, .. } = attempt else { return true };
        let is_own =
            |change: &Change| change.path.parent() == Some(&target.folder) && self.is_fresh_and_private(change);
        changes.is_empty() || (reads.all_folders().next().is_none() && changes.iter().all(is_own))
    }

    fn still_holds(&self, target: &Target, attempt: &Attempt) -> bool {
        !self.is_outdated(target, attempt) && attempt.changes().iter().all(|change| self.is_fresh_and_private(change))
    }

    fn is_outdated(&self, target: &Target, attempt: &Attempt) -> bool {
        let Attempt::Done { reads, .. } = attempt else { return false };
        let neighbours = self.neighbours();
        let is_rewired =
            |old: &Arc<Callee>| neighbours.of_folder(&old.folder).is_none_or(|new| new.wiring != old.wiring);
        reads.folders.iter().chain([&target.folder]).any(|folder| self.touched.contains(folder))
            || reads.wired.values().any(|callee| self.touched.contains(&callee.folder) && is_rewired(callee))
    }

    /// Whether no other module has edited the file since it was read, or shares it.
    fn is_fresh_and_private(&self, change: &Change) -> bool {
        self.changes.get(&change.path).is_none_or(|earlier| earlier.after == change.before)
            && self.workspace.sharers(&change.path).len() <= 1
    }

    pub fn finish(self, run: &mut Run) {
        let moved = run
            .reports
            .iter_mut()
            .filter(|report| report.rewrites.iter().any(|(_, summary)| !summary.moves.is_empty()));
        let mut by_repository = BTreeMap::<_, Vec<_>>::new();
        moved.for_each(|report| by_repository.entry(report.repository.clone()).or_default().push(report));
        by_repository.into_par_iter().for_each(|(root, reports)| {
            if let Some(survey) = self.workspace.surveys(&root).next() {
                mentions::point_out(&self.workspace, survey, reports);
            }
        });
        run.changes = self.changes.into_values().filter(|change| change.before != change.after).collect();
    }

    fn neighbours(&self) -> Arc<Neighbours> {
        Arc::new(Neighbours::new(&self.workspace))
    }

    fn task<'s>(&'s self, target: &'s Target, step: &'s Step, may_edit_shared: bool) -> Task<'s> {
        let Scheduler { current, workspace, changes, audience, .. } = self;
        Task {
            target,
            targets: self.targets,
            step,
            current,
            workspace,
            earlier: changes,
            audience: *audience,
            may_edit_shared,
            wants_hint: true,
        }
    }

    fn advance(&self, modules: usize) {
        let (planned, all) = (self.planned.fetch_add(modules, Ordering::Relaxed), self.steps * self.targets.len());
        (self.audience.progress)(all.min(planned + modules), all);
    }

    /// A path that is itself a module with all that is named gets the request alone.
    fn addressed(&self, step: &Step) -> Vec<&'a Target> {
        let named = step.codemod.named();
        let has_all = |target: &&Target| {
            self.workspace.module(&target.folder, "").is_ok_and(|module| lacking(step, &module).is_none())
        };
        let roots = self.targets.iter().filter(|target| !named.is_empty() && target.folder == *target.root);
        let whole: BTreeSet<_> = roots.filter(has_all).map(|target| &target.root).collect();
        self.targets.iter().filter(|target| target.folder == *target.root || !whole.contains(&target.root)).collect()
    }

    /// Plans the module together with all that share a file that it changes. `None` unless they
    /// all come to the same text for each such file.
    fn with_sharers(&self, target: &Target, step: &Step) -> Option<Vec<Attempt>> {
        let neighbours = self.neighbours();
        let (mut pending, mut seen) = (vec![target.clone()], BTreeSet::from([target.folder.clone()]));
        let (mut attempts, mut texts) = (Vec::new(), HashMap::<_, Vec<_>>::default());
        while let Some(target) = pending.pop() {
            let attempt = self.task(&target, step, true).attempt(neighbours.clone());
            for change in attempt.changes() {
                texts.entry(change.path.clone()).or_default().push(change.after.clone());
                let sharers = self.workspace.sharers(&change.path);
                let others = sharers.iter().filter(|folder| sharers.len() > 1 && seen.insert((*folder).clone()));
                pending.extend(others.map(|folder| self.sharer(folder, &target)));
            }
            attempts.push(attempt);
        }
        let agree = |(path, texts): (&PathBuf, &Vec<Option<Arc<str>>>)| {
            let sharers = self.workspace.sharers(path).len();
            texts.len() == sharers.max(1)
                && (sharers <= 1 || texts.iter().all(|text| text.is_some() && *text == texts[0]))
        };
        texts.iter().all(agree).then_some(attempts)
    }

    /// In a module that was not asked for, only the blocks of shared files are candidates.
    fn sharer(&self, folder: &Path, like: &Target) -> Target {
        self.targets.iter().find(|target| target.folder == folder).cloned().unwrap_or_else(|| {
            let mut names = self.workspace.list(folder, FileKind::Configuration).unwrap_or_default();
            names.retain(|name| self.workspace.sharers(&self.workspace.resolve(&folder.join(name.as_str()))).len() > 1);
            Target { folder: folder.to_owned(), chosen: Some(names), ..like.clone() }
        })
    }

    /// Makes the changes part of what later attempts read, as one unit with any that they build on.
    fn commit(&mut self, mut attempts: Vec<Attempt>) -> Vec<Attempt> {
        self.units += 1;
        for attempt in &mut attempts {
            let Attempt::Done { changes, reads, .. } = attempt else { continue };
            self.touched.extend(std::mem::take(reads).all_folders().filter(|_| !changes.is_empty()).cloned());
            for mut change in changes.drain(..) {
                self.touched.extend(change.path.parent().map(Path::to_owned));
                self.workspace.put(change.path.clone(), change.after.clone());
                if let Some(earlier) = self.changes.remove(&change.path) {
                    let linked = self.changes.values_mut().filter(|other| other.unit == earlier.unit);
                    linked.for_each(|other| other.unit = self.units);
                    (change.before, change.gains_moves) = (earlier.before, change.gains_moves || earlier.gains_moves);
                }
                self.changes.insert(change.path.clone(), Change { unit: self.units, ..change });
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
        if named.is_empty() && reports.is_empty() {
            let declares = |target: &Target, glob: &Pattern| {
                self.workspace.module(&target.folder, "").is_ok_and(|module| glob.is_declared(&Index::new(&module)))
            };
            let unmatched =
                step.only.iter().filter(|glob| !self.targets.par_iter().any(|target| declares(target, glob)));
            run.unmatched.extend(unmatched.map(|glob| glob.as_str().to_owned()));
        }
        reports.sort_by(|left, right| left.folder.cmp(&right.folder));
        // A module that shares files may have been planned twice, and says the same both times.
        reports.dedup_by(|later, earlier| later.folder == earlier.folder && later.rewrites.is_empty());
        run.reports.extend(reports);
    }
}
