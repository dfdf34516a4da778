//! Makes rewrites in memory, and has the prover judge the result.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::edit::{self, Applied, Code, Finding, Misfit, Rewrite};
use crate::model::{Exception, Exceptions, Indexed, Model, Neighbours, Shell};
use crate::prove::{self, Cause, Difference, Fault, Question, State};
use crate::syntax::{FileKind, FileName, Module};
use crate::workspace::{Failure, Workspace, paths};

/// A module, and the workspace as the rounds so far leave it.
pub(crate) struct World {
    pub workspace: Workspace,
    pub neighbours: Arc<Neighbours>,
    home: Indexed,
}

pub(super) struct Judge<'a> {
    pub world: &'a World,
    pub model: &'a Model<'a>,
    pub may_assume_values: bool,
}

pub(super) enum Objection {
    /// The rewrite is as the codemod meant it, and is not safe here.
    Hazard { code: Code, message: String, help: &'static str },
    /// The codemod has made a mistake.
    Bug(String),
}

/// The rewrites that a round cannot make, or else those that it has made and their result.
pub(super) type Judgement<'r> = Result<(Applied<'r>, World), Vec<(&'r Rewrite, Objection)>>;

impl World {
    /// Adds the tests and imports that refer to the module.
    pub fn new(workspace: &Workspace, neighbours: &Arc<Neighbours>, mut module: Module) -> Result<World, Failure> {
        neighbours.add_referrers(&mut module)?;
        Ok(World { workspace: workspace.fork(), neighbours: neighbours.clone(), home: Indexed::of(module) })
    }

    pub(super) fn at(workspace: &Workspace, neighbours: &Arc<Neighbours>, folder: &Path) -> Result<World, Failure> {
        World::new(workspace, neighbours, workspace.module(folder, "")?)
    }

    pub fn module(&self) -> &Module {
        self.home.module()
    }

    pub(super) fn model<'a>(&'a self, shell: &'a Shell) -> Model<'a> {
        Model::new(&self.workspace, &self.neighbours, shell, self.module()).with_home(Some(self.home.index()))
    }

    fn state(&self) -> State<'_> {
        let World { workspace, neighbours, home } = self;
        State { workspace, neighbours, module: home.module(), index: Some(home.index()) }
    }
}

