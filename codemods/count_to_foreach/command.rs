//! The description and the arguments of `count-to-foreach`.

use std::path::PathBuf;

use super::options::CountToForeach;
use super::{CODES, NAME};
use crate::edit::arguments::{MovedFile, variables_file};
use crate::edit::{self, Built, Description, Group, Invocation, Purpose};
use crate::model::{Declaration, Guard, State};
use crate::offer::{Cursor, Offer};
use crate::syntax::is_identifier;

inventory::submit! {
    Description::new::<Arguments>(NAME, Group::Repetition, include_str!("README.md"))
        .findings(CODES, include_str!("findings.md"))
        .purpose(Purpose {
            subject: "Replace count with for_each",
            phrase: "replace count",
            reason: "Instances now go by key, so removing one item of a list no longer shifts those after it.",
            effect: None,
        })
        .offers(offers)
}

/// Turn `count` over a list or map into `for_each`, with `moved` blocks
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tf-mod count-to-foreach --var-file prod.tfvars --key name")]
struct Arguments {
    /// The variables file that is in use; repeat it as you would for `terraform plan`
    #[arg(long, value_name = "FILE")]
    var_file: Vec<PathBuf>,
    /// The output of `terraform state pull` or `show -json`, of which only addresses are read; repeat it for each environment
    #[arg(long, value_name = "FILE", value_parser = State::read)]
    state: Vec<State>,
    /// The attribute that keys a list of objects
    #[arg(long, value_name = "ATTR")]
    key: Option<String>,
    #[command(flatten)]
    moved_file: MovedFile,
}

impl edit::Arguments for Arguments {
    fn build(self, invocation: &Invocation) -> Built {
        if self.key.as_ref().is_some_and(|key| !is_identifier(key)) {
            return Err("--key takes the name of one attribute".to_owned());
        }
        let var_files = self.var_file.iter().map(variables_file).collect::<Result<_, _>>()?;
        Ok(Box::new(CountToForeach {
            named: invocation.named(),
            var_files,
            key: self.key,
            states: self.state,
            moved_file: self.moved_file.name,
        }))
    }
}

/// A condition makes a block optional, and gives no keys.
fn offers(cursor: &Cursor) -> Vec<Offer> {
    let is_counted = |block: &&Declaration| {
        block.address.kind.is_repeatable()
            && block.value("count").is_some_and(|count| Guard::of_count(block.file, count).is_none())
    };
    let block = cursor.declaration().filter(is_counted);
    Vec::from_iter(block.map(|block| Offer::only(block, format!("Turn the count of {} into for_each", block.address))))
}
