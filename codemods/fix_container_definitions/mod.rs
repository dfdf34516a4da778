//! Mends the shapes and types in the container definitions of ECS task definitions.
//!
//! `walk` finds the documents, `values` goes through them, `judge` holds each value against
//! `schema`, `holes` fills in known values, and `readers` finds what else would see a change.

mod command;
mod holes;
mod judge;
mod readers;
mod schema;
mod spot;
mod tasks;
mod values;
mod walk;

use crate::edit::{Code, Codemod, Context, Finding, Pattern, Plan, Request, Rewrite, Round, command, rewrite_of};
use crate::model::{Declaration, Exception, Index, Leeway};
use crate::syntax::Module;
use judge::Verdict;
use spot::Holder;
use tasks::{ARGUMENT, RESOURCE_TYPE, task_definitions};
use walk::{Judged, Walk};

pub(crate) const NAME: &str = "fix-container-definitions";

const CONVERSIONS: &str = "tobool tonumber tostring";
crate::edit::codes! {
    Problem: CONTAINER_DEFINITION_TYPE = "container-definition-type";
    Declined:
        CONTAINER_DEFINITION_UNCLEAR = "container-definition-unclear",
        UNREADABLE_DOCUMENT = "unreadable-document";
}

pub(crate) struct FixContainerDefinitions(pub Request);

impl Codemod for FixContainerDefinitions {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        self.0.named.iter().collect()
    }

    fn has(&self, index: &Index, named: &Pattern) -> bool {
        task_definitions(index).any(|task| named.matches(task.address))
    }

    fn may_apply(&self, module: &Module) -> bool {
        module.blocks().any(|(_, block)| block.kind == "resource" && block.label(0) == Some(RESOURCE_TYPE))
    }

    fn plan(&self, context: &Context) -> Plan {
        let (walk, mut round) = (Walk::new(context), Round::default());
        for task in task_definitions(context.index).filter(|task| self.0.takes(context, task)) {
            let unreadable = walk.unreadable.iter().filter(|(reader, _)| *reader == task.address);
            round.plan.findings.extend(unreadable.map(|(_, finding)| finding.clone()));
            let mut mendable = Vec::new();
            for mistake in walk.values.values().filter(|judged| judged.tasks.contains(&task.address)) {
                match &mistake.verdict {
                    Verdict::Fits => {}
                    Verdict::Mend(_) => mendable.push(mistake),
                    Verdict::Unclear(help) => {
                        round.plan.findings.push(mistake.finding(Code::CONTAINER_DEFINITION_UNCLEAR, help));
                    }
                }
            }
            // Two task definitions may share a document, so each waits for a round of its own.
            if !mendable.is_empty() && round.plan.rewrites.is_empty() {
                round.add(context, task, self.mend(context, &walk, task, &mendable));
            }
        }
        round.plan
    }

    fn looks_for(&self) -> &'static str {
        "container definition with a value of the wrong type"
    }
}

impl FixContainerDefinitions {
    fn mend<'a>(
        &self,
        context: &Context<'a>,
        walk: &Walk<'a, '_>,
        task: &Declaration<'a>,
        mistakes: &[&Judged<'a>],
    ) -> Result<(Rewrite, Vec<String>), Finding> {
        self.0.check_replaceable(context, task)?;
        let (mut edits, mut exceptions, mut reasons) = (Vec::new(), Vec::new(), Vec::new());
        for mistake @ Judged { spot, .. } in mistakes {
            match spot.holder {
                Holder::Address(_) => self.0.check_replaceable(context, &spot.owner)?,
                _ => self.0.check_editable(context, spot.file, mistake.span)?,
            }
            edits.extend(mistake.edits.iter().map(|edit| (spot.file.name.clone(), edit.clone())));
            exceptions.extend(match spot.holder {
                Holder::Address(_) => {
                    Exception::around(&spot.owner, mistake.span, Leeway::Words(vec![CONVERSIONS.to_owned()]))
                }
                _ => Some(Exception::File(spot.file.name.clone())),
            });
            reasons.extend(readers::other_reader(context, walk, spot).filter(|reason| !reasons.contains(reason)));
        }
        let count = if let [_] = mistakes { "1 value".to_owned() } else { format!("{} values", mistakes.len()) };
        let action = format!("mend {count} in the container definitions of {}", task.address);
        Ok((rewrite_of(task, action, edits, exceptions), reasons))
    }
}

impl Judged<'_> {
    fn finding(&self, code: Code, help: &str) -> Finding {
        let name = if self.spot.path.is_empty() { ARGUMENT } else { &self.spot.path };
        let message = format!("`{name}` has {} where the provider takes {}", self.found, self.spot.shape.noun());
        Finding::at(code, self.spot.file, self.span, message).help(help)
    }
}

/// The mistakes that this codemod mends, for `diagnose`.
pub(crate) fn problems(context: &Context) -> Vec<Finding> {
    let walk = Walk::new(context);
    let wanted: Vec<_> = task_definitions(context.index).filter(|declared| context.is_candidate(declared)).collect();
    let problem = |mistake: &Judged<'_>, is_shared: bool| {
        let help = match &mistake.verdict {
            Verdict::Unclear(help) => help.clone(),
            _ if is_shared => command(&[NAME, &context.environment.path, "--unsafe"]),
            _ => command(&[NAME, &context.environment.path]),
        };
        mistake.finding(Code::CONTAINER_DEFINITION_TYPE, &help)
    };
    let mistakes = walk.values.values().filter(|judged| judged.verdict != Verdict::Fits);
    mistakes
        .filter(|mistake| wanted.iter().any(|task| mistake.tasks.contains(&task.address)))
        .map(|mistake| problem(mistake, readers::other_reader(context, &walk, &mistake.spot).is_some()))
        .collect()
}
