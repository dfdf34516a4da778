//! `tf-mod prove` in a git repository. `tests/proofs` has the verdicts on single changes.

use serde_json::{Value, json};

use crate::checkout::{self, Checkout};
use crate::harness::{Output, Sandbox};

const MOVED: &str = "moved {\n  from = terraform_data.a\n  to   = terraform_data.b\n}\n";

fn resource(name: &str, input: &str) -> String {
    format!("resource \"terraform_data\" \"{name}\" {{\n  input = {input}\n}}\n")
}

fn call(source: &str) -> String {
    format!("module \"unit\" {{\n  source = \"{source}\"\n}}\n")
}

/// Each module with its verdict.
fn verdicts(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let output = sandbox.run(&format!("prove {arguments} --format json"));
    let report: Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!(report["errors"], json!([]));
    let told = |module: &Value| format!("{} {}", module["module"], module["verdict"]).replace('"', "");
    report["modules"].as_array().unwrap().iter().map(told).collect()
}

#[track_caller]
fn assert_says(output: &Output, exit: i32, words: &str) {
    assert!(output.exit == exit && format!("{}{}", output.stdout, output.stderr).contains(words), "{output:?}");
}

#[test]
fn a_change_reaches_the_callers_of_its_module_and_no_other() {
    let (sandbox, unit) = (checkout::sandbox(), resource("a", "1"));
    let files = [
        ("app/main.tf", &*call("../.shared/outer")),
        (".shared/outer/main.tf", &call("../unit")),
        (".shared/unit/main.tf", &unit),
        ("dns/main.tf", &unit),
    ];
    let infra = Checkout::new(&sandbox, "infra", &files);
    assert_says(&sandbox.run("prove infra"), 0, "touches no module");
    assert_eq!(verdicts(&sandbox, "infra/dns"), ["infra/dns same"]);

    infra.write(".shared/unit/main.tf", &resource("a", "2"));
    let state = infra.state();
    assert_eq!(
        verdicts(&sandbox, "infra"),
        ["infra/.shared/outer differs", "infra/.shared/unit differs", "infra/app differs"]
    );
    assert_eq!(verdicts(&sandbox, "infra --exclude .shared"), ["infra/app differs"]);
    assert_says(
        &sandbox.run("prove infra/app"),
        1,
        "infra/.shared/unit/main.tf:2: `input` of module.unit.module.unit.terraform_data.a changes from 1 to 2",
    );
    assert_eq!(infra.state(), state);
}

#[test]
fn a_callee_that_is_new_or_gone_is_judged_through_its_callers() {
    let (sandbox, unit) = (checkout::sandbox(), resource("a", "1"));
    let infra = Checkout::new(
        &sandbox,
        "infra",
        &[("app/main.tf", &call("../old")), ("old/main.tf", &unit), ("dns/main.tf", &unit)],
    );
    infra.git("mv old new");
    infra.write("app/main.tf", &call("../new"));
    assert_eq!(verdicts(&sandbox, "infra"), ["infra/app same"]);
    infra.git("rm -r dns");
    assert_eq!(verdicts(&sandbox, "infra"), ["infra/app same", "infra/dns differs"]);
}

#[test]
fn a_branch_is_compared_with_where_it_left() {
    let sandbox = checkout::sandbox();
    let infra = Checkout::new(&sandbox, "infra", &[("main.tf", &resource("a", "1"))]);
    infra.git("branch rename");
    infra.write("more.tf", &resource("c", "3"));
    ["add --all", "commit -m More", "checkout rename"].into_iter().for_each(|line| drop(infra.git(line)));
    infra.write("main.tf", &resource("b", "1"));
    infra.git("commit -am Rename");
    assert_says(
        &sandbox.run("prove infra --since main"),
        1,
        "terraform_data.a would be destroyed and created again as terraform_data.b",
    );
    assert_says(&sandbox.run("prove infra --since main --fix"), 0, "+moved {");
    assert_eq!(sandbox.read("infra/main.tf"), format!("{}\n{MOVED}", resource("b", "1")));
    assert_says(&sandbox.run("prove infra --since main"), 0, "same    infra (1 move)");
}

