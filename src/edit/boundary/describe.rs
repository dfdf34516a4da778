//! Descriptions for inputs and outputs, as quoted strings.

use std::collections::BTreeSet;

use super::port::Port;
use super::words::{NOUNLESS, is_plumbing, phrase, plural, steps, subject, words};
use crate::edit::Context;
use crate::model::{Address, Kind};
use crate::syntax::quote;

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
    quote(&from_callee(context, port).unwrap_or_else(|| sentence(&by_source(port))))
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
    let is_keyed = port.code.strip_prefix(&source.to_string()).is_some_and(|rest| rest.starts_with("[\""))
        && source.kind != Kind::Local;
    let (each, steps) = match &port.steps[..] {
        [key, rest @ ..] if is_keyed => {
            (format!("instance `{key}` of "), steps(&Port { steps: rest.to_vec(), ..port.clone() }))
        }
        _ => (if port.is_plural { "each instance of " } else { "" }.to_owned(), steps(port)),
    };
    let subject = named(source);
    let is_output = source.kind == Kind::Module || source.type_name == "terraform_remote_state";
    match () {
        () if port.is_wait => format!("only for `depends_on`, to wait for {subject}"),
        () if port.code.starts_with("length(") => format!("number of instances of {subject}"),
        () if source.kind == Kind::Local && steps.is_empty() => format!("the {}", phrase(&words(source.name))),
        () if port.steps.is_empty() => format!("all attributes of {each}{subject}"),
        () if steps.is_empty() => format!("value of {each}{subject}"),
        () => format!("{} {} {each}{subject}", phrase(&steps), if is_output { "from" } else { "of" }),
    }
}

fn by_use(name: &str, port: &Port) -> String {
    let is_renamed = |source: &Address| matches!(source.kind, Kind::Local | Kind::Variable) && port.steps.is_empty();
    let all = words(port.source.filter(is_renamed).map_or(name, |source| source.name));
    let head = phrase(&all);
    match all.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["has" | "is", _, ..] => return format!("whether this {head}"),
        ["attach" | "create" | "enable" | "manage" | "use", _, ..] => return format!("whether to {head}"),
        [.., "labels" | "tags"] => return format!("{head} to put on the resources"),
        _ => {}
    }
    let readers: BTreeSet<_> = port.uses.iter().map(|found| found.owner).collect();
    let readers = match Vec::from_iter(readers)[..] {
        [only] => named(only),
        [first, ref rest @ ..]
            if first.kind == Kind::Resource
                && !NOUNLESS.contains(&first.type_name)
                && rest.iter().all(|next| next.type_name == first.type_name) =>
        {
            format!("the {}", plural(phrase(&subject(first).1)))
        }
        _ => "the resources".to_owned(),
    };
    let first = &port.uses[0];
    let is_news = first.owner.kind != Kind::Local
        && port.uses.iter().all(|found| found.argument == first.argument)
        && !words(first.argument).iter().all(|word| all.contains(word));
    match first.argument {
        "for_each" if is_news => format!("{head} to repeat {readers} for"),
        argument if is_news && port.uses.iter().all(|found| found.is_whole) => {
            format!("{head}, used as the `{argument}` of {readers}")
        }
        argument if is_news => format!("{head}, used in the `{argument}` of {readers}"),
        _ => format!("{head} for {readers}"),
    }
}

/// A block, as prose would refer to it.
fn named(block: Address) -> String {
    let ((own, noun), name) = (subject(block), block.name);
    match block.kind {
        Kind::Module => format!("the `{name}` module"),
        _ if block.type_name == "terraform_remote_state" => format!("the `{name}` remote state"),
        _ if noun.is_empty() || NOUNLESS.contains(&block.type_name) => format!("`{block}`"),
        _ if own.iter().all(|word| noun.contains(word)) => format!("the {}", phrase(&noun)),
        _ if own.last() == noun.last() && noun.len() == 1 => format!("the {}", phrase(&own)),
        _ => format!("the `{name}` {}", phrase(&noun)),
    }
}

fn sentence(phrase: &str) -> String {
    let mut letters = phrase.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}
