//! What a configuration declares, what refers to what, who calls a module and what sets its
//! variables. Knows nothing of values or of rewrites.

mod address;
mod callee;
mod callee_summary;
mod dependents;
mod depth;
mod exception;
mod graph;
mod grouped;
mod index;
mod inheritance;
mod moves;
mod neighbours;
mod orchestration;
mod output_flow;
mod output_reads;
pub(crate) mod providers;
mod references;
mod repetition;
mod required;
mod scripts;
mod secrets;
mod sensitivity;
mod sharing;
mod shell;
mod site;
mod source;
mod state;
mod surroundings;
mod test_files;
mod unit;
mod user_search;
mod users;
mod version;

pub(crate) use address::{Address, Call, Key, Kind, Target};
pub(crate) use callee::{Callee, Callees};
pub(crate) use depth::deeply;
pub(crate) use exception::{Exception, Exceptions, Leeway};
pub(crate) use graph::Graph;
pub(crate) use index::{Declaration, IMPURE_FUNCTIONS, Index, Indexed, Statement, WHOLE_CALL, may_be_impure};
pub(crate) use inheritance::{Inheritance, Inherits};
pub(crate) use moves::Moves;
pub(crate) use neighbours::Neighbours;
pub(crate) use output_reads::OutputReads;
pub(crate) use references::{IN_IMPORT, Reference, Usage};
pub(crate) use repetition::{Collection, Guard, Repetition};
pub(crate) use required::RequiredProvider;
pub(crate) use secrets::Secrets;
pub(crate) use shell::Shell;
pub(crate) use site::Site;
pub(crate) use state::State;
pub(crate) use surroundings::{EVERY_OUTPUT, Surroundings};
pub(crate) use test_files::TestFile;
pub(crate) use users::{Assignments, Setter, User, Users, Way};
pub(crate) use version::{Requirement, Version, pin_as_minimum};

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use typed_arena::Arena;

use crate::syntax::{File, FileName, Module};
use crate::workspace::{Failure, Workspace, paths};

/// One module at the centre, and the rest of a workspace as it is seen from there. Other modules
/// and files are read when they are first asked for, and stay as long as this does.
pub(crate) struct Model<'a> {
    pub workspace: &'a Workspace,
    pub neighbours: &'a Neighbours,
    pub shell: &'a Shell,
    home: &'a Module,
    surroundings: OnceCell<Arc<Surroundings>>,
    indexes: RefCell<HashMap<PathBuf, Option<&'a Index<'a>>>>,
    users: RefCell<HashMap<PathBuf, &'a Users<'a>>>,
    reads: RefCell<Reads>,
    kept: Kept<'a>,
}

/// What an answer rests on besides the module's own configuration and the facts that no rewrite
/// of a neighbour can falsify.
#[derive(Clone, Default)]
pub(crate) struct Reads {
    /// The folders whose exact text mattered.
    pub folders: BTreeSet<PathBuf>,
    /// The called modules of which only the wiring mattered, as they were then.
    pub wired: BTreeMap<PathBuf, Arc<Callee>>,
    /// A file that the engines would read for the module, and that could not be.
    pub failure: Option<Failure>,
}

impl Reads {
    pub fn extend(&mut self, more: Reads) {
        self.folders.extend(more.folders);
        self.wired.extend(more.wired);
    }

    pub fn all_folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.folders.iter().chain(self.wired.keys())
    }
}

#[derive(Default)]
struct Kept<'a> {
    files: Arena<File>,
    modules: Arena<Module>,
    indexes: Arena<Index<'a>>,
    users: Arena<Users<'a>>,
}

impl<'a> Model<'a> {
    /// `home` is a module of `workspace`. `neighbours` may be those of an earlier state of it, as
    /// long as they are asked only about modules that are unchanged.
    pub fn new(workspace: &'a Workspace, neighbours: &'a Neighbours, shell: &'a Shell, home: &'a Module) -> Self {
        let (surroundings, indexes, users, reads, kept) = Default::default();
        Model { workspace, neighbours, shell, home, surroundings, indexes, users, reads, kept }
    }

    /// Spares the work of indexing the home module, for whoever has done so.
    pub fn with_home(self, index: Option<&'a Index<'a>>) -> Self {
        self.indexes.borrow_mut().extend(index.map(|index| (self.folder().to_owned(), Some(index))));
        self
    }

