//! What the user lets a codemod choose and change in one module.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::Pattern;
use crate::model::Address;
use crate::syntax::FileName;

pub(crate) struct Environment<'a> {
    /// The module's folder, as the user would type it.
    pub path: String,
    /// The files that the paths on the command line take in; `None` for all.
    pub chosen: Option<&'a [FileName]>,
    /// Empty to allow any address.
    pub only: &'a [Pattern],
    /// The addresses of the blocks whose rewrite the user or the prover has said no to.
    pub refused: BTreeSet<String>,
    /// What the user has typed at a prompt, by the address of the rewrite's first block.
    pub namings: BTreeMap<String, Naming>,
    /// Those of the blocks that earlier rounds have rewritten.
    pub rewritten: BTreeSet<String>,
    /// Those of [`super::Plan::fruitless`] from all earlier rounds.
    pub fruitless: BTreeSet<u64>,
    pub forms: Forms,
    /// A run shows only its first hint, so most modules need not look for one.
    pub wants_hint: bool,
    pub allows_unsafe: bool,
    /// Whether the user gave this very folder as a path, rather than one above it.
    pub is_named: &'a dyn Fn(&Path) -> bool,
    pub excludes: &'a dyn Fn(&FileName) -> bool,
    /// Whether a symbolic link ties the file to a place where the same edit would not be right.
    pub shares: &'a dyn Fn(&FileName) -> bool,
}

/// The name of a block with `for_each`, and its keys in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Naming {
    pub name: String,
    pub keys: Vec<String>,
}

/// How much a rewrite may attempt. It starts bold, and is planned again in a plainer form if the prover cannot follow.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Form {
    /// With niceties of which only the prover can tell whether they are harmless.
    #[default]
    Bold,
    /// With those that the codemod has reason to think harmless.
    Usual,
    Plain,
}

/// The form of a whole rewrite, and that of the outputs that it gives a module, which give way first.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Forms {
    pub whole: Form,
    pub outputs: Form,
}

impl Forms {
    pub const PLAIN: Forms = Forms { whole: Form::Plain, outputs: Form::Plain };

    pub fn plainer(self) -> Option<Forms> {
        let (whole, outputs) = match (self.whole, self.outputs) {
            (Form::Plain, _) => return None,
            (Form::Bold, Form::Plain) => (Form::Usual, Form::Usual),
            (Form::Usual, Form::Plain) => (Form::Plain, Form::Plain),
            (whole, Form::Bold) => (whole, Form::Usual),
            (whole, Form::Usual) => (whole, Form::Plain),
        };
        Some(Forms { whole, outputs })
    }
}

impl Environment<'_> {
    pub fn wants_plain(&self) -> bool {
        self.forms.whole == Form::Plain
    }

    pub fn is_bold(&self) -> bool {
        self.forms.whole == Form::Bold
    }

    pub fn is_chosen(&self, file: &FileName) -> bool {
        self.chosen.is_none_or(|chosen| chosen.contains(file))
    }

    /// Whether the address may be a candidate.
    pub fn is_wanted(&self, address: Address) -> bool {
        (self.only.is_empty() || self.only.iter().any(|pattern| pattern.matches(address)))
            && (self.refused.is_empty() || !self.refused.contains(&address.to_string()))
    }

    pub fn is_excluded(&self, file: &FileName) -> bool {
        (self.excludes)(file)
    }
}
