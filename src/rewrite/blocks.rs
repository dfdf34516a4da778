//! Edits whole blocks, and takes lines out of a file without leaving a hole.
//!
//! A deletion here starts at the end of one line and stops at the end of another, so it never
//! touches the file's last line ending, or the lack of one.

use crate::index::Declaration;
use crate::text::{Edit, Span, content_start, line_breaks, line_end, line_ending};

/// The end of the last line with any text on it before `offset`.
pub(crate) fn last_line_end(text: &str, offset: usize) -> usize {
    match text[..offset].trim_end().len() {
        end if end <= content_start(text) => content_start(text),
        end => line_end(text, end).min(offset),
    }
}

/// Deletes `lines` and the blank lines above them. Where what follows would then touch the text
/// above, one blank line stays, unless `next_goes_too`.
pub(crate) fn delete_lines(text: &str, lines: Span, next_goes_too: bool) -> Edit {
    let start = last_line_end(text, lines.start);
    let rest = &text[lines.end..];
    let following = &rest[..rest.len() - rest.trim_start().len()];
    let next_touches = line_breaks(following) == 1 && following.len() < rest.len();
    let keeps_gap = next_touches && !next_goes_too && line_breaks(&text[start..lines.start]) > 1;
    Edit::new(Span::new(start, lines.end), if keeps_gap { line_ending(text) } else { "" })
}

/// A block's header under another name, quoted or not as it was. Comments inside it are left out.
pub(crate) fn header_named(block: &Declaration, name: &str) -> String {
    let (file, header) = (block.file, block.block.header());
    let label = block.block.labels.last().map_or(Span::empty(header.end), |label| label.span);
    let quote = if file.text()[label].starts_with('"') { "\"" } else { "" };
    format!("{}{quote}{name}{quote}", file.without_comments(Span::new(header.start, label.start)))
}
