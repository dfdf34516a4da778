//! Proves the repairs to documents.

use super::Verdict;
use crate::intent::documents::Claim;
use crate::syntax::Module;

pub(super) fn prove(_before: &Module, _after: &Module, claims: &[&Claim]) -> Verdict {
    Err(format!("there is no proof for {claims:?}"))
}
