//! A variable gains a type, and no value that is spelled out converts under it.

use std::collections::HashMap;

use super::{Verdict, all_given, changed_files, check_same, is_own, label, read, read_input};
use crate::prove::fold::STRING;
use crate::prove::term::{Head, Term};
use crate::syntax::Module;

/// Each claim has the variable's name, and the text of its `TF_VAR_*`.
pub(super) fn prove(before: &Module, after: &Module, claims: &[(&str, Option<&str>)]) -> Verdict {
    let mut types = HashMap::new();
    for (old, new) in changed_files(before, after)? {
        let mut content = read(new);
        for block in content.parts.iter_mut().filter(|_| is_own(after, new)) {
            if let Some((name, _)) = claims.iter().find(|(name, _)| label(block, "variable") == Some(name)) {
                types.extend(
                    block.parts.extract_if(.., |it| it.name() == "type").map(|mut it| (*name, it.parts.remove(0))),
                );
            }
        }
        check_same(old, &read(old), &content)?;
    }
    for (name, input) in claims {
        let kind = types.get(name).ok_or_else(|| format!("var.{name} has gained no type"))?;
        if !is_concrete(kind) {
            return Err(format!("the type of var.{name} is not spelled out in full"));
        }
        let read = |text| if keyword(kind).is_some() { Some(Term::text(text)) } else { read_input(text) };
        if input.is_some_and(|text| !read(text).is_some_and(|value| value.is_constant() && keeps(kind, &value))) {
            return Err(format!("the type of var.{name} would change TF_VAR_{name}"));
        }
    }
    let mut verdict = Ok(());
    all_given(before, &mut |file, name, value| {
        if types.get(name).is_some_and(|kind| !keeps(kind, value)) {
            verdict = Err(format!("the type of var.{name} would change its value in {}", file.name));
        }
    });
    verdict
}

fn keyword(kind: &Term) -> Option<&str> {
    match &kind.head {
        Head::Bound(word) | Head::Builtin(word) => Some(word),
        _ => None,
    }
}

fn constructor(kind: &Term) -> Option<(&str, &Term)> {
    match (&kind.head, kind.parts.as_slice()) {
        (Head::Call(name), [inner]) => Some((name, inner)),
        _ => None,
    }
}

fn is_concrete(kind: &Term) -> bool {
    match constructor(kind) {
        Some(("list" | "set" | "map", element)) => is_concrete(element),
        Some(("tuple", items)) => items.head == Head::Tuple && items.parts.iter().all(is_concrete),
        Some(("object", fields)) => fields.entries().is_some_and(|all| all.iter().all(|(_, it)| is_concrete(it))),
        _ => matches!(keyword(kind), Some("string" | "number" | "bool")),
    }
}

/// Whether every part of the value that is spelled out stays as it is.
fn keeps(kind: &Term, value: &Term) -> bool {
    // Of two entries with one key, the later counts.
    let entries = value.entries().map(HashMap::<_, _>::from_iter);
    match (&value.head, constructor(kind)) {
        (Head::Literal(word), _) => match word.as_str() {
            "null" => true,
            "true" | "false" => keyword(kind) == Some("bool"),
            _ => keyword(kind) == Some("number"),
        },
        (Head::Text(_), _) => keyword(kind) == Some("string"),
        (Head::Form(form), _) if form == STRING => keyword(kind) == Some("string"),
        (Head::Tuple, Some(("list", element))) => value.parts.iter().all(|it| keeps(element, it)),
        (Head::Tuple, Some(("set", _))) => value.parts.is_empty(),
        (Head::Object, _) if entries.is_none() => true,
        (Head::Object, Some(("map", element))) => entries.iter().flatten().all(|(_, it)| keeps(element, it)),
        (Head::Object, Some(("object", fields))) => entries.zip(fields.entries()).is_some_and(|(entries, fields)| {
            entries.len() == fields.len()
                && fields.iter().all(|(name, kind)| entries.get(name).is_some_and(|it| keeps(kind, it)))
        }),
        (Head::Tuple | Head::Object, _) => false,
        _ => true,
    }
}
