//! One side's dependency graph, with the modules that are looked into laid out flat. As in the
//! engines, an edge joins blocks, not instances.

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use crate::eval::{Frame, Instance};
use crate::model::{
    Address, Callee, Declaration, EVERY_OUTPUT, IN_IMPORT, Index, Kind, Reference, Target, WHOLE_CALL, deeply,
};
use crate::prove::pass::Side;

pub(super) type Id = usize;

/// Blocks that the state holds, in order. Unlike an `Rc`, an empty one takes no allocation.
pub(super) type Blocks = Arc<[Id]>;

#[derive(Default)]
pub(super) struct Flat<'a> {
    pub nodes: Vec<Node<'a>>,
    pub edges: Vec<SmallVec<[Id; 4]>>,
    /// The edges that a closed call might have, whatever is done inside it: from an output to an input.
    pub possible_edges: Vec<(Id, Id)>,
    pub modules: Vec<Placed<'a>>,
    /// The calls that are not looked into, with the facts about their modules where those can be read.
    pub closed: HashMap<Id, Option<Arc<Callee>>>,
    ids: HashMap<Node<'a>, Id>,
    by_path: HashMap<Vec<&'a str>, usize>,
    nearest: RefCell<Vec<Option<Blocks>>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Node<'a> {
    pub module: usize,
    pub address: Address<'a>,
    pub port: Port<'a>,
}

/// The engines give a module call several nodes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Port<'a> {
    /// The object itself. For a call, the point at which everything in it is done.
    Whole,
    /// What everything in the module waits for.
    Start,
    Input(&'a str),
    Output(&'a str),
}

/// A module at one place in the tree, for all of its instances.
pub(super) struct Placed<'a> {
    pub frame: &'a Frame<'a>,
    /// The module that calls it, and the call.
    pub caller: Option<(usize, Address<'a>)>,
}

fn path<'a>(frame: &Frame<'a>) -> Vec<&'a str> {
    frame.calls.iter().map(|call| call.name).collect()
}

impl<'a> Flat<'a> {
    /// Has the declarations that `counts` picks.
    /// `rename` gives the name that this side has for a variable or an output that callers know.
    pub fn new(
        side: &Side<'a>,
        counts: &dyn Fn(Address<'a>) -> bool,
        rename: &dyn Fn(Address<'a>) -> Address<'a>,
    ) -> Self {
        let mut flat = Flat::default();
        for &frame in &side.frames {
            if !flat.by_path.contains_key(&path(frame)) {
                let caller = frame.call.map(|call| (flat.by_path[&path(call.frame)], call.address()));
                flat.by_path.insert(path(frame), flat.modules.len());
                flat.modules.push(Placed { frame, caller });
            }
        }
        for module in 0..flat.modules.len() {
            let declarations = flat.modules[module].frame.declarations().filter(|declared| counts(declared.address));
            let declarations = Vec::from_iter(declarations);
            flat.ids.reserve(declarations.len() * 2);
            flat.nodes.reserve(declarations.len() * 2);
            flat.edges.reserve(declarations.len() * 2);
            declarations.iter().for_each(|declared| flat.add(side, module, declared));
        }
        flat.wire_closed_calls();
        for (input, output) in side.evaluator.model.surroundings().feedback.iter().map(|feedback| feedback.edge()) {
            let input = flat.id(0, rename(input), Port::Whole);
            flat.outputs_named(rename(output).name).into_iter().for_each(|output| flat.edges[input].push(output));
        }
        flat.nearest.get_mut().resize(flat.nodes.len(), None);
        flat
    }

    fn id(&mut self, module: usize, address: Address<'a>, port: Port<'a>) -> Id {
        let node = Node { module, address, port };
        *self.ids.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.edges.push(SmallVec::new());
            self.nodes.len() - 1
        })
    }

    fn join(&mut self, from: Id, (module, address, port): (usize, Address<'a>, Port<'a>)) {
        let to = self.id(module, address, port);
        self.edges[from].push(to);
    }

