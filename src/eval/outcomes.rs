//! What a lookup can give, whichever keys it is made with.

use foldhash::HashSet;
use smallvec::{SmallVec, smallvec};

use super::{Op, Type, Value};
use crate::model::providers;

/// How many terms are looked at, so that a large table that is read often costs no square.
const MAX_STEPS: usize = 128;

impl Value {
    /// The one primitive type that it has unless it fails. [`Value::kind`] cannot claim that type,
    /// since a lookup that fails in the unused branch of a conditional has none.
    pub fn kind_of_outcomes(&self) -> Option<Type> {
        let outcomes = self.outcomes(&mut { MAX_STEPS })?;
        let kind = Some(outcomes.first()?.kind()).filter(Type::is_primitive)?;
        outcomes.iter().all(|outcome| outcome.kind() == kind).then_some(kind)
    }

    /// Whether all that it can give is an object with this attribute.
    pub fn always_has(&self, name: &str) -> bool {
        self.outcomes(&mut { MAX_STEPS })
            .is_some_and(|all| !all.is_empty() && all.iter().all(|one| one.get(name).is_some()))
    }

    /// Whether the attributes lead to a value, whichever way its conditions go.
    pub fn spells_out(&self, names: &[&str]) -> bool {
        let (mut pending, mut seen): (SmallVec<[_; 4]>, _) = (smallvec![(self, names)], HashSet::default());
        while let Some((value, names)) = pending.pop() {
            match (value.op(), value.parts(), names) {
                (.., []) => {}
                (Op::Pick, ..) if !seen.insert((value, names.len())) => {}
                (Op::Pick, [_, yes, no], _) => pending.extend([(yes, names), (no, names)]),
                // A conditional may convert the attributes of its branch, and keeps their names.
                (Op::Unify, [own, _], [_]) => pending.push((own, names)),
                _ => match value.get(names[0]) {
                    Some(inner) => pending.push((inner, &names[1..])),
                    None => return false,
                },
            }
        }
        true
    }

    /// The one value that it has unless it fails.
    pub fn only_outcome(&self) -> Option<Value> {
        self.outcomes(&mut { MAX_STEPS }).filter(|all| all.len() == 1)?.pop()
    }

    /// Whether all that it can give converts to the type. `None` if the code does not show that.
    pub fn always_converts(&self, to: &Type) -> Option<bool> {
        let converts = |outcome: &Value| match (outcome.convert(to), outcome.kind()) {
            (converted, _) if converted.fails() || converted.is_known() => Some(!converted.fails()),
            (_, kind) => (kind == *to || (*to == Type::String && kind.is_primitive())).then_some(true),
        };
        let answers = Vec::from_iter(self.outcomes(&mut { MAX_STEPS })?.iter().map(converts));
        if answers.contains(&Some(false)) { Some(false) } else { answers.into_iter().min()? }
    }

    /// Whether it is a part of what a provider, a module that is not read or another state gives.
    pub fn is_from_outside(&self) -> bool {
        let (mut pending, mut seen) = (vec![self.clone()], HashSet::default());
        while let Some(value) = pending.pop() {
            match (value.op(), value.parts()) {
                _ if !seen.insert(value.clone()) => {}
                (Op::Pick, [_, sides @ ..]) => {
                    pending.extend(sides.iter().filter(|side| !side.fails() && !side.is_null()).cloned());
                }
                (Op::Index | Op::Sensitive, [outer, ..]) => match outer.entries() {
                    Some(all) => pending.extend(all.into_iter().map(|entry| entry.value)),
                    None => pending.push(outer.clone()),
                },
                (Op::Call(name), [text]) if name == "jsondecode" || name == "nonsensitive" => {
                    pending.push(text.clone())
                }
                // `terraform_data` only gives back what the code has given it.
                (Op::Managed(_, kind) | Op::Read(kind), _) if kind != "terraform_data" => {}
                _ => return false,
            }
        }
        true
    }

