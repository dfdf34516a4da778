//! What a module declares, what refers to what, and how its neighbours depend on it.
//! Knows nothing of rewrites.

mod address;
mod callee;
mod graph;
mod inheritance;
mod neighbours;
mod references;
mod repetition;
mod sensitivity;
mod surroundings;
mod version;

pub(crate) use address::{Address, Key, Kind, Target};
pub(crate) use callee::{Callee, Callees};
pub(crate) use graph::Graph;
pub(crate) use inheritance::{Inheritance, Inherits};
pub(crate) use neighbours::{Neighbours, Repository};
pub(crate) use references::{Reference, Usage};
pub(crate) use repetition::{Collection, Guard, Repetition};
pub(crate) use surroundings::{Site, Surroundings, TestFile};
pub(crate) use version::{Requirement, Version};

use foldhash::{HashMap, HashMapExt};

use crate::syntax::{Block, Expr, ExprKind, File, FileKind, Module, is_identifier};
use crate::text::Span;

pub(crate) struct Index<'a> {
    pub module: &'a Module,
    /// In source order. Override files and `.tofu` twins declare an address again.
    pub declarations: Vec<Declaration<'a>>,
    /// The `moved`, `removed` and `import` blocks.
    pub statements: Vec<Statement<'a>>,
    pub graph: Graph<'a>,
    default_providers: Vec<Address<'a>>,
    declared: HashMap<Address<'a>, Vec<Declaration<'a>>>,
    by_target: HashMap<Address<'a>, Vec<Reference<'a>>>,
    by_owner: HashMap<Address<'a>, Vec<Reference<'a>>>,
    by_statement_address: HashMap<Address<'a>, Vec<usize>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Declaration<'a> {
    pub address: Address<'a>,
    pub file: &'a File,
    /// For a local, the `locals` block.
    pub block: &'a Block,
    /// The place among the file's top-level items.
    pub position: usize,
    /// The block's header, or the local's definition.
    pub span: Span,
}

pub(crate) struct Statement<'a> {
    pub file: &'a File,
    pub block: &'a Block,
    pub from: Option<Target<'a>>,
    pub to: Option<Target<'a>>,
}

impl<'a> Index<'a> {
    pub fn new(module: &'a Module) -> Self {
        let mut index = Index {
            module,
            declarations: Vec::new(),
            statements: Vec::new(),
            graph: Graph::default(),
            default_providers: Vec::new(),
            declared: HashMap::new(),
            by_target: HashMap::new(),
            by_owner: HashMap::new(),
            by_statement_address: HashMap::new(),
        };
        let items = module.files().map(|file| file.body.items.len()).sum();
        index.declared.reserve(items);
        index.by_owner.reserve(items);
        let mut found = Vec::with_capacity(items * 4);
        for file in module.files() {
            for (position, item) in file.body.items.iter().enumerate() {
                let Some(block) = item.as_block() else { continue };
                index.declare(file, block, position);
                references::collect(file, block, &mut found);
            }
        }
        module.companions(FileKind::Test).for_each(|test| references::collect_test(test, &mut found));
        module.callers.iter().for_each(|caller| references::collect_imports(caller, &mut found));
        index.by_target.reserve(index.declarations.len());
        found.chunk_by(|left, right| left.owner == right.owner).for_each(|references| index.add_references(references));
        index.default_providers =
            index.declared(Kind::Provider).map(|it| it.address).filter(|it| it.name.is_empty()).collect();
        for declaration in index.declarations.clone() {
            for (_, provider) in index.providers_of(&declaration) {
                index.graph.add(declaration.address, provider);
            }
        }
        index
    }

    fn declare(&mut self, file: &'a File, block: &'a Block, position: usize) {
        let mut add = |address, span| {
            let declaration = Declaration { address, file, block, position, span };
            self.declarations.push(declaration);
            self.declared.entry(address).or_default().push(declaration);
        };
        match block.kind.as_str() {
            "locals" => block.body.attributes().for_each(|it| add(Address::untyped(Kind::Local, &it.name), it.span)),
            "check" => block.body.blocks_of("data").for_each(|data| self.declare(file, data, position)),
            "moved" | "removed" | "import" => {
                let target = |name| Target::parse(block.body.value(name)?, file.text());
                let statement = Statement { file, block, from: target("from"), to: target("to") };
                for address in statement.from.iter().chain(&statement.to).filter_map(Target::local) {
                    self.by_statement_address.entry(address).or_default().push(self.statements.len());
                }
                self.statements.push(statement);
            }
            _ => Address::of_block(block, file.text()).into_iter().for_each(|it| add(it, block.header())),
        }
    }

