//! Which object depends on which. As in the engines, an edge joins blocks, not instances.
//!
//! A module call is one node, so each output seems to depend on every input. That overstates,
//! but it stays true whatever the same run merges inside the called module. `Index::wired` gives
//! the exact picture, which holds only while the called module stays as it is.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::ops::Range;

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

use super::Address;

#[derive(Clone, Debug, Default)]
pub(crate) struct Graph<'a> {
    /// The dependencies of one address stand together, at its place.
    edges: Vec<Address<'a>>,
    places: HashMap<Address<'a>, Range<usize>>,
}

impl<'a> Graph<'a> {
    pub fn add(&mut self, dependent: Address<'a>, dependency: Address<'a>) {
        self.extend(dependent, [dependency]);
    }

    pub(super) fn with_capacity(dependents: usize, edges: usize) -> Self {
        Graph { edges: Vec::with_capacity(edges), places: HashMap::with_capacity(dependents) }
    }

    pub(super) fn extend(&mut self, dependent: Address<'a>, dependencies: impl IntoIterator<Item = Address<'a>>) {
        let end = self.edges.len();
        let place = self.places.entry(dependent).or_insert(end..end);
        if place.end != end {
            self.edges.extend_from_within(place.clone());
            place.start = end;
        }
        self.edges.extend(dependencies);
        place.end = self.edges.len();
    }

    /// Moves one edge from `old` to `new`.
    pub(super) fn redirect(&mut self, dependent: Address<'a>, old: Address<'a>, new: Address<'a>) {
        let edges = &mut self.edges[self.places.get(&dependent).cloned().unwrap_or_default()];
        edges.iter_mut().filter(|address| **address == old).take(1).for_each(|edge| *edge = new);
    }

    pub fn dependencies(&self, address: Address<'a>) -> &[Address<'a>] {
        &self.edges[self.places.get(&address).cloned().unwrap_or_default()]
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
    ) -> HashSet<Address<'a>> {
        let mut pending: Vec<_> = starts.into_iter().collect();
        let mut reached = HashSet::new();
        while let Some(address) = pending.pop() {
            if reached.insert(address) && !is_barrier(address) {
                pending.extend(self.dependencies(address));
            }
        }
        reached
    }

    /// The shortest chain of dependencies that leads from one of the addresses to one of them.
    pub fn route_within(&self, addresses: &[Address<'a>]) -> Option<Vec<Address<'a>>> {
        let ends: HashSet<_> = addresses.iter().copied().collect();
        let mut came_from = HashMap::new();
        let mut pending: VecDeque<_> = addresses.iter().copied().collect();
        while let Some(address) = pending.pop_front() {
            for &next in self.dependencies(address) {
                if ends.contains(&next) {
                    let back = std::iter::successors(Some(address), |step| came_from.get(step).copied());
                    let mut route: Vec<_> = std::iter::once(next).chain(back).collect();
                    route.reverse();
                    return Some(route);
                }
                if let Entry::Vacant(entry) = came_from.entry(next) {
                    entry.insert(address);
                    pending.push_back(next);
                }
            }
        }
        None
    }
}
