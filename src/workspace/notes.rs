//! What configuration files show without being parsed.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::LazyLock;

use foldhash::quality::FixedState;
use memchr::memmem::Finder;

use crate::text::{line_end, line_start};

pub(crate) const REMOTE_STATE: &str = "outputs.";

/// What the files of one folder have in common with those of others.
#[derive(Default)]
pub(super) struct Digest {
    pub files: usize,
    /// Of all its files together.
    pub hash: u64,
    pub marks: Vec<Mark>,
}

impl Digest {
    /// A file whose name few modules have is no template's, and needs no marks.
    pub fn add(&mut self, name: &str, text: &str, is_name_common: bool) {
        let hash = hash(name, text);
        self.files += 1;
        self.hash = self.hash.wrapping_add(hash);
        if !is_name_common {
            return;
        }
        self.marks.push(Mark::of_file(hash));
        block_texts(text)
            .for_each(|block| self.marks.extend([Mark::of_block(name, block), Mark::of_header(name, block)]));
    }
}

pub(super) fn may_read_state(text: &str) -> bool {
    static STATE: LazyLock<Finder> = LazyLock::new(|| Finder::new(REMOTE_STATE));
    STATE.find(text.as_bytes()).is_some()
}

pub(crate) fn is_local_source(source: &str) -> bool {
    matches!(source.split(['/', '\\']).next(), Some("." | ".."))
}

/// The strings of the text that are relative paths. Any local `source` is among them, however it
/// is laid out.
pub(crate) fn local_paths(text: &str) -> impl Iterator<Item = &str> {
    static OPENING: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"."));
    let strings = OPENING.find_iter(text.as_bytes()).filter_map(|at| text[at + 1..].split(['"', '\n']).next());
    strings.filter(|string| is_local_source(string) && *string != ".").collect::<BTreeSet<_>>().into_iter()
}

/// A hash by which a block is known again in another file of the same name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Mark(u64);

impl Mark {
    /// The same text has another mark as a whole file, as a block and as a header.
    pub fn of_file(hash: u64) -> Mark {
        Mark(hash)
    }

    pub fn of_block(file_name: &str, block: &str) -> Mark {
        Mark(hash(file_name, block) ^ 1)
    }

    pub fn of_header(file_name: &str, block: &str) -> Mark {
        Mark(hash(file_name, &block[..line_end(block, 0)]) ^ 2)
    }
}

/// The top-level blocks that start and end at the left margin, as they do in formatted code.
fn block_texts(text: &str) -> impl Iterator<Item = &str> {
    static END: LazyLock<Finder> = LazyLock::new(|| Finder::new("\n}"));
    let (text, mut start) = (text.trim_start_matches('\u{feff}'), 0);
    END.find_iter(text.as_bytes()).filter_map(move |at| {
        let end = at + "\n}".len();
        let stretch = &text[std::mem::replace(&mut start, end)..end];
        let mut lines = std::iter::once(0).chain(memchr::memchr_iter(b'\n', stretch.as_bytes()).map(|at| at + 1));
        let is_header = |&at: &usize| {
            ["resource ", "data ", "module "].iter().any(|word| stretch.as_bytes()[at..].starts_with(word.as_bytes()))
        };
        Some(&stretch[lines.find(is_header)?..])
    })
}

pub(super) fn hash(file_name: &str, text: &str) -> u64 {
    match memchr::memchr(b'\r', text.as_bytes()).is_some() {
        true => hash(file_name, &text.replace('\r', "")),
        false => FixedState::default().hash_one((file_name, text.trim_start_matches('\u{feff}').trim_end())),
    }
}

/// `false` if native syntax surely has no top-level block with this keyword.
pub(crate) fn may_have_block(text: &str, keyword: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), keyword).any(|at| {
        let before = text[..at].trim_end_matches([' ', '\t', '\u{feff}']);
        (before.is_empty() || before.ends_with('\n') || before.ends_with("*/"))
            && text[at + keyword.len()..].starts_with([' ', '\t', '"', '/', '{'])
    })
}

/// Whether the keyword stands before a brace or a comment, or is a name in JSON.
pub(super) fn may_import(text: &str) -> bool {
    static KEYWORD: LazyLock<Finder> = LazyLock::new(|| Finder::new("import"));
    KEYWORD.find_iter(text.as_bytes()).any(|at| text[at + "import".len()..].trim_start().starts_with(['{', '/', '"']))
}

pub(crate) fn has_computed_source(text: &str) -> bool {
    static SOURCE: LazyLock<Finder> = LazyLock::new(|| Finder::new("source"));
    static CALL: LazyLock<Finder> = LazyLock::new(|| Finder::new("\nmodule"));
    let first_call = if text.starts_with("module") { Some(0) } else { CALL.find(text.as_bytes()) };
    let text = first_call.map_or("", |at| &text[at..]);
    SOURCE.find_iter(text.as_bytes()).filter(|&at| !text[..at].ends_with("re")).any(|at| {
        let value = text[at + "source".len()..].trim_start_matches([' ', '\t']).strip_prefix('=');
        let value = value.and_then(|value| value.trim_start().lines().next());
        let is_header = |line: &&str| line.starts_with(char::is_alphabetic);
        value.is_some_and(|value| !value.starts_with('"') || value.contains("${"))
            && text[line_start(text, at)..at].trim().is_empty()
            && text[..at].lines().rev().find(is_header).is_some_and(|header| header.starts_with("module"))
    })
}

#[test]
fn a_block_is_found_however_its_line_starts() {
    for text in ["module \"a\" {}", "\u{feff}module\"a\"{}", "a {}\r\n\tmodule a {}", "/* x */ module/* y */\"a\" {}"] {
        assert!(may_have_block(text, "module"), "{text}");
    }
    for text in ["# this module makes", "a = module.b.c", "  module.b.c,", "modules = 1"] {
        assert!(!may_have_block(text, "module"), "{text}");
    }
}

#[test]
fn a_block_is_known_whatever_stands_above_it() {
    let block = "resource \"a\" \"b\" {\n  c = 1\n}";
    for above in ["", "\u{feff}", "# data \n", "variable \"v\" {\n}\n\n", "locals {\n  a = 1\n  }\n\n"] {
        assert_eq!(Vec::from_iter(block_texts(&format!("{above}{block}\n"))), [block], "{above}");
    }
}
