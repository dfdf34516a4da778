//! The functions of lists, sets and maps.

use super::parameters::{Folded, Stuck, common_type, integer, known, parameter, text};
use crate::eval::collections::Entry;
use crate::eval::value::Gathering;
use crate::eval::{Op, Type, Value};

/// The engines' `range` gives no more.
const MAX_RANGE: usize = 1024;
const MAX_PRODUCT: usize = 1 << 16;
/// A chain of locals that each add one argument would otherwise take quadratic time.
const MAX_REGROUPED: usize = 32;

/// `None` for any other function.
pub(super) fn fold(name: &str, arguments: &[Value]) -> Option<Folded> {
    Some(match (name, arguments) {
        ("merge", _) => merge(arguments).or_else(|stuck| regrouped(name, arguments, stuck)),
        ("length" | "keys" | "values" | "element" | "lookup" | "one" | "flatten" | "contains", [first, ..])
            if first.is_null() =>
        {
            Err(Stuck::Fails)
        }
        ("length" | "element", [first, rest @ ..]) if first.unconverted().is_some() => {
            Ok(Value::call(name, first.unconverted().into_iter().chain(rest.iter().cloned()).collect()))
        }
        // A map converts the default, which cannot fail if that is the key too.
        ("lookup", [map, key, default])
            if (default.kind() == Type::String || default == key) && map.unconverted().is_some() =>
        {
            let arguments = map.unconverted().into_iter().chain([key.clone(), default.clone()]);
            Ok(Value::call(name, arguments.collect()).convert(&Type::String))
        }
        ("length", [collection]) => length(collection),
        ("keys" | "values", [map]) => keys_or_values(name == "keys", map),
        ("concat", [_, ..]) => concat(arguments).or_else(|stuck| regrouped(name, arguments, stuck)),
        ("lookup", [map, key]) if !key.is_known() && matches!(map.kind(), Type::Map(_) | Type::Object(_)) => {
            Ok(map.index(key))
        }
        ("element", [list, position]) if is_counted_by(list, position) => Ok(list.index(position)),
        ("lookup", [map, key, default @ ..]) if default.len() < 2 => lookup(map, key, default.first()),
        ("element", [list, position]) => element(list, position),
        ("one", [list]) => one(list),
        ("flatten", [list]) => known(flattened(list)).map(|entries| Entry::gather(Gathering::Tuple, entries)),
        ("contains", [list, wanted]) if matches!(list.op(), Op::List(_)) && !wanted.is_known() => {
            Ok(Value::call(name, vec![Value::tuple(list.parts().to_vec()), wanted.clone()]))
        }
        ("contains", [list, wanted]) => match unconverted_keys(list) {
            Some(keys) => Ok(Value::call(name, vec![keys, wanted.clone()])),
            None => position(list, wanted).map(|found| Value::bool(found.is_some())),
        },
        ("index", [list, wanted]) if !matches!(list.op(), Op::Set(_)) => {
            position(list, wanted).and_then(|found| found.ok_or(Stuck::Fails)).map(Value::position)
        }
        ("coalescelist", _) => coalescelist(arguments),
        ("compact" | "sort" | "distinct", [list]) => tidy(name, list),
        ("reverse", [list]) => known(list.as_sequence()).map(|items| like(list, items.iter().rev().cloned())),
        ("slice", [list, start, end]) => slice(list, start, end),
        ("range", [end]) if *end.op() == Op::Pick && end.parts()[1..].iter().all(Value::is_known) => {
            Ok(end.in_each_branch(|end| Value::call("range", vec![end.clone()])))
        }
        ("range", [_] | [_, _] | [_, _, _]) => range(arguments),
        ("zipmap", [keys, values]) => zipmap(keys, values),
        ("alltrue" | "anytrue" | "sum", [list]) => total(name, list),
        ("setunion" | "setintersection", [_, ..]) | ("setsubtract", [_, _]) => combine_sets(name, arguments),
        ("setproduct", [_, _, ..]) => product(arguments),
        _ => return None,
    })
}

