//! The command line: arguments in, streams and an exit code out.

mod codemod;
mod configuration;
mod defaults;
mod explain;
mod help;
mod interactive;
mod lsp;
mod manual;
mod options;
mod outcome;
mod progress;
mod prove;
mod rewrite;
mod run;
mod verify;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::report::inert;
use codemod::CodemodCommand;
use outcome::{Error, Exit};

const EXAMPLES: &str = "\
Examples:
  tf-mod merge-foreach --tidy --dry-run    # show what can be merged here, and write nothing
  tf-mod prove                             # check your uncommitted changes
  tf-mod explain rename                    # read about a command";

/// Proven refactoring for Terraform and OpenTofu.
#[derive(Parser)]
#[command(name = "tf-mod", version, max_term_width = 100, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "a process makes just one")]
enum Command {
    #[command(flatten)]
    Codemod(CodemodCommand),
    Run(run::Arguments),
    Prove(prove::Arguments),
    Verify(verify::Arguments),
    Explain(explain::Arguments),
    Lsp(lsp::Arguments),
    Completions(manual::Completions),
    Man(manual::Man),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let matches = help::grouped(Arguments::command()).get_matches();
    let result = match Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).command {
        Command::Codemod(command) => command.run(),
        Command::Run(arguments) => arguments.job().and_then(|job| rewrite::run(&job)),
        Command::Prove(arguments) => arguments.run(),
        Command::Verify(arguments) => arguments.run(),
        Command::Lsp(arguments) => arguments.run(),
        Command::Completions(arguments) => arguments.run(Arguments::command()),
        Command::Man(arguments) => arguments.run(Arguments::command()),
        Command::Explain(arguments) => arguments.run(),
    };
    let exit = result.unwrap_or_else(|error| {
        let message = match &error {
            Error::Io(error) if error.kind() == io::ErrorKind::BrokenPipe => return Exit::Failed,
            Error::Plan(error) => error.to_string().lines().map(inert).collect::<Vec<_>>().join("\n"),
            _ => inert(&error.to_string()),
        };
        let _ = writeln!(io::stderr(), "error: {message}");
        Exit::Failed
    });
    ExitCode::from(exit as u8)
}

/// The step and the paths of a command line, if it runs one codemod.
#[cfg(test)]
pub(crate) fn step_of(
    line: Vec<String>,
    shell: crate::model::Shell,
) -> Option<(crate::engine::Step, Vec<std::path::PathBuf>)> {
    let arguments = Arguments::try_parse_from(["tf-mod".to_owned()].into_iter().chain(line)).ok()?;
    let Command::Codemod(command) = arguments.command else { return None };
    let mut job = command.job(shell).ok()?;
    Some((job.steps.pop()?, job.paths.with_list(None).ok()?))
}
