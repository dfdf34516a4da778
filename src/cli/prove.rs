//! `tf-mod prove`: says from the code alone whether a change plans as nothing but moves.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anstream::AutoStream;
use clap::{Args, ColorChoice, ValueEnum};

use super::outcome::{Error, Exit};
use super::{options, rewrite};
use crate::engine::review::{self, Mode, OldCode, Request, Reviews};
use crate::engine::{Excludes, Run};
use crate::model::Shell;
use crate::report::terminal::Terminal;
use crate::report::{Masking, View, review as report};
use crate::workspace::Untracked;

/// Show from the code alone that a change plans as nothing but moves
#[derive(Args)]
#[command(
    after_help = "Examples:\n  tf-mod prove\n  tf-mod prove infra --since origin/main --format markdown\n  tf-mod prove --fix"
)]
pub(super) struct Arguments {
    /// Folders to check; each module in them that the change affects gets a verdict
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Compare with this git revision; for a branch, with the commit where yours forked from it [default: HEAD]
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// Compare with this copy of the old code
    #[arg(long, value_name = "DIR", conflicts_with = "since")]
    before: Option<PathBuf>,
    /// Use this variables file instead of those in the repository; repeat it as you would for `terraform plan`
    #[arg(long, value_name = "FILE")]
    var_file: Vec<PathBuf>,
    /// Write the missing `moved` blocks
    #[arg(long)]
    fix: bool,
    /// With --fix, print the diff and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Report only missing `moved` blocks, and let every other change pass
    #[arg(long)]
    missing_moves: bool,
    /// Leave out the files that git does not track, as a commit would
    #[arg(long, conflicts_with_all = ["before", "fix"])]
    tracked: bool,
    /// Skip the modules at these paths
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// The format of the output on stdout
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value_t)]
    color: ColorChoice,
    /// How many threads to use [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Print only the modules that are not the same
    #[arg(short, long, conflicts_with = "verbose")]
    quiet: bool,
    /// Print every difference and every move
    #[arg(short, long)]
    verbose: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Sarif,
}

impl Arguments {
    pub fn run(self) -> Result<Exit, Error> {
        rewrite::in_pool(self.jobs, || self.run_in_pool())
    }

    fn run_in_pool(&self) -> Result<Exit, Error> {
        let current = dunce::canonicalize(".")?;
        let mut reviews = review::review(&self.request(&current)?);

        let view = View { current: &current, is_dry_run: self.dry_run, is_diagnosis: false, withholds_contents: false };
        // Files are overwritten only once their diff is out.
        if self.format == Format::Text {
            rewrite::print_diff(
                &reviews.changes,
                &Masking::of_changes(&[], &reviews.changes),
                &current,
                options::color(self.color),
                options::verbosity(self.quiet, self.verbose),
            )?;
        }
        if !self.dry_run {
            let mut run = Run { changes: reviews.changes, failures: reviews.failures, ..Run::default() };
            crate::deliver::write(&mut run);
            (reviews.changes, reviews.failures) = (run.changes, run.failures);
        }
        self.print(&reviews, view)?;
        Ok(match reviews.modules.values().all(report::is_same) {
            _ if !reviews.failures.is_empty() => Exit::Failed,
            true => Exit::Finished,
            false => Exit::Found,
        })
    }

    fn request<'r>(&'r self, current: &'r Path) -> Result<Request<'r>, Error> {
        let real = |path: &PathBuf| {
            dunce::canonicalize(path).map_err(|error| Error::Usage(format!("cannot read {}: {error}", path.display())))
        };
        // A file stands for its module.
        let folder = |path: &PathBuf| match path.is_file() {
            true => real(&current.join(path).with_file_name("")),
            false => real(path),
        };
        let untracked = if self.tracked { Untracked::Skip } else { Untracked::Include };
        Ok(Request {
            paths: self.paths.iter().map(folder).collect::<Result<_, _>>()?,
            current,
            old: match &self.before {
                Some(copy) => OldCode::Copy(real(copy)?),
                None => OldCode::Revision(self.since.as_deref(), untracked),
            },
            shell: Shell {
                chosen_files: self.var_file.iter().map(real).collect::<Result<_, _>>()?,
                ..Shell::new(std::env::vars_os())
            },
            excludes: Excludes::new(&self.exclude)?,
            seeks_only_moves: self.missing_moves,
            mode: match (self.fix, self.dry_run) {
                (false, _) => Mode::Judge,
                (true, true) => Mode::PlanFix,
                (true, false) => Mode::Fix,
            },
        })
    }

    fn print(&self, reviews: &Reviews, view: View) -> io::Result<()> {
        let color = options::color(self.color);
        let terminal = Terminal {
            view: View { withholds_contents: true, ..view },
            verbosity: options::verbosity(self.quiet || (self.missing_moves && !self.verbose), self.verbose),
            masking: &Masking::of_changes(&[], &reviews.changes),
            has_refusals: false,
            was_asked: false,
            is_narrowed: false,
            sought: Vec::new(),
        };
        AutoStream::new(io::stderr(), color).write_all(report::failures(reviews, &terminal).as_bytes())?;
        let text = match self.format {
            Format::Text => report::text(reviews, &terminal),
            Format::Json => report::json(reviews, view),
            Format::Markdown => report::markdown(reviews, view),
            Format::Sarif => report::sarif(reviews, view),
        };
        match self.format {
            // Stdout has the patch.
            Format::Text if self.fix => AutoStream::new(io::stderr(), color).write_all(text.as_bytes()),
            Format::Text => AutoStream::new(io::stdout(), color).write_all(text.as_bytes()),
            _ => io::stdout().write_all(text.as_bytes()),
        }
    }
}
