//! Replaces a name by what it stands for.

mod command;
mod comments;
mod local;
mod readers;
mod spelling;
mod variable;

use crate::edit::{Codemod, Context, Pattern, Plan};
use crate::model::{Declaration, Kind};

pub(crate) const NAME: &str = "inline";

crate::edit::codes! {
    Declined:
        CAPTURED_NAME = "captured-name",
        NEVER_READ = "never-read",
        NO_PLAIN_DEFAULT = "no-plain-default",
        READ_AS_ADDRESS = "read-as-address",
        SHARED_RESULT = "shared-result",
        VARIABLE_IS_SET = "variable-is-set";
}

/// Of a local or a variable.
struct Inline {
    address: Pattern,
}

impl Codemod for Inline {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        vec![&self.address]
    }

    fn plan(&self, context: &Context) -> Plan {
        let is_asked = |declared: &&Declaration| {
            self.address.matches(declared.address) && context.environment.is_chosen(&declared.file.name)
        };
        match context.index.declarations.iter().find(is_asked) {
            Some(declared) if declared.address.kind == Kind::Variable => variable::plan(context, declared),
            declared => Plan::of(context, declared.map(|declared| local::inline(context, declared))),
        }
    }

    fn looks_for(&self) -> &'static str {
        "declaration at that address"
    }
}
