//! The locals that go between old keys and new ones. Each is declared only if something reads it.

use std::cell::OnceCell;

use super::mapping::Mapping;
use crate::edit::{Context, Table};
use crate::model::Declaration;
use crate::syntax::{FileName, quote};
use crate::text::Edit;

pub(super) struct Tables<'t, 'a> {
    pub context: &'t Context<'a>,
    pub block: &'t Declaration<'a>,
    pub mapping: &'t Mapping,
    pub old: OnceCell<Table>,
    pub new: OnceCell<Table>,
}

impl Tables<'_, '_> {
    /// Code for the old key of the instance whose key is `key`.
    pub fn old_key(&self, key: &str) -> String {
        let entries = || self.mapping.changes().map(|(old, new)| (new.clone(), quote(old))).collect();
        lookup(self.old.get_or_init(|| Table::new(self.context, self.block.address, "old_keys", entries())), key)
    }

    /// Code for the key of the instance whose key was `key`.
    pub fn new_key(&self, key: &str) -> String {
        let entries = || self.mapping.changes().map(|(old, new)| (old.clone(), quote(new))).collect();
        lookup(self.new.get_or_init(|| Table::new(self.context, self.block.address, "new_keys", entries())), key)
    }

    pub fn declarations(&self) -> Option<(FileName, Edit)> {
        let tables: Vec<_> = self.new.get().into_iter().chain(self.old.get()).collect();
        Table::declare(&tables, self.context, self.block)
    }
}

fn lookup(table: &Table, key: &str) -> String {
    format!("lookup({}, {key}, {key})", table.address())
}
