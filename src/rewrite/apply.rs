//! Makes a round's rewrites in memory.

use std::collections::BTreeMap;

use super::{Rewrite, layout};
use crate::syntax::{File, FileKind, FileName, Module};
use crate::text::{Edit, Edits, Span, content_start, line_ending, line_start};

pub(crate) struct Applied {
    pub module: Module,
    /// Those whose edits fitted. The others are planned again in the next round.
    pub rewrites: Vec<Rewrite>,
    /// The edits in the order they were made, to trace a span back to the text before.
    pub steps: Vec<(FileName, Edits)>,
}

/// Fails, with the reason, only if a codemod has written invalid code.
pub(crate) fn apply(module: &Module, rewrites: Vec<Rewrite>) -> Result<Applied, String> {
    let mut by_file = BTreeMap::<FileName, Edits>::new();
    let mut applied = Applied { module: module.clone(), rewrites: Vec::new(), steps: Vec::new() };
    for mut rewrite in rewrites {
        for (name, edit) in &mut rewrite.edits {
            if let Some(file) = module.file(name) {
                *edit = file
                    .stored_edit(edit.clone())
                    .ok_or_else(|| format!("an edit of {name} lies outside its strings"))?;
            }
        }
        rewrite.edits.append(&mut rewrite.stored_edits);
        let fits =
            |(name, edit): &(FileName, Edit)| by_file.get(name).is_none_or(|edits| edits.has_room_for(edit.span));
        if rewrite.edits.iter().all(fits) {
            for (name, edit) in &rewrite.edits {
                if !by_file.entry(name.clone()).or_default().add(edit.clone()) {
                    return Err(format!("two edits of one rewrite overlap in {name}"));
                }
            }
            applied.rewrites.push(rewrite);
        }
    }
    for (name, mut edits) in by_file {
        let old = module.file(&name).map_or("", |file| &file.source);
        // In a file that was aligned throughout, lines that a deletion brings together align too.
        let is_native = module.file(&name).map_or(!name.is_json(), File::is_native);
        let was_aligned = is_native && layout::alignment(old).iter().next().is_none();
        if is_native && !was_aligned {
            layout::realign(old, &mut edits);
        }
        let edited = edits.apply(old);
        let mut trim = trim_ends(old, &edited);
        if was_aligned {
            trim.extend(layout::alignment(&edited).iter().cloned());
        }
        let new = trim.apply(&edited);
        // An empty file may still hide its twin from OpenTofu, or be hidden by it.
        if name.kind() == FileKind::Configuration
            && module.file(&name.twin()).is_none()
            && new[content_start(&new)..].trim().is_empty()
        {
            applied.module.remove(&name);
        } else {
            let file = File::parse(name.clone(), new.into());
            applied.module.put(file.map_err(|error| format!("{name} no longer parses: {}", error.message))?);
        }
        applied.steps.extend([(name.clone(), edits), (name, trim)]);
    }
    Ok(applied)
}

/// Drops the blank lines that deleting a file's first block leaves, and ends a new file's last line.
fn trim_ends(old: &str, new: &str) -> Edits {
    let leading_blank = |text: &str| {
        let first = text.len() - text[content_start(text)..].trim_start().len();
        Span::new(content_start(text), line_start(text, first))
    };
    let was_empty = old[content_start(old)..].trim().is_empty();
    let mut edits = Edits::default();
    if was_empty || leading_blank(old).len() < leading_blank(new).len() {
        edits.add(Edit::new(leading_blank(new), ""));
    }
    if was_empty && !new.ends_with('\n') {
        edits.add(Edit::new(Span::empty(new.len()), line_ending(new)));
    }
    edits
}
