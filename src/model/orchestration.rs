//! The Terragrunt units and Stack components that run a module.

use std::path::Path;
use std::path::PathBuf;

use super::source::Lead;
use super::unit::Unit;
use super::{Assignments, Index, Model, Setter, User, Users, Way};
use crate::syntax::{Expr, File, FileKind, Item};
use crate::text::Span;
use crate::workspace::{Workspace, is_local_source, paths};

const UNIT: &str = "terragrunt.hcl";

impl<'a> Users<'a> {
    /// The `added_code` of the home module, without the search for its other users.
    pub fn code_added_to_home(model: &'a Model<'a>) -> Vec<(&'a File, Span)> {
        let mut users = Users::default();
        let (folder, all) = (model.folder(), orchestration_files(model.workspace, model.folder()));
        for path in all.iter().filter(|path| path.file_name().is_some_and(|name| name == UNIT)) {
            let unit = |module| Some(Unit::new(model, module, path.parent()?, model.file(path).ok()?, &all));
            if model.neighbours.may_run(path, folder, || Some(unit(Path::new(""))?.lead))
                && let Some(unit) = unit(folder).filter(|unit| unit.may_run(folder))
            {
                users.add_unit(model, folder, &unit, &[]);
            }
        }
        users.sort_added_code();
        users.added_code
    }

    /// `automatic` are the module's own variables files, which outrank what Terragrunt passes.
    pub(super) fn add_orchestration(&mut self, model: &'a Model<'a>, index: &Index, automatic: &[Setter<'a>]) {
        let folder = &index.module.folder;
        let all = orchestration_files(model.workspace, folder);
        for path in &all {
            let (name, base) = (paths::name(path), path.parent().unwrap_or(path));
            let is_unit = name.as_str().trim_end_matches(".json") == UNIT;
            let is_stack = [".tfcomponent.hcl", ".tfstack.hcl"].iter().any(|end| name.as_str().ends_with(end));
            match (is_unit || is_stack).then(|| model.file(path)) {
                Some(Ok(file)) if is_stack => self.add_components(model, folder, base, file),
                Some(Ok(file)) if !name.is_json() => {
                    let unit = Unit::new(model, folder, base, file, &all);
                    if unit.may_run(folder) {
                        self.add_unit(model, folder, &unit, automatic);
                    }
                    self.units.push(unit);
                }
                Some(_) => {
                    let text = model.workspace.read(path).unwrap_or_default();
                    if base == folder || text.contains(paths::name(folder).as_str()) {
                        self.miss(format!("{} cannot be read", model.name_of(path)));
                    }
                }
                None => {}
            }
        }
        self.sort_added_code();
    }

    fn sort_added_code(&mut self) {
        self.added_code.sort_by_key(|(file, span)| (&file.name, *span));
        self.added_code.dedup_by_key(|(file, span)| (file.name.clone(), *span));
    }

    fn add_components(&mut self, model: &'a Model<'a>, folder: &Path, base: &Path, file: &'a File) {
        self.stack_files.push(file);
        for component in file.body().blocks_of("component") {
            let Some(source) = component.body.value("source") else { continue };
            let lead = Lead::of(model.workspace, base, source, file.text());
            if lead.may_reach(folder) {
                self.all.push(User {
                    setters: Vec::from_iter(component.body.value("inputs").map(|inputs| setter(model, file, inputs))),
                    is_certain: lead.only_module(model.workspace, base).is_some(),
                    runs_copy: is_remote(source, file.text()),
                    file: Some(file),
                    ..User::new(Way::Component, format!("{} in {}", component.title(), file.name))
                });
            }
        }
    }

    fn add_unit(&mut self, model: &'a Model<'a>, folder: &Path, unit: &Unit<'a>, automatic: &[Setter<'a>]) {
        let own = unit.files[unit.files.len() - 1];
        if unit.lacks_include {
            self.miss(format!("{} includes a file that cannot be found", own.name));
        }
        if let Some(file) = unit.files.iter().find(|file| passes_values_aside(file)) {
            self.miss(format!("{} passes values by other means than `inputs`", file.name));
        }
        for &file in &unit.files {
            let generated = file.body().items.iter().filter(|item| item.name() == "generate");
            self.added_code.extend(generated.map(|item| (file, item.span())));
        }
        // Terragrunt copies the files of a unit's folder over those of its module.
        let is_overlaid = unit.folder != folder && !matches!(&unit.lead, Lead::EndsWith(end) if end.is_empty());
        let overlay = is_overlaid.then(|| model.workspace.list(&unit.folder, FileKind::Configuration).ok()).flatten();
        let overlay = overlay.into_iter().flatten().filter_map(|name| model.file(unit.folder.join(name.as_str())).ok());
        self.added_code.extend(overlay.map(|file| (file, Span::new(0, file.text().len()))));
        let inputs = unit.files.iter().filter_map(|file| Some(setter(model, file, file.body().value("inputs")?)));
        self.all.push(User {
            setters: inputs.chain(automatic.iter().copied()).collect(),
            is_certain: unit.lead.only_module(model.workspace, &unit.folder).is_some(),
            runs_copy: unit.is_remote,
            file: Some(own),
            ..User::new(Way::Terragrunt, own.name.to_string())
        });
    }
}

