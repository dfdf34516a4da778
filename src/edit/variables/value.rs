//! What the code alone tells of an expression's value.

use super::Type;
use crate::syntax::{Expr, ExprKind, File, Part};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    Null,
    Bool(bool),
    /// As JSON spells it, with every digit kept.
    Number(String),
    Text(String),
    List(Vec<Value>),
    /// In source order. No key repeats.
    Object(Vec<(String, Value)>),
    /// Some value of this type.
    Of(Type),
}

impl Value {
    pub const UNKNOWN: Value = Value::Of(Type::Any);

    pub fn read(expr: &Expr, file: &File) -> Value {
        Value::read_with(expr, file, &mut |_| Value::UNKNOWN)
    }

    /// Asks `resolve` for each part that is a reference.
    pub fn read_with(expr: &Expr, file: &File, resolve: &mut dyn FnMut(&Expr) -> Value) -> Value {
        let text = file.text();
        let expr = expr.unwrapped(text);
        match (&expr.kind, &text[expr.span]) {
            (ExprKind::Literal, "null") => Value::Null,
            (ExprKind::Literal, word @ ("true" | "false")) => Value::Bool(word == "true"),
            (ExprKind::Literal, digits) => Value::number(digits).unwrap_or(Value::Of(Type::Number)),
            // JSON strings are seen as heredocs, and one that is all `${ }` has that value's type.
            (ExprKind::Template(parts), _) if !file.is_native() && !parts.iter().all(is_text) => Value::UNKNOWN,
            (ExprKind::Template(_), _) => expr.as_string(text).map_or(Value::Of(Type::String), Value::Text),
            (ExprKind::Tuple(items), _) => {
                Value::List(items.iter().map(|item| Value::read_with(item, file, resolve)).collect())
            }
            (ExprKind::Object(pairs), _) => {
                let mut entries = Vec::<(String, Value)>::new();
                for (key, value) in pairs {
                    let Some(key) = key_of(key, text) else { return Value::UNKNOWN };
                    entries.retain(|(earlier, _)| *earlier != key);
                    entries.push((key, Value::read_with(value, file, resolve)));
                }
                Value::Object(entries)
            }
            (ExprKind::Traversal(..), _) => resolve(expr),
            _ => Value::UNKNOWN,
        }
    }

    /// A decimal number in any spelling that the engines take, such as `07`, `+1` or `.5`.
    pub fn number(written: &str) -> Option<Value> {
        let unsigned = written.strip_prefix(['-', '+']).unwrap_or(written);
        let (digits, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        written.parse::<f64>().ok().filter(|number| number.is_finite())?;
        let sign = if written.starts_with('-') { "-" } else { "" };
        let point = if fraction.is_empty() { "" } else { "." };
        Some(Value::Number(format!("{sign}{:0>1}{point}{fraction}{exponent}", whole.trim_start_matches('0'))))
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    /// What a primitive writes into a string.
    pub fn spelling(self) -> Option<String> {
        match self {
            Value::Text(text) | Value::Number(text) => Some(text),
            Value::Bool(value) => Some(value.to_string()),
            _ => None,
        }
    }

    /// The value's type, leaving the types of its parts open.
    pub fn outline(&self) -> Type {
        match self {
            Value::Null => Type::Any,
            Value::Bool(_) => Type::Bool,
            Value::Number(_) => Type::Number,
            Value::Text(_) => Type::String,
            Value::List(_) => Type::list(Type::Any),
            Value::Object(_) => Type::map(Type::Any),
            Value::Of(kind) => kind.clone(),
        }
    }

    pub fn parts(&self) -> Vec<&Value> {
        match self {
            Value::List(items) => items.iter().collect(),
            Value::Object(entries) => entries.iter().map(|(_, value)| value).collect(),
            _ => Vec::new(),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        let Value::Object(entries) = self else { return None };
        entries.iter().find(|(it, _)| it == key).map(|(_, value)| value)
    }

    /// Whether this value, or any inside it, passes the test.
    pub fn any(&self, test: &impl Fn(&Value) -> bool) -> bool {
        test(self) || self.parts().into_iter().any(|part| part.any(test))
    }
}

fn is_text(part: &Part) -> bool {
    matches!(part, Part::Text(_))
}

fn key_of(key: &Expr, text: &str) -> Option<String> {
    let written = &text[key.span];
    let is_plain =
        matches!(written, "true" | "false") || written.parse::<u64>().is_ok_and(|it| it.to_string() == written);
    key.as_key(text).or_else(|| is_plain.then(|| written.to_owned()))
}

#[test]
fn numbers_are_spelled_as_json_takes_them() {
    let cases = [("07", "7"), ("+1", "1"), ("-.5", "-0.5"), ("5.", "5"), ("0", "0"), ("1.50e+3", "1.50e+3")];
    for (written, json) in cases {
        assert_eq!(Value::number(written), Some(Value::Number(json.to_owned())));
    }
    for written in ["", " 1", "inf", "NaN", "0x10", "1e", "--1", "\"1\""] {
        assert_eq!(Value::number(written), None, "{written}");
    }
}
