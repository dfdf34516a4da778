//! Splits HCL into tokens as the engines do. Brackets in the result always balance.

use std::cell::Cell;

use super::error::SyntaxError;
use crate::text::{Span, content_start, line_end};

/// hcl-edit refuses to go deeper, and real code stays under half of this.
const MAX_NESTING: usize = 64;
/// A tree takes some hundred bytes for each.
const MAX_TOKENS: usize = 1_000_000;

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
    Ok(Scanner::run(text, Vec::with_capacity(text.len() / 8), None)?.tokens)
}

/// As [`scan`], for tokens that only `read` needs. The comments are kept apart.
pub(super) fn with_code<T>(text: &str, read: impl FnOnce(&[Token]) -> T) -> Result<(T, Vec<Span>), SyntaxError> {
    thread_local! {
        /// The last file's room is still in the processor's cache.
        static ROOM: Cell<Vec<Token>> = const { Cell::new(Vec::new()) };
    }
    let Scanner { mut tokens, comments, .. } = Scanner::run(text, ROOM.take(), Some(Vec::new()))?;
    let result = read(&tokens);
    tokens.clear();
    ROOM.set(tokens);
    Ok((result, comments.unwrap_or_default()))
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    tokens: Vec<Token>,
    /// `None` if they are tokens like any other.
    comments: Option<Vec<Span>>,
}

type Scanned = Result<(), SyntaxError>;

impl<'a> Scanner<'a> {
    fn run(text: &'a str, tokens: Vec<Token>, comments: Option<Vec<Span>>) -> Result<Self, SyntaxError> {
        let mut scanner = Scanner { text, at: content_start(text), depth: 0, tokens, comments };
        scanner.code(None).map(|()| scanner)
    }

    fn comment(&mut self, length: usize) {
        let Some(comments) = &mut self.comments else { return self.take(TokenKind::Comment, length) };
        comments.push(Span::new(self.at, self.at + length));
        self.at += length;
    }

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
        if self.tokens.len() + self.comments.as_ref().map_or(0, Vec::len) > MAX_TOKENS {
            self.refuse("the file has more than a million tokens")
        } else {
            Ok(())
        }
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
                [b'\n', rest @ ..] => {
                    self.take(TokenKind::Newline, 1);
                    self.at += rest.iter().take_while(|&&byte| byte == b' ').count();
                }
                [b'\r', b'\n', ..] => self.take(TokenKind::Newline, 2),
                [b'\r', ..] => return self.fail("a carriage return with no line feed; save the file with LF or CRLF"),
                [b'#', ..] | [b'/', b'/', ..] => self.line_comment()?,
                [b'/', b'*', ..] => match self.text[self.at + 2..].find("*/") {
                    Some(length) => self.comment(length + 4),
                    None => return self.fail("this comment is never closed"),
                },
                [b'"', ..] => self.quoted()?,
                [b'<', b'<', ..] => self.heredoc()?,
                [b'{' | b'[' | b'(', ..] => self.bracketed(1)?,
                [closer @ (b'}' | b']' | b')'), ..] => return self.close(opener, *closer),
                [b'0'..=b'9', ..] => self.take(TokenKind::Number, number_length(self.rest())),
                [b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.., ..] => {
                    self.words();
                }
                [b'.', b'.', b'.', ..] => self.take(TokenKind::Symbol, 3),
                [b'=' | b'!' | b'<' | b'>', b'=', ..] | [b'=', b'>', ..] | [b':', b':', ..] => {
                    self.take(TokenKind::Symbol, 2);
                }
                [byte, ..] if IS_SYMBOL[usize::from(*byte)] => self.take(TokenKind::Symbol, 1),
                [byte, ..] => return self.fail(format!("unexpected {:?}", char::from(*byte))),
            }
        }
    }

    /// A word, with those that dots join to it and an `=` after them, as most lines have.
    fn words(&mut self) {
        self.take(TokenKind::Word, word_length(self.rest()));
        while let [b'.', b'a'..=b'z', ..] = self.rest() {
            self.take(TokenKind::Symbol, 1);
            self.take(TokenKind::Word, word_length(self.rest()));
        }
        self.at += self.rest().iter().take_while(|&&byte| byte == b' ').count();
        if let [b'=', b' ', ..] = self.rest() {
            self.take(TokenKind::Symbol, 1);
            self.at += 1;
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
        self.comment(end - self.at);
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
        let header = &self.text[start + 2..line_end(self.text, start)];
        let delimiter = header.strip_prefix('-').unwrap_or(header);
        let Some(length) = self.line_length().filter(|_| super::is_identifier(delimiter)) else {
            let is_conflict = header.starts_with("<<<<<");
            return self.fail(match is_conflict {
                true => "the file holds merge conflict markers",
                false => "`<<` must be followed by a name and the end of the line",
            });
        };
        self.take(TokenKind::HeredocOpen, length);
        while let Some(length) = self.line_length() {
            let line = self.text[self.at..self.at + length].trim_end();
            if line.trim_start() == delimiter {
                self.take(TokenKind::HeredocClose, line.len());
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

    /// The rest of the line with its line ending, if it has one.
    fn line_length(&self) -> Option<usize> {
        memchr::memchr(b'\n', self.rest()).map(|length| length + 1)
    }

    /// Takes text up to the next `${`, `%{`, line break or closing quote.
    fn literal(&mut self, in_quotes: bool) {
        let rest = self.rest();
        let mut length = 0;
        loop {
            length += rest[length..].iter().take_while(|&&byte| !IS_SPECIAL_IN_TEXT[usize::from(byte)]).count();
            length += match &rest[length..] {
                [] | [b'\n' | b'\r', ..] | [b'$' | b'%', b'{', ..] => break,
                [b'"', ..] if in_quotes => break,
                [b'\\', b'"' | b'\\', ..] if in_quotes => 2,
                [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => 3,
                _ => 1,
            };
        }
        if length > 0 {
            self.take(TokenKind::Text, length);
        }
    }
}

/// A table of the bytes that match a pattern, which is quicker to look in than the pattern.
macro_rules! byte_table {
    ($pattern:pat) => {{
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < table.len() {
            table[byte] = matches!(byte as u8, $pattern);
            byte += 1;
        }
        table
    }};
}

static IS_IN_WORD: [bool; 256] = byte_table!(b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-' | 0x80..);
static IS_SYMBOL: [bool; 256] = byte_table!(b'!' | b'%' | b'&' | b'*'..=b'/' | b':' | b'<'..=b'?' | b'|' | b'~');
static IS_SPECIAL_IN_TEXT: [bool; 256] = byte_table!(b'\n' | b'\r' | b'"' | b'\\' | b'$' | b'%');

pub(super) fn word_length(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|&&byte| IS_IN_WORD[usize::from(byte)]).count()
}

/// A number takes digits, dots and exponents greedily, but never ends with a dot.
fn number_length(bytes: &[u8]) -> usize {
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
