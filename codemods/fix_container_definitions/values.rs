//! Goes through the values of a document, be it JSON text or what `jsonencode` is given.

use super::holes;
use super::judge::{Found, Mend, Verdict};
use super::schema::Shape;
use super::spot::Spot;
use super::walk::{Judged, Walk};
use crate::edit::local_value;
use crate::edit::templates::json::{self, Node, constant};
use crate::edit::templates::{Atoms, Piece};
use crate::eval::Type;
use crate::model::{Address, Declaration, Kind};
use crate::syntax::{Expr, ExprKind, File, Step};
use crate::text::{Edit, Span};

impl<'a> Walk<'a, '_> {
    pub fn json(&mut self, spot: &Spot<'a>, value: &Node<'a>) {
        let (span, text) = (value.span, literal_text(&value.kind));
        let found = match &value.kind {
            json::Kind::Literal(spelling) => literal(spelling),
            // Without its quotes, "\u0031" would be no number.
            json::Kind::String(_, inside) if spot.file.text()[*inside].contains("\\u") => {
                Found::Text { text: &spot.file.text()[*inside], has_holes: false }
            }
            json::Kind::String(pieces, inside) => {
                let found = Found::Text { text: &text, has_holes: constant(pieces).is_none() };
                holes::checked(self.context, spot, found, |module| {
                    holes::of_json(module, spot, pieces, &spot.file.text()[*inside])
                })
            }
            json::Kind::Array(_) => Found::List,
            json::Kind::Object(entries) => Found::Object(entries.iter().filter_map(|(key, _)| constant(key)).collect()),
            json::Kind::Bare(pieces) => match pieces.as_slice() {
                [Piece::Hole(Some(hole))] => self.hole(spot, hole),
                _ => Found::Unknown,
            },
        };
        let edits = |mend| match (mend, &value.kind) {
            (Mend::Unquote, json::Kind::String(_, inside)) => around(span, *inside, "", ""),
            (Mend::Quote, _) => around(span, span, spot.quote, spot.quote),
            _ => around(span, span, "[", "]"),
        };
        let Some(spot) = self.judge(spot, span, &found, edits) else { return };
        match &value.kind {
            json::Kind::Array(items) => {
                spot.item().into_iter().for_each(|spot| items.iter().for_each(|item| self.json(&spot, item)));
            }
            json::Kind::Object(entries) => {
                for (key, value) in entries {
                    spot.entry(constant(key)).into_iter().for_each(|spot| self.json(&spot, value));
                }
            }
            _ => {}
        }
    }

    /// A hole outside quotes, which writes a number, a bool or more JSON text.
    fn hole(&mut self, spot: &Spot<'a>, hole: &'a Expr<'a>) -> Found<'a> {
        let (owner, name) = (spot.owner.file, &spot.file.text()[hole.span]);
        let hole_type = match (spot.vars.map(|expr| expr.bare().kind), hole.kind) {
            (Some(ExprKind::Object(vars)), ExprKind::Variable) => {
                let var = vars.iter().rfind(|(key, _)| key.as_key(owner.text()).is_some_and(|key| key == name));
                var.and_then(|(_, value)| {
                    // Outside quotes, "80" writes a number.
                    let spelled = value.as_string(owner.text()).filter(|text| text.parse::<i32>().is_ok());
                    spelled.map(|_| Type::Number).or_else(|| self.type_in_use(owner, value))
                })
            }
            _ => self.type_at(spot, hole),
        };
        match (hole_type, spot.shape) {
            (Some(primitive @ (Type::Number | Type::Bool)), _) => return Found::Primitive(primitive, None),
            (_, Shape::List(_) | Shape::Object(..) | Shape::Map) => self.text(spot, hole),
            _ => {}
        }
        Found::Unknown
    }

    /// In a template, a name means one of its vars and nothing of the module.
    fn type_at(&self, spot: &Spot<'a>, expr: &'a Expr<'a>) -> Option<Type> {
        let is_in_scope = spot.vars.is_none() || !expr.any(&|expr| matches!(expr.kind, ExprKind::Variable));
        self.type_in_use(spot.file, expr).filter(|_| is_in_scope)
    }

    /// A variable with no type is taken to be like its default, in a module that nothing calls.
    fn type_in_use(&self, file: &'a File, expr: &'a Expr<'a>) -> Option<Type> {
        let (index, text) = (self.context.index, file.text());
        self.context.evaluator.primitive_type(file, expr).or_else(|| {
            let ("var", [Step::Attribute(name)]) = expr.unwrapped(text).as_path(text)? else { return None };
            let [variable] = index.declarations_of(Address::untyped(Kind::Variable, &text[*name])) else { return None };
            let default = variable
                .value("default")
                .filter(|expr| variable.value("type").is_none() && !is_blank(variable, expr))?;
            self.context
                .evaluator
                .primitive_type(variable.file, default)
                .filter(|_| self.context.model.surroundings().callers.is_empty())
        })
    }

    /// An expression that `jsonencode` encodes.
    pub fn value(&mut self, spot: &Spot<'a>, whole: &'a Expr<'a>) {
        let (text, expr) = (spot.file.text(), whole.unwrapped(spot.file.text()));
        let keys: Vec<_> = match expr.kind {
            ExprKind::Object(entries) => entries.iter().map(|(key, _)| key.as_key(text)).collect(),
            _ => Vec::new(),
        };
        let pieces = Atoms::of_string(text, expr).map(|atoms| atoms.pieces()).unwrap_or_default();
        let (string, content) = (expr.as_string(text), text_of(&pieces));
        let found = match (expr.kind, self.type_at(spot, expr)) {
            (ExprKind::Literal, _) => literal(&text[expr.span]),
            (ExprKind::Tuple(_), _) => Found::List,
            (ExprKind::Object(_), _) => Found::Object(keys.iter().flatten().map(String::as_str).collect()),
            (_, Some(Type::String)) => Found::Text { text: &content, has_holes: string.is_none() },
            (_, Some(primitive)) => Found::Primitive(primitive, None),
            (_, None) => return self.computed(spot, expr),
        };
        let found = holes::checked(self.context, spot, found, |module| holes::of_code(module, spot, expr));
        // Comments may stand between the value and the `"${ }"` around it.
        let span = if spot.file.comments_in(whole.span).is_empty() { whole.span } else { expr.span };
        let edits = |mend| match (mend, expr.kind, &string) {
            (Mend::Wrap, ..) => around(expr.span, expr.span, "[", "]"),
            (Mend::Quote, ExprKind::Literal, _) => around(span, expr.span, "\"", "\""),
            (Mend::Quote, ..) => around(span, expr.span, "tostring(", ")"),
            (Mend::Unquote, _, Some(string)) => vec![Edit::new(span, string)],
            (Mend::Unquote, ..) if matches!(spot.shape, Shape::Bool) => around(span, expr.span, "tobool(", ")"),
            (Mend::Unquote, ..) => around(span, expr.span, "tonumber(", ")"),
        };
        let Some(spot) = self.judge(spot, expr.span, &found, edits) else { return };
        match expr.kind {
            ExprKind::Tuple(items) => {
                spot.item().into_iter().for_each(|spot| items.iter().for_each(|item| self.value(&spot, item)));
            }
            ExprKind::Object(entries) => {
                for (key, (_, value)) in keys.iter().zip(entries) {
                    spot.entry(key.as_deref()).into_iter().for_each(|spot| self.value(&spot, value));
                }
            }
            _ => {}
        }
    }

    /// Goes on into the parts of an expression that are sure to end up in its value.
    fn computed(&mut self, spot: &Spot<'a>, expr: &'a Expr<'a>) {
        match (expr.kind, spot.shape) {
            (_, Shape::Integer | Shape::Bool | Shape::Text) => {}
            (ExprKind::Operation { operator: "?", operands }, _) => {
                let spot = Spot { is_unified: true, ..spot.clone() };
                operands[1..].iter().for_each(|branch| self.value(&spot, branch));
            }
            (ExprKind::For(each), _) if each.key.is_none() => {
                spot.item().into_iter().for_each(|spot| self.value(&spot, &each.value));
            }
            (ExprKind::Call { name, arguments, expands_last: false }, shape) => match (name, shape, arguments) {
                ("concat", Shape::List(_), lists) => lists.iter().for_each(|list| self.value(spot, list)),
                ("merge", Shape::Object(..) | Shape::Map, [.., last]) => self.value(spot, last),
                ("jsondecode", _, [text]) => self.text(spot, text),
                _ => {}
            },
            _ => {
                if let Some((local, value)) = local_value(self.context.index, spot.file, expr)
                    && let Some(spot) = self.hop(spot, expr, local)
                {
                    self.value(&spot, value);
                }
            }
        }
    }

    /// Records the verdict, and gives the spot at which the value's parts are to be judged.
    fn judge(
        &mut self,
        spot: &Spot<'a>,
        span: Span,
        found: &Found,
        edits: impl Fn(Mend) -> Vec<Edit>,
    ) -> Option<Spot<'a>> {
        let verdict = match found.judge(spot.shape) {
            Verdict::Mend(Mend::Quote) if spot.is_unified => Verdict::Fits,
            verdict => verdict,
        };
        let (edits, inner) = match verdict {
            Verdict::Fits => (Vec::new(), Some(spot.clone())),
            Verdict::Mend(mend) => (edits(mend), spot.item()),
            Verdict::Unclear(_) => (Vec::new(), None),
        };
        let mut judged = Judged { spot: spot.clone(), span, found: found.noun(), verdict, edits, tasks: Vec::new() };
        if let Some(earlier) = self.values.remove(&(&spot.file.name, span)) {
            let agrees = earlier.verdict == judged.verdict && earlier.spot.holder == spot.holder;
            let tasks = earlier.tasks.clone();
            judged = Judged { tasks, ..if earlier.verdict == Verdict::Fits { judged } else { earlier } };
            if !agrees && matches!(judged.verdict, Verdict::Mend(_)) {
                judged.verdict = Verdict::Unclear("another use needs it as it is; give this use a copy".to_owned());
            }
        }
        judged.tasks.push(spot.task);
        self.values.insert((&spot.file.name, span), judged);
        inner
    }
}

fn literal(spelling: &str) -> Found<'_> {
    match spelling {
        "null" => Found::Unknown,
        "true" | "false" => Found::Primitive(Type::Bool, Some(spelling)),
        _ => Found::Primitive(Type::Number, Some(spelling)),
    }
}

fn literal_text(kind: &json::Kind) -> String {
    if let json::Kind::String(pieces, _) = kind { text_of(pieces) } else { String::new() }
}

fn text_of(pieces: &[Piece]) -> String {
    pieces.iter().filter_map(|piece| if let Piece::Text(text) = piece { Some(text.as_str()) } else { None }).collect()
}

/// Replaces what `outer` has before and after `inner`.
fn around(outer: Span, inner: Span, before: &str, after: &str) -> Vec<Edit> {
    vec![Edit::new(Span::new(outer.start, inner.start), before), Edit::new(Span::new(inner.end, outer.end), after)]
}

/// Older code writes `""` for a default that is never used.
fn is_blank(variable: &Declaration, default: &Expr) -> bool {
    default.as_string(variable.file.text()).is_some_and(|text| text.is_empty())
}
