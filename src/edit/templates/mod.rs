//! The text that a string, a template or a file renders, and the calls that read one.

mod atoms;
mod calls;
pub(crate) mod json;

pub(crate) use atoms::{Atoms, Piece};
pub(crate) use calls::{FileCall, file_calls, template_file_sources};
