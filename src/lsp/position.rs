//! Lines and columns as the editor counts them.

use serde::{Deserialize, Serialize};

use crate::text::{Excerpt, Span, content_start, line_end};

/// The unit in which a column is counted.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) enum Encoding {
    #[serde(rename = "utf-8")]
    Utf8,
    #[default]
    #[serde(rename = "utf-16")]
    Utf16,
    #[serde(rename = "utf-32")]
    Utf32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Position {
    line: usize,
    character: usize,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Range {
    pub start: Position,
    pub end: Position,
}

pub(super) struct Lines<'t> {
    text: &'t str,
    starts: Vec<usize>,
    encoding: Encoding,
}

impl Range {
    /// An empty buffer still has one line, which new text must replace.
    pub const FIRST_LINE: Range =
        Range { start: Position { line: 0, character: 0 }, end: Position { line: 1, character: 0 } };
}

impl Encoding {
    fn width(self, text: &str) -> usize {
        match self {
            Encoding::Utf8 => text.len(),
            Encoding::Utf16 => text.encode_utf16().count(),
            Encoding::Utf32 => text.chars().count(),
        }
    }

    pub fn range_of(self, Excerpt { line, text, marked }: &Excerpt) -> Range {
        let at = |offset: usize| Position { line: line - 1, character: self.width(&text[..offset]) };
        Range { start: at(marked.start), end: at(marked.end) }
    }
}

impl<'t> Lines<'t> {
    /// An editor does not show a byte order mark, and so does not count it.
    pub fn new(text: &'t str, encoding: Encoding) -> Self {
        let later = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        Lines { text, starts: [content_start(text)].into_iter().chain(later).collect(), encoding }
    }

    pub fn range(&self, span: Span) -> Range {
        let position = |offset: usize| {
            let line = self.starts.partition_point(|&start| start <= offset).saturating_sub(1);
            Position { line, character: self.encoding.width(&self.text[self.starts[line].min(offset)..offset]) }
        };
        Range { start: position(span.start), end: position(span.end) }
    }

    pub fn span(&self, range: Range) -> Span {
        let [start, end] = [range.start, range.end].map(|position| self.offset(position));
        Span::new(start.min(end), start.max(end))
    }

    /// A position past the end of its line, or of the text, stands for that end.
    fn offset(&self, Position { line, character }: Position) -> usize {
        let Some(&start) = self.starts.get(line) else { return self.text.len() };
        let (line, mut column) = (&self.text[start..line_end(self.text, start)], 0);
        let reached = line.char_indices().find(|&(at, letter)| {
            column += self.encoding.width(&line[at..at + letter.len_utf8()]);
            column > character
        });
        start + reached.map_or(line.len(), |(at, _)| at)
    }
}
