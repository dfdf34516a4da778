//! Takes a `count` apart into what it measures and what switches it off.

use crate::edit::{Context, unsplatted};
use crate::model::{Address, Declaration, Guard, Kind, Target};
use crate::syntax::{Expr, ExprKind, File, Step};
use crate::text::Span;

/// A chain of locals is followed no further.
const MAX_LOCALS: usize = 16;

#[derive(Clone)]
pub(super) struct Count<'a> {
    pub measure: Measure,
    pub subject: Written<'a>,
    /// The block has no instances unless all of these hold.
    pub switches: Vec<Switch<'a>>,
    /// The locals that were looked into.
    pub locals: Vec<Address<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Measure {
    /// `length(subject)`.
    Length,
    /// `length(keys(subject))` or `length(values(subject))`.
    Entries,
    /// The subject is the number itself.
    Number,
}

/// An expression, and the block or local that holds it.
#[derive(Clone, Copy)]
pub(super) struct Written<'a> {
    pub owner: Address<'a>,
    pub file: &'a File,
    pub expr: &'a Expr<'a>,
    /// Where the user wrote it.
    pub place: (&'a File, Span),
}

#[derive(Clone)]
pub(super) struct Switch<'a> {
    pub written: Written<'a>,
    /// A condition, or a factor that is meant to be 0 or 1.
    pub is_factor: bool,
    is_negated: bool,
}

impl<'a> Written<'a> {
    /// A stretch of a block that may be no expression of its own there, such as `var.xs` in `var.xs[0]`.
    pub fn parse(context: &Context<'a>, block: &Declaration<'a>, span: Span) -> Option<Self> {
        let file = context.model.keep(File::of_expression(&block.file.text()[span])?);
        Some(Written { file, expr: file.expression()?, owner: block.address, place: (block.file, span) })
    }

    fn new(owner: Address<'a>, file: &'a File, expr: &'a Expr<'a>) -> Self {
        let expr = expr.unwrapped(file.text());
        Written { owner, file, expr, place: (file, expr.span) }
    }

    pub fn code(&self) -> &'a str {
        &self.file.text()[self.expr.span]
    }

    fn part(&self, expr: &'a Expr<'a>) -> Self {
        Written::new(self.owner, self.file, expr)
    }

    /// The declaration that this names as a whole, perhaps under a splat.
    pub fn named(&self, context: &Context<'a>) -> Option<Declaration<'a>> {
        let text = self.file.text();
        let address = Address::parse(&text[unsplatted(self.expr, text).0])?;
        let is_whole = address.to_string() == text[unsplatted(self.expr, text).0];
        context.index.declarations_of(address).first().copied().filter(|_| is_whole)
    }

    pub fn reads(&self, context: &Context<'a>) -> Vec<Address<'a>> {
        context.read_within(self.owner, self.place.1).collect()
    }
}

impl<'a> Count<'a> {
    pub fn of(context: &Context<'a>, block: &Declaration<'a>) -> Option<Self> {
        Some(Count::parse(context, Written::new(block.address, block.file, block.value("count")?), 0))
    }

    fn parse(context: &Context<'a>, written: Written<'a>, locals: usize) -> Self {
        let (text, expr) = (written.file.text(), written.expr);
        let plain = |measure, subject| Count { measure, subject, switches: Vec::new(), locals: Vec::new() };
        let inner = |expr| Count::parse(context, written.part(expr), locals);
        let is_zero = |expr: &Expr| expr.bare().keyword(text) == "0";
        let switch = |expr, is_negated| Switch { written: written.part(expr), is_factor: false, is_negated };
        if let Some([list]) = expr.as_call("length") {
            let list = written.part(list);
            return match list.expr.as_call("keys").or(list.expr.as_call("values")) {
                Some([map]) => plain(Measure::Entries, written.part(map)),
                _ => plain(Measure::Length, list),
            };
        }
        let parsed = match expr.kind {
            ExprKind::Operation { operator, operands } => match (operator, operands) {
                ("?", [condition, yes, no]) if is_zero(no) => Some(inner(yes).only_if(switch(condition, false))),
                ("?", [condition, yes, no]) if is_zero(yes) => Some(inner(no).only_if(switch(condition, true))),
                ("*", [left, right]) => {
                    let sides = [(inner(left), right), (inner(right), left)];
                    let measured = sides.into_iter().find(|(count, _)| count.measure != Measure::Number);
                    measured.map(|(count, factor)| count.only_if(Switch::of_factor(written.part(factor))))
                }
                _ => None,
            },
            _ => definition(context, written).filter(|_| locals < MAX_LOCALS).and_then(|local| {
                let mut count = Count::parse(context, local, locals + 1);
                count.locals.push(local.owner);
                (count.measure != Measure::Number || count.is_toggle()).then_some(count)
            }),
        };
        parsed.unwrap_or_else(|| plain(Measure::Number, written))
    }

    fn only_if(mut self, switch: Switch<'a>) -> Self {
        self.switches.insert(0, switch);
        self
    }

    /// Whether it only says if the block exists.
    pub fn is_toggle(&self) -> bool {
        self.measure == Measure::Number && matches!(self.subject.expr.keyword(self.subject.file.text()), "0" | "1")
    }
}

/// The value of the local that the expression names.
fn definition<'a>(context: &Context<'a>, written: Written<'a>) -> Option<Written<'a>> {
    let text = written.file.text();
    let ("local", [Step::Attribute(_)]) = written.expr.as_path(text)? else { return None };
    let owner = Target::parse(written.expr, text)?.local().filter(|address| address.kind == Kind::Local)?;
    let [local] = context.index.declarations_of(owner) else { return None };
    let expr =
        local.value(owner.name).filter(|_| local.file.is_native() && local.file.comments_in(local.span).is_empty())?;
    Some(Written::new(owner, local.file, expr))
}

impl<'a> Switch<'a> {
    fn of_factor(factor: Written<'a>) -> Self {
        match Guard::of_count(factor.file, factor.expr) {
            Some(guard) => {
                Switch { written: factor.part(guard.condition), is_factor: false, is_negated: guard.is_negated }
            }
            None => Switch { written: factor, is_factor: true, is_negated: false },
        }
    }

    fn code(&self, is_alone: bool) -> String {
        let (Written { file, expr, .. }, is_negated) = (self.written, self.is_negated);
        let operator = if let ExprKind::Operation { operator, .. } = expr.kind { operator } else { "" };
        match (Guard { file, condition: expr, is_negated }.code(), operator) {
            (factor, _) if self.is_factor => format!("{factor} > 0"),
            (condition, "||") if !is_alone && !is_negated => format!("({condition})"),
            (condition, _) => condition,
        }
    }
}

/// The switches as one condition, ready to stand before a `?`.
pub(super) fn condition(switches: &[Switch]) -> Option<String> {
    let mut parts: Vec<_> = switches.iter().map(|switch| switch.code(switches.len() == 1)).collect();
    let mut seen = foldhash::HashSet::default();
    parts.retain(|part| seen.insert(part.clone()));
    (!parts.is_empty()).then(|| parts.join(" && "))
}
