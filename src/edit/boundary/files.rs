//! Where new code goes in a module that exists.

use crate::edit::{Context, Finding, append};
use crate::model::{Index, Kind};
use crate::syntax::{File, FileName, Readers};
use crate::text::{Edit, Span};

/// The module's file with one of these names, or else the one that has most blocks of the kind.
pub(crate) fn home_of(context: &Context, callee: &Index, kind: Kind, names: &[&str]) -> FileName {
    let is_plain = |file: &&File| {
        file.is_native() && !file.name.is_override() && callee.module.readers(&file.name) == Readers::Both
    };
    let files = || callee.module.files().filter(is_plain);
    let count = |file: &File| callee.declared(kind).filter(|declared| declared.file.name == file.name).count();
    let named = names.iter().find_map(|name| files().find(|file| file.name.base() == *name));
    let found = named.or_else(|| files().filter(|file| count(file) > 0).max_by_key(|file| count(file)));
    found.map_or_else(
        || context.model.name_of(&callee.module.folder.join(names[names.len() - 1])),
        |file| file.name.clone(),
    )
}

/// Appends each piece of code to its file. A new file gets the line endings of the one that it is `like`.
pub(crate) fn add_to_files(
    context: &Context,
    like: &File,
    additions: impl IntoIterator<Item = (FileName, String)>,
) -> Result<Vec<(FileName, Edit)>, Finding> {
    let add = |(name, code): (FileName, String)| {
        if let Ok(file) = context.model.file(name.as_str()) {
            context.check_editable(file, Span::default(), &[])?;
        }
        Ok(append(context, &name, like, &code))
    };
    additions.into_iter().filter(|(_, code)| !code.is_empty()).map(add).collect()
}
