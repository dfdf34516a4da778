//! `for` expressions and splats, over collections that are known or not.

use compact_str::CompactString;

use super::collections::Entry;
use super::functions::common_type;
use super::value::Gathering;
use super::{Op, Type, Value};

impl Value {
    /// `triples` has a condition, a key and a value for each element.
    pub(super) fn gather(gathering: Gathering, triples: Vec<Value>) -> Value {
        let is_keyed = gathering != Gathering::Tuple;
        let is_marked = triples.chunks(3).any(|triple| triple[..2].iter().any(|part| *part.op() == Op::Sensitive));
        let entry = |triple: &[Value]| Entry {
            when: triple[0].unmarked().as_filter(),
            key: if is_keyed { triple[1].unmarked().convert(&Type::String) } else { Value::null() },
            value: triple[2].clone(),
        };
        let mut entries: Vec<_> = triples.chunks(3).map(entry).collect();
        entries.retain(|entry| !entry.when.is_false());
        let gathered = Value::gather_entries(gathering, entries);
        if is_marked { gathered.sensitive() } else { gathered }
    }

    fn gather_entries(gathering: Gathering, mut entries: Vec<Entry>) -> Value {
        let is_certain = entries.iter().all(|entry| entry.when.is_true());
        let has_spelled_keys = entries.iter().all(|entry| entry.key.as_text().is_some());
        if has_spelled_keys {
            entries.sort_by(|left, right| left.key.as_text().cmp(&right.key.as_text()));
        }
        let name = |entry: &Entry| CompactString::new(entry.key.as_text().unwrap_or_default());
        let repeats = |pair: &[Entry]| pair[0].key == pair[1].key;
        let triples =
            |entries: Vec<Entry>| entries.into_iter().flat_map(|entry| [entry.when, entry.key, entry.value]).collect();
        let fails = |entry: &Entry| {
            let has_bad_key = gathering != Gathering::Tuple && (entry.key.is_null() || entry.key.fails());
            entry.when.fails() || (entry.when.is_true() && (has_bad_key || entry.value.fails()))
        };
        match gathering {
            Gathering::Tuple if is_certain => Value::tuple(entries.into_iter().map(|entry| entry.value)),
            _ if entries.iter().any(fails) => Value::failure(Op::Gather(gathering), triples(entries)),
            Gathering::Object if is_certain && has_spelled_keys && entries.windows(2).any(repeats) => {
                Value::failure(Op::Gather(gathering), triples(entries))
            }
            Gathering::Object | Gathering::Literal if is_certain && has_spelled_keys => {
                Value::object(entries.iter().map(|entry| (name(entry), entry.value.clone())))
            }
            Gathering::Groups if is_certain && has_spelled_keys => {
                let groups = entries.chunk_by(|left, right| left.key == right.key);
                Value::object(
                    groups.map(|group| (name(&group[0]), Value::tuple(group.iter().map(|entry| entry.value.clone())))),
                )
            }
            Gathering::Literal if has_spelled_keys => {
                Value::node(Op::Gather(Gathering::Object), triples(Entry::by_key(entries)), Type::Unknown)
            }
            _ => Value::node(Op::Gather(gathering), triples(entries), Type::Unknown),
        }
    }

    /// `body` has the condition, the key and the value, in terms of [`Value::bound`].
    pub(super) fn looped(gathering: Gathering, collection: Value, body: &[Value]) -> Value {
        let for_element = |key: &Value, value: &Value| {
            let element = Value::tuple([key.clone(), value.clone()]);
            [0, 1, 2].map(|at| body[at].for_element(&element, 0))
        };
        if gathering == Gathering::Splat {
            return collection
                .splat(&|item, loops| body[2].for_element(&Value::tuple([item.clone(), item.clone()]), loops));
        } else if let Some(marked) =
            Value::lifted(&[&collection], |mut bare| Value::looped(gathering, bare.remove(0), body))
        {
            return marked;
        } else if let Some(entries) = collection.entries() {
            let entry = |entry: Entry| {
                let [when, key, value] = for_element(&entry.key, &entry.value);
                Entry { when: entry.when.and(&when), key, value }
            };
            return Entry::gather(gathering, entries.into_iter().map(entry));
        } else if let Some(fused) = collection.fused(gathering, body) {
            return fused;
        }
        let key = if gathering == Gathering::Tuple { Value::null() } else { body[1].convert(&Type::String) };
        let (is_no_collection, parts) =
            (collection.is_known(), vec![collection, body[0].as_filter(), key, body[2].clone()]);
        if is_no_collection {
            Value::failure(Op::Loop(gathering), parts)
        } else {
            Value::node(Op::Loop(gathering), parts, Type::Unknown)
        }
    }

