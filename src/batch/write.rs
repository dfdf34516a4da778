//! Puts the changes on disk: each unit whole, or not at all.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use super::{Change, Failure, Run, disk};

/// A unit that fails stops no other. It leaves the run, and its failure takes its place.
pub(crate) fn write(run: &mut Run) {
    let mut units = BTreeMap::<_, Vec<_>>::new();
    run.changes.iter().for_each(|change| units.entry(change.unit).or_default().push(change));
    let failed: BTreeMap<_, _> =
        units.into_iter().filter_map(|(unit, changes)| Some((unit, write_unit(changes).err()?))).collect();
    run.withdraw(|change| failed.contains_key(&change.unit));
    run.failures.extend(failed.into_values());
}

fn write_unit(mut changes: Vec<&Change>) -> Result<(), Failure> {
    // With the moves in place first, no interruption leaves a valid configuration without them.
    changes.sort_by_key(|change| !change.gains_moves);
    let fail = |change: &Change, error| {
        Failure::io(&change.path, "write this file", &error).help("its module was left as it was")
    };
    let staged = changes.iter().map(|change| {
        change.after.as_deref().map(|text| stage(&change.path, text)).transpose().map_err(|it| fail(change, it))
    });
    let staged = staged.collect::<Result<Vec<_>, _>>()?;
    if let Some(change) = changes.iter().find(|change| disk::read(&change.path).ok() != change.before) {
        return Err(Failure::new(&change.path, "the file changed while tf-mod was running")
            .help("its module was left as it is; run again"));
    }
    for (done, (change, staged)) in changes.iter().zip(staged).enumerate() {
        if let Err(error) = put(&change.path, staged) {
            let restore = |change: &&Change| {
                put(&change.path, change.before.as_deref().map(|text| stage(&change.path, text)).transpose()?)
            };
            return Err(match changes[..done].iter().rev().try_for_each(restore) {
                Ok(()) => fail(change, error),
                Err(_) => fail(change, error).help("its module is half rewritten; restore it from version control"),
            });
        }
    }
    Ok(())
}

fn stage(path: &Path, text: &str) -> io::Result<NamedTempFile> {
    // Unlike tempfile's own, a file made this way gets the usual permissions of a new one.
    let create = |path: &Path| fs::File::create_new(path);
    let mut file = tempfile::Builder::new().prefix(".tf-mod-").make_in(path.parent().unwrap_or(path), create)?;
    if let Ok(old) = fs::metadata(path) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file)
}

fn put(path: &Path, staged: Option<NamedTempFile>) -> io::Result<()> {
    match staged {
        Some(file) => Ok(file.persist(path).map(drop)?),
        None => fs::remove_file(path),
    }
}
