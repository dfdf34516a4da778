//! Shell completions and man pages, made from the same definitions as `--help`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, Command};
use clap_complete::Shell;

use super::outcome::{Error, Exit};

/// Print a completion script for a shell
#[derive(Args)]
#[command(after_help = "Example:\n  tf-mod completions bash > ~/.local/share/bash-completion/completions/tf-mod")]
pub(super) struct Completions {
    shell: Shell,
}

/// Print the man page, or save one for each command
#[derive(Args)]
#[command(after_help = "Examples:\n  tf-mod man | man -l -\n  tf-mod man --out-dir ~/.local/share/man/man1")]
pub(super) struct Man {
    /// Save tf-mod.1, tf-mod-merge-foreach.1 and the others in this folder
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
}

impl Completions {
    pub fn run(self, mut command: Command) -> Result<Exit, Error> {
        // The generator panics if its writer fails, as a closed pipe does.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "tf-mod", &mut script);
        io::stdout().write_all(&script)?;
        Ok(Exit::Finished)
    }
}

impl Man {
    pub fn run(self, mut command: Command) -> Result<Exit, Error> {
        command = command.disable_help_subcommand(true);
        match self.out_dir {
            None => clap_mangen::Man::new(command).render(&mut io::stdout())?,
            Some(folder) => std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(command, &folder))
                .map_err(|error| Error::Usage(format!("cannot write to {}: {error}", folder.display())))?,
        }
        Ok(Exit::Finished)
    }
}
