//! What no plan on today's state shows: a cycle, a lost dependency, an inherited
//! `create_before_destroy`, and a data source that is read earlier or later.

mod deferral;
mod flat;

use std::collections::{BTreeMap, BTreeSet};

use flat::{Flat, Id, Port, union};
use foldhash::HashSet;
use petgraph::graph::{DiGraph, NodeIndex};

use super::Cause;
use super::objects::Pair;
use super::pass::Pass;
use crate::model::{Address, Call, Exception, Kind, Usage};

struct Graphs<'g, 'p, 'a> {
    pass: &'g Pass<'p, 'a>,
    old: Flat<'a>,
    new: Flat<'a>,
    /// For each old block, those that its instances are in now; and the other way round.
    heirs: BTreeMap<Id, BTreeSet<Id>>,
    ancestors: BTreeMap<Id, BTreeSet<Id>>,
    /// For each old block, the instances of modules that its own instances are in now.
    homes: BTreeMap<Id, HashSet<&'a [Call<'a>]>>,
}

impl<'a> Pass<'_, 'a> {
    pub fn compare_graphs(&self, pairs: &[Pair<'a>]) {
        let renamed =
            |address: Address<'a>| Address { name: self.prover.new_name(address.kind, address.name), ..address };
        let reach = self.reach();
        let counts = |address| reach.as_ref().is_none_or(|reach| reach.contains(&address));
        let (old, new) = (Flat::new(&self.old, &counts, &|address| address), Flat::new(&self.new, &counts, &renamed));
        let mut graphs =
            Graphs { pass: self, old, new, heirs: BTreeMap::new(), ancestors: BTreeMap::new(), homes: BTreeMap::new() };
        for (old, new) in pairs {
            let block = graphs.old.block_of(old);
            graphs.pair(block, graphs.new.block_of(new));
            if let Some(block) = block {
                graphs.homes.entry(block).or_default().insert(&new.frame.calls);
            }
        }
        // A block with no instance today may have one tomorrow.
        for old in (0..graphs.old.nodes.len()).filter(|&old| !graphs.heirs.contains_key(&old)).collect::<Vec<_>>() {
            let node = graphs.old.nodes[old];
            let heir = if node.module == 0 {
                graphs.new.find(0, renamed(node.address), node.port)
            } else {
                graphs.old.twin(old, &graphs.new)
            };
            let is_block = node.port == Port::Whole && node.address.kind.is_repeatable();
            graphs.pair(Some(old), heir.filter(|heir| !is_block || !graphs.ancestors.contains_key(heir)));
        }
        graphs.check_cycles();
        if self.is_clean() {
            graphs.check_inheritance(&renamed);
            graphs.check_dependencies();
            graphs.check_deferrals();
        }
    }
}

impl<'a> Graphs<'_, '_, 'a> {
    fn pair(&mut self, old: Option<Id>, new: Option<Id>) {
        if let Some((old, new)) = old.zip(new) {
            self.heirs.entry(old).or_default().insert(new);
            self.ancestors.entry(new).or_default().insert(old);
        }
    }

    fn pairs(&self) -> impl Iterator<Item = (Id, Id)> {
        self.heirs.iter().flat_map(|(&old, heirs)| heirs.iter().map(move |&new| (old, new)))
    }

    fn report(&self, new: Id, cause: Cause) {
        self.pass.report(
            self.new.name(new),
            None,
            self.new.declaration(new).and_then(|declared| self.pass.site_in(&declared, None)),
            cause,
        );
    }

    /// Whether the rewrite has declared that what waited for a template's vars need not.
    fn may_lose_waits(&self) -> bool {
        self.pass.prover.question.exceptions.all.iter().any(|exception| matches!(exception, Exception::Rendering(_)))
    }

