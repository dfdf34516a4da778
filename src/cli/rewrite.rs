//! What every codemod's command does: plan, print, write, sum up.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anstream::AutoStream;
use rayon::prelude::*;

use super::options::{Format, Options, Paths};
use super::{Error, Exit};
use crate::batch::{self, Run, Step};
use crate::report::terminal::Terminal;
use crate::report::{self, diff, json};

/// The parser and the prover recurse as deep as expressions nest.
const STACK_BYTES: usize = 16 << 20;

pub(super) fn run(steps: &[Step], paths: &Paths, options: &Options) -> Result<Exit, Error> {
    let threads =
        rayon::ThreadPoolBuilder::new().num_threads(options.jobs.map_or(0, usize::from)).stack_size(STACK_BYTES);
    threads.build().map_err(io::Error::other)?.install(|| run_in_pool(steps, paths, options))
}

fn run_in_pool(steps: &[Step], paths: &Paths, options: &Options) -> Result<Exit, Error> {
    let current = dunce::canonicalize(".")?;
    let paths = if paths.paths.is_empty() { &[PathBuf::from(".")][..] } else { &paths.paths };
    let mut run = batch::plan(steps, paths, &current);
    let mut stderr = AutoStream::new(io::stderr(), options.color());
    if options.format == Format::Diff {
        print_diff(&run, &current, options, &mut stderr)?;
    }
    let is_written = !options.dry_run && !options.check;
    if is_written {
        batch::write(&mut run);
    }
    if options.format == Format::Json {
        io::stdout().write_all(json::report(&run, &current).as_bytes())?;
    }
    let sought =
        steps.iter().filter(|step| step.codemod.named().is_empty()).map(|step| step.codemod.looks_for()).collect();
    let terminal = Terminal { current: &current, verbosity: options.verbosity(), is_written, sought };
    stderr.write_all(terminal.report(&run).as_bytes())?;
    let is_declined = report::findings(&run).any(|(report, finding)| report::is_error(report, finding));
    Ok(match () {
        () if !run.failures.is_empty() => Exit::Failed,
        () if is_declined || (options.check && !run.changes.is_empty()) => Exit::Found,
        () => Exit::Finished,
    })
}

fn print_diff(run: &Run, current: &Path, options: &Options, stderr: &mut impl Write) -> io::Result<()> {
    let base = diff::base(&run.changes, current);
    if base != current {
        writeln!(stderr, "The diff's paths start at {}.", report::inert(&base.to_string_lossy()))?;
    }
    let diffs: Vec<_> = run.changes.par_iter().map(|change| diff::unified(change, base)).collect();
    let mut styled = AutoStream::new(io::stdout(), options.color());
    if io::stdout().is_terminal() || styled.current_choice() != anstream::ColorChoice::Never {
        diffs.iter().try_for_each(|it| styled.write_all(diff::for_terminal(it).as_bytes()))?;
        return styled.write_all(if diffs.is_empty() { b"" } else { b"\n" });
    }
    // A patch must keep every byte, which the stream that takes styles out would not.
    io::stdout().write_all(diffs.concat().as_bytes())
}
