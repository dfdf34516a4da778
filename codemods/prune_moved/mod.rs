//! Deletes the `moved`, `import` and `removed` blocks that have done their work.

mod age;
mod command;
mod judgement;
mod pending;
mod states;

use crate::edit::{Code, Codemod, Context, Finding, Pattern, Plan, Removal, Rewrite, Summary};
use crate::model::{Declaration, Exception, State, Statement};
use crate::syntax::Module;
use judgement::Judgement;

pub(crate) const NAME: &str = "prune-moved";

crate::edit::codes! {
    Declined: NO_HISTORY = "no-history", OTHER_STATE = "other-state";
}

const KINDS: [&str; 3] = ["moved", "import", "removed"];

struct PruneMoved {
    evidence: Evidence,
}

enum Evidence {
    States(Vec<State>),
    /// In seconds since 1970.
    CommittedBefore(u64),
}

impl Codemod for PruneMoved {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        Vec::new()
    }

    fn may_apply(&self, module: &Module) -> bool {
        module.blocks().any(|(_, block)| KINDS.contains(&block.kind))
    }

    fn plan(&self, context: &Context) -> Plan {
        let judged = match &self.evidence {
            _ if context.index.statements.is_empty() => Ok(None),
            Evidence::States(states) => states::judge(context, states),
            Evidence::CommittedBefore(time) => age::judge(context, *time).map(Some),
        };
        let Judgement { is_pending, doubt } = match judged {
            Ok(Some(judgement)) => judgement,
            other => return Plan::of(context, other.err().map(Err)),
        };
        let statements = context.index.statements.iter().zip(is_pending);
        let done: Vec<_> =
            statements.filter(|(_, is_pending)| !is_pending).filter_map(|(done, _)| candidate(context, done)).collect();
        let mut plan = Plan::of(
            context,
            done.chunk_by(|left, right| left.file.name == right.file.name).map(|all| delete(context, all)),
        );
        if let Some(reason) = doubt {
            std::mem::take(&mut plan.rewrites)
                .into_iter()
                .for_each(|rewrite| plan.add_unsafe(context, rewrite, &reason));
        }
        plan
    }

    fn looks_for(&self) -> &'static str {
        "`moved`, `import` or `removed` block that has been applied"
    }

    fn caution(&self) -> Option<&'static str> {
        Some("An environment that has not applied a deleted `moved` or `removed` block would destroy its objects.")
    }
}

/// A statement goes by the address that it leads to, or else by the one that it removes.
fn candidate<'a>(context: &Context<'a>, statement: &Statement<'a>) -> Option<Declaration<'a>> {
    let Statement { file, block, .. } = *statement;
    let target = statement.to.as_ref().or(statement.from.as_ref())?;
    let address = if target.calls.is_empty() { target.address } else { target.call_at(0).address };
    let position = file.body().items.partition_point(|item| item.span().start < block.span.start);
    Some(Declaration { address, file, block, position, span: block.header() })
        .filter(|named| context.is_candidate(named))
}

/// The blocks are in one file.
fn delete<'a>(context: &Context<'a>, blocks: &[Declaration<'a>]) -> Result<Rewrite, Finding> {
    let Declaration { file, span, .. } = blocks[0];
    if !file.is_native() {
        return Err(Finding::at(Code::JSON_FILE, file, span, "this block is no longer needed, and is written in JSON")
            .help("delete it by hand"));
    }
    context.check_editable(file, span, &[])?;
    let mut removal = Removal::default();
    blocks.iter().for_each(|block| removal.declaration(block));
    let removed = removal.finish();
    let mut exceptions = removed.exceptions();
    exceptions.push(Exception::Applied {
        file: file.name.clone(),
        blocks: blocks.iter().map(|done| done.block.span).collect(),
    });
    let counts = KINDS.map(|kind| (blocks.iter().filter(|done| done.block.kind == kind).count(), kind));
    let counts: Vec<_> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, kind)| format!("{count} `{kind}`")).collect();
    let summary = Summary {
        action: format!("delete {} {}", counts.join(" and "), if blocks.len() == 1 { "block" } else { "blocks" }),
        subject: file.name.to_string(),
        chosen: blocks.iter().map(|done| done.address.to_string()).collect(),
        ..Summary::default()
    };
    Ok(Rewrite { edits: removed.edits, exceptions, ..Rewrite::at(&blocks[0], summary) })
}
