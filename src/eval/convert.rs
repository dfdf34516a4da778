//! The engines' conversions between types.

use super::number::Number;
use super::types::{Field, Unified};
use super::value::Gathering;
use super::{Op, Type, Value};

impl Value {
    pub fn convert(&self, to: &Type) -> Value {
        if matches!(to, Type::Any | Type::Unknown) {
            return self.clone();
        }
        let failure = || Value::failure(Op::Convert(to.clone()), vec![self.clone()]);
        let converted = match (self.op(), to) {
            (Op::Absent, _)
            | (Op::Text(_), Type::String)
            | (Op::Number(_), Type::Number)
            | (Op::Bool(_), Type::Bool) => Some(self.clone()),
            (Op::Sensitive, _) => Some(self.unmarked().convert(to).sensitive()),
            _ if self.fails() => Some(failure()),
            (Op::Null(kind), _) if kind.meets(to) => Some(self.clone()),
            (Op::Null(Type::Any), _) => Some(Value::typed_null(to.settled(&Type::Any))),
            (Op::Null(kind), _) => {
                (kind.is_primitive() && *to == Type::String).then(|| Value::typed_null(Type::String))
            }
            (Op::Number(number), Type::String) => Some(Value::text(number.as_str())),
            (Op::Bool(truth), Type::String) => Some(Value::text(&truth.to_string())),
            (Op::Text(text), Type::Number)
                if text.contains(|c: char| c.is_ascii_digit()) || text.to_lowercase().contains("inf") =>
            {
                let is_no_number = text.contains(|c: char| !c.is_ascii_digit() && !"+-.eEpPinfINF".contains(c));
                Number::parse(text).map(Value::number).or(is_no_number.then(failure))
            }
            (Op::Text(text), Type::Bool) if matches!(text.as_str(), "true" | "1" | "false" | "0") => {
                Some(Value::bool(matches!(text.as_str(), "true" | "1")))
            }
            (Op::Tuple | Op::List(_) | Op::Set(_), Type::List(element)) => {
                self.elements_as(element).map(|(kind, items)| Value::list(kind, items))
            }
            (Op::Tuple | Op::List(_) | Op::Set(_), Type::Set(element)) => {
                self.elements_as(element).and_then(|(kind, items)| Value::set(kind, items))
            }
            (Op::Tuple, Type::Tuple(kinds)) if kinds.len() == self.parts().len() => {
                Some(Value::tuple(self.parts().iter().zip(kinds.iter()).map(|(item, kind)| item.convert(kind))))
            }
            (Op::List(_) | Op::Set(_), Type::Tuple(_)) => None,
            (Op::Object(names) | Op::Map(names, _), Type::Map(element)) => self
                .elements_as(element)
                .map(|(kind, items)| Value::node(Op::Map(names.clone(), kind), items, Type::Unknown)),
            (Op::Object(_) | Op::Map(..), Type::Object(fields)) => Some(self.as_object(fields).unwrap_or_else(failure)),
            _ if self.is_known() || self.is_listed() || (self.is_block() && to.is_primitive()) => Some(failure()),
            (Op::Convert(done), _) if done == to => Some(self.clone()),
            _ if self.kind().meets(to) => Some(self.clone()),
            (Op::Pick, _) => Some(self.in_each_branch(|branch| branch.convert(to))),
            _ => None,
        };
        converted.unwrap_or_else(|| {
            // It is no matter to a set whether its strings come from a tuple or a list.
            let are_strings = matches!(self.op(), Op::Tuple | Op::List(_))
                && (!self.parts().is_empty() && self.parts().iter().all(|item| item.kind() == Type::String));
            if are_strings && matches!(to, Type::Set(element) if matches!(**element, Type::Any | Type::String)) {
                let (set, items) = (Type::set(Type::String), Value::tuple(self.parts().to_vec()));
                return Value::node(Op::Convert(set.clone()), vec![items], set);
            }
            // `toset(x)` and a variable of type `set(string)` do the same to a list of strings.
            let to = match (to, self.kind()) {
                (Type::Set(open), Type::List(element)) if **open == Type::Any && element.is_primitive() => {
                    Type::Set(element)
                }
                (Type::List(open), Type::Set(element)) if **open == Type::Any && element.is_primitive() => {
                    Type::List(element)
                }
                _ => to.clone(),
            };
            Value::node(Op::Convert(to.clone()), vec![self.clone()], to.settled(&Type::Unknown))
        })
    }

