//! The description and the arguments of `rename`.

use super::{CODES, NAME, Rename};
use crate::edit::Pattern;
use crate::edit::arguments::MovedFile;
use crate::edit::{self, Built, Description, Group, Invocation, Purpose};

inventory::submit! {
    Description::new::<Arguments>(NAME, Group::Structure, include_str!("README.md"))
        .findings(CODES, include_str!("findings.md"))
        .purpose(Purpose {
            subject: "Rename Terraform addresses",
            phrase: "rename addresses",
            reason: "The references follow the new name.",
            effect: None,
        })
}

/// Rename a resource, data source, module call, variable, local or output
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tf-mod rename aws_instance.web aws_instance.frontend\n  tf-mod rename var.taglist var.tags modules/fleet"
)]
struct Arguments {
    /// The address now, such as aws_instance.web, module.db, var.size, local.tags or output.id
    old: Pattern,
    /// The new address, or just its last name
    new: String,
    #[command(flatten)]
    moved_file: MovedFile,
}

impl edit::Arguments for Arguments {
    fn build(self, _: &Invocation) -> Built {
        if !self.old.is_exact() {
            return Err("rename takes one address, with no wildcard and no instance key".to_owned());
        }
        Ok(Box::new(Rename { old: self.old, new: self.new, moved_file: self.moved_file.name }))
    }
}
