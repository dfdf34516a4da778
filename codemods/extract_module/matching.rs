//! Lays blocks over those of a module, to find what its variables stand for and what else differs.

use crate::edit::fitted;
use crate::model::{Address, Declaration, Kind};
use crate::syntax::{Block, Expr, ExprKind, File, Item, Part, Slot, Visit, is_identifier, quote};
use crate::text::{Edit, Edits, Span, line_end};

/// The arguments that take no variable in the place of what is written.
const STATIC: &str = "create_before_destroy depends_on ignore_changes iterator on_failure prevent_destroy provider providers replace_triggered_by when";

pub(super) struct Matching<'a, 'm> {
    /// The blocks, as a module of their own would have them.
    ours: &'a File,
    /// What that module's variables would be given.
    arguments: &'m [(String, String)],
    call: &'m str,
    /// What the variables of the existing module must be given.
    pub bound: Vec<(&'a str, String)>,
    pub differences: Vec<Difference<'a>>,
}

/// A place in the existing module that needs a new variable.
pub(super) struct Difference<'a> {
    pub file: &'a File,
    pub span: Span,
    pub owner: Address<'a>,
    /// The innermost argument or key around it.
    pub argument: &'a str,
    /// Whether it is what the blocks or the call are named for.
    pub is_name: bool,
    /// In the caller's words.
    pub ours: String,
    /// The comment after it on its line.
    pub remark: Option<&'a str>,
    pub theirs: Side<'a>,
}

pub(super) enum Side<'a> {
    Value(&'a File, &'a Expr<'a>),
    /// A word inside a string.
    Word(&'a str),
}

#[derive(Clone, Copy)]
struct Place<'a> {
    block: &'a Declaration<'a>,
    argument: &'a str,
    may_vary: bool,
}

impl Side<'_> {
    /// In the words of a caller that gives each variable what `given` says. `None` if it reads
    /// anything else of the module.
    pub fn code(&self, given: &dyn Fn(&str) -> Option<String>) -> Option<String> {
        let (file, expr) = match *self {
            Side::Word(word) => return Some(quote(word)),
            Side::Value(file, expr) => (file, expr),
        };
        let (text, mut edits, mut is_closed, mut replaced) = (file.text(), Edits::default(), true, None);
        expr.visit(text, &mut Vec::new(), &mut |place| {
            if let Some((name, span)) = variable(place.expr, text) {
                let place = if span == place.expr.span { place } else { Visit { slot: Slot::Base, ..place } };
                let code = given(name).map(|code| fitted(&code, text, place));
                is_closed &= code.is_some();
                edits.extend(code.map(|code| Edit::new(span, code)));
                replaced = Some(span);
            } else if place.free_name(text).is_some_and(|name| name != "terraform") {
                is_closed &= replaced.is_some_and(|span| span.contains(place.expr.span));
            }
            true
        });
        is_closed.then(|| edits.apply_within(text, expr.span))
    }
}

impl<'a, 'm> Matching<'a, 'm> {
    pub fn new(ours: &'a File, arguments: &'m [(String, String)], call: &'m str) -> Self {
        Matching { ours, arguments, call, bound: Vec::new(), differences: Vec::new() }
    }

