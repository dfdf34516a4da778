//! Merges the families that a reviewer would welcome, and suggests the others that get shorter.

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::quality::FixedState;

use super::batch::Batch;
use super::copies::Copies;
use super::merge::Merge;
use super::neighbours::LookAlikes;
use super::options::NAME;
use super::planner::Planner;
use super::siblings::family;
use super::taste::{self, Prospect};
use super::{followers, names, neighbours, tidy};
use crate::edit::{Code, Finding, command};
use crate::model::{Address, Declaration};

struct Candidate<'a> {
    blocks: Vec<Declaration<'a>>,
    layout: Layout,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Layout {
    /// Its followers stand between its members, so that all merge or none.
    Interleaved,
    Run,
    /// A stretch of a run that is not merged whole.
    Part,
}

#[derive(Default)]
struct Choice<'a> {
    batches: Vec<Batch<'a>>,
    merged: HashSet<Address<'a>>,
    /// The members of the candidates that may still be merged.
    hopeful: HashSet<Address<'a>>,
    refused: Vec<Vec<Declaration<'a>>>,
    /// The hashes of the candidates that a draft has shown to get no shorter.
    fruitless: Vec<u64>,
    /// What is said if this turns out to be the last round.
    rest: Vec<Leftover<'a>>,
}

impl<'a> Choice<'a> {
    /// Families that mirror one another, such as `web_a, web_b` and `db_a, db_b`, are all merged or none.
    fn drop_parallels(&mut self) {
        let kind = |first: &Declaration<'a>| (&first.file.name, family(first));
        let roles = |group: &[Declaration<'a>]| {
            let own: Vec<_> = group.iter().map(|block| block.address.name).collect();
            let outline = (kind(&group[0]), neighbours::item_names(&group[0]));
            names::shortened(&own).into_iter().map(move |role| (outline.clone(), role))
        };
        if self.batches.is_empty() {
            return;
        }
        let kinds: HashSet<_> = self.batches.iter().map(|batch| kind(&batch.merges[0].members[0])).collect();
        let kindred = self.refused.iter().filter(|group| kinds.contains(&kind(&group[0])));
        let staying = kindred.filter(|group| !group.iter().any(|block| self.merged.contains(&block.address)));
        let staying: HashSet<_> = staying.flat_map(|group| roles(group)).collect();
        let dropped = self.batches.extract_if(.., |batch| {
            let members = &batch.merges[0].members;
            roles(members).filter(|role| staying.contains(role)).count() >= members.len().div_ceil(2).max(2)
        });
        self.rest.extend(dropped.map(|batch| (batch.merges[0].members.clone(), None)));
    }
}

/// A run that is not merged, with its draft if one was made.
type Leftover<'a> = (Vec<Declaration<'a>>, Option<Box<Result<Merge<'a>, Finding>>>);

/// By this a later round knows that no merge has touched the blocks.
fn hash(blocks: &[Declaration]) -> u64 {
    FixedState::default().hash_one(Vec::from_iter(blocks.iter().map(|block| &block.file.text()[block.block.span])))
}

