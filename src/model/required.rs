//! The entries of a module's `required_providers`.

use super::Index;
use crate::syntax::{Attribute, Block, Expr, ExprKind, File};

#[derive(Clone, Copy)]
pub(crate) struct RequiredProvider<'a> {
    pub file: &'a File,
    pub entry: &'a Attribute<'a>,
}

impl<'a> Index<'a> {
    /// The `required_providers` blocks, of which an engine takes one besides overrides.
    pub fn provider_lists(&self) -> impl Iterator<Item = (&'a File, &'a Block<'a>)> + use<'a> {
        self.settings_of("required_providers")
    }

    /// The blocks of one kind in the `terraform` blocks.
    pub fn settings_of(&self, kind: &'static str) -> impl Iterator<Item = (&'a File, &'a Block<'a>)> + use<'a> {
        let settings = self.module.blocks().filter(|(_, block)| block.kind == "terraform");
        settings.flat_map(move |(file, block)| block.body.blocks_of(kind).map(move |inner| (file, inner)))
    }

    /// Those of either engine, with those of override files.
    pub fn required_providers(&self) -> impl Iterator<Item = RequiredProvider<'a>> + use<'a> {
        self.provider_lists()
            .flat_map(|(file, list)| list.body.attributes().map(move |entry| RequiredProvider { file, entry }))
    }
}

impl<'a> RequiredProvider<'a> {
    pub fn name(&self) -> &'a str {
        self.entry.name
    }

    pub fn source(&self) -> Option<String> {
        self.entry.value.field(self.file.text(), "source")?.as_string(self.file.text())
    }

    /// In the older form, the entry is nothing else.
    pub fn written_version(&self) -> Option<&'a Expr<'a>> {
        let value = &self.entry.value;
        if matches!(value.kind, ExprKind::Object(_)) { value.field(self.file.text(), "version") } else { Some(value) }
    }

    pub fn version(&self) -> Option<String> {
        self.written_version()?.as_string(self.file.text())
    }
}
