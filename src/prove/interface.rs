//! Brings the code around a module to the new names of its variables and outputs.

use std::collections::HashMap;

use super::places::Places;
use super::term::{Head, Term};
use crate::syntax::Caller;

pub(super) struct Interface<'a> {
    pub places: &'a Places,
}

/// How many levels of list or map lie around one instance's outputs.
type Depth = Option<usize>;

impl Interface<'_> {
    fn renamed(&self, kind: &str, name: &str) -> Option<String> {
        Some(self.places.renamed.get(&format!("{kind}.{name}"))?[kind.len() + 1..].to_owned())
    }

    /// The arguments of a call, a `variables` block or a variables file.
    pub fn rename_inputs(&self, arguments: &mut [Term]) {
        for argument in arguments {
            if let Head::Argument(name) = &mut argument.head {
                *name = self.renamed("var", name).unwrap_or(name.clone());
            }
        }
    }

    /// `runs` are the names of the test's runs of this module.
    pub fn in_test(&self, term: &mut Term, runs: &[&str]) {
        let is_run = |base: &Term| {
            base.as_reference().and_then(|it| it.strip_prefix("run.")).is_some_and(|it| runs.contains(&it))
        };
        match &mut term.head {
            Head::Block(header) if header[0] == "variables" => self.rename_inputs(&mut term.parts),
            Head::Block(header) if header[0] == "variable" && header.len() == 2 => {
                header[1] = self.renamed("var", &header[1]).unwrap_or(header[1].clone())
            }
            Head::Form(step) if step.starts_with('.') && is_run(&term.parts[0]) => {
                *step = self.renamed("output", &step[1..]).map_or(step.clone(), |it| format!(".{it}"))
            }
            _ => {}
        }
        term.parts.iter_mut().for_each(|part| self.in_test(part, runs));
    }

    pub fn in_caller(&self, block: &mut Term, caller: &Caller) -> Result<(), String> {
        if matches!(&block.head, Head::Block(header) if header[0] == "module" && caller.calls().any(|(_, it)| it.label(0) == header.get(1).map(String::as_str)))
        {
            self.rename_inputs(&mut block.parts);
        }
        if !self.places.renamed.keys().any(|it| it.starts_with("output.")) {
            return Ok(());
        }
        let mut known = HashMap::new();
        for (_, call) in caller.calls() {
            let depth =
                known.entry(Head::Reference(format!("module.{}", call.label(0).unwrap_or_default()))).or_default();
            *depth |= usize::from(call.body.value("count").or(call.body.value("for_each")).is_some());
        }
        let is_address = |part: &Term| block.name() != "locals" && matches!(part.name(), "depends_on" | "to");
        let addresses: Vec<_> = block.parts.iter().map(is_address).collect();
        for (part, is_address) in block.parts.iter_mut().zip(addresses) {
            match self.follow(part, &known) {
                Err(reason) if !is_address => return Err(reason),
                _ => {}
            }
        }
        Ok(())
    }

    /// Renames the outputs that `term` reads, and says what it still holds of the module.
    fn follow(&self, term: &mut Term, known: &HashMap<Head, usize>) -> Result<Depth, String> {
        let escapes = || Err("a caller passes on all outputs of the module, one of which is renamed".to_owned());
        let Term { head, parts } = term;
        if let (Head::Form(form), Some((collection, inner))) = (&*head, parts.split_last_mut())
            && (form == "splat" || form.starts_with("for "))
        {
            let (depth, mut known) = (self.follow(collection, known)?, known.clone());
            let names: Vec<_> = if form == "splat" { vec!["*"] } else { form.split('"').skip(1).step_by(2).collect() };
            known.retain(|head, _| !matches!(head, Head::Bound(name) if names.contains(&name.as_str())));
            known.extend(depth.zip(names.last()).map(|(_, name)| (Head::Bound((*name).to_owned()), 0)));
            let held = inner
                .iter_mut()
                .map(|part| self.follow(part, &known))
                .collect::<Result<Vec<_>, _>>()?
                .into_iter()
                .flatten()
                .next();
            return if form == "splat" {
                Ok(held.map(|it| it + 1))
            } else if held.is_some() || depth == Some(0) {
                escapes()
            } else {
                Ok(None)
            };
        }
        let depths = parts.iter_mut().map(|part| self.follow(part, known)).collect::<Result<Vec<_>, _>>()?;
        if depths.iter().skip(1).any(Option::is_some) {
            return escapes();
        }
        Ok(match (depths.first().copied().flatten(), &mut *head) {
            (None, _) => known.get(head).copied(),
            (Some(0), Head::Form(step)) if step.starts_with('.') => {
                *step = self.renamed("output", &step[1..]).map_or(step.clone(), |it| format!(".{it}"));
                None
            }
            (Some(0), Head::Index) if parts[1].as_text().is_some() => {
                parts[1] = parts[1]
                    .as_text()
                    .and_then(|it| self.renamed("output", it))
                    .map_or(parts[1].clone(), |it| Term::text(&it));
                None
            }
            (Some(1), Head::Index) => Some(0),
            (Some(1), Head::Form(step)) if step.starts_with('.') => Some(0),
            (Some(1), Head::Call(name)) if name == "one" || name == "element" => Some(0),
            (Some(1), Head::Call(name)) if name == "values" => Some(1),
            (Some(1), Head::Call(name)) if name == "length" || name == "keys" => None,
            _ => return escapes(),
        })
    }
}
