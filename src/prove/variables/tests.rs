//! Each test has a right rewrite, and changes to it that the prover must reject.

use crate::intent::Intent;
use crate::intent::variables::{Claim, Selection};
use crate::syntax::{File, FileName, Module};

/// A line `== name` starts another file. The first is `main.tf`.
fn module(files: &str) -> Module {
    let mut module = Module::default();
    for file in format!("main.tf\n{files}").split("\n== ") {
        let (name, text) = file.split_once('\n').unwrap();
        module.put(File::parse(FileName::new(name), format!("{text}\n").into()).unwrap());
    }
    module
}

/// Each mistake replaces a piece of `after`, and comes with a part of the reason to reject it.
fn check(before: &str, after: &str, claim: Claim, mistakes: &[(&str, &str, &str)]) {
    let intents = [Intent::Variables(claim)];
    let prove = |after: &str| crate::prove::prove(&module(before), &module(after), &intents, &|_, _| None);
    assert_eq!(prove(after), Ok(()));
    for (right, wrong, reason) in mistakes {
        assert!(after.contains(right), "{right}");
        let verdict = prove(&after.replace(right, wrong));
        assert!(verdict.as_ref().is_err_and(|it| it.contains(reason)), "{wrong}: {verdict:?}");
    }
}

#[test]
fn a_type_converts_and_drops_nothing() {
    let before = r#"
variable "task" {
  default = { cpu = 1, zones = ["b", "a"] }
}
output "cpu" { value = var.task.cpu }
== prod.tfvars
task = { cpu = 2, zones = [] }"#;
    let kind = "object({ cpu = number, zones = list(string) })";
    let after = before.replace("  default", &format!("  type = {kind}\n  default"));
    let claim = Claim::Typed { variable: "task".to_owned(), input: None };
    let mistakes = [
        ("cpu = number", "cpu = string", "would change its value"),
        ("cpu = number, ", "", "would change its value"),
        ("list(string)", "set(string)", "would change its value"),
        ("list(string)", "list(any)", "not spelled out"),
        (kind, "any", "not spelled out"),
        ("cpu = 1", "cpu = 3", "main.tf has changed"),
        ("cpu = 2", "cpu = 3", "prod.tfvars has changed"),
        ("var.task.cpu", "var.task.zones", "main.tf has changed"),
        ("  default", "  nullable = false\n  default", "main.tf has changed"),
    ];
    check(before, &after, claim, &mistakes);
}

#[test]
fn a_type_fits_the_environment() {
    let claim = |input: &str| Claim::Typed { variable: "x".to_owned(), input: Some(input.to_owned()) };
    let (before, reason) = ("variable \"x\" {}", "would change TF_VAR_x");
    check(before, "variable \"x\" { type = string }", claim("5"), &[("string", "number", reason)]);
    check(before, "variable \"x\" { type = map(number) }", claim("{a = 5}"), &[("number", "string", reason)]);
}

#[test]
fn a_stored_value_is_the_one_that_the_engine_would_read() {
    let before = "variable \"tags\" { type = map(any) }\n== terraform.tfvars.json\n{\"kept\": 1}";
    let after = before.replace("1}", r#"1, "tags": {"a": "x", "b": 2}}"#);
    let claim = Claim::Stored {
        variable: "tags".to_owned(),
        input: r#"{a = "x", b = 2}"#.to_owned(),
        file: "terraform.tfvars.json".to_owned(),
    };
    let mistakes = [
        (r#""b": 2"#, r#""b": "2""#, "does not gain"),
        (r#", "b": 2"#, "", "does not gain"),
        (r#"{"a": "x", "b": 2}"#, r#""{a = \"x\", b = 2}""#, "does not gain"),
        (r#""kept": 1, "#, "", "another variable"),
        (r#""kept": 1"#, r#""kept": 1, "more": 1"#, "another variable"),
        ("map(any)", "map(string)", "main.tf has changed"),
    ];
    check(before, &after, claim, &mistakes);
}

fn selection(collection: &str) -> Claim {
    let choices = ["a", "b"].map(|name| (format!("t.{name}"), name.to_owned())).to_vec();
    Claim::Selects(Selection { variable: "x".to_owned(), collection: collection.to_owned(), choices })
}

const VALIDATION: &str = "validation {\ncondition = contains([\"a\", \"b\"], var.x)\nerror_message = \"No.\"\n}";

#[test]
fn a_selection_reads_what_was_glued_on() {
    let before = r#"
variable "x" {
  default = "t.b"
}
resource "t" "this" { for_each = toset(["a", "b"]) }
output "text" { value = "id ${var.x}.ids[0].name, ${var.x}!" }
output "is_a" { value = var.x == "t.a" }
== prod.tfvars
x = "t.a""#;
    let after = before
        .replace("default = \"t.b\"", &format!("type = string\ndefault = \"b\"\n{VALIDATION}"))
        .replace("${var.x}.ids[0].name", "${t.this[var.x].ids[0].name}")
        .replace("\"t.a\"", "\"a\"");
    let changed = "has changed";
    let mistakes = [
        ("ids[0]", "ids[1]", changed),
        (".name}", ".nam}e", changed),
        (".name}", "}", changed),
        ("\"id ", "\"", changed),
        ("t.this[var.x]", "t.this[\"a\"]", changed),
        ("${var.x}!", "${t.this[var.x]}!", changed),
        ("== \"a\"", "== \"b\"", changed),
        ("type = string", "type = number", changed),
        ("default = \"b\"", "default = \"a\"", changed),
        ("x = \"a\"", "x = \"t.a\"", "is no key"),
        (VALIDATION, "", "no validation"),
        ("contains([\"a\", \"b\"]", "contains([\"a\"]", changed),
        ("toset([\"a\", \"b\"])", "toset([\"a\"])", "is not what t.b was"),
    ];
    check(before, &after, selection("t.this"), &mistakes);
}

#[test]
fn a_lookup_map_holds_each_member_under_its_key() {
    let before =
        "variable \"x\" {\n}\nresource \"t\" \"a\" {}\nresource \"t\" \"b\" {}\noutput \"o\" { value = var.x.id }";
    let after = before.replace("{\n}", &format!("{{\n{VALIDATION}\n}}")).replace("var.x.id", "local.all[var.x].id")
        + "\nlocals { all = { a = t.a, b = t.b } }";
    let mistakes = [
        ("a = t.a, b = t.b", "a = t.b, b = t.a", "is not what t.a was"),
        ("b = t.b", "b = t.b.id", "is not what t.b was"),
        ("\"t\" \"b\" {}", "\"t\" \"b\" { input = local.all[var.x].id }", "has changed"),
        ("\nlocals {", "\nlocals { other = 1 }\nlocals {", "has changed"),
    ];
    check(before, &after, selection("local.all"), &mistakes);

    let in_member = |text: &str| text.replace("\"t\" \"b\" {}\noutput \"o\" { value", "\"t\" \"b\" { input");
    let intents = [Intent::Variables(selection("local.all"))];
    let verdict = crate::prove::prove(&module(&in_member(before)), &module(&in_member(&after)), &intents, &|_, _| None);
    assert_eq!(verdict, Err("there is a dependency cycle through t.b".to_owned()));
}
