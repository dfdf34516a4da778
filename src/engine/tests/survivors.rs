//! Has a real engine judge the mutants that the prover accepts.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use similar::TextDiff;

use super::mutants::Mistake;
use crate::harness::{self, Engine, Fixture};

/// The texts that differ from a fixture's own, by their paths in it. `None` for a deleted file.
pub(super) type Texts = BTreeMap<PathBuf, Option<Arc<str>>>;

/// A right answer, and those of its mutants that the prover has accepted.
pub(super) struct Round {
    pub before: Texts,
    pub right: Texts,
    pub survivors: Vec<(Mistake, PathBuf, String)>,
}

/// Whether `unjudged.txt` says why no engine can judge such mutants of the fixture.
pub(super) fn is_unjudged(fixture: &Fixture, mistake: Mistake) -> bool {
    let mut entries = include_str!("unjudged.txt").lines().filter_map(|line| line.split_once(": "));
    entries.any(|(start, kinds)| fixture.name.starts_with(start) && kinds.contains(&format!("{mistake:?}")))
}

impl Round {
    /// Describes each survivor that no real plan shows to be harmless.
    pub fn holes(&self, fixture: &Fixture) -> Vec<String> {
        let engine = self.applied(fixture);
        let graph = |engine: &Engine| harness::output(&mut engine.command("graph")).stdout;
        let hole = |(mistake, path, text): &(Mistake, PathBuf, String)| {
            let harm = match engine.as_ref().filter(|_| *mistake != Mistake::DroppedLifecycle) {
                Some(engine) => {
                    write(engine, &self.right);
                    let order = (*mistake == Mistake::DroppedDependency).then(|| graph(engine));
                    engine.sandbox.write(path.to_str().unwrap(), text);
                    let is_reordered = order.is_some_and(|order| order != graph(engine));
                    is_reordered.then(|| "the graph differs".to_owned()).or_else(|| planned(engine))?
                }
                None => "no plan can clear it".to_owned(),
            };
            let diff = TextDiff::from_lines(self.right[path].as_deref().unwrap_or_default(), text);
            Some(format!("{}: {mistake:?}: {harm}\n{}", fixture.name, diff.unified_diff().context_radius(1)))
        };
        self.survivors.iter().filter_map(hole).collect()
    }

    /// An engine with the state that the right answer keeps, if the fixture can be applied.
    fn applied(&self, fixture: &Fixture) -> Option<Engine> {
        let program =
            harness::ENGINES.into_iter().find(|engine| fixture.values("engine").all(|only| only == *engine))?;
        let (engine, plan) = (Engine { program, sandbox: fixture.sandbox() }, fixture.values("plan").next());
        let succeeds = |arguments| harness::output(&mut engine.command(arguments)).exit == 0;
        let prepare = |texts| {
            write(&engine, texts);
            let code = String::from_iter(engine.sandbox.tree().values().map(|text| String::from_utf8_lossy(text)));
            (plan.is_some() || is_self_contained(&code)) && (!code.contains(" source") || succeeds("get"))
        };
        // What a repair mends cannot be applied before it.
        let start = if plan.is_some_and(|plan| plan != "moves") { &self.right } else { &self.before };
        (prepare(start) && succeeds("apply -auto-approve -input=false") && prepare(&self.right)).then_some(engine)
    }
}

/// Whether applying the code needs no provider and no network, and runs no command.
fn is_self_contained(code: &str) -> bool {
    let is_local = |rest: &str| rest.trim_start_matches([' ', '=', ':', '"']).starts_with('.');
    ["provisioner", "backend", "terraform_remote_state"].iter().all(|word| !code.contains(word))
        && code.split("\nresource ").skip(1).all(|rest| rest.starts_with("\"terraform_data"))
        && code.split(" source").skip(1).all(is_local)
}

fn write(engine: &Engine, texts: &Texts) {
    for (path, text) in texts {
        engine.sandbox.write(path.to_str().unwrap(), text.as_deref().unwrap_or_default());
    }
}

/// The first error of a plan, or the first thing that it does besides moving.
fn planned(engine: &Engine) -> Option<String> {
    let log = harness::output(&mut engine.command("plan -json -input=false")).stdout;
    let mut events = log.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let acts =
        |change: &serde_json::Value| change["action"].as_str().is_some_and(|action| !matches!(action, "noop" | "move"));
    let harm = events.find(|event| {
        let mut outputs = event["outputs"].as_object().into_iter().flat_map(|outputs| outputs.values());
        event["@level"] == "error" || acts(&event["change"]) || outputs.any(acts)
    });
    assert!(harm.is_some() || log.contains("change_summary"), "no plan was made: {log}");
    Some(harm?["@message"].to_string())
}
