//! Runs codemods over folders: finds the modules, plans them in parallel and has each rewrite
//! proven. Writes nothing, and prints nothing.

mod attempt;
mod discover;
mod exclude;
mod history;
mod judge;
mod mentions;
mod origin;
mod request;
pub(crate) mod review;
pub(crate) mod rounds;
mod run;
mod schedule;
#[cfg(test)]
mod tests;

pub(crate) use exclude::Excludes;
pub(crate) use history::{Located, Location};
pub(crate) use rounds::Answer;
pub(crate) use run::{Audience, Change, Delivery, Proposal, Report, Run, Step};

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::workspace::{Disk, Workspace};

/// Plans the steps in order, each on the result of those before. Writes nothing.
pub(crate) fn plan(steps: &[Step], paths: &[PathBuf], current: &Path, audience: Audience) -> Run {
    let discover::Found { targets, failures, files } = discover::modules(paths, current);
    let mut run = Run { modules: targets.len(), failures, ..Run::default() };
    for neighbours in targets.chunk_by(|one, next| Arc::ptr_eq(&one.repository, &next.repository)) {
        *run.repositories.entry(neighbours[0].repository.clone()).or_default() += neighbours.len();
    }
    let workspace = Workspace::new(Disk, run.repositories.keys().map(|root| root.to_path_buf())).with_files(files);
    run.workspace = Some(workspace.clone());
    let mut scheduler = schedule::Scheduler::new(workspace, current, &targets, steps.len(), audience);
    steps.iter().for_each(|step| scheduler.run(step, &mut run));
    scheduler.finish(&mut run);
    run
}

/// Plans one step for one module and none below it, as if the command were typed in its folder.
pub(crate) fn plan_module(step: &Step, workspace: &Workspace, folder: &Path, repository: &Path) -> Run {
    let targets = [discover::Target {
        folder: folder.to_owned(),
        root: folder.into(),
        repository: repository.into(),
        chosen: None,
    }];
    let (mut run, audience) = (Run::default(), Audience { progress: &|_, _| (), review: None });
    let mut scheduler = schedule::Scheduler::new(workspace.clone(), folder, &targets, 1, audience);
    scheduler.run(step, &mut run);
    scheduler.finish(&mut run);
    run
}
