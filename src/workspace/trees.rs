//! Parses files, and keeps the last few.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use super::Failure;
use crate::syntax::{File, FileName};
use crate::text::{Excerpt, Span};

/// How much source stays parsed, besides the last file. With more, new trees are built in cold
/// memory, which costs more than parsing a module again for its callers.
const PARSED_BYTES: usize = 192 << 10;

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

/// `path` is for the failure.
pub(super) fn parse(name: FileName, text: Arc<str>, path: impl FnOnce() -> PathBuf) -> Result<File, Failure> {
    if let Some(file) = find(&text, &name) {
        return Ok(file);
    }
    File::parse(name, text.clone()).inspect(keep).map_err(|error| Failure {
        excerpt: Some(Excerpt::new(&text, Span::empty(error.offset))),
        ..Failure::new(&path(), error.message).help("`terraform validate` may say more")
    })
}

/// The tree of this text, if it is still here. The name decides how a text is read.
fn find(text: &str, name: &FileName) -> Option<File> {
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

#[test]
fn a_kept_tree_serves_only_the_same_text_read_the_same_way() {
    let items = |name: &str, text: &str| {
        let file = parse(FileName::new(name), text.into(), PathBuf::new).ok()?;
        assert_eq!(file.name.as_str(), name);
        Some(file.body().items[0].name().to_owned())
    };
    assert_eq!(items("main.tf", "a {}").unwrap(), "a");
    assert_eq!(items("../main.tf", "a {}").unwrap(), "a");
    assert_eq!(items("main.tf", "b {}").unwrap(), "b");
    assert_eq!(items("main.tf.json", "a {}"), None);
}