/// For the list of a map's keys, the tuple of those of the object that it was made from.
fn unconverted_keys(list: &Value) -> Option<Value> {
    Some(Value::call("keys", vec![list.as_call("keys")?.first()?.unconverted()?]))
}

/// A tuple if `model` is one, and otherwise a list of its type.
fn like(model: &Value, items: impl IntoIterator<Item = Value>) -> Value {
    match model.op() {
        Op::List(element) | Op::Set(element) | Op::Map(_, element) => Value::list(element.clone(), items),
        _ => Value::tuple(items),
    }
}

fn ordered(list: &Value) -> Result<&[Value], Stuck> {
    match list.op() {
        Op::Tuple | Op::List(_) => Ok(list.parts()),
        _ => Err(if list.is_known() { Stuck::Fails } else { Stuck::Symbolic }),
    }
}

fn length(collection: &Value) -> Folded {
    if collection.is_listed() {
        return Ok(Value::position(collection.parts().len()));
    } else if let Some(text) = collection.as_text() {
        // The engines count what a reader takes for characters.
        return Ok(Value::position(unicode_segmentation::UnicodeSegmentation::graphemes(text, true).count()));
    } else if let Some(inner) = collection.mapped_collection().or_else(|| collection.given_list()) {
        return Ok(Value::call("length", vec![inner.clone()]));
    } else if let Some([count]) = collection.as_call("range")
        && count.as_call("length").is_some()
    {
        return Ok(count.clone());
    } else if *collection.op() == Op::Pick && collection.entries().is_some() {
        return Ok(collection.in_each_branch(|branch| Value::call("length", vec![branch.clone()])));
    }
    let entries = known(collection.entries().filter(|all| all.iter().all(|entry| entry.when == all[0].when)))?;
    let all = Value::position(entries.len());
    Ok(entries.first().map_or(all.clone(), |first| Value::pick(&first.when, &all, &Value::number(0))))
}

fn keys_or_values(wants_keys: bool, map: &Value) -> Folded {
    match (map.op(), wants_keys) {
        (Op::Map(names, _), true) => Ok(Value::list(Type::String, names.iter().map(|name| Value::text(name)))),
        (Op::Object(_) | Op::Map(..), false) => Ok(like(map, map.parts().iter().cloned())),
        _ if matches!(map.op(), Op::Object(_)) || map.has_spelled_keys() => {
            let side =
                |entry: Entry| Entry { value: if wants_keys { entry.key.clone() } else { entry.value }, ..entry };
            Ok(Entry::gather(Gathering::Tuple, known(map.entries())?.into_iter().map(side)))
        }
        (Op::Loop(Gathering::Object), _) => {
            let (key, value) = map.key_and_value(&map.bound());
            Ok(Value::looped(
                Gathering::Tuple,
                map.clone(),
                &[Value::bool(true), Value::null(), if wants_keys { key } else { value }],
            ))
        }
        _ => Err(if map.is_known() { Stuck::Fails } else { Stuck::Symbolic }),
    }
}

fn is_listed_map(value: &Value) -> bool {
    match value.op() {
        Op::Pick => value.parts()[1..].iter().all(is_listed_map),
        Op::Unify => value.parts()[0].names().is_some(),
        _ => value.names().is_some() || value.has_spelled_keys(),
    }
}

