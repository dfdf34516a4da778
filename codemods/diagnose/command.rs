//! The description and the arguments of `diagnose`.

use super::{CODES, Diagnose, NAME};
use crate::edit::{self, Built, Description, Group, Invocation};

inventory::submit! {
    Description::new::<Arguments>(NAME, Group::Checks, include_str!("README.md"))
        .findings(CODES, include_str!("findings.md"))
}

/// Find common mistakes, and name the command that corrects each; writes nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tf-mod diagnose\n  tf-mod diagnose infra --format json")]
struct Arguments {}

impl edit::Arguments for Arguments {
    fn build(self, _: &Invocation) -> Built {
        Ok(Box::new(Diagnose))
    }
}
