//! The paths that `--exclude` keeps out of a run.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

#[derive(Clone, Default)]
pub(crate) struct Excludes {
    globs: GlobSet,
    /// The folder of the file that lists them, at which a glob may also start.
    pub home: Option<PathBuf>,
}

impl Excludes {
    /// As in `.gitignore`: a glob with no slash matches at any depth, and a folder takes in all
    /// that is below it.
    pub fn new(globs: &[String]) -> Result<Self, globset::Error> {
        let mut set = GlobSetBuilder::new();
        for glob in globs {
            let depth = if glob.trim_end_matches('/').contains('/') { "" } else { "**/" };
            let glob = glob.trim_start_matches("./").trim_end_matches('/');
            for below in ["", "/**"] {
                set.add(GlobBuilder::new(&format!("{depth}{glob}{below}")).literal_separator(true).build()?);
            }
        }
        Ok(Excludes { globs: set.build()?, home: None })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.globs.is_empty()
    }

    /// A glob may start at any of the `bases`.
    pub(super) fn cover(&self, path: &Path, bases: [&Path; 3]) -> bool {
        let mut ways = bases.into_iter().chain(self.home.as_deref()).filter_map(|base| path.strip_prefix(base).ok());
        !self.globs.is_empty() && ways.any(|way| self.globs.is_match(way))
    }
}
