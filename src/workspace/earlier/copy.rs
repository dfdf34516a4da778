//! The files as a second copy of the code has them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::{Earlier, Entry, is_working_file};
use crate::syntax::FileKind;
use crate::workspace::walk::Walk;
use crate::workspace::{Disk, Failure, Ignored, Store, disk, paths};

impl Earlier {
    /// `copy` is taken for the one of `originals` that has most of its Terraform files, or for the
    /// first of those.
    pub fn of_copy(copy: &Path, originals: &[&Path]) -> Result<Earlier, Failure> {
        let code: Vec<_> = files(copy).into_iter().filter(|way| is_configuration(way)).collect();
        let shared = |folder: &&Path| code.iter().filter(|way| folder.join(way).exists()).count();
        let original = originals.iter().copied().rev().max_by_key(shared).filter(|_| !code.is_empty());
        let original = original.ok_or_else(|| {
            Failure::new(copy, "there are no Terraform files here").help("--before takes a copy of the old code")
        })?;
        if original.starts_with(copy) {
            return Err(
                Failure::new(copy, "this folder holds the new code").help("--before takes a copy of the old code")
            );
        }
        let (mut entries, mut seen) = (BTreeMap::new(), BTreeSet::new());
        let mut pending = vec![(copy.to_owned(), original.to_owned())];
        while let Some((old, new)) = pending.pop() {
            if old == new || !seen.insert(new.clone()) {
                continue;
            } else if !old.is_dir() {
                entries.insert(new, Entry::on_disk(&old));
                continue;
            }
            for way in compared(&old, &new).into_iter().filter(|way| !new.join(way).starts_with(copy)) {
                // What the code reaches beyond the copy may have an old version beside it.
                for outward in outward_paths(&old.join(&way)) {
                    let [old, new] =
                        [&old, &new].map(|top| paths::real(&top.join(&way).with_file_name("").join(&outward)));
                    let is_apart = !old.starts_with(copy) && !original.starts_with(&old) && !copy.starts_with(&new);
                    pending.extend((is_apart && old.exists()).then_some((old, new)));
                }
                let entry = Entry::on_disk(&old.join(&way));
                if entry != Entry::on_disk(&new.join(&way)) {
                    entries.insert(new.join(way), entry);
                }
            }
        }
        Ok(Earlier::new(entries))
    }
}

fn is_configuration(path: &Path) -> bool {
    paths::kind(path) == FileKind::Configuration
}

/// By the way from the folder, and without what the engines keep there.
fn files(folder: &Path) -> BTreeSet<PathBuf> {
    let all = Disk.walk(folder, Ignored::Include).into_iter();
    let ways = all.filter_map(|(path, _)| Some(path.strip_prefix(folder).ok()?.to_owned()));
    ways.filter(|way| !is_working_file(way)).collect()
}

/// A file that git ignores counts only if both folders have it.
fn compared(old: &Path, new: &Path) -> BTreeSet<PathBuf> {
    let unignored = |folder: &Path, all: &BTreeSet<PathBuf>| -> Vec<_> {
        let walked = Walk { names: Ignored::Include, honours_gitignore: true, seeks_modules: false }.from(folder);
        let ways = walked.into_files().filter_map(|(path, _)| Some(path.strip_prefix(folder).ok()?.to_owned()));
        ways.filter(|way| all.contains(way)).collect()
    };
    let (ours, theirs) = (files(old), files(new));
    ours.intersection(&theirs).cloned().chain(unignored(old, &ours)).chain(unignored(new, &theirs)).collect()
}

fn outward_paths(file: &Path) -> Vec<String> {
    if let Ok(target) = std::fs::read_link(file) {
        return vec![target.to_string_lossy().into_owned()];
    }
    let text = is_configuration(file).then(|| disk::read(file).ok()).flatten().unwrap_or_default();
    paths::outward(&text).map(str::to_owned).collect()
}
