//! The instances of a block, as its `count` or `for_each` gives them.

use std::cell::{Cell, OnceCell};

use super::collections::Entry;
use super::expression::{Role, Scope};
use super::value::Gathering;
use super::{Frame, Op, Type, Value};
use crate::model::{Address, Declaration, Exception, Key, Kind, Target, deeply, providers};
use crate::syntax::ExprKind;

/// A larger `count` is treated as one that is not known.
const MAX_COUNT: usize = 100_000;
/// Modules that call each other would nest without end.
const MAX_CALLS: usize = 64;

pub(crate) struct Instance<'a> {
    pub frame: &'a Frame<'a>,
    pub declaration: Declaration<'a>,
    pub key: Option<Key>,
    /// The condition under which it exists, if its module does.
    pub when: Value,
    /// With [`Key::Any`], it stands for the instance of any one element of this collection.
    pub collection: Option<Value>,
    /// What `each` or `count` is in the block.
    binding: Option<(&'static str, Value)>,
    value: OnceCell<Value>,
    is_pending: Cell<bool>,
    callee: OnceCell<Option<&'a Frame<'a>>>,
}

impl<'a> Instance<'a> {
    pub(super) fn expand(frame: &'a Frame<'a>, declaration: Declaration<'a>) -> Vec<Self> {
        let instance = |key, when, binding, collection| {
            let (value, is_pending, callee) = Default::default();
            Instance { frame, declaration, key, when, collection, binding, value, is_pending, callee }
        };
        let (always, depth) = (Value::bool(true), frame.open_keys());
        if let Some(count) = frame.setting(declaration.address, "count") {
            let (count, binding) =
                (count.unmarked().convert(&Type::Number), |index| Some(("count", Value::object([("index", index)]))));
            let Some(conditions) = counted(&count) else {
                let range = Value::node(Op::Call("range".into()), vec![count], Type::list(Type::Number));
                return vec![instance(
                    Some(Key::Any),
                    always,
                    binding(range.key_and_value(&range.element(depth)).0),
                    Some(range),
                )];
            };
            frame.evaluator.spend(conditions.len());
            let all = conditions.into_iter().enumerate();
            return all
                .map(|(at, when)| instance(Some(Key::Number(at)), when, binding(Value::position(at)), None))
                .collect();
        }
        let Some(collection) = frame.setting(declaration.address, "for_each") else {
            // OpenTofu can switch a call off. For a resource, that is compared with the rest of its `lifecycle`.
            let lifecycles =
                declaration.block.body.blocks_of("lifecycle").filter(|_| declaration.address.kind == Kind::Module);
            let enabled = lifecycles.filter_map(|lifecycle| lifecycle.body.value("enabled")).next();
            return vec![instance(
                None,
                enabled.map_or(always, |flag| frame.evaluate(declaration.file, flag).truth()),
                None,
                None,
            )];
        };
        let binding =
            |key: &Value, value| Some(("each", Value::object([("key", key.convert(&Type::String)), ("value", value)])));
        let is_list = matches!(collection.kind(), Type::List(_) | Type::Tuple(_))
            || matches!(collection.op(), Op::Gather(Gathering::Tuple) | Op::Loop(Gathering::Tuple));
        if let Some(entries) =
            collection.entries().filter(|all| !is_list && all.iter().all(|entry| entry.key.as_text().is_some()))
        {
            let keyed = |Entry { when, key, value }| {
                instance(key.as_text().map(|key| Key::Text(key.to_owned())), when, binding(&key, value), None)
            };
            return Entry::by_key(entries).into_iter().map(keyed).collect();
        }
        let is_refused = is_list || collection.is_known() || *collection.op() == Op::Sensitive;
        let collection =
            if is_refused { Value::failure(Op::Call("for_each".into()), vec![collection]) } else { collection };
        let collection = as_objects(&collection);
        // `for_each = parent` has the keys of the parent's own collection.
        let keys = collection.mapped_collection().unwrap_or(&collection).clone();
        let (key, value) = keys.key_and_value(&keys.element(depth));
        let value = if keys == collection { value } else { collection.index(&key) };
        vec![instance(Some(Key::Any), always, binding(&key, value), Some(keys))]
    }

