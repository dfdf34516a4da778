//! Makes a block optional.

mod command;
mod condition;
mod nulls;
mod readers;

use std::path::PathBuf;

use crate::edit::{self, BlockRequest, Code, Codemod, Context, Extension, Finding, Pattern, Plan, Relocation, Rewrite};
use crate::model::{Declaration, Key, Repetition};

use condition::Condition;
use readers::Readers;

pub(crate) const NAME: &str = "add-count";

crate::edit::codes! {
    Declined:
        ALREADY_REPEATED = "already-repeated",
        CONDITION_NOT_TRUE = "condition-not-true",
        NEEDED_WHEN_OFF = "needed-when-off";
    Caveat: NULL_WHEN_OFF = "null-when-off";
}

pub(crate) struct AddCount {
    pub request: BlockRequest,
    pub when: Condition,
}

impl Codemod for AddCount {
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
        let block = self.request.block(context).filter(|block| {
            !matches!(context.index.repetition(block), Repetition::Guarded(guard) if guard.fingerprint() == self.when.guard().fingerprint())
        });
        Plan::of(context, block.map(|block| self.add(context, block)))
    }

    fn looks_for(&self) -> &'static str {
        "block without that `count` at the address"
    }
}

impl AddCount {
    fn add<'a>(&self, context: &Context<'a>, block: &Declaration<'a>) -> Result<Rewrite, Finding> {
        let (address, file) = (block.address, block.file);
        context.check_replaceable(block, &[&file.name])?;
        if let Some(own) = block.block.body.attribute("count").or(block.block.body.attribute("for_each")) {
            let message = format!("{address} has `{}` already", own.name);
            return Err(Finding::at(Code::ALREADY_REPEATED, file, own.span, message)
                .help("add the condition to this expression; no instance moves"));
        }
        check_can_repeat(block)?;
        let checked = self.when.check(context, block)?;
        let readers = Readers::find(context, address, checked.guard)?;
        let mut edits = edit::edit_readers(context, address, &[&file.name], &|reference| readers.edits(reference))?;
        edits.extend(readers.guards()?);
        edits.extend(edit::own_names(context, block)?.iter().map(|edit| (file.name.clone(), edit.clone())));
        let count = format!("count = {} ? 1 : 0", checked.guard.code());
        edits.extend(Extension { first: vec![count], ..Extension::default() }.checked(context, block)?);
        edits.extend(checked.declare_variables(context, block));
        let relocation = Relocation::of_keys(address, [(None, Some(Key::Number(0)))]);
        let mut rewrite =
            self.request.rewrite(context, block, format!("make {address} optional"), &[relocation], edits)?;
        rewrite.findings.extend(checked.caveat.into_iter().chain(readers.caveats()));
        Ok(rewrite)
    }
}

/// The data source of a `check` block takes no `count`.
fn check_can_repeat(block: &Declaration) -> Result<(), Finding> {
    if block.file.body().items[block.position].name() != "check" {
        return Ok(());
    }
    let message = format!("{} belongs to a `check` block, where `count` is not allowed", block.address);
    Err(Finding::at(Code::NEEDED_WHEN_OFF, block.file, block.span, message).help("move it out of the `check` first"))
}
