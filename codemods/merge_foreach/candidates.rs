//! The groups that `--all` makes of siblings.

use foldhash::HashMap;

use super::batch::Batch;
use super::member::Member;
use super::merge::Merge;
use super::planner::Planner;
use super::settings;
use super::siblings::{family, grouped};
use crate::edit::{Finding, is_private};
use crate::model::{Declaration, Kind};

impl<'a> Planner<'_, 'a> {
    /// Splits each family by what must be equal, and fills groups in source order.
    pub fn all(&self, findings: &mut Vec<Finding>) -> Vec<Merge<'a>> {
        let blocks = self.blocks().into_iter().filter(|block| self.may_choose(block));
        let mut merges = Vec::new();
        for siblings in grouped(blocks, family).into_iter().filter(|siblings| siblings.len() > 1) {
            let members =
                siblings.iter().map(|block| Member::new(self.context, block, &[])?.check_references(self.context));
            let members: Vec<_> =
                members.filter_map(|member| member.map_err(|declined| findings.push(declined)).ok()).collect();
            let members = members.iter();
            let alike = grouped(members, |member| {
                (member.is_keyed(), member.settings.iter().map(|setting| setting.value.clone()).collect::<Vec<_>>())
            });
            for (position, members) in alike.iter().enumerate() {
                match (members.as_slice(), &alike[usize::from(position == 0).min(alike.len() - 1)]) {
                    ([alone], others) if alone.is_keyed() == others[0].is_keyed() => {
                        findings.extend(settings::compare(others[0], alone, false).err())
                    }
                    _ => self.fill_groups(members.clone(), &mut merges, findings),
                }
            }
        }
        merges
    }

    pub fn blocks(&self) -> Vec<Declaration<'a>> {
        let declarations =
            self.context.index.declarations.iter().filter(|declared| declared.address.kind.is_repeatable());
        // The data block of a `check` takes no `for_each`.
        let is_top_level =
            |declared: &&Declaration| declared.file.body().items[declared.position].span() == declared.block.span;
        let is_usable = |declared: &&Declaration| family(declared).is_some() && !declared.file.name.is_override();
        let mut blocks = Vec::with_capacity(self.context.index.declarations.len());
        blocks.extend(declarations.filter(is_top_level).filter(is_usable));
        blocks
    }

    /// A block's own `for_each` is not dissolved unasked if it is an earlier merge, or if other
    /// code shares its keys.
    pub fn may_choose(&self, block: &Declaration<'a>) -> bool {
        let address = block.address;
        let collection = block.value("for_each").and_then(|_| self.context.index.collection(address));
        let Some(collection) = collection else { return self.context.is_candidate(block) };
        let mut moves =
            self.context.index.statements_about(address).filter(|statement| statement.block.kind == "moved");
        let is_own = collection.parent.is_none()
            && collection.local.is_none_or(|local| is_private(self.context, local, &[address]));
        self.context.is_candidate(block) && is_own && address.kind != Kind::Data && moves.next().is_none()
    }

    fn fill_groups(&self, mut waiting: Vec<&Member<'a>>, merges: &mut Vec<Merge<'a>>, findings: &mut Vec<Finding>) {
        let mut reasons = HashMap::default();
        while let [first, others @ ..] = waiting.as_slice() {
            let mut filling = Filling { members: vec![*first], merge: None, left_out: Vec::new() };
            self.admit(&mut filling, others);
            match filling.merge {
                Some(merge) => merges.push(merge),
                None => findings.extend(reasons.remove(&first.declaration.address)),
            }
            waiting = filling.left_out.iter().map(|(member, _)| *member).collect();
            for (member, reason) in filling.left_out {
                reasons.entry(member.declaration.address).or_insert(reason);
            }
        }
    }

    /// Takes in each candidate that can join, in order. Trying many at once keeps a large group fast.
    fn admit<'m>(&self, filling: &mut Filling<'m, 'a>, candidates: &[&'m Member<'a>]) {
        if candidates.is_empty() {
            return;
        }
        let members = [&filling.members, candidates].concat();
        let request = self.request(&[members[0].declaration]);
        match (self.merge(&members, &Batch::default(), &request), candidates) {
            (Ok(merge), _) => (filling.members, filling.merge) = (members, Some(merge)),
            (Err(reason), [member]) => filling.left_out.push((member, reason)),
            (Err(_), _) => {
                let (early, late) = candidates.split_at(candidates.len() / 2);
                self.admit(filling, early);
                self.admit(filling, late);
            }
        }
    }
}

struct Filling<'m, 'a> {
    members: Vec<&'m Member<'a>>,
    merge: Option<Merge<'a>>,
    left_out: Vec<(&'m Member<'a>, Finding)>,
}
