//! Where the quick parser stands in the text.

use crate::syntax::scan::word_length;
use crate::text::{Span, content_start, line_end};

pub(super) struct Cursor<'t> {
    pub text: &'t str,
    pub at: usize,
    pub skips_newlines: bool,
    /// Those that it has passed.
    pub comments: Vec<Span>,
    // One look at the whole text mostly spares one at each word.
    is_all_ascii: bool,
}

impl<'t> Cursor<'t> {
    /// `None` if a carriage return has no line feed, so that any other may pass for a space.
    pub fn new(text: &'t str) -> Option<Self> {
        let are_endings = memchr::memchr_iter(b'\r', text.as_bytes()).all(|at| text[at..].starts_with("\r\n"));
        let (at, is_all_ascii) = (content_start(text), text.is_ascii());
        are_endings.then_some(Cursor { text, at, skips_newlines: false, comments: Vec::new(), is_all_ascii })
    }

    #[inline(always)]
    pub fn rest(&self) -> &'t [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    /// Goes to the next token, and gives its first byte.
    #[inline(always)]
    pub fn peek(&mut self) -> Option<u8> {
        self.advance(self.skips_newlines)
    }

    /// As [`Cursor::peek`], also past line breaks that count.
    #[inline(always)]
    pub fn next_line(&mut self) -> Option<u8> {
        self.advance(true)
    }

    #[inline(always)]
    fn advance(&mut self, skips_newlines: bool) -> Option<u8> {
        loop {
            let byte = *self.text.as_bytes().get(self.at)?;
            if byte == b' ' || (byte == b'\n' && skips_newlines) {
                self.at += 1 + spaces(&self.rest()[1..]);
            } else if !matches!(byte, b'\t' | b'\r' | b'#' | b'/') || self.skip_rare().is_none() {
                return Some(byte);
            }
        }
    }

    /// Passes a comment or a rare kind of space. With that out of line, no token costs a jump through a table.
    #[inline(never)]
    fn skip_rare(&mut self) -> Option<Span> {
        let end = match self.rest() {
            [b'\t' | b'\r', ..] => return Some(self.take(1)),
            [b'#', ..] | [b'/', b'/', ..] => line_end(self.text, self.at),
            [b'/', b'*', inside @ ..] => self.at + memchr::memmem::find(inside, b"*/")? + "/**/".len(),
            _ => return None,
        };
        let comment = self.take(end - self.at);
        self.comments.push(comment);
        Some(comment)
    }

    #[inline(always)]
    pub fn take(&mut self, length: usize) -> Span {
        self.at += length;
        Span::new(self.at - length, self.at)
    }

    /// Inlined, so that the comparison is with a constant.
    #[inline(always)]
    pub fn symbol(&mut self, written: &str) -> Option<Span> {
        self.peek();
        self.rest().starts_with(written.as_bytes()).then(|| self.take(written.len()))
    }

    #[inline(always)]
    pub fn keyword(&mut self, written: &str) -> Option<Span> {
        self.peek();
        let is_it = self.rest().starts_with(written.as_bytes()) && word_length(self.rest()) == written.len();
        is_it.then(|| self.take(written.len()))
    }

    #[inline(always)]
    pub fn word(&mut self) -> Option<Span> {
        self.peek().filter(|first| first.is_ascii_alphabetic() || *first == b'_')?;
        let word = self.take(word_length(self.rest()));
        (self.is_all_ascii || self.text[word].is_ascii()).then_some(word)
    }

    #[inline(always)]
    pub fn is_closing(&mut self) -> bool {
        matches!(self.peek(), None | Some(b'}' | b']' | b')'))
    }
}

/// How many the text starts with. Eight are counted at once, since indentation and alignment make long runs.
#[inline(always)]
fn spaces(bytes: &[u8]) -> usize {
    let (chunks, last) = bytes.as_chunks::<8>();
    for (at, chunk) in chunks.iter().enumerate() {
        let others = u64::from_le_bytes(*chunk) ^ u64::from_le_bytes([b' '; 8]);
        if others != 0 {
            return at * 8 + others.trailing_zeros() as usize / 8;
        }
    }
    chunks.len() * 8 + last.iter().take_while(|&&byte| byte == b' ').count()
}
