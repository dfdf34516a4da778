//! Items by the node of a graph that each belongs to, in one allocation.

use std::borrow::Cow;

use super::graph::Node;

pub(super) struct Grouped<Item> {
    /// Those of one node stand together, in the order they were given.
    items: Vec<Item>,
    /// Where each node's items start, and the last one's end.
    starts: Vec<usize>,
}

impl<Item: Copy> Grouped<Item> {
    /// `nodes` has one for each item, below `size`. An item with none is left out.
    pub fn new(given: Cow<[Item]>, nodes: &[Option<Node>], size: usize) -> Self {
        // A counting sort, which fills each group from its end.
        let mut starts = vec![0; size + 1];
        nodes.iter().flatten().for_each(|&node| starts[node] += 1);
        (1..starts.len()).for_each(|node| starts[node] += starts[node - 1]);
        let mut positions = vec![0; starts[size]];
        for (position, node) in nodes.iter().enumerate().rev().filter_map(|(at, node)| Some((at, (*node)?))) {
            starts[node] -= 1;
            positions[starts[node]] = position;
        }
        let items = match positions.len() == given.len() && positions.is_sorted() {
            true => given.into_owned(),
            false => positions.into_iter().map(|position| given[position]).collect(),
        };
        Grouped { items, starts }
    }

    pub fn of(&self, node: Option<Node>) -> &[Item] {
        node.and_then(|node| self.starts.get(node..=node + 1)).map_or(&[], |ends| &self.items[ends[0]..ends[1]])
    }

    /// Those that are not empty.
    pub fn groups(&self) -> impl Iterator<Item = &[Item]> {
        self.starts.windows(2).map(|ends| &self.items[ends[0]..ends[1]]).filter(|group| !group.is_empty())
    }

    pub fn all(&self) -> &[Item] {
        &self.items
    }
}

impl<Item> Default for Grouped<Item> {
    fn default() -> Self {
        Grouped { items: Vec::new(), starts: Vec::new() }
    }
}
