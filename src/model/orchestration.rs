//! The Terragrunt units and Stack components that run a module.

use std::path::{Path, PathBuf};

use super::source::Lead;
use super::{Assignments, Index, Model, Setter, User, Users, Way};
use crate::syntax::{Expr, File, Item};
use crate::workspace::paths;

/// A file of Terragrunt or of a Stack.
#[derive(Clone, Copy)]
struct Located<'a, 'p> {
    path: &'p Path,
    file: &'a File,
}

impl<'a> Users<'a> {
    /// `automatic` are the module's own variables files, which outrank what Terragrunt passes.
    pub(super) fn add_orchestration(&mut self, model: &'a Model<'a>, index: &Index, automatic: &[Setter<'a>]) {
        let folder = &index.module.folder;
        let all: Vec<_> = model.workspace.surveys(folder).flat_map(|survey| &survey.orchestration).collect();
        for path in &all {
            let name = paths::name(path);
            let is_unit = matches!(name.as_str(), "terragrunt.hcl" | "terragrunt.hcl.json");
            let is_stack = [".tfcomponent.hcl", ".tfstack.hcl"].iter().any(|end| name.as_str().ends_with(end));
            match (is_unit || is_stack).then(|| model.file(path)) {
                Some(Ok(file)) if is_stack => self.add_components(model, folder, Located { path, file }),
                Some(Ok(file)) if !name.is_json() => {
                    self.add_unit(model, folder, Located { path, file }, &all, automatic)
                }
                Some(_) => {
                    let text = model.workspace.read(path).unwrap_or_default();
                    if path.parent() == Some(folder) || text.contains(paths::name(folder).as_str()) {
                        self.miss(format!("{} cannot be read", model.name_of(path)));
                    }
                }
                None => {}
            }
        }
    }

    fn add_components(&mut self, model: &'a Model<'a>, folder: &Path, Located { path, file }: Located<'a, '_>) {
        for component in file.body.blocks_of("component") {
            let (Some(source), Some(base)) = (component.body.value("source"), path.parent()) else { continue };
            let lead = Lead::of(model.workspace, base, source, file.text());
            if lead.may_reach(folder) {
                self.all.push(User {
                    setters: Vec::from_iter(component.body.value("inputs").map(|inputs| setter(model, file, inputs))),
                    is_certain: lead.only_module(model.workspace, base).is_some(),
                    file: Some(file),

                    ..User::new(Way::Component, format!("{} in {}", component.title(), file.name))
                });
            }
        }
    }

    fn add_unit(
        &mut self,
        model: &'a Model<'a>,
        folder: &Path,
        unit: Located<'a, '_>,
        all: &[&PathBuf],
        automatic: &[Setter<'a>],
    ) {
        let base = unit.path.parent().unwrap_or(unit.path);
        let included: Vec<_> = unit
            .file
            .body
            .blocks_of("include")
            .map(|include| {
                let path = included_path(model, base, include.body.value("path")?, unit.file.text(), all)?;
                model.file(path).ok()
            })
            .collect();
        // The unit's own settings win over those that it includes.
        let files: Vec<_> = included.iter().flatten().copied().chain([unit.file]).collect();
        let source = files.iter().rev().find_map(|file| {
            let source = file.body.blocks_of("terraform").find_map(|settings| settings.body.value("source"))?;
            Some(Lead::of(model.workspace, base, source, file.text()))
        });
        let lead = match source {
            Some(lead) => lead,
            None if included.iter().any(Option::is_none) && base != folder => Lead::EndsWith(String::new()),
            None => Lead::Exactly(base.to_owned()),
        };
        if !lead.may_reach(folder) {
            return;
        }
        if included.iter().any(Option::is_none) {
            self.miss(format!("{} includes a file that cannot be found", unit.file.name));
        }
        if let Some(file) = files.iter().find(|file| passes_values_aside(file)) {
            self.miss(format!("{} passes values by other means than `inputs`", file.name));
        }
        let inputs = files.iter().filter_map(|file| Some(setter(model, file, file.body.value("inputs")?)));
        self.all.push(User {
            setters: inputs.chain(automatic.iter().copied()).collect(),
            is_certain: lead.only_module(model.workspace, base).is_some(),
            file: Some(unit.file),
            ..User::new(Way::Terragrunt, unit.file.name.to_string())
        });
    }
}

fn setter<'a>(model: &'a Model<'a>, file: &'a File, inputs: &'a Expr) -> Setter<'a> {
    Setter { file, scope: Some(model.index_of_file(file)), assignments: Assignments::Object(inputs) }
}

fn included_path<'p>(model: &Model, base: &Path, path: &Expr, text: &str, all: &[&'p PathBuf]) -> Option<&'p PathBuf> {
    if let Some(arguments) = path.unwrapped(text).as_call("find_in_parent_folders") {
        let name = arguments.first().map_or(Some("terragrunt.hcl".to_owned()), |name| name.as_string(text))?;
        return base.ancestors().skip(1).find_map(|above| all.iter().copied().find(|path| **path == above.join(&name)));
    }
    let lead = match path.as_string(text) {
        Some(written) => Lead::Exactly(model.workspace.local_folder(base, &written)),
        None => Lead::of(model.workspace, base, path, text),
    };
    let mut fitting = all.iter().copied().filter(|path| lead.may_reach(path));
    fitting.next().filter(|_| fitting.next().is_none())
}

/// Through `extra_arguments`, or a variables file that it generates.
fn passes_values_aside(file: &File) -> bool {
    let mut written = file.body.items.iter().filter(|item| item.name() != "inputs").map(Item::span);
    written.any(|span| ["-var", "var_files", "TF_VAR_", ".tfvars"].iter().any(|sign| file.text()[span].contains(sign)))
}
