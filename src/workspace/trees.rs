//! The files that were parsed last.

use std::cell::RefCell;
use std::collections::VecDeque;

use crate::syntax::{File, FileName};

/// How much source stays parsed, besides the last file. With more, new trees are built in cold
/// memory, which costs more than parsing a module again for its callers.
const PARSED_BYTES: usize = 64 << 10;

thread_local! {
    /// Each thread has its own, so that it builds a new tree in memory that its core has just used.
    static RECENT: RefCell<Recent> = RefCell::default();
}

#[derive(Default)]
struct Recent {
    /// Each with the length of its text, by which most are ruled out at once.
    files: VecDeque<(usize, File)>,
    bytes: usize,
}

/// The tree of this text, if it is still here. The name decides how a text is read.
pub(super) fn find(text: &str, name: &FileName) -> Option<File> {
    let is_it = |(length, file): &&(usize, File)| {
        *length == text.len() && file.name.base() == name.base() && *file.source == *text
    };
    RECENT.with_borrow(|recent| recent.files.iter().rfind(is_it).map(|(_, file)| file.clone().called(name.clone())))
}

pub(super) fn keep(file: &File) {
    let weight = |file: &File| file.source.len() + 256;
    RECENT.with_borrow_mut(|recent| {
        while recent.bytes > PARSED_BYTES {
            recent.bytes -= recent.files.pop_front().map_or(0, |(_, oldest)| weight(&oldest));
        }
        recent.bytes += weight(file);
        recent.files.push_back((file.source.len(), file.clone()));
    });
}
