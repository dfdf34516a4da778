//! The call that is inlined, and its module.

use super::names::Names;
use crate::edit::Context;
use crate::eval::Frame;
use crate::model::{Declaration, Index};

/// A call with one instance, and its module.
pub(super) struct Inlining<'c, 'a> {
    pub context: &'c Context<'a>,
    pub call: Declaration<'a>,
    pub callee: &'a Index<'a>,
    /// The module as this call makes it.
    pub frame: &'a Frame<'a>,
    pub names: Names<'a>,
}

/// Whether a top-level block of this kind is about the module as such.
pub(super) fn stays_behind(keyword: &str) -> bool {
    matches!(keyword, "variable" | "output" | "provider" | "terraform")
}
