//! The places that give a variable its value.

use crate::edit::{Code, Context, Finding};
use crate::model::Declaration;
use crate::syntax::File;
use crate::text::Span;

/// Where variables files, tests, callers, Terragrunt units and Stacks spell the variable's name.
pub(super) fn uses<'a>(
    context: &Context<'a>,
    variable: &Declaration<'a>,
    new: &str,
) -> Result<Vec<(&'a File, Span)>, Finding> {
    let (users, address) = (context.model.users(context.index), variable.address);
    let decline = |reason: &str, help: &str| {
        Err(Finding::at(
            Code::UNSEEN_SETTER,
            variable.file,
            variable.span,
            format!("{address} may be set where the rename cannot follow: {reason}"),
        )
        .help(help))
    };
    if let Some(reason) = &users.unread {
        return decline(reason, "correct that, or rename the variable by hand");
    }
    let mut uses = Vec::new();
    for test in context.index.module.companions() {
        let declared = test.body.blocks_of("variable").filter(|block| block.label(0) == Some(address.name));
        uses.extend(declared.map(|block| (test, block.labels[0].inside(test.text()))));
    }
    for (user, setter) in users.setters() {
        let (file, assignments) = (setter.file, setter.assignments());
        let spellings = |name: &str| -> Vec<_> {
            assignments.iter().map(|assignment| assignment.name).filter(|&span| &file.text()[span] == name).collect()
        };
        let found = spellings(address.name);
        if setter.hides_any() {
            return decline(
                &format!("{} computes its inputs", file.name),
                "spell the inputs out there, or rename the variable by hand",
            );
        } else if let Some(&stray) = spellings(new).first() {
            let message = format!("this already sets `{new}`, and the renamed variable would take its value");
            return Err(Finding::at(Code::NAME_TAKEN, file, stray, message).help("remove it, or choose another name"));
        } else if !found.is_empty() && context.model.serves_others(user, &setter, address.name) {
            return decline(
                &format!("{} may set it for another module too", file.name),
                "rename it by hand in all of those modules at once",
            );
        }
        uses.extend(found.into_iter().map(|span| (file, span)));
    }
    Ok(uses)
}
