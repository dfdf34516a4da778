//! `tf-mod lsp`: the language server, on stdin and stdout.

use std::ffi::OsString;
use std::path::Path;

use clap::{Args, FromArgMatches, Subcommand};

use super::codemod::CodemodCommand;
use super::outcome::{Error, Exit};
use super::rewrite;
use crate::engine::Step;
use crate::lsp::{self, Phase};
use crate::model::Shell;

/// Serve renames, refactors and diagnostics to an editor, beside terraform-ls
#[derive(Args)]
#[command(after_help = "Example:\n  tf-mod lsp    # your editor starts this; `tf-mod explain lsp` shows how")]
pub(super) struct Arguments {
    /// Accepted because some editors pass it; stdin and stdout are the only transport
    #[arg(long, hide = true)]
    stdio: bool,
}

impl Arguments {
    pub fn run(self) -> Result<Exit, Error> {
        // The protocol asks for 1 if the client leaves without `shutdown`.
        rewrite::in_pool(None, || Ok(if lsp::serve(&step)? == Phase::ShutDown { Exit::Finished } else { Exit::Found }))
    }
}

fn step(folder: &Path, words: &[String]) -> Result<Step, String> {
    let line: Vec<_> = words.iter().map(OsString::from).collect();
    let matches = CodemodCommand::augment_subcommands(clap::Command::new("tf-mod").no_binary_name(true))
        .try_get_matches_from(&line);
    let first_line = |error: clap::Error| {
        error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned()
    };
    let command = matches.and_then(|matches| CodemodCommand::from_arg_matches(&matches)).map_err(first_line)?;
    let job = command.job_with_defaults(folder, line, Shell::new(std::env::vars_os()));
    Ok(job.map_err(|error| error.to_string())?.steps.remove(0))
}
