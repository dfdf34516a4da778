//! Lets a variable choose among sibling blocks.
//!
//! The first round merges the members, if they can be merged. The next finds the `choices`,
//! rewrites the variable's `uses` where their `tails` are clear, and
//! gives the `variable` keys in place of addresses.

mod choices;
mod command;
mod tails;
mod uses;
mod variable;

use super::merge_foreach::{self, MergeForeach};
use crate::edit::{Code, Codemod, Context, Finding, Pattern, Plan, Role};
use crate::edit::{check_version, rewrite_of};
use crate::model::{Declaration, Index, Kind, Repetition};

use choices::Choices;

pub(crate) const NAME: &str = "select-by-var";

crate::edit::codes! {
    Declined:
        NO_SELECTION = "no-selection",
        UNCLEAR_USE = "unclear-use",
        UNKNOWN_CHOICE = "unknown-choice";
    Caveat:
        HOLDS_KEY = "holds-key",
        LOOKUP_MAP = "lookup-map";
}

pub(crate) struct SelectByVar {
    /// An exact address.
    pub variable: Pattern,
    pub members: Vec<Pattern>,
}

impl Codemod for SelectByVar {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        std::iter::once(&self.variable).chain(&self.members).collect()
    }

    fn has(&self, index: &Index, named: &Pattern) -> bool {
        named.is_declared(index) || !choices::matching(index, named).is_empty()
    }

    fn plan(&self, context: &Context) -> Plan {
        let Some(variable) =
            context.index.declared(Kind::Variable).find(|declared| self.variable.matches(declared.address))
        else {
            return Plan::default();
        };
        self.next_round(context, variable)
            .unwrap_or_else(|declined| Plan { findings: vec![declined], ..Plan::default() })
    }

    fn looks_for(&self) -> &'static str {
        "a variable with attributes glued to it, such as \"${var.image}.id\""
    }
}

impl SelectByVar {
    fn next_round<'a>(&self, context: &Context<'a>, variable: &Declaration<'a>) -> Result<Plan, Finding> {
        context.check_addresses()?;
        context.check_replaceable(variable, &[&variable.file.name])?;
        check_version(context, [0, 13, 0], "`validation` blocks")?;
        let choices = Choices::new(context, variable, &self.members)?;
        let uses = uses::rewrite(context, variable, &choices)?;
        let mut findings = Vec::new();
        if choices.needs_local {
            match self.merge(context, &choices) {
                Ok(merge) => return Ok(merge),
                Err(reason) => {
                    let message = format!("the members stay apart, behind {}: {reason}", choices.collection);
                    let help = "to offer another block, add it to that map and to the validation";
                    findings.push(Finding::at(Code::LOOKUP_MAP, variable.file, variable.span, message).help(help));
                }
            }
        }
        let values = variable::rewrite(context, variable, &choices, &uses)?;
        let local = choices.needs_local.then(|| choices.declare_local(context, variable)).transpose()?;
        findings.extend(self.notes(context, variable, &choices, &uses, values.changes_values));
        let edits: Vec<_> = uses.edits.into_iter().chain(values.edits).chain(local).collect();
        let mut plan = Plan::default();
        if edits.is_empty() {
            return Ok(plan);
        }
        let exceptions = uses.exceptions.into_iter().chain([choices.exception(variable)]).collect();
        let action = format!("let {} choose from {}", variable.address, choices.collection);
        let mut rewrite = rewrite_of(variable, action, edits, exceptions);
        rewrite.findings = findings;
        match values.unread {
            Some(place) => {
                let reason = format!("{place} computes {}, which must be a key from now on", variable.address);
                plan.add_unsafe(context, rewrite, &reason);
            }
            None => plan.rewrites.push(rewrite),
        }
        Ok(plan)
    }

    /// Fails with the reason why the members cannot become one block.
    fn merge<'a>(&self, context: &Context<'a>, choices: &Choices<'a>) -> Result<Plan, String> {
        let mut apart = choices.all.iter().filter(|choice| !choice.is_merged);
        // Their instances would become keys, and then no key would stand for the member as a whole.
        if let Some(repeated) =
            apart.find(|choice| !matches!(context.index.repetition(&choice.block), Repetition::Single))
        {
            return Err(format!("{} has instances of its own", repeated.address));
        }
        let selection = merge_foreach::Selection::Members(vec![self.members.clone()]);
        let plan = MergeForeach { selection, ..MergeForeach::default() }.plan(context);
        match plan.findings.iter().find(|finding| finding.code.role == Role::Declined) {
            Some(declined) => Err(declined.message.clone()),
            None if plan.rewrites.is_empty() => Err("they are in different blocks".to_owned()),
            None => Ok(plan),
        }
    }

    /// What else the change from addresses to keys touches.
    fn notes(
        &self,
        context: &Context,
        variable: &Declaration,
        choices: &Choices,
        uses: &uses::Uses,
        changes_values: bool,
    ) -> Vec<Finding> {
        let (address, name) = (variable.address, variable.address.name);
        let input = context.input(name);
        let held = input.and_then(|input| choices.key_of(input)).filter(|key| Some(*key) != input);
        let help = match held {
            Some(key) => format!("set TF_VAR_{name} to {key}, and change any -var in the same way"),
            None => "change any value outside the repository, such as -var or TF_VAR_*".to_owned(),
        };
        let message = format!("{address} takes a key: {}", choices.keys().join(", "));
        let others = uses.others.iter().filter(|_| changes_values || held.is_some()).map(|(file, span)| {
            Finding::at(
                Code::HOLDS_KEY,
                file,
                *span,
                format!("this gets the key in {address}, and no longer an address"),
            )
            .help("check the plan for what it feeds")
        });
        std::iter::once(Finding::at(Code::HOLDS_KEY, variable.file, variable.span, message).help(help))
            .chain(others)
            .collect()
    }
}
