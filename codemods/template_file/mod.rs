//! Replaces `template_file` data sources with `templatefile()`.
//!
//! It goes in three stages, each in rounds of its own: `missing` supplies the vars that templates
//! lack, `convert` turns each data source into a local, and `provider` drops the requirement.

mod command;
mod convert;
mod former;
mod inline;
mod instances;
mod loops;
mod missing;
mod provider;
mod reads;
mod template;
mod uses;
mod vars;

use foldhash::HashSet;

use crate::edit::templates::template_file_sources;
use crate::edit::{Code, Codemod, Context, Finding, Pattern, Plan, Request, Round, command};
use crate::model::{Address, Index, Kind};
use crate::syntax::Module;
use former::{SUFFIX, former_sources};

pub(crate) const NAME: &str = "template-file";

crate::edit::codes! {
    Problem: TEMPLATE_MISSING_VAR = "template-missing-var";
    Declined:
        TEMPLATE_DIFFERS = "template-differs",
        TEMPLATE_IN_USE = "template-in-use",
        TEMPLATE_VAR_UNKNOWN = "template-var-unknown";
}

pub(crate) struct TemplateFile(pub Request);

impl Codemod for TemplateFile {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        self.0.named.iter().collect()
    }

    fn has(&self, index: &Index, named: &Pattern) -> bool {
        named.is_declared(index) || former_sources(index).any(|address| named.matches(address))
    }

    fn may_apply(&self, module: &Module) -> bool {
        provider::is_mentioned(module)
            || module.files().any(|file| {
                ["templatefile", "templatestring", "template_file"].iter().any(|name| file.text().contains(name))
            })
    }

    fn plan(&self, context: &Context) -> Plan {
        let mut round = Round::default();
        let lacks = missing::find(context);
        for lack in lacks.iter().filter(|lack| self.0.takes(context, &lack.owner)) {
            round.add(context, &lack.owner, lack.supply(context, &self.0));
        }
        if !round.plan.rewrites.is_empty() {
            return round.plan;
        }
        // A new local must not look like the value that another template lacks.
        let mut taken: HashSet<_> = lacks.iter().flat_map(|lack| lack.names.clone()).collect();
        for source in template_file_sources(context.index).filter(|declared| self.0.takes(context, declared)) {
            if lacks.iter().all(|lack| lack.owner.address != source.address) {
                let local = local_name(context, source.address.name, &mut taken);
                round.add(context, source, convert::convert(context, &self.0, source, &local));
            }
        }
        if round.plan.rewrites.is_empty() {
            round.plan.rewrites.extend(provider::drop_unused(context, &self.0));
        }
        round.plan
    }

    fn looks_for(&self) -> &'static str {
        "template_file data source, and no template that lacks a var"
    }
}

fn local_name(context: &Context, name: &str, taken: &mut HashSet<String>) -> String {
    let mut local = name.to_owned();
    while context.is_taken(Address::untyped(Kind::Local, &local)) || !taken.insert(local.clone()) {
        local += SUFFIX;
    }
    local
}

/// The mistakes that this codemod mends, for `diagnose`.
pub(crate) fn problems<'a>(context: &Context<'a>) -> Vec<Finding> {
    let lacks = missing::find(context).into_iter().filter(|lack| context.is_candidate(&lack.owner));
    let problem = |lack: missing::Lack<'a>| {
        let help = match lack.supply(context, &Request::default()) {
            Ok(_) => command(&[NAME, &context.environment.path, "--unsafe"]),
            Err(declined) => declined.help,
        };
        lack.finding(Code::TEMPLATE_MISSING_VAR, &help)
    };
    lacks.map(problem).collect()
}
