//! Type constraints, to and from their written form.

use std::fmt;

use crate::syntax::{Expr, ExprKind};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    /// Also stands for a part of a type that is not known yet.
    Any,
    String,
    Number,
    Bool,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Tuple(Vec<Type>),
    Object(Vec<Field>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Field {
    pub name: String,
    pub kind: Type,
    pub is_optional: bool,
}

impl Type {
    pub fn list(element: Type) -> Type {
        Type::List(Box::new(element))
    }

    pub fn map(element: Type) -> Type {
        Type::Map(Box::new(element))
    }

    /// Reads a `type` argument. What is no type reads as `any`.
    pub fn parse(expr: &Expr, text: &str) -> Type {
        let expr = expr.bare();
        let ExprKind::Call { name, arguments, .. } = &expr.kind else {
            return match expr.keyword(text) {
                "string" => Type::String,
                "number" => Type::Number,
                "bool" => Type::Bool,
                "list" => Type::list(Type::Any),
                "map" => Type::map(Type::Any),
                _ => Type::Any,
            };
        };
        let Some(inner) = arguments.first() else { return Type::Any };
        let field = |(name, kind): &(Expr, Expr)| Field {
            name: name.keyword(text).to_owned(),
            kind: Type::parse(kind, text),
            is_optional: kind.as_call("optional").is_some(),
        };
        match (name.as_str(), &inner.kind) {
            ("optional", _) => Type::parse(inner, text),
            ("list", _) => Type::list(Type::parse(inner, text)),
            ("set", _) => Type::Set(Box::new(Type::parse(inner, text))),
            ("map", _) => Type::map(Type::parse(inner, text)),
            ("tuple", ExprKind::Tuple(items)) => Type::Tuple(items.iter().map(|it| Type::parse(it, text)).collect()),
            ("object", ExprKind::Object(fields)) => Type::Object(fields.iter().map(field).collect()),
            _ => Type::Any,
        }
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Type::String | Type::Number | Type::Bool)
    }

    pub fn is_collection(&self) -> bool {
        !self.is_primitive() && *self != Type::Any
    }

    /// The type of a list's, set's or map's elements.
    pub fn element(&self) -> &Type {
        match self {
            Type::List(element) | Type::Set(element) | Type::Map(element) => element,
            _ => &Type::Any,
        }
    }

    pub fn has_any(&self) -> bool {
        match self {
            Type::Tuple(items) => items.iter().any(Type::has_any),
            Type::Object(fields) => fields.iter().any(|field| field.kind.has_any()),
            _ => *self == Type::Any || (self.is_collection() && self.element().has_any()),
        }
    }

    pub fn has_object(&self) -> bool {
        match self {
            Type::Tuple(items) => items.iter().any(Type::has_object),
            _ => matches!(self, Type::Object(_)) || (self.is_collection() && self.element().has_object()),
        }
    }

    /// What a value of this type is called in a sentence.
    pub fn noun(&self) -> &'static str {
        match self {
            Type::Any => "a value",
            Type::String => "a string",
            Type::Number => "a number",
            Type::Bool => "a bool",
            Type::List(_) | Type::Set(_) | Type::Tuple(_) => "a list",
            Type::Map(_) | Type::Object(_) => "a map",
        }
    }
}

/// On one line, or with `{:#}` one attribute to a line, not indented. No attribute is optional.
impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let is_tall = out.alternate();
        let inner = |kind: &Type| if is_tall { format!("{kind:#}") } else { kind.to_string() };
        match self {
            Type::Any => out.write_str("any"),
            Type::String => out.write_str("string"),
            Type::Number => out.write_str("number"),
            Type::Bool => out.write_str("bool"),
            Type::List(element) => write!(out, "list({})", inner(element)),
            Type::Set(element) => write!(out, "set({})", inner(element)),
            Type::Map(element) => write!(out, "map({})", inner(element)),
            Type::Tuple(items) => write!(out, "tuple([{}])", items.iter().map(inner).collect::<Vec<_>>().join(", ")),
            Type::Object(fields) => {
                let fields: Vec<_> = fields.iter().map(|it| format!("{} = {}", it.name, inner(&it.kind))).collect();
                match is_tall {
                    _ if fields.is_empty() => out.write_str("object({})"),
                    true => write!(out, "object({{\n{}\n}})", fields.join("\n")),
                    false => write!(out, "object({{ {} }})", fields.join(", ")),
                }
            }
        }
    }
}
