//! Finds the siblings that stand together: side by side, or each with its own followers.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use smallvec::{SmallVec, smallvec};

use super::siblings::{Family, family, family_of};
use super::{surround, words};
use crate::model::{Address, Declaration, Index};
use crate::syntax::{File, FileName, Item};

/// How far apart the members of an interleaved family may stand, in blocks.
const PERIODS: std::ops::RangeInclusive<usize> = 2..=8;

/// Whether the file has two siblings side by side, or three at equal distances.
pub(super) fn are_in(file: &File) -> bool {
    let families: Vec<_> =
        file.body().blocks().filter(|block| block.kind != "moved").map(|block| family_of(file, block)).collect();
    let recurs = |at: usize, step: usize| families[at].is_some() && families.get(at + step) == Some(&families[at]);
    let is_woven = |at, period| recurs(at, period) && recurs(at + period, period) && recurs(at + 1, period);
    (0..families.len()).any(|at| recurs(at, 1) || PERIODS.into_iter().any(|period| is_woven(at, period)))
}

/// The siblings with nothing between them but `moved` blocks, not even a banner. `blocks` are in source order.
pub(super) fn runs<'b, 'a>(blocks: &'b [Declaration<'a>]) -> impl Iterator<Item = &'b [Declaration<'a>]> {
    let is_next = |above: &Declaration, below: &Declaration| {
        std::ptr::eq(above.file, below.file)
            && above.position < below.position
            && above.file.body().items[above.position + 1..below.position].iter().all(|item| item.name() == "moved")
            && family(above) == family(below)
            && !(above.position + 1..=below.position).any(|position| surround::has_banner(below.file, position))
    };
    blocks.chunk_by(is_next).filter(|run| run.len() > 1)
}

/// The stretches of a run whose names start alike, and unlike all its others: `ingress_*`, `egress_*`.
pub(super) fn by_name<'a>(run: &[Declaration<'a>]) -> Vec<Vec<Declaration<'a>>> {
    if run.len() <= 2 {
        return Vec::new();
    }
    let names: Vec<_> = run.iter().map(|block| block.address.name).collect();
    let shared = words::common(&names, false).len();
    let word = |block: &Declaration<'a>| words::split(&block.address.name[shared..]).next();
    let mut counts = HashMap::<_, usize>::default();
    run.iter().for_each(|block| *counts.entry(word(block)).or_default() += 1);
    let is_whole =
        |part: &&[Declaration<'a>]| (2..run.len()).contains(&part.len()) && counts[&word(&part[0])] == part.len();
    run.chunk_by(|above, below| word(above) == word(below)).filter(is_whole).map(<[_]>::to_vec).collect()
}

/// Three or more siblings at equal distances, with nothing between them but their own followers.
pub(super) fn interleaved<'a>(index: &Index<'a>, blocks: &[Declaration<'a>]) -> Vec<Vec<Declaration<'a>>> {
    // In a long run each block is asked about many times.
    let known = vec![OnceCell::new(); blocks.len()];
    let read_by = |at: usize| -> &SmallVec<[_; 4]> {
        let targets = || index.references_from(blocks[at].address).iter().map(|reference| reference.target);
        known[at].get_or_init(|| targets().filter(|target| target.kind.is_repeatable()).collect())
    };
    // Whether the blocks up to the next sibling all read one of the two, directly or not.
    let leads_to = |at: usize, period: usize| {
        let Some([first, .., last]) = blocks.get(at..=at + period) else { return false };
        if !std::ptr::eq(first.file, last.file)
            || first.position + period != last.position
            || family(first) != family(last)
        {
            return false;
        }
        let mut kin: SmallVec<[_; 9]> = smallvec![first.address, last.address];
        let between = at + 1..at + period;
        for other in between.clone().chain(between.rev()) {
            if read_by(other).iter().any(|target| kin.contains(target)) && !kin.contains(&blocks[other].address) {
                kin.push(blocks[other].address);
            }
        }
        kin.len() == period + 1
            && !read_by(at + period).iter().any(|target| kin.contains(target))
            && [first, last].iter().all(|block| block.value("for_each").is_none())
    };
    let (mut families, mut at) = (Vec::new(), 0);
    while at < blocks.len() {
        let recurs = |period: usize| {
            let is_sibling =
                |other: &Declaration| Address { name: blocks[at].address.name, ..other.address } == blocks[at].address;
            let is_there = |other: &Declaration| std::ptr::eq(other.file, blocks[at].file) && is_sibling(other);
            blocks.get(at + 2 * period).is_some_and(is_there) && is_there(&blocks[at + period])
        };
        let period =
            PERIODS.into_iter().find(|&period| recurs(period) && leads_to(at, period) && leads_to(at + period, period));
        if let Some(period) = period {
            let next = |&member: &usize| leads_to(member, period).then_some(member + period);
            let members: Vec<_> = std::iter::successors(Some(at), next).map(|member| blocks[member]).collect();
            at += (members.len() - 1) * period;
            families.push(members);
        }
        at += 1;
    }
    families
}

/// The blocks of each file by type, for the files that are asked about.
pub(super) struct LookAlikes<'b, 'a> {
    /// In source order.
    blocks: &'b [Declaration<'a>],
    by_file: HashMap<&'a FileName, HashMap<Option<Family<'a>>, Vec<&'b Declaration<'a>>>>,
}

