//! What one folder holds.

use std::ffi::OsString;

use crate::syntax::{FileKind, FileName};

pub(super) struct Listing {
    /// In name order.
    files: Vec<(FileName, FileKind)>,
    pub has_links: bool,
    /// `None` unless a walk has met them.
    folders: Option<Vec<OsString>>,
}

impl Listing {
    /// `files` are as `Store::list` gives them.
    pub fn new(mut files: Vec<(FileName, bool)>, folders: Option<Vec<OsString>>) -> Self {
        files.sort_unstable();
        let has_links = files.iter().any(|(_, is_link)| *is_link);
        let with_kind = |(name, _): (FileName, bool)| {
            let kind = name.kind();
            (name, kind)
        };
        Listing { files: files.into_iter().map(with_kind).collect(), has_links, folders }
    }

    pub fn of_kind(&self, kind: FileKind) -> impl Iterator<Item = &FileName> {
        self.files.iter().filter(move |(_, own)| *own == kind).map(|(name, _)| name)
    }

    pub fn has_file(&self, name: &FileName) -> bool {
        self.files.binary_search_by(|(listed, _)| listed.cmp(name)).is_ok()
    }

    /// A link may lead to one, and some file systems ignore case.
    pub fn may_have_folder(&self, name: &str) -> bool {
        self.has_links || self.folders.as_ref().is_none_or(|all| all.iter().any(|own| own.eq_ignore_ascii_case(name)))
    }
}

#[test]
fn a_folder_is_ruled_out_only_by_a_whole_listing_with_no_link() {
    let may_have_tests = |has_link: bool, folders: Option<&str>| {
        let folders = folders.map(|name| vec![name.into()]);
        Listing::new(vec![(FileName::new("main.tf"), has_link)], folders).may_have_folder("tests")
    };
    assert!(!may_have_tests(false, Some("examples")));
    assert!(
        may_have_tests(false, Some("Tests")) && may_have_tests(true, Some("examples")) && may_have_tests(false, None)
    );
}
