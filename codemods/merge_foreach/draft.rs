//! A group on its way to a merge: what was asked for, and what the checks have found.

use foldhash::HashMap;

use super::member::{Member, Row};
use super::table::Table;
use crate::edit::Finding;
use crate::model::{Address, Kind};
use crate::syntax::FileName;

/// What the user has said about one group.
#[derive(Clone, Default)]
pub(super) struct Request<'a> {
    pub name: Option<String>,
    /// By member, from `--keys`.
    pub member_keys: HashMap<Address<'a>, String>,
    /// By instance, as typed at the prompt of `-i`.
    pub keys: Option<Vec<String>>,
    pub is_edited: bool,
    pub is_tidy: bool,
    pub takes_parents_keys: bool,
    pub must_be_shorter: bool,
    /// The files in which the user named a block.
    pub files: Vec<&'a FileName>,
}

/// A group that has passed every check but those of its references.
pub(super) struct Group<'g, 'a> {
    pub members: &'g [&'g Member<'a>],
    pub name: String,
    /// One for each instance, member by member.
    pub keys: &'g [String],
    pub rows: Vec<Row<'g>>,
    pub table: Table,
    /// The blocks that it reads by its own keys, and that have just those keys.
    pub parents: Vec<Parent>,
    pub caveats: Vec<Finding>,
    pub is_tidy: bool,
}

impl Group<'_, '_> {
    /// The fingerprints of the members' conditions: one if they agree.
    pub fn guards(&self) -> Vec<String> {
        let mut guards: Vec<_> = self.members.iter().filter_map(|member| Some(member.guard()?.fingerprint())).collect();
        guards.dedup();
        guards
    }
}

/// A block with `for_each` whose keys are known, in the module or about to be.
#[derive(Clone)]
pub(super) struct Parent {
    pub address: String,
    pub keys: Vec<String>,
    /// The fingerprints of the conditions under which it has its instances.
    pub guards: Vec<String>,
}

impl Parent {
    pub fn name(&self) -> &str {
        self.address.rsplit('.').next().unwrap_or_default()
    }

    pub fn kind(&self) -> Option<Kind> {
        Address::parse(&self.address).map(|address| address.kind)
    }
}
