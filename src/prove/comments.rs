//! No comment may be lost.

use std::collections::HashSet;

use crate::syntax::{File, Module};

/// A comment may move, be said once for several, or gain a `key: ` in front.
pub(super) fn check_all_kept(before: &Module, after: &Module) -> Result<(), String> {
    let new = changed_comments(after, before);
    let unprefixed = new.iter().flat_map(|words| words.match_indices(": ").map(|(at, _)| &words[at + 2..]));
    let kept: HashSet<_> = new.iter().map(String::as_str).chain(unprefixed).collect();
    match changed_comments(before, after).iter().find(|words| !kept.contains(words.as_str())) {
        Some(lost) => Err(format!("the comment \"{lost}\" is lost")),
        None => Ok(()),
    }
}

fn changed_comments(module: &Module, other: &Module) -> Vec<String> {
    let is_changed = |file: &&File| other.file(&file.name).is_none_or(|it| it.source != file.source);
    let comments =
        module.all_files().filter(is_changed).flat_map(|file| file.all_comments().iter().map(|&it| file.comment(it)));
    comments.map(|comment| comment.words().replace('\r', "")).collect()
}
