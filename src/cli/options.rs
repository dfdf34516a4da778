//! The options that every codemod takes.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::{Args, ColorChoice, ValueEnum};

use super::outcome::Error;
use crate::edit::Pattern;
use crate::report::terminal::Verbosity;
use crate::text::content_start;

#[derive(Args)]
pub(super) struct Paths {
    /// Folders to search, or files whose blocks to work on [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub(super) struct Options {
    /// Print the diff and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Like --dry-run, but exit 1 if anything would change
    #[arg(long)]
    pub check: bool,
    /// Show each rewrite and ask whether to make it
    #[arg(short, long)]
    pub interactive: bool,
    /// Work only on the blocks at this address or glob, such as 'aws_subnet.*'; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub only: Vec<Pattern>,
    /// Leave these paths alone, written as in .gitignore; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
    /// Also make the rewrites that rest on an assumption or change behaviour on purpose
    #[arg(long = "unsafe")]
    pub allows_unsafe: bool,
    /// The format of the output on stdout
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Read more paths from this file, one on each line; `-` is stdin
    #[arg(long, value_name = "FILE")]
    pub repos: Option<PathBuf>,
    /// Change no files, and save a patch for `git am` here for each repository
    #[arg(long, value_name = "DIR", conflicts_with_all = ["commit", "branch"])]
    pub patch_dir: Option<PathBuf>,
    /// Commit on a new branch in each changed repository; nothing is pushed
    #[arg(long)]
    pub commit: bool,
    /// The branch for --commit [default: tf-mod/CODEMOD]
    #[arg(long, value_name = "NAME", requires = "commit")]
    pub branch: Option<String>,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value_t)]
    pub color: ColorChoice,
    /// How many threads to use [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Print only errors on stderr
    #[arg(short, long, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Print every finding and suggestion, and why each skipped rewrite was skipped
    #[arg(short, long)]
    pub verbose: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    #[default]
    Diff,
    Json,
    Markdown,
    Sarif,
}

impl Paths {
    /// These paths and those that the `list` file names.
    pub fn with_list(&self, list: Option<&Path>) -> Result<Vec<PathBuf>, Error> {
        let Some(list) = list else {
            return Ok(if self.paths.is_empty() { vec![".".into()] } else { self.paths.clone() });
        };
        let text = if list == Path::new("-") { io::read_to_string(io::stdin()) } else { fs::read_to_string(list) };
        let text = text.map_err(|error| Error::Usage(format!("cannot read --repos {}: {error}", list.display())))?;
        let lines = text[content_start(&text)..].lines().filter(|line| !line.trim().is_empty());
        // Spaces around a path are hard to see, and hardly ever part of its name.
        let lines = lines.map(|line| if Path::new(line).exists() { line } else { line.trim() });
        let lines = lines.filter(|line| !line.starts_with('#'));
        let paths: Vec<_> = self.paths.iter().cloned().chain(lines.map(PathBuf::from)).collect();
        // Falling back on `.` would rewrite everything just when a script has chosen nothing.
        if paths.is_empty() {
            return Err(Error::Usage(format!("--repos {} lists no path", list.display())));
        }
        Ok(paths)
    }
}

impl Options {
    pub fn is_dry_run(&self) -> bool {
        self.dry_run || self.check
    }

    pub fn verbosity(&self) -> Verbosity {
        verbosity(self.quiet, self.verbose)
    }

    pub fn color(&self) -> anstream::ColorChoice {
        color(self.color)
    }
}

pub(super) fn verbosity(quiet: bool, verbose: bool) -> Verbosity {
    match (quiet, verbose) {
        (true, _) => Verbosity::Quiet,
        (_, true) => Verbosity::Verbose,
        _ => Verbosity::Normal,
    }
}

pub(super) fn color(choice: ColorChoice) -> anstream::ColorChoice {
    match choice {
        ColorChoice::Auto => anstream::ColorChoice::Auto,
        ColorChoice::Always => anstream::ColorChoice::Always,
        ColorChoice::Never => anstream::ColorChoice::Never,
    }
}

/// Codemods to run in order, and where and how.
pub(super) struct Job {
    pub steps: Vec<crate::engine::Step>,
    pub paths: Paths,
    pub options: Options,
}