fn merge(arguments: &[Value]) -> Folded {
    if arguments.is_empty() {
        return Ok(Value::object::<&str>([]));
    }
    let maps: Vec<_> = arguments.iter().filter(|argument| !argument.is_null()).collect();
    if maps.iter().any(|map| map.is_known() && map.names().is_none()) {
        // After a null, the engines check the other arguments less.
        return Err(if maps.len() == arguments.len() { Stuck::Fails } else { Stuck::Symbolic });
    }
    known(
        arguments
            .iter()
            .all(|map| !map.is_null() || matches!(map.kind(), Type::Any | Type::Map(_) | Type::Object(_)))
            .then_some(()),
    )?;
    // The result is a map only if all the arguments are maps of one type.
    let is_object = |map: &&Value| matches!(map.op(), Op::Object(_) | Op::Gather(_));
    let is_settled = maps.iter().any(is_object) || arguments.iter().all(|map| matches!(map.op(), Op::Map(..)));
    known((is_settled && maps.iter().all(|map| is_listed_map(map))).then_some(()))?;
    let entries = maps.iter().map(|map| known(map.entries())).collect::<Result<Vec<_>, _>>()?.concat();
    let merged = Entry::gather(Gathering::Literal, entries);
    let is_map = !maps.iter().any(is_object) && maps.iter().all(|map| map.kind() == maps[0].kind());
    Ok(if is_map { merged.convert(&maps[0].kind()) } else { merged })
}

fn concat(lists: &[Value]) -> Folded {
    if lists.iter().any(|list| list.is_known() && !matches!(list.op(), Op::Tuple | Op::List(_) | Op::Set(_))) {
        return Err(Stuck::Fails);
    }
    let is_ordered = |list: &Value| matches!(list.op(), Op::Tuple | Op::List(_) | Op::Gather(Gathering::Tuple));
    known(
        lists
            .iter()
            .all(|list| is_ordered(list) || (*list.op() == Op::Pick && list.parts()[1..].iter().all(is_ordered)))
            .then_some(()),
    )?;
    let joined = Entry::gather(
        Gathering::Tuple,
        lists.iter().map(|list| known(list.entries())).collect::<Result<Vec<_>, _>>()?.concat(),
    );
    // Lists give a list, and one tuple among them gives a tuple.
    if lists.iter().any(|list| matches!(list.op(), Op::Tuple | Op::Gather(_))) {
        return Ok(joined);
    }
    Ok(joined.convert(&common_type(lists).map_err(|_| Stuck::Symbolic)?))
}

/// One spelling for a `merge` or a `concat` that stays symbolic: with the calls inside it opened, and
/// neighbouring literals joined. A literal among the arguments is what keeps every element's type.
fn regrouped(name: &str, arguments: &[Value], stuck: Stuck) -> Folded {
    let is_literal = |part: &Value| matches!((name, part.op()), ("merge", Op::Object(_)) | ("concat", Op::Tuple));
    let keeps_types = |parts: &&[Value]| name == "merge" || parts.iter().any(is_literal);
    let opened = |argument: &Value| {
        argument.as_call(name).filter(keeps_types).unwrap_or(std::slice::from_ref(argument)).to_vec()
    };
    let flat: Vec<_> = arguments.iter().flat_map(opened).collect();
    if matches!(stuck, Stuck::Fails) || flat.len() > MAX_REGROUPED || !flat.iter().any(is_literal) {
        return Err(stuck);
    }
    let joined = flat.chunk_by(|left, right| is_literal(left) && is_literal(right)).map(|run| match run {
        [only] => only.clone(),
        literals => Value::call(name, literals.to_vec()),
    });
    Ok(Value::node(Op::Call(name.into()), joined.collect(), Type::Unknown))
}

/// Whether the position is the `count.index` of a block that has one instance for each element.
fn is_counted_by(list: &Value, position: &Value) -> bool {
    let positions =
        || Value::node(Op::Call("range".into()), vec![Value::call("length", vec![list.clone()])], Type::Unknown);
    matches!(list.kind(), Type::List(_)) && position.has_element() && positions().element_with(position).is_some()
}

fn lookup(map: &Value, key: &Value, default: Option<&Value>) -> Folded {
    let name = text(key)?;
    match (map.op(), map.get(&name), default) {
        (_, _, None) if map.as_sequence().is_none() => Ok(map.attribute(&name)),
        (Op::Object(_), found, Some(default)) => Ok(found.unwrap_or(default).clone()),
        (Op::Map(_, element), found, Some(default))
            if !element.any(&|kind| matches!(kind, Type::Unknown | Type::Any)) =>
        {
            let default = default.convert(element);
            if default.fails() { Err(Stuck::Fails) } else { Ok(found.cloned().unwrap_or(default)) }
        }
        _ => Err(Stuck::Symbolic),
    }
}

