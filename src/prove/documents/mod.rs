//! Proves the repairs to documents.
//!
//! The module is read as a sequence of units, before and after. Each kind of claim says how a unit
//! may differ; any other difference, and any claim that is not borne out, fails the proof.

mod encoded;
mod json;
mod mended;
mod provider;
mod rendered;
mod strings;
mod supplied;
#[cfg(test)]
mod tests;

use super::Verdict;
use super::blocks::argument;
use super::configuration::Configuration;
use super::expressions::Scope;
use super::places::Places;
use super::term::Term;
use crate::intent::documents::Claim;
use crate::syntax::{File, FileKind, FileName, Item, Module, Readers};

pub(super) fn prove(before: &Module, after: &Module, claims: &[&Claim]) -> Verdict {
    let Some(first) = claims.first() else { return Err("nothing is claimed".to_owned()) };
    if claims.iter().any(|it| std::mem::discriminant(*it) != std::mem::discriminant(*first)) {
        return Err("one round holds rewrites of different kinds".to_owned());
    }
    let texts = |module| Module::all_files(module).map(|file| (&file.name, &file.source));
    if texts(before).eq(texts(after)) {
        return Err("nothing has changed".to_owned());
    }
    let has_tofu = before.files().any(|file| file.name.is_tofu());
    for &engine in &[Readers::Terraform, Readers::OpenTofu][..1 + usize::from(has_tofu)] {
        let [old, new] =
            [before, after].map(|module| Side { module, configuration: Configuration::new(module, engine) });
        match first {
            Claim::Supplied { .. } => supplied::check(&old, &new, claims)?,
            Claim::Rendered { .. } => rendered::check(&old, &new, claims)?,
            Claim::ProviderDropped => provider::check(&old, &new)?,
            Claim::Mended { .. } => mended::check(&old, &new, claims)?,
            Claim::Encoded { .. } => encoded::check(&old, &new, claims)?,
        }
    }
    Ok(())
}

struct Side<'a> {
    module: &'a Module,
    configuration: Configuration<'a>,
}

/// A top-level block, a local, or the whole of a file that is only data.
struct Unit<'a> {
    file: &'a File,
    address: Option<&'a str>,
    term: Term,
}

impl<'a> Side<'a> {
    fn units(&self, places: &Places) -> Vec<Unit<'_>> {
        let entries = self.configuration.entries.iter().map(|entry| {
            let is_affected = entry.written.references().any(|it| places.values.contains_key(it));
            let term = if is_affected { entry.read(places) } else { (*entry.written).clone() };
            Unit { file: entry.file, address: entry.address.as_deref(), term }
        });
        let mut units: Vec<_> = entries.collect();
        let own: Vec<&FileName> = self.module.files().map(|file| &file.name).collect();
        for file in self.module.all_files().filter(|file| !own.contains(&&file.name)) {
            let scope = Scope::new(file.text(), places);
            let read = |item: &'a Item| match item {
                Item::Block(block) => scope.declaration(block),
                Item::Attribute(attribute) => argument(&attribute.name, scope.term(&attribute.value)),
            };
            let terms = match file.name.kind() {
                FileKind::Test => file.body.items.iter().map(read).collect(),
                _ => vec![Term::text(&file.source)],
            };
            units.extend(terms.into_iter().map(|term| Unit { file, address: None, term }));
        }
        units
    }

    fn written(&self) -> Vec<Unit<'_>> {
        self.units(&Places::default())
    }
}

impl Unit<'_> {
    fn describe(&self) -> String {
        self.address.map_or_else(|| self.file.name.to_string(), str::to_owned)
    }

    fn changed(&self, new: &Unit) -> String {
        format!("{} has changed in `{}`", self.describe(), self.term.difference(&new.term))
    }
}

/// Asks `judge` about each pair of units that differ. No unit may come, go or move.
fn compare(old: &[Unit], new: &[Unit], mut judge: impl FnMut(&Unit, &Unit) -> Verdict) -> Verdict {
    if !old.iter().map(|it| &it.file.name).eq(new.iter().map(|it| &it.file.name)) {
        return Err("a block or a file is new, gone, or no longer in its place".to_owned());
    }
    old.iter().zip(new).filter(|(old, new)| old.term != new.term).try_for_each(|(old, new)| judge(old, new))
}

/// Whether the terms are alike but for the parts that `may_differ` accepts.
fn is_alike(old: &Term, new: &Term, may_differ: &mut impl FnMut(&Term, &Term) -> bool) -> bool {
    old == new
        || may_differ(old, new)
        || (old.head == new.head
            && old.parts.len() == new.parts.len()
            && old.parts.iter().zip(&new.parts).all(|(old, new)| is_alike(old, new, may_differ)))
}

/// Rebuilds a term from its leaves up.
fn rebuilt(term: &Term, rule: &impl Fn(Term) -> Term) -> Term {
    rule(Term::new(term.head.clone(), term.parts.iter().map(|part| rebuilt(part, rule)).collect()))
}
