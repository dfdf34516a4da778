//! What the shell in which tf-mod runs would give the engines. Any value may be a secret.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(Clone, Default)]
pub(crate) struct Shell {
    /// The text of each `TF_VAR_*`, by the variable's name.
    pub variables: BTreeMap<String, String>,
    /// The names of those that are not UTF-8.
    pub garbled: Vec<String>,
    /// The text of each `-var` in `TF_CLI_ARGS*`.
    pub arguments: BTreeMap<String, String>,
    /// Each `-var-file` there, from the folder of the root module.
    pub argument_files: Vec<String>,
    /// The variables files that the user says are the ones in use. The last wins.
    pub chosen_files: Vec<PathBuf>,
}

impl Shell {
    pub fn new(environment: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        let mut shell = Shell::default();
        for (name, value) in environment {
            let [name, text] = [&name, &value].map(|bytes| bytes.to_string_lossy().into_owned());
            if let Some(variable) = name.strip_prefix("TF_VAR_") {
                shell.garbled.extend(value.to_str().is_none().then(|| variable.to_owned()));
                shell.variables.insert(variable.to_owned(), text);
            } else if matches!(name.as_str(), "TF_CLI_ARGS" | "TF_CLI_ARGS_plan" | "TF_CLI_ARGS_apply") {
                shell.add_arguments(Shell::words(&text));
            }
        }
        shell
    }

    /// Splits a `TF_CLI_ARGS` as the engines do, to which `#` starts no comment.
    pub fn words(line: &str) -> Vec<String> {
        shlex::split(&line.replace('#', "\\#")).unwrap_or_else(|| line.split_whitespace().map(str::to_owned).collect())
    }

    fn add_arguments(&mut self, words: Vec<String>) {
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let flag = word.trim_start_matches('-');
            let (flag, value) = match flag.split_once('=') {
                Some((flag, value)) => (flag, Some(value.to_owned())),
                None => (flag, flag.starts_with("var").then(|| words.next()).flatten()),
            };
            match (flag, value) {
                ("var", Some(setting)) => {
                    self.arguments.extend(setting.split_once('=').map(|(name, text)| (name.into(), text.into())));
                }
                ("var-file", Some(file)) => self.argument_files.push(file),
                _ => {}
            }
        }
    }

    /// The text of a variable's `TF_VAR_*`.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }
}
