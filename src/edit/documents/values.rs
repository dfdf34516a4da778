//! What the code shows about a value.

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
