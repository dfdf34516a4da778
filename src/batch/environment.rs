//! Answers a codemod's questions about the world outside its module.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::discover::{self, Target};
use super::disk::{self, Disk};
use super::survey::Survey;
use super::{Failure, Step};
use crate::index::{Address, Callee, Declaration, Neighbours, Repository, Surroundings, TestFile, is_local_source};
use crate::rewrite::{Callers, Environment, Needs};
use crate::syntax::{Caller, FileKind, FileName, Module};

/// One repository, as the changes planned so far leave it.
pub(super) struct Checkout<'a> {
    pub root: &'a Path,
    pub disk: &'a Disk,
    pub survey: &'a OnceLock<Survey>,
}

impl Checkout<'_> {
    pub fn survey(&self) -> &Survey {
        self.survey.get_or_init(|| Survey::new(self.root, self.disk))
    }

    /// The folders that read the file, through a link or as their own.
    pub fn sharers(&self, file: &Path) -> BTreeSet<PathBuf> {
        let links = self.survey().links.get(file).into_iter().flatten().map(PathBuf::as_path);
        let places = links.chain([file]).filter(|path| discover::name(path).kind() != FileKind::Template);
        places.filter_map(Path::parent).map(Path::to_owned).collect()
    }

    fn source_folder(&self, folder: &Path, call: &str, source: &str) -> Option<PathBuf> {
        if is_local_source(source) {
            return self.survey().local_folder(folder, source);
        }
        let manifest: serde_json::Value =
            serde_json::from_str(&disk::read(&folder.join(".terraform/modules/modules.json")).ok()?).ok()?;
        let is_ours = |it: &&serde_json::Value| {
            it["Key"] == call && it["Source"].as_str().is_some_and(|it| it.contains(source.trim_start_matches("git::")))
        };
        self.survey().local_folder(folder, manifest["Modules"].as_array()?.iter().find(is_ours)?["Dir"].as_str()?)
    }

    fn add_variable_files(&self, module: &mut Module, folder: &Path, prefix: &str) -> Result<(), Failure> {
        let own = self.disk.list(folder, FileKind::Variables)?.into_iter().map(|name| folder.join(name.as_str()));
        let below = self.survey().variable_files.get(folder).into_iter().flatten().cloned();
        for path in own.chain(below) {
            module
                .put(self.disk.parse(&path, FileName::new(&format!("{prefix}{}", discover::relative(&path, folder))))?);
        }
        Ok(())
    }

    /// The test files that the engines run for a module unasked, each with its name there.
    fn own_tests(&self, folder: &Path) -> Vec<FileName> {
        let within = |prefix: &'static str| {
            let names = self.disk.list(&folder.join(prefix), FileKind::Test).unwrap_or_default();
            names.into_iter().map(move |name| FileName::new(&format!("{prefix}{name}")))
        };
        within("").chain(within("tests/")).collect()
    }
}

impl Repository for Checkout<'_> {
    fn load(&self, folder: &Path) -> Option<Module> {
        self.disk.module(folder, "").ok()
    }

    fn resolve(&self, folder: &Path, call: &Declaration) -> Option<PathBuf> {
        self.source_folder(folder, call.address.name, &call.source()?)
    }

    fn possible_callers(&self, folder: &Path) -> Vec<PathBuf> {
        self.survey().named_by.get(folder).into_iter().flatten().cloned().collect()
    }

    fn tests(&self, folder: &Path) -> Vec<TestFile> {
        let own = self.own_tests(folder).into_iter().map(|name| folder.join(name.as_str()));
        let paths: BTreeSet<_> = self.survey().tests.get(folder).into_iter().flatten().cloned().chain(own).collect();
        paths.into_iter().filter_map(|path| Some(TestFile { text: self.disk.read(&path).ok()?, path })).collect()
    }
}

pub(super) struct ModuleEnvironment<'a> {
    pub target: &'a Target,
    step: &'a Step,
    current: &'a Path,
    neighbours: &'a Neighbours<Checkout<'a>>,
    /// Whether files that other modules share may be edited, on the understanding that the caller
    /// checks that they all agree.
    may_edit_shared: bool,
    path: String,
    surroundings: OnceCell<Arc<Surroundings>>,
    /// Set once an answer rests on the exact state of another module, which this run may change.
    pub is_entangled: Cell<bool>,
    /// Set once an edit is refused that the modules which share a file might agree on.
    pub has_met_shared: Cell<bool>,
    /// The addresses of the blocks whose rewrite the user said no to.
    pub refused: RefCell<Vec<String>>,
}

impl<'a> ModuleEnvironment<'a> {
    pub fn new(
        target: &'a Target,
        step: &'a Step,
        current: &'a Path,
        neighbours: &'a Neighbours<Checkout<'a>>,
        may_edit_shared: bool,
    ) -> Self {
        let path = discover::shown(&target.folder, current);
        ModuleEnvironment {
            target,
            step,
            current,
            neighbours,
            may_edit_shared,
            path,
            surroundings: OnceCell::new(),
            is_entangled: Cell::new(false),
            has_met_shared: Cell::new(false),
            refused: RefCell::default(),
        }
    }

