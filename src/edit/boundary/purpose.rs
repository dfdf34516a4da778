//! Describes an input by its name, and by what the module does with it.

use std::collections::BTreeSet;

use super::port::{Port, Shape};
use super::prose::{named, noun_phrase};
use super::uses::{Demand, PathTo, Use};
use super::words::{
    NOUNLESS, NOUNS, VERBS, ends_in_noun, is_among, phrase, plural, singular, subject, with_kind_last, words,
};
use crate::eval::{Type, Value};
use crate::model::{Address, Kind};

/// Before `name` or `arn` these say which kind it is, and not whose.
const QUALIFIERS: &str = "base connection display dns domain effective full host invoke local qualified with";
pub(super) const OPTIONAL: &str = ", or null if there is none";
/// Words that say that a value is a number of things.
const COUNTS: &str = "count instances num number";
const UNITS: &str = "bytes days gb hours mb minutes percent seconds";
/// A name with one of these is no noun phrase.
const LINKS: &str = "no of on";

/// `origin` says what the value is, for a name that does not.
pub(super) fn by_use(name: &str, port: &Port, value: &Value, origin: Option<&str>) -> String {
    let variable = port.passed().filter(|source| source.kind == Kind::Variable);
    let mut all = words(variable.map_or(name, |source| source.name));
    // As in `p_cluster_name`, a letter only marks the name as a parameter's.
    all.drain(..usize::from(all.len() > 2 && all[0].len() == 1));
    let switch = of_switch(&all, port).filter(|_| value.kind().is_open() || value.kind() == Type::Bool);
    let has_rows = shared_attributes(value).is_some() || !port.entry_fields.is_empty();
    let told = switch
        .or_else(|| of_usual(&all, port, value).filter(|_| !has_rows))
        .unwrap_or_else(|| of_any(&all, port, value, origin));
    let is_read_by_name =
        port.uses.iter().any(|found| matches!(found.demand, Demand::Field(_) | Demand::ElementByAnyKey))
            && all.last().is_some_and(|last| is_among("arns ids names", last))
            && !matches!(value.kind(), Type::List(_) | Type::Tuple(_))
            && port.shape != Shape::Several;
    match port.shape {
        _ if told.contains(". ") => told,
        Shape::Optional(_) => told + OPTIONAL,
        _ if (port.shape == Shape::ByKey || is_read_by_name) && !told.contains("by key") => told + ", by key",
        _ => told,
    }
}

/// For a value that turns something on or off.
fn of_switch(all: &[String], port: &Port) -> Option<String> {
    let argument = only_argument(port).filter(|_| port.uses.iter().all(|found| found.is_whole)).map(words);
    let decides =
        |found: &Use| found.demand == Demand::Converted(Type::Bool) && is_among("count for_each", found.argument);
    let is_flag = |found: &Use| found.demand == Demand::Converted(Type::Bool);
    let first = &port.uses[0];
    let sets_one_argument =
        |found: &Use| is_flag(found) && !decides(found) && found.item == first.item && found.argument == found.item;
    Some(match (&all.iter().map(String::as_str).collect::<Vec<_>>()[..], argument.as_deref()) {
        (["is", stage @ ("development" | "preproduction" | "production" | "staging" | "test")], _) => {
            format!("whether this is the {stage} environment")
        }
        (["is", thing], _) if is_among(NOUNS, thing) => {
            format!(
                "whether this is {} {}",
                if thing.starts_with(['a', 'e', 'i', 'o']) { "an" } else { "a" },
                phrase(&all[1..])
            )
        }
        (["has" | "is", _, ..], _) => format!("whether this {}", phrase(all)),
        (_, Some([verb, rest @ ..])) if is_among("allow enable force skip", verb) && !rest.is_empty() => {
            format!("whether to {verb} {} for {}", phrase(rest), readers(port))
        }
        (["enable", _, ..], _) => format!("whether to enable {}", phrase(&all[1..])),
        ([_, .., "enabled"], _) => format!("whether to enable {}", phrase(&all[..all.len() - 1])),
        (_, Some([only])) if only == "enabled" => format!("whether to enable {}", readers(port)),
        (_, Some(_)) if port.uses.iter().all(is_flag) => {
            format!("whether to turn on `{}` for {}", first.argument, readers(port))
        }
        ([verb, _, ..], _)
            if is_among("create deploy use", verb) && !is_phrase(all) && port.uses.iter().all(decides) =>
        {
            match port.served.len() {
                1 => format!("whether to create {}", readers(port)),
                _ => format!("decides which of {} to create", readers(port)),
            }
        }
        ([verb, _, ..], _)
            if is_among(VERBS, verb) && port.uses.iter().all(|found| !found.is_whole || decides(found)) =>
        {
            format!(
                "whether to {verb} {}{}",
                if is_among("attach create deploy", verb) { "the " } else { "" },
                phrase(&all[1..])
            )
        }
        _ if port.uses.iter().all(sets_one_argument) && has_noun(first.owner) => {
            format!("whether to set `{}` on {}", first.item, readers(port))
        }
        _ if port.uses.iter().all(decides) => format!("whether to create {}", readers(port)),
        _ => return None,
    })
}

