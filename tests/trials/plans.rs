//! Lets real engines judge the fixtures that have a `plan:` line.
//!
//! - `plan: moves`: applied before the rewrite, the module plans nothing but moves after it, and
//!   it also plans on an empty state.
//! - `plan: outputs JSON`: after the rewrite it applies and has these outputs.

use crate::harness::{ENGINES, Engine, Fixture, Sandbox};
use libtest_mimic::{Completion, Trial};
use serde_json::Value;

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for engine in ENGINES {
        let is_installed = Sandbox::new().command(engine).arg("version").output().is_ok();
        let is_meant = |fixture: &Fixture| {
            fixture.values("plan").count() > 0 && fixture.values("engine").all(|wanted| wanted == engine)
        };
        for fixture in Fixture::all().into_iter().filter(is_meant) {
            trials.push(Trial::ignorable_test(format!("{engine}::{}", fixture.name), move || {
                if !is_installed {
                    return Ok(Completion::ignored_with(format!("{engine} is not on PATH")));
                }
                check(&fixture, &Engine { program: engine, sandbox: fixture.sandbox() });
                Ok(Completion::Completed)
            }));
        }
    }
    trials
}

fn check(fixture: &Fixture, engine: &Engine) {
    let outputs = fixture.values("plan").find_map(|plan| plan.strip_prefix("outputs "));
    let was_formatted = engine.is_formatted();
    if outputs.is_none() {
        engine.run("init");
        engine.run("apply -auto-approve");
    }
    let rewrite = engine.sandbox.tf_mod(&fixture.arguments());
    assert!(rewrite.exit == 0 && !rewrite.stdout.is_empty(), "{}", rewrite.stderr);
    assert!(engine.is_formatted() || !was_formatted, "the files are no longer formatted");
    engine.run("init");
    match outputs {
        Some(wanted) => {
            engine.run("apply -auto-approve");
            let outputs = engine.json("output -json");
            let values =
                outputs.as_object().unwrap().iter().map(|(name, output)| (name.clone(), output["value"].clone()));
            assert_eq!(Value::from_iter(values), serde_json::from_str::<Value>(wanted).unwrap());
        }
        None => {
            assert_eq!(engine.pending_changes(), Vec::<String>::new());
            std::fs::remove_file(engine.sandbox.path().join("terraform.tfstate")).unwrap();
            engine.run("plan");
        }
    }
    if engine.sandbox.tree().keys().any(|path| path.ends_with(".tftest.hcl")) {
        engine.run("test");
    }
}