    /// Without the conversions that change no lookup: of its tuple to a list or its object to a map, and of its
    /// result to the type that it has.
    pub fn without_idle_conversions(&self) -> Value {
        self.rewritten(&|part, _| match (part.op(), part.parts()) {
            (Op::Convert(kind), [inner]) if inner.kind_of_outcomes().as_ref() == Some(kind) => {
                Some(inner.without_idle_conversions())
            }
            // An object, unlike a map, would drop the mark of its key.
            (Op::Index, [map, key]) if matches!(map.op(), Op::Map(..)) && map.is_plain() && key.is_never_marked() => {
                Some(map.to_object().index(&key.without_idle_conversions()))
            }
            (_, [list, position]) if *part.op() == Op::Index || part.as_call("element").is_some() => {
                let is_plain = |item: &Value| item.kind().is_primitive() && item.is_plain() && !item.is_null();
                (matches!(list.op(), Op::List(_)) && list.parts().iter().all(is_plain)).then(|| {
                    part.with_parts(vec![Value::tuple(list.parts().to_vec()), position.without_idle_conversions()])
                })
            }
            _ => part.is_known().then(|| part.clone()),
        })
    }

    /// For a variable's `list(string)`, what it was given, if that is sure to be a list.
    pub fn given_list(&self) -> Option<&Value> {
        let (Op::Convert(kind), [given]) = (self.op(), self.parts()) else { return None };
        let is_output = || {
            let (Op::Index, [call, name]) = (given.op(), given.parts()) else { return false };
            call.resource_type()
                .zip(name.as_text())
                .is_some_and(|(source, name)| providers::is_text_sequence_output(source, name))
        };
        let are_tuples = || {
            given.outcomes(&mut { MAX_STEPS }).is_some_and(|all| all.iter().all(|one| *one.op() == Op::Tuple))
                && given.always_converts(kind) == Some(true)
        };
        (*kind == Type::list(Type::String) && (is_output() || are_tuples())).then_some(given)
    }

    /// For an attribute of a conditional's branch, its outcomes if they are strings, which no other branch can change.
    fn unified_strings(&self, key: &Value, steps: &mut usize) -> Option<Vec<Value>> {
        let own = self.parts().first().filter(|_| *self.op() == Op::Unify && key.is_known())?;
        let all = own.index(key).outcomes(steps)?;
        let is_text = |outcome: &Value| outcome.kind() == Type::String;
        (all.iter().any(is_text) && all.iter().all(|outcome| is_text(outcome) || outcome.is_null())).then_some(all)
    }

    fn outcomes(&self, steps: &mut usize) -> Option<Vec<Value>> {
        *steps = steps.checked_sub(1)?;
        let mut found = Vec::new();
        match (self.op(), self.parts()) {
            _ if self.fails() => {}
            _ if self.kind().is_primitive() => found.push(self.clone()),
            (Op::Pick, [_, yes, no]) => found = [yes.outcomes(steps)?, no.outcomes(steps)?].concat(),
            (Op::Call(name), tried) if name == "try" => {
                found = tried.iter().map(|one| one.outcomes(steps)).collect::<Option<Vec<_>>>()?.concat();
            }
            (Op::Call(name), [tables, key, default]) if name == "lookup" && key.is_known() => {
                for table in tables.outcomes(steps)? {
                    let entry =
                        Value::call(name, vec![table.is_listed().then_some(table)?, key.clone(), default.clone()]);
                    found.extend(entry.outcomes(steps)?);
                }
            }
            (Op::Index, [tables, key]) => {
                for table in tables.outcomes(steps)? {
                    if let Some(strings) = table.unified_strings(key, steps) {
                        found.extend(strings);
                        continue;
                    }
                    let picked = table.is_listed().then(|| key.is_known().then(|| table.index(key)))?;
                    for element in picked.as_ref().map_or(table.parts(), std::slice::from_ref) {
                        found.extend(element.outcomes(steps)?);
                    }
                }
            }
            _ => found.push(self.clone()),
        }
        Some(found)
    }
}
