//! The Terragrunt `dependency` blocks that lead to a unit of the home module.

use std::path::Path;

use foldhash::HashMap;

use super::Model;
use super::source::Lead;
use super::unit::Unit;
use crate::syntax::{File, FileName};
use crate::workspace::paths;

#[derive(Default)]
pub(super) struct Dependents<'a> {
    /// The files of Terragrunt that may read a dependency.
    pub files: Vec<&'a File>,
    /// What a dependency's label means in a file, for all the units that the file is part of.
    in_file: HashMap<(FileName, &'a str), Aim>,
    anywhere: HashMap<&'a str, Aim>,
}

#[derive(Clone, Copy, PartialEq)]
enum Aim {
    Home,
    Elsewhere,
    Either,
}

impl<'a> Model<'a> {
    pub(super) fn dependents(&'a self) -> Dependents<'a> {
        let (units, mut found) = (&self.users(self.home()).units, Dependents::default());
        if !units.iter().any(|unit| unit.may_run(self.folder())) {
            return found;
        }
        let by_folder: HashMap<_, _> = units.iter().map(|unit| (unit.folder.as_path(), unit)).collect();
        let merge = |known: &mut Aim, aim| *known = if *known == aim { aim } else { Aim::Either };
        for unit in units {
            let aims: HashMap<_, _> =
                unit.files.iter().flat_map(|file| self.aims(&unit.folder, file, &by_folder)).collect();
            for (&label, &aim) in &aims {
                merge(found.anywhere.entry(label).or_insert(aim), aim);
                for file in &unit.files {
                    merge(found.in_file.entry((file.name.clone(), label)).or_insert(aim), aim);
                }
            }
        }
        let all = self.workspace.surveys(self.folder()).flat_map(|survey| &survey.orchestration);
        for path in all.filter(|path| self.workspace.read(path).is_ok_and(|text| text.contains("dependency"))) {
            let Ok(file) = self.file(path) else { continue };
            found.files.push(file);
            // A file that no unit includes may still be read with `read_terragrunt_config`.
            let is_in_unit = |label| found.in_file.contains_key(&(file.name.clone(), label));
            let mut aims = self.aims(path.parent().unwrap_or(path), file, &by_folder);
            aims.retain(|(label, _)| !is_in_unit(*label));
            for (label, aim) in aims {
                merge(found.anywhere.entry(label).or_insert(aim), aim);
                found.in_file.insert((file.name.clone(), label), aim);
            }
        }
        found
    }

    /// `base` is the folder that the file's relative paths start at.
    fn aims(&self, base: &Path, file: &'a File, units: &HashMap<&Path, &Unit>) -> Vec<(&'a str, Aim)> {
        let aim_of = |unit: &Unit| match unit.may_run(self.folder()) {
            true if unit.surely_runs(self, self.folder()) => Aim::Home,
            true => Aim::Either,
            false => Aim::Elsewhere,
        };
        let aims = file.body().blocks_of("dependency").filter_map(|dependency| {
            let path = dependency.body.value("config_path")?;
            let aim = match Lead::of_path(self.workspace, base, path, file.text()) {
                Lead::Exactly(mut folder) => {
                    if paths::name(&folder).as_str().ends_with(".hcl") {
                        folder.pop();
                    }
                    units.get(folder.as_path()).map(|unit| aim_of(unit))
                }
                lead => {
                    let aims = units.values().filter(|unit| lead.may_reach(&unit.folder)).map(|unit| aim_of(unit));
                    aims.reduce(|known, aim| if known == aim { aim } else { Aim::Either })
                }
            };
            Some((dependency.label(0)?, aim.unwrap_or(Aim::Elsewhere)))
        });
        aims.collect()
    }
}

impl<'a> Dependents<'a> {
    /// `None` if `dependency.LABEL` in the file is another module, and otherwise whether it is sure
    /// to be the home module.
    pub fn certainty(&self, file: &File, label: &str) -> Option<bool> {
        let in_file: &HashMap<(FileName, &str), Aim> = &self.in_file;
        in_file.get(&(file.name.clone(), label)).map_or_else(|| self.certainty_anywhere(label), |aim| aim.certainty())
    }

    /// Likewise, for a dependency of a file that is not known.
    pub fn certainty_anywhere(&self, label: &str) -> Option<bool> {
        self.anywhere.get(label)?.certainty()
    }
}

impl Aim {
    fn certainty(self) -> Option<bool> {
        (self != Aim::Elsewhere).then_some(self == Aim::Home)
    }
}
