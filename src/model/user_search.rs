//! Finds the variables files, calls and tests that run a module.

use std::path::Path;

use super::source::lead_of_call;
use super::users::{Assignments, Setter, User, Users, Way};
use super::{Declaration, Index, Kind, Model};
use crate::syntax::{Body, Expr, File, FileKind};
use crate::workspace::paths;

/// The names of folders in which a call only shows or tests a module.
pub(super) const SHOWCASES: [&str; 7] = ["example", "examples", "_examples", "test", "tests", "fixtures", "samples"];

impl<'a> Users<'a> {
    pub(super) fn find(model: &'a Model<'a>, index: &'a Index<'a>) -> Self {
        let mut users = Users::default();
        let files = users.variable_files(model, index);
        let automatic = &files.automatic;
        users.add_calls(model, index);
        users.add_orchestration(model, index, automatic);
        let has = |way: Way| users.all.iter().any(|user| user.way == way && user.is_certain);
        let calls =
            || users.all.iter().filter(|user| user.way == Way::Call && user.is_certain).filter_map(|user| user.call);
        let is_called = calls().any(|(caller, call)| !only_wraps(model, caller, &call));
        let is_run_by_others = is_called || has(Way::Terragrunt) || has(Way::Component);
        let has_own_values = !automatic.is_empty() || files.others.iter().any(|(_, is_certain)| *is_certain);
        let shows_itself_a_root =
            index.has_backend() || (!is_run_by_others && index.declared(Kind::Provider).next().is_some());
        let folder = &index.module.folder;
        let within = model.workspace.repository(folder).and_then(|root| folder.strip_prefix(root).ok());
        let lies_among_modules = within.is_some_and(|way| way.iter().any(|name| name == "modules"));
        let is_root = shows_itself_a_root || has_own_values || !model.shell.chosen_files.is_empty();
        users.is_library = !is_root && !is_run_by_others && (has(Way::Example) || has(Way::Call) || lies_among_modules);
        if is_root || !is_run_by_others || !files.others.is_empty() {
            users.add_own_runs(model, index, &files);
        }
        users.add_tests(model, index, automatic);
        users
    }

    fn add_own_runs(&mut self, model: &'a Model<'a>, index: &'a Index<'a>, files: &VariableFiles<'a>) {
        let shell = model.shell;
        let mut load = |path: &Path| {
            let file = model.file(index.module.folder.join(path));
            file.map_err(|failure| self.miss(format!("{}: {}", path.display(), failure.message)))
                .ok()
                .map(Setter::of_file)
        };
        let chosen: Vec<_> = shell.chosen_files.iter().filter_map(|path| load(path)).collect();
        let passed: Vec<_> = shell.argument_files.iter().filter_map(|path| load(path.as_ref())).collect();
        let own = |way, label: &str, more: &[Setter<'a>]| User {
            setters: [&files.automatic[..], more].concat(),
            ..User::new(way, label.to_owned())
        };
        match chosen.last() {
            Some(last) => self.all.push(own(Way::VariablesFile, last.file.name.as_str(), &chosen)),
            None => {
                self.all.push(own(Way::Alone, "its own run", &[]));
                self.all.extend(files.others.iter().map(|&(setter, is_certain)| {
                    let partner = (!is_certain).then(|| files.completing(index, setter.file)).flatten();
                    let setters = Vec::from_iter([setter].into_iter().chain(partner));
                    User { is_certain, ..own(Way::VariablesFile, setter.file.name.as_str(), &setters) }
                }));
            }
        }
        let is_set = |variable: &Declaration| {
            shell.variables.contains_key(variable.address.name) || shell.arguments.contains_key(variable.address.name)
        };
        if !passed.is_empty() || index.declared(Kind::Variable).any(is_set) {
            self.all.push(own(Way::Shell, "this shell", &[passed, chosen].concat()));
        }
    }

