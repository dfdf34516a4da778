//! Holds one value against the shape that it should have.

use foldhash::HashSet;

use super::schema::Shape;
use crate::eval::Type;

/// What the code shows of a value.
pub(super) enum Found<'f> {
    /// A number or bool, with its spelling if it is a literal.
    Primitive(Type, Option<&'f str>),
    /// A string's text, without its holes if it has any.
    Text {
        text: &'f str,
        has_holes: bool,
    },
    /// A string with holes, which a known value keeps from being the number or bool that is wanted.
    Misfilled,
    List,
    /// The keys that are spelled out.
    Object(Vec<&'f str>),
    /// `null`, which fits everywhere, or a value of unknown type.
    Unknown,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Verdict {
    Fits,
    Mend(Mend),
    /// It is wrong, and only its author knows what was meant. With the next step.
    Unclear(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mend {
    /// A value becomes the only item of a list.
    Wrap,
    /// A string becomes the number or bool that it spells.
    Unquote,
    /// A number or bool becomes a string.
    Quote,
}

impl Found<'_> {
    pub fn noun(&self) -> &'static str {
        match self {
            Found::Primitive(Type::Bool, _) => "a bool",
            Found::Primitive(..) => "a number",
            Found::Text { .. } | Found::Misfilled => "a string",
            Found::List => "an array",
            Found::Object(_) => "an object",
            Found::Unknown => "a value",
        }
    }

    pub fn judge(&self, shape: &Shape) -> Verdict {
        let by_hand = || Verdict::Unclear(format!("write it as {}", shape.noun()));
        match (self, shape) {
            (Found::Primitive(Type::Number, Some(spelling)), Shape::Integer)
                if spelling.parse::<f64>().is_ok_and(|number| number.fract() != 0.0) =>
            {
                by_hand()
            }
            (Found::Unknown, _)
            | (Found::Primitive(Type::Number, _), Shape::Integer)
            | (Found::Primitive(Type::Bool, _), Shape::Bool)
            | (Found::Text { .. }, Shape::Text)
            | (Found::List, Shape::List(_))
            | (Found::Object(_), Shape::Object(..) | Shape::Map) => Verdict::Fits,
            (Found::Misfilled, _) => {
                Verdict::Unclear(format!("a known value that fills it is not {}; correct that first", shape.noun()))
            }
            (Found::Primitive(..), Shape::Text) => Verdict::Mend(Mend::Quote),
            (Found::Text { text, has_holes }, Shape::Integer | Shape::Bool) if spells(text, *has_holes, shape) => {
                Verdict::Mend(Mend::Unquote)
            }
            // "npm start" may be one argument or two.
            (Found::Text { text, has_holes }, Shape::List(Shape::Text)) => {
                let is_one_word = !has_holes && !text.is_empty() && !text.contains([' ', '\t', '\n', ',', '[']);
                if is_one_word { Verdict::Mend(Mend::Wrap) } else { by_hand() }
            }
            (Found::Primitive(Type::Number, _), Shape::List(Shape::Integer)) => Verdict::Mend(Mend::Wrap),
            (Found::Object(keys), Shape::List(item @ Shape::Object(required, fields))) => {
                // The provider would take `[{ "PORT": "80" }]` for an environment, and ignore it.
                let distinct: HashSet<_> = keys.iter().map(|key| key.to_ascii_lowercase()).collect();
                let is_one_item = distinct.len() == keys.len()
                    && keys.iter().any(|key| item.field(Some(key)).is_some())
                    && fields[..*required].iter().all(|(name, _)| distinct.contains(&name.to_ascii_lowercase()));
                let names: Vec<_> = fields[..2].iter().map(|(name, _)| format!("`{name}`")).collect();
                let help = format!("write it as an array of objects, with keys such as {}", names.join(" and "));
                if is_one_item { Verdict::Mend(Mend::Wrap) } else { Verdict::Unclear(help) }
            }
            _ => by_hand(),
        }
    }
}

pub(super) fn spells(text: &str, has_holes: bool, shape: &Shape) -> bool {
    match (shape, has_holes) {
        (Shape::Bool, true) => text.is_empty(),
        (Shape::Bool, false) => matches!(text, "true" | "false"),
        (_, true) => text.bytes().all(|byte| byte.is_ascii_digit()),
        (_, false) => text.parse::<i32>().is_ok_and(|number| number.to_string() == text),
    }
}
