//! Gives an argument's value a name.

mod command;

use crate::edit::{At, Codemod, Context, Extraction, Pattern, Plan, last_line_end, starts_line};
use crate::model::{Address, Index, Kind};
use crate::syntax::{Block, File, FileName};
use crate::text::{Edit, Span};

pub(crate) const NAME: &str = "extract-local";

struct ExtractLocal {
    name: String,
    at: At,
}

impl Codemod for ExtractLocal {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        vec![&self.at.address]
    }

    fn has(&self, index: &Index, _: &Pattern) -> bool {
        self.at.is_in(index)
    }

    fn plan(&self, context: &Context) -> Plan {
        let found = Extraction::find(context, &self.at, Address::untyped(Kind::Local, &self.name)).transpose();
        Plan::of(context, found.map(|found| found.map(|found| found.rewrite(context, self.declare(context, &found)))))
    }

    fn looks_for(&self) -> &'static str {
        "argument at that address"
    }
}

impl ExtractLocal {
    /// In the nearest `locals` block of the same file, else in `locals.tf`, else in a new block.
    fn declare(&self, context: &Context, extraction: &Extraction) -> (FileName, Edit) {
        let (home, value) = (extraction.block.file, extraction.value.span);
        let definition = format!("{} = {}", self.name, &home.text()[value]);
        let files = context.index.module.files().filter(|file| file.name == home.name || file.name.stem() == "locals");
        let blocks = files.flat_map(|file| file.body().blocks_of("locals").map(move |block| (file, block)));
        let has_room = |(file, block): &(&File, &Block)| {
            starts_line(file.text(), block.inside.end) && extraction.may_declare_in(context, file)
        };
        let distance = |(file, block): &(&File, &Block)| {
            (file.name != home.name, block.span.start > value.start, block.span.start.abs_diff(value.start))
        };
        let Some((file, block)) = blocks.filter(has_room).min_by_key(distance) else {
            return extraction.above_block(context, &format!("locals {{\n{definition}\n}}"));
        };
        let (text, style) = (file.text(), context.style(file).of_block(file, block));
        let last = block.body.items.last().map(|last| &text[last.span()]);
        let gap = if last.is_some_and(|last| last.contains('\n') || definition.contains('\n')) { "\n\n" } else { "\n" };
        let lines = style.end_lines(&format!("{gap}{}", style.indented(&format!("{definition}\n"), 1)));
        (file.name.clone(), Edit::new(Span::empty(last_line_end(text, block.inside.end)), lines.trim_end()))
    }
}
