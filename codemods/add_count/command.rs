//! The description and the arguments of `add-count`.

use super::condition::Condition;
use super::{AddCount, CODES, NAME};
use crate::edit::{self, BlockRequest, Built, Description, Group, Invocation, Purpose};

inventory::submit! {
    Description::new::<Arguments>(NAME, Group::Repetition, include_str!("README.md"))
        .findings(CODES, include_str!("findings.md"))
        .one_path()
        .purpose(Purpose {
            subject: "Make a block optional",
            phrase: "add a count",
            reason: "The block can now be switched off, and is on today.",
            effect: None,
        })
}

/// Make a block optional with `count`, its readers and a `moved` block
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tf-mod add-count aws_instance.bastion --when var.bastion_enabled")]
struct Arguments {
    #[command(flatten)]
    request: BlockRequest,
    /// When the block exists, which must be so today; a variable that does not exist is declared with default true
    #[arg(long, value_name = "EXPR", value_parser = Condition::parse)]
    when: Condition,
}

impl edit::Arguments for Arguments {
    fn build(self, _: &Invocation) -> Built {
        Ok(Box::new(AddCount { request: self.request, when: self.when }))
    }
}