    /// `references` have one owner.
    fn add_references(&mut self, references: &[Reference<'a>]) {
        references.iter().for_each(|it| self.by_target.entry(it.target).or_default().push(*it));
        let Some(owner) = references[0].owner else { return };
        self.by_owner.entry(owner).or_default().extend_from_slice(references);
        // A variable's validation reads the variable without waiting for it.
        let waits = |it: &&Reference| !it.is_own_name() && (owner.kind != Kind::Variable || owner != it.target);
        self.graph.extend(owner, references.iter().filter(waits).map(|it| it.target));
    }

    /// The provider configurations that a block uses, each as it knows it and as this module does.
    fn providers_of(&self, declaration: &Declaration<'a>) -> Vec<(Address<'a>, Address<'a>)> {
        let named = |expr: &Expr| Address::provider(expr.keyword(declaration.file.text()));
        let body = &declaration.block.body;
        match (declaration.address.kind, body.value("providers").map(|map| &map.kind)) {
            (Kind::Module, Some(ExprKind::Object(entries))) => {
                entries.iter().map(|(inner, outer)| (named(inner), named(outer))).collect()
            }
            (Kind::Module, _) => self.default_providers.iter().map(|&it| (it, it)).collect(),
            (Kind::Resource | Kind::Data | Kind::Ephemeral | Kind::Action, _) => {
                let provider = body.value("provider").map_or(declaration.address.default_provider(), named);
                vec![(provider, provider)]
            }
            _ => Vec::new(),
        }
    }

    pub fn declarations_of(&self, address: Address<'a>) -> &[Declaration<'a>] {
        self.declared.get(&address).map_or(&[], Vec::as_slice)
    }

    pub fn references_to(&self, address: Address<'a>) -> &[Reference<'a>] {
        self.by_target.get(&address).map_or(&[], Vec::as_slice)
    }

    pub fn references_from(&self, address: Address<'a>) -> &[Reference<'a>] {
        self.by_owner.get(&address).map_or(&[], Vec::as_slice)
    }

    /// The `moved`, `removed` and `import` blocks that name an address of this module.
    pub fn statements_about(&self, address: Address<'a>) -> impl Iterator<Item = &Statement<'a>> {
        self.by_statement_address.get(&address).into_iter().flatten().map(|&at| &self.statements[at])
    }

    /// Those whose `from` lies inside one of the module's calls.
    pub fn statements_inside<'s>(&'s self, call: &'s str) -> impl Iterator<Item = &'s Statement<'a>> {
        self.statements.iter().filter(move |it| it.from.as_ref().is_some_and(|from| from.calls.first() == Some(&call)))
    }

    /// Two declarations of one address that an engine would read together and refuse.
    pub fn duplicate(&self) -> Option<(Declaration<'a>, Declaration<'a>)> {
        let is_primary = |it: &&Declaration| !it.file.name.is_override() && it.address.kind != Kind::Provider;
        let readers = |it: &Declaration| self.module.readers(&it.file.name);
        self.declarations.iter().filter(is_primary).find_map(|again| {
            let all = self.declarations_of(again.address).iter().filter(is_primary);
            let mut earlier = all.take_while(|it| (&it.file.name, it.span) != (&again.file.name, again.span));
            earlier.find(|first| readers(first).overlaps(readers(again))).map(|first| (*first, *again))
        })
    }

    pub fn declared(&self, kind: Kind) -> impl Iterator<Item = &Declaration<'a>> {
        self.declarations.iter().filter(move |it| it.address.kind == kind)
    }

    /// As `graph`, but a reference to one output of a call depends only on the inputs that the
    /// called module leads to that output.
    pub fn wired(&self, graph: &Graph<'a>, callees: Callees) -> Graph<'a> {
        let mut graph = graph.clone();
        for call in self.declared(Kind::Module).filter(|it| self.declarations_of(it.address).len() == 1) {
            let Some(callee) = callees(call) else { continue };
            for reference in self.references_to(call.address).iter().filter(|it| it.usage == Usage::Value) {
                let (Some(owner), Some(output)) = (reference.owner, reference.output()) else { continue };
                let Some(inputs) = callee.wiring.get(output) else { continue };
                let port = Address { type_name: output, ..call.address };
                graph.redirect(owner, call.address, port);
                let reaches = |it: &str| inputs.contains(it) || WHOLE_CALL.contains(&it);
                let sources = self.references_from(call.address).iter().filter(|it| reaches(it.argument));
                let providers = self.providers_of(call).into_iter().map(|(_, provider)| provider);
                sources.map(|it| it.target).chain(providers).for_each(|source| graph.add(port, source));
            }
        }
        graph
    }
}

/// Everything inside a called module waits for what these arguments of the call read.
const WHOLE_CALL: [&str; 5] = ["count", "for_each", "depends_on", "providers", "import"];

impl<'a> Declaration<'a> {
    pub fn has_valid_name(&self) -> bool {
        let (Address { kind, type_name, name }, labels) = (self.address, &self.block.labels);
        let is_reserved =
            kind == Kind::Resource && Address::from_names(&[type_name, name, name]) != Some((self.address, 2));
        let has_labels =
            labels.len() == 1 + usize::from(!type_name.is_empty()) && labels.iter().all(|it| is_identifier(&it.text));
        match kind {
            Kind::Local => labels.is_empty() && self.block.body.blocks().next().is_none(),
            Kind::Provider => true,
            _ => has_labels && !is_reserved,
        }
    }

    /// A module call's `source`, if it is a plain string.
    pub fn source(&self) -> Option<String> {
        self.block.body.value("source")?.as_string(self.file.text())
    }

    pub fn value(&self, argument: &str) -> Option<&'a Expr> {
        self.block.body.value(argument)
    }
}

pub(crate) fn is_local_source(source: &str) -> bool {
    matches!(source.split(['/', '\\']).next(), Some("." | ".."))
}
