//! Whether a reviewer would welcome a merge that nobody asked for.

use foldhash::{HashMap, HashMapExt};

use super::merge::Merge;
use super::{layout, tidy, variation, words};
use crate::edit::markers;
use crate::model::{Declaration, Index, Kind};
use crate::syntax::{Attribute, Expr, ExprKind, File, Item};
use crate::text::{Span, line_breaks};

/// Under `--tidy` a pair saves this many lines, which is about what its two `moved` blocks take.
const PAIR_SAVING: usize = 8;
const SHORT_BLOCK: usize = 6;
/// From this many lines on, two blocks are worth a table.
const LONG_BLOCK: usize = 12;
/// A table with more fields than this is harder to read than the blocks.
const WIDEST: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Prospect {
    /// The merge would not even be shorter.
    None,
    Suggestion,
    Welcome,
}

/// The best that a draft could show, from a look at which arguments the blocks have.
pub(super) fn at_a_glance(group: &[Declaration]) -> Prospect {
    // For each name, how many blocks have it before the first that does not.
    let mut counts = HashMap::<_, usize>::with_capacity(group[0].block.body.items.len() + 4);
    for (at, block) in group.iter().enumerate() {
        let names = block.block.body.items.iter().map(Item::name);
        for name in names.filter(|name| !matches!(*name, "provider" | "lifecycle" | "depends_on")) {
            let count = counts.entry(name).or_default();
            *count += usize::from(*count == at);
        }
    }
    let optional = counts.values().filter(|&&count| count < group.len()).count();
    let is_pair = group.len() == 2;
    let is_odd = counts.contains_key("for_each") || (is_pair && group[0].address.kind != Kind::Resource);
    match optional {
        _ if optional > (counts.len() / 2).max(1) && !counts.contains_key("for_each") => Prospect::None,
        _ if is_odd || optional > usize::from(!is_pair) => Prospect::Suggestion,
        _ => Prospect::Welcome,
    }
}

/// As [`at_a_glance`], for a group that follows no other.
pub(super) fn of_leader<'a>(index: &Index<'a>, group: &[Declaration<'a>], are_names_keys: bool) -> Prospect {
    let is_read_everywhere =
        group[0].address.kind == Kind::Data && references(index, group) > (3 * group.len()).max(12);
    match at_a_glance(group) {
        Prospect::Welcome if is_read_everywhere || (are_names_keys && is_small_table(group)) => Prospect::Suggestion,
        prospect => prospect,
    }
}

/// Whether a merge would save next to nothing.
pub(super) fn is_short_pair(group: &[Declaration]) -> bool {
    group.len() == 2 && group.iter().all(|block| lines(block) <= SHORT_BLOCK)
}

/// A pair that is neither long nor numbered, and has a value that its name does not explain.
fn is_small_table(group: &[Declaration]) -> bool {
    let [one, other] = group else { return false };
    let is_unexplained = |argument: &Attribute| {
        let (ours, theirs) = (&argument.value, other.value(argument.name));
        !["count", "depends_on", "provider"].contains(&argument.name)
            && !one.file.text()[ours.span].contains(one.address.name)
            && theirs.is_some_and(|theirs| !ours.is_same(one.file.text(), theirs, other.file.text()))
    };
    group.iter().any(|block| lines(block) < LONG_BLOCK)
        && !is_numbered(&[one.address.name, other.address.name])
        && one.block.body.attributes().any(is_unexplained)
}

fn lines(block: &Declaration) -> usize {
    line_breaks(&block.file.text()[block.block.span]) + 1
}

/// Whether an expert would bother, which `--tidy` asks on top of the rest.
pub(super) fn is_worth_a_review<'a>(index: &Index<'a>, merge: &Merge<'a>) -> bool {
    let (blocks, saved) = (&merge.members, with_gaps(merge).saturating_sub(merge.rewrite.summary.lines.1));
    let (references, values) = (references(index, blocks), merge.values);
    // A sample that documentation quotes teaches best written out.
    let gaps = [0, blocks[0].position].map(|position| blocks[0].file.gap_before(position));
    let is_sample = gaps.iter().flat_map(|gap| gap.comments()).any(markers::is_region_tag);
    let pays = (blocks.len() > 2 || saved >= PAIR_SAVING) && references <= saved + blocks.len();
    let is_unread = blocks[0].address.kind == Kind::Data && references == 0;
    let counts_to = |count| merge.result.keys.iter().any(|key| words::counter(key) == Some(count));
    let needs_rewording = values.has_keyed_comments || (values.columns > 1 && counts_to(1) && counts_to(2));
    pays && !is_sample
        && !is_unread
        && !needs_rewording
        && !tidy::raises_questions(merge)
        && !tidy::needs_an_author(merge)
}

fn references<'a>(index: &Index<'a>, group: &[Declaration<'a>]) -> usize {
    group.iter().map(|block| index.references_to(block.address).len()).sum()
}

