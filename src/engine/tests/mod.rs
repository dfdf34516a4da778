//! Tests that the prover says no. Mistakes are planted in the right answer of every fixture, and
//! each must be rejected, or else leave a real plan as the right answer has it.

mod mutants;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fastrand::Rng;
use similar::TextDiff;

use super::judge::{Judge, World};
use super::{Step, discover};
use crate::edit::{Applied, Context, Environment, Rewrite, Summary};
use crate::eval::{Evaluator, Settings};
use crate::harness::{self, Engine, Fixture};
use crate::model::{Model, Neighbours, Shell};
use crate::syntax::FileName;
use crate::text::{Edit, Span};
use crate::workspace::{Disk, Workspace, paths};
use mutants::Mistake;

/// How many mistakes of one kind are planted in one rewrite.
const SAMPLE: usize = 40;

/// The texts that differ from a fixture's own, by their paths in it. `None` for a deleted file.
type Texts = BTreeMap<PathBuf, Option<Arc<str>>>;

/// A mutant that the prover has accepted.
struct Survivor {
    mistake: Mistake,
    before: Texts,
    right: Texts,
    path: PathBuf,
    text: String,
}

struct Campaign {
    random: Rng,
    rejected: BTreeMap<Mistake, usize>,
    survivors: Vec<Survivor>,
}

#[test]
#[ignore = "needs terraform and tofu on PATH"]
fn every_mutant_is_rejected_or_harmless() {
    let mut campaign =
        Campaign { random: Rng::with_seed(harness::seed()), rejected: BTreeMap::new(), survivors: vec![] };
    let (mut harmless, mut holes) = (0, Vec::new());
    for fixture in Fixture::all() {
        campaign.mutate_fixture(&fixture);
        for survivor in campaign.survivors.drain(..) {
            match survivor.harm(&fixture) {
                Some(harm) => {
                    holes.push(format!("{}: {:?}: {harm}\n{}", fixture.name, survivor.mistake, survivor.diff()))
                }
                None => harmless += 1,
            }
        }
    }
    println!("rejected: {:?}; harmless: {harmless}", campaign.rejected);
    assert!(holes.is_empty(), "the prover accepts {} wrong rewrites:\n{}", holes.len(), holes.join("\n"));
    assert!(campaign.rejected.len() == 6 && campaign.rejected.values().all(|count| *count >= 10));
}

impl Campaign {
    fn mutate_fixture(&mut self, fixture: &Fixture) {
        let sandbox = fixture.sandbox();
        let root = paths::real(sandbox.path());
        let shell = Shell::new(sandbox.variables.iter().map(|(name, value)| (name.into(), value.into())));
        let Some((step, paths)) = crate::cli::step_of(fixture.arguments(), shell) else { return };
        let workspace = Workspace::new(Disk, [root.clone()]);
        for target in discover::targets(&paths, &root, &mut Vec::new()) {
            let world = World::at(&workspace, &Arc::new(Neighbours::new(&workspace)), &target.folder);
            let mut round = world.ok().map(|world| (world, Texts::new()));
            while let Some((world, texts)) = round {
                round = self.mutate_round(&step, &root, &world, &texts);
            }
        }
    }

    /// Gives the right answer, if the round has one.
    fn mutate_round(&mut self, step: &Step, root: &Path, world: &World, before: &Texts) -> Option<(World, Texts)> {
        let model = Model::new(&world.workspace, &world.neighbours, &step.shell, &world.module);
        let (evaluator, never) = (Evaluator::new(&model, Settings::default()), &|_: &FileName| false);
        let environment = Environment {
            path: ".".to_owned(),
            chosen: None,
            only: &step.only,
            refused: BTreeSet::new(),
            allows_unsafe: step.allows_unsafe,
            excludes: never,
            shares: never,
        };
        super::request::lacking(step, &world.module).is_none().then_some(())?;
        let plan = step.codemod.plan(&Context::new(&evaluator, &environment));
        let judge = Judge { world, model: &model, may_assume_values: step.codemod.may_assume_values() };
        let (applied, after) = judge.sift(&[plan.rewrites.first()?]).ok()?;
        assert!(judge.sift(&[&replayed(&applied, None)]).is_ok(), "the right answer is accepted as a mutant would be");

        let path_of = |name: &FileName| model.locate(name.as_str().as_ref()).strip_prefix(root).unwrap().to_owned();
        let (mut right, mut mutants) = (before.clone(), Vec::new());
        for (name, [old, new]) in &applied.files {
            right.insert(path_of(name), new.as_ref().map(|file| file.source.clone()));
            let found = new.iter().flat_map(|new| mutants::of(old.as_ref(), new));
            mutants.extend(found.map(|(mistake, text)| (mistake, name, text)));
        }
        self.random.shuffle(&mut mutants);
        mutants.sort_by_key(|(mistake, ..)| *mistake);
        for (mistake, name, text) in
            mutants.chunk_by(|left, right| left.0 == right.0).flat_map(|kind| kind.iter().take(SAMPLE))
        {
            match judge.sift(&[&replayed(&applied, Some((name, text)))]) {
                Err(_) => *self.rejected.entry(*mistake).or_default() += 1,
                Ok(_) => self.survivors.push(Survivor {
                    mistake: *mistake,
                    before: before.clone(),
                    right: right.clone(),
                    path: path_of(name),
                    text: text.clone(),
                }),
            }
        }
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
        edits: Vec::new(),
        stored_edits: stored_edits.collect(),
        exceptions: applied.rewrites[0].exceptions.clone(),
        origin: applied.rewrites[0].origin.clone(),
        summary: Summary::default(),
        findings: Vec::new(),
    }
}

impl Survivor {
    /// `None` if a real plan shows that it does none.
    fn harm(&self, fixture: &Fixture) -> Option<String> {
        if self.mistake == Mistake::DroppedLifecycle || fixture.values("plan").next().is_none() {
            return Some("no plan can clear it".to_owned());
        }
        let program =
            harness::ENGINES.into_iter().find(|engine| fixture.values("engine").all(|only| only == *engine))?;
        let engine = Engine { program, sandbox: fixture.sandbox() };
        let write = |texts: &Texts| {
            for (path, text) in texts {
                engine.sandbox.write(path.to_str().unwrap(), text.as_deref().unwrap_or_default());
            }
        };
        // What a repair mends cannot be applied before it.
        write(if fixture.values("plan").eq(["moves"]) { &self.before } else { &self.right });
        engine.run("get");
        engine.run("apply -auto-approve");
        write(&self.right);
        engine.sandbox.write(self.path.to_str().unwrap(), &self.text);
        engine.run("get");
        let planned = harness::output(&mut engine.command("plan"));
        if planned.exit != 0 {
            return Some(planned.stderr);
        }
        Some(engine.pending_changes().join(", ")).filter(|changes| !changes.is_empty())
    }

    fn diff(&self) -> String {
        let right = self.right[&self.path].as_deref().unwrap_or_default();
        TextDiff::from_lines(right, &self.text).unified_diff().context_radius(1).to_string()
    }
}
