//! Finds common mistakes and names what mends each. Rewrites nothing.

mod command;
mod counts;
mod keyed;
mod lookups;
mod moves;
mod references;
mod untyped;

use super::{fix_container_definitions, template_file};

use crate::edit::inputs::Givens;
use crate::edit::{Codemod, Context, Finding, Pattern, Plan};

pub(crate) const NAME: &str = "diagnose";

crate::edit::codes! {
    Problem:
        AMBIGUOUS_MOVE = "ambiguous-move",
        ATTRIBUTE_OF_STRING = "attribute-of-string",
        COUNT_OVER_LIST = "count-over-list",
        DYNAMIC_REFERENCE = "dynamic-reference",
        MISSING_INSTANCE_KEY = "missing-instance-key",
        INVALID_INDEX = "invalid-index",
        FOR_EACH_OVER_LIST = "for-each-over-list",
        KEYS_UNKNOWN_UNTIL_APPLY = "keys-unknown-until-apply",
        MOVED_SOURCE_EXISTS = "moved-source-exists",
        MOVED_TO_NOWHERE = "moved-to-nowhere",
        MOVED_WRONG_INDEX = "moved-wrong-index",
        POSITION_OF_KEYED_BLOCK = "position-of-keyed-block",
        UNTYPED_COLLECTION = "untyped-collection",
        WRONG_ITERATOR = "wrong-iterator";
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
        let examiner = Examiner { context, givens: Givens::new(context.evaluator, context.index) };
        let mut findings = examiner.untyped_collections();
        for block in context.index.declarations.iter().filter(|declared| context.is_candidate(declared)) {
            findings.extend(examiner.count_over_list(block));
            findings.extend(examiner.missing_instance_keys(block));
            findings.extend(examiner.dynamic_references(block));
            findings.extend(examiner.failing_lookups(block));
            findings.extend(examiner.broken_for_each(block));
            findings.extend(examiner.wrong_iterator(block));
            findings.extend(examiner.positions_of_keyed(block));
        }
        findings.extend(examiner.broken_moves());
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
