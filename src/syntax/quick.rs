//! Builds the tree of everyday code straight from its tokens, several times faster than hcl-edit.
//!
//! It never rejects anything. At the first thing that is rare or wrong it gives up, and hcl-edit
//! reads the file. Tests and the fuzzer check that the two agree on whatever this accepts.

use bumpalo::Bump;

use super::tree::Label;
use super::{Attribute, Block, Body, Expr, ExprKind, For, Item, Part, Step, Token, TokenKind as Kind};
use crate::text::Span;

/// Well inside the limits that hcl-edit enforces.
const MAX_DEPTH: usize = 40;

/// By rising precedence.
const OPERATORS: [&[&str]; 6] =
    [&["||"], &["&&"], &["==", "!="], &["<", "<=", ">", ">="], &["+", "-"], &["*", "/", "%"]];

/// `tokens` hold no comments.
pub(super) fn parse<'t>(text: &'t str, tokens: &[Token], arena: &'t Bump) -> Option<Body<'t>> {
    let mut parser = Parser {
        text,
        tokens,
        arena,
        is_all_ascii: text.is_ascii(),
        has_escapes: memchr::memchr(b'\\', text.as_bytes()).is_some(),
        skips_newlines: false,
        depth: 0,
        items: Vec::with_capacity(64),
        labels: Vec::new(),
        elements: Vec::with_capacity(16),
        entries: Vec::with_capacity(16),
        steps: Vec::with_capacity(16),
        parts: Vec::with_capacity(16),
    };
    parser.body().filter(|_| parser.tokens.is_empty())
}

struct Parser<'t, 'k> {
    text: &'t str,
    /// Those not yet read.
    tokens: &'k [Token],
    arena: &'t Bump,
    // One look at the whole text mostly spares one at each token.
    is_all_ascii: bool,
    has_escapes: bool,
    skips_newlines: bool,
    depth: usize,
    // Each list grows at the end of one of these, and moves to the arena once it is whole.
    items: Vec<Item<'t>>,
    labels: Vec<Label<'t>>,
    elements: Vec<Expr<'t>>,
    entries: Vec<(Expr<'t>, Expr<'t>)>,
    steps: Vec<Step<'t>>,
    parts: Vec<Part<'t>>,
}

