//! Splits HCL into tokens as the engines do. Brackets in the result always balance.

use wide::u8x16;

use super::error::SyntaxError;
use crate::text::{Span, content_start, line_end};

/// hcl-edit refuses to go deeper, and real code stays under half of this.
const MAX_NESTING: usize = 64;
/// A tree takes some hundred bytes for each.
pub(super) const MAX_TOKENS: usize = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Token {
    pub kind: TokenKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TokenKind {
    Word,
    Number,
    /// An operator or separator.
    Symbol,
    /// `{`, `[`, `(`, `${` or `%{`.
    Open,
    Close,
    Quote,
    /// `<<EOT` and its line ending.
    HeredocOpen,
    /// The closing delimiter and its indentation.
    HeredocClose,
    /// Literal text of a string or heredoc.
    Text,
    /// A line comment stops before its line ending.
    Comment,
    Newline,
}

pub(crate) fn scan(text: &str) -> Result<Vec<Token>, SyntaxError> {
    let mut scanner = Scanner { text, at: content_start(text), depth: 0, tokens: Vec::with_capacity(text.len() / 8) };
    scanner.code(None).map(|()| scanner.tokens)
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    tokens: Vec<Token>,
}

type Scanned = Result<(), SyntaxError>;

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn take(&mut self, kind: TokenKind, length: usize) {
        self.tokens.push(Token { kind, span: Span::new(self.at, self.at + length) });
        self.at += length;
    }

    fn fail(&self, message: impl Into<String>) -> Scanned {
        Err(SyntaxError::new(self.at, message))
    }

    fn refuse(&self, limit: impl Into<String>) -> Scanned {
        Err(SyntaxError { is_past_limit: true, ..SyntaxError::new(self.at, limit) })
    }

    fn check_size(&self) -> Scanned {
        if self.tokens.len() > MAX_TOKENS { self.refuse("the file has more than a million tokens") } else { Ok(()) }
    }

    /// Scans up to and including the bracket that closes `opener`, or to the end of the text.
    fn code(&mut self, opener: Option<Span>) -> Scanned {
        loop {
            self.check_size()?;
            match self.rest() {
                [] => {
                    return opener.map_or(Ok(()), |span| {
                        let message = format!("this `{}` is never closed", &self.text[span]);
                        Err(SyntaxError::new(span.start, message))
                    });
                }
                rest @ [b' ' | b'\t', ..] => {
                    self.at += rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
                }
                [b'\n', ..] => self.take(TokenKind::Newline, 1),
                [b'\r', b'\n', ..] => self.take(TokenKind::Newline, 2),
                [b'\r', ..] => return self.fail("a carriage return with no line feed; save the file with LF or CRLF"),
                [b'#', ..] | [b'/', b'/', ..] => self.line_comment()?,
                [b'/', b'*', ..] => match self.text[self.at + 2..].find("*/") {
                    Some(length) => self.take(TokenKind::Comment, length + 4),
                    None => return self.fail("this comment is never closed"),
                },
                [b'"', ..] => self.quoted()?,
                [b'<', b'<', ..] => self.heredoc()?,
                [b'{' | b'[' | b'(', ..] => self.bracketed(1)?,
                [closer @ (b'}' | b']' | b')'), ..] => return self.close(opener, *closer),
                [b'0'..=b'9', ..] => self.take(TokenKind::Number, number_length(self.rest())),
                [b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.., ..] => self.take(TokenKind::Word, word_length(self.rest())),
                [b'.', b'.', b'.', ..] => self.take(TokenKind::Symbol, 3),
                [b'=' | b'!' | b'<' | b'>', b'=', ..] | [b'=', b'>', ..] | [b':', b':', ..] => {
                    self.take(TokenKind::Symbol, 2);
                }
                [b'!' | b'%' | b'&' | b'*'..=b'/' | b':' | b'<'..=b'?' | b'|' | b'~', ..] => {
                    self.take(TokenKind::Symbol, 1)
                }
                [byte, ..] => return self.fail(format!("unexpected {:?}", char::from(*byte))),
            }
        }
    }

    fn bracketed(&mut self, length: usize) -> Scanned {
        if self.depth == MAX_NESTING {
            return self.refuse(format!("brackets nest more than {MAX_NESTING} deep"));
        }
        let opener = Span::new(self.at, self.at + length);
        self.take(TokenKind::Open, length);
        self.depth += 1;
        self.code(Some(opener))?;
        self.depth -= 1;
        Ok(())
    }

    fn close(&mut self, opener: Option<Span>, closer: u8) -> Scanned {
        let bracket = opener.map(|span| self.text.as_bytes()[span.end - 1]);
        if matches!((bracket, closer), (Some(b'{'), b'}') | (Some(b'['), b']') | (Some(b'('), b')')) {
            self.take(TokenKind::Close, 1);
            return Ok(());
        }
        match (opener.map(|span| &self.text[span]), char::from(closer)) {
            (Some(opener), closer) => self.fail(format!("`{closer}` cannot close the open `{opener}`")),
            (None, closer) => self.fail(format!("this `{closer}` closes nothing")),
        }
    }

    fn line_comment(&mut self) -> Scanned {
        let end = line_end(self.text, self.at);
        // Editors show a line break there and the engines see none, so the file misleads.
        if memchr::memchr(b'\r', &self.text.as_bytes()[self.at..end]).is_some() {
            return self.fail("this comment holds a carriage return with no line feed");
        }
        self.take(TokenKind::Comment, end - self.at);
        Ok(())
    }

    fn quoted(&mut self) -> Scanned {
        let start = self.at;
        self.take(TokenKind::Quote, 1);
        loop {
            self.literal(true);
            match self.rest() {
                [b'"', ..] => break,
                [b'$' | b'%', ..] => self.bracketed(2)?,
                _ => return Err(SyntaxError::new(start, "this string is not closed on its line")),
            }
        }
        self.take(TokenKind::Quote, 1);
        Ok(())
    }

    fn heredoc(&mut self) -> Scanned {
        let start = self.at;
        let Some((delimiter, length)) = heredoc_opening(&self.text[start..]) else {
            return self.fail(match self.rest().starts_with(b"<<<<<<<") {
                true => "the file holds merge conflict markers",
                false => "`<<` must be followed by a name and the end of the line",
            });
        };
        self.take(TokenKind::HeredocOpen, length);
        while let Some(line) = whole_line(&self.text[self.at..]) {
            if let Some(length) = heredoc_closing(line, delimiter) {
                self.take(TokenKind::HeredocClose, length);
                return Ok(());
            }
            self.heredoc_line()?;
        }
        let message = format!("this heredoc never ends: no whole line reads `{delimiter}`");
        Err(SyntaxError::new(start, message))
    }

    fn heredoc_line(&mut self) -> Scanned {
        self.check_size()?;
        loop {
            self.literal(false);
            let ending = match self.rest() {
                [] => return Ok(()),
                [b'\n', ..] => 1,
                [b'\r', b'\n', ..] => 2,
                [b'\r', ..] => return self.fail("a carriage return with no line feed"),
                _ => {
                    self.bracketed(2)?;
                    continue;
                }
            };
            self.take(TokenKind::Text, ending);
            return Ok(());
        }
    }

    fn literal(&mut self, in_quotes: bool) {
        let length = literal_length(self.rest(), in_quotes);
        if length > 0 {
            self.take(TokenKind::Text, length);
        }
    }
}