    fn add(&mut self, side: &Side<'a>, module: usize, declared: &Declaration<'a>) {
        let (Placed { frame, caller }, address) = (&self.modules[module], declared.address);
        let (frame, caller, is_call) = (*frame, *caller, address.kind == Kind::Module);
        let whole = self.id(module, address, Port::Whole);
        let start = if is_call { self.id(module, address, Port::Start) } else { whole };
        let is_repeated = || declared.value("count").or(declared.value("for_each")).is_some();
        for reference in frame.index.references_from(address).iter().filter(|reference| frame.reads(reference.file)) {
            // A validation reads its variable, and a provisioner its one instance, without waiting.
            if reference.target == address
                && (address.kind == Kind::Variable || (reference.is_own_name() && !is_repeated()))
            {
                continue;
            }
            let is_input = is_call && !WHOLE_CALL.contains(&reference.argument);
            let from = if is_input { self.id(module, address, Port::Input(reference.argument)) } else { start };
            let from = self
                .imported(module, reference)
                .map_or(from, |(callee, resource)| self.id(callee, resource, Port::Whole));
            self.join(from, self.target(module, reference));
        }
        if is_call {
            self.edges[whole].push(start);
            for input in frame.index.layers(address, None).flat_map(|layer| layer.inputs()) {
                let input = self.id(module, address, Port::Input(input.name));
                self.edges[input].push(start);
                self.edges[whole].push(input);
            }
        }
        if !is_call || self.callee(module, address).is_none() {
            frame
                .index
                .providers_of(declared)
                .into_iter()
                .for_each(|(_, provider)| self.join_provider(whole, module, provider));
            self.closed.extend(
                is_call.then(|| (whole, side.evaluator.model.neighbours.callee(&frame.index.module.folder, declared))),
            );
        }
        if let Some((outer, call)) = caller {
            self.join(
                whole,
                (outer, call, if address.kind == Kind::Variable { Port::Input(address.name) } else { Port::Start }),
            );
            self.join(start, (outer, call, Port::Start));
            let done = self.id(outer, call, Port::Whole);
            self.edges[done].push(whole);
        }
    }

    /// Only its target waits for what an `import` block reads. `None` if that lies in a closed call.
    fn imported(&self, module: usize, reference: &Reference<'a>) -> Option<(usize, Address<'a>)> {
        let is_inward = reference.argument == IN_IMPORT && reference.owner?.kind == Kind::Module;
        let statements = if is_inward { &self.modules[module].frame.index.statements[..] } else { &[] };
        let place = (&reference.file.name, reference.span.start);
        let before =
            statements.partition_point(|statement| (&statement.file.name, statement.block.span.start) <= place);
        let to =
            statements[..before].last().filter(|import| import.block.span.contains(reference.span))?.to.as_ref()?;
        let callee = to
            .calls
            .iter()
            .try_fold(module, |caller, call| self.callee(caller, Address::untyped(Kind::Module, call.name)))?;
        Some((callee, to.address))
    }

    fn join_provider(&mut self, user: Id, mut module: usize, mut provider: Address<'a>) {
        while let (None, Some((outer, call))) =
            (self.modules[module].frame.declaration(provider), self.modules[module].caller)
        {
            let frame = self.modules[outer].frame;
            let passed = frame
                .declaration(call)
                .into_iter()
                .flat_map(|call| frame.index.providers_of(&call))
                .find(|(inner, _)| *inner == provider);
            (module, provider) = (outer, passed.map_or(provider, |(_, outer)| outer));
        }
        self.join(user, (module, provider, Port::Whole));
    }

    /// Each output of a closed call depends on the inputs that its module leads there.
    fn wire_closed_calls(&mut self) {
        for (output, node) in self.nodes.iter().enumerate() {
            let Port::Output(name) = node.port else { continue };
            let Some(call) = self.find(node.module, node.address, Port::Whole) else { continue };
            let wiring = self.closed.get(&call).and_then(|callee| callee.as_ref()?.wiring.get(name));
            for part in self.edges[call].clone() {
                match (self.nodes[part].port, &wiring) {
                    (Port::Input(input), Some(wiring)) if !wiring.contains(input) => {
                        self.possible_edges.push((output, part))
                    }
                    _ => self.edges[output].push(part),
                }
            }
        }
    }

    /// The place of the module behind a call, if it is looked into.
    pub fn callee(&self, module: usize, call: Address<'a>) -> Option<usize> {
        (self.modules.len() > 1)
            .then(|| self.by_path.get(&[path(self.modules[module].frame), vec![call.name]].concat()).copied())?
    }