    /// The elements as one type that meets the constraint, and that type.
    fn elements_as(&self, constraint: &Type) -> Option<(Type, Vec<Value>)> {
        let items: Vec<_> = self.parts().iter().map(|item| item.convert(constraint)).collect();
        if let (Op::List(own) | Op::Set(own) | Op::Map(_, own), true) = (self.op(), items == self.parts())
            && own.meets(constraint)
        {
            return Some((own.clone(), items));
        }
        let is_settled = |kind: &Type| !matches!(kind, Type::Any | Type::Unknown);
        // Even with no element to show it, such a collection is of the wrong type.
        if let (Op::List(own) | Op::Set(own) | Op::Map(_, own), []) = (self.op(), &items[..])
            && is_settled(own)
            && is_settled(constraint)
            && own.is_primitive() != constraint.is_primitive()
        {
            return None;
        }
        if items.is_empty() || !constraint.any(&|kind| matches!(kind, Type::Any | Type::Unknown)) {
            return Some((constraint.settled(&Type::Any), items));
        }
        let kinds: Vec<_> = items.iter().map(Value::kind).collect();
        match Type::unify(&kinds.iter().collect::<Vec<_>>()) {
            Unified::To(kind) => Some((kind.clone(), items.iter().map(|item| item.convert(&kind)).collect())),
            Unified::Impossible => Some((Type::Any, vec![Value::failure(Op::Unify, items.clone()); items.len()])),
            Unified::Unsure => None,
        }
    }

    /// `None` unless the engines' order of the items is known.
    pub(super) fn set(element: Type, mut items: Vec<Value>) -> Option<Value> {
        let is_ordered = |item: &Value| matches!(item.op(), Op::Text(_) | Op::Number(_) | Op::Bool(_));
        if items.iter().any(Value::fails) {
            return Some(Value::failure(Op::Convert(Type::set(element)), items));
        } else if !items.iter().all(is_ordered) && !matches!(&items[..], [only] if only.is_plain()) {
            return None;
        }
        items.sort_by(|left, right| match (left.op(), right.op()) {
            (Op::Number(left), Op::Number(right)) => left.compare(right),
            _ => (left.as_text(), left.as_bool()).cmp(&(right.as_text(), right.as_bool())),
        });
        items.dedup();
        Some(Value::node(Op::Set(element), items, Type::Unknown))
    }

    /// `None` if an attribute is missing.
    fn as_object(&self, fields: &[Field]) -> Option<Value> {
        let attribute = |field: &Field| {
            let value = match (self.get(&field.name), &field.default) {
                (Some(given), Some(default)) if !default.is_null() => given.or_else(default),
                (given, default) => given.or(default.as_ref())?.clone(),
            };
            Some((field.name.clone(), value.convert(&field.kind)))
        };
        fields.iter().map(attribute).collect::<Option<Vec<_>>>().map(Value::object)
    }

    /// `default` if this is null.
    pub(super) fn or_else(&self, default: &Value) -> Value {
        Value::pick(&self.unmarked().equals(&Value::null()), default, self)
    }

