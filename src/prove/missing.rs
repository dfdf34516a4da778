//! Finds the objects that have a new address and no `moved` block.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::objects::Pair;
use super::pass::{Depth, Inputs, Pass};
use super::question::Prover;
use super::review::MissingMove;
use super::{Cause, Difference};
use crate::eval::{Instance, Value};
use crate::model::{Key, Kind, Site, Target, Way};
use crate::syntax::Readers;

/// An object that reads a renamed one is found a round later than that one.
const MAX_ROUNDS: usize = 64;
/// Among more pairs of one type, only those that are spelled alike are compared.
const MAX_COMPARISONS: usize = 2500;

/// What one set of inputs shows.
#[derive(Default)]
struct Pairing<'a> {
    /// Where each old instance belongs, and the block that is there.
    moves: BTreeMap<Target<'a>, (Target<'a>, Option<Site>)>,
    /// Old instances that equal several new ones, or the same one as another does.
    doubts: Vec<Difference>,
    /// Old instances that equal none, beside the one new instance of their type.
    hints: Vec<Difference>,
    /// The old instances at the addresses that the written moves give them, and the new ones.
    old: BTreeSet<Target<'a>>,
    new: BTreeSet<Target<'a>>,
    has_unknown_keys: bool,
}

impl<'a> Prover<'a> {
    /// Also gives the difference that each makes. From then on the moves are supposed to be written.
    pub(super) fn find_missing_moves(&self) -> (Vec<MissingMove>, Vec<Difference>) {
        let depth = self.first_depth(Readers::OpenTofu);
        let mut pairing = self.pairing(&depth, &self.any_inputs(&depth));
        if pairing.has_unknown_keys {
            self.add_known_keys(&depth, &mut pairing);
        }
        self.supposed.replace(pairing.moves.iter().map(|(from, (to, _))| (from.clone(), to.clone())).collect());
        let (mut missing, mut differences) = (Vec::new(), Vec::new());
        for (from, (to, site)) in pairing.condensed() {
            let is_inner = from.calls.first().is_some_and(|call| to.calls.first() == Some(call));
            let block = if to.calls.is_empty() { to.address } else { to.call_at(0).address };
            let (is_writable, from, to) =
                (!is_inner && !from.has_unknown_key() && !to.has_unknown_key(), from.to_string(), to.to_string());
            let cause = Cause::Recreated { candidates: vec![to.clone()], is_only_pairing: true };
            differences.push(Difference { address: from.clone(), argument: None, site, cause });
            missing.push(MissingMove { from, to, block: is_writable.then(|| block.to_string()) });
        }
        differences.append(&mut pairing.doubts);
        differences.append(&mut pairing.hints);
        (missing, differences)
    }

