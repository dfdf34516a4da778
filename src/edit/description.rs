//! All that the command line, `tf-mod.toml`, `explain`, the reports and an editor know of a codemod.

use std::path::PathBuf;

use clap::{ArgMatches, Command};

use super::{Code, Codemod, Pattern};
use crate::model::Shell;
use crate::offer::{Cursor, Offer, Renamable};

/// Each codemod hands one to `inventory::submit!`.
pub(crate) struct Description {
    pub name: &'static str,
    pub group: Group,
    /// What `tf-mod explain NAME` prints.
    pub manual: &'static str,
    pub codes: &'static [Code],
    /// A `### code` section for each of `codes`.
    pub findings: &'static str,
    /// `None` for a codemod that rewrites nothing.
    pub purpose: Option<Purpose>,
    pub takes_one_path: bool,
    /// Adds the codemod's own arguments and help to its command.
    pub arguments: fn(Command) -> Command,
    /// The paths that clap has taken for its own arguments.
    pub paths: fn(&ArgMatches) -> Vec<PathBuf>,
    pub build: fn(&ArgMatches, &Invocation) -> Built,
    /// The code actions that an editor lists. It asks at every move of the cursor, so this only glances.
    pub offers: fn(&Cursor) -> Vec<Offer>,
    /// What an editor's own "rename" would change.
    pub renamable: fn(&Cursor) -> Option<Renamable>,
}

inventory::collect!(Description);

/// The codemod, or what is wrong with its arguments.
pub(crate) type Built = Result<Box<dyn Codemod>, String>;

/// The job that a codemod is listed under.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Group {
    Repetition,
    Structure,
    Repairs,
    Checks,
}

/// What a codemod is good for, in a reviewer's words.
pub(crate) struct Purpose {
    /// The subject of a commit with many of its rewrites.
    pub subject: &'static str,
    /// For a subject that must name several codemods.
    pub phrase: &'static str,
    pub reason: &'static str,
    /// What it brings into the plan on purpose.
    pub effect: Option<&'static str>,
}

/// A codemod's own arguments. Their doc comments are its `--help`.
pub(crate) trait Arguments: clap::Args {
    fn build(self, invocation: &Invocation) -> Built;

    /// Where a flag does away with the positional arguments, the words in their place are paths.
    fn paths(self) -> Vec<PathBuf> {
        Vec::new()
    }
}

/// What a codemod may take from the options that all codemods have, and from the shell.
pub(crate) struct Invocation<'a> {
    pub only: &'a [Pattern],
    pub shell: &'a Shell,
}

impl Invocation<'_> {
    /// The addresses of an `--only` that has no wildcard, which makes it a named request.
    pub fn named(&self) -> Vec<Pattern> {
        if self.only.iter().all(Pattern::is_exact) { self.only.to_vec() } else { Vec::new() }
    }
}

impl Description {
    pub const fn new<Own: Arguments>(name: &'static str, group: Group, manual: &'static str) -> Self {
        Description {
            name,
            group,
            manual,
            codes: &[],
            findings: "",
            purpose: None,
            takes_one_path: false,
            offers: |_| Vec::new(),
            renamable: |_| None,
            arguments: Own::augment_args,
            paths: |matches| Own::from_arg_matches(matches).map(Own::paths).unwrap_or_default(),
            build: |matches, invocation| {
                Own::from_arg_matches(matches).map_err(|error| error.to_string())?.build(invocation)
            },
        }
    }

    pub const fn findings(self, codes: &'static [Code], findings: &'static str) -> Self {
        Description { codes, findings, ..self }
    }

    pub const fn purpose(self, purpose: Purpose) -> Self {
        Description { purpose: Some(purpose), ..self }
    }

    pub const fn offers(self, offers: fn(&Cursor) -> Vec<Offer>) -> Self {
        Description { offers, ..self }
    }

    pub const fn renames(self, renamable: fn(&Cursor) -> Option<Renamable>) -> Self {
        Description { renamable, ..self }
    }

    pub const fn one_path(self) -> Self {
        Description { takes_one_path: true, ..self }
    }

    /// By group, then by name.
    pub fn all() -> Vec<&'static Description> {
        let mut all = Vec::from_iter(inventory::iter::<Description>);
        all.sort_by_key(|description| (description.group, description.name));
        all
    }

    pub fn of(name: &str) -> Option<&'static Description> {
        inventory::iter::<Description>.into_iter().find(|description| description.name == name)
    }
}

impl Purpose {
    pub fn of(codemod: &str) -> Option<&'static Purpose> {
        Description::of(codemod)?.purpose.as_ref()
    }
}
