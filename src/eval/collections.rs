//! Looking into collections, of which some elements may exist only under a condition.

use super::value::Gathering;
use super::{Op, Type, Value};
use crate::model::providers;

/// An element that a collection has if `when` holds.
#[derive(Clone)]
pub(crate) struct Entry {
    pub when: Value,
    pub key: Value,
    pub value: Value,
}

impl Value {
    /// The elements in the order of a `for`, if it is known which there may be.
    pub fn entries(&self) -> Option<Vec<Entry>> {
        let always = Value::bool(true);
        let entry = |key, value: &Value| Entry { when: always.clone(), key, value: value.clone() };
        let parts = self.parts();
        match self.op() {
            _ if self.fails() => None,
            Op::Tuple | Op::List(_) => {
                Some(parts.iter().enumerate().map(|(at, item)| entry(Value::position(at), item)).collect())
            }
            Op::Set(_) => Some(parts.iter().map(|item| entry(item.clone(), item)).collect()),
            Op::Object(_) | Op::Map(..) => {
                Some(self.fields().map(|(name, value)| entry(Value::text(name), value)).collect())
            }
            Op::Gather(Gathering::Tuple) => {
                let triples = parts.chunks(3).enumerate();
                let alike = parts.chunks(3).take_while(|triple| triple[0] == parts[0]).count();
                let key = |at: usize| match at < alike {
                    true => Value::position(at),
                    false => {
                        Value::node(Op::Call("position".into()), vec![self.clone(), Value::position(at)], Type::Number)
                    }
                };
                Some(
                    triples
                        .map(|(at, triple)| Entry { when: triple[0].clone(), key: key(at), value: triple[2].clone() })
                        .collect(),
                )
            }
            Op::Gather(Gathering::Object) if self.has_spelled_keys() => Some(
                parts
                    .chunks(3)
                    .map(|triple| Entry { when: triple[0].clone(), key: triple[1].clone(), value: triple[2].clone() })
                    .collect(),
            ),
            Op::Pick => {
                let side = |when: Value, branch: &Value| {
                    Some(branch.entries()?.into_iter().map(move |entry| Entry { when: when.and(&entry.when), ..entry }))
                };
                Some(side(parts[0].clone(), &parts[1])?.chain(side(parts[0].not(), &parts[2])?).collect())
            }
            Op::Convert(Type::Set(element)) if matches!(**element, Type::Any | Type::String) => {
                let mut entries =
                    parts[0].entries().filter(|all| all.iter().all(|entry| entry.value.as_text().is_some()))?;
                entries.iter_mut().for_each(|entry| entry.key = entry.value.clone());
                Some(Entry::by_key(entries))
            }
            // The elements may be converted, and the keys stay.
            Op::Unify if parts[0].is_listed() && parts[0].parts().is_empty() => Some(Vec::new()),
            Op::Unify if *parts[0].op() == Op::Tuple && *parts[1].op() == Op::Tuple => self.entries_like(&parts[0]),
            Op::Unify | Op::Convert(Type::Map(_)) if parts[0].names().is_some() => self.entries_like(&parts[0]),
            Op::Convert(Type::List(_)) if *parts[0].op() == Op::Tuple => self.entries_like(&parts[0]),
            _ => None,
        }
    }

    /// The elements of an object of which only the type is known, unless it is null.
    pub(super) fn attributes(&self) -> Option<Vec<Entry>> {
        let Type::Object(fields) = self.kind() else { return None };
        let entry = |name| Entry { when: Value::bool(true), key: Value::text(name), value: self.attribute(name) };
        Some(fields.iter().map(|field| entry(&field.name)).collect())
    }

    fn entries_like(&self, other: &Value) -> Option<Vec<Entry>> {
        Some(other.entries()?.into_iter().map(|entry| Entry { value: self.index(&entry.key), ..entry }).collect())
    }

    /// Whether this gathers an object whose keys are known, in order and distinct.
    pub(super) fn has_spelled_keys(&self) -> bool {
        let keys = || self.parts().chunks(3).map(|triple| triple[1].as_text());
        *self.op() == Op::Gather(Gathering::Object)
            && keys().all(|key| key.is_some())
            && keys().is_sorted_by(|left, right| left < right)
    }

