//! The vars of a template gain the claimed entries, and lose or change none.

use super::super::blocks::argument;
use super::super::term::{Head, Term};
use super::strings::arguments;
use super::{Side, Verdict, compare, is_alike};
use crate::intent::documents::Claim;

pub(super) fn check(old: &Side, new: &Side, claims: &[&Claim]) -> Verdict {
    let configuration = &old.configuration;
    compare(&old.written(), &new.written(), |old, new| {
        let mut added = Vec::new();
        for claim in claims {
            let Claim::Supplied { holder, name, source } = claim else { continue };
            if *holder == old.describe() && configuration.declares(source) {
                added.push([Term::text(name), Term::leaf(Head::Reference(source.clone()))]);
            }
        }
        let gains = |before: &Term, after: &Term| {
            let Some(entries) = before.entries() else { return false };
            let is_new = added.iter().all(|[name, _]| entries.iter().all(|(key, _)| name.as_text() != Some(key)));
            let kept = entries.iter().map(|&(key, value)| [Term::text(key), value.clone()]);
            is_new && Term::object(kept.chain(added.clone()).collect()) == *after
        };
        let is_source = old.describe().starts_with("data.template_file.");
        let mut before = old.term.clone();
        if is_source && before.argument("vars").is_none() && new.term.argument("vars").is_some() {
            before.parts.push(argument("vars", Term::object(Vec::new())));
        }
        let mut is_supplied =
            |old: &Term, new: &Term| match (arguments(old, "templatefile"), arguments(new, "templatefile")) {
                (Some([path, before]), Some([new_path, after])) => path == new_path && gains(before, after),
                _ => {
                    is_source
                        && old.head == Head::Argument("vars".to_owned())
                        && old.head == new.head
                        && gains(&old.parts[0], &new.parts[0])
                }
            };
        if is_alike(&before, &new.term, &mut is_supplied) { Ok(()) } else { Err(old.changed(new)) }
    })
}
