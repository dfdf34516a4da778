//! One quick pass over a repository, for what may tie its modules together. It parses nothing, so
//! it overstates.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use memchr::memmem::Finder;

use super::paths;
use super::scripts::{self, ScriptSetting};
use super::store::{Ignored, Store};
use crate::syntax::FileKind;
use crate::text::line_start;

pub(crate) const REMOTE_STATE: &str = "outputs.";

/// A block is part of a template once this many different modules have it.
const TEMPLATE_COPIES: usize = 6;
/// With this many, its address is enough, whatever its body has become.
const TEMPLATE_NAMESAKES: usize = 20;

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
    /// The folders that may have an `import` block.
    pub(super) importing: HashSet<PathBuf>,
    digests: HashMap<PathBuf, Digest>,
    inventoried: OnceLock<HashSet<String>>,
    template_marks: OnceLock<HashSet<Mark>>,
    variable_files: OnceLock<Vec<PathBuf>>,
    script_settings: OnceLock<HashMap<String, Vec<ScriptSetting>>>,
}

/// What is kept of one folder's configuration.
#[derive(Default)]
struct Digest {
    files: usize,
    /// Of all its files together.
    hash: u64,
    marks: Vec<Mark>,
}

impl Survey {
    /// `keep` gets the text of each configuration file, which will soon be parsed.
    pub(super) fn new(
        root: &Path,
        files: Vec<(PathBuf, bool)>,
        store: &dyn Store,
        keep: impl Fn(&Path, &Arc<str>),
    ) -> Self {
        let mut survey = Survey { root: root.to_owned(), ..Survey::default() };
        let (mut configuration, mut tests, resolve) = (Vec::new(), Vec::new(), |path: &Path| store.resolve(path));
        for (path, is_link) in files {
            if is_link {
                survey.links.entry(store.resolve(&path)).or_default().insert(path.clone());
            }
            match paths::name(&path).kind() {
                FileKind::Configuration => {
                    let folder = path.parent().filter(|folder| !survey.modules.contains(*folder));
                    survey.modules.extend(folder.map(Path::to_owned));
                    configuration.push((path, is_link));
                }
                FileKind::Test | FileKind::Mock | FileKind::Query => tests.push(path),
                FileKind::Orchestration => survey.orchestration.push(path),
                FileKind::Template if is_script(&path) => survey.scripts.push(path),
                FileKind::Template | FileKind::Variables => {}
            }
        }
        for (file, is_link) in configuration {
            let (Ok(text), Some(folder)) = (store.read(&file), file.parent()) else { continue };
            keep(&file, &text);
            if !is_link {
                let (name, digest) = (paths::name(&file), survey.digests.entry(folder.to_owned()).or_default());
                digest.files += 1;
                let whole = hash(name.as_str(), &text);
                digest.hash = digest.hash.wrapping_add(whole);
                digest.marks.push(Mark::File(whole));
                digest.marks.extend(block_texts(&text).flat_map(|block| marks(name.as_str(), block)));
            }
            for source in local_paths(&text) {
                let named = survey.local_folder(folder, source, resolve);
                survey.named_by.entry(named).or_default().insert(folder.to_owned());
            }
            survey.computing.extend(has_computed_source(&text).then(|| folder.to_owned()));
            survey.importing.extend(may_import(&text).then(|| folder.to_owned()));
            survey.state_readers.extend(text.contains(REMOTE_STATE).then_some(file));
        }
        for test in tests {
            let text = store.read(&test).unwrap_or_default();
            for home in test.ancestors().filter(|folder| survey.modules.contains(*folder)).take(2) {
                let named: Vec<_> =
                    local_paths(&text).map(|source| survey.local_folder(home, source, resolve)).collect();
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

    /// Whether the block stands word for word in a file of this name in many modules. Modules that
    /// are the same throughout count as one, since a rewrite keeps them alike. A module of one
    /// file does not count: a template is a file that stands beside the module's own.
    pub fn is_from_template(&self, file_name: &str, block: &str) -> bool {
        let copied = self.template_marks();
        !copied.is_empty() && marks(file_name, block).iter().any(|mark| copied.contains(mark))
    }

    /// As [`Survey::is_from_template`], for all of a file.
    pub fn is_copied(&self, file_name: &str, text: &str) -> bool {
        self.template_marks().contains(&Mark::File(hash(file_name, text)))
    }

    fn template_marks(&self) -> &HashSet<Mark> {
        self.template_marks.get_or_init(|| {
            let modules = self.digests.values().filter(|digest| digest.files > 1);
            let different: HashMap<_, _> = modules.map(|digest| (digest.hash, &digest.marks)).collect();
            let mut counts = HashMap::<_, usize>::default();
            different.into_values().flatten().for_each(|&mark| *counts.entry(mark).or_default() += 1);
            let is_common = |(mark, count): &(Mark, usize)| match mark {
                Mark::File(_) | Mark::Text(_) => *count >= TEMPLATE_COPIES,
                Mark::Header(_) => *count >= TEMPLATE_NAMESAKES,
            };
            counts.into_iter().filter(is_common).map(|(mark, _)| mark).collect()
        })
    }

    /// The addresses, less their modules, that are keys in the YAML files of a `tests` folder.
    pub fn inventoried(&self, read: &dyn Fn(&Path) -> Option<Arc<str>>) -> &HashSet<String> {
        self.inventoried.get_or_init(|| {
            let is_inventory = |path: &&PathBuf| {
                path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml")
                    && path
                        .strip_prefix(&self.root)
                        .is_ok_and(|path| path.iter().any(|part| part == "test" || part == "tests"))
            };
            let mut addresses = HashSet::default();
            for path in self.scripts.iter().filter(is_inventory) {
                let text = read(path).unwrap_or_default();
                addresses.extend(text.lines().filter_map(listed_address).map(str::to_owned));
            }
            addresses
        })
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
    pub fn script_settings(&self, read: &dyn Fn(&Path) -> Option<Arc<str>>) -> &HashMap<String, Vec<ScriptSetting>> {
        self.script_settings.get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::default();
            for path in self.scripts.iter().chain(&self.orchestration) {
                let text = read(path).unwrap_or_default();
                for setting in scripts::settings_in(path, &text) {
                    by_name.entry(text[setting.name.range()].to_owned()).or_default().push(setting);
                }
            }
            by_name
        })
    }

    pub(super) fn local_folder(&self, base: &Path, source: &str, resolve: impl Fn(&Path) -> PathBuf) -> PathBuf {
        let written = base.join(source.replace('\\', "/"));
        // The walk follows no link, so a folder that it has met needs no resolving.
        self.modules.get(&paths::cleaned(&written)).cloned().unwrap_or_else(|| resolve(&written))
    }
}

/// `aws_eip.nat` for the line `module.vpc.aws_eip.nat[0]:`.
fn listed_address(line: &str) -> Option<&str> {
    let mut address = line.trim().strip_suffix(':')?;
    while let Some(inside) = address.strip_prefix("module.") {
        address = inside.split_once('.')?.1;
    }
    address.split('[').next().filter(|address| address.contains('.'))
}

pub(crate) fn is_local_source(source: &str) -> bool {
    matches!(source.split(['/', '\\']).next(), Some("." | ".."))
}

/// The strings of the text that are relative paths. Any local `source` is among them, however it
/// is laid out.
pub(crate) fn local_paths(text: &str) -> impl Iterator<Item = &str> {
    static OPENING: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"."));
    let strings = OPENING.find_iter(text.as_bytes()).filter_map(|at| text[at + 1..].split(['"', '\n']).next());
    strings.filter(|string| is_local_source(string) && *string != ".").collect::<BTreeSet<_>>().into_iter()
}

