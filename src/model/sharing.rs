//! Whether a place that sets a variable of the home module sets it for other modules too.

use std::path::Path;

use super::source::Lead;
use super::{Assignments, Model, Setter, User, Way};
use crate::syntax::FileKind;
use crate::workspace::paths;

impl<'a> Model<'a> {
    pub fn serves_others(&'a self, user: &User, setter: &Setter, variable: &str) -> bool {
        let declares = |folder: &Path| folder != self.folder() && self.neighbours.declares_variable(folder, variable);
        let modules = || self.workspace.surveys(self.folder()).flat_map(|survey| &survey.modules);
        match setter.file.name.kind() {
            FileKind::Orchestration if user.way == Way::Terragrunt => {
                let units = self.users(self.home()).units.iter();
                let sharers = units.filter(|unit| unit.files.iter().any(|file| file.name == setter.file.name));
                let may_declare = |lead: &Lead| match lead {
                    Lead::Exactly(folder) => declares(folder),
                    Lead::EndsWith(_) => {
                        let mut fitting = modules().filter(|folder| lead.may_reach(folder)).peekable();
                        fitting.peek().is_none() || fitting.any(|folder| declares(folder))
                    }
                    Lead::Away => true,
                };
                let mut sharers = sharers.filter(|unit| !unit.surely_runs(self, self.folder()));
                sharers.any(|unit| unit.is_remote || may_declare(&unit.lead)) || self.is_input_read(variable)
            }
            FileKind::Test => {
                let is_for_all_runs = setter.file.body().blocks_of("variables").any(
                    |list| matches!(setter.assignments, Assignments::Arguments(body) if std::ptr::eq(body, &list.body)),
                );
                let test = || self.test_file(&self.locate(setter.file.name.as_str().as_ref()));
                is_for_all_runs && test().is_some_and(|test| test.shares_variable(variable))
            }
            // Only a root module takes a variables file.
            FileKind::Variables => {
                let may_be_root = |folder: &Path| {
                    self.neighbours.surroundings(folder).callers.is_empty()
                        || self.index(folder).is_none_or(|index| index.has_backend())
                };
                !user.is_certain && modules().any(|folder| declares(folder) && may_be_root(folder))
            }
            _ => !user.is_certain && modules().any(|folder| declares(folder)),
        }
    }

    /// Whether a variables file, wherever it lies, may be passed to the home module for this variable.
    pub fn may_take_from(&self, file: &Path, variable: &str) -> bool {
        let home = self.workspace.surveys(file).next().and_then(|survey| survey.home(file));
        let is_loaded_there = file.parent() == home && paths::name(file).precedence().is_some();
        let is_claimed = |home: &Path| is_loaded_there || self.neighbours.declares_variable(home, variable);
        home.is_none_or(|home| home == self.folder() || !is_claimed(home))
            && self.workspace.read(file).is_ok_and(|text| text.contains(variable))
    }

    /// Terragrunt lets one file read the `inputs` of another.
    fn is_input_read(&self, variable: &str) -> bool {
        let read = format!(".inputs.{variable}");
        let mut files = self.workspace.surveys(self.folder()).flat_map(|survey| &survey.orchestration);
        files.any(|path| self.workspace.read(path).is_ok_and(|text| text.contains(&read)))
    }
}
