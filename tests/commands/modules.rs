//! Taking blocks across a module's boundary: whole stories, new folders, and what the prover must reject.

use crate::checkout::{Checkout, sandbox};
use crate::harness::{Output, Sandbox, output};

const QUEUES: &str = r#"locals {
  names = { mail = "outbox", billing = "invoices" }
}

resource "terraform_data" "mail" {
  input = local.names.mail
}

resource "terraform_data" "billing" {
  input = local.names.billing
}

output "ids" {
  value = [terraform_data.mail.id, terraform_data.billing.id]
}
"#;

#[track_caller]
fn succeed(sandbox: &Sandbox, line: &str) -> Output {
    let output = sandbox.run(line);
    assert_eq!(output.exit, 0, "{line}:\n{}{}", output.stdout, output.stderr);
    output
}

#[track_caller]
fn replace(sandbox: &Sandbox, path: &str, old: &str, new: &str) {
    let text = sandbox.read(path);
    assert!(text.contains(old), "{path} lacks {old}:\n{text}");
    sandbox.write(path, text.replace(old, new));
}

fn twice(code: &str) -> Sandbox {
    Sandbox::with(&[("old/main.tf", code), ("new/main.tf", code)])
}

const PROVE: &str = "prove new --before old";

#[test]
fn an_extracted_module_is_called_again_merged_and_proven() {
    let sandbox = twice(QUEUES);
    succeed(&sandbox, "extract-module mail new --members terraform_data.mail");
    let second = "module \"billing\" {\n  source = \"./modules/mail\"\n\n  mail_name = local.names.billing\n}";
    replace(
        &sandbox,
        "new/main.tf",
        "resource \"terraform_data\" \"billing\" {\n  input = local.names.billing\n}",
        second,
    );
    replace(&sandbox, "new/main.tf", "terraform_data.billing.id", "module.billing.mail_id");
    assert_eq!(sandbox.run(PROVE).exit, 1, "the second queue has no move yet");
    succeed(&sandbox, &format!("{PROVE} --fix"));
    succeed(&sandbox, "merge-foreach new --members module.mail,module.billing --name queue");
    let proof = succeed(&sandbox, &format!("{PROVE} --format json")).stdout;
    assert!(proof.contains(r#"module.queue[\"billing\"].terraform_data.mail"#), "{proof}");
}

#[test]
fn two_groups_become_one_merged_call_with_no_edit_by_hand() {
    let sandbox = twice(QUEUES);
    succeed(&sandbox, "extract-module mail new --members terraform_data.mail --source queue");
    succeed(&sandbox, "extract-module billing new --members terraform_data.billing --source queue --reuse");
    succeed(&sandbox, "merge-foreach new --members module.mail,module.billing --name queue");
    let proof = succeed(&sandbox, &format!("{PROVE} --format json")).stdout;
    assert!(proof.contains(r#"module.queue[\"billing\"].terraform_data.mail"#), "{proof}");
    assert_eq!(sandbox.read("new/main.tf").matches("module \"").count(), 1);
}

#[test]
fn extracting_and_inlining_can_take_turns() {
    let sandbox = twice(QUEUES);
    for folder in ["first", "second"] {
        succeed(&sandbox, &format!("extract-module queues new --members 'terraform_data.*' --source {folder}"));
        succeed(&sandbox, PROVE);
        succeed(&sandbox, "inline module.queues new");
        std::fs::remove_dir_all(sandbox.path().join("new").join(folder)).unwrap();
        succeed(&sandbox, PROVE);
    }
    let code = sandbox.read("new/main.tf");
    assert!(code.starts_with(QUEUES) && code.matches("moved {").count() == 2, "{code}");
}

#[test]
fn a_new_folder_is_part_of_the_patch_and_of_the_commit() {
    const EXTRACT: &str = "extract-module mail infra --members terraform_data.mail";
    let sandbox = sandbox();
    let repository = Checkout::new(&sandbox, "infra", &[("main.tf", QUEUES)]);
    let start = repository.state();
    repository.hook("pre-commit", "exit 1");
    assert_eq!(sandbox.run(&format!("{EXTRACT} --commit --branch refused")).exit, 2);
    assert!(repository.state() == start && !sandbox.path().join("infra/modules").exists());
    repository.hook("pre-commit", "exit 0");

    succeed(&sandbox, &format!("{EXTRACT} --patch-dir out"));
    assert!(!sandbox.path().join("infra/modules").exists());
    succeed(&sandbox, &format!("{EXTRACT} --commit --branch committed"));
    assert_eq!(repository.git("status --short"), "");
    repository.git("checkout main");
    repository.git("am ../out/infra.patch");
    assert_eq!(repository.git("diff committed"), "");
    assert!(repository.git("ls-files").contains("modules/mail/variables.tf"));
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_leaves_no_folder_behind() {
    let long = QUEUES.replace("input = local.names.mail", &format!("input = \"{}\"", "x".repeat(100_000)));
    let sandbox = Sandbox::with(&[("main.tf", &long)]);
    let script = "trap '' XFSZ; ulimit -f 16; exec \"$0\" extract-module mail --members terraform_data.mail";
    let failed = output(sandbox.command("sh").args(["-c", script, env!("CARGO_BIN_EXE_tf-mod")]));
    assert!(failed.exit == 2 && failed.stderr.contains("File too large"), "{}", failed.stderr);
    assert!(sandbox.read("main.tf") == long && !sandbox.path().join("modules").exists());
}

#[test]
fn a_slip_at_the_boundary_is_not_proven() {
    const CODE: &str = r#"variable "zones" {
  type = set(string)
}

variable "position" {
  type = number
}

locals {
  sizes = [1, 2]
}

resource "terraform_data" "disk" {
  count = 2
  input = local.sizes
}

resource "terraform_data" "app" {
  for_each = var.zones
  input    = [each.key, terraform_data.disk[var.position + 1].id, local.sizes]
}

resource "terraform_data" "audit" {
  depends_on = [terraform_data.app]
}
"#;
    let slips = [
        ("new/main.tf", "terraform_data.disk[*].id", "terraform_data.disk[*].output"),
        ("new/main.tf", "terraform_data.disk[*].id", "reverse(terraform_data.disk[*].id)"),
        ("new/main.tf", "= var.zones", "= setunion(var.zones, [\"a\"])"),
        ("new/main.tf", "depends_on = [module.app]", ""),
        ("new/modules/app/main.tf", "each.key", "\"a\""),
        ("new/modules/app/variables.tf", "= any", "= list(number)"),
    ];
    for (path, old, new) in slips {
        let sandbox = twice(CODE);
        succeed(&sandbox, "extract-module app new --members terraform_data.app");
        replace(&sandbox, path, old, new);
        assert_eq!(sandbox.run(PROVE).exit, 1, "with {new} for {old}");
    }
}

#[test]
fn a_data_source_with_a_converted_argument_must_keep_its_wait() {
    const CODE: &str = r#"resource "aws_vpc" "main" {}

data "aws_subnet" "app" {
  vpc_id = aws_vpc.main.anything
}
"#;
    let sandbox = twice(CODE);
    succeed(&sandbox, "extract-module app new --members data.aws_subnet.app");
    assert_eq!(sandbox.run(PROVE).exit, 0);
    replace(&sandbox, "new/modules/app/main.tf", "depends_on = [var.vpc_anything]", "");
    assert_eq!(sandbox.run(PROVE).exit, 1);
}

#[test]
fn merged_tags_may_be_converted_only_if_a_resource_takes_them() {
    const CODE: &str = r#"variable "tags" {}

resource "aws_vpc" "shared" {
  count = COUNT
  tags  = var.tags
}

resource "aws_vpc" "app" {
  tags = merge(var.tags, { Name = "app" })
}
"#;
    for (count, exit) in [("1", 0), ("terraform.workspace == \"prod\" ? 1 : 0", 1)] {
        let sandbox = twice(&CODE.replace("COUNT", count));
        succeed(&sandbox, "extract-module app new --members aws_vpc.app");
        sandbox.write("new/modules/app/variables.tf", "variable \"tags\" {\n  type = map(string)\n}\n");
        assert_eq!(sandbox.run(PROVE).exit, exit, "with count = {count}");
    }
}

#[test]
fn only_a_schema_makes_a_tuple_and_a_list_the_same() {
    let cases = [
        ("aws_subnet", "tolist([\"a\"])", 0),
        ("aws_subnet", "tolist([\"b\"])", 1),
        ("aws_subnet", "tomap({ a = \"a\" })", 1),
        ("terraform_data", "tolist([\"a\"])", 1),
    ];
    for (kind, value, exit) in cases {
        let sandbox = twice(&format!("resource \"{kind}\" \"a\" {{\n  input = [\"a\"]\n}}\n"));
        replace(&sandbox, "new/main.tf", "[\"a\"]", value);
        assert_eq!(sandbox.run(PROVE).exit, exit, "{value} in {kind}");
    }
}
