//! What the user lets a codemod choose and change in one module.

use std::collections::BTreeSet;

use super::Pattern;
use crate::model::Address;
use crate::syntax::FileName;

pub(crate) struct Environment<'a> {
    /// The module's folder, as the user would type it.
    pub path: String,
    /// The files that the paths on the command line take in; `None` for all.
    pub chosen: Option<&'a [FileName]>,
    /// Empty to allow any address.
    pub only: &'a [Pattern],
    /// The addresses of the blocks whose rewrite the user or the prover has said no to.
    pub refused: BTreeSet<String>,
    pub allows_unsafe: bool,
    pub excludes: &'a dyn Fn(&FileName) -> bool,
    /// Whether a symbolic link ties the file to a place where the same edit would not be right.
    pub shares: &'a dyn Fn(&FileName) -> bool,
}

impl Environment<'_> {
    pub fn is_chosen(&self, file: &FileName) -> bool {
        self.chosen.is_none_or(|chosen| chosen.contains(file))
    }

    /// Whether the address may be a candidate.
    pub fn is_wanted(&self, address: Address) -> bool {
        (self.only.is_empty() || self.only.iter().any(|pattern| pattern.matches(address)))
            && (self.refused.is_empty() || !self.refused.contains(&address.to_string()))
    }

    pub fn is_excluded(&self, file: &FileName) -> bool {
        (self.excludes)(file)
    }
}
