//! Comments, and which item each belongs to.

use smallvec::SmallVec;

use super::{Block, Expr, File, Item};
use crate::text::{Edit, Edits, Span, content_start, line_breaks, line_end};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Comment<'a> {
    pub span: Span,
    /// With its markers.
    pub text: &'a str,
}

impl<'a> Comment<'a> {
    /// The opening marker with the space after it, and the rest.
    pub fn split_marker(&self) -> (&'a str, &'a str) {
        let bytes = self.text.as_bytes();
        let marker =
            if bytes.starts_with(b"/*") { 2 } else { bytes.iter().take_while(|&&byte| byte == bytes[0]).count() };
        self.text.split_at(marker + bytes[marker..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count())
    }

    pub fn words(&self) -> &'a str {
        self.split_marker().1.trim_end()
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Line<'a> {
    Blank,
    Comment(Comment<'a>),
}

impl<'a> Line<'a> {
    pub fn as_comment(&self) -> Option<Comment<'a>> {
        if let Line::Comment(comment) = self { Some(*comment) } else { None }
    }
}

pub(crate) type Lines<'a> = SmallVec<[Line<'a>; 2]>;

/// What stands between two items, or between an item and a brace.
#[derive(Clone, Debug, Default)]
pub(crate) struct Gap<'a> {
    /// Comments on the line where the earlier item ends.
    pub trailing: Vec<Comment<'a>>,
    /// The lines after that, which lead up to the later item.
    pub lines: Lines<'a>,
}

impl<'a> Gap<'a> {
    pub fn comments(&self) -> impl DoubleEndedIterator<Item = Comment<'a>> {
        self.lines.iter().filter_map(Line::as_comment)
    }

    /// The comments that touch the later item.
    pub fn touching(&self) -> Vec<Comment<'a>> {
        let last = self.lines.rsplit(|line| matches!(line, Line::Blank)).next().unwrap_or_default();
        last.iter().filter_map(Line::as_comment).collect()
    }

    /// The runs of comments between blank lines. The last, which touches the later item, may be
    /// empty.
    pub fn paragraphs(&self) -> Vec<Vec<Comment<'a>>> {
        let mut paragraphs = vec![Vec::new()];
        for line in &self.lines {
            match (line, paragraphs.last_mut()) {
                (Line::Comment(comment), Some(last)) => last.push(*comment),
                (Line::Blank, Some(last)) if !last.is_empty() => paragraphs.push(Vec::new()),
                _ => {}
            }
        }
        paragraphs
    }
}

impl File {
    pub fn comment(&self, span: Span) -> Comment<'_> {
        Comment { span, text: &self.text()[span] }
    }

    pub fn comments(&self, within: Span) -> impl Iterator<Item = Comment<'_>> {
        self.comments_in(within).iter().map(|&span| self.comment(span))
    }

    /// The text of `span` with its comments taken out.
    pub fn without_comments(&self, span: Span) -> String {
        let cut = |comment: &Span| {
            Edit::new(
                Span::new(
                    self.text()[..comment.start].trim_end_matches([' ', '\t']).len().max(span.start),
                    comment.end,
                ),
                "",
            )
        };
        self.comments_in(span).iter().map(cut).collect::<Edits>().apply_within(self.text(), span)
    }

    /// The comments in a block's header, and those after its opening brace on the same line.
    pub fn opening_comments(&self, block: &Block) -> Vec<Comment<'_>> {
        self.comments(Span::new(block.span.start, block.inside.start))
            .chain(self.gap_inside(block, 0).trailing)
            .collect()
    }

    /// The gap before the top-level item at `position`; one past the last gives the file's end.
    pub fn gap_before(&self, position: usize) -> Gap<'_> {
        self.gap(self.before(position), position == 0)
    }

    /// Quicker than a look at [`File::gap_before`].
    pub fn has_comments_before(&self, position: usize) -> bool {
        !self.comments_in(self.before(position)).is_empty()
    }

    fn before(&self, position: usize) -> Span {
        between(self.body().items, position, Span::new(content_start(self.text()), self.text().len()))
    }

    /// The gap before the block's item at `position`; one past the last gives the body's end.
    pub fn gap_inside(&self, block: &Block, position: usize) -> Gap<'_> {
        self.gap(between(block.body.items, position, block.inside), false)
    }

    /// The comments above the entry at `position` of an object or list, and those after it on its
    /// last line.
    pub fn entry_comments(&self, literal: &Expr, position: usize) -> (Vec<Comment<'_>>, Vec<Comment<'_>>) {
        let (region, entry) = (self.entry_region(literal, position), literal.entry(position).unwrap_or_default());
        let within = |start, end| self.comments(Span::new(start, end)).collect();
        (within(region.start, entry.start), within(entry.end, region.end))
    }

    /// An entry of an object or list, with the comments that belong to it.
    pub fn entry_region(&self, literal: &Expr, position: usize) -> Span {
        let end_of = |position: usize| {
            let next = literal.entry(position + 1).map_or(literal.span.end - 1, |next| next.start);
            literal.entry(position).map_or(next, |entry| line_end(self.text(), entry.end).min(next))
        };
        Span::new(position.checked_sub(1).map_or(literal.span.start + 1, end_of), end_of(position))
    }

    fn gap(&self, span: Span, starts_file: bool) -> Gap<'_> {
        let mut gap = Gap::default();
        let mut at = span.start;
        let mut pending_breaks = usize::from(starts_file);
        for comment in self.comments(span).map(Some).chain([None]) {
            let next = comment.map_or(Span::empty(span.end), |comment| comment.span);
            let breaks = std::mem::take(&mut pending_breaks) + line_breaks(&self.text()[at..next.start]);
            gap.lines.extend((1..breaks).map(|_| Line::Blank));
            match comment {
                Some(comment) if breaks == 0 && gap.lines.is_empty() => gap.trailing.push(comment),
                Some(comment) => gap.lines.push(Line::Comment(comment)),
                None => {}
            }
            at = next.end;
        }
        gap
    }
}

fn between(items: &[Item], position: usize, bounds: Span) -> Span {
    let start = position.checked_sub(1).map_or(bounds.start, |earlier| items[earlier].span().end);
    Span::new(start, items.get(position).map_or(bounds.end, |item| item.span().start))
}
