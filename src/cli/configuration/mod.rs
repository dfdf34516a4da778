//! Reads `tf-mod.toml`. Each step becomes a command line for its codemod, so that the file has the
//! keys and the checks of the flags, for every codemod there is.

mod defaults;
mod settings;

pub(super) use defaults::{defaults, with_defaults};

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Command, FromArgMatches};
use foldhash::HashMap;
use toml::de::{DeTable, DeValue};

use super::codemod::CodemodCommand;
use super::outcome::Error;
use crate::engine::{Excludes, Step};
use crate::workspace::paths::git_root;
use settings::{
    Flags, Mistake, Setting, commands, document, find, first_paragraph, keys, occurrences, parse, switch, unknown,
    words,
};

pub(super) const FILE_NAME: &str = "tf-mod.toml";

/// What the command line says, which wins over the file.
pub(super) struct Overrides {
    pub only: Vec<String>,
    /// These add to the file's, so that a flag never exposes what the file protects.
    pub exclude: Vec<String>,
    pub allows_unsafe: Option<bool>,
}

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
