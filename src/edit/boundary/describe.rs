//! Descriptions for inputs and outputs, as quoted strings.

use std::collections::BTreeSet;

use super::port::Port;
use super::uses::Demand;
use super::words::{NOUNLESS, attributive, is_plumbing, phrase, plural, steps, subject, words};
use crate::edit::Context;
use crate::eval::Type;
use crate::model::{Address, Kind};
use crate::syntax::quote;

/// Before `name` or `arn` these say which kind it is, and not whose.
const QUALIFIERS: [&str; 9] = ["connection", "display", "dns", "domain", "full", "host", "invoke", "qualified", "with"];

/// An attribute of a resource is described as that. Of any other value the module knows only
/// what it does with it.
pub(super) fn input<'a>(context: &Context<'a>, name: &str, port: &Port<'a>) -> String {
    let is_attribute = port.source.is_some_and(|source| {
        matches!(source.kind, Kind::Resource | Kind::Data)
            && !NOUNLESS.contains(&source.type_name)
            && !port.steps.iter().any(|step| is_plumbing(step))
    });
    let written = || {
        if is_attribute || port.uses.is_empty() || port.code.starts_with("length(") {
            by_source(port)
        } else {
            by_use(name, port)
        }
    };
    quote(&from_callee(context, port).unwrap_or_else(|| sentence(&written())))
}

pub(super) fn output<'a>(context: &Context<'a>, port: &Port<'a>) -> String {
    let Some(holder) = port.holder else {
        let own = || from_callee(context, port).unwrap_or_else(|| sentence(&by_source(port)));
        return quote(&from_caller(context, port).unwrap_or_else(own));
    };
    let is_source = port.source.is_some_and(|source| source.to_string() == port.code);
    let own = || if is_source { by_source(port) } else { format!("the {}", phrase(&words(holder.address.name))) };
    holder
        .value("description")
        .map_or_else(|| quote(&sentence(&own())), |text| holder.file.text()[text.span].to_owned())
}

/// An output of the caller that has this very value has its author's words for it.
fn from_caller<'a>(context: &Context<'a>, port: &Port<'a>) -> Option<String> {
    port.readers.iter().filter(|reader| reader.kind == Kind::Output).find_map(|&output| {
        let (file, value) = context.index.argument(output, "value")?;
        let (described, description) = context.index.argument(output, "description")?;
        description
            .as_string(described.text())
            .filter(|words| file.text()[value.span] == port.code && words.contains(' '))
    })
}

/// The output of a call is described as its own module does it, unless that speaks of itself.
fn from_callee<'a>(context: &Context<'a>, port: &Port<'a>) -> Option<String> {
    let is_output =
        |source: &Address| source.kind == Kind::Module && port.steps.len() == 1 && !port.is_plural && !port.is_wait;
    let callee = context.model.called(context.index.declarations_of(port.source.filter(is_output)?).first()?)?;
    let output = callee.declared(Kind::Output).find(|output| output.address.name == port.steps[0])?;
    let description = output.value("description")?.as_string(output.file.text())?;
    let is_about_itself = |word: &String| matches!(word.as_str(), "created" | "inputs" | "module" | "these" | "this");
    (!words(&description).iter().any(is_about_itself)).then_some(description)
}

fn by_source(port: &Port) -> String {
    let Some(source) = port.source else {
        return match port.steps.first().and_then(|step| step.rsplit_once('_')) {
            Some((name, "dir")) => format!("folder that holds the `{name}` files").replace("the `files` ", "the "),
            Some(_) => format!("path of `{}`", port.code.trim_end_matches('"').rsplit('/').next().unwrap_or_default()),
            None => "folder of the calling module".to_owned(),
        };
    };

    let (subject_phrase, mut steps) = match &port.steps[..] {
        [key, rest @ ..] if port.key().is_some() => {
            (format!("{} for `{key}`", named(source)), steps(&Port { steps: rest.to_vec(), ..port.clone() }))
        }
        _ if port.is_plural && !port.is_wait => (named_several(source), steps(port)),
        _ => (named(source), steps(port)),
    };
    let (own, noun) = subject(source);
    // The function name of a function is its name.
    match &steps[..] {
        [only] if matches!(only.as_str(), "bucket" | "partition" | "region") && Some(only) == noun.last() => {
            steps = words("name")
        }
        [first, _, ..] if Some(first) == noun.last() => _ = steps.remove(0),
        _ => {}
    }
    let attribute = if port.is_plural && !steps.is_empty() { plural(phrase(&steps)) } else { phrase(&steps) };
    let ending = match () {
        () if port.code.starts_with('{') => ", by key",
        () if port.code.starts_with("try(") || port.code.starts_with("one(") => ", if it is created",
        () => "",
    };
    match (source.type_name, attribute.as_str()) {
        _ if port.is_wait => format!("used only in `depends_on`, to wait for {subject_phrase}"),
        _ if port.code.starts_with("length(") => {
            format!("number of {}", named_several(source).trim_start_matches("the "))
        }
        (_, "") if source.kind == Kind::Local => format!("the {}", phrase(&words(source.name))),
        _ if port.steps.is_empty() => format!("{subject_phrase}, with all attributes"),
        (random, "") if random.starts_with("random_") && port.is_plural => {
            format!("the generated {}{ending}", plural(phrase(if own.is_empty() { &noun } else { &own })))
        }
        (random, "") if random.starts_with("random_") && !own.is_empty() => {
            format!("the generated {}{ending}", phrase(&[own.clone(), without(&noun, &own)].concat()))
        }
        (random, "") if random.starts_with("random_") => format!("a random {}{ending}", phrase(&noun)),
        (_, "") if port.is_plural => format!("values of {subject_phrase}{ending}"),
        (_, "") => format!("value of {subject_phrase}{ending}"),
        ("aws_caller_identity", "account ID" | "ID") if own.is_empty() => "ID of the AWS account".to_owned(),
        ("aws_caller_identity", "account ID" | "ID") => format!("ID of the `{}` AWS account", source.name),
        ("aws_region" | "aws_partition", "ID" | "name") => format!("name of the AWS {}", phrase(&noun)),
        ("terraform_remote_state", _) => format!("{attribute} from {subject_phrase}"),
        _ if source.kind == Kind::Module => format!("{attribute} from {subject_phrase}{ending}"),
        (_, "version") => format!("version of {}{ending}", subject_phrase.trim_end_matches(" version")),
        _ => format!("{attribute} of {subject_phrase}{ending}"),
    }
}

