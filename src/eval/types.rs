//! The engines' types, and the one type that several convert to.

use std::rc::Rc;

use compact_str::CompactString;

use super::Value;
use crate::model::providers::Takes;
use crate::model::{Address, Index};
use crate::syntax::{Expr, ExprKind};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    /// Some type that the code does not show.
    Unknown,
    /// The constraint that takes anything, and the type of a bare `null`.
    Any,
    String,
    Number,
    Bool,
    List(Rc<Type>),
    Set(Rc<Type>),
    Map(Rc<Type>),
    Tuple(Rc<[Type]>),
    /// In name order.
    Object(Rc<[Field]>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Field {
    pub name: CompactString,
    pub kind: Type,
    /// Set if the attribute is optional, if only to `null`.
    pub default: Option<Value>,
}

pub(super) enum Unified {
    To(Type),
    Impossible,
    Unsure,
}

impl Type {
    pub fn list(element: Type) -> Type {
        Type::List(element.into())
    }

    pub fn set(element: Type) -> Type {
        Type::Set(element.into())
    }

    pub fn map(element: Type) -> Type {
        Type::Map(element.into())
    }

    pub fn object(fields: impl IntoIterator<Item = Field>) -> Type {
        let mut fields = Vec::from_iter(fields);
        fields.sort_by(|left, right| left.name.cmp(&right.name));
        Type::Object(fields.into())
    }

    /// A constraint that changes nothing for a provider that takes this.
    pub fn taken(takes: Takes) -> Type {
        match takes {
            Takes::Text => Type::String,
            Takes::Number => Type::Number,
            Takes::Flag => Type::Bool,
            Takes::Texts => Type::list(Type::String),
            Takes::Tags => Type::map(Type::String),
        }
    }

    /// Reads a `type` argument. What is no type reads as `any`.
    pub fn parse<'a>(expr: &'a Expr<'a>, text: &str, evaluate: &dyn Fn(&'a Expr<'a>) -> Value) -> Type {
        let (expr, parse) = (expr.bare(), |inner| Type::parse(inner, text, evaluate));
        let ExprKind::Call { name, arguments, .. } = expr.kind else {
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
        let field = |(name, kind): &'a (Expr, Expr)| Field {
            name: name.keyword(text).into(),
            kind: Type::parse(kind, text, evaluate),
            default: kind.as_call("optional").map(|arguments| arguments.get(1).map_or_else(Value::null, evaluate)),
        };
        match (name, inner.kind) {
            ("optional", _) => parse(inner),
            ("list", _) => Type::list(parse(inner)),
            ("set", _) => Type::set(parse(inner)),
            ("map", _) => Type::map(parse(inner)),
            ("tuple", ExprKind::Tuple(items)) => Type::Tuple(items.iter().map(parse).collect()),
            ("object", ExprKind::Object(fields)) => Type::object(fields.iter().map(field)),
            _ => Type::Any,
        }
    }

    /// A variable's `type`, if it has one, with `null` for the default of each optional attribute.
    pub fn declared<'a>(index: &Index<'a>, variable: Address<'a>) -> Option<Type> {
        index.argument(variable, "type").map(|(file, kind)| Type::parse(kind, file.text(), &|_| Value::null()))
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Type::String | Type::Number | Type::Bool)
    }

    /// Whether it may stand for any type.
    pub fn is_open(&self) -> bool {
        matches!(self, Type::Any | Type::Unknown)
    }

    pub fn is_collection(&self) -> bool {
        !self.is_primitive() && !self.is_open()
    }

    pub fn has_any(&self) -> bool {
        self.any(&Type::is_open)
    }

    pub fn has_object(&self) -> bool {
        self.any(&|part| matches!(part, Type::Object(_)))
    }

    /// The type of a list's, set's or map's elements.
    pub fn element(&self) -> &Type {
        match self {
            Type::List(element) | Type::Set(element) | Type::Map(element) => element,
            _ => &Type::Any,
        }
    }

    /// The types directly inside this one.
    pub fn parts(&self) -> Vec<&Type> {
        match self {
            Type::List(element) | Type::Set(element) | Type::Map(element) => vec![element],
            Type::Tuple(items) => items.iter().collect(),
            Type::Object(fields) => fields.iter().map(|field| &field.kind).collect(),
            _ => Vec::new(),
        }
    }

    /// Whether this type, or any inside it, passes the test.
    pub fn any(&self, test: &impl Fn(&Type) -> bool) -> bool {
        test(self) || self.parts().into_iter().any(|part| part.any(test))
    }

    /// The type of what meets this constraint, with `open` where that is `any`.
    pub(super) fn settled(&self, open: &Type) -> Type {
        match self {
            Type::Any => open.clone(),
            Type::List(element) => Type::list(element.settled(open)),
            Type::Set(element) => Type::set(element.settled(open)),
            Type::Map(element) => Type::map(element.settled(open)),
            Type::Tuple(items) => Type::Tuple(items.iter().map(|item| item.settled(open)).collect()),
            Type::Object(fields) => Type::Object(
                fields
                    .iter()
                    .map(|field| Field { name: field.name.clone(), kind: field.kind.settled(open), default: None })
                    .collect(),
            ),
            _ => self.clone(),
        }
    }

    /// Whether converting a value of this type to the constraint is sure to leave it as it is.
    pub fn meets(&self, constraint: &Type) -> bool {
        match (self, constraint) {
            (_, Type::Any | Type::Unknown) => true,
            (Type::List(ours), Type::List(theirs))
            | (Type::Set(ours), Type::Set(theirs))
            | (Type::Map(ours), Type::Map(theirs)) => ours.meets(theirs),
            (Type::Tuple(ours), Type::Tuple(theirs)) => {
                ours.len() == theirs.len() && ours.iter().zip(theirs.iter()).all(|(ours, theirs)| ours.meets(theirs))
            }
            (Type::Object(ours), Type::Object(theirs)) => {
                let meets = |(ours, theirs): (&Field, &Field)| {
                    ours.name == theirs.name
                        && ours.kind.meets(&theirs.kind)
                        && theirs.default.as_ref().is_none_or(Value::is_null)
                };
                ours.len() == theirs.len() && ours.iter().zip(theirs.iter()).all(meets)
            }
            _ => self == constraint,
        }
    }

    /// The type of what a key picks from a value of this type.
    pub(super) fn at(&self, key: &Value) -> Type {
        match self {
            Type::List(element) | Type::Map(element) => Some(&**element),
            Type::Tuple(items) => key.as_position().and_then(|position| items.get(position)),
            Type::Object(fields) => {
                fields.iter().find(|field| key.as_text() == Some(&field.name)).map(|field| &field.kind)
            }
            _ => None,
        }
        .map_or(Type::Unknown, Type::clone)
    }

    pub(super) fn unify(types: &[&Type]) -> Unified {
        let Some(first) = types.first() else { return Unified::To(Type::Any) };
        let all = |test: fn(&Type) -> bool| types.iter().all(|kind| test(kind));
        let inner = |types: Vec<&Type>| match Type::unify(&types) {
            Unified::To(kind) => Some(kind),
            _ => None,
        };
        let parts: Vec<_> = types.iter().map(|kind| kind.parts()).collect();
        let column = |at: usize| inner(parts.iter().map(|row| row[at]).collect());
        let names = |kind: &Type| {
            if let Type::Object(fields) = kind {
                fields.iter().map(|field| field.name.clone()).collect()
            } else {
                Vec::new()
            }
        };
        let unified = match first {
            _ if types.len() == 1 => Some((*first).clone()),
            _ if !all(|kind| !kind.any(&|part| *part == Type::Unknown)) => {
                // An empty literal takes the type of the collection beside it, whatever that holds.
                let mut filled = types
                    .iter()
                    .filter(|kind| !matches!(kind, Type::Tuple(_) | Type::Object(_)) || !kind.parts().is_empty());
                match (filled.next(), filled.next()) {
                    (Some(only @ (Type::List(_) | Type::Set(_) | Type::Map(_))), None) => Some((*only).clone()),
                    _ => None,
                }
            }
            _ if types.iter().all(|kind| kind == first) => Some((*first).clone()),
            _ if all(|kind| kind.is_primitive() || *kind == Type::Any) => {
                let typed: Vec<_> = types.iter().filter(|kind| kind.is_primitive()).collect();
                match typed.iter().all(|kind| *kind == typed[0]) {
                    true => Some((*typed[0]).clone()),
                    false if types.contains(&&Type::String) => Some(Type::String),
                    false if typed.len() == types.len() => return Unified::Impossible,
                    false => None,
                }
            }
            _ if types.contains(&&Type::Any) => None,
            _ if !all(|kind| !kind.is_primitive()) => return Unified::Impossible,
            _ if all(|kind| matches!(kind, Type::Tuple(_))) && parts.iter().all(|row| row.len() == parts[0].len()) => {
                (0..parts[0].len()).map(column).collect::<Option<_>>().map(Type::Tuple)
            }
            Type::Object(fields)
                if all(|kind| matches!(kind, Type::Object(_)))
                    && types.iter().all(|kind| names(kind) == names(first)) =>
            {
                let field = |(at, field): (usize, &Field)| Some(Field { kind: column(at)?, ..field.clone() });
                fields.iter().enumerate().map(field).collect::<Option<_>>().map(Type::Object)
            }
            // A bare null among the elements leaves their type open in ways that differ by release.
            _ if parts.iter().flatten().any(|part| part.any(&|kind| *kind == Type::Any)) => None,
            _ if all(|kind| matches!(kind, Type::Tuple(_) | Type::List(_))) => inner(parts.concat()).map(Type::list),
            _ if all(|kind| matches!(kind, Type::Object(_) | Type::Map(_))) => inner(parts.concat()).map(Type::map),
            _ if all(|kind| matches!(kind, Type::Set(_)) || *kind == Type::Tuple([].into())) => {
                inner(parts.concat()).map(Type::set)
            }
            _ => None,
        };
        unified.map_or(Unified::Unsure, Unified::To)
    }
}