    pub fn folder(&self) -> &'a Path {
        &self.home.folder
    }

    /// The module at the centre.
    pub fn home(&'a self) -> &'a Index<'a> {
        self.index(self.folder()).expect("the home module has been read")
    }

    /// `None` if the folder holds no module that can be read.
    pub fn index(&'a self, folder: &Path) -> Option<&'a Index<'a>> {
        if let Some(known) = self.indexes.borrow().get(folder) {
            return *known;
        }
        let module = if folder == self.folder() {
            Some(self.home)
        } else {
            self.rely_on(folder);
            let module = self.workspace.module(folder, &format!("{}/", paths::relative(folder, self.folder())));
            module.ok().filter(|module| module.files().next().is_some()).map(|module| &*self.kept.modules.alloc(module))
        };
        let index = module.map(|module| &*self.kept.indexes.alloc(Index::new(module)));
        self.indexes.borrow_mut().insert(folder.to_owned(), index);
        index
    }

    /// Any file, by its path from the home module or by its whole path.
    pub fn file(&'a self, path: impl AsRef<Path>) -> Result<&'a File, Failure> {
        let own = path.as_ref().to_str().and_then(|name| self.home.file(&FileName::new(name)));
        if let Some(own) = own {
            return Ok(own);
        }
        let path = self.locate(path.as_ref());
        let name = self.name_of(&path);
        match self.home.file(&name) {
            Some(own) => Ok(own),
            None => Ok(self.keep(self.workspace.parse(&path, name)?)),
        }
    }

    /// Lets a file that was made on the way live as long as those that were read.
    pub fn keep(&'a self, file: File) -> &'a File {
        self.kept.files.alloc(file)
    }

    /// A file that has `locals` of its own, as Terragrunt's do, as if it were a module.
    fn index_of_file(&'a self, file: &File) -> &'a Index<'a> {
        let path = self.locate(file.name.as_str().as_ref());
        let module = self.kept.modules.alloc(Module::of_file(path.parent().unwrap_or(&path), file.clone()));
        self.kept.indexes.alloc(Index::new(module))
    }

    /// The whole path of a file, with no `..` in it. A link to a file stays the link.
    pub fn locate(&self, path: &Path) -> PathBuf {
        locate(self.workspace, self.folder(), path)
    }

    /// What the home module calls the file at this whole path.
    pub fn name_of(&self, path: &Path) -> FileName {
        FileName::new(&paths::relative(path, self.folder()))
    }

    /// What the callers of the home module do with it.
    pub fn surroundings(&self) -> &Surroundings {
        self.surroundings.get_or_init(|| self.neighbours.surroundings(self.folder()))
    }

    /// Facts about the module behind a call of the home module. All but its wiring survive any
    /// rewrite of it.
    pub fn callee(&self, call: &Declaration) -> Option<Arc<Callee>> {
        self.neighbours.callee(self.folder(), call)
    }

    /// As [`Model::callee`], and perhaps `None` unless the module has `create_before_destroy`.
    pub fn callee_that_creates_first(&self, call: &Declaration) -> Option<Arc<Callee>> {
        self.neighbours.callee_that_creates_first(self.folder(), call)
    }

    /// As [`Model::callee`], for the sake of its wiring.
    pub fn wired_callee(&self, call: &Declaration) -> Option<Arc<Callee>> {
        self.callee(call).inspect(|callee| self.rely_on_wiring(callee))
    }

    /// The folder of the module behind a call in `caller`: a local one, or one that `init` has
    /// downloaded.
    pub fn called_folder(&self, caller: &Index, call: &Declaration) -> Option<PathBuf> {
        source::called_folder(self.workspace, &caller.module.folder, call)
    }

    /// The module behind a call of the home module.
    pub fn called(&'a self, call: &Declaration) -> Option<&'a Index<'a>> {
        self.index(&self.called_folder(self.home(), call)?)
    }

    /// Everything in the repository that runs a module, and so may set its variables.
    pub fn users(&'a self, index: &'a Index<'a>) -> &'a Users<'a> {
        let known = self.users.borrow().get(&index.module.folder).copied();
        known.unwrap_or_else(|| {
            let users = &*self.kept.users.alloc(Users::find(self, index));
            self.users.borrow_mut().insert(index.module.folder.clone(), users);
            users
        })
    }

    /// Notes that an answer holds only while the module in this folder stays as it is.
    pub fn rely_on(&self, folder: &Path) {
        self.reads.borrow_mut().folders.insert(folder.to_owned());
    }

    /// Notes that an answer holds only while the same inputs of the module lead to each output.
    pub fn rely_on_wiring(&self, callee: &Arc<Callee>) {
        self.reads.borrow_mut().wired.insert(callee.folder.clone(), callee.clone());
    }

    /// Takes over what another model's answer rests on.
    pub fn rely_on_all(&self, reads: Reads) {
        self.reads.borrow_mut().extend(reads);
    }

    pub fn reads(&self) -> Reads {
        self.reads.borrow().clone()
    }
}

/// As [`Model::locate`], from any folder.
pub(crate) fn locate(workspace: &Workspace, folder: &Path, path: &Path) -> PathBuf {
    match (path.parent().filter(|way| !way.as_os_str().is_empty()), path.file_name()) {
        (Some(way), Some(name)) => workspace.resolve(&folder.join(way)).join(name),
        _ => folder.join(path),
    }
}
