//! What one module declares, and what refers to what.

use std::sync::LazyLock;

use foldhash::{HashMap, HashMapExt};
use memchr::memmem::Finder;
use self_cell::self_cell;
use smallvec::{SmallVec, smallvec};

use super::grouped::Grouped;
use super::{Address, Graph, Kind, Reference, Target, references};
use crate::syntax::{Attribute, Block, Expr, ExprKind, File, Item, Module, Readers, Visit, is_identifier};
use crate::text::Span;

pub(crate) struct Index<'a> {
    pub module: &'a Module,
    /// In source order. Override files and `.tofu` twins declare an address again.
    pub declarations: Vec<Declaration<'a>>,
    /// The `moved`, `removed` and `import` blocks.
    pub statements: Vec<Statement<'a>>,
    pub graph: Graph<'a>,
    default_providers: Vec<Address<'a>>,
    has_layers: bool,
    declared: Grouped<Declaration<'a>>,
    /// Places in `by_owner`, which holds every reference.
    by_target: Grouped<usize>,
    by_owner: Grouped<Reference<'a>>,
    by_statement_address: HashMap<Address<'a>, Vec<usize>>,
}

self_cell!(
    /// A module that keeps its index, for whoever works on it next.
    pub(crate) struct Indexed {
        owner: Module,
        #[covariant]
        dependent: Index,
    }
);

impl Indexed {
    pub fn of(module: Module) -> Self {
        Indexed::new(module, |module| Index::new(module))
    }

    pub fn module(&self) -> &Module {
        self.borrow_owner()
    }

    pub fn index(&self) -> &Index<'_> {
        self.borrow_dependent()
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Declaration<'a> {
    pub address: Address<'a>,
    pub file: &'a File,
    /// For a local, the `locals` block.
    pub block: &'a Block<'a>,
    /// The place among the file's top-level items.
    pub position: usize,
    /// The block's header, or the local's definition.
    pub span: Span,
}