fn element(list: &Value, position: &Value) -> Folded {
    let (items, position) = (ordered(list)?, known(usize::try_from(integer(position)?).ok())?);
    Ok(items[position.checked_rem(items.len()).ok_or(Stuck::Fails)?].clone())
}

fn one(list: &Value) -> Folded {
    match (list.op(), list.parts()) {
        (Op::Tuple, []) => Ok(Value::null()),
        (Op::List(element) | Op::Set(element), []) => Ok(Value::typed_null(element.clone())),
        (Op::Tuple | Op::List(_) | Op::Set(_), [only]) => Ok(only.clone()),
        (Op::Gather(Gathering::Tuple), [when, _, only]) => Ok(Value::pick(when, only, &Value::null())),
        _ => Err(if list.is_known() || list.is_listed() { Stuck::Fails } else { Stuck::Symbolic }),
    }
}

fn flattened(list: &Value) -> Option<Vec<Entry>> {
    let is_sequence = |value: &Value| value.as_sequence().is_some() || *value.op() == Op::Gather(Gathering::Tuple);
    let mut flat = Vec::new();
    for entry in Some(list).filter(|list| is_sequence(list))?.entries()? {
        let is_single = matches!(entry.value.op(), Op::Managed(..) | Op::Read(_) | Op::Object(_)) || {
            let kind = entry.value.kind();
            kind.is_primitive() || matches!(kind, Type::Map(_) | Type::Object(_))
        };
        match is_single {
            true => flat.push(entry),
            false => flat.extend(
                flattened(&entry.value)?.into_iter().map(|inner| Entry { when: entry.when.and(&inner.when), ..inner }),
            ),
        }
    }
    Some(flat)
}

fn position(list: &Value, wanted: &Value) -> Result<Option<usize>, Stuck> {
    let is_comparable = list.is_plain() && wanted.is_plain() && !wanted.is_null() && !wanted.is_listed();
    Ok(known(list.as_sequence().filter(|_| is_comparable))?.iter().position(|item| item == wanted))
}

fn coalescelist(lists: &[Value]) -> Folded {
    let all = lists.iter().map(|list| ordered(list).map_err(|_| Stuck::Symbolic)).collect::<Result<Vec<_>, _>>()?;
    all.iter().position(|items| !items.is_empty()).map(|at| lists[at].clone()).ok_or(Stuck::Fails)
}

fn tidy(name: &str, list: &Value) -> Folded {
    let list = parameter(list, &Type::list(if name == "distinct" { Type::Any } else { Type::String }))?;
    let mut items = known(list.as_sequence().filter(|_| list.is_plain()))?.to_vec();
    let mut seen = foldhash::HashSet::default();
    match name {
        "compact" => items.retain(|item| item.as_text().is_some_and(|text| !text.is_empty())),
        "distinct" => items.retain(|item| seen.insert(item.clone())),
        _ if items.iter().any(Value::is_null) => return Err(Stuck::Fails),
        _ => items.sort_by(|left, right| left.as_text().cmp(&right.as_text())),
    }
    Ok(like(&list, items))
}

fn slice(list: &Value, start: &Value, end: &Value) -> Folded {
    let (items, start, end) = (ordered(list)?, integer(start)?, integer(end)?);
    let range = usize::try_from(start).ok().zip(usize::try_from(end).ok());
    Ok(like(list, range.and_then(|(start, end)| items.get(start..end)).ok_or(Stuck::Fails)?.iter().cloned()))
}

