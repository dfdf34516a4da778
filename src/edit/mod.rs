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
pub(crate) use environment::{Environment, Naming};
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
pub(crate) use round::{Round, margin, realigned};
pub(crate) use splice::{fitted, inlined, is_plain_template, object_key};
pub(crate) use tables::Table;
pub(crate) use unroll::{Unrolled, own_names, unroll_entry, unroll_one, unsaid};

use std::path::PathBuf;

use crate::model::{Declaration, Exception, Index};
use crate::syntax::{File, FileName, Module};
use crate::text::{Edit, Span};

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
                Plan { rewrites: Vec::new(), findings: vec![duplicate] }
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

/// The smallest change that is valid alone. Its edits are made together or not at all.
pub(crate) struct Rewrite {
    pub edits: Vec<(FileName, Edit)>,
    /// Edits of the bytes that a JSON file stores, for what `edits` cannot say: those reach only
    /// the insides of its strings.
    pub stored_edits: Vec<(FileName, Edit)>,
    /// What it changes on purpose.
    pub exceptions: Vec<Exception>,
    /// The first block that it changes, as a span of the stored text.
    pub origin: (FileName, Span),
    pub summary: Summary,
    /// Why the codemod itself is not sure that every value stays. If the prover finds that one may
    /// not, this is the reason for declining, and no bug.
    pub doubt: Option<Finding>,
    /// Reported if the rewrite is made.
    pub findings: Vec<Finding>,
}

impl Rewrite {
    /// With no edits yet.
    pub fn at(block: &Declaration, summary: Summary) -> Rewrite {
        let origin = (block.file.name.clone(), block.file.stored_span(block.span));
        Rewrite {
            edits: Vec::new(),
            stored_edits: Vec::new(),
            exceptions: Vec::new(),
            origin,
            summary,
            doubt: None,
            findings: Vec::new(),
        }
    }

    /// With its origin at a part of its block.
    pub fn reported_at(self, file: &File, span: Span) -> Rewrite {
        Rewrite { origin: (file.name.clone(), file.stored_span(span)), ..self }
    }

    /// Writes the summary's moves as `moved` blocks, if the block has state.
    pub fn with_moves(
        mut self,
        context: &Context,
        block: &Declaration,
        file: Option<&FileName>,
    ) -> Result<Rewrite, Finding> {
        let moves = &self.summary.moves;
        if block.address.kind.has_state() {
            let (edits, added) = moved::write_moves(context, block, file, moves)?;
            self.edits.extend(edits);
            self.summary.moved_blocks = added;
        }
        Ok(self)
    }
}

/// A rewrite that is about one block and moves nothing.
pub(crate) fn rewrite_of(
    block: &Declaration,
    action: String,
    edits: Vec<(FileName, Edit)>,
    exceptions: Vec<Exception>,
) -> Rewrite {
    let subject = block.address.to_string();
    let summary = Summary { action, chosen: vec![subject.clone()], subject, ..Summary::default() };
    Rewrite { edits, exceptions, ..Rewrite::at(block, summary) }
}

/// What a rewrite did, in the user's terms.
#[derive(Clone, Debug, Default)]
pub(crate) struct Summary {
    /// An imperative phrase, such as "merge 3 blocks into aws_subnet.app".
    pub action: String,
    /// The address of the resulting block.
    pub subject: String,
    /// The addresses of the blocks that were chosen.
    pub chosen: Vec<String>,
    /// Every address that changes.
    pub moves: Vec<Move>,
    /// How many `moved` blocks are new.
    pub moved_blocks: usize,
    /// Before and after, not counting `moved` blocks.
    pub blocks: (usize, usize),
    pub lines: (usize, usize),
    /// Whether it changes behaviour on purpose, so that only the rest of the module is proven the same.
    pub is_repair: bool,
    /// The name and the keys of the resulting block, if the user may choose others.
    pub naming: Option<Naming>,
    /// A sentence on what another option would give.
    pub hint: Option<String>,
    /// What the same edits do to the blocks that follow these, each with its origin. Once the
    /// rewrite is made, they are listed beside it.
    pub followers: Vec<((FileName, Span), Summary)>,
}
