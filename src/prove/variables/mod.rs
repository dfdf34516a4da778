//! Proves the repairs to variables: each claim holds, and nothing else has changed.

mod selects;
mod stored;
#[cfg(test)]
mod tests;
mod typed;

use super::Verdict;
use super::blocks::argument;
use super::expressions::Scope;
use super::places::Places;
use super::term::{Head, Term};
use crate::intent::variables::Claim;
use crate::syntax::{File, FileKind, Item, Module};

pub(super) fn prove(before: &Module, after: &Module, claims: &[&Claim]) -> Verdict {
    let (mut typed, mut stored) = (Vec::new(), Vec::new());
    for claim in claims {
        match claim {
            Claim::Typed { variable, input } => typed.push((variable.as_str(), input.as_deref())),
            Claim::Stored { variable, input, file } => stored.push((variable.as_str(), input.as_str(), file.as_str())),
            Claim::Selects(selection) if claims.len() == 1 => return selects::prove(before, after, selection),
            Claim::Selects(_) => return Err("a selection shares its round with another rewrite".to_owned()),
        }
    }
    match (typed.is_empty(), stored.is_empty()) {
        (_, true) => typed::prove(before, after, &typed),
        (true, _) => stored::prove(before, after, &stored),
        _ => Err("one round both types variables and stores their values".to_owned()),
    }
}

/// The files whose text differs, before and after. None may come or go.
fn changed_files<'m>(before: &'m Module, after: &'m Module) -> Result<Vec<(&'m File, &'m File)>, String> {
    if let Some(new) = after.all_files().find(|file| before.file(&file.name).is_none()) {
        return Err(format!("{} is new", new.name));
    }
    let pair = |old: &'m File| Ok((old, after.file(&old.name).ok_or_else(|| format!("{} is gone", old.name))?));
    let pairs = before.all_files().map(pair).collect::<Result<Vec<_>, String>>()?;
    Ok(pairs.into_iter().filter(|(old, new)| old.source != new.source).collect())
}

/// A file's top-level items as they are written.
fn read<'a>(file: &'a File) -> Term {
    let places = Places::default();
    let scope = Scope::new(file.text(), &places);
    let item = |item: &'a Item| match item {
        Item::Attribute(attribute) => argument(&attribute.name, scope.term(&attribute.value)),
        Item::Block(block) => scope.declaration(block),
    };
    Term::new(Head::Tuple, file.body.items.iter().map(item).collect())
}

/// The value of an expression that stands alone, as the text of a `TF_VAR_*` does.
fn read_input(text: &str) -> Option<Term> {
    let file = File::of_expression(text)?;
    Some(Scope::new(file.text(), &Places::default()).term(file.expression()?))
}

fn check_same(file: &File, old: &Term, new: &Term) -> Verdict {
    if old == new { Ok(()) } else { Err(format!("{} has changed in `{}`", file.name, old.difference(new))) }
}

fn is_own(module: &Module, file: &File) -> bool {
    module.files().any(|own| own.name == file.name)
}

/// The label of a block of this kind.
fn label<'t>(term: &'t Term, kind: &str) -> Option<&'t str> {
    match &term.head {
        Head::Block(header) if header[0] == kind => header.get(1).map(String::as_str),
        _ => None,
    }
}

/// Hands over each value that the file, read as `content`, gives a variable of the module.
fn for_each_given(module: &Module, file: &File, content: &mut Term, visit: &mut dyn FnMut(&str, &mut Term)) {
    let mut arguments = |body: &mut Term| {
        for Term { head, parts } in &mut body.parts {
            if let Head::Argument(name) = head {
                visit(name, &mut parts[0]);
            }
        }
    };
    match (module.callers.iter().find(|caller| caller.module.file(&file.name).is_some()), file.name.kind()) {
        (Some(caller), _) => {
            let is_ours =
                |call: &Term| label(call, "module").is_some_and(|name| caller.routes.iter().any(|it| *it == [name]));
            content.parts.iter_mut().filter(|call| is_ours(call)).for_each(arguments);
        }
        (None, FileKind::Variables) => arguments(content),
        (None, FileKind::Test) => {
            for (item, block) in file.body.items.iter().zip(&mut content.parts) {
                if block.name() == "variables" {
                    arguments(block);
                } else if item.as_block().is_some_and(|run| run.kind == "run" && file.runs_own_module(run)) {
                    block.parts.iter_mut().filter(|it| it.name() == "variables").for_each(&mut arguments);
                }
            }
        }
        (None, _) => {
            for block in &mut content.parts {
                let Some(name) = label(block, "variable").map(str::to_owned) else { continue };
                block
                    .parts
                    .iter_mut()
                    .filter(|it| it.name() == "default")
                    .for_each(|it| visit(&name, &mut it.parts[0]));
            }
        }
    }
}

/// As [`for_each_given`], over every file that may give a value.
fn all_given(module: &Module, visit: &mut dyn FnMut(&File, &str, &Term)) {
    let gives = |file: &&File| {
        file.name.kind() != FileKind::Configuration
            || file.body.blocks_of(if is_own(module, file) { "variable" } else { "module" }).next().is_some()
    };
    for file in module.all_files().filter(gives) {
        for_each_given(module, file, &mut read(file), &mut |name, value| visit(file, name, value));
    }
}