    /// `block` is one of the existing module's. Fails with the name of what cannot be matched.
    pub fn declaration(&mut self, block: &'a Declaration<'a>) -> Result<(), &'a str> {
        let (ours, name) = (self.ours, block.address.name);
        let place = Place { block, argument: name, may_vary: block.file.is_native() };
        if let Some(theirs) = block.definition() {
            let local = ours.body().blocks_of("locals").find_map(|locals| locals.body.value(name));
            return local.filter(|local| self.expr(local, &theirs.value, place)).map(drop).ok_or(name);
        }
        let twin = ours.body().blocks().find(|twin| Address::of_block(twin, ours.text()) == Some(block.address));
        self.block(twin.ok_or(name)?, block.block, place)
    }

    fn block(&mut self, ours: &'a Block<'a>, theirs: &'a Block<'a>, place: Place<'a>) -> Result<(), &'a str> {
        let sorted = |block: &'a Block<'a>| {
            let mut items = Vec::from_iter(block.body.items);
            items.sort_by_key(|item| item.name());
            items
        };
        let (mine, other) = (sorted(ours), sorted(theirs));
        let lacks =
            |items: &[&'a Item<'a>], item: &Item| items.binary_search_by_key(&item.name(), |item| item.name()).is_err();
        if let Some(odd) = mine.iter().find(|item| lacks(&other, item)).or(other.iter().find(|item| lacks(&mine, item)))
        {
            return Err(odd.name());
        } else if mine.len() != other.len() || ours.title() != theirs.title() {
            return Err(theirs.kind);
        }
        // In the module's order, so that its new variables are too.
        let mut pairs = Vec::from_iter(mine.into_iter().zip(other));
        pairs.sort_by_key(|(_, other)| other.span());
        pairs.into_iter().try_for_each(|pair| match pair {
            (Item::Block(ours), Item::Block(theirs)) => self.block(ours, theirs, place),
            (Item::Attribute(ours), Item::Attribute(theirs)) if ours.name == theirs.name => {
                let argument = theirs.name;
                let is_static = STATIC.split(' ').any(|name| name == argument)
                    || (place.block.address.kind == Kind::Module && matches!(argument, "source" | "version"));
                let place = Place { argument, may_vary: place.may_vary && !is_static, ..place };
                self.expr(&ours.value, &theirs.value, place).then_some(()).ok_or(argument)
            }
            (_, theirs) => Err(theirs.name()),
        })
    }

    /// Whether they are the same, given the variables and the differences that this adds.
    fn expr(&mut self, ours: &'a Expr<'a>, theirs: &'a Expr<'a>, place: Place<'a>) -> bool {
        let (file, earlier) = (place.block.file, (self.bound.len(), self.differences.len()));
        if self.binds(ours, theirs, place) || self.is_alike(ours, theirs, place) {
            return true;
        }
        self.bound.truncate(earlier.0);
        self.differences.truncate(earlier.1);
        let is_value = !matches!(ours.kind, ExprKind::Key) && !matches!(theirs.kind, ExprKind::Key);
        let side = Side::Value(file, theirs);
        let can_leave = place.may_vary
            && is_value
            && file.comments_in(theirs.span).is_empty()
            && side.code(&|name| Some(name.to_owned())).is_some();
        let Some(code) = self.code(ours).filter(|_| can_leave) else { return false };
        let words = ours.as_string(self.ours.text()).zip(theirs.as_string(file.text()));
        let is_name = words.is_some_and(|(ours, theirs)| self.is_name(&ours, &theirs, place));
        let Place { block, argument, .. } = place;
        self.differences.push(Difference {
            file,
            span: theirs.span,
            owner: block.address,
            argument,
            is_name,
            ours: code,
            remark: self.remark(ours),
            theirs: side,
        });
        true
    }

    fn remark(&self, ours: &Expr) -> Option<&'a str> {
        let (text, end) = (self.ours.text(), ours.span.end);
        let comment = self.ours.comments(Span::new(end, line_end(text, end))).next()?;
        text[end..comment.span.start].trim_matches([' ', '\t', ',']).is_empty().then_some(comment.text)
    }

    fn code(&self, ours: &'a Expr<'a>) -> Option<String> {
        Side::Value(self.ours, ours).code(&|name| self.given(name))
    }

    fn given(&self, name: &str) -> Option<String> {
        self.arguments.iter().find(|(variable, _)| variable == name).map(|(_, value)| value.clone())
    }

    /// Whether theirs is a variable, perhaps with steps after it, that can stand for ours.
    fn binds(&mut self, ours: &'a Expr<'a>, theirs: &'a Expr<'a>, place: Place<'a>) -> bool {
        let (mine, other) = (self.ours.text(), place.block.file.text());
        let Some((name, span)) = variable(theirs, other) else { return false };
        let steps = |expr: &Expr, text: &str, name: &str| expr.outline(text).replacen(name, "", 1);
        let value = match variable(ours, mine) {
            _ if span == theirs.span => self.code(ours),
            Some((own, _))
                if steps(ours, mine, own) == steps(theirs, other, name) && self.children(ours, theirs, place) =>
            {
                self.given(own)
            }
            _ => None,
        };
        let Some(value) = value else { return false };
        match self.bound.iter().find(|(variable, _)| *variable == name) {
            Some((_, earlier)) => *earlier == value,
            None => {
                self.bound.push((name, value));
                true
            }
        }
    }

    fn is_alike(&mut self, ours: &'a Expr<'a>, theirs: &'a Expr<'a>, place: Place<'a>) -> bool {
        let (mine, other) = (self.ours.text(), place.block.file.text());
        match (ours.kind, theirs.kind) {
            _ if variable(ours, mine).or(variable(theirs, other)).is_some() => false,
            (ExprKind::Tuple(_), _) if ours.is_constant() && theirs.is_constant() => {
                ours.fingerprint(mine) == theirs.fingerprint(other)
            }
            _ if ours.outline(mine) == theirs.outline(other) => self.children(ours, theirs, place),
            (ExprKind::Template(our_parts), ExprKind::Template(their_parts))
                if our_parts.len() == their_parts.len() && place.may_vary =>
            {
                let is_constant = theirs.is_constant();
                let is_alike = |pair| match pair {
                    (&Part::Text(ours), &Part::Text(theirs)) => self.text(ours, theirs, place, is_constant),
                    (Part::Interpolation(ours, strip), Part::Interpolation(theirs, other)) => {
                        strip == other && self.expr(ours, theirs, place)
                    }
                    _ => false,
                };
                ours.is_heredoc(mine) == theirs.is_heredoc(other) && our_parts.iter().zip(their_parts).all(is_alike)
            }
            _ => false,
        }
    }

    fn children(&mut self, ours: &'a Expr<'a>, theirs: &'a Expr<'a>, place: Place<'a>) -> bool {
        let text = place.block.file.text();
        if let (ExprKind::Object(mine), ExprKind::Object(other)) = (ours.kind, theirs.kind) {
            return mine.iter().zip(other).all(|((our_key, ours), (key, theirs))| {
                let argument = Some(key.keyword(text)).filter(|name| is_identifier(name)).unwrap_or(place.argument);
                self.expr(our_key, key, Place { may_vary: false, ..place })
                    && self.expr(ours, theirs, Place { argument, ..place })
            });
        }
        ours.children().into_iter().zip(theirs.children()).all(|(ours, theirs)| self.expr(ours, theirs, place))
    }

    /// Whether two stretches of text differ only in whole words. A constant is taken apart only
    /// for a name, since `t3.small` and `10.0.1.0/24` are better inputs than their parts.
    fn text(&mut self, ours: Span, theirs: Span, place: Place<'a>, is_constant: bool) -> bool {
        let (Place { block, argument, .. }, file) = (place, place.block.file);
        let tokens = |text: &'a str| {
            let runs =
                text.as_bytes().chunk_by(|left, right| left.is_ascii_alphanumeric() == right.is_ascii_alphanumeric());
            runs.scan(0, |at, run| Some(Span::new(std::mem::replace(at, *at + run.len()), *at))).collect::<Vec<_>>()
        };
        let (mine, other) = (&self.ours.text()[ours], &file.text()[theirs]);
        let (our_tokens, their_tokens) = (tokens(mine), tokens(other));
        our_tokens.len() == their_tokens.len()
            && our_tokens.into_iter().zip(their_tokens).filter(|(own, at)| mine[*own] != other[*at]).all(|(own, at)| {
                let is_word = |text: &str, at: Span| {
                    text[at].starts_with(|c: char| c.is_ascii_alphanumeric())
                        && !text[..at.start].ends_with(['\\', '$', '%'])
                };
                let is_name = self.is_name(&mine[own], &other[at], place);
                let (span, ours, theirs) = (
                    Span::new(theirs.start + at.start, theirs.start + at.end),
                    quote(&mine[own]),
                    Side::Word(&other[at]),
                );
                self.differences.push(Difference {
                    file,
                    span,
                    owner: block.address,
                    argument,
                    is_name,
                    ours,
                    remark: None,
                    theirs,
                });
                is_word(mine, own) && is_word(other, at) && (!is_constant || (is_name && at.len() < other.len()))
            })
    }

    fn is_name(&self, ours: &str, theirs: &str, place: Place) -> bool {
        let has = |name: &str, word: &str| name.split(['_', '-']).any(|part| part == word);
        has(self.call, ours) || has(place.block.address.name, theirs)
    }
}

/// The name and the span of the `var.NAME` that the expression starts with.
fn variable<'t>(expr: &'t Expr<'t>, text: &'t str) -> Option<(&'t str, Span)> {
    let ("var", [first, ..]) = expr.as_path(text)? else { return None };
    let name = first.as_attribute()?;
    Some((&text[name], Span::new(expr.span.start, name.end)))
}
