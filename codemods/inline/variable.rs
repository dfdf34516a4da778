//! Inlines a variable that nothing sets.

use super::readers;
use super::spelling::Spellings;
use crate::edit::{Code, Context, Finding, Plan, Rewrite};
use crate::model::{Declaration, Exception};

pub(super) fn plan<'a>(context: &Context<'a>, variable: &Declaration<'a>) -> Plan {
    let mut plan = Plan::of(context, [inline(context, variable)]);
    if let Some(reason) = doubt(context, variable)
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
    check_unset(context, variable)?;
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
    let mut rewrite = readers::rewrite(context, variable, default.span, &readers, edits)?;
    rewrite.exceptions.push(Exception::Unset(address.name.to_owned()));
    if context.is_root() && !readers.is_empty() {
        let message = format!("`TF_VAR_{}` and workspace settings will no longer change this value", address.name);
        let note = Finding::at(Code::OUTSIDE_USERS, file, variable.span, message);
        rewrite.findings.push(note.help("make sure that no environment sets it"));
    }
    Ok(rewrite)
}

/// The finding names the place and does not show the line, which may hold a secret.
fn check_unset<'a>(context: &Context<'a>, variable: &Declaration<'a>) -> Result<(), Finding> {
    let (name, shell) = (variable.address.name, context.model.shell);
    let in_files = context.model.users(context.index).setters().find_map(|(_, setter)| {
        let assignment =
            setter.assignments().into_iter().find(|assignment| &setter.file.text()[assignment.name] == name)?;
        Some(format!("{}:{}", setter.file.name, setter.file.excerpt(assignment.name).line))
    });
    let is_in_shell = context.is_root() && (shell.variables.contains_key(name) || shell.arguments.contains_key(name));
    let Some(place) = in_files.or(is_in_shell.then(|| "this shell".to_owned())) else { return Ok(()) };
    let message = format!("{place} sets {}, so it does not always have its default", variable.address);
    Err(Finding::at(Code::VARIABLE_IS_SET, variable.file, variable.span, message)
        .help("take that setting away first, if the default will do there"))
}

/// Why something that cannot be seen may set it.
fn doubt<'a>(context: &Context<'a>, variable: &Declaration<'a>) -> Option<String> {
    let (model, users) = (context.model, context.model.users(context.index));
    let computed = || {
        let (_, setter) = users.setters().find(|(_, setter)| setter.hides_any())?;
        Some(format!("{} computes its inputs", setter.file.name))
    };
    let scripted = || {
        let (_, site) = model.script_settings(variable.address.name).next().filter(|_| context.is_root())?;
        Some(format!("{}:{} seems to set it", model.name_of(&site.path), site.excerpt.line))
    };
    users.gap().map(str::to_owned).or_else(computed).or_else(scripted)
}
