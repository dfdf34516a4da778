//! The `moved` and `removed` blocks: where they take each object, and whether an engine takes them.

use foldhash::{HashMap, HashSet};

use super::pass::{Pass, Side};
use super::question::Prover;
use super::{Assumption, Cause, Fault, move_order};
use crate::eval::{Frame, Instance, Value};
use crate::model::{Call, Key, Kind, Moves, Statement, Target};
use crate::syntax::{Block, File};

/// Those of one kind, with addresses from the root.
fn statements<'a>(
    frame: &'a Frame<'a>,
    kind: &'static str,
) -> impl Iterator<Item = (&'a Statement<'a>, Target<'a>, Option<Target<'a>>)> {
    let is_read = move |statement: &&Statement| statement.block.kind == kind && frame.reads(statement.file);
    frame.index.statements.iter().filter(is_read).filter_map(|statement| {
        let whole = |end: &Option<Target<'a>>| Some(end.clone()?.under(&frame.calls));
        Some((statement, whole(&statement.from)?, whole(&statement.to)))
    })
}

fn written_moves<'a>(side: &Side<'a>) -> impl Iterator<Item = (&'a Statement<'a>, Target<'a>, Target<'a>)> {
    side.frames
        .iter()
        .flat_map(|frame| statements(frame, "moved"))
        .filter_map(|(statement, from, to)| Some((statement, from, to?)))
}

/// Each `removed` block, with what it does to its objects.
fn removals<'a>(side: &Side<'a>) -> Vec<(Target<'a>, &'a Statement<'a>, Vec<Value>)> {
    let of_frame = |frame: &'a Frame<'a>| {
        statements(frame, "removed").map(move |(statement, from, _)| {
            let blocks = statement.block.body.blocks().filter(|block| block.kind != "lifecycle");
            let steps = blocks.map(|block| frame.block(statement.file, block));
            (from, statement, [Value::bool(forgets(statement))].into_iter().chain(steps).collect())
        })
    };
    side.frames.iter().copied().flat_map(of_frame).collect()
}

fn forgets(removal: &Statement) -> bool {
    let mut settings =
        removal.block.body.blocks_of("lifecycle").filter_map(|lifecycle| lifecycle.body.value("destroy"));
    settings.any(|destroy| destroy.keyword(removal.file.text()) == "false")
}

