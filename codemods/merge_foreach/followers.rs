//! Finds the blocks that belong one to one to the members of a group: a policy for each bucket.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashMapExt, HashSet};

use super::siblings::{family, grouped};
use super::words;
use crate::model::{Address, Declaration, Index};

/// The groups that follow `group`, directly or not, each after those that it reads. Each is in
/// source order.
pub(super) fn of<'a>(
    index: &Index<'a>,
    group: &[Declaration<'a>],
    may_choose: impl Fn(&Declaration<'a>) -> bool,
) -> Vec<Vec<Declaration<'a>>> {
    let mut seen: HashSet<_> = group.iter().map(|block| block.address).collect();
    let (mut groups, mut next) = (vec![group.to_vec()], 0);
    while let Some(parents) = groups.get(next) {
        let found = direct(index, parents, |block| !seen.contains(&block.address) && may_choose(block));
        seen.extend(found.iter().flatten().map(|block| block.address));
        groups.extend(found);
        next += 1;
    }
    let order = parents_first(index, &groups, |_, _| true);
    order.into_iter().filter(|(at, _)| *at > 0).map(|(at, _)| std::mem::take(&mut groups[at])).collect()
}

fn direct<'a>(
    index: &Index<'a>,
    parents: &[Declaration<'a>],
    is_open: impl Fn(&Declaration<'a>) -> bool,
) -> Vec<Vec<Declaration<'a>>> {
    let read = parents.iter().enumerate().flat_map(|(at, parent)| {
        index.references_to(parent.address).filter_map(move |reference| Some((reference.owner?, at)))
    });
    let readers = grouped(read, |(owner, _)| *owner).into_iter().filter_map(|reads| {
        let (owner, parent) = reads[0];
        let block = index.declarations_of(owner).first().filter(|_| reads.iter().all(|(_, other)| *other == parent))?;
        (owner.kind.is_repeatable() && is_open(block)).then_some((*block, parent))
    });
    let is_one_each = |readers: &Vec<(Declaration, usize)>| {
        readers.len() == parents.len()
            && readers.iter().map(|(_, parent)| parent).collect::<HashSet<_>>().len() == parents.len()
    };
    // Where each parent has several of one type, the rest of the name tells which go together.
    let role = |(block, parent): &(Declaration<'a>, usize)| {
        let theirs: Vec<_> = words::split(parents[*parent].address.name).collect();
        words::split(block.address.name).filter(|word| !theirs.contains(word)).collect::<Vec<_>>()
    };
    let by_type = grouped(readers, |(block, _)| family(block));
    let groups = by_type
        .into_iter()
        .flat_map(|readers| if is_one_each(&readers) { vec![readers] } else { grouped(readers, role) });
    let in_source_order = |readers: Vec<(Declaration<'a>, usize)>| {
        let mut blocks: Vec<_> = readers.into_iter().map(|(block, _)| block).collect();
        blocks.sort_by_key(|block| (&block.file.name, block.position));
        blocks
    };
    groups.filter(is_one_each).map(in_source_order).collect()
}

/// The places of the groups, each with those of the groups that it reads member by member and
/// `follows`. These come before it, unless they read one another in a circle.
pub(super) fn parents_first<'a>(
    index: &Index<'a>,
    groups: &[Vec<Declaration<'a>>],
    follows: impl Fn(usize, usize) -> bool,
) -> Vec<(usize, Vec<usize>)> {
    let mut places = HashMap::<Address, usize>::with_capacity(groups.iter().map(Vec::len).sum());
    places.extend(groups.iter().enumerate().flat_map(|(at, group)| group.iter().map(move |block| (block.address, at))));
    let parents_of = |at: usize| {
        let read = groups[at].iter().flat_map(|block| index.references_from(block.address));
        let blocks = read.filter(|reference| reference.target.kind.is_repeatable());
        let parents: BTreeSet<_> = blocks.filter_map(|reference| places.get(&reference.target).copied()).collect();
        let is_parent = |&other: &usize| other != at && groups[other].len() == groups[at].len() && follows(at, other);
        parents.into_iter().filter(is_parent).collect::<Vec<_>>()
    };
    let (mut order, mut is_met) = (Vec::new(), vec![false; groups.len()]);
    let mut pending: Vec<_> = (0..groups.len()).rev().map(|at| (at, None)).collect();
    while let Some((at, parents)) = pending.pop() {
        if let Some(parents) = parents {
            order.push((at, parents));
        } else if !std::mem::replace(&mut is_met[at], true) {
            let parents = parents_of(at);
            pending.push((at, Some(parents.clone())));
            pending.extend(parents.into_iter().rev().map(|parent| (parent, None)));
        }
    }
    order
}