    /// Where a call is closed the graph overstates, so a cycle that was there before is none.
    fn check_cycles(&self) {
        let possible = cycles(&self.new, &self.new.possible_edges);
        if possible.is_empty() {
            return;
        }
        let calls = possible.iter().flatten().filter_map(|&id| self.new.closed.get(&self.new.stored(id)?)?.as_ref());
        calls.for_each(|callee| self.pass.prover.after.rely_on_wiring(callee));
        let earlier: HashSet<_> = cycles(&self.old, &[]).into_iter().flatten().collect();
        for cycle in cycles(&self.new, &[]) {
            let is_in_one_module = cycle.iter().all(|&id| self.new.nodes[id].module == self.new.nodes[cycle[0]].module);
            let was_in_cycle = |id: &Id| match self.ancestors.get(id) {
                Some(all) => Some(all.iter().any(|old| earlier.contains(old))),
                None => self.earlier_port(*id, is_in_one_module).map(|old| earlier.contains(&old)),
            };
            let is_drawn_in =
                |id: &&Id| self.new.nodes[**id].address.kind == Kind::Resource && was_in_cycle(id) == Some(false);
            let newcomer = cycle.iter().find(is_drawn_in);
            if newcomer.is_some() || !cycle.iter().any(|id| was_in_cycle(id) == Some(true)) {
                let names: BTreeSet<_> = cycle.iter().map(|&id| self.new.name(id)).collect();
                self.report(*newcomer.unwrap_or(&cycle[0]), Cause::Cycle(names.into_iter().take(8).collect()));
            }
        }
    }

    /// The same port of a call that has only changed its address. For what `stays_inside` its
    /// module, it is no matter if the calls of that module have been merged.
    fn earlier_port(&self, id: Id, stays_inside: bool) -> Option<Id> {
        let node = self.new.nodes[id];
        let ancestors = self.ancestors.get(&self.new.find(node.module, node.address, Port::Whole)?)?;
        let call = self.old.nodes[*ancestors.first()?];
        let is_copy = |&other: &Id| stays_inside && self.old.nodes[other].address == call.address;
        ancestors.iter().skip(1).all(is_copy).then_some(())?;
        self.old.find(call.module, call.address, node.port)
    }

