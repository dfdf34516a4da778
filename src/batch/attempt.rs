//! Runs one codemod on one module.

use std::panic::{self, AssertUnwindSafe};

use super::disk::{self, Disk};
use super::environment::ModuleEnvironment;
use super::origin::Origins;
use super::request::{Near, lacking};
use super::{Audience, Change, Failure, Proposal, Report, Step};
use crate::engine::{self, Answer, Offer, Outcome, ProvenChange};
use crate::rewrite::Environment;
use crate::syntax::FileKind;

const OUR_BUG: &str = "this is a bug in tf-mod, and the module was left as it is; please report it";

/// What came of one module.
pub(super) enum Attempt {
    Done {
        report: Report,
        changes: Vec<Change>,
    },
    /// It lacks something that a named request asks for. These addresses come nearest.
    Lacks(Vec<Near>),
    Skipped,
    Failed(Failure),
}

pub(super) fn plan(step: &Step, environment: &ModuleEnvironment, disk: &Disk, audience: Audience) -> Attempt {
    let folder = &environment.target.folder;
    contained(folder, || try_plan(step, environment, disk, audience)).unwrap_or_else(Attempt::Failed)
}

/// A panic stops no other module, and fails the run like any other error.
fn contained<T>(folder: &std::path::Path, work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    // Planning writes nothing, so there is no half-done work to leave behind.
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let reason = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(Failure::new(folder, format!("tf-mod crashed: {}", reason.unwrap_or("no reason given"))).help(OUR_BUG))
    })
}

fn try_plan(step: &Step, environment: &ModuleEnvironment, disk: &Disk, audience: Audience) -> Result<Attempt, Failure> {
    let target = environment.target;
    let is_excluded = |names: Vec<_>| names.iter().all(|name| environment.is_excluded(name));
    let mut module = match disk.module(&target.folder, "") {
        _ if environment.covers(&target.folder) => return Ok(Attempt::Skipped),
        Err(_) if disk.list(&target.folder, FileKind::Configuration).is_ok_and(is_excluded) => {
            return Ok(Attempt::Skipped);
        }
        module => module?,
    };
    if let Some(nearest) = lacking(step, &module) {
        return Ok(Attempt::Lacks(nearest));
    }
    let Some(needs) = step.codemod.needs(&module) else { return Ok(Attempt::Skipped) };
    environment.supply(&mut module, &needs)?;
    let outcome = match audience.review {
        Some(review) => {
            engine::run_reviewed(&*step.codemod, &module, environment, &|it| propose(it, environment, review))
        }
        None => engine::run(&*step.codemod, &module, environment),
    };
    let outcome = outcome.map_err(|rejection| Failure {
        excerpt: Some(rejection.location.excerpt),
        ..Failure::new(
            &target.folder.join(rejection.location.path),
            format!("tf-mod's own rewrite failed its proof: {}", rejection.reason),
        )
        .help(OUR_BUG)
    })?;
    Ok(done(step, environment, disk, outcome))
}

fn propose(offer: Offer, environment: &ModuleEnvironment, review: &dyn Fn(&Proposal) -> Answer) -> Answer {
    let answer = review(&Proposal {
        folder: &environment.target.folder,
        origin: disk::real(&environment.locate(&offer.location.path.to_string_lossy())),
        summary: offer.summary,
        findings: offer.findings,
        changes: offer.changes.iter().map(|it| change(it, environment)).collect(),
    });
    if answer == Answer::Refuse {
        environment.refused.borrow_mut().extend(offer.summary.chosen.iter().cloned());
    }
    answer
}

fn done(step: &Step, environment: &ModuleEnvironment, disk: &Disk, outcome: Outcome) -> Attempt {
    let (target, Outcome { changes, mut rewrites, mut findings }) = (environment.target, outcome);
    let mut origins = Origins::new(disk);
    for location in rewrites.iter_mut().map(|(it, _)| it).chain(findings.iter_mut().map(|it| &mut it.location)) {
        if location.path.is_relative() {
            location.path = environment.locate(&location.path.to_string_lossy());
        }
        origins.trace(location);
    }
    let changes: Vec<_> = changes.iter().map(|it| change(it, environment)).collect();
    let report = Report {
        codemod: step.codemod.name(),
        is_named_request: !step.codemod.named().is_empty(),
        repository: target.repository.clone(),
        folder: target.folder.clone(),
        rewrites,
        findings,
        files: changes.iter().map(|change| change.path.clone()).collect(),
        caution: step.caution,
    };
    Attempt::Done { report, changes }
}

fn change(proven: &ProvenChange, environment: &ModuleEnvironment) -> Change {
    let path = environment.locate(proven.name.as_str());
    Change {
        // Deleting the file behind a link would leave the link dangling.
        after: proven.after.clone().or_else(|| path.is_symlink().then(Default::default)),
        path: disk::real(&path),
        repository: environment.target.repository.clone(),
        before: proven.before.clone(),
        unit: 0,
        gains_moves: proven.gains_moves,
    }
}

#[test]
fn a_panic_becomes_the_failure_of_its_module() {
    let failure = contained::<()>("network".as_ref(), || panic!("index {} is out of range", 3)).err().unwrap();
    assert_eq!(failure.path.to_str(), Some("network"));
    assert_eq!(failure.message, "tf-mod crashed: index 3 is out of range");
}
