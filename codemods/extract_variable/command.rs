//! The description and the arguments of `extract-variable`.

use super::{CODES, ExtractVariable, NAME};
use crate::edit::arguments::identifier;
use crate::edit::{self, At, Built, Description, Group, Invocation, Purpose};
use crate::model::{Address, Kind};
use crate::offer::{Cursor, Offer};

inventory::submit! {
    Description::new::<Arguments>(NAME, Group::Structure, include_str!("README.md"))
        .findings(CODES, include_str!("findings.md"))
        .purpose(Purpose {
            subject: "Extract a Terraform variable",
            phrase: "extract a variable",
            reason: "The value can now be set, and is the variable's default.",
            effect: None,
        })
        .one_path()
        .offers(offers)
}

/// Move an argument's value into a new variable, and use that wherever the value recurs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tf-mod extract-variable size --at aws_instance.web.instance_type")]
struct Arguments {
    /// The name of the new variable
    #[arg(value_parser = identifier)]
    name: String,
    /// The argument that has the value, such as aws_instance.web.instance_type
    #[arg(long, value_name = "ADDRESS.ARGUMENT")]
    at: At,
    /// The variable's description
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
}

impl edit::Arguments for Arguments {
    fn build(self, _: &Invocation) -> Built {
        if Address::untyped(Kind::Variable, &self.name).is_reserved() {
            return Err(format!("no variable can be called `{}`, since a module call takes that itself", self.name));
        }
        Ok(Box::new(ExtractVariable { name: self.name, at: self.at, description: self.description }))
    }
}

/// A default can only be a constant.
fn offers(cursor: &Cursor) -> Vec<Offer> {
    Vec::from_iter(cursor.extraction(Kind::Variable, |value| value.is_constant()))
}
