//! The arguments that several codemods take.

use std::path::PathBuf;

use clap::Args;

use super::Pattern;
use crate::syntax::{FileKind, FileName, is_identifier};

#[derive(Args)]
pub(crate) struct MovedFile {
    /// Put the `moved` blocks in this file of each module
    #[arg(long = "moved-file", id = "moved_file", value_name = "FILE", value_parser = configuration_file)]
    pub name: Option<FileName>,
}

pub(crate) fn configuration_file(name: &str) -> Result<FileName, &'static str> {
    let file = FileName::new(name);
    let is_plain =
        file.kind() == FileKind::Configuration && !name.contains(['/', '\\']) && !file.is_json() && !file.is_override();
    is_plain.then_some(file).ok_or("give a plain `.tf` or `.tofu` name with no folder, such as moved.tf")
}

/// The addresses or globs of one `A,B` argument.
#[derive(Clone)]
pub(crate) struct Members(pub Vec<Pattern>);

/// A comma inside `{a,b}` belongs to its glob.
pub(crate) fn members(written: &str) -> Result<Members, globset::Error> {
    let mut depth = 0;
    let is_separator = |c: char| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    };
    written.split_terminator(is_separator).map(str::parse).collect::<Result<_, _>>().map(Members)
}

pub(crate) fn identifier(name: &str) -> Result<String, &'static str> {
    is_identifier(name)
        .then(|| name.to_owned())
        .ok_or("a name has letters, digits, `_` and `-`, and starts with a letter or `_`")
}

/// The whole path of a `--var-file`.
pub(crate) fn variables_file(path: &PathBuf) -> Result<PathBuf, String> {
    let fail = |reason: String| format!("--var-file {}: {reason}", path.display());
    let whole = dunce::canonicalize(path).map_err(|error| fail(error.to_string()))?;
    match FileName::new(&whole.to_string_lossy()).kind() {
        FileKind::Variables => Ok(whole),
        _ => Err(fail("the name must end in .tfvars or .tfvars.json".to_owned())),
    }
}

impl Members {
    /// Those of an option that may be repeated.
    pub fn all(lists: Vec<Members>) -> Result<Vec<Pattern>, String> {
        let patterns: Vec<_> = lists.into_iter().flat_map(|list| list.0).collect();
        if patterns.is_empty() || patterns.iter().any(|pattern| pattern.as_str().is_empty()) {
            return Err("--members takes addresses or globs with a comma between them".to_owned());
        }
        Ok(patterns)
    }
}
