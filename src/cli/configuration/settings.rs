//! The keys and values of the file, as the flags that they stand for.

use std::path::Path;

use clap::{Arg, ArgAction, Args, Command};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::super::codemod;
use super::super::help;
use super::super::options::Options;
use super::super::outcome::Error;
use crate::edit::Description;
use crate::text::{content_start, line_breaks};

/// Of the options of every codemod, these choose what is rewritten. The others belong to a whole run.
pub(super) const STEP_OPTIONS: [&str; 3] = ["only", "exclude", "unsafe"];

/// For the id of each argument, the flags that set it.
pub(in super::super) type Flags = Vec<(String, Vec<String>)>;

/// What is wrong, and at which byte of the file.
pub(super) struct Mistake(pub usize, pub String);

pub(super) type Setting<'a> = Spanned<DeValue<'a>>;

pub(super) fn commands() -> Command {
    Command::new("tf-mod").no_binary_name(true).subcommands(Description::all().into_iter().map(codemod::command))
}

pub(super) fn document(text: &str) -> Result<DeTable<'_>, Mistake> {
    DeTable::parse(text)
        .map(Spanned::into_inner)
        .map_err(|error| Mistake(error.span().map_or(0, |at| at.start), error.message().into()))
}

pub(super) fn find<'c>(commands: &'c Command, name: &str, at: usize) -> Result<&'c Command, Mistake> {
    let names = commands.get_subcommands().map(|command| command.get_name().to_owned());
    commands.find_subcommand(name).ok_or_else(|| match help::is_named(name) {
        true => Mistake(at, format!("`{name}` is not a codemod, so it takes its flags only on the command line")),
        false => unknown(at, "codemod", name, names),
    })
}

pub(super) fn parse<T>(file: &Path, name: &str, read: impl FnOnce(&str) -> Result<T, Mistake>) -> Result<T, Error> {
    let text = std::fs::read_to_string(file).map_err(|error| Error::Usage(format!("cannot read {name}: {error}")))?;
    let text = &text[content_start(&text)..];
    read(text).map_err(|Mistake(offset, message)| {
        Error::Usage(format!("{name}:{}: {message}", line_breaks(text.get(..offset).unwrap_or(text)) + 1))
    })
}

/// A flag's key is its long name, and a positional argument's is its name in `--help`, in lower case.
pub(super) fn keys(command: &Command) -> Vec<(String, &Arg)> {
    let shared = Options::augment_args(Command::new("options"));
    let is_for_run =
        |key: &str| !STEP_OPTIONS.contains(&key) && shared.get_arguments().any(|arg| arg.get_long() == Some(key));
    let keys = command.get_arguments().filter_map(|argument| {
        let positional = || Some(argument.get_value_names()?.first()?.to_lowercase());
        Some((argument.get_long().map(str::to_owned).or_else(positional)?, argument))
    });
    keys.filter(|(key, _)| key != "path" && key != "no-defaults" && !is_for_run(key)).collect()
}

/// A list repeats its flag, unless the flag takes a list itself, as `--members A,B` does. Then it
/// is a list of lists that repeats it.
pub(super) fn occurrences(argument: &Arg, value: &Setting) -> Result<Vec<String>, Mistake> {
    let takes_list = argument.get_value_names().is_some_and(|names| names.iter().any(|name| name.contains(',')));
    let repeats = matches!(argument.get_action(), ArgAction::Append);
    match value.get_ref() {
        DeValue::Array(lists) if takes_list && lists.iter().all(|spanned| spanned.get_ref().is_array()) => {
            lists.iter().map(|list| Ok(words(list)?.join(","))).collect()
        }
        DeValue::Array(_) if !takes_list && !repeats => Err(Mistake(value.span().start, "expected one string".into())),
        _ if takes_list => Ok(vec![words(value)?.join(",")]),
        _ => words(value),
    }
}

pub(super) fn words(value: &Setting) -> Result<Vec<String>, Mistake> {
    let word = |value: &Setting| {
        let word = value.get_ref().as_str().map(str::to_owned);
        word.ok_or_else(|| {
            Mistake(value.span().start, format!("expected a string, found {}", value.get_ref().type_str()))
        })
    };
    match value.get_ref() {
        DeValue::Array(items) => items.iter().map(word).collect(),
        _ => Ok(vec![word(value)?]),
    }
}

pub(super) fn switch(key: &str, value: &Setting) -> Result<bool, Mistake> {
    value.get_ref().as_bool().ok_or_else(|| Mistake(value.span().start, format!("`{key}` is true or false")))
}

pub(super) fn unknown(at: usize, thing: &str, name: &str, known: impl IntoIterator<Item = String>) -> Mistake {
    let nearest = known.into_iter().min_by_key(|known| strsim::damerau_levenshtein(known, name)).unwrap_or_default();
    Mistake(at, format!("unknown {thing} `{name}`; the nearest is `{nearest}`"))
}

/// The rest of clap's message is about the command line.
pub(super) fn first_paragraph(error: &clap::Error) -> String {
    let text = error.to_string();
    let lines = text.trim_start_matches("error: ").lines().take_while(|line| !line.is_empty());
    lines.map(str::trim).collect::<Vec<_>>().join(" ")
}
