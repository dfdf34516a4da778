//! Turns `count` over a list into `for_each` over its items.

mod body;
mod command;
mod group;
mod items;
mod keys;
mod options;
mod positions;
mod shape;
mod states;

pub(crate) use options::CountToForeach;

use std::cell::LazyCell;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};

use crate::edit::{self, Codemod, Context, Finding, Pattern, Plan, Relocation, Rewrite, Summary};
use crate::model::{Address, Declaration, Key, Reference, Usage};
use crate::syntax::{Module, Step};
use body::Converter;
use group::{Finder, Member};
use positions::Positions;
use shape::{Count, Measure};

pub(crate) const NAME: &str = "count-to-foreach";

crate::edit::codes! {
    Declined:
        DUPLICATE_ITEM = "duplicate-item",
        LISTS_DISAGREE = "lists-disagree",
        NEEDS_KEY = "needs-key",
        NOT_A_LIST = "not-a-list",
        SENSITIVE_LIST = "sensitive-list",
        UNKNOWN_LIST = "unknown-list";
    Caveat:
        ASSUMED_LIST = "assumed-list",
        PINNED_INDEX = "pinned-index",
        STILL_POSITIONAL = "still-positional";
}

impl Codemod for CountToForeach {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        self.named.iter().collect()
    }

    fn may_apply(&self, module: &Module) -> bool {
        !self.named.is_empty() || module.blocks().any(|(_, block)| block.body.value("count").is_some())
    }

    fn may_assume_values(&self) -> bool {
        true
    }

    fn variable_files(&self) -> &[PathBuf] {
        &self.var_files
    }

    fn plan<'a>(&self, context: &Context<'a>) -> Plan {
        // A plain number names nothing, so it is given keys only on request.
        let is_worth_keys = |count: Count| {
            count.measure != Measure::Number || (!context.environment.only.is_empty() && !count.is_toggle())
        };
        let is_pending = |block: &&Declaration<'a>| match self.named.is_empty() {
            true => block.address.kind.has_state() && Count::of(context, block).is_some_and(is_worth_keys),
            false => block.value("for_each").is_none(),
        };
        let (finder, mut taken, mut results) = (Finder::new(self, context), HashSet::default(), Vec::new());
        for block in context.chosen(!self.named.is_empty()).filter(is_pending) {
            if !taken.contains(&block.address) {
                results.push(finder.group(block).and_then(|members| {
                    taken.extend(members.iter().map(|member| member.block.address));
                    self.convert(context, &members)
                }));
            }
        }
        Plan::of(context, results)
    }

    fn looks_for(&self) -> &'static str {
        "resource or module call whose `count` is the length of a list or map"
    }
}

impl CountToForeach {
    fn convert<'a>(&self, context: &Context<'a>, members: &[Member<'a>]) -> Result<Rewrite, Finding> {
        let leader = members.iter().find(|member| member.block.address.kind.has_state()).unwrap_or(&members[0]);
        let (first, list) = (&leader.block, &*leader.list);
        let mut findings: Vec<_> =
            edit::check_movable(context, first.address)?.into_iter().chain(list.items.caveat.clone()).collect();
        let together: HashSet<Address> = members.iter().map(|member| member.block.address).collect();
        let requested: Vec<_> = members.iter().map(|member| &member.block.file.name).collect();
        let positions = Positions::new(context, list, first);
        let converter = Converter { context, list, together: &together, positions: &positions };
        let mut bodies = HashMap::default();
        for member in members {
            bodies.insert(member.block.address, converter.body(member)?);
        }
        let unused = unused_locals(context, members);
        let (mut edits, mut moves) = (Vec::new(), Vec::new());
        for Member { block, condition, .. } in members {
            let keys = list
                .items
                .keys
                .iter()
                .enumerate()
                .map(|(at, key)| (Some(Key::Number(at)), Some(Key::Text(key.clone()))));
            let relocation = Relocation::of_keys(block.address, keys);
            // A computed key waits for a whole module call, which may close a cycle.
            let is_on_cycle = LazyCell::new(|| context.graph().route_within(&[block.address]).is_some());
            edits.extend(edit::edit_readers(context, block.address, &requested, &|reference| {
                let body = reference.owner.and_then(|owner| bodies.get(&owner));
                let is_settled = body.is_some_and(|body| body.settled.contains(&reference.span));
                let is_legacy = matches!(reference.tail, [Step::Other(..), ..]) && reference.key().is_some();
                let in_order = |reference: &Reference| list.read_in_order(reference, condition.as_deref());
                if is_settled || reference.owner.is_some_and(|owner| unused.contains(&owner)) {
                    Ok(Vec::new())
                } else if reference.usage != Usage::Value || list.may_spell(reference) || is_legacy || *is_on_cycle {
                    relocation.edits(context, reference, &in_order)
                } else {
                    in_order(reference)
                }
            })?);
            edits.extend(bodies[&block.address].edits.iter().map(|edit| (block.file.name.clone(), edit.clone())));
            moves.extend(relocation.moves().into_iter().filter(|_| block.address.kind.has_state()));
        }
        edit::check_in_sight(context, &edits)?;
        let (table, notes) = positions.finish();
        edits.extend(table.into_iter().chain(edit::remove_locals(context, &unused)));
        findings.extend(notes);
        let others = if members.len() > 1 { format!(" and {} more", members.len() - 1) } else { String::new() };
        let summary = Summary {
            action: format!("key {}{others} by {}", first.address, list.source()),
            subject: first.address.to_string(),
            chosen: members.iter().map(|member| member.block.address.to_string()).collect(),
            moves,
            ..Summary::default()
        };
        let exceptions = Vec::from_iter(list.items.exception.clone());
        Rewrite { edits, findings, exceptions, ..Rewrite::at(first, summary) }.with_moves(
            context,
            first,
            self.moved_file.as_ref(),
        )
    }
}

/// The locals that only held the number for these blocks, and that no comment is about.
fn unused_locals<'a>(context: &Context<'a>, members: &[Member<'a>]) -> Vec<Address<'a>> {
    let is_count = |read: &Reference<'a>| {
        read.argument == "count" && members.iter().any(|member| Some(member.block.address) == read.owner)
    };
    let is_removable = |local: &Declaration| {
        context.check_editable(local.file, local.span, &[]).is_ok()
            && local.file.comments_in(local.block.span).is_empty()
    };
    let mut locals: Vec<_> = members.iter().filter_map(|member| member.count.locals.last().copied()).collect();
    locals.sort();
    locals.dedup();
    locals.retain(|&local| {
        context.index.references_to(local).all(is_count)
            && context.index.declarations_of(local).iter().all(is_removable)
    });
    locals
}
