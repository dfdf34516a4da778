//! Inlines a variable that nothing sets.

use super::readers;
use super::replace;
use super::spelling::Spellings;
use crate::edit::inputs::{Interface, Setting};
use crate::edit::{Code, Context, Finding, Plan, Rewrite};
use crate::model::{Declaration, Exception};
use crate::workspace::Channel;

pub(super) fn plan<'a>(context: &Context<'a>, variable: &Declaration<'a>) -> Plan {
    let interface = Interface::new(context);
    let mut plan = Plan::of(context, [check_unset(&interface, variable).and_then(|()| inline(context, variable))]);
    if let Some(reason) = doubt(&interface, variable.address.name)
        && let Some(rewrite) = plan.rewrites.pop()
    {
        plan.add_unsafe(context, rewrite, &format!("{} may be set elsewhere: {reason}", variable.address));
    }
    plan
}

fn inline<'a>(context: &Context<'a>, variable: &Declaration<'a>) -> Result<Rewrite, Finding> {
    let (address, file) = (variable.address, variable.file);
    let decline = |reason: &str, help: &str| {
        Err(Finding::at(Code::NO_PLAIN_DEFAULT, file, variable.span, format!("{address} {reason}")).help(help))
    };
    context.check_replaceable(variable, &[&file.name])?;

    let Some(default) = variable.value("default") else {
        return decline("has no default, so whoever runs the module sets it", "give it a default first");
    };
    if context.index.is_secret(address) {
        return decline("is a secret, and its value would show in plans", "keep the variable");
    } else if let Some(other) = context.index.references_from(address).iter().find(|read| read.target != address) {
        let reason = format!("has a validation that checks {} too", other.target);
        return decline(&reason, "move that check to a precondition first");
    }
    let (readers, spellings) = (readers::of(context, variable)?, Spellings::new(context, variable, default));
    let edits = readers.iter().map(|reader| spellings.edits(context, reader)).collect::<Result<_, _>>()?;
    let mut rewrite = replace::rewrite(context, variable, default.span, &readers, edits)?;
    rewrite.exceptions.push(Exception::Unset(address.name.to_owned()));
    if context.is_root() && !readers.is_empty() {
        let message = format!("`TF_VAR_{}` and workspace settings will no longer change this value", address.name);
        let note = Finding::at(Code::OUTSIDE_USERS, file, variable.span, message);
        rewrite.findings.push(note.help("make sure that no environment sets it"));
    }
    Ok(rewrite)
}

fn check_unset(interface: &Interface, variable: &Declaration) -> Result<(), Finding> {
    let name = variable.address.name;
    let in_shell = || interface.in_shell(name).map(|_| "this shell".to_owned());
    let Some(place) = interface.settings(name).first().map(Setting::place).or_else(in_shell) else { return Ok(()) };
    let message = format!("{place} sets {}, so it does not always have its default", variable.address);
    Err(Finding::at(Code::VARIABLE_IS_SET, variable.file, variable.span, message)
        .help("take that setting away first, if the default will do there"))
}

/// Why something that cannot be seen may set it.
fn doubt(interface: &Interface, name: &str) -> Option<String> {
    let computed = || interface.computed_inputs().map(|(_, file)| format!("{} computes its inputs", file.name));
    let scripted = || interface.in_script(name, &Channel::ALL).map(|place| format!("{place} seems to set it"));
    interface.gap().map(str::to_owned).or_else(computed).or_else(scripted)
}
