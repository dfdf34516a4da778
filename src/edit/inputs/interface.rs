//! Who sets a module's variables, and whether all of its users are in sight.

use std::cell::OnceCell;

use foldhash::HashMap;

use crate::edit::Context;
use crate::model::{Index, Model, Setter, User, Way};
use crate::syntax::File;
use crate::text::Span;
use crate::workspace::Channel;

/// Nothing is read until it is asked for.
pub(crate) struct Interface<'a, 'c> {
    context: &'c Context<'a>,
    settings: OnceCell<HashMap<&'a str, Vec<Setting<'a>>>>,
    computed: OnceCell<Option<(Way, &'a File)>>,
    gap: OnceCell<Option<String>>,
}

/// One place that gives one variable a value.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub user: &'a User<'a>,
    pub setter: Setter<'a>,
    /// The variable's name there.
    pub name: Span,
}

impl<'a, 'c> Interface<'a, 'c> {
    pub fn new(context: &'c Context<'a>) -> Self {
        let (settings, computed, gap) = Default::default();
        Interface { context, settings, computed, gap }
    }

    /// Whether or not the module declares a variable of that name.
    pub fn settings(&self, variable: &str) -> &[Setting<'a>] {
        let all = self.settings.get_or_init(|| {
            let mut all = HashMap::<_, Vec<_>>::default();
            for (user, setter) in self.context.model.users(self.context.index).setters() {
                for name in setter.assignments().into_iter().map(|assignment| assignment.name) {
                    all.entry(&setter.file.text()[name]).or_default().push(Setting { user, setter, name });
                }
            }
            all
        });
        all.get(variable).map_or(&[], Vec::as_slice)
    }

    /// The place that would give a new variable of this name a value.
    pub fn would_set(&self, variable: &str) -> Option<String> {
        let model = self.context.model;
        // A file that sets none of the module's variables yet is not among its users.
        let loose = || {
            let files = model.workspace.variable_files(model.folder());
            files.iter().filter(|path| model.may_take_from(path, variable)).find_map(|path| {
                let file = model.file(path).ok()?;
                Some(format!("{}:{}", file.name, file.excerpt(file.body().attribute(variable)?.name_span()).line))
            })
        };
        self.settings(variable).first().map(Setting::place).or_else(loose)
    }

    /// A file whose `inputs` may set variables that it does not spell out.
    pub fn computed_inputs(&self) -> Option<(Way, &'a File)> {
        *self.computed.get_or_init(|| {
            let mut setters = self.context.model.users(self.context.index).setters();
            setters.find(|(_, setter)| setter.hides_any()).map(|(user, setter)| (user.way, setter.file))
        })
    }

    /// Why the module may have users that the repository does not show.
    pub fn gap(&self) -> Option<&str> {
        let Context { model, index, .. } = self.context;
        let find = || {
            let published = "the module is part of a library, whose users are not in this repository";
            let gap = model.users(index).gap().or_else(|| is_published(model, index).then_some(published));
            gap.map(str::to_owned)
        };
        self.gap.get_or_init(find).as_deref()
    }

    /// How the shell in which tf-mod runs sets the variable, if it does.
    pub fn in_shell(&self, variable: &str) -> Option<Channel> {
        let shell = self.context.model.shell;
        let flag = shell.arguments.contains_key(variable).then_some(Channel::Flag);
        flag.or(shell.variables.contains_key(variable).then_some(Channel::Environment))
            .filter(|_| self.context.is_root())
    }

    /// The file and line of a script, a workflow or a page that sets the variable in one of these ways.
    pub fn in_script(&self, variable: &str, channels: &[Channel]) -> Option<String> {
        let model = self.context.model;
        let mut found = model.script_settings(variable).filter(|(channel, _)| channels.contains(channel));
        let (_, site) = found.next().filter(|_| self.context.is_root())?;
        Some(format!("{}:{}", model.name_of(&site.path), site.excerpt.line))
    }
}

impl Setting<'_> {
    /// A finding names this rather than showing the line, which may hold a secret.
    pub fn place(&self) -> String {
        format!("{}:{}", self.setter.file.name, self.setter.file.excerpt(self.name).line)
    }
}

/// The registries take a repository named `terraform-PROVIDER-NAME`, and offer its top module and
/// those in its `modules` folder, whoever else calls them.
fn is_published<'a>(model: &'a Model<'a>, index: &Index) -> bool {
    let folder = &index.module.folder;
    let Some(root) = model.workspace.repository(folder) else { return false };
    let is_offered = folder == root || folder.parent() == Some(&root.join("modules"));
    let name = crate::workspace::paths::name(root);
    let has_registry_name = name.as_str().starts_with("terraform-") && name.as_str().matches('-').count() > 1;
    let is_library = |top: &'a Index<'a>| {
        let users = model.users(top);
        let is_run = top.has_backend()
            || top.declared(crate::model::Kind::Provider).next().is_some()
            || users
                .all
                .iter()
                .any(|user| user.way != Way::Test && user.way != Way::Example && !user.setters.is_empty());
        users.is_library || (has_registry_name && !is_run)
    };
    is_offered && model.index(root).is_some_and(is_library)
}
