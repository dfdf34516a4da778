//! A local that maps each key of a block to something that the key no longer tells.

use super::layout::aligned;
use super::{Context, object_key};
use crate::model::{Address, Declaration, Kind};
use crate::syntax::FileName;
use crate::text::{Edit, Span, content_start, line_end};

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

    /// Puts it above the block and its comments, unless those may be the header of the file.
    pub fn declare(&self, context: &Context, block: &Declaration) -> (FileName, Edit) {
        let (file, style) = (block.file, context.style(block.file));
        let lines = self.entries.iter().map(|(key, value)| format!("{} = {value}\n", object_key(key)));
        let code = format!("locals {{\n{} = {{\n{}}}\n}}", self.name, lines.collect::<String>());
        let code = aligned(&style.indented(&code, 0));
        let comment = file.gap_before(block.position).paragraphs().pop().and_then(|above| above.first().copied());
        let (at, code) = match comment.map(|comment| comment.span.start) {
            Some(start) if start == content_start(file.text()) => {
                (line_end(file.text(), block.block.span.end), format!("\n\n{code}"))
            }
            start => (start.unwrap_or(file.body.items[block.position].span().start), format!("{code}\n\n")),
        };
        (file.name.clone(), Edit::new(Span::empty(at), style.end_lines(&code)))
    }
}
