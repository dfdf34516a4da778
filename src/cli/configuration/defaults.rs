//! `[defaults.COMMAND]`: flags that a command takes without being given them.

use std::ffi::OsString;
use std::path::Path;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use foldhash::HashMap;
use toml::de::DeTable;

use super::Error;
use super::settings::{
    Flags, Mistake, Setting, commands, document, find, first_paragraph, keys, occurrences, parse, switch, unknown,
};

/// The flags that the file gives a command, each with its key. They come to nothing in a file that
/// does not mention defaults, whatever else is wrong with it.
pub(in crate::cli) fn defaults(file: &Path, name: &str, command: &str) -> Result<Flags, Error> {
    parse(file, name, |text| match text.contains("defaults") {
        true => Ok(read_defaults(&document(text)?)?.remove(command).unwrap_or_default()),
        false => Ok(Flags::new()),
    })
}

/// Adds the defaults that the line does not set itself, and that go with what it does set.
pub(in crate::cli) fn with_defaults(mut line: Vec<OsString>, defaults: &Flags) -> Vec<OsString> {
    let parse = |line: &[OsString]| commands().try_get_matches_from(line);
    let Some((_, given)) = parse(&line).ok().and_then(|mut matches| matches.remove_subcommand()) else { return line };
    for (id, flags) in
        defaults.iter().filter(|(id, _)| id == "exclude" || given.value_source(id) != Some(ValueSource::CommandLine))
    {
        let longer: Vec<_> = line[..1]
            .iter()
            .cloned()
            .chain(flags.iter().map(OsString::from))
            .chain(line[1..].iter().cloned())
            .collect();
        if id == "exclude" || parse(&longer).is_ok() {
            line = longer;
        }
    }
    line
}

/// By command.
pub(super) fn read_defaults(document: &DeTable) -> Result<HashMap<String, Flags>, Mistake> {
    fn table<'t, 'a>(value: &'t Setting<'a>) -> Result<&'t DeTable<'a>, Mistake> {
        value.get_ref().as_table().ok_or_else(|| {
            Mistake(value.span().start, "start defaults with a line such as [defaults.merge-foreach]".to_owned())
        })
    }
    let (commands, mut all) = (commands(), HashMap::default());
    for (name, settings) in document.get("defaults").map(table).transpose()?.into_iter().flatten() {
        let command = find(&commands, name.get_ref(), name.span().start)?;
        let keys: Vec<_> = keys(command).into_iter().filter(|(_, argument)| !argument.is_positional()).collect();
        let flags = table(settings)?.iter().map(|(key, value)| {
            let (at, key) = (key.span().start, key.get_ref().as_ref());
            let (_, argument) = keys
                .iter()
                .find(|(known, _)| known == key)
                .ok_or_else(|| unknown(at, "key", key, keys.iter().map(|(known, _)| known.clone())))?;
            let flags = match argument.get_action().takes_values() {
                true => occurrences(argument, value)?.iter().map(|value| format!("--{key}={value}")).collect(),
                false => Vec::from_iter(switch(key, value)?.then(|| format!("--{key}"))),
            };
            match command.clone().no_binary_name(true).try_get_matches_from(&flags) {
                Err(error) if matches!(error.kind(), ErrorKind::InvalidValue | ErrorKind::ValueValidation) => {
                    Err(Mistake(at, first_paragraph(&error)))
                }
                _ => Ok((argument.get_id().to_string(), flags)),
            }
        });
        all.insert(command.get_name().to_owned(), flags.collect::<Result<_, _>>()?);
    }
    Ok(all)
}
