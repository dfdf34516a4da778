//! Finds the type that takes a set of values without converting or dropping any part of them.

use crate::edit::inputs::{KeyOrder, outline};
use crate::edit::object_key;
use crate::eval::{Field, Op, Type, Value};

/// A deeper type helps no reader.
const MAX_DEPTH: usize = 8;

/// `hint` fills in what the values leave open. What both leave open is `any`.
pub(super) fn unify(values: &[&Value], hint: &Type, order: &KeyOrder) -> Option<Type> {
    at_depth(values, hint, 0).map(|kind| ordered(&kind, order))
}

/// Whether a part of the value shows no type.
pub(super) fn is_unread(value: &Value) -> bool {
    if is_spelled_out(value) {
        value.parts().iter().any(is_unread)
    } else {
        !value.is_null() && outline(value) == Type::Any
    }
}

/// Whether its elements are listed, and show more than its type does.
fn is_spelled_out(value: &Value) -> bool {
    value.is_listed() && !matches!(value.op(), Op::Set(_))
}

fn at_depth(values: &[&Value], hint: &Type, depth: usize) -> Option<Type> {
    let values: Vec<_> = values.iter().copied().filter(|value| outline(value) != Type::Any).collect();
    if let Some(whole) = values
        .iter()
        .filter(|value| !is_spelled_out(value))
        .min_by_key(|value| value.is_known())
        .map(|value| outline(value))
    {
        return values.iter().all(|value| is_exactly(value, &whole)).then_some(whole);
    }
    let Some(first) = values.first() else { return Some(hint.clone()) };
    if depth == MAX_DEPTH || values.iter().any(|value| outline(value) != outline(first)) {
        return None;
    }
    let parts: Vec<_> = values.iter().flat_map(|value| value.parts()).collect();
    let element = at_depth(&parts, hint.element(), depth + 1);
    let Some(names) = first.names() else { return element.map(Type::list) };
    element.map(Type::map).or_else(|| {
        let field = |(name, _): (&str, _)| {
            let values: Vec<_> = values.iter().map(|value| value.get(name)).collect::<Option<_>>()?;
            let kind = at_depth(&values, &Type::Any, depth + 1).filter(|_| object_key(name) == name)?;
            Some(Field { name: name.into(), kind, default: None })
        };
        let fields = first.fields().map(field).collect::<Option<_>>().map(Type::Object);
        fields.filter(|_| values.iter().all(|value| value.parts().len() == names.len()))
    })
}

fn is_exactly(value: &Value, kind: &Type) -> bool {
    match (outline(value), kind) {
        (own, _) if own.is_open() || kind.is_open() => true,
        (own, _) if !is_spelled_out(value) => {
            ordered(&own, &KeyOrder::default()) == ordered(kind, &KeyOrder::default())
        }
        (Type::List(_), Type::List(element)) | (Type::Map(_), Type::Map(element)) => {
            value.parts().iter().all(|part| is_exactly(part, element))
        }
        // A set would sort a list, and drop what repeats.
        (Type::List(_), Type::Set(_)) => value.parts().is_empty(),
        (Type::Map(_), Type::Object(fields)) => {
            value.parts().len() == fields.len()
                && fields.iter().all(|field| value.get(&field.name).is_some_and(|part| is_exactly(part, &field.kind)))
        }
        _ => false,
    }
}

/// With its attributes as the author has them, and otherwise by name.
fn ordered(kind: &Type, order: &KeyOrder) -> Type {
    match kind {
        Type::List(element) => Type::list(ordered(element, order)),
        Type::Set(element) => Type::set(ordered(element, order)),
        Type::Map(element) => Type::map(ordered(element, order)),
        Type::Object(fields) => {
            let mut fields: Vec<_> =
                fields.iter().map(|field| Field { kind: ordered(&field.kind, order), ..field.clone() }).collect();
            fields.sort_by_key(|field| (order.rank(&field.name), field.name.clone()));
            Type::Object(fields.into())
        }
        _ => kind.clone(),
    }
}