    fn add_calls(&mut self, model: &'a Model<'a>, index: &Index) {
        let (workspace, folder) = (model.workspace, &index.module.folder);
        for calling in workspace.possible_callers(folder) {
            let Some(caller) = model.index(&calling) else {
                self.miss(format!("{} may call the module, and cannot be read", model.name_of(&calling)));
                continue;
            };
            let is_showcase = paths::relative(&calling, folder).split('/').any(|name| SHOWCASES.contains(&name));
            for call in caller.declared(Kind::Module).filter(|call| caller.is_first(call)) {
                let lead = lead_of_call(workspace, &calling, &caller.setting(call.address, "source").unwrap_or(*call));
                if !lead.may_reach(folder) {
                    continue;
                }
                let setter = |part: Declaration<'a>| Setter {
                    file: part.file,
                    scope: Some(caller),
                    assignments: Assignments::Arguments(&part.block.body),
                };
                let label = format!(
                    "{} in {}",
                    call.address,
                    Some(model.name_of(&calling).as_str()).filter(|way| !way.is_empty()).unwrap_or(".")
                );
                self.all.push(User {
                    setters: caller.layers(call.address, None).map(setter).collect(),
                    is_certain: lead.only_module(workspace, &calling).is_some(),
                    file: Some(call.file),

                    call: Some((caller, *call)),
                    ..User::new(if is_showcase { Way::Example } else { Way::Call }, label)
                });
            }
        }
    }

    fn add_tests(&mut self, model: &'a Model<'a>, index: &Index, automatic: &[Setter<'a>]) {
        let (workspace, folder) = (model.workspace, &index.module.folder);
        for path in model.neighbours.tests(folder).iter().filter(|path| paths::kind(path) == FileKind::Test) {
            let home = workspace.surveys(path).next().and_then(|survey| survey.home(path)).unwrap_or(folder);
            let Some(file) = model.file(path).ok().filter(|file| file.is_native()) else { continue };
            let lists = |body: &'a Body<'a>| {
                body.blocks_of("variables")
                    .map(|list| Setter { assignments: Assignments::Arguments(&list.body), ..Setter::of_file(file) })
            };
            for run in file.body().blocks_of("run") {
                let source = run.body.blocks_of("module").find_map(|module| module.body.value("source"));
                let source = source.map_or(".", |source| source.keyword(file.text()));
                if workspace.local_folder(home, source) == *folder {
                    self.all.push(User {
                        setters: automatic.iter().copied().chain(lists(file.body())).chain(lists(&run.body)).collect(),
                        file: Some(file),

                        ..User::new(Way::Test, format!("{} in {}", run.title(), file.name))
                    });
                }
            }
        }
    }

    /// A file that lies in no module's folder, or in one that does not declare what it sets, may be
    /// passed to any module that does.
    fn variable_files(&mut self, model: &'a Model<'a>, index: &Index) -> VariableFiles<'a> {
        let (workspace, folder) = (model.workspace, &index.module.folder);
        let own = workspace.list(folder, FileKind::Variables).unwrap_or_default();
        let mut all = workspace.variable_files(folder);
        all.retain(|path| path.parent() != Some(folder));
        all.extend(own.iter().map(|name| folder.join(name.as_str())));
        let (mut found, mut ranked) = (VariableFiles::default(), Vec::new());
        for path in &all {
            let home = workspace.surveys(path).next().and_then(|survey| survey.home(path));
            let (name, is_ours) = (paths::name(path), home == Some(folder) || path.parent() == Some(folder));
            if !is_ours && path.parent() == home && name.precedence().is_some() {
                continue;
            }
            let file = match model.file(path) {
                Ok(file) => file,
                Err(failure) => {
                    let text = workspace.read(path).unwrap_or_default();
                    if is_ours
                        || (home.is_none()
                            && index.declared(Kind::Variable).any(|variable| text.contains(variable.address.name)))
                    {
                        self.miss(format!("{} cannot be read", model.name_of(path)));
                    }
                    if is_ours {
                        model.reads.borrow_mut().failure.get_or_insert(failure);
                    }
                    continue;
                }
            };
            let mut names = file.body().attributes().map(|assignment| assignment.name);
            // Modules that share the declaration through a link share its values too.
            let is_shared = |name: &str| {
                let declared = index.variable(name).map(|variable| model.locate(variable.file.name.as_str().as_ref()));
                declared.is_some_and(|path| workspace.is_link(&path) && workspace.resolve(&path).parent() == home)
            };
            let is_unclaimed =
                |name: &str| home.is_none_or(|home| !model.neighbours.declares_variable(home, name)) || is_shared(name);
            match name.precedence().filter(|_| path.parent() == Some(folder)) {
                Some((rank, _)) => ranked.push((rank, Setter::of_file(file))),
                None if is_ours => found.others.push((Setter::of_file(file), true)),
                None if names.any(|name| index.variable(name).is_some() && is_unclaimed(name)) => {
                    found.others.push((Setter::of_file(file), false));
                }
                None => {}
            }
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        found.automatic = ranked.into_iter().map(|(_, setter)| setter).collect();
        found
    }
}

/// Whether a call has an instance for each entry of a variable that is empty, and that nothing here sets.
fn only_wraps(model: &Model, caller: &Index, call: &Declaration) -> bool {
    let (workspace, folder, text) = (model.workspace, &caller.module.folder, call.file.text());
    let Some(("var", [name])) = call.value("for_each").and_then(|entries| entries.as_path(text)) else { return false };
    let variable = name.as_attribute().and_then(|name| caller.variable(&text[name]));
    let is_empty = |default: &Expr| default.children().is_empty();
    variable.and_then(|variable| variable.value("default")).is_some_and(is_empty)
        && !caller.has_backend()
        && caller.declared(Kind::Provider).next().is_none()
        && workspace.possible_callers(folder).is_empty()
        && !workspace.variable_files(folder).iter().any(|path| path.starts_with(folder))
}

#[derive(Default)]
pub(super) struct VariableFiles<'a> {
    /// Those that the engines load unasked. A later one wins.
    automatic: Vec<Setter<'a>>,
    /// Each with whether it is surely meant for this module.
    others: Vec<(Setter<'a>, bool)>,
}

impl<'a> VariableFiles<'a> {
    /// The module's own file for the same environment, without which a shared one cannot be run.
    fn completing(&self, index: &Index, shared: &File) -> Option<Setter<'a>> {
        let is_required = |name: &str| index.variable(name).is_some_and(|variable| variable.value("default").is_none());
        let mut own = self.others.iter().filter(|(_, is_certain)| *is_certain).map(|(setter, _)| *setter);
        own.find(|own| {
            let names = || own.file.body().attributes().map(|assignment| assignment.name);
            own.file.name.base() == shared.name.base()
                && names().any(is_required)
                && names().all(|name| shared.body().attribute(name).is_none())
        })
    }
}
