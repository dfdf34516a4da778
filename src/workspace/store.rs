//! Where the files come from that nobody has edited.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::failure::Failure;
use crate::syntax::FileName;

/// Where the files come from that nobody has edited.
pub(crate) trait Store: Send + Sync {
    /// The names in a folder that are no folders, whether or not git ignores them, each with whether it is a link.
    fn list(&self, folder: &Path) -> Result<Vec<(FileName, bool)>, Failure>;

    fn read(&self, path: &Path) -> Result<Arc<str>, Failure>;

    /// For a file that is known to be a regular one. `None` unless it can be read, and its bytes pass the test.
    fn read_plain(&self, path: &Path, test: &dyn Fn(&[u8]) -> bool) -> Option<Arc<str>> {
        self.read(path).ok().filter(|text| test(text.as_bytes()))
    }

    /// The path with its links and `..` resolved. It need not exist.
    fn resolve(&self, path: &Path) -> PathBuf;

    /// As [`Store::resolve`], where only a folder matters. That is quicker to rule out.
    fn resolve_folder(&self, path: &Path) -> PathBuf {
        self.resolve(path)
    }

    fn is_link(&self, path: &Path) -> bool;

    /// The files of a repository, each with whether it is a link. One within it is no part of it.
    fn walk(&self, repository: &Path, ignored: Ignored) -> Vec<(PathBuf, bool)>;
}

/// What a walk does with the files that git ignores.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ignored {
    Skip,
    Include,
}
