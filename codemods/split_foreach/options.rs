//! What the user has asked for.

use crate::edit::Pattern;
use crate::syntax::FileName;

pub(crate) struct SplitForeach {
    /// Empty unless every `--only` is an exact address.
    pub named: Vec<Pattern>,
    /// Empty to take out all instances.
    pub keys: Vec<String>,
    pub moved_file: Option<FileName>,
}