impl<'a> Planner<'_, 'a> {
    pub fn unasked(&self, findings: &mut Vec<Finding>, fruitless: &mut Vec<u64>) -> Vec<Batch<'a>> {
        let (index, blocks, mut choice) = (self.context.index, self.blocks(), Choice::default());
        let interleaved = neighbours::interleaved(index, &blocks)
            .into_iter()
            .filter(|family| family.iter().all(|block| self.may_choose(block)));
        let (mut copies, mut look_alikes) =
            (Copies::new(self.context.model.workspace, index.module), LookAlikes::new(&blocks));
        let runs = neighbours::runs(&blocks)
            .filter(|run| !copies.fill(run[0].file))
            .map(|run| run.iter().filter(|block| self.may_choose(block)).copied().collect::<Vec<_>>());
        let mut candidates: Vec<_> =
            interleaved.map(|blocks| Candidate { blocks, layout: Layout::Interleaved }).collect();
        candidates.extend(runs.filter(|run| run.len() > 1).map(|blocks| Candidate { blocks, layout: Layout::Run }));
        candidates.retain(|candidate| !copies.include(&candidate.blocks));
        candidates
            .sort_by_key(|candidate| (&candidate.blocks[0].file.name, candidate.blocks[0].position, candidate.layout));
        let groups: Vec<_> = candidates.iter().map(|candidate| candidate.blocks.clone()).collect();
        let best = if taste::is_legacy(index) { Prospect::Suggestion } else { Prospect::Welcome };
        let options = self.options;
        let are_names_keys = !(options.tidy || options.short_keys) && self.context.environment.namings.is_empty();
        let glance_at = |group: &[Declaration<'a>]| taste::of_leader(index, group, are_names_keys).min(best);
        let glances: Vec<_> = groups.iter().map(|group| glance_at(group)).collect();
        let hopeful = groups.iter().zip(&glances).filter(|(_, glance)| **glance == Prospect::Welcome);
        choice.hopeful = hopeful.flat_map(|(group, _)| group).map(|block| block.address).collect();
        for (at, _) in followers::parents_first(index, &groups, |_, _| true) {
            let candidate = &candidates[at];
            if !self.choose(candidate, glances[at], &mut look_alikes, &mut choice)
                && candidate.layout != Layout::Interleaved
            {
                for blocks in neighbours::by_name(&candidate.blocks) {
                    let glance = glance_at(&blocks);
                    self.choose(&Candidate { blocks, layout: Layout::Part }, glance, &mut look_alikes, &mut choice);
                }
            }
        }
        choice.drop_parallels();
        *fruitless = choice.fruitless;
        // Only the findings of the last round count.
        if choice.batches.is_empty() {
            let (minor, major) = choice.rest.into_iter().partition(|(blocks, _)| taste::is_short_pair(blocks));
            findings.extend(self.explain(major));
            if findings.is_empty() && self.context.environment.rewritten.is_empty() {
                findings.extend(self.explain(minor));
            }
        }
        choice.batches
    }

    /// Says whether the candidate is settled, so that its parts need no look.
    fn choose(
        &self,
        candidate: &Candidate<'a>,
        glance: Prospect,
        look_alikes: &mut LookAlikes<'_, 'a>,
        choice: &mut Choice<'a>,
    ) -> bool {
        let blocks = &candidate.blocks;
        if blocks.iter().any(|block| choice.merged.contains(&block.address)) {
            return true;
        }
        let (request, fruitless) = (self.request(blocks), &self.context.environment.fruitless);
        let is_fruitless = !fruitless.is_empty() && !request.is_edited && fruitless.contains(&hash(blocks));
        let glance = if is_fruitless { Prospect::None } else { glance };
        let draft =
            (glance == Prospect::Welcome).then(|| self.draft_unasked(blocks, &Batch::default(), &request)).flatten();
        // With an empty batch, no draft has to wait.
        let is_no_shorter = glance == Prospect::Welcome && draft.is_none();
        choice.fruitless.extend(is_no_shorter.then(|| hash(blocks)));
        // What one principal is granted is one list, whatever its entries are called.
        let is_list = request.is_tidy && tidy::is_grant(blocks[0].address.type_name);
        let do_names_count = candidate.layout != Layout::Part && !is_list;
        // What the user has just renamed was welcome under its first name.
        let mut is_welcome = |merge: &Merge| {
            request.is_edited
                || (taste::of_group(self.context.index, merge) == Prospect::Welcome
                    && !(request.is_tidy && tidy::is_inventoried(self.context, blocks))
                    && !look_alikes.leave_one_out(blocks, do_names_count, |block| self.context.is_candidate(block)))
        };
        let draft = match draft {
            Some(Ok(merge)) if is_welcome(&merge) => {
                let batch = self.with_followers(merge, choice);
                let merged = batch.merges.iter().flat_map(|merge| &merge.members);
                let places: HashSet<_> = merged.clone().map(|block| (&block.file.name, block.position)).collect();
                if candidate.layout != Layout::Interleaved
                    || neighbours::stand_together(blocks, |block, position| {
                        places.contains(&(&block.file.name, position))
                    })
                {
                    choice.merged.extend(merged.map(|block| block.address));
                    choice.batches.push(batch);
                    return true;
                }
                None
            }
            draft => draft,
        };
        blocks.iter().for_each(|block| _ = choice.hopeful.remove(&block.address));
        choice.refused.push(blocks.clone());
        if glance > Prospect::None && !is_no_shorter && candidate.layout != Layout::Interleaved {
            choice.rest.push((blocks.clone(), draft.map(Box::new)));
        }
        false
    }

    /// Takes along the followers that stand together and make a plain table.
    fn with_followers(&self, merge: Merge<'a>, choice: &Choice<'a>) -> Batch<'a> {
        let index = self.context.index;
        let groups = followers::of(index, &merge.members, |block| {
            self.may_choose(block) && !choice.merged.contains(&block.address)
        });
        let kin = groups.iter().flatten().chain(&merge.members);
        let places: HashSet<_> = kin.map(|block| (&block.file.name, block.position)).collect();
        let mut batch = Batch::of(merge);
        for group in groups {
            let read =
                |block: &Declaration<'a>| index.references_from(block.address).iter().map(|reference| reference.target);
            let has_parent = read(&group[0]).any(|target| batch.has(target));
            // Once its other parent is merged too, it can read both by its key.
            let waits = read(&group[0]).any(|target| {
                choice.hopeful.contains(&target) && !batch.has(target) && !read(&group[1]).any(|other| other == target)
            });
            let is_together =
                neighbours::stand_together(&group, |block, position| places.contains(&(&block.file.name, position)));
            if has_parent
                && !waits
                && is_together
                && taste::at_a_glance(&group) > Prospect::None
                && let Some(Ok(merge)) = self.draft(&group, &batch, &self.request(&group))
                && taste::of_follower(&merge) == Prospect::Welcome
            {
                batch.add(merge);
            }
        }
        batch
    }

    /// A decline or a suggestion for each run, and none for its parts if the whole has one.
    fn explain(&self, mut rest: Vec<Leftover<'a>>) -> Vec<Finding> {
        rest.sort_by_key(|(blocks, _)| (&blocks[0].file.name, blocks[0].position));
        let (mut findings, mut told, mut suggested) = (Vec::new(), HashSet::default(), Batch::default());
        for (blocks, draft) in rest {
            if told.contains(&blocks[0].address) {
                continue;
            }
            // Each suggestion has a name of its own, so that any of them can follow any other.
            let is_current =
                |draft: &Result<Merge, Finding>| !draft.as_ref().is_ok_and(|merge| suggested.clashes_with(merge));
            match draft
                .map(|draft| *draft)
                .filter(is_current)
                .or_else(|| self.draft_unasked(&blocks, &suggested, &self.request(&blocks)))
            {
                Some(Ok(merge)) if merge.rewrite.summary.lines.1 < merge.rewrite.summary.lines.0 => {
                    findings.push(self.suggest(&merge));
                    suggested.reserve(&merge);
                }
                Some(Err(declined)) => findings.push(declined),
                _ => continue,
            }
            told.extend(blocks.iter().map(|block| block.address));
        }
        findings
    }

    fn suggest(&self, merge: &Merge<'a>) -> Finding {
        let (summary, first, options) = (&merge.rewrite.summary, &merge.members[0], self.options);
        let message = format!(
            "{} blocks could become {}, {} -> {} lines",
            summary.blocks.0, summary.subject, summary.lines.0, summary.lines.1
        );
        let members = self.glob(&merge.addresses()).unwrap_or_else(|| summary.chosen.join(","));
        let mut arguments =
            vec![NAME, &self.context.environment.path, "--members", &members, "--name", merge.result.name()];
        arguments.extend(options.tidy.then_some("--tidy"));
        arguments.extend(options.short_keys.then_some("--short-keys"));
        arguments.extend(options.moved_file.iter().flat_map(|file| ["--moved-file", file.as_str()]));
        let saving = summary.lines.0 as isize - summary.lines.1 as isize;
        Finding {
            weight: saving,
            ..Finding::at(Code::SUGGESTION, first.file, first.span, message).help(command(&arguments))
        }
    }

    /// A glob for a long list of members, if it matches nothing else.
    fn glob(&self, members: &[Address]) -> Option<String> {
        let first = members[0].to_string();
        let shared = |member: &Address| {
            member.to_string().chars().zip(first.chars()).take_while(|(left, right)| left == right).count()
        };
        let start: String =
            first.chars().take(members.iter().map(shared).min().filter(|_| members.len() >= 4)?).collect();
        let index = self.context.index;
        let earlier = index.statements.iter().filter_map(|statement| statement.from.as_ref()?.local());
        let matches = index
            .declarations
            .iter()
            .map(|declared| declared.address)
            .chain(earlier)
            .filter(|address| address.type_name == members[0].type_name && address.to_string().starts_with(&start));
        (matches.count() == members.len()).then(|| format!("{start}*"))
    }
}
