//! Source text: spans, lines and edits. Knows nothing of HCL.

mod diff;
mod edits;

pub(crate) use diff::{Replacement, replacements};
pub(crate) use edits::{Edit, Edits};

use std::ops::{Index, Range};

pub(crate) const BOM: &str = "\u{feff}";

/// A range of bytes in one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        debug_assert!(start <= end);
        Span { start, end }
    }

    pub fn empty(offset: usize) -> Self {
        Span::new(offset, offset)
    }

    pub fn len(self) -> usize {
        self.end - self.start
    }

    pub fn contains(self, other: Span) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    /// Whether the text here is no part of a longer name.
    pub fn is_whole_name_in(self, text: &str) -> bool {
        let in_name = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
        !text[..self.start].ends_with(in_name) && !text[self.end..].starts_with(in_name)
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

impl Index<Span> for str {
    type Output = str;

    fn index(&self, span: Span) -> &str {
        &self[span.range()]
    }
}

/// Where the text begins, past a byte order mark.
pub(crate) fn content_start(text: &str) -> usize {
    if text.starts_with(BOM) { BOM.len() } else { 0 }
}

/// The start of the line that holds `offset`.
pub(crate) fn line_start(text: &str, offset: usize) -> usize {
    memchr::memrchr(b'\n', &text.as_bytes()[..offset]).map_or(content_start(text).min(offset), |at| at + 1)
}

/// The end of the line that holds `offset`, before its line ending.
pub(crate) fn line_end(text: &str, offset: usize) -> usize {
    match memchr::memchr(b'\n', &text.as_bytes()[offset..]) {
        Some(length) if text[offset..offset + length].ends_with('\r') => offset + length - 1,
        Some(length) => offset + length,
        None => text.len(),
    }
}

/// The number of line breaks in `text`.
pub(crate) fn line_breaks(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}

/// The line ending that most of the text's lines have.
pub(crate) fn line_ending(text: &str) -> &'static str {
    let crlf = memchr::memchr_iter(b'\r', text.as_bytes()).filter(|&at| text[at..].starts_with("\r\n")).count();
    if crlf > 0 && crlf * 2 > line_breaks(text) { "\r\n" } else { "\n" }
}

/// One line of a file with a stretch of it marked, which outlives the file's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Excerpt {
    /// Counted from 1.
    pub line: usize,
    pub text: String,
    /// Relative to `text`.
    pub marked: Span,
}

impl Excerpt {
    pub fn new(text: &str, span: Span) -> Self {
        let at = span.start.max(content_start(text));
        let (start, end) = (line_start(text, at), line_end(text, at));
        Excerpt {
            line: line_breaks(&text[..at]) + 1,
            text: text[start..end].to_owned(),
            marked: Span::new(at - start, span.end.clamp(at, end) - start),
        }
    }
}
