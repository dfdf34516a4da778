//! Follows the walk-throughs about variables, on their fixtures.

use crate::harness;
use crate::harness::{Fixture, Sandbox};

/// The page's HCL is in the fixture, and each command prints the lines shown below it. Only a
/// command that is shown with an error may fail.
fn follow(page: &str, fixture: &str) -> Sandbox {
    let page = std::fs::read_to_string(harness::project().join("docs/stories").join(page)).unwrap();
    let sandbox = Fixture::named(fixture).sandbox();
    let files: String = sandbox.tree().into_values().map(|bytes| String::from_utf8(bytes).unwrap()).collect();
    for (language, code) in page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        assert!(language != "hcl" || files.contains(code), "the fixture lacks:\n{code}");
        for step in code.split("$ tf-mod ").skip(1) {
            let (command, shown) = step.split_once('\n').unwrap();
            let output = sandbox.run(command);
            let printed = output.stdout + &output.stderr;
            assert_eq!(output.exit, i32::from(shown.starts_with("error")), "{command}:\n{printed}");
            for line in shown.lines() {
                assert!(printed.lines().any(|shown| shown == line), "{command} does not print {line}:\n{printed}");
            }
        }
    }
    sandbox
}

#[test]
fn a_variable_chooses_a_resource() {
    let sandbox = follow("select-by-var.md", "select-by-var/story");
    assert_eq!(sandbox.read("terraform.tfvars"), "image = \"windows2\"\n");
}

#[test]
fn a_map_comes_from_the_environment() {
    let sandbox = follow("map-from-environment.md", "type-variables/story");
    let stored: serde_json::Value = serde_json::from_str(&sandbox.read("terraform.tfvars.json")).unwrap();
    assert_eq!(stored, serde_json::json!({ "taglist": { "Epic": "OPS-56", "Owner": "platform" } }));
}

#[test]
fn a_secret_is_written_on_request_and_never_printed() {
    let mut sandbox = Sandbox::with(&[("main.tf", "variable \"token\" {\n  sensitive = true\n}\n")]);
    sandbox.variables.push(("TF_VAR_token".to_owned(), "hunter2".to_owned()));
    let output = sandbox.run("env-to-tfvars --include-sensitive --format json");
    assert_eq!(sandbox.read("terraform.tfvars.json"), "{\n  \"token\": \"hunter2\"\n}\n");
    assert!(output.stdout.contains("sensitive-value") && !(output.stdout + &output.stderr).contains("hunter2"));
}
