//! One comparison of the two sides, for one set of inputs and to one depth.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;

use foldhash::HashMap;

use super::focus::Focus;
use super::question::Prover;
use super::{Assumption, Cause, Difference, Proof, Verdict};
use crate::eval::{Evaluator, Frame, Instance, Settings, Value};
use crate::model::{Declaration, Exception, Kind, Model, Moves, Site};
use crate::syntax::{File, Readers};
use crate::text::Span;

/// How far a pass looks.
#[derive(Clone)]
pub(super) struct Depth {
    pub engine: Readers,
    /// `None` for all modules.
    pub opened: Option<BTreeSet<PathBuf>>,
    pub reads_files: bool,
}

pub(super) type Inputs<'a> = HashMap<&'a str, Value>;

pub(super) struct Pass<'p, 'a> {
    pub prover: &'p Prover<'a>,
    pub old: Side<'a>,
    pub new: Side<'a>,
    pub found: RefCell<Found>,
}

/// A module and those that are looked into below it.
pub(super) struct Side<'a> {
    pub evaluator: &'a Evaluator<'a>,
    /// The root is first.
    pub frames: Vec<&'a Frame<'a>>,
    /// Those of the declarations that are [`Side::compared`].
    pub instances: Vec<&'a Instance<'a>>,
    focus: Option<Rc<Focus<'a>>>,
    /// The declarations that lie in it. A pass with a focus looks into no call.
    focused: Vec<Declaration<'a>>,
}

#[derive(Default)]
pub(super) struct Found {
    pub differences: Vec<Difference>,
    pub proof: Proof,
    /// The modules that may explain a difference if they are looked into.
    pub to_open: BTreeSet<PathBuf>,
}

impl Found {
    pub fn verdict(self) -> Verdict {
        if self.differences.is_empty() { Verdict::Same(self.proof) } else { Verdict::of(self.differences) }
    }
}

impl<'a> Prover<'a> {
    pub(super) fn evaluator(&self, model: &'a Model<'a>, depth: &Depth, moves: Option<Moves<'a>>) -> &'a Evaluator<'a> {
        let (changed, exceptions) = (self.question.changed, self.question.exceptions);
        let Depth { engine, opened, reads_files } = depth.clone();
        self.evaluators.alloc(Evaluator::new(
            model,
            Settings {
                engine,
                opened,
                reads_files,
                changed,
                nearby: self.nearby_files(),
                moves,
                exceptions,
                keeps_log: true,
            },
        ))
    }

    /// What the new module calls a variable or an output of the old one.
    pub(super) fn new_name(&self, wanted: Kind, name: &'a str) -> &'a str {
        let renamed = self.exceptions().iter().find_map(|exception| match exception {
            Exception::Renamed { kind, old, new } if *kind == wanted && old == name => Some(new.as_str()),
            _ => None,
        });
        renamed.unwrap_or(name)
    }
}

impl<'p, 'a> Pass<'p, 'a> {
    pub fn for_any_inputs(prover: &'p Prover<'a>, depth: &Depth) -> Found {
        let pass = Pass::new(prover, depth, prover.any_inputs(depth));
        pass.compare_interface();
        if prover.touched.is_some() {
            pass.compare_outside();
        }
        pass.run()
    }

