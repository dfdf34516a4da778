//! One quick pass over a repository, for what ties its modules together.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::{discover, disk};
use crate::index::is_local_source;
use crate::syntax::FileKind;

#[derive(Default)]
pub(super) struct Survey {
    /// For each folder, those in which some string is a path to it.
    pub named_by: HashMap<PathBuf, BTreeSet<PathBuf>>,
    /// Those paths, each with the folder that it leads to.
    resolved: HashMap<PathBuf, PathBuf>,
    /// For each folder, the test files that may run it.
    pub tests: HashMap<PathBuf, BTreeSet<PathBuf>>,
    /// For each file that a symbolic link leads to, the links.
    pub links: HashMap<PathBuf, BTreeSet<PathBuf>>,
    /// For each module, the variables files in folders below it that are no modules.
    pub variable_files: HashMap<PathBuf, BTreeSet<PathBuf>>,
    /// The folders that hold a configuration file.
    pub modules: BTreeSet<PathBuf>,
    pub configuration_files: Vec<PathBuf>,
    /// Everything that is not Terraform's own.
    pub other_files: Vec<PathBuf>,
}

impl Survey {
    pub fn new(repository: &Path) -> Self {
        let (mut survey, mut tests, mut values) = (Survey::default(), Vec::new(), Vec::new());
        for entry in files(repository) {
            let (path, folder) = (entry.path(), entry.path().parent().unwrap_or(repository));
            if entry.path_is_symlink() {
                survey.links.entry(disk::real(path)).or_default().insert(path.to_owned());
            }
            match discover::name(path).kind() {
                FileKind::Configuration => {
                    survey.modules.insert(folder.to_owned());
                    survey.configuration_files.push(path.to_owned());
                    for (source, named) in named_folders(path, folder) {
                        survey.named_by.entry(named.clone()).or_default().insert(folder.to_owned());
                        survey.resolved.insert(folder.join(source), named);
                    }
                }
                FileKind::Test => tests.push(entry.into_path()),
                FileKind::Variables => values.push(entry.into_path()),
                FileKind::Template => survey.other_files.push(entry.into_path()),
            }
        }
        for test in tests {
            let homes = test.ancestors().filter(|folder| survey.modules.contains(*folder)).take(2);
            for folder in homes.flat_map(|home| {
                named_folders(&test, home).into_iter().map(|(_, folder)| folder).chain([home.to_owned()])
            }) {
                survey.tests.entry(folder).or_default().insert(test.clone());
            }
        }
        for file in values {
            if let Some(home) = file
                .ancestors()
                .find(|folder| survey.modules.contains(*folder))
                .filter(|&home| Some(home) != file.parent())
            {
                survey.variable_files.entry(home.to_owned()).or_default().insert(file.clone());
            }
        }
        survey.configuration_files.sort();
        survey.other_files.sort();
        survey
    }

    pub fn local_folder(&self, base: &Path, source: &str) -> Option<PathBuf> {
        self.resolved.get(&base.join(source)).cloned().or_else(|| local_folder(base, source))
    }
}

/// Workflows live in hidden folders too. A repository within this one is not part of it.
fn files(repository: &Path) -> impl Iterator<Item = ignore::DirEntry> {
    const HIDDEN: [&str; 8] =
        [".env", ".envrc", ".github", ".gitlab", ".gitlab-ci.yml", ".circleci", ".buildkite", ".ci"];
    let mut walk = discover::walk(repository);
    walk.hidden(false).filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        let is_nested = entry.file_type().is_some_and(|it| it.is_dir()) && entry.path().join(".git").exists();
        !is_nested && (!name.starts_with('.') || HIDDEN.contains(&&*name))
    });
    walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|it| !it.is_dir()))
}

/// The other folders that a string of the file leads to from `base`. Any local `source` is among
/// them, however it is laid out.
fn named_folders(file: &Path, base: &Path) -> Vec<(String, PathBuf)> {
    let text = disk::read(file).unwrap_or_default();
    let starts = memchr::memmem::find_iter(text.as_bytes(), b"\".");
    let strings: BTreeSet<_> = starts
        .filter_map(|at| text[at + 1..].split(['"', '\n']).next())
        .filter(|it| is_local_source(it) && *it != ".")
        .collect();
    strings
        .into_iter()
        .filter_map(|source| Some((source.to_owned(), local_folder(base, source)?)))
        .filter(|(_, folder)| folder != base)
        .collect()
}

pub(super) fn local_folder(base: &Path, source: &str) -> Option<PathBuf> {
    dunce::canonicalize(base.join(source.replace('\\', "/"))).ok().filter(|folder| folder.is_dir())
}
