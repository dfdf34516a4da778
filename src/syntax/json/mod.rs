//! Reads JSON text, which may have holes in it where a template fills in a value.

mod translate;

pub(super) use translate::translate;

use crate::text::Span;

/// Stands for a hole in the text. No JSON has this character unescaped.
pub(crate) const HOLE: char = '\0';

/// The parser of HCL goes no deeper either.
const MAX_NESTING: usize = 48;

pub(crate) struct Document {
    pub root: Json,
    /// A hole that stands where a key or a comma should, and so may write any number of entries.
    pub splice: Option<usize>,
}

pub(crate) struct Json {
    pub span: Span,
    pub kind: Kind,
}

pub(crate) enum Kind {
    /// A number, `true`, `false` or `null`.
    Literal,
    /// Outside quotes, one hole or a run of text and holes.
    Bare,
    /// The decoded text before, between and after its holes.
    String(Vec<String>),
    Array(Vec<Json>),
    /// In source order. A key may repeat.
    Object(Vec<(Json, Json)>),
}

pub(crate) struct Invalid {
    pub offset: usize,
    pub reason: &'static str,
}

pub(crate) fn read(text: &str) -> Result<Document, Invalid> {
    let mut reader = Reader { text, at: 0, splice: None };
    let root = reader.value(0)?;
    match reader.next_token() {
        None => Ok(Document { root, splice: reader.splice }),
        Some(_) => reader.fail("something follows its value"),
    }
}

/// The value of the member whose key has this `name` between its quotes.
pub(crate) fn value_of_member(text: &str, name: Span) -> Option<Span> {
    let value = text.get(name.end..)?.strip_prefix('"')?.trim_start().strip_prefix(':')?;
    Some(Reader { text, at: text.len() - value.len(), splice: None }.value(0).ok()?.span)
}

struct Reader<'t> {
    text: &'t str,
    at: usize,
    splice: Option<usize>,
}

impl Reader<'_> {
    fn rest(&self) -> &str {
        &self.text[self.at..]
    }

    fn next_token(&mut self) -> Option<char> {
        self.at = self.text.len() - self.rest().trim_start_matches([' ', '\t', '\r', '\n']).len();
        self.rest().chars().next()
    }

    fn take(&mut self, wanted: char) -> bool {
        let is_next = self.next_token() == Some(wanted);
        self.at += usize::from(is_next);
        is_next
    }

    fn fail<T>(&self, reason: &'static str) -> Result<T, Invalid> {
        Err(Invalid { offset: self.at, reason })
    }

    fn value(&mut self, depth: usize) -> Result<Json, Invalid> {
        let (first, start) = (self.next_token(), self.at);
        let kind = match first {
            _ if depth == MAX_NESTING => return self.fail("it nests too deep"),
            Some('[') => Kind::Array(self.items(']', |reader| reader.value(depth + 1).map(Some))?),
            Some('{') => Kind::Object(self.items('}', |reader| reader.entry(depth + 1))?),
            Some('"') => self.string()?,
            _ => self.bare()?,
        };
        Ok(Json { span: Span::new(start, self.at), kind })
    }

    /// Beside a hole a comma may be missing or left over, since the hole can write or need one.
    fn items<T>(
        &mut self,
        closer: char,
        mut item: impl FnMut(&mut Self) -> Result<Option<T>, Invalid>,
    ) -> Result<Vec<T>, Invalid> {
        self.at += 1;
        let mut items = Vec::new();
        if self.take(closer) {
            return Ok(items);
        }
        loop {
            items.extend(item(self)?);
            let end = self.at;
            let (has_comma, is_closed) = (self.take(','), self.take(closer));
            if has_comma == is_closed {
                match [end - 1, self.at].into_iter().find(|&at| self.text.as_bytes().get(at) == Some(&0)) {
                    Some(hole) => self.splice = Some(hole),
                    None if has_comma => return Err(Invalid { offset: end, reason: "a comma follows the last item" }),
                    None => return self.fail("a comma or a closing bracket is missing"),
                }
            }
            if is_closed {
                return Ok(items);
            }
        }
    }

    fn entry(&mut self, depth: usize) -> Result<Option<(Json, Json)>, Invalid> {
        match self.next_token() {
            Some(HOLE) => {
                self.splice = Some(self.at);
                self.at += 1;
                Ok(None)
            }
            Some('"') => {
                let key = self.value(0)?;
                if self.take(':') { Ok(Some((key, self.value(depth)?))) } else { self.fail("a colon is missing") }
            }
            _ => self.fail("a key in double quotes is missing"),
        }
    }

    fn bare(&mut self) -> Result<Kind, Invalid> {
        let after =
            self.rest().trim_start_matches(|c| matches!(c, HOLE | '0'..='9' | 'a'..='z' | 'E' | '+' | '-' | '.'));
        let word = &self.text[self.at..self.text.len() - after.len()];
        if !word.contains(HOLE) && serde_json::from_str::<serde::de::IgnoredAny>(word).is_err() {
            return self.fail("a value is missing or lacks its quotes");
        }
        self.at += word.len();
        Ok(if word.contains(HOLE) { Kind::Bare } else { Kind::Literal })
    }

    fn string(&mut self) -> Result<Kind, Invalid> {
        let mut is_escaped = false;
        let closes = |byte: u8| {
            let closes = byte == b'"' && !is_escaped;
            is_escaped = !is_escaped && byte == b'\\';
            closes
        };
        let Some(length) = self.rest()[1..].bytes().position(closes) else {
            return self.fail("a string is never closed");
        };
        let pieces = self.rest()[1..=length].split(HOLE).map(|piece| serde_json::from_str(&format!("\"{piece}\"")));
        let Ok(pieces) = pieces.collect() else {
            return self.fail("a string holds a line break, a tab or an unknown escape");
        };
        self.at += length + 2;
        Ok(Kind::String(pieces))
    }
}
