//! The claims of the repairs to variables.

#[derive(Clone, Debug)]
pub(crate) enum Claim {}
