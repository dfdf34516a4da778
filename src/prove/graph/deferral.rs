//! A data source is read during apply whenever something that it waits for has a change pending.

use std::cell::RefCell;
use std::collections::BTreeSet;

use foldhash::HashMap;

use super::Graphs;
use super::flat::{Blocks, Flat, Id, Port, union};
use crate::model::{Kind, Usage, deeply, providers};
use crate::prove::{Assumption, Cause};

struct Waits<'w, 'a> {
    graph: &'w Flat<'a>,
    carried: RefCell<HashMap<Id, Blocks>>,
}

impl<'a> Graphs<'_, '_, 'a> {
    pub(super) fn check_deferrals(&self) {
        let [old, new] = [&self.old, &self.new].map(|graph| Waits { graph, carried: RefCell::default() });
        for (&call, merged) in self.ancestors.iter().filter(|(_, merged)| merged.len() > 1) {
            let callee = self.new.closed.get(&call).and_then(Option::as_ref);
            if let Some(&other) = merged.last().filter(|_| callee.is_some_and(|callee| callee.waits_across_modules)) {
                self.report(call, Cause::Deferral { on: self.old.name(other), is_gained: true });
            }
        }
        for (&reader, heirs) in self.heirs.iter().filter(|(reader, _)| old.reads_data(**reader)) {
            let awaited = old.direct(reader);
            for (&heir, block) in
                heirs.iter().flat_map(|heir| new.direct(*heir).to_vec().into_iter().map(move |block| (heir, block)))
            {
                self.check_gain(reader, heir, block, &awaited);
            }
            heirs.iter().for_each(|&heir| self.check_reach(&old, reader, &new, heir));
            if self.may_lose_waits() || providers::only_computes(self.old.nodes[reader].address.type_name) {
                continue;
            }
            let kept = union(heirs.iter().map(|&heir| new.held_back(heir)));
            for (&block, now) in old.held_back(reader).iter().filter_map(|block| self.heirs.get_key_value(block)) {
                if !now.iter().any(|id| kept.binary_search(id).is_ok()) {
                    self.report(
                        *heirs.first().expect("a pair has both ends"),
                        Cause::Deferral { on: self.old.name(block), is_gained: false },
                    );
                }
            }
        }
    }

    /// `heir` waits for `block`, and the `reader` that it was waited for `awaited`.
    fn check_gain(&self, reader: Id, heir: Id, block: Id, awaited: &[Id]) {
        // The engines pass over a change in another instance of the reader's own module.
        let is_beside = self.new.nodes[heir].module == self.new.nodes[block].module
            && !self.new.closed.contains_key(&heir)
            && !self.new.closed.contains_key(&block);
        let is_apart = |old: &Id| {
            is_beside
                && self
                    .homes
                    .get(old)
                    .zip(self.homes.get(&reader))
                    .is_some_and(|(ours, theirs)| ours.is_disjoint(theirs))
        };
        let ancestors = self.ancestors.get(&block).into_iter().flatten().copied().filter(|old| !is_apart(old));
        let (known, added): (Vec<_>, Vec<_>) = ancestors.partition(|old| awaited.binary_search(old).is_ok());
        if added.is_empty() {
            return;
        }
        // Nobody who reads a change outside the reader's module would see what is deferred.
        let module = self.old.nodes[reader].module;
        let is_hidden = self.old.closed.get(&reader).is_some_and(Option::is_some)
            || (module > 0 && added.iter().any(|&old| self.old.nodes[old].module != module));
        match known.is_empty() || is_hidden || self.waits_forever(added.clone()) {
            true => self.report(heir, Cause::Deferral { on: self.old.name(added[0]), is_gained: true }),
            false => {
                self.pass.assume(Assumption::WiderWait { reader: self.new.name(heir), block: self.new.name(block) })
            }
        }
    }

    /// A `depends_on` that now leads through a variable, an output or a call reaches further upstream.
    fn check_reach(&self, old: &Waits, reader: Id, new: &Waits, heir: Id) {
        let further = new.far_upstream(heir);
        if further.is_empty() {
            return;
        }
        let (awaited, near) = (union([old.direct(reader), old.far_upstream(reader)].into_iter()), new.direct(heir));
        let gained = further.iter().filter(|block| near.binary_search(block).is_err()).filter_map(|block| {
            Some((*block, *self.ancestors.get(block)?.iter().find(|old| awaited.binary_search(old).is_err())?))
        });
        let (now, before): (Vec<_>, Vec<_>) = gained.unzip();
        match now.first() {
            Some(_) if self.waits_forever(before.clone()) => {
                self.report(heir, Cause::Deferral { on: self.old.name(before[0]), is_gained: true });
            }
            Some(&block) => {
                self.pass.assume(Assumption::WiderWait { reader: self.new.name(heir), block: self.new.name(block) });
            }
            None => {}
        }
    }

