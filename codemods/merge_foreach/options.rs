//! What the user has asked for.

use crate::edit::Pattern;
use crate::syntax::FileName;

#[derive(Default)]
pub(crate) struct MergeForeach {
    pub selection: Selection,
    pub name: Option<String>,
    /// In the order of the named members.
    pub keys: Vec<String>,
    pub short_keys: bool,
    pub tidy: bool,
    pub with_followers: bool,
    /// Whether the user can choose the name and the keys, which is not so inside another command.
    pub is_command: bool,
    pub moved_file: Option<FileName>,
}

#[derive(Default)]
pub(crate) enum Selection {
    /// The families that a reviewer would welcome as one block.
    #[default]
    Runs,
    /// Every group that is safe.
    All,
    /// One group for each list.
    Members(Vec<Vec<Pattern>>),
    /// One group for each type among the addresses.
    Only(Vec<Pattern>),
}

pub(crate) const NAME: &str = "merge-foreach";
