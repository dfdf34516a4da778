//! Each test has one right rewrite, which must pass, and wrong ones made from it, which must not.

use crate::intent::Intent;
use crate::intent::documents::{Claim, Holder, Mend};
use crate::syntax::{File, FileName, Module};

type Files<'a> = &'a [(&'a str, &'a str)];

fn module(files: Files, (right, wrong): (&str, &str)) -> Module {
    let mut module = Module::default();
    for (name, text) in files {
        module.put(File::parse(FileName::new(name), text.replacen(right, wrong, 1).into()).unwrap());
    }
    module
}

/// A mistake is some text of the right rewrite, and what stands in its place.
fn check(before: Files, after: Files, claims: &[Claim], mistakes: &[(&str, &str)]) {
    let intents: Vec<_> = claims.iter().cloned().map(Intent::Documents).collect();
    let prove =
        |mistake| crate::prove::prove(&module(before, ("", "")), &module(after, mistake), &intents, &|_, _| None);
    assert_eq!(prove(("", "")), Ok(()));
    for &(right, wrong) in mistakes {
        assert!(after.iter().any(|(_, text)| text.contains(right)), "`{right}` is not in the rewrite");
        assert!(prove((right, wrong)).is_err(), "`{wrong}` passed for `{right}`");
    }
}

fn rendered() -> [Claim; 1] {
    [Claim::Rendered { data: "data.template_file.t".to_owned(), local: "local.t".to_owned() }]
}

#[test]
fn a_call_must_render_what_the_provider_did() {
    let before = r#"
        data "template_file" "t" {
          count    = var.n
          template = file("${path.module}/t.tpl")
          vars     = { told = var.a, shown = count.index }
        }
        output "one" { value = data.template_file.t[0].rendered }
        output "all" { value = data.template_file.t[*].rendered }"#;
    let after = r#"
        locals {
          t = [for i in range(var.n) : templatefile("${path.module}/t.tpl", { told = tostring(var.a), shown = i })]
        }
        output "one" { value = local.t[0] }
        output "all" { value = local.t }"#;
    let template = ("t.tpl", "${told == \"1\"} ${shown}");
    let mistakes = [
        ("tostring(var.a)", "var.a"),
        ("shown = i", "shown = count.index"),
        (", shown = i", ""),
        ("range(var.n)", "range(1)"),
        ("i })]", "i }) if i > 0]"),
        ("/t.tpl", "/u.tpl"),
        ("local.t[0]", "local.t[1]"),
        ("local.t[0]", "data.template_file.t[0].rendered"),
        ("${shown}", "${shown}!"),
    ];
    check(&[("main.tf", before), template], &[("main.tf", after), template], &rendered(), &mistakes);
}

#[test]
fn a_template_of_one_hole_must_stay_a_string() {
    let before = "data \"template_file\" \"t\" {\n template = file(\"t.tpl\")\n vars = { a = 1 }\n}";
    let after = r#"locals { t = tostring(templatefile("t.tpl", { a = 1 })) }"#;
    let template = ("t.tpl", "${a}");
    check(&[("main.tf", before), template], &[("main.tf", after), template], &rendered(), &[("tostring", "")]);
}

#[test]
fn an_inline_template_must_keep_its_text_and_its_strings() {
    let before = r#"
        data "template_file" "t" {
          template = "$${a}\n$$${b} $${a == \"1\"}"
          vars     = { a = var.a }
        }"#;
    let after = r#"locals { t = "${var.a}\n$${b} ${tostring(var.a) == "1"}" }"#;
    let mistakes = [("tostring(var.a)", "var.a"), ("$${b}", "${b}"), ("\\n", "\\\\n"), ("${var.a}", "${a}")];
    check(&[("main.tf", before)], &[("main.tf", after)], &rendered(), &mistakes);
}

#[test]
fn a_constant_may_join_the_text_of_a_branch() {
    let before = r#"
        data "template_file" "t" {
          template = "%%{if a == \"x\"}yes $${a}%%{else}no%%{endif}"
          vars     = { a = "x" }
        }"#;
    let after = r#"locals { t = "%{if "x" == "x"}yes x%{else}no%{endif}" }"#;
    let mistakes = [("yes x", "yes y"), ("yes x%{else}no", "yes %{else}xno"), ("%{else}", "%{~else}")];
    check(&[("main.tf", before)], &[("main.tf", after)], &rendered(), &mistakes);
}

#[test]
fn a_loop_over_the_texts_must_be_the_loop_over_the_instances() {
    let before = r#"
        data "template_file" "t" {
          count    = var.n
          template = "a"
        }
        output "all" { value = [for t in data.template_file.t : t.rendered] }
        output "map" { value = { for k, t in data.template_file.t : k => upper(t.rendered) } }
        output "size" { value = length(data.template_file.t) }
        output "other" { value = [for t in var.list : t.rendered] }"#;
    let after = r#"
        locals { t = [for i in range(var.n) : "a"] }
        output "all" { value = local.t }
        output "map" { value = { for k, t in local.t : k => upper(t) } }
        output "size" { value = length(local.t) }
        output "other" { value = [for t in var.list : t.rendered] }"#;
    let mistakes = [
        ("upper(t)", "upper(t.rendered)"),
        ("upper(t)", "upper(k)"),
        ("length(local.t)", "length(local.t[0])"),
        ("value = local.t", "value = [for t in local.t : t.rendered]"),
        ("[for t in var.list : t.rendered]", "var.list[*].rendered"),
        ("[for t in var.list : t.rendered]", "[for t in var.list : t]"),
    ];
    check(&[("main.tf", before)], &[("main.tf", after)], &rendered(), &mistakes);
}

