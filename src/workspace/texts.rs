//! The configuration that the latest surveys have read, which is soon needed for its parsing and its diff.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use quick_cache::sync::Cache;
use quick_cache::{OptionsBuilder, Weighter};

use crate::syntax::FileName;

/// How much of it stays in memory.
const KEPT_BYTES: u64 = 24 << 20;

/// Those of one folder, in name order.
#[derive(Clone, Default)]
pub(super) struct Files(Arc<[(FileName, Arc<str>)]>);

impl Files {
    pub fn get(&self, name: &str) -> Option<&Arc<str>> {
        Some(&self.0[self.0.binary_search_by_key(&name, |(own, _)| own.as_str()).ok()?].1)
    }
}

pub(super) struct Texts(Cache<OsString, Files, BySize>);

impl Texts {
    pub fn new() -> Self {
        // By default the first repositories would fill it for good, and a large module would fit no shard.
        let mut options = OptionsBuilder::new();
        options.estimated_items_capacity(2048).weight_capacity(KEPT_BYTES).hot_allocation(0.25).shards(1);
        let options = options.build().expect("both capacities are set");
        Texts(Cache::with_options(options, BySize, Default::default(), Default::default()))
    }

    pub fn keep(&self, folder: &Path, mut files: Vec<(FileName, Arc<str>)>) {
        files.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
        self.0.insert(folder.into(), Files(files.into()));
    }

    pub fn of(&self, folder: &Path) -> Files {
        self.0.peek(folder.as_os_str()).unwrap_or_default()
    }

    pub fn release(&self, folder: &Path) {
        self.0.remove(folder.as_os_str());
    }
}

#[derive(Clone)]
struct BySize;

impl Weighter<OsString, Files> for BySize {
    fn weight(&self, _: &OsString, files: &Files) -> u64 {
        files.0.iter().map(|(_, text)| text.len() as u64 + 64).sum::<u64>() + 256
    }
}
