//! Facts about the modules that call a module, and about those that it calls.
//!
//! Facts cross module borders and trees do not: a neighbour is parsed, summed up and dropped.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use foldhash::HashMap;

use super::depth::deeply;
use super::source::Lead;
use super::surroundings::Caller;
use super::{Callee, Declaration, Graph, Index, Inheritance, Kind, Surroundings, source};
use crate::syntax::{FileKind, FileName, Importer, Module};
use crate::workspace::{Failure, Workspace, has_computed_source, local_paths, locked, may_have_block, paths};

/// Works the facts out on demand and remembers them.
pub(crate) struct Neighbours {
    workspace: Workspace,
    surroundings: Memo<Surroundings>,
    /// For each caller, what it adds to the surroundings of each module that it calls.
    calls: Memo<HashMap<PathBuf, Surroundings>>,
    callees: Memo<Option<Arc<Callee>>>,
    imported_into: Memo<bool>,
    creating_last: Memo<bool>,
    /// For each Terragrunt unit, where its module is. No rewrite changes that.
    units: Memo<Option<Lead>>,
}

/// By path. A string hashes faster than a path.
type Memo<T> = Mutex<HashMap<OsString, Arc<T>>>;

/// `visiting` guards against modules that call each other, which no engine accepts.
fn remembered<T: Default>(
    memo: &Memo<T>,
    folder: &Path,
    visiting: &[&Path],
    work: impl FnOnce(&[&Path]) -> T,
) -> Arc<T> {
    if visiting.iter().any(|visited| visited.as_os_str() == folder.as_os_str()) {
        return Arc::default();
    }
    let known = locked(memo).get(folder.as_os_str()).cloned();
    known.unwrap_or_else(|| {
        let facts = Arc::new(deeply(|| work(&[visiting, &[folder]].concat())));
        locked(memo).insert(folder.into(), facts.clone());
        facts
    })
}

impl Neighbours {
    pub fn new(workspace: &Workspace) -> Self {
        let (surroundings, calls, callees, imported_into, creating_last, units) = Default::default();
        Neighbours { workspace: workspace.clone(), surroundings, calls, callees, imported_into, creating_last, units }
    }

    fn load(&self, folder: &Path) -> Option<Module> {
        self.workspace.module(folder, "").ok().filter(|module| module.files().next().is_some())
    }

    /// Adds the files outside a module's configuration that refer to its objects: its tests, and the
    /// files of its callers that import into it.
    pub fn add_referrers(&self, module: &mut Module) -> Result<(), Failure> {
        let folder = module.folder.clone();
        let parse = |path: &Path| self.workspace.parse(path, FileName::new(&paths::relative(path, &folder)));
        for path in self.own_companions(&folder).iter().filter(|path| !paths::name(path).is_json()) {
            module.put(parse(path)?);
        }
        if !self.may_be_imported_into(&folder, &[]) {
            return Ok(());
        }
        let surroundings = self.surroundings(&folder);
        let imports = surroundings.claims.iter().filter(|claim| claim.kind == "import");
        for (path, route) in imports.map(|claim| (&claim.site.path, &claim.route)).collect::<BTreeSet<_>>() {
            module.importers.push(Importer { file: parse(path)?, route: route.clone() });
        }
        Ok(())
    }

    /// A look that parses no caller.
    fn may_be_imported_into(&self, folder: &Path, visiting: &[&Path]) -> bool {
        *remembered(&self.imported_into, folder, visiting, |visiting| {
            let imports =
                |caller: &PathBuf| self.workspace.may_import(caller) || self.may_be_imported_into(caller, visiting);
            self.workspace.possible_callers(folder).iter().any(imports)
        })
    }

    /// The files that the engines read as a module's tests and queries unasked.
    fn own_companions(&self, folder: &Path) -> Vec<PathBuf> {
        let surveyed = self.workspace.surveys(folder).next().filter(|survey| survey.tests.contains_key(folder));
        let mocks = surveyed.into_iter().flat_map(|survey| {
            let is_own_mock =
                |path: &&PathBuf| paths::kind(path) == FileKind::Mock && survey.home(path) == Some(folder);
            survey.tests[folder].iter().filter(is_own_mock).cloned().collect::<Vec<_>>()
        });
        let tests = self.workspace.may_have_folder(folder, "tests").then(|| folder.join("tests"));
        let places =
            [(Some(folder), FileKind::Test), (tests.as_deref(), FileKind::Test), (Some(folder), FileKind::Query)];
        let listed = places.into_iter().filter_map(|(place, kind)| Some((place?, kind))).flat_map(|(place, kind)| {
            self.workspace.list(place, kind).unwrap_or_default().into_iter().map(|name| place.join(name.as_str()))
        });
        listed.chain(mocks).collect()
    }

    /// The test, mock and query files that may be about the module itself.
    pub fn tests(&self, folder: &Path) -> BTreeSet<PathBuf> {
        let surveyed = self.workspace.surveys(folder).filter_map(|survey| survey.tests.get(folder)).flatten();
        surveyed.cloned().chain(self.own_companions(folder)).collect()
    }

    /// What a caller must know of the module in this folder.
    pub fn of_folder(&self, folder: &Path) -> Option<Arc<Callee>> {
        self.facts(folder, &[])
    }

