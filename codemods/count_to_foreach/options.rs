//! What the user has asked for.

use std::path::PathBuf;

use crate::edit::Pattern;
use crate::model::State;
use crate::syntax::FileName;

pub(crate) struct CountToForeach {
    /// Empty unless every `--only` is an exact address.
    pub named: Vec<Pattern>,
    /// Absolute paths, the last of which wins.
    pub var_files: Vec<PathBuf>,
    /// The attribute that keys a list of objects.
    pub key: Option<String>,
    pub states: Vec<State>,
    pub moved_file: Option<FileName>,
}
