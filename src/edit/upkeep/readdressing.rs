//! What a run has done to a module's addresses.

use std::collections::BTreeSet;

use super::super::Move;
use crate::model::Declaration;

/// What a run has done to a module's addresses.
pub(crate) struct Readdressing<'r> {
    /// In the order they were made.
    pub moves: Vec<&'r Move>,
    /// The addresses that were declared before the run, and are not now.
    pub gone: BTreeSet<String>,
    pub new_calls: Vec<Declaration<'r>>,
}
