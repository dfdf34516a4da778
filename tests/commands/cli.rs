//! The command's contract: streams, exit codes, paths, and files as people save them.

use crate::checkout::{self, Checkout};
use crate::harness;
use crate::harness::{Fixture, Sandbox};
use serde_json::{Value, json};

const PAIR: &str = "resource \"terraform_data\" \"node1\" {\n  input = 1\n}\n\nresource \"terraform_data\" \"node2\" {\n  input = 2\n}\n";
const MEMBERS: &str = "--members terraform_data.node1,terraform_data.node2";

fn is_merged(sandbox: &Sandbox, path: &str) -> bool {
    sandbox.read(path).contains("for_each")
}

#[test]
fn check_exits_1_while_there_is_something_to_change() {
    let sandbox = Sandbox::with(&[("main.tf", PAIR)]);
    assert_eq!((sandbox.run("merge-foreach --check").exit, sandbox.read("main.tf").as_str()), (1, PAIR));
    assert_eq!(sandbox.run("merge-foreach").exit, 0);
    assert_eq!(sandbox.run("merge-foreach --check").exit, 0);
}

#[test]
fn bad_usage_exits_2() {
    let sandbox = Sandbox::with(&[("main.tf", PAIR), ("empty/notes.txt", "")]);
    let lines = [
        "merge-foreach --name x",
        "merge-foreach missing",
        "merge-foreach empty",
        "merge-foreach --moved-file ../x.tf",
        "explain nothing",
        "split-foreach",
        "count-to-foreach --var-file missing.tfvars",
    ];
    for line in lines {
        let output = sandbox.run(line);
        assert_eq!((output.exit, output.stdout.as_str(), output.stderr.starts_with("error")), (2, "", true), "{line}");
    }
}

#[test]
fn an_address_that_matches_nothing_gets_the_nearest_ones() {
    let output =
        Sandbox::with(&[("main.tf", PAIR)]).run("merge-foreach --members terraform_data.node1,terraform_data.nod2");
    assert_eq!(output.exit, 2);
    assert!(output.stderr.contains("nearest addresses are terraform_data.node2"), "{}", output.stderr);
}

#[test]
fn a_named_request_applies_to_its_path_alone_if_that_has_the_addresses() {
    let sandbox = Sandbox::with(&[("main.tf", PAIR), ("envs/a/main.tf", PAIR), ("envs/b/main.tf", PAIR)]);
    sandbox.run(&format!("merge-foreach {MEMBERS}"));
    assert!(is_merged(&sandbox, "main.tf") && !is_merged(&sandbox, "envs/a/main.tf"));
    sandbox.run(&format!("merge-foreach envs {MEMBERS}"));
    assert!(is_merged(&sandbox, "envs/a/main.tf") && is_merged(&sandbox, "envs/b/main.tf"));
}

#[test]
fn a_broken_module_stops_only_itself() {
    let sandbox = Sandbox::with(&[("good/main.tf", PAIR), ("bad/main.tf", PAIR), ("bad/other.tf", "\nlocals {\n")]);
    let output = sandbox.run("merge-foreach --format json");
    let report: Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!(
        (output.exit, &report["errors"][0]["file"], &report["errors"][0]["line"]),
        (2, &json!("bad/other.tf"), &json!(2))
    );
    assert_eq!(
        report["rewrites"][0]["to"],
        json!(["terraform_data.node[\"node1\"]", "terraform_data.node[\"node2\"]"])
    );
    assert!(is_merged(&sandbox, "good/main.tf") && !is_merged(&sandbox, "bad/main.tf"));
}

#[test]
fn the_search_skips_what_is_hidden_ignored_or_excluded() {
    let folders = [".terraform/m", "vendor", "legacy/old", "kept"];
    let sandbox = Sandbox::with(&[
        (".gitignore", "vendor/\noverride.tf\n"),
        ("kept/override.tf", "output \"o\" {\n  value = terraform_data.node1.id\n}\n"),
    ]);
    folders.iter().for_each(|folder| sandbox.write(&format!("{folder}/main.tf"), PAIR));
    assert_eq!(sandbox.run("merge-foreach --exclude legacy").exit, 0);
    assert_eq!(folders.map(|folder| is_merged(&sandbox, &format!("{folder}/main.tf"))), [false, false, false, true]);
    assert!(sandbox.read("kept/override.tf").contains("node[\"node1\"]"), "an ignored file of a chosen module counts");
}

#[test]
fn the_users_own_ignore_list_is_read_from_the_top_of_the_repository() {
    let sandbox = Sandbox::with(&[("home/git/ignore", "/a\ns/b\n"), ("r/.git/HEAD", "")]);
    let files = ["r/s/a/main.tf", "r/s/b/main.tf"];
    files.iter().for_each(|file| sandbox.write(file, PAIR));
    let mut command = sandbox.command(env!("CARGO_BIN_EXE_tf-mod"));
    command.env("XDG_CONFIG_HOME", sandbox.path().join("home")).current_dir(sandbox.path().join("r/s"));
    assert!(command.arg("merge-foreach").output().unwrap().status.success());
    assert_eq!(files.map(|file| is_merged(&sandbox, file)), [true, false]);
}