    pub fn new(prover: &'p Prover<'a>, depth: &Depth, inputs: [Inputs<'a>; 2]) -> Self {
        Pass::of_sides(prover, depth, inputs, None)
    }

    /// Compares only the values in `focus`. What it finds may have its explanation outside, so only
    /// its finding nothing is final.
    pub fn within(prover: &'p Prover<'a>, depth: &Depth, focus: Focus<'a>) -> Found {
        let pass = Pass::of_sides(prover, depth, prover.any_inputs(depth), Some(Rc::new(focus)));
        pass.compare_interface();
        pass.run()
    }

    fn of_sides(
        prover: &'p Prover<'a>,
        depth: &Depth,
        [old_inputs, new_inputs]: [Inputs<'a>; 2],
        focus: Option<Rc<Focus<'a>>>,
    ) -> Self {
        let new = Side::new(prover.evaluator(prover.after, depth, None), new_inputs, focus.clone());
        let moves = prover.moves(&new);
        let old = Side::new(prover.evaluator(prover.before, depth, Some(moves)), old_inputs, focus);
        Pass { prover, old, new, found: RefCell::default() }
    }

    pub fn run(self) -> Found {
        let pairs = self.compare_objects();
        self.compare_outputs();
        // A focus holds no provider.
        if self.new.focus.is_none() {
            self.compare_providers();
        }
        self.check_history();
        self.check_validity();
        if self.prover.question.is_strict {
            self.compare_companions();
        }
        if self.prover.touched.is_some() {
            self.check_callees_are_read();
            self.check_paths();
        }
        self.compare_graphs(&pairs);
        if self.is_clean() {
            self.check_reads();
        }
        if self.old.evaluator.is_exhausted() || self.new.evaluator.is_exhausted() {
            let whole =
                Difference { address: "the module".to_owned(), argument: None, site: None, cause: Cause::TooLarge };
            return Found { differences: vec![whole], ..Found::default() };
        }
        self.prover.last_moves.replace(self.found.borrow().proof.moves.clone());
        self.found.into_inner()
    }

    pub fn report(&self, address: impl ToString, argument: Option<&str>, site: Option<Site>, cause: Cause) {
        let difference =
            Difference { address: address.to_string(), argument: argument.map(str::to_owned), site, cause };
        self.found.borrow_mut().differences.push(difference);
    }

    /// The focus with all that it depends on, on either side. No edge that a change has touched lies
    /// outside, unless a caller adds to the graph.
    pub fn reach(&self) -> Option<Focus<'a>> {
        let around = self.prover.before.surroundings();
        let focus = self
            .new
            .focus
            .as_ref()
            .filter(|_| around.feedback.is_empty() && around.outputs_created_first.is_empty())?;
        let upstream = |side: &Side<'a>| side.root().index.graph.upstream(focus.iter().copied(), |_| false);
        Some(upstream(&self.old).chain(upstream(&self.new)).collect())
    }

    /// So many that no reader would go on, and finding each one's line takes time.
    pub fn has_enough(&self) -> bool {
        self.found.borrow().differences.len() >= 200
    }

    pub fn assume(&self, assumption: Assumption) {
        self.found.borrow_mut().proof.assume(assumption);
    }

    /// Whether nothing has been found so far.
    pub fn is_clean(&self) -> bool {
        self.found.borrow().differences.is_empty()
    }

    pub fn site(&self, file: &File, span: Span) -> Option<Site> {
        (!self.has_enough())
            .then(|| Site { path: self.prover.after.locate(file.name.as_str().as_ref()), excerpt: file.excerpt(span) })
    }

    /// The line of the argument that the way into a block starts at, or else of its header.
    pub fn site_in(&self, declaration: &Declaration, argument: Option<&str>) -> Option<Site> {
        let name =
            argument.filter(|_| declaration.address.kind != Kind::Local).and_then(|way| way.split(['.', '[']).next());
        let item = declaration.block.body.items.iter().find(|item| Some(item.name()) == name);
        self.site(declaration.file, item.map_or(declaration.span, |item| item.span()))
    }
}

impl<'a> Side<'a> {
    fn new(evaluator: &'a Evaluator<'a>, inputs: Inputs<'a>, focus: Option<Rc<Focus<'a>>>) -> Self {
        let root = evaluator.root(evaluator.model.home(), inputs);
        let within =
            |focus: &Rc<Focus<'a>>| root.declarations().filter(|declared| focus.contains(&declared.address)).collect();
        let focused = focus.as_ref().map(within).unwrap_or_default();
        let mut side = Side { evaluator, frames: vec![root], instances: Vec::new(), focus, focused };
        let mut next = 0;
        while let Some(&frame) = side.frames.get(next) {
            next += 1;
            let has_instances = |declared: &Declaration| {
                declared.address.kind.is_repeatable() || matches!(declared.address.kind, Kind::Ephemeral | Kind::Action)
            };
            let blocks = side.compared(frame).filter(has_instances);
            for instance in Vec::from_iter(blocks.flat_map(|declared| frame.instances(declared.address))) {
                side.instances.push(instance);
                side.frames.extend(instance.callee());
            }
        }
        side
    }

    /// The declarations whose values this pass compares.
    pub fn compared(&self, frame: &'a Frame<'a>) -> impl Iterator<Item = Declaration<'a>> {
        debug_assert!(self.focus.is_none() || std::ptr::eq(frame, self.root()));
        let all = self.focus.is_none().then(|| frame.declarations());
        all.into_iter().flatten().chain(self.focused.iter().copied())
    }

    pub fn root(&self) -> &'a Frame<'a> {
        self.frames[0]
    }

    /// One frame for each module that is looked into, however often it is called.
    pub fn modules(&self) -> impl Iterator<Item = &'a Frame<'a>> {
        let mut seen = foldhash::HashSet::default();
        self.frames.iter().copied().filter(move |frame| seen.insert(&frame.index.module.folder))
    }

    /// The frame of the same module as one of the other side's.
    pub fn module_like(&self, other: &Frame) -> Option<&'a Frame<'a>> {
        self.frames.iter().copied().find(|frame| frame.index.module.folder == other.index.module.folder)
    }
}
