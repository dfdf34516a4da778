//! One instance of a module, in which each address has a value.

use std::cell::{OnceCell, RefCell};

use foldhash::HashMap;

use super::expression::{Role, Scope};
use super::tags::TagMaps;
use super::{Evaluator, Instance, Op, Type, Value};
use crate::model::{Address, Call, Declaration, Exception, Index, Key, Kind, deeply};
use crate::syntax::{Block, Expr, ExprKind, File, Item, Readers};

pub(crate) struct Frame<'a> {
    pub index: &'a Index<'a>,
    /// The calls that lead here from the root.
    pub calls: Vec<Call<'a>>,
    /// The condition under which this instance of the module exists.
    pub when: Value,
    /// The instance of the call that makes it; `None` for a root.
    pub call: Option<&'a Instance<'a>>,
    /// What a root's variables are given, before they convert it.
    pub inputs: HashMap<&'a str, Value>,
    pub(super) evaluator: &'a Evaluator<'a>,
    pub(super) tag_maps: OnceCell<TagMaps>,
    /// Whether the outputs of its calls count as unknown.
    pub(super) is_alone: bool,
    has_tofu: bool,
    /// `None` while it is being worked out, so that a cycle ends.
    values: RefCell<HashMap<Address<'a>, Option<Value>>>,
    expansions: RefCell<HashMap<Address<'a>, &'a [Instance<'a>]>>,
    sources: OnceCell<HashMap<&'a str, String>>,
}

impl<'a> Frame<'a> {
    pub(super) fn root(evaluator: &'a Evaluator<'a>, index: &'a Index<'a>, inputs: HashMap<&'a str, Value>) -> Self {
        let (values, expansions, sources, tag_maps) = Default::default();
        // Another root's addresses must not be taken for the home module's.
        let elsewhere = Some(&index.module.folder).filter(|folder| *folder != evaluator.model.folder());
        let calls =
            Vec::from_iter(elsewhere.map(|folder| Call { name: folder.to_str().unwrap_or_default(), key: None }));
        let has_tofu = index.module.files().any(|file| file.name.is_tofu());
        Frame {
            index,
            calls,
            when: Value::bool(true),
            call: None,
            inputs,
            evaluator,
            is_alone: false,
            has_tofu,
            values,
            expansions,
            sources,
            tag_maps,
        }
    }

    pub(super) fn called_by(call: &'a Instance<'a>, index: &'a Index<'a>) -> Self {
        let frame = Frame::root(call.frame.evaluator, index, HashMap::default());
        Frame { calls: call.target().inside(), when: call.condition(), call: Some(call), ..frame }
    }

    /// An expression that stands in no repeated block and in no loop.
    pub fn evaluate(&'a self, file: &'a File, expr: &'a Expr<'a>) -> Value {
        Scope::new(self, file).evaluate(expr)
    }

    /// An expression that may stand in a repeated block, for any one instance.
    pub fn evaluate_in_block(&'a self, file: &'a File, expr: &'a Expr<'a>) -> Value {
        let any = |name: &str, kind| Value::node(Op::Symbol(name.into()), Vec::new(), kind);
        let each = Value::object([("key", any("each.key", Type::String)), ("value", any("each.value", Type::Unknown))]);
        Scope::new(self, file)
            .with("each", each)
            .with("count", Value::object([("index", any("count.index", Type::Number))]))
            .evaluate(expr)
    }

    /// What a reference to the address gives.
    pub fn value(&'a self, address: Address<'a>) -> Value {
        let unresolved = || match address.kind {
            Kind::Resource | Kind::Data => Value::node(
                Op::Managed(address.to_string().into(), address.type_name.into()),
                Vec::new(),
                Type::Unknown,
            ),
            _ => Value::symbol(&address.to_string()),
        };
        if let Some(known) = self.values.borrow().get(&address) {
            return known.clone().unwrap_or_else(unresolved);
        }
        self.values.borrow_mut().insert(address, None);
        let value = deeply(|| match address.kind {
            _ if self.declaration(address).is_none() => unresolved(),
            Kind::Module if self.is_alone => unresolved(),
            Kind::Variable => self.variable(address),
            Kind::Local => self.setting(address, address.name).unwrap_or_else(unresolved),
            Kind::Output => {
                let value = self.setting(address, "value").unwrap_or_else(Value::null);
                self.marked(address, value.convert(&self.type_of(address)))
            }
            _ => self.collect(address, &Instance::value),
        });
        self.values.borrow_mut().insert(address, Some(value.clone()));
        value
    }