    pub fn address(&self) -> Address<'a> {
        self.declaration.address
    }

    pub fn target(&self) -> Target<'a> {
        Target { calls: self.frame.calls.clone(), address: self.address(), key: self.key.clone() }
    }

    /// Where the moves take it.
    pub fn destination(&self) -> Target<'a> {
        self.frame.evaluator.settings.moves.as_ref().map_or_else(|| self.target(), |moves| moves.follow(self.target()))
    }

    /// The condition under which it exists at all.
    pub fn condition(&self) -> Value {
        let has_any = self.collection.as_ref().map(|collection| Value::call("has elements", vec![collection.clone()]));
        has_any.into_iter().fold(self.frame.when.and(&self.when), |all, next| all.and(&next))
    }

    /// The collections that it and the calls around it stand for any element of.
    pub fn collections(&self) -> Vec<Value> {
        self.lineage().filter_map(|instance| instance.collection.clone()).collect()
    }

    /// This instance, and those of the calls around it, innermost first.
    fn lineage(&self) -> impl Iterator<Item = &Instance<'a>> {
        std::iter::successors(Some(self), |instance| instance.frame.call)
    }

    fn element(&self) -> Option<Value> {
        Some(self.collection.as_ref()?.element(self.frame.open_keys()))
    }

    /// A term that no other object in the state has.
    pub fn identity(&self) -> Value {
        let keys = self.lineage().filter_map(|instance| Some(instance.element()?.index(&Value::number(0))));
        // A well-known source says as much of a call as a type does of a resource.
        let source = (self.address().kind == Kind::Module).then(|| self.call().source()).flatten();
        let kind = source.as_deref().filter(|source| providers::is_known_module(source));
        Value::node(
            Op::Managed(self.destination().to_string().into(), kind.unwrap_or(self.address().type_name).into()),
            keys.collect(),
            Type::Unknown,
        )
    }

    /// What a reference to it gives.
    pub fn value(&'a self) -> Value {
        if self.value.get().is_none() && self.is_pending.replace(true) {
            return self.identity();
        }
        let value = self.value.get_or_init(|| {
            deeply(|| match self.address().kind {
                Kind::Resource => self.identity(),
                Kind::Module => self.outputs(),
                _ => self.reading(),
            })
        });
        value.clone()
    }

    fn outputs(&'a self) -> Value {
        if let Some(callee) = self.callee() {
            let outputs = callee.declarations().filter(|declared| declared.address.kind == Kind::Output);
            return Value::object(outputs.map(|output| (output.address.name, callee.value(output.address))));
        }
        let identity = self.identity();
        let facts = self.frame.evaluator.model.neighbours.callee(&self.frame.index.module.folder, &self.call());
        let Some(facts) = facts.filter(|facts| !facts.sensitive_outputs.is_empty()) else { return identity };
        Value::object(facts.wiring.keys().map(|name| {
            let output = identity.attribute(name);
            (name.as_str(), if facts.sensitive_outputs.contains(name) { output.sensitive() } else { output })
        }))
    }

    /// What a data source gives, which depends on nothing but its provider and its arguments.
    fn reading(&'a self) -> Value {
        let (address, arguments) = (self.address(), self.arguments());
        let takes_only = |names: &[&str]| arguments.fields().all(|(name, _)| names.contains(&name));
        if let ("template_file", Some(template), true) =
            (address.type_name, arguments.get("template"), takes_only(&["template", "vars"]))
        {
            let vars = arguments.get("vars").cloned().unwrap_or_else(|| Value::object::<&str>([]));
            let is_lenient = self.frame.exceptions().contains(&Exception::Rendering(address.to_string()));
            let scope = self.scope();
            let text = scope.note_risk(scope.render_as_provider(template, &vars, is_lenient), self.declaration.span);
            let id = Value::call("sha256", vec![text.clone()]);
            return Value::object([("id", id), ("rendered", text), ("template", template.clone()), ("vars", vars)]);
        }
        // Each opening of an ephemeral resource gives a value of its own.
        let opening = (address.kind == Kind::Ephemeral).then(|| Value::call("uuid", Vec::new()));
        Value::node(
            Op::Read(address.type_name.into()),
            [self.provider(), arguments].into_iter().chain(opening).collect(),
            Type::Unknown,
        )
    }

    fn scope(&self) -> Scope<'a> {
        let scope = Scope::new(self.frame, self.declaration.file).only_if(&self.condition());
        self.binding.iter().fold(scope, |scope, (name, value)| scope.with(name, value.clone()))
    }

    /// What its provider is given, or for a module call, the inputs that it passes.
    pub fn arguments(&self) -> Value {
        let address = self.address();
        if address.kind == Kind::Module {
            let inputs = self.frame.index.layers(address, self.frame.engine()).flat_map(|layer| layer.inputs());
            return Value::object(inputs.filter_map(|input| Some((input.name, self.argument(input.name)?))));
        }
        let mut items = self.frame.index.items(address, self.frame.engine());
        items.retain(|(_, item)| {
            !matches!(
                item.name(),
                "count" | "for_each" | "depends_on" | "provider" | "lifecycle" | "provisioner" | "connection"
            )
        });
        self.scope().items(&items, Some(address))
    }

    pub fn argument(&self, name: &str) -> Option<Value> {
        self.frame.excepted(self.address(), name).or_else(|| self.written_argument(name))
    }

    /// An argument or the nested blocks of that name, even if it may differ.
    pub fn written_argument(&self, name: &str) -> Option<Value> {
        if let Some((file, expr)) = self.frame.argument(self.address(), name) {
            let callee = self.callee.get().copied().flatten();
            let takes = |value: &Value| callee.is_some_and(|callee| callee.accepts(name, value));
            return Some(self.scope().in_file(file).handed_on(expr, takes));
        }
        let mut items = self.frame.index.items(self.address(), self.frame.engine());
        items.retain(|(_, item)| item.name() == name);
        (!items.is_empty()).then(|| self.scope().items(&items, None))
    }

    /// What no provider is given: its `lifecycle`, provisioners and connection.
    pub fn settings(&'a self) -> Value {
        let mut items = self.frame.index.items(self.address(), self.frame.engine());
        items.retain(|(_, item)| {
            item.as_block().is_some() && matches!(item.name(), "lifecycle" | "provisioner" | "connection")
        });
        if items.is_empty() {
            return Value::body::<&str>([]);
        }
        let own = if self.address().kind == Kind::Module { self.identity() } else { self.value() };
        self.scope().with("self", own).in_role(Role::Late).settings(&items, self.address())
    }

    /// The provider configuration of a resource or a data source.
    pub fn provider(&self) -> Value {
        match self.frame.argument(self.address(), "provider") {
            Some((file, written)) => self.frame.named_provider(&self.scope().in_file(file), written),
            None => self.frame.provider(self.address().default_provider()),
        }
    }

    /// The `providers` of a module call: each name inside it, with the configuration that it gets.
    pub fn providers(&self) -> Vec<(Address<'a>, Value)> {
        let Some((file, map)) = self.frame.argument(self.address(), "providers") else { return Vec::new() };
        let entries = if let ExprKind::Object(entries) = map.kind { entries } else { &[] };
        let scope = self.scope().in_file(file);
        entries
            .iter()
            .map(|(inner, outer)| {
                (Address::provider(inner.keyword(file.text())), self.frame.named_provider(&scope, outer))
            })
            .collect()
    }

    /// The declaration of a module call whose `source` counts.
    pub fn call(&self) -> Declaration<'a> {
        let mut layers = self.frame.index.layers(self.address(), self.frame.engine());
        layers.rfind(|layer| layer.value("source").is_some()).unwrap_or(self.declaration)
    }

    /// The module that a call makes, if it is one to look into.
    pub fn callee(&'a self) -> Option<&'a Frame<'a>> {
        *self.callee.get_or_init(|| {
            let evaluator = self.frame.evaluator;
            let may_open = self.address().kind == Kind::Module
                && evaluator.settings.opened.as_ref().is_none_or(|opened| !opened.is_empty());
            let folder = may_open.then(|| evaluator.model.called_folder(self.frame.index, &self.call())).flatten()?;
            self.open(evaluator.opens(&folder).then(|| evaluator.model.index(&folder)).flatten()?)
        })
    }

    /// Whether [`Instance::callee`] has been asked, and has found a module.
    pub fn is_opened(&self) -> bool {
        self.callee.get().is_some_and(Option::is_some)
    }

    /// The module as this call would make it.
    pub fn open(&'a self, index: &'a crate::model::Index<'a>) -> Option<&'a Frame<'a>> {
        let evaluator = self.frame.evaluator;
        let cost = if self.frame.calls.len() < MAX_CALLS { 100 + 10 * index.declarations.len() } else { usize::MAX };
        evaluator.spend(cost).then(|| &*evaluator.frames.alloc(Frame::called_by(self, index)))
    }
}

