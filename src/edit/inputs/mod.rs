//! A module's input variables: how they are declared, what they are given and how they are used.

mod declaration;
mod given;
mod glued;
mod interface;
mod uses;
mod values;

pub(crate) use declaration::{Additions, validated_values};
pub(crate) use given::{Given, Givens, Source};
pub(crate) use glued::{Glued, aliased_variable, glued_in};
pub(crate) use interface::{Interface, Setting};
pub(crate) use uses::{Demand, Use, Uses};
pub(crate) use values::{KeyOrder, outline, parse_input};

use crate::syntax::{Expr, Step};

/// The name in an expression that is exactly `root.name`, such as `var.image`.
pub(crate) fn name_in<'a>(root: &str, expr: &'a Expr<'a>, text: &'a str) -> Option<&'a str> {
    match expr.unwrapped(text).as_path(text)? {
        (first, [Step::Attribute(name)]) if first == root => Some(&text[*name]),
        _ => None,
    }
}
