//! The description and the arguments of `jsonencode`.

use super::{CODES, Jsonencode, NAME};
use crate::edit::Request;
use crate::edit::{self, Built, Description, Group, Invocation, Purpose};

inventory::submit! {
    Description::new::<Arguments>(NAME, Group::Repairs, include_str!("README.md"))
        .findings(CODES, include_str!("findings.md"))
        .purpose(Purpose {
            subject: "Build JSON with jsonencode()",
            phrase: "use jsonencode",
            reason: "Terraform now checks the syntax and does the quoting.",
            effect: None,
        })
}

/// Turn JSON heredocs into `jsonencode()`
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tf-mod jsonencode --dry-run\n  \
    tf-mod jsonencode --unsafe --only aws_sfn_state_machine.orders")]
struct Arguments {}

impl edit::Arguments for Arguments {
    fn build(self, invocation: &Invocation) -> Built {
        Ok(Box::new(Jsonencode(Request { named: invocation.named() })))
    }
}
