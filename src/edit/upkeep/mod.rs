//! Keeps the files beside a module in step with its addresses. No engine reads them.

mod docs;
mod readdressing;
mod targets;

pub(crate) use readdressing::Readdressing;

use super::{Context, Finding};
use crate::syntax::{FileKind, FileName};
use crate::text::Edit;

/// The edits of terraform-docs tables and of `-target` flags, and a note on each of the latter.
pub(crate) fn follow(context: &Context, change: &Readdressing) -> (Vec<(FileName, Edit)>, Vec<Finding>) {
    let (model, environment) = (context.model, context.environment);
    let (mut edits, mut findings) = (Vec::new(), Vec::new());
    for name in model.workspace.list(model.folder(), FileKind::Template).unwrap_or_default() {
        let is_script = [".sh", ".bash"].iter().any(|end| name.as_str().ends_with(end));
        // What the configuration reads is part of it.
        let is_read = || context.index.module.files().any(|file| file.text().contains(name.as_str()));
        if !(is_script || name.as_str().ends_with(".md")) || environment.is_excluded(&name) {
            continue;
        }
        let may_change = |text: &[u8]| is_script || docs::has_tables(text);
        let (workspace, path) = (model.workspace, model.folder().join(name.as_str()));
        let Some(text) = workspace.read_if(&path, workspace.is_regular(&path), &may_change) else { continue };
        let mut notes = Vec::new();
        let found = if is_script {
            targets::edits(&name, &text, change, &mut notes)
        } else {
            docs::edits(&text, context.index, change)
        };
        if !(found.is_empty() || is_read() || (environment.shares)(&name)) {
            edits.extend(found.into_iter().map(|edit| (name.clone(), edit)));
            findings.append(&mut notes);
        }
    }
    (edits, findings)
}