impl Judge<'_> {
    /// Halves the rewrites until it has those to blame. Of some that are only wrong together, the
    /// first are made, and the others are judged on top of those in a later round.
    pub fn sift<'r>(&self, rewrites: &[&'r Rewrite]) -> Judgement<'r> {
        match (self.make(rewrites), rewrites) {
            (Ok(made), _) => Ok(made),
            (Err(objection), [only]) => Err(vec![(only, objection)]),
            (Err(_), _) => {
                let (first, second) = rewrites.split_at(rewrites.len() / 2);
                match (self.sift(first), self.sift(second)) {
                    (Ok(made), Ok(_)) => Ok(made),
                    (first, second) => Err(first.err().into_iter().chain(second.err()).flatten().collect()),
                }
            }
        }
    }

    fn make<'r>(&self, rewrites: &[&'r Rewrite]) -> Result<(Applied<'r>, World), Objection> {
        let applied = edit::apply(self.model, rewrites).map_err(|fault| match fault {
            Misfit::TooLarge(message) => {
                Objection::Hazard { code: Code::UNPROVEN, message, help: "make that file smaller or flatter first" }
            }
            Misfit::Invalid(reason) => Objection::Bug(reason),
        })?;
        let (after, changed) = self.result(&applied);
        let exceptions: Vec<_> =
            applied.rewrites.iter().flat_map(|rewrite| rewrite.exceptions.iter().cloned()).collect();
        self.prove([self.world, &after], &changed, &exceptions)?;
        for (folder, changed) in self.changes_seen_from(self.affected(&applied, &exceptions), &changed) {
            let [old, new] = [self.world, &after].map(|world| World::at(&world.workspace, &world.neighbours, &folder));
            let unread = |failure: Failure| {
                let message = format!(
                    "{} may be affected, and cannot be read: {}",
                    self.model.name_of(&failure.path),
                    failure.message
                );
                Objection::Hazard { code: Code::UNPROVEN, message, help: "correct that file first" }
            };
            self.model.rely_on(&folder);
            self.prove([&old.map_err(unread)?, &new.map_err(unread)?], &changed, &exceptions)?;
        }

        match prove::lost_comment(&applied.files, &exceptions) {
            Some(lost) => Err(Objection::Bug(lost.to_string())),
            None => Ok((applied, after)),
        }
    }

    /// Also gives the paths of the files that differ.
    fn result(&self, applied: &Applied) -> (World, Vec<PathBuf>) {
        let (mut workspace, mut module) = (self.world.workspace.clone(), self.world.module().clone());
        let mut changed = BTreeSet::new();
        for (name, [_, file]) in &applied.files {
            let path = self.model.locate(name.as_str().as_ref());
            let real = if workspace.is_link(&path) { workspace.resolve(&path) } else { path.clone() };
            match file {
                Some(file) => {
                    workspace.put_parsed(real.clone(), file);
                    module.update(file);
                }
                None => {
                    workspace.put(real.clone(), (real != path).then(Arc::default));
                    module.remove(name);
                }
            }
            changed.extend([path, real]);
        }
        let neighbours = match applied.files.iter().any(|(name, _)| is_neighbours(name)) {
            true => Arc::new(Neighbours::new(&workspace)),
            false => self.world.neighbours.clone(),
        };
        (World { workspace, neighbours, home: Indexed::of(module) }, changed.into_iter().collect())
    }

    /// The other modules that may mean something else now: the callers that were edited, and all
    /// of them if the module's interface changes.
    fn affected(&self, applied: &Applied, exceptions: &[Exception]) -> BTreeSet<PathBuf> {
        let (home, workspace) = (self.model.folder(), &self.world.workspace);
        let edited = applied.files.iter().filter(|(name, [before, _])| is_neighbours(name) && before.is_some());
        let folders = edited.map(|(name, _)| workspace.resolve(&home.join(name.folder())));
        // What the module itself calls is judged with it.
        let mut affected: BTreeSet<_> =
            folders.filter(|folder| folder != home && !workspace.possible_callers(folder).contains(home)).collect();
        if exceptions.iter().any(|exception| matches!(exception, Exception::Renamed { .. } | Exception::Unset(_))) {
            affected.extend(self.model.surroundings().callers.iter().cloned());
        }
        affected
    }

    /// Gives each module the changes but for those in the others that it does not call, so that the
    /// proofs for many callers do not each go through all of them.
    fn changes_seen_from(&self, modules: BTreeSet<PathBuf>, changed: &[PathBuf]) -> BTreeMap<PathBuf, Vec<PathBuf>> {
        let workspace = &self.world.workspace;
        let mut seen: BTreeMap<_, _> = modules.into_iter().map(|folder| (folder, Vec::new())).collect();
        for path in changed {
            let is_private = || paths::kind(path) == FileKind::Configuration && workspace.sharers(path).len() == 1;
            let Some(folder) = path.parent().filter(|folder| seen.contains_key(*folder) && is_private()) else {
                seen.values_mut().for_each(|paths| paths.push(path.clone()));
                continue;
            };
            let (mut pending, mut above) = (vec![folder.to_owned()], BTreeSet::new());
            while let Some(folder) = pending.pop() {
                if above.insert(folder.clone()) {
                    seen.get_mut(&folder).into_iter().for_each(|paths| paths.push(path.clone()));
                    pending.extend(workspace.possible_callers(&folder));
                }
            }
        }
        seen
    }

    fn prove(&self, [before, after]: [&World; 2], changed: &[PathBuf], all: &[Exception]) -> Result<(), Objection> {
        let (verdict, reads) = prove::prove(&Question {
            before: before.state(),
            after: after.state(),
            changed,
            shell: self.model.shell,
            exceptions: Exceptions { folder: self.model.folder(), all },
            may_assume_values: self.may_assume_values,
            is_strict: true,
        });
        self.model.rely_on_all(reads);
        let elsewhere =
            Some(paths::relative(&before.module().folder, self.model.folder())).filter(|way| !way.is_empty());
        let tell = |difference: &Difference| {
            let told =
                elsewhere.as_ref().map_or_else(|| difference.to_string(), |way| format!("in {way}, {difference}"));
            let file = difference
                .site
                .as_ref()
                .map(|site| self.model.name_of(&site.path))
                .filter(|file| !file.folder().is_empty() && !told.contains(file.as_str()));
            file.map_or(told.clone(), |file| format!("{told} ({file})"))
        };
        let differences = verdict.into_differences();
        let found = differences.iter().find_map(|difference| Some((difference, hazard(&difference.cause)?)));
        match (found, differences.first()) {
            (Some((difference, (code, help))), _) => Err(Objection::Hazard { code, message: tell(difference), help }),
            (None, Some(difference)) => Err(Objection::Bug(tell(difference))),
            (None, None) => Ok(()),
        }
    }
}