#[test]
fn the_recipe_for_a_pull_request_works_in_a_clone() {
    let sandbox = checkout::sandbox();
    Checkout::new(&sandbox, "origin", &[("main.tf", &resource("a", "1"))]).git("clone . ../infra");
    let infra = Checkout { sandbox: &sandbox, name: "infra" };
    let recipe = include_str!("../../docs/recipes.md")
        .lines()
        .find_map(|line| line.strip_prefix("tf-mod prove")?.split_once('>'));
    for (moved, exit, words) in [("", 1, "## Not proven"), (MOVED, 0, "## Proven")] {
        infra.write("main.tf", &(resource("b", "1") + moved));
        infra.git("commit -am Rename");
        assert_says(&sandbox.run(&format!("prove infra {}", recipe.unwrap().0)), exit, words);
    }
}

#[test]
fn what_git_ignores_or_converts_is_no_change() {
    let sandbox = checkout::sandbox();
    let code = format!("variable \"size\" {{\n  default = 1\n}}\n{}", resource("a", "<<EOT\n${var.size}\nEOT"))
        .replace('\n', "\r\n");
    let infra = Checkout::new(
        &sandbox,
        "infra",
        &[(".gitignore", "*.tfvars\n"), (".gitattributes", "*.tf eol=crlf\n"), ("main.tf", &code)],
    );
    infra.write("terraform.tfvars", "size = 2\n");
    infra.write(".terraform/modules/vpc/main.tf", &resource("a", "1"));
    infra.git("mv main.tf data.tf");
    assert_eq!(verdicts(&sandbox, "infra"), ["infra same"]);
}

#[cfg(unix)]
#[test]
fn a_change_is_seen_through_links() {
    let (sandbox, [one, two]) = (checkout::sandbox(), ["1", "2"].map(|input| resource("a", input)));
    sandbox.link("infra/app/main.tf", "../one/main.tf");
    sandbox.link("infra/web/unit", "../one");
    let infra = Checkout::new(
        &sandbox,
        "infra",
        &[("one/main.tf", &one), ("two/main.tf", &two), ("web/main.tf", &call("./unit"))],
    );
    infra.write("one/main.tf", &two);
    assert_eq!(verdicts(&sandbox, "infra"), ["infra/app differs", "infra/one differs", "infra/web differs"]);
    ["checkout .", "rm web/unit"].into_iter().for_each(|line| drop(infra.git(line)));
    sandbox.link("infra/web/unit", "../two");
    assert!(verdicts(&sandbox, "infra").contains(&"infra/web differs".to_owned()));
}

#[cfg(unix)]
#[test]
fn values_follow_a_linked_declaration() {
    let sandbox = checkout::sandbox();
    sandbox.link("infra/app/inputs.tf", "../inputs.tf");
    let files = [
        ("inputs.tf", "variable \"size\" {}\n"),
        ("envs/prod.tfvars", "size = 1\n"),
        ("app/main.tf", &resource("a", "var.size")),
    ];
    Checkout::new(&sandbox, "infra", &files).write("envs/prod.tfvars", "size = 2\n");
    assert_eq!(verdicts(&sandbox, "infra/app"), ["infra/app differs"]);
}

#[test]
fn files_outside_a_module_reach_it() {
    let sandbox = checkout::sandbox();
    let sized = format!("variable \"size\" {{}}\n{}", resource("a", "var.size"));
    let reader = resource("a", "file(\"${path.module}/../scripts/${terraform.workspace}.sh\")");
    let files = [
        ("app/main.tf", &*sized),
        ("envs/prod.tfvars", "size = 1\n"),
        ("job/main.tf", &reader),
        ("scripts/prod.sh", "one"),
        ("live/terragrunt.hcl", "terraform {\n  source = \"git::https://example.com/a?ref=1\"\n}\n"),
    ];
    let infra = Checkout::new(&sandbox, "infra", &files);
    infra.write("envs/prod.tfvars", "size = 2\n");
    infra.write("scripts/prod.sh", "two");
    infra.write("live/terragrunt.hcl", &files[4].1.replace("=1", "=2"));
    assert_eq!(verdicts(&sandbox, "infra"), ["infra/app differs", "infra/job unknown", "infra/live unknown"]);
}

#[test]
fn a_second_copy_is_followed_beyond_its_folder() {
    let (outer, inner) = (call("../outer"), call("../unit"));
    let sandbox = Sandbox::new();
    for (side, input) in [("old", "1"), ("new", "2")] {
        for (folder, code) in [("app", &outer), ("outer", &inner), ("unit", &resource("a", input))] {
            sandbox.write(&format!("{side}/{folder}/main.tf"), code);
        }
    }
    for copy in ["old/app", "old"] {
        assert_eq!(verdicts(&sandbox, &format!("new/app --before {copy}")), ["new/app differs"]);
    }
    assert_says(&sandbox.run("prove new --before ."), 2, "holds the new code");
}