impl<'b, 'a> LookAlikes<'b, 'a> {
    pub fn new(blocks: &'b [Declaration<'a>]) -> Self {
        LookAlikes { blocks, by_file: HashMap::default() }
    }

    fn of(&mut self, block: &Declaration<'a>) -> &[&'b Declaration<'a>] {
        let name = &block.file.name;
        let by_type = self.by_file.entry(name).or_insert_with(|| {
            let onward = &self.blocks[self.blocks.partition_point(|other| other.file.name < *name)..];
            let mut by_type = HashMap::<_, Vec<_>>::default();
            for other in onward.iter().take_while(|other| std::ptr::eq(other.file, block.file)) {
                by_type.entry(family(other)).or_default().push(other);
            }
            by_type
        });
        by_type.get(&family(block)).map_or(&[], Vec::as_slice)
    }

    /// Whether the file has another block that would fit the group's table, and whose name does
    /// not set it apart.
    pub fn leave_one_out(
        &mut self,
        group: &[Declaration<'a>],
        do_names_count: bool,
        is_candidate: impl Fn(&Declaration<'a>) -> bool,
    ) -> bool {
        let names: Vec<_> = group.iter().map(|block| block.address.name).collect();
        let [start, end] =
            [false, true].map(|from_end| if do_names_count { words::common(&names, from_end) } else { "" });
        let members: HashSet<_> = names.iter().collect();
        let first = &group[0];
        let agrees = |other: &Declaration<'a>, name: &str| {
            let written = |block: &Declaration<'a>| block.value(name).map(|value| &block.file.text()[value.span]);
            written(other) == written(first)
        };
        let arguments = first.block.body.attributes().map(|argument| argument.name);
        let shared: Vec<_> = arguments.filter(|name| group.iter().all(|block| agrees(block, name))).collect();
        self.of(first).iter().any(|other| {
            let name = other.address.name;
            name.starts_with(start)
                && name.ends_with(end)
                && !members.contains(&name)
                && shared.iter().all(|name| agrees(other, name))
                && item_names(other) == item_names(first)
                && is_candidate(other)
        })
    }
}

/// The names of a block's arguments and nested blocks, in order and each once.
pub(super) fn item_names<'a>(block: &Declaration<'a>) -> Vec<&'a str> {
    let mut names: Vec<_> = block.block.body.items.iter().map(Item::name).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// Whether only blocks that `belong` stand between the members, and no banner.
pub(super) fn stand_together(group: &[Declaration], belong: impl Fn(&Declaration, usize) -> bool) -> bool {
    let (first, last) = (&group[0], &group[group.len() - 1]);
    group.iter().all(|block| std::ptr::eq(block.file, first.file))
        && (first.position + 1..=last.position)
            .all(|position| belong(first, position) && !surround::has_banner(first.file, position))
}
