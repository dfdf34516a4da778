//! The comments around each member, and the lines that go when the member does.

use super::comments::Remarks;
use super::member::Member;
use crate::edit::markers;
use crate::model::{Declaration, Repetition};
use crate::syntax::{Comment, File};
use crate::text::{Span, line_end, line_start};

pub(super) struct Surround<'a> {
    /// The block with the comments that belong to it.
    pub lines: Span,
    above: Vec<Comment<'a>>,
    trailing: Vec<Comment<'a>>,
}

/// Where the comments around the members go.
#[derive(Default)]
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

/// Which of the paragraphs of comments above a block belong to it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Touching,
    /// The last one, even across a blank line.
    Nearest,
    All,
}

impl<'a> Surround<'a> {
    fn new(block: &Declaration<'a>, reach: Reach) -> Self {
        let takes_heading = reach == Reach::All;
        let (text, gap) = (block.file.text(), block.file.gap_before(block.position));
        let mut above = match reach {
            Reach::Touching => gap.touching(),
            Reach::Nearest => gap.paragraphs().into_iter().rfind(|lines| !lines.is_empty()).unwrap_or_default(),
            Reach::All => gap.comments().collect(),
        };
        let divides = |comment: &Comment| is_fixed(*comment) || (markers::is_banner(*comment) && !takes_heading);
        let last_divider = above.iter().rposition(|comment| divides(comment) && !markers::is_suppression(*comment));
        above.drain(..last_divider.map_or(0, |at| at + 1));
        let trailing = block.file.gap_before(block.position + 1).trailing;
        let start = above.first().map_or(block.block.span.start, |comment| comment.span.start);
        let start = Some(line_start(text, start)).filter(|&line| text[line..start].trim().is_empty()).unwrap_or(start);
        let end = line_end(text, trailing.last().map_or(block.block.span.end, |comment| comment.span.end));
        Surround { lines: Span::new(start, end), above, trailing }
    }

    /// One for each member. A heading goes with a member if nothing else would be left under it.
    /// `leaves` says whether the item at a position of a file goes away too.
    pub fn all(members: &[&Member<'a>], leaves: impl Fn(&File, usize) -> bool) -> Vec<Self> {
        if !members.iter().any(|member| member.declaration.file.has_comments_before(member.declaration.position)) {
            return members.iter().map(|member| Surround::new(&member.declaration, Reach::Touching)).collect();
        }
        let heads_only_this = |block: &Declaration| {
            let (file, gap) = (block.file, block.file.gap_before(block.position));
            let ends_section = |position: usize| {
                position == file.body().items.len()
                    || (has_heading(file, position) && !has_banner(file, block.position))
                    || has_banner(file, position)
            };
            let next = (block.position + 1..).find(|&position| ends_section(position) || !leaves(file, position));
            has_heading(file, block.position)
                && !gap.comments().any(|comment| is_fixed(comment) || is_code(comment))
                && next.is_some_and(ends_section)
        };
        let follows_member = |block: &Declaration| {
            let is_odd = |comment| is_fixed(comment) || is_code(comment) || markers::is_banner(comment);
            block.position > 0
                && leaves(block.file, block.position - 1)
                && !block.file.gap_before(block.position).comments().any(is_odd)
        };
        let blocks = members.iter().map(|member| &member.declaration);
        let takes = |block: &Declaration| {
            has_heading(block.file, block.position) && (follows_member(block) || heads_only_this(block))
        };
        let mut reaches: Vec<_> = blocks.map(|block| if takes(block) { Reach::All } else { Reach::Touching }).collect();
        // The first member's heading is about them all, unless each has its own.
        let first = &members[0].declaration;
        let gap = first.file.gap_before(first.position);
        let is_one_paragraph = || gap.paragraphs().iter().filter(|lines| !lines.is_empty()).count() == 1;
        reaches[0] = match reaches[1..].iter().all(|&reach| reach == Reach::All) {
            true if is_one_paragraph() => reaches[0],
            true if !gap.comments().any(is_code) => Reach::Nearest,
            _ => Reach::Touching,
        };
        members.iter().zip(reaches).map(|(member, reach)| Surround::new(&member.declaration, reach)).collect()
    }
}

/// Whether comments stand above the item that are set off from it, by a blank line or a rule.
fn has_heading(file: &File, position: usize) -> bool {
    file.has_comments_before(position)
        && (file.gap_before(position).paragraphs().len() > 1 || has_banner(file, position))
}

pub(super) fn has_banner(file: &File, position: usize) -> bool {
    file.has_comments_before(position) && file.gap_before(position).comments().any(markers::is_banner)
}

/// A comment that means something only where it stands.
fn is_fixed(comment: Comment) -> bool {
    markers::is_region_tag(comment) || markers::is_about_file(comment)
}

/// The first line of a block that was commented out.
pub(super) fn is_code(comment: Comment) -> bool {
    let words = comment.words().trim_start();
    ["resource \"", "data \"", "module \""].iter().any(|keyword| words.starts_with(keyword))
}

pub(super) fn place<'a>(
    members: &[&Member<'a>],
    surrounds: &[Surround<'a>],
    drops_local: impl Fn(&Member<'a>) -> bool,
) -> Placement {
    let is_bare = |(member, surround): (&&Member, &Surround)| {
        surround.above.is_empty() && surround.trailing.is_empty() && matches!(member.repetition, Repetition::Single)
    };
    if members.iter().zip(surrounds).all(is_bare) {
        return Placement { own: vec![Vec::new(); members.len()], ..Placement::default() };
    }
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
        .filter(|comment| is_heading || above.stays(**comment))
        .partition(|comment| markers::is_suppression(**comment));
    let texts =
        |comments: Vec<&Comment>| comments.into_iter().map(|comment| comment.text.to_owned()).collect::<Vec<_>>();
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
    let mut comments: Vec<_> = repeater.into_iter().flat_map(|argument| file.comments(argument.span)).collect();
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
