//! What a change by hand may touch besides the configuration: the lock file, the settings of
//! Terragrunt and of Stacks, and callees that cannot be read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::Cause;
use super::pass::{Pass, Side};
use super::question::State;
use crate::model::{Kind, Model, Shell, Way};
use crate::syntax::{File, FileName};
use crate::text::Span;
use crate::workspace::paths;

const LOCK_FILE: &str = ".terraform.lock.hcl";

/// The changed files that give the module its values, or that say how it is run.
pub(crate) fn steering_files(state: State, shell: &Shell, changed: &[PathBuf]) -> BTreeSet<PathBuf> {
    let model = Model::new(state.workspace, state.neighbours, shell, state.module);
    let users = model.users(model.home()).all.iter().filter(|user| user.call.is_none() && user.way != Way::Test);
    let setters = users.flat_map(|user| &user.setters).map(|setter| model.locate(setter.file.name.as_str().as_ref()));
    let setters = setters.map(|path| model.workspace.resolve(&path)).filter(|path| changed.binary_search(path).is_ok());
    setters.chain(orchestrating_files(&model, changed)).collect()
}

/// The changed files that a Terragrunt unit or a Stack component of the module may read.
fn orchestrating_files<'a>(model: &'a Model<'a>, changed: &[PathBuf]) -> BTreeSet<PathBuf> {
    let mut in_sight = BTreeSet::new();
    for user in model.users(model.home()).all.iter().filter(|user| matches!(user.way, Way::Terragrunt | Way::Component))
    {
        let own = user
            .file
            .into_iter()
            .chain(user.setters.iter().filter(|setter| setter.scope.is_some()).map(|setter| setter.file));
        for path in own.map(|file| model.locate(file.name.as_str().as_ref())) {
            let all = model.workspace.surveys(model.folder()).flat_map(|survey| &survey.orchestration);
            in_sight.extend(all.filter(|above| above.parent().is_some_and(|folder| path.starts_with(folder))));
        }
    }
    let texts: Vec<_> = in_sight.iter().filter_map(|path| model.workspace.read(path).ok()).collect();
    let is_named = |path: &Path| {
        let name = paths::name(path);
        name.as_str() != "terragrunt.hcl" && texts.iter().any(|text| text.contains(&format!("{name}\"")))
    };
    changed.iter().filter(|path| in_sight.contains(path) || is_named(path)).cloned().collect()
}

impl<'a> Pass<'_, 'a> {
    pub fn compare_outside(&self) {
        self.compare_locks();
        let models = [self.prover.before, self.prover.after];
        let changed: Vec<_> = self.prover.other_changes().cloned().collect();
        let steering =
            models.into_iter().filter(|_| !changed.is_empty()).flat_map(|model| orchestrating_files(model, &changed));
        for path in steering.collect::<BTreeSet<_>>() {
            let [old, new] = models.map(|model| model.file(&path).ok());
            if old.map(without_inputs) != new.map(without_inputs) {
                let site = new.or(old).and_then(|file| self.site(file, Span::default()));
                self.report(self.prover.after.name_of(&path), None, site, Cause::Orchestration);
            }
        }
    }

    /// A version that is locked for the first time is one that the old code allowed.
    fn compare_locks(&self) {
        let [old, new] = [self.prover.before, self.prover.after].map(locked_versions);
        let is_used = |source: &str| {
            self.new.instances.iter().any(|instance| match instance.address().kind {
                Kind::Module => !instance.is_opened(),
                _ => instance.provider().to_string().contains(source),
            })
        };
        for (source, ours) in &old {
            let cause = match new.get(source) {
                Some(theirs) if theirs != ours => Cause::Setting { old: ours.clone(), new: theirs.clone() },
                None if is_used(source) => Cause::between(ours, "not locked"),
                _ => continue,
            };
            self.report(format!("provider {source} in {LOCK_FILE}"), Some("version"), None, cause);
        }
    }

    /// A call that stays closed is taken to be unchanged, which it may not be.
    pub fn check_callees_are_read(&self) {
        let (Side { evaluator, instances, .. }, Some(touched)) = (&self.new, self.prover.touched) else { return };
        for call in instances.iter().filter(|call| call.address().kind == Kind::Module && !call.is_opened()) {
            let is_unread = match evaluator.model.called_folder(call.frame.index, &call.call()) {
                Some(folder) => touched.contains_key(&folder),
                None => {
                    call.call().source().is_none() && touched.keys().any(|folder| folder != evaluator.model.folder())
                }
            };
            if is_unread {
                self.report(call.target(), None, self.site_in(&call.declaration, Some("source")), Cause::UnreadCallee);
            }
        }
    }
}

/// By the provider's source, without its registry.
fn locked_versions(model: &Model) -> BTreeMap<String, String> {
    let Ok(file) = model.workspace.parse(&model.folder().join(LOCK_FILE), FileName::new("lock.hcl")) else {
        return BTreeMap::new();
    };
    let versions = file.body().blocks_of("provider").filter_map(|provider| {
        let source = provider.label(0)?.split_once('/')?.1;
        Some((source.to_owned(), file.text()[provider.body.value("version")?.span].to_owned()))
    });
    versions.collect()
}

/// The lines of all but `inputs`, whose values are compared like those of any variables file.
fn without_inputs(file: &File) -> Vec<String> {
    let items = file.body().items.iter().filter(|item| item.name() != "inputs");
    let code: Vec<_> = items
        .map(|item| if file.is_native() { file.without_comments(item.span()) } else { file.source.to_string() })
        .collect();
    code.iter()
        .flat_map(|code| code.lines())
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .map(str::to_owned)
        .collect()
}
