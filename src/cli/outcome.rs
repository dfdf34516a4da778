//! How a command ends.

use std::io;

/// The exit codes, which are a promise to users' scripts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Exit {
    Finished = 0,
    /// `--check` found changes, `diagnose`, `prove` or `verify` found a problem, or a named request was declined.
    Found = 1,
    Failed = 2,
}

/// Why a command could not start or go on.
#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Plan(#[from] crate::plan_file::Error),
    #[error(transparent)]
    Glob(#[from] globset::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}
