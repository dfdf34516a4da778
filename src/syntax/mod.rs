//! A module's files, parsed into trees of spans. Knows HCL, and which files the engines read,
//! but not what a reference means.
//!
//! A file goes through `scan` (tokens), `mask` (a copy that hcl-edit reads correctly) and `lower`
//! (hcl-edit's tree into ours). `quick` is a short cut for everyday code. Trees are never printed:
//! text is copied by span.

mod comments;
mod compare;
mod error;
mod expr;
mod file;
pub(crate) mod json;
mod lower;
mod mask;
mod module;
mod name;
mod quick;
mod scan;
mod strings;
#[cfg(test)]
mod tests;
mod tree;
mod view;
mod visit;

pub(crate) use comments::{Comment, Gap, Line, Lines};
pub(crate) use error::SyntaxError;
pub(crate) use expr::{Directive, Expr, ExprKind, For, Part, Step};
pub(crate) use file::File;
pub(crate) use module::{Importer, Module, Readers};
pub(crate) use name::{FileKind, FileName};
#[cfg(any(test, fuzzing))]
pub(crate) use quick::check_agreement;
pub(crate) use scan::{Token, TokenKind, scan};
pub(crate) use strings::{is_identifier, normalized, quote, unescape};
pub(crate) use tree::{Attribute, Block, Body, Item};
pub(crate) use visit::{Slot, Visit, binders};
