//! A file of settings that names its own module's folder. A repository stamps such a file out for
//! each module, and may check that all copies agree, so a new module gets one too.

use std::path::Path;

use crate::edit::Context;
use crate::syntax::{File, Item, quote};
use crate::text::{Edit, Edits, Span};
use crate::workspace::paths;

/// The caller's file as the module in `folder` would have it, with its `floor` raised. `None`
/// unless it is such a file, and says nothing that only the caller may say.
pub(super) fn copy_for(context: &Context, file: &File, folder: &Path, floor: Option<&Edit>) -> Option<String> {
    let (home, text) = (context.model.folder(), file.text());
    let root = context.model.workspace.repository(home).filter(|root| *root != home)?;
    let [old, new] = [home, folder].map(|folder| quote(&paths::relative(folder, root)));
    let [old, new] = [&old, &new].map(|quoted| &quoted[1..quoted.len() - 1]);
    let [Item::Block(settings)] = file.body().items else { return None };
    let is_for_any_module = |item: &Item| match item.as_block() {
        Some(block) if block.kind == "required_providers" => {
            block.body.attributes().all(|provider| provider.value.field(text, "configuration_aliases").is_none())
        }
        _ => matches!(item.name(), "provider_meta" | "required_version"),
    };
    let values = settings.body.blocks_of("provider_meta").flat_map(|block| block.body.attributes());
    let mentions = values.map(|argument| argument.value.span).flat_map(|value| {
        text[value].match_indices(old).map(move |(at, _)| Span::new(value.start + at, value.start + at + old.len()))
    });
    let is_whole = |span: &Span| text[..span.start].ends_with(['/', '"']) && text[span.end..].starts_with([':', '"']);
    let mut edits: Edits = mentions.filter(is_whole).map(|span| Edit::new(span, new)).collect();
    if edits.iter().next().is_none() || !settings.body.items.iter().all(is_for_any_module) {
        return None;
    }
    edits.extend(floor.cloned());
    let copy = edits.apply_within(text, Span::new(0, text.len()));
    Some(copy.trim_start_matches('\u{feff}').trim().to_owned())
}
