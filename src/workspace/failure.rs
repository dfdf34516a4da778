//! What went wrong with a file or a folder.

use std::path::{Path, PathBuf};

use crate::text::Excerpt;

/// The input or the system failed, or a rewrite failed its proof.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Failure {
    pub path: PathBuf,
    pub excerpt: Option<Excerpt>,
    pub message: String,
    pub help: Option<String>,
}

impl Failure {
    pub fn new(path: &Path, message: impl Into<String>) -> Self {
        Failure { path: path.to_owned(), excerpt: None, message: message.into(), help: None }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Failure { help: Some(help.into()), ..self }
    }

    pub fn io(path: &Path, action: &str, error: &std::io::Error) -> Self {
        Failure::new(path, format!("cannot {action}: {error}"))
    }
}