    /// Calls are paired whole before they are looked into, so that one move does for all in them.
    fn pairing(&self, depth: &Depth, inputs: &[Inputs<'a>; 2]) -> Pairing<'a> {
        let (mut pairing, mut depth) = (Pairing::default(), Depth { reads_files: true, ..depth.clone() });
        let (written, mut seen) = (self.supposed.borrow().len(), BTreeSet::new());
        for _ in 0..MAX_ROUNDS {
            let pass = Pass::new(self, &depth, inputs.clone());
            // A call that a written move leads into or out of is not lost as a whole.
            pass.check_history();
            let (mut entered, opened) = (pass.found.take().to_open, depth.opened.get_or_insert_default());
            if !entered.is_subset(opened) {
                opened.append(&mut entered);
                continue;
            }
            let (kept, gone, made) = pass.match_addresses();
            pairing
                .old
                .extend(pass.old.instances.iter().filter(|old| seen.insert(old.target())).map(|old| old.destination()));
            pairing.new.extend(pass.new.instances.iter().map(|new| new.target()));
            let types =
                |all: &[&Instance<'a>]| BTreeSet::from_iter(all.iter().map(|instance| instance.address().type_name));
            let shared = &types(&gone) & &types(&made);
            let mut candidates =
                gone.iter().chain(&made).filter(|instance| shared.contains(instance.address().type_name));
            pairing.has_unknown_keys = candidates.any(|instance| instance.target().has_unknown_key())
                || kept.iter().any(|(old, new)| old.collections() != new.collections());
            let mut pairs = pass.pair_opened_calls(&kept, &gone, &made);
            if pairs.is_empty() {
                (pairs, pairing.doubts) = pass.pair_equals(&gone, &made);
                pairing.hints = pass.successors(&gone, &made);
            }
            for (old, new) in &pairs {
                self.supposed.borrow_mut().push((old.destination(), new.target()));
                pairing.moves.insert(old.destination(), (new.target(), pass.site_in(&new.declaration, None)));
            }
            if pairs.is_empty() {
                // Twins are told of as the calls that they are.
                if gone.is_empty() || made.is_empty() || !pairing.doubts.is_empty() {
                    break;
                }
                gone.iter().for_each(|old| pass.open_later(&pass.old, old));
                made.iter().for_each(|new| pass.open_later(&pass.new, new));
                let (mut to_open, opened) = (pass.found.take().to_open, depth.opened.get_or_insert_default());
                if to_open.is_subset(opened) {
                    break;
                }
                opened.append(&mut to_open);
            }
        }
        self.supposed.borrow_mut().truncate(written);
        pairing
    }

    /// A `moved` block holds in every environment, so all that have the object must agree on it.
    fn add_known_keys(&self, depth: &Depth, general: &mut Pairing<'a>) {
        let (runs, is_complete) = self.runs(depth);
        let runs = runs.iter().filter(|[old, _]| old.way != Way::Test);
        let all: Vec<_> =
            runs.map(|run| self.pairing(depth, &run.each_ref().map(|side| side.frame.inputs.clone()))).collect();
        let covered: BTreeSet<_> = general.moves.keys().map(Target::block).collect();
        for (from, (to, site)) in
            all.iter().flat_map(|run| &run.moves).filter(|(from, _)| !covered.contains(&from.block()))
        {
            let agrees = |run: &Pairing<'a>| match run.moves.get(from) {
                Some((other, _)) => other == to,
                None => !run.old.contains(from) && !run.new.contains(to) && !run.has_unknown_keys,
            };
            if is_complete && all.iter().all(agrees) {
                general.moves.insert(from.clone(), (to.clone(), site.clone()));
            } else if general.doubts.iter().all(|doubt| doubt.address != from.to_string()) {
                let cause = Cause::Recreated { candidates: vec![to.to_string()], is_only_pairing: false };
                general.doubts.push(Difference {
                    address: from.to_string(),
                    argument: None,
                    site: site.clone(),
                    cause,
                });
            }
        }
        all.into_iter().for_each(|run| general.doubts.extend(run.doubts));
    }
}

impl<'a> Pass<'_, 'a> {
    /// The pairs of which each end equals the other and nothing else, and the old ones that are in doubt.
    fn pair_equals(&self, gone: &[&'a Instance<'a>], made: &[&'a Instance<'a>]) -> (Vec<Pair<'a>>, Vec<Difference>) {
        let is_crowded = gone.len().saturating_mul(made.len()) > MAX_COMPARISONS;
        let class = |instance: &Instance<'a>| -> (_, _, Option<Value>) {
            (instance.address().kind, instance.address().type_name, is_crowded.then(|| instance.arguments()))
        };
        let mut by_class = HashMap::<_, Vec<_>>::default();
        made.iter().for_each(|&new| by_class.entry(class(new)).or_default().push(new));
        let equals = |&old: &&'a Instance<'a>| -> Vec<_> {
            let alike = by_class.get(&class(old)).into_iter().flatten().copied();
            alike.filter(|new| self.are_equal(old, new)).take(if is_crowded { 2 } else { usize::MAX }).collect()
        };
        let candidates: Vec<_> = gone.iter().map(equals).collect();
        let mut claims = HashMap::<_, usize>::default();
        candidates.iter().flatten().for_each(|new| *claims.entry(new.target()).or_default() += 1);
        let (mut pairs, mut doubts) = (Vec::new(), Vec::new());
        for (&old, equals) in gone.iter().zip(candidates) {
            match equals[..] {
                [] => {}
                [new] if claims[&new.target()] == 1 => pairs.push((old, new)),
                [first, ..] => doubts.push(Difference {
                    address: old.target().to_string(),
                    argument: None,
                    site: self.site_in(&first.declaration, None),
                    cause: Cause::Recreated {
                        candidates: equals.iter().take(4).map(|new| new.target().to_string()).collect(),
                        is_only_pairing: false,
                    },
                }),
            }
        }
        (pairs, doubts)
    }

