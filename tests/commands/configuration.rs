//! `tf-mod run` and `tf-mod.toml`.

use crate::checkout;
use crate::checkout::{Checkout, siblings};
use crate::harness;
use crate::harness::Sandbox;

const STEP: &str = "[[step]]\ncodemod = \"merge-foreach\"\n";

/// This file must open in every later release.
const TWO_STEPS: &str = r#"
exclude = ["vendor"]

[[step]]
codemod = "merge-foreach"
members = ["terraform_data.app_a", "terraform_data.app_{b,c}"]
name = "web"
keys = ["x", "y", "z"]

[[step]]
codemod = "merge-foreach"
members = [["terraform_data.db_*"]]
short-keys = true
moved-file = "moved.tf"
unsafe = false
"#;

fn project(configuration: &str) -> Sandbox {
    let code = format!("{}\n{}", siblings("app"), siblings("db"));
    Sandbox::with(&[("tf-mod.toml", configuration), ("net/main.tf", &code), ("vendor/main.tf", &code)])
}

#[test]
fn the_steps_give_what_their_commands_give_as_one_patch() {
    let [by_file, by_flags, patched] = [(); 3].map(|()| project(TWO_STEPS));
    by_flags.run("merge-foreach net --members 'terraform_data.app_*' --name web --keys x,y,z");
    by_flags.run("merge-foreach net --members 'terraform_data.db_*' --short-keys --moved-file moved.tf");
    let output = by_file.run("run");
    patched.apply(&output.stdout);
    assert_eq!((by_file.tree(), patched.tree()), (by_flags.tree(), by_flags.tree()));
    let line = siblings("app").lines().count() + 2;
    assert!(
        output.stderr.contains(&format!("net/main.tf:{line}: merge 3 blocks into terraform_data.db")),
        "{output:?}"
    );
    assert_eq!(by_file.run("run --check").exit, 0);
}

#[test]
fn flags_win_over_the_file() {
    let sandbox = project(&format!("\u{feff}{STEP}only = \"*.app_*\"\r\nexclude = \"vendor\""));
    let diff = sandbox.run("run --dry-run --only '*.db_*'").stdout;
    assert!(diff.contains("\"db\"") && !diff.contains("\"app\"") && !diff.contains("vendor"), "{diff}");
    assert_eq!(sandbox.run("run --exclude net").stdout, "");
}

#[test]
fn the_file_is_found_above_beside_the_path_or_by_name() {
    let sandbox = checkout::sandbox();
    Checkout::new(&sandbox, "infra", &[("tf-mod.toml", STEP), ("net/main.tf", &siblings("app"))]);
    let mut below = sandbox.command(env!("CARGO_BIN_EXE_tf-mod"));
    assert_eq!(harness::output(below.args(["run", "--check"]).current_dir(sandbox.path().join("infra/net"))).exit, 1);
    assert_eq!(sandbox.run("run infra/net --check").exit, 1);
    assert_eq!(sandbox.run("run --config infra/tf-mod.toml --check").exit, 1);
    assert!(sandbox.run("run").stderr.contains("there is no tf-mod.toml"));
}

#[test]
fn a_mistake_is_named_with_its_line_and_changes_nothing() {
    for (text, message) in [
        (format!("{STEP}shortkeys = true"), ":3: unknown key `shortkeys`; the nearest is `short-keys`"),
        (format!("exlude = []\n{STEP}"), ":1: unknown key `exlude`; the nearest is `exclude`"),
        (
            format!("{STEP}{}", STEP.replace("foreach", "for-each")),
            ":4: unknown codemod `merge-for-each`; the nearest is",
        ),
        (format!("[defaults.prove]\n{STEP}"), ":1: `prove` is not a codemod"),
        (format!("{STEP}commit = true"), ":3: `commit` goes for a whole run"),
        (format!("{STEP}all = \"yes\""), ":3: `all` is true or false"),
        (format!("{STEP}name = 3"), ":3: expected a string, found integer"),
        (format!("{STEP}name = \"web\""), ":1: --name and --keys go with exactly one --members"),
        (format!("{STEP}moved-file = \"../x.tf\""), ":1: invalid value '../x.tf'"),
        (format!("{STEP}all ="), ":3: "),
        ("[[step]]\nall = true".to_owned(), ":1: a step names its codemod"),
        ("[[step]]\ncodmod = \"rename\"".to_owned(), ":2: unknown key `codmod`; the nearest is `codemod`"),
        (String::new(), ":1: the file has no [[step]]"),
    ] {
        let output = project(&text).run("run");
        assert_eq!((output.exit, output.stdout.as_str()), (2, ""));
        assert!(output.stderr.starts_with(&format!("error: tf-mod.toml{message}")), "{}", output.stderr);
    }
}

#[test]
fn a_positional_argument_has_a_key_too() {
    let rename = "[[step]]\ncodemod = \"rename\"\nold = \"terraform_data.app_a\"\n";
    let sandbox = project(&format!("{rename}new = \"app_z\"\n{STEP}only = \"*.app_*\""));
    assert_eq!(sandbox.run("run net").exit, 0);
    assert!(sandbox.read("net/main.tf").contains("terraform_data.app[\"app_z\"]"));
    assert!(
        project(rename)
            .run("run")
            .stderr
            .contains("tf-mod.toml:1: the following required arguments were not provided: <NEW>")
    );
}

#[test]
fn a_command_takes_its_defaults_and_flags_win() {
    let pair = "resource \"terraform_data\" \"queue_a\" {\n  input = 1\n}\n\nresource \"terraform_data\" \"queue_b\" {\n  input = 2\n}\n";
    let defaults =
        "[defaults.merge-foreach]\nall = true\nshort-keys = true\nmoved-file = \"moves.tf\"\nexclude = [\"old\"]\n";
    let sandbox = crate::harness::Sandbox::with(&[("main.tf", pair), ("old/main.tf", pair), ("tf-mod.toml", defaults)]);
    let diff = |flags: &str| sandbox.run(&format!("merge-foreach --dry-run {flags}")).stdout;
    assert!(diff("").contains("+++ b/moves.tf") && diff("").contains("queue[\"a\"]") && !diff("").contains("old/"));
    assert!(diff("--moved-file other.tf").contains("+++ b/other.tf"));
    assert!(diff("--members terraform_data.queue_a,terraform_data.queue_b --keys x,y").contains("queue[\"x\"]"));
    assert!(diff("--no-defaults --all").contains("old/") && !diff("--no-defaults --all").contains("moves.tf"));

    sandbox.write("tf-mod.toml", format!("{defaults}\n[[step]]\ncodemod = \"merge-foreach\"\nshort-keys = false\n"));
    let steps = sandbox.run("run --dry-run").stdout;
    assert!(steps.contains("+++ b/moves.tf") && steps.contains("queue[\"queue_a\"]"), "{steps}");

    sandbox.write("tf-mod.toml", "[defaults.merge-foreach]\nshortkeys = true\n");
    let output = sandbox.run("merge-foreach");
    assert_eq!(
        (output.exit, output.stderr.as_str()),
        (2, "error: tf-mod.toml:2: unknown key `shortkeys`; the nearest is `short-keys`\n")
    );
}