    pub fn declares_variable(&self, folder: &Path, name: &str) -> bool {
        self.of_folder(folder).is_some_and(|facts| facts.variables.contains(name))
    }

    /// Frees what is remembered. It would be worked out again if it were needed.
    pub fn forget(&self) {
        std::mem::take(&mut *locked(&self.surroundings));
        std::mem::take(&mut *locked(&self.calls));
        std::mem::take(&mut *locked(&self.callees));
        std::mem::take(&mut *locked(&self.imported_into));
        std::mem::take(&mut *locked(&self.creating_last));
        std::mem::take(&mut *locked(&self.units));
    }

    pub fn callee(&self, folder: &Path, call: &Declaration) -> Option<Arc<Callee>> {
        self.callee_below(folder, call, &[])
    }

    /// As [`Neighbours::callee`], and `None` where a look at the text shows that no resource in the
    /// module has `create_before_destroy`, which spares parsing it.
    pub fn callee_that_creates_first(&self, caller: &Path, call: &Declaration) -> Option<Arc<Callee>> {
        let folder = source::called_folder(&self.workspace, caller, call)?;
        (!self.never_creates_first(&folder, &[])).then(|| self.of_folder(&folder))?
    }

    /// Folders whose paths lead in a circle are not ruled out.
    fn never_creates_first(&self, folder: &Path, visiting: &[&Path]) -> bool {
        *remembered(&self.creating_last, folder, visiting, |visiting| {
            let is_free =
                |source: &str| self.never_creates_first(&self.workspace.local_folder(folder, source), visiting);
            let are_calls_free = |text: &str| {
                !has_computed_source(text)
                    && source::manifest(&self.workspace, folder).is_none()
                    && local_paths(text).all(is_free)
            };
            let says_none = |text: Arc<str>| {
                !text.contains("create_before_destroy") && (!may_have_block(&text, "module") || are_calls_free(&text))
            };
            let all = self.workspace.configuration(folder).unwrap_or_default();
            all.into_iter().all(|(name, text)| !name.is_json() && text.map_or(true, says_none))
        })
    }

    /// Whether the Terragrunt unit with this file may run the module in `folder`. `lead` finds out
    /// where its module is, if it can.
    pub(super) fn may_run(&self, unit: &Path, folder: &Path, lead: impl FnOnce() -> Option<Lead>) -> bool {
        (*remembered(&self.units, unit, &[], |_| lead())).as_ref().is_none_or(|lead| lead.may_reach(folder))
    }

    pub fn surroundings(&self, folder: &Path) -> Arc<Surroundings> {
        self.surroundings_above(folder, &[])
    }

    fn callee_below(&self, caller: &Path, call: &Declaration, visiting: &[&Path]) -> Option<Arc<Callee>> {
        self.facts(&source::called_folder(&self.workspace, caller, call)?, visiting)
    }

    fn facts(&self, folder: &Path, visiting: &[&Path]) -> Option<Arc<Callee>> {
        let facts = remembered(&self.callees, folder, visiting, |visiting| {
            let module = self.load(folder)?;
            let callees = |call: &Declaration| self.callee_below(folder, call, visiting);
            Some(Arc::new(Callee::new(&Index::new(&module), &callees)))
        });
        (*facts).clone()
    }

    fn surroundings_above(&self, folder: &Path, visiting: &[&Path]) -> Arc<Surroundings> {
        remembered(&self.surroundings, folder, visiting, |visiting| {
            let mut facts = Surroundings { tests: self.tests(folder), ..Surroundings::default() };
            for caller in self.workspace.possible_callers(folder) {
                self.calls_of(&caller, visiting).get(folder).into_iter().for_each(|more| facts.extend(more));
            }
            facts
        })
    }

    fn calls_of(&self, folder: &Path, visiting: &[&Path]) -> Arc<HashMap<PathBuf, Surroundings>> {
        remembered(&self.calls, folder, visiting, |_| {
            let (above, module) = (self.surroundings_above(folder, visiting), self.load(folder).unwrap_or_default());
            let index = Index::new(&module);
            let (graph, outputs) = (above.graph(&index), above.outputs_created_first.iter().map(String::as_str));
            let inheritance =
                Inheritance::new(&index, &graph, outputs, &|call| self.callee_that_creates_first(folder, call));
            self.sum_up(&Caller::new(&index, &graph, &inheritance, &above))
        })
    }

    /// Sums up a caller while it is parsed and indexed anyway. It must be as this workspace has it.
    pub fn learn_from<'a>(&self, index: &Index<'a>, graph: &Graph<'a>, inheritance: &Inheritance<'a>) {
        let (folder, above) = (&index.module.folder, self.surroundings(&index.module.folder));
        remembered(&self.calls, folder, &[], |_| self.sum_up(&Caller::new(index, graph, inheritance, &above)));
    }

    fn sum_up(&self, caller: &Caller) -> HashMap<PathBuf, Surroundings> {
        let mut called = HashMap::<_, Surroundings>::default();
        for call in caller.index.declared(Kind::Module) {
            if let Some(callee) = source::called_folder(&self.workspace, caller.folder, call) {
                called.entry(callee).or_default().extend(&caller.surroundings_of(call));
            }
        }
        called
    }
}
