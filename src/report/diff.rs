//! Unified diffs that `git apply` and `patch -p1` accept.

use std::fmt::Write;
use std::ops::Range;
use std::path::Path;

use anstyle::{AnsiColor, Style};

use super::Masking;
use crate::engine::Change;
use crate::text::{line_breaks, replacements};

const CONTEXT: usize = 3;

pub(crate) const MASKED: &str = "Sensitive values are masked, so this diff cannot be applied.";

/// One file's diff, as it may be printed.
pub(crate) struct Printable {
    pub text: String,
    pub is_masked: bool,
}

impl Printable {
    fn add_line(&mut self, sign: char, line: &str, masked: Option<&str>) {
        self.is_masked |= masked.is_some();
        self.text.push(sign);
        self.text += masked.unwrap_or(line);
        if !line.ends_with('\n') {
            self.text += "\n\\ No newline at end of file\n";
        }
    }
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
    let (skipped, sides) = (line_breaks(&real[0][..start]), real.map(|text| lines(&text[start..])));
    let shown = [0, 1]
        .map(|side| (!std::ptr::eq(shown[side], real[side]) && shown[side] != real[side]).then(|| lines(shown[side])));
    let mut diff = Printable { text: String::new(), is_masked: false };
    let all = replacements(&sides[0], &sides[1]);
    for hunk in all.chunk_by(|above, below| below.old.start - above.old.end <= 2 * CONTEXT) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let (above, below) = (first.old.start.min(CONTEXT), (sides[0].len() - last.old.end).min(CONTEXT));
        let [old, new] = [(&first.old, &last.old), (&first.new, &last.new)]
            .map(|(first, last)| first.start - above..last.end + below);
        let range = |lines: &Range<usize>| {
            format!("{},{}", skipped + lines.start + usize::from(!lines.is_empty()), lines.len())
        };
        let _ = writeln!(diff.text, "@@ -{} +{} @@", range(&old), range(&new));
        // `places` are the line's on each side that has it.
        let mut print = |sign: char, places: &[(usize, usize)]| {
            let line = sides[places[0].0][places[0].1];
            let mut forms = places.iter().filter_map(|&(side, at)| Some(shown[side].as_ref()?[skipped + at]));
            diff.add_line(sign, line, forms.find(|form| *form != line));
        };
        let mut done = (old.start, new.start);
        for change in hunk {
            (done.0..change.old.start).zip(done.1..).for_each(|(old, new)| print(' ', &[(0, old), (1, new)]));
            change.old.clone().for_each(|old| print('-', &[(0, old)]));
            change.new.clone().for_each(|new| print('+', &[(1, new)]));
            done = (change.old.end, change.new.end);
        }
        (done.0..old.end).zip(done.1..).for_each(|(old, new)| print(' ', &[(0, old), (1, new)]));
    }
    diff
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
