//! Unified diffs that `git apply` and `patch -p1` accept.

use std::fmt::Write;
use std::path::Path;

use anstyle::{AnsiColor, Style};
use foldhash::HashMapExt;
use similar::{Algorithm, ChangeTag};

use super::Masking;
use crate::engine::Change;
use crate::text::line_breaks;

const CONTEXT: usize = 3;

pub(crate) const MASKED: &str = "Sensitive values are masked, so this diff cannot be applied.";

/// One file's diff, as it may be printed.
pub(crate) struct Printable {
    pub text: String,
    pub is_masked: bool,
}

/// The folder that the diff's paths start at: the current one, unless a change lies outside it.
pub(crate) fn base<'p>(changes: &[Change], current: &'p Path) -> &'p Path {
    current.ancestors().find(|folder| changes.iter().all(|change| change.path.starts_with(folder))).unwrap_or(current)
}

/// The exact diff, for a patch file.
pub(crate) fn unified(change: &Change, base: &Path) -> String {
    header(change, base) + &hunks(texts(change), texts(change)).text
}

/// A diff with a masked line starts with a hunk that is malformed on purpose. Without it, `patch`
/// would apply the other hunks, or write the mask into a file.
pub(crate) fn printable(change: &Change, base: &Path, masking: &Masking) -> Printable {
    let [before, after] = masking.texts(change);
    let Printable { text, is_masked } = hunks(texts(change), [&before, &after]);
    let guard = if is_masked { format!("@@ -1,1 +1,1 @@\n{MASKED}\n") } else { String::new() };
    Printable { text: header(change, base) + &guard + &text, is_masked }
}

/// There is no `diff --git` line, with which `git apply` in a subfolder would silently do nothing.
fn header(change: &Change, base: &Path) -> String {
    let path = change.path.strip_prefix(base).unwrap_or(&change.path);
    let side = |prefix, text: &Option<_>| text.as_ref().map_or("/dev/null".to_owned(), |_| header_path(prefix, path));
    format!("--- {}\n+++ {}\n", side("a", &change.before), side("b", &change.after))
}

fn texts(change: &Change) -> [&str; 2] {
    [&change.before, &change.after].map(|text| text.as_deref().unwrap_or_default())
}

/// Compares the `real` texts, and prints the lines of the `shown` ones.
fn hunks(real: [&str; 2], shown: [&str; 2]) -> Printable {
    let start = shared_start(real);
    let (skipped, [old, new]) = (line_breaks(&real[0][..start]), real.map(|text| lines(&text[start..])));
    let [shown_old, shown_new] = [0, 1].map(|side| (shown[side] != real[side]).then(|| lines(shown[side])));
    let mut is_masked = false;
    let mut out = String::new();
    let [old_numbers, new_numbers] = numbered([&old, &new]);
    let operations = similar::capture_diff_slices(Algorithm::Patience, &old_numbers, &new_numbers);
    for hunk in similar::group_diff_ops(operations, CONTEXT) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let range =
            |start: usize, end: usize| format!("{},{}", skipped + start + usize::from(end > start), end - start);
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
            let sides = [shown_old.as_ref().zip(line.old_index()), shown_new.as_ref().zip(line.new_index())];
            let masked =
                sides.into_iter().flatten().map(|(lines, at)| lines[skipped + at]).find(|shown| *shown != line.value());
            is_masked |= masked.is_some();
            out += masked.unwrap_or(line.value());
            if !line.value().ends_with('\n') {
                out += "\n\\ No newline at end of file\n";
            }
        }
    }
    Printable { text: out, is_masked }
}

/// How many bytes of whole lines lie so far above the first change that the search can do without them.
fn shared_start([old, new]: [&str; 2]) -> usize {
    /// A hunk may slide upwards, past lines that it repeats.
    const MARGIN: usize = 40;
    let equal = old.as_bytes().chunks(64).zip(new.as_bytes().chunks(64)).take_while(|(old, new)| old == new);
    let length = equal.map(|(chunk, _)| chunk.len()).sum();
    memchr::memrchr_iter(b'\n', &old.as_bytes()[..length]).nth(MARGIN).map_or(0, |at| at + 1)
}

/// With their endings.
fn lines(text: &str) -> Vec<&str> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1).chain([text.len()]);
    ends.map(|end| &text[std::mem::replace(&mut start, end)..end]).filter(|line| !line.is_empty()).collect()
}

/// A number for each line, by which the search compares quicker. The lines that the other side
/// lacks all share one, so that it does not try them as anchors.
fn numbered<'t>(sides: [&[&'t str]; 2]) -> [Vec<usize>; 2] {
    let mut known = foldhash::HashMap::with_capacity(sides[0].len() + sides[1].len());
    // Whether each side has the line with each number. The first two stand for those that one lacks.
    let mut owners = vec![[false; 2]; 2];
    let numbers = [0, 1].map(|side| {
        let number = |&line: &&'t str| {
            let number = *known.entry(line).or_insert(owners.len());
            owners.resize(owners.len().max(number + 1), [false; 2]);
            owners[number][side] = true;
            number
        };
        Vec::from_iter(sides[side].iter().map(number))
    });
    [0, 1]
        .map(|side| numbers[side].iter().map(|&number| if owners[number][1 - side] { number } else { side }).collect())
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
