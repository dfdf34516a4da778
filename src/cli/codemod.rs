//! The command of each codemod, made from its description.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, Subcommand, value_parser};

use super::options::{Job, Options, Paths};
use super::outcome::Error;
use crate::edit::{Description, Invocation};
use crate::engine::{Excludes, Step};
use crate::model::{Address, Shell};

pub(super) const NO_DEFAULTS: &str = "no-defaults";

pub(super) struct CodemodCommand {
    pub description: &'static Description,
    pub matches: ArgMatches,
}

impl CodemodCommand {
    pub fn paths(&self) -> Vec<PathBuf> {
        let own = (self.description.paths)(&self.matches);
        own.into_iter().chain(self.matches.get_many("paths").into_iter().flatten().cloned()).collect()
    }

    pub fn job(self, shell: Shell) -> Result<Job, Error> {
        let (paths, CodemodCommand { description, matches }) = (Paths { paths: self.paths() }, self);
        let is_address = |path: &&PathBuf| {
            !path.exists()
                && path
                    .to_str()
                    .is_some_and(|text| !text.contains('/') && !text.ends_with(".tf") && Address::parse(text).is_some())
        };
        if let Some(stray) =
            paths.paths.iter().find(is_address).filter(|_| matches.try_contains_id("members").unwrap_or(false))
        {
            return Err(Error::Usage(format!(
                "there is no path {}; if it is a member, write --members A,B with a comma and no space",
                stray.display()
            )));
        }
        let options = Options::from_arg_matches(&matches).map_err(|error| Error::Usage(error.to_string()))?;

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

pub(super) fn command(description: &Description) -> Command {
    with_shared_options(own_command(description))
}

fn own_command(description: &Description) -> Command {
    (description.arguments)(Command::new(description.name))
}

fn with_shared_options(own: Command) -> Command {
    let one_path = Arg::new("paths").value_name("PATH").value_parser(value_parser!(PathBuf));
    Options::augment_args(match Description::of(own.get_name()).is_some_and(|own| own.takes_one_path) {
        true => own.arg(one_path.help("The module's folder, or a folder to search for it [default: .]")),
        false => Paths::augment_args(own),
    })
    .arg(Arg::new(NO_DEFAULTS).long(NO_DEFAULTS).action(ArgAction::SetTrue).help("Ignore the defaults in tf-mod.toml"))
}

impl Subcommand for CodemodCommand {
    fn augment_subcommands(parent: Command) -> Command {
        let own = Description::all().into_iter().map(own_command);
        // Only the command that is run needs them.
        parent.subcommands(own.map(|own| own.defer(with_shared_options)))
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
