//! Replaces a name by what it stands for.

mod command;
mod comments;
mod local;
mod module;
mod readers;
mod replace;
mod spelling;
mod variable;

use crate::edit::boundary;
use crate::edit::{Codemod, Context, Pattern, Plan};
use crate::model::{Declaration, Index, Kind};
use crate::syntax::FileName;

pub(crate) const NAME: &str = "inline";

crate::edit::codes! {
    Declined:
        CAPTURED_NAME = "captured-name",
        CONVERTING_VARIABLE = "converting-variable",
        LOST_CONDITION = "lost-condition",
        NEVER_READ = "never-read",
        NO_PLAIN_DEFAULT = "no-plain-default",
        READ_AS_ADDRESS = "read-as-address",
        SHARED_RESULT = "shared-result",
        VARIABLE_IS_SET = "variable-is-set";
    Caveat: MODULE_LEFT = "module-left";
}

/// Of a local, a variable or a module call.
struct Inline {
    address: Pattern,
    moved_file: Option<FileName>,
}

impl Codemod for Inline {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        vec![&self.address]
    }

    /// Of all that can be inlined, only a call leaves a trace: the moves that lead out of it.
    fn has(&self, index: &Index, address: &Pattern) -> bool {
        let call = address.as_str().strip_prefix("module.");
        address.is_declared(index) || call.is_some_and(|call| index.statements_inside(call).next().is_some())
    }

    fn caution(&self) -> Option<&'static str> {
        self.address.as_str().starts_with("module.").then_some(boundary::RUN_INIT)
    }

    fn plan(&self, context: &Context) -> Plan {
        let is_asked = |declared: &&Declaration| {
            self.address.matches(declared.address) && context.environment.is_chosen(&declared.file.name)
        };
        match context.index.declarations.iter().find(is_asked) {
            Some(call) if call.address.kind == Kind::Module => {
                Plan::of(context, [module::inline(context, call, self.moved_file.as_ref())])
            }
            Some(declared) if declared.address.kind == Kind::Variable => variable::plan(context, declared),
            declared => Plan::of(context, declared.map(|declared| local::inline(context, declared))),
        }
    }

    fn looks_for(&self) -> &'static str {
        "declaration at that address"
    }
}
