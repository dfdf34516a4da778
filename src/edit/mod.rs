//! What codemods are made of. Knows no particular codemod, and touches no file.

mod ancestry;
mod apply;
pub(crate) mod arguments;
mod block_request;
mod blocks;
pub(crate) mod boundary;
mod context;
mod cycles;
mod description;
mod earlier_moves;
mod environment;
mod extend;
mod extraction;
mod finding;
pub(crate) mod foreign_tests;
pub(crate) mod inputs;
mod insertion;
mod instances;
pub(crate) mod layout;
mod lift;
mod locals;
pub(crate) mod markers;
mod moved;
mod pattern;
mod picks;
mod removal;
mod request;
mod retarget;
mod rewrite;
mod round;
mod splice;
mod tables;
pub(crate) mod templates;
mod unroll;
pub(crate) mod upkeep;

pub(crate) use ancestry::Ancestry;
pub(crate) use apply::{Applied, Misfit, apply};
pub(crate) use block_request::{BlockRequest, Doubt, assumed_values};
pub(crate) use blocks::{delete_lines, header_named, last_line_end, remove_item, remove_items};
pub(crate) use context::Context;
pub(crate) use cycles::{Cycles, Route};
pub(crate) use description::{Arguments, Built, Description, Group, Invocation, Purpose};
pub(crate) use environment::{Environment, Form, Forms, Naming};
pub(crate) use extend::{Extension, append};
pub(crate) use extraction::{At, Extraction};
pub(crate) use finding::{CODES, Code, Draft, Finding, Place, Role, codes, command};
pub(crate) use instances::{check_in_sight, edit_readers, runs_at_destroy};
pub(crate) use lift::{Cargo, header, join_locals};
pub(crate) use locals::{hold, is_private, local_value, remove_locals};
pub(crate) use moved::{Move, check_movable, check_none_removed_inside, is_free_for, is_free_for_all};
pub(crate) use pattern::Pattern;
pub(crate) use picks::{Pick, unsplatted};
pub(crate) use removal::{Removal, remove_json_member, starts_line};
pub(crate) use request::{Request, check_modern, check_version};
pub(crate) use retarget::{Destination, Relocation, check_is_value, object_in_place_of, prefix, splat_of};
pub(crate) use rewrite::{Rewrite, Summary, rewrite_of};
pub(crate) use round::{Round, margin, realigned};
pub(crate) use splice::{fitted, inlined, is_bare_key, object_key};
pub(crate) use tables::Table;
pub(crate) use unroll::{Unrolled, own_names, unroll_entry, unroll_one, unsaid};

use std::path::PathBuf;

use crate::model::Index;
use crate::syntax::Module;
use crate::workspace::Workspace;

/// A pure function from a module to the rewrites that it should get.
pub(crate) trait Codemod: Sync {
    fn name(&self) -> &'static str;

    /// The addresses or globs that the user named. Such a request is all or nothing in a module.
    fn named(&self) -> Vec<&Pattern>;

    /// Whether the module has what the named address or glob asks for, or shows that it was
    /// rewritten already.
    fn has(&self, index: &Index, named: &Pattern) -> bool {
        named.is_declared(index)
    }

    /// `false` if a glance shows that the codemod has nothing to do or say in the module.
    fn may_apply(&self, _: &Module) -> bool {
        true
    }

    /// As [`Codemod::may_apply`], for a module that has passed that and with a look at those around it.
    fn may_apply_in(&self, _: &Workspace, _: &Module) -> bool {
        true
    }

    /// The next rewrites, which must be safe together. The engine applies them and asks again
    /// until none are left; the findings of that last plan are the ones reported.
    fn plan(&self, context: &Context) -> Plan;

    /// Whether its edits of a caller may leave more to do there.
    fn frees_work_in_callers(&self) -> bool {
        false
    }

    /// What the codemod looks for, to tell a user why a run found nothing.
    fn looks_for(&self) -> &'static str;

    /// Whether its changes hold secrets, so that no diff of them may be shown.
    fn writes_secrets(&self) -> bool {
        false
    }

    /// Whether a rewrite need only be right for the values that the repository gives the module.
    fn may_assume_values(&self) -> bool {
        false
    }

    /// The variables files that the user says are in use. The last wins.
    fn variable_files(&self) -> &[PathBuf] {
        &[]
    }

    /// What the user should hear if it rewrites anything.
    fn caution(&self) -> Option<&'static str> {
        None
    }
}

#[derive(Default)]
pub(crate) struct Plan {
    pub rewrites: Vec<Rewrite>,
    pub findings: Vec<Finding>,
    /// Hashes of the code that was tried and gave nothing, for later rounds to pass over.
    pub fruitless: Vec<u64>,
}

impl Plan {
    /// The rewrites and declines of a codemod that judges block by block.
    pub fn of(context: &Context, results: impl IntoIterator<Item = Result<Rewrite, Finding>>) -> Plan {
        let mut plan = Plan::default();
        for result in results {
            match result {
                Ok(rewrite) => plan.rewrites.push(rewrite),
                Err(declined) => plan.findings.push(declined),
            }
        }
        plan.checked(context)
    }

    /// Declines all of it in a module that no engine would load.
    pub fn checked(self, context: &Context) -> Plan {
        match context.check_addresses() {
            Err(duplicate) if !self.rewrites.is_empty() || !self.findings.is_empty() => {
                Plan { findings: vec![duplicate], ..Plan::default() }
            }
            _ => self,
        }
    }

    /// Adds a rewrite that rests on an assumption, or changes behaviour on purpose. Without
    /// `--unsafe` it is declined, and either way the user hears the `reason`.
    pub fn add_unsafe(&mut self, context: &Context, mut rewrite: Rewrite, reason: &str) {
        let draft = |code| Finding::here(code, rewrite.origin.clone(), reason);
        if context.environment.allows_unsafe {
            rewrite.findings.push(draft(Code::ASSUMPTION).help("check the plan before you apply it"));
            self.rewrites.push(rewrite);
        } else {
            self.findings.push(draft(Code::NEEDS_UNSAFE).help(format!("pass --unsafe to {}", rewrite.summary.action)));
        }
    }
}