    pub fn attribute(&self, name: &str) -> Value {
        let spelled = Some(self).filter(|_| matches!(self.op(), Op::Object(_)) && !self.fails() && name.is_ascii());
        spelled.and_then(|object| object.get(name)).cloned().unwrap_or_else(|| self.index(&Value::text(name)))
    }

    pub fn index(&self, key: &Value) -> Value {
        // An object, unlike a map, drops the mark of its key.
        let key = if key.is_sensitive() && self.is_object() { key.unmarked() } else { key };
        if *key.op() == Op::Sensitive && self.may_be_object() {
            return Value::node(Op::Index, vec![self.clone(), key.clone()], Type::Unknown);
        } else if let Some(marked) = Value::lifted(&[self, key], |bare| bare[0].index(&bare[1])) {
            return marked;
        }
        let plain = (!(key.is_known() && self.is_listed())).then(|| self.unconverted()).flatten();
        if let Some(plain) = plain.filter(|plain| !plain.is_object() || key.is_never_marked()) {
            return plain.index(key);
        } else if let Some(given) = self.given_list().filter(|_| key.kind() == Type::Number) {
            return given.index(key).convert(&Type::String);
        }
        let (parts, operands) = (self.parts(), || vec![self.clone(), key.clone()]);
        let (name, position) = (|| key.convert(&Type::String), || key.convert(&Type::Number));
        let found = |value: Option<&Value>| value.cloned().unwrap_or_else(Value::absent);
        let folded = match self.op() {
            Op::Absent => Some(Value::absent()),
            _ if self.fails() || key.fails() => None,
            Op::Null(_) | Op::Bool(_) | Op::Number(_) | Op::Text(_) | Op::Set(_) => {
                Some(Value::failure(Op::Index, operands()))
            }
            Op::Unify | Op::Convert(_) if parts[0].is_null() => Some(Value::failure(Op::Index, operands())),
            _ if key.is_null() || key.is_listed() => Some(Value::failure(Op::Index, operands())),
            Op::Tuple | Op::List(_) if key.is_known() => {
                Some(found(position().as_position().and_then(|at| parts.get(at))))
            }
            Op::Object(_) | Op::Map(..) => name().as_text().map(|name| found(self.get(name))),
            Op::Gather(Gathering::Tuple) if parts.chunks(3).all(|triple| triple[0] == parts[0]) => {
                position().as_position().map(|at| {
                    Value::pick(&parts[0], &found(parts.get(at.saturating_mul(3).saturating_add(2))), &Value::absent())
                })
            }
            Op::Gather(Gathering::Object) if key.is_known() && self.has_spelled_keys() => {
                let triple = parts.chunks(3).find(|triple| triple[1] == name());
                Some(triple.map_or_else(Value::absent, |triple| Value::pick(&triple[0], &triple[2], &Value::absent())))
            }
            Op::Pick if parts[1..].iter().any(|branch| branch.fails() || branch.is_listed() || branch.is_null()) => {
                Some(self.in_each_branch(|branch| branch.index(key)))
            }
            Op::Loop(_) => self.index_of_loop(key),
            // `T.a[k].id` is `T.a[*].id[k]`.
            Op::Index if key.as_text().is_some() && self.resource_type().is_some() => {
                parts[0].with_each(|instance| instance.index(key)).map(|all| all.index(&parts[1]))
            }
            Op::Index
                if parts[0].is_table()
                    && key.as_text().is_some_and(|name| parts[0].parts().iter().all(|row| row.get(name).is_some())) =>
            {
                Some(parts[0].with_parts(parts[0].parts().iter().map(|row| row.index(key)).collect()).index(&parts[1]))
            }
            _ => match (self.kind(), key.as_text()) {
                (Type::Object(fields), Some(name)) if fields.iter().all(|field| field.name != name) => {
                    Some(Value::absent())
                }
                _ => None,
            },
        };
        folded.or_else(|| self.element_at(key)).or_else(|| self.picked_from_column(key)).unwrap_or_else(|| {
            let attribute = self.resource_type().zip(key.as_text());
            let is = |test: fn(&str, &str) -> bool| attribute.is_some_and(|(kind, name)| test(kind, name));
            let in_metadata = self.metadata_owner().and_then(Value::resource_type).zip(key.as_text());
            let kind = match self.op() {
                _ if is(providers::is_string_attribute) => Type::String,
                _ if in_metadata.is_some_and(|(kind, name)| providers::is_string_in_metadata(kind, name)) => {
                    Type::String
                }
                _ if is(providers::is_string_list_attribute) => Type::list(Type::String),
                _ if is(providers::is_string_set_attribute) => Type::set(Type::String),
                _ if is(providers::is_string_map_attribute) => Type::map(Type::String),
                Op::Tuple | Op::Object(_) | Op::Gather(_) if self.holds_only_string_attributes() => Type::String,
                Op::Tuple | Op::Object(_) => Type::Unknown,
                _ => self.kind().at(key),
            };
            let value = Value::node(Op::Index, operands(), kind);
            if is(providers::is_marked) { value.sensitive() } else { value }
        })
    }

