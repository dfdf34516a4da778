//! Which resources are replaced create-before-destroy without saying so.
//!
//! The engines pass the setting from a resource to everything that it depends on, across module
//! borders. No plan shows that until the next replacement.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt, HashSet};

use super::{Address, Callees, Graph, Index, Kind, WHOLE_CALL};

pub(crate) struct Inheritance<'a> {
    /// The resources that have the setting for certain.
    certain: HashSet<Address<'a>>,
    /// The module inputs and outputs through which an address may get it.
    possible: HashMap<Address<'a>, BTreeSet<Arc<str>>>,
}

/// Two resources have the same setting if both are `Certainly`, or their `Through` sets are equal.
#[derive(Debug)]
pub(crate) enum Inherits<'i> {
    Certainly,
    Through(&'i BTreeSet<Arc<str>>),
}

impl<'a> Inheritance<'a> {
    /// `outputs` are those that a create-before-destroy resource of a caller may depend on.
    pub fn new(index: &Index<'a>, graph: &Graph<'a>, outputs: impl Iterator<Item = &'a str>, callees: Callees) -> Self {
        let is_call = |address: Address| address.kind == Kind::Module;
        let certain: HashSet<_> = index
            .graph
            .upstream(
                index
                    .declarations
                    .iter()
                    .filter(|declared| declared.address.kind == Kind::Resource)
                    .filter(|declared| declared.block.body.blocks_of("lifecycle").next().is_some())
                    .map(|declared| declared.address)
                    .filter(|&address| index.creates_before_destroying(address)),
                is_call,
            )
            .collect();

        let mut ports: Vec<_> = outputs
            .map(|name| Address::untyped(Kind::Output, name))
            .map(|address| (address.to_string(), address))
            .collect();
        let inputs = |call: Address<'a>, keep: &dyn Fn(&str) -> bool| {
            let references = index.references_from(call).iter().filter(|reference| keep(reference.argument));
            references.map(|reference| (format!("{call}.{}", reference.argument), reference.target)).collect::<Vec<_>>()
        };
        for call in index.declared(Kind::Module) {
            let Some(callee) = callees(call).filter(|callee| callee.creates_before_destroying) else { continue };
            let reaches_it = |name: &str| callee.inputs_created_first.contains(name) || WHOLE_CALL.contains(&name);
            ports.extend(inputs(call.address, &reaches_it));
            ports.extend(index.providers_of(call).into_iter().map(|(_, it)| (it.to_string(), it)));
        }
        // Any input of a call whose output is affected may be affected in turn.
        let starts = certain.iter().copied().chain(ports.iter().map(|(_, address)| *address));
        for address in graph.upstream(starts, |_| false) {
            match address.kind {
                Kind::Module => ports.extend(inputs(address, &|_| true)),
                Kind::Provider | Kind::Output => ports.push((address.to_string(), address)),
                _ => {}
            }
        }

        let mut possible = HashMap::<_, BTreeSet<_>>::new();
        ports.sort_unstable();
        for same in ports.chunk_by(|(one, _), (other, _)| one == other) {
            let port = Arc::<str>::from(same[0].0.as_str());
            for address in index.graph.upstream(same.iter().map(|(_, start)| *start), is_call) {
                possible.entry(address).or_default().insert(port.clone());
            }
        }
        Inheritance { certain, possible }
    }

    pub fn of(&self, address: Address<'a>) -> Inherits<'_> {
        static NOTHING: BTreeSet<Arc<str>> = BTreeSet::new();
        match self.certain.contains(&address) {
            true => Inherits::Certainly,
            false => Inherits::Through(self.possible.get(&address).unwrap_or(&NOTHING)),
        }
    }

    pub fn may_affect(&self, address: Address<'a>) -> bool {
        self.certain.contains(&address) || self.possible.contains_key(&address)
    }

    pub(super) fn affected(&self) -> Vec<Address<'a>> {
        self.certain.iter().chain(self.possible.keys()).copied().collect()
    }
}

impl<'a> Index<'a> {
    /// Whether a resource says so itself.
    pub fn creates_before_destroying(&self, address: Address<'a>) -> bool {
        if address.kind != Kind::Resource {
            return false;
        }
        let mut settings = self.layers(address, None).rev().filter_map(|layer| {
            let lifecycle = layer.block.body.blocks_of("lifecycle").next()?;
            Some(lifecycle.body.value("create_before_destroy")?.keyword(layer.file.text()))
        });
        settings.next().is_some_and(|setting| setting != "false")
    }
}