pub(crate) struct Statement<'a> {
    pub file: &'a File,
    pub block: &'a Block<'a>,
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
            has_layers: false,
            declared: Grouped::default(),
            by_target: Grouped::default(),
            by_owner: Grouped::default(),
            by_statement_address: HashMap::new(),
        };
        index.declarations.reserve(module.files().map(|file| file.body().items.len() * 2).sum());
        // Few modules have more than a reference in a hundred bytes.
        let mut found = Vec::<Reference>::with_capacity(module.files().map(|file| file.source.len() / 100).sum());
        for file in module.files() {
            for (position, item) in file.body().items.iter().enumerate() {
                let Some(block) = item.as_block() else { continue };
                index.declare(file, block, position);
                references::collect(file, block, &mut found);
            }
        }
        module.companions().for_each(|test| references::collect_test(test, &mut found));
        module.importers.iter().for_each(|importer| references::collect_imports(importer, &mut found));
        index.connect(found);
        index
    }

    /// Numbers each address once, for the graph and for every look-up by address.
    fn connect(&mut self, found: Vec<Reference<'a>>) {
        let size = self.declarations.len();
        let mut graph = Graph::with_capacity(size + size / 8, found.len() + size);
        let declared: Vec<_> = self.declarations.iter().map(|declared| graph.node(declared.address)).collect();
        self.has_layers = graph.size() < size;
        let (mut owners, mut targets) = (Vec::with_capacity(found.len()), Vec::with_capacity(found.len()));
        let mut edges = Vec::with_capacity(found.len() + size);
        for reads in found.chunk_by(|one, other| one.owner == other.owner) {
            let owner = reads[0].owner.map(|owner| graph.node(owner));
            for read in reads {
                let target = graph.node(read.target);
                // A variable's validation reads the variable without waiting for it.
                let waits = owner != Some(target) || !(read.is_own_name() || read.target.kind == Kind::Variable);
                edges.extend(owner.filter(|_| waits).map(|owner| (owner, target)));
                owners.push(owner);
                targets.push(target);
            }
        }
        let providers = self.declared(Kind::Provider).map(|provider| provider.address);
        self.default_providers = providers.filter(|provider| provider.name.is_empty()).collect();
        for (declaration, &user) in self.declarations.iter().zip(&declared) {
            edges.extend(self.providers_of(declaration).into_iter().map(|(_, provider)| (user, graph.node(provider))));
        }
        edges.sort_by_key(|&(dependent, _)| dependent);
        edges.into_iter().for_each(|(dependent, dependency)| graph.link(dependent, dependency));
        self.declared = Grouped::places(&declared, graph.size()).taken_from(self.declarations.clone());
        // Those with no owner come last, under a node that no address has.
        let nobody = graph.size();
        let by_owner =
            Grouped::places(&Vec::from_iter(owners.into_iter().map(|owner| owner.unwrap_or(nobody))), nobody + 1);
        self.by_target = Grouped::places(&targets, graph.size()).following(&by_owner);
        self.by_owner = by_owner.taken_from(found);
        self.graph = graph;
    }

    fn declare(&mut self, file: &'a File, block: &'a Block<'a>, position: usize) {
        let mut add = |address, span| self.declarations.push(Declaration { address, file, block, position, span });
        match block.kind {
            "locals" => block
                .body
                .attributes()
                .for_each(|argument| add(Address::untyped(Kind::Local, argument.name), argument.span)),
            "check" => block.body.blocks_of("data").for_each(|data| self.declare(file, data, position)),
            "moved" | "removed" | "import" => {
                let target = |name| Target::parse(block.body.value(name)?, file.text());
                let statement = Statement { file, block, from: target("from"), to: target("to") };
                for address in statement.from.iter().chain(&statement.to).filter_map(Target::local) {
                    self.by_statement_address.entry(address).or_default().push(self.statements.len());
                }
                self.statements.push(statement);
            }
            _ => Address::of_block(block, file.text()).into_iter().for_each(|address| add(address, block.header())),
        }
    }

    /// The provider configurations that a block uses, each as it knows it and as this module does.
    pub fn providers_of(&self, declaration: &Declaration<'a>) -> SmallVec<[(Address<'a>, Address<'a>); 1]> {
        let named = |expr: &Expr| Address::provider(expr.keyword(declaration.file.text()));
        let (body, kind) = (&declaration.block.body, declaration.address.kind);
        let passed = (kind == Kind::Module).then(|| body.value("providers")).flatten();
        match (kind, passed.map(|map| map.kind)) {
            (Kind::Module, Some(ExprKind::Object(entries))) => {
                entries.iter().map(|(inner, outer)| (named(inner), named(outer))).collect()
            }
            (Kind::Module, _) => self.default_providers.iter().map(|&address| (address, address)).collect(),
            (Kind::Resource | Kind::Data | Kind::Ephemeral | Kind::Action, _) => {
                let provider = body.value("provider").map_or(declaration.address.default_provider(), named);
                smallvec![(provider, provider)]
            }
            _ => SmallVec::new(),
        }
    }

    /// Whether it is a provider configuration that no block uses, which the engines then never evaluate.
    pub fn is_idle_provider(&self, address: Address<'a>) -> bool {
        let uses_it = |user| self.providers_of(user).iter().any(|(_, provider)| *provider == address);
        address.kind == Kind::Provider && !self.declarations.iter().any(uses_it)
    }

    pub fn declarations_of(&self, address: Address<'a>) -> &[Declaration<'a>] {
        self.declared.of(self.graph.find(address))
    }

    /// The declarations that make up an address, each overriding those before it. With an `engine`,
    /// only those that it reads.
    pub fn layers(
        &self,
        address: Address<'a>,
        engine: Option<Readers>,
    ) -> impl DoubleEndedIterator<Item = Declaration<'a>> + Clone {
        let is_read = move |layer: &&Declaration| {
            engine.is_none_or(|engine| self.module.readers(&layer.file.name).overlaps(engine))
        };
        let all = self.declarations_of(address).iter().filter(is_read).copied();
        all.clone()
            .filter(|layer| !layer.file.name.is_override())
            .chain(all.filter(|layer| layer.file.name.is_override()))
    }

    /// The declaration whose `argument` counts, as override files leave it.
    pub fn setting(&self, address: Address<'a>, argument: &str) -> Option<Declaration<'a>> {
        self.layers(address, None).rfind(|layer| layer.value(argument).is_some())
    }

    /// An argument as override files leave it.
    pub fn argument(&self, address: Address<'a>, name: &str) -> Option<(&'a File, &'a Expr<'a>)> {
        let layer = self.setting(address, name)?;
        Some((layer.file, layer.value(name)?))
    }

    /// Whether a flag such as `sensitive` is set.
    pub fn has_flag(&self, address: Address<'a>, flag: &str) -> bool {
        self.argument(address, flag).is_some_and(|(file, value)| value.keyword(file.text()) != "false")
    }

    /// Whether a variable's or an output's value must not be shown.
    pub fn is_secret(&self, address: Address<'a>) -> bool {
        self.has_flag(address, "sensitive") || self.has_flag(address, "ephemeral")
    }

    /// A block's arguments and nested blocks, with those of its overrides in their place. A
    /// `lifecycle` block overrides argument by argument, so all of those are kept, in order.
    pub fn items(&self, address: Address<'a>, engine: Option<Readers>) -> Vec<(&'a File, &'a Item<'a>)> {
        let mut items = Vec::<(&File, &Item)>::new();
        for layer in self.layers(address, engine) {
            let own = layer.block.body.items;
            items.retain(|(_, item)| item.name() == "lifecycle" || own.iter().all(|newer| newer.name() != item.name()));
            items.extend(own.iter().map(|item| (layer.file, item)));
        }
        items
    }

    /// Whether this stands for its address among all that declare it.
    pub fn is_first(&self, declaration: &Declaration<'a>) -> bool {
        let first = self.layers(declaration.address, None).next();
        first.is_some_and(|first| (&first.file.name, first.span) == (&declaration.file.name, declaration.span))
    }

    pub fn variable<'n>(&'n self, name: &'n str) -> Option<&'n Declaration<'n>> {
        let index: &Index<'n> = self;
        index.declarations_of(Address::untyped(Kind::Variable, name)).first()
    }

    /// Whether it says where its state is kept, as only a root module does.
    pub fn has_backend(&self) -> bool {
        self.settings_of("backend").chain(self.settings_of("cloud")).next().is_some()
    }

    /// In source order.
    pub fn references_to<'s>(
        &'s self,
        address: Address<'a>,
    ) -> impl DoubleEndedIterator<Item = &'s Reference<'a>> + ExactSizeIterator + Clone + use<'s, 'a> {
        self.by_target.of(self.graph.find(address)).iter().map(|&place| &self.by_owner.all()[place])
    }

    pub fn is_referenced(&self, address: Address<'a>) -> bool {
        self.references_to(address).len() > 0
    }

    /// Every reference, in no order.
    pub fn references(&self) -> impl Iterator<Item = &Reference<'a>> {
        self.by_target.all().iter().map(|&place| &self.by_owner.all()[place])
    }

    /// Each address that some reference is to.
    pub fn targets(&self) -> impl Iterator<Item = Address<'a>> {
        self.by_target.groups().map(|places| self.by_owner.all()[places[0]].target)
    }

    pub fn references_from(&self, address: Address<'a>) -> &[Reference<'a>] {
        self.by_owner.of(self.graph.find(address))
    }

    /// The `moved`, `removed` and `import` blocks that name an address of this module.
    pub fn statements_about(&self, address: Address<'a>) -> impl Iterator<Item = &Statement<'a>> {
        self.by_statement_address.get(&address).into_iter().flatten().map(|&at| &self.statements[at])
    }

    /// Those whose `from` lies inside one of the module's calls.
    pub fn statements_inside<'s>(&'s self, call: &'s str) -> impl Iterator<Item = &'s Statement<'a>> {
        self.statements.iter().filter(move |statement| {
            statement.from.as_ref().is_some_and(|from| from.calls.first().is_some_and(|first| first.name == call))
        })
    }

    /// Whether some address is declared more than once.
    pub fn has_layers(&self) -> bool {
        self.has_layers
    }

    /// Two declarations of one address that an engine would read together and refuse.
    pub fn duplicate(&self) -> Option<(Declaration<'a>, Declaration<'a>)> {
        let is_primary =
            |declared: &&Declaration| !declared.file.name.is_override() && declared.address.kind != Kind::Provider;
        let readers = |declared: &Declaration| self.module.readers(&declared.file.name);
        self.declarations.iter().filter(|_| self.has_layers()).filter(is_primary).find_map(|again| {
            let all = self.declarations_of(again.address).iter().filter(is_primary);
            let mut earlier =
                all.take_while(|declared| (&declared.file.name, declared.span) != (&again.file.name, again.span));
            earlier.find(|first| readers(first).overlaps(readers(again))).map(|first| (*first, *again))
        })
    }

    pub fn declared(&self, kind: Kind) -> impl Iterator<Item = &Declaration<'a>> {
        self.declarations.iter().filter(move |declared| declared.address.kind == kind)
    }
}

