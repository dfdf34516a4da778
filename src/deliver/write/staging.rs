//! A file's next text, which waits beside it until one rename puts it in place.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use tempfile::TempPath;

const MARK: &str = ".tf-mod-";

/// The start of the names under which a file's next text waits. The engines skip hidden files.
pub(super) fn prefix(path: &Path) -> String {
    format!(".{}{MARK}", path.file_name().unwrap_or_default().to_string_lossy())
}

/// Gives the file this text, or else leaves it as it was.
pub(in crate::deliver) fn replace(path: &Path, text: &str) -> io::Result<()> {
    put(path, Some(stage(path, text)?))
}

pub(super) fn stage(path: &Path, text: &str) -> io::Result<TempPath> {
    let folder = path.parent().unwrap_or(path);
    // Unlike tempfile's own, a file made this way gets the usual permissions of a new one.
    let create = |path: &Path| fs::File::create_new(path);
    let mut file = tempfile::Builder::new().prefix(&prefix(path)).make_in(folder, create)?;
    #[cfg(unix)]
    keep_owner(file.as_file(), path, folder)?;
    if let Ok(old) = fs::metadata(path) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file_mut().write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file.into_temp_path())
}

/// A new file goes to the owner of its folder. Only root may give a file away, and others can
/// keep no more than a group that they are in.
#[cfg(unix)]
fn keep_owner(staged: &fs::File, path: &Path, folder: &Path) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};
    let give = |like: &fs::Metadata| fchown(staged, Some(like.uid()), Some(like.gid()));
    match (fs::metadata(path), fs::metadata(folder)?) {
        (Ok(old), _) => drop(give(&old).or_else(|_| fchown(staged, None, Some(old.gid())))),
        (Err(_), folder) if folder.uid() != staged.metadata()?.uid() => drop(give(&folder)),
        (Err(_), _) => {}
    }
    Ok(())
}

/// `None` deletes the file.
pub(super) fn put(path: &Path, staged: Option<TempPath>) -> io::Result<()> {
    match staged {
        Some(file) => Ok(file.persist(path)?),
        None => fs::remove_file(path),
    }
}

/// Removes what a run that was killed had staged for these files. Lists each folder once.
pub(super) fn remove_leftovers<'p>(files: impl Iterator<Item = &'p Path>) {
    let prefixes: HashSet<_> = files.map(|path| path.with_file_name(prefix(path))).collect();
    let folders: BTreeSet<_> = prefixes.iter().filter_map(|prefix| prefix.parent()).collect();
    for entry in folders.into_iter().flat_map(fs::read_dir).flatten().flatten() {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        if name.rfind(MARK).is_some_and(|at| prefixes.contains(&path.with_file_name(&name[..at + MARK.len()]))) {
            let _ = fs::remove_file(path);
        }
    }
}

/// The folders that were made for new files, outermost first. They go again unless they are kept.
#[must_use]
pub(super) struct NewFolders(Vec<PathBuf>);

impl NewFolders {
    pub fn make(files: &[&Path]) -> io::Result<Self> {
        let missing = files.iter().flat_map(|file| file.ancestors().skip(1).take_while(|folder| !folder.exists()));
        let mut made = NewFolders(Vec::new());
        for folder in missing.collect::<BTreeSet<_>>() {
            fs::create_dir(folder)?;
            made.0.push(folder.to_owned());
            #[cfg(unix)]
            keep_owner(&fs::File::open(folder)?, Path::new(""), folder.parent().unwrap_or(folder))?;
        }
        Ok(made)
    }

    pub fn keep(mut self) {
        self.0.clear();
    }
}

impl Drop for NewFolders {
    fn drop(&mut self) {
        self.0.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}
