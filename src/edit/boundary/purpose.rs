//! Describes an input by its name, and by what the module does with it.

use std::collections::BTreeSet;

use super::port::{Port, Shape};
use super::prose::{named, noun_phrase};
use super::uses::{Demand, Use};
use super::words::{NOUNLESS, is_among, phrase, plural, subject, words};
use crate::eval::{Type, Value};
use crate::model::{Address, Kind};

/// Before `name` or `arn` these say which kind it is, and not whose.
const QUALIFIERS: &str = "connection display dns domain full host invoke qualified with";
pub(super) const OPTIONAL: &str = ", or null if there is none";
const VERBS: &str = "allow attach create deploy enable force manage skip use";

pub(super) fn by_use(name: &str, port: &Port, value: &Value) -> String {
    let variable = port.passed().filter(|source| source.kind == Kind::Variable);
    let all = words(variable.map_or(name, |source| source.name));
    let switch = of_switch(&all, port).filter(|_| value.kind().is_open() || value.kind() == Type::Bool);
    let told = switch.or_else(|| of_usual(&all, port)).unwrap_or_else(|| of_any(&all, port, value));
    if matches!(port.shape, Shape::Optional(_)) && !told.contains('`') { told + OPTIONAL } else { told }
}

/// For a value that turns something on or off.
fn of_switch(all: &[String], port: &Port) -> Option<String> {
    let argument = only_argument(port).filter(|_| port.uses.iter().all(|found| found.is_whole)).map(words);
    let decides =
        |found: &Use| found.demand == Demand::Converted(Type::Bool) && is_among("count for_each", found.argument);
    Some(match (&all.iter().map(String::as_str).collect::<Vec<_>>()[..], argument.as_deref()) {
        (["is", stage @ ("development" | "preproduction" | "production" | "staging" | "test")], _) => {
            format!("whether this is the {stage} environment")
        }
        (["has" | "is", _, ..], _) => format!("whether this {}", phrase(all)),
        (_, Some([verb, rest @ ..])) if is_among("allow enable force skip", verb) && !rest.is_empty() => {
            format!("whether to {verb} {} for {}", phrase(rest), readers(port))
        }
        (["enable", _, ..], _) => format!("whether to enable {}", phrase(&all[1..])),
        ([_, .., "enabled"], _) => format!("whether to enable {}", phrase(&all[..all.len() - 1])),
        ([verb, _, ..], _)
            if is_among(VERBS, verb) && port.uses.iter().all(|found| !found.is_whole || decides(found)) =>
        {
            format!(
                "whether to {verb} {}{}",
                if is_among("attach create deploy", verb) { "the " } else { "" },
                phrase(&all[1..])
            )
        }
        _ if port.uses.iter().all(decides) => format!("whether to create {}", readers(port)),
        _ => return None,
    })
}

/// For the names that most modules have.
fn of_usual(all: &[String], port: &Port) -> Option<String> {
    let head = phrase(all);
    let is_used_as = |names: &str| port.uses.iter().any(|found| is_among(names, found.argument));
    Some(match &all.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [.., "labels" | "tags"] if !is_used_as("for_each") => format!("{head} to apply to the resources"),
        ["location" | "region" | "zone" | "zones"] | ["project"] | ["project", "id"]
            if is_used_as("location project project_id region zone zones") =>
        {
            format!("{} in which to create the resources", if all.len() == 2 { "ID of the project" } else { &head })
        }
        [thing @ ("app" | "application"), "name", "short"] | [thing @ ("app" | "application"), "short", "name"] => {
            format!("short name of the {thing}")
        }
        ["env" | "environment"] => "name of the environment".to_owned(),
        ["name" | "basename"] if only_argument(port).is_none() || !port.uses.iter().any(|found| found.is_whole) => {
            format!("base name for {}", readers(port))
        }
        ["prefix"] | ["name" | "random", "prefix"] | ["resource", "name", "prefix"] => {
            "prefix for the names of the resources".to_owned()
        }
        ["random", ..] if port.uses.iter().all(|found| is_naming(found.argument)) => {
            format!("random part of the name of {}", readers(port))
        }
        [.., thing, last @ ("arn" | "arns" | "id" | "ids" | "name" | "names" | "url")]
            if !is_among(QUALIFIERS, thing) && port.fields().is_none() =>
        {
            let mut rest = all[..all.len() - 1].to_vec();
            if rest[0] == "sg" {
                rest.rotate_left(1);
            }
            let thing = if last.ends_with('s') { plural(phrase(&rest)) } else { phrase(&rest) };
            format!("{} of the {thing}", phrase(&all[all.len() - 1..]))
        }
        _ => return None,
    })
}

