//! What each address stands for, said in the addresses of the rewritten module.

use std::collections::BTreeMap;
use std::fmt;

use foldhash::HashMap;

use super::term::{Head, Term};

#[derive(Default)]
pub(super) struct Places {
    /// Blocks that keep their instances under a new name.
    pub renamed: HashMap<String, String>,
    /// Blocks whose instances are followed one by one.
    pub expanded: HashMap<String, Instances<Term>>,
    /// Variables and locals whose value the proof rests on.
    pub values: HashMap<String, Term>,
}

#[derive(Clone)]
pub(super) struct Instances<T> {
    pub by_key: BTreeMap<Key, T>,
    /// The instances exist only while this holds.
    pub guard: Option<Term>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Key {
    None,
    Number(usize),
    Text(String),
}

/// A block, or one of its instances.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Endpoint {
    pub address: String,
    pub key: Key,
}

impl Instances<Term> {
    /// The value of a reference to the whole block.
    pub fn whole(&self) -> Term {
        let value = match self.by_key.first_key_value() {
            Some((Key::None, only)) => only.clone(),
            Some((Key::Text(_), _)) => {
                Term::object(self.by_key.iter().map(|(key, it)| [key.term(), it.clone()]).collect())
            }
            _ => Term::new(Head::Tuple, self.by_key.values().cloned().collect()),
        };
        Term::guarded(self.guard.clone(), value)
    }
}

impl Key {
    pub fn of(term: &Term) -> Option<Key> {
        term.as_text().map(|text| Key::Text(text.to_owned())).or(term.as_number().map(Key::Number))
    }

    pub fn term(&self) -> Term {
        match self {
            Key::None => Term::literal("null"),
            Key::Number(number) => Term::literal(number),
            Key::Text(text) => Term::text(text),
        }
    }
}

impl Endpoint {
    pub fn term(&self) -> Term {
        let block = Term::leaf(Head::Reference(self.address.clone()));
        if self.key == Key::None { block } else { Term::new(Head::Index, vec![block, self.key.term()]) }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.key {
            Key::None => write!(out, "{}", self.address),
            Key::Number(number) => write!(out, "{}[{number}]", self.address),
            Key::Text(text) => write!(out, "{}[{text:?}]", self.address),
        }
    }
}
