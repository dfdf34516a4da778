//! Files by path, read on demand and cached within a bound: a store such as the disk, and edits
//! laid over it. Knows which files make up a module, and not what they mean.

mod disk;
mod earlier;
mod failure;
pub(crate) mod git;
mod gitignore;
mod listing;
mod notes;
pub(crate) mod paths;
mod scripts;
mod store;
mod survey;
mod texts;
mod trees;
mod walk;

pub(crate) use disk::{Disk, read, read_argument};
pub(crate) use earlier::{Earlier, Untracked};
pub(crate) use failure::Failure;
pub(crate) use notes::{REMOTE_STATE, has_computed_source, is_local_source, local_paths, may_have_block};
pub(crate) use scripts::Channel;
pub(crate) use store::{Ignored, Store};
pub(crate) use survey::Survey;
pub(crate) use walk::{Folder, Walked};

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use foldhash::HashMap;
use quick_cache::sync::Cache;

use crate::syntax::{File, FileKind, FileName, Module};
use listing::Listing;
use texts::Texts;

/// While a write is under way, each of its modules holds this file, which no engine can parse.
pub(crate) const JOURNAL: &str = "tf-mod-interrupted.tf";

/// For how many paths the store's answer is remembered.
const RECENT_PATHS: usize = 2048;

/// Cheap to clone. Every path is absolute.
#[derive(Clone)]
pub(crate) struct Workspace {
    base: Arc<Base>,
    /// The last one wins.
    layers: Vec<Arc<Layer>>,
}

/// By repository, the folders of what [`Store::walk`] gives with [`Ignored::Skip`].
pub(crate) type RepositoryFiles = HashMap<Arc<Path>, Vec<Folder>>;

/// A file's text, or why it cannot be read.
type Reading = Result<Arc<str>, Failure>;

struct Base {
    store: Box<dyn Store>,
    /// By the repository's path. A string hashes faster than a path.
    surveys: HashMap<OsString, OnceLock<Survey>>,
    /// The files of the repositories that have been walked, until they are surveyed.
    walked: Mutex<RepositoryFiles>,
    /// What that walk has listed, until it is asked for.
    listed: Mutex<HashMap<OsString, Listing>>,
    texts: Texts,
    listings: Cache<OsString, Result<Arc<Listing>, Failure>>,
    resolved: Cache<OsString, PathBuf>,
}

#[derive(Clone, Default)]
struct Layer {
    /// By folder and name. `None` for a file that is deleted.
    texts: HashMap<PathBuf, BTreeMap<OsString, Option<Arc<str>>>>,
    /// For each folder, those in which an edited file has a path to it.
    named_by: HashMap<PathBuf, BTreeSet<PathBuf>>,
    /// The folders in which an edited file may have an `import` block.
    importing: BTreeSet<PathBuf>,
}

impl Workspace {
    /// `repositories` are the folders within which callers and variables files are sought.
    pub fn new(store: impl Store + 'static, repositories: impl IntoIterator<Item = PathBuf>) -> Self {
        let base = Base {
            store: Box::new(store),
            surveys: repositories.into_iter().map(|root| (root.into(), OnceLock::new())).collect(),
            walked: Mutex::default(),
            listed: Mutex::default(),
            texts: Texts::new(),
            listings: Cache::new(RECENT_PATHS),
            resolved: Cache::new(RECENT_PATHS),
        };
        Workspace { base: Arc::new(base), layers: vec![Arc::default()] }
    }

    /// Spares a second walk of these repositories.
    pub fn with_files(self, mut files: RepositoryFiles) -> Self {
        let listed = |folder: &mut Folder| folder.listing.take().map(|listing| (folder.path.clone().into(), listing));
        *locked(&self.base.listed) = files.values_mut().flatten().filter_map(listed).collect();
        *locked(&self.base.walked) = files;
        self
    }

    /// A copy that takes edits without copying those made so far.
    pub fn fork(&self) -> Self {
        let mut fork = self.clone();
        fork.layers.push(Arc::default());
        fork
    }

