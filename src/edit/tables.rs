//! A local that maps each key of a block to something that the key no longer tells.

use super::layout::aligned;
use super::{Context, object_key};
use crate::model::{Address, Declaration, Kind};
use crate::syntax::FileName;
use crate::text::Edit;

pub(crate) struct Table {
    name: String,
    /// Each key with the code of its value.
    entries: Vec<(String, String)>,
}

/// Names that say nothing of a block.
const PLACEHOLDERS: [&str; 4] = ["this", "main", "default", "example"];

impl Table {
    /// Named after the block and the `purpose`, as in `subnet_index`.
    pub fn new(context: &Context, block: Address, purpose: &str, entries: Vec<(String, String)>) -> Table {
        let kind = block.type_name.split_once('_').map(|(_, kind)| kind);
        let stem = kind.filter(|_| PLACEHOLDERS.contains(&block.name)).unwrap_or(block.name).replace('-', "_");
        let numbered = (2..).map(|number| format!("{stem}_{purpose}_{number}"));
        let mut names = std::iter::once(format!("{stem}_{purpose}")).chain(numbered);
        let name = names.find(|name| !context.is_taken(Address::untyped(Kind::Local, name))).unwrap_or_default();
        Table { name, entries }
    }

    pub fn address(&self) -> String {
        format!("local.{}", self.name)
    }

    /// One `locals` block for all the tables, if there are any.
    pub fn declare(tables: &[&Table], context: &Context, block: &Declaration) -> Option<(FileName, Edit)> {
        let definitions = tables.iter().map(|table| {
            let lines = table.entries.iter().map(|(key, value)| format!("{} = {value}\n", object_key(key)));
            format!("{} = {{\n{}}}\n", table.name, lines.collect::<String>())
        });
        let code = format!("locals {{\n{}}}", definitions.collect::<String>());
        (!tables.is_empty())
            .then(|| context.insert_above(block, &aligned(&context.style(block.file).indented(&code, 0))))
    }
}
