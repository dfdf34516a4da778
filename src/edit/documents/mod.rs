//! What the repairs to documents have in common.

mod atoms;
mod calls;
pub(crate) mod json;
mod request;
mod round;
mod values;

pub(crate) use atoms::{Atoms, Piece};
pub(crate) use calls::{FileCall, file_calls, template_file_sources};
pub(crate) use request::{Request, check_modern};
pub(crate) use round::{Round, margin, realigned, rewrite_of};
pub(crate) use values::local_value;