    /// Gives a file a new text, or with `None` deletes it.
    pub fn put(&mut self, path: PathBuf, text: Option<Arc<str>>) {
        if let (Some(text), Some(folder), FileKind::Configuration) = (&text, path.parent(), paths::kind(&path)) {
            let layer = self.top_layer();
            for source in local_paths(text) {
                layer.named_by.entry(paths::cleaned(&folder.join(source))).or_default().insert(folder.to_owned());
            }
            layer.importing.extend(notes::may_import(text).then(|| folder.to_owned()));
        }
        self.put_unsurveyed(&path, text);
    }

    /// As [`Workspace::put`], for one who will not ask which modules call another.
    pub fn put_unsurveyed(&mut self, path: &Path, text: Option<Arc<str>>) {
        if let Some((folder, name)) = path.parent().zip(path.file_name()) {
            self.top_layer().texts.entry(folder.to_owned()).or_default().insert(name.to_owned(), text);
        }
    }

    fn top_layer(&mut self) -> &mut Layer {
        Arc::make_mut(self.layers.last_mut().expect("a workspace has a layer"))
    }

    /// As [`Workspace::put`], for a file that is parsed already.
    pub fn put_parsed(&mut self, path: PathBuf, file: &File) {
        trees::keep(file);
        self.put(path, Some(file.source.clone()));
    }

    /// The configuration in `folder`. `prefix` is the way there from the module being worked on.
    pub fn module(&self, folder: &Path, prefix: &str) -> Result<Module, Failure> {
        let (mut module, all) = (Module::new(folder), self.configuration(folder)?);
        if all.iter().any(|(name, _)| name.as_str() == JOURNAL) {
            return Err(Failure::new(
                &folder.join(JOURNAL),
                "an earlier run was interrupted while it wrote this module",
            )
            .help("run again without --dry-run or --check to finish that write"));
        }
        for (own, text) in all {
            let name = if prefix.is_empty() { own.clone() } else { FileName::new(&[prefix, own.as_str()].concat()) };
            module.put(trees::parse(name, text?, || folder.join(own.as_str()))?);
        }
        Ok(module)
    }

    /// The texts of a module's files, for a look that tells which of them need parsing.
    pub fn configuration(&self, folder: &Path) -> Result<Vec<(FileName, Reading)>, Failure> {
        // Listing the folder first makes known whether it has links.
        let (names, kept) = (self.list(folder, FileKind::Configuration)?, self.base.texts.of(folder));
        let layers = Vec::from_iter(self.edited_layers().filter_map(|layer| layer.texts.get(folder)));
        let has_links = self.known_listing(folder).is_none_or(|listing| listing.has_links);
        let with_text = |name: FileName| {
            let may_be_edited = has_links || layers.iter().any(|edited| edited.contains_key(OsStr::new(name.as_str())));
            let known = kept.get(name.as_str()).filter(|_| !may_be_edited).cloned();
            let text = known.map_or_else(|| self.preview(&paths::inside(folder, name.as_str())), Ok);
            (name, text)
        };
        Ok(names.into_iter().map(with_text).collect())
    }

    /// Frees the texts of a module that is done with, unless others may still look into it. The next
    /// survey then finds memory that is in use already.
    pub fn release(&self, folder: &Path) {
        let surveyed = self.repository(folder).and_then(|root| self.base.surveys[root.as_os_str()].get());
        if surveyed.is_some_and(|survey| survey.possible_callers(folder).next().is_none()) {
            self.base.texts.release(folder);
        }
    }

