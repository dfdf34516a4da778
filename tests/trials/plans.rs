//! Lets real engines judge the fixtures that have a `plan:` line.
//!
//! - `plan: moves`: applied before the rewrite, the module plans nothing but moves after it, and
//!   it also plans on an empty state.
//! - `plan: outputs JSON`: after the rewrite it applies and has these outputs.

use crate::harness;
use crate::harness::{Fixture, Sandbox};
use libtest_mimic::{Completion, Trial};
use serde_json::Value;

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for engine in ["terraform", "tofu"] {
        let is_installed = Sandbox::new().command(engine).arg("version").output().is_ok();
        let is_meant =
            |fixture: &Fixture| fixture.values("plan").count() > 0 && fixture.values("engine").all(|it| it == engine);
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

struct Engine {
    program: &'static str,
    sandbox: Sandbox,
}

impl Engine {
    fn run(&self, arguments: &str) -> String {
        let output = harness::output(
            self.sandbox.command(self.program).args(arguments.split(' ')).env("TF_CLI_ARGS", "-no-color"),
        );
        assert_eq!(output.exit, 0, "{} {arguments}:\n{}{}", self.program, output.stdout, output.stderr);
        output.stdout
    }

    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(arguments)).unwrap()
    }

    fn is_formatted(&self) -> bool {
        harness::output(self.sandbox.command(self.program).args(["fmt", "-check", "-recursive"])).exit == 0
    }

    /// Everything but moves that a plan would do.
    fn pending_changes(&self) -> Vec<String> {
        self.run("plan -out=test.tfplan");
        let plan = self.json("show -json test.tfplan");
        let resources = plan["resource_changes"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|it| (it["address"].to_string(), &it["change"]));
        let outputs =
            plan["output_changes"].as_object().into_iter().flatten().map(|(name, change)| (name.clone(), change));
        let pending = resources.chain(outputs).filter(|(_, change)| change["actions"] != serde_json::json!(["no-op"]));
        pending.map(|(name, change)| format!("{name}: {}", change["actions"])).collect()
    }
}