/// For the names that most modules have.
fn of_usual(all: &[String], port: &Port, value: &Value) -> Option<String> {
    let head = phrase(all);
    let is_looped = port.uses.iter().all(|found| found.demand == Demand::Elements);
    let may_be_name = port.fields().is_none() && (value.kind().is_open() || value.kind().is_primitive());
    let is_used_as = |names: &str| port.uses.iter().any(|found| is_among(names, found.argument));
    Some(match &all.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["create" | "enabled"] if is_used_as("count for_each") => format!("whether to create {}", readers(port)),
        ["partition"] | ["aws", "partition"] => "name of the AWS partition".to_owned(),
        ["all", "tags"] => "tags to apply to the resources".to_owned(),
        [.., "labels" | "tags"] if !is_used_as("for_each") && !is_looped => format!("{head} to apply to the resources"),
        ["location" | "region" | "zone" | "zones"] | ["project"] | ["project", "id"]
            if is_used_as("location project project_id region zone zones") =>
        {
            format!("{} in which to create the resources", if all.len() == 2 { "ID of the project" } else { &head })
        }
        [thing @ ("app" | "application"), "name", "short"] | [thing @ ("app" | "application"), "short", "name"] => {
            format!("short name of the {thing}")
        }
        _ if port.is_read_as(PathTo::Folder) => {
            format!("path of the folder whose files are read for {}", readers(port))
        }
        _ if port.is_read_as(PathTo::File) => format!("path of the file that is read for {}", readers(port)),
        _ if port.is_path() => format!("path of the file or folder that is read for {}", readers(port)),
        ["key", "name"] if is_used_as("key_name") && !is_named_by(port.uses[0].owner, "key_name") => {
            format!("name of the key pair for {}", readers(port))
        }
        _ if port.uses.iter().all(|found| found.sought.is_some() && found.sought == port.uses[0].sought) => {
            let sought = plural(phrase(&words(port.uses[0].sought?)));
            match port.uses.iter().all(|found| is_among("count for_each", found.item)) {
                true => format!("{sought} that decide whether to create {}", readers(port)),
                false => format!("{sought} to check for in {}", readers(port)),
            }
        }
        ["env" | "environment"] if !is_looped && may_be_name => "name of the environment".to_owned(),
        ["project"] if port.served.keys().any(|block| block.type_name.starts_with("google_")) => {
            "ID of the project".to_owned()
        }
        [thing @ ("application" | "project" | "region")] | [.., "aws" | "account", thing @ "region"] if may_be_name => {
            format!("name of the {thing}")
        }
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
            if !is_among(QUALIFIERS, thing) && port.fields().is_none() && !is_table(port) =>
        {
            let rest = with_kind_last(all[..all.len() - 1].to_vec());
            let thing = if last.ends_with('s') { plural(phrase(&rest)) } else { phrase(&rest) };
            // Only a noun can stand after "of the", and the name of a local may end in any word.
            let is_of_block = port.source.is_some_and(|source| source.kind.is_repeatable());
            if is_of_block || rest.last().is_some_and(|last| is_among(NOUNS, last)) {
                format!("{} of the {thing}", phrase(&all[all.len() - 1..]))
            } else if only_argument(port) == Some(last) && port.uses.iter().all(|found| found.is_whole) {
                format!("{} of {}", phrase(&words(last)), readers(port))
            } else {
                format!("{head} for {}", readers(port))
            }
        }
        _ => return None,
    })
}

/// Any other name may be no words at all, so this says only what the code shows.
fn of_any(all: &[String], port: &Port, value: &Value, origin: Option<&str>) -> String {
    let is_short = |names: &Vec<String>| (1..=160).contains(&names.concat().len());
    let fields = Some(Vec::from_iter(port.fields().into_iter().flatten().map(|field| format!("`{field}`"))));
    let of_entries = Some(Vec::from_iter(port.entry_fields.iter().map(|field| format!("`{field}`")))).filter(is_short);
    let shape = match (fields.filter(is_short), of_entries.or_else(|| shared_attributes(value).filter(is_short))) {
        (Some(fields), _) => format!(". The module reads its {}", listed(&fields)),
        (_, Some(names)) => format!(". Each entry has {}", listed(&names)),
        _ => String::new(),
    };
    let repeats = |found: &&Use| found.item == "for_each" && found.demand == Demand::Elements && has_noun(found.owner);
    let mut repeated = port.uses.iter().filter(repeats).filter(|found| found.owner.kind == Kind::Resource);
    let is_namesake = |found: &&Use| subject(found.owner).1.pop().map(plural).as_ref() == all.last();
    let says_kind = |found: &Use| all.last().is_some_and(|last| subject(found.owner).1.contains(&singular(last)));
    let usage = match repeated.clone().find(is_namesake).or(repeated.next()) {
        Some(found) if found.is_whole && (says_kind(found) || !is_phrase(all)) => {
            format!("{} to create, one for each entry", plural(noun_phrase(found.owner)))
        }
        Some(found) if found.is_whole => {
            format!("{}, with one {} for each entry", phrase(all), noun_phrase(found.owner))
        }
        Some(found) => format!("entries from which the {} are created", plural(noun_phrase(found.owner))),
        None => usage(all, port, origin),
    };
    usage + &shape
}

