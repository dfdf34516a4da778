//! Merges that are made as one rewrite: a group, and the groups that follow it.
//!
//! A follower is drafted as it will read once its parent is merged, so that it can say
//! `for_each = parent`, and so that a whole family takes one round.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::draft::Parent;
use super::member::Member;
use super::merge::Merge;
use crate::edit::{Context, Finding, Rewrite};
use crate::model::{Address, Declaration, Key, Reference};
use crate::syntax::FileName;
use crate::text::{Edit, Edits, Span};

#[derive(Default)]
pub(super) struct Batch<'a> {
    pub merges: Vec<Merge<'a>>,
    /// In order; the last number keeps insertions at one place apart.
    edits: BTreeMap<(FileName, Span, usize), String>,
    /// Each member's merge, and its place among the members.
    places: HashMap<Address<'a>, (usize, usize)>,
    new_names: HashSet<String>,
    /// For each merge, the lines that its block replaces.
    blocks: Vec<(FileName, Span)>,
}

impl<'a> Batch<'a> {
    pub fn of(merge: Merge<'a>) -> Self {
        let mut batch = Batch::default();
        batch.take(merge);
        batch
    }

    pub fn has(&self, member: Address<'a>) -> bool {
        self.places.contains_key(&member)
    }

    pub fn declares(&self, address: Address) -> bool {
        !self.new_names.is_empty() && self.new_names.contains(&address.to_string())
    }

    pub fn clashes_with(&self, merge: &Merge) -> bool {
        merge.new_names().any(|name| self.new_names.contains(&name))
    }

    /// Keeps the merge's new names from later ones.
    pub fn reserve(&mut self, merge: &Merge) {
        self.new_names.extend(merge.new_names());
    }

    /// The block that a reference will read, if its keys are known.
    pub fn parent(&self, context: &Context<'a>, target: Address<'a>) -> Option<Parent> {
        if let Some(&(merge, _)) = self.places.get(&target) {
            return Some(self.merges[merge].result.clone());
        }
        let collection = context.index.collection(target).filter(|_| target.kind.is_repeatable())?;
        let guards = collection.guard.iter().map(|guard| guard.fingerprint()).collect();
        Some(Parent {
            address: target.to_string(),
            keys: collection.entries.into_iter().map(|entry| entry.key).collect(),
            guards,
        })
    }

    /// The address and the key that a reference will spell out.
    pub fn instance(&self, reference: &Reference<'a>) -> Option<(String, String)> {
        match (self.places.get(&reference.target), reference.key()) {
            (Some(&(merge, member)), _) => {
                let Merge { result, members, .. } = &self.merges[merge];
                (result.keys.len() == members.len()).then(|| (result.address.clone(), result.keys[member].clone()))
            }
            (None, Some(Key::Text(key))) if reference.target.kind.is_repeatable() => {
                Some((reference.target.to_string(), key))
            }
            _ => None,
        }
    }

    /// The blocks as they will read. `None` if one must wait until the batch is written, since its
    /// `count` or `for_each` is copied as it stands.
    pub fn members(
        &self,
        context: &Context<'a>,
        blocks: &[Declaration<'a>],
        requested: &[&'a FileName],
    ) -> Option<Result<Vec<Member<'a>>, Finding>> {
        let members = blocks.iter().map(|block| {
            let inside = self.within(block).map(|((_, span, _), text)| Edit::new(*span, text));
            let edits: Edits = inside.collect();
            let count = block.block.body.attribute("count");
            let must_wait = |edit: &Edit| {
                block.value("for_each").is_some() || count.is_some_and(|count| count.span.contains(edit.span))
            };
            let can_follow = !edits.iter().any(must_wait);
            can_follow.then(|| Member::edited(context, block, requested, edits))
        });
        members.collect()
    }

    fn within(&self, block: &Declaration) -> impl Iterator<Item = (&(FileName, Span, usize), &String)> {
        let at = |offset| (block.file.name.clone(), Span::empty(offset), 0);
        self.edits.range(at(block.block.span.start + 1)..at(block.block.span.end))
    }

    /// Takes in a merge of [`Batch::members`], unless it touches what another has rewritten.
    pub fn add(&mut self, merge: Merge<'a>) -> bool {
        let inside: HashSet<_> =
            merge.members.iter().flat_map(|block| self.within(block)).map(|(place, _)| place.clone()).collect();
        let has_room = |file: &FileName, span: Span| {
            let above = self.edits.range(..(file.clone(), Span::empty(span.end), 0)).rev();
            let mut others = above.map(|(place, _)| place).filter(|place| !inside.contains(place));
            others.next().is_none_or(|(other, earlier, _)| other != file || earlier.end <= span.start)
        };
        let fits = merge.rewrite.edits.iter().all(|(file, edit)| has_room(file, edit.span));
        if fits {
            inside.iter().for_each(|place| drop(self.edits.remove(place)));
            self.take(merge);
        }
        fits
    }

    fn take(&mut self, mut merge: Merge<'a>) {
        merge.rewrite.edits[0].1.text = merge.written.text();
        let (position, (file, block)) = (self.merges.len(), &merge.rewrite.edits[0]);
        self.blocks.push((file.clone(), block.span));
        for (file, edit) in std::mem::take(&mut merge.rewrite.edits) {
            self.edits.entry((file, edit.span, position)).or_default().push_str(&edit.text);
        }
        self.places.extend(merge.members.iter().enumerate().map(|(at, block)| (block.address, (position, at))));
        self.reserve(&merge);
        self.merges.push(merge);
    }

    /// Takes over what has changed in the text of one merge.
    pub fn rewrite(&mut self, position: usize) {
        let (merge, (file, span)) = (&mut self.merges[position], self.blocks[position].clone());
        merge.rewrite.summary.lines.1 = merge.written.lines();
        self.edits.insert((file, span, position), merge.written.text());
        self.new_names.extend(merge.new_names());
    }

    pub fn into_rewrite(self) -> Option<Rewrite> {
        let mut rewrites = self.merges.into_iter().map(|merge| merge.rewrite);
        let mut whole = rewrites.next()?;
        whole.edits = self.edits.into_iter().map(|((file, span, _), text)| (file, Edit::new(span, text))).collect();
        for follower in rewrites {
            whole.findings.extend(follower.findings);
            whole.summary.followers.push((follower.origin, follower.summary));
        }
        Some(whole)
    }
}
