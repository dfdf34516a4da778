//! The independent check that a rewritten module means what the old one did.
//!
//! It sees only the text before and after, and shares nothing with the codemods but the parser,
//! so a reference that the index misses is not missed twice. The new `moved` blocks say which
//! instance went where. Each such instance is expanded and compared with what it was; everything
//! else must be as it was, but for references that follow the moves.

mod assumed;
mod blocks;
mod comments;
mod configuration;
mod cycles;
mod documents;
mod eagerness;
mod expressions;
mod fold;
mod followed;
mod instances;
mod interface;
mod moves;
mod outside;
mod places;
mod rest;
mod term;
#[cfg(test)]
mod tests;
mod variables;

use std::collections::{BTreeMap, BTreeSet};

use crate::intent::Intent;
use crate::syntax::{Module, Readers};
use configuration::Configuration;
use moves::Moves;
use places::{Endpoint, Instances, Key, Places};

type Verdict = Result<(), String>;

/// Reads the module behind a call, given the call's name and source.
pub(crate) type Callees<'c> = &'c dyn Fn(&str, &str) -> Option<Module>;

/// Fails with the first difference in meaning.
pub(crate) fn prove(before: &Module, after: &Module, intents: &[Intent], callees: Callees) -> Verdict {
    let (mut on_variables, mut on_documents) = (Vec::new(), Vec::new());
    for intent in intents {
        match intent {
            Intent::Variables(claim) => on_variables.push(claim),
            Intent::Documents(claim) => on_documents.push(claim),
            _ => {}
        }
    }
    match (on_variables.len(), on_documents.len()) {
        (0, 0) => prove_equivalent(before, after, intents, callees)?,
        (all, 0) if all == intents.len() => variables::prove(before, after, &on_variables)?,
        (0, all) if all == intents.len() => documents::prove(before, after, &on_documents)?,
        _ => return Err("one round holds rewrites of different kinds".to_owned()),
    }
    comments::check_all_kept(before, after)
}

fn prove_equivalent(before: &Module, after: &Module, intents: &[Intent], callees: Callees) -> Verdict {
    let has_tofu = before.files().chain(after.files()).any(|file| file.name.is_tofu());
    let engines = [Readers::Terraform, Readers::OpenTofu];
    let proofs =
        engines[..1 + usize::from(has_tofu)].iter().map(|&engine| Proof::new(before, after, engine, intents, callees));
    let proofs = proofs.collect::<Result<Vec<_>, _>>()?;
    proofs.iter().try_for_each(Proof::check)?;
    // A file that only one engine reads may hold the whole rewrite.
    if let Some(proof) = proofs.iter().max_by_key(|proof| proof.moves.current.len()) {
        outside::check(before, after, [&proof.old.places, &proof.new.places])?;
    }
    Ok(())
}

struct Proof<'a> {
    old: Side<'a>,
    new: Side<'a>,
    moves: Moves,
    /// For each new block whose instances are followed, where each of them comes from.
    sources: BTreeMap<String, BTreeMap<Key, Endpoint>>,
    callees: Callees<'a>,
}

struct Side<'a> {
    configuration: Configuration<'a>,
    places: Places,
}

impl<'a> Proof<'a> {
    fn new(
        before: &'a Module,
        after: &'a Module,
        engine: Readers,
        intents: &[Intent],
        callees: Callees<'a>,
    ) -> Result<Self, String> {
        let values = assumed::values(before, intents)?;
        let side =
            |configuration| Side { configuration, places: Places { values: values.clone(), ..Places::default() } };
        let old = side(Configuration::new(before, engine));
        let new = side(Configuration::beside(Some(&old.configuration), after, engine));
        let moves = Moves::read(&old.configuration, &new.configuration, intents)?;
        let mut proof = Proof { old, new, moves, sources: BTreeMap::new(), callees };
        proof.follow_moves()?;
        Ok(proof)
    }

    /// Works out what each old address stands for now. An instance with no move stays put.
    fn follow_moves(&mut self) -> Verdict {
        let mut followed = BTreeSet::new();
        for (from, to) in &self.moves.current {
            if (&from.key, &to.key) == (&Key::None, &Key::None) {
                self.old.places.renamed.insert(from.address.clone(), to.address.clone());
            } else {
                followed
                    .extend([&from.address, &to.address].into_iter().filter(|it| self.old.configuration.declares(it)));
            }
        }
        let mut expanded = Vec::new();
        for address in followed {
            let Instances { by_key, guard } = self.old.configuration.instances(address, &self.old.places)?;
            let mut destinations = BTreeMap::new();
            for key in by_key.into_keys() {
                let from = Endpoint { address: address.clone(), key: key.clone() };
                let to = self.moves.current.get(&from).unwrap_or(&from).clone();
                destinations.insert(key, to.term());
                if let Some(other) = self.sources.entry(to.address.clone()).or_default().insert(to.key.clone(), from) {
                    return Err(format!("{other} and another instance would both be {to}"));
                }
            }
            expanded.push((address.clone(), Instances { by_key: destinations, guard }));
        }
        self.old.places.expanded.extend(expanded);
        let exists = |from: &Endpoint| {
            self.old.places.expanded.get(&from.address).is_none_or(|it| it.by_key.contains_key(&from.key))
        };
        if let Some(from) = self.moves.current.keys().find(|from| !exists(from)) {
            return Err(format!("{from} is moved, and there is no such instance"));
        }
        let mut expanded = Vec::new();
        for address in self.sources.keys() {
            let Instances { by_key, guard } = self.new.configuration.instances(address, &self.new.places)?;
            let itself = |key: Key| (key.clone(), Endpoint { address: address.clone(), key }.term());
            expanded.push((address.clone(), Instances { by_key: by_key.into_keys().map(itself).collect(), guard }));
        }
        self.new.places.expanded.extend(expanded);
        Ok(())
    }

    fn check(&self) -> Verdict {
        self.check_followed()?;
        self.check_the_rest()?;
        self.check_names()?;
        self.moves.check_history()?;
        let is_merged = |address: &str| {
            let sources = self.sources.get(address).into_iter().flat_map(BTreeMap::values);
            sources.map(|source| &source.address).collect::<BTreeSet<_>>().len() > 1
        };
        let merged: BTreeSet<_> = self.sources.keys().map(String::as_str).filter(|it| is_merged(it)).collect();
        match merged.first().and_then(|_| cycles::cycle_through(&self.new.configuration, &merged, self.callees)) {
            Some(cycle) => Err(format!("there is a dependency cycle through {}", cycle.join(", "))),
            None => Ok(()),
        }
    }
}
