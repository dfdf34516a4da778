//! One quick pass over a repository, for what ties its modules together.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::discover;
use super::disk::{self, Disk};
use crate::index::is_local_source;
use crate::syntax::FileKind;

pub(super) const REMOTE_STATE: &str = "outputs.";

#[derive(Default)]
pub(super) struct Survey {
    /// For each folder, those in which some string is a path to it.
    pub named_by: HashMap<PathBuf, BTreeSet<PathBuf>>,
    /// For each folder, the test files that may run it.
    pub tests: HashMap<PathBuf, BTreeSet<PathBuf>>,
    /// For each file that a symbolic link leads to, the links.
    pub links: HashMap<PathBuf, BTreeSet<PathBuf>>,
    /// For each module, the variables files in folders below it that are no modules.
    pub variable_files: HashMap<PathBuf, BTreeSet<PathBuf>>,
    /// Those that are in no module's folder.
    pub loose_variable_files: BTreeSet<PathBuf>,
    /// The folders that hold a configuration file.
    pub modules: HashSet<PathBuf>,
    /// The configuration files that may read another state's outputs.
    pub state_readers: Vec<PathBuf>,
    /// Scripts, workflows and docs, which may name an address.
    pub prose_files: Vec<PathBuf>,
}

impl Survey {
    pub fn new(repository: &Path, disk: &Disk) -> Self {
        let mut survey = Survey::default();
        let (mut configuration, mut tests, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for entry in files(repository) {
            let (path, folder) = (entry.path(), entry.path().parent().unwrap_or(repository));
            if entry.path_is_symlink() {
                survey.links.entry(disk::real(path)).or_default().insert(path.to_owned());
            }
            match discover::name(path).kind() {
                FileKind::Configuration => {
                    survey.modules.insert(folder.to_owned());
                    configuration.push(entry.into_path());
                }
                FileKind::Test => tests.push(entry.into_path()),
                FileKind::Variables => values.push(entry.into_path()),
                FileKind::Template if is_prose(path) => survey.prose_files.push(path.to_owned()),
                FileKind::Template => {}
            }
        }
        for file in configuration {
            let (text, folder) = (disk.read_ahead(&file).unwrap_or_default(), file.parent().unwrap_or(repository));
            for named in survey.named_folders(&text, folder) {
                survey.named_by.entry(named).or_default().insert(folder.to_owned());
            }
            survey.state_readers.extend(text.contains(REMOTE_STATE).then_some(file));
        }
        for test in tests {
            let text = disk::read(&test).unwrap_or_default();
            let homes = test.ancestors().filter(|folder| survey.modules.contains(*folder)).take(2);
            let folders: Vec<_> =
                homes.flat_map(|home| survey.named_folders(&text, home).into_iter().chain([home.to_owned()])).collect();
            for folder in folders {
                survey.tests.entry(folder).or_default().insert(test.clone());
            }
        }
        for file in values {
            match file.ancestors().find(|folder| survey.modules.contains(*folder)) {
                Some(home) if Some(home) == file.parent() => {}
                Some(home) => survey.variable_files.entry(home.to_owned()).or_default().extend([file.clone()]),
                None => survey.loose_variable_files.extend([file]),
            }
        }
        for files in [&mut survey.state_readers, &mut survey.prose_files] {
            files.sort_unstable_by(|left, right| left.as_os_str().cmp(right.as_os_str()));
        }
        survey
    }

    /// The other folders that a string of the text leads to from `base`. Any local `source` is among
    /// them, however it is laid out.
    fn named_folders(&self, text: &str, base: &Path) -> Vec<PathBuf> {
        let starts = memchr::memmem::find_iter(text.as_bytes(), b"\".");
        let strings = starts.filter_map(|at| text[at + 1..].split(['"', '\n']).next());
        let sources: BTreeSet<_> = strings.filter(|it| is_local_source(it) && *it != ".").collect();
        sources
            .into_iter()
            .filter_map(|source| self.local_folder(base, source))
            .filter(|folder| folder != base)
            .collect()
    }

    pub fn local_folder(&self, base: &Path, source: &str) -> Option<PathBuf> {
        let source = source.replace('\\', "/");
        let below = source.trim_start_matches("./").trim_start_matches("../");
        // The walk follows no link, so a folder that it has met needs no resolving.
        let above = base.ancestors().nth(source[..source.len() - below.len()].matches("..").count());
        let known = above.and_then(|above| self.modules.get(&above.join(below))).cloned();
        known.or_else(|| {
            Some(base.join(source)).filter(|path| path.is_dir()).and_then(|path| dunce::canonicalize(path).ok())
        })
    }
}

fn is_prose(path: &Path) -> bool {
    const EXTENSIONS: &str = "sh bash zsh ps1 bat cmd py rb go mk just env yml yaml hcl groovy md rst adoc txt rego";
    path.extension().is_none_or(|extension| EXTENSIONS.split(' ').any(|it| extension == it))
}

/// Workflows live in hidden folders too. A repository within this one is not part of it.
fn files(repository: &Path) -> impl Iterator<Item = ignore::DirEntry> {
    const HIDDEN: [&str; 8] =
        [".env", ".envrc", ".github", ".gitlab", ".gitlab-ci.yml", ".circleci", ".buildkite", ".ci"];
    let mut walk = discover::walk(repository);
    walk.hidden(false).filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        let is_nested = || entry.file_type().is_some_and(|it| it.is_dir()) && entry.path().join(".git").exists();
        (!name.starts_with('.') || HIDDEN.contains(&&*name)) && !is_nested()
    });
    walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|it| !it.is_dir()))
}