    /// A loop over this loop's result as one over its collection.
    fn fused(&self, gathering: Gathering, body: &[Value]) -> Option<Value> {
        let [own, when, key, value] = self.parts() else { return None };
        // A list of objects may have other positions than its collection has keys, if nothing reads them.
        let ignores_positions = || {
            let at = |position| Value::tuple([Value::symbol(position), value.clone()]);
            *self.op() == Op::Loop(Gathering::Tuple)
                && when.is_true()
                && matches!(value.op(), Op::Object(_))
                && body.iter().all(|part| part.for_element(&at("one"), 1) == part.for_element(&at("another"), 1))
        };
        let collection = self.mapped_collection().or_else(|| ignores_positions().then_some(own))?;
        let is_object = *self.op() == Op::Loop(Gathering::Object);
        let key = if is_object { key.clone() } else { collection.key_and_value(&collection.bound()).0 };
        let element = Value::tuple([key, value.clone()]);
        // An object goes by the order of its keys as text, and a list does not.
        let is_reordered = is_object
            && gathering != Gathering::Object
            && !matches!(collection.kind(), Type::Map(_) | Type::Object(_) | Type::Set(_));
        let collection = if is_reordered {
            Value::node(Op::Call("by key".into()), vec![collection.clone()], collection.kind())
        } else {
            collection.clone()
        };
        Some(Value::looped(
            gathering,
            collection,
            &body.iter().map(|part| part.for_element(&element, 1)).collect::<Vec<_>>(),
        ))
    }

    /// Whether it is the result of a `for` in brackets, or of a splat.
    pub fn is_looped_tuple(&self) -> bool {
        matches!(self.op(), Op::Loop(Gathering::Tuple | Gathering::Splat) | Op::Gather(Gathering::Tuple))
    }

    /// The collection of a loop that gives one value for each element, under that element's key.
    pub(super) fn mapped_collection(&self) -> Option<&Value> {
        let [collection, when, key, _] = self.parts() else { return None };
        let keeps_keys = match self.op() {
            Op::Loop(Gathering::Tuple) => matches!(collection.kind(), Type::List(_)),
            Op::Loop(Gathering::Object) => {
                *key == collection.key_and_value(&collection.bound()).0.convert(&Type::String)
            }
            _ => false,
        };
        (keeps_keys && when.is_true()).then_some(collection)
    }

    pub(super) fn index_of_loop(&self, key: &Value) -> Option<Value> {
        let (collection, body) = (self.mapped_collection()?, &self.parts()[3]);
        if let Some(element) = collection.element_with(key) {
            return Some(body.for_element(&element, 0));
        }
        let key = key.convert(if *self.op() == Op::Loop(Gathering::Tuple) { &Type::Number } else { &Type::String });
        let is_own_value = collection.as_call("range").is_some() || matches!(collection.kind(), Type::Set(_));
        let item = if is_own_value { key.clone() } else { collection.index(&key) };
        let value = body.for_element(&Value::tuple([key.clone(), item.clone()]), 0);
        if !is_own_value && (value == item || value == item.convert(&Type::String)) {
            return Some(value);
        }
        let has_key = Value::node(Op::Call("has key".into()), vec![collection.clone(), key], Type::Bool);
        Some(Value::pick(&has_key, &value, &Value::absent()))
    }

    /// `each` gets an element, and the number of loops that lie between it and this value.
    pub(super) fn splat(&self, each: &dyn Fn(&Value, u16) -> Value) -> Value {
        let all = || self.parts().iter().map(|item| each(item, 0));
        let (kind, bound) = (self.kind(), || self.key_and_value(&self.bound()).1);
        let body = |value| [Value::bool(true), Value::null(), value];
        match self.op() {
            Op::Sensitive => self.unmarked().splat(each).sensitive(),
            Op::Absent => self.clone(),
            _ if self.fails() => Value::failure(
                Op::Loop(Gathering::Splat),
                [self.clone()].into_iter().chain(body(each(&bound(), 1))).collect(),
            ),
            Op::Null(Type::List(_) | Type::Set(_) | Type::Tuple(_)) => Value::absent(),
            Op::Null(_) => Value::tuple([]),
            Op::Tuple => Value::tuple(all()),
            Op::List(_) | Op::Set(_) if self.parts().is_empty() && each(&bound(), 1).fails() => Value::absent(),
            Op::List(_) | Op::Set(_) => Value::list(all().next().unwrap_or_else(|| each(&bound(), 1)).kind(), all()),
            Op::Bool(_)
            | Op::Number(_)
            | Op::Text(_)
            | Op::Object(_)
            | Op::Map(..)
            | Op::Managed(..)
            | Op::Read(_)
            | Op::Join => Value::tuple([each(self, 0)]),
            Op::Pick => self.in_each_branch(|branch| branch.splat(each)),
            Op::Gather(Gathering::Tuple) => Entry::gather(
                Gathering::Tuple,
                self.entries().into_iter().flatten().map(|entry| Entry { value: each(&entry.value, 0), ..entry }),
            ),
            Op::Loop(Gathering::Tuple) => Value::looped(Gathering::Tuple, self.clone(), &body(each(&bound(), 1))),
            _ => match (each(&bound(), 1), &kind) {
                (item, Type::List(_)) if item == bound() => self.clone(),
                (item, _) => {
                    let kind = if matches!(kind, Type::List(_) | Type::Set(_)) {
                        Type::list(item.kind())
                    } else {
                        Type::Unknown
                    };
                    Value::node(
                        Op::Loop(Gathering::Splat),
                        [self.clone()].into_iter().chain(body(item)).collect(),
                        kind,
                    )
                }
            },
        }
    }

