//! Finds the type that takes a set of values without converting or dropping any part of them.

use crate::edit::object_key;
use crate::edit::variables::{Field, Type, Value};

/// A deeper type helps no reader.
const MAX_DEPTH: usize = 8;

/// `hint` fills in what the values leave open. What both leave open is `any`.
pub(super) fn unify(values: &[&Value], hint: &Type) -> Option<Type> {
    at_depth(values, hint, 0)
}

fn at_depth(values: &[&Value], hint: &Type, depth: usize) -> Option<Type> {
    let values: Vec<_> = values.iter().copied().filter(|it| it.outline() != Type::Any).collect();
    let declared = values.iter().find(|it| matches!(it, Value::Of(_)));
    let Some(first) = declared.or(values.first()) else { return Some(hint.clone()) };
    let outline = first.outline();
    if declared.is_some() || outline.is_primitive() {
        return values.iter().all(|value| is_exactly(value, &outline)).then_some(outline);
    }
    if depth == MAX_DEPTH || values.iter().any(|value| value.outline() != outline) {
        return None;
    }
    let parts: Vec<_> = values.iter().flat_map(|value| value.parts()).collect();
    let element = at_depth(&parts, hint.element(), depth + 1);
    let Value::Object(entries) = first else { return element.map(Type::list) };
    element.map(Type::map).or_else(|| {
        let field = |(name, _): &(String, Value)| {
            let values: Vec<_> = values.iter().map(|value| value.get(name)).collect::<Option<_>>()?;
            let kind = at_depth(&values, &Type::Any, depth + 1).filter(|_| object_key(name) == *name)?;
            Some(Field { name: name.clone(), kind, is_optional: false })
        };
        let fields = entries.iter().map(field).collect::<Option<_>>().map(Type::Object);
        fields.filter(|_| values.iter().all(|value| value.parts().len() == entries.len()))
    })
}

fn is_exactly(value: &Value, kind: &Type) -> bool {
    match (value, kind) {
        (Value::Null | Value::Of(Type::Any), _) | (_, Type::Any) => true,
        (Value::List(_), Type::List(element)) | (Value::Object(_), Type::Map(element)) => {
            value.parts().into_iter().all(|part| is_exactly(part, element))
        }
        // A set would sort a list, and drop what repeats.
        (Value::List(items), Type::Set(_)) => items.is_empty(),
        (Value::Object(entries), Type::Object(fields)) => {
            entries.len() == fields.len()
                && fields.iter().all(|field| value.get(&field.name).is_some_and(|it| is_exactly(it, &field.kind)))
        }
        _ => value.outline() == *kind,
    }
}
