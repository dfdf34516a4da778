//! Deletes what nothing reads. What only deleted things read goes in a later round.

mod blocks;
mod command;
mod deletion;
mod locals;
mod variables;

use crate::edit::inputs::Interface;
use crate::edit::{Codemod, Context, Pattern, Plan};
use crate::model::{Declaration, Kind};
use deletion::{Exemptions, is_unread};

pub(crate) const NAME: &str = "remove-unused";

crate::edit::codes! {
    Declined: UNSURE_CALLER = "unsure-caller";
}

struct RemoveUnused;

impl Codemod for RemoveUnused {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        Vec::new()
    }

    fn plan(&self, context: &Context) -> Plan {
        let (index, interface, kept) = (context.index, Interface::new(context), Exemptions::new(context));
        let mut deletions = locals::deletions(context, &kept);
        for declared in
            index.declarations.iter().filter(|declared| is_unread(context, declared) && kept.lacks(declared))
        {
            deletions.extend(match declared.address.kind {
                Kind::Variable => Some(variables::deletion(context, &interface, declared)),
                Kind::Data => blocks::data_source(context, declared),
                _ => None,
            });
        }
        deletions.extend(blocks::aliases(context, &kept));
        let does_anything = |declared: &Declaration| {
            !matches!(declared.address.kind, Kind::Variable | Kind::Local | Kind::Data | Kind::Provider)
        };
        let is_fragment =
            !index.declarations.iter().any(does_anything) && context.model.surroundings().callers.is_empty();
        let fragment =
            "this folder has no resource, module call or output, so its files may be copied into other modules";
        let mut plan = Plan::default();
        for deletion in deletions {
            match deletion {
                Err(declined) => plan.findings.push(declined),
                Ok((rewrite, Some(reason))) => plan.add_unsafe(context, rewrite, &reason),
                Ok((rewrite, None)) if is_fragment => plan.add_unsafe(context, rewrite, fragment),
                Ok((rewrite, None)) => plan.rewrites.push(rewrite),
            }
        }
        plan.checked(context)
    }

    fn frees_work_in_callers(&self) -> bool {
        true
    }

    fn looks_for(&self) -> &'static str {
        "local, variable, data source or provider alias that nothing reads"
    }
}
