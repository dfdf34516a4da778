//! The command of each codemod, made from its description.

use std::path::PathBuf;

use clap::{Arg, ArgMatches, Args, Command, FromArgMatches, Subcommand, value_parser};

use super::options::{Options, Paths};
use super::{Error, Job};
use crate::edit::{Description, Invocation};
use crate::engine::{Excludes, Step};
use crate::model::Shell;

pub(super) struct CodemodCommand {
    description: &'static Description,
    matches: ArgMatches,
}

impl CodemodCommand {
    pub fn job(self, shell: Shell) -> Result<Job, Error> {
        let CodemodCommand { description, matches } = self;
        let options = Options::from_arg_matches(&matches).map_err(|error| Error::Usage(error.to_string()))?;
        let paths = Paths { paths: matches.get_many("paths").into_iter().flatten().cloned().collect() };
        let codemod =
            (description.build)(&matches, &Invocation { only: &options.only, shell: &shell }).map_err(Error::Usage)?;
        let step = Step {
            shell: Shell { chosen_files: codemod.variable_files().to_vec(), ..shell },
            codemod,
            only: options.only.clone(),
            excludes: Excludes::new(&options.exclude)?,
            allows_unsafe: options.allows_unsafe,
        };
        Ok(Job { steps: vec![step], paths, options })
    }
}

fn command(description: &Description) -> Command {
    let own = (description.arguments)(Command::new(description.name));
    let one_path = Arg::new("paths").value_name("PATH").value_parser(value_parser!(PathBuf));
    Options::augment_args(match description.takes_one_path {
        true => own.arg(one_path.help("The module's folder, or a folder to search for it [default: .]")),
        false => Paths::augment_args(own),
    })
}

impl Subcommand for CodemodCommand {
    fn augment_subcommands(parent: Command) -> Command {
        parent.subcommands(Description::all().into_iter().map(command))
    }

    fn augment_subcommands_for_update(parent: Command) -> Command {
        Self::augment_subcommands(parent)
    }

    fn has_subcommand(name: &str) -> bool {
        Description::of(name).is_some()
    }
}

impl FromArgMatches for CodemodCommand {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let found = matches.subcommand().and_then(|(name, matches)| Some((Description::of(name)?, matches.clone())));
        let (description, matches) =
            found.ok_or_else(|| clap::Error::new(clap::error::ErrorKind::MissingSubcommand))?;
        Ok(CodemodCommand { description, matches })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}
