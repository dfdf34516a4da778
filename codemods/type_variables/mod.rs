//! Gives untyped variables a type.
//!
//! `evidence` gathers a variable's values, `unify` finds the type that converts none of them, and
//! `infer` weighs that against how the variable is used.

mod command;
mod evidence;
mod infer;
mod unify;

use crate::edit::inputs::Additions;
use crate::edit::{Code, Codemod, Context, Finding, Pattern, Plan, Rewrite, check_version, rewrite_of};
use crate::eval::Type;
use crate::model::{Declaration, Exception, Kind};
use crate::syntax::Module;
use evidence::Evidence;

pub(crate) const NAME: &str = "type-variables";

crate::edit::codes! {
    Declined:
        COMPARED_COLLECTION = "compared-collection",
        CONFLICTING_TYPES = "conflicting-types",
        UNKNOWN_TYPE = "unknown-type";
    Caveat:
        CONVERTED_INPUT = "converted-input";
}

pub(crate) struct TypeVariables {
    pub named: Vec<Pattern>,
}

impl Codemod for TypeVariables {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        self.named.iter().collect()
    }

    fn may_apply(&self, module: &Module) -> bool {
        !self.named.is_empty()
            || module.blocks().any(|(_, block)| block.kind == "variable" && block.body.value("type").is_none())
    }

    fn plan(&self, context: &Context) -> Plan {
        let (index, mut plan) = (context.index, Plan::default());
        let is_untyped = |declared: &&Declaration| {
            index.argument(declared.address, "type").is_none() && context.is_candidate(declared)
        };
        let untyped: Vec<_> = index.declared(Kind::Variable).filter(is_untyped).collect();
        if untyped.is_empty() {
            return plan;
        }
        let checks = context.check_addresses().and(check_version(context, [0, 12, 0], "type expressions"));
        if let Err(declined) = checks {
            plan.findings.push(declined);
            return plan;
        }
        let mut evidence = Evidence::new(context.evaluator, index, context.environment.allows_unsafe);
        // A run over everything types the callees too, so a second one would find more to change.
        if !self.named.is_empty() {
            evidence.uses = evidence.uses.with_callees(context.model);
        }
        let mut has_noted = false;
        for variable in untyped {
            let input = context.input(variable.address.name);
            let inferred = evidence.infer(variable.address.name, input).map_err(|doubt| doubt.finding(variable));
            match inferred.and_then(|inference| Ok((rewrite(context, variable, &inference.kind)?, inference))) {
                Ok((rewrite, infer::Inference { risk: Some(risk), .. })) => plan.add_unsafe(context, rewrite, &risk),
                Ok((mut rewrite, inference)) => {
                    if inference.kind != Type::String && context.is_root() && !std::mem::replace(&mut has_noted, true) {
                        rewrite.findings.push(conversion_note(variable, &inference.kind));
                    }
                    plan.rewrites.push(rewrite);
                }
                Err(declined) => plan.findings.push(declined),
            }
        }
        plan
    }

    fn looks_for(&self) -> &'static str {
        "variables without a type"
    }
}

fn rewrite<'a>(context: &Context<'a>, variable: &Declaration<'a>, kind: &Type) -> Result<Rewrite, Finding> {
    context.check_replaceable(variable, &[])?;
    let edit = Additions { constraint: Some(format!("{kind:#}")), ..Additions::default() }.edit(context, variable);

    let action = format!("give {} the type {kind}", variable.address);
    Ok(rewrite_of(
        variable,
        action,
        vec![(variable.file.name.clone(), edit)],
        vec![Exception::Typed(variable.address.name.to_owned())],
    ))
}

/// Said once for a module.
fn conversion_note(variable: &Declaration, kind: &Type) -> Finding {
    let message =
        format!("a value from -var or TF_VAR_{} was a string, and is now {}", variable.address.name, kind.noun());
    Finding::at(Code::CONVERTED_INPUT, variable.file, variable.span, message)
        .help("if you set this or another number or bool that way, check the plan")
}
