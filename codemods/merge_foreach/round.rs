//! Puts together the merges of one round.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::batch::Batch;
use super::draft::Request;
use super::merge::Merge;
use super::options::Selection;
use super::planner::Planner;
use super::{followers, taste};

/// How many merges are drafted a second time, in search of one that `--tidy` would name otherwise.
const HINT_TRIES: usize = 3;

impl<'a> Planner<'_, 'a> {
    /// A group that follows another is drafted again in its parent's batch, so that it can say
    /// `parent[each.key]`. If it cannot join, it waits for the next round.
    pub fn batches(&self, merges: Vec<Merge<'a>>) -> Vec<Batch<'a>> {
        let groups: Vec<_> = merges.iter().map(|merge| merge.members.clone()).collect();
        let names: Vec<BTreeSet<_>> =
            groups.iter().map(|group| group.iter().map(|block| block.address.name).collect()).collect();
        let follows = |at: usize, parent: usize| merges[at].request.takes_parents_keys || names[at] == names[parent];
        let order = followers::parents_first(self.context.index, &groups, follows);
        let mut merges: Vec<_> = merges.into_iter().map(Some).collect();
        let (mut batches, mut homes) = (Vec::<Batch>::new(), HashMap::default());
        for (at, mut parents) in order {
            // In a circle, one group has to go first.
            parents.retain(|&parent| merges[parent].is_none());
            let Some(merge) = merges[at].take() else { continue };
            let theirs: Vec<_> = parents.iter().map(|parent| homes.get(parent).copied()).collect();
            match theirs.first() {
                None => {
                    homes.insert(at, batches.len());
                    batches.push(Batch::of(merge));
                }
                Some(&Some(home)) if theirs.iter().all(|other| *other == Some(home)) => {
                    if let Some(Ok(merge)) = self.draft(&merge.members, &batches[home], &merge.request)
                        && batches[home].add(merge)
                    {
                        homes.insert(at, home);
                    }
                }
                Some(_) => {}
            }
        }
        batches
    }

    /// Tells the user of one merge whose addresses could be better, while there is still a choice.
    pub fn add_hint(&self, batches: &mut [Batch<'a>]) {
        let leaders = batches.iter_mut().map(|batch| &mut batch.merges[0]);
        for merge in leaders.filter(|merge| !merge.request.is_tidy && !merge.request.is_edited).take(HINT_TRIES) {
            merge.rewrite.summary.hint = self.hint(merge);
            if merge.rewrite.summary.hint.is_some() {
                return;
            }
        }
    }

    fn hint(&self, merge: &Merge<'a>) -> Option<String> {
        let (address, keys) = (&merge.result.address, &merge.result.keys);
        if self.options.short_keys && merge.members.iter().map(|block| block.address.name).eq(keys) {
            return Some(format!(
                "--short-keys left the keys of {address} whole: they share no word that each can do without."
            ));
        }
        let request =
            Request { is_tidy: true, takes_parents_keys: true, must_be_shorter: false, ..merge.request.clone() };
        let is_chosen = |tidy: &Merge<'a>| {
            !matches!(self.options.selection, Selection::Runs) || taste::is_worth_a_review(self.context.index, tidy)
        };
        let tidy = self.draft(&merge.members, &Batch::default(), &request)?.ok().filter(is_chosen)?.result;
        let at = (0..keys.len()).find(|&at| keys[at] != tidy.keys[at]).or((*address != tidy.address).then_some(0))?;
        Some(format!("With --tidy, {address}[{:?}] would be {}[{:?}].", keys[at], tidy.address, tidy.keys[at]))
    }
}
