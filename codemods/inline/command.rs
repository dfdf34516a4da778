//! The description and the arguments of `inline`.

use super::{CODES, Inline, NAME};
use crate::edit::arguments::MovedFile;
use crate::edit::{self, Built, Description, Group, Invocation, Pattern, Purpose};
use crate::model::{Address, Kind};
use crate::offer::{Cursor, Offer, OfferKind};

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
        .offers(offers)
}

/// Replace a local, a variable that nobody sets, or a call of a local module by its contents
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tf-mod inline local.prefix\n  tf-mod inline var.port modules/web\n  tf-mod inline module.net"
)]
struct Arguments {
    /// What to inline, such as local.prefix, var.port or module.net
    address: Pattern,
    #[command(flatten)]
    moved_file: MovedFile,
}

impl edit::Arguments for Arguments {
    fn build(self, _: &Invocation) -> Built {
        match Address::parse(self.address.as_str()).map(|address| address.kind).filter(|_| self.address.is_exact()) {
            Some(Kind::Local | Kind::Variable | Kind::Module) => {
                Ok(Box::new(Inline { address: self.address, moved_file: self.moved_file.name }))
            }
            _ => Err("inline takes one local.NAME, var.NAME or module.NAME, with no wildcard".to_owned()),
        }
    }
}

fn offers<'a>(cursor: &Cursor<'a>) -> Vec<Offer> {
    let has_contents = |address: &Address<'a>| match address.kind {
        Kind::Variable => cursor.index().argument(*address, "default").is_some(),
        Kind::Module => cursor.local_callee(*address).is_some(),
        kind => kind == Kind::Local,
    };
    let address = cursor.symbol().map(|(address, _)| address).filter(has_contents);
    Vec::from_iter(
        address.map(|address| Offer::new(OfferKind::Inline, format!("Inline {address}"), &[&address.to_string()])),
    )
}
