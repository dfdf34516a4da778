//! What the known values of its holes make of a string that is to lose its quotes.

use super::judge::{Found, spells};
use super::schema::Shape;
use super::spot::Spot;
use super::walk::Walk;
use crate::edit::documents::{Atoms, Piece, local_value};
use crate::edit::variables::name_in;
use crate::syntax::{Expr, ExprKind, File};

/// How many locals and variables a value is followed through, and how many texts are kept.
const MAX_STEPS: usize = 8;
const MAX_TEXTS: usize = 256;

/// Works out the texts that the string at one spot is known to take.
pub(super) struct Filler<'a, 'f> {
    walk: &'f Walk<'a, 'f>,
    spot: &'f Spot<'a>,
}

impl<'a, 'f> Filler<'a, 'f> {
    /// `found`, unless it is a string that would be no number or bool once its holes are filled.
    pub fn checked<'t>(
        walk: &'f Walk<'a, 'f>,
        spot: &'f Spot<'a>,
        found: Found<'t>,
        texts: impl FnOnce(&Self) -> Vec<String>,
    ) -> Found<'t> {
        let loses_quotes = matches!(
            (&found, spot.shape),
            (Found::Text { text, has_holes: true }, Shape::Integer | Shape::Bool) if spells(text, true, spot.shape)
        );
        let is_misfilled =
            loses_quotes && !texts(&Filler { walk, spot }).iter().all(|it| spells(it, false, spot.shape));
        if is_misfilled { Found::Misfilled } else { found }
    }

    /// A string of JSON. Only what is `written` names the holes of an inline template.
    pub fn of_json(&self, pieces: &[Piece<'a>], written: &str) -> Vec<String> {
        let mut names = written.split("$${").skip(1).filter_map(|it| Some(it.split_once('}')?.0.trim()));
        joined(pieces, |hole| match (hole, self.spot.owner.value("vars")) {
            (Some(hole), _) => self.of_value(hole),
            (None, Some(vars)) => names.next().map_or_else(|| self.unknown(), |it| self.var(vars, it, MAX_STEPS)),
            (None, None) => self.unknown(),
        })
    }

    pub fn of_value(&self, expr: &'a Expr) -> Vec<String> {
        self.texts(self.spot.file, expr, MAX_STEPS)
    }

    /// What is not known is taken to fit.
    fn unknown(&self) -> Vec<String> {
        vec![if matches!(self.spot.shape, Shape::Bool) { "true" } else { "1" }.to_owned()]
    }

    fn texts(&self, file: &'a File, expr: &'a Expr, steps: usize) -> Vec<String> {
        let (text, expr) = (file.text(), expr.unwrapped(file.text()));
        let Some(steps) = steps.checked_sub(1) else { return self.unknown() };
        let inner = |expr: &'a Expr| self.texts(file, expr, steps);
        let texts = match (&expr.kind, self.spot.vars) {
            (ExprKind::Literal, _) if &text[expr.span] != "null" => vec![text[expr.span].to_owned()],
            (ExprKind::Template(_), _) => {
                let pieces = Atoms::of_string(text, expr).map(|it| it.pieces()).unwrap_or_default();
                joined(&pieces, |hole| hole.map_or_else(|| self.unknown(), inner))
            }
            (ExprKind::Variable, Some(vars)) if file.name == self.spot.file.name => {
                self.var(vars, &text[expr.span], steps)
            }
            // A condition that tests a branch may keep its bad values out.
            (ExprKind::Operation { operator: "?", operands }, _) => {
                let is_tested =
                    |branch: &Expr| !branch.is_constant() && operands[0].any(&|it| text[it.span] == text[branch.span]);
                operands[1..].iter().filter(|it| !is_tested(it)).flat_map(inner).collect()
            }
            (ExprKind::Call { name, arguments, .. }, _) if name == "tostring" => {
                arguments.iter().flat_map(inner).collect()
            }
            _ => match (name_in("var", expr, text), local_value(self.walk.context.index, file, expr)) {
                (Some(name), _) => {
                    let constants = self.walk.givens.of(name).iter().filter(|it| it.expr.is_constant());
                    constants.flat_map(|it| it.value().spelling()).collect()
                }
                (_, Some((local, value))) => self.texts(local.file, value, steps),
                _ => Vec::new(),
            },
        };
        if texts.is_empty() { self.unknown() } else { texts }
    }

    fn var(&self, vars: &'a Expr, name: &str, steps: usize) -> Vec<String> {
        let entry = self.entry(self.spot.owner.file, vars, name, steps);
        entry.map_or_else(|| self.unknown(), |(file, value)| self.texts(file, value, steps))
    }

    fn entry(&self, file: &'a File, vars: &'a Expr, name: &str, steps: usize) -> Option<(&'a File, &'a Expr)> {
        let (text, vars, steps) = (file.text(), vars.unwrapped(file.text()), steps.checked_sub(1)?);
        match (&vars.kind, vars.as_call("merge")) {
            (ExprKind::Object(entries), _) => {
                entries.iter().rfind(|(key, _)| key.as_key(text).is_some_and(|it| it == name)).map(|it| (file, &it.1))
            }
            (_, Some(parts)) => parts.iter().rev().find_map(|part| self.entry(file, part, name, steps)),
            _ => {
                let (local, value) = local_value(self.walk.context.index, file, vars)?;
                self.entry(local.file, value, name, steps)
            }
        }
    }
}

/// Each way to fill the holes.
fn joined<'a>(pieces: &[Piece<'a>], mut fill: impl FnMut(Option<&'a Expr>) -> Vec<String>) -> Vec<String> {
    pieces.iter().fold(vec![String::new()], |starts, piece| {
        let ends = match piece {
            Piece::Text(text) => vec![text.clone()],
            Piece::Hole(hole) => fill(*hole),
        };
        starts.iter().flat_map(|start| ends.iter().map(move |end| format!("{start}{end}"))).take(MAX_TEXTS).collect()
    })
}