impl<'t> Parser<'t, '_> {
    fn peek(&mut self) -> Option<Token> {
        while self.skips_newlines && self.tokens.first()?.kind == Kind::Newline {
            self.tokens = &self.tokens[1..];
        }
        self.tokens.first().copied()
    }

    fn take(&mut self, kind: Kind) -> Option<Span> {
        let token = self.peek().filter(|token| token.kind == kind)?;
        self.tokens = &self.tokens[1..];
        Some(token.span)
    }

    /// Inlined, so that the comparison is with a constant.
    #[inline(always)]
    fn take_exactly(&mut self, kind: Kind, written: &str) -> Option<Span> {
        self.peek()
            .filter(|token| token.kind == kind && self.text.as_bytes()[token.span.range()] == *written.as_bytes())?;
        self.take(kind)
    }

    #[inline(always)]
    fn symbol(&mut self, written: &str) -> Option<Span> {
        self.take_exactly(Kind::Symbol, written)
    }

    #[inline(always)]
    fn word(&mut self) -> Option<Span> {
        self.peek().filter(|token| token.kind == Kind::Word && self.is_ascii(token.span))?;
        self.take(Kind::Word)
    }

    fn is_ascii(&self, span: Span) -> bool {
        self.is_all_ascii || self.text[span].is_ascii()
    }

    fn skip_newlines(&mut self) {
        while self.take(Kind::Newline).is_some() {}
    }

    /// Reads what follows an opening bracket, and the closing one.
    #[inline(always)]
    fn bracketed<T>(&mut self, skips_newlines: bool, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<(T, Span)> {
        let outer = std::mem::replace(&mut self.skips_newlines, skips_newlines);
        let inside = (read(self)?, self.take(Kind::Close)?);
        self.skips_newlines = outer;
        Some(inside)
    }

    fn has_plain_escapes(&self, span: Span) -> bool {
        !self.has_escapes || has_plain_escapes(&self.text[span])
    }

    fn is_closing(&mut self) -> bool {
        self.peek().is_none_or(|token| token.kind == Kind::Close)
    }

    fn body(&mut self) -> Option<Body<'t>> {
        let first = self.items.len();
        self.skip_newlines();
        while !self.is_closing() {
            let item = self.item()?;
            self.items.push(item);
            (self.tokens.is_empty() || self.take(Kind::Newline).is_some()).then_some(())?;
            self.skip_newlines();
        }
        Some(Body { items: self.arena.alloc_slice_fill_iter(self.items.drain(first..)) })
            .filter(|body| !repeats_a_name(body))
    }

    #[inline(always)]
    fn item(&mut self) -> Option<Item<'t>> {
        let start = self.word()?;
        let name = &self.text[start];
        if self.symbol("=").is_some() {
            let value = self.expr()?;
            return Some(Item::Attribute(Attribute { name, span: Span::new(start.start, value.span.end), value }));
        }
        while let Some(open) = self.take(Kind::Quote) {
            let text = self.take(Kind::Text).map_or("", |span| &self.text[span]);
            let close =
                self.take(Kind::Quote).filter(|_| !text.bytes().any(|byte| matches!(byte, b'\\' | b'$' | b'%')))?;
            self.labels.push(Label { text, span: Span::new(open.start, close.end) });
        }
        let labels = self.arena.alloc_slice_fill_iter(self.labels.drain(..));
        let open = self.take_exactly(Kind::Open, "{")?;
        let (body, close) = self.bracketed(false, |parser| match parser.peek()?.kind {
            Kind::Word => {
                let only = parser.item().filter(|item| item.as_attribute().is_some())?;
                Some(Body { items: parser.arena.alloc([only]) })
            }
            _ => parser.deeper(Self::body),
        })?;
        Some(Item::Block(Block {
            kind: name,
            labels,
            span: Span::new(start.start, close.end),
            inside: Span::new(open.end, close.start),
            body,
        }))
    }

    fn deeper<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let outer = self.depth;
        self.depth = Some(outer + 1).filter(|&depth| depth <= MAX_DEPTH)?;
        read(self).inspect(|_| self.depth = outer)
    }

    fn expr(&mut self) -> Option<Expr<'t>> {
        if let Some(string) = self.whole_string() {
            return Some(string);
        }
        self.deeper(|parser| {
            let first = parser.term();
            if first.is_none() || parser.peek().is_none_or(|next| next.kind != Kind::Symbol) {
                return first;
            }
            let condition = parser.binary(first?, 0)?;
            if parser.symbol("?").is_none() {
                return Some(condition);
            }
            let (yes, _, no) = (parser.expr()?, parser.symbol(":")?, parser.expr()?);
            Some(parser.operation("?", condition.span.start, [condition, yes, no]))
        })
    }

    /// The commonest value of all: plain text in quotes that ends its line.
    fn whole_string(&mut self) -> Option<Expr<'t>> {
        let [open, text, close, next, ..] = self.tokens else { return None };
        let is_it =
            [open.kind, text.kind, close.kind, next.kind] == [Kind::Quote, Kind::Text, Kind::Quote, Kind::Newline];
        (is_it && !self.skips_newlines && self.has_plain_escapes(text.span)).then_some(())?;
        self.tokens = &self.tokens[3..];
        Some(Expr {
            span: Span::new(open.span.start, close.span.end),
            kind: ExprKind::Template(self.arena.alloc([Part::Text(text.span)])),
        })
    }

    /// Goes on from `left` while the operators bind at least this tightly.
    fn binary(&mut self, mut left: Expr<'t>, lowest: usize) -> Option<Expr<'t>> {
        while let Some((precedence, operator)) = self.operator().filter(|(precedence, _)| *precedence >= lowest) {
            // The scanner gives `&&` and `||` as two symbols.
            self.tokens = &self.tokens[if precedence < 2 { 2 } else { 1 }..];
            self.depth += 1;
            let right = self.deeper(|parser| parser.term().and_then(|right| parser.binary(right, precedence + 1)))?;
            left = self.operation(operator, left.span.start, [left, right]);
        }
        Some(left)
    }

    fn operation<const N: usize>(&self, operator: &'static str, start: usize, operands: [Expr<'t>; N]) -> Expr<'t> {
        let span = Span::new(start, operands[N - 1].span.end);
        Expr { span, kind: ExprKind::Operation { operator, operands: self.arena.alloc(operands) } }
    }

    fn operator(&mut self) -> Option<(usize, &'static str)> {
        let span = self.peek().filter(|token| token.kind == Kind::Symbol)?.span;
        let written = match &self.text[span] {
            "," | "=" | ":" | "?" => return None,
            "&" | "|" => self.text.get(span.start..span.start + 2)?,
            written => written,
        };
        OPERATORS
            .iter()
            .enumerate()
            .find_map(|(precedence, level)| Some((precedence, *level.iter().find(|operator| **operator == written)?)))
    }

    fn term(&mut self) -> Option<Expr<'t>> {
        let Token { kind, span } = self.peek()?;
        let written = &self.text[span];
        self.tokens = &self.tokens[1..];
        let (kind, end) = match (kind, written) {
            (Kind::Number, _) if is_plain_number(written) => return Some(Expr { span, kind: ExprKind::Literal }),
            (Kind::Symbol, "-") if self.peek()?.kind == Kind::Number => {
                let number = self
                    .take(Kind::Number)
                    .filter(|place| place.start == span.end && is_plain_number(&self.text[*place]))?;
                return Some(Expr { span: Span::new(span.start, number.end), kind: ExprKind::Literal });
            }
            (Kind::Symbol, "!") => {
                return self.deeper(Self::term).map(|operand| self.operation("!", span.start, [operand]));
            }
            (Kind::Word, "true" | "false" | "null") => return Some(Expr { span, kind: ExprKind::Literal }),
            (Kind::Word, _) if self.is_ascii(span) => match self.take_exactly(Kind::Open, "(") {
                Some(_) => self.bracketed(true, |parser| parser.call(written))?,
                None => (ExprKind::Variable, span),
            },
            (Kind::Quote, _) => self.template(Kind::Quote)?,
            (Kind::HeredocOpen, _) => self.template(Kind::HeredocClose)?,
            (Kind::Open, "(") => {
                self.bracketed(true, |parser| Some(ExprKind::Parentheses(parser.arena.alloc(parser.expr()?))))?
            }
            (Kind::Open, "[" | "{") => self.bracketed(true, |parser| match parser.take_exactly(Kind::Word, "for") {
                Some(_) => parser.for_expr(written == "{"),
                None if written == "{" => parser.object(),
                None => parser.list().map(ExprKind::Tuple),
            })?,
            _ => return None,
        };
        self.traversal(Expr { span: Span::new(span.start, end.end), kind })
    }

    fn traversal(&mut self, base: Expr<'t>) -> Option<Expr<'t>> {
        if self.peek().is_none_or(|next| !matches!(next.kind, Kind::Symbol | Kind::Open)) {
            return Some(base);
        }
        let first = self.steps.len();
        while self.steps.len() - first < MAX_DEPTH {
            let step = if let Some(dot) = self.symbol(".") {
                let star = self.symbol("*").map(|star| Step::Other(".*", Span::new(dot.start, star.end)));
                star.or_else(|| self.word().map(Step::Attribute)).filter(|step| step.span().end > dot.end)?
            } else if let Some(open) = self.take_exactly(Kind::Open, "[") {
                let (key, close) = self.bracketed(true, |parser| {
                    if parser.symbol("*").is_some() { Some(None) } else { parser.expr().map(Some) }
                })?;
                let span = Span::new(open.start, close.end);
                key.map_or_else(|| Step::Other("[*]", span), |key| Step::Index(self.arena.alloc(key), span))
            } else {
                let Some(last) = self.steps[first..].last().map(Step::span) else { return Some(base) };
                return Some(Expr {
                    span: Span::new(base.span.start, last.end),
                    kind: ExprKind::Traversal(
                        self.arena.alloc(base),
                        self.arena.alloc_slice_fill_iter(self.steps.drain(first..)),
                    ),
                });
            };
            self.steps.push(step);
        }
        None
    }

    fn list(&mut self) -> Option<&'t [Expr<'t>]> {
        let first = self.elements.len();
        while !self.is_closing() {
            let element = self.expr()?;
            self.elements.push(element);
            if self.symbol(",").is_none() {
                break;
            }
        }
        Some(self.arena.alloc_slice_fill_iter(self.elements.drain(first..)))
    }

    fn call(&mut self, name: &'t str) -> Option<ExprKind<'t>> {
        let arguments = self.list()?;
        Some(ExprKind::Call { name, arguments, expands_last: self.symbol("...").is_some() })
    }

    fn object(&mut self) -> Option<ExprKind<'t>> {
        self.skips_newlines = false;
        let first = self.entries.len();
        while !self.is_closing() {
            let mut key = self.deeper(Self::term)?;
            if matches!(key.kind, ExprKind::Variable | ExprKind::Literal)
                && self.text[key.span].starts_with(|c: char| c.is_alphabetic() || c == '_')
            {
                key.kind = ExprKind::Key;
            }
            self.symbol("=").or_else(|| self.symbol(":"))?;
            let value = self.expr()?;
            self.entries.push((key, value));
            (self.symbol(",").is_some() || self.take(Kind::Newline).is_some() || self.is_closing()).then_some(())?;
            self.skip_newlines();
        }
        Some(ExprKind::Object(self.arena.alloc_slice_fill_iter(self.entries.drain(first..))))
    }

    fn for_expr(&mut self, makes_object: bool) -> Option<ExprKind<'t>> {
        let first = self.word()?;
        let variables: &[Span] = match self.symbol(",") {
            Some(_) => self.arena.alloc([first, self.word()?]),
            None => self.arena.alloc([first]),
        };
        let (_, collection, _) = (self.take_exactly(Kind::Word, "in")?, self.expr()?, self.symbol(":")?);
        let key = if makes_object { Some((self.expr()?, self.symbol("=>")?).0) } else { None };
        let (value, groups) = (self.expr()?, makes_object && self.symbol("...").is_some());
        let condition = if self.take_exactly(Kind::Word, "if").is_some() { Some(self.expr()?) } else { None };
        Some(ExprKind::For(self.arena.alloc(For { variables, collection, key, value, groups, condition })))
    }

    /// Directives and `~` are left to hcl-edit.
    fn template(&mut self, closer: Kind) -> Option<(ExprKind<'t>, Span)> {
        let first = self.parts.len();
        loop {
            if let Some(close) = self.take(closer) {
                return Some((ExprKind::Template(self.arena.alloc_slice_fill_iter(self.parts.drain(first..))), close));
            }
            let text = self.take(Kind::Text);
            text.is_none_or(|text| closer != Kind::Quote || self.has_plain_escapes(text)).then_some(())?;
            match (text, self.parts[first..].last_mut()) {
                (Some(text), Some(Part::Text(earlier))) => earlier.end = text.end,
                (Some(text), _) => self.parts.push(Part::Text(text)),
                (None, _) => {
                    self.take_exactly(Kind::Open, "${")?;
                    let (inner, _) = self.bracketed(true, Self::expr)?;
                    self.parts.push(Part::Interpolation(self.arena.alloc(inner), [false, false]));
                }
            }
        }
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

/// Panics if this parser accepts the text and hcl-edit does not give the same tree. Says whether
/// it accepted it.
#[cfg(any(test, fuzzing))]
pub(crate) fn check_agreement(text: &str) -> bool {
    let Ok(tokens) = super::scan(text) else { return false };
    let code: Vec<_> = tokens.iter().copied().filter(|token| token.kind != Kind::Comment).collect();
    let arena = Bump::new();
    let Some(quick) = parse(text, &code, &arena) else { return false };
    let full = super::mask::mask(text, &tokens).and_then(|masked| super::lower::parse(text, &masked, &arena));
    assert_eq!(format!("{full:?}"), format!("Ok({quick:?})"), "the parsers disagree");
    true
}