/// In order.
fn orchestration_files<'w>(workspace: &'w Workspace, folder: &'w Path) -> Vec<&'w PathBuf> {
    let mut all: Vec<_> = workspace.surveys(folder).flat_map(|survey| &survey.orchestration).collect();
    all.sort_by_key(|path| path.as_os_str());
    all
}

fn setter<'a>(model: &'a Model<'a>, file: &'a File, inputs: &'a Expr<'a>) -> Setter<'a> {
    Setter { file, scope: Some(model.index_of_file(file)), assignments: Assignments::Object(inputs) }
}

/// Through `extra_arguments`, or a variables file that it generates.
fn passes_values_aside(file: &File) -> bool {
    let mut written = file.body().items.iter().filter(|item| item.name() != "inputs").map(Item::span);
    written.any(|span| ["-var", "var_files", "TF_VAR_", ".tfvars"].iter().any(|sign| file.text()[span].contains(sign)))
}

impl<'a> Unit<'a> {
    /// `module` is the one whose users are sought.
    pub fn new(model: &'a Model<'a>, module: &Path, folder: &Path, own: &'a File, all: &[&PathBuf]) -> Self {
        let included: Vec<_> = own
            .body()
            .blocks_of("include")
            .map(|include| model.file(included_path(model, folder, include.body.value("path")?, own.text(), all)?).ok())
            .collect();
        let files: Vec<_> = included.iter().flatten().copied().chain([own]).collect();
        let source = files.iter().rev().find_map(|file| {
            Some((file.body().blocks_of("terraform").find_map(|settings| settings.body.value("source"))?, file.text()))
        });
        let lacks_include = included.iter().any(Option::is_none);
        let lead = match source {
            Some((source, text)) => Lead::of(model.workspace, folder, source, text),
            None if lacks_include && folder != module => Lead::EndsWith(String::new()),
            None => Lead::Exactly(folder.to_owned()),
        };
        let is_remote = source.is_some_and(|(source, text)| is_remote(source, text));
        Unit { folder: folder.to_owned(), files, lead, is_remote, lacks_include }
    }

    pub fn may_run(&self, module: &Path) -> bool {
        self.lead.may_reach(module)
    }

    /// Whether it runs the very files of the module in this folder.
    pub fn surely_runs(&self, model: &Model, module: &Path) -> bool {
        !self.is_remote && self.lead.only_module(model.workspace, &self.folder).as_deref() == Some(module)
    }
}

fn is_remote(source: &Expr, text: &str) -> bool {
    let written = source.keyword(text);
    written.contains("?ref=") || source.as_string(text).is_some_and(|path| !is_local_source(&path))
}

/// `all` are in order.
fn included_path<'p>(model: &Model, base: &Path, path: &Expr, text: &str, all: &[&'p PathBuf]) -> Option<&'p PathBuf> {
    if let Some(arguments) = path.unwrapped(text).as_call("find_in_parent_folders") {
        let name = arguments.first().map_or(Some(UNIT.to_owned()), |name| name.as_string(text))?;
        let find = |path: PathBuf| all.binary_search_by_key(&path.as_os_str(), |known| known.as_os_str()).ok();
        return base.ancestors().skip(1).find_map(|above| Some(all[find(paths::cleaned(&above.join(&name)))?]));
    }
    let lead = Lead::of_path(model.workspace, base, path, text);
    let mut fitting = all.iter().copied().filter(|path| lead.may_reach(path));
    fitting.next().filter(|_| fitting.next().is_none())
}