    /// Whether one of these old blocks, or one upstream, has a change pending in every plan.
    fn waits_forever(&self, blocks: Vec<Id>) -> bool {
        self.old.upstream(blocks).into_iter().any(|id| match self.old.closed.get(&self.old.stored(id).unwrap_or(id)) {
            Some(Some(callee)) if callee.changes_every_plan => true,
            _ => self.old.declaration(id).is_some_and(|declared| declared.changes_every_plan()),
        })
    }
}

impl Waits<'_, '_> {
    /// Whether it is a data source, or a closed call that may hold one.
    fn reads_data(&self, id: Id) -> bool {
        let has_data =
            self.graph.closed.get(&id).is_some_and(|callee| callee.as_ref().is_none_or(|callee| callee.has_data));
        has_data || self.graph.nodes[id].address.kind == Kind::Data
    }

    /// What `depends_on` names, on the block and on the calls around it.
    fn named(&self, id: Id) -> impl Iterator<Item = Id> {
        let (graph, node) = (self.graph, self.graph.nodes[id]);
        let owners =
            std::iter::successors(Some((node.module, node.address)), |(module, _)| graph.modules[*module].caller);
        owners.flat_map(move |(module, address)| {
            let references = graph.modules[module].frame.index.references_from(address).iter();
            let waits = references.filter(|reference| reference.usage == Usage::Dependency);
            waits.filter_map(move |reference| graph.target_of(module, reference))
        })
    }

    /// The nearest blocks behind what `depends_on` names.
    fn listed(&self, id: Id) -> Blocks {
        union(self.named(id).map(|target| match self.graph.nodes[target].address.kind {
            Kind::Data => self.carried(target),
            _ => self.through_calls(self.graph.nearest(target)),
        }))
    }

    /// Behind an item of `depends_on` that is no resource, the engines count every block upstream.
    fn far_upstream(&self, id: Id) -> Blocks {
        let is_resource = |target: &Id| matches!(self.graph.nodes[*target].address.kind, Kind::Resource | Kind::Data);
        self.stored_upstream(self.named(id).filter(|target| !is_resource(target)))
    }

    fn stored_upstream(&self, starts: impl IntoIterator<Item = Id>) -> Blocks {
        let stored = self.graph.upstream(starts).into_iter().filter_map(|id| self.graph.stored(id));
        BTreeSet::from_iter(stored).into_iter().collect()
    }

    /// Adds what the inputs of closed local calls read, since no resource inside need stand between.
    fn through_calls(&self, blocks: Blocks) -> Blocks {
        let (mut pending, mut all) = (blocks.to_vec(), BTreeSet::new());
        while let Some(block) = pending.pop() {
            if all.insert(block) && self.graph.closed.get(&block).is_some_and(Option::is_some) {
                pending.extend(self.graph.awaited(block).iter());
            }
        }
        all.into_iter().collect()
    }

    /// The blocks whose pending changes defer the read. With a condition, that is all upstream.
    fn direct(&self, id: Id) -> Blocks {
        let (graph, node) = (self.graph, self.graph.nodes[id]);
        let named = graph.edges[id]
            .iter()
            .filter(|&&next| node.address.kind == Kind::Data && graph.nodes[next].address.kind == Kind::Resource);
        let more = match graph.closed.get(&id) {
            Some(Some(callee)) if callee.has_checked_data => {
                self.stored_upstream(graph.find(node.module, node.address, Port::Start))
            }
            None if graph.declaration(id).is_some_and(|declared| declared.has_conditions()) => {
                self.stored_upstream([id])
            }
            _ => Blocks::default(),
        };
        union(named.map(|&resource| Blocks::from([resource])).chain([self.listed(id), more]))
    }

    /// The blocks that the read cannot come before: those that defer it, and those that keep one of
    /// its arguments unknown by deferring another read.
    fn held_back(&self, id: Id) -> Blocks {
        let Some(callee) = self.graph.closed.get(&id) else { return self.carried(id) };
        let is_read = |input: &&Id| matches!((self.graph.nodes[**input].port, callee), (Port::Input(name), Some(callee)) if callee.inputs_read.contains(name));
        union(self.graph.edges[id].iter().filter(is_read).map(|&input| self.carried(input)).chain([self.listed(id)]))
    }

    /// The blocks that keep the node's value unknown by deferring a read.
    fn carried(&self, id: Id) -> Blocks {
        let (graph, node) = (self.graph, self.graph.nodes[id]);
        if let Some(known) = self.carried.borrow().get(&id) {
            return known.clone();
        } else if graph.stored(id).is_some() || node.port == Port::Start || node.address.kind == Kind::Provider {
            return Blocks::default();
        }
        self.carried.borrow_mut().insert(id, Blocks::default());
        let own = (node.address.kind == Kind::Data).then(|| self.direct(id));
        let found = deeply(|| union(graph.edges[id].iter().map(|&next| self.carried(next)).chain(own)));
        self.carried.borrow_mut().insert(id, found.clone());
        found
    }
}
