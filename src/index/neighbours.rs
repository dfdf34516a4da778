//! Facts about the modules that call a module, and about those that it calls.
//!
//! Facts cross module borders and trees do not: a neighbour is parsed, summed up and dropped.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use super::surroundings::Caller;
use super::{Callee, Declaration, Index, Inheritance, Kind, Surroundings, TestFile};
use crate::syntax::Module;

/// The modules around the one being rewritten. A module is known by its folder.
pub(crate) trait Repository {
    /// `None` if the module cannot be read.
    fn load(&self, folder: &Path) -> Option<Module>;
    /// The folder of the module that a call in `folder` names: a local one, or one that `init` has
    /// downloaded.
    fn resolve(&self, folder: &Path, call: &Declaration) -> Option<PathBuf>;
    /// Every module that calls this one, and perhaps some that do not.
    fn possible_callers(&self, folder: &Path) -> Vec<PathBuf>;
    /// The test files that may run this module.
    fn tests(&self, folder: &Path) -> Vec<TestFile>;
}

/// Works the facts out on demand and remembers them.
pub(crate) struct Neighbours<R> {
    pub repository: R,
    surroundings: Memo<Surroundings>,
    /// For each caller, what it adds to the surroundings of each module that it calls.
    calls: Memo<HashMap<PathBuf, Surroundings>>,
    callees: Memo<Option<Arc<Callee>>>,
}

type Memo<T> = Mutex<HashMap<PathBuf, Arc<T>>>;

fn locked<T>(memo: &Mutex<T>) -> MutexGuard<'_, T> {
    memo.lock().expect("nothing panics while it holds the lock")
}

/// `visiting` guards against modules that call each other, which no engine accepts.
fn remembered<T: Default>(
    memo: &Memo<T>,
    folder: &Path,
    visiting: &[&Path],
    work: impl FnOnce(&[&Path]) -> T,
) -> Arc<T> {
    if visiting.contains(&folder) {
        return Arc::default();
    }
    let known = locked(memo).get(folder).cloned();
    known.unwrap_or_else(|| {
        let facts = Arc::new(work(&[visiting, &[folder]].concat()));
        locked(memo).insert(folder.to_owned(), facts.clone());
        facts
    })
}

impl<R: Repository> Neighbours<R> {
    pub fn new(repository: R) -> Self {
        Neighbours { repository, surroundings: Memo::default(), calls: Memo::default(), callees: Memo::default() }
    }

    /// Frees what is remembered. It would be worked out again if it were needed.
    pub fn forget(&self) {
        std::mem::take(&mut *locked(&self.surroundings));
        std::mem::take(&mut *locked(&self.calls));
        std::mem::take(&mut *locked(&self.callees));
    }

    pub fn callee(&self, folder: &Path, call: &Declaration) -> Option<Arc<Callee>> {
        self.callee_below(folder, call, &[])
    }

    pub fn surroundings(&self, folder: &Path) -> Arc<Surroundings> {
        self.surroundings_above(folder, &[])
    }

    fn callee_below(&self, caller: &Path, call: &Declaration, visiting: &[&Path]) -> Option<Arc<Callee>> {
        let folder = self.repository.resolve(caller, call)?;
        let facts = remembered(&self.callees, &folder, visiting, |visiting| {
            let module = self.repository.load(&folder)?;
            let callees = |call: &Declaration| self.callee_below(&folder, call, visiting);
            Some(Arc::new(Callee::new(&folder, &Index::new(&module), &callees)))
        });
        (*facts).clone()
    }

    fn surroundings_above(&self, folder: &Path, visiting: &[&Path]) -> Arc<Surroundings> {
        remembered(&self.surroundings, folder, visiting, |visiting| {
            let tests = self.repository.tests(folder);
            let mut facts = Surroundings { direct_tests: tests.len(), tests, ..Surroundings::default() };
            for caller in self.repository.possible_callers(folder) {
                self.calls_of(&caller, visiting).get(folder).into_iter().for_each(|more| facts.extend(more));
            }
            facts
        })
    }

    fn calls_of(&self, folder: &Path, visiting: &[&Path]) -> Arc<HashMap<PathBuf, Surroundings>> {
        remembered(&self.calls, folder, visiting, |_| {
            let (above, module) =
                (self.surroundings_above(folder, visiting), self.repository.load(folder).unwrap_or_default());
            let index = Index::new(&module);
            let (graph, outputs) = (above.graph(&index), above.outputs_created_first.iter().map(String::as_str));
            let inheritance = Inheritance::new(&index, &graph, outputs, &|call| self.callee(folder, call));
            let caller = Caller { folder, index: &index, graph: &graph, inheritance: &inheritance, above: &above };
            let mut called = HashMap::<_, Surroundings>::new();
            for call in index.declared(Kind::Module) {
                if let Some(callee) = self.repository.resolve(folder, call) {
                    called.entry(callee).or_default().extend(&caller.surroundings_of(call));
                }
            }
            called
        })
    }
}
