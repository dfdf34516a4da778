//! Turns the addresses and globs that the user named into groups.

use foldhash::HashSet;

use super::batch::Batch;
use super::draft::Request;
use super::followers;
use super::merge::Merge;
use super::options::{MergeForeach, Selection};
use super::planner::Planner;
use super::siblings::family;
use crate::edit::{Code, Finding, Pattern};
use crate::model::{Address, Declaration, Index, Kind};
use crate::syntax::FileName;

pub(super) fn has(options: &MergeForeach, index: &Index, named: &Pattern) -> bool {
    !declared(index, named).is_empty() || !merged_into(options, index, named).is_empty()
}

fn declared<'a>(index: &Index<'a>, pattern: &Pattern) -> Vec<Declaration<'a>> {
    let is_first =
        |declared: &&Declaration<'a>| std::ptr::eq(index.declarations_of(declared.address)[0].block, declared.block);
    let blocks = index
        .declarations
        .iter()
        .filter(|declared| declared.address.kind.is_repeatable() && pattern.matches(declared.address));
    blocks.filter(is_first).copied().collect()
}

/// The blocks that an earlier merge has put the named addresses into.
fn merged_into<'a>(options: &MergeForeach, index: &Index<'a>, pattern: &Pattern) -> Vec<Declaration<'a>> {
    let moved = index.statements.iter().filter_map(|statement| {
        let (from, to) =
            (statement.from.as_ref()?.local()?, statement.to.as_ref().filter(|to| to.is_keyed())?.local()?);
        let is_gone = from == to || index.declarations_of(from).is_empty();
        (is_gone && pattern.matches(from)).then_some(to)
    });
    // Data blocks leave no `moved` behind, so the keys or the name must show it.
    let data = index.declared(Kind::Data).map(|declared| declared.address).filter(|&address| {
        let Some(collection) = index.collection(address) else { return false };
        let was = |name: &str| {
            let old = Address { name, ..address };
            pattern.matches(old) && (name == address.name || index.declarations_of(old).is_empty())
        };
        let has_asked_name = options.name.as_deref() == Some(address.name) && declared(index, pattern).is_empty();
        let long_names =
            |key: &str| [key.to_owned(), format!("{}_{key}", address.name), format!("{key}_{}", address.name)];
        let has_asked_keys =
            !options.keys.is_empty() && collection.entries.iter().all(|entry| options.keys.contains(&entry.key));
        has_asked_name
            || has_asked_keys
            || collection.entries.iter().flat_map(|entry| long_names(&entry.key)).any(|name| was(&name))
    });
    moved.chain(data).filter_map(|address| index.declarations_of(address).first().copied()).collect()
}

impl<'a> Planner<'_, 'a> {
    pub fn named(&self, findings: &mut Vec<Finding>) -> Vec<Merge<'a>> {
        let groups = match &self.options.selection {
            Selection::Members(groups) => groups.iter().map(|patterns| self.resolve(patterns)).collect(),
            Selection::Only(patterns) => {
                let (mut blocks, is_done) = self.resolve(patterns);
                blocks.sort_by_cached_key(family);
                blocks
                    .chunk_by(|left, right| family(left) == family(right))
                    .map(|group| (group.to_vec(), is_done))
                    .collect()
            }
            Selection::Runs | Selection::All => Vec::new(),
        };
        let pending =
            groups.into_iter().filter(|(blocks, is_done)| !blocks.is_empty() && (blocks.len() > 1 || !is_done));
        let results = pending.map(|(blocks, _)| self.merge_named(&blocks));
        results.filter_map(|result| result.map_err(|declined| findings.push(declined)).ok()).collect()
    }

    /// The blocks in the order they were named, and whether one of them is an earlier result.
    fn resolve(&self, patterns: &[Pattern]) -> (Vec<Declaration<'a>>, bool) {
        let (index, environment) = (self.context.index, self.context.environment);
        let (mut blocks, mut is_done) = (Vec::new(), false);
        for pattern in patterns {
            let is_taken = |declared: &Declaration| match pattern.is_exact() {
                true => environment.is_chosen(&declared.file.name) && environment.is_wanted(declared.address),
                false => {
                    environment.is_chosen(&declared.file.name)
                        && environment.is_wanted(declared.address)
                        && !self.context.is_ignored(declared)
                }
            };
            let earlier = merged_into(self.options, index, pattern);
            is_done |= !earlier.is_empty();
            blocks.extend(earlier.into_iter().chain(declared(index, pattern).into_iter().filter(is_taken)));
        }
        let mut seen = HashSet::default();
        blocks.retain(|block| seen.insert(block.address));
        (blocks, is_done)
    }

    fn merge_named(&self, blocks: &[Declaration<'a>]) -> Result<Merge<'a>, Finding> {
        let (first, keys) = (&blocks[0], &self.options.keys);
        if blocks.len() == 1 {
            let message = format!("{} has no sibling in this request", first.address);
            return Err(Finding::at(Code::NOT_SIBLINGS, first.file, first.span, message)
                .help("name two or more blocks of one type"));
        }
        if !keys.is_empty() && keys.len() != blocks.len() {
            let message = format!("--keys gives {} keys for {} members", keys.len(), blocks.len());
            return Err(Finding::at(Code::KEYS_MISMATCH, first.file, first.span, message)
                .help("give one key for each member, in the same order"));
        }
        let mut in_source_order = blocks.to_vec();
        in_source_order.sort_by_key(|block| (&block.file.name, block.position));
        let usual = self.request(&in_source_order);
        let request = Request {
            name: usual.name.clone().or(self.options.name.clone()),
            member_keys: blocks.iter().map(|block| block.address).zip(keys.iter().cloned()).collect(),
            files: files(blocks),
            ..usual
        };
        self.draft(&in_source_order, &Batch::default(), &request).expect("nothing waits for an empty batch")
    }

    /// Each merge with all its followers. One that cannot follow declines the request.
    pub fn with_all_followers(&self, merges: Vec<Merge<'a>>, findings: &mut Vec<Finding>) -> Vec<Batch<'a>> {
        let named: HashSet<_> = merges.iter().flat_map(Merge::addresses).collect();
        let mut batches = self.batches(merges);
        for batch in &mut batches {
            let is_open = |block: &Declaration<'a>| !named.contains(&block.address) && self.may_choose(block);
            let groups =
                batch.merges.iter().flat_map(|merge| followers::of(self.context.index, &merge.members, is_open));
            for group in groups.collect::<Vec<_>>() {
                if batch.has(group[0].address) {
                    continue;
                }
                let request = Request { files: files(&group), ..self.request(&group) };
                let declined =
                    match self.draft(&group, batch, &request).map(|merge| merge.map(|merge| batch.add(merge))) {
                        Some(Ok(true)) => continue,
                        Some(Err(declined)) => declined,
                        Some(Ok(false)) | None => {
                            let message =
                                format!("{} can be merged only after the blocks that it follows", group[0].address);
                            Finding::at(Code::NOT_SIBLINGS, group[0].file, group[0].span, message)
                                .help("name it in a second run")
                        }
                    };
                findings.push(Finding { help: format!("{}; or drop --with-followers", declined.help), ..declined });
                return Vec::new();
            }
        }
        batches
    }
}

fn files<'a>(blocks: &[Declaration<'a>]) -> Vec<&'a FileName> {
    let mut files: Vec<_> = blocks.iter().map(|block| &block.file.name).collect();
    files.dedup();
    files
}
