//! Makes a write of several files safe to interrupt.
//!
//! No order of renames is safe for every rewrite: a file may lose a block whose `moved` block is in
//! another. So while the files are renamed into place, each of their modules holds a journal. It is
//! a `.tf` file that no engine can parse, and it tells the next run how to finish.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use tempfile::TempPath;
use xxhash_rust::xxh3::xxh3_64;

use super::staging;
use crate::engine::Change;
use crate::syntax::FileKind;
use crate::workspace::{self, Failure, JOURNAL, paths};

pub(super) const WARNING: &str = "tf-mod was interrupted while it wrote this module. Run it again to finish.\n";

/// A file in each module. The first lists the entries, and is made first and removed last.
pub(super) struct Journal(Vec<PathBuf>);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Content {
    Entries(Vec<Entry>),
    /// The way to the folder whose journal has them.
    Elsewhere(String),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    /// From the journal's folder.
    pub path: String,
    /// The file beside it that holds its next text. `None` to delete it.
    pub staged: Option<String>,
    pub before: Digest,
    pub after: Digest,
}

/// Tells whether a file has a certain text, or is absent.
#[derive(Serialize, Deserialize, PartialEq)]
#[serde(untagged)]
pub(super) enum Digest {
    /// Release 0.1.0 wrote the standard library's hash, whose definition may change.
    Standard(u64),
    /// The 64 bits of XXH3, in hexadecimal.
    Xxh3(Option<String>),
}

impl Journal {
    /// One file is replaced by one rename, and needs none.
    pub fn of(files: &[&Path]) -> Journal {
        let configuration = files.iter().filter(|path| files.len() > 1 && paths::kind(path) == FileKind::Configuration);
        let journals: BTreeSet<_> = configuration.map(|path| path.with_file_name(JOURNAL)).collect();
        Journal(journals.into_iter().collect())
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(PathBuf::as_path)
    }

    /// A run may have been killed here since this one read the modules.
    pub fn check_is_new(&self) -> Result<(), Failure> {
        let Some(other) = self.files().find(|path| path.exists()) else { return Ok(()) };
        Err(Failure::new(other, "another run was interrupted while it wrote this module").help("run again"))
    }

    pub fn begin(&self, changes: &[&Change], staged: &[Option<TempPath>]) -> io::Result<()> {
        let Some(first) = self.0.first().and_then(|path| path.parent()) else { return Ok(()) };
        let entry = |(change, staged): (&&Change, &Option<TempPath>)| Entry {
            path: paths::relative(&change.path, first),
            staged: staged.as_ref().map(|path| paths::name(path).to_string()),
            before: Digest::of(change.before.as_deref()),
            after: Digest::of(change.after.as_deref()),
        };
        let written = self.files().try_for_each(|path| {
            let content = match path.parent().filter(|folder| *folder != first) {
                Some(folder) => Content::Elsewhere(paths::relative(first, folder)),
                None => Content::Entries(changes.iter().zip(staged).map(entry).collect()),
            };
            staging::replace(path, &format!("{WARNING}{}\n", serde_json::to_string(&content)?))
        });
        written.or_else(|error| self.end().and(Err(error)))
    }

    pub fn end(&self) -> io::Result<()> {
        self.0.iter().rev().filter(|path| path.exists()).try_for_each(fs::remove_file)
    }
}

impl Content {
    pub fn read(journal: &Path) -> Option<Content> {
        serde_json::from_str(workspace::read(journal).ok()?.strip_prefix(WARNING)?).ok()
    }
}

impl Digest {
    fn of(text: Option<&str>) -> Digest {
        Digest::Xxh3(text.map(|text| format!("{:016x}", xxh3_64(text.as_bytes()))))
    }

    pub fn fits(&self, file: &Path) -> bool {
        let text = workspace::read(file).ok();
        let Digest::Standard(digest) = self else { return *self == Digest::of(text.as_deref()) };
        let mut hasher = DefaultHasher::new();
        text.as_deref().hash(&mut hasher);
        hasher.finish() == *digest
    }
}

#[test]
fn a_digest_is_the_published_xxh3() {
    let digests = serde_json::to_string(&[Some(""), None].map(Digest::of)).unwrap();
    assert_eq!(digests, r#"["2d06800538d394c2",null]"#);
}