    /// For `x.metadata[0]`, the `x`.
    fn metadata_owner(&self) -> Option<&Value> {
        let (Op::Index, [blocks, position]) = (self.op(), self.parts()) else { return None };
        let (Op::Index, [owner, name]) = (blocks.op(), blocks.parts()) else { return None };
        (position.as_position() == Some(0) && name.as_text() == Some("metadata")).then_some(owner)
    }

    /// For one of a loop's objects, an attribute of it as one of the loop's attributes. No other
    /// attribute has a part in that.
    fn picked_from_column(&self, key: &Value) -> Option<Value> {
        let [all, position] = self.parts() else { return None };
        let (Op::Loop(Gathering::Tuple | Gathering::Object), [head @ .., row]) = (all.op(), all.parts()) else {
            return None;
        };
        let is_pick = *self.op() == Op::Index || self.as_call("element").is_some();
        let cell = row.get(key.as_text()?).filter(|_| is_pick && matches!(row.op(), Op::Object(_)))?;
        Some(self.with_parts(vec![all.with_parts([head, std::slice::from_ref(cell)].concat()), position.clone()]))
    }

    /// A block's instances, with something else in the place of each.
    fn with_each(&self, replace: impl Fn(&Value) -> Value) -> Option<Value> {
        let step = match self.op() {
            Op::Tuple | Op::Object(_) => 1,
            Op::Gather(Gathering::Tuple | Gathering::Object) => 3,
            _ => return None,
        };
        let part = |(at, part): (usize, &Value)| if at % step == step - 1 { replace(part) } else { part.clone() };
        Some(self.with_parts(self.parts().iter().enumerate().map(part).collect()))
    }

    fn holds_only_string_attributes(&self) -> bool {
        let step = if matches!(self.op(), Op::Gather(Gathering::Tuple | Gathering::Object)) { 3 } else { 1 };
        let is_string = |part: &Value| *part.op() == Op::Index && part.kind() == Type::String;
        !self.parts().is_empty() && self.parts().iter().skip(step - 1).step_by(step).all(is_string)
    }

    /// What a list or a map of such attributes was made from. The two have the same elements.
    pub(super) fn unconverted(&self) -> Option<Value> {
        match self.op() {
            Op::List(_) if self.holds_only_string_attributes() => Some(Value::tuple(self.parts().to_vec())),
            Op::Map(..) if self.holds_only_string_attributes() => Some(self.to_object()),
            Op::Convert(kind @ (Type::List(_) | Type::Map(_))) if *kind.element() == Type::String => {
                let inner = &self.parts()[0];
                let is_list = inner.is_looped_tuple() || *inner.op() == Op::Tuple;
                (inner.repeats_string_attribute() && is_list == matches!(kind, Type::List(_))).then(|| inner.clone())
            }
            _ => None,
        }
    }

    /// Whether it has one attribute of each instance of a block, and that attribute is a string.
    pub fn repeats_string_attribute(&self) -> bool {
        match (self.op(), self.parts()) {
            (Op::Tuple | Op::Object(_) | Op::Gather(Gathering::Tuple | Gathering::Object), _) => {
                self.holds_only_string_attributes()
            }
            (Op::Loop(Gathering::Tuple | Gathering::Object), [.., body]) => {
                *body.op() == Op::Index && body.kind() == Type::String
            }
            (Op::Call(name), maps) if name == "merge" => {
                maps.iter().all(|map| map.is_object() && map.repeats_string_attribute())
            }
            _ => false,
        }
    }

