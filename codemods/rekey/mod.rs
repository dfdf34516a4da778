//! Changes the instance keys of a `for_each` block, and of those that have it as their `for_each`.

mod collection;
mod command;
mod mapping;
mod readers;
mod tables;

use std::cell::OnceCell;
use std::path::PathBuf;

use foldhash::HashSet;

use crate::edit::{self, BlockRequest, Code, Codemod, Context, Finding, Pattern, Plan, Relocation, Rewrite};
use crate::model::{Address, Declaration, Reference};
use mapping::{Mapping, Wish};
use tables::Tables;

pub(crate) const NAME: &str = "rekey";

crate::edit::codes! {
    Declined:
        KEY_CLASH = "key-clash",
        UNKNOWN_KEYS = "unknown-keys";
}

pub(crate) struct Rekey {
    pub request: BlockRequest,
    pub wish: Wish,
}

impl Codemod for Rekey {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        vec![&self.request.address]
    }

    fn may_assume_values(&self) -> bool {
        true
    }

    fn variable_files(&self) -> &[PathBuf] {
        &self.request.var_files
    }

    fn plan(&self, context: &Context) -> Plan {
        Plan::of(context, self.request.block(context).and_then(|block| self.rekey(context, block).transpose()))
    }

    fn looks_for(&self) -> &'static str {
        "block with the old keys at that address"
    }
}

impl Rekey {
    /// `None` if the block has the new keys already.
    fn rekey<'a>(&self, context: &Context<'a>, block: &Declaration<'a>) -> Result<Option<Rewrite>, Finding> {
        let address = block.address;
        context.check_replaceable(block, &[&block.file.name])?;
        let Some(for_each) = block.value("for_each") else {
            let help = if block.value("count").is_some() {
                "run `tf-mod count-to-foreach` on it first"
            } else {
                "name a block with `for_each`"
            };
            return Err(Finding::at(
                Code::UNKNOWN_KEYS,
                block.file,
                block.span,
                format!("{address} has no `for_each`"),
            )
            .help(help));
        };
        let mapping = Mapping::find(context, block, for_each, &self.wish)?;
        let changes = mapping.changes().count();
        if changes == 0 {
            return Ok(None);
        }
        let tables = Tables { context, block, mapping: &mapping, old: OnceCell::new(), new: OnceCell::new() };
        let members = with_followers(context, block)?;
        let together: HashSet<_> = members.iter().map(|member| member.address).collect();
        let relocations: Vec<_> =
            members.iter().map(|member| Relocation::of_keys(member.address, mapping.keys())).collect();
        let mut edits = tables.collection(for_each, &self.wish, readers::reads_each(block));
        for member in &members {
            let key_is_value = member.address == address && tables.is_set(for_each);
            edits.extend(tables.own_keys(member, &together, key_is_value)?);
            edits.extend(edit::edit_readers(context, member.address, &[&block.file.name], &|reference| {
                let is_follower = reference.owner.is_some_and(|owner| together.contains(&owner))
                    && is_whole_for_each(context, reference);
                if is_follower { Ok(Vec::new()) } else { tables.reader(reference, &together) }
            })?);
        }
        edits.extend(tables.declarations());
        let others = if members.len() > 1 { format!(" and {} more", members.len() - 1) } else { String::new() };
        let action = format!("change {changes} {} of {address}{others}", if changes == 1 { "key" } else { "keys" });
        let mut rewrite = self.request.rewrite(context, block, action, &relocations, edits)?;
        rewrite.findings.extend(mapping.caveat.clone());
        Ok(Some(rewrite))
    }
}

/// The block first, then those whose `for_each` is one of the blocks before them.
fn with_followers<'a>(context: &Context<'a>, block: &Declaration<'a>) -> Result<Vec<Declaration<'a>>, Finding> {
    let (mut members, mut seen, mut next) = (vec![*block], HashSet::<Address>::from_iter([block.address]), 0);
    while let Some(address) = members.get(next).map(|member| member.address) {
        next += 1;
        let readers = context.index.references_to(address).filter(|reference| is_whole_for_each(context, reference));
        for follower in readers.filter_map(|reference| reference.owner).filter(|owner| seen.insert(*owner)) {
            let follower = context.index.declarations_of(follower)[0];
            context.check_replaceable(&follower, &[&block.file.name])?;
            members.push(follower);
        }
    }
    Ok(members)
}

fn is_whole_for_each<'a>(context: &Context<'a>, reference: &Reference<'a>) -> bool {
    let owner = reference.owner.filter(|owner| owner.kind.is_repeatable());
    let for_each = owner.and_then(|owner| context.index.argument(owner, "for_each"));
    for_each.is_some_and(|(file, value)| {
        file.name == reference.file.name && value.unwrapped(file.text()).span == reference.span
    })
}