/// A hash by which a block is known again in another file of the same name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Mark {
    File(u64),
    Text(u64),
    Header(u64),
}

fn marks(file_name: &str, block: &str) -> [Mark; 2] {
    [Mark::Text(hash(file_name, block)), Mark::Header(hash(file_name, block.lines().next().unwrap_or_default()))]
}

/// The top-level blocks that start and end at the left margin, as they do in formatted code.
fn block_texts(text: &str) -> impl Iterator<Item = &str> {
    static END: LazyLock<Finder> = LazyLock::new(|| Finder::new("\n}"));
    let (text, mut start) = (text.trim_start_matches('\u{feff}'), 0);
    END.find_iter(text.as_bytes()).filter_map(move |at| {
        let end = at + "\n}".len();
        let stretch = &text[std::mem::replace(&mut start, end)..end];
        let mut lines = std::iter::once(0).chain(memchr::memchr_iter(b'\n', stretch.as_bytes()).map(|at| at + 1));
        let is_header =
            |&at: &usize| ["resource ", "data ", "module "].iter().any(|word| stretch[at..].starts_with(word));
        Some(&stretch[lines.find(is_header)?..])
    })
}

fn hash(file_name: &str, text: &str) -> u64 {
    match memchr::memchr(b'\r', text.as_bytes()).is_some() {
        true => hash(file_name, &text.replace('\r', "")),
        false => FixedState::default().hash_one((file_name, text.trim_start_matches('\u{feff}').trim_end())),
    }
}

/// Whether the keyword stands before a brace or a comment, or is a name in JSON.
pub(super) fn may_import(text: &str) -> bool {
    static KEYWORD: LazyLock<Finder> = LazyLock::new(|| Finder::new("import"));
    KEYWORD.find_iter(text.as_bytes()).any(|at| text[at + "import".len()..].trim_start().starts_with(['{', '/', '"']))
}

fn has_computed_source(text: &str) -> bool {
    static SOURCE: LazyLock<Finder> = LazyLock::new(|| Finder::new("source"));
    SOURCE.find_iter(text.as_bytes()).filter(|&at| !text[..at].ends_with("re")).any(|at| {
        let value = text[at + "source".len()..].trim_start_matches([' ', '\t']).strip_prefix('=');
        let value = value.and_then(|value| value.trim_start().lines().next());
        let is_header = |line: &&str| line.starts_with(char::is_alphabetic);
        value.is_some_and(|value| !value.starts_with('"') || value.contains("${"))
            && text[line_start(text, at)..at].trim().is_empty()
            && text[..at].lines().rev().find(is_header).is_some_and(|header| header.starts_with("module"))
    })
}

fn is_script(path: &Path) -> bool {
    const EXTENSIONS: &[&str] = &[
        "sh", "bash", "zsh", "ps1", "bat", "cmd", "py", "rb", "go", "mk", "just", "env", "yml", "yaml", "hcl",
        "groovy", "js", "ts", "toml",
    ];
    path.extension().is_none_or(|extension| EXTENSIONS.iter().any(|known| extension == *known))
}