    /// Whether it is a small object of objects, as the settings of each environment are. A lookup in
    /// one of them then turns only on the column that it reads.
    fn is_table(&self) -> bool {
        matches!(self.op(), Op::Object(_))
            && (1..=32).contains(&self.parts().len())
            && self.parts().iter().all(|row| matches!(row.op(), Op::Object(_)))
    }

    pub(super) fn is_object(&self) -> bool {
        let is_keyed = |gathering: &Gathering| !matches!(gathering, Gathering::Tuple | Gathering::Splat);
        match self.op() {
            Op::Gather(gathering) | Op::Loop(gathering) => is_keyed(gathering),
            Op::Call(name) if name == "merge" => self.parts().iter().any(Value::is_object),
            op => matches!(op, Op::Object(_)) || self.is_block() || matches!(self.kind(), Type::Object(_)),
        }
    }

    /// Whether the code leaves open if it is an object or a map, and it has no mark of its own.
    fn may_be_object(&self) -> bool {
        self.kind().is_open()
            && !(self.is_listed() || self.is_looped_tuple() || self.fails() || *self.op() == Op::Sensitive)
    }

    /// Whether it is one instance of a resource or a data source.
    pub fn is_block(&self) -> bool {
        matches!(self.op(), Op::Managed(..) | Op::Read(_))
    }

    /// The type of the resource or data source that this is, if only as one of a block's instances.
    pub fn resource_type(&self) -> Option<&str> {
        let instances = match (self.op(), self.parts()) {
            (Op::Managed(_, kind) | Op::Read(kind), _) => return Some(kind),
            (Op::Index, [all, _]) if all.is_listed() => all.parts().iter().step_by(1),
            (Op::Index, [all, _]) if matches!(all.op(), Op::Gather(_)) => all.parts().get(2..)?.iter().step_by(3),
            _ => return None,
        };
        let mut kinds = instances.map(Value::resource_type);
        kinds.next()?.filter(|first| kinds.all(|other| other == Some(first)))
    }

    /// For an attribute of a resource or a data source, whether its provider is likely to mark it.
    pub fn looks_secret(&self) -> Option<bool> {
        let (Op::Index, [object, name]) = (self.op(), self.parts()) else { return None };
        Some(providers::looks_secret(object.resource_type()?, name.as_text()?))
    }

    /// Whether it is marked as a whole, unless it fails.
    pub fn is_wholly_sensitive(&self) -> bool {
        match (self.op(), self.parts()) {
            (Op::Pick, [_, yes, no]) => {
                [yes, no].iter().all(|side| side.fails() || side.is_wholly_sensitive()) && !(yes.fails() && no.fails())
            }
            (op, _) => *op == Op::Sensitive,
        }
    }

    /// The element of this collection whose key `key` is.
    pub(super) fn element_with(&self, key: &Value) -> Option<Value> {
        let key = if *key.op() == Op::Convert(Type::String) { &key.parts()[0] } else { key };
        let [element, side] = key.parts() else { return None };
        let is_ours = *key.op() == Op::Index && matches!(element.op(), Op::Element(_)) && element.parts()[0] == *self;
        (is_ours && side.as_position() == Some(0)).then(|| element.clone())
    }

    fn element_at(&self, key: &Value) -> Option<Value> {
        Some(self.key_and_value(&self.element_with(key)?).1).filter(|_| !matches!(self.kind(), Type::Set(_)))
    }
}

impl Entry {
    /// In the order of their keys, which are text, and with one entry for each.
    pub(super) fn by_key(mut entries: Vec<Entry>) -> Vec<Entry> {
        entries.sort_by(|left, right| left.key.as_text().cmp(&right.key.as_text()));
        entries.dedup_by(|later, earlier| {
            let is_repeat = later.key == earlier.key;
            if is_repeat {
                earlier.value = Value::pick(&later.when, &later.value, &earlier.value);
                earlier.when = earlier.when.or(&later.when);
            }
            is_repeat
        });
        entries
    }

    pub(super) fn gather(gathering: Gathering, entries: impl IntoIterator<Item = Entry>) -> Value {
        Value::gather(gathering, entries.into_iter().flat_map(|entry| [entry.when, entry.key, entry.value]).collect())
    }
}