fn usage(all: &[String], port: &Port, origin: Option<&str>) -> String {
    let readers = readers(port);
    if let Some(role) = role(all, port) {
        return format!("{role} {readers}");
    }
    // The arguments must be those of the blocks that `readers` names.
    let says_where = |found: &Use| {
        found.owner.kind != Kind::Local
            && port.served.keys().all(|other| other.kind == found.owner.kind)
            && !is_among("for_each provisioner statement", found.item)
    };
    let mut items = Vec::from_iter(BTreeSet::from_iter(port.uses.iter().map(|found| format!("`{}`", found.item))));
    // Beside an argument that takes the value, a `count` says nothing of what it is.
    if items.len() > 1 {
        items.retain(|item| item != "`count`");
    }
    let is_precise = items.len() <= 2 && port.uses.iter().all(says_where);
    let place = if is_precise { format!("the {} of {readers}", listed(&items)) } else { readers };
    match (what_it_is(all).or_else(|| origin.map(str::to_owned)), is_precise) {
        (what, _) if is_table(port) => {
            format!("{} to look up by key, for {place}", what.as_deref().unwrap_or("values"))
        }
        (Some(what), true) if port.uses.iter().all(|found| all.ends_with(&words(found.item))) => {
            format!("{what} for {}", self::readers(port))
        }
        (Some(what), true) => format!("{what}, used in {place}"),
        (Some(what), false) => format!("{what} for {place}"),
        (None, _) if port.fields().is_some() && all.last().is_some_and(|last| is_among("arns ids names", last)) => {
            format!("{} by key, for {place}", phrase(&all[all.len() - 1..]))
        }
        (None, _) if port.fields().is_some() => format!("settings for {place}"),
        (None, true) => format!("used in {place}"),
        (None, false) if port.uses.iter().all(|found| found.demand == Demand::Elements) => {
            format!("entries that configure {place}")
        }
        (None, false) => format!("used by {place}"),
    }
}

/// What it is to its readers, as in "instance class of", if one argument takes it as it is.
fn role(all: &[String], port: &Port) -> Option<String> {
    let first = &port.uses[0];
    let is_alike = |found: &Use| {
        (found.item, found.argument, found.is_whole, found.is_element)
            == (first.item, first.argument, first.is_whole, first.is_element)
    };
    let (argument, item, said) = (first.argument, first.item, words(first.argument));
    let is_readers_noun = subject(first.owner).1.iter().any(|word| singular(word) == singular(argument));
    let is_plain = said.join("_") == argument && has_noun(first.owner);
    let is_converted = matches!(first.demand, Demand::Converted(_));
    Some(match item {
        _ if first.owner.kind == Kind::Local || !port.uses.iter().all(is_alike) => return None,
        _ if first.is_element && is_plain && said.len() > 1 => format!("{} for", phrase(&words(&singular(argument)))),
        "cidr_ipv4" if first.is_whole => {
            let whose = Vec::from_iter(all.iter().filter(|word| !is_among("block cidr ipv4 range", word)).cloned());
            format!("{} CIDR block for", if whose.is_empty() { "IPv4".to_owned() } else { phrase(&whose) })
        }
        "bucket" | "key_name" if first.is_whole && is_named_by(first.owner, item) => "name of".to_owned(),
        "count"
            if !first.is_whole && first.demand == Demand::Exact && all.iter().any(|word| is_among(COUNTS, word)) =>
        {
            "number that sets the `count` of".to_owned()
        }
        _ if !first.is_whole || item == "for_each" || is_readers_noun => return None,
        "count" => "number of instances of".to_owned(),
        "tags" if argument != item => format!("value of the `{argument}` tag of"),
        // A key of a map, or an argument deep in a block, says no more than such a name does.
        _ if argument != item && is_phrase(all) && all.len() > if is_converted { 3 } else { 1 } => {
            format!("{} for", phrase(&with_kind_last(all.to_vec())))
        }
        "user_data_base64" => "user data of".to_owned(),
        _ if is_phrase(all) && !said.iter().any(|word| all.contains(word)) => {
            format!("{}, used as the `{argument}` of", phrase(&with_kind_last(all.to_vec())))
        }
        _ if is_plain && (argument == item || (said.len() > 1 && is_phrase(&said))) => format!("{} of", phrase(&said)),
        _ if argument == item => format!("the `{item}` of"),
        _ => match what_it_is(all).filter(|_| all.len() > 1 && said != all) {
            Some(what) => format!("{what}, used as `{argument}` in the `{item}` of"),
            None => format!("value of `{argument}` in the `{item}` of"),
        },
    })
}

