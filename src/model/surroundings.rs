//! What the modules that call a module do with it.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::site::Site;
use super::{Address, Declaration, Graph, Index, Inheritance, Kind, Requirement, Version};
use crate::syntax::{Attribute, File};
use crate::text::Span;

/// What the rest of the repository does with a module, through callers at any depth.
#[derive(Debug, Default)]
pub(crate) struct Surroundings {
    /// The folders of the modules that call it themselves.
    pub callers: BTreeSet<PathBuf>,
    /// The variables to which a caller may pass a sensitive value.
    pub sensitive_inputs: BTreeSet<String>,
    pub feedback: Vec<Feedback>,
    /// The outputs that a create-before-destroy resource may depend on.
    pub outputs_created_first: BTreeSet<String>,
    pub claims: Vec<Claim>,
    /// The test, mock and query files that may be about the module or about a caller.
    pub tests: BTreeSet<PathBuf>,
    /// A caller's `required_version` that rules out `moved` blocks.
    pub outdated_caller: Option<Site>,
}

/// A caller computes one of the module's inputs from one of its outputs.
#[derive(Clone, Debug)]
pub(crate) struct Feedback {
    input: Input,
    output: String,
    pub call: Site,
}

#[derive(Clone, Debug)]
enum Input {
    Variable(String),
    Provider { name: String, alias: String },
}

/// A caller's `import`, `moved` or `removed` block that names an address inside the module.
#[derive(Clone, Debug)]
pub(crate) struct Claim {
    /// Empty, unless the address lies in a module that this one calls.
    calls: Vec<String>,
    /// The calls that lead from the block to this module.
    pub route: Vec<String>,
    pub address: String,
    /// The block's keyword.
    pub kind: String,
    pub site: Site,
}

impl Claim {
    fn one_call_in(mut self) -> Claim {
        self.route.push(self.calls.remove(0));
        self
    }
}

impl Feedback {
    pub fn edge(&self) -> (Address<'_>, Address<'_>) {
        let input = match &self.input {
            Input::Variable(name) => Address::untyped(Kind::Variable, name),
            Input::Provider { name, alias } => Address { kind: Kind::Provider, type_name: name, name: alias },
        };
        (input, Address::untyped(Kind::Output, &self.output))
    }
}

impl Surroundings {
    /// The first release that understands `moved` blocks.
    pub const MOVED_SINCE: Version = [1, 1, 0];

    /// The module's graph with the edges that its callers add.
    pub fn graph<'i, 'a>(&'a self, index: &'i Index<'a>) -> Cow<'i, Graph<'a>> {
        if self.feedback.is_empty() && self.outputs_created_first.is_empty() {
            return Cow::Borrowed(&index.graph);
        }
        let mut graph = index.graph.clone();
        self.feedback.iter().map(Feedback::edge).for_each(|(input, output)| graph.add(input, output));
        for output in index.declarations.iter().filter(|declared| declared.address.kind == Kind::Output) {
            graph.add(Address::untyped(Kind::Output, EVERY_OUTPUT), output.address);
        }
        Cow::Owned(graph)
    }

    /// Adds what one more caller does.
    pub(super) fn extend(&mut self, more: &Surroundings) {
        self.callers.extend(more.callers.iter().cloned());
        self.sensitive_inputs.extend(more.sensitive_inputs.iter().cloned());
        self.feedback.extend_from_slice(&more.feedback);
        self.outputs_created_first.extend(more.outputs_created_first.iter().cloned());
        self.claims.extend_from_slice(&more.claims);
        self.tests.extend(more.tests.iter().cloned());
        self.outdated_caller = self.outdated_caller.take().or_else(|| more.outdated_caller.clone());
    }

    pub fn claims_on(&self, address: Address) -> impl Iterator<Item = &Claim> {
        let address = if self.claims.is_empty() { String::new() } else { address.to_string() };
        self.claims.iter().filter(move |claim| claim.calls.is_empty() && claim.address == address)
    }

    /// The claims on what lies inside one of the module's own calls.
    pub fn claims_inside(&self, call: &str) -> impl Iterator<Item = &Claim> {
        self.claims.iter().filter(move |claim| claim.calls.first().is_some_and(|first| first == call))
    }
}

/// A module, seen as the caller of others.
pub(super) struct Caller<'c, 'a> {
    pub folder: &'c Path,
    pub index: &'c Index<'a>,
    pub graph: &'c Graph<'a>,
    pub inheritance: &'c Inheritance<'a>,
    /// What its own callers do with it.
    pub above: &'c Surroundings,
    claims: Vec<Claim>,
    outdated: Option<Site>,
}

