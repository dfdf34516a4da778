//! The `vars` of a template. The provider makes each a string, and the function keeps its type.

use crate::edit::{Context, local_value};
use crate::eval::{Op, Type};
use crate::model::Index;
use crate::syntax::{Expr, ExprKind, File};

const MAX_LOCALS: usize = 4;

pub(super) struct Var<'a> {
    pub name: String,
    pub file: &'a File,
    pub key: &'a Expr<'a>,
    pub value: &'a Expr<'a>,
}

/// The entries of an object whose keys are all spelled out.
pub(super) fn written<'a>(file: &'a File, vars: &'a Expr<'a>) -> Option<Vec<Var<'a>>> {
    let ExprKind::Object(entries) = vars.unwrapped(file.text()).kind else { return None };
    entries.iter().map(|(key, value)| Some(Var { name: key.as_key(file.text())?, file, key, value })).collect()
}

/// As [`written`], also through locals and `merge()`.
pub(super) fn known<'a>(index: &Index<'a>, file: &'a File, vars: &'a Expr<'a>) -> Option<Vec<Var<'a>>> {
    known_within(index, file, vars, MAX_LOCALS)
}

fn known_within<'a>(index: &Index<'a>, file: &'a File, vars: &'a Expr<'a>, locals: usize) -> Option<Vec<Var<'a>>> {
    if let Some((local, value)) = local_value(index, file, vars) {
        return known_within(index, local.file, value, locals.checked_sub(1)?);
    }
    let Some(parts) = vars.unwrapped(file.text()).as_call("merge") else { return written(file, vars) };
    let parts: Option<Vec<_>> = parts.iter().map(|part| known_within(index, file, part, locals)).collect();
    Some(parts?.into_iter().flatten().collect())
}

impl<'a> Var<'a> {
    pub fn is_string(&self, context: &Context<'a>) -> bool {
        context.evaluator.primitive_type(self.file, self.value) == Some(Type::String)
    }

    pub fn is_collection(&self, context: &Context<'a>) -> bool {
        let value = context.evaluator.home().evaluate_in_block(self.file, self.value);
        matches!(value.op(), Op::Loop(_))
            || !matches!(value.kind(), Type::String | Type::Number | Type::Bool | Type::Any | Type::Unknown)
    }
}

/// Whether the code shows that a value is sensitive. Only a provider knows which of its attributes
/// are, so those go by their names.
pub(super) fn is_sensitive<'a>(context: &Context<'a>, file: &'a File, expr: &'a Expr<'a>) -> bool {
    context.evaluator.is_built_from(file, expr, |part| match part.op() {
        Op::Sensitive => Some(true),
        Op::Read(_) => Some(false),
        Op::Index => part.looks_secret(),
        _ => part.as_call("nonsensitive").map(|_| false),
    })
}
