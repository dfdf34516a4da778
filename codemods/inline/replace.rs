//! Puts the value in the place of each reader, and takes the declaration out.

use super::comments;
use super::readers::Reader;
use crate::edit::rewrite_of;
use crate::edit::{Context, Finding, Removal, Rewrite};
use crate::model::Declaration;
use crate::text::{Edit, Span};

/// Takes the declaration out. `edits` are those of each reader, and `copied` is the text that they
/// have taken, comments and all.
pub(super) fn rewrite<'a>(
    context: &Context<'a>,
    declared: &Declaration<'a>,
    copied: Span,
    readers: &[Reader<'a>],
    edits: Vec<Vec<Edit>>,
) -> Result<Rewrite, Finding> {
    let mut removal = Removal::default();
    removal.declaration(declared);
    let removed = removal.finish();
    let comments = removed.comments.iter().map(|(_, comment)| *comment);
    let comments: Vec<_> = comments.filter(|comment| readers.is_empty() || !copied.contains(comment.span)).collect();
    let mut all = removed.edits;
    all.extend(comments::moved(context, declared, &comments, readers)?);
    for (reader, edits) in readers.iter().zip(edits) {
        all.extend(edits.into_iter().map(|edit| (reader.file.name.clone(), edit)));
    }
    Ok(rewrite_of(declared, format!("inline {}", declared.address), all, Vec::new()))
}
