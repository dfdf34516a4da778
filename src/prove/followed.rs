//! Compares each instance that a rewrite regroups with what it was.

use std::collections::{BTreeMap, BTreeSet};

use super::blocks::argument;
use super::expressions::Scope;
use super::instances::{Instance, instance};
use super::places::{Endpoint, Places};
use super::term::{Head, Term};
use super::{Proof, Side, Verdict, eagerness, moves};
use crate::syntax::{Block, File};

impl Proof<'_> {
    pub(super) fn check_followed(&self) -> Verdict {
        let old_blocks: BTreeMap<_, _> =
            self.old.places.expanded.keys().map(|it| Ok((it, self.old.expand(it)?))).collect::<Result<_, String>>()?;
        for (address, sources) in &self.sources {
            let new = self.new.expand(address)?;
            if !new.instances.by_key.keys().eq(sources.keys()) {
                return Err(format!("the instances of {address} are not exactly those that are moved into it"));
            }
            if new.block.body.blocks_of("lifecycle").any(|it| it.body.value("enabled").is_some()) {
                return Err(format!("{address} cannot be regrouped while it has `enabled`"));
            }
            let (mut old_depends_on, mut new_depends_on) = (BTreeSet::new(), BTreeSet::new());
            for (key, source) in sources {
                let target = Endpoint { address: address.clone(), key: key.clone() };
                let old = &old_blocks[&source.address];
                let (before, after) = self.compare((source, old), (&target, &new))?;
                old_depends_on.extend(before.depends_on);
                new_depends_on.extend(after.depends_on);
            }
            if old_depends_on != new_depends_on {
                return Err(format!("the `depends_on` of {address} is not that of its members together"));
            }
        }
        Ok(())
    }

    fn compare(
        &self,
        (source, old): (&Endpoint, &Expanded),
        (target, new): (&Endpoint, &Expanded),
    ) -> Result<(Instance, Instance), String> {
        if old.block.kind != new.block.kind || (old.block.kind != "module" && old.block.label(0) != new.block.label(0))
        {
            return Err(format!("{source} is moved to another type"));
        }
        if old.instances.guard != new.instances.guard {
            return Err(format!("{target} does not exist under the same condition as {source}"));
        }
        let (mut before, after) = (old.instance(source, &self.old.places), new.instance(target, &self.new.places));
        before.call_self(&target.term());
        if old.block.kind == "module" {
            if source.address != target.address {
                moves::check_none_removed_inside(&self.old.configuration, &source.address)?;
            }
            self.add_defaults(&source.address, &mut before.body, &after.body);
        }
        if before.body != after.body {
            return Err(format!("{target} differs from {source} in `{}`", before.body.difference(&after.body)));
        }
        if old.block.kind != "resource" && before.depends_on != after.depends_on {
            return Err(format!("{target} waits for more than {source} did, which defers its reads"));
        }
        if old.block.kind == "data"
            && !self.new.managed_references(&target.address).is_subset(&self.old.managed_references(&source.address))
        {
            return Err(format!("{target} is deferred by a resource that {source} did not read"));
        }
        let (old_value, value) = (&old.instances.by_key[&source.key], &new.instances.by_key[&target.key]);
        let is_read_parent = value.is_instance() && before.body.walk().any(|term| term == value);
        let is_assumed = || self.new.places.values.values().any(|list| list.walk().any(|item| item == value));
        if !is_read_parent && !is_assumed() && !eagerness::was_always_evaluated(value, old_value, &before) {
            return Err(format!(
                "the `for_each` of {} evaluates something that {source} might not have",
                target.address
            ));
        }
        Ok((before, after))
    }

    /// An input that a call leaves out has its variable's default.
    fn add_defaults(&self, call: &str, old: &mut Term, new: &Term) {
        let omitted: Vec<_> = new.parts.iter().map(Term::name).filter(|name| old.argument(name).is_none()).collect();
        let source = old.argument("source").and_then(Term::as_text).filter(|_| !omitted.is_empty());
        let Some(module) = source.and_then(|source| (self.callees)(call.trim_start_matches("module."), source)) else {
            return;
        };
        for name in omitted {
            let variables = module.blocks().filter(|(_, it)| it.kind == "variable" && it.label(0) == Some(name));
            let defaults = variables.filter_map(|(file, variable)| Some((file, variable.body.value("default")?)));
            if let Some((file, default)) = defaults.max_by_key(|(file, _)| file.name.is_override()) {
                old.parts.push(argument(name, Scope::new(file.text(), &Places::default()).term(default)));
            }
        }
        old.parts.sort_by(|left, right| left.name().cmp(right.name()));
    }
}

struct Expanded<'a> {
    file: &'a File,
    block: &'a Block,
    instances: super::places::Instances<Term>,
}

impl Expanded<'_> {
    fn instance(&self, at: &Endpoint, places: &Places) -> Instance {
        instance(&Scope::new(self.file.text(), places), self.block, &at.key, &self.instances.by_key[&at.key])
    }
}

impl Side<'_> {
    fn expand(&self, address: &str) -> Result<Expanded<'_>, String> {
        let (file, block) = self.configuration.block(address)?;
        Ok(Expanded { file, block, instances: self.configuration.instances(address, &self.places)? })
    }

    /// The managed resources that a block names itself, at their new addresses.
    fn managed_references(&self, address: &str) -> BTreeSet<String> {
        let entry = self.configuration.only(address);
        let named = entry.iter().flat_map(|entry| entry.written.references());
        let managed = named.filter(|it| self.configuration.only(it).is_ok_and(|entry| entry.is_block("resource")));
        let now = |address: &str| {
            self.places.expanded.get(address).map_or(Term::leaf(Head::Reference(address.to_owned())), |it| it.whole())
        };
        managed.flat_map(|it| now(it).references().map(str::to_owned).collect::<Vec<_>>()).collect()
    }
}