#[test]
fn a_variables_file_that_is_named_takes_the_place_of_all() {
    let (sandbox, variable) = (checkout::sandbox(), "variable \"size\" {}\n");
    let files = [
        ("main.tf", &*resource("a", "1")),
        ("variables.tf", variable),
        ("dev.tfvars", "size = 1\n"),
        ("prod.tfvars", "size = 2\n"),
    ];
    Checkout::new(&sandbox, "infra", &files).write("main.tf", &resource("a", "var.size"));
    assert_says(&sandbox.run("prove infra"), 1, "with the values of prod.tfvars");
    assert_says(
        &sandbox.run("prove infra --var-file infra/dev.tfvars"),
        0,
        "only the values in the repository: dev.tfvars",
    );
}

#[test]
fn the_hook_stops_only_a_missing_move() {
    let sandbox = checkout::sandbox();
    let infra = Checkout::new(&sandbox, "infra", &[("main.tf", &resource("a", "1"))]);
    let hook = || sandbox.run("prove infra --missing-moves --tracked");
    infra.write("main.tf", &(resource("a", "2") + &resource("c", "3")));
    assert_eq!(hook(), Output { exit: 0, stdout: String::new(), stderr: String::new() });
    infra.write("main.tf", &(resource("b", "1") + &resource("c", "3")));
    infra.write("moved.tf", MOVED);
    assert_says(&hook(), 1, "`moved` block is missing");
    infra.git("add moved.tf");
    assert_eq!(hook().exit, 0);
}

#[test]
fn each_format_tells_the_difference() {
    let sandbox = checkout::sandbox();
    let infra = Checkout::new(&sandbox, "infra", &[("main.tf", &(resource("a", "1") + &resource("c", "\"x\"")))]);
    infra.write("main.tf", &(resource("b", "1") + &resource("c", "\"<b>@team\\u001b\"")));
    let report = |format: &str| sandbox.run(&format!("prove infra --format {format}")).stdout;
    crate::reports::assert_is_sarif(&serde_json::from_str(&report("sarif")).unwrap());
    insta::assert_snapshot!(["text", "markdown", "json"].map(report).join("\n"));
}

#[test]
fn what_cannot_be_compared_is_an_error() {
    let sandbox = checkout::sandbox();
    sandbox.write("loose/main.tf", resource("a", "1"));
    let infra = Checkout::new(&sandbox, "infra", &[("main.tf", &resource("a", "1")), ("docs/a.md", "")]);
    infra.git("commit --allow-empty -m Second");
    infra.git(&format!("clone --depth 1 file://{} ../shallow", sandbox.path().join("infra").display()));
    for (arguments, words) in [
        ("loose", "in no git repository"),
        ("infra --since=--help", "git knows no revision `--help`"),
        ("shallow --since HEAD~1", "shallow clone"),
        ("absent", "cannot read absent"),
        ("infra/docs", "no Terraform files"),
        ("infra --before infra/docs", "no Terraform files"),
    ] {
        assert_says(&sandbox.run(&format!("prove {arguments}")), 2, words);
    }
    infra.write("main.tf", "resource {{");
    assert_says(&sandbox.run("prove infra"), 2, "infra/main.tf:1");
}

#[test]
fn what_the_values_of_a_run_leave_in_doubt_is_no_difference() {
    let code = |others: &str, policy: &str, id: &str| {
        let targets = format!("var.on ? concat([{{ id = {id} }}], var.others) : var.others");
        format!(
            "variable \"on\" {{ default = true }}\nvariable \"others\" {{ default = {others} }}\n\
             resource \"aws_vpc\" \"a\" {{}}\nresource \"aws_iam_policy\" \"a\" {{ policy = {policy} }}\n{}",
            resource("a", &targets)
        )
    };
    for (others, verdict) in [("[]", "infra same"), ("[{ id = \"b\" }]", "infra unknown")] {
        let (sandbox, text) = (checkout::sandbox(), r#""{\"Resource\": \"${aws_vpc.a.arn}\"}""#);
        let infra = Checkout::new(&sandbox, "infra", &[("main.tf", &code(others, text, "aws_vpc.a.id"))]);
        infra.write("main.tf", &code(others, "jsonencode({ Resource = aws_vpc.a.arn })", "try(aws_vpc.a.id, null)"));
        assert_eq!(verdicts(&sandbox, "infra"), [verdict]);
    }
}
