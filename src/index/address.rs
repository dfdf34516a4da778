//! The names by which a module's objects refer to one another.

use std::fmt;
use std::hash::{Hash, Hasher};

use crate::syntax::{Block, Expr, ExprKind, Step, quote};

#[derive(Clone, Copy, Debug, Eq, PartialOrd, Ord)]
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

    /// The provider configuration that a resource uses when it names none.
    pub fn default_provider(self) -> Self {
        Address::provider(self.type_name.split('_').next().unwrap_or_default())
    }

    /// What a top-level block declares, if it declares one thing.
    pub fn of_block(block: &'a Block, text: &'a str) -> Option<Self> {
        let typed = |kind| Some(Address { kind, type_name: block.label(0)?, name: block.label(1)? });
        let untyped = |kind| Some(Address::untyped(kind, block.label(0)?));
        match block.kind.as_str() {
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
    pub(super) fn from_names(names: &[&'a str]) -> Option<(Self, usize)> {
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

/// By hand, because `memcmp` is many times slower on the dangling pointer of an empty string.
impl PartialEq for Address<'_> {
    fn eq(&self, other: &Self) -> bool {
        let same = |left: &str, right: &str| left.len() == right.len() && (left.is_empty() || left == right);
        self.kind == other.kind && same(self.name, other.name) && same(self.type_name, other.type_name)
    }
}

impl Hash for Address<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.kind, self.type_name, self.name).hash(state);
    }
}

impl fmt::Display for Address<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let prefix = match self.kind {
            Kind::Resource => "",
            Kind::Data => "data",
            Kind::Ephemeral => "ephemeral",
            Kind::Action => "action",
            Kind::Module => "module",
            Kind::Variable => "var",
            Kind::Local => "local",
            Kind::Output => "output",
            Kind::Provider => "provider",
        };
        let mut parts = [prefix, self.type_name, self.name].into_iter().filter(|part| !part.is_empty());
        out.write_str(parts.next().unwrap_or_default())?;
        parts.try_for_each(|part| write!(out, ".{part}"))
    }
}

/// What tells one instance of a block from the others.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Key {
    Number(usize),
    Text(String),
}

impl Key {
    pub fn of_step(step: &Step, text: &str) -> Option<Key> {
        match step {
            Step::Index(key, _) => key.as_string(text).map(Key::Text).or(text[key.span].parse().ok().map(Key::Number)),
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
            Key::Text(text) => write!(out, "[{}]", quote(text)),
        }
    }
}

/// The `from` or `to` of a `moved`, `removed` or `import` block: `module.m["k"].T.name[0]`.
#[derive(Clone, Debug)]
pub(crate) struct Target<'a> {
    /// The module calls that lead to the address, outermost first.
    pub calls: Vec<&'a str>,
    pub address: Address<'a>,
    pub is_keyed: bool,
    /// The address's instance key, if it is spelled out.
    pub key: Option<Key>,
}

impl<'a> Target<'a> {
    pub fn parse(expr: &Expr, text: &'a str) -> Option<Self> {
        let ExprKind::Traversal(base, steps) = &expr.kind else { return None };
        let attributes = steps.iter().filter_map(Step::as_attribute).map(|name| &text[name]);
        let names: Vec<_> = std::iter::once(&text[base.span]).chain(attributes).collect();
        let (mut rest, mut calls) = (names.as_slice(), Vec::new());
        while let ["module", call, _, ..] = *rest {
            calls.push(call);
            rest = &rest[2..];
        }
        let is_keyed = !matches!(steps.last(), Some(Step::Attribute(_)));
        let key = steps.last().and_then(|step| Key::of_step(step, text));
        Some(Target { calls, address: Address::from_names(rest)?.0, is_keyed, key })
    }

    /// The address with its key, if it belongs to the module that holds the block.
    pub fn written(&self) -> Option<String> {
        Some(format!("{}{}", self.local()?, self.key.as_ref().map(Key::to_string).unwrap_or_default()))
    }

    /// The address, if it belongs to the module that holds the block.
    pub fn local(&self) -> Option<Address<'a>> {
        self.calls.is_empty().then_some(self.address)
    }
}
