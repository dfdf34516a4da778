//! The description and the arguments of `remove-unused`.

use super::{CODES, NAME, RemoveUnused};
use crate::edit::{self, Built, Description, Group, Invocation, Purpose};

inventory::submit! {
    Description::new::<Arguments>(NAME, Group::Structure, include_str!("README.md"))
        .findings(CODES, include_str!("findings.md"))
        .purpose(Purpose {
            subject: "Remove unused Terraform declarations",
            phrase: "remove unused declarations",
            reason: "Nothing reads them.",
            effect: None,
        })
}

/// Delete the locals, variables and data sources that nothing reads
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tf-mod remove-unused --dry-run\n  tf-mod remove-unused --only 'local.*' modules")]
struct Arguments {}

impl edit::Arguments for Arguments {
    fn build(self, _: &Invocation) -> Built {
        Ok(Box::new(RemoveUnused))
    }
}
