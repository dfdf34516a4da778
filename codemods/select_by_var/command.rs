//! The description and the arguments of `select-by-var`.

use super::{CODES, NAME, SelectByVar};
use crate::edit::Pattern;
use crate::edit::arguments::{Members, members};
use crate::edit::{self, Built, Description, Group, Invocation, Purpose};
use crate::syntax::is_identifier;

inventory::submit! {
    Description::new::<Arguments>(NAME, Group::Repairs, include_str!("README.md"))
        .findings(CODES, include_str!("findings.md"))
        .one_path()
        .purpose(Purpose {
            subject: "Select blocks by variable",
            phrase: "select by variable",
            reason: "A variable now chooses among sibling blocks.",
            effect: Some("an update or replacement of whatever got the variable's text and now gets the chosen block's value"),
        })
}

/// Let a variable choose among sibling blocks
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tf-mod select-by-var var.image --members 'azurerm_shared_image.*'")]
struct Arguments {
    /// The variable, as var.NAME
    #[arg(value_name = "VAR", value_parser = variable)]
    variable: Pattern,
    /// The addresses or globs of the blocks to choose among
    #[arg(long, value_name = "A,B", value_parser = members)]
    members: Members,
}

impl edit::Arguments for Arguments {
    fn build(self, _: &Invocation) -> Built {
        Ok(Box::new(SelectByVar { variable: self.variable, members: self.members.0 }))
    }
}

fn variable(written: &str) -> Result<Pattern, &'static str> {
    let name = Some(written.strip_prefix("var.").unwrap_or(written)).filter(|name| is_identifier(name));
    name.and_then(|name| format!("var.{name}").parse().ok()).ok_or("name one variable, such as var.image")
}
