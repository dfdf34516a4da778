//! Reads the values that a rewrite rests on, as the engines would for the repository's own use.

use foldhash::{HashMap, HashMapExt};

use super::expressions::Scope;
use super::fold::{self, EVALUATED};
use super::places::Places;
use super::term::{Head, Term};
use crate::intent::Intent;
use crate::syntax::{Expr, File, FileKind, FileName, Module};

pub(super) fn values(module: &Module, intents: &[Intent]) -> Result<HashMap<String, Term>, String> {
    let mut values = HashMap::new();
    for intent in intents {
        let Intent::Assume { addresses, var_files } = intent else { continue };
        let reader = Reader { rewritten: module, var_files };
        for address in addresses {
            let value = reader
                .value(module, &[], address, 32)
                .ok_or_else(|| format!("{address} has no value that can be read"))?;
            values.insert(address.clone(), value);
        }
    }
    Ok(values)
}

struct Reader<'a> {
    rewritten: &'a Module,
    var_files: &'a [String],
}

impl<'a> Reader<'a> {
    /// `route` leads from `module` to the rewritten one.
    fn value(&self, module: &'a Module, route: &[String], address: &str, steps: usize) -> Option<Term> {
        let (kind, name) = address.split_once('.')?;
        let argument = |module: &'a Module, kind: &str, label: Option<&str>, name: &str| {
            let blocks = module.blocks().filter(|(_, block)| block.kind == kind && block.label(0) == label);
            blocks
                .filter_map(|(file, block)| Some((file, block.body.value(name)?)))
                .max_by_key(|(file, _)| file.name.is_override())
        };
        let read =
            |module, route, (file, expr): (&File, &Expr)| self.read(module, route, file, expr, steps.checked_sub(1)?);
        if kind == "local" {
            return read(module, route, argument(module, "locals", None, name)?);
        }
        let default = argument(module, "variable", Some(name), "default");
        let mut calls =
            self.rewritten.callers.iter().flat_map(|caller| caller.routes.iter().map(move |it| (&caller.module, it)));
        if let Some((caller, route)) = calls.find(|(_, it)| it[1..] == *route) {
            return read(caller, route, argument(caller, "module", Some(&route[0]), name).or(default)?);
        }
        let given = |file: &'a File| Some((file, file.body.value(name)?));
        let asked = self.var_files.iter().filter_map(|name| self.rewritten.file(&FileName::new(name)));
        let loaded = module.automatic_variable_files().chain(asked).filter_map(given).next_back();
        read(module, route, loaded.or(default).or_else(|| module.companions(FileKind::Variables).find_map(given))?)
    }

    fn read(&self, module: &'a Module, route: &[String], file: &File, expr: &Expr, steps: usize) -> Option<Term> {
        let mut places = Places::default();
        if let Some((root @ ("var" | "local"), [first, ..])) = expr.unwrapped(file.text()).as_path(file.text()) {
            let address = format!("{root}.{}", &file.text()[first.as_attribute()?]);
            places.values.insert(address.clone(), self.value(module, route, &address, steps)?);
        }
        Some(evaluated(Scope::new(file.text(), &places).term(expr)))
    }
}

/// Marks the computed parts of a value, which the engines evaluate whoever reads them.
fn evaluated(term: Term) -> Term {
    match term.head {
        _ if fold::is_inert(&term) => term,
        Head::Tuple | Head::Object if term.head == Head::Tuple || term.entries().is_some() => {
            Term::new(term.head, term.parts.into_iter().map(evaluated).collect())
        }
        _ => Term::form(EVALUATED, vec![term]),
    }
}
