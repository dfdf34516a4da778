//! The ways in which an evaluation may fail, which the prover compares.

use foldhash::HashMap;

use super::expression::{Role, Scope};
use super::tags::merged_plainly;
use super::{Op, Type, Value};
use crate::syntax::File;
use crate::text::Span;

/// What was evaluated on the way to the values, and may fail though it leaves no trace in them.
#[derive(Default)]
pub(crate) struct Log<'a> {
    /// Each term that may fail, with the conditions under which it is evaluated.
    pub risks: HashMap<Value, Vec<Risk<'a>>>,
    /// Each attribute that a reference takes of a type of resource, which the engines check
    /// against the schema before they evaluate anything.
    pub attributes: HashMap<(&'a str, &'a str), Naming<'a>>,
    /// Those that follow a splat or a computed key, which nothing checks beforehand.
    pub late_attributes: HashMap<(&'a str, &'a str), Naming<'a>>,
}

/// Where references take one attribute.
pub(crate) struct Naming<'a> {
    pub file: &'a File,
    pub span: Span,
    /// Whether every reference stands inside `try`.
    pub is_tried: bool,
}

pub(crate) struct Risk<'a> {
    pub when: Value,
    /// Whether no plan can fail with it here, since a fallback is only handed on in its place.
    pub is_caught: bool,
    pub file: &'a File,
    pub span: Span,
}

impl<'a> Scope<'a> {
    /// Logs a lookup or a call that may fail for some input.
    pub(super) fn note_risk(&self, value: Value, span: Span) -> Value {
        let (evaluator, bare) = (self.frame.evaluator, value.unmarked());
        let may_fail = || match (bare.op(), bare.parts()) {
            (Op::Index, [base, key]) if key.is_known() && self.frame.is_whole_object(base) => false,
            (Op::Index, [base, key]) if !bare.fails() && key.as_text().is_some_and(|name| base.spells_out(&[name])) => {
                false
            }
            (Op::Index, [base, _]) => !base.has_its_attributes(),
            (Op::Pick, parts) => parts.iter().any(Value::fails),
            (Op::Call(name), _) => {
                !matches!(name.as_str(), "try" | "can" | super::files::MODULE_PATH) && !bare.is_impure()
            }
            _ => bare.fails(),
        };
        if evaluator.settings.keeps_log && may_fail() && value.loose() == 0 {
            let when = if matches!(self.role, Role::Late) {
                self.when.and(&Value::symbol("at apply"))
            } else {
                self.when.clone()
            };
            let risk = Risk { when, is_caught: self.is_caught, file: self.file, span };
            // Whether a map converts is its variable's risk, and not that of a `merge` that takes it.
            evaluator.log.borrow_mut().risks.entry(by_keys(&merged_plainly(bare, &|_| true))).or_default().push(risk);
        }
        value
    }

    /// `is_late` if nothing checks the name before it is evaluated.
    pub(super) fn note_attribute(&self, type_name: &'a str, name: Span, is_late: bool) {
        if self.frame.evaluator.settings.keeps_log {
            let mut log = self.frame.evaluator.log.borrow_mut();
            let all = if is_late { &mut log.late_attributes } else { &mut log.attributes };
            let first = Naming { file: self.file, span: name, is_tried: true };
            all.entry((type_name, &self.text()[name])).or_insert(first).is_tried &= self.is_tried;
        }
    }

    pub(super) fn note_texts(&self, values: &[Value], span: Span) {
        self.note_conversions(values, &Type::String, span);
    }

    /// Logs that values of an unknown type are taken as this one. Where `try` catches that, it may be
    /// what tells a string from a list.
    pub(super) fn note_conversions(&self, values: &[Value], to: &Type, span: Span) {
        if self.frame.evaluator.settings.keeps_log && (self.is_tried || self.when.is_true()) {
            for value in values.iter().map(Value::unmarked).filter(|value| value.kind().is_open() && value.loose() == 0)
            {
                let risk = Risk { when: self.when.clone(), is_caught: false, file: self.file, span };
                self.frame.evaluator.log.borrow_mut().risks.entry(value.convert(to)).or_default().push(risk);
            }
        }
    }

    /// The fallback of a `try` may be refused by what reads it, so each reading takes the lookup's risk.
    pub(super) fn note_fallback(&self, value: &Value, span: Span) {
        let bare = value.unmarked();
        let unconverted = if let Op::Convert(_) = bare.op() { &bare.parts()[0] } else { bare };
        if let Some([lookup, ..]) = unconverted.as_call("try") {
            self.only_if(&Value::symbol("tried")).note_risk(lookup.clone(), span);
        }
    }
}

/// Whether a lookup fails turns on the keys of its table alone, so all the columns of a table share one risk.
fn by_keys(lookup: &Value) -> Value {
    match (lookup.op(), lookup.parts()) {
        (Op::Index, [table, key]) if matches!(table.op(), Op::Object(_)) && !lookup.fails() => {
            let keys = Value::object(table.fields().map(|(name, _)| (name, Value::bool(true))));
            Value::node(Op::Index, vec![keys, key.clone()], Type::Unknown)
        }
        (Op::Pick, [condition, yes, no]) if *yes.op() == Op::Index && no.fails() => {
            Value::node(Op::Pick, vec![condition.clone(), by_keys(yes), Value::absent()], Type::Unknown)
        }
        _ => lookup.clone(),
    }
}
