//! The arguments of the codemods for variables, and of `diagnose`.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::merge_foreach::{Members, members};
use super::options::{Options, Paths};
use super::{Error, Job};
use crate::codemods::diagnose::Diagnose;
use crate::codemods::env_to_tfvars::EnvToTfvars;
use crate::codemods::select_by_var::SelectByVar;
use crate::codemods::type_variables::TypeVariables;
use crate::codemods::unwrap_interpolation::UnwrapInterpolation;
use crate::rewrite::Pattern;
use crate::rewrite::variables::Inputs;
use crate::syntax::is_identifier;

#[derive(Subcommand)]
pub(super) enum Command {
    /// Let a variable choose among sibling blocks
    #[command(
        after_help = "Example:\n  tf-mod select-by-var var.image --members azurerm_shared_image.windows1,azurerm_shared_image.windows2"
    )]
    SelectByVar {
        /// The variable, as var.NAME
        #[arg(value_name = "VAR", value_parser = variable)]
        variable: Pattern,
        #[command(flatten)]
        path: OnePath,
        /// The addresses or globs of the blocks to choose among
        #[arg(long, value_name = "A,B", value_parser = members)]
        members: Members,
        #[command(flatten)]
        options: Options,
    },
    /// Give untyped variables the type that their values and uses show
    #[command(
        after_help = "Examples:\n  tf-mod type-variables --dry-run\n  tf-mod type-variables --only var.tags --unsafe"
    )]
    TypeVariables(Plain),
    /// Write the values of TF_VAR_* to terraform.tfvars.json
    #[command(after_help = "Example:\n  TF_VAR_tags='{Owner = \"platform\"}' tf-mod env-to-tfvars")]
    EnvToTfvars {
        #[command(flatten)]
        path: OnePath,
        /// Also write sensitive and ephemeral variables; no diff is printed then
        #[arg(long)]
        include_sensitive: bool,
        #[command(flatten)]
        options: Options,
    },
    /// Turn "${x}" into x
    #[command(after_help = "Example:\n  tf-mod unwrap-interpolation --dry-run")]
    UnwrapInterpolation(Plain),
    /// Find common mistakes, and name the command that mends each; writes nothing
    #[command(after_help = "Examples:\n  tf-mod diagnose\n  tf-mod diagnose infra --format json")]
    Diagnose(Plain),
}

#[derive(Args)]
pub(super) struct Plain {
    #[command(flatten)]
    paths: Paths,
    #[command(flatten)]
    options: Options,
}

#[derive(Args)]
pub(super) struct OnePath {
    /// The module's folder, or a folder to search for it [default: .]
    path: Option<PathBuf>,
}

impl OnePath {
    fn paths(self) -> Paths {
        Paths { paths: self.path.into_iter().collect() }
    }
}

impl Command {
    pub fn job(self) -> Result<Job, Error> {
        match self {
            Command::SelectByVar { variable, path, members, options } => {
                options.job(SelectByVar { variable, members: members.0, inputs: inputs()? }, path.paths())
            }
            Command::TypeVariables(Plain { paths, options }) => {
                let named = options.named();
                options.job(TypeVariables { named, inputs: inputs()? }, paths)
            }
            Command::EnvToTfvars { path, include_sensitive, options } => {
                options.job(EnvToTfvars::new(inputs()?, include_sensitive), path.paths())
            }
            Command::UnwrapInterpolation(Plain { paths, options }) => {
                let named = options.named();
                options.job(UnwrapInterpolation { named }, paths)
            }
            Command::Diagnose(Plain { paths, options }) => options.job(Diagnose { inputs: inputs()? }, paths),
        }
    }
}

fn inputs() -> Result<Inputs, Error> {
    let inputs = std::env::vars_os().filter_map(|(name, value)| {
        let name = name.to_str()?.strip_prefix("TF_VAR_")?.to_owned();
        let value = value.into_string().map_err(|_| Error::Usage(format!("TF_VAR_{name} is not UTF-8 text")));
        Some(value.map(|value| (name, value)))
    });
    inputs.collect::<Result<_, _>>().map(Inputs)
}

fn variable(written: &str) -> Result<Pattern, &'static str> {
    let name = Some(written.strip_prefix("var.").unwrap_or(written)).filter(|name| is_identifier(name));
    name.and_then(|name| format!("var.{name}").parse().ok()).ok_or("name one variable, such as var.image")
}
