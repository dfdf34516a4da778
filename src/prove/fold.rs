//! Works out the operations on collections whose items are known. Each rule keeps the value and
//! its type, and drops only parts that cannot fail.

use super::term::{Head, Term};

/// Wraps a part of a local that is evaluated whether or not anything reads it.
pub(super) const EVALUATED: &str = "evaluated";

pub(super) fn is_inert(term: &Term) -> bool {
    match &term.head {
        Head::Literal(_) | Head::Text(_) | Head::Reference(_) => true,
        Head::Index => term.is_instance(),
        Head::Tuple => term.parts.iter().all(is_inert),
        Head::Object => term.entries().is_some() && term.parts.iter().all(is_inert),
        Head::Guard => is_inert(&term.parts[1]),
        Head::Form(form) => form == EVALUATED || (form.starts_with('.') && term.parts[0].is_instance()),
        _ => false,
    }
}

pub(super) fn field<'t>(object: &'t Term, name: &str) -> Option<&'t Term> {
    object.entries()?.into_iter().rfind(|(key, _)| *key == name).map(|(_, value)| value)
}

fn item<'t>(collection: &'t Term, key: &Term) -> Option<&'t Term> {
    match &collection.head {
        _ if !is_inert(collection) => None,
        Head::Tuple => collection.parts.get(key.as_number()?),
        _ => field(collection, key.as_text()?),
    }
}

pub(super) fn attribute(object: Term, name: &str) -> Term {
    item(&object, &Term::text(name)).cloned().unwrap_or_else(|| Term::form(format!(".{name}"), vec![object]))
}

pub(super) fn index(collection: Term, key: Term) -> Term {
    if let Some(found) = item(&collection, &key) {
        return found.clone();
    }
    // `object[keys[i]]` is the same choice as `[object[k] for each k][i]`.
    let is_choice = matches!(&key.head, Head::Index) || key.head == Head::Call("element".to_owned());
    if let (true, [keys, position]) = (is_choice, key.parts.as_slice())
        && keys.head == Head::Tuple
        && let Some(items) = keys.parts.iter().map(|key| item(&collection, key).cloned()).collect()
    {
        return Term::new(key.head.clone(), vec![Term::new(Head::Tuple, items), position.clone()]);
    }
    Term::new(Head::Index, vec![collection, key])
}

pub(super) fn call(name: &str, arguments: Vec<Term>) -> Term {
    let is_list = |term: &Term| term.head == Head::Tuple && is_inert(term);
    let folded = match (name, arguments.as_slice()) {
        ("length", [list]) if is_list(list) => Some(Term::literal(list.parts.len())),
        ("length", [object]) if is_inert(object) => object.distinct_entries().map(|it| Term::literal(it.len())),
        ("element", [list, position]) if is_list(list) && !list.parts.is_empty() => {
            position.as_number().map(|position| list.parts[position % list.parts.len()].clone())
        }
        ("index", [list, wanted]) if is_list(list) && list.parts.iter().all(Term::is_constant) => {
            list.parts.iter().position(|it| it == wanted).map(Term::literal)
        }
        ("tostring", [value]) => value.as_plain_text().map(|text| Term::text(&text)),
        ("try", [tried, _]) if tried.is_constant() => Some(tried.clone()),
        ("try", [tried, default]) => match (&tried.head, tried.parts.as_slice()) {
            (Head::Form(step), [object]) if step.starts_with('.') && object.entries().is_some() => {
                field(object, &step[1..]).is_none().then(|| default.clone())
            }
            _ => None,
        },
        _ => None,
    };
    folded.unwrap_or_else(|| Term::new(Head::Call(name.to_owned()), arguments))
}

pub(super) fn operation(operator: &str, operands: Vec<Term>) -> Term {
    match (operator, operands.as_slice()) {
        ("==", [left, right]) if left.as_text().is_some() && right.as_text().is_some() => Term::literal(left == right),
        _ => Term::form(operator, operands),
    }
}

/// The keys and values that a loop over the collection sees, and its guard.
pub(super) fn items(collection: &Term) -> Option<(Vec<[Term; 2]>, Option<Term>)> {
    let (guard, collection) = collection.unguarded();
    let items = match &collection.head {
        _ if !is_inert(collection) => return None,
        Head::Tuple => collection.parts.iter().enumerate().map(|(at, it)| [Term::literal(at), it.clone()]).collect(),
        _ => collection.distinct_entries()?.into_iter().map(|(key, it)| [Term::text(key), it.clone()]).collect(),
    };
    Some((items, guard.cloned()))
}

/// Joins constant interpolations to the text around them, and opens up strings within strings.
pub(super) fn join_text(terms: Vec<Term>, is_heredoc: bool) -> Vec<Term> {
    // In a heredoc, leading space and line breaks would count towards the indentation.
    let is_neutral = |text: &str| {
        !is_heredoc || (text.starts_with(|c: char| !c.is_whitespace()) && !text.contains(['\n', '$', '%']))
    };
    let opened =
        terms.into_iter().flat_map(|mut term| match term.parts.first().filter(|_| term.is_form(INTERPOLATION)) {
            Some(inner) if inner.is_form(STRING) && !is_heredoc => term.parts.remove(0).parts,
            Some(inner) => vec![inner.as_plain_text().filter(|it| is_neutral(it)).map_or(term, |it| Term::text(&it))],
            None => vec![term],
        });
    let mut joined: Vec<Term> = Vec::new();
    for term in opened {
        match (joined.last_mut().map(|last| &mut last.head), term.as_text()) {
            (Some(Head::Text(text)), Some(more)) => text.push_str(more),
            _ => joined.push(term),
        }
    }
    joined
}

pub(super) const INTERPOLATION: &str = "interpolation";
pub(super) const STRING: &str = "string";
