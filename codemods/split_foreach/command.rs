//! The description and the arguments of `split-foreach`.

use super::options::SplitForeach;
use super::{CODES, NAME};
use crate::edit::arguments::MovedFile;
use crate::edit::{self, Built, Description, Group, Invocation, Purpose};
use crate::offer::{Cursor, Offer};

inventory::submit! {
    Description::new::<Arguments>(NAME, Group::Repetition, include_str!("README.md"))
        .findings(CODES, include_str!("findings.md"))
        .purpose(Purpose {
            subject: "Split for_each instances into blocks",
            phrase: "split for_each",
            reason: "Instances with a block of their own can change alone.",
            effect: None,
        })
        .offers(offers)
}

/// Turn the instances of a `for_each` block into blocks of their own
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tf-mod split-foreach --only aws_sqs_queue.job --keys invoices")]
struct Arguments {
    /// Take out just these instances
    #[arg(long, value_name = "K1,K2", value_delimiter = ',')]
    keys: Vec<String>,
    #[command(flatten)]
    moved_file: MovedFile,
}

impl edit::Arguments for Arguments {
    fn build(self, invocation: &Invocation) -> Built {
        if invocation.only.is_empty() {
            return Err("name the block to split with --only".to_owned());
        }
        Ok(Box::new(SplitForeach { named: invocation.named(), keys: self.keys, moved_file: self.moved_file.name }))
    }
}

fn offers(cursor: &Cursor) -> Vec<Offer> {
    let block =
        cursor.declaration().filter(|block| block.address.kind.is_repeatable() && block.value("for_each").is_some());
    Vec::from_iter(
        block.map(|block| Offer::only(block, format!("Split {} into one block for each key", block.address))),
    )
}
