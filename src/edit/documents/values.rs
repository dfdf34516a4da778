//! What the code shows about a value without evaluating it.

use std::collections::HashSet;

use crate::edit::Context;
use crate::edit::variables::{Givens, Source};
use crate::eval::Type;
use crate::model::{Address, Declaration, Index, Kind};
use crate::syntax::{Expr, File, Step};

/// The definition of the local that the expression is, unless an override file may change it.
pub(crate) fn local_value<'a>(
    index: &Index<'a>,
    file: &'a File,
    expr: &'a Expr,
) -> Option<(Declaration<'a>, &'a Expr)> {
    let text = file.text();
    let ("local", [Step::Attribute(name)]) = expr.unwrapped(text).as_path(text)? else { return None };
    let local = only(index, Address::untyped(Kind::Local, &text[*name]))?;
    Some((local, local.value(local.address.name)?))
}

fn only<'a>(index: &Index<'a>, address: Address<'a>) -> Option<Declaration<'a>> {
    match index.declarations_of(address) {
        [only] if !only.file.name.is_override() && !only.file.name.is_tofu() => Some(*only),
        _ => None,
    }
}

/// `None` for a collection, and for anything whose type depends on more than the code.
pub(crate) fn type_of<'a>(context: &Context<'a>, file: &'a File, expr: &'a Expr) -> Option<Type> {
    Some(context.evaluator.home().evaluate_in_block(file, expr).kind()).filter(Type::is_primitive)
}

/// Whether any part of the value passes the test, be it here, in a local, or in a variable's
/// default or variables file. A test that answers `None` asks for the parts of that expression.
pub(crate) fn is_built_from<'a>(
    context: &Context<'a>,
    file: &'a File,
    expr: &'a Expr,
    test: impl Fn(&'a File, &'a Expr) -> Option<bool>,
) -> bool {
    let (index, givens) = (context.index, Givens::new(context.model, context.index));
    let (mut pending, mut seen) = (vec![(file, expr)], HashSet::new());
    while let Some((file, expr)) = pending.pop() {
        match test(file, expr) {
            Some(true) => return true,
            Some(false) => continue,
            None => pending.extend(expr.children().into_iter().map(|child| (file, child))),
        }
        let text = file.text();
        let (kind, name, argument) = match expr.as_path(text) {
            Some(("local", [Step::Attribute(name), ..])) => (Kind::Local, &text[*name], &text[*name]),
            Some(("var", [Step::Attribute(name), ..])) => (Kind::Variable, &text[*name], "default"),
            _ => continue,
        };
        if seen.insert((kind, name)) {
            let declared = index.declarations_of(Address::untyped(kind, name)).iter();
            pending.extend(declared.filter_map(|it| Some((it.file, it.value(argument)?))));
            let given = if kind == Kind::Variable { givens.of(name) } else { &[] };
            pending.extend(
                given
                    .iter()
                    .filter(|given| matches!(given.source, Source::VariablesFile))
                    .map(|given| (given.file, given.expr)),
            );
        }
    }
    false
}
