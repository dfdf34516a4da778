//! A variable that is used as a collection and, for lack of a type, arrives as a string.

use super::{Examiner, Findings};
use crate::index::{Declaration, Kind};
use crate::rewrite::variables::{Inputs, Type, Uses, argument};
use crate::rewrite::{Code, Finding, command};
use crate::syntax::{Block, Module};

pub(super) fn has_suspect(module: &Module, inputs: &Inputs) -> bool {
    let suspects: Vec<_> = module.blocks().filter_map(|(_, block)| suspect(block, inputs)).collect();
    // No callee is read yet, so any of its inputs may take a collection.
    let any_input = |_: &str, _: &str| Some(|_: &str| Some(Type::map(Type::Any)));
    let uses = (!suspects.is_empty()).then(|| Uses::new(module).with_calls(module, any_input));
    uses.is_some_and(|uses| suspects.iter().any(|name| uses.as_collection(name).is_some()))
}

/// The name of an untyped variable that is in the environment, or has no default.
fn suspect<'a>(block: &'a Block, inputs: &Inputs) -> Option<&'a str> {
    let name = block.label(0).filter(|_| block.kind == "variable" && block.body.value("type").is_none())?;
    (inputs.get(name).is_some() || block.body.value("default").is_none()).then_some(name)
}

impl<'a> Examiner<'_, 'a> {
    pub fn untyped_collections(&self) -> Findings {
        let (context, index) = (self.context, &self.context.index);
        let uses = std::cell::LazyCell::new(|| Uses::new(index.module).with_callees(index.module, context.environment));
        let finding = |variable: &Declaration<'a>| {
            let name = suspect(variable.block, self.inputs).filter(|_| argument(index, variable, "type").is_none())?;
            let givens = self.givens.of(name);
            let how = match self.inputs.get(name) {
                Some(_) if givens.iter().all(|it| it.file.name.precedence().is_none()) => {
                    format!("TF_VAR_{name} arrives")
                }
                None if givens.is_empty() && !is_library(context.environment.path()) => {
                    "a value from -var or the environment arrives".to_owned()
                }
                _ => return None,
            };
            let used = uses.as_collection(name).filter(|_| context.is_candidate(variable) && Inputs::reach(context))?;
            let (address, line) = (variable.address.to_string(), used.file.excerpt(used.span).line);
            let message = format!(
                "{address} has no type, so {how} as one string, and {}:{line} needs {}",
                used.file.name,
                used.demand.noun()
            );
            let help = command(&["type-variables", context.environment.path(), "--only", &address, "--unsafe"]);
            Some(Finding::at(Code::UNTYPED_COLLECTION, variable.file, variable.span, message).help(help))
        };
        index.declared(Kind::Variable).filter_map(finding).collect()
    }
}

/// By convention such a module is called, if only from another repository.
fn is_library(path: &str) -> bool {
    path.split(['/', '\\']).any(|folder| folder == "modules")
}
