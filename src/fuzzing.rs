//! The whole pipeline in memory, for the fuzzer. A panic here is a bug.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::edit::{Description, Environment, Invocation};
use crate::engine::rounds::{self, World};
use crate::model::{Index, Kind, Neighbours, Shell};
use crate::syntax::FileName;
use crate::text::{Excerpt, Span};
use crate::workspace::{Failure, Ignored, Store, Workspace};

pub(crate) const FOLDER: &str = "/module";

/// `input` is the text of `main.tf`, and a line `--- NAME` starts another file.
pub fn run(input: &str) {
    let mut workspace = Workspace::new(Nothing, []);
    for file in format!("main.tf\n{input}").split("\n--- ") {
        let (name, text) = file.split_once('\n').unwrap_or((file, ""));
        crate::syntax::check_agreement(text);
        let text = format!("{text}\n");
        match crate::syntax::File::parse(FileName::new(name), text.as_str().into()) {
            Ok(_) if name.contains('/') || matches!(name, "" | "." | "..") => return,
            Ok(_) => workspace.put(Path::new(FOLDER).join(name), Some(text.into())),
            Err(error) => return drop(Excerpt::new(&text, Span::empty(error.offset))),
        }
    }
    rewrite(&["split-foreach"], &rewrite(&["merge-foreach", "--all"], &workspace));
    rewrite(&["count-to-foreach", "--key", "name"], &workspace);
    rewrite(&["fix-container-definitions"], &rewrite(&["template-file"], &workspace));
    for codemod in ["merge-foreach", "unwrap-interpolation", "type-variables", "diagnose", "jsonencode"] {
        rewrite(&[codemod], &workspace);
    }
    let module = workspace.module(FOLDER.as_ref(), "").unwrap_or_default();
    let declared = Index::new(&module).declarations;
    if let Some(renamed) =
        declared.get(input.len() % declared.len().max(1)).filter(|renamed| renamed.address.kind != Kind::Provider)
    {
        rewrite(&["rename", &renamed.address.to_string(), "renamed"], &workspace);
    }
}

/// The paths and texts of the files in an input as [`run`] takes it.
#[cfg(test)]
pub(crate) fn files_of(input: &str) -> Vec<(PathBuf, String)> {
    let file = |file: &str| {
        let (name, text) = file.split_once('\n').unwrap_or((file, ""));
        (crate::workspace::paths::cleaned(&Path::new(FOLDER).join(name)), format!("{text}\n"))
    };
    format!("main.tf\n{input}").split("\n--- ").map(file).collect()
}

#[cfg(test)]
pub(crate) fn workspace_of(input: &str) -> Workspace {
    let mut workspace = Workspace::new(Nothing, [PathBuf::from("/")]);
    files_of(input).into_iter().for_each(|(path, text)| workspace.put(path, Some(text.into())));
    workspace
}

/// Runs a codemod's command line, with everything allowed.
fn rewrite(line: &[&str], workspace: &Workspace) -> Workspace {
    let (description, shell) = (Description::of(line[0]).expect("the codemod exists"), Shell::default());
    let only = ["*".parse().expect("a glob")];
    let matches = (description.arguments)(clap::Command::new(description.name)).try_get_matches_from(line).ok();
    let codemod =
        matches.and_then(|matches| (description.build)(&matches, &Invocation { only: &only, shell: &shell }).ok());
    let (mut rewritten, module) = (workspace.clone(), workspace.module(FOLDER.as_ref(), "").ok());
    let Some((codemod, module)) = codemod.zip(module).filter(|(codemod, module)| codemod.may_apply(module)) else {
        return rewritten;
    };
    let (path, refused, never) = (".".to_owned(), Default::default(), &|_: &FileName| false);
    let environment = Environment {
        rewritten: Default::default(),
        is_named: &|_| true,
        path,
        chosen: None,
        only: &[],
        refused,
        namings: Default::default(),
        fruitless: Default::default(),
        forms: Default::default(),
        wants_hint: false,
        allows_unsafe: true,
        excludes: never,
        shares: never,
    };
    let world = World::new(workspace, &Arc::new(Neighbours::new(workspace)), module);
    let outcome = world.and_then(|world| rounds::run(&*codemod, world, &shell, environment, None));
    for change in outcome.unwrap_or_else(|failure| panic!("{line:?}: {}", failure.message)).changes {
        rewritten.put(Path::new(FOLDER).join(change.name.as_str()), change.after);
    }
    rewritten
}

/// A store with no files.
struct Nothing;

impl Store for Nothing {
    fn list(&self, _: &Path) -> Result<Vec<(FileName, bool)>, Failure> {
        Ok(Vec::new())
    }

    fn read(&self, path: &Path) -> Result<Arc<str>, Failure> {
        Err(Failure::new(path, "there is no such file"))
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        crate::workspace::paths::cleaned(path)
    }

    fn is_link(&self, _: &Path) -> bool {
        false
    }

    fn walk(&self, _: &Path, _: Ignored) -> Vec<(PathBuf, bool)> {
        Vec::new()
    }
}

#[test]
fn what_the_fuzzer_found_stays_mended() {
    let found = include_str!("../.fuzz/found.txt").split("\n=====\n");
    assert!(found.inspect(|input| run(input)).count() > 1);
}
