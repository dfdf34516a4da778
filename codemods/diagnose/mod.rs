//! Finds common mistakes and names what mends each. Rewrites nothing.

mod counts;
mod lookups;
mod references;
mod untyped;

use super::{fix_container_definitions, template_file};
use crate::index::Declaration;
use crate::rewrite::variables::{Givens, Inputs};
use crate::rewrite::{Callers, Codemod, Context, Finding, Needs, Pattern, Plan};
use crate::syntax::{Module, Visit};

pub(crate) const NAME: &str = "diagnose";

crate::rewrite::codes! {
    Problem:
        ATTRIBUTE_OF_STRING = "attribute-of-string",
        COUNT_OVER_LIST = "count-over-list",
        DYNAMIC_REFERENCE = "dynamic-reference",
        MISSING_INSTANCE_KEY = "missing-instance-key",
        INVALID_INDEX = "invalid-index",
        UNTYPED_COLLECTION = "untyped-collection";
}

pub(crate) struct Diagnose {
    pub inputs: Inputs,
}

impl Codemod for Diagnose {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        Vec::new()
    }

    fn needs(&self, module: &Module) -> Option<Needs> {
        let files = [template_file::files(module), fix_container_definitions::files(module)].concat();
        // Finding callers takes a pass over the repository, so it waits for a suspect.
        let reads_values = untyped::has_suspect(module, &self.inputs)
            || has_suspect_expression(module)
            || fix_container_definitions::has_task_definition(module);
        let callers = if reads_values { Callers::ToRead } else { Callers::None };
        Some(Needs { variable_files: reads_values, files, callers, ..Needs::default() })
    }

    fn plan(&self, context: &Context) -> Plan {
        let examiner = Examiner { context, givens: Givens::new(context.index.module), inputs: &self.inputs };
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
    inputs: &'e Inputs,
}

type Findings = Vec<Finding>;

fn has_suspect_expression(module: &Module) -> bool {
    module.blocks().any(|(file, block)| {
        let mut found = false;
        let written = &file.text()[block.span];
        if written.contains("[var.") || written.contains("}.") {
            block.visit(file.text(), &mut Vec::new(), &mut |place| {
                found |= references::is_suspect(place.expr, file, module) || lookups::is_suspect(place.expr, file);
                !found
            });
        }
        found
    })
}

/// Visits the expressions of a block, or of one local.
fn visit<'a>(declaration: &Declaration<'a>, visitor: &mut dyn FnMut(Visit<'a, '_>) -> bool) {
    let (block, text) = (declaration.block, declaration.file.text());
    match block.body.attribute(declaration.address.name).filter(|_| block.kind == "locals") {
        Some(local) => local.visit(text, &mut Vec::new(), visitor),
        None => block.visit(text, &mut Vec::new(), visitor),
    }
}
