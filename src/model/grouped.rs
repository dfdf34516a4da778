//! Items by the node of a graph that each belongs to, in one allocation.

use super::graph::Node;

pub(super) struct Grouped<Item> {
    /// Those of one node stand together, in the order they were given.
    items: Vec<Item>,
    /// Where each node's items start, and the last one's end.
    starts: Vec<usize>,
}

impl Grouped<usize> {
    /// Groups the places in a list. `nodes` has one for each, below `size`.
    pub fn places(nodes: &[Node], size: usize) -> Self {
        // A counting sort, which fills each group from its end.
        let mut starts = vec![0; size + 1];
        nodes.iter().for_each(|&node| starts[node] += 1);
        (1..starts.len()).for_each(|node| starts[node] += starts[node - 1]);
        let mut items = vec![0; nodes.len()];
        for (place, &node) in nodes.iter().enumerate().rev() {
            starts[node] -= 1;
            items[starts[node]] = place;
        }
        Grouped { items, starts }
    }

    /// What the list has in these places.
    pub fn taken_from<Item: Copy>(self, mut list: Vec<Item>) -> Grouped<Item> {
        if !self.items.is_sorted() {
            list = self.items.iter().map(|&place| list[place]).collect();
        }
        Grouped { items: list, starts: self.starts }
    }

    /// The same groups, once their list is put in the order of `other`.
    pub fn following(mut self, other: &Grouped<usize>) -> Self {
        let mut moved = vec![0; other.items.len()];
        other.items.iter().enumerate().for_each(|(new, &old)| moved[old] = new);
        self.items.iter_mut().for_each(|place| *place = moved[*place]);
        self
    }
}

impl<Item> Grouped<Item> {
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
