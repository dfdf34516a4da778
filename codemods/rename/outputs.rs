//! The places that read an output.

use crate::edit::{Code, Finding};
use crate::model::OutputReads;
use crate::syntax::File;
use crate::text::Span;

/// Where callers, tests, Stacks and Terragrunt units spell the output's name.
pub(super) fn uses<'a>(reads: &OutputReads<'a>, output: &str) -> Result<Vec<(&'a File, Span)>, Finding> {
    if let Some((file, span)) = reads.whole {
        let message =
            format!("this stands for all of the module's outputs, so `{output}` cannot be followed through it");
        return Err(Finding::at(Code::WHOLE_MODULE_READ, file, span, message).help("name the outputs here first"));
    }
    if let Some(read) = reads.of(output).iter().find(|read| !read.is_certain) {
        let message = format!("this may mean output.{output} of this module, of another, or of a pinned copy");
        return Err(Finding::at(Code::UNSURE_READER, read.file, read.name, message)
            .help("make the path that leads here a plain local one, or rename the output by hand"));
    }
    Ok(reads.of(output).iter().map(|read| (read.file, read.name)).collect())
}
