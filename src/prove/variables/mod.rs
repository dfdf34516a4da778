//! Proves the repairs to variables.

use super::Verdict;
use crate::intent::variables::Claim;
use crate::syntax::Module;

pub(super) fn prove(_before: &Module, _after: &Module, claims: &[&Claim]) -> Verdict {
    Err(format!("there is no proof for {claims:?}"))
}