    /// The node that a reference waits for.
    fn target(&self, module: usize, reference: &Reference<'a>) -> (usize, Address<'a>, Port<'a>) {
        let output = reference.output().filter(|_| reference.target.kind == Kind::Module);
        match output.map(|name| (name, self.callee(module, reference.target))) {
            Some((name, Some(callee))) => (callee, Address::untyped(Kind::Output, name), Port::Whole),
            Some((name, None)) => (module, reference.target, Port::Output(name)),
            None => (module, reference.target, Port::Whole),
        }
    }

    pub fn target_of(&self, module: usize, reference: &Reference<'a>) -> Option<Id> {
        let (module, address, port) = self.target(module, reference);
        self.find(module, address, port)
    }

    pub fn find(&self, module: usize, address: Address<'a>, port: Port<'a>) -> Option<Id> {
        self.ids.get(&Node { module, address, port }).copied()
    }

    pub fn block_of(&self, instance: &Instance<'a>) -> Option<Id> {
        self.find(*self.by_path.get(&path(instance.frame))?, instance.address(), Port::Whole)
    }

    /// The node at the same address in the other side's graph.
    pub fn twin(&self, id: Id, other: &Flat<'a>) -> Option<Id> {
        let Node { module, address, port } = self.nodes[id];
        other.find(*other.by_path.get(&path(self.modules[module].frame))?, address, port)
    }

    /// The root's output of this name, or all of them.
    pub fn outputs_named(&self, name: &str) -> Vec<Id> {
        let outputs = self.modules[0]
            .frame
            .index
            .declared(Kind::Output)
            .filter(|output| name == EVERY_OUTPUT || output.address.name == name);
        outputs.filter_map(|output| self.find(0, output.address, Port::Whole)).collect()
    }

    pub fn index(&self, id: Id) -> &'a Index<'a> {
        self.modules[self.nodes[id].module].frame.index
    }

    pub fn declaration(&self, id: Id) -> Option<Declaration<'a>> {
        self.modules[self.nodes[id].module].frame.declaration(self.nodes[id].address)
    }

    pub fn name(&self, id: Id) -> String {
        let calls = self.modules[self.nodes[id].module].frame.calls.clone();
        Target { calls, address: self.nodes[id].address, key: None }.block().to_string()
    }

    /// The resource or closed call that the node stands for, if it makes or changes objects.
    pub fn stored(&self, id: Id) -> Option<Id> {
        let Node { module, address, port } = self.nodes[id];
        match (address.kind, port) {
            (Kind::Resource, _) => Some(id),
            (Kind::Module, Port::Whole | Port::Output(_)) => {
                self.find(module, address, Port::Whole).filter(|call| self.closed.contains_key(call))
            }
            _ => None,
        }
    }

    /// The node's own block if that is stored, and otherwise the stored ones that it waits for with
    /// no other between.
    pub fn nearest(&self, id: Id) -> Blocks {
        if let Some(known) = &self.nearest.borrow()[id] {
            return known.clone();
        }
        self.nearest.borrow_mut()[id] = Some(Blocks::default());
        let found = self.stored(id).map_or_else(|| deeply(|| self.awaited(id)), |block| Blocks::from([block]));
        self.nearest.borrow_mut()[id] = Some(found.clone());
        found
    }

    /// As [`Flat::nearest`], leaving the node's own block aside.
    pub fn awaited(&self, id: Id) -> Blocks {
        union(self.edges[id].iter().map(|&next| self.nearest(next)))
    }

    /// The starting nodes and all that they depend on.
    pub fn upstream(&self, starts: impl IntoIterator<Item = Id>) -> HashSet<Id> {
        let (mut pending, mut reached) = (Vec::from_iter(starts), HashSet::default());
        while let Some(id) = pending.pop() {
            if reached.insert(id) {
                pending.extend(&self.edges[id]);
            }
        }
        reached
    }
}

/// Along a chain of locals the one set is shared, not copied.
pub(super) fn union(sets: impl Iterator<Item = Blocks>) -> Blocks {
    let mut sets: SmallVec<[_; 8]> = sets.filter(|set| !set.is_empty()).collect();
    sets.dedup_by(|later, earlier| Arc::ptr_eq(later, earlier));
    if sets.len() < 2 {
        return sets.pop().unwrap_or_default();
    }
    let mut all: Vec<_> = sets.iter().flat_map(|set| set.iter().copied()).collect();
    all.sort_unstable();
    all.dedup();
    all.into()
}
