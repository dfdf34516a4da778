//! The description and the arguments of `extract-local`.

use super::{ExtractLocal, NAME};
use crate::edit::arguments::identifier;
use crate::edit::{self, At, Built, Description, Group, Invocation, Purpose};
use crate::model::Kind;
use crate::offer::{Cursor, Offer};

inventory::submit! {
    Description::new::<Arguments>(NAME, Group::Structure, include_str!("README.md"))
        .purpose(Purpose {
            subject: "Extract a Terraform local",
            phrase: "extract a local",
            reason: "The value has a name, and is written once.",
            effect: None,
        })
        .one_path()
        .offers(offers)
}

/// Move an argument's value into a new local, and use that wherever the value recurs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tf-mod extract-local tags --at aws_instance.web.tags")]
struct Arguments {
    /// The name of the new local
    #[arg(value_parser = identifier)]
    name: String,
    /// The argument that has the value, such as aws_instance.web.tags
    #[arg(long, value_name = "ADDRESS.ARGUMENT")]
    at: At,
}

impl edit::Arguments for Arguments {
    fn build(self, _: &Invocation) -> Built {
        Ok(Box::new(ExtractLocal { name: self.name, at: self.at }))
    }
}

fn offers(cursor: &Cursor) -> Vec<Offer> {
    Vec::from_iter(cursor.extraction(Kind::Local, |_| true))
}
