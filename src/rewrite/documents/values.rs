//! What the code shows about a value without evaluating it.

use std::collections::HashSet;

use crate::index::{Address, Declaration, Index, Kind};
use crate::intent::documents::Type;
use crate::syntax::{Expr, ExprKind, File, FileKind, Step};

/// How many locals and conditions a type is followed through.
const MAX_STEPS: usize = 8;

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
pub(crate) fn type_of<'a>(index: &Index<'a>, file: &'a File, expr: &'a Expr) -> Option<Type> {
    type_within(index, file, expr, MAX_STEPS)
}

fn type_within<'a>(index: &Index<'a>, file: &'a File, expr: &'a Expr, steps: usize) -> Option<Type> {
    let (text, steps) = (file.text(), steps.checked_sub(1)?);
    let expr = expr.unwrapped(text);
    match &expr.kind {
        ExprKind::Literal => Type::of_literal(&text[expr.span]),
        ExprKind::Template(_) => Some(Type::String),
        ExprKind::Call { name, expands_last: false, .. } => Type::of_result(name),
        ExprKind::Operation { operator, operands } => match operands.as_slice() {
            [_, yes, no] => {
                type_within(index, file, yes, steps).filter(|&it| type_within(index, file, no, steps) == Some(it))
            }
            _ => Type::of_result(operator),
        },
        _ => match (local_value(index, file, expr), expr.as_path(text)?) {
            (Some((local, value)), _) => type_within(index, local.file, value, steps),
            (_, ("var", [Step::Attribute(name)])) => {
                let variable = only(index, Address::untyped(Kind::Variable, &text[*name]))?;
                Type::named(variable.value("type")?.keyword(variable.file.text()))
            }
            (_, ("count" | "each" | "path" | "terraform", [_, _, ..])) => None,
            (_, (root @ ("count" | "each" | "path" | "terraform"), [Step::Attribute(name)])) => {
                Type::of_attribute(root, &text[*name])
            }
            (_, ("data", [Step::Attribute(kind), rest @ ..])) => attribute_type(text, &text[*kind], rest),
            (_, (root, rest)) => attribute_type(text, root, rest),
        },
    }
}

fn attribute_type(text: &str, resource_type: &str, steps: &[Step]) -> Option<Type> {
    match steps {
        [Step::Attribute(_), Step::Attribute(name)] | [Step::Attribute(_), Step::Index(..), Step::Attribute(name)] => {
            Type::of_attribute(resource_type, &text[*name])
        }
        _ => None,
    }
}

/// Whether any part of the value passes the test, be it here, in a local, or in a variable's
/// default or variables file. A test that answers `None` asks for the parts of that expression.
pub(crate) fn is_built_from<'a>(
    index: &Index<'a>,
    file: &'a File,
    expr: &'a Expr,
    test: impl Fn(&'a File, &'a Expr) -> Option<bool>,
) -> bool {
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
            let assigned = index.module.companions(FileKind::Variables).filter(|_| kind == Kind::Variable);
            pending.extend(assigned.filter_map(|file| Some((file, file.body.value(name)?))));
        }
    }
    false
}
