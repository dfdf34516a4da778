//! Makes a round's rewrites in memory.

use std::collections::BTreeMap;

use super::layout;
use super::rewrite::Rewrite;
use crate::model::Model;
use crate::syntax::{File, FileKind, FileName};
use crate::text::{Edit, Edits, Span, content_start, line_ending, line_start};

pub(crate) struct Applied<'r> {
    /// Each edited file as it was and as it is. `None` where it does not exist.
    pub files: Vec<(FileName, [Option<File>; 2])>,
    /// Those whose edits fitted. The others are planned again in the next round.
    pub rewrites: Vec<&'r Rewrite>,
    /// The edits in the order they were made, to trace a span back to the text before.
    pub steps: Vec<(FileName, Edits)>,
}

/// Why a round's rewrites cannot be made.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Misfit {
    /// A codemod has made a mistake.
    #[error("{0}")]
    Invalid(String),
    /// The result is past what tf-mod can read.
    #[error("{0}")]
    TooLarge(String),
}

pub(crate) fn apply<'a, 'r>(model: &'a Model<'a>, rewrites: &[&'r Rewrite]) -> Result<Applied<'r>, Misfit> {
    let (mut by_file, mut files) = (BTreeMap::<FileName, Edits>::new(), BTreeMap::new());
    let mut file = |name: &FileName| *files.entry(name.clone()).or_insert_with(|| model.file(name.as_str()).ok());
    let mut applied = Applied { files: Vec::new(), rewrites: Vec::new(), steps: Vec::new() };
    for &rewrite in rewrites {
        let mut edits = Vec::new();
        for (name, edit) in &rewrite.edits {
            let stored = file(name).map_or_else(|| Some(edit.clone()), |file| file.stored_edit(edit.clone()));
            edits.push((
                name,
                stored.ok_or_else(|| Misfit::Invalid(format!("an edit of {name} lies outside its strings")))?,
            ));
        }
        edits.extend(rewrite.stored_edits.iter().map(|(name, edit)| (name, edit.clone())));
        if edits.iter().all(|(name, edit)| by_file.get(name).is_none_or(|earlier| earlier.has_room_for(edit.span))) {
            for (name, edit) in edits {
                if !by_file.entry(name.clone()).or_default().add(edit) {
                    return Err(Misfit::Invalid(format!("two edits of one rewrite overlap in {name}")));
                }
            }
            applied.rewrites.push(rewrite);
        }
    }
    for (name, mut edits) in by_file {
        let before = file(&name);
        let old = before.map_or("", |file| &file.source);
        let is_native = before.map_or(!name.is_json(), File::is_native);
        let mut edited = edits.apply(old);
        let stays_aligned = |file| layout::alignment(&surroundings(file, &edits)).iter().next().is_none();
        let may_need_padding = is_native && !before.is_some_and(stays_aligned);
        // In a file that was aligned throughout, lines that a deletion brings together align too.
        let mut padding = if may_need_padding { layout::alignment(&edited) } else { Edits::default() };
        if padding.iter().next().is_some() && layout::alignment(old).iter().next().is_some() {
            layout::realign(old, &mut edits);
            (edited, padding) = (edits.apply(old), Edits::default());
        }
        let mut trim = trim_ends(old, &edited);
        trim.extend(padding.iter().cloned());
        let new = trim.apply(&edited);
        // An empty file may still hide its twin from OpenTofu, or be hidden by it.
        let is_gone = name.kind() == FileKind::Configuration
            && new[content_start(&new)..].trim().is_empty()
            && file(&name.twin()).is_none();
        let after = (!is_gone).then(|| File::parse(name.clone(), new.into())).transpose();
        let after = after.map_err(|error| match error.is_past_limit {
            true => Misfit::TooLarge(format!("{name} would be past a limit: {}", error.message)),
            false => Misfit::Invalid(format!("{name} no longer parses: {}", error.message)),
        })?;
        applied.files.push((name.clone(), [before.cloned(), after]));
        applied.steps.extend([(name.clone(), edits), (name, trim)]);
    }
    Ok(applied)
}

/// The edited text with nothing inside the blocks that no edit touches, which is quicker to lay out.
fn surroundings(file: &File, edits: &Edits) -> String {
    let untouched = file.body().blocks().filter(|block| edits.has_room_for(block.span));
    let (text, mut hollowed, mut start) = (file.text(), String::new(), 0);
    for inside in untouched.map(|block| block.inside) {
        // What stands after the brace may align with the line above, so such a block stays whole.
        let Some((first_line, _)) = text[inside].split_once('\n').filter(|(line, _)| line.trim().is_empty()) else {
            continue;
        };
        hollowed += &edits.apply_within(text, Span::new(start, inside.start + first_line.len() + 1));
        start = inside.end;
    }
    hollowed + &edits.apply_within(text, Span::new(start, text.len()))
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
