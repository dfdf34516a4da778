//! Builds the tree of everyday code in one pass over its text, many times faster than hcl-edit.
//!
//! It never rejects anything. At the first thing that is rare or wrong it gives up, and hcl-edit
//! reads the file. Tests and the fuzzer check that the two agree on whatever this accepts.

mod cursor;

use bumpalo::Bump;

use super::scan::{heredoc_closing, heredoc_opening, literal_length, number_length, whole_line};
use super::tree::Label;
use super::{Attribute, Block, Body, Expr, ExprKind, For, Item, Part, Step};
use crate::text::Span;
use cursor::Cursor;

/// Well inside the limits that hcl-edit enforces.
const MAX_DEPTH: usize = 40;

/// Also gives the comments.
pub(super) fn parse<'t>(text: &'t str, arena: &'t Bump) -> Option<(Body<'t>, Vec<Span>)> {
    let mut parser = Parser {
        text,
        cursor: Cursor::new(text)?,
        arena,
        has_escapes: memchr::memchr(b'\\', text.as_bytes()).is_some(),
        depth: 0,
        items: Vec::with_capacity(64),
        labels: Vec::new(),
        exprs: Vec::with_capacity(32),
        steps: Vec::with_capacity(16),
        parts: Vec::with_capacity(16),
    };
    let body = parser.body()?;
    parser.cursor.rest().is_empty().then_some((body, parser.cursor.comments))
}

struct Parser<'t> {
    text: &'t str,
    cursor: Cursor<'t>,
    arena: &'t Bump,
    has_escapes: bool,
    depth: usize,
    // Each list grows at the end of one of these, and moves to the arena once it is whole. A method that
    // reads an item or an expression leaves it there, which is quicker than handing it back.
    items: Vec<Item<'t>>,
    labels: Vec<Label<'t>>,
    exprs: Vec<Expr<'t>>,
    steps: Vec<Step<'t>>,
    parts: Vec<Part<'t>>,
}

impl<'t> Parser<'t> {
    /// Reads what follows an opening bracket, and the closing one.
    #[inline(always)]
    fn up_to<T>(&mut self, closer: &str, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<(T, Span)> {
        let outer = std::mem::replace(&mut self.cursor.skips_newlines, true);
        let inside = (read(self)?, self.cursor.symbol(closer)?);
        self.cursor.skips_newlines = outer;
        Some(inside)
    }

    #[inline(always)]
    fn deeper<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let outer = self.depth;
        self.depth = Some(outer + 1).filter(|&depth| depth <= MAX_DEPTH)?;
        let read = read(self);
        self.depth = outer;
        read
    }