impl<'a> Frame<'a> {
    /// How many keys around it stand for any. A call with known keys adds none, so that a block's
    /// elements are the same on either side of such a call.
    fn open_keys(&self) -> usize {
        self.call.map_or(self.calls.len(), |call| call.frame.open_keys() + usize::from(call.collection.is_some()))
    }

    /// All instances of a block as one value, as a reference to the block sees them.
    pub(super) fn collect(&'a self, address: Address<'a>, value: &dyn Fn(&'a Instance<'a>) -> Value) -> Value {
        let gathering = if self.argument(address, "count").is_some() { Gathering::Tuple } else { Gathering::Object };
        match self.instances(address) {
            [only] if only.key.is_none() => value(only),
            [all @ Instance { collection: Some(collection), .. }] => {
                let element = collection.element(self.open_keys());
                let key = collection.key_and_value(&collection.bound()).0;
                Value::looped(gathering, collection.clone(), &[Value::bool(true), key, value(all).for_every(&element)])
            }
            all => Entry::gather(
                gathering,
                all.iter().map(|instance| Entry {
                    when: instance.when.clone(),
                    key: if let Some(Key::Text(key)) = &instance.key { Value::text(key) } else { Value::null() },
                    value: value(instance),
                }),
            ),
        }
    }
}

