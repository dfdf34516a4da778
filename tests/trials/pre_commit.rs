//! The hooks of `.pre-commit-hooks.yaml`, run by the real `pre-commit`.

use crate::checkout;
use crate::harness;
use std::path::Path;

use crate::checkout::Checkout;
use crate::harness::Sandbox;
use libtest_mimic::{Completion, Trial};

pub fn trials() -> Vec<Trial> {
    let trial = Trial::ignorable_test("the_hooks_check_and_rewrite", || {
        if Sandbox::new().command("pre-commit").arg("--version").output().is_err() {
            return Ok(Completion::ignored_with("pre-commit is not on PATH"));
        }
        the_hooks_check_and_rewrite();
        Ok(Completion::Completed)
    });
    vec![trial]
}

fn the_hooks_check_and_rewrite() {
    let sandbox = checkout::sandbox();
    let hooks =
        Checkout::new(&sandbox, "hooks", &[(".pre-commit-hooks.yaml", include_str!("../../.pre-commit-hooks.yaml"))]);
    let infra = Checkout::mergeable(&sandbox, "infra");
    // With `language: system`, pre-commit runs the binary under test and does not build another.
    let configuration = serde_json::json!({ "repos": [{
        "repo": sandbox.path().join("hooks"),
        "rev": hooks.git("rev-parse HEAD"),
        "hooks": [
            { "id": "tf-mod-merge-foreach", "language": "system", "args": ["--check"] },
            { "id": "tf-mod", "language": "system" },
            { "id": "tf-mod-moved", "language": "system" },
        ],
    }] });
    infra.write(".pre-commit-config.yaml", &configuration.to_string());
    infra.write("tf-mod.toml", "[[step]]\ncodemod = \"merge-foreach\"\n");
    let ours = Path::new(env!("CARGO_BIN_EXE_tf-mod")).parent().unwrap().to_owned();
    let others: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect();
    let path = std::env::join_paths([vec![ours], others].concat()).unwrap();
    let run = |hook: &str, exit: i32, words: &str| {
        let mut command = sandbox.command("pre-commit");
        command.args(["run", hook, "--all-files"]).current_dir(sandbox.path().join("infra"));
        let output = harness::output(command.env("PATH", &path).env("PRE_COMMIT_HOME", sandbox.path().join("cache")));
        assert!(output.exit == exit && output.stdout.contains(words), "{output:?}");
    };
    let before = infra.files();
    run("tf-mod-merge-foreach", 1, "Would change 1 file");
    assert_eq!(infra.files(), before);
    run("tf-mod", 1, "files were modified by this hook");
    run("tf-mod", 0, "Passed");
    run("tf-mod-merge-foreach", 0, "Passed");
    run("tf-mod-moved", 0, "Passed");
    infra.write("net/main.tf", &checkout::siblings("app").replace("north", "south"));
    run("tf-mod-moved", 0, "Passed");
    infra.write("net/main.tf", &checkout::siblings("app").replace("app_a", "first"));
    run("tf-mod-moved", 1, "terraform_data.app_a would be destroyed and created again as terraform_data.first");
}
