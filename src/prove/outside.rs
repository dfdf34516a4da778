//! Checks the files beyond the configuration: each says what it did, at the new addresses.

use super::Verdict;
use super::blocks::argument;
use super::expressions::Scope;
use super::interface::Interface;
use super::places::Places;
use super::term::{Head, Term};
use crate::syntax::{Block, Caller, File, FileKind, Item, Module, Step};

/// `places` are those of the module before and after.
pub(super) fn check(before: &Module, after: &Module, places: [&Places; 2]) -> Verdict {
    let outside =
        |module| Module::all_files(module).filter(move |file| Module::files(module).all(|own| own.name != file.name));
    if let Some(new) = outside(after).find(|file| before.file(&file.name).is_none()) {
        return Err(format!("{} is new", new.name));
    }
    for old in outside(before) {
        let new = after.file(&old.name).ok_or_else(|| format!("{} is gone", old.name))?;
        let caller = before.callers.iter().find(|caller| caller.module.file(&old.name).is_some());
        let (old_term, new_term) = (read(old, caller, places[0])?, read(new, caller, places[1])?);
        if old_term != new_term {
            return Err(format!("{} differs in `{}`", old.name, old_term.difference(&new_term)));
        }
    }
    Ok(())
}

fn read(file: &File, caller: Option<&Caller>, places: &Places) -> Result<Term, String> {
    let (unchanged, interface) = (Places::default(), Interface { places });
    let (ours, theirs) = (Scope::new(file.text(), places), Scope::new(file.text(), &unchanged));
    let runs: Vec<_> =
        file.body.blocks_of("run").filter(|run| file.runs_own_module(run)).filter_map(|run| run.label(0)).collect();
    let mut items = Vec::new();
    for item in &file.body.items {
        let is_own_test = |block| caller.is_none() && file.name.kind() == FileKind::Test && file.runs_own_module(block);
        let mut term = match (item, caller) {
            (Item::Attribute(attribute), _) => argument(&attribute.name, theirs.term(&attribute.value)),
            (Item::Block(block), Some(caller)) if block.kind == "import" => import(block, caller, &ours, &theirs),
            (Item::Block(block), _) => if is_own_test(block) { &ours } else { &theirs }.declaration(block),
        };
        match (item, caller) {
            (Item::Block(_), Some(caller)) => interface.in_caller(&mut term, caller)?,
            (Item::Block(block), None) if is_own_test(block) => interface.in_test(&mut term, &runs),
            (Item::Attribute(_), None) if file.name.kind() == FileKind::Variables => {
                interface.rename_inputs(std::slice::from_mut(&mut term))
            }
            _ => {}
        }
        items.push(term);
    }
    Ok(Term::new(Head::Tuple, items))
}

/// Reads the part of `to` that lies inside the rewritten module with that module's places.
fn import<'a>(block: &'a Block, caller: &Caller, ours: &Scope<'a>, theirs: &Scope<'a>) -> Term {
    let mut term = theirs.declaration(block);
    let Some(("module", steps)) = block.body.value("to").and_then(|to| to.as_path(ours.text)) else { return term };
    let mut route = Vec::new();
    for (position, step) in steps.iter().enumerate() {
        let Step::Attribute(name) = step else { continue };
        let calls: Vec<&str> = route.iter().step_by(2).copied().collect();
        let is_all_calls = route.len() % 2 == 1 && route.iter().skip(1).step_by(2).all(|word| *word == "module");
        if is_all_calls && caller.routes.iter().any(|it| *it == calls) {
            let halves =
                vec![theirs.path("module", &steps[..position]), ours.path(&ours.text[*name], &steps[position + 1..])];
            term.parts.retain(|part| part.name() != "to");
            term.parts.push(argument("to", Term::form("inside", halves)));
            break;
        }
        route.push(&ours.text[*name]);
    }
    term
}
