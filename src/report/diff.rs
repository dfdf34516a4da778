//! Unified diffs that `git apply` and `patch -p1` accept.

use std::fmt::Write;
use std::path::Path;

use anstyle::{AnsiColor, Style};
use similar::{Algorithm, ChangeTag};

use crate::engine::Change;

const CONTEXT: usize = 3;

/// The folder that the diff's paths start at: the current one, unless a change lies outside it.
pub(crate) fn base<'p>(changes: &[Change], current: &'p Path) -> &'p Path {
    current.ancestors().find(|folder| changes.iter().all(|change| change.path.starts_with(folder))).unwrap_or(current)
}

/// There is no `diff --git` line, with which `git apply` in a subfolder would silently do nothing.
pub(crate) fn unified(change: &Change, base: &Path) -> String {
    let path = change.path.strip_prefix(base).unwrap_or(&change.path);
    let side = |prefix, text: &Option<_>| text.as_ref().map_or("/dev/null".to_owned(), |_| header_path(prefix, path));
    let (before, after) = (change.before.as_deref().unwrap_or_default(), change.after.as_deref().unwrap_or_default());
    format!("--- {}\n+++ {}\n{}", side("a", &change.before), side("b", &change.after), hunks(before, after))
}

pub(crate) fn hunks(before: &str, after: &str) -> String {
    let [old, new] = [before, after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut out = String::new();
    for hunk in similar::group_diff_ops(similar::capture_diff_slices(Algorithm::Patience, &old, &new), CONTEXT) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let range = |start: usize, end: usize| format!("{},{}", start + usize::from(end > start), end - start);
        let (from, to) = (
            range(first.old_range().start, last.old_range().end),
            range(first.new_range().start, last.new_range().end),
        );
        let _ = writeln!(out, "@@ -{from} +{to} @@");
        for line in hunk.iter().flat_map(|operation| operation.iter_changes(&old, &new)) {
            out.push(match line.tag() {
                ChangeTag::Equal => ' ',
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
            });
            out += line.value();
            if !line.value().ends_with('\n') {
                out += "\n\\ No newline at end of file\n";
            }
        }
    }
    out
}

/// A path as git writes it: quoted if it could end the line, and closed by a tab if it has a space.
pub(crate) fn header_path(prefix: &str, path: &Path) -> String {
    let parts: Vec<_> = path.iter().map(|part| part.as_encoded_bytes()).collect();
    let bytes = [prefix.as_bytes(), b"/", &parts.join(&b'/')].concat();
    match String::from_utf8(bytes.clone()) {
        Ok(plain) if !plain.contains(['"', '\\', '\t']) && super::inert(&plain) == plain => {
            format!("{plain}{}", if plain.contains(' ') { "\t" } else { "" })
        }
        _ => {
            let escaped = |&byte: &u8| match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
                _ => format!("\\{byte:03o}"),
            };
            format!("\"{}\"", bytes.iter().map(escaped).collect::<String>())
        }
    }
}

/// One file's diff for a person to read: coloured, and with nothing in it that a terminal obeys.
pub(crate) fn for_terminal(diff: &str) -> String {
    let lines = diff.lines().enumerate().map(|(at, line)| {
        let style = match line.as_bytes().first() {
            _ if at < 2 => Style::new().bold(),
            Some(b'@') => AnsiColor::Cyan.on_default(),
            Some(b'-') => AnsiColor::Red.on_default(),
            Some(b'+') => AnsiColor::Green.on_default(),
            _ => Style::new(),
        };
        format!("{style}{}{style:#}\n", super::inert(line))
    });
    lines.collect()
}
