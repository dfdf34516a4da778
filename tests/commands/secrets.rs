//! No sensitive value is printed, and what is written stays exact.

use crate::checkout::{Checkout, sandbox};
use crate::harness::{Sandbox, output};

const SECRET: &str = "hunter2";
const VARIABLES: &str = "variable \"v\" {}\nvariable \"password\" {\n  sensitive = true\n}\n";
const TFVARS: &str = "password = \"hunter2\"\nv        = 1\n";

#[test]
fn no_format_shows_a_sensitive_value_wherever_it_is_given() {
    let call = |value: &str, rest: &str| {
        format!("module \"m\" {{\n  source   = \"../m\"\n  password = {value}\n  v        = 1\n}}\n{rest}")
    };
    let givers = [
        ("m/terraform.tfvars", TFVARS.to_owned()),
        ("m/terraform.tfvars", TFVARS.replace('\n', "\r\n")),
        ("m/terraform.tfvars", format!("# password = \"hunter2\"\n{}", TFVARS.replace(SECRET, "new"))),
        ("m/terraform.tfvars", "password = <<EOT\nhunter2\nEOT\nv = 1\n".to_owned()),
        ("m/terraform.tfvars.json", r#"{"password": "hunter2", "v": 1}"#.to_owned()),
        ("m/terraform.tfvars.json", r#"{"password": {"hunter2": ["hunter2"]}, "v": 1}"#.to_owned()),
        ("m/terraform.tfvars.json", "{\n  \"password\" :\n \"hunter2\\\"\\u00e9\",\n  \"v\": 1\n}".to_owned()),
        ("c/main.tf.json", r#"{"module": {"m": {"source": "../m", "password": "hunter2", "v": 1}}}"#.to_owned()),
        ("envs/prod.tfvars", TFVARS.to_owned()),
        ("m/tests/a.tftest.hcl", format!("variables {{\n{TFVARS}}}\nrun \"a\" {{}}\n")),
        ("live/terragrunt.hcl", format!("terraform {{\n  source = \"../m\"\n}}\ninputs = {{\n{TFVARS}}}\n")),
        ("c/main.tf", call("\"hunter2\"", "")),
        ("c/main.tf", call("base64encode(\"hunter2-${path.module}\")", "")),
        ("c/main.tf", call("local.p", "locals { p = \"hunter2\" }\n")),
        ("c/main.tf", call("var.p", "variable \"p\" { default = \"hunter2\" }\n")),
        ("c/main.tf", call("null", "locals { p = sensitive(\"hunter2\") }\n")),
        ("c/main.tf", call("null", "locals { p = sensitive (\"hunter2\") }\n")),
        ("c/main.tf", call("null", "locals { p = core::sensitive/**/(\"hunter2\") }\n")),
        (
            "m/main.tf",
            "variable \"v\" {}\nvariable \"password\" {\n  default   = \"hunter2\"\n  ephemeral = true\n}\n".to_owned(),
        ),
    ];
    for (path, text) in givers {
        let sandbox = Sandbox::with(&[("m/main.tf", VARIABLES), (path, &text)]);
        for names in ["var.v var.w", "var.password var.passphrase"] {
            for format in ["diff", "json", "markdown", "sarif"] {
                let output = sandbox.run(&format!("rename {names} m --dry-run --format {format}"));
                let all = output.stdout + &output.stderr;
                assert!(output.exit == 0 && !all.contains(SECRET), "{text}\n{all}");
                assert!(
                    names != "var.v var.w" || format != "diff" || all.contains("(sensitive value)"),
                    "{text}\n{all}"
                );
            }
        }
        assert_eq!(sandbox.run("rename var.v var.w m").exit, 0);
        assert!(sandbox.read(path).contains(SECRET));
    }
}

#[test]
fn a_masked_diff_says_so_and_applies_nowhere() {
    let sandbox = Sandbox::with(&[("main.tf", VARIABLES), ("terraform.tfvars", TFVARS)]);
    let printed = sandbox.run("rename var.v var.w --dry-run");
    assert!(printed.stderr.contains("cannot be applied") && printed.stdout.contains("cannot be applied"));
    sandbox.write("change.diff", printed.stdout);
    let before = sandbox.tree();
    for (program, arguments) in
        [("git", "apply change.diff"), ("git", "apply --reject change.diff"), ("patch", "-p1 -i change.diff")]
    {
        let applied = output(sandbox.command(program).args(arguments.split(' ')));
        assert!(applied.exit != 0 && sandbox.tree() == before, "{program} {arguments}: {applied:?}");
    }
    assert!(sandbox.run("rename var.v var.w --dry-run --format json").stdout.contains("\"masked\": true"));
    let sarif = sandbox.run("rename var.password var.p --dry-run --format sarif").stdout;
    assert!(sarif.contains("The fix is withheld") && !sarif.contains("\"fixes\""), "{sarif}");
}

#[test]
fn a_diff_that_shows_no_sensitive_line_still_applies() {
    let sandbox =
        Sandbox::with(&[("main.tf", VARIABLES), ("terraform.tfvars", "password = \"hunter2\"\n\n\n\nv = 1\n")]);
    sandbox.apply(&sandbox.run("rename var.v var.w --dry-run").stdout);
    assert_eq!(sandbox.read("terraform.tfvars"), "password = \"hunter2\"\n\n\n\nw = 1\n");
}

#[test]
fn a_patch_file_and_a_commit_are_exact() {
    let sandbox = sandbox();
    let repository = Checkout::new(&sandbox, "infra", &[("main.tf", VARIABLES), ("terraform.tfvars", TFVARS)]);
    for way in ["--patch-dir out", "--commit"] {
        let output = sandbox.run(&format!("rename var.v var.w {way}"));
        assert!(output.exit == 0 && !(output.stdout + &output.stderr).contains(SECRET));
    }
    let committed = repository.git("rev-parse HEAD^{tree}");
    repository.git("checkout main");
    repository.git("am ../out/infra.patch");
    assert_eq!(repository.git("rev-parse HEAD^{tree}"), committed);
    assert_eq!(sandbox.read("infra/terraform.tfvars"), TFVARS.replace("v  ", "w  "));
}

#[test]
fn an_error_or_a_finding_quotes_no_sensitive_line() {
    let cases = [
        ("terraform.tfvars", "password = \"hunter2\nv = 1\n", "terraform.tfvars:1"),
        ("terraform.tfvars.json", "{\"password\": \"hunter2\" \"v\": 1}", "terraform.tfvars.json:1"),
        ("main.tf", "variable \"v\" {\n  default   = \"hunter2\n  sensitive = true\n}\n", "main.tf:2"),
        ("main.tf", "variable \"v\" { default = sensitive(\"hunter2\") }\nvariable \"w\" {}\n", "main.tf:1"),
    ];
    for (path, text, place) in cases {
        let sandbox = Sandbox::with(&[("main.tf", VARIABLES), (path, text)]);
        assert!(sandbox.run("rename var.v var.w").stderr.contains(place), "{text}");
        for line in ["rename var.v var.w", "diagnose", "diagnose --format json", "type-variables --dry-run"] {
            let output = sandbox.run(line);
            assert!(!(output.stdout + &output.stderr).contains(SECRET), "{line}: {text}");
        }
    }
}