/// Any other name may be no words at all, so this says only what the code shows.
fn of_any(all: &[String], port: &Port, value: &Value) -> String {
    let is_short = |names: &Vec<String>| (1..=120).contains(&names.concat().len());
    let fields = Some(Vec::from_iter(port.fields().into_iter().flatten().map(|field| format!("`{field}`"))));
    let shape = match (fields.filter(is_short), shared_attributes(value).filter(is_short)) {
        (Some(fields), _) => format!(". Must have {}", listed(&fields)),
        (_, Some(names)) => format!(". Each entry has {}", listed(&names)),
        _ => String::new(),
    };
    let repeats = |found: &&Use| found.item == "for_each" && found.demand == Demand::Elements && has_noun(found.owner);
    let mut repeated = port.uses.iter().filter(repeats).filter(|found| found.owner.kind == Kind::Resource);
    let is_namesake = |found: &&Use| subject(found.owner).1.pop().map(plural).as_ref() == all.last();
    let usage = match repeated.clone().find(is_namesake).or(repeated.next()) {
        Some(found) => format!("{} to create, one for each entry", plural(noun_phrase(found.owner))),
        None => usage(port),
    };
    usage + &shape
}

fn usage(port: &Port) -> String {
    let (readers, first) = (readers(port), &port.uses[0]);
    let items =
        port.uses.iter().filter(|found| found.owner.kind != Kind::Local).map(|found| format!("`{}`", found.item));
    let items = Vec::from_iter(BTreeSet::from_iter(items));
    let is_whole = port.uses.iter().all(|found| found.is_whole && found.argument == first.argument);
    match &items[..] {
        [item] if is_whole && first.item == first.argument => format!("the {item} of {readers}"),
        [item] if is_whole => format!("the `{}` in the {item} of {readers}", first.argument),
        [_] | [_, _] | [_, _, _] => format!("used in the {} of {readers}", listed(&items)),
        _ => format!("used by {readers}"),
    }
}

/// For a table that is spelled out, the attributes that all its rows have.
fn shared_attributes(table: &Value) -> Option<Vec<String>> {
    let rows = Some(table.parts()).filter(|_| table.is_listed())?;
    let names = rows.first()?.names()?.iter().filter(|name| rows.iter().all(|row| row.get(name).is_some()));
    Some(names.map(|name| format!("`{name}`")).collect())
}

fn is_naming(argument: &str) -> bool {
    words(argument).iter().any(|word| word == "name") || argument == "bucket"
}

fn has_noun(block: Address) -> bool {
    block.kind != Kind::Local && !NOUNLESS.contains(&block.type_name)
}

/// The argument that all its uses stand in, if that says what it is for.
fn only_argument<'a>(port: &Port<'a>) -> Option<&'a str> {
    let first = port.uses.first().filter(|first| has_noun(first.owner))?;
    port.uses.iter().all(|found| found.argument == first.argument).then_some(first.argument)
}

/// The blocks that read an input, by their kinds if those are one or two that can be named.
fn readers(port: &Port) -> String {
    let mut owners = Vec::from_iter(BTreeSet::from_iter(port.uses.iter().map(|found| found.owner)));
    if owners.iter().any(|owner| owner.kind == Kind::Resource) {
        owners.retain(|owner| owner.kind == Kind::Resource);
    }
    let name = |alike: &[Address]| match alike {
        [_] | [_, _] if alike[0].kind == Kind::Local => {
            Some(listed(&Vec::from_iter(alike.iter().map(|local| format!("`{local}`")))))
        }
        [only] if owners.len() == 1 || only.kind == Kind::Module => Some(named(*only)),
        [first, ..] if !has_noun(*first) || first.kind == Kind::Module => None,
        [only] => Some(format!("the {}", noun_phrase(*only))),
        all => Some(format!("the {}", plural(noun_phrase(*all.first()?)))),
    };
    let kinds = owners.chunk_by(|left, right| left.type_name == right.type_name).map(name);
    match kinds.collect::<Option<BTreeSet<_>>>().filter(|kinds| matches!(kinds.len(), 1 | 2)) {
        Some(kinds) => listed(&Vec::from_iter(kinds)),
        None => "the module's resources".to_owned(),
    }
}

fn listed(items: &[String]) -> String {
    match items {
        [earlier @ .., last] if !earlier.is_empty() => format!("{} and {last}", earlier.join(", ")),
        _ => items.concat(),
    }
}