/// For a table that is spelled out, the attributes that all its rows have.
fn shared_attributes(table: &Value) -> Option<Vec<String>> {
    let rows = Some(table.parts()).filter(|_| table.is_listed())?;
    let names = rows.first()?.names()?.iter().filter(|name| rows.iter().all(|row| row.get(name).is_some()));
    Some(names.map(|name| format!("`{name}`")).collect())
}

fn is_table(port: &Port) -> bool {
    port.uses.iter().all(|found| found.demand == Demand::Lookup)
}

/// The name as prose. In `application_name_admin`, what follows the last noun says which one it is.
fn what_it_is(name: &[String]) -> Option<String> {
    let (head, which) = name.split_at((1..=name.len()).rfind(|&length| is_phrase(&name[..length]))?);
    let said = phrase(&with_kind_last(head.to_vec()));
    match which {
        [] => Some(said),
        [unit] if is_among(UNITS, unit) => Some(format!("{said} in {}", phrase(which))),
        _ => {
            (head.len() > 1 && which.len() <= 4 && !ends_in_noun(which)).then(|| format!("{said} ({})", phrase(which)))
        }
    }
}

fn is_phrase(name: &[String]) -> bool {
    name.len() <= 5 && ends_in_noun(name) && !name.iter().any(|word| is_among(LINKS, word))
}

fn is_named_by(block: Address, argument: &str) -> bool {
    block.kind == Kind::Resource
        && matches!((block.type_name, argument), ("aws_key_pair", "key_name") | ("aws_s3_bucket", "bucket"))
}

pub(super) fn is_naming(argument: &str) -> bool {
    words(argument).iter().any(|word| word == "name") || argument == "bucket"
}

fn has_noun(block: Address) -> bool {
    block.kind == Kind::Module || (block.type_name.contains('_') && !NOUNLESS.contains(&block.type_name))
}

/// The argument that all its uses stand in, if that says what it is for.
fn only_argument<'a>(port: &Port<'a>) -> Option<&'a str> {
    let first = port.uses.first().filter(|first| has_noun(first.owner))?;
    port.uses.iter().all(|found| found.argument == first.argument).then_some(first.argument)
}

/// The blocks that read an input, by their kinds if those are few and can be named.
pub(super) fn readers(port: &Port) -> String {
    let of_kind = |kind| Vec::from_iter(port.served.keys().copied().filter(|owner| owner.kind == kind));
    let mut by_kind = [Kind::Resource, Kind::Module, Kind::Data, Kind::Local].into_iter().map(of_kind);
    let owners = by_kind.find(|owners| !owners.is_empty()).unwrap_or_default();
    let name = |alike: &[Address]| match alike {
        [_] | [_, _] if alike[0].kind == Kind::Local => {
            Some(listed(&Vec::from_iter(alike.iter().map(|local| format!("`{local}`")))))
        }
        [only] if port.served[only] && has_noun(*only) && only.kind != Kind::Module => {
            Some(format!("the {}", plural(noun_phrase(*only))))
        }
        [only] if owners.len() == 1 || only.kind == Kind::Module || !has_noun(*only) => Some(named(*only)),
        [first, ..] if !has_noun(*first) || first.kind == Kind::Module => None,
        [only] => Some(format!("the {}", noun_phrase(*only))),
        all => Some(format!("the {}", plural(noun_phrase(*all.first()?)))),
    };
    let kinds = owners.chunk_by(|left, right| left.type_name == right.type_name).map(name);
    match kinds.collect::<Option<BTreeSet<_>>>().filter(|kinds| matches!(kinds.len(), 1..=3)) {
        Some(kinds) if kinds.len() == 1 || kinds.iter().map(String::len).sum::<usize>() <= 80 => {
            listed(&Vec::from_iter(kinds))
        }
        _ => "the module's resources".to_owned(),
    }
}

fn listed(items: &[String]) -> String {
    match items {
        [earlier @ .., last] if !earlier.is_empty() => format!("{} and {last}", earlier.join(", ")),
        _ => items.concat(),
    }
}
