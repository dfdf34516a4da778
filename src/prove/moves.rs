//! Reads `moved` blocks as the engines do.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Verdict;
use super::configuration::{Configuration, Entry, Node};
use super::expressions::Scope;
use super::places::{Endpoint, Key, Places};
use crate::intent::Intent;
use crate::syntax::{Expr, File, Step};

#[derive(Clone, PartialEq, Eq, Hash)]
struct Statement {
    from: Endpoint,
    to: Endpoint,
}

pub(super) struct Moves {
    /// Where this rewrite sends the objects that the old module declares.
    pub current: BTreeMap<Endpoint, Endpoint>,
    old: Vec<Statement>,
    new: Vec<Statement>,
}

impl Moves {
    pub fn read(old: &Configuration, new: &Configuration, intents: &[Intent]) -> Result<Moves, String> {
        let mut moves = Moves { current: BTreeMap::new(), old: statements(old), new: statements(new) };
        let unreadable =
            |it: &Configuration| it.entries.iter().filter(|it| it.is_block("moved")).count() - statements(it).len();
        if unreadable(new) != unreadable(old) {
            return Err("a `moved` block lacks a plain `from` or `to`, or stands in an override file".to_owned());
        }
        let mut claimed = Vec::new();
        for intent in intents {
            let Intent::Readdress { from, to } = intent else { continue };
            let parse =
                |address: &str| File::of_expression(address).and_then(|file| endpoint(file.expression()?, file.text()));
            let is_stateless = ["data.", "var.", "local.", "output."].iter().any(|kind| from.starts_with(kind));
            let statement =
                parse(from).zip(parse(to)).filter(|_| is_stateless).map(|(from, to)| Statement { from, to });
            claimed.push(statement.ok_or_else(|| format!("{from} cannot change its address without a `moved` block"))?);
        }
        let known: HashSet<_> = moves.old.iter().collect();
        let added: Vec<_> = moves.new.iter().filter(|it| !known.contains(it)).collect();
        let ends = |end: fn(&Statement) -> &Endpoint| {
            let mut counts = HashMap::<_, usize>::new();
            moves.new.iter().chain(&claimed).for_each(|it| *counts.entry(end(it)).or_default() += 1);
            counts
        };
        let (sources, targets) = (ends(|it| &it.from), ends(|it| &it.to));
        for Statement { from, to } in added.into_iter().chain(&claimed) {
            if sources[from] > 1 || targets[to] > 1 || from == to {
                return Err(format!("the move of {from} is ambiguous"));
            }
            if old.declares(&from.address) && !moves.old.iter().any(|it| it.from == *from) {
                moves.current.insert(from.clone(), to.clone());
            }
        }
        Ok(moves)
    }

    /// An object at any earlier address still arrives where the present one goes.
    pub fn check_history(&self) -> Verdict {
        let (old, new) = (table(&self.old), table(&self.new));
        let invented = self.new.iter().find(|it| !old.contains_key(&it.from) && !self.current.contains_key(&it.from));
        if let Some(Statement { from, .. }) = invented {
            return Err(format!("{from} is moved, and was never declared"));
        }
        let current = self.current.iter().collect();
        for Statement { from, .. } in self.old.iter().filter(|it| new.get(&it.from) != Some(&&it.to)) {
            let present = follow(&old, from)?;
            if follow(&new, from)? != step(&current, &present).unwrap_or(present) {
                return Err(format!("an object that is still at {from} would no longer be moved to its place"));
            }
        }
        self.current.keys().filter(|from| new.contains_key(from)).try_for_each(|from| match follow(&new, from)? {
            last if last == self.current[from] => Ok(()),
            last => Err(format!("{from} is moved on to {last}")),
        })
    }

    /// No statement may say that an object is gone which `is_declared`.
    pub fn check_sources(&self, new: &Configuration, is_declared: impl Fn(&Endpoint) -> bool) -> Verdict {
        // `a` to `a["k"]` is about the instance that has no key.
        let moved = self.new.iter().filter(|it| it.from.key != Key::None || it.from.address != it.to.address);
        let removed = new.entries.iter().filter(|it| it.is_block("removed")).filter_map(|it| end(it, "from"));
        match moved.map(|it| it.from.clone()).chain(removed).find(is_declared) {
            Some(from) => Err(format!("a `moved` or `removed` block says that {from} is gone, and it is in use")),
            None => Ok(()),
        }
    }
}

/// A `removed` block does not follow a module call that gains a key.
pub(super) fn check_none_removed_inside(old: &Configuration, call: &str) -> Verdict {
    let mut removed = old.entries.iter().filter(|it| it.is_block("removed")).filter_map(|it| end(it, "from"));
    match removed.find(|from| from.address.strip_prefix(call).is_some_and(|rest| rest.starts_with('.'))) {
        Some(from) => Err(format!("the `removed` block for {from} would no longer protect it")),
        None => Ok(()),
    }
}

type Table<'a> = HashMap<&'a Endpoint, &'a Endpoint>;

fn table(statements: &[Statement]) -> Table<'_> {
    statements.iter().map(|it| (&it.from, &it.to)).collect()
}

/// A move with no key on either side takes all of a block's instances along.
fn step(table: &Table, at: &Endpoint) -> Option<Endpoint> {
    table.get(at).map(|&to| to.clone()).or_else(|| {
        let to = table.get(&Endpoint { key: Key::None, ..at.clone() }).filter(|to| to.key == Key::None)?;
        Some(Endpoint { address: to.address.clone(), key: at.key.clone() })
    })
}

fn follow(table: &Table, start: &Endpoint) -> Result<Endpoint, String> {
    let route: Vec<_> =
        std::iter::successors(Some(start.clone()), |at| step(table, at)).take(table.len() + 2).collect();
    let last = route.last().filter(|_| route.len() <= table.len() + 1);
    last.cloned().ok_or_else(|| format!("the moves from {start} run in a circle"))
}

fn statements(configuration: &Configuration) -> Vec<Statement> {
    let moved = configuration.entries.iter().filter(|it| it.is_block("moved") && !it.file.name.is_override());
    moved.filter_map(|entry| Some(Statement { from: end(entry, "from")?, to: end(entry, "to")? })).collect()
}

fn end(entry: &Entry, name: &str) -> Option<Endpoint> {
    let Node::Block(block) = entry.node else { return None };
    endpoint(block.body.value(name)?, entry.file.text())
}

fn endpoint(expr: &Expr, text: &str) -> Option<Endpoint> {
    let (root, steps) = expr.as_path(text)?;
    let mut endpoint = Endpoint { address: root.to_owned(), key: Key::None };
    for step in steps {
        endpoint = match step {
            Step::Attribute(name) => Endpoint { address: format!("{endpoint}.{}", &text[*name]), key: Key::None },
            Step::Index(key, _) => {
                Endpoint { key: Key::of(&Scope::new(text, &Places::default()).term(key))?, ..endpoint }
            }
            Step::Other(legacy, _) => Endpoint { key: Key::Number(legacy[1..].parse().ok()?), ..endpoint },
        };
    }
    endpoint.address = endpoint.address.strip_prefix("resource.").unwrap_or(&endpoint.address).to_owned();
    Some(endpoint)
}
