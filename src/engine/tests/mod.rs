//! Tests that the prover says no. Mistakes are planted in the right answer of every fixture, and
//! each must be rejected, or else leave a real plan as the right answer has it.

mod mutants;
mod survivors;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;

use super::judge::{Judge, World};
use super::{Step, discover};
use crate::edit::{Applied, Context, Environment, Rewrite, Summary};
use crate::eval::{Evaluator, Settings};
use crate::harness::{self, Fixture};
use crate::model::{Neighbours, Shell};
use crate::syntax::FileName;
use crate::text::{Edit, Span};
use crate::workspace::{Disk, Workspace, paths};
use mutants::Mistake;
use survivors::{Round, Texts, is_unjudged};

/// How many mistakes of one kind are planted in one rewrite.
const SAMPLE: usize = 40;

struct Campaign {
    random: Rng,
    rejected: BTreeMap<Mistake, usize>,
    rounds: Vec<Round>,
}

#[test]
#[ignore = "needs terraform and tofu on PATH"]
fn every_mutant_is_rejected_or_harmless() {
    let mut campaign = Campaign { random: Rng::with_seed(harness::seed()), rejected: BTreeMap::new(), rounds: vec![] };
    let (mut planned, mut unjudged, mut holes) = (0, 0, Vec::new());
    for fixture in Fixture::all() {
        stacker::grow(16 << 20, || campaign.mutate_fixture(&fixture));
        for mut round in campaign.rounds.drain(..) {
            unjudged += round.survivors.extract_if(.., |(mistake, ..)| is_unjudged(&fixture, *mistake)).count();
            planned += round.survivors.len();
            if !round.survivors.is_empty() {
                holes.extend(round.holes(&fixture));
            }
        }
    }
    println!("rejected: {:?}; planned: {planned}; unjudged: {unjudged}", campaign.rejected);
    assert!(holes.is_empty(), "the prover accepts {} wrong rewrites:\n{}", holes.len(), holes.join("\n"));
    assert!(campaign.rejected.len() == 7 && campaign.rejected.values().all(|count| *count >= 10));
    assert!(unjudged * 10 < campaign.rejected.values().sum(), "too many mutants go unjudged");
}

impl Campaign {
    fn mutate_fixture(&mut self, fixture: &Fixture) {
        let sandbox = fixture.sandbox();
        let root = paths::real(sandbox.path());
        let shell = Shell::new(sandbox.variables.iter().map(|(name, value)| (name.into(), value.into())));
        let Some((step, paths)) = crate::cli::step_of(fixture.arguments(), shell) else { return };
        let workspace = Workspace::new(Disk, [root.clone()]);
        for target in discover::modules(&paths, &root).targets {
            let world = World::at(&workspace, &Arc::new(Neighbours::new(&workspace)), &target.folder);
            let mut round = world.ok().map(|world| (world, Texts::new()));
            while let Some((world, texts)) = round {
                round = self.mutate_round(&step, &root, &world, &texts);
            }
        }
    }

    /// Gives the right answer, if the round has one.
    fn mutate_round(&mut self, step: &Step, root: &Path, world: &World, before: &Texts) -> Option<(World, Texts)> {
        let model = world.model(&step.shell);
        let (evaluator, never) = (Evaluator::new(&model, Settings::default()), &|_: &FileName| false);
        let environment = Environment {
            rewritten: Default::default(),
            is_named: &|_| true,
            path: ".".to_owned(),
            chosen: None,
            only: &step.only,
            refused: BTreeSet::new(),
            namings: Default::default(),
            fruitless: Default::default(),
            forms: Default::default(),
            wants_hint: false,
            allows_unsafe: step.allows_unsafe,
            excludes: never,
            shares: never,
        };
        super::request::lacking(step, world.module()).is_none().then_some(())?;
        let plan = step.codemod.plan(&Context::new(&evaluator, &environment));
        let judge = Judge { world, model: &model, may_assume_values: step.codemod.may_assume_values() };
        let (applied, after) = judge.sift(&[plan.rewrites.first()?]).ok()?;
        assert!(judge.sift(&[&replayed(&applied, None)]).is_ok(), "the right answer is accepted as a mutant would be");

        let path_of = |name: &FileName| model.locate(name.as_str().as_ref()).strip_prefix(root).unwrap().to_owned();
        let (mut right, mut mutants, mut survivors) = (before.clone(), Vec::new(), Vec::new());
        for (name, [old, new]) in &applied.files {
            right.insert(path_of(name), new.as_ref().map(|file| file.source.clone()));
            let found = new.iter().flat_map(|new| mutants::of(old.as_ref(), new));
            // One file of several is left as it was.
            let missed = old
                .iter()
                .filter(|_| applied.files.len() > 1)
                .map(|old| (Mistake::MissedReference, old.source.to_string()));
            mutants.extend(found.chain(missed).map(|(mistake, text)| (mistake, name, text)));
        }
        self.random.shuffle(&mut mutants);
        mutants.sort_by_key(|(mistake, ..)| *mistake);
        for (mistake, name, text) in
            mutants.chunk_by(|left, right| left.0 == right.0).flat_map(|kind| kind.iter().take(SAMPLE))
        {
            match judge.sift(&[&replayed(&applied, Some((name, text)))]) {
                Err(_) => *self.rejected.entry(*mistake).or_default() += 1,
                Ok(_) => survivors.push((*mistake, path_of(name), text.clone())),
            }
        }
        self.rounds.push(Round { before: before.clone(), right: right.clone(), survivors });
        Some((after, right))
    }
}

/// A rewrite that declares what the applied one did, and writes the same files but for the mutant.
fn replayed(applied: &Applied, mutant: Option<(&FileName, &str)>) -> Rewrite {
    let stored_edits = applied.files.iter().map(|(name, states)| {
        let [old, new] = states.each_ref().map(|file| file.as_ref().map_or("", |file| &file.source));
        let text = mutant.filter(|(mutated, _)| *mutated == name).map_or(new, |(_, text)| text);
        (name.clone(), Edit::new(Span::new(0, old.len()), text))
    });
    Rewrite {
        stored_edits: stored_edits.collect(),
        exceptions: applied.rewrites[0].exceptions.clone(),
        ..Rewrite::new(applied.rewrites[0].origin.clone(), Summary::default())
    }
}
