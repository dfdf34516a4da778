//! Which object depends on which. As in the engines, an edge joins blocks, not instances.
//!
//! A module call is one node, so each output seems to depend on every input. That overstates,
//! but it stays true whatever the same run merges inside the called module. `Index::wired` gives
//! the exact picture, which holds only while the called module stays as it is.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use smallvec::SmallVec;

use super::Address;

/// The place of an address among those of one graph. A walk by number hashes no names.
pub(super) type Node = usize;

#[derive(Clone, Debug, Default)]
pub(crate) struct Graph<'a> {
    addresses: IndexSet<Address<'a>, RandomState>,
    /// The dependencies of one node stand together, at its place.
    edges: Vec<Node>,
    places: Vec<Range<usize>>,
}

impl<'a> Graph<'a> {
    pub(super) fn with_capacity(nodes: usize, edges: usize) -> Self {
        let addresses = IndexSet::with_capacity_and_hasher(nodes, RandomState::default());
        Graph { addresses, edges: Vec::with_capacity(edges), places: Vec::with_capacity(nodes) }
    }

    /// Makes one if the address is new.
    pub(super) fn node(&mut self, address: Address<'a>) -> Node {
        let (node, is_new) = self.addresses.insert_full(address);
        self.places.extend(is_new.then_some(0..0));
        node
    }

    pub(super) fn find(&self, address: Address<'a>) -> Option<Node> {
        self.addresses.get_index_of(&address)
    }

    pub(super) fn size(&self) -> usize {
        self.addresses.len()
    }

    pub fn add(&mut self, dependent: Address<'a>, dependency: Address<'a>) {
        let [dependent, dependency] = [dependent, dependency].map(|address| self.node(address));
        self.link(dependent, dependency);
    }

    pub(super) fn link(&mut self, dependent: Node, dependency: Node) {
        let (end, place) = (self.edges.len(), &mut self.places[dependent]);
        if place.end != end {
            self.edges.extend_from_within(place.clone());
            place.start = end;
        }
        self.edges.push(dependency);
        place.end = self.edges.len();
    }

    /// Moves one edge from `old` to `new`.
    pub(super) fn redirect(&mut self, dependent: Address<'a>, old: Address<'a>, new: Address<'a>) {
        let [dependent, old, new] = [dependent, old, new].map(|address| self.node(address));
        let edges = &mut self.edges[self.places[dependent].clone()];
        edges.iter_mut().filter(|edge| **edge == old).take(1).for_each(|edge| *edge = new);
    }

    fn edges_of(&self, node: Node) -> &[Node] {
        &self.edges[self.places[node].clone()]
    }

    pub fn dependencies(&self, address: Address<'a>) -> impl Iterator<Item = Address<'a>> + Clone {
        self.find(address).map_or(&[][..], |node| self.edges_of(node)).iter().map(|&node| self.addresses[node])
    }

    /// Makes the addresses as good as one node: whatever reaches one now reaches all.
    pub fn join(&mut self, addresses: &[Address<'a>]) {
        for pair in addresses.windows(2) {
            self.add(pair[0], pair[1]);
            self.add(pair[1], pair[0]);
        }
    }

    /// The starting addresses and all that they depend on, not looking past a barrier.
    pub fn upstream(
        &self,
        starts: impl IntoIterator<Item = Address<'a>>,
        is_barrier: impl Fn(Address) -> bool,
    ) -> std::vec::IntoIter<Address<'a>> {
        let (mut pending, mut reached) = (SmallVec::<[_; 32]>::new(), Vec::with_capacity(16));
        let mut seen = FixedBitSet::with_capacity(self.size());
        for start in starts {
            match self.find(start) {
                Some(node) => pending.push(node),
                None => reached.push(start),
            }
        }
        while let Some(node) = pending.pop() {
            if !seen.put(node) {
                reached.push(self.addresses[node]);
                pending.extend_from_slice(if is_barrier(self.addresses[node]) { &[] } else { self.edges_of(node) });
            }
        }
        reached.into_iter()
    }

    /// The shortest chain of dependencies that leads from one of the addresses to one of them.
    pub fn route_within(&self, addresses: &[Address<'a>]) -> Option<Vec<Address<'a>>> {
        // Each node that is met, with the place in this list of the one that has led to it.
        let mut pending: SmallVec<[_; 32]> =
            addresses.iter().filter_map(|&address| Some((self.find(address)?, None))).collect();
        let (mut ends, mut seen) = (FixedBitSet::with_capacity(self.size()), FixedBitSet::with_capacity(self.size()));
        ends.extend(pending.iter().map(|&(node, _)| node));
        let mut at = 0;
        while let Some(&(node, _)) = pending.get(at) {
            for &next in self.edges_of(node) {
                if ends.contains(next) {
                    let back = std::iter::successors(Some(at), |&step| pending[step].1).map(|step| pending[step].0);
                    let mut route: Vec<_> = [next].into_iter().chain(back).map(|step| self.addresses[step]).collect();
                    route.reverse();
                    return Some(route);
                } else if !seen.put(next) {
                    pending.push((next, Some(at)));
                }
            }
            at += 1;
        }
        None
    }
}
