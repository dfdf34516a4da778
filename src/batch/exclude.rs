//! The paths that `--exclude` keeps out of a run.

use std::path::Path;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

#[derive(Clone, Default)]
pub(crate) struct Excludes(GlobSet);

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
        set.build().map(Excludes)
    }

    /// A glob may start at any of the `bases`.
    pub(super) fn cover(&self, path: &Path, bases: [&Path; 3]) -> bool {
        !self.0.is_empty()
            && bases.iter().filter_map(|base| path.strip_prefix(base).ok()).any(|way| self.0.is_match(way))
    }
}
