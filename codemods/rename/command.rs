//! The description and the arguments of `rename`.

use std::path::PathBuf;

use super::listed::{Listed, Request};
use super::snake_case::SnakeCase;
use super::{CODES, NAME};
use crate::edit::arguments::MovedFile;
use crate::edit::{self, Built, Description, Group, Invocation, Purpose};
use crate::model::{Address, Index, Kind};
use crate::offer::{Cursor, Renamable};
use crate::syntax::{Attribute, Body, FileKind, Step};
use crate::text::Span;

inventory::submit! {
    Description::new::<Arguments>(NAME, Group::Structure, include_str!("README.md"))
        .findings(CODES, include_str!("findings.md"))
        .purpose(Purpose {
            subject: "Rename Terraform addresses",
            phrase: "rename addresses",
            reason: "The references follow the new name.",
            effect: None,
        })
        .renames(renamable)
}

/// Rename a resource, data source, module call, variable, local or output
#[derive(clap::Args)]
#[command(
    override_usage = "tf-mod rename [OPTIONS] <OLD> <NEW> [PATH]...\n       tf-mod rename [OPTIONS] --map <FILE> [PATH]...\n       tf-mod rename [OPTIONS] --snake-case [PATH]...",
    after_help = "Examples:\n  tf-mod rename aws_instance.web aws_instance.frontend\n  tf-mod rename var.taglist var.tags modules/fleet\n  tf-mod rename --map renames.txt\n  tf-mod rename --snake-case"
)]
struct Arguments {
    /// The address now, such as aws_instance.web, module.db, var.size, local.tags or output.id
    #[arg(required_unless_present_any = ["map", "snake_case"])]
    old: Option<String>,
    /// The new address, or just its last name
    #[arg(required_unless_present_any = ["map", "snake_case"])]
    new: Option<String>,
    /// Make all the renames in this file at once; each line has OLD NEW
    #[arg(long, value_name = "FILE", conflicts_with = "snake_case")]
    map: Option<PathBuf>,
    /// Rename everything whose name has a capital or a `-` to snake_case
    #[arg(long)]
    snake_case: bool,
    #[command(flatten)]
    moved_file: MovedFile,
}

impl edit::Arguments for Arguments {
    fn build(self, _: &Invocation) -> Built {
        let moved_file = self.moved_file.name;
        Ok(match (self.map, self.old.zip(self.new)) {
            (Some(map), _) => Box::new(Listed { requests: Request::all_in(&map)?, moved_file }),
            (None, Some((old, new))) if !self.snake_case => {
                Box::new(Listed { requests: vec![Request::new(&old, &new)?], moved_file })
            }
            (None, _) => Box::new(SnakeCase { moved_file }),
        })
    }

    fn paths(self) -> Vec<PathBuf> {
        let words = self.old.into_iter().chain(self.new);
        words.filter(|_| self.map.is_some() || self.snake_case).map(PathBuf::from).collect()
    }
}

/// A declaration or a reference, an assignment in a variables file, or an input or an output of a
/// local module as its caller spells it.
fn renamable(cursor: &Cursor) -> Option<Renamable> {
    let (home, text) = (cursor.index(), cursor.file.text());
    let declared_in = |index: &Index, address: Address, name: Span| {
        let is_declared =
            address.kind != Kind::Provider && index.declarations.iter().any(|declared| declared.address == address);
        is_declared.then(|| Renamable {
            name,
            folder: index.module.folder.clone(),
            arguments: vec![address.to_string()],
        })
    };
    let named = |index: &Index, kind, name: Span| declared_in(index, Address::untyped(kind, &text[name]), name);
    let assigned = |body: &Body| body.attributes().map(Attribute::name_span).find(|name| name.contains(cursor.span));
    let input = || {
        let call = cursor.declaration().filter(|block| block.address.kind == Kind::Module)?;
        named(cursor.local_callee(call.address)?, Kind::Variable, assigned(&call.block.body)?)
    };
    let output = || {
        let reads =
            home.references().filter(|read| read.target.kind == Kind::Module && read.file.name == cursor.file.name);
        let mut outputs = reads.filter_map(|read| Some((read.target, read.tail.iter().find_map(Step::as_attribute)?)));
        let (call, name) = outputs.find(|(_, name)| name.contains(cursor.span))?;
        named(cursor.local_callee(call)?, Kind::Output, name)
    };
    match cursor.symbol() {
        Some((address, name)) => declared_in(home, address, name),
        None if cursor.file.name.kind() == FileKind::Variables => {
            named(home, Kind::Variable, assigned(cursor.file.body())?)
        }
        None => input().or_else(output),
    }
}
