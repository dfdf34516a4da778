//! The module that the blocks go into.

use std::path::PathBuf;

use foldhash::HashMap;

use crate::model::{Address, Declaration, Index};

/// The module that the blocks go into.
pub(crate) struct Receiver<'a> {
    /// That of the call.
    pub name: String,
    pub folder: PathBuf,
    /// The call and its module, unless both are new.
    pub existing: Option<(Declaration<'a>, &'a Index<'a>)>,
    /// The provider configurations that go by another name inside it.
    pub providers: Vec<(Address<'a>, Address<'a>)>,
    /// Its module, if the call is new and the module has a block for each member already.
    pub reused: Option<&'a Index<'a>>,
    /// Those blocks, by the members that they stand for.
    pub counterparts: HashMap<Address<'a>, Address<'a>>,
}

impl<'a> Receiver<'a> {
    pub fn new(name: &str, folder: PathBuf) -> Self {
        let (existing, providers, reused, counterparts) = Default::default();
        Receiver { name: name.to_owned(), folder, existing, providers, reused, counterparts }
    }

    /// The address that a member has inside.
    pub fn inside(&self, member: Address<'a>) -> Address<'a> {
        self.counterparts.get(&member).copied().unwrap_or(member)
    }
}
