//! Everything in `for_each` is evaluated on every plan. A value may move there only if the old
//! block evaluated it just as surely: not from inside `try()`, one branch of a condition, a loop
//! or a `dynamic` block.

use std::collections::BTreeSet;

use super::instances::Instance;
use super::term::{Head, Term};

/// Whether `value`, one instance's share of `for_each`, is made only of such values.
pub(super) fn was_always_evaluated(value: &Term, old_value: &Term, old: &Instance) -> bool {
    let mut in_old_collection = Vec::new();
    unconditional(old_value, &mut in_old_collection);
    let mut certain = BTreeSet::from_iter(in_old_collection);
    for part in old.body.parts.iter().chain(&old.dynamic_blocks) {
        let mut found = Vec::new();
        unconditional(part, &mut found);
        // These run at apply time, when a function may read what the plan could not.
        let is_late = matches!(part.name(), "provisioner" | "connection" | "lifecycle");
        certain.extend(
            found.into_iter().filter(|term| !is_late || !term.walk().any(|it| matches!(it.head, Head::Call(_)))),
        );
    }
    let needs_instance =
        |term: &Term| matches!(&term.head, Head::Builtin(name) if ["self", "each", "count"].contains(&name.as_str()));
    !value.walk().any(needs_instance) && is_made_of(value, &certain)
}

fn is_made_of(value: &Term, certain: &BTreeSet<&Term>) -> bool {
    match &value.head {
        Head::Literal(_) | Head::Text(_) | Head::Reference(_) => true,
        _ if certain.contains(value) => true,
        Head::Object | Head::Tuple => value.parts.iter().all(|part| is_made_of(part, certain)),
        Head::Form(form) => form.starts_with("heredoc") && value.parts.iter().all(|part| part.as_text().is_some()),
        _ => false,
    }
}

fn unconditional<'t>(term: &'t Term, found: &mut Vec<&'t Term>) {
    found.push(term);
    let parts: Vec<_> = match &term.head {
        Head::Block(_) if term.name() == "dynamic" => term.argument("for_each").into_iter().collect(),
        Head::Call(name) if matches!(name.trim_start_matches("core::"), "try" | "can") => Vec::new(),
        Head::Block(_) | Head::Argument(_) | Head::Object | Head::Tuple | Head::Call(_) => term.parts.iter().collect(),
        _ => Vec::new(),
    };
    parts.into_iter().for_each(|part| unconditional(part, found));
}