#[test]
fn a_comment_after_a_brace_stays_aligned_with_the_edited_line_above() {
    let text = "locals { a = \"${var.x}\" } # first\nvariable \"x\" {            # second\n  type = string\n}\n";
    let sandbox = Sandbox::with(&[("main.tf", text)]);
    assert_eq!(sandbox.run("unwrap-interpolation").exit, 0);
    assert!(sandbox.read("main.tf").starts_with("locals { a = var.x } # first\nvariable \"x\" {       # second\n"));
}

#[test]
fn a_file_or_only_narrows_the_candidates() {
    let other = PAIR.replace("node", "disk");
    for arguments in ["a.tf", "--only '*.node*'"] {
        let sandbox = Sandbox::with(&[("a.tf", PAIR), ("b.tf", &other)]);
        sandbox.run(&format!("merge-foreach {arguments}"));
        assert!(is_merged(&sandbox, "a.tf") && !is_merged(&sandbox, "b.tf"), "{arguments}");
    }
}

#[test]
fn a_suggestion_runs_as_it_is_printed() {
    let sandbox =
        Sandbox::with(&[("it's $here/main.tf", &PAIR.replace("node1", "billing").replace("node2", "search"))]);
    let stderr = sandbox.run("merge-foreach").stderr;
    let command = stderr.lines().find_map(|line| line.trim().strip_prefix("tf-mod ")).unwrap();
    assert_eq!(sandbox.run(command).exit, 0);
    assert!(is_merged(&sandbox, "it's $here/main.tf"));
}

#[test]
fn tabs_and_bare_labels_are_kept() {
    let fixture = Fixture::named("merge-foreach/network");
    let clean = fixture.sandbox();
    let with_tabs = |text: &str| {
        text.lines()
            .map(|line| "\t".repeat((line.len() - line.trim_start().len()) / 2) + line.trim_start() + "\n")
            .collect::<String>()
    };
    let bare = |text: &str| {
        text.lines()
            .map(|line| if line.starts_with("resource") { line.replace('"', "") } else { line.to_owned() } + "\n")
            .collect::<String>()
    };
    let original = clean.read("main.tf");
    clean.run("merge-foreach");
    for save in [&with_tabs as &dyn Fn(&str) -> String, &bare] {
        let sandbox = fixture.sandbox();
        sandbox.write("main.tf", save(&original));
        sandbox.run("merge-foreach");
        assert_eq!(sandbox.read("main.tf"), save(&clean.read("main.tf")));
    }
}

#[test]
fn a_patch_applies_whatever_the_path() {
    for folder in ["mon réseau", "quote\"d\ttab"].into_iter().take(if cfg!(unix) { 2 } else { 1 }) {
        let path = format!("{folder}/main.tf");
        let sandbox = Sandbox::with(&[(&path, PAIR)]);
        sandbox.apply(&sandbox.run("merge-foreach --dry-run").stdout);
        assert!(is_merged(&sandbox, &path), "{folder}");
    }
}

#[test]
fn a_change_outside_the_current_folder_moves_the_start_of_the_paths() {
    let sandbox = Sandbox::with(&[("a/main.tf", PAIR), ("b/notes.txt", "")]);
    let output =
        harness::output(sandbox.command(env!("CARGO_BIN_EXE_tf-mod")).current_dir(sandbox.path().join("b")).args([
            "merge-foreach",
            "../a",
            "--dry-run",
        ]));
    assert!(output.stdout.starts_with("--- a/a/main.tf\n") && output.stderr.contains("paths start at"), "{output:?}");
}

#[test]
fn colour_comes_only_when_asked_for_and_the_terminal_obeys_no_file() {
    let sandbox = Sandbox::with(&[("main.tf", &format!("# \u{1b}]0;title\u{7}\n{PAIR}"))]);
    assert!(!sandbox.run("merge-foreach --dry-run").stderr.contains('\u{1b}'));
    let coloured = sandbox.run("merge-foreach --dry-run --color always").stdout;
    assert!(coloured.contains("\u{1b}[32m+") && !coloured.contains("\u{1b}]"));
}

#[test]
fn explain_prints_a_manual_or_one_code() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run("explain merge-foreach").stdout.starts_with("# merge-foreach"));
    for (topic, command) in [("prove", "prove"), ("lsp", "lsp"), ("missing-move", "prove --fix")] {
        assert!(sandbox.run(&format!("explain {topic}")).stdout.contains(&format!("tf-mod {command}")), "{topic}");
    }
    assert!(sandbox.run("explain proove").stderr.contains("the nearest is `prove`"));
    let code = sandbox.run("explain dependency-cycle").stdout;
    assert_eq!((code.starts_with("### dependency-cycle\n"), code.matches("###").count()), (true, 1));
}

