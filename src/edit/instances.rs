//! What the codemods that change a block's `count` or `for_each` share.

use super::{Code, Context, Destination, Finding, Relocation, retarget};
use crate::eval::Scenario;
use crate::model::{Address, Declaration, Key, Kind, Reference, Usage, Way};
use crate::syntax::{FileName, Item};
use crate::text::{Edit, Span};

impl<'a> Context<'a> {
    /// The runs of the module that keep a state, or why the repository may not show them all.
    pub fn deployments(&self) -> Result<Vec<Scenario<'a>>, String> {
        let scenarios = self.evaluator.scenarios(self.index);
        let all: Vec<_> = scenarios.all.iter().filter(|run| run.way != Way::Test).cloned().collect();
        match scenarios.gap.clone() {
            None if all.is_empty() => Err("no caller in the repository makes an instance of the module".to_owned()),

            None => Ok(all),
            Some(gap) => Err(gap),
        }
    }

    /// The variables that the addresses are, or are made from through locals.
    pub fn variables_behind(&self, addresses: impl IntoIterator<Item = Address<'a>>) -> Vec<Address<'a>> {
        let upstream = self.index.graph.upstream(addresses, |step| step.kind != Kind::Local);
        let mut variables: Vec<_> = upstream.into_iter().filter(|address| address.kind == Kind::Variable).collect();
        variables.sort();
        variables
    }

    /// What a block reads in one stretch of its code.
    pub fn read_within(&self, owner: Address<'a>, span: Span) -> impl Iterator<Item = Address<'a>> {
        let references = self.index.references_from(owner).iter();
        references.filter(move |reference| span.contains(reference.span)).map(|reference| reference.target)
    }
}

impl<'a> Relocation<'a> {
    /// For a block that keeps its name, from each old key to the new one.
    pub fn of_keys(address: Address<'a>, keys: impl IntoIterator<Item = (Option<Key>, Option<Key>)>) -> Self {
        let instances = keys.into_iter().map(|(old, key)| (old, Destination { name: address.name.to_owned(), key }));
        Relocation { address, instances: instances.collect() }
    }
}

/// Edits the references to a block that keeps its name. One that lists the whole block, as
/// `depends_on` does, is right as it is.
pub(crate) fn edit_readers<'a>(
    context: &Context<'a>,
    address: Address<'a>,
    requested: &[&FileName],
    edits: retarget::Whole<'_, 'a>,
) -> Result<Vec<(FileName, Edit)>, Finding> {
    retarget::edit_references(context, address, requested, &|reference: &Reference<'a>| {
        let lists_block = !matches!(reference.usage, Usage::Value | Usage::Import) && reference.tail.is_empty();
        if lists_block { Ok(Vec::new()) } else { edits(reference) }
    })
}

/// Whether the item runs when its object is destroyed, and may then read only the instance's key.
pub(crate) fn runs_at_destroy(block: &Declaration, item: &Item) -> bool {
    let is_destroy_time = |item: &Item| item.as_block().is_some_and(|nested| nested.is_destroy_time(block.file.text()));
    is_destroy_time(item) || (item.name() == "connection" && block.block.body.items.iter().any(is_destroy_time))
}

/// Declines an edit whose text starts from a name that a loop around the place has taken.
pub(crate) fn check_in_sight<'a>(context: &Context<'a>, edits: &[(FileName, Edit)]) -> Result<(), Finding> {
    for (name, edit) in edits {
        let Ok(file) = context.model.file(name.as_str()) else { continue };
        let (items, mut hidden) = (file.body().items, None);
        let around = items.get(items.partition_point(|item| item.span().end < edit.span.end));
        let is_written = |root: &&&str| {
            matches!(**root, "var" | "local" | "data" | "module" | "each") && edit.text.contains(&format!("{root}."))
        };
        around.into_iter().for_each(|item| {
            item.visit(file.text(), &mut |place| {
                let is_around = place.expr.span.contains(edit.span);
                hidden = hidden.or(place.bound.iter().find(is_written).filter(|_| is_around).copied());
                is_around
            })
        });
        if let Some(root) = hidden {
            let message = format!("the new code has to read `{root}` here, where a loop's variable has that name");
            return Err(Finding::at(Code::EACH_IN_USE, file, edit.span, message).help("rename the loop's variable"));
        }
    }
    Ok(())
}
