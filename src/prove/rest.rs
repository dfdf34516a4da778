//! Checks everything that a rewrite does not regroup.

use std::rc::Rc;

use foldhash::{HashSet, HashSetExt};

use super::configuration::Entry;
use super::places::{Endpoint, Key};
use super::term::Head;
use super::{Proof, Side, Verdict};

impl Proof<'_> {
    /// Each such entry stands in the same file and order, and says the same.
    pub(super) fn check_the_rest(&self) -> Verdict {
        let collections = self.private_collections();
        let rest = |side: &Side, entry: &Entry| {
            let is_followed = |it: &String| side.places.expanded.contains_key(it) || collections.contains(it.as_str());
            !entry.is_block("moved") && !entry.address.as_ref().is_some_and(is_followed)
        };
        let mut old = self.old.configuration.entries.iter().filter(|entry| rest(&self.old, entry));
        let mut new = self.new.configuration.entries.iter().filter(|entry| rest(&self.new, entry));
        loop {
            match (old.next(), new.next()) {
                (None, None) => return Ok(()),
                (Some(old), Some(new))
                    if old.file.name == new.file.name
                        && self.renamed(old, old.written.head.clone()) == new.written.head =>
                {
                    if (Rc::ptr_eq(&old.written, &new.written) || old.written == new.written)
                        && !self.old.affects(old)
                        && !self.new.affects(new)
                    {
                        continue;
                    }
                    let (mut before, after) = (old.read(&self.old.places), new.read(&self.new.places));
                    // A `check` declares the data block inside it.
                    for data in before.parts.iter_mut().filter(|part| old.is_block("check") && part.name() == "data") {
                        data.head = self.renamed(old, data.head.clone());
                    }
                    if before.parts != after.parts {
                        return Err(format!("{} has changed in `{}`", old.describe(), before.difference(&after)));
                    }
                }
                (Some(old), _) => return Err(format!("{} is gone, or no longer in its place", old.describe())),
                (None, Some(new)) => return Err(format!("{} is new", new.describe())),
            }
        }
    }

    /// An old entry's keyword and labels, under its new name if it has one.
    fn renamed(&self, entry: &Entry, mut head: Head) -> Head {
        let renamed = entry.address.as_ref().and_then(|address| Some((address, self.old.places.renamed.get(address)?)));
        let name = renamed.and_then(|(old, new)| new.strip_prefix(&old[..=old.rfind('.')?]));
        match (&mut head, name) {
            (Head::Block(header), Some(name)) if header[0] != "check" => {
                *header.last_mut().expect("it has an address") = name.to_owned()
            }
            (Head::Argument(old), Some(name)) => *old = name.to_owned(),
            _ => {}
        }
        head
    }

    /// The locals that, before and after, are read only as the `for_each` of a followed block.
    /// Their content has been checked instance by instance.
    fn private_collections(&self) -> HashSet<&str> {
        let (mut collections, mut others) = (HashSet::new(), HashSet::new());
        for side in [&self.old, &self.new] {
            for entry in &side.configuration.entries {
                let is_followed = entry.address.as_ref().is_some_and(|it| side.places.expanded.contains_key(it));
                if !is_followed {
                    others.extend(entry.references.iter().map(String::as_str));
                    continue;
                }
                for part in &entry.written.parts {
                    let is_collection = part.name() == "for_each" && part.references().count() == 1;
                    if is_collection { &mut collections } else { &mut others }.extend(part.references());
                }
            }
        }
        collections.retain(|it| it.starts_with("local.") && !others.contains(it));
        let old_references = self.old.configuration.referenced();
        collections.retain(|it| !self.old.configuration.declares(it) || old_references.contains(it));
        collections
    }

    /// No reference is left without its object, and none gains an object that it did not have.
    pub(super) fn check_names(&self) -> Verdict {
        let (old, new) = (&self.old.configuration, &self.new.configuration);
        let (old_references, new_references) = (old.referenced(), new.referenced());
        let is_dangling = |it: &&&str| !new.declares(it) && (old.declares(it) || !old_references.contains(*it));
        if let Some(address) = new_references.iter().filter(is_dangling).min() {
            return Err(format!("the reference to {address} dangles"));
        }
        if let Some(address) = old_references.iter().filter(|it| !old.declares(it) && new.declares(it)).min() {
            return Err(format!("an old reference to {address} would reach the new object of that name"));
        }
        for (from, to) in &self.old.places.renamed {
            super::moves::check_none_removed_inside(old, from)?;
            if old.declares(to) || new.declares(from) || !new.declares(to) {
                return Err(format!("{from} cannot be renamed to {to}"));
            }
        }
        let renamed: HashSet<_> = self.old.places.renamed.values().collect();
        self.moves.check_sources(new, |Endpoint { address, key }| match self.sources.get(address) {
            Some(instances) => *key == Key::None || instances.contains_key(key),
            None => renamed.contains(address),
        })
    }
}

impl Side<'_> {
    /// Whether the entry is, or reads, something at a new address or with an assumed value.
    fn affects(&self, entry: &Entry) -> bool {
        let places = &self.places;
        let is_affected = |it: &str| {
            places.expanded.contains_key(it) || places.renamed.contains_key(it) || places.values.contains_key(it)
        };
        entry.references.iter().chain(&entry.address).any(|it| is_affected(it))
    }
}