    /// A branch that fails still has a type if its syntax shows one, as a literal's or a template's does.
    fn beside_failure(&self, other: &Value) -> Value {
        let keys = || other.parts().iter().skip(1).step_by(3).map(Value::as_text);
        let unified = |theirs: Vec<&Value>| {
            self.with_parts(self.parts().iter().zip(theirs).map(|(ours, theirs)| ours.unified_with(theirs)).collect())
        };
        match (self.op(), other.op()) {
            (_, Op::Join | Op::Convert(Type::String) | Op::Operator(_) | Op::Pick | Op::Unify)
                if self.kind() == Type::String =>
            {
                self.clone()
            }
            (Op::Tuple, Op::Tuple) if self.parts().len() == other.parts().len() => {
                unified(other.parts().iter().collect())
            }
            (Op::Tuple, Op::Tuple | Op::List(_)) if self.parts().is_empty() => Value::list(Type::Unknown, []),
            (Op::Object(names), Op::Gather(Gathering::Literal))
                if keys().eq(names.iter().map(|name| Some(name.as_str()))) =>
            {
                unified(other.parts().iter().skip(2).step_by(3).collect())
            }
            (Op::Object(names), Op::Gather(Gathering::Literal))
                if names.is_empty() && keys().all(|key| key.is_some()) =>
            {
                Value::node(Op::Map(names.clone(), Type::Unknown), Vec::new(), Type::Unknown)
            }
            (Op::Number(_), Op::Operator("+" | "-" | "*" | "/" | "%"))
            | (Op::Bool(_), Op::Operator("==" | ">" | "!")) => self.clone(),
            (
                _,
                Op::Tuple
                | Op::List(_)
                | Op::Gather(_)
                | Op::Join
                | Op::Convert(Type::String)
                | Op::Operator(_)
                | Op::Pick
                | Op::Unify,
            ) => Value::node(Op::Unify, vec![self.clone(), other.clone()], Type::Unknown),
            _ => self.clone(),
        }
    }

    /// What a conditional makes of this branch, given the other.
    pub(super) fn unified_with(&self, other: &Value) -> Value {
        if self == other || self.fails() || *other.op() == Op::Null(Type::Any) {
            return self.clone();
        } else if other.fails() {
            return self.beside_failure(other);
        } else if *other.op() == Op::Pick && other.parts()[1..].iter().any(|side| side.fails() || side.is_null()) {
            // `T.a[0].id` is a string only while there is an instance.
            return other.in_each_branch(|side| self.unified_with(side));
        }
        // A template or an operator shows its type even where it fails.
        let may_lend_none = other.fails_sometimes()
            && !matches!(other.op(), Op::Join | Op::Operator("+" | "-" | "*" | "/" | "==" | ">" | "!" | "&&" | "||"));
        match self.in_common_type(other) {
            converted if converted == *self || !may_lend_none => converted,
            _ => Value::node(Op::Unify, vec![self.clone(), other.clone()], Type::Unknown),
        }
    }

    fn in_common_type(&self, other: &Value) -> Value {
        let (ours, theirs) = (self.kind(), other.kind());
        let beside_nothing = match (self.op(), other.op(), self.parts().len() + other.parts().len()) {
            (Op::Tuple, Op::Tuple, 1) => {
                Some(Type::list(ours.parts().into_iter().chain(theirs.parts()).next().cloned().unwrap_or(Type::Any)))
            }
            (Op::Object(_), Op::Object(_), 1) => {
                Some(Type::map(ours.parts().into_iter().chain(theirs.parts()).next().cloned().unwrap_or(Type::Any)))
            }
            _ => None,
        };
        let is_open = |kind: &Type| kind.any(&|part| matches!(part, Type::Unknown | Type::Any));
        match beside_nothing.map_or_else(|| Type::unify(&[&ours, &theirs]), Unified::To) {
            Unified::To(kind) => self.convert(&kind),
            Unified::Impossible => Value::failure(Op::Unify, vec![self.clone(), other.clone()]),
            // A string stays one beside anything that the engines accept.
            _ if ours == Type::String => self.clone(),
            // A bare `null` asks nothing of the element in its place.
            _ if *self.op() == Op::Tuple && *other == Value::tuple(self.parts().iter().map(|_| Value::null())) => {
                self.clone()
            }
            _ if theirs == Type::String => self.convert(&Type::String),
            _ if ours == Type::Any && !is_open(&theirs) => self.convert(&theirs),
            Unified::Unsure => Value::node(Op::Unify, vec![self.clone(), other.clone()], Type::Unknown),
        }
    }
}
