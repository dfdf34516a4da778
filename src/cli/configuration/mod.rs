//! Reads `tf-mod.toml`. Each step becomes a command line for its codemod, so that the file has the
//! keys and the checks of the flags, for every codemod there is.

mod defaults;

pub(super) use defaults::{defaults, with_defaults};

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction, Args, Command, FromArgMatches, Subcommand};
use foldhash::HashMap;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::options::Options;
use super::{CodemodCommand, Error};
use crate::engine::{Excludes, Step};
use crate::text::{content_start, line_breaks};
use crate::workspace::paths::git_root;

/// Of the options of every codemod, these choose what is rewritten. The others belong to a whole run.
const STEP_OPTIONS: [&str; 3] = ["only", "exclude", "unsafe"];

pub(super) const FILE_NAME: &str = "tf-mod.toml";

/// For the id of each argument, the flags that set it.
pub(super) type Flags = Vec<(String, Vec<String>)>;

/// What the command line says, which wins over the file.
pub(super) struct Overrides {
    pub only: Vec<String>,
    /// These add to the file's, so that a flag never exposes what the file protects.
    pub exclude: Vec<String>,
    pub allows_unsafe: Option<bool>,
}

/// What is wrong, and at which byte of the file.
struct Mistake(usize, String);

type Setting<'a> = Spanned<DeValue<'a>>;

pub(super) fn steps(file: &Path, name: &str, overrides: &Overrides) -> Result<Vec<Step>, Error> {
    parse(file, name, |text| read(text, overrides))
}

/// The nearest file, from the current folder and then, if there is just one, from the path.
pub(super) fn nearest(current: &Path, paths: &[PathBuf]) -> Option<PathBuf> {
    let upward = |start: &Path| {
        let top = git_root(start).unwrap_or(start);
        let folders = start.ancestors().take_while(|folder| folder.starts_with(top));
        folders.map(|folder| folder.join(FILE_NAME)).find(|file| file.is_file())
    };
    upward(current).or_else(|| if let [only] = paths { upward(&dunce::canonicalize(only).ok()?) } else { None })
}

fn commands() -> Command {
    CodemodCommand::augment_subcommands(Command::new("tf-mod").no_binary_name(true))
}

fn document(text: &str) -> Result<DeTable<'_>, Mistake> {
    DeTable::parse(text)
        .map(Spanned::into_inner)
        .map_err(|error| Mistake(error.span().map_or(0, |at| at.start), error.message().into()))
}

fn find<'c>(commands: &'c Command, name: &str, at: usize) -> Result<&'c Command, Mistake> {
    let names = commands.get_subcommands().map(|command| command.get_name().to_owned());
    commands.find_subcommand(name).ok_or_else(|| match super::Command::has_subcommand(name) {
        true => Mistake(at, format!("`{name}` is not a codemod, so it takes its flags only on the command line")),
        false => unknown(at, "codemod", name, names),
    })
}

fn parse<T>(file: &Path, name: &str, read: impl FnOnce(&str) -> Result<T, Mistake>) -> Result<T, Error> {
    let text = std::fs::read_to_string(file).map_err(|error| Error::Usage(format!("cannot read {name}: {error}")))?;
    let text = &text[content_start(&text)..];
    read(text).map_err(|Mistake(offset, message)| {
        Error::Usage(format!("{name}:{}: {message}", line_breaks(text.get(..offset).unwrap_or(text)) + 1))
    })
}

fn read(text: &str, overrides: &Overrides) -> Result<Vec<Step>, Mistake> {
    let document = document(text)?;
    let defaults = defaults::read_defaults(&document)?;
    let (mut excludes, mut entries) = (overrides.exclude.clone(), &[][..]);
    for (key, value) in &document {
        match (key.get_ref().as_ref(), value.get_ref()) {
            ("exclude", _) => {
                let globs = words(value)?;
                Excludes::new(&globs).map_err(|error| Mistake(value.span().start, error.to_string()))?;
                excludes.extend(globs);
            }
            ("defaults", _) => {}
            ("step", DeValue::Array(array)) => entries = array,
            ("step", _) => return Err(Mistake(key.span().start, "start each step with [[step]]".to_owned())),
            (other, _) => {
                return Err(unknown(key.span().start, "key", other, ["defaults", "exclude", "step"].map(String::from)));
            }
        }
    }
    if entries.is_empty() {
        return Err(Mistake(0, "the file has no [[step]]".to_owned()));
    }
    let steps =
        entries.iter().map(|entry| step(entry, &excludes, &defaults, overrides)).collect::<Result<Vec<_>, _>>()?;
    Ok(steps.into_iter().flatten().collect())
}

