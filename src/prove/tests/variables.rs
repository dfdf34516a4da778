//! A module's variables, and what sets them.

use super::Rewrite;
use crate::model::{Exception, Kind, Leeway};
use crate::prove::Cause::*;
use crate::prove::Fault::*;

#[test]
fn a_renamed_variable() {
    let code = |name: &str| {
        format!(
            "variable {name} {{\ndefault = 0\nvalidation {{ condition = var.{name} < 9 }}\n}}
            output o {{ value = var.{name} }}\n--- terraform.tfvars\n{name} = 1"
        )
    };
    let renamed = Exception::Renamed { kind: Kind::Variable, old: "a".to_owned(), new: "b".to_owned() };
    rejects! { Rewrite::new(code("a"), code("b")).except(renamed);
        "value = var.b" => "value = var.a", Broken(DanglingReference),
        "\nb = 1" => "\na = 1", Given { .. },
        "default = 0" => "default = 1", Setting { .. },
        "var.b < 9" => "var.b < 8", Condition { is_new: true },
        "var.b < 9" => "true", Broken(ConstantCondition),
        "validation { condition = var.b < 9 }" => "", Condition { is_new: false },
        "default = 0" => "default = 0\nsensitive = true", Sensitivity,
    }
}

#[test]
fn a_type_converts_and_drops_nothing() {
    let before = r#"variable task {
  default = { cpu = 1, zones = ["b", "a"] }
}
output cpu { value = var.task.cpu }
--- prod.tfvars
task = { cpu = 2, zones = [] }"#;
    let after = before.replace("  default", "  type = object({ cpu = number, zones = list(string) })\n  default");
    rejects! { Rewrite::new(before, after).except(Exception::Typed("task".to_owned()));
        "cpu = number" => "cpu = string", KnownValue { .. },
        "cpu = number, " => "", KnownValue { .. } | Broken(AlwaysFails),
        ", zones = list(string)" => "", KnownValue { .. },
        "list(string)" => "set(string)", KnownValue { .. },
        "cpu = 1" => "cpu = 3", Setting { .. },
        "cpu = 2" => "cpu = 3", Given { .. },
        "var.task.cpu" => "var.task.zones", Expression { .. },
        "  default" => "  nullable = false\n  default", Setting { .. },
    }
}

#[test]
fn a_type_fits_what_the_shell_gives() {
    let typed = |kind: &str, input| {
        let rewrite = Rewrite::new("variable x {}", format!("variable x {{ type = {kind} }}"));
        rewrite.except(Exception::Typed("x".to_owned())).with_input("x", input)
    };
    rejects! { typed("string", "5");
        "string" => "number", KnownValue { .. },
    }
    rejects! { typed("map(number)", "{a = 5}");
        "number" => "string", KnownValue { .. },
        "map" => "list", KnownValue { .. },
    }
}

#[test]
fn a_stored_value_is_the_one_that_the_engine_would_read() {
    let before = "variable tags { type = any }\nvariable kept { default = 0 }\nvariable more { default = 0 }
--- terraform.tfvars.json\n{\"kept\": 1}";
    let rewrite = Rewrite::new(before, before.replace("1}", r#"1, "tags": {"a": "x", "b": 2}}"#));
    rejects! { rewrite.except(Exception::Stored("tags".to_owned())).with_input("tags", r#"{a = "x", b = 2}"#);
        r#""b": 2"# => r#""b": "2""#, Given { .. },
        r#", "b": 2"# => "", Given { .. },
        r#"{"a": "x", "b": 2}"# => r#""{a = \"x\", b = 2}""#, Given { .. },
        r#""kept": 1, "# => "", Given { .. },
        r#""kept": 1"# => r#""kept": 1, "more": 1"#, Given { .. },
        "any" => "map(string)", Expression { .. },
    }
}

#[test]
fn a_selector_chooses_what_its_address_named() {
    let before = r#"variable x { default = "t.b" }
        resource t a {}
        resource t b {}
        output o { value = "id ${var.x}.ids[0].name" }
--- prod.tfvars
x = "t.a""#;
    let after = r#"variable x {
          default = "b"
          validation {
            condition     = contains(["a", "b"], var.x)
            error_message = "Choose a or b."
          }
        }
        resource t a {}
        resource t b {}
        locals { all = { a = t.a, b = t.b } }
        output o { value = "id ${local.all[var.x].ids[0].name}" }
--- prod.tfvars
x = "a""#;
    let choices = ["a", "b"].map(|key| (format!("t.{key}"), key.to_owned())).to_vec();
    let selector = Exception::Selector { variable: "x".to_owned(), collection: "local.all".to_owned(), choices };
    let leeway = Leeway::Words(vec!["local.all".to_owned()]);
    let argument = Exception::Argument { address: "output.o".to_owned(), name: "value".to_owned(), leeway };
    rejects! { Rewrite::new(before, after).except(selector).except(argument);
        "ids[0]" => "ids[1]", BeyondRepair,
        ".name}" => ".nam}e", BeyondRepair,
        "\"id " => "\"", BeyondRepair,
        "all[var.x]" => "all[\"a\"]", BeyondRepair,
        "a = t.a, b = t.b" => "a = t.b, b = t.a", BeyondRepair,
        "b = t.b" => "b = t.b.id", BeyondRepair,
        "default = \"b\"" => "default = \"a\"", Given { .. },
        "x = \"a\"" => "x = \"t.a\"", Given { .. },
        "[\"a\", \"b\"]" => "[\"a\"]", Condition { is_new: true },
        "contains([\"a\", \"b\"], var.x)" => "var.x != null", Condition { is_new: false },
    "t b {}" => "t b { input = local.all[var.x].id }", Cycle(_),
    }
}

#[test]
fn a_type_may_do_only_what_the_provider_would() {
    let code =
        |arguments: &str| format!("variable x {{}}\nvariable y {{}}\nresource aws_instance a {{\n{arguments}\n}}");
    let old = code("subnet_id = var.x\ntags = merge(var.x, var.y)\nmonitoring = var.y");
    let new = code("subnet_id = tostring(var.x)\ntags = merge(var.x, var.y)\nmonitoring = var.y");
    rejects! { Rewrite::new(old, new);
        "tostring(var.x)" => "tostring(var.y)", Expression { .. },
        "tostring(var.x)" => "tonumber(var.x)", Expression { .. },
        "monitoring = var.y" => "monitoring = tostring(var.y)", Expression { .. },
        "merge(var.x" => "merge(tomap(var.x)", Expression { .. },
    }
}
