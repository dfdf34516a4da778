//! Deletes a variable, and what sets it.

use super::deletion::{Deletion, check_deletable, delete};
use crate::edit::inputs::{Interface, Setting};
use crate::edit::{Code, Context, Finding, Removal, remove_json_member};
use crate::model::{Declaration, Exception, Way};
use crate::syntax::FileKind;
use crate::workspace::Channel;

pub(super) fn deletion<'a>(
    context: &Context<'a>,
    interface: &Interface<'a, '_>,
    variable: &Declaration<'a>,
) -> Result<Deletion, Finding> {
    check_deletable(context, variable)?;
    let (name, mut removal, mut json_edits) = (variable.address.name, Removal::default(), Vec::new());
    for setting in interface.settings(name) {
        let file = setting.setter.file;
        if !must_go(context, variable, setting)? {
            continue;
        }
        context.check_editable(file, setting.name, &[])?;
        if file.is_native() {
            removal.at(file, setting.name);
            continue;
        }
        let message = || format!("{} sets {} in JSON that tf-mod cannot edit", setting.place(), variable.address);
        let unedited =
            || Finding::at(Code::JSON_FILE, variable.file, variable.span, message()).help("remove it there by hand");
        json_edits.push(remove_json_member(file, setting.name).ok_or_else(unedited)?);
    }
    let mut rewrite = delete(&[variable], removal);
    rewrite.stored_edits = json_edits;
    let is_validated = variable.block.body.blocks_of("validation").next().is_some();
    rewrite.exceptions.extend(is_validated.then(|| Exception::Variable(name.to_owned())));
    let reason =
        doubt(interface, name).or(is_validated.then(|| "its validation may be what it is there for".to_owned()));
    Ok((rewrite, reason.map(|reason| format!("nothing reads {}, but {reason}", variable.address))))
}

/// A value for an undeclared variable is an error in a call or a component. Anywhere else it may stay
/// for the sake of another module.
fn must_go<'a>(context: &Context<'a>, variable: &Declaration, setting: &Setting<'a>) -> Result<bool, Finding> {
    let Setting { user, setter, .. } = setting;
    let is_checked = matches!(user.way, Way::Call | Way::Example | Way::Component);
    let is_for_copy = user.runs_copy && setter.file.name.kind() != FileKind::Variables;
    match is_for_copy || context.model.serves_others(user, setter, variable.address.name) {
        true if is_checked && !is_for_copy => {
            let message =
                format!("{} sets {}, in a call whose `source` is computed", setting.place(), variable.address);
            Err(Finding::at(Code::UNSURE_CALLER, variable.file, variable.span, message)
                .help("remove the variable and that argument by hand"))
        }
        is_for_others => Ok(!is_for_others),
    }
}

/// Why something that cannot be edited may set it, and would then fail.
fn doubt(interface: &Interface, name: &str) -> Option<String> {
    let in_shell = (interface.in_shell(name) == Some(Channel::Flag)).then(|| "this shell".to_owned());
    let flagged = || in_shell.or_else(|| interface.in_script(name, &[Channel::Flag]));
    let computed = || interface.computed_inputs().filter(|(way, _)| *way == Way::Component);
    let gap = interface.gap().map(str::to_owned);
    gap.or_else(|| Some(format!("{} passes it with `-var`", flagged()?)))
        .or_else(|| Some(format!("{} computes its inputs", computed()?.1.name)))
}
