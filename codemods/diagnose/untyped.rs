//! A variable that is used as a collection and, for lack of a type, arrives as a string.

use super::{Examiner, Findings};
use crate::edit::inputs::Uses;
use crate::edit::{Code, Finding, command};
use crate::model::{Declaration, Kind, Shell};
use crate::syntax::Block;

/// The name of an untyped variable that is in the environment, or has no default.
fn suspect<'a>(block: &'a Block<'a>, shell: &Shell) -> Option<&'a str> {
    let name = block.label(0).filter(|_| block.kind == "variable" && block.body.value("type").is_none())?;
    (shell.variable(name).is_some() || block.body.value("default").is_none()).then_some(name)
}

impl<'a> Examiner<'_, 'a> {
    pub fn untyped_collections(&self) -> Findings {
        let (context, index) = (self.context, self.context.index);
        let uses = std::cell::LazyCell::new(|| Uses::new(index.module).with_callees(context.model));
        let finding = |variable: &Declaration<'a>| {
            let name = suspect(variable.block, context.model.shell)
                .filter(|_| index.argument(variable.address, "type").is_none())?;
            let used = uses.as_collection(name).filter(|_| context.is_candidate(variable) && context.is_root())?;
            let givens = self.givens.of(name);
            let how = match context.model.shell.variable(name) {
                Some(_) if givens.iter().all(|given| given.file.name.precedence().is_none()) => {
                    format!("TF_VAR_{name} arrives")
                }
                None if givens.is_empty() && !is_library(&context.environment.path) => {
                    "a value from -var or the environment arrives".to_owned()
                }
                _ => return None,
            };
            let (address, line) = (variable.address.to_string(), used.file.excerpt(used.span).line);
            let message = format!(
                "{address} has no type, so {how} as one string, and {}:{line} needs {}",
                used.file.name,
                used.demand.noun()
            );
            let help = command(&["type-variables", &context.environment.path, "--only", &address, "--unsafe"]);
            Some(Finding::at(Code::UNTYPED_COLLECTION, variable.file, variable.span, message).help(help))
        };
        index.declared(Kind::Variable).filter_map(finding).collect()
    }
}

/// By convention such a module is called, if only from another repository.
fn is_library(path: &str) -> bool {
    path.split(['/', '\\']).any(|folder| folder == "modules")
}
