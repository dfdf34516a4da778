//! Traces a line that a later step saw back to the file as the user has it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use foldhash::HashMap;

use super::Location;
use super::run::Change;
use crate::text::{Excerpt, Replacement, Span, replacements};
use crate::workspace::paths;

pub(super) struct Origins<'a> {
    changes: &'a BTreeMap<PathBuf, Change>,
    diffs: HashMap<PathBuf, Vec<Replacement>>,
}

impl<'a> Origins<'a> {
    pub fn new(changes: &'a BTreeMap<PathBuf, Change>) -> Self {
        Origins { changes, diffs: HashMap::default() }
    }

    /// A line that an earlier step wrote maps to the first line that it replaced.
    pub fn trace(&mut self, location: &mut Location) {
        if self.changes.is_empty() {
            return;
        }
        let Some(change) = self.changes.get(&paths::real(&location.path)) else { return };
        let (Some(before), Some(after)) = (&change.before, &change.after) else { return };
        let diff = self.diffs.entry(change.path.clone()).or_insert_with(|| {
            let [old, new] = [before, after].map(|text| text.lines().collect::<Vec<_>>());
            replacements(&old, &new)
        });
        let line = location.excerpt.line - 1;
        let Some(Replacement { old, new }) = diff.iter().rfind(|above| above.new.start <= line) else { return };
        if line >= new.end {
            location.excerpt.line = old.end + (line - new.end) + 1;
        } else {
            let start = before.split_inclusive('\n').take(old.start).map(str::len).sum();
            location.excerpt = Excerpt::new(before, Span::new(start, before.len()));
        }
    }
}