/// Everything inside a called module waits for what these arguments of the call read.
pub(crate) const WHOLE_CALL: [&str; 5] = ["count", "for_each", "depends_on", "providers", super::IN_IMPORT];

/// The functions that give another value at each call.
pub(crate) const IMPURE_FUNCTIONS: [&str; 3] = ["bcrypt", "timestamp", "uuid"];

/// `false` if the code surely calls none of the [`IMPURE_FUNCTIONS`].
pub(crate) fn may_be_impure(code: &str) -> bool {
    static NAMES: LazyLock<[Finder; 3]> = LazyLock::new(|| IMPURE_FUNCTIONS.map(Finder::new));
    NAMES.iter().any(|name| name.find(code.as_bytes()).is_some())
}

impl<'a> Declaration<'a> {
    pub fn has_valid_name(&self) -> bool {
        let (Address { kind, type_name, name }, labels) = (self.address, &self.block.labels);
        let is_reserved =
            kind == Kind::Resource && Address::from_names(&[type_name, name, name]) != Some((self.address, 2));
        let has_labels = labels.len() == 1 + usize::from(!type_name.is_empty())
            && labels.iter().all(|label| is_identifier(label.text));
        match kind {
            // The first local answers for its block.
            Kind::Local if self.block.body.attributes().next().is_some_and(|first| first.span != self.span) => true,
            Kind::Local => labels.is_empty() && self.block.body.blocks().next().is_none(),
            Kind::Provider => true,
            _ => has_labels && !is_reserved,
        }
    }

