//! Items by address, in one allocation.

use std::borrow::Cow;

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
    pub fn new(given: Cow<[Item]>, groups: usize, address: impl Fn(&Item) -> Option<Address<'a>>) -> Self {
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
        // A counting sort, which fills each group from its end.
        let mut starts = vec![0; groups.len() + 1];
        order.iter().for_each(|&(group, _)| starts[group as usize] += 1);
        (1..starts.len()).for_each(|group| starts[group] += starts[group - 1]);
        let mut positions = vec![0; order.len()];
        for &(group, position) in order.iter().rev() {
            starts[group as usize] -= 1;
            positions[starts[group as usize] as usize] = position;
        }
        let items = match positions.len() == given.len() && positions.is_sorted() {
            true => given.into_owned(),
            false => positions.into_iter().map(|position| given[position as usize]).collect(),
        };
        Grouped { items, groups, starts }
    }

    pub fn of(&self, address: Address<'a>) -> &[Item] {
        let range = |group: usize| self.starts[group] as usize..self.starts[group + 1] as usize;
        self.groups.get(&address).map_or(&[], |&group| &self.items[range(group as usize)])
    }

    pub fn groups(&self) -> impl ExactSizeIterator<Item = &[Item]> {
        self.starts.windows(2).map(|ends| &self.items[ends[0] as usize..ends[1] as usize])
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