fn by_use(name: &str, port: &Port) -> String {
    let is_renamed = |source: &Address| matches!(source.kind, Kind::Local | Kind::Variable) && port.steps.is_empty();
    let all = words(port.source.filter(is_renamed).map_or(name, |source| source.name));
    let (head, readers) = (phrase(&all), readers(port));
    let purpose = |thing: &str| {
        let is_news = |readers: &&String| !readers.ends_with(thing) && !readers.ends_with(&plural(thing.to_owned()));
        readers.as_ref().filter(is_news).map_or(String::new(), |readers| format!(" for {readers}"))
    };
    let fields: Vec<_> = port.fields().into_iter().flatten().map(|field| format!("`{field}`")).collect();
    let first = &port.uses[0];
    let is_argument = port.uses.iter().all(|found| found.is_whole && found.argument == first.argument)
        && !words(first.argument).iter().any(|word| all.contains(word));
    let is_in_one_argument = port.uses.iter().all(|found| !found.is_whole && found.argument == first.argument);
    let is_naming = |argument: &str| words(argument).iter().any(|word| word == "name") || argument == "bucket";
    let (rest, last) = all.split_at(all.len().saturating_sub(1));
    match (&all.iter().map(String::as_str).collect::<Vec<_>>()[..], &readers) {
        (["is", stage @ ("development" | "preproduction" | "production" | "staging" | "test")], _) => {
            format!("whether this is the {stage} environment")
        }
        (["has" | "is", _, ..], _) => format!("whether this {head}"),
        (["enable", _] | [_, "enabled"], _) => {
            format!("whether {} is enabled", phrase(&without(&all, &words("enable_enabled"))))
        }
        (["attach" | "create" | "enable" | "manage" | "use", _, ..], _) => {
            format!("whether to {} the {}", all[0], phrase(&all[1..]))
        }
        ([_, .., "enabled"], _) => format!("whether to enable the {}", phrase(rest)),
        ([.., "labels" | "tags"], _) => format!("{head} to apply to the resources"),
        (["location" | "project" | "region" | "zone" | "zones"], _) => {
            format!("{head} in which to create the resources")
        }
        (["project", "id"], _) => "ID of the project in which to create the resources".to_owned(),
        (
            [thing @ ("app" | "application"), "name", "short"] | [thing @ ("app" | "application"), "short", "name"],
            _,
        ) => {
            format!("short name of the {thing}")
        }
        (["env" | "environment"], _) => "name of the environment".to_owned(),
        (["name"], Some(readers)) if !port.uses.iter().any(|found| found.is_whole) => {
            format!("base name for {readers}")
        }
        (["name"], None) | (["basename"], _) => "base name for the resources".to_owned(),
        (["prefix"] | ["name", "prefix"], _) => "prefix for the names of the resources".to_owned(),
        (["app" | "application" | "component" | "environment" | "project", "name"], _) => {
            format!("name of the {}", phrase(rest))
        }
        _ if (1..=6).contains(&fields.len()) => {
            format!("{head}{}. Must have {}", purpose(&head), listed(&fields))
        }
        ([.., thing, "arn" | "arns" | "id" | "ids" | "name" | "names" | "url"], _) if !QUALIFIERS.contains(thing) => {
            let mut rest = rest.to_vec();
            if rest[0] == "sg" {
                rest.rotate_left(1);
            }
            let thing = if last[0].ends_with('s') { plural(phrase(&rest)) } else { phrase(&rest) };
            // One word leaves open which is meant.
            format!("{} of the {thing}{}", phrase(last), if rest.len() == 1 { purpose(&thing) } else { String::new() })
        }
        (_, Some(_)) if is_argument && first.argument == "for_each" && first.owner.kind == Kind::Resource => {
            format!("{head}, with one {} for each", noun_phrase(first.owner))
        }
        _ if port
            .uses
            .iter()
            .all(|found| found.argument == "count" && found.demand == Demand::Converted(Type::Bool)) =>
        {
            format!("{head}, which decides whether to create {}", readers.clone().unwrap_or_else(|| each_reader(port)))
        }
        (_, Some(readers)) if is_argument => format!("{head}, used as the `{}` of {readers}", first.argument),
        (_, Some(readers)) if is_in_one_argument => format!("{head}, used in the `{}` of {readers}", first.argument),
        _ if port.uses.iter().all(|found| is_naming(found.argument)) => {
            format!("{head}, used in the names of the resources")
        }
        (_, Some(readers)) if !purpose(&head).is_empty() => format!("{head} for {readers}"),
        _ => format!("{head} for {}", each_reader(port)),
    }
}

