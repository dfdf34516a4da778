//! Puts the changes on disk: each unit whole, or not at all.

mod journal;
mod recovery;
mod staging;

pub(crate) use recovery::point_out_live_writes;
pub(super) use staging::replace;

use std::collections::BTreeMap;

use super::lock::Locker;
use crate::engine::{Change, Run};
use crate::workspace::{self, Failure};
use journal::Journal;
use staging::{NewFolders, put, stage};

/// A unit that fails stops no other. It leaves the run, and its failure takes its place.
pub(crate) fn write(run: &mut Run) {
    let mut locker = Locker::patient();
    recovery::finish_interrupted(run, &mut locker);
    let mut units = BTreeMap::<_, Vec<_>>::new();
    run.changes.iter().for_each(|change| units.entry(change.unit).or_default().push(change));
    let failed: BTreeMap<_, _> =
        units.into_iter().filter_map(|(unit, changes)| Some((unit, write_unit(changes, &mut locker).err()?))).collect();
    run.withdraw(|change| failed.contains_key(&change.unit));
    run.failures.extend(failed.into_values());
}

fn write_unit(mut changes: Vec<&Change>, locker: &mut Locker) -> Result<(), Failure> {
    changes.sort_by_key(|change| !change.gains_moves);
    let fail = |change: &Change, error| {
        Failure::io(&change.path, "write this file", &error).help("its module was left as it was")
    };
    let paths: Vec<_> = changes.iter().map(|change| change.path.as_path()).collect();
    let _lock = locker.files(&paths)?;
    let new_folders = NewFolders::make(&paths).map_err(|error| fail(changes[changes.len() - 1], error))?;
    let journal = Journal::of(&paths);
    journal.check_is_new()?;
    staging::remove_leftovers(paths.iter().copied().chain(journal.files()));
    let staged = changes.iter().map(|change| {
        change.after.as_deref().map(|text| stage(&change.path, text)).transpose().map_err(|error| fail(change, error))
    });
    let staged = staged.collect::<Result<Vec<_>, _>>()?;
    changes.iter().try_for_each(|change| check_replaceable(change))?;
    journal.begin(&changes, &staged).map_err(|error| fail(changes[0], error))?;
    for (done, (change, staged)) in changes.iter().zip(staged).enumerate() {
        // Where there are no locks, another run may have finished this write from its journal.
        let is_done = || workspace::read(&change.path).ok() == change.after;
        if let Some(error) = put(&change.path, staged).err().filter(|_| !is_done()) {
            let restore = |change: &&Change| {
                put(&change.path, change.before.as_deref().map(|text| stage(&change.path, text)).transpose()?)
            };
            return Err(match changes[..done].iter().rev().try_for_each(restore).and_then(|()| journal.end()) {
                Ok(()) => fail(change, error),
                Err(_) => fail(change, error).help("its module is half rewritten; restore it from version control"),
            });
        }
    }
    new_folders.keep();
    journal.end().map_err(|error| Failure::io(&changes[0].path, "finish writing", &error).help("run again"))
}

fn check_replaceable(Change { path, before, .. }: &Change) -> Result<(), Failure> {
    let metadata = path.symlink_metadata().ok().filter(|metadata| metadata.is_file());
    if workspace::read(path).ok() != *before || metadata.is_some() != before.is_some() {
        return Err(Failure::new(path, "the file changed while tf-mod was running")
            .help("its module was left as it is; run again"));
    }
    // A rename would replace it all the same.
    if metadata.is_some_and(|metadata| metadata.permissions().readonly()) {
        return Err(Failure::new(path, "this file is read-only")
            .help("its module was left as it was; make the file writable, or leave it out with --exclude"));
    }
    Ok(())
}
