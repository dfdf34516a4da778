//! A line in another module.

use std::path::{Path, PathBuf};

use crate::syntax::File;
use crate::text::{Excerpt, Span};

/// A line in another module.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub path: PathBuf,
    pub excerpt: Excerpt,
}

impl Site {
    pub(super) fn new(folder: &Path, file: &File, span: Span) -> Site {
        Site { path: folder.join(file.name.as_str()), excerpt: file.excerpt(span) }
    }
}
