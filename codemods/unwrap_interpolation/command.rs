//! The description and the arguments of `unwrap-interpolation`.

use super::{NAME, UnwrapInterpolation};
use crate::edit::{self, Built, Description, Group, Invocation, Purpose};

inventory::submit! {
    Description::new::<Arguments>(NAME, Group::Repairs, include_str!("README.md"))
        .purpose(Purpose {
            subject: "Unwrap interpolation-only strings",
            phrase: "unwrap strings",
            reason: "Since Terraform 0.12, an expression needs no string around it.",
            effect: None,
        })
}

/// Turn "${x}" into x
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tf-mod unwrap-interpolation --dry-run")]
struct Arguments {}

impl edit::Arguments for Arguments {
    fn build(self, invocation: &Invocation) -> Built {
        Ok(Box::new(UnwrapInterpolation { named: invocation.named() }))
    }
}