#[test]
fn only_the_claimed_var_may_be_supplied() {
    let before = "variable \"b\" {}\nlocals { t = templatefile(\"t.tpl\", { a = 1 }) }";
    let after = "variable \"b\" {}\nlocals { t = templatefile(\"t.tpl\", { a = 1, b = var.b }) }";
    let claim = Claim::Supplied { holder: "local.t".to_owned(), name: "b".to_owned(), source: "var.b".to_owned() };
    let mistakes = [("a = 1", "a = 2"), ("a = 1, ", ""), ("var.b", "var.c"), ("var.b", "var.b, c = 1"), ("t.tpl", "u")];
    check(&[("main.tf", before)], &[("main.tf", after)], &[claim], &mistakes);
}

#[test]
fn only_an_unused_provider_may_be_dropped() {
    let before = "terraform {\n required_providers {\n aws = \"6\"\n template = \"2\"\n }\n}\nprovider \"template\" {}";
    let after = "terraform {\n required_providers {\n aws = \"6\"\n }\n}";
    let mistakes = [("aws = \"6\"", ""), ("aws = \"6\"", "aws = \"6\"\n template = \"1\"")];
    check(&[("main.tf", before)], &[("main.tf", after)], &[Claim::ProviderDropped], &mistakes);

    let user = ("user.tf", "resource \"template_dir\" \"d\" {}");
    let [before, after] = [before, after].map(|text| module(&[("main.tf", text), user], ("", "")));
    assert!(super::prove(&before, &after, &[&Claim::ProviderDropped]).unwrap_err().contains("template_dir.d"));
}

#[test]
fn a_document_may_change_only_in_the_claimed_types() {
    let before = r#"{"name": "a", "memory": "${size}", "cpu": "1", "env": {"value": "2", "memory": "lots"}}"#;
    let after = r#"[{"name": "a", "memory": ${size}, "cpu": "1", "env": {"value": "2", "memory": "lots"}}]"#;
    let claim = |field: &str, mend| Claim::Mended {
        holder: Holder::Template("t.tpl".to_owned()),
        field: field.to_owned(),
        mend,
    };
    let mistakes = [
        ("\"2\"", "2"),
        ("\"lots\"", "lots"),
        ("${size}", "${other}"),
        ("\"a\"", "[\"a\"]"),
        ("\"cpu\": \"1\", ", ""),
        ("}}]", "}}, {}]"),
        ("}}]", "}}"),
    ];
    check(
        &[("t.tpl", before)],
        &[("t.tpl", after)],
        &[claim("", Mend::Wrap), claim("memory", Mend::Unquote)],
        &mistakes,
    );
}

#[test]
fn an_encoded_value_may_change_only_in_the_claimed_types() {
    let before = r#"locals { c = { memory = "1", cpu = var.cpu, user = 0 } }"#;
    let after = r#"locals { c = { memory = 1, cpu = tonumber(var.cpu), user = "0" } }"#;
    let claims = [("memory", Mend::Unquote), ("cpu", Mend::Unquote), ("user", Mend::Quote)].map(|(field, mend)| {
        Claim::Mended { holder: Holder::Address("local.c".to_owned()), field: field.to_owned(), mend }
    });
    let mistakes = [("memory = 1", "memory = 2"), ("tonumber", "tostring"), ("\"0\"", "[0]"), ("c =", "d =")];
    check(&[("main.tf", before)], &[("main.tf", after)], &claims, &mistakes);
}

#[test]
fn jsonencode_must_be_given_the_value_of_the_heredoc() {
    let before = r#"
        variable "name" { type = string }
        locals {
          doc = <<EOF
            {"a": "${var.name}", "b": "${var.any}", "c": ${var.any}, "d": ${jsonencode(var.list)}, "e": [1, "\/$${x}"]}
          EOF
          other = 1
        }"#;
    let after = r#"
        variable "name" { type = string }
        locals {
          doc = jsonencode({ a = var.name, b = tostring(var.any), c = jsondecode(var.any), d = var.list, e = [1, "/$${x}"] })
          other = 1
        }"#;
    let mistakes = [
        ("tostring(var.any)", "\"${var.any}\""),
        ("jsondecode(var.any)", "var.any"),
        ("d = var.list", "d = jsonencode(var.list)"),
        ("[1,", "[\"1\","),
        ("$${x}", "${x}"),
        ("\"/", "\"\\\\/"),
        ("a = var.name, ", ""),
        ("other = 1", "other = 2"),
    ];
    check(
        &[("main.tf", before)],
        &[("main.tf", after)],
        &[Claim::Encoded { holder: "local.doc".to_owned() }],
        &mistakes,
    );
}
