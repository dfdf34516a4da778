//! One quick pass over a repository, for what may tie its modules together. It parses nothing, so
//! it overstates.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashMapExt, HashSet};

use super::notes::{self, Digest, Mark, hash, local_paths};
use super::paths;
use super::scripts::{self, ScriptSetting};
use super::store::{Ignored, Store};
use super::texts::Texts;
use super::walk::Folder;
use crate::syntax::{FileKind, FileName};

/// A block is part of a template once this many different modules have it.
const TEMPLATE_COPIES: usize = 6;
/// With this many, its address is enough, whatever its body has become.
const TEMPLATE_NAMESAKES: usize = 20;

type Links = HashMap<PathBuf, BTreeSet<PathBuf>>;

#[derive(Default)]
pub(crate) struct Survey {
    pub root: PathBuf,
    /// For each folder, the test, mock and query files that may be about it.
    pub tests: HashMap<PathBuf, BTreeSet<PathBuf>>,
    /// For each file that a symbolic link leads to, the links that an engine reads by their names.
    pub(super) code_links: Links,
    /// The folders that hold a configuration file.
    pub modules: HashSet<PathBuf>,
    /// The files of Terragrunt and of Stacks.
    pub orchestration: Vec<PathBuf>,
    /// The configuration files that may read another state's outputs.
    pub state_readers: Vec<PathBuf>,
    /// Scripts and pipelines, which may name an address.
    pub scripts: Vec<PathBuf>,
    /// For each folder, those in which some string is a path to it.
    named_by: HashMap<PathBuf, Vec<Arc<Path>>>,
    /// The folders with a call whose `source` is computed.
    computing: BTreeSet<PathBuf>,
    /// The folders that may have an `import` block.
    pub(super) importing: HashSet<PathBuf>,
    link_paths: HashSet<OsString>,
    /// Whether every file that is no link is known to be a regular one.
    is_ordinary: bool,
    all_links: OnceLock<Links>,
    inventoried: OnceLock<HashSet<String>>,
    /// Those that enough modules have to be a template's, and how many do.
    template_marks: HashMap<Mark, usize>,
    variable_files: OnceLock<Vec<PathBuf>>,
    script_settings: OnceLock<HashMap<String, Vec<ScriptSetting>>>,
}

/// What one folder's configuration shows.
#[derive(Default)]
struct Notes {
    digest: Digest,
    /// The folders that its strings lead to.
    named: Vec<PathBuf>,
    has_computed_source: bool,
    may_import: bool,
    state_readers: Vec<PathBuf>,
}

fn template_marks<'d>(digests: impl Iterator<Item = &'d Digest>) -> HashMap<Mark, usize> {
    let modules = digests.filter(|digest| digest.files > 1);
    let different: HashMap<_, _> = modules.map(|digest| (digest.hash, &digest.marks)).collect();
    let mut counts = HashMap::<_, usize>::with_capacity(different.values().map(|marks| marks.len()).sum());
    different.into_values().flatten().for_each(|&mark| *counts.entry(mark).or_default() += 1);
    counts.into_iter().filter(|&(_, count)| count >= TEMPLATE_COPIES).collect()
}

/// Not on rayon's: while one of those waits, it may take up a module that waits for this survey.
fn on_all_threads<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    const WORTH_A_THREAD: usize = 24;
    let (next, threads) = (AtomicUsize::new(0), rayon::current_num_threads().min(items.len().div_ceil(WORTH_A_THREAD)));
    let share = || {
        let places = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        Vec::from_iter(places.map_while(|at| Some((at, work(items.get(at)?)))))
    };
    let mut all = std::thread::scope(|scope| {
        let others = Vec::from_iter((1..threads).map(|_| scope.spawn(share)));
        let joined = others.into_iter().flat_map(|other| other.join().unwrap_or_else(|panic| resume_unwind(panic)));
        Vec::from_iter(share().into_iter().chain(joined))
    });
    all.sort_by_key(|(at, _)| *at);
    all.into_iter().map(|(_, result)| result).collect()
}

