//! Makes a copy of a file that hcl-edit parses correctly, with every byte at the same offset.
//!
//! hcl-edit rejects some valid HCL, misreads some, and accepts some that is invalid. The copy
//! avoids whole classes of trouble instead of listing instances:
//!
//! - Comments, a byte order mark, and newlines where they mean nothing become spaces.
//! - A heredoc becomes a quoted string, so only our scanner decides where it ends.
//! - An object becomes a list, `{ k = v }` to `[ k , v ]`, since hcl-edit demands unique keys
//!   and takes quadratic time to check them. `lower` pairs the items up again.

use super::error::SyntaxError;
use super::{Token, TokenKind};
use crate::text::{Span, content_start};

pub(super) fn mask(text: &str, tokens: &[Token]) -> Result<String, SyntaxError> {
    let mut mask = Mask { text, bytes: text.as_bytes().to_vec(), outer: Vec::new(), place: BODY };
    mask.fill(Span::new(0, content_start(text)), b' ');
    let mut previous = None;
    for (at, &token) in tokens.iter().enumerate() {
        if token.kind == TokenKind::Comment {
            mask.fill(token.span, b' ');
            continue;
        }
        mask.token(token, previous, &tokens[at + 1..])?;
        previous = Some(token);
    }
    Ok(String::from_utf8(mask.bytes).expect("only whole characters are replaced"))
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// A newline ends an argument here.
    Body {
        in_value: bool,
    },
    /// A newline ends an item here. `open_conditionals` tells `? :` from `key : value`.
    Object {
        reading: ItemPart,
        open_conditionals: usize,
    },
    /// Newlines mean nothing here.
    Brackets,
    Heredoc,
}

const BODY: Place = Place::Body { in_value: false };
const OBJECT: Place = Place::Object { reading: ItemPart::Nothing, open_conditionals: 0 };

#[derive(Clone, Copy, PartialEq)]
enum ItemPart {
    Nothing,
    Key,
    /// The `=` is read, and nothing after it.
    Sign,
    Value,
}

struct Mask<'a> {
    text: &'a str,
    bytes: Vec<u8>,
    outer: Vec<Place>,
    place: Place,
}

impl Mask<'_> {
    fn fill(&mut self, span: Span, byte: u8) {
        self.bytes[span.range()].fill(byte);
    }

    fn token(&mut self, token: Token, previous: Option<Token>, later: &[Token]) -> Result<(), SyntaxError> {
        match self.place {
            Place::Body { .. } => self.in_body(token, previous)?,
            Place::Object { .. } => self.in_object(token)?,
            Place::Brackets if token.kind == TokenKind::Newline => self.fill(token.span, b' '),
            Place::Brackets | Place::Heredoc => {}
        }
        let span = token.span;
        match token.kind {
            TokenKind::Open => self.open(span, later),
            TokenKind::Close => self.leave(),
            TokenKind::HeredocOpen => {
                self.fill(span, b'x');
                self.bytes[span.start] = b'"';
                self.enter(Place::Heredoc);
            }
            TokenKind::HeredocClose => {
                self.fill(span, b'x');
                self.bytes[span.end - 1] = b'"';
                self.leave();
            }
            TokenKind::Text if self.place == Place::Heredoc => self.fill(span, b'x'),
            TokenKind::Text => {
                let markers = self.bytes[span.range()].iter_mut().filter(|byte| b"$%".contains(byte));
                markers.for_each(|byte| *byte = b'x');
            }
            TokenKind::Number => self.number(span, previous)?,
            _ => {}
        }
        Ok(())
    }

    fn enter(&mut self, place: Place) {
        self.outer.push(std::mem::replace(&mut self.place, place));
    }

    fn leave(&mut self) {
        self.place = self.outer.pop().expect("the scanner balances brackets");
    }

    fn open(&mut self, span: Span, later: &[Token]) {
        let starts_with_for = || {
            let is_code = |token: &&Token| !matches!(token.kind, TokenKind::Comment | TokenKind::Newline);
            later.iter().find(is_code).is_some_and(|token| &self.text[token.span] == "for")
        };
        let place = match &self.text[span] {
            "{" if self.place == BODY => BODY,
            "{" if !starts_with_for() => OBJECT,
            _ => Place::Brackets,
        };
        if place == OBJECT {
            self.fill(span, b'[');
        }
        self.enter(place);
    }

    /// Rejects the line breaks inside a value that hcl-edit lets pass.
    fn in_body(&mut self, token: Token, previous: Option<Token>) -> Result<(), SyntaxError> {
        let is_split = match (previous.map(|token| token.kind), token.kind) {
            (Some(TokenKind::Symbol), TokenKind::Newline) => {
                previous.is_some_and(|symbol| !self.text[..symbol.span.end].ends_with(".*"))
            }
            (Some(TokenKind::Newline), TokenKind::Symbol | TokenKind::Open) => true,
            _ => false,
        };
        if is_split {
            let message = "the line break cuts a statement short; a value needs brackets to span lines";
            return Err(SyntaxError::new(token.span.start, message));
        }
        match token.kind {
            TokenKind::Newline => self.place = BODY,
            TokenKind::Symbol => self.place = Place::Body { in_value: true },
            _ => {}
        }
        Ok(())
    }

    fn in_object(&mut self, token: Token) -> Result<(), SyntaxError> {
        let Place::Object { reading, open_conditionals } = &mut self.place else { return Ok(()) };
        let fail = |message| Err(SyntaxError::new(token.span.start, message));
        let symbol = if token.kind == TokenKind::Symbol { &self.text[token.span] } else { "" };
        let replacement = match (token.kind, symbol, *reading) {
            (TokenKind::Newline | TokenKind::Close, _, ItemPart::Key) | (_, ",", ItemPart::Key) => {
                return fail("expected `=` and a value after the key");
            }
            (TokenKind::Newline | TokenKind::Close, _, ItemPart::Sign) | (_, ",", ItemPart::Sign) => {
                return fail("expected a value");
            }
            (TokenKind::Close, ..) => b']',
            (TokenKind::Newline, _, ItemPart::Nothing) => b' ',
            (TokenKind::Newline, ..) | (_, ",", _) => {
                *reading = ItemPart::Nothing;
                b','
            }
            (_, "?", _) => {
                *open_conditionals += 1;
                return Ok(());
            }
            (_, ":", _) if *open_conditionals > 0 => {
                *open_conditionals -= 1;
                return Ok(());
            }
            (_, "=" | ":", ItemPart::Key) => {
                *reading = ItemPart::Sign;
                b','
            }
            (_, "=" | ":", _) => return fail("expected a comma or a new line between items"),
            (_, _, ItemPart::Nothing) => {
                *reading = ItemPart::Key;
                return Ok(());
            }
            (_, _, ItemPart::Sign) => {
                *reading = ItemPart::Value;
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.fill(token.span, b' ');
        self.bytes[token.span.start] = replacement;
        Ok(())
    }

    fn number(&mut self, span: Span, previous: Option<Token>) -> Result<(), SyntaxError> {
        let Some(dot) = self.text[span].find('.').map(|at| span.start + at) else { return Ok(()) };
        if previous.is_some_and(|token| &self.text[token.span] == ".") {
            return Err(SyntaxError::new(span.start, "indexes cannot chain as `.0.1`; write `[0][1]`"));
        }
        // hcl-edit takes `1.e3` for the attribute `e3` of 1.
        if matches!(self.bytes[dot + 1], b'e' | b'E') {
            self.bytes[dot] = b'0';
        }
        Ok(())
    }
}
