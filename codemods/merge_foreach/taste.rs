//! Whether a reviewer would welcome a merge that nobody asked for.

use super::member::Member;
use super::render::Merge;
use crate::index::Kind;
use crate::rewrite::markers;
use crate::text::{Span, line_breaks};

/// `members` are a whole run of adjacent blocks.
pub(super) fn is_welcome(members: &[Member], merge: &Merge) -> bool {
    let (shape, first, last) = (merge.shape, &members[0].declaration, &members[members.len() - 1].declaration);
    let file = first.file;
    let is_plain =
        first.address.kind == Kind::Resource && members.iter().all(|it| !it.is_keyed() && it.guard().is_none());
    let is_regular =
        shape.optional == 0 && !shape.has_dynamic_blocks && !shape.has_long_values && !shape.joins_depends_on;
    let between = (first.position + 1..=last.position)
        .flat_map(|position| file.gap_before(position).comments().collect::<Vec<_>>());
    let is_divided = between.into_iter().any(|comment| markers::is_banner(comment) || markers::is_region_tag(comment))
        || file.comments(Span::new(first.span.start, last.block.span.end)).any(markers::is_region_tag);

    let is_mostly_shared = shape.varying * 2 <= shape.arguments;
    let is_long = |member: &Member| line_breaks(&file.text()[member.declaration.block.span]) + 1 >= 12;
    let is_repetitive = match members.len() {
        2 => is_mostly_shared && shape.varying <= 2 && members.iter().all(is_long),
        _ => is_mostly_shared || shape.varying <= 1,
    };
    let differs_only_by_name = shape.varying == 0 && shape.keyed > 0;
    is_plain && is_regular && !is_divided && (is_repetitive || differs_only_by_name || is_numbered(members))
}

/// `image1` and `image2`, or `web_a` and `web_b`.
fn is_numbered(members: &[Member]) -> bool {
    fn stem(name: &str) -> Option<&str> {
        let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let unlettered =
            || name.rsplit_once(['_', '-']).filter(|(_, letter)| letter.chars().count() == 1).map(|(stem, _)| stem);
        if unnumbered.len() < name.len() { Some(unnumbered) } else { unlettered() }
    }
    let mut stems = members.iter().map(|member| stem(member.declaration.address.name));
    stems.next().flatten().is_some_and(|first| stems.all(|other| other == Some(first)))
}