    /// The declaration that the engine reads, under any that override it.
    pub fn declaration(&self, address: Address<'a>) -> Option<Declaration<'a>> {
        self.layers(address).next()
    }

    /// One for each address that the engine sees.
    pub fn declarations(&'a self) -> impl Iterator<Item = Declaration<'a>> {
        let sees_all = !self.has_tofu && !self.index.has_layers();
        self.index.declarations.iter().copied().filter(move |declared| {
            let is_this = |first: Declaration| (&first.file.name, first.span) == (&declared.file.name, declared.span);
            sees_all || self.declaration(declared.address).is_some_and(is_this)
        })
    }

    /// Whether the engine reads the file.
    pub fn reads(&self, file: &File) -> bool {
        let readers = if self.has_tofu { self.index.module.readers(&file.name) } else { Readers::Both };
        readers.overlaps(self.evaluator.settings.engine)
    }

    /// The top-level blocks that the engine reads.
    pub fn blocks(&self) -> impl Iterator<Item = (&'a File, &'a Block<'a>)> {
        self.index.module.blocks().filter(|(file, _)| self.reads(file))
    }

    /// The declarations that make up an address, each overriding those before it.
    fn layers(&self, address: Address<'a>) -> impl DoubleEndedIterator<Item = Declaration<'a>> {
        self.index.layers(address, self.engine())
    }

    /// `None` if both engines read the same files.
    pub(super) fn engine(&self) -> Option<Readers> {
        self.has_tofu.then_some(self.evaluator.settings.engine)
    }

    /// An argument as override files leave it.
    pub fn argument(&self, address: Address<'a>, name: &str) -> Option<(&'a File, &'a Expr<'a>)> {
        self.layers(address).rev().find_map(|layer| Some((layer.file, layer.value(name)?)))
    }

    /// The value of an argument of a declaration that has no instances.
    pub fn setting(&'a self, address: Address<'a>, name: &str) -> Option<Value> {
        let (file, expr) = self.argument(address, name)?;
        let hands_on = address.kind == Kind::Local || (address.kind == Kind::Output && name == "value");
        let takes = |_: &Value| hands_on && self.type_of(address) == Type::Any;
        Some(self.excepted(address, name).unwrap_or_else(|| Scope::new(self, file).handed_on(expr, takes)))
    }

    pub fn has_flag(&'a self, address: Address<'a>, flag: &str) -> bool {
        self.argument(address, flag)
            .is_some_and(|(file, value)| !self.evaluate(file, value).convert(&Type::Bool).is_false())
    }

    pub(super) fn exceptions(&self) -> &'a [Exception] {
        self.evaluator.settings.exceptions.at(&self.index.module.folder)
    }

    /// What stands for an argument that may differ: the same term in every workspace.
    pub(super) fn excepted(&self, address: Address, argument: &str) -> Option<Value> {
        let covers = |exception: &Exception| matches!(exception, Exception::Argument { address: declared, name, .. } if name == argument && *declared == address.to_string());
        self.exceptions().iter().any(covers).then(|| Value::symbol(&format!("{address}.{argument}")))
    }

    /// The value of an expression, narrowed to what a state is said to show of it.
    pub(super) fn as_deployed(&self, written: &str, value: Value) -> Value {
        let keys = self.exceptions().iter().find_map(|exception| match exception {
            Exception::Deployed { expression, keys } if expression == written => Some(keys),
            _ => None,
        });
        let Some(keys) = keys else { return value };
        let names = keys.iter().filter_map(|key| if let Key::Text(name) = key { Some(name.as_str()) } else { None });
        match (keys.first(), value.kind()) {
            (Some(Key::Number(_)), _) => Value::position(keys.len()),
            (_, Type::Set(_)) => Value::tuple(names.map(Value::text)).convert(&Type::set(Type::String)),
            _ => Value::object(names.map(|name| (name, value.attribute(name)))),
        }
    }

    fn marked(&'a self, address: Address<'a>, value: Value) -> Value {
        if self.has_flag(address, "sensitive") { value.sensitive() } else { value }
    }

    /// A variable's or an output's constraint.
    pub fn type_of(&'a self, variable: Address<'a>) -> Type {
        self.argument(variable, "type")
            .map_or(Type::Any, |(file, kind)| Type::parse(kind, file.text(), &|default| self.evaluate(file, default)))
    }

    /// Whether it is an input of the root that is declared as an object and cannot be null, and so
    /// is sure to have each attribute of its type.
    pub fn is_whole_object(&'a self, value: &Value) -> bool {
        let (Op::Convert(Type::Object(_)), [input]) = (value.op(), value.parts()) else { return false };
        let Op::Symbol(symbol) = input.op() else { return false };
        let root = std::iter::successors(Some(self), |frame| Some(frame.call?.frame)).last().unwrap_or(self);
        let variable = symbol.strip_prefix("var.").and_then(|name| root.index.variable(name));
        let flag = variable.and_then(|variable| Some(variable.value("nullable")?.keyword(variable.file.text())));
        flag == Some("false") && !root.index.has_layers()
    }

    /// Whether a variable is sure to accept the value as it is.
    pub(super) fn accepts(&'a self, name: &str, value: &Value) -> bool {
        let mut variables = self.index.declared(Kind::Variable).map(|declared| declared.address);
        let Some(variable) = variables.find(|variable| variable.name == name) else { return false };
        let is_strict = |(_, item): &(_, &Item)| matches!(item.name(), "nullable" | "validation");
        !self.index.items(variable, self.engine()).iter().any(is_strict)
            && !value.convert(&self.type_of(variable)).fails()
    }

    /// What stands for any value that a root's variable may be given.
    pub fn any_input(&self, name: &str) -> Value {
        let root = self.calls.first().map(|root| format!(" of {}", root.name)).unwrap_or_default();
        let index: &Index = self.index;
        let may_be_marked = index.has_flag(Address::untyped(Kind::Variable, name), "ephemeral")
            || self.evaluator.model.surroundings().sensitive_inputs.contains(name);
        Value::input(&format!("var.{name}{root}"), may_be_marked)
    }

    fn variable(&'a self, address: Address<'a>) -> Value {
        if self
            .exceptions()
            .iter()
            .any(|exception| matches!(exception, Exception::Selector { variable: name, .. } if name == address.name))
        {
            return Value::symbol(&address.to_string());
        }
        let default = || self.setting(address, "default");
        let given = match self.call {
            Some(call) => call
                .argument(address.name)
                .or_else(default)
                .unwrap_or_else(|| Value::symbol(&format!("no value for {address}"))),
            None => self.inputs.get(address.name).cloned().unwrap_or_else(|| self.any_input(address.name)),
        };
        // For a root, any input stands for the default too.
        let refuses_null = (self.call.is_some() || given.is_known())
            && self.setting(address, "nullable").is_some_and(|flag| flag.is_false());
        let given = match refuses_null.then(default) {
            Some(Some(default)) => given.or_else(&default),
            Some(None) if given.is_null() => {
                Value::failure(Op::Symbol(format!("null for {address}").into()), Vec::new())
            }
            _ => given,
        };
        let kind = self.type_of(address);
        if let Some(declared) = self.declaration(address).filter(|_| kind != Type::Any && self.call.is_some()) {
            Scope::new(self, declared.file).note_conversions(std::slice::from_ref(&given), &kind, declared.span);
        }
        // An argument that fails is an error at once, so here a lookup has the type of its outcomes.
        let is_idle = self.call.is_some() && kind.is_primitive() && given.kind_of_outcomes().as_ref() == Some(&kind);
        self.marked(address, if is_idle { given } else { given.convert(&kind) })
    }

    /// The instances of a resource, a data source or a module call, in the order of their keys.
    pub fn instances(&'a self, address: Address<'a>) -> &'a [Instance<'a>] {
        if let Some(known) = self.expansions.borrow().get(&address) {
            return known;
        }
        self.expansions.borrow_mut().insert(address, &[]);
        let all = self.declaration(address).map(|declaration| deeply(|| Instance::expand(self, declaration)));
        let all = &*self.evaluator.instances.alloc_extend(all.unwrap_or_default());
        self.expansions.borrow_mut().insert(address, all);
        all
    }

    /// Empty unless the address is a module call's.
    pub fn instances_of_call(&'a self, address: Address<'a>) -> &'a [Instance<'a>] {
        if address.kind == Kind::Module { self.instances(address) } else { &[] }
    }

