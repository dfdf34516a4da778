//! What the known values of its holes make of a string that is to lose its quotes.

use super::judge::{Found, spells};
use super::schema::Shape;
use super::spot::Spot;
use crate::edit::Context;
use crate::edit::templates::Piece;
use crate::eval::{Frame, Op, Type, Value};
use crate::syntax::Expr;

/// How many texts are kept for one string.
const MAX_TEXTS: usize = 256;

/// `found`, unless it is a string that would be no number or bool once its holes are filled.
pub(super) fn checked<'a, 't>(
    context: &Context<'a>,
    spot: &Spot<'a>,
    found: Found<'t>,
    string: impl Fn(&'a Frame<'a>) -> Value,
) -> Found<'t> {
    let loses_quotes = matches!(
        (&found, spot.shape),
        (Found::Text { text, has_holes: true }, Shape::Integer | Shape::Bool) if spells(text, true, spot.shape)
    );
    let fitting = if matches!(spot.shape, Shape::Bool) { "true" } else { "1" };
    let is_misfilled =
        |value: &Value| !texts(&value.revealed(), fitting).iter().all(|text| spells(text, false, spot.shape));
    if loses_quotes && context.evaluator.in_each_run(string).iter().any(is_misfilled) {
        Found::Misfilled
    } else {
        found
    }
}

/// The value of a string of JSON. Only what is `written` names the holes of an inline template.
pub(super) fn of_json<'a>(module: &'a Frame<'a>, spot: &Spot<'a>, pieces: &[Piece<'a>], written: &str) -> Value {
    let mut names = written.split("$${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0.trim()));
    let vars = || spot.owner.value("vars").map(|vars| module.evaluate_in_block(spot.owner.file, vars));
    let piece = |piece: &Piece<'a>| match piece {
        Piece::Text(text) => Value::text(text),
        Piece::Hole(Some(hole)) => of_code(module, spot, hole),
        Piece::Hole(None) => names.next().zip(vars()).map_or_else(Value::null, |(name, vars)| vars.attribute(name)),
    };
    Value::tuple(pieces.iter().map(piece))
}

pub(super) fn of_code<'a>(module: &'a Frame<'a>, spot: &Spot<'a>, expr: &'a Expr<'a>) -> Value {
    match spot.vars {
        Some(vars) => module.evaluate_in_template(spot.file, expr, module.evaluate_in_block(spot.owner.file, vars)),
        None => module.evaluate_in_block(spot.file, expr),
    }
}

/// Each text that a string, or a row of its pieces, may be. What is not known is taken to be `fitting`.
fn texts(value: &Value, fitting: &str) -> Vec<String> {
    match (value.op(), value.parts()) {
        (Op::Pick, [_, branches @ ..]) => {
            branches.iter().flat_map(|branch| texts(branch, fitting)).take(MAX_TEXTS).collect()
        }
        (Op::Join | Op::Tuple, pieces) => pieces.iter().fold(vec![String::new()], |starts, piece| {
            let ends = texts(piece, fitting);
            starts
                .iter()
                .flat_map(|start| ends.iter().map(move |end| format!("{start}{end}")))
                .take(MAX_TEXTS)
                .collect()
        }),
        _ => vec![value.convert(&Type::String).as_text().unwrap_or(fitting).to_owned()],
    }
}
