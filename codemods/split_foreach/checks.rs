//! What must hold before instances may leave their block.

use crate::edit::{self, Code, Context, Finding};
use crate::model::{Collection, Declaration, Key, Kind, Repetition};

/// The block's collection, and the positions of the entries that leave it.
pub(super) fn leaving<'a>(
    context: &Context<'a>,
    block: &Declaration<'a>,
    keys: &[String],
) -> Result<(Collection<'a>, Vec<usize>), Finding> {
    let address = block.address;
    let span = block.block.body.attribute("for_each").map_or(block.span, |argument| argument.span);
    let decline = |code, message: String, help: &str| Err(Finding::at(code, block.file, span, message).help(help));
    context.check_replaceable(block, &[&block.file.name])?;
    edit::check_none_removed_inside(context, address)?;
    let collection = match context.index.repetition(block) {
        Repetition::Keyed(collection) if !collection.entries.is_empty() => collection,
        _ => {
            return decline(
                Code::HAS_FOR_EACH,
                format!("{address} has no `for_each` whose keys are spelled out"),
                "write its keys as a literal map or set first",
            );
        }
    };
    let all: Vec<_> = collection.entries.iter().map(|entry| entry.key.as_str()).collect();
    if let Some(key) = keys.iter().find(|key| !all.contains(&key.as_str())) {
        return decline(
            Code::UNKNOWN_KEY,
            format!("{address} has no key `{key}`"),
            &format!("choose among {}", all.join(", ")),
        );
    }
    let leaving: Vec<_> =
        (0..all.len()).filter(|&at| keys.is_empty() || keys.iter().any(|key| key == all[at])).collect();
    let is_own = collection.parent.is_none()
        && collection.guard.is_none()
        && collection.local.is_none_or(|other| edit::is_private(context, other, &[address]));
    if leaving.len() < all.len() && !is_own {
        let message = format!("no key can be taken out of the `for_each` of {address} without changing something else");
        return decline(
            Code::SHARED_COLLECTION,
            message,
            "split the whole block, or give it a plain collection of its own",
        );
    }
    let from_local = collection.local.iter().flat_map(|&local| context.index.references_from(local));
    if let Some(read) =
        from_local.into_iter().find(|reference| address.kind == Kind::Data && reference.target.kind == Kind::Resource)
    {
        let message = format!("named in the data block itself, {} would defer its read", read.target);
        return decline(Code::DEFERRAL_DIFFERS, message, "put that value in a local of its own");
    }
    let inheritance = context.inheritance();
    let heirs: Vec<_> = context
        .index
        .references_to(address)
        .filter(|reference| reference.owner.is_some_and(|owner| inheritance.may_affect(owner)))
        .collect();
    let sets_it =
        block.block.body.blocks_of("lifecycle").any(|block| block.body.value("create_before_destroy").is_some());
    let keeps_it = |key: &&&str| {
        heirs.iter().any(|reference| reference.key().is_none_or(|read| read == Key::Text((**key).to_owned())))
    };
    match all.iter().find(|key| !keeps_it(key)).filter(|_| !heirs.is_empty() && !sets_it && address.kind.has_state()) {
        Some(key) => {
            let message = format!(
                "on its own, `{key}` would no longer inherit `create_before_destroy`, and no plan would show it"
            );
            decline(Code::INHERITED_CREATE_BEFORE_DESTROY, message, "set `create_before_destroy` on the block first")
        }
        None => Ok((collection, leaving)),
    }
}