    /// The files of one kind in a folder, in name order, whether or not git ignores them.
    pub fn list(&self, folder: &Path, kind: FileKind) -> Result<Vec<FileName>, Failure> {
        let stored = remembered(&self.base.listings, folder, || {
            let listed = locked(&self.base.listed).remove(folder.as_os_str());
            let list = || self.base.store.list(folder).map(|files| Listing::new(files, None));
            listed.map_or_else(list, Ok).map(Arc::new)
        });
        let mut names = stored.as_ref().map_or_else(|_| Vec::new(), |all| all.of_kind(kind).cloned().collect());
        for (name, text) in self.layers.iter().filter_map(|layer| layer.texts.get(folder)).flatten() {
            let name = FileName::new(&name.to_string_lossy());
            match (names.binary_search(&name), text) {
                (Err(at), Some(_)) if name.kind() == kind => names.insert(at, name),
                (Ok(at), None) => _ = names.remove(at),
                _ => {}
            }
        }
        match stored {
            Err(failure) if names.is_empty() => Err(failure),
            _ => Ok(names),
        }
    }

    /// `false` if the folder is known to have none of this name, which spares a look at the store.
    pub fn may_have_folder(&self, folder: &Path, name: &str) -> bool {
        self.known_listing(folder).is_none_or(|listing| listing.may_have_folder(name))
            || self.edited_layers().any(|layer| layer.texts.contains_key(&paths::inside(folder, name)))
    }

    fn known_listing(&self, folder: &Path) -> Option<Arc<Listing>> {
        self.base.listings.peek(folder.as_os_str())?.ok()
    }

    /// The file at `path`, which the one who asks calls `name`.
    pub fn parse(&self, path: &Path, name: FileName) -> Result<File, Failure> {
        trees::parse(name, self.preview(path)?, || path.to_owned())
    }

    pub fn read(&self, path: &Path) -> Result<Arc<str>, Failure> {
        self.edited(path).unwrap_or_else(|| self.base.store.read(path))
    }

    /// As [`Workspace::read`], for configuration, which a survey may have read already.
    pub fn preview(&self, path: &Path) -> Result<Arc<str>, Failure> {
        let kept = || self.base.texts.of(path.parent()?).get(path.file_name()?.to_str()?).cloned();
        self.edited(path).or_else(|| kept().map(Ok)).unwrap_or_else(|| self.base.store.read(path))
    }

    /// As [`Workspace::read`], for a search of many files in which few pass the test.
    pub fn read_if(&self, path: &Path, is_regular: bool, test: &dyn Fn(&[u8]) -> bool) -> Option<Arc<str>> {
        match !is_regular || self.layered(path).is_some() {
            true => self.read(path).ok().filter(|text| test(text.as_bytes())),
            false => self.base.store.read_plain(path, test),
        }
    }

    /// The latest first.
    fn edited_layers(&self) -> impl Iterator<Item = &Arc<Layer>> {
        self.layers.iter().rev().filter(|layer| !layer.texts.is_empty())
    }

    fn layered(&self, path: &Path) -> Option<&Option<Arc<str>>> {
        self.edited_layers().find_map(|layer| layer.texts.get(path.parent()?)?.get(path.file_name()?))
    }

    fn edited(&self, path: &Path) -> Option<Result<Arc<str>, Failure>> {
        let find = |path: &Path| self.layered(path);
        let has_edits = self.edited_layers().next().is_some();
        let text = find(path).or_else(|| (has_edits && self.is_link(path)).then(|| find(&self.resolve(path)))?)?;
        Some(text.clone().ok_or_else(|| Failure::new(path, "this file is deleted")))
    }

    pub fn resolve(&self, path: &Path) -> PathBuf {
        remembered(&self.base.resolved, path, || {
            self.as_surveyed(path).unwrap_or_else(|| self.base.store.resolve(path))
        })
    }

    /// The walk follows no link, so a plain file in a folder that it has met needs no resolving.
    fn as_surveyed(&self, path: &Path) -> Option<PathBuf> {
        let (folder, name) = (path.parent()?, paths::name(path));
        let folder = self.base.surveys[self.repository(folder)?.as_os_str()].get()?.modules.get(folder)?;
        let listing = self.known_listing(folder)?;
        (listing.has_file(&name) && !listing.has_links).then(|| paths::inside(folder, name.as_str()))
    }

    pub fn is_link(&self, path: &Path) -> bool {
        let listing = path.parent().and_then(|folder| self.known_listing(folder));
        listing.is_none_or(|listing| listing.has_links) && self.base.store.is_link(path)
    }

