//! The configuration that the latest surveys have read, which is soon needed for its parsing and its diff.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use quick_cache::sync::Cache;
use quick_cache::{OptionsBuilder, Weighter};

/// How much of it stays in memory.
const KEPT_BYTES: u64 = 24 << 20;

/// Those of one folder, in name order.
type Files = Arc<[(OsString, Arc<str>)]>;

pub(super) struct Texts(Cache<OsString, Files, BySize>);

impl Texts {
    pub fn new() -> Self {
        // By default the first repositories would fill it for good, and a large module would fit no shard.
        let mut options = OptionsBuilder::new();
        options.estimated_items_capacity(2048).weight_capacity(KEPT_BYTES).hot_allocation(0.25).shards(1);
        let options = options.build().expect("both capacities are set");
        Texts(Cache::with_options(options, BySize, Default::default(), Default::default()))
    }

    pub fn keep(&self, folder: &Path, mut files: Vec<(OsString, Arc<str>)>) {
        files.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
        self.0.insert(folder.into(), files.into());
    }

    pub fn get(&self, path: &Path) -> Option<Arc<str>> {
        let (files, name) = (self.0.peek(path.parent()?.as_os_str())?, path.file_name()?);
        Some(files[files.binary_search_by(|(own, _)| own.as_os_str().cmp(name)).ok()?].1.clone())
    }
}

#[derive(Clone)]
struct BySize;

impl Weighter<OsString, Files> for BySize {
    fn weight(&self, _: &OsString, files: &Files) -> u64 {
        files.iter().map(|(_, text)| text.len() as u64 + 64).sum::<u64>() + 256
    }
}
