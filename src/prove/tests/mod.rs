//! Each test gives a right rewrite, and then mistakes planted in it, each with the cause for which
//! it must be rejected.

/// `"some of the new code" => "what stands in its place": Cause`, for each mistake.
macro_rules! rejects {
    ($rewrite:expr; $($right:expr => $wrong:expr, $cause:pat,)*) => {
        $rewrite.check(&[$(($right, $wrong, stringify!($cause), |cause| matches!(cause, $cause))),*])
    };
}

mod addresses;
mod boundaries;
mod templates;
mod variables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Cause, Question, State, lost_comment, prove};
use crate::fuzzing::{FOLDER, files_of, workspace_of};
use crate::model::{Exception, Exceptions, Neighbours, Shell};
use crate::syntax::FileName;
use crate::workspace::paths;

type Mistake<'a> = (&'a str, &'a str, &'a str, fn(&Cause) -> bool);

/// Each side is the text of `main.tf`, in which a line `--- PATH` starts another file.
#[derive(Default)]
struct Rewrite {
    before: String,
    after: String,
    exceptions: Vec<Exception>,
    shell: Shell,
    may_assume_values: bool,
}

impl Rewrite {
    fn new(before: impl Into<String>, after: impl Into<String>) -> Self {
        Rewrite { before: before.into(), after: after.into(), ..Rewrite::default() }
    }

    /// Adds the same code to both sides.
    fn beside(self, code: &str) -> Self {
        Rewrite { before: format!("{}\n{code}", self.before), after: format!("{}\n{code}", self.after), ..self }
    }

    fn except(mut self, exception: Exception) -> Self {
        self.exceptions.push(exception);
        self
    }

    fn with_input(mut self, variable: &str, text: &str) -> Self {
        self.shell.variables.insert(variable.to_owned(), text.to_owned());
        self
    }

    #[track_caller]
    fn check(&self, mistakes: &[Mistake]) {
        assert_eq!(self.causes(&self.after), [], "the right rewrite is rejected");
        let missed = mistakes.iter().filter_map(|(right, wrong, expected, is_expected)| {
            assert!(self.after.contains(right), "nothing to replace: {right}");
            let causes = self.causes(&self.after.replacen(right, wrong, 1));
            (!causes.iter().any(is_expected)).then(|| format!("{right:?} => {wrong:?}: {causes:?}, not {expected}\n"))
        });
        let missed = String::from_iter(missed);
        assert!(missed.is_empty(), "{missed}");
    }

    fn causes(&self, after: &str) -> Vec<Cause> {
        let (texts, folder) = ([self.before.as_str(), after], Path::new(FOLDER));
        let [old, new] = texts.map(|text| BTreeMap::from_iter(files_of(text)));
        let changed = old.keys().chain(new.keys()).filter(|path| old.get(*path) != new.get(*path));
        let changed: Vec<_> = changed.cloned().collect();
        let sides = texts.map(|text| {
            let workspace = workspace_of(text);
            let (neighbours, mut module) = (Neighbours::new(&workspace), workspace.module(folder, "").unwrap());
            neighbours.add_referrers(&mut module).unwrap();
            (workspace, neighbours, module)
        });
        let [before, after] = sides.each_ref().map(|(workspace, neighbours, module)| State {
            workspace,
            neighbours,
            module,
            index: None,
        });
        let exceptions = Exceptions { folder, all: &self.exceptions };
        let (verdict, _) = prove(&Question {
            before,
            after,
            changed: &changed,
            shell: &self.shell,
            exceptions,
            may_assume_values: self.may_assume_values,
            is_strict: true,
        });
        let states = |path: &PathBuf| {
            let name = FileName::new(&paths::relative(path, folder));
            (name.clone(), [before, after].map(|state| state.workspace.parse(path, name.clone()).ok()))
        };
        let lost = lost_comment(&Vec::from_iter(changed.iter().map(states)), &self.exceptions);
        verdict.into_differences().into_iter().chain(lost).map(|difference| difference.cause).collect()
    }
}