/// The blocks that read an input, one by one unless they are many.
fn each_reader(port: &Port) -> String {
    let owners: BTreeSet<_> = port.uses.iter().map(|found| found.owner).collect();
    let told = |owner: Address| match owner.kind {
        Kind::Local => format!("the {}", phrase(&words(owner.name))),
        _ => named(owner),
    };
    match owners.len() <= 2 {
        true => listed(&Vec::from_iter(owners.into_iter().map(told))),
        false => "the module's resources".to_owned(),
    }
}

/// The blocks that read an input, if they are of one or two kinds that can be named.
fn readers(port: &Port) -> Option<String> {
    let owners: BTreeSet<_> =
        port.uses.iter().map(|found| found.owner).filter(|owner| owner.kind != Kind::Local).collect();
    let owners = Vec::from_iter(owners);
    let name = |alike: &[Address]| match alike {
        [first, ..] if NOUNLESS.contains(&first.type_name) => None,
        [only] if owners.len() == 1 || only.kind == Kind::Module => Some(named(*only)),
        [only] => Some(format!("the {}", noun_phrase(*only))),
        [first, ..] if first.kind != Kind::Module => Some(format!("the {}", plural(noun_phrase(*first)))),
        _ => None,
    };
    let kinds = owners.chunk_by(|left, right| left.type_name == right.type_name).map(name);
    let kinds = Vec::from_iter(kinds.collect::<Option<BTreeSet<_>>>()?);
    matches!(kinds.len(), 1 | 2).then(|| listed(&kinds))
}

/// A block, as prose would refer to it.
fn named(block: Address) -> String {
    let ((own, noun), name) = (subject(block), block.name);
    let initials: String = noun.iter().filter_map(|word| word.chars().next()).collect();
    let is_said = |word: &String| {
        let stem = word.trim_end_matches(|c: char| c.is_ascii_digit() || c == 's');
        noun.contains(word)
            || noun_phrase(block).split(' ').any(|said| said.eq_ignore_ascii_case(word))
            || (stem.len() > 3 && noun.concat().contains(stem))
            || (word.len() > 1 && initials.ends_with(word))
    };
    match &own.iter().filter(|word| !is_said(word)).collect::<Vec<_>>()[..] {
        _ if block.kind == Kind::Module => format!("the `{name}` module"),
        _ if block.type_name == "terraform_remote_state" => format!("the `{name}` remote state"),
        _ if noun.is_empty() || NOUNLESS.contains(&block.type_name) => format!("`{block}`"),
        [] => format!("the {}", noun_phrase(block)),
        [only] if only.len() > 2 => format!("the {} {}", phrase(&[attributive(only)]), noun_phrase(block)),
        _ => format!("the `{name}` {}", noun_phrase(block)),
    }
}

fn named_several(block: Address) -> String {
    match named(block) {
        one if block.kind == Kind::Module || one.ends_with('`') => format!("the instances of {one}"),
        one => plural(one),
    }
}

fn noun_phrase(block: Address) -> String {
    match block.type_name {
        "aws_api_gateway_domain_name" => "API Gateway domain".to_owned(),
        "aws_instance" => "EC2 instance".to_owned(),
        "azurerm_client_config" => "Azure client".to_owned(),
        "fastly_service_vcl" => "Fastly service".to_owned(),
        "google_tags_location_tag_binding" | "google_tags_tag_binding" => "tag binding".to_owned(),
        "helm_release" => "Helm release".to_owned(),
        _ => phrase(&subject(block).1).replace("cloud run", "Cloud Run").replace("API gateway", "API Gateway"),
    }
}

fn without(all: &[String], known: &[String]) -> Vec<String> {
    all.iter().filter(|word| !known.contains(word)).cloned().collect()
}

fn listed(items: &[String]) -> String {
    match items {
        [earlier @ .., last] if !earlier.is_empty() => format!("{} and {last}", earlier.join(", ")),
        _ => items.concat(),
    }
}

fn sentence(phrase: &str) -> String {
    let mut letters = phrase.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}