/// The first line with its line ending, if it has one.
pub(super) fn whole_line(text: &str) -> Option<&str> {
    memchr::memchr(b'\n', text.as_bytes()).map(|end| &text[..=end])
}

/// For text that starts with `<<`, the delimiter and the length of that line.
pub(super) fn heredoc_opening(text: &str) -> Option<(&str, usize)> {
    let line = whole_line(text)?;
    let header = &line[2..line_end(line, 0)];
    Some((header.strip_prefix('-').unwrap_or(header), line.len())).filter(|(name, _)| super::is_identifier(name))
}

/// If the line ends the heredoc, its length up to the end of the delimiter.
pub(super) fn heredoc_closing(line: &str, delimiter: &str) -> Option<usize> {
    let line = line.trim_end();
    (line.strip_suffix(delimiter)?.trim_start().is_empty()).then_some(line.len())
}

/// That of the text up to the next `${`, `%{`, line break or closing quote.
#[inline(always)]
pub(super) fn literal_length(bytes: &[u8], in_quotes: bool) -> usize {
    let mut length = 0;
    loop {
        length += length_until(&bytes[length..], |bytes| are_any_of(bytes, *b"\n\r\"\\$%"));
        length += match &bytes[length..] {
            [b'"', ..] if in_quotes => return length,
            [] | [b'\n' | b'\r', ..] | [b'$' | b'%', b'{', ..] => return length,
            [b'\\', b'"' | b'\\', ..] if in_quotes => 2,
            [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => 3,
            _ => 1,
        };
    }
}

/// Any byte outside ASCII counts as a letter.
#[inline(always)]
pub(super) fn word_length(bytes: &[u8]) -> usize {
    length_until(bytes, |bytes| {
        let are_letters = are_within(bytes | u8x16::splat(b'a' - b'A'), b'a', b'z') | are_within(bytes, 0x80, 0xff);
        !(are_letters | are_within(bytes, b'0', b'9') | are_any_of(bytes, *b"_-"))
    })
}

/// How many bytes come before the first that `ends` marks. It looks at sixteen at once, since a loop
/// over each byte of a word would end where the processor does not expect it to.
#[inline(always)]
fn length_until(bytes: &[u8], ends: impl Fn(u8x16) -> u8x16) -> usize {
    let (chunks, last) = bytes.as_chunks();
    for (at, chunk) in chunks.iter().enumerate() {
        let marked = ends(u8x16::new(*chunk)).to_bitmask();
        if marked != 0 {
            return at * chunk.len() + marked.trailing_zeros() as usize;
        }
    }
    let mut padded = [0; 16];
    padded[..last.len()].copy_from_slice(last);
    bytes.len() - last.len() + last.len().min(ends(u8x16::new(padded)).to_bitmask().trailing_zeros() as usize)
}

#[inline(always)]
fn are_within(bytes: u8x16, first: u8, last: u8) -> u8x16 {
    let offsets = bytes - u8x16::splat(first);
    offsets.min(u8x16::splat(last - first)).simd_eq(offsets)
}

#[inline(always)]
fn are_any_of<const N: usize>(bytes: u8x16, sought: [u8; N]) -> u8x16 {
    sought.into_iter().fold(u8x16::splat(0), |found, byte| found | bytes.simd_eq(u8x16::splat(byte)))
}

/// A number takes digits, dots and exponents greedily, but never ends with a dot.
pub(super) fn number_length(bytes: &[u8]) -> usize {
    let (mut at, mut length) = (0, 0);
    loop {
        at += match &bytes[at..] {
            [b'0'..=b'9' | b'.', ..] => 1,
            [b'e' | b'E', b'0'..=b'9', ..] => 2,
            [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 3,
            _ => return length,
        };
        if bytes[at - 1] != b'.' {
            length = at;
        }
    }
}

#[test]
fn a_word_ends_at_the_same_bytes_wherever_they_stand() {
    for (byte, before, after) in
        (0..=u8::MAX).flat_map(|byte| [(byte, 3, 0), (byte, 15, 20), (byte, 16, 20), (byte, 33, 1)])
    {
        let text = [vec![b'a'; before], vec![byte], vec![b'a'; after]].concat();
        let goes_on = byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_-".contains(&byte);
        assert_eq!(word_length(&text), if goes_on { text.len() } else { before }, "{byte} after {before}");
    }
}
