//! Which key becomes which, in every run of the module that the repository shows.

use std::collections::{BTreeMap, BTreeSet};

use crate::edit::{Code, Context, Finding, assumed_values};
use crate::eval::{Frame, Value};
use crate::model::{Declaration, Key};
use crate::syntax::{Expr, quote};

pub(crate) enum Wish {
    Pairs(Vec<(String, String)>),
    /// The attribute of `each.value` that is to be the key.
    Attribute(String),
}

pub(super) struct Mapping {
    /// The new key of each old one, also of those that stay.
    all: BTreeMap<String, String>,
    /// Set if the keys rest on the values of variables.
    pub caveat: Option<Finding>,
}

impl Mapping {
    pub fn find<'a>(
        context: &Context<'a>,
        block: &Declaration<'a>,
        for_each: &'a Expr<'a>,
        wish: &Wish,
    ) -> Result<Self, Finding> {
        let decline =
            |code, message: String, help: &str| Finding::at(code, block.file, for_each.span, message).help(help);
        let unknown = |reason: String| {
            let message = format!("the keys of {} cannot be read: {reason}", block.address);
            decline(Code::UNKNOWN_KEYS, message, "give the values in use with --var-file")
        };
        let (runs, caveat) = match in_run(context.evaluator.home(), block, for_each, wish) {
            Ok(always) => (vec![always], None),
            Err(reason)
                if context
                    .variables_behind(
                        context.index.graph.upstream(context.read_within(block.address, for_each.span), |_| false),
                    )
                    .is_empty() =>
            {
                return Err(unknown(reason));
            }
            Err(_) => {
                let runs = context.deployments().map_err(unknown)?.into_iter();
                let runs = runs.map(|run| {
                    in_run(run.frame, block, for_each, wish)
                        .map_err(|reason| unknown(format!("for {}, {reason}", run.label)))
                });
                (runs.collect::<Result<_, _>>()?, Some(assumed_values(block)))
            }
        };
        let (mut all, mut sources) = (BTreeMap::new(), BTreeMap::new());
        let clash = |message: String| decline(Code::KEY_CLASH, message, "choose keys that no instance has or shares");
        for (old, new) in runs.into_iter().flatten() {
            if let Some(other) = all.insert(old.clone(), new.clone()).filter(|other| *other != new) {
                return Err(clash(format!(
                    "{} would become {} for some values and {} for others",
                    quote(&old),
                    quote(&other),
                    quote(&new)
                )));
            } else if let Some(other) = sources.insert(new.clone(), old.clone()).filter(|other| *other != old) {
                return Err(clash(format!(
                    "{} and {} would both have the key {}",
                    quote(&other),
                    quote(&old),
                    quote(&new)
                )));
            }
        }
        if let Some((_, new)) = all.iter().find(|(old, new)| old != new && all.contains_key(*new)) {
            let message = format!(
                "{} is both an old key and a new one, and a `moved` block cannot start from a key that still exists",
                quote(new)
            );
            return Err(decline(
                Code::KEY_CLASH,
                message,
                "change to unused keys, apply, delete those `moved` blocks, and change again",
            ));
        }
        let asked = if let Wish::Pairs(pairs) = wish { &pairs[..] } else { &[] };
        // A pair whose new key is there, and whose old one is not, has been carried out.
        if let Some((old, _)) = asked.iter().find(|(old, new)| !all.contains_key(old) && !all.contains_key(new)) {
            let known: Vec<_> = all.keys().take(20).map(|key| quote(key)).collect();
            let help = if known.is_empty() {
                "give the values in use with --var-file".to_owned()
            } else {
                format!("its keys include {}", known.join(", "))
            };
            return Err(decline(Code::UNKNOWN_KEYS, format!("{} has no key {}", block.address, quote(old)), &help));
        }
        Ok(Mapping { all, caveat })
    }

    /// Each old key that changes, with its new one.
    pub fn changes(&self) -> impl Iterator<Item = (&String, &String)> {
        self.all.iter().filter(|(old, new)| old != new)
    }

    pub fn keys(&self) -> impl Iterator<Item = (Option<Key>, Option<Key>)> {
        self.changes().map(|(old, new)| (Some(Key::Text(old.clone())), Some(Key::Text(new.clone()))))
    }

    pub fn new_key<'m>(&'m self, old: &'m str) -> &'m str {
        self.all.get(old).map_or(old, String::as_str)
    }

    /// Whether the instances sort as they did.
    pub fn keeps_order(&self) -> bool {
        self.all.values().is_sorted()
    }
}

/// Each old key with its new one, or why they are not known.
fn in_run<'a>(
    frame: &'a Frame<'a>,
    block: &Declaration<'a>,
    for_each: &'a Expr<'a>,
    wish: &Wish,
) -> Result<BTreeSet<(String, String)>, String> {
    let computed = || "they depend on values that the repository does not hold".to_owned();
    let asked: BTreeMap<_, _> = if let Wish::Pairs(pairs) = wish {
        pairs.iter().map(|(old, new)| (old.as_str(), new.as_str())).collect()
    } else {
        BTreeMap::new()
    };
    let pair = |key: &Value, value: &Value| {
        let old = key.as_text().ok_or_else(computed)?;
        let Wish::Attribute(name) = wish else {
            return Ok((old.to_owned(), (*asked.get(old).unwrap_or(&old)).to_owned()));
        };
        let new = value.attribute(name);
        let text = new.as_text().map(str::to_owned).or_else(|| Some(new.as_integer()?.to_string()));
        let reason = match () {
            () if new.is_sensitive() => "is sensitive",
            () if new.fails() => "does not exist",
            () => "is no plain string or whole number",
        };
        Ok((old.to_owned(), text.ok_or_else(|| format!("`{name}` of the value for {} {reason}", quote(old)))?))
    };
    frame
        .evaluate(block.file, for_each)
        .entries()
        .ok_or_else(computed)?
        .iter()
        .map(|entry| pair(&entry.key, &entry.value))
        .collect()
}
