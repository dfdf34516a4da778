//! Only mentions of the `template` provider go, and only from a module that does not use it.

use super::super::term::{Head, Term};
use super::{Side, Unit, Verdict, compare};

pub(super) fn check(old: &Side, new: &Side) -> Verdict {
    let (before, after) = (old.written(), new.written());
    if let Some(user) = after.iter().find(|unit| is_user(&unit.term)) {
        return Err(format!("{} still uses the template provider", user.describe()));
    }
    let ((before, had), (after, has)) = (pruned(before), pruned(after));
    match has.iter().all(|mention| had.contains(mention)) {
        true => compare(&before, &after, |old, new| Err(old.changed(new))),
        false => Err("the template provider is required or configured in a new way".to_owned()),
    }
}

fn is_user(block: &Term) -> bool {
    let is_named = |term: &Term| term.walk().any(|it| it.head == Head::Bound("template".to_owned()));
    let is_its_type =
        |it: &Term| matches!(&it.head, Head::Block(header) if header.len() == 3 && header[1].starts_with("template_"));
    block.walk().any(is_its_type) || ["provider", "providers"].iter().filter_map(|it| block.argument(it)).any(is_named)
}

/// The units without the provider's mentions and the blocks that hold nothing else; and those mentions.
fn pruned(mut units: Vec<Unit>) -> (Vec<Unit>, Vec<Term>) {
    let mut mentions = Vec::new();
    units.retain_mut(|Unit { term, .. }| match &term.head {
        Head::Block(header) if *header == ["provider", "template"] => {
            mentions.push(term.clone());
            false
        }
        Head::Block(header) if *header == ["terraform"] => {
            for required in term.parts.iter_mut().filter(|it| it.name() == "required_providers") {
                mentions.extend(required.parts.extract_if(.., |it| it.name() == "template"));
            }
            term.parts.retain(|it| it.name() != "required_providers" || !it.parts.is_empty());
            !term.parts.is_empty()
        }
        _ => true,
    });
    (units, mentions)
}
