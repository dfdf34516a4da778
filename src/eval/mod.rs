//! The one partial evaluator. A value is known or symbolic, and has the engines' types, conversions,
//! `null` and sensitivity. Knows nothing of rewrites.
//!
//! `value` holds the terms. `convert`, `operators`, `collections`, `loops` and `functions` build
//! them, and fold what they can, so that equal spellings come to one term. `expression` and
//! `template` turn code into such calls, `frame` and `instance` give references their meaning, and
//! `scenario` finds the values that the repository gives a module.

mod body;
mod collections;
mod convert;
mod expression;
mod files;
mod frame;
mod functions;
mod instance;
mod json;
mod log;
mod loops;
mod number;
mod operators;
mod outcomes;
mod questions;
mod scenario;
mod show;
mod tags;
mod template;
#[cfg(test)]
mod tests;
mod tried;
mod types;
mod value;

pub(crate) use body::BLOCKS;
pub(crate) use files::{HOME, UNKNOWN};
pub(crate) use frame::Frame;
pub(crate) use functions::takes_only_strings;
pub(crate) use instance::Instance;
pub(crate) use json::decode;
pub(crate) use log::{Log, Naming};
pub(crate) use questions::needs_scope;
pub(crate) use scenario::{Scenario, Scenarios};
pub(crate) use types::{Field, Type};
pub(crate) use value::{Gathering, Op, Value};

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use typed_arena::Arena;

use crate::model::{Exceptions, Index, Model, Moves};
use crate::syntax::Readers;

/// How many expressions one evaluator works out. The largest real modules take a hundredth.
const BUDGET: usize = 10_000_000;

/// Evaluates modules of one workspace. It keeps every [`Frame`] that it has made.
pub(crate) struct Evaluator<'a> {
    pub model: &'a Model<'a>,
    pub settings: Settings<'a>,
    /// Filled only if the settings ask for it.
    pub log: RefCell<Log<'a>>,
    steps: Cell<usize>,
    home: OnceCell<&'a Frame<'a>>,
    frames: Arena<Frame<'a>>,
    instances: Arena<Instance<'a>>,
    scenarios: RefCell<HashMap<PathBuf, std::rc::Rc<Scenarios<'a>>>>,
}

pub(crate) struct Settings<'a> {
    pub engine: Readers,
    /// The modules to look into; `None` for all that can be read. Any other call is an object whose
    /// outputs are unknown.
    pub opened: Option<BTreeSet<PathBuf>>,
    /// Whether `file()` gives a file's text. If not, it does so only for `changed` files.
    pub reads_files: bool,
    /// The files that are not the same in another workspace, with which this one is compared.
    pub changed: &'a [PathBuf],
    /// For a change by hand, those of them that a path may name where the code does not spell it out.
    /// Otherwise that is every template.
    pub nearby: Option<&'a BTreeSet<PathBuf>>,
    /// Gives each instance the address that it will have.
    pub moves: Option<Moves<'a>>,
    pub exceptions: Exceptions<'a>,
    pub keeps_log: bool,
}

impl Default for Settings<'_> {
    fn default() -> Self {
        Settings {
            engine: Readers::OpenTofu,
            opened: None,
            reads_files: true,
            changed: &[],
            nearby: None,
            moves: None,
            exceptions: Exceptions { folder: Path::new(""), all: &[] },
            keeps_log: false,
        }
    }
}

impl<'a> Evaluator<'a> {
    pub fn new(model: &'a Model<'a>, settings: Settings<'a>) -> Self {
        let (log, steps, home, frames, instances, scenarios) = Default::default();
        Evaluator { model, settings, log, steps, home, frames, instances, scenarios }
    }

    /// A module as a root. A variable that `inputs` lack may have any value of its type.
    pub fn root(&'a self, index: &'a Index<'a>, inputs: HashMap<&'a str, Value>) -> &'a Frame<'a> {
        self.frames.alloc(Frame::root(self, index, inputs))
    }

    /// A module for any inputs, in which nothing rests on the code of the modules that it calls.
    pub fn alone(&'a self, index: &'a Index<'a>) -> &'a Frame<'a> {
        let frame = self.frames.alloc(Frame::root(self, index, HashMap::default()));
        frame.is_alone = true;
        frame
    }

    /// Whether the budget ran out. From then on, values mean nothing.
    pub fn is_exhausted(&self) -> bool {
        self.steps.get() > BUDGET
    }

    /// Says whether there is budget left for the work.
    fn spend(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get().saturating_add(steps));
        !self.is_exhausted()
    }

    fn opens(&self, folder: &Path) -> bool {
        self.settings.opened.as_ref().is_none_or(|opened| opened.contains(folder))
    }
}
