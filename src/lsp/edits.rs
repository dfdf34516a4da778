//! A run's changes as small edits, which leave the editor's marks and folds where they are.

use serde_json::{Map, Value, json};

use super::answer::Answer;
use super::buffers::Buffers;
use super::client::Client;
use super::position::{Lines, Range};
use crate::engine::Change;
use crate::text::{Replacement, Span, content_start, replacements};
use crate::workspace::paths;

/// A file that the command would delete is emptied. An editor deletes at once, while the other
/// edits wait in buffers that may never be saved.
pub(super) fn workspace_edit(client: &Client, buffers: &Buffers, changes: &[Change]) -> Answer {
    let (mut operations, mut by_uri) = (Vec::new(), Map::new());
    for Change { path, before, after, .. } in changes {
        let document = buffers.document(path);
        if before.is_none() {
            if !client.creates_files {
                return Err(format!("this editor cannot create {}. Use the command line.", paths::name(path)).into());
            }
            operations.push(json!({ "kind": "create", "uri": document.uri }));
        }
        let [before, after] = [before, after].map(|text| text.as_deref().unwrap_or_default());
        let lines = Lines::new(before, client.encoding);
        let range = |old| if before.is_empty() { Range::FIRST_LINE } else { lines.range(old) };
        let edits = differences(before, after).into_iter();
        let edits = Value::from_iter(edits.map(|(old, new)| json!({ "range": range(old), "newText": after[new] })));
        operations
            .push(json!({ "textDocument": { "uri": document.uri, "version": document.version }, "edits": edits }));
        by_uri.insert(document.uri, edits);
    }
    Ok(if client.checks_versions { json!({ "documentChanges": operations }) } else { json!({ "changes": by_uri }) })
}

/// Each stretch of the old text that changes, with the stretch of the new text that replaces it.
fn differences(before: &str, after: &str) -> Vec<(Span, Span)> {
    // No edit may start after the last line, where Neovim would add a blank one.
    let shared_ending =
        ["\r\n", "\n"].into_iter().find_map(|ending| before.strip_suffix(ending).zip(after.strip_suffix(ending)));
    let (before, after) = shared_ending.unwrap_or((before, after));
    let [(old, old_starts), (new, new_starts)] = [before, after].map(|text| {
        let lines: Vec<_> = text[content_start(text)..].split_inclusive('\n').collect();
        let mut starts = vec![content_start(text)];
        lines.iter().for_each(|line| starts.push(starts[starts.len() - 1] + line.len()));
        (lines, starts)
    });
    let mut found = Vec::new();
    for Replacement { old, new } in replacements(&old, &new) {
        let stretch = |old: std::ops::Range<usize>, new: std::ops::Range<usize>| {
            (
                Span::new(old_starts[old.start], old_starts[old.end]),
                Span::new(new_starts[new.start], new_starts[new.end]),
            )
        };
        if old.len() == new.len() {
            let pairs = old.zip(new).map(|(old, new)| stretch(old..old + 1, new..new + 1));
            found.extend(pairs.map(|(old, new)| narrowed(before, old, after, new)));
        } else {
            found.push(stretch(old, new));
        }
    }
    found
}

/// Two lines without the start and the end that they share. A line ending stays whole.
fn narrowed(before: &str, old: Span, after: &str, new: Span) -> (Span, Span) {
    fn shared(pairs: impl Iterator<Item = (char, char)>) -> usize {
        pairs.take_while(|(left, right)| left == right).map(|(letter, _)| letter.len_utf8()).sum()
    }
    let (left, right) = (&before[old], &after[new]);
    if left.ends_with("\r\n") != right.ends_with("\r\n") {
        return (old, new);
    }
    let start = shared(left.chars().zip(right.chars()));
    let end = shared(left[start..].chars().rev().zip(right[start..].chars().rev()));
    (Span::new(old.start + start, old.end - end), Span::new(new.start + start, new.end - end))
}