    fn body(&mut self) -> Option<Body<'t>> {
        let first = self.items.len();
        while self.cursor.next_line().is_some_and(|next| next != b'}') {
            self.item()?;
            matches!(self.cursor.peek(), None | Some(b'\n')).then_some(())?;
        }
        Some(self.body_from(first)).filter(|body| !repeats_a_name(body))
    }

    fn body_from(&mut self, first: usize) -> Body<'t> {
        Body { items: self.arena.alloc_slice_fill_iter(self.items.drain(first..)) }
    }

    #[inline(always)]
    fn item(&mut self) -> Option<()> {
        let start = self.cursor.word()?;
        let name = &self.text[start];
        if self.cursor.symbol("=").is_none() {
            return self.block(name, start.start);
        }
        let value = self.single()?;
        self.items.push(Item::Attribute(Attribute { name, span: Span::new(start.start, value.span.end), value }));
        Some(())
    }

    fn block(&mut self, kind: &'t str, start: usize) -> Option<()> {
        while let Some(open) = self.cursor.symbol("\"") {
            let text = &self.text[self.cursor.take(literal_length(self.cursor.rest(), true))];
            let is_plain = !text.bytes().any(|byte| matches!(byte, b'\\' | b'$' | b'%'));
            let close = (is_plain && self.cursor.rest().starts_with(b"\"")).then(|| self.cursor.take(1))?;
            self.labels.push(Label { text, span: Span::new(open.start, close.end) });
        }
        let labels = self.arena.alloc_slice_fill_iter(self.labels.drain(..));
        let open = self.cursor.symbol("{")?;
        let body = self.deeper(|parser| match parser.cursor.peek()? {
            b'\n' | b'}' => parser.body(),
            _ => {
                let first = parser.items.len();
                parser.item().map(|()| parser.body_from(first)).filter(|body| body.blocks().next().is_none())
            }
        })?;
        let close = self.cursor.symbol("}")?;
        let (span, inside) = (Span::new(start, close.end), Span::new(open.end, close.start));
        self.items.push(Item::Block(Block { kind, labels, span, inside, body }));
        Some(())
    }

    /// An expression that is part of no list.
    #[inline(always)]
    fn single(&mut self) -> Option<Expr<'t>> {
        self.expr()?;
        self.exprs.pop()
    }

    #[inline(always)]
    fn expr(&mut self) -> Option<()> {
        self.deeper(|parser| {
            parser.term()?;
            let is_whole = matches!(parser.cursor.peek(), None | Some(b'\n' | b',' | b')' | b']' | b'}'));
            if is_whole { Some(()) } else { parser.operations() }
        })
    }

    /// Goes on from the last term.
    fn operations(&mut self) -> Option<()> {
        self.binary(0)?;
        if self.cursor.symbol("?").is_some() {
            self.expr()?;
            self.cursor.symbol(":")?;
            self.expr()?;
            self.operation("?", 3)?;
        }
        Some(())
    }

    /// Goes on from the last term while the operators bind at least this tightly.
    fn binary(&mut self, lowest: usize) -> Option<()> {
        while let Some((precedence, operator)) = self.operator().filter(|(precedence, _)| *precedence >= lowest) {
            self.cursor.take(operator.len());
            self.depth += 1;
            self.deeper(|parser| parser.term().and_then(|()| parser.binary(precedence + 1)))?;
            self.operation(operator, 2)?;
        }
        Some(())
    }

    /// Makes one expression of the last ones.
    fn operation(&mut self, operator: &'static str, count: usize) -> Option<()> {
        let operands = self.exprs_from(self.exprs.len() - count);
        let span = Span::new(operands[0].span.start, operands[count - 1].span.end);
        self.add(span, ExprKind::Operation { operator, operands })
    }

    #[inline(always)]
    fn exprs_from(&mut self, first: usize) -> &'t [Expr<'t>] {
        self.arena.alloc_slice_fill_iter(self.exprs.drain(first..))
    }

    #[inline(always)]
    fn add(&mut self, span: Span, kind: ExprKind<'t>) -> Option<()> {
        self.exprs.push(Expr { span, kind });
        Some(())
    }

    /// With its precedence.
    fn operator(&mut self) -> Option<(usize, &'static str)> {
        self.cursor.peek();
        Some(match self.cursor.rest() {
            [b'|', b'|', ..] => (0, "||"),
            [b'&', b'&', ..] => (1, "&&"),
            [b'=', b'=', ..] => (2, "=="),
            [b'!', b'=', ..] => (2, "!="),
            [b'<', b'<', ..] => return None,
            [b'<', b'=', ..] => (3, "<="),
            [b'>', b'=', ..] => (3, ">="),
            [b'<', ..] => (3, "<"),
            [b'>', ..] => (3, ">"),
            [b'+', ..] => (4, "+"),
            [b'-', ..] => (4, "-"),
            [b'*', ..] => (5, "*"),
            [b'/', ..] => (5, "/"),
            [b'%', ..] => (5, "%"),
            _ => return None,
        })
    }

    fn term(&mut self) -> Option<()> {
        let (first, start) = (self.cursor.peek()?, self.cursor.at);
        let (kind, end) = match first {
            b'"' => self.quoted()?,
            b'<' => self.heredoc()?,
            b'0'..=b'9' | b'-' => return self.number(),
            b'!' => {
                self.cursor.take(1);
                self.deeper(Self::term)?;
                let operands = self.exprs_from(self.exprs.len() - 1);
                return self
                    .add(Span::new(start, operands[0].span.end), ExprKind::Operation { operator: "!", operands });
            }
            b'(' | b'[' | b'{' => self.bracketed(first)?,
            _ => match self.cursor.word().map(|word| (&self.text[word], word))? {
                ("true" | "false" | "null", span) => return self.add(span, ExprKind::Literal),
                (name, _) if self.cursor.symbol("(").is_some() => self.up_to(")", |parser| parser.call(name))?,
                (_, word) => return self.with_steps(word, ExprKind::Variable),
            },
        };
        self.with_steps(Span::new(start, end.end), kind)
    }

    #[inline(always)]
    fn with_steps(&mut self, span: Span, kind: ExprKind<'t>) -> Option<()> {
        let has_steps = matches!(self.cursor.peek(), Some(b'.' | b'[')) && !self.cursor.rest().starts_with(b"...");
        if has_steps { self.traversal(self.arena.alloc(Expr { span, kind })) } else { self.add(span, kind) }
    }

    fn number(&mut self) -> Option<()> {
        let sign = usize::from(self.cursor.rest().starts_with(b"-"));
        let digits = Some(&self.cursor.rest()[sign..]).filter(|rest| rest.first().is_some_and(u8::is_ascii_digit))?;
        let span = self.cursor.take(sign + number_length(digits));
        is_plain_number(&self.text[span][sign..]).then(|| self.add(span, ExprKind::Literal))?
    }

    fn bracketed(&mut self, opener: u8) -> Option<(ExprKind<'t>, Span)> {
        self.cursor.take(1);
        match opener {
            b'(' => self.up_to(")", |parser| Some(ExprKind::Parentheses(parser.arena.alloc(parser.single()?)))),
            b'[' => self.up_to("]", |parser| match parser.cursor.keyword("for") {
                Some(_) => parser.for_expr(false),
                None => parser.list().map(ExprKind::Tuple),
            }),
            _ => self.up_to("}", |parser| match parser.cursor.keyword("for") {
                Some(_) => parser.for_expr(true),
                None => parser.object(),
            }),
        }
    }

    fn traversal(&mut self, base: &'t Expr<'t>) -> Option<()> {
        let first = self.steps.len();
        while self.steps.len() - first < MAX_DEPTH {
            let step = match self.cursor.peek() {
                Some(b'.') if !self.cursor.rest().starts_with(b"...") => {
                    let dot = self.cursor.take(1);
                    match self.cursor.word() {
                        Some(name) => Step::Attribute(name),
                        None => self.splat_or_position(dot)?,
                    }
                }
                Some(b'[') => {
                    let open = self.cursor.take(1);
                    let (key, close) = self.up_to("]", |parser| {
                        if parser.cursor.symbol("*").is_some() { Some(None) } else { parser.single().map(Some) }
                    })?;
                    let span = Span::new(open.start, close.end);
                    key.map_or_else(|| Step::Other("[*]", span), |key| Step::Index(self.arena.alloc(key), span))
                }
                _ => {
                    let span = Span::new(base.span.start, self.steps.last()?.span().end);
                    let steps = self.arena.alloc_slice_fill_iter(self.steps.drain(first..));
                    return self.add(span, ExprKind::Traversal(base, steps));
                }
            };
            self.steps.push(step);
        }
        None
    }

    /// The `.*` of `T.a.*.id`, or the `.0` of `T.a.0.id`.
    fn splat_or_position(&mut self, dot: Span) -> Option<Step<'t>> {
        if let Some(star) = self.cursor.symbol("*") {
            return Some(Step::Other(".*", Span::new(dot.start, star.end)));
        }
        let is_one_digit = match self.cursor.rest() {
            [b'0'..=b'9', b'.', next, ..] => next.is_ascii_alphabetic() && !matches!(next, b'e' | b'E'),
            [b'0'..=b'9', next, ..] => matches!(next, b'}' | b']' | b')' | b',' | b' ' | b'\n'),
            _ => false,
        };
        let span =
            (is_one_digit && self.cursor.at == dot.end).then(|| Span::new(dot.start, self.cursor.take(1).end))?;
        Some(Step::Other(&self.text[span], span))
    }

    fn list(&mut self) -> Option<&'t [Expr<'t>]> {
        let first = self.exprs.len();
        while !self.cursor.is_closing() {
            self.expr()?;
            if self.cursor.symbol(",").is_none() {
                break;
            }
        }
        Some(self.exprs_from(first))
    }

    fn call(&mut self, name: &'t str) -> Option<ExprKind<'t>> {
        let arguments = self.list()?;
        Some(ExprKind::Call { name, arguments, expands_last: self.cursor.symbol("...").is_some() })
    }

    fn object(&mut self) -> Option<ExprKind<'t>> {
        self.cursor.skips_newlines = false;
        let first = self.exprs.len();
        while self.cursor.next_line()? != b'}' {
            self.deeper(Self::term)?;
            let key = self.exprs.last_mut()?;
            if matches!(key.kind, ExprKind::Variable | ExprKind::Literal)
                && matches!(self.text.as_bytes()[key.span.start], b'a'..=b'z' | b'A'..=b'Z' | b'_')
            {
                key.kind = ExprKind::Key;
            }
            self.cursor.symbol("=").or_else(|| self.cursor.symbol(":"))?;
            self.expr()?;
            (matches!(self.cursor.peek()?, b'\n' | b'}') || self.cursor.symbol(",").is_some()).then_some(())?;
        }
        let entries = self.exprs[first..].as_chunks().0.iter().map(|&[key, value]| (key, value));
        let entries = self.arena.alloc_slice_fill_iter(entries);
        self.exprs.truncate(first);
        Some(ExprKind::Object(entries))
    }

    fn for_expr(&mut self, makes_object: bool) -> Option<ExprKind<'t>> {
        let first = self.cursor.word()?;
        let variables: &[Span] = match self.cursor.symbol(",") {
            Some(_) => self.arena.alloc([first, self.cursor.word()?]),
            None => self.arena.alloc([first]),
        };
        let (_, collection, _) = (self.cursor.keyword("in")?, self.single()?, self.cursor.symbol(":")?);
        let key = if makes_object { Some((self.single()?, self.cursor.symbol("=>")?).0) } else { None };
        let (value, groups) = (self.single()?, makes_object && self.cursor.symbol("...").is_some());
        let condition = if self.cursor.keyword("if").is_some() { Some(self.single()?) } else { None };
        Some(ExprKind::For(self.arena.alloc(For { variables, collection, key, value, groups, condition })))
    }

    #[inline(always)]
    fn quoted(&mut self) -> Option<(ExprKind<'t>, Span)> {
        let first = self.parts.len();
        self.cursor.take(1);
        loop {
            let text = self.cursor.take(literal_length(self.cursor.rest(), true));
            (!self.has_escapes || has_plain_escapes(&self.text[text])).then_some(())?;
            let is_last = self.cursor.rest().starts_with(b"\"");
            // The commonest value of all is plain text.
            if is_last && text.len() > 0 && self.parts.len() == first {
                return Some((ExprKind::Template(self.arena.alloc([Part::Text(text)])), self.cursor.take(1)));
            }
            self.add_text(first, text);
            if is_last {
                return Some((self.template(first), self.cursor.take(1)));
            }
            self.interpolation()?;
        }
    }

    fn heredoc(&mut self) -> Option<(ExprKind<'t>, Span)> {
        let (text, first) = (self.text, self.parts.len());
        let (delimiter, length) =
            heredoc_opening(Some(&text[self.cursor.at..]).filter(|rest| rest.starts_with("<<"))?)?;
        self.cursor.take(length);
        loop {
            if let Some(length) = heredoc_closing(whole_line(&text[self.cursor.at..])?, delimiter) {
                return Some((self.template(first), self.cursor.take(length)));
            }
            loop {
                let length = literal_length(self.cursor.rest(), false);
                let ending = match self.cursor.rest()[length..] {
                    [b'\n', ..] => 1,
                    [b'\r', ..] => 2,
                    _ => 0,
                };
                let literal = self.cursor.take(length + ending);
                self.add_text(first, literal);
                if ending > 0 {
                    break;
                }
                self.interpolation()?;
            }
        }
    }

    /// `first` is the place of the template's first part.
    fn add_text(&mut self, first: usize, text: Span) {
        match self.parts[first..].last_mut() {
            Some(Part::Text(earlier)) => earlier.end = text.end,
            _ => self.parts.extend((text.len() > 0).then_some(Part::Text(text))),
        }
    }

    /// Directives and `~` are left to hcl-edit.
    fn interpolation(&mut self) -> Option<()> {
        self.cursor.rest().starts_with(b"${").then(|| self.cursor.take(2))?;
        let (inner, _) = self.up_to("}", Self::single)?;
        self.parts.push(Part::Interpolation(self.arena.alloc(inner), [false, false]));
        Some(())
    }

    fn template(&mut self, first: usize) -> ExprKind<'t> {
        ExprKind::Template(self.arena.alloc_slice_fill_iter(self.parts.drain(first..)))
    }
}

