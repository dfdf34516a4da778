//! What the prover is asked, and what it has at hand to answer.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use foldhash::HashSet;
use typed_arena::Arena;

use crate::eval::Evaluator;
use crate::model::{Exceptions, Index, Model, Neighbours, Shell, Target};
use crate::syntax::{FileName, Module};
use crate::text::Span;
use crate::workspace::Workspace;

/// A module in one state of a workspace.
#[derive(Clone, Copy)]
pub(crate) struct State<'q> {
    pub workspace: &'q Workspace,
    pub neighbours: &'q Neighbours,
    /// With its tests and importers.
    pub module: &'q Module,
    /// That of the module, if one is at hand.
    pub index: Option<&'q Index<'q>>,
}

pub(crate) struct Question<'q> {
    pub before: State<'q>,
    pub after: State<'q>,
    /// Every file that differs between the two workspaces.
    pub changed: &'q [PathBuf],
    pub shell: &'q Shell,
    pub exceptions: Exceptions<'q>,
    /// Whether it will do that the module is the same for the values in the repository.
    pub may_assume_values: bool,
    /// Whether its tests, imports and old `moved` blocks must keep their meaning too.
    pub is_strict: bool,
}

pub(super) struct Prover<'a> {
    pub question: &'a Question<'a>,
    pub before: &'a Model<'a>,
    pub after: &'a Model<'a>,
    pub evaluators: &'a Arena<Evaluator<'a>>,
    /// For a change by hand, which may be to any file, the modules that it reaches.
    pub touched: Option<&'a Touched>,
    /// Moves that count as if the new code had them.
    pub supposed: RefCell<Vec<(Target<'a>, Target<'a>)>>,
    /// Those of the latest pass, whatever its verdict.
    pub last_moves: RefCell<Vec<(String, String)>>,
    /// The places that a pass has found to be evaluated where they were not before.
    pub eager: RefCell<HashSet<(FileName, Span)>>,
}

/// The modules that a change may reach, themselves or through their callees. With each are the
/// changed files near it, which are those that a path may name where the code does not spell it out.
pub(crate) type Touched = BTreeMap<PathBuf, BTreeSet<PathBuf>>;
