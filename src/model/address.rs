//! The names by which a module's objects refer to one another.

use std::cmp::Ordering;
use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};

use smallvec::{SmallVec, smallvec};

use crate::syntax::{Block, Expr, ExprKind, Step, is_identifier, normalized, quote};

#[derive(Clone, Copy, Debug, Eq)]
pub(crate) struct Address<'a> {
    pub kind: Kind,
    /// A resource's type or a provider's name; otherwise empty.
    pub type_name: &'a str,
    /// For a provider, its alias, which is empty for the default configuration.
    pub name: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    Resource,
    Data,
    Ephemeral,
    Action,
    Module,
    Variable,
    Local,
    Output,
    Provider,
}

impl Kind {
    /// The first name of its addresses, which a resource's lack.
    pub fn prefix(self) -> &'static str {
        match self {
            Kind::Resource => "",
            Kind::Data => "data",
            Kind::Ephemeral => "ephemeral",
            Kind::Action => "action",
            Kind::Module => "module",
            Kind::Variable => "var",
            Kind::Local => "local",
            Kind::Output => "output",
            Kind::Provider => "provider",
        }
    }

    /// Whether blocks of this kind take `count` and `for_each`.
    pub fn is_repeatable(self) -> bool {
        matches!(self, Kind::Resource | Kind::Data | Kind::Module)
    }

    /// Whether the state knows such an object by its address, so that a new one needs a move.
    pub fn has_state(self) -> bool {
        matches!(self, Kind::Resource | Kind::Module)
    }
}

impl<'a> Address<'a> {
    pub fn resource(type_name: &'a str, name: &'a str) -> Self {
        Address { kind: Kind::Resource, type_name, name }
    }

    pub fn untyped(kind: Kind, name: &'a str) -> Self {
        Address { kind, type_name: "", name }
    }

    /// The provider configuration written as `aws` or `aws.west`, with any instance key dropped.
    pub fn provider(written: &'a str) -> Self {
        let unkeyed = written.split('[').next().unwrap_or(written);
        let (type_name, name) = unkeyed.split_once('.').unwrap_or((unkeyed, ""));
        Address { kind: Kind::Provider, type_name: type_name.trim(), name: name.trim() }
    }

    /// The inverse of printing it.
    pub fn parse(written: &'a str) -> Option<Self> {
        match written.split_once('.')? {
            ("output", name) => Some(Address::untyped(Kind::Output, name)),
            ("provider", provider) => Some(Address::provider(provider)),
            _ => Some(Address::from_names(&written.split('.').collect::<Vec<_>>())?.0),
        }
    }

    /// One instance, printed. Without a key, the address itself.
    pub fn with_key(self, key: Option<&Key>) -> String {
        let mut printed = String::with_capacity(self.type_name.len() + 2 * self.name.len() + 16);
        for part in [self.kind.prefix(), self.type_name, self.name].into_iter().filter(|part| !part.is_empty()) {
            printed.extend((!printed.is_empty()).then_some('.'));
            printed += part;
        }
        if let Some(key) = key {
            let _ = write!(printed, "{key}");
        }
        printed
    }

    /// The provider configuration that a resource uses when it names none.
    pub fn default_provider(self) -> Self {
        let length = self.type_name.bytes().position(|byte| byte == b'_').unwrap_or(self.type_name.len());
        Address { kind: Kind::Provider, type_name: &self.type_name[..length], name: "" }
    }

    /// Whether it is a variable with a name that a module call keeps for itself.
    pub fn is_reserved(self) -> bool {
        const NAMES: [&str; 9] =
            ["source", "version", "provider", "providers", "count", "for_each", "lifecycle", "depends_on", "locals"];
        self.kind == Kind::Variable && NAMES.contains(&self.name)
    }

    /// What a top-level block declares, if it declares one thing.
    pub fn of_block(block: &'a Block<'a>, text: &'a str) -> Option<Self> {
        let typed = |kind| Some(Address { kind, type_name: block.label(0)?, name: block.label(1)? });
        let untyped = |kind| Some(Address::untyped(kind, block.label(0)?));
        match block.kind {
            "resource" => typed(Kind::Resource),
            "data" => typed(Kind::Data),
            "ephemeral" => typed(Kind::Ephemeral),
            "action" => typed(Kind::Action),
            "module" => untyped(Kind::Module),
            "variable" => untyped(Kind::Variable),
            "output" => untyped(Kind::Output),
            "provider" => {
                let name = block.body.value("alias").map_or("", |alias| alias.keyword(text));
                Some(Address { kind: Kind::Provider, type_name: block.label(0)?, name })
            }
            _ => None,
        }
    }

    /// The address that a dotted path starts with, and how many of the names it takes.
    pub fn from_names(names: &[&'a str]) -> Option<(Self, usize)> {
        let typed = |kind, type_name, name| Some((Address { kind, type_name, name }, 3));
        match *names {
            ["count" | "each" | "self" | "path" | "terraform" | "tofu", ..] => None,
            ["var", name, ..] => Some((Address::untyped(Kind::Variable, name), 2)),
            ["local", name, ..] => Some((Address::untyped(Kind::Local, name), 2)),
            ["module", name, ..] => Some((Address::untyped(Kind::Module, name), 2)),
            ["data", type_name, name, ..] => typed(Kind::Data, type_name, name),
            ["ephemeral", type_name, name, ..] => typed(Kind::Ephemeral, type_name, name),
            ["action", type_name, name, ..] => typed(Kind::Action, type_name, name),
            ["resource", type_name, name, ..] => typed(Kind::Resource, type_name, name),
            [type_name, name, ..] => Some((Address::resource(type_name, name), 2)),
            _ => None,
        }
    }
}

/// This and the order are by hand, because `memcmp` is many times slower on the dangling pointer of an empty string.
impl PartialEq for Address<'_> {
    fn eq(&self, other: &Self) -> bool {
        let same = |left: &str, right: &str| left.len() == right.len() && (left.is_empty() || left == right);
        self.kind == other.kind && same(self.name, other.name) && same(self.type_name, other.type_name)
    }
}