/// For siblings that stand together.
pub(super) fn of_group<'a>(index: &Index<'a>, merge: &Merge<'a>) -> Prospect {
    let (blocks, shape, values) = (&merge.members, merge.shape, merge.values);
    let names: Vec<_> = blocks.iter().map(|block| block.address.name).collect();
    let share_a_word = [false, true].iter().any(|&from_end| !words::common(&names, from_end).is_empty());
    let is_one_kind = shape.varying < shape.arguments || share_a_word || variation::echo_names(&merge.columns, &names);
    let is_series = is_numbered(&names) && values.columns <= 2 && saves(merge, 5);
    let is_mostly_shared = is_series
        || values.columns <= shape.arguments.div_ceil(2).max(1)
        || (shape.varying == 1 && values.columns == 2 && saves(merge, 2));
    let is_worth_it = match blocks.len() {
        2 => {
            // A short pair is not worth a longer address in many places, unless only a number tells them apart.
            let saved = with_gaps(merge).saturating_sub(merge.rewrite.summary.lines.1);
            let is_slight = (is_series || (values.columns == 0 && (shape.keyed > 0 || tidy::share_a_purpose(&names))))
                && saves(merge, 4)
                && (references(index, blocks) <= saved || (is_series && variation::echo_names(&merge.columns, &names)));
            is_slight
                || (saves(merge, 5) && values.columns <= 2 && blocks.iter().all(|block| lines(block) >= LONG_BLOCK))
        }
        // A call needs a new `init`, a lookup is read where it is used, and a wide table is hard to read.
        _ if blocks[0].address.kind != Kind::Resource || values.has_lists || values.columns > 3 => saves(merge, 3),
        _ => values.columns <= 1 || saves(merge, 5),
    };
    let is_welcome =
        is_one_kind && is_mostly_shared && is_worth_it && (!merge.request.is_tidy || is_worth_a_review(index, merge));
    if is_welcome { of_follower(merge) } else { of_follower(merge).min(Prospect::Suggestion) }
}

/// For a group whose parents are merged, which is reason enough if the result is a plain table.
pub(super) fn of_follower(merge: &Merge) -> Prospect {
    let (blocks, shape, values) = (&merge.members, merge.shape, merge.values);
    let (first, last) = (&blocks[0], &blocks[blocks.len() - 1]);
    let is_quoted = first.file.comments(Span::new(first.span.start, last.block.span.end)).any(markers::is_region_tag);
    let is_regular = shape.optional <= usize::from(blocks.len() > 2)
        && !(shape.has_dynamic_blocks || shape.joins_depends_on || values.has_documents || values.has_both_directions);
    // Under a condition, a map needs a `for` that is harder to read than the blocks.
    let is_plain = blocks.iter().all(|block| block.value("for_each").is_none())
        && (merge.result.guards.is_empty() || values.columns == 0);
    let (before, after) = merge.rewrite.summary.lines;
    let is_doubtful = merge.request.is_tidy && tidy::raises_questions(merge);
    match is_regular
        && is_plain
        && !is_doubtful
        && !is_quoted
        && values.columns <= shape.arguments.div_ceil(2).clamp(2, WIDEST)
    {
        true if after < with_gaps(merge) => Prospect::Welcome,
        _ if after < before => Prospect::Suggestion,
        _ => Prospect::None,
    }
}

fn with_gaps(merge: &Merge) -> usize {
    layout::with_gaps(merge.rewrite.summary.lines.0, merge.members.len())
}

/// Whether at least one line in `share` goes.
fn saves(merge: &Merge, share: usize) -> bool {
    with_gaps(merge).saturating_sub(merge.rewrite.summary.lines.1) * share >= with_gaps(merge)
}

/// Terraform 0.11 put every reference in a string, and knew neither `for_each` nor `moved`.
pub(super) fn is_legacy(index: &Index) -> bool {
    let values = || {
        index
            .module
            .blocks()
            .flat_map(|(file, block)| block.body.attributes().map(move |argument| (file, &argument.value)))
    };
    let is_wrapped = |(file, value): &(&File, &Expr)| !std::ptr::eq(value.unwrapped(file.text()), value.bare());
    !values().any(|(_, value)| matches!(value.kind, ExprKind::Traversal(..) | ExprKind::Call { .. }))
        && values().filter(is_wrapped).nth(2).is_some()
}

/// `image1` and `image2`, or `web_a` and `web_b`.
fn is_numbered(names: &[&str]) -> bool {
    fn stem(name: &str) -> Option<&str> {
        let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let unlettered =
            || name.rsplit_once(['_', '-']).filter(|(_, letter)| letter.chars().count() == 1).map(|(stem, _)| stem);
        if unnumbered.len() < name.len() { Some(unnumbered) } else { unlettered() }
    }
    let mut stems = names.iter().map(|name| stem(name));
    stems.next().flatten().is_some_and(|first| stems.all(|other| other == Some(first)))
}
