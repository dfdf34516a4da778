//! The files as the disk holds them.

use std::cell::RefCell;
use std::ffi::OsString;
use std::fs::{self, FileType};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::store::{Ignored, Store};
use super::walk::Walk;
use super::{Failure, paths};
use crate::syntax::{FileKind, FileName};
use crate::text::{Excerpt, Span};

/// Real modules stay far below this, and a tree takes many times its source.
const MAX_FILE_BYTES: u64 = 8 << 20;

pub(crate) struct Disk;

impl Store for Disk {
    fn list(&self, folder: &Path) -> Result<Vec<(FileName, bool)>, Failure> {
        listing(folder, &entries(folder).map_err(|error| Failure::io(folder, "read this folder", &error))?)
    }

    fn read(&self, path: &Path) -> Result<Arc<str>, Failure> {
        read(path)
    }

    fn read_plain(&self, path: &Path, test: &dyn Fn(&[u8]) -> bool) -> Option<Arc<str>> {
        let text =
            |bytes: &[u8]| (bytes.len() as u64 <= MAX_FILE_BYTES && test(bytes)).then(|| decode(path, bytes).ok())?;
        with_bytes(open(path).ok()?, MAX_FILE_BYTES + 1, text).ok()?
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        paths::real(path)
    }

    fn resolve_folder(&self, path: &Path) -> PathBuf {
        if path.is_dir() { paths::real(path) } else { paths::cleaned(path) }
    }

    fn is_link(&self, path: &Path) -> bool {
        path.is_symlink()
    }

    fn walk(&self, repository: &Path, ignored: Ignored) -> Vec<(PathBuf, bool)> {
        if repository.exists() && !repository.is_dir() {
            return vec![(repository.to_owned(), repository.is_symlink())];
        }
        let walk = Walk { names: ignored, honours_gitignore: ignored == Ignored::Skip, seeks_modules: false };
        walk.on_own_threads(repository).into_files().collect()
    }
}

pub(super) fn entries(folder: &Path) -> io::Result<Vec<(OsString, FileType)>> {
    let mut entries = Vec::with_capacity(16);
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        entries.extend(entry.file_type().map(|kind| (entry.file_name(), kind)));
    }
    Ok(entries)
}

/// What [`Store::list`] makes of a folder's entries.
pub(super) fn listing(folder: &Path, entries: &[(OsString, FileType)]) -> Result<Vec<(FileName, bool)>, Failure> {
    let mut files = Vec::with_capacity(entries.len());
    for (stored, kind) in entries.iter().filter(|(_, kind)| !kind.is_dir()) {
        let name = FileName::new(&stored.to_string_lossy());
        if stored != name.as_str() && name.kind() != FileKind::Template {
            return Err(
                Failure::new(&folder.join(stored), "the name of this file is not UTF-8").help("rename the file")
            );
        }
        files.push((name, kind.is_symlink()));
    }
    Ok(files)
}

pub(crate) fn read(path: &Path) -> Result<Arc<str>, Failure> {
    let fail = |error| Failure::io(path, "read this file", &error);
    let file = open(path).map_err(fail)?;
    let metadata = file.metadata().map_err(fail)?;
    // Reading a pipe or a device would never end.
    if !metadata.is_file() {
        return Err(Failure::new(path, "this is not a regular file"));
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(Failure::new(path, format!("the file is larger than {} MiB", MAX_FILE_BYTES >> 20)));
    }
    with_bytes(file, metadata.len(), |bytes| decode(path, bytes)).map_err(fail)?
}

fn open(path: &Path) -> io::Result<fs::File> {
    let mut options = fs::File::options();
    // Opening a pipe would wait for its writer.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK | libc::O_NOCTTY);
    options.read(true).open(path)
}

fn with_bytes<T>(file: fs::File, limit: u64, work: impl FnOnce(&[u8]) -> T) -> io::Result<T> {
    thread_local! {
        /// One buffer stays in the processor's cache, as a new one for each file would not.
        static BYTES: RefCell<Vec<u8>> = RefCell::new(Vec::with_capacity(64 << 10));
    }
    BYTES.with_borrow_mut(|bytes| {
        bytes.clear();
        file.take(limit).read_to_end(bytes).map(|_| work(bytes))
    })
}

pub(super) fn decode(path: &Path, bytes: &[u8]) -> Result<Arc<str>, Failure> {
    str::from_utf8(bytes).map(Arc::from).map_err(|error| {
        let valid = error.valid_up_to();
        let excerpt = Excerpt::new(&String::from_utf8_lossy(&bytes[..valid]), Span::empty(valid));
        Failure {
            excerpt: Some(excerpt),
            ..Failure::new(path, "this is not UTF-8 text").help("save the file as UTF-8")
        }
    })
}

/// A file that the user names in an argument. It may be large, or a pipe as in `<(terraform state pull)`.
pub(crate) fn read_argument(path: &Path) -> io::Result<Vec<u8>> {
    const MAX_BYTES: u64 = 1 << 30;
    let mut bytes = Vec::new();
    match fs::File::open(path)?.take(MAX_BYTES).read_to_end(&mut bytes)? as u64 {
        MAX_BYTES => Err(io::Error::other("the file is larger than 1 GiB")),
        _ => Ok(bytes),
    }
}
