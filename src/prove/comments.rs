//! No comment may be lost.

use std::collections::HashSet;
use std::path::PathBuf;

use super::{Cause, Difference};
use crate::workspace::{Workspace, paths};

/// A comment may move, be said once for several, or gain a `key: ` in front.
pub(crate) fn lost_comment(before: &Workspace, after: &Workspace, changed: &[PathBuf]) -> Option<Difference> {
    let new = comments(after, changed);
    let unprefixed = new.iter().flat_map(|words| words.match_indices(": ").map(|(at, _)| &words[at + 2..]));
    let kept: HashSet<_> = new.iter().map(String::as_str).chain(unprefixed).collect();
    let lost = comments(before, changed).into_iter().find(|words| !kept.contains(words.as_str()))?;
    Some(Difference { address: "the module".to_owned(), argument: None, site: None, cause: Cause::LostComment(lost) })
}

fn comments(workspace: &Workspace, paths: &[PathBuf]) -> Vec<String> {
    let files = paths.iter().filter_map(|path| workspace.parse(path, paths::name(path)).ok());
    files
        .flat_map(|file| {
            file.all_comments().iter().map(|&span| file.comment(span).words().replace('\r', "")).collect::<Vec<_>>()
        })
        .collect()
}
