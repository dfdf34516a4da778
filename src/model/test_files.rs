//! The test files around a module, and which module each of their blocks is about.

use std::path::{Path, PathBuf};

use super::{Address, Kind, Model, Reference, Target, references};
use crate::syntax::{Block, Expr, File};
use crate::workspace::is_local_source;

/// A test, mock or query file in native syntax.
pub(crate) struct TestFile<'a> {
    pub file: &'a File,
    /// The module whose test it is. A `tests` folder that has configuration of its own leaves two.
    homes: Vec<PathBuf>,
    /// What the runs test. `None` for a module that is not in the repository.
    tested: Vec<Option<PathBuf>>,
    pub(super) model: &'a Model<'a>,
}

impl<'a> Model<'a> {
    /// `None` for JSON, and for a file that cannot be read.
    pub fn test_file(&'a self, path: &Path) -> Option<TestFile<'a>> {
        let file = self.file(path).ok().filter(|file| file.is_native())?;
        let is_module = |folder: &&Path| {
            *folder == self.folder() || self.workspace.surveys(folder).any(|survey| survey.modules.contains(*folder))
        };
        let nearest = path.ancestors().find(is_module);
        let above = nearest.filter(|folder| folder.ends_with("tests")).and_then(Path::parent).filter(is_module);
        let homes = nearest.into_iter().chain(above).map(Path::to_owned).collect();
        let mut test = TestFile { file, homes, tested: Vec::new(), model: self };
        test.tested = file.body().blocks_of("run").flat_map(|run| test.run_by(run)).collect();
        if test.tested.is_empty() {
            test.tested = test.homes.iter().cloned().map(Some).collect();
        }
        test.tested.sort();
        test.tested.dedup();
        Some(test)
    }
}

impl<'a> TestFile<'a> {
    /// The modules that a top-level block is about. One outside the runs goes for all of them.
    pub fn subjects(&self, block: &Block) -> Vec<PathBuf> {
        let all = if block.kind == "run" { self.run_by(block) } else { self.tested.clone() };
        all.into_iter().flatten().collect()
    }

    pub fn runs(&self, folder: &Path) -> bool {
        self.tested.iter().any(|tested| tested.as_deref() == Some(folder))
    }

    /// Whether a module besides the model's own may take the variable from the file.
    pub fn shares_variable(&self, name: &str) -> bool {
        let mut others = self.tested.iter().filter(|tested| tested.as_deref() != Some(self.model.folder()));
        others.any(|other| other.as_ref().is_none_or(|folder| self.model.neighbours.declares_variable(folder, name)))
    }

    fn run_by(&self, run: &Block) -> Vec<Option<PathBuf>> {
        let source = run.body.blocks_of("module").find_map(|module| module.body.value("source"));
        let source = source.map_or(".", |source| source.keyword(self.file.text()));
        let folder = |home: &PathBuf| is_local_source(source).then(|| self.model.workspace.local_folder(home, source));
        self.homes.iter().map(folder).collect()
    }

    /// What a block reads of its subject.
    pub fn references(&self, block: &'a Block<'a>) -> Vec<Reference<'a>> {
        let mut found = Vec::new();
        references::collect_test_block(self.file, block, &mut found);
        found
    }

    /// The overrides and plan options in a top-level block, each with an address that it gives.
    pub fn targets(&self, block: &'a Block<'a>) -> Vec<(&'a Block<'a>, &'a Expr<'a>)> {
        let takes_addresses = block.kind.starts_with("override_") || block.kind == "plan_options";
        let lists = ["target", "replace"].into_iter().filter_map(|name| block.body.value(name));
        let own = lists.filter(|_| takes_addresses).flat_map(Expr::elements).map(|target| (block, target));
        own.chain(block.body.blocks().flat_map(|nested| self.targets(nested))).collect()
    }

    /// Each step of an address that starts at `subject`, with the folder of the module that declares
    /// it, as far as the calls can be followed.
    pub fn steps(&self, subject: &Path, target: &Expr) -> Vec<(PathBuf, Address<'a>)> {
        let Some(target) = Target::parse(target, self.file.text()) else { return Vec::new() };
        let calls = target.calls.iter().map(|call| Address::untyped(Kind::Module, call.name));
        let (mut folder, mut steps) = (Some(subject.to_owned()), Vec::new());
        for address in calls.chain([target.address]) {
            let Some(here) = folder else { break };
            folder = self.callee(&here, address);
            steps.push((here, address));
        }
        steps
    }

    /// The folder of the module that an `override_module` stands in for.
    pub(super) fn target_callee(&self, subject: &Path, target: &Expr) -> Option<PathBuf> {
        let target = Target::parse(target, self.file.text())?;
        let calls = target.calls.iter().map(|call| Address::untyped(Kind::Module, call.name));
        calls.chain([target.address]).try_fold(subject.to_owned(), |folder, call| self.callee(&folder, call))
    }

    /// The folder behind a call of the module in `folder`.
    pub(super) fn callee(&self, folder: &Path, call: Address<'a>) -> Option<PathBuf> {
        let index = (call.kind == Kind::Module).then(|| self.model.index(folder)).flatten()?;
        self.model.called_folder(index, &index.setting(call, "source")?)
    }
}
