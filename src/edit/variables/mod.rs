//! What the codemods for variables share: a variable's type, its values and its uses.

mod block;
mod given;
mod glued;
mod inputs;
mod interface;
mod uses;

pub(crate) use block::{Additions, check_version, rewrite_of, validated_values};
pub(crate) use given::{Given, Givens, Source};
pub(crate) use glued::{Glued, aliased_variable, glued_in};
pub(crate) use inputs::{KeyOrder, outline, parse_input};
pub(crate) use interface::{Interface, Setting};
pub(crate) use uses::{Demand, Use, Uses};

use crate::syntax::{Expr, Step};

/// The name in an expression that is exactly `root.name`, such as `var.image`.
pub(crate) fn name_in<'a>(root: &str, expr: &'a Expr, text: &'a str) -> Option<&'a str> {
    match expr.unwrapped(text).as_path(text)? {
        (first, [Step::Attribute(name)]) if first == root => Some(&text[*name]),
        _ => None,
    }
}
