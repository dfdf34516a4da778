//! Reads JSON text that has holes in it.

use super::atoms::{Atom, Atoms, Piece};
use crate::text::Span;

/// The parser of HCL goes no deeper either.
const MAX_NESTING: usize = 48;

pub(crate) struct Document<'a> {
    pub root: Value<'a>,
    /// A hole that stands where a key or a comma should, and so may write any number of entries.
    pub splice: Option<Span>,
}

pub(crate) struct Value<'a> {
    pub span: Span,
    pub kind: Kind<'a>,
}

pub(crate) enum Kind<'a> {
    /// A number, `true`, `false` or `null`.
    Literal(String),
    /// Outside quotes, one hole or a run of text and holes.
    Bare(Vec<Piece<'a>>),
    /// The decoded content, and what lies between the quotes.
    String(Vec<Piece<'a>>, Span),
    Array(Vec<Value<'a>>),
    Object(Vec<(Vec<Piece<'a>>, Value<'a>)>),
}

pub(crate) struct Invalid {
    pub span: Span,
    pub reason: &'static str,
}

pub(crate) fn parse<'a>(atoms: &Atoms<'a>) -> Result<Document<'a>, Invalid> {
    let mut parser = Parser { atoms: &atoms.0, at: 0, splice: None };
    let root = parser.value(0)?;
    match parser.next_token() {
        None => Ok(Document { root, splice: parser.splice }),
        Some(_) => parser.fail("something follows its value"),
    }
}

/// The text of a string or key that has no holes.
pub(crate) fn constant<'p>(pieces: &'p [Piece]) -> Option<&'p str> {
    match pieces {
        [] => Some(""),
        [Piece::Text(text)] => Some(text),
        _ => None,
    }
}

struct Parser<'a, 's> {
    atoms: &'s [(Atom<'a>, Span)],
    at: usize,
    splice: Option<Span>,
}

impl<'a> Parser<'a, '_> {
    fn peek(&self) -> Option<Atom<'a>> {
        self.atoms.get(self.at).map(|(atom, _)| *atom)
    }

    fn next_token(&mut self) -> Option<Atom<'a>> {
        while let Some(Atom::Character(' ' | '\t' | '\r' | '\n')) = self.peek() {
            self.at += 1;
        }
        self.peek()
    }

    fn take(&mut self, wanted: char) -> bool {
        let is_next = matches!(self.next_token(), Some(Atom::Character(it)) if it == wanted);
        self.at += usize::from(is_next);
        is_next
    }

    fn fail<T>(&self, reason: &'static str) -> Result<T, Invalid> {
        let span = self.atoms.get(self.at).or(self.atoms.last()).map(|(_, span)| *span).unwrap_or_default();
        Err(Invalid { span, reason })
    }

    fn value(&mut self, depth: usize) -> Result<Value<'a>, Invalid> {
        let (first, start) = (self.next_token(), self.at);
        let kind = match first {
            _ if depth == MAX_NESTING => return self.fail("it nests too deep"),
            Some(Atom::Character('[')) => Kind::Array(self.items(']', |parser| parser.value(depth + 1).map(Some))?),
            Some(Atom::Character('{')) => Kind::Object(self.items('}', |parser| parser.entry(depth + 1))?),
            Some(Atom::Character('"')) => {
                let pieces = self.string()?;
                Kind::String(pieces, Span::new(self.atoms[start].1.end, self.atoms[self.at - 1].1.start))
            }
            _ => self.bare()?,
        };
        Ok(Value { span: Span::new(self.atoms[start].1.start, self.atoms[self.at - 1].1.end), kind })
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
            let last = self.at - 1;
            let (has_comma, is_closed) = (self.take(','), self.take(closer));
            if has_comma == is_closed {
                let mut beside = [last, self.at].into_iter().filter_map(|at| self.atoms.get(at));
                match beside.find(|(atom, _)| matches!(atom, Atom::Hole(_))) {
                    Some((_, hole)) => self.splice = Some(*hole),
                    None if has_comma => {
                        return Err(Invalid { span: self.atoms[last + 1].1, reason: "a comma follows the last item" });
                    }
                    None => return self.fail("a comma or a closing bracket is missing"),
                }
            }
            if is_closed {
                return Ok(items);
            }
        }
    }

    fn entry(&mut self, depth: usize) -> Result<Option<(Vec<Piece<'a>>, Value<'a>)>, Invalid> {
        match self.next_token() {
            Some(Atom::Hole(_)) => {
                self.splice = Some(self.atoms[self.at].1);
                self.at += 1;
                Ok(None)
            }
            Some(Atom::Character('"')) => {
                let key = self.string()?;
                if self.take(':') { Ok(Some((key, self.value(depth)?))) } else { self.fail("a colon is missing") }
            }
            _ => self.fail("a key in double quotes is missing"),
        }
    }

    fn bare(&mut self) -> Result<Kind<'a>, Invalid> {
        let (start, mut pieces) = (self.at, Vec::new());
        while let Some(atom @ (Atom::Hole(_) | Atom::Character('0'..='9' | 'a'..='z' | 'E' | '+' | '-' | '.'))) =
            self.peek()
        {
            atom.append_to(&mut pieces);
            self.at += 1;
        }
        match constant(&pieces) {
            None => Ok(Kind::Bare(pieces)),
            Some(text) if serde_json::from_str::<serde_json::Value>(text).is_ok() => Ok(Kind::Literal(text.to_owned())),
            Some(_) => {
                self.at = start;
                self.fail("a value is missing or lacks its quotes")
            }
        }
    }

    fn string(&mut self) -> Result<Vec<Piece<'a>>, Invalid> {
        let (start, mut pieces, mut is_escaped) = (self.at, Vec::new(), false);
        loop {
            self.at += 1;
            match self.peek() {
                Some(Atom::Character('"')) if !is_escaped => break,
                Some(atom) => {
                    is_escaped = !is_escaped && matches!(atom, Atom::Character('\\'));
                    atom.append_to(&mut pieces);
                }
                None => return Err(Invalid { span: self.atoms[start].1, reason: "a string is never closed" }),
            }
        }
        self.at += 1;
        for piece in &mut pieces {
            let Piece::Text(text) = piece else { continue };
            *text = serde_json::from_str(&format!("\"{text}\"")).map_err(|_| Invalid {
                span: self.atoms[start].1,
                reason: "a string holds a line break, a tab or an unknown escape",
            })?;
        }
        Ok(pieces)
    }
}
