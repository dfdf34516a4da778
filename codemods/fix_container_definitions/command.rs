//! The description and the arguments of `fix-container-definitions`.

use super::{CODES, FixContainerDefinitions, NAME};
use crate::edit::Request;
use crate::edit::{self, Built, Description, Group, Invocation, Purpose};

inventory::submit! {
    Description::new::<Arguments>(NAME, Group::Repairs, include_str!("README.md"))
        .findings(CODES, include_str!("findings.md"))
        .purpose(Purpose {
            subject: "Fix ECS container definitions",
            phrase: "fix container definitions",
            reason: "The container definitions now have the form that ECS expects.",
            effect: Some("the creation or replacement of each task definition that the provider rejected"),
        })
}

/// Correct the shapes and types in ECS container definitions
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tf-mod fix-container-definitions --dry-run\n  \
    tf-mod fix-container-definitions service --only aws_ecs_task_definition.web")]
struct Arguments {}

impl edit::Arguments for Arguments {
    fn build(self, invocation: &Invocation) -> Built {
        Ok(Box::new(FixContainerDefinitions(Request { named: invocation.named() })))
    }
}
