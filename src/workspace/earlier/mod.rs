//! Another state of the files, at the same paths: the disk, but for the files that differ. What git
//! ignores is thus the same in both states.

mod copy;
mod revision;

pub(crate) use revision::Untracked;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use quick_cache::sync::Cache;

use super::walk::is_walked;
use super::{Disk, Failure, Ignored, Store, disk, paths};
use crate::syntax::FileName;

/// Links that lead to one another would be followed without end.
const MAX_LINKS: usize = 40;

#[derive(Clone)]
pub(crate) struct Earlier {
    entries: BTreeMap<PathBuf, Entry>,
    folders: Arc<Cache<PathBuf, PathBuf>>,
}

#[derive(Clone, PartialEq, Eq)]
enum Entry {
    Absent,
    File(Arc<[u8]>),
    Link(PathBuf),
    /// There was a file, and its content cannot be had.
    Unreadable,
}

impl Entry {
    fn on_disk(path: &Path) -> Entry {
        match path.symlink_metadata() {
            Ok(found) if found.is_symlink() => fs::read_link(path).map_or(Entry::Unreadable, Entry::Link),
            Ok(found) if found.is_file() => fs::read(path).map_or(Entry::Unreadable, |bytes| Entry::File(bytes.into())),
            _ => Entry::Absent,
        }
    }
}

impl Earlier {
    fn new(entries: impl IntoIterator<Item = (PathBuf, Entry)>) -> Self {
        let differs = |(path, entry): &(PathBuf, Entry)| *entry == Entry::Unreadable || *entry != Entry::on_disk(path);
        Earlier { entries: entries.into_iter().filter(differs).collect(), folders: Cache::new(4096).into() }
    }

    /// The files that are not as the given state has them, in order.
    pub fn changes(&self, now: &Earlier) -> Vec<PathBuf> {
        let differs = |(path, entry): &(&PathBuf, &Entry)| now.entries.get(*path) != Some(entry);
        self.entries.iter().filter(differs).map(|(path, _)| path.clone()).collect()
    }

    /// The disk as it is.
    pub fn unchanged() -> Self {
        Earlier::new([])
    }

    /// Takes a file that is new for one that was there all along.
    pub fn adopt(&mut self, path: &Path) {
        if self.entries.get(path) == Some(&Entry::Absent) {
            self.entries.remove(path);
        }
    }

    fn below<'e>(&'e self, folder: &'e Path) -> impl Iterator<Item = (&'e PathBuf, &'e Entry)> {
        self.entries.range(folder.to_owned()..).take_while(move |(path, _)| path.starts_with(folder))
    }

    fn link(&self, path: &Path) -> Option<PathBuf> {
        match self.entries.get(path) {
            Some(Entry::Link(target)) => Some(target.clone()),
            Some(_) => None,
            None => fs::read_link(path).ok(),
        }
    }

    fn follow(&self, path: &Path, links: usize) -> PathBuf {
        let Some((parent, last)) = path.parent().zip(path.components().next_back()) else { return path.to_owned() };
        let mut real = self.folders.get(parent).unwrap_or_else(|| {
            let folder = self.follow(parent, links);
            self.folders.insert(parent.to_owned(), folder.clone());
            folder
        });
        if last == Component::ParentDir {
            real.pop();
            return real;
        }
        let link = self.link(&real.join(last)).filter(|_| links < MAX_LINKS);
        link.map_or_else(|| real.join(last), |target| self.follow(&real.join(target), links + 1))
    }
}

/// Whether the engines keep the file for themselves, so that it is no part of a change.
fn is_working_file(way: &Path) -> bool {
    paths::name(way).as_str().contains(".tfstate")
        || !way.iter().all(|name| is_walked(&name.to_string_lossy(), Ignored::Include))
}

impl Store for Earlier {
    fn list(&self, folder: &Path) -> Result<Vec<(FileName, bool)>, Failure> {
        let folder = self.resolve(folder);
        let own =
            self.below(&folder).filter(|(path, entry)| path.parent() == Some(&folder) && **entry != Entry::Absent);
        let mut names: Vec<_> = own.map(|(path, entry)| (paths::name(path), matches!(entry, Entry::Link(_)))).collect();
        match Disk.list(&folder) {
            Ok(stored) => {
                names.extend(
                    stored.into_iter().filter(|(name, _)| !self.entries.contains_key(&folder.join(name.as_str()))),
                );
            }
            Err(failure) if names.is_empty() => return Err(failure),
            Err(_) => {}
        }
        Ok(names)
    }

    fn read(&self, path: &Path) -> Result<Arc<str>, Failure> {
        let real = self.resolve(path);
        match self.entries.get(&real) {
            // What `init` has downloaded is of one version, and would pass for both.
            None if real.ends_with(".terraform/modules/modules.json") => {
                Err(Failure::new(path, "this file is left aside"))
            }
            None => disk::read(&real),
            Some(Entry::File(bytes)) => disk::decode(path, bytes),
            Some(_) => Err(Failure::new(path, "the earlier version of this file cannot be read")),
        }
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        self.follow(path, 0)
    }

    fn is_link(&self, path: &Path) -> bool {
        self.link(path).is_some()
    }

    fn walk(&self, repository: &Path, ignored: Ignored) -> Vec<(PathBuf, bool)> {
        let mut files = Disk.walk(repository, ignored);
        files.retain(|(path, _)| !self.entries.contains_key(path));
        let is_met = |path: &Path| {
            let way = path.strip_prefix(repository).unwrap_or(path);
            way.iter().all(|name| is_walked(&name.to_string_lossy(), ignored))
        };
        let own = self.below(repository).filter(|(path, entry)| **entry != Entry::Absent && is_met(path));
        files.extend(own.map(|(path, entry)| (path.clone(), matches!(entry, Entry::Link(_)))));
        files
    }
}
