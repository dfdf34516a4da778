//! The description and the arguments of `env-to-tfvars`.

use super::{CODES, EnvToTfvars, NAME};
use crate::edit::{self, Built, Description, Group, Invocation, Purpose};

inventory::submit! {
    Description::new::<Arguments>(NAME, Group::Repairs, include_str!("README.md"))
        .findings(CODES, include_str!("findings.md"))
        .one_path()
        .purpose(Purpose {
            subject: "Move TF_VAR_ values into a variables file",
            phrase: "store TF_VAR_ values",
            reason: "The values no longer depend on the environment.",
            effect: None,
        })
}

/// Write the values of TF_VAR_* to terraform.tfvars.json
#[derive(clap::Args)]
#[command(after_help = "Example:\n  TF_VAR_tags='{Owner = \"platform\"}' tf-mod env-to-tfvars")]
struct Arguments {
    /// Also write sensitive and ephemeral variables; no diff is printed then
    #[arg(long)]
    include_sensitive: bool,
}

impl edit::Arguments for Arguments {
    fn build(self, invocation: &Invocation) -> Built {
        match invocation.shell.garbled.first() {
            Some(name) => Err(format!("TF_VAR_{name} is not UTF-8 text")),
            None => Ok(Box::new(EnvToTfvars::new(invocation.shell, self.include_sensitive))),
        }
    }
}
