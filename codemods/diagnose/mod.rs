//! Finds common mistakes and names what mends each. Rewrites nothing.

mod command;
mod counts;
mod lookups;
mod references;
mod untyped;

use super::{fix_container_definitions, template_file};

use crate::edit::variables::Givens;
use crate::edit::{Codemod, Context, Finding, Pattern, Plan};

pub(crate) const NAME: &str = "diagnose";

crate::edit::codes! {
    Problem:
        ATTRIBUTE_OF_STRING = "attribute-of-string",
        COUNT_OVER_LIST = "count-over-list",
        DYNAMIC_REFERENCE = "dynamic-reference",
        MISSING_INSTANCE_KEY = "missing-instance-key",
        INVALID_INDEX = "invalid-index",
        UNTYPED_COLLECTION = "untyped-collection";
}

pub(crate) struct Diagnose;

impl Codemod for Diagnose {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        Vec::new()
    }

    fn plan(&self, context: &Context) -> Plan {
        let examiner = Examiner { context, givens: Givens::new(context.model, context.index) };
        let mut findings = examiner.untyped_collections();
        for block in context.index.declarations.iter().filter(|it| context.is_candidate(it)) {
            findings.extend(examiner.count_over_list(block));
            findings.extend(examiner.missing_instance_keys(block));
            findings.extend(examiner.dynamic_references(block));
            findings.extend(examiner.failing_lookups(block));
        }
        findings.extend(template_file::problems(context));
        findings.extend(fix_container_definitions::problems(context));
        Plan { findings, ..Plan::default() }
    }

    fn looks_for(&self) -> &'static str {
        "mistakes of the kinds that `tf-mod explain diagnose` lists"
    }
}

struct Examiner<'e, 'a> {
    context: &'e Context<'a>,
    givens: Givens<'a>,
}

type Findings = Vec<Finding>;
