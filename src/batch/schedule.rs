//! Runs one codemod over many modules, with the result of running them one after another.
//!
//! Most modules are planned in parallel, since what they learn of their neighbours stays true
//! whatever the run does there. The few that edit a neighbour, or rely on its exact wiring, are
//! planned again in turn on the result of the others.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::discover::Target;
use super::disk::{self, Disk};
use super::environment::{Checkout, ModuleEnvironment};
use super::survey::Survey;
use super::{Change, Failure, Report, Run, Step, mentions};
use crate::engine::{self, Outcome};
use crate::index::{Index, Neighbours};
use crate::rewrite::{Environment, Pattern};
use crate::syntax::{FileKind, Module};

pub(super) struct Scheduler<'a> {
    current: &'a Path,
    targets: &'a [Target],
    surveys: HashMap<&'a Path, OnceLock<Survey>>,
    disk: Disk,
    units: usize,
}

/// What came of one module.
enum Attempt {
    Done {
        report: Report,
        changes: Vec<Change>,
    },
    /// It lacks something that a named request asks for. These addresses come nearest.
    Lacks(Vec<Near>),
    Skipped,
    Failed(Failure),
}

/// The place of the pattern in the request, its distance from an address, and that address.
type Near = (usize, usize, String);

impl<'a> Scheduler<'a> {
    pub fn new(current: &'a Path, targets: &'a [Target]) -> Self {
        let surveys = targets.iter().map(|target| (&*target.repository, OnceLock::new())).collect();
        Scheduler { current, targets, surveys, disk: Disk::default(), units: 0 }
    }

    pub fn run(&mut self, step: &Step, run: &mut Run) {
        let targets = self.addressed(step);
        let by_repository: HashMap<_, _> = self.surveys.keys().map(|&root| (root, self.neighbours(root))).collect();
        let attempts =
            targets.par_iter().map(|target| self.attempt(target, step, &by_repository[&*target.repository], false));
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
        run.changes = self.disk.changes.into_values().filter(|change| change.before != change.after).collect();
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
        let attempt = self.try_module(step, &environment).unwrap_or_else(Attempt::Failed);
        (attempt, environment.is_entangled.get())
    }

    fn try_module(&self, step: &Step, environment: &ModuleEnvironment) -> Result<Attempt, Failure> {
        let target = environment.target;
        let is_excluded = |names: Vec<_>| names.iter().all(|name| environment.is_excluded(name));
        let mut module = match self.disk.module(&target.folder, "") {
            _ if environment.covers(&target.folder) => return Ok(Attempt::Skipped),
            Err(_) if self.disk.list(&target.folder, FileKind::Configuration).is_ok_and(is_excluded) => {
                return Ok(Attempt::Skipped);
            }
            module => module?,
        };
        if let Some(nearest) = lacking(step, &module) {
            return Ok(Attempt::Lacks(nearest));
        }
        let Some(needs) = step.codemod.needs(&module) else { return Ok(Attempt::Skipped) };
        environment.supply(&mut module, &needs)?;
        let outcome = engine::run(&*step.codemod, &module, environment).map_err(|rejection| Failure {
            excerpt: Some(rejection.location.excerpt),
            ..Failure::new(
                &target.folder.join(rejection.location.path),
                format!("tf-mod's own rewrite failed its proof: {}", rejection.reason),
            )
            .help("this is a bug in tf-mod, and the module was left as it is; please report it")
        })?;
        Ok(done(step, environment, outcome))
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
                Attempt::Failed(failure) if !run.failures.contains(&failure) => {
                    is_missed = false;
                    run.failures.push(failure);
                }
                Attempt::Failed(_) | Attempt::Skipped => {}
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

fn done(step: &Step, environment: &ModuleEnvironment, outcome: Outcome) -> Attempt {
    let (target, Outcome { changes, mut rewrites, mut findings }) = (environment.target, outcome);
    let locations =
        rewrites.iter_mut().map(|(location, _)| location).chain(findings.iter_mut().map(|it| &mut it.location));
    for location in locations.filter(|location| location.path.is_relative()) {
        location.path = environment.locate(&location.path.to_string_lossy());
    }
    let changes = changes.into_iter().map(|change| {
        let path = environment.locate(change.name.as_str());
        Change {
            // Deleting the file behind a link would leave the link dangling.
            after: change.after.clone().or_else(|| path.is_symlink().then(Arc::default)),
            path: disk::real(&path),
            repository: target.repository.clone(),
            before: change.before.clone(),
            unit: 0,
            gains_moves: change.gains_moves,
        }
    });
    let (codemod, is_named_request) = (step.codemod.name(), !step.codemod.named().is_empty());
    let report = Report {
        codemod,
        is_named_request,
        repository: target.repository.clone(),
        folder: target.folder.clone(),
        rewrites,
        findings,
    };
    Attempt::Done { report, changes: changes.collect() }
}

/// `None` if the module has all that is named. What it does have counts as at distance 0.
fn lacking(step: &Step, module: &Module) -> Option<Vec<Near>> {
    let named = Some(step.codemod.named()).filter(|named| !named.is_empty())?;
    let index = Index::new(module);
    let has: Vec<_> = named.iter().map(|pattern| step.codemod.has(&index, pattern)).collect();
    let nearest = named.iter().enumerate().flat_map(|(at, pattern)| {
        let wanted = pattern.as_str();
        let distance =
            |address: &str, name: &str| strsim::levenshtein(wanted, address).min(strsim::levenshtein(wanted, name)) + 1;
        let addresses = index.declarations.iter().map(|it| (it.address.to_string(), it.address.name));
        let mut near: Vec<_> = addresses.map(|(address, name)| (at, distance(&address, name), address)).collect();
        near.sort();
        if has[at] { vec![(at, 0, String::new())] } else { near.into_iter().take(3).collect() }
    });
    has.contains(&false).then(|| nearest.collect())
}

fn no_match(named: &[&Pattern], mut nearest: Vec<Near>, root: &Path) -> Failure {
    nearest.sort();
    nearest.dedup();
    let Some(missing) = (0..named.len()).find(|&at| !nearest.contains(&(at, 0, String::new()))) else {
        return Failure::new(root, "no one module has all of the named addresses").help("run once for each module");
    };
    let names: Vec<_> =
        nearest.iter().filter(|(at, ..)| *at == missing).take(3).map(|(.., address)| address.as_str()).collect();
    let help = (!names.is_empty()).then(|| format!("the nearest addresses are {}", names.join(", ")));
    Failure { help, ..Failure::new(root, format!("nothing matches {}", named[missing].as_str())) }
}
