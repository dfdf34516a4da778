//! Edits whole blocks, and takes lines out of a file without leaving a hole.
//!
//! A deletion here starts at the end of one line and stops at the end of another, so it never
//! touches the file's last line ending, or the lack of one.

use crate::model::Declaration;
use crate::syntax::{Block, File};
use crate::text::{Edit, Span, content_start, line_breaks, line_end, line_ending, line_start};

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
    let closes_region = rest.trim_start().lines().next().is_some_and(|line| line.contains("[END"));
    let keeps_gap = next_touches && !closes_region && !next_goes_too && line_breaks(&text[start..lines.start]) > 1;
    Edit::new(Span::new(start, lines.end), if keeps_gap { line_ending(text) } else { "" })
}

/// A block's header under another name, quoted or not as it was. Comments inside it are left out.
pub(crate) fn header_named(block: &Declaration, name: &str) -> String {
    let (file, header) = (block.file, block.block.header());
    let label = block.block.labels.last().map_or(Span::empty(header.end), |label| label.span);
    let quote = if file.text()[label].starts_with('"') { "\"" } else { "" };
    format!("{}{quote}{name}{quote}", file.without_comments(Span::new(header.start, label.start)))
}

pub(crate) fn remove_item(file: &File, block: &Block, position: usize) -> Edit {
    remove_run(file, block, position, position)
}

/// Takes items out of a block, given in order. Comments around them stay, and so does one blank
/// line of two.
pub(crate) fn remove_items(file: &File, block: &Block, positions: &[usize]) -> Vec<Edit> {
    let items = block.body.items;
    let touch = |&above: &usize, &below: &usize| {
        above + 1 == below && file.text()[items[above].span().end..items[below].span().start].trim().is_empty()
    };
    positions.chunk_by(touch).map(|run| remove_run(file, block, run[0], run[run.len() - 1])).collect()
}

fn remove_run(file: &File, block: &Block, first: usize, last: usize) -> Edit {
    remove_stretch(file, block, Span::new(block.body.items[first].span().start, block.body.items[last].span().end))
}

/// As [`remove_item`], for a stretch of whole items and comments.
pub(super) fn remove_stretch(file: &File, block: &Block, span: Span) -> Edit {
    let text = file.text();
    let next = text.len() - text[span.end..].trim_start().len();
    let (is_first, is_last) = (text[block.inside.start..span.start].trim().is_empty(), next == block.inside.end);
    let has_own_lines =
        text[line_start(text, span.start)..span.start].trim().is_empty() && next >= line_end(text, span.end);
    match () {
        () if is_first && is_last => Edit::new(block.inside, ""),
        // The first item takes the blank line below it, any other the one above.
        () if is_first || !has_own_lines => Edit::new(Span::new(span.start, next), ""),
        () => delete_lines(text, Span::new(span.start, line_end(text, span.end)), is_last),
    }
}