    pub fn covers(&self, path: &Path) -> bool {
        self.step.excludes.cover(path, [self.current, &self.target.root, &self.target.repository])
    }

    /// Adds the files around the module that a codemod needs.
    pub fn supply(&self, module: &mut Module, needs: &Needs) -> Result<(), Failure> {
        let (folder, checkout) = (&self.target.folder, &self.neighbours.repository);
        let tests = if needs.tests { checkout.own_tests(folder) } else { Vec::new() };
        for name in tests.into_iter().filter(|name| !name.is_json()) {
            module.put(checkout.disk.parse(&folder.join(name.as_str()), name)?);
        }
        if needs.variable_files {
            checkout.add_variable_files(module, folder, "")?;
        }
        let is_beside = |file: &&PathBuf| folder.parent().is_some_and(|parent| file.starts_with(parent));
        let loose = needs
            .loose_variable_files
            .then(|| checkout.survey().loose_variable_files.iter().filter(is_beside).cloned());
        let further = needs
            .files
            .iter()
            .map(|path| self.locate(path))
            .chain(loose.into_iter().flatten())
            .filter_map(|path| Some((self.name_of(&path)?, path)));
        for (name, path) in further.filter(|(name, _)| name.kind() != FileKind::Configuration) {
            match checkout.disk.parse(&path, name.clone()) {
                Ok(file) => module.put(file),
                Err(failure) if name.kind() == FileKind::Variables && path.exists() => return Err(failure),
                Err(_) => {}
            }
        }
        let is_needed = |caller: &Path| match needs.callers {
            Callers::None => false,
            Callers::ToRead | Callers::ToEdit => true,
            Callers::Importing => {
                self.surroundings().claims.iter().any(|it| it.kind == "import" && it.site.path.parent() == Some(caller))
            }
        };
        let callers = (needs.callers != Callers::None).then(|| &self.surroundings().callers);
        for (caller, routes) in callers.into_iter().flatten().filter(|(caller, _)| is_needed(caller)) {
            self.is_entangled.set(needs.callers != Callers::ToRead);
            let prefix = format!("{}/", discover::relative(caller, folder));
            let mut calling = checkout.disk.module(caller, &prefix)?;
            if needs.variable_files {
                checkout.add_variable_files(&mut calling, caller, &prefix)?;
            }
            module.callers.push(Caller { module: calling, routes: routes.clone() });
        }
        Ok(())
    }

    /// The file's path with no `..` in it. A link to a file stays the link.
    pub fn locate(&self, name: &str) -> PathBuf {
        let name = FileName::new(&name.replace(std::path::MAIN_SEPARATOR, "/"));
        let folder = if name.folder().is_empty() {
            self.target.folder.clone()
        } else {
            disk::real(&self.target.folder.join(name.folder()))
        };
        folder.join(name.base())
    }
}

impl Environment for ModuleEnvironment<'_> {
    fn path(&self) -> &str {
        &self.path
    }

    fn name_of(&self, path: &Path) -> Option<FileName> {
        Some(FileName::new(&discover::relative(path, &self.target.folder)))
    }

    fn is_chosen(&self, file: &FileName) -> bool {
        self.target.chosen.as_ref().is_none_or(|chosen| chosen.contains(file))
    }

    fn is_wanted(&self, address: Address) -> bool {
        (self.step.only.is_empty() || self.step.only.iter().any(|pattern| pattern.matches(address)))
            && !self.refused.borrow().iter().any(|refused| *refused == address.to_string())
    }

    fn allows_unsafe(&self) -> bool {
        self.step.allows_unsafe
    }

    fn is_excluded(&self, file: &FileName) -> bool {
        self.covers(&self.locate(file.as_str()))
    }

    fn is_shared(&self, file: &FileName) -> bool {
        let path = self.locate(file.as_str());
        let real = if path.is_symlink() { disk::real(&path) } else { path.clone() };
        if !real.starts_with(&self.target.repository) || (real != path && self.covers(&real)) {
            return true;
        }
        let is_shared = self.neighbours.repository.sharers(&real).len() > 1;
        self.has_met_shared.set(self.has_met_shared.get() || is_shared);
        is_shared && !(self.may_edit_shared && file.folder().is_empty())
    }

    fn surroundings(&self) -> &Surroundings {
        self.surroundings.get_or_init(|| self.neighbours.surroundings(&self.target.folder))
    }

    fn callee(&self, call: &Declaration) -> Option<Arc<Callee>> {
        self.neighbours.callee(&self.target.folder, call)
    }

    fn wired_callee(&self, call: &Declaration) -> Option<Arc<Callee>> {
        self.callee(call).inspect(|_| self.is_entangled.set(true))
    }

    fn called_module(&self, call: &str, source: &str) -> Option<Module> {
        let checkout = &self.neighbours.repository;
        checkout.load(&checkout.source_folder(&self.target.folder, call, source)?)
    }
}