/// Whether the file is part of another module.
fn is_neighbours(name: &FileName) -> bool {
    name.kind() == FileKind::Configuration && !name.folder().is_empty()
}

/// The code and the next step, for a difference that a faultless rewrite may bring along.
fn hazard(cause: &Cause) -> Option<(Code, &'static str)> {
    Some(match cause {
        Cause::Cycle(_) => (Code::DEPENDENCY_CYCLE, "remove one link of that cycle, or leave a block out"),
        Cause::CreateBeforeDestroy { .. } => (
            Code::INHERITED_CREATE_BEFORE_DESTROY,
            "set `create_before_destroy` on that block yourself if it is right there, and run again",
        ),
        Cause::Deferral { .. } => {
            (Code::DEFERRAL_DIFFERS, "leave these blocks as they are, or state the wait with `depends_on` first")
        }
        Cause::LostDependency { .. } => (Code::LOST_DEPENDENCY, "state that wait with `depends_on`, and run again"),
        Cause::Test => (Code::TEST_FILE, "take the address out of the test, run again, and put the new one in"),
        Cause::Sensitivity => {
            (Code::UNPROVEN, "wrap the value in `sensitive()` or `nonsensitive()` first, so that both forms agree")
        }
        Cause::KnownValue { .. } | Cause::Given { .. } => {
            (Code::UNPROVEN, "change that value first, or make this change by hand")
        }
        Cause::TooLarge | Cause::OtherRead => {
            (Code::UNPROVEN, "make this change by hand, and check it with `tf-mod verify`")
        }
        Cause::Eager
        | Cause::Broken(Fault::ConstantCondition | Fault::UncheckedAttribute | Fault::DestroyTimeReference) => {
            (Code::UNPROVEN, "rewrite that expression first, or make this change by hand")
        }
        Cause::PlaceTaken { .. } | Cause::Broken(Fault::CyclicMoves) => {
            (Code::MOVED_CONFLICT, "apply the `moved` blocks that are there, run `tf-mod prune-moved`, and run again")
        }
        Cause::Broken(Fault::RepeatedCallWithProvider | Fault::InheritedProvider) => {
            (Code::UNPROVEN, "configure the provider in the caller, and pass it in")
        }
        _ => return None,
    })
}

impl Objection {
    /// A hazard as the reason why a rewrite is declined. A bug is none, and fails with its own.
    pub fn into_finding(self, rewrite: &Rewrite) -> Result<Finding, String> {
        match self {
            Objection::Bug(reason) => rewrite.doubt.clone().ok_or(reason),
            Objection::Hazard { code, message, help } => Ok(Finding::here(
                code,
                rewrite.origin.clone(),
                &format!("cannot {}: {message}", rewrite.summary.action),
            )
            .help(help)),
        }
    }
}
