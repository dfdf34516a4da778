//! What every codemod's command does: plan, print, deliver, sum up.

use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::Path;

use anstream::AutoStream;
use rayon::prelude::*;

use super::interactive::Prompt;
use super::options::{Format, Job, Options};
use super::outcome::{Error, Exit};
use super::progress::Progress;
use crate::edit::Purpose;
use crate::engine::{Audience, Change, Proposal, Run, Step};
use crate::report::terminal::{Terminal, Verbosity};
use crate::report::{self, Masking, View, diff, json, markdown, message, patch, sarif};
use crate::workspace::Failure;

/// The parser and the prover recurse as deep as expressions nest.
const STACK_BYTES: usize = 16 << 20;

/// So many diffs are in memory before they are printed.
const DIFFS_AT_ONCE: usize = 512;

/// Where the changes go.
enum Destination<'a> {
    Files,
    Patches(&'a Path),
    Branch(String),
}

pub(super) fn run(job: &Job) -> Result<Exit, Error> {
    in_pool(job.options.jobs, || run_in_pool(job))
}

pub(super) fn in_pool(
    jobs: Option<NonZeroUsize>,
    work: impl FnOnce() -> Result<Exit, Error> + Send,
) -> Result<Exit, Error> {
    let threads = rayon::ThreadPoolBuilder::new().num_threads(jobs.map_or(0, usize::from)).stack_size(STACK_BYTES);
    threads.build().map_err(io::Error::other)?.install(work)
}

fn run_in_pool(Job { steps, paths, options }: &Job) -> Result<Exit, Error> {
    let current = dunce::canonicalize(".")?;
    let withholds_contents = steps.iter().any(|step| step.codemod.writes_secrets());
    let is_diagnosis = steps.iter().all(|step| Purpose::of(step.codemod.name()).is_none());
    let view = View { current: &current, is_dry_run: options.is_dry_run(), is_diagnosis, withholds_contents };
    let destination = Destination::new(steps, options, view)?;
    let prompt = options.interactive.then(|| Prompt::new(options, view)).transpose()?;
    let paths = paths.with_list(options.repos.as_deref())?;

    let progress = Progress::new(options);
    let review = prompt.as_ref().map(|prompt| |proposal: &Proposal| prompt.ask(proposal));
    let audience =
        Audience { progress: &|done, all| progress.show(done, all), review: review.as_ref().map(|review| review as _) };
    let mut run = crate::engine::plan(steps, &paths, &current, audience);
    progress.clear();

    // Files are overwritten only once their diff is out. All else reports what was really done.
    let is_printed_first = options.format == Format::Diff && matches!(destination, Destination::Files);
    let masking = Masking::of(&run);
    if is_printed_first {
        print(&run, &masking, view, options)?;
    }
    destination.deliver(&mut run, view)?;
    match if is_printed_first { Ok(()) } else { print(&run, &masking, view, options) } {
        // The work is done, so the user must still hear of it.
        Err(error) if !view.is_dry_run && !run.changes.is_empty() => run
            .failures
            .push(Failure::io(&current, "print the report", &error).help("the changes were made all the same")),
        printed => printed?,
    }

    let unnamed = steps.iter().filter(|step| step.codemod.named().is_empty());
    let terminal = Terminal {
        view,
        masking: &masking,
        verbosity: options.verbosity(),
        has_refusals: prompt.as_ref().is_some_and(Prompt::has_refusals),
        was_asked: options.interactive,
        is_narrowed: !options.only.is_empty(),
        sought: unnamed.map(|step| step.codemod.looks_for()).collect(),
    };
    AutoStream::new(io::stderr(), options.color()).write_all(terminal.report(&run).as_bytes())?;
    let is_declined = report::findings(&run).any(|(report, finding)| report::is_error(report, finding));
    let exit = match () {
        () if !run.failures.is_empty() => Exit::Failed,
        () if is_declined || (options.check && !run.changes.is_empty()) => Exit::Found,
        () => Exit::Finished,
    };
    // The process ends here, and need not free each text first.
    std::mem::forget((run, masking));
    Ok(exit)
}

