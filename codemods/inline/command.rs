//! The description and the arguments of `inline`.

use super::{CODES, Inline, NAME};
use crate::edit::{self, Built, Description, Group, Invocation, Pattern, Purpose};
use crate::model::{Address, Kind};

inventory::submit! {
    Description::new::<Arguments>(NAME, Group::Structure, include_str!("README.md"))
        .findings(CODES, include_str!("findings.md"))
        .purpose(Purpose {
            subject: "Inline Terraform declarations",
            phrase: "inline declarations",
            reason: "What a name stood for is written where it was used.",
            effect: None,
        })
        .one_path()
}

/// Replace a local, or a variable that nobody sets, by its value
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tf-mod inline local.prefix\n  tf-mod inline var.port modules/web")]
struct Arguments {
    /// What to inline, such as local.prefix or var.port
    address: Pattern,
}

impl edit::Arguments for Arguments {
    fn build(self, _: &Invocation) -> Built {
        match Address::parse(self.address.as_str()).map(|address| address.kind).filter(|_| self.address.is_exact()) {
            Some(Kind::Local | Kind::Variable) => Ok(Box::new(Inline { address: self.address })),
            _ => Err("inline takes one local.NAME or var.NAME, with no wildcard".to_owned()),
        }
    }
}
