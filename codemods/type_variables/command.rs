//! The description and the arguments of `type-variables`.

use super::{CODES, NAME, TypeVariables};
use crate::edit::{self, Built, Description, Group, Invocation, Purpose};

inventory::submit! {
    Description::new::<Arguments>(NAME, Group::Repairs, include_str!("README.md"))
        .findings(CODES, include_str!("findings.md"))
        .purpose(Purpose {
            subject: "Add types to variables",
            phrase: "type variables",
            reason: "With a type, a wrong value is rejected where it comes in.",
            effect: None,
        })
}

/// Give untyped variables the type that their values and uses show
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tf-mod type-variables --dry-run\n  tf-mod type-variables --only var.tags --unsafe"
)]
struct Arguments {}

impl edit::Arguments for Arguments {
    fn build(self, invocation: &Invocation) -> Built {
        Ok(Box::new(TypeVariables { named: invocation.named() }))
    }
}