impl<'c, 'a> Caller<'c, 'a> {
    pub fn new(
        index: &'c Index<'a>,
        graph: &'c Graph<'a>,
        inheritance: &'c Inheritance<'a>,
        above: &'c Surroundings,
    ) -> Self {
        let caller = Caller {
            folder: &index.module.folder,
            index,
            graph,
            inheritance,
            above,
            claims: Vec::new(),
            outdated: None,
        };
        Caller {
            claims: caller.claims(),
            outdated: above.outdated_caller.clone().or_else(|| caller.outdated()),
            ..caller
        }
    }

    /// What one call means for the module that it calls.
    pub fn surroundings_of(&self, call: &Declaration<'a>) -> Surroundings {
        let (Caller { index, above, .. }, name) = (self, call.address.name);
        let is_sensitive = |argument: &&Attribute| {
            index.sensitive_source(call.address, &argument.value, &above.sensitive_inputs).is_some()
        };
        let claims = self
            .claims
            .iter()
            .chain(&above.claims)
            .filter(|claim| claim.calls.first().is_some_and(|call| call == name))
            .cloned();
        let readers = index.references_to(call.address);
        let heirs = readers.filter(|reference| reference.owner.is_some_and(|owner| self.inheritance.may_affect(owner)));
        Surroundings {
            callers: BTreeSet::from([self.folder.to_owned()]),
            sensitive_inputs: call
                .block
                .body
                .attributes()
                .filter(is_sensitive)
                .map(|argument| argument.name.to_string())
                .collect(),
            feedback: self.feedback(call),
            outputs_created_first: heirs
                .map(|reference| reference.output().unwrap_or(EVERY_OUTPUT).to_owned())
                .collect(),
            claims: claims.map(Claim::one_call_in).collect(),
            tests: above.tests.clone(),

            outdated_caller: self.outdated.clone(),
        }
    }

    fn site(&self, file: &File, span: Span) -> Site {
        Site::new(self.folder, file, span)
    }

    fn outdated(&self) -> Option<Site> {
        let all = Requirement::all(self.index.module);
        let requirement = all.iter().find(|requirement| !requirement.allows_at_least(Surroundings::MOVED_SINCE))?;
        Some(self.site(requirement.file, requirement.attribute.span))
    }

    fn claims(&self) -> Vec<Claim> {
        let claims = self.index.statements.iter().flat_map(|statement| {
            let ends = statement.from.iter().chain(&statement.to);
            ends.filter(|target| !target.calls.is_empty()).map(|target| Claim {
                calls: target.calls.iter().map(|call| call.name.to_owned()).collect(),
                route: Vec::new(),
                address: target.address.to_string(),
                kind: statement.block.kind.to_string(),
                site: self.site(statement.file, statement.block.header()),
            })
        });
        claims.collect()
    }

    fn feedback(&self, call: &Declaration<'a>) -> Vec<Feedback> {
        if self.graph.route_within(&[call.address]).is_none() {
            return Vec::new();
        }
        let arguments = self.index.references_from(call.address).iter();
        let variables = arguments
            .map(|reference| (Address::untyped(Kind::Variable, reference.argument), reference.target, Some(reference)));
        let providers = self.index.providers_of(call).into_iter().map(|(inner, outer)| (inner, outer, None));
        let mut edges = BTreeSet::new();
        for (input, source, reference) in variables.chain(providers) {
            let upstream = HashSet::from_iter(self.graph.upstream([source], |address| address == call.address));
            let readers = self.index.references_to(call.address);
            let indirect = readers.filter(|reference| {
                reference.owner.is_some_and(|owner| owner != call.address && upstream.contains(&owner))
            });
            let direct = reference.filter(|reference| reference.target == call.address);
            edges.extend(indirect.chain(direct).map(|reference| (input, reference.output().unwrap_or(EVERY_OUTPUT))));
        }
        let feedback = edges.into_iter().map(|(input, output)| Feedback {
            input: match input.kind {
                Kind::Provider => Input::Provider { name: input.type_name.to_owned(), alias: input.name.to_owned() },
                _ => Input::Variable(input.name.to_owned()),
            },
            output: output.to_owned(),
            call: self.site(call.file, call.span),
        });
        feedback.collect()
    }
}

/// Stands for all outputs at once, where a caller uses the call as a whole.
pub(crate) const EVERY_OUTPUT: &str = "*";