fn step(
    entry: &Setting,
    excludes: &[String],
    defaults: &HashMap<String, Flags>,
    overrides: &Overrides,
) -> Result<Vec<Step>, Mistake> {
    let (at, commands) = (entry.span().start, commands());
    let table = entry.get_ref().as_table();
    let named = table
        .and_then(|table| table.get("codemod"))
        .and_then(|spanned| Some((spanned.span(), spanned.get_ref().as_str()?)));
    let (Some(table), Some((span, name))) = (table, named) else {
        let mut keys = table.into_iter().flat_map(DeTable::keys);
        if let Some(key) =
            keys.find(|spanned| (1..=2).contains(&strsim::damerau_levenshtein(spanned.get_ref(), "codemod")))
        {
            return Err(unknown(key.span().start, "key", key.get_ref(), ["codemod".to_owned()]));
        }
        return Err(Mistake(at, "a step names its codemod, as in codemod = \"merge-foreach\"".to_owned()));
    };
    let command = find(&commands, name, span.start)?;
    let line = command_line(command, table, excludes, overrides)?.into_iter().map(OsString::from).collect();
    // A step that says `false`, and `--no-unsafe`, leave no flag on the line to win over a default.
    let is_switched_off =
        |flag: &String| table.contains_key(&flag[2..]) || (flag == "--unsafe" && overrides.allows_unsafe.is_some());
    let open = defaults.get(name).into_iter().flatten().filter(|(_, flags)| !flags.iter().any(is_switched_off));
    let line = with_defaults(line, &open.cloned().collect());
    let parsed = commands.try_get_matches_from(line).and_then(|matches| CodemodCommand::from_arg_matches(&matches));
    let job = parsed
        .map_err(|error| Mistake(at, first_paragraph(&error)))?
        .job(crate::model::Shell::new(std::env::vars_os()));
    Ok(job.map_err(|error| Mistake(at, error.to_string()))?.steps)
}

fn command_line(
    command: &Command,
    table: &DeTable,
    excludes: &[String],
    overrides: &Overrides,
) -> Result<Vec<String>, Mistake> {
    let keys = keys(command);
    let is_known = |name: &str| name == "codemod" || keys.iter().any(|(key, _)| key == name);
    if let Some(key) = table.keys().find(|key| !is_known(key.get_ref())) {
        let (at, name) = (key.span().start, key.get_ref().as_ref());
        return Err(match command.get_arguments().any(|arg| arg.get_long() == Some(name)) {
            true => Mistake(at, format!("`{name}` goes for a whole run; pass --{name} to `tf-mod run`")),
            false => unknown(at, "key", name, keys.into_iter().map(|(key, _)| key).chain(["codemod".to_owned()])),
        });
    }
    let (mut flags, mut positionals) = (vec![command.get_name().to_owned()], Vec::new());
    for (key, argument) in &keys {
        let value = table.get(key.as_str());
        if !argument.get_action().takes_values() {
            let is_set = value.map(|value| switch(key, value)).transpose()?;
            let is_set = overrides.allows_unsafe.filter(|_| key == "unsafe").or(is_set);
            flags.extend((is_set == Some(true)).then(|| format!("--{key}")));
            continue;
        }
        let mut values = value.map(|value| occurrences(argument, value)).transpose()?.unwrap_or_default();
        match key.as_str() {
            "only" if !overrides.only.is_empty() => values.clone_from(&overrides.only),
            "exclude" => values.extend_from_slice(excludes),
            _ => {}
        }
        match argument.is_positional() {
            true if values.len() != 1 && argument.is_required_set() => {
                let at = table.get("codemod").map_or(0, |spanned| spanned.span().start);
                return Err(Mistake(at, format!("{} needs one value for `{key}`", command.get_name())));
            }
            true => positionals.extend(values),
            false => flags.extend(values.iter().map(|value| format!("--{key}={value}"))),
        }
    }
    Ok([flags, vec!["--".to_owned()], positionals].concat())
}

/// A flag's key is its long name, and a positional argument's is its name in `--help`, in lower case.
fn keys(command: &Command) -> Vec<(String, &Arg)> {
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
fn occurrences(argument: &Arg, value: &Setting) -> Result<Vec<String>, Mistake> {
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

fn words(value: &Setting) -> Result<Vec<String>, Mistake> {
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

fn switch(key: &str, value: &Setting) -> Result<bool, Mistake> {
    value.get_ref().as_bool().ok_or_else(|| Mistake(value.span().start, format!("`{key}` is true or false")))
}

fn unknown(at: usize, thing: &str, name: &str, known: impl IntoIterator<Item = String>) -> Mistake {
    let nearest = known.into_iter().min_by_key(|known| strsim::damerau_levenshtein(known, name)).unwrap_or_default();
    Mistake(at, format!("unknown {thing} `{name}`; the nearest is `{nearest}`"))
}

/// The rest of clap's message is about the command line.
fn first_paragraph(error: &clap::Error) -> String {
    let text = error.to_string();
    let lines = text.trim_start_matches("error: ").lines().take_while(|line| !line.is_empty());
    lines.map(str::trim).collect::<Vec<_>>().join(" ")
}
