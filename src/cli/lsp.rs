//! `tf-mod lsp`: the language server, on stdin and stdout.

use std::ffi::OsString;
use std::path::Path;

use clap::{Args, Parser};

use super::{Command, Error, Exit, rewrite};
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
    let parsed = super::Arguments::try_parse_from([&["tf-mod".into()], &line[..]].concat());
    let first_line = |error: clap::Error| {
        error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned()
    };
    let Command::Codemod(command) = parsed.map_err(first_line)?.command else {
        return Err("this is no codemod".to_owned());
    };
    let job = command.job_with_defaults(folder, line, Shell::new(std::env::vars_os()));
    Ok(job.map_err(|error| error.to_string())?.steps.remove(0))
}
