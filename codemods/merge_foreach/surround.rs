//! The comments around each member, and the lines that go when the member does.

use super::comments::Remarks;
use super::member::Member;
use crate::edit::markers;
use crate::model::{Declaration, Repetition};
use crate::syntax::Comment;
use crate::text::{Span, line_end, line_start};

pub(super) struct Surround<'a> {
    /// The block with the comments that belong to it.
    pub lines: Span,
    above: Vec<Comment<'a>>,
    trailing: Vec<Comment<'a>>,
}

/// Where the comments around the members go.
pub(super) struct Placement {
    /// Above the block, or above its local.
    pub heading: Vec<String>,
    /// Directly above the block.
    pub suppressions: Vec<String>,
    /// After its closing brace.
    pub trailing: Vec<String>,
    /// For each member, above its first key.
    pub own: Vec<Vec<String>>,
}

impl<'a> Surround<'a> {
    /// `follows_member` says that the block above is a member too, so that a paragraph between
    /// the two is about this one.
    pub fn new(block: &Declaration<'a>, follows_member: bool) -> Self {
        let (text, gap) = (block.file.text(), block.file.gap_before(block.position));
        let divides = |comment: &Comment| {
            markers::is_banner(*comment) || markers::is_region_tag(*comment) || markers::is_about_file(*comment)
        };
        let is_plain = !gap.comments().any(|comment| divides(&comment));
        let mut above = if follows_member && is_plain {
            gap.comments().collect()
        } else {
            gap.paragraphs().pop().unwrap_or_default()
        };
        let last_divider =
            above.iter().rposition(|comment| divides(comment) && markers::suppression(*comment).is_none());
        above.drain(..last_divider.map_or(0, |at| at + 1));
        let trailing = block.file.gap_before(block.position + 1).trailing;
        let start = above.first().map_or(block.block.span.start, |comment| comment.span.start);
        let start = Some(line_start(text, start)).filter(|&line| text[line..start].trim().is_empty()).unwrap_or(start);
        let end = line_end(text, trailing.last().map_or(block.block.span.end, |comment| comment.span.end));
        Surround { lines: Span::new(start, end), above, trailing }
    }
}

pub(super) fn place<'a>(
    members: &[&Member<'a>],
    surrounds: &[Surround<'a>],
    drops_local: impl Fn(&Member<'a>) -> bool,
) -> Placement {
    let remarks = |read: &dyn Fn(&Member<'a>, &Surround<'a>) -> Vec<Comment<'a>>| {
        Remarks::new(
            members.iter().zip(surrounds).map(|(member, surround)| ("", read(member, surround))),
            members.len(),
        )
    };
    let (above, trailing) = (remarks(&|_, it| it.above.clone()), remarks(&|_, it| it.trailing.clone()));
    let repeater = remarks(&|member, _| repeater_comments(member, drops_local(member)));
    // What only the first member has above it is a heading for all.
    let is_heading = (1..members.len()).all(|at| above.own(at).is_empty());
    let (suppressions, heading): (Vec<_>, Vec<_>) = surrounds[0]
        .above
        .iter()
        .filter(|it| is_heading || above.stays(**it))
        .partition(|it| markers::suppression(**it).is_some());
    let texts = |comments: Vec<&Comment>| comments.into_iter().map(|it| it.text.to_owned()).collect::<Vec<_>>();
    let own = |at| {
        [if is_heading { Vec::new() } else { above.own_texts(at) }, repeater.own_texts(at), trailing.own_texts(at)]
            .concat()
    };
    Placement {
        heading: [texts(heading), repeater.staying(), repeater.other_suppressions()].concat(),
        suppressions: [texts(suppressions), above.other_suppressions(), trailing.other_suppressions()].concat(),
        trailing: trailing.staying(),
        own: (0..members.len()).map(own).collect(),
    }
}

/// The comments inside a member's `count` or `for_each`, or the local behind it, that belong to
/// no entry.
fn repeater_comments<'a>(member: &Member<'a>, drops_local: bool) -> Vec<Comment<'a>> {
    let Declaration { file, block, .. } = member.declaration;
    let repeater = block.body.attribute("count").or(block.body.attribute("for_each"));
    let mut comments: Vec<_> = repeater.into_iter().flat_map(|it| file.comments(it.span)).collect();
    if let Repetition::Keyed(collection) = &member.repetition {
        comments.extend(
            collection.definition.filter(|_| drops_local).into_iter().flat_map(|span| collection.file.comments(span)),
        );
        let is_in_entry =
            |comment: &Comment| (0..collection.entries.len()).any(|at| collection.region(at).contains(comment.span));
        comments.retain(|comment| collection.parent.is_some() || !is_in_entry(comment));
    }
    comments
}