impl Ord for Address<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        let order = |left: &str, right: &str| match left.is_empty() || right.is_empty() {
            true => left.len().cmp(&right.len()),
            false => left.cmp(right),
        };
        let by_type = self.kind.cmp(&other.kind).then_with(|| order(self.type_name, other.type_name));
        by_type.then_with(|| order(self.name, other.name))
    }
}

impl PartialOrd for Address<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Address<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(self.name.as_bytes());
        if !self.type_name.is_empty() {
            state.write(self.type_name.as_bytes());
        }
    }
}

impl fmt::Display for Address<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.with_key(None))
    }
}

/// What tells one instance of a block from the others.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Key {
    Number(usize),
    Text(String),
    /// Stands for every key of a block whose keys are not known, or for one that is computed.
    Any,
}

impl Key {
    pub fn of_step(step: &Step, text: &str) -> Option<Key> {
        match step {
            Step::Index(key, _) => key
                .as_string(text)
                .map(|key| Key::Text(normalized(key)))
                .or(text[key.span].parse().ok().map(Key::Number)),
            Step::Other(legacy, _) => legacy[1..].parse().ok().map(Key::Number),
            Step::Attribute(_) => None,
        }
    }
}

/// With its brackets.
impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Key::Number(number) => write!(out, "[{number}]"),
            Key::Text(text) if is_identifier(text) => {
                ["[\"", text, "\"]"].into_iter().try_for_each(|part| out.write_str(part))
            }
            Key::Text(text) => write!(out, "[{}]", quote(text)),
            Key::Any => out.write_str("[*]"),
        }
    }
}

/// An address from the root of a tree of modules, as in `moved` blocks and in the state:
/// `module.m["k"].T.name[0]`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Target<'a> {
    /// The module calls that lead to the address, outermost first.
    pub calls: Vec<Call<'a>>,
    pub address: Address<'a>,
    pub key: Option<Key>,
}

/// One instance of a module call.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Call<'a> {
    pub name: &'a str,
    pub key: Option<Key>,
}

impl fmt::Display for Target<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let key = |key: &Option<Key>| key.as_ref().map(Key::to_string).unwrap_or_default();
        self.calls.iter().try_for_each(|call| write!(out, "module.{}{}.", call.name, key(&call.key)))?;
        out.write_str(&self.address.with_key(self.key.as_ref()))
    }
}

impl<'a> Target<'a> {
    pub fn parse(expr: &Expr, text: &'a str) -> Option<Self> {
        let ExprKind::Traversal(base, steps) = expr.kind else { return None };
        let (mut names, mut keys): (SmallVec<[_; 4]>, SmallVec<[_; 4]>) =
            (smallvec![&text[base.span]], smallvec![None]);
        for step in steps {
            match step.as_attribute() {
                Some(name) => {
                    names.push(&text[name]);
                    keys.push(None);
                }
                None => *keys.last_mut()? = Some(Key::of_step(step, text).unwrap_or(Key::Any)),
            }
        }
        let mut calls = Vec::new();
        while let ["module", name, _, ..] = names[calls.len() * 2..] {
            calls.push(Call { name, key: keys[calls.len() * 2 + 1].take() });
        }
        Some(Target { address: Address::from_names(&names[calls.len() * 2..])?.0, calls, key: keys.pop()? })
    }

    /// A printed target up to its first key, and the rest.
    pub fn split_at_key(printed: &str) -> (&str, &str) {
        printed.split_at(printed.find('[').unwrap_or(printed.len()))
    }

    pub fn is_keyed(&self) -> bool {
        self.key.is_some()
    }

    /// The same address as a module further out knows it, which reaches this one by `calls`.
    pub fn under(mut self, calls: &[Call<'a>]) -> Self {
        self.calls.splice(..0, calls.iter().cloned());
        self
    }

    /// One of the calls on the way to it.
    pub fn call_at(&self, depth: usize) -> Self {
        let Call { name, key } = self.calls[depth].clone();
        Target { calls: self.calls[..depth].to_vec(), address: Address::untyped(Kind::Module, name), key }
    }

    /// The calls that lead into this module call.
    pub fn inside(&self) -> Vec<Call<'a>> {
        self.calls.iter().cloned().chain([Call { name: self.address.name, key: self.key.clone() }]).collect()
    }

    /// The block that this is an instance of, with no keys on the way.
    pub fn block(&self) -> Self {
        let calls = self.calls.iter().map(|call| Call { name: call.name, key: None }).collect();
        Target { calls, address: self.address, key: None }
    }

    /// The address, if it belongs to the module that holds the block.
    pub fn local(&self) -> Option<Address<'a>> {
        self.calls.is_empty().then_some(self.address)
    }
}
