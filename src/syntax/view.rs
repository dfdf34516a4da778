//! A file that is not in native syntax, retold in it, with the way back to the stored bytes.

use crate::text::{Edit, Span, content_start};

#[derive(Debug, Default)]
pub(super) struct View {
    pub text: String,
    /// In the order of `text`.
    copies: Vec<Copied>,
}

/// A stretch of the view that says what a stretch of the stored file says.
#[derive(Debug)]
struct Copied {
    shown: Span,
    stored: usize,
    is_json: bool,
}

impl View {
    /// A template has no escapes of its own, and neither has a heredoc.
    pub fn of_template(source: &str) -> View {
        let mut view = View { text: "value = ".to_owned(), copies: Vec::new() };
        let start = content_start(source);
        view.heredoc(&source[start..], |view| view.copy(&source[start..], start, false));
        view
    }

    pub fn heredoc(&mut self, content: &str, write: impl FnOnce(&mut View)) {
        let mut delimiter = String::from("EOT");
        while content.contains(&delimiter) {
            delimiter = format!("{delimiter}_{delimiter}");
        }
        self.text += &format!("(<<{delimiter}\n");
        write(self);
        self.text += &format!("\n{delimiter}\n)");
    }

    /// Appends text that the stored file holds from `stored` on, in JSON perhaps with escapes.
    pub fn copy(&mut self, text: &str, stored: usize, is_json: bool) {
        let start = self.text.len();
        self.text += text;
        self.copies.push(Copied { shown: Span::new(start, self.text.len()), stored, is_json });
    }

    pub fn stored_edit(&self, source: &str, edit: &Edit) -> Option<Edit> {
        let copied = self.copy_at(edit.span.start).filter(|copied| copied.shown.contains(edit.span))?;
        let quoted = serde_json::Value::from(edit.text.as_str()).to_string();
        let text = if copied.is_json { &quoted[1..quoted.len() - 1] } else { &edit.text };
        Some(Edit::new(self.nearest(source, edit.span), text))
    }

    pub fn nearest(&self, source: &str, span: Span) -> Span {
        let Some(copied) = self.copy_at(span.start).or(self.copies.last()) else { return Span::default() };
        let [start, end] = [span.start, span.end].map(|at| copied.stored_offset(source, at));
        Span::new(start, end)
    }

    /// The first copy that ends at or after the offset.
    fn copy_at(&self, offset: usize) -> Option<&Copied> {
        self.copies.get(self.copies.partition_point(|copied| copied.shown.end < offset))
    }
}

impl Copied {
    fn stored_offset(&self, source: &str, shown: usize) -> usize {
        let wanted = shown.clamp(self.shown.start, self.shown.end) - self.shown.start;
        let (mut at, mut passed) = (self.stored, 0);
        while passed < wanted {
            let (stored, shown) = match &source.as_bytes()[at..] {
                [b'\\', b'u', ..] if self.is_json => {
                    let unit = u32::from_str_radix(&source[at + 2..at + 6], 16).ok();
                    // Each half of a surrogate pair counts for half of its four bytes.
                    (6, unit.and_then(char::from_u32).map_or(2, char::len_utf8))
                }
                [b'\\', ..] if self.is_json => (2, 1),
                _ => (1, 1),
            };
            (at, passed) = (at + stored, passed + shown);
        }
        at
    }
}