#[test]
fn a_slip_on_the_command_line_gets_a_hint() {
    let sandbox = crate::harness::Sandbox::with(&[("main.tf", "resource \"terraform_data\" \"a\" {}\n")]);
    assert!(sandbox.run("merge-foreach --members terraform_data.a terraform_data.b").stderr.contains("with a comma"));
    assert!(sandbox.run("merge-foreach --only 'aws_*'").stderr.contains("--only aws_* matches no address"));
    assert!(!sandbox.run("merge-foreach --only 'terraform_*'").stderr.contains("matches no address"));
    assert!(sandbox.run("explain verify").stdout.contains("tf-mod verify"));
}

fn moved(from: &str, to: &str) -> String {
    format!("\nmoved {{\n  from = terraform_data.{from}\n  to   = terraform_data.{to}\n}}\n")
}

#[test]
fn only_old_blocks_that_no_new_one_leads_into_are_pruned_by_age() {
    let mut sandbox = checkout::sandbox();
    sandbox.variables.push(("GIT_COMMITTER_DATE".to_owned(), "2020-01-01T00:00:00Z".to_owned()));
    let blocks = "resource \"terraform_data\" \"web\" {}\nresource \"terraform_data\" \"db\" {}\n";
    let old = format!("{blocks}{}{}", moved("server", "web"), moved("database", "db"));
    let repository = Checkout::new(&sandbox, "infra", &[("main.tf", &old)]);
    repository.write("main.tf", &(old + &moved("store", "database")));

    let reported = sandbox.run("prune-moved --older-than 90d infra");
    assert!(reported.stdout.is_empty() && reported.stderr.contains("needs-unsafe"), "{reported:?}");
    let assumed = sandbox.run("prune-moved --older-than 90d --unsafe --dry-run infra").stderr;
    assert!(assumed.contains("Every rewrite is checked"), "what rests on an assumption is not proven: {assumed}");
    assert_eq!(sandbox.run("prune-moved --older-than 900y --unsafe infra").stdout, "");
    assert_eq!(sandbox.run("prune-moved --older-than 90d --unsafe infra").exit, 0);
    assert_eq!(
        sandbox.read("infra/main.tf"),
        format!("{blocks}{}{}", moved("database", "db"), moved("store", "database"))
    );
}

#[test]
fn a_map_swaps_names_at_once() {
    let code = |first: &str, second: &str| {
        format!(
            "variable \"{first}\" {{}}\nvariable \"{second}\" {{}}\n\nlocals {{\n  {first} = var.{first}\n  {second} = 2\n}}\n\n\
             output \"{first}\" {{\n  value = [local.{first}, local.{second}]\n}}\n\n\
             output \"{second}\" {{\n  value = var.{second}\n}}\n"
        )
    };
    let map = ["var", "local", "output"].map(|kind| format!("{kind}.a b\r\n{kind}.b a\r\n")).concat();
    let sandbox =
        Sandbox::with(&[("app/main.tf", &code("a", "b")), ("app/terraform.tfvars", "a = 1\nb = 2\n"), ("map", &map)]);
    let output = sandbox.run("rename --map map app");
    assert_eq!(output.exit, 0, "{}", output.stderr);
    assert_eq!(sandbox.read("app/main.tf"), code("b", "a"));
    assert_eq!(sandbox.read("app/terraform.tfvars"), "b = 1\na = 2\n");
}

#[test]
fn bad_arguments_are_usage_errors() {
    let cases = [
        ("local.a", "rename --map map", "map:1: a line has an old address and a new one"),
        ("local.a b\nlocal.a c", "rename --map map", "map:2: an earlier line renames local.a too"),
        ("local.a c\nlocal.b c", "rename --map map", "map:2: an earlier line takes the name local.c too"),
        ("a b", "rename --map map", "map:1: the first word is not an address"),
        ("# none", "rename --map map", "the file has no renames"),
        ("local.x y", "rename --map map", "nothing matches local.x"),
        ("", "rename local.a", "<NEW>"),
        ("", "inline output.a", "inline takes one"),
        ("", "inline local.x", "nothing matches local.x"),
        ("", "extract-local x --at terraform_data.a", "give a block's address and an argument"),
        ("", "extract-variable count --at local.a", "no variable can be called `count`"),
        ("", "prune-moved", "--state"),
        ("", "prune-moved --older-than soon", "such as 90d"),
        ("{\"password\": \"hunter2\"}", "prune-moved --state map", "this is not a state"),
    ];
    for (file, line, message) in cases {
        let output = Sandbox::with(&[("main.tf", "locals {\n  a = 1\n  b = 2\n}\n"), ("map", file)]).run(line);
        assert!(output.exit == 2 && output.stderr.contains(message), "{line}: {output:?}");
    }
}
