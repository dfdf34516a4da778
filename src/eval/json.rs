//! Values to and from JSON text.

use std::fmt::Write;

use super::number::Number;
use super::value::Gathering;
use super::{Op, Value};
use crate::syntax::json::{self, HOLE, Json, Kind};

/// What a string says as JSON. Where a part of it is not known, that part is taken to be text
/// inside quotes, and one value outside them. `None` unless it is JSON.
pub(crate) fn decode(string: &Value) -> Option<Value> {
    let pieces = if *string.op() == Op::Join { string.parts() } else { std::slice::from_ref(string) };
    let holes: Vec<_> = pieces.iter().filter(|piece| piece.as_text().is_none()).cloned().collect();
    let hole = HOLE.to_string();
    let text: String = pieces.iter().map(|piece| piece.as_text().unwrap_or(&hole)).collect();
    let document = json::read(&text)
        .ok()
        .filter(|document| document.splice.is_none() && text.matches(HOLE).count() == holes.len())?;
    value(&document.root, &text, &mut holes.into_iter())
}

fn value(json: &Json, text: &str, holes: &mut impl Iterator<Item = Value>) -> Option<Value> {
    let mut filled = |pieces: Vec<&str>| {
        let after_hole = pieces[1..].iter().flat_map(|piece| holes.next().into_iter().chain([Value::text(piece)]));
        Value::join([Value::text(pieces[0])].into_iter().chain(after_hole).collect())
    };
    Some(match (&json.kind, &text[json.span]) {
        (Kind::Literal, "null") => Value::null(),
        (Kind::Literal, word @ ("true" | "false")) => Value::bool(word == "true"),
        (Kind::Literal, digits) => Value::number(Number::parse(digits)?),
        (Kind::String(pieces), _) => filled(pieces.iter().map(String::as_str).collect()),
        (Kind::Bare, written) => Value::call("jsondecode", vec![filled(written.split(HOLE).collect())]),
        (Kind::Array(items), _) => {
            Value::tuple(items.iter().map(|item| value(item, text, holes)).collect::<Option<Vec<_>>>()?)
        }
        (Kind::Object(entries), _) => {
            let triples = entries
                .iter()
                .map(|(key, item)| Some([Value::bool(true), value(key, text, holes)?, value(item, text, holes)?]));
            Value::gather(Gathering::Literal, triples.collect::<Option<Vec<_>>>()?.concat())
        }
    })
}

impl Value {
    /// Without the types that JSON does not keep.
    pub fn as_json(&self) -> Value {
        match self.op() {
            Op::Null(_) => Value::null(),
            Op::Tuple | Op::List(_) | Op::Set(_) => Value::tuple(self.parts().iter().map(Value::as_json)),
            Op::Object(_) | Op::Map(..) => Value::object(self.fields().map(|(name, value)| (name, value.as_json()))),
            _ => self.clone(),
        }
    }
}

/// As `jsonencode` writes a value that is known.
pub(super) fn encode(value: &Value, out: &mut String) {
    let (open, close) = match value.op() {
        Op::Text(text) => return string(text, out),
        Op::Number(number) => return out.push_str(number.as_str()),
        Op::Bool(truth) => return out.push_str(&truth.to_string()),
        Op::Null(_) => return out.push_str("null"),
        _ => {
            if value.names().is_some() {
                ('{', '}')
            } else {
                ('[', ']')
            }
        }
    };
    out.push(open);
    for (at, part) in value.parts().iter().enumerate() {
        out.extend((at > 0).then_some(','));
        if let Some(names) = value.names() {
            string(&names[at], out);
            out.push(':');
        }
        encode(part, out);
    }
    out.push(close);
}

/// The engines also escape what could end a script in a web page.
fn string(text: &str, out: &mut String) {
    for character in serde_json::Value::from(text).to_string().chars() {
        match character {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => drop(write!(out, "\\u{:04x}", u32::from(character))),
            _ => out.push(character),
        }
    }
}
