//! The description and the arguments of `template-file`.

use super::{CODES, NAME, TemplateFile};
use crate::edit::Request;
use crate::edit::{self, Built, Description, Group, Invocation, Purpose};
use crate::offer::{Cursor, Offer};

inventory::submit! {
    Description::new::<Arguments>(NAME, Group::Repairs, include_str!("README.md"))
        .findings(CODES, include_str!("findings.md"))
        .purpose(Purpose {
            subject: "Replace template_file with templatefile()",
            phrase: "replace template_file",
            reason: "The template provider is archived, and Terraform renders templates itself.",
            effect: None,
        })
        .offers(offers)
}

/// Replace `template_file` data sources with `templatefile()`
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tf-mod template-file --dry-run\n  \
    tf-mod template-file service --unsafe    # also supply the vars that a template lacks")]
struct Arguments {}

impl edit::Arguments for Arguments {
    fn build(self, invocation: &Invocation) -> Built {
        Ok(Box::new(TemplateFile(Request { named: invocation.named() })))
    }
}

fn offers(cursor: &Cursor) -> Vec<Offer> {
    let block = cursor.declaration().filter(|block| block.address.type_name == "template_file");
    Vec::from_iter(block.map(|block| Offer::only(block, format!("Replace {} with templatefile()", block.address))))
}
