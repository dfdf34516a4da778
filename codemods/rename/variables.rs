//! The places that give a variable its value.

use crate::edit::inputs::Interface;
use crate::edit::{Code, Context, Finding};
use crate::model::Declaration;
use crate::syntax::File;
use crate::text::Span;

/// Where variables files, tests, callers, Terragrunt units and Stacks spell the variable's name.
/// `new` is the name that nothing may set yet, unless another variable is giving it up.
pub(super) fn uses<'a>(
    context: &Context<'a>,
    interface: &Interface<'a, '_>,
    variable: &Declaration<'a>,
    new: Option<&str>,
) -> Result<Vec<(&'a File, Span)>, Finding> {
    let (model, address) = (context.model, variable.address);
    let decline =
        |code, message: String, help: &str| Err(Finding::at(code, variable.file, variable.span, message).help(help));
    let unseen = |reason: &str, help: &str| {
        decline(Code::UNSEEN_SETTER, format!("{address} may be set where the rename cannot follow: {reason}"), help)
    };
    if let Some(reason) = &model.users(context.index).unread {
        return unseen(reason, "correct that, or rename the variable by hand");
    } else if let Some((_, file)) = interface.computed_inputs() {
        let help = "spell the inputs out there, or rename the variable by hand";
        return unseen(&format!("{} computes its inputs", file.name), help);
    } else if let Some((new, place)) = new.and_then(|new| Some((new, interface.would_set(new)?))) {
        let message = format!("{place} already sets `{new}`, and the renamed variable would take its value");
        return decline(Code::NAME_TAKEN, message, "remove that setting, or choose another name");
    }
    let mut uses = Vec::new();
    for test in context.index.module.companions() {
        let declared = test.body().blocks_of("variable").filter(|block| block.label(0) == Some(address.name));
        uses.extend(declared.map(|block| (test, block.labels[0].inside(test.text()))));
    }
    for setting in interface.settings(address.name) {
        let file = setting.setter.file;
        if setting.user.runs_copy && setting.setter.scope.is_some() {
            let help = "rename the variable by hand, and that input when the version is raised";
            return unseen(&format!("{} sets it for a downloaded copy of the module", file.name), help);
        } else if model.serves_others(setting.user, &setting.setter, address.name) {
            let help = "rename it by hand in all of those modules at once";
            return unseen(&format!("{} may set it for another module too", file.name), help);
        }
        uses.push((file, setting.name));
    }
    Ok(uses)
}
