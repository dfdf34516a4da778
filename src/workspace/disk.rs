//! The files as the disk holds them.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use ignore::WalkState;

use super::store::{Ignored, Store};
use super::{Failure, paths};
use crate::syntax::{FileKind, FileName};
use crate::text::{Excerpt, Span};

/// Real modules stay far below this, and a tree takes many times its source.
const MAX_FILE_BYTES: u64 = 8 << 20;

/// Workflows and their settings live under these names.
const HIDDEN: [&str; 8] = [".env", ".envrc", ".github", ".gitlab", ".gitlab-ci.yml", ".circleci", ".buildkite", ".ci"];

pub(crate) struct Disk;

impl Store for Disk {
    fn list(&self, folder: &Path) -> Result<Vec<(FileName, bool)>, Failure> {
        let (mut files, fail) = (Vec::new(), |error| Failure::io(folder, "read this folder", &error));
        for entry in fs::read_dir(folder).map_err(fail)? {
            let entry = entry.map_err(fail)?;
            let Some(kind) = entry.file_type().ok().filter(|kind| !kind.is_dir()) else { continue };
            let stored = entry.file_name();
            let name = FileName::new(&stored.to_string_lossy());
            if stored != name.as_str() && name.kind() != FileKind::Template {
                return Err(Failure::new(&entry.path(), "the name of this file is not UTF-8").help("rename the file"));
            }
            files.push((name, kind.is_symlink()));
        }
        Ok(files)
    }

    fn read(&self, path: &Path) -> Result<Arc<str>, Failure> {
        read(path)
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        paths::real(path)
    }

    fn is_link(&self, path: &Path) -> bool {
        path.is_symlink()
    }

    fn walk(&self, repository: &Path, ignored: Ignored) -> Vec<(PathBuf, bool)> {
        Walked::new(repository, ignored, false).files.into_values().flatten().collect()
    }
}

/// What one walk from a folder finds, also in the repositories below it.
#[derive(Default)]
pub(crate) struct Walked {
    /// By folder, each with whether it is a link.
    pub files: HashMap<OsString, Vec<(PathBuf, bool)>>,
    pub git_roots: Vec<PathBuf>,
    pub errors: BTreeSet<String>,
}

impl Walked {
    /// Meets what [`Store::walk`] does with [`Ignored::Skip`], and goes on into other repositories.
    pub fn from(root: &Path) -> Self {
        Walked::new(root, Ignored::Skip, true)
    }

    /// Walks on all threads, and so in no order.
    fn new(root: &Path, ignored: Ignored, enters_repositories: bool) -> Self {
        let (all, mut walk) = (Mutex::new(Walked::default()), paths::walk(root));
        let found = || all.lock().unwrap_or_else(PoisonError::into_inner);
        if ignored == Ignored::Include {
            walk.standard_filters(false);
        }
        walk.hidden(false).filter_entry(move |entry| is_walked(&entry.file_name().to_string_lossy(), ignored));
        walk.threads(rayon::current_num_threads()).build_parallel().run(|| {
            Box::new(|entry| {
                match entry {
                    Ok(entry) if !entry.file_type().is_some_and(|kind| kind.is_dir()) => {
                        let (folder, is_link) = (entry.path().parent().unwrap_or(root).into(), entry.path_is_symlink());
                        found().files.entry(folder).or_default().push((entry.into_path(), is_link));
                    }
                    Ok(entry) if !paths::is_git_root(entry.path()) => {}
                    Ok(entry) if entry.depth() > 0 && !enters_repositories => return WalkState::Skip,
                    Ok(entry) => found().git_roots.push(entry.into_path()),
                    Err(error) => _ = found().errors.insert(error.to_string()),
                }
                WalkState::Continue
            })
        });
        all.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether a walk takes in a file or a folder of this name.
pub(super) fn is_walked(name: &str, ignored: Ignored) -> bool {
    match ignored {
        Ignored::Skip => !name.starts_with('.') || HIDDEN.contains(&name),
        Ignored::Include => !matches!(name, ".git" | ".terraform" | ".terragrunt-cache" | "node_modules"),
    }
}

pub(crate) fn read(path: &Path) -> Result<Arc<str>, Failure> {
    let fail = |error| Failure::io(path, "read this file", &error);
    let mut options = fs::File::options();
    // Opening a pipe would wait for its writer.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK | libc::O_NOCTTY);
    let file = options.read(true).open(path).map_err(fail)?;
    let metadata = file.metadata().map_err(fail)?;
    // Reading a pipe or a device would never end.
    if !metadata.is_file() {
        return Err(Failure::new(path, "this is not a regular file"));
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(Failure::new(path, format!("the file is larger than {} MiB", MAX_FILE_BYTES >> 20)));
    }
    thread_local! {
        /// One buffer stays in the processor's cache, as a new one for each file would not.
        static BYTES: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    }
    BYTES.with_borrow_mut(|bytes| {
        bytes.clear();
        bytes.reserve(metadata.len() as usize);
        file.take(metadata.len()).read_to_end(bytes).map_err(fail)?;
        decode(path, bytes)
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
pub(crate) fn read_argument(path: &Path) -> std::io::Result<Vec<u8>> {
    const MAX_BYTES: u64 = 1 << 30;
    let mut bytes = Vec::new();
    match fs::File::open(path)?.take(MAX_BYTES).read_to_end(&mut bytes)? as u64 {
        MAX_BYTES => Err(std::io::Error::other("the file is larger than 1 GiB")),
        _ => Ok(bytes),
    }
}
