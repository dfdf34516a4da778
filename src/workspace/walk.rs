//! Finds the files below a folder. Each folder is listed once, and that listing also tells whether
//! it is a repository, whether it has a `.gitignore` and which files a module there is made of.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::FileType;
use std::io;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use rayon::{Scope, ThreadPoolBuilder};

use super::gitignore::Rules;
use super::listing::Listing;
use super::store::Ignored;
use super::{disk, locked, paths, survey};
use crate::syntax::FileKind;

/// Workflows and their settings live under these names.
const HIDDEN: [&str; 8] = [".env", ".envrc", ".github", ".gitlab", ".gitlab-ci.yml", ".circleci", ".buildkite", ".ci"];

/// Whether a walk takes in a file or a folder of this name.
pub(super) fn is_walked(name: &str, ignored: Ignored) -> bool {
    match ignored {
        Ignored::Skip => !name.starts_with('.') || HIDDEN.contains(&name),
        Ignored::Include => !matches!(name, ".git" | ".terraform" | ".terragrunt-cache" | "node_modules"),
    }
}

/// What one walk finds, in no order. It follows no link.
#[derive(Default)]
pub(crate) struct Walked {
    /// Those in which it has met a file.
    pub folders: Vec<Folder>,
    pub errors: BTreeSet<String>,
}

#[derive(Default)]
pub(crate) struct Folder {
    pub path: PathBuf,
    /// The innermost git repository that the walk has entered on its way here.
    pub repository: Option<Arc<Path>>,
    /// Whether the search for modules takes it as one.
    pub is_module: bool,
    /// Whether it is known to hold no pipe and no device, which a reading would drain.
    pub(super) is_ordinary: bool,
    /// For a module, all that it holds.
    pub(super) listing: Option<Listing>,
    /// Each with whether it is a link.
    pub(super) names: Vec<(OsString, bool)>,
}

impl Folder {
    /// The inverse of [`Walked::into_files`], as far as a survey needs it.
    pub(super) fn holding(files: Vec<(PathBuf, bool)>) -> Vec<Folder> {
        let mut by_folder = HashMap::<_, Vec<_>>::default();
        for (path, is_link) in &files {
            let Some((folder, name)) = path.parent().zip(path.file_name()) else { continue };
            by_folder.entry(folder.as_os_str()).or_default().push((name.to_owned(), *is_link));
        }
        let folder = |(path, names)| Folder { path: PathBuf::from(path), names, ..Folder::default() };
        by_folder.into_iter().map(folder).collect()
    }

    /// Each with whether it is a link.
    fn into_files(self) -> impl Iterator<Item = (PathBuf, bool)> {
        self.names.into_iter().map(move |(name, is_link)| (paths::inside(&self.path, name), is_link))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Walk {
    /// Decides by name, as in [`is_walked`].
    pub names: Ignored,
    pub honours_gitignore: bool,
    /// The search for modules goes on into other repositories, and keeps the listing of each module.
    pub seeks_modules: bool,
}

impl Walked {
    /// Meets what a survey needs of `Store::walk` with [`Ignored::Skip`], and goes on into other repositories.
    pub fn from(root: &Path) -> Self {
        Walk { names: Ignored::Skip, honours_gitignore: true, seeks_modules: true }.from(root)
    }

    pub(super) fn into_files(self) -> impl Iterator<Item = (PathBuf, bool)> {
        self.folders.into_iter().flat_map(Folder::into_files)
    }
}

impl Walk {
    /// On rayon's threads.
    pub fn from(self, root: &Path) -> Walked {
        let walker = Walker { walk: self, root, found: Mutex::default() };
        let rules = self.honours_gitignore.then(|| Rules::above(root));
        rayon::scope(|scope| walker.enter(scope, root.to_owned(), rules, None));
        walker.found.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// On threads of its own: while one of rayon's waits, it may take up a module that waits for this walk.
    pub fn on_own_threads(self, root: &Path) -> Walked {
        match ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).build() {
            Ok(pool) => std::thread::scope(|threads| threads.spawn(|| pool.install(|| self.from(root))).join())
                .unwrap_or_else(|panic| resume_unwind(panic)),
            Err(error) => Walked { errors: [format!("{}: {error}", root.display())].into(), ..Walked::default() },
        }
    }
}

struct Walker<'w> {
    walk: Walk,
    root: &'w Path,
    found: Mutex<Walked>,
}

impl Walker<'_> {
    fn enter<'s>(&'s self, scope: &Scope<'s>, path: PathBuf, rules: Option<Rules>, repository: Option<Arc<Path>>) {
        let entries = match disk::entries(&path) {
            Ok(entries) => entries,
            Err(error) => return self.fail(&path, &error),
        };
        let has = |sought: &str| entries.iter().any(|(name, _)| name == sought);
        let is_git_root = has(".git") && paths::is_git_root(&path);
        if is_git_root && !self.walk.seeks_modules && path != self.root {
            return;
        }
        let repository = if is_git_root { Some(path.as_path().into()) } else { repository };
        let rules = rules.map(|rules| rules.inside(&path, is_git_root, has(".gitignore")));
        let is_met = |name: &OsString, kind: &FileType| {
            is_walked(&name.to_string_lossy(), self.walk.names)
                && (!self.walk.seeks_modules || !kind.is_file() || survey::has_use_for(name))
                && !rules.as_ref().is_some_and(|rules| rules.ignore(&paths::inside(&path, name), kind.is_dir()))
        };
        let mut names = Vec::new();
        for (name, kind) in entries.iter().filter(|(name, kind)| is_met(name, kind)) {
            if kind.is_dir() {
                let (below, rules, repository) = (paths::inside(&path, name), rules.clone(), repository.clone());
                scope.spawn(move |scope| self.enter(scope, below, rules, repository));
            } else {
                names.push((name.clone(), kind.is_symlink()));
            }
        }
        let is_module = self.walk.seeks_modules
            && names.iter().any(|(name, _)| FileKind::of(&name.to_string_lossy()) == FileKind::Configuration)
            && !self.is_hidden(&path);
        let is_ordinary = entries.iter().all(|(_, kind)| kind.is_file() || kind.is_dir() || kind.is_symlink());
        let files = is_module.then(|| disk::listing(&path, &entries).ok()).flatten();
        let folders = entries.into_iter().filter(|(_, kind)| kind.is_dir()).map(|(name, _)| name);
        let listing = files.map(|files| Listing::new(files, Some(folders.collect())));
        if !names.is_empty() {
            locked(&self.found).folders.push(Folder { path, repository, is_module, is_ordinary, listing, names });
        }
    }

    /// Whether the way there leads through a folder such as `.github`.
    fn is_hidden(&self, folder: &Path) -> bool {
        folder.strip_prefix(self.root).is_ok_and(|way| way.iter().any(|part| part.as_encoded_bytes().starts_with(b".")))
    }

    fn fail(&self, folder: &Path, error: &io::Error) {
        locked(&self.found).errors.insert(format!("{}: {error}", folder.display()));
    }
}