    /// Calls that are looked into, and of whose objects none has found its place.
    fn pair_opened_calls(
        &self,
        kept: &[Pair<'a>],
        gone: &[&'a Instance<'a>],
        made: &[&'a Instance<'a>],
    ) -> Vec<Pair<'a>> {
        let around = |instance: &'a Instance<'a>| std::iter::successors(instance.frame.call, |call| call.frame.call);
        let whole = |lost: &[&'a Instance<'a>], side: usize| -> Vec<_> {
            let kept = kept.iter().flat_map(|&(old, new)| around([old, new][side]));
            let mut seen: BTreeSet<_> = kept.map(|call| call.target()).collect();
            let others: BTreeSet<_> =
                [&self.new, &self.old][side].instances.iter().map(|other| other.destination()).collect();
            let outermost = lost
                .iter()
                .filter_map(|&lost| around(lost).filter(|call| !others.contains(&call.destination())).last());
            outermost.filter(|call| seen.insert(call.target())).collect()
        };
        self.pair_equals(&whole(gone, 0), &whole(made, 1)).0
    }

    fn successors(&self, gone: &[&'a Instance<'a>], made: &[&'a Instance<'a>]) -> Vec<Difference> {
        let mut by_type = BTreeMap::<_, [Vec<_>; 2]>::new();
        for (side, instance) in gone.iter().map(|old| (0, old)).chain(made.iter().map(|new| (1, new))) {
            by_type.entry(instance.address().type_name).or_default()[side].push(instance);
        }
        let only = by_type
            .values()
            .filter_map(|[old, new]| if let ([old], [new]) = (&old[..], &new[..]) { Some((old, new)) } else { None });
        let certain = only.filter(|(old, new)| old.condition().is_true() && new.condition().is_true());
        let hints = certain.filter(|(old, new)| !self.is_forgotten(&old.target()) && !self.are_equal(old, new)).map(
            |(old, new)| Difference {
                address: old.target().to_string(),
                argument: None,
                site: self.site_in(&new.declaration, None),
                cause: Cause::Succeeded { by: new.target().to_string() },
            },
        );
        hints.collect()
    }

    fn are_equal(&self, old: &'a Instance<'a>, new: &'a Instance<'a>) -> bool {
        self.compare_pair(old, new, &mut Default::default());
        self.found.take().differences.is_empty()
    }
}

impl<'a> Pairing<'a> {
    /// The moves as they are written: one for a whole call or block, where all in it go the same way.
    fn condensed(&self) -> BTreeMap<Target<'a>, (Target<'a>, Option<Site>)> {
        let mut destinations = HashMap::<_, BTreeSet<_>>::default();
        let is_stored = |old: &&Target<'a>| {
            let is_carried = (0..old.calls.len()).any(|depth| self.moves.contains_key(&old.call_at(depth)));
            !is_carried && (self.moves.contains_key(old) || old.address.kind == Kind::Resource)
        };
        for old in self.old.iter().filter(is_stored) {
            let to = self.moves.get(old).map(|(to, _)| to);
            for (whole, rest) in enclosures(old) {
                let same_way = to.and_then(|to| enclosures(to).find(|(_, other)| *other == rest));
                destinations.entry(whole).or_default().insert(same_way.map(|(whole, _)| whole));
            }
        }
        let wholes = |all: &BTreeSet<Target<'a>>| -> BTreeSet<_> {
            all.iter().flat_map(enclosures).map(|(whole, _)| whole).collect()
        };
        let (old, new) = (wholes(&self.old), wholes(&self.new));
        let shortest = |(from, (to, site)): (&Target<'a>, &(Target<'a>, Option<Site>))| {
            let whole = enclosures(from).find_map(|(whole, _)| {
                let only = destinations.get(&whole).filter(|all| all.len() == 1)?.first()?.clone()?;
                (!new.contains(&whole) && !old.contains(&only)).then_some((whole, only))
            });
            let (from, to) = whole.unwrap_or((from.clone(), to.clone()));
            (from, (to, site.clone()))
        };
        self.moves.iter().map(shortest).collect()
    }
}

/// Each call or block around an instance, outermost first, with the rest of the address.
fn enclosures<'a>(target: &Target<'a>) -> impl Iterator<Item = (Target<'a>, (Option<Key>, Option<Target<'a>>))> {
    (0..=target.calls.len()).flat_map(|depth| {
        let is_call = depth < target.calls.len();
        let part = if is_call { target.call_at(depth) } else { target.clone() };
        let inside = is_call.then(|| Target { calls: target.calls[depth + 1..].to_vec(), ..target.clone() });
        let whole = (Target { key: None, ..part.clone() }, (part.key.clone(), inside.clone()));
        let keyed = (is_call && part.key.is_some()).then_some((part, (None, inside)));
        [whole].into_iter().chain(keyed)
    })
}
