//! Puts the changes on disk: each unit whole, or not at all.

pub(super) mod journal;

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::TempPath;

use crate::engine::{Change, Run};
use crate::workspace;
use crate::workspace::Failure;
use journal::Journal;

/// A unit that fails stops no other. It leaves the run, and its failure takes its place.
pub(crate) fn write(run: &mut Run) {
    journal::finish_interrupted(run);
    let mut units = BTreeMap::<_, Vec<_>>::new();
    run.changes.iter().for_each(|change| units.entry(change.unit).or_default().push(change));
    let failed: BTreeMap<_, _> =
        units.into_iter().filter_map(|(unit, changes)| Some((unit, write_unit(changes).err()?))).collect();
    run.withdraw(|change| failed.contains_key(&change.unit));
    run.failures.extend(failed.into_values());
}

fn write_unit(mut changes: Vec<&Change>) -> Result<(), Failure> {
    changes.sort_by_key(|change| !change.gains_moves);
    let fail = |change: &Change, error| {
        Failure::io(&change.path, "write this file", &error).help("its module was left as it was")
    };
    changes.iter().for_each(|change| remove_leftovers(&change.path));
    let staged = changes.iter().map(|change| {
        change.after.as_deref().map(|text| stage(&change.path, text)).transpose().map_err(|it| fail(change, it))
    });
    let staged = staged.collect::<Result<Vec<_>, _>>()?;
    let is_as_read = |change: &Change| {
        workspace::read(&change.path).ok() == change.before
            && change.path.symlink_metadata().is_ok_and(|it| it.is_file()) == change.before.is_some()
    };
    if let Some(change) = changes.iter().find(|change| !is_as_read(change)) {
        return Err(Failure::new(&change.path, "the file changed while tf-mod was running")
            .help("its module was left as it is; run again"));
    }
    let journal = Journal::begin(&changes, &staged).map_err(|error| fail(changes[0], error))?;
    for (done, (change, staged)) in changes.iter().zip(staged).enumerate() {
        if let Err(error) = put(&change.path, staged) {
            let restore = |change: &&Change| {
                put(&change.path, change.before.as_deref().map(|text| stage(&change.path, text)).transpose()?)
            };
            return Err(match changes[..done].iter().rev().try_for_each(restore).and_then(|()| journal.end()) {
                Ok(()) => fail(change, error),
                Err(_) => fail(change, error).help("its module is half rewritten; restore it from version control"),
            });
        }
    }
    journal.end().map_err(|error| Failure::io(&changes[0].path, "finish writing", &error).help("run again"))
}

/// The start of the names under which a file's next text waits. The engines skip hidden files.
fn staging_prefix(path: &Path) -> String {
    format!(".{}.tf-mod-", path.file_name().unwrap_or_default().to_string_lossy())
}

/// Removes what a run that was killed had staged for the file.
fn remove_leftovers(path: &Path) {
    let (prefix, neighbours) = (staging_prefix(path), path.parent().and_then(|folder| fs::read_dir(folder).ok()));
    for leftover in
        neighbours.into_iter().flatten().flatten().filter(|it| it.file_name().to_string_lossy().starts_with(&prefix))
    {
        let _ = fs::remove_file(leftover.path());
    }
}

fn stage(path: &Path, text: &str) -> io::Result<TempPath> {
    // Unlike tempfile's own, a file made this way gets the usual permissions of a new one.
    let create = |path: &Path| fs::File::create_new(path);
    let mut file =
        tempfile::Builder::new().prefix(&staging_prefix(path)).make_in(path.parent().unwrap_or(path), create)?;
    if let Ok(old) = fs::metadata(path) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file_mut().write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file.into_temp_path())
}

fn put(path: &Path, staged: Option<TempPath>) -> io::Result<()> {
    match staged {
        Some(file) => Ok(file.persist(path)?),
        None => fs::remove_file(path),
    }
}