fn repeats_a_name(body: &Body) -> bool {
    let names = || body.attributes().map(|argument| argument.name);
    if body.items.len() < 32 {
        // Two equal names set the same bit, and few others do.
        let mut bits = 0_u128;
        let mut may_repeat = |name: &str| {
            let bit = 1 << ((name.len() * 11 + usize::from(name.as_bytes()[0])) % 128);
            let is_set = bits & bit != 0;
            bits |= bit;
            is_set
        };
        return names().enumerate().any(|(at, name)| may_repeat(name) && names().take(at).any(|other| other == name));
    }
    let mut seen = foldhash::HashSet::default();
    !names().all(|name| seen.insert(name))
}

fn is_plain_number(written: &str) -> bool {
    written.len() < 16 && written.splitn(2, '.').all(|digits| digits.bytes().all(|digit| digit.is_ascii_digit()))
}

fn has_plain_escapes(text: &str) -> bool {
    let mut bytes = text.bytes();
    memchr::memchr(b'\\', text.as_bytes()).is_none()
        || std::iter::from_fn(|| bytes.find(|&byte| byte == b'\\').map(|_| bytes.next()))
            .all(|escaped| escaped.is_some_and(|byte| b"nrt\"\\".contains(&byte)))
}

/// Panics if this parser accepts the text and hcl-edit does not give the same tree and comments. Says
/// whether it accepted it.
#[cfg(any(test, fuzzing))]
pub(crate) fn check_agreement(text: &str) -> bool {
    let arena = Bump::new();
    let Some(quick) = parse(text, &arena).filter(|_| text.len() <= super::scan::MAX_TOKENS) else { return false };
    assert_eq!(format!("{:?}", super::file::in_full(text, &arena)), format!("Ok({quick:?})"), "the parsers disagree");
    true
}
