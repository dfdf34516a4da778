//! `tf-mod verify`, on plans in JSON and with real engines.

use crate::checkout;
use crate::harness;
use std::fs;

use crate::harness::{Output, Sandbox};
use libtest_mimic::{Completion, Trial};
use serde_json::json;

const SECRET: &str = "correct-horse";

pub fn trials() -> Vec<Trial> {
    let plain: [(&str, fn()); 3] = [
        ("all_but_moves_is_named", all_but_moves_is_named),
        ("what_is_no_whole_plan_never_passes", what_is_no_whole_plan_never_passes),
        ("a_missing_engine_is_an_error", a_missing_engine_is_an_error),
    ];
    let mut trials = Vec::from(plain.map(|(name, check)| {
        Trial::test(name, move || {
            check();
            Ok(())
        })
    }));
    trials.extend(["terraform", "tofu"].map(|engine| {
        Trial::ignorable_test(format!("{engine}::verify"), move || {
            if Sandbox::new().command(engine).arg("version").output().is_err() {
                return Ok(Completion::ignored_with(format!("{engine} is not on PATH")));
            }
            a_merge_passes_until_a_move_is_lost(engine);
            only_the_very_change_of_the_baseline_passes(engine);
            Ok(Completion::Completed)
        })
    }));
    trials
}

#[track_caller]
fn assert_says(output: &Output, exit: i32, words: &str) {
    assert!(output.exit == exit && output.stderr.contains(words), "{output:?}");
    assert!(output.stdout.is_empty() && !output.stderr.contains(SECRET), "{output:?}");
}

fn a_merge_passes_until_a_move_is_lost(engine: &str) {
    let mut sandbox = Sandbox::with(&[
        ("net/main.tf", &checkout::siblings("app").replace("\"north\"", "var.token")),
        ("net/variables.tf", "variable \"token\" {\n  sensitive = true\n}\n"),
        ("scratch/.keep", ""),
    ]);
    let scratch = sandbox.path().join("scratch").to_string_lossy().into_owned();
    sandbox.variables.push(("TMPDIR".to_owned(), scratch));
    let run = |line: &str| {
        let output = harness::output(sandbox.command(engine).arg("-chdir=net").args(line.split(' ')));
        assert_eq!(output.exit, 0, "{}", output.stderr);
    };
    let verify = |line: &str| {
        let before = sandbox.tree();
        let output = sandbox.run(&format!("verify net --engine {engine} {line}"));
        assert!(sandbox.tree() == before, "the state changed, or a file was left behind");
        output
    };
    let token = format!("-var=token={SECRET}");
    run("init");
    run(&format!("apply -auto-approve {token}"));
    assert_eq!(sandbox.run("merge-foreach --moved-file moved.tf").exit, 0);
    assert_says(&verify(&format!("-- {token}")), 0, "the plan holds 3 moves and nothing else");
    assert_says(&verify(""), 2, "No value for required variable");

    run(&format!("plan -refresh-only -out=refreshed {token}"));
    assert_says(&verify("--plan net/refreshed"), 2, "as with -refresh-only");

    let moves = sandbox.read("net/moved.tf");
    sandbox.write("net/moved.tf", moves.split_once("}\n").unwrap().1);
    let named = "  destroy terraform_data.app_a\n";
    assert_says(&verify(&format!("-- {token}")), 1, named);
    run(&format!("plan -out=saved {token}"));
    assert_says(&verify("--plan net/saved"), 1, "  create  terraform_data.app[\"app_a\"]\n");
}

fn only_the_very_change_of_the_baseline_passes(engine: &str) {
    let sandbox = Sandbox::with(&[("main.tf", &checkout::siblings("app"))]);
    let run = |line: &str| assert_eq!(harness::output(sandbox.command(engine).args(line.split(' '))).exit, 0);
    let edit = |old: &str, new: &str| sandbox.write("main.tf", sandbox.read("main.tf").replace(old, new));
    let verify = |flags: &str| sandbox.run(&format!("verify --engine {engine} {flags}"));
    run("apply -auto-approve");
    edit("app-a", SECRET);
    run("plan -out=pending");
    assert_eq!(sandbox.run("rename terraform_data.app_a first").exit, 0);
    assert_says(&verify(""), 1, "  update  terraform_data.first (input)\n");
    assert_says(&verify("--baseline pending"), 0, "1 change that the baseline has too");
    edit(SECRET, "another");
    assert_says(&verify("--baseline pending"), 1, "  update  terraform_data.first (input)\n");
}

fn all_but_moves_is_named() {
    let change = |actions: &[&str]| json!({ "actions": actions, "after": { "password": SECRET } });
    let plan = json!({
        "format_version": "1.2",
        "planned_values": {},
        "resource_changes": [
            { "address": "a.moved", "previous_address": "a.old", "change": change(&["no-op"]) },
            { "address": "a.edited", "previous_address": "a.older", "change": change(&["update"]) },
            { "address": "a.replaced", "change": change(&["create", "delete"]) },
            { "address": "a.forgotten", "change": change(&["forget"]) },
            { "address": "a.imported", "change": { "actions": ["no-op"], "importing": { "id": SECRET } } },
            { "address": "data.a.late", "mode": "data", "change": change(&["read"]) },
            { "address": "ephemeral.a.b", "mode": "ephemeral", "change": change(&["open"]) },
        ],
        "output_changes": { "same": change(&["no-op"]), "url": change(&["update"]) },
    });
    let output = Sandbox::with(&[("plan.json", &plan.to_string())]).run("verify --plan plan.json -q");
    let lines: Vec<_> = output.stderr.lines().map(str::trim).collect();
    let wanted = [
        "update  a.edited",
        "replace a.replaced",
        "forget  a.forgotten",
        "import  a.imported",
        "read    data.a.late",
        "update  output.url",
    ];
    assert_eq!((output.exit, lines), (1, wanted.to_vec()));
}

fn what_is_no_whole_plan_never_passes() {
    for (json, words) in [
        (json!({ "format_version": "1.0", "values": {} }), "not a plan"),
        (json!({ "format_version": "1.0", "planned_values": {}, "resource_changes": SECRET }), "not a plan"),
        (json!({ "format_version": "1.2", "planned_values": {}, "errored": true }), "ended with an error"),
        (json!({ "format_version": "2.0", "planned_values": {} }), "format 2.0"),
    ] {
        assert_says(&Sandbox::with(&[("plan", &json.to_string())]).run("verify --plan plan"), 2, words);
    }
    assert_says(&Sandbox::new().run("verify . -- -refresh-only"), 2, "does not take -refresh-only");
    for name in ["TF_CLI_ARGS", "TF_CLI_ARGS_plan"] {
        let mut sandbox = Sandbox::new();
        sandbox.variables.push((name.to_owned(), "-var 'a=b c' '-refresh-only'".to_owned()));
        assert_says(&sandbox.run("verify ."), 2, &format!("does not take -refresh-only, which {name} holds"));
    }
}

fn a_missing_engine_is_an_error() {
    let mut sandbox = Sandbox::new();
    fs::create_dir(sandbox.path().join("empty")).unwrap();
    sandbox.variables.push(("PATH".to_owned(), sandbox.path().join("empty").to_string_lossy().into_owned()));
    assert_says(&sandbox.run("verify ."), 2, "neither terraform nor tofu is on PATH");
    assert_says(&sandbox.run("verify . --engine ./absent"), 2, "cannot run");
}