impl<'a> Prover<'a> {
    /// What the new code does to the addresses in a state that the old code has made.
    pub(super) fn moves(&self, new: &Side<'a>) -> Moves<'a> {
        let (mut moves, mut mentioned) = (Moves::default(), HashSet::default());
        for (from, to) in
            written_moves(new).map(|(_, from, to)| (from, to)).chain(self.supposed.borrow().iter().cloned())
        {
            mentioned.extend([&from, &to].map(|end| Target { key: None, ..end.clone() }));
            moves.add(from, to);
        }
        // Both engines move a resource to and from `[0]` unasked. Only OpenTofu does so for a call.
        for &frame in &new.frames {
            let Some(old) = self.before.index(&frame.index.module.folder) else { continue };
            for resource in
                frame.declarations().map(|declared| declared.address).filter(|address| address.kind == Kind::Resource)
            {
                let is_counted = frame.argument(resource, "count").is_some();
                if is_counted != old.argument(resource, "count").is_some()
                    && frame.argument(resource, "for_each").is_none()
                {
                    let single = Target { calls: frame.calls.clone(), address: resource, key: None };
                    let first = Target { key: Some(Key::Number(0)), ..single.clone() };
                    match is_counted {
                        _ if mentioned.contains(&single) => {}
                        true => moves.imply(single, first),
                        false => moves.imply(first, single),
                    }
                }
            }
        }
        moves
    }
}

impl<'a> Pass<'_, 'a> {
    pub fn check_history(&self) {
        let earlier: HashSet<_> = written_moves(&self.old).map(|(_, from, to)| (from, to)).collect();
        let all: Vec<_> = written_moves(&self.new).collect();
        let removed: Vec<_> = self.new.frames.iter().flat_map(|frame| statements(frame, "removed")).collect();
        self.compare_statements();
        let imports = || self.new.root().index.statements.iter().filter(|statement| statement.block.kind == "import");
        if all.is_empty() && removed.is_empty() && imports().next().is_none() {
            return;
        }
        let [old, new] = [&self.old, &self.new].map(Declared::new);
        let moves = self.old.evaluator.settings.moves.as_ref().expect("the old side follows the moves");
        let earlier_ends: HashMap<_, _> = earlier.iter().map(|(from, to)| (from, to)).collect();
        let (mut sources, mut destinations) = (HashMap::default(), HashMap::default());
        for (statement, from, to) in &all {
            let is_fresh = !earlier.contains(&(from.clone(), to.clone()));
            let report = |cause| self.report(from, None, self.site(statement.file, statement.block.header()), cause);
            let is_whole = !from.is_keyed() && !to.is_keyed();
            let clashes = |seen: Option<(&Target, bool)>, end: &Target| {
                seen.is_some_and(|(other, was_fresh)| other != end && (is_fresh || was_fresh))
            };
            if clashes(sources.insert(from, (to, is_fresh)), to)
                | clashes(destinations.insert(to, (from, is_fresh)), from)
            {
                report(Cause::Broken(Fault::AmbiguousMove));
            } else if new.has(from, is_whole) && (is_fresh || !old.has(from, is_whole)) {
                report(Cause::Broken(Fault::MovedStillExists));
            } else if is_fresh && [from, to].iter().any(|end| old.hides(end) || new.hides(end)) {
                report(Cause::Instances);
            }
            if is_fresh {
                // What a move takes away needs no look if it took that before, and it ends up in the same place.
                let is_rerouted = earlier_ends.get(from).is_some_and(|&before| {
                    before.is_keyed() == to.is_keyed() && moves.follow(before.clone()) == moves.follow(to.clone())
                });
                if !is_rerouted {
                    self.open_on_the_way(from);
                }
                self.open_on_the_way(to);
            }
        }
        let is_renamed = |inner: &Target<'a>| {
            let call = inner.call_at(0);
            all.iter().any(|(_, from, _)| from.block() == call.block()) || moves.follow(inner.clone()) != *inner
        };
        for (statement, from, _) in &removed {
            let site = || self.site(statement.file, statement.block.header());
            if new.has(from, true) && !old.has(from, true) {
                self.report(from, None, site(), Cause::Broken(Fault::MovedStillExists));
            } else if !from.calls.is_empty() && old.has_call_to(from) && !new.has_call_to(from) && is_renamed(from) {
                // It does not follow its call to a new name, and then protects nothing.
                self.report(from, None, site(), Cause::History);
            }
        }
        let ends: Vec<_> = all.iter().map(|(_, from, to)| (from, to)).collect();
        let is_fresh = |at: &usize| !earlier.contains(&(all[*at].1.clone(), all[*at].2.clone()));
        let in_cycles =
            move_order::cycles(&ends).into_iter().filter_map(|cycle| cycle.into_iter().filter(is_fresh).min());
        let blocked = move_order::blocked(moves, self.old.instances.iter().map(|old| old.target()));
        for (statement, from, _) in in_cycles.map(|at| &all[at]) {
            self.report(
                from,
                None,
                self.site(statement.file, statement.block.header()),
                Cause::Broken(Fault::CyclicMoves),
            );
        }
        for (statement, from, to) in all.iter().filter(|(_, from, _)| blocked.contains(from)) {
            let site = self.site(statement.file, statement.block.header());
            self.report(from, None, site, Cause::PlaceTaken { to: to.to_string() });
        }
        for import in imports().filter(|import| self.new.root().reads(import.file)) {
            let Some(to) = import.to.as_ref().filter(|_| import.block.body.value("for_each").is_none()) else {
                continue;
            };
            let was_lacking =
                || old.lacks(to) && self.old.root().index.statements.iter().any(|old| old.to == import.to);
            if new.lacks(to) && !was_lacking() {
                self.report(
                    to,
                    None,
                    self.site(import.file, import.block.header()),
                    Cause::Broken(Fault::DanglingImport),
                );
            }
        }
    }

    /// A state that has not been through the old blocks yet must still end up in the same place.
    fn compare_statements(&self) {
        let moves = self.old.evaluator.settings.moves.as_ref().expect("the old side follows the moves");
        let is_strict = self.prover.question.is_strict;
        let differs = |statement: &Statement, from: &Target| {
            self.report(from, None, self.site(statement.file, statement.block.header()), Cause::History);
        };
        let lose = |statement: &Statement, from: &Target| match is_strict {
            true if self.is_applied(statement.file, statement.block) => {}
            true => differs(statement, from),
            false => self.assume(Assumption::AppliedHistory),
        };
        let kept: HashSet<_> = written_moves(&self.new).map(|(_, from, to)| (from, to)).collect();
        for (statement, from, to) in written_moves(&self.old) {
            if !kept.contains(&(from.clone(), to.clone())) && moves.follow(from.clone()) != moves.follow(to) {
                lose(statement, &from);
            }
        }

        let [old, new] = [&self.old, &self.new].map(removals);
        let heirs = |from: &Target<'a>| [moves.follow(from.clone()).block(), from.block()];
        let claimed: HashSet<_> = old.iter().flat_map(|(from, ..)| heirs(from)).collect();
        let strays: HashMap<_, _> = new
            .iter()
            .filter(|(from, ..)| !claimed.contains(&from.block()))
            .map(|(from, stray, _)| (from.address, *stray))
            .collect();
        let now: HashMap<_, _> = new.iter().map(|(from, statement, way)| (from.block(), (*statement, way))).collect();
        for (from, statement, way) in &old {
            match (heirs(from).iter().find_map(|heir| now.get(heir)), strays.get(&from.address)) {
                (Some((_, kept)), _) if *kept == way => {}
                // One that is copied without the right calls before its address is not meant to be gone.
                (Some((changed, _)), _) | (None, Some(changed)) => differs(changed, from),
                (None, None) => lose(statement, from),
            }
        }

        // For a codemod, imports are compared with the tests.
        let imported = |side: &Side<'a>| {
            let imports = side.root().index.statements.iter().filter(|statement| statement.block.kind == "import");
            imports.filter(|_| !is_strict).filter_map(|import| import.to.clone())
        };
        let now: HashSet<_> = imported(&self.new).collect();
        if imported(&self.old).any(|to| !now.contains(&to) && !now.contains(&moves.follow(to))) {
            self.assume(Assumption::AppliedHistory);
        }
    }

    /// Whether a `removed` block keeps the object, or a call around it, from being destroyed.
    pub fn is_forgotten(&self, target: &Target<'a>) -> bool {
        let mut removed =
            self.new.frames.iter().filter(|_| !self.has_enough()).flat_map(|frame| statements(frame, "removed"));
        removed.any(|(statement, from, _)| {
            let mut around = (0..target.calls.len()).map(|depth| target.call_at(depth)).chain([target.clone()]);
            forgets(statement) && around.any(|part| part.block() == from.block())
        })
    }

    /// For a block of the old code.
    pub fn is_applied(&self, file: &File, block: &Block) -> bool {
        let path = self.prover.before.locate(file.name.as_str().as_ref());
        path.parent().is_some_and(|folder| self.prover.question.exceptions.is_applied(folder, &file.name, block.span))
    }

    /// A move into or out of a call that is not looked into cannot be followed.
    fn open_on_the_way(&self, end: &Target<'a>) {
        for side in [&self.old, &self.new].into_iter().filter(|_| !end.calls.is_empty()) {
            let is_on_the_way = |call: &&&Instance<'a>| {
                let depth = call.frame.calls.len();
                call.address().kind == Kind::Module
                    && !call.is_opened()
                    && end.calls.get(depth).is_some_and(|step| step.name == call.address().name)
                    && call.frame.calls.iter().zip(&end.calls).all(|(ours, theirs)| ours.name == theirs.name)
            };
            if let Some(call) = side.instances.iter().find(is_on_the_way) {
                self.found
                    .borrow_mut()
                    .to_open
                    .extend(side.evaluator.model.called_folder(call.frame.index, &call.call()));
                self.report(end, None, self.site_in(&call.declaration, None), Cause::Instances);
            }
        }
    }
}