    /// The settings of a `provider` block.
    pub fn body(&'a self, provider: Address<'a>) -> Value {
        let mut items = self.index.items(provider, self.engine());
        items.retain(|(_, item)| item.name() != "alias");
        let Some((file, _)) = items.first() else { return Value::body::<&str>([]) };
        let is_read = if self.index.is_idle_provider(provider) { Value::symbol("in use") } else { Value::bool(true) };
        Scope::new(self, file).only_if(&is_read).items(&items, Some(provider))
    }

    /// The default provider configurations that a call around this module has replaced by others,
    /// and which its own calls therefore inherit.
    pub fn remapped_providers(&'a self) -> Vec<(String, Value)> {
        let calls = std::iter::successors(self.call, |call| call.frame.call);
        let passed = calls.flat_map(|call| call.providers()).map(|(inner, _)| inner);
        let own = self.index.declared(Kind::Provider).map(|declared| declared.address).filter(|_| self.call.is_some());
        let defaults = passed
            .chain(own)
            .filter(|provider| provider.name.is_empty())
            .map(|provider| (provider, self.provider(provider)));
        let remapped = defaults.filter(|(provider, configuration)| {
            configuration.as_text() != Some(&self.provider_source(provider.type_name))
        });
        remapped.map(|(provider, configuration)| (provider.to_string(), configuration)).collect()
    }