    /// A module call's `source`, if it is a plain string.
    pub fn source(&self) -> Option<String> {
        self.block.body.value("source")?.as_string(self.file.text())
    }

    pub fn value(&self, argument: &str) -> Option<&'a Expr<'a>> {
        match self.definition() {
            Some(local) => (local.name == argument).then_some(&local.value),
            None => self.block.body.value(argument),
        }
    }

    /// The arguments of a module call that set its module's variables.
    pub fn inputs(&self) -> impl Iterator<Item = &'a Attribute<'a>> + use<'a> {
        const SETTINGS: [&str; 6] = ["source", "version", "providers", "count", "for_each", "depends_on"];
        self.block.body.attributes().filter(|argument| !SETTINGS.contains(&argument.name))
    }

    /// A local's line of its block.
    pub fn definition(&self) -> Option<&'a Attribute<'a>> {
        let items = Some(self.block.body.items).filter(|_| self.address.kind == Kind::Local)?;
        items.get(items.partition_point(|item| item.span().start < self.span.start))?.as_attribute()
    }

    /// Its last name, inside the quotes.
    pub fn name_span(&self) -> Span {
        match self.block.labels.last() {
            Some(label) => label.inside(self.file.text()),
            None => Span::new(self.span.start, self.span.start + self.address.name.len()),
        }
    }

    /// The block, or the local's definition.
    pub fn extent(&self) -> Span {
        if self.address.kind == Kind::Local { self.span } else { self.block.span }
    }

    /// Walks the expressions of the block, or of the one local.
    pub fn visit(&self, visitor: &mut dyn FnMut(Visit<'a, '_>) -> bool) {
        match self.definition() {
            Some(local) => local.visit(self.file.text(), &mut Vec::new(), visitor),
            None => self.block.visit(self.file.text(), &mut Vec::new(), visitor),
        }
    }

    /// Whether it has a precondition or a postcondition.
    pub fn has_conditions(&self) -> bool {
        let lifecycles = (self.address.kind != Kind::Local).then(|| self.block.body.blocks_of("lifecycle"));
        lifecycles
            .into_iter()
            .flatten()
            .flat_map(|lifecycle| lifecycle.body.blocks())
            .any(|block| block.kind.ends_with("condition"))
    }

    /// Whether every plan finds a new value in it, as with `timestamp()`.
    pub fn changes_every_plan(&self) -> bool {
        let written = &self.file.text()[self.extent()];
        let mut is_impure = false;
        if may_be_impure(written) && !written.contains("ignore_changes") {
            self.visit(&mut |place| {
                is_impure |= IMPURE_FUNCTIONS.iter().any(|function| place.expr.as_call(function).is_some());
                !is_impure
            });
        }
        is_impure
    }
}
