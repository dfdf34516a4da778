//! Runs Terraform or OpenTofu in a sandbox.

use std::process::Command;

use serde_json::Value;

use super::{Sandbox, output};

pub const ENGINES: [&str; 2] = ["terraform", "tofu"];

pub struct Engine {
    pub program: &'static str,
    pub sandbox: Sandbox,
}

impl Engine {
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.sandbox.command(self.program);
        command.args(arguments.split(' ')).env("TF_CLI_ARGS", "-no-color");
        command
    }

    pub fn run(&self, arguments: &str) -> String {
        let output = output(&mut self.command(arguments));
        assert_eq!(output.exit, 0, "{} {arguments}:\n{}{}", self.program, output.stdout, output.stderr);
        output.stdout
    }

    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(arguments)).unwrap()
    }

    pub fn is_formatted(&self) -> bool {
        output(self.sandbox.command(self.program).args(["fmt", "-check", "-recursive"])).exit == 0
    }

    /// Everything but moves that a plan would do.
    pub fn pending_changes(&self) -> Vec<String> {
        self.run("plan -out=test.tfplan");
        let plan = self.json("show -json test.tfplan");
        let resources = plan["resource_changes"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|change| (change["address"].to_string(), &change["change"]));
        let outputs =
            plan["output_changes"].as_object().into_iter().flatten().map(|(name, change)| (name.clone(), change));
        let pending = resources.chain(outputs).filter(|(_, change)| change["actions"] != serde_json::json!(["no-op"]));
        pending.map(|(name, change)| format!("{name}: {}", change["actions"])).collect()
    }
}
