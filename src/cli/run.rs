//! `tf-mod run`: the codemods that `tf-mod.toml` lists.

use std::path::PathBuf;

use clap::Args;

use super::configuration::{self, FILE_NAME, Overrides};
use super::options::{Job, Options, Paths};
use super::outcome::Error;

/// Run the codemods that tf-mod.toml lists, in order, as one patch
#[derive(Args)]
#[command(
    after_help = "Examples:\n  tf-mod run --check\n  tf-mod run --config fleet.toml --repos repos.txt --commit\n\n\
    A tf-mod.toml:\n  exclude = [\"vendor\"]\n\n  [[step]]\n  codemod = \"merge-foreach\"\n  moved-file = \"moved.tf\""
)]
pub(super) struct Arguments {
    #[command(flatten)]
    paths: Paths,
    /// The file to read [default: the nearest tf-mod.toml in this repository]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Make no unsafe rewrite, whatever the file says
    #[arg(long, conflicts_with = "allows_unsafe")]
    no_unsafe: bool,
    #[command(flatten)]
    options: Options,
}

impl Arguments {
    pub fn job(self) -> Result<Job, Error> {
        let current = dunce::canonicalize(".")?;
        let paths = if self.options.repos.is_none() { &self.paths.paths[..] } else { &[] };
        let file =
            self.config.as_ref().map(|file| current.join(file)).or_else(|| configuration::nearest(&current, paths));
        let file = file.ok_or_else(|| {
            Error::Usage(format!("there is no {FILE_NAME} here; `tf-mod run --help` shows one, and --config names one"))
        })?;
        let overrides = Overrides {
            only: self.options.only.iter().map(|pattern| pattern.as_str().to_owned()).collect(),
            exclude: self.options.exclude.clone(),
            allows_unsafe: (self.options.allows_unsafe || self.no_unsafe).then_some(self.options.allows_unsafe),
        };
        let mut steps = configuration::steps(&file, &crate::workspace::paths::shown(&file, &current), &overrides)?;
        let home = file.parent().and_then(|folder| dunce::canonicalize(folder).ok());
        steps.iter_mut().for_each(|step| step.excludes.home = home.clone());
        Ok(Job { steps, paths: self.paths, options: self.options })
    }
}