/// The addresses that one side has.
struct Declared<'a> {
    instances: HashSet<Target<'a>>,
    frames: HashMap<&'a [Call<'a>], &'a Frame<'a>>,
    /// The calls that are not looked into.
    closed: HashSet<Target<'a>>,
}

impl<'a> Declared<'a> {
    fn new(side: &Side<'a>) -> Self {
        let is_closed = |call: &&&Instance| call.address().kind == Kind::Module && !call.is_opened();
        Declared {
            instances: side.instances.iter().map(|instance| instance.target()).collect(),
            frames: side.frames.iter().map(|&frame| (&frame.calls[..], frame)).collect(),
            closed: side.instances.iter().filter(is_closed).map(|call| call.target()).collect(),
        }
    }

    fn has(&self, target: &Target<'a>, is_whole: bool) -> bool {
        target.address.kind.has_state()
            && if is_whole { self.has_block(target) } else { self.instances.contains(target) }
    }

    fn has_block(&self, Target { calls, address, key }: &Target<'a>) -> bool {
        key.is_none() && self.frames.get(&calls[..]).is_some_and(|frame| frame.declaration(*address).is_some())
    }

    /// Whether the address names a key of a block whose keys are not known.
    fn hides(&self, target: &Target<'a>) -> bool {
        let calls = (0..target.calls.len()).map(|depth| target.call_at(depth));
        calls.chain([target.clone()]).any(|part| {
            part.key.as_ref().is_some_and(|key| *key != Key::Any)
                && self.instances.contains(&Target { key: Some(Key::Any), ..part })
        })
    }

    /// Whether there is surely no such instance.
    fn lacks(&self, target: &Target<'a>) -> bool {
        let is_in_closed_call = (0..target.calls.len()).any(|depth| self.closed.contains(&target.call_at(depth)));
        !(self.instances.contains(target) || target.has_unknown_key() || self.hides(target) || is_in_closed_call)
    }

    fn has_call_to(&self, target: &Target<'a>) -> bool {
        self.has_block(&Target { key: None, ..target.call_at(0) })
    }
}
