//! Finds the groups that nobody named.

use std::collections::{HashMap, HashSet};

use super::group::Planner;
use super::member::Member;
use super::render::Merge;
use super::{NAME, taste};
use crate::edit::{Code, Finding, command, is_private};
use crate::model::{Address, Declaration, Kind};
use crate::syntax::{Block, File, Module};

/// What siblings have in common: the keyword, and the type or the module's source.
pub(super) type Family<'a> = (&'a str, &'a str);

pub(super) fn family<'a>(block: &Declaration<'a>) -> Option<Family<'a>> {
    family_of(block.file, block.block)
}

fn family_of<'a>(file: &'a File, block: &'a Block) -> Option<Family<'a>> {
    match block.kind.as_str() {
        "resource" | "data" => Some((&block.kind, block.label(0)?)),
        "module" => Some((&block.kind, block.body.value("source")?.keyword(file.text()))),
        _ => None,
    }
}

pub(super) fn has_siblings(module: &Module) -> bool {
    let mut seen = HashSet::new();
    module.blocks().filter_map(|(file, block)| family_of(file, block)).any(|family| !seen.insert(family))
}

pub(super) fn has_neighbours(module: &Module) -> bool {
    module.files().any(|file| {
        let families: Vec<_> = file.body.blocks().map(|block| family_of(file, block)).collect();
        families.windows(2).any(|pair| pair[0].is_some() && pair[0] == pair[1])
    })
}

impl<'a> Planner<'_, 'a> {
    /// Merges the runs that are worth it, and suggests the others that are safe.
    pub fn runs(&self, findings: &mut Vec<Finding>) -> Vec<Merge<'a>> {
        let blocks = self.blocks();
        let is_next = |above: &Declaration, below: &Declaration| {
            std::ptr::eq(above.file, below.file)
                && above.position + 1 == below.position
                && family(above) == family(below)
        };
        let runs = blocks
            .chunk_by(is_next)
            .filter(|run| run.len() > 1)
            .map(|run| run.iter().filter(|it| self.may_choose(it)).collect::<Vec<_>>());
        let (hopeful, others): (Vec<_>, Vec<_>) =
            runs.filter(|run| run.len() > 1).partition(|run| taste::may_be_welcome(run));
        let (mut merges, mut said) = (Vec::new(), Vec::new());
        for (position, run) in hopeful.iter().chain(&others).enumerate() {
            // Only the findings of the last round count, so the others can wait for it.
            if position == hopeful.len() && !merges.is_empty() {
                break;
            }
            let members: Result<Vec<_>, _> = run.iter().map(|block| Member::new(self.context, block, &[])).collect();
            match members.and_then(|members| self.merge(&members.iter().collect::<Vec<_>>())) {
                Ok(merge) if merge.is_sketch => said.push((run[0], self.suggest(run[0], &merge))),
                Ok(merge) => merges.push(merge),
                Err(declined) => said.push((run[0], declined)),
            }
        }
        said.sort_by_key(|(first, _)| (&first.file.name, first.position));
        findings.extend(said.into_iter().map(|(_, finding)| finding));
        merges
    }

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
                (member.is_keyed(), member.settings.iter().map(|it| it.value.clone()).collect::<Vec<_>>())
            });
            for (position, members) in alike.iter().enumerate() {
                match (members.as_slice(), &alike[usize::from(position == 0).min(alike.len() - 1)]) {
                    ([alone], others) if alone.is_keyed() == others[0].is_keyed() => {
                        findings.extend(super::settings::compare(others[0], alone).err())
                    }
                    _ => self.fill_groups(members.clone(), &mut merges, findings),
                }
            }
        }
        merges
    }

    fn blocks(&self) -> Vec<Declaration<'a>> {
        let declarations = self.context.index.declarations.iter().filter(|it| it.address.kind.is_repeatable());
        // The data block of a `check` takes no `for_each`.
        let is_top_level = |it: &&Declaration| it.file.body.items[it.position].span() == it.block.span;
        declarations
            .filter(is_top_level)
            .filter(|it| family(it).is_some() && !it.file.name.is_override())
            .copied()
            .collect()
    }

    /// A block's own `for_each` is not dissolved unasked if it is an earlier merge, or if other
    /// code shares its keys.
    fn may_choose(&self, block: &Declaration<'a>) -> bool {
        let address = block.address;
        let Some(collection) = self.context.index.collection(address) else { return self.context.is_candidate(block) };
        let mut moves = self.context.index.statements_about(address).filter(|it| it.block.kind == "moved");
        let is_own = collection.parent.is_none()
            && collection.local.is_none_or(|local| is_private(self.context, local, &[address]));
        self.context.is_candidate(block) && is_own && address.kind != Kind::Data && moves.next().is_none()
    }

    fn fill_groups(&self, mut waiting: Vec<&Member<'a>>, merges: &mut Vec<Merge<'a>>, findings: &mut Vec<Finding>) {
        let mut reasons = HashMap::new();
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
        match (self.merge(&members), candidates) {
            (Ok(merge), _) => (filling.members, filling.merge) = (members, Some(merge)),
            (Err(reason), [member]) => filling.left_out.push((member, reason)),
            (Err(_), _) => {
                let (early, late) = candidates.split_at(candidates.len() / 2);
                self.admit(filling, early);
                self.admit(filling, late);
            }
        }
    }

    fn suggest(&self, first: &Declaration, merge: &Merge) -> Finding {
        let summary = &merge.rewrite.summary;
        let message = format!(
            "{} blocks could become {}, {} -> {} lines",
            summary.blocks.0, summary.subject, summary.lines.0, summary.lines.1
        );
        let members = self.glob(&merge.members).unwrap_or_else(|| summary.chosen.join(","));
        let mut arguments = vec![NAME, &self.context.environment.path, "--members", &members];
        arguments.extend(self.options.short_keys.then_some("--short-keys"));
        arguments.extend(self.options.moved_file.iter().flat_map(|file| ["--moved-file", file.as_str()]));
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
        let earlier = index.statements.iter().filter_map(|it| it.from.as_ref()?.local());
        let matches = index
            .declarations
            .iter()
            .map(|it| it.address)
            .chain(earlier)
            .filter(|it| it.type_name == members[0].type_name && it.to_string().starts_with(&start));
        (matches.count() == members.len()).then(|| format!("{start}*"))
    }
}

struct Filling<'m, 'a> {
    members: Vec<&'m Member<'a>>,
    merge: Option<Merge<'a>>,
    left_out: Vec<(&'m Member<'a>, Finding)>,
}

/// Groups items by a key, keeping the order in which keys and items first appear.
pub(super) fn grouped<T, K: Eq + std::hash::Hash>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let (mut groups, mut positions) = (Vec::<Vec<T>>::new(), HashMap::new());
    for item in items {
        let position = *positions.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(item);
    }
    groups
}
