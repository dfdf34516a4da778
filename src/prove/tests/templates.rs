//! Templates and JSON text.

use super::Rewrite;
use crate::model::{Exception, Leeway};
use crate::prove::Cause::*;
use crate::prove::Fault::*;
use crate::syntax::FileName;

const VARIABLES: &str =
    "variable a {}\nvariable b {}\nvariable n { type = number }\nvariable list { type = list(any) }";

fn argument(local: &str, leeway: Leeway) -> Exception {
    Exception::Argument { address: format!("local.{local}"), name: local.to_owned(), leeway }
}

#[test]
fn a_call_renders_what_the_provider_did() {
    let before = r#"
        data template_file t {
          count    = var.n
          template = file("${path.module}/t.tpl")
          vars     = { told = var.a, shown = count.index }
        }
        output one { value = data.template_file.t[0].rendered }
        output all { value = data.template_file.t[*].rendered }"#;
    let after = r#"
        locals {
          t = [for i in range(var.n) : templatefile("${path.module}/t.tpl", { told = tostring(var.a), shown = i })]
        }
        output one { value = local.t[0] }
        output all { value = local.t }"#;
    rejects! { Rewrite::new(before, after).beside(VARIABLES).beside("--- t.tpl\n${told == \"1\"} ${shown}");
        "tostring(var.a)" => "var.a", Expression { .. },
        "shown = i" => "shown = count.index", Expression { .. },
        ", shown = i" => "", Expression { .. },
        "range(var.n)" => "range(1)", Expression { .. },
        "i })]" => "i }) if i > 0]", Expression { .. },
        "/t.tpl" => "/u.tpl", Expression { .. },
        "local.t[0]" => "local.t[1]", Expression { .. },
        "local.t[0]" => "data.template_file.t[0].rendered", Broken(DanglingReference),
        "${shown}" => "${shown}!", Expression { .. },
    }
}

#[test]
fn an_inline_template_keeps_its_text_and_its_strings() {
    let before = r#"
        data template_file t {
          template = "$${a}\n%%{if b == \"x\"}yes $${b}%%{else}no%%{endif} $${a == \"1\"}"
          vars     = { a = var.a, b = "x" }
        }
        output o { value = data.template_file.t.rendered }"#;
    let after = r#"output o { value = "${var.a}\n%{if true}yes x%{else}no%{endif} ${tostring(var.a) == "1"}" }"#;
    rejects! { Rewrite::new(before, after).beside(VARIABLES);
        "tostring(var.a)" => "var.a", Expression { .. },
        "\\n" => "\\\\n", Expression { .. },
        "${var.a}" => "$${var.a}", Expression { .. },
        "yes x%{else}no" => "yes %{else}xno", Expression { .. },
    }
}

#[test]
fn a_template_of_one_hole_stays_a_string() {
    let before = "data template_file t {\ntemplate = \"$${a}\"\nvars = { a = 1 }\n}
        output o { value = data.template_file.t.rendered }";
    rejects! { Rewrite::new(before, "output o { value = tostring(1) }");
        "tostring" => "", Value { .. },
    }
}

#[test]
fn only_an_unused_provider_may_be_dropped() {
    let code =
        |more: &str| format!("resource aws_vpc a {{}}\nterraform {{\nrequired_providers {{\naws = \"6\"\n{more}}}\n}}");
    let rewrite = Rewrite::new(code("template = \"2\"\n") + "\nprovider template {}", code(""));
    rejects! { rewrite.except(Exception::Provider("template".to_owned()));
        "aws = \"6\"" => "", Setting { .. },
        "resource aws_vpc a {}" => "resource aws_vpc a {}\ndata template_file t {}", Setting { .. },
    }
}

#[test]
fn a_repair_changes_only_the_argument_that_it_declares() {
    let code = |vars: &str| {
        format!(
            "locals {{\nt = templatefile(\"t.tpl\", {{ {vars} }})\nu = 1\n}}\noutput o {{ value = [local.t, local.u] }}"
        )
    };
    let rewrite = Rewrite::new(code("a = 1"), code("a = 1, b = var.b")).beside(VARIABLES).beside("--- t.tpl\n${a}${b}");
    rejects! { rewrite.except(argument("t", Leeway::Words(vec!["b = var.b".to_owned()])));
        "u = 1" => "u = 2", Value { .. },
        "var.b" => "var.c", Broken(DanglingReference),
        "a = 1" => "a = 2", BeyondRepair,
        "a = 1, " => "", BeyondRepair,
        "t.tpl" => "u.tpl", BeyondRepair,
    }
}

#[test]
fn a_repair_changes_only_the_file_that_it_declares() {
    let code =
        "output o { value = [templatefile(\"t.tpl\", { size = 1 }), file(\"u.tpl\")] }\n--- u.tpl\ntext\n--- t.tpl\n";
    let before = r#"{"name": "a", "memory": "${size}", "cpu": "1"}"#;
    let after = r#"[{"name": "a", "memory": ${size}, "cpu": "1"}]"#;
    let rewrite = Rewrite::new(code.to_owned() + before, code.to_owned() + after);
    rejects! { rewrite.except(Exception::File(FileName::new("t.tpl")));
        "text" => "other", Value { .. },
        "size = 1" => "size = 2", Expression { .. },
        "${size}" => "${other}", BeyondRepair,
        "\"a\"" => "\"b\"", BeyondRepair,
        ", \"cpu\": \"1\"" => "", BeyondRepair,
    }
}

#[test]
fn jsonencode_is_given_the_value_of_the_heredoc() {
    let before = r#"
        locals {
          doc = <<EOF
            {"a": "${var.name}", "b": "${var.a}", "c": ${var.a}, "d": ${jsonencode(var.list)}, "e": [1, "\/$${x}"]}
          EOF
        }"#;
    let after = r#"
        locals {
          doc = jsonencode({ a = var.name, b = tostring(var.a), c = jsondecode(var.a), d = var.list, e = [1, "/$${x}"] })
        }"#;
    let rewrite = Rewrite::new(before, after).beside(VARIABLES).beside("variable name { type = string }");
    rejects! { rewrite.except(argument("doc", Leeway::JsonLayout));
        "tostring(var.a)" => "\"${var.a}\"", Expression { .. },
        "jsondecode(var.a)" => "var.a", Expression { .. },
        "d = var.list" => "d = jsonencode(var.list)", Expression { .. },
        "[1," => "[\"1\",", Expression { .. },
        "$${x}" => "x", Expression { .. },
        "\"/" => "\"\\\\/", Expression { .. },
        "a = var.name, " => "", Expression { .. },
    }
}
