//! The description and the arguments of `extract-module`.

use super::{CODES, ExtractModule, NAME};
use crate::edit::arguments::{Members, MovedFile, identifier, members};
use crate::edit::{self, Built, Description, Group, Invocation, Purpose};
use crate::model::Kind;
use crate::offer::{Cursor, Offer, OfferKind};

inventory::submit! {
    Description::new::<Arguments>(NAME, Group::Structure, include_str!("README.md"))
        .findings(CODES, include_str!("findings.md"))
        .one_path()
        .purpose(Purpose {
            subject: "Extract Terraform modules",
            phrase: "extract modules",
            reason: "The blocks now form a module, with inputs and outputs for what they share with the rest.",
            effect: None,
        })
        .offers(offers)
}

/// Move blocks into a new local module, with its variables, outputs and `moved` blocks
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tf-mod extract-module net --members 'aws_subnet.*,aws_route_table.private'\n  tf-mod extract-module db envs/prod --members aws_db_instance.main --source ../../modules/db\n  tf-mod extract-module api --members '*.api' --source modules/web --reuse"
)]
struct Arguments {
    /// The name of the new call, as in module.NAME
    #[arg(value_parser = identifier)]
    name: String,
    /// The addresses or globs of the blocks to extract
    #[arg(long, value_name = "A,B", value_parser = members, required = true)]
    members: Vec<Members>,
    /// The new module's folder, from the module that calls it [default: modules/NAME]
    #[arg(long, value_name = "DIR", value_parser = folder)]
    source: Option<String>,
    /// Call the module that is in --source already, which has blocks like these. What differs becomes an input
    #[arg(long, requires = "source")]
    reuse: bool,
    #[command(flatten)]
    moved_file: MovedFile,
}

fn folder(written: &str) -> Result<String, &'static str> {
    let is_relative = !written.is_empty() && !written.starts_with(['/', '~']) && !written.contains([':', '\\', '?']);
    let is_plain = is_relative && !written.contains(char::is_control);
    is_plain
        .then(|| written.to_owned())
        .ok_or("give a path from the calling module, with `/` between its parts, such as modules/net")
}

impl edit::Arguments for Arguments {
    fn build(self, _: &Invocation) -> Built {
        Ok(Box::new(ExtractModule {
            source: self.source.unwrap_or_else(|| format!("modules/{}", self.name)),
            reuses: self.reuse,
            name: self.name,
            members: Members::all(self.members)?,
            moved_file: self.moved_file.name,
        }))
    }
}

/// The module is named for the first block.
fn offers(cursor: &Cursor) -> Vec<Offer> {
    let blocks: Vec<_> =
        cursor.declarations().map(|block| block.address).filter(|address| address.kind.is_repeatable()).collect();
    let Some(first) = blocks.first() else { return Vec::new() };
    let (name, members) =
        (cursor.free_name(Kind::Module, first.name), Vec::from_iter(blocks.iter().map(ToString::to_string)));
    let what = if let [only] = &members[..] { only.clone() } else { format!("these {} blocks", members.len()) };
    vec![Offer::new(
        OfferKind::Extract,
        format!("Extract {what} into module.{name}"),
        &[&name, "--members", &members.join(",")],
    )]
}
