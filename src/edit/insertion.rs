//! Adds top-level blocks beside one that is there.

use super::Context;
use crate::model::Declaration;
use crate::syntax::FileName;
use crate::text::{Edit, Span, content_start, line_end};

impl Context<'_> {
    /// Goes above the block and its comments, unless those may be the header of the file.
    pub fn insert_above(&self, block: &Declaration, code: &str) -> (FileName, Edit) {
        let file = block.file;
        let comment = file.gap_before(block.position).touching().first().copied();
        let start = match comment {
            Some(comment) if comment.span.start == content_start(file.text()) => return self.insert_below(block, code),
            Some(comment) => comment.span.start,
            None => file.body().items[block.position].span().start,
        };
        (file.name.clone(), Edit::new(Span::empty(start), self.style(file).end_lines(&format!("{code}\n\n"))))
    }

    pub fn insert_below(&self, block: &Declaration, code: &str) -> (FileName, Edit) {
        let file = block.file;
        let comment = file.gap_before(block.position + 1).trailing.pop();
        let end = comment.map_or(file.body().items[block.position].span().end, |comment| comment.span.end);
        let code = self.style(file).end_lines(&format!("\n\n{code}"));
        (file.name.clone(), Edit::new(Span::empty(line_end(file.text(), end)), code))
    }
}
