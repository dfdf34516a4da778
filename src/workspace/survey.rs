//! One quick pass over a repository, for what may tie its modules together. It parses nothing, so
//! it overstates.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use memchr::memmem;

use super::scripts::{self, ScriptSetting};
use super::{Ignored, Store, Workspace, paths};
use crate::syntax::FileKind;
use crate::text::line_start;

pub(crate) const REMOTE_STATE: &str = "outputs.";

#[derive(Default)]
pub(crate) struct Survey {
    pub root: PathBuf,
    /// For each folder, the test, mock and query files that may be about it.
    pub tests: HashMap<PathBuf, BTreeSet<PathBuf>>,
    /// For each file that a symbolic link leads to, the links.
    pub links: HashMap<PathBuf, BTreeSet<PathBuf>>,
    /// The folders that hold a configuration file.
    pub modules: HashSet<PathBuf>,
    /// The files of Terragrunt and of Stacks.
    pub orchestration: Vec<PathBuf>,
    /// The configuration files that may read another state's outputs.
    pub state_readers: Vec<PathBuf>,
    /// Scripts and pipelines, which may name an address.
    pub scripts: Vec<PathBuf>,
    /// For each folder, those in which some string is a path to it.
    named_by: HashMap<PathBuf, BTreeSet<PathBuf>>,
    /// The folders with a call whose `source` is computed.
    computing: BTreeSet<PathBuf>,
    variable_files: OnceLock<Vec<PathBuf>>,
    script_settings: OnceLock<HashMap<String, Vec<ScriptSetting>>>,
}

impl Survey {
    /// `keep` gets the text of each configuration file, which will soon be parsed.
    pub(super) fn new(root: &Path, store: &dyn Store, keep: impl Fn(&Path, &Arc<str>)) -> Self {
        let mut survey = Survey { root: root.to_owned(), ..Survey::default() };
        let (mut configuration, mut tests) = (Vec::new(), Vec::new());
        for (path, is_link) in store.walk(root, Ignored::Skip) {
            if is_link {
                survey.links.entry(store.resolve(&path)).or_default().insert(path.clone());
            }
            match paths::name(&path).kind() {
                FileKind::Configuration => {
                    survey.modules.extend(path.parent().map(Path::to_owned));
                    configuration.push(path);
                }
                FileKind::Test | FileKind::Mock | FileKind::Query => tests.push(path),
                FileKind::Orchestration => survey.orchestration.push(path),
                FileKind::Template if is_script(&path) => survey.scripts.push(path),
                FileKind::Template | FileKind::Variables => {}
            }
        }
        for file in configuration {
            let (Ok(text), Some(folder)) = (store.read(&file), file.parent()) else { continue };
            keep(&file, &text);
            for source in local_paths(&text) {
                let named = survey.local_folder(folder, source, store);
                survey.named_by.entry(named).or_default().insert(folder.to_owned());
            }
            survey.computing.extend(has_computed_source(&text).then(|| folder.to_owned()));
            survey.state_readers.extend(text.contains(REMOTE_STATE).then_some(file));
        }
        for test in tests {
            let text = store.read(&test).unwrap_or_default();
            for home in test.ancestors().filter(|folder| survey.modules.contains(*folder)).take(2) {
                let named: Vec<_> = local_paths(&text).map(|source| survey.local_folder(home, source, store)).collect();
                for folder in named.into_iter().chain([home.to_owned()]) {
                    survey.tests.entry(folder).or_default().insert(test.clone());
                }
            }
        }
        for files in [&mut survey.state_readers, &mut survey.scripts, &mut survey.orchestration] {
            files.sort_unstable_by(|left, right| left.as_os_str().cmp(right.as_os_str()));
        }
        survey
    }

    /// The module whose folder holds the path, at any depth.
    pub fn home<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        path.ancestors().find(|folder| self.modules.contains(*folder))
    }

    pub(super) fn possible_callers(&self, folder: &Path) -> impl Iterator<Item = &PathBuf> {
        self.named_by.get(folder).into_iter().flatten().chain(&self.computing)
    }

    /// People often keep these out of git, so they take a walk of their own.
    pub(super) fn variable_files(&self, store: &dyn Store) -> &[PathBuf] {
        self.variable_files.get_or_init(|| {
            let files = store.walk(&self.root, Ignored::Include).into_iter().map(|(path, _)| path);
            files.filter(|path| paths::name(path).kind() == FileKind::Variables).collect()
        })
    }

    /// Where the scripts, workflows and docs set a variable, by its name.
    pub fn script_settings(&self, workspace: &Workspace) -> &HashMap<String, Vec<ScriptSetting>> {
        self.script_settings.get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::default();
            for path in self.scripts.iter().chain(&self.orchestration) {
                let text = workspace.read(path).unwrap_or_default();
                for setting in scripts::settings_in(path, &text) {
                    by_name.entry(text[setting.name.range()].to_owned()).or_default().push(setting);
                }
            }
            by_name
        })
    }

    pub(super) fn local_folder(&self, base: &Path, source: &str, store: &dyn Store) -> PathBuf {
        let written = base.join(source.replace('\\', "/"));
        // The walk follows no link, so a folder that it has met needs no resolving.
        self.modules.get(&paths::cleaned(&written)).cloned().unwrap_or_else(|| store.resolve(&written))
    }
}

pub(crate) fn is_local_source(source: &str) -> bool {
    matches!(source.split(['/', '\\']).next(), Some("." | ".."))
}

/// The strings of the text that are relative paths. Any local `source` is among them, however it
/// is laid out.
pub(super) fn local_paths(text: &str) -> impl Iterator<Item = &str> {
    let strings = memmem::find_iter(text.as_bytes(), b"\".").filter_map(|at| text[at + 1..].split(['"', '\n']).next());
    strings.filter(|string| is_local_source(string) && *string != ".").collect::<BTreeSet<_>>().into_iter()
}

fn has_computed_source(text: &str) -> bool {
    memmem::find_iter(text.as_bytes(), b"source").any(|at| {
        let value = text[at + "source".len()..].trim_start_matches([' ', '\t']).strip_prefix('=');
        let value = value.and_then(|value| value.trim_start().lines().next());
        let is_header = |line: &&str| line.starts_with(char::is_alphabetic);
        value.is_some_and(|value| !value.starts_with('"') || value.contains("${"))
            && text[line_start(text, at)..at].trim().is_empty()
            && text[..at].lines().rev().find(is_header).is_some_and(|header| header.starts_with("module"))
    })
}

fn is_script(path: &Path) -> bool {
    const EXTENSIONS: &str = "sh bash zsh ps1 bat cmd py rb go mk just env yml yaml hcl groovy js ts toml";
    path.extension().is_none_or(|extension| EXTENSIONS.split(' ').any(|known| extension == known))
}