impl Survey {
    /// Leaves the configuration in `texts`, since it will soon be parsed.
    pub(super) fn new(root: &Path, mut folders: Vec<Folder>, store: &dyn Store, texts: &Texts) -> Self {
        let (mut survey, mut tests) = (Survey { root: root.to_owned(), ..Survey::default() }, Vec::new());
        survey.is_ordinary = folders.iter().all(|folder| folder.is_ordinary);
        for Folder { path: folder, names, .. } in &mut folders {
            names.retain(|(name, is_link)| {
                let (kind, path) = (FileKind::of(&name.to_string_lossy()), || paths::inside(folder, name));
                survey.link_paths.extend(is_link.then(|| path().into()));
                if *is_link && kind != FileKind::Template {
                    survey.code_links.entry(store.resolve(&path())).or_default().insert(path());
                }
                match kind {
                    FileKind::Test | FileKind::Mock | FileKind::Query => tests.push(path()),
                    FileKind::Orchestration => survey.orchestration.push(path()),
                    FileKind::Template if is_script(name.as_ref()) => survey.scripts.push(path()),
                    FileKind::Configuration | FileKind::Template | FileKind::Variables => {}
                }
                kind == FileKind::Configuration
            });
        }
        folders.retain(|folder| !folder.names.is_empty());
        survey.modules = folders.iter().map(|folder| folder.path.clone()).collect();
        let mut uses = HashMap::<_, usize>::default();
        folders
            .iter()
            .flat_map(|folder| &folder.names)
            .for_each(|(name, _)| *uses.entry(name.as_os_str()).or_default() += 1);
        let all = on_all_threads(&folders, |folder| survey.look(folder, store, texts, &uses));
        survey.template_marks = template_marks(all.iter().map(|notes| &notes.digest));
        folders.into_iter().zip(all).for_each(|(folder, notes)| survey.add(folder.path, notes));
        let resolve = |path: &Path| store.resolve_folder(path);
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

    /// `uses` says how many modules have a file of each name.
    fn look(
        &self,
        Folder { path: folder, names, .. }: &Folder,
        store: &dyn Store,
        texts: &Texts,
        uses: &HashMap<&OsStr, usize>,
    ) -> Notes {
        let (mut notes, mut read) = (Notes::default(), Vec::with_capacity(names.len()));
        for (name, is_link) in names {
            let is_name_common = uses[name.as_os_str()] >= TEMPLATE_COPIES;
            let (path, name) = (paths::inside(folder, name), FileName::new(&name.to_string_lossy()));
            let text =
                if *is_link || !self.is_ordinary { store.read(&path).ok() } else { store.read_plain(&path, &|_| true) };
            let Some(text) = text else { continue };
            if !is_link {
                notes.digest.add(name.as_str(), &text, is_name_common);
            }
            let named = |source| self.local_folder(folder, source, |path| store.resolve_folder(path));
            notes.named.extend(local_paths(&text).map(named));
            notes.has_computed_source = notes.has_computed_source || notes::has_computed_source(&text);
            notes.may_import = notes.may_import || notes::may_import(&text);
            notes.state_readers.extend(notes::may_read_state(&text).then_some(path));
            read.push((name, text));
        }
        texts.keep(folder, read);
        notes
    }

    fn add(&mut self, folder: PathBuf, notes: Notes) {
        let shared = Arc::<Path>::from(folder.as_path());
        for named in notes.named {
            let naming = self.named_by.entry(named).or_default();
            if naming.last().is_none_or(|last| !Arc::ptr_eq(last, &shared)) {
                naming.push(shared.clone());
            }
        }
        self.computing.extend(notes.has_computed_source.then(|| folder.clone()));
        self.importing.extend(notes.may_import.then_some(folder));
        self.state_readers.extend(notes.state_readers);
    }

    /// The module whose folder holds the path, at any depth.
    pub fn home<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        path.ancestors().find(|folder| self.modules.contains(*folder))
    }

    /// Whether the block stands word for word in a file of this name in many modules. Modules that
    /// are the same throughout count as one, since a rewrite keeps them alike. A module of one
    /// file does not count: a template is a file that stands beside the module's own.
    pub fn is_from_template(&self, file_name: &str, block: &str) -> bool {
        // Copies of a block share its header, which is quicker to look up.
        self.template_marks.get(&Mark::of_header(file_name, block)).is_some_and(|&namesakes| {
            namesakes >= TEMPLATE_NAMESAKES || self.template_marks.contains_key(&Mark::of_block(file_name, block))
        })
    }

    /// As [`Survey::is_from_template`], for all of a file.
    pub fn is_copied(&self, file_name: &str, text: &str) -> bool {
        self.template_marks.contains_key(&Mark::of_file(hash(file_name, text)))
    }

    /// For each file or folder that a symbolic link leads to, the links.
    pub(super) fn all_links(&self, store: &dyn Store) -> &Links {
        self.all_links.get_or_init(|| {
            let mut links = Links::default();
            for link in self.link_paths.iter().map(Path::new) {
                links.entry(store.resolve(link)).or_default().insert(link.to_owned());
            }
            links
        })
    }

    /// Whether a file in one of its folders is known to be a regular one.
    pub fn is_regular(&self, path: &Path) -> bool {
        self.is_ordinary && !self.link_paths.contains(path.as_os_str())
    }

    /// Whether it is a YAML file in a `tests` folder, which may list the addresses that a plan should have.
    pub fn is_inventory(&self, path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml")
            && path.strip_prefix(&self.root).is_ok_and(|path| path.iter().any(|part| part == "test" || part == "tests"))
    }

    /// The addresses, less their modules, that are keys in the inventories.
    pub fn inventoried(&self, read: &dyn Fn(&Path) -> Option<Arc<str>>) -> &HashSet<String> {
        self.inventoried.get_or_init(|| {
            let mut addresses = HashSet::default();
            for path in self.scripts.iter().filter(|path| self.is_inventory(path)) {
                let text = read(path).unwrap_or_default();
                addresses.extend(text.lines().filter_map(listed_address).map(str::to_owned));
            }
            addresses
        })
    }

    pub(super) fn possible_callers(&self, folder: &Path) -> impl Iterator<Item = &Path> {
        let naming = self.named_by.get(folder).into_iter().flatten().map(Arc::as_ref);
        naming.chain(self.computing.iter().map(PathBuf::as_path))
    }

    /// People often keep these out of git, so they take a walk of their own.
    pub(super) fn variable_files(&self, store: &dyn Store) -> &[PathBuf] {
        self.variable_files.get_or_init(|| {
            let files = store.walk(&self.root, Ignored::Include).into_iter().map(|(path, _)| path);
            files.filter(|path| paths::kind(path) == FileKind::Variables).collect()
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
        let written = paths::inside(base, source.replace('\\', "/"));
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

/// Whether a file of this name that is no link makes a difference to a survey.
pub(super) fn has_use_for(name: &OsStr) -> bool {
    FileKind::of(&name.to_string_lossy()) != FileKind::Template || is_script(name.as_ref())
}

fn is_script(path: &Path) -> bool {
    const EXTENSIONS: &[&str] = &[
        "sh", "bash", "zsh", "ps1", "bat", "cmd", "py", "rb", "go", "mk", "just", "env", "yml", "yaml", "hcl",
        "groovy", "js", "ts", "toml",
    ];
    path.extension().is_none_or(|extension| EXTENSIONS.iter().any(|known| extension == *known))
}
