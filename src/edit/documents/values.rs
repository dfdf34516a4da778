//! What the code shows about a value.

use crate::edit::Context;

use crate::eval::{Frame, Op, Type, Value};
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

/// Whether any part of the value passes the test, for any inputs or in any run that the repository
/// shows. A test that answers `None` asks for the parts of that part.
pub(crate) fn is_built_from<'a>(
    context: &Context<'a>,
    file: &'a File,
    expr: &'a Expr,
    test: impl Fn(&Value) -> Option<bool>,
) -> bool {
    let (evaluator, mut reads_input) = (context.evaluator, false);
    let mut search = |frame: &'a Frame<'a>| {
        let mut is_found = false;
        frame.evaluate_in_block(file, expr).walk(&mut |part| {
            let answer = test(part);
            is_found |= answer == Some(true);
            reads_input |= matches!(part.op(), Op::Symbol(name) if name.starts_with("var."));
            !is_found && answer.is_none()
        });
        (is_found, reads_input)
    };
    match search(evaluator.home()) {
        (false, true) => evaluator.scenarios(context.index).all.iter().any(|run| search(run.frame).0),
        (is_found, _) => is_found,
    }
}
