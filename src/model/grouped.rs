//! Items by address, in one allocation.

use foldhash::{HashMap, HashMapExt};

use super::Address;

pub(super) struct Grouped<'a, Item> {
    /// Those of one address stand together, in the order they were given.
    items: Vec<Item>,
    groups: HashMap<Address<'a>, u32>,
    /// Where each group starts, and the last one ends.
    starts: Vec<u32>,
}

impl<'a, Item: Copy> Grouped<'a, Item> {
    /// An item with no address is left out. `groups` is about how many addresses there are.
    pub fn new(given: &[Item], groups: usize, address: impl Fn(&Item) -> Option<Address<'a>>) -> Self {
        let (mut groups, mut last) = (HashMap::with_capacity(groups), None);
        let mut order = Vec::with_capacity(given.len());
        for (position, address) in
            given.iter().enumerate().filter_map(|(position, item)| Some((position, address(item)?)))
        {
            let next = groups.len() as u32;
            let group = match last {
                Some((same, group)) if same == address => group,
                _ => *groups.entry(address).or_insert(next),
            };
            last = Some((address, group));
            order.push((group, position as u32));
        }
        order.sort_unstable();
        let ends = order.chunk_by(|left, right| left.0 == right.0).scan(0, |end, group| {
            *end += group.len() as u32;
            Some(*end)
        });
        let starts = std::iter::once(0).chain(ends).collect();
        Grouped { items: order.iter().map(|&(_, position)| given[position as usize]).collect(), groups, starts }
    }

    pub fn of(&self, address: Address<'a>) -> &[Item] {
        let range = |group: usize| self.starts[group] as usize..self.starts[group + 1] as usize;
        self.groups.get(&address).map_or(&[], |&group| &self.items[range(group as usize)])
    }

    pub fn all(&self) -> &[Item] {
        &self.items
    }
}

impl<Item> Default for Grouped<'_, Item> {
    fn default() -> Self {
        Grouped { items: Vec::new(), groups: HashMap::new(), starts: Vec::new() }
    }
}