    /// As [`Frame::value`], with each instance of a module call as itself and not as its outputs.
    pub(super) fn identities(&'a self, address: Address<'a>) -> Value {
        self.collect(address, &Instance::identity)
    }

    /// `None` unless the call is looked into and has this instance.
    pub(super) fn output_of_call(&'a self, call: Address<'a>, key: Option<Key>, output: &'a str) -> Option<Value> {
        let all = if self.is_alone { &[] } else { self.instances(call) };
        let instance = &all[all.binary_search_by(|instance| instance.key.cmp(&key)).ok()?];
        let (callee, output) = (instance.callee()?, Address::untyped(Kind::Output, output));
        let value = if callee.declaration(output).is_some() { callee.value(output) } else { Value::absent() };
        Some(Value::pick(&instance.when, &value, &Value::absent()))
    }

    /// A block of a test, mock or query file, or one that declares nothing, as a value.
    pub fn block(&'a self, file: &'a File, block: &'a Block<'a>) -> Value {
        let role = match block.kind {
            _ if file.name.kind() != crate::syntax::FileKind::Configuration => Role::Test,
            "import" | "removed" => Role::Statement,
            _ => Role::Value,
        };
        Scope::new(self, file).in_role(role).block(block)
    }

    /// The source address of the provider that the module calls by this name.
    pub fn provider_source(&self, name: &str) -> String {
        let sources = self.sources.get_or_init(|| {
            let mut required: Vec<_> = self.required_providers().collect();
            required.sort_by_key(|(file, ..)| file.name.is_override());
            let source = |(file, name, requirement): (&File, _, &Expr)| {
                let written = requirement.field(file.text(), "source")?.as_string(file.text())?.to_lowercase();
                let short =
                    written.trim_start_matches("registry.terraform.io/").trim_start_matches("registry.opentofu.org/");
                Some((name, if short.contains('/') { short.to_owned() } else { format!("hashicorp/{short}") }))
            };
            required.into_iter().filter_map(source).collect()
        });
        sources.get(name).cloned().unwrap_or_else(|| format!("hashicorp/{name}"))
    }

    pub fn required_providers(&self) -> impl Iterator<Item = (&'a File, &'a str, &'a Expr<'a>)> {
        self.blocks().filter(|(_, block)| block.kind == "terraform").flat_map(|(file, settings)| {
            let required = settings.body.blocks_of("required_providers").flat_map(|list| list.body.attributes());
            required.map(move |requirement| (file, requirement.name, &requirement.value))
        })
    }

    /// The configuration that a provider's name means here, wherever that is declared.
    pub fn provider(&'a self, local: Address<'a>) -> Value {
        let has_settings = |own: Declaration| own.block.body.items.iter().any(|item| item.name() != "alias");
        let own = Value::text([&self.provider_source(local.type_name), " ", local.name].concat().trim_end());
        match self.call {
            None => own,
            Some(call) if self.declaration(local).is_some_and(has_settings) => Value::tuple([own, call.identity()]),
            Some(call) => {
                let passed = call.providers().into_iter().find(|(inner, _)| *inner == local).map(|(_, outer)| outer);
                let agrees = || call.frame.provider_source(local.type_name) == self.provider_source(local.type_name);
                match passed {
                    Some(outer)
                        if agrees() || call.frame.provider_source(local.type_name).starts_with("hashicorp/") =>
                    {
                        outer
                    }
                    None if local.name.is_empty() && agrees() => call.frame.provider(local),
                    None if local.name.is_empty() => own,
                    _ => Value::failure(Op::Call("provider that is not passed".into()), vec![own]),
                }
            }
        }
    }

    /// A provider configuration as a `provider` argument or a `providers` map names it.
    pub(super) fn named_provider(&'a self, scope: &Scope<'a>, written: &'a Expr<'a>) -> Value {
        let configuration = self.provider(Address::provider(written.keyword(scope.text())));
        let steps = if let ExprKind::Traversal(_, steps) = written.kind { steps } else { &[] };
        match steps.last().and_then(|step| step.as_index()) {
            Some(key) => Value::tuple([configuration, scope.evaluate(key)]),
            None => configuration,
        }
    }
}
