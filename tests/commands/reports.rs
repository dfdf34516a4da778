//! What `--format` prints, and the generated help.

use crate::checkout::siblings;
use crate::harness;
use crate::harness::Sandbox;
use serde_json::{Value, json};

/// Two merges in one module, a note, and a module that does not parse.
fn eventful() -> Sandbox {
    Sandbox::with(&[
        (
            "réseau 1/main.tf",
            &format!("{}\nlocals {{}}\n\n{}", siblings("app"), siblings("db").trim_end().replace("web", "dätä")),
        ),
        ("deploy.sh", "terraform apply -target=terraform_data.app_a\n"),
        ("broken/main.tf", "locals {\n  a = = 1\n}\n"),
    ])
}

fn parsed(sandbox: &Sandbox, line: &str) -> Value {
    serde_json::from_str(&sandbox.run(line).stdout).unwrap()
}

#[test]
fn json_tells_all_that_happened() {
    let (sandbox, patched) = (eventful(), eventful());
    let report = parsed(&sandbox, "merge-foreach --format json");
    let rewrite = &report["rewrites"][0];
    assert_eq!((&rewrite["module"], &rewrite["to"][0]), (&json!("réseau 1"), &json!("terraform_data.app[\"app_a\"]")));
    assert_eq!((&rewrite["blocks"], &rewrite["moved_blocks"]), (&json!({ "before": 3, "after": 1 }), &json!(3)));
    assert_eq!(report["findings"][0]["code"], "old-address");
    assert_eq!((&report["errors"][0]["file"], &report["errors"][0]["line"]), (&json!("broken/main.tf"), &json!(2)));
    assert_eq!(report["repositories"][0]["modules"], 2);
    patched.apply(report["changes"][0]["diff"].as_str().unwrap());
    assert_eq!(patched.tree(), sandbox.tree());
}

#[test]
fn sarif_follows_its_schema_and_its_fix_is_the_rewrite() {
    let sandbox = eventful();
    let before = sandbox.tree();
    let report = parsed(&sandbox, "merge-foreach --format sarif --moved-file moved.tf");
    assert_is_sarif(&report);

    let run = &report["runs"][0];
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    let changes = run["results"][0]["fixes"][0]["artifactChanges"].as_array().unwrap();
    assert_eq!(changes.len(), 2);
    for change in changes {
        let uri = change["artifactLocation"]["uri"].as_str().unwrap();
        let path = percent_encoding::percent_decode_str(uri).decode_utf8().unwrap();
        let old = String::from_utf8(before.get(&*path).cloned().unwrap_or_default()).unwrap();
        assert_eq!(fixed(&old, change["replacements"].as_array().unwrap()), sandbox.read(&path));
    }
}

fn fixed(old: &str, replacements: &[Value]) -> String {
    let mut text: Vec<char> = old.chars().collect();
    for replacement in replacements.iter().rev() {
        let number = |name: String| replacement["deletedRegion"][name].as_u64().unwrap() as usize - 1;
        let [start, end] = ["start", "end"].map(|edge| {
            let lines = old.split_inclusive('\n').take(number(format!("{edge}Line")));
            lines.flat_map(str::chars).count() + number(format!("{edge}Column"))
        });
        text.splice(start..end, replacement["insertedContent"]["text"].as_str().unwrap().chars());
    }
    text.into_iter().collect()
}

#[test]
fn markdown_is_a_pull_request_body() {
    let body = eventful().run("merge-foreach --format markdown").stdout;
    for words in [
        "| `réseau 1` | Merge 3 blocks into `terraform_data.app` |",
        "| `terraform_data.db_c` | `terraform_data.db[\"db_c\"]` |",
        "`deploy.sh:1`",
        "only moves",
        "## Errors\n\n- `broken/main.tf:2`",
    ] {
        assert!(body.contains(words), "{words}\n{body}");
    }
}

#[test]
fn a_change_that_is_meant_to_show_in_the_plan_says_so() {
    let choice = siblings("app") + "variable \"app\" {}\noutput \"id\" {\n  value = \"${var.app}.id\"\n}\n";
    let task =
        "resource \"aws_ecs_task_definition\" \"a\" {\n  container_definitions = jsonencode({ name = \"a\" })\n}\n";
    for (code, line, words) in [
        (choice.as_str(), "select-by-var var.app --members terraform_data.app_*", "the moves, and an update"),
        (task, "fix-container-definitions", "creation or replacement of each task definition"),
        ("variable \"a\" {\n  default = [1]\n}\n", "type-variables --unsafe", "changes from 1 unsafe rewrite"),
    ] {
        let output = Sandbox::with(&[("main.tf", code)]).run(&format!("{line} --format markdown"));
        for text in [output.stdout, output.stderr] {
            let promises = ["only moves", "no changes", "tf-mod verify"].iter().any(|words| text.contains(words));
            assert!(text.contains(words) && !promises, "{text}");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_name_stays_text_in_every_format() {
    let sandbox = Sandbox::with(&[("<b>@team|`\u{1b}[2J\n# x/main.tf", &siblings("app"))]);
    for format in ["diff", "json", "markdown", "sarif"] {
        let output = sandbox.run(&format!("merge-foreach --dry-run --format {format}"));
        let all = output.stdout + &output.stderr;
        assert!(output.exit == 0 && !all.contains('\u{1b}') && !all.contains("\n# x"), "{all}");
    }
    let body = sandbox.run("merge-foreach --dry-run --format markdown").stdout;
    assert!(body.contains("| `` <b>@team\\|`\\u{1b}[2J\\n# x `` |"), "{body}");
}

#[test]
fn all_warns_that_roles_may_be_mixed() {
    let warning = "unrelated roles";
    assert!(eventful().run("merge-foreach --all").stderr.contains(warning));
    assert!(!eventful().run("merge-foreach").stderr.contains(warning));
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let sandbox = eventful();
    let before = sandbox.tree();
    for line in ["merge-foreach", "merge-foreach --dry-run --format sarif", "completions bash", "man"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            harness::output(sandbox.command(env!("CARGO_BIN_EXE_tf-mod")).args(line.split(' ')).stdout(writer));
        assert_eq!((output.stderr.as_str(), sandbox.tree()), ("", before.clone()), "{line}");
    }
}

#[test]
fn every_command_has_an_example_a_man_page_and_a_completion() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run("man --out-dir .").exit, 0);
    let (pages, script) = (sandbox.tree(), sandbox.run("completions fish").stdout);
    let commands: Vec<_> = pages.keys().filter_map(|page| page.strip_prefix("tf-mod-")?.strip_suffix(".1")).collect();
    assert!(commands.contains(&"verify") && sandbox.run("man").stdout.contains(".TH tf-mod 1"));
    for command in commands {
        let help = sandbox.tf_mod(&[command, "--help"]).stdout;
        assert!(help.contains("Example") && script.contains(command), "{command}");
    }
}

pub fn assert_is_sarif(report: &Value) {
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.enable_format_assertions();
    compiler
        .add_resource("urn:sarif", serde_json::from_str(include_str!("../sarif/sarif-schema-2.1.0.json")).unwrap())
        .unwrap();
    let schema = compiler.compile("urn:sarif", &mut schemas).unwrap();
    schemas.validate(report, schema).unwrap_or_else(|error| panic!("{error:#}"));
    assert!(schemas.validate(&json!({ "version": "2.1.0", "runs": [{}] }), schema).is_err());
}
