//! The description and the arguments of `merge-foreach`.

use super::CODES;
use super::options::{MergeForeach, NAME, Selection};
use crate::edit::arguments::{Members, MovedFile, identifier, members};
use crate::edit::{self, Built, Description, Group, Invocation, Purpose};
use crate::model::{Address, Declaration, Kind};
use crate::offer::{Cursor, Offer, OfferKind};

inventory::submit! {
    Description::new::<Arguments>(NAME, Group::Repetition, include_str!("README.md"))
        .findings(CODES, include_str!("findings.md"))
        .purpose(Purpose {
            subject: "Merge repeated blocks with for_each",
            phrase: "merge blocks",
            reason: "Blocks that repeated each other now share one definition, so their common settings change in one place.",
            effect: None,
        })
        .offers(offers)
}

/// Merge sibling blocks into one `for_each` block, with `moved` blocks
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tf-mod merge-foreach --tidy --dry-run\n  tf-mod merge-foreach network --members 'aws_subnet.app_*'"
)]
struct Arguments {
    /// Merge just these addresses or globs; repeat it for more groups
    #[arg(long, value_name = "A,B", value_parser = members)]
    members: Vec<Members>,
    /// Merge every group that is safe, whether or not its blocks have one role
    #[arg(long, conflicts_with = "members")]
    all: bool,
    /// The merged block's name, with one --members
    #[arg(long, value_parser = identifier)]
    name: Option<String>,
    /// The members' keys in the order they are named, with one --members
    #[arg(long, value_name = "K1,K2", value_delimiter = ',', value_parser = clap::builder::NonEmptyStringValueParser::new())]
    keys: Vec<String>,
    /// Leave the words that all members share out of the keys
    #[arg(long, conflicts_with = "keys")]
    short_keys: bool,
    /// Choose short keys and a telling name, as an expert would; a later release may choose better
    #[arg(long)]
    tidy: bool,
    /// With --members, also merge the blocks that each member has one of, such as each bucket's policy
    #[arg(long, requires = "members")]
    with_followers: bool,
    #[command(flatten)]
    moved_file: MovedFile,
}

impl edit::Arguments for Arguments {
    fn build(self, invocation: &Invocation) -> Built {
        let Arguments { members, all, name, keys, short_keys, tidy, with_followers, moved_file } = self;
        if (name.is_some() || !keys.is_empty()) && members.len() != 1 {
            return Err("--name and --keys go with exactly one --members".to_owned());
        }
        let selection = match invocation.named() {
            _ if !members.is_empty() => Selection::Members(members.into_iter().map(|group| group.0).collect()),
            named if !named.is_empty() => Selection::Only(named),
            _ if all => Selection::All,
            _ => Selection::Runs,
        };
        Ok(Box::new(MergeForeach {
            selection,
            name,
            keys,
            short_keys,
            tidy,
            with_followers,
            is_command: true,
            moved_file: moved_file.name,
        }))
    }
}

/// The selected blocks, or else the siblings next to the one at the cursor, and all in the module.
fn offers(cursor: &Cursor) -> Vec<Offer> {
    let selected: Vec<_> = cursor.declarations().collect();
    let Some(&first) = selected.first().filter(|block| block.address.kind.is_repeatable()) else { return Vec::new() };
    let is_sibling = |block: &Declaration| {
        Address { name: first.address.name, ..block.address } == first.address
            && (block.address.kind != Kind::Module || block.source() == first.source())
    };
    let all = &cursor.index().declarations;
    let mut runs =
        all.chunk_by(|left, right| left.file.name == right.file.name && is_sibling(left) && is_sibling(right));
    let run = runs.find(|run| run.iter().any(|block| std::ptr::eq(block, first))).unwrap_or_default();
    let groups = match selected.len() {
        1 => vec![("these", run.iter().collect()), ("all", all.iter().collect())],
        _ => vec![("these", selected)],
    };
    let mut offers = Vec::from_iter(groups.into_iter().filter_map(|(which, blocks): (_, Vec<&Declaration>)| {
        let members = blocks.into_iter().filter(|block| is_sibling(block) && cursor.index().is_first(block));
        let members: Vec<_> = members.map(|block| block.address.to_string()).collect();
        let kind = members.first().filter(|_| members.len() > 1)?.rsplit_once('.')?.0;
        let title = format!("Merge {which} {} {kind} blocks with for_each", members.len());
        Some(Offer::new(OfferKind::Rewrite, title, &["--members", &members.join(",")]))
    }));
    offers.dedup_by(|later, earlier| later.arguments == earlier.arguments);
    offers
}
