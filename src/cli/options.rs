//! The options that every codemod takes.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, ColorChoice, ValueEnum};

use super::{Error, Job};
use crate::batch::{Excludes, Step};
use crate::report::terminal::Verbosity;
use crate::rewrite::{Codemod, Pattern};

#[derive(Args)]
pub(super) struct Paths {
    /// Folders to search, or files whose blocks are the only candidates [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Options of every codemod")]
pub(super) struct Options {
    /// Print the diff and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// As --dry-run, and exit 1 if anything would change
    #[arg(long)]
    pub check: bool,
    /// Choose only blocks at these addresses
    #[arg(long, value_name = "GLOB")]
    pub only: Vec<Pattern>,
    /// Leave these paths alone
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
    /// Also make the rewrites that rest on an assumption or change behaviour on purpose
    #[arg(long = "unsafe")]
    pub allows_unsafe: bool,
    /// What goes to stdout
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value_t)]
    pub color: ColorChoice,
    /// How many threads to use [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Print only errors on stderr
    #[arg(short, long, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Print every finding and suggestion
    #[arg(short, long)]
    pub verbose: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    #[default]
    Diff,
    Json,
}

impl Options {
    pub fn job(self, codemod: impl Codemod + 'static, paths: Paths) -> Result<Job, Error> {
        Ok(Job { steps: vec![self.step(codemod)?], paths, options: self })
    }

    pub fn step(&self, codemod: impl Codemod + 'static) -> Result<Step, Error> {
        Ok(Step {
            codemod: Box::new(codemod),
            only: self.only.clone(),
            excludes: Excludes::new(&self.exclude)?,
            allows_unsafe: self.allows_unsafe,
        })
    }

    /// The addresses of an `--only` that has no wildcard, which makes it a named request.
    pub fn named(&self) -> Vec<Pattern> {
        if self.only.iter().all(Pattern::is_exact) { self.only.clone() } else { Vec::new() }
    }

    pub fn verbosity(&self) -> Verbosity {
        match (self.quiet, self.verbose) {
            (true, _) => Verbosity::Quiet,
            (_, true) => Verbosity::Verbose,
            _ => Verbosity::Normal,
        }
    }

    pub fn color(&self) -> anstream::ColorChoice {
        match self.color {
            ColorChoice::Auto => anstream::ColorChoice::Auto,
            ColorChoice::Always => anstream::ColorChoice::Always,
            ColorChoice::Never => anstream::ColorChoice::Never,
        }
    }
}
