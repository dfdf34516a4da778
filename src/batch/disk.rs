//! Reads files as they will be once the changes planned so far are written.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use quick_cache::Weighter;
use quick_cache::sync::Cache;

use super::write::journal;
use super::{Change, Failure, discover};
use crate::syntax::{File, FileKind, FileName, Module};
use crate::text::{Excerpt, Span};

/// Real modules stay far below this, and a tree takes some twenty times its source.
const MAX_FILE_BYTES: u64 = 8 << 20;

/// How much source stays parsed. A module is read for its own sake, as a caller and as a callee,
/// and the three mostly fall close together.
const PARSED_BYTES: u64 = 2 << 20;

/// How much text waits between a repository's survey and its parsing, to be read only once.
const SURVEYED_BYTES: u64 = 16 << 20;

pub(super) struct Disk {
    pub changes: BTreeMap<PathBuf, Change>,
    // A string hashes faster than a path.
    parsed: Cache<(OsString, FileName), Arc<File>, BySize>,
    surveyed: Cache<OsString, Arc<str>, BySize>,
}

#[derive(Clone)]
struct BySize;

impl<Key> Weighter<Key, Arc<File>> for BySize {
    fn weight(&self, key: &Key, file: &Arc<File>) -> u64 {
        self.weight(key, &file.source)
    }
}

impl<Key> Weighter<Key, Arc<str>> for BySize {
    fn weight(&self, _: &Key, text: &Arc<str>) -> u64 {
        text.len() as u64 + 256
    }
}

impl Default for Disk {
    fn default() -> Self {
        Disk {
            changes: BTreeMap::new(),
            parsed: Cache::with_weighter(2048, PARSED_BYTES, BySize),
            surveyed: Cache::with_weighter(8192, SURVEYED_BYTES, BySize),
        }
    }
}

impl Disk {
    pub fn into_changes(self) -> impl Iterator<Item = Change> {
        // Freeing the trees node by node would only delay the end of the process.
        std::mem::forget(self.parsed);
        self.changes.into_values()
    }

    /// The module in `folder`. `prefix` is the way there from the module being rewritten.
    pub fn module(&self, folder: &Path, prefix: &str) -> Result<Module, Failure> {
        let mut module = Module::default();
        let names = self.list(folder, FileKind::Configuration)?;
        if names.contains(&FileName::new(journal::NAME)) {
            return Err(journal::found(&folder.join(journal::NAME)));
        }
        for name in names {
            module.put(self.parse(&folder.join(name.as_str()), FileName::new(&format!("{prefix}{name}")))?);
        }
        Ok(module)
    }

    /// The files of one kind in a folder, whether or not git ignores them.
    pub fn list(&self, folder: &Path, kind: FileKind) -> Result<Vec<FileName>, Failure> {
        let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let entries = entries.map_err(|error| Failure::io(folder, "read this folder", &error))?;
        let stored =
            entries.iter().filter(|entry| entry.file_type().is_ok_and(|it| !it.is_dir())).map(fs::DirEntry::path);
        let below = self.changes.range(folder.to_owned()..).take_while(|(path, _)| path.starts_with(folder));
        let new = below
            .filter(|(path, change)| change.before.is_none() && path.parent() == Some(folder))
            .map(|(path, _)| path.clone());
        let kept = stored.chain(new).filter(|path| self.changes.get(path).is_none_or(|change| change.after.is_some()));
        let mut names: Vec<_> = kept.map(|path| discover::name(&path)).filter(|name| name.kind() == kind).collect();
        names.sort();
        Ok(names)
    }

    pub fn parse(&self, path: &Path, name: FileName) -> Result<Arc<File>, Failure> {
        let parse = |text: Arc<str>| {
            File::parse(name.clone(), text.clone()).map(Arc::new).map_err(|error| Failure {
                excerpt: Some(Excerpt::new(&text, Span::empty(error.offset))),
                ..Failure::new(path, error.message).help("`terraform validate` may say more")
            })
        };
        match self.planned(path) {
            Some(text) => parse(text),
            None => self.parsed.get_or_insert_with(&(path.into(), name.clone()), || {
                parse(self.surveyed.remove(path.as_os_str()).map_or_else(|| read(path), |(_, text)| Ok(text))?)
            }),
        }
    }

    /// The stored text of a file that will soon be parsed.
    pub fn read_ahead(&self, path: &Path) -> Result<Arc<str>, Failure> {
        read(path).inspect(|text| self.surveyed.insert(path.into(), text.clone()))
    }

    fn planned(&self, path: &Path) -> Option<Arc<str>> {
        let by_link = || self.changes.get(&real(path));
        self.changes.get(path).or_else(|| (!self.changes.is_empty()).then(by_link)?)?.after.clone()
    }

    pub fn read(&self, path: &Path) -> Result<Arc<str>, Failure> {
        self.planned(path).map_or_else(|| read(path), Ok)
    }
}

pub(super) fn read(path: &Path) -> Result<Arc<str>, Failure> {
    let fail = |error| Failure::io(path, "read this file", &error);
    let metadata = fs::metadata(path).map_err(fail)?;
    // Reading a pipe or a device would never end.
    if !metadata.is_file() {
        return Err(Failure::new(path, "this is not a regular file"));
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(Failure::new(path, format!("the file is larger than {} MiB", MAX_FILE_BYTES >> 20)));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    fs::File::open(path).and_then(|file| file.take(metadata.len()).read_to_end(&mut bytes)).map_err(fail)?;
    String::from_utf8(bytes).map(Arc::from).map_err(|error| {
        let valid = error.utf8_error().valid_up_to();
        let excerpt = Excerpt::new(&String::from_utf8_lossy(&error.as_bytes()[..valid]), Span::empty(valid));
        Failure {
            excerpt: Some(excerpt),
            ..Failure::new(path, "this is not UTF-8 text").help("save the file as UTF-8")
        }
    })
}

/// The path with its links and `..` resolved. The file need not exist yet.
pub(super) fn real(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}
