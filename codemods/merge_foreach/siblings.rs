//! Which blocks are siblings.

use foldhash::{HashMap, HashSet};

use crate::model::Declaration;
use crate::syntax::{Block, File, Module};

/// Few blocks have more arguments.
const USUAL_GROUPS: usize = 14;

/// What siblings have in common: the keyword, and the type or the module's source.
pub(super) type Family<'a> = (&'a str, &'a str);

pub(super) fn family<'a>(block: &Declaration<'a>) -> Option<Family<'a>> {
    family_of(block.file, block.block)
}

pub(super) fn family_of<'a>(file: &'a File, block: &'a Block<'a>) -> Option<Family<'a>> {
    match block.kind {
        "resource" | "data" => Some((block.kind, block.label(0)?)),
        "module" => Some((block.kind, block.body.value("source")?.keyword(file.text()))),
        _ => None,
    }
}

pub(super) fn has_siblings(module: &Module) -> bool {
    let mut seen = HashSet::default();
    module.blocks().filter_map(|(file, block)| family_of(file, block)).any(|family| !seen.insert(family))
}

/// Groups items by a key, keeping the order in which keys and items first appear.
pub(super) fn grouped<T, K: Eq + std::hash::Hash>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let (mut groups, mut positions) = (Vec::<Vec<T>>::new(), HashMap::default());
    for item in items {
        positions.reserve(if groups.is_empty() { USUAL_GROUPS } else { 0 });
        let position = *positions.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(item);
    }
    groups
}
