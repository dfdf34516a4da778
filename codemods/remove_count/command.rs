//! The description and the arguments of `remove-count`.

use super::{CODES, NAME, RemoveCount};
use crate::edit::{self, BlockRequest, Built, Description, Group, Invocation, Purpose};

inventory::submit! {
    Description::new::<Arguments>(NAME, Group::Repetition, include_str!("README.md"))
        .findings(CODES, include_str!("findings.md"))
        .one_path()
        .purpose(Purpose {
            subject: "Remove a count that is always 1",
            phrase: "remove a count",
            reason: "The block always has one instance, so its readers need no index.",
            effect: None,
        })
}

/// Remove a `count` that is always 1, with its indexes and a `moved` block
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tf-mod remove-count aws_nat_gateway.main")]
struct Arguments {
    #[command(flatten)]
    request: BlockRequest,
}

impl edit::Arguments for Arguments {
    fn build(self, _: &Invocation) -> Built {
        Ok(Box::new(RemoveCount { request: self.request }))
    }
}