impl<'a> Destination<'a> {
    fn new(steps: &[Step], options: &'a Options, view: View) -> Result<Self, Error> {
        if view.withholds_contents && (options.commit || options.patch_dir.is_some()) {
            return Err(Error::Usage("this would put secrets in git; leave out --commit and --patch-dir".to_owned()));
        }
        if !options.commit {
            return Ok(options.patch_dir.as_deref().map_or(Destination::Files, Destination::Patches));
        }
        let topic = if let [only] = steps { only.codemod.name() } else { "refactor" };
        let branch = options.branch.clone().unwrap_or_else(|| format!("tf-mod/{topic}"));
        match crate::deliver::is_branch_name(&branch, view.current).map_err(|failure| Error::Usage(failure.message))? {
            true => Ok(Destination::Branch(branch)),
            false => Err(Error::Usage(format!("git does not allow `{branch}` as the name of a branch"))),
        }
    }

    /// A dry run declines the same repositories as a real one.
    fn deliver(&self, run: &mut Run, view: View) -> io::Result<()> {
        if view.is_dry_run || !matches!(self, Destination::Files) {
            crate::deliver::point_out_live_writes(run);
        }
        match self {
            Destination::Files => {}
            Destination::Patches(_) => crate::deliver::decline_for_patches(run),
            Destination::Branch(branch) => crate::deliver::decline_for_commits(run, branch),
        }
        match self {
            _ if view.is_dry_run => {}
            Destination::Files => crate::deliver::write(run),
            Destination::Patches(folder) => crate::deliver::write_patches(run, &view.current.join(folder), patch::mail),
            Destination::Branch(branch) => {
                for (root, note) in crate::deliver::commit(run, branch, message::commit_message) {
                    let note = format!("In {}, {note}.", crate::workspace::paths::shown(&root, view.current));
                    writeln!(io::stderr(), "{}", report::inert(&note))?;
                }
            }
        }
        Ok(())
    }
}

fn print(run: &Run, masking: &Masking, view: View, options: &Options) -> io::Result<()> {
    if view.withholds_contents && !run.changes.is_empty() && !options.quiet {
        writeln!(io::stderr(), "The diff is withheld, because it holds sensitive values.")?;
    }
    let text = match options.format {
        Format::Diff if view.withholds_contents => return Ok(()),
        // Whoever was asked about each rewrite has just seen it.
        Format::Diff if options.interactive && io::stdout().is_terminal() => return Ok(()),
        Format::Diff => {
            return print_diff(&run.changes, masking, view.current, options.color(), options.verbosity());
        }
        Format::Json => json::report(run, view),
        Format::Markdown => markdown::report(run, view),
        Format::Sarif => sarif::report(run, view),
    };
    io::stdout().write_all(text.as_bytes())
}

pub(super) fn print_diff(
    changes: &[Change],
    masking: &Masking,
    current: &Path,
    color: anstream::ColorChoice,
    verbosity: Verbosity,
) -> io::Result<()> {
    let base = diff::base(changes, current);
    if base != current {
        writeln!(io::stderr(), "The diff's paths start at {}.", report::inert(&base.to_string_lossy()))?;
    }
    // `patch` must meet a masked diff before it has changed any file.
    let masked = |change: &Change| masking.covers(change).then(|| diff::printable(change, base, masking));
    let masked: Vec<_> =
        changes.par_iter().with_max_len(8).map(|change| masked(change).filter(|diff| diff.is_masked)).collect();
    if masked.iter().any(Option::is_some) && verbosity > Verbosity::Quiet {
        writeln!(io::stderr(), "{} The files that tf-mod writes have the real values.", diff::MASKED)?;
    }
    let mut styled = AutoStream::new(io::stdout(), color);
    let is_styled = io::stdout().is_terminal() || styled.current_choice() != anstream::ColorChoice::Never;
    let mut write = |text: &str| match is_styled {
        true => styled.write_all(diff::for_terminal(text).as_bytes()),
        // A patch must keep every byte, which the stream that takes styles out would not.
        false => io::stdout().write_all(text.as_bytes()),
    };
    masked.iter().flatten().try_for_each(|diff| write(&diff.text))?;
    let plain = Vec::from_iter(changes.iter().zip(&masked).filter(|(_, masked)| masked.is_none()));
    for some in plain.chunks(DIFFS_AT_ONCE) {
        let diffs: Vec<_> = some.par_iter().with_max_len(8).map(|(change, _)| diff::unified(change, base)).collect();
        diffs.iter().try_for_each(|text| write(text))?;
    }
    styled.write_all(if is_styled && !changes.is_empty() { b"\n" } else { b"" })
}