    /// The element of a loop over this collection, as the loop's own body sees it.
    pub(super) fn bound(&self) -> Value {
        Value::bound_like(self, 0, self.element_type())
    }

    /// Any one element of this collection, for a block that is `depth` calls deep.
    pub(super) fn element(&self, depth: usize) -> Value {
        Value::node(Op::Element(depth), vec![self.clone()], self.element_type())
    }

    fn element_type(&self) -> Type {
        Type::Tuple(match self.kind_unless_it_fails() {
            Type::List(element) => [Type::Number, (*element).clone()].into(),
            Type::Set(element) => [(*element).clone(), (*element).clone()].into(),
            Type::Map(element) => [Type::String, (*element).clone()].into(),
            Type::Object(_) => [Type::String, Type::Unknown].into(),
            _ if *self.op() == Op::Loop(Gathering::Object) || self.as_call("merge").is_some() => {
                [Type::String, self.kind_of_elements()].into()
            }
            _ => [Type::Unknown, self.kind_of_elements()].into(),
        })
    }

    /// [`Value::kind`] cannot claim the type of a `coalesce`, which has none if it fails in an unused branch.
    fn kind_unless_it_fails(&self) -> Type {
        match self.as_call("coalesce") {
            Some(choices) if choices.iter().any(|choice| choice.kind().has_any()) => Type::Unknown,
            Some(choices) => common_type(choices).unwrap_or(Type::Unknown),
            None => self.kind(),
        }
    }

    /// What is known of the type of every element. A tuple or an object of unknown size has no type that could say so.
    fn kind_of_elements(&self) -> Type {
        let common =
            |kinds: Vec<Type>| kinds.first().filter(|first| kinds.iter().all(|other| other == *first)).cloned();
        let is_empty = |part: &&Value| part.is_listed() && part.parts().is_empty();
        let kind = match (self.op(), self.parts()) {
            (Op::Loop(Gathering::Tuple | Gathering::Object), [.., body]) => Some(body.kind()),
            (Op::Call(name), maps) if name == "merge" && maps.iter().all(|map| map.as_call(name).is_none()) => {
                common(maps.iter().filter(|map| !is_empty(map)).map(Value::kind_of_elements).collect())
            }
            (Op::Call(name), [lists]) if name == "flatten" => {
                let nested = std::iter::successors(Some(lists), |list| {
                    (*list.op() == Op::Loop(Gathering::Tuple)).then(|| &list.parts()[3])
                });
                let innermost = nested.skip(1).last().map(Value::kind);
                innermost.filter(|kind| kind.is_primitive() || matches!(kind, Type::Map(_) | Type::Object(_)))
            }
            _ => match self.kind_unless_it_fails() {
                Type::List(element) | Type::Set(element) | Type::Map(element) => Some((*element).clone()),
                _ => None,
            },
        };
        kind.map_or(Type::Unknown, |kind| kind.settled(&Type::Unknown))
    }

    /// The two sides of an element of this collection.
    pub(super) fn key_and_value(&self, element: &Value) -> (Value, Value) {
        let is_own_value = matches!(self.as_call("range"), Some([_])) || matches!(self.kind(), Type::Set(_));
        (element.index(&Value::number(0)), element.index(&Value::number(i64::from(!is_own_value))))
    }

    /// The value as it reads inside `more` further loops.
    pub(super) fn shifted(&self, more: u16) -> Value {
        if more == 0 || self.loose() == 0 {
            return self.clone();
        }
        self.rewritten(&|part, loops| match part.op() {
            _ if part.loose() <= loops => Some(part.clone()),
            Op::Bound(outward) => Some(Value::bound_like(part, outward + more, part.kind())),
            _ => None,
        })
    }

    /// A loop's body for one element. In the place of that loop there are now `around` others.
    pub(super) fn for_element(&self, element: &Value, around: u16) -> Value {
        self.rewritten(&|part, loops| match part.op() {
            _ if part.loose() <= loops => Some(part.clone()),
            Op::Bound(outward) if *outward == loops => Some(element.shifted(loops)),
            Op::Bound(outward) => Some(Value::bound_like(part, outward - 1 + around, part.kind())),
            _ => None,
        })
    }

    /// The value, which is about one [`Value::element`], as the body of a loop over them all.
    pub(super) fn for_every(&self, element: &Value) -> Value {
        self.rewritten(&|part, loops| match part.has_element() {
            true => (part == element).then(|| Value::bound_like(element, loops, element.kind())),
            false => Some(part.clone()),
        })
    }
}