    /// The engines pass the setting from a resource to everything that it depends on.
    fn check_inheritance(&self, renamed: &dyn Fn(Address<'a>) -> Address<'a>) {
        let surroundings = self.pass.prover.before.surroundings();
        let affected = |graph: &Flat<'a>, rename: &dyn Fn(Address<'a>) -> Address<'a>| {
            let outputs = surroundings
                .outputs_created_first
                .iter()
                .flat_map(|name| graph.outputs_named(rename(Address::untyped(Kind::Output, name)).name));
            graph.upstream((0..graph.nodes.len()).filter(|&id| creates_first(graph, id)).chain(outputs))
        };
        let (old, new) = (affected(&self.old, &|address| address), affected(&self.new, renamed));
        let outputs = |graph: &Flat<'a>, affected: &HashSet<Id>| -> BTreeSet<_> {
            let output = |&id: &Id| {
                if let Port::Output(name) = graph.nodes[id].port { Some((graph.stored(id)?, name)) } else { None }
            };
            affected.iter().filter_map(output).collect()
        };
        let (old_outputs, new_outputs) = (outputs(&self.old, &old), outputs(&self.new, &new));
        let of_call = |outputs: &BTreeSet<(Id, &'a str)>, call| -> Vec<_> {
            outputs.range((call, "")..(call + 1, "")).map(|(_, name)| *name).collect()
        };
        for (ours, theirs) in self.pairs() {
            let node = self.new.nodes[theirs];
            // Through a variable it reaches the resources of a caller.
            let is_passed_on =
                node.module == 0 && node.address.kind == Kind::Variable && !surroundings.callers.is_empty();
            let (was, is) = match old.contains(&ours) || new.contains(&theirs) {
                _ if self.new.stored(theirs) != Some(theirs) && !is_passed_on => continue,
                true => (vec![""; usize::from(old.contains(&ours))], vec![""; usize::from(new.contains(&theirs))]),
                false => (of_call(&old_outputs, ours), of_call(&new_outputs, theirs)),
            };
            if was != is && !(is_passed_on && is.is_empty()) {
                self.report(theirs, Cause::CreateBeforeDestroy { is_gained: is.len() > was.len() });
            }
        }
    }

    /// A block that is split leaves each part the waits that its values bring along, so one heir's
    /// waiting will do. What `depends_on` names, all must wait for.
    fn check_dependencies(&self) {
        let is_source = |&(&old, _): &(&Id, _)| {
            let node = self.old.nodes[old];
            self.old.stored(old) == Some(old)
                || (node.module == 0 && node.address.kind == Kind::Output)
                || (node.address.kind == Kind::Module && node.port == Port::Whole)
        };
        for (&old, heirs) in self.heirs.iter().filter(is_source).filter(|_| !self.may_lose_waits()) {
            let node = self.old.nodes[old];
            let is_call = node.address.kind == Kind::Module;
            let heirs: Vec<_> = heirs.iter().copied().collect();
            let start = |&heir: &Id| {
                if is_call {
                    self.new
                        .find(self.new.nodes[heir].module, self.new.nodes[heir].address, Port::Start)
                        .unwrap_or(heir)
                } else {
                    heir
                }
            };
            if self.old.stored(old).is_some() || !is_call {
                self.expect_waits(&heirs, &self.old.awaited(old), false);
            }
            for reference in self.old.index(old).references_from(node.address) {
                let awaited = || {
                    self.old
                        .target_of(node.module, reference)
                        .map(|target| self.old.nearest(target))
                        .unwrap_or_default()
                };
                // Everything in a called module waits for what decides its instances.
                let decides_instances = reference.argument == "count"
                    || (reference.argument == "for_each"
                        && reference.tail.is_empty()
                        && reference.target.kind.has_state());
                let collection = || self.old.declaration(old)?.value("for_each");
                if decides_instances
                    && heirs.len() > 1
                    && collection().is_some_and(|whole| whole.as_path(reference.file.text()).is_some())
                {
                    // With `for_each = parent`, no part owes that wait to its own values.
                    heirs.iter().for_each(|heir| self.expect_waits(&[start(heir)], &awaited(), false));
                } else if reference.usage == Usage::Dependency {
                    heirs
                        .iter()
                        .for_each(|heir| self.expect_waits(&[start(heir)], &awaited(), reference.tail.is_empty()));
                } else if is_call && decides_instances {
                    self.expect_waits(&heirs.iter().map(start).collect::<Vec<_>>(), &awaited(), false);
                }
            }
        }
    }

    /// One of the new `waiters` must wait for each old block: for all of its heirs, or for any.
    fn expect_waits(&self, waiters: &[Id], awaited: &[Id], needs_all: bool) {
        if awaited.is_empty() {
            return;
        }
        let near = union(waiters.iter().map(|&waiter| self.new.awaited(waiter)));
        let far = std::cell::LazyCell::new(|| -> HashSet<_> {
            let starts = waiters.iter().flat_map(|&waiter| self.new.edges[waiter].iter().copied());
            self.new.upstream(starts).into_iter().filter_map(|id| self.new.stored(id)).collect()
        });
        for (&block, heirs) in awaited.iter().filter_map(|block| self.heirs.get_key_value(block)) {
            let is_near = |heir: &Id| near.binary_search(heir).is_ok();
            let is_kept = match needs_all {
                true => heirs.iter().all(|heir| is_near(heir) || far.contains(heir)),
                false if heirs.len() > near.len() => {
                    near.iter().any(|id| heirs.contains(id)) || heirs.iter().any(|heir| far.contains(heir))
                }
                false => heirs.iter().any(is_near) || heirs.iter().any(|heir| far.contains(heir)),
            };
            if !is_kept {
                self.report(waiters[0], Cause::LostDependency { on: self.old.name(block) });
            }
        }
    }
}

/// Whether the node has `create_before_destroy` itself, or from inside a closed call.
fn creates_first(graph: &Flat, id: Id) -> bool {
    let node = graph.nodes[id];
    let callee = || graph.closed.get(&graph.find(node.module, node.address, Port::Whole)?)?.as_ref();
    match (node.address.kind, node.port) {
        (Kind::Resource, _) => graph.index(id).creates_before_destroying(node.address),
        (_, Port::Start) => callee().is_some_and(|callee| callee.creates_before_destroying),
        (_, Port::Input(name)) => callee().is_some_and(|callee| callee.inputs_created_first.contains(name)),
        _ => false,
    }
}

/// Each set of nodes that all depend on one another.
fn cycles(graph: &Flat, more: &[(Id, Id)]) -> Vec<Vec<Id>> {
    let edges = graph.edges.iter().enumerate().flat_map(|(from, all)| all.iter().map(move |&to| (from, to)));
    let mut whole = DiGraph::<(), (), usize>::with_capacity(graph.edges.len(), edges.clone().count() + more.len());
    whole.extend_with_edges(edges.chain(more.iter().copied()));
    let components = petgraph::algo::kosaraju_scc(&whole);
    let is_cycle =
        |nodes: &Vec<NodeIndex<Id>>| nodes.len() > 1 || graph.edges[nodes[0].index()].contains(&nodes[0].index());
    components.into_iter().filter(is_cycle).map(|nodes| nodes.into_iter().map(NodeIndex::index).collect()).collect()
}
