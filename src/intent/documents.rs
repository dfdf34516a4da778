//! The claims of the repairs to documents.

#[derive(Clone, Debug)]
pub(crate) enum Claim {}