/// For each position that a `count` may reach, the condition under which it does.
fn counted(count: &Value) -> Option<Vec<Value>> {
    let (Op::Pick, [condition, yes, no]) = (count.op(), count.parts()) else {
        return Some(vec![Value::bool(true); count.as_position().filter(|count| *count <= MAX_COUNT)?]);
    };
    let (yes, no) = (counted(yes)?, counted(no)?);
    let at = |side: &[Value], position: usize| side.get(position).cloned().unwrap_or_else(|| Value::bool(false));
    Some(
        (0..yes.len().max(no.len()))
            .map(|position| match (at(&yes, position), at(&no, position)) {
                // As a conjunction, each of its conditions is a fact about the instance.
                (yes, no) if no.is_false() && !yes.is_known() => condition.and(&yes),
                (yes, no) if yes.is_false() && !no.is_known() => condition.not().and(&no),
                (yes, no) => Value::pick(condition, &yes, &no),
            })
            .collect(),
    )
}

/// A `for_each` makes the same of a map as of an object.
fn as_objects(collection: &Value) -> Value {
    match collection.op() {
        Op::Pick if collection.parts()[1..].iter().any(|branch| matches!(branch.op(), Op::Map(..))) => collection
            .in_each_branch(
                |branch| if matches!(branch.op(), Op::Map(..)) { branch.to_object() } else { branch.clone() },
            ),
        _ => collection.clone(),
    }
}