fn range(arguments: &[Value]) -> Folded {
    let (start, end, step) = match arguments.iter().map(integer).collect::<Result<Vec<_>, _>>()?[..] {
        [end] => (0, end, if end < 0 { -1 } else { 1 }),
        [start, end] => (start, end, if end < start { -1 } else { 1 }),
        [start, end, step] if step != 0 && (end == start || (end > start) == (step > 0)) => (start, end, step),
        _ => return Err(Stuck::Fails),
    };
    let numbers = std::iter::successors(Some(start), |number| number.checked_add(step));
    let numbers: Vec<_> =
        numbers.take_while(|number| if step > 0 { *number < end } else { *number > end }).take(MAX_RANGE + 1).collect();
    if numbers.len() > MAX_RANGE {
        Err(Stuck::Fails)
    } else {
        Ok(Value::list(Type::Number, numbers.into_iter().map(Value::number)))
    }
}

fn zipmap(keys: &Value, values: &Value) -> Folded {
    let keys = parameter(keys, &Type::list(Type::String))?;
    let names = known(keys.as_sequence())?.iter().map(|key| known(key.as_text())).collect::<Result<Vec<_>, _>>()?;
    let items = Some(ordered(values)?).filter(|items| items.len() == names.len()).ok_or(Stuck::Fails)?;
    let entries = names.into_iter().zip(items.iter().cloned());
    Ok(match values.op() {
        Op::List(element) => Value::named(entries, |names| Op::Map(names, element.clone())),
        _ => Value::object(entries),
    })
}

fn total(name: &str, list: &Value) -> Folded {
    let items = known(list.as_sequence().filter(|items| list.is_plain() && !items.iter().any(Value::is_null)))?.iter();
    let (start, operator) = match name {
        "alltrue" => (Value::bool(true), "&&"),
        "anytrue" => (Value::bool(false), "||"),
        _ if items.len() == 0 => return Err(Stuck::Fails),
        _ => (Value::number(0), "+"),
    };
    known(
        Some(items.fold(start, |total, item| Value::operate(operator, vec![total, item.clone()])))
            .filter(Value::is_known),
    )
}

fn combine_sets(name: &str, arguments: &[Value]) -> Folded {
    let sets = arguments.iter().map(|set| parameter(set, &Type::set(Type::Any))).collect::<Result<Vec<_>, _>>()?;
    known(sets.iter().all(|set| set.is_plain() && set.is_listed()).then_some(()))?;
    let kind =
        common_type(sets.iter().filter(|set| set.kind() != Type::set(Type::Any))).map_err(|_| Stuck::Symbolic)?;
    let Type::Set(element) = &kind else { return Err(Stuck::Symbolic) };
    let sets: Vec<foldhash::HashSet<_>> =
        sets.iter().map(|set| set.parts().iter().map(|item| item.convert(element)).collect()).collect();
    let stays = |item: &&Value| match name {
        "setunion" => true,
        "setintersection" => sets.iter().all(|set| set.contains(*item)),
        _ => !sets[1].contains(*item),
    };
    known(Value::set((**element).clone(), sets.iter().flatten().filter(stays).cloned().collect()))
}

/// Only of lists, since the order of a set of tuples is the engines' own.
fn product(arguments: &[Value]) -> Folded {
    let list = |argument: &Value| {
        known(
            ordered(argument)
                .ok()
                .map(|_| argument.convert(&Type::list(Type::Any)))
                .filter(|list| list.is_listed() && !list.fails()),
        )
    };
    let lists = arguments.iter().map(list).collect::<Result<Vec<_>, _>>()?;
    known(
        lists
            .iter()
            .try_fold(1_usize, |size, list| size.checked_mul(list.parts().len()))
            .filter(|size| (1..MAX_PRODUCT).contains(size)),
    )?;
    let rows = lists.iter().fold(vec![Vec::new()], |rows, list| {
        rows.iter()
            .flat_map(|row| list.parts().iter().map(move |item| [row.as_slice(), std::slice::from_ref(item)].concat()))
            .collect()
    });
    let rows: Vec<_> = rows.into_iter().map(Value::tuple).collect();
    Ok(Value::list(rows[0].kind(), rows))
}
