//! An address or a glob of addresses, as the user typed it.

use std::str::FromStr;

use globset::{Glob, GlobMatcher};

use crate::model::{Address, Index};

#[derive(Clone, Debug)]
pub(crate) struct Pattern(GlobMatcher);

impl Pattern {
    pub fn as_str(&self) -> &str {
        self.0.glob().glob()
    }

    pub fn is_exact(&self) -> bool {
        !self.as_str().contains(['*', '?', '[', '{'])
    }

    pub fn is_declared(&self, index: &Index) -> bool {
        index.declarations.iter().any(|declared| self.matches(declared.address))
    }

    pub fn matches(&self, address: Address) -> bool {
        match self.is_exact() {
            true => self.as_str().ends_with(address.name) && self.as_str() == address.to_string(),
            false => self.0.is_match(address.to_string()),
        }
    }
}

impl FromStr for Pattern {
    type Err = globset::Error;

    fn from_str(written: &str) -> Result<Self, Self::Err> {
        let written = written.trim();
        Ok(Pattern(Glob::new(written.strip_prefix("resource.").unwrap_or(written))?.compile_matcher()))
    }
}
