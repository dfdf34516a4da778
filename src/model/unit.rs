//! A Terragrunt unit: its files, and where its module is.

use std::path::PathBuf;

use super::source::Lead;
use crate::syntax::File;

/// A folder with a `terragrunt.hcl`.
pub(super) struct Unit<'a> {
    pub folder: PathBuf,
    /// Those that it includes, then its own, whose settings win.
    pub files: Vec<&'a File>,
    /// Where its module is.
    pub lead: Lead,
    /// Whether Terragrunt downloads the module, so that a change here does not reach it yet.
    pub is_remote: bool,
    pub lacks_include: bool,
}
