//! Whether a reviewer would welcome a merge that nobody asked for.

use super::member::Member;
use super::table::Shape;
use crate::edit::markers;
use crate::model::{Declaration, Kind};
use crate::text::{Span, line_breaks};

/// What a glance can tell: plain resources, each with as many items.
pub(super) fn may_be_welcome(run: &[&Declaration]) -> bool {
    let size = |block: &Declaration| {
        block.block.body.items.iter().filter(|it| !["provider", "lifecycle", "depends_on"].contains(&it.name())).count()
    };
    let is_plain = |block: &Declaration| {
        block.address.kind == Kind::Resource && block.value("count").or(block.value("for_each")).is_none()
    };
    run.iter().all(|block| is_plain(block) && size(block) == size(run[0]))
}

/// `members` are a whole run of adjacent blocks.
pub(super) fn is_welcome(members: &[&Member], shape: Shape) -> bool {
    let blocks: Vec<_> = members.iter().map(|member| &member.declaration).collect();
    let (first, last, file) = (blocks[0], blocks[blocks.len() - 1], blocks[0].file);
    let is_regular =
        shape.optional == 0 && !shape.has_dynamic_blocks && !shape.has_long_values && !shape.joins_depends_on;
    let between = (first.position + 1..=last.position)
        .flat_map(|position| file.gap_before(position).comments().collect::<Vec<_>>());
    let is_divided = between.into_iter().any(|comment| markers::is_banner(comment) || markers::is_region_tag(comment))
        || file.comments(Span::new(first.span.start, last.block.span.end)).any(markers::is_region_tag);

    let is_mostly_shared = shape.varying * 2 <= shape.arguments;
    let is_long = |member: &&Member| line_breaks(&file.text()[member.declaration.block.span]) + 1 >= 12;
    let is_repetitive = match members.len() {
        2 => is_mostly_shared && shape.varying <= 2 && members.iter().all(is_long),
        _ => is_mostly_shared || shape.varying <= 1,
    };
    let differs_only_by_name = shape.varying == 0 && shape.keyed > 0;
    may_be_welcome(&blocks)
        && is_regular
        && !is_divided
        && (is_repetitive || differs_only_by_name || is_numbered(members))
}

/// `image1` and `image2`, or `web_a` and `web_b`.
fn is_numbered(members: &[&Member]) -> bool {
    fn stem(name: &str) -> Option<&str> {
        let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let unlettered =
            || name.rsplit_once(['_', '-']).filter(|(_, letter)| letter.chars().count() == 1).map(|(stem, _)| stem);
        if unnumbered.len() < name.len() { Some(unnumbered) } else { unlettered() }
    }
    let mut stems = members.iter().map(|member| stem(member.declaration.address.name));
    stems.next().flatten().is_some_and(|first| stems.all(|other| other == Some(first)))
}