    /// `false` if that is not known without a look at the store.
    pub fn is_regular(&self, path: &Path) -> bool {
        let is_surveyed = |survey: &Survey| survey.home(path) == path.parent() && survey.is_regular(path);
        self.surveys(path).next().is_some_and(is_surveyed) && !self.is_link(path)
    }

    /// Whether no file lies at the path or below it.
    pub fn is_vacant(&self, path: &Path) -> bool {
        let mut edited_folders = self.layers.iter().flat_map(|layer| layer.texts.keys());
        self.layered(path).is_none()
            && !edited_folders.any(|folder| folder.starts_with(path))
            && path.ancestors().all(|part| self.read(part).is_err())
            && self.base.store.walk(path, Ignored::Include).is_empty()
    }

    /// The innermost repository that holds the path.
    pub fn repository<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        path.ancestors().find(|folder| self.base.surveys.contains_key(folder.as_os_str()))
    }

    /// The surveys of the repositories that hold the path, innermost first.
    pub fn surveys<'w>(&'w self, path: &'w Path) -> impl Iterator<Item = &'w Survey> {
        path.ancestors().filter_map(|root| {
            let Base { store, surveys, walked, texts, .. } = &*self.base;
            Some(surveys.get(root.as_os_str())?.get_or_init(|| {
                let walked = locked(walked).remove(root);
                let folders = walked.unwrap_or_else(|| Folder::holding(store.walk(root, Ignored::Skip)));
                Survey::new(root, folders, &**store, texts)
            }))
        })
    }

    /// Every variables file in the repositories that hold the folder, ignored ones too.
    pub fn variable_files(&self, folder: &Path) -> BTreeSet<PathBuf> {
        self.surveys(folder).flat_map(|survey| survey.variable_files(&*self.base.store)).cloned().collect()
    }

    /// The folder that a local `source` in `base` leads to.
    pub fn local_folder(&self, base: &Path, source: &str) -> PathBuf {
        match self.surveys(base).next() {
            Some(survey) => survey.local_folder(base, source, |path| self.resolve(path)),
            None => self.resolve(&base.join(source)),
        }
    }

    /// Every folder whose module calls the one in `folder`, and perhaps some that do not.
    pub fn possible_callers(&self, folder: &Path) -> BTreeSet<PathBuf> {
        let stored = self.surveys(folder).flat_map(|survey| survey.possible_callers(folder));
        let edited = self.layers.iter().filter_map(|layer| layer.named_by.get(folder)).flatten();
        stored.chain(edited.map(PathBuf::as_path)).filter(|caller| *caller != folder).map(Path::to_owned).collect()
    }

    /// `false` if the module in a caller's folder surely has no `import` block.
    pub fn may_import(&self, caller: &Path) -> bool {
        self.surveys(caller).any(|survey| survey.importing.contains(caller))
            || self.layers.iter().any(|layer| layer.importing.contains(caller))
    }

    /// The symbolic links of a repository that lead to a file or a folder.
    pub fn links_to<'s>(&self, survey: &'s Survey, target: &Path) -> impl Iterator<Item = &'s PathBuf> + use<'s> {
        survey.all_links(&*self.base.store).get(target).into_iter().flatten()
    }

    /// The folders that read the file, through a link or as their own.
    pub fn sharers(&self, file: &Path) -> BTreeSet<PathBuf> {
        let links = self.surveys(file).filter_map(|survey| survey.code_links.get(file)).flatten().map(PathBuf::as_path);
        let places = links.chain([file]).filter(|path| paths::kind(path) != FileKind::Template);
        places.filter_map(Path::parent).map(Path::to_owned).collect()
    }
}

/// A panic in one module must not fail the others.
pub(crate) fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

fn remembered<T: Clone>(cache: &Cache<OsString, T>, path: &Path, ask: impl FnOnce() -> T) -> T {
    cache.get(path.as_os_str()).unwrap_or_else(|| {
        let answer = ask();
        cache.insert(path.into(), answer.clone());
        answer
    })
}
