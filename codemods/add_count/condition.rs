//! The condition of `--when`: what it reads, whether it holds today, and the variables that it brings.

use crate::edit::layout::aligned;
use crate::edit::{Code, Context, Doubt, Finding};
use crate::eval::{Type, Value};
use crate::model::{Address, Declaration, Guard, Kind, Way};
use crate::syntax::{Expr, File, FileName, Slot, quote};
use crate::text::Edit;

/// Code that parses as one expression.
#[derive(Clone)]
pub(crate) struct Condition(File);

/// A condition that the module can read, and that is true in every run.
pub(super) struct Checked<'a> {
    pub guard: Guard<'a>,
    pub caveat: Option<Finding>,
    new_variables: Vec<&'a str>,
}

impl Condition {
    pub fn parse(written: &str) -> Result<Self, &'static str> {
        let is_plain = |file: &File| file.all_comments().is_empty() && !written.contains(['\n', '\r']);
        let file = File::of_code(&format!("value = {written}\n")).filter(is_plain);
        file.map(Condition).ok_or("give one expression on one line, such as 'var.env == \"prod\"'")
    }

    pub(super) fn guard(&self) -> Guard<'_> {
        Condition::guard_of(&self.0)
    }

    fn guard_of(file: &File) -> Guard<'_> {
        Guard { file, condition: file.expression().expect("the condition has been parsed"), is_negated: false }
    }

    pub(super) fn check<'a>(&self, context: &Context<'a>, block: &Declaration<'a>) -> Result<Checked<'a>, Finding> {
        let guard @ Guard { file, condition, .. } = Condition::guard_of(context.model.keep(self.0.clone()));
        let decline = |message: String, help: &str| {
            Finding::at(Code::CONDITION_NOT_TRUE, block.file, block.span, message).help(help)
        };
        let new_variables = undeclared(context, file, condition).map_err(|name| {
            decline(format!("the condition reads {name}, which the module does not have"), "correct --when")
        })?;
        if let Some((name, place)) = new_variables.iter().find_map(|name| Some((name, setter_of(context, name)?))) {
            let message = format!("{place} sets var.{name} already, so its new default would not count there");
            return Err(decline(message, "declare the variable first, or choose another name"));
        }
        let is_new = |part: &Value| new_variables.iter().any(|name| *part == Value::symbol(&format!("var.{name}")));
        let checked = context.check_always(block, &Value::bool(true), &|frame| {
            frame
                .evaluate(file, condition)
                .rewritten(&|part, _| is_new(part).then(|| Value::bool(true)))
                .convert(&Type::Bool)
        });
        let caveat = checked.map_err(|doubt| match doubt {
            Doubt::Differs(run) => decline(
                format!("the condition is false for {run}, where {} would be destroyed", block.address),
                "use a new variable, apply, and switch it off afterwards",
            ),
            Doubt::Unknown(reason) => decline(
                format!("the condition may not be true: {reason}"),
                "use a new variable, or give the values in use with --var-file",
            ),
        })?;
        Ok(Checked { guard, caveat, new_variables })
    }
}

/// The variables that the condition reads and the module lacks. Fails with anything else that it lacks.
fn undeclared<'a>(context: &Context<'a>, file: &'a File, condition: &'a Expr<'a>) -> Result<Vec<&'a str>, &'a str> {
    let (text, mut variables, mut stray) = (file.text(), Vec::new(), None);
    condition.visit(text, &mut Vec::new(), &mut |place| {
        let Some((root, steps)) = place.expr.as_path(text).filter(|(root, _)| !place.bound.contains(root)) else {
            return true;
        };
        let names: Vec<_> =
            std::iter::once(root).chain(steps.iter().map_while(|step| Some(&text[step.as_attribute()?]))).collect();
        match Address::from_names(&names).map(|(address, _)| address) {
            Some(address) if !context.index.declarations_of(address).is_empty() => {}
            Some(new @ Address { kind: Kind::Variable, name, .. }) if !new.is_reserved() => {
                variables.extend(Some(name).filter(|name| !variables.contains(name)));
            }
            None if matches!(root, "terraform" | "tofu" | "path") => {}
            // The first name of a path is visited again by itself.
            None if steps.is_empty() && matches!(place.slot, Slot::Base) => {}
            _ => stray = stray.or(Some(&text[place.expr.span])),
        }
        true
    });
    stray.map_or(Ok(variables), Err)
}

/// What gives a variable a value although nothing declares it. A test may, to try the block switched off.
fn setter_of(context: &Context, name: &str) -> Option<String> {
    let (shell, users) = (context.model.shell, context.model.users(context.index));
    let mut setters = users.setters().filter(|(user, _)| user.way != Way::Test).map(|(_, setter)| setter);
    let found = setters
        .find(|setter| setter.assignments().iter().any(|assignment| setter.file.text()[assignment.name] == *name));
    let is_in_shell = context.input(name).is_some() || shell.arguments.contains_key(name);
    found.map(|setter| setter.file.name.to_string()).or(is_in_shell.then(|| "this shell".to_owned()))
}

impl Checked<'_> {
    /// Declares the new variables after the module's last, or else above the block.
    pub fn declare_variables(&self, context: &Context, block: &Declaration) -> Option<(FileName, Edit)> {
        let is_open = |variable: &&Declaration| {
            let (file, module) = (variable.file, context.index.module);
            file.is_native()
                && !file.name.is_override()
                && module.readers(&file.name) == module.readers(&block.file.name)
                && context.check_editable(file, variable.span, &[]).is_ok()
        };
        let last = context
            .index
            .declared(Kind::Variable)
            .filter(is_open)
            .max_by_key(|variable| variable.file.name.stem() == "variables");
        let style = context.style(last.unwrap_or(block).file);
        let blocks = self.new_variables.iter().map(|name| {
            let description = quote(&format!("Whether to create {}.", block.address));
            let code = format!("variable \"{name}\" {{\ndescription = {description}\ntype = bool\ndefault = true\n}}");
            aligned(&style.indented(&code, 0))
        });
        let code = Some(blocks.collect::<Vec<_>>().join("\n\n")).filter(|code| !code.is_empty())?;
        Some(match last {
            Some(last) => context.insert_below(last, &code),
            None => context.insert_above(block, &code),
        })
    }
}
