//! Values that cross into a called module.

use super::{Cause::*, Rewrite};
use crate::prove::Fault::UncheckedAttribute;

/// `code` after its one resource, `t.a`, has gone into a module with the variable `x`.
fn extracted(argument: &str, settings: &str, body: &str) -> String {
    format!(
        "module m {{\nsource = \"./m\"\non = var.on\nx = {argument}\n}}\nmoved {{\nfrom = t.a\nto = module.m.t.a\n}}\n\
         --- m/main.tf\nvariable on {{}}\nvariable x {{ {settings} }}\nresource t a {{\ncount = var.on ? 1 : 0\n{body}\n}}"
    )
}

fn rewrite(shared: &str, old: &str, after: &str) -> Rewrite {
    let shared = format!("variable on {{ type = bool }}\n{shared}");
    Rewrite::new(format!("{shared}\nresource t a {{\ncount = var.on ? 1 : 0\n{old}\n}}"), format!("{shared}\n{after}"))
}

/// With a resource whose provider is known in the place of `t.a`.
fn of_aws(Rewrite { before, after, .. }: Rewrite) -> Rewrite {
    let [before, after] =
        [before, after].map(|code| code.replace("resource t a", "resource aws_vpc a").replace("t.a\n", "aws_vpc.a\n"));
    Rewrite::new(before, after)
}

#[test]
fn a_setting_that_not_every_environment_has() {
    let shared = "variable env { type = string }\nlocals { all = { dev = {}, prod = { size = 2, disk = 3 } } }";
    let after = extracted("try(local.all[var.env].size, null)", "type = number", "input = var.x");
    rejects! { rewrite(shared, "input = local.all[var.env].size", &after);
        "try(local.all[var.env].size, null)" => "local.all[var.env].size", Eager,
        "].size, null" => "].disk, null", Expression { .. },
        "type = number" => "type = string", Expression { .. },
        "{ type = number }" => "{\ntype = number\nnullable = false\n}", Eager,
        "].size, null" => "].size, \"none\"", Eager,
        "].size, null" => "].size, local.all[var.env].disk", Eager,
        "input = var.x\n}" => "input = var.x\n}\nlocals { name = \"n-${var.x}\" }", Eager,
    }
}

#[test]
fn a_mark_on_what_a_provider_has_marked() {
    let after = extracted("random_password.p.result", "sensitive = true", "input = var.x");
    rewrite("resource random_password p {}", "input = random_password.p.result", &after).check(&[]);
    let after = extracted("random_password.p.id", "sensitive = false", "input = var.x");
    rejects! { rewrite("resource random_password p {}", "input = random_password.p.id", &after);
        "sensitive = false" => "sensitive = true", Sensitivity,
    }
}

#[test]
fn a_map_converts_the_default_of_a_lookup() {
    let shared = "variable m { type = map(string) }\nlocals { m = { for k, v in var.m : \"@${k}\" => v } }";
    let [text, number] = ["\"none\"", "0"].map(|default| format!("input = lookup(MAP, \"@a\", {default})"));
    let of = |body: &str, settings| {
        let after = extracted("local.m", settings, &body.replace("MAP", "var.x"));
        rewrite(shared, &body.replace("MAP", "local.m"), &after)
    };
    of(&text, "type = map(string)").check(&[]);
    rejects! { of(&number, "type = any");
        "type = any" => "type = map(string)", Expression { .. },
    }
}

#[test]
fn an_attribute_of_a_variable_that_may_be_null() {
    let of = |nullable: bool, argument| {
        let shared = format!("variable o {{\ntype = object({{ a = string }})\nnullable = {nullable}\n}}");
        rewrite(&shared, "input = var.o.a", &extracted(argument, "type = any", "input = var.x"))
    };
    of(false, "var.o.a").check(&[]);
    rejects! { of(true, "try(var.o.a, null)");
        "try(var.o.a, null)" => "var.o.a", Eager,
    }
}

#[test]
fn a_data_source_that_waits_through_an_output() {
    let reader = |awaited: &str| format!("data t read {{\ninput = {awaited}\ndepends_on = [{awaited}]\n}}");
    let of = |key: &str| {
        let before = format!("resource t secret {{ input = t.key.id }}\n{}", reader("t.secret"));
        let call =
            "module m {\nsource = \"./m\"\nkey = t.key.id\n}\nmoved {\nfrom = t.secret\nto = module.m.t.secret\n}";
        let callee = "variable key {}\nresource t secret { input = var.key }\noutput secret { value = t.secret }";
        let key = format!("resource t key {{ input = {key} }}");
        let after = format!("{key}\n{call}\n{}\n--- m/main.tf\n{callee}", reader("module.m.secret"));
        Rewrite::new(format!("{key}\n{before}"), &after).causes(&after)
    };
    assert_eq!(of("1"), []);
    assert!(matches!(&of("timestamp()")[..], [Deferral { is_gained: true, on }] if on == "t.key"));
}

#[test]
fn a_type_refuses_what_try_would_catch() {
    for reader in ["try(jsondecode(X), [])", "can(lower(X))", "try(\"a-${X}\", \"\")", "try(join(\"-\", [X, 1]), \"\")"]
    {
        let after = extracted("t.b.output", "type = any", &format!("input = {}", reader.replace('X', "var.x")));
        rejects! { rewrite("resource t b {}", &format!("input = {}", reader.replace('X', "t.b.output")), &after);
            "type = any" => "type = string", Eager | Expression { .. },
        }
    }
}

#[test]
fn an_attribute_that_a_loop_only_tries() {
    let after = extracted("t.b", "", "input = [for it in var.x : try(it.arn, 0)]");
    let narrowed = |code: &str| after.replace("it.arn", "it").replace("x = t.b", &format!("x = {code}"));
    let rewrite = rewrite("resource t b { count = 2 }", "input = [for it in t.b : try(it.arn, 0)]", &after);
    rewrite.check(&[]);
    for code in ["t.b[*].arn", "[for it in t.b : it.arn]"] {
        let causes = rewrite.causes(&rewrite.after.replace(&after, &narrowed(code)));
        assert!(causes.contains(&Broken(UncheckedAttribute)), "{code}: {causes:?}");
    }
}

#[test]
fn a_setting_under_the_condition_of_its_reader() {
    let shared = "variable env { type = string }\nlocals { all = { dev = {}, prod = { size = 2 } } }";
    let after = extracted("var.on ? local.all[var.env].size : null", "type = number", "input = var.x");
    rejects! { rewrite(shared, "input = local.all[var.env].size", &after);
        "x = var.on ?" => "x = !var.on ?", Expression { .. },
        "x = var.on ?" => "x = var.on || var.env == \"dev\" ?", Eager,
    }
}

#[test]
fn tags_convert_where_every_plan_shows_that_they_do() {
    let causes = |witness: &str, argument: &str| {
        let locals = format!("locals {{\nbase = jsondecode(var.text)\ngiven = {argument}\n}}");
        let body = |tags: &str| format!("tags = merge({tags}, {{ Name = \"a\" }})");
        let after = extracted("local.given", "type = map(string)", &body("var.x"));
        let rewrite =
            of_aws(rewrite(&format!("variable text {{}}\n{locals}\n{witness}"), &body("local.given"), &after));
        rewrite.causes(&rewrite.after)
    };
    let tagged = |name: &str, tags: &str| format!("resource aws_eip {name} {{\ntags = {tags}\n}}\n");
    let defaults = "provider aws {\nalias = \"b\"\ndefault_tags {\ntags = local.base\n}\n}\n";
    let [named, owned] = ["Name", "Owner"].map(|key| tagged(key, &format!("merge(local.base, {{ {key} = 1 }})")));
    for (witness, argument, is_proven) in [
        (tagged("b", "local.base"), "merge(local.base, { team = 1 })", true),
        (tagged("b", "local.base"), "merge(local.base, { Name = jsondecode(var.text).name })", false),
        (format!("{defaults}data aws_region b {{ provider = aws.b }}"), "local.base", true),
        (format!("{defaults}data aws_region b {{}}"), "local.base", false),
        (format!("{named}{owned}"), "merge(local.base, { team = 1 })", true),
        (format!("{named}{owned}"), "local.base", false),
        (named.clone(), "local.base", false),
        (named, "merge(local.base, { Name = 2 })", true),
        (tagged("b", "merge(local.base, jsondecode(var.text).more)"), "local.base", false),
        (tagged("b", "local.base\ncount = var.on ? 1 : 0"), "local.base", false),
    ] {
        let causes = causes(&witness, argument);
        assert_eq!(causes.is_empty(), is_proven, "{argument} beside {witness}: {causes:?}");
    }
}

#[test]
fn the_elements_of_a_loop_keep_their_types() {
    let shared = "variable m { type = map(string) }\nvariable texts { type = map(list(string)) }\n\
                  variable numbers { type = map(list(number)) }\nlocals { m = { for k, v in var.m : \"@${k}\" => v } }";
    for collection in [
        "flatten([for list in coalesce(var.KIND, {}) : [for it in list : { key = it }]])",
        "merge({ for k, list in var.KIND : k => { key = list[0] } }, {}, { for k, it in var.m : k => { key = it } })",
    ] {
        for (kind, is_proven) in [("texts", true), ("numbers", false)] {
            let body =
                format!("input = [for it in {} : lookup(MAP, it.key, it.key)]", collection.replace("KIND", kind));
            let after =
                extracted("local.m\nm = var.m\ntexts = var.texts\nnumbers = var.numbers", "type = map(string)", &body)
                    .replace("MAP", "var.x")
                    + "\nvariable m {}\nvariable texts {}\nvariable numbers {}";
            let rewrite = rewrite(shared, &body.replace("MAP", "local.m"), &after);
            assert_eq!(rewrite.causes(&rewrite.after).is_empty(), is_proven, "{body}");
        }
    }
}

#[test]
fn a_key_that_is_its_own_default_shows_its_type_unless_the_provider_converts_it() {
    let shared =
        "variable m { type = map(string) }\nlocals { m = { for k, v in var.m : \"@${k}\" => v } }\nresource t b {}";
    let looped = "[for it in t.b.keys : lookup(MAP, it, it)]";
    let nested = |argument: &str| {
        format!("dynamic rule {{\nfor_each = t.b.keys\ncontent {{ {argument} = lookup(MAP, rule.key, rule.key) }}\n}}")
    };
    for (body, is_proven) in [
        (format!("subnet_ids = {looped}"), true),
        (format!("description = jsonencode({looped})"), false),
        ("vpc_id = lookup(MAP, t.b.key, t.b.key)".to_owned(), true),
        ("vpc_id = lookup(MAP, t.b.key, t.b.other)".to_owned(), false),
        (nested("name"), true),
        (nested("anything"), false),
    ] {
        let after =
            extracted("local.m\nb = t.b", "type = map(string)", &body.replace("MAP", "var.x").replace("t.b", "var.b"));
        let rewrite = of_aws(rewrite(shared, &body.replace("MAP", "local.m"), &(after + "\nvariable b {}")));
        assert_eq!(rewrite.causes(&rewrite.after).is_empty(), is_proven, "{body}");
    }
}

#[test]
fn an_object_is_looked_into_as_a_map_unless_the_key_may_be_marked() {
    let variables = "variable m { type = map(string) }\nvariable passing { ephemeral = true }";
    let looped = "{ for k, v in var.m : k => v }";
    for table in ["{ a = \"1\", b = \"2\" }".to_owned(), looped.to_owned(), format!("merge({looped}, {looped})")] {
        for (body, is_proven) in [
            ("MAP[terraform.workspace]", true),
            ("MAP[lower(sensitive(terraform.workspace))]", false),
            ("MAP[var.m.key]", true),
            ("MAP[lower(var.passing)]", false),
            ("[for key in concat(split(\"-\", terraform.workspace), [sensitive(\"a\")]) : MAP[key]]", false),
        ] {
            let [old, new] = ["local.table", "var.x"].map(|name| format!("input = {}", body.replace("MAP", name)));
            let shared = format!("{variables}\nlocals {{ table = {table} }}");
            let after = extracted("local.table\nm = var.m\npassing = var.passing", "type = map(string)", &new);
            let rewrite = rewrite(&shared, &old, &format!("{after}\n{variables}"));
            assert_eq!(rewrite.causes(&rewrite.after).is_empty(), is_proven, "{body} of {table}");
        }
    }
}

#[test]
fn a_coalesce_that_may_fail_has_no_type() {
    let shared = "variable a { type = list(string) }\nlocals { l = var.on ? coalesce(var.a, var.a) : [] }";
    rejects! { rewrite(shared, "input = local.l", &extracted("local.l", "type = any", "input = var.x"));
        "type = any" => "type = list(string)", Expression { .. },
    }
}

#[test]
fn only_a_schema_vouches_for_an_attribute() {
    for (block, target, other, is_proven) in [
        ("resource t b", "t.b", "t.b[0].extra", true),
        ("resource t b", "t.b", "data.t.b.extra", false),
        ("module b", "module.b", "module.b[0].extra", false),
    ] {
        let source = if target == "module.b" { "source = \"a/b/c\"" } else { "" };
        let shared = format!(
            "{block} {{\ncount = 2\n{source}\n}}\ndata t b {{}}\nresource t unused {{\ncount = 0\ninput = try({other}, 0)\n}}"
        );
        let all = format!("{target}[*].extra");
        let rewrite =
            rewrite(&shared, &format!("input = try({all}, [])"), &extracted(&all, "", "input = try(var.x, [])"));
        assert_eq!(rewrite.causes(&rewrite.after).is_empty(), is_proven, "{other}");
    }
}

#[test]
fn a_resource_of_a_policy_that_also_stands_in_a_string() {
    let policy = |kind: &str, statement: &str| {
        let body = |value| format!("policy = jsonencode({{ Statement = [{{ {} }}] }})", statement.replace('@', value));
        let after = extracted("module.b.arn", "type = string", &body("var.x"));
        let Rewrite { before, after, .. } = rewrite("module b { source = \"c/b/aws\" }", &body("module.b.arn"), &after);
        let typed = |code: String| code.replace("resource t a", &format!("resource {kind} a"));
        let [before, after] = [before, after].map(|code| typed(code).replace("t.a\n", &format!("{kind}.a\n")));
        Rewrite::new(before, after)
    };
    policy("aws_iam_policy", r#"Resource = [@, "${@}/*"]"#).check(&[]);
    policy("aws_s3_bucket_policy", r#"Resource = @ }, { NotResource = "${@}/*""#).check(&[]);
    for (kind, statement) in [
        ("aws_iam_policy", "Resource = @"),
        ("aws_iam_policy", r#"Resource = @, Sid = terraform.workspace == "a" ? "${@}/*" : "none""#),
        ("aws_iam_policy", r#"Resource = "${@}/*", Condition = { NumericEquals = { Resource = @ } }"#),
        ("aws_iam_policy", r#"Resource = "${@}/*", Principal = { AWS = @ }"#),
        ("aws_kms_key", r#"Resource = [@, "${@}/*"]"#),
    ] {
        let wrong = policy(kind, statement);
        assert!(matches!(wrong.causes(&wrong.after)[..], [Expression { .. }]), "{statement}");
    }
}

#[test]
fn a_mark_on_what_is_sensitive_whichever_way_it_is_tried() {
    let shared = "variable s { sensitive = true }\nvariable open {}\nresource random_password p {}";
    let tried = |last| format!("try(random_password.p.result, var.{last})");
    let passed = |last| {
        let after = extracted(&tried(last), "sensitive = true", "input = var.x");
        rewrite(shared, &format!("input = {}", tried(last)), &after)
    };
    passed("s").check(&[]);
    assert!(!passed("open").causes(&passed("open").after).is_empty());
}

#[test]
fn a_mark_that_an_object_would_drop_from_its_key() {
    let marked = |kind| {
        let after = extracted("var.all[var.key]", "sensitive = true", "input = var.x");
        let shared = format!("variable all {{ type = {kind} }}\nvariable key {{ sensitive = true }}");
        rewrite(&format!("{shared}\nlocals {{ one = var.all[var.key] }}"), "input = var.all[var.key]", &after)
    };
    marked("map(string)").check(&[]);
    assert!(matches!(marked("any").causes(&marked("any").after)[..], [Sensitivity]));
}

#[test]
fn a_column_of_a_table_whose_row_every_plan_looks_up() {
    let passed = |witness: &str| {
        let shared = format!(
            "variable env {{ type = string }}\nlocals {{\nall = {{ dev = {{ size = 1, name = \"a\" }}, prod = {{ size = 2, name = \"b\" }} }}\n\
             more = {{ dev = 1, prod = 2, test = 3 }}\n}}\n{witness}"
        );
        rewrite(&shared, "input = local.all[var.env].size", &extracted("local.all[var.env].size", "", "input = var.x"))
    };
    passed("output o { value = local.all[var.env].name }").check(&[]);
    passed("provider t { region = local.all[var.env].name }").check(&[]);
    for witness in [
        "output o { value = local.more[var.env] }",
        "output o { value = local.all[terraform.workspace].name }",
        "output o { value = try(local.all[var.env].name, null) }",
        "provider unused { region = local.all[var.env].name }",
        "resource t b {\nconnection { host = local.all[var.env].name }\n}",
    ] {
        assert!(passed(witness).causes(&passed(witness).after).contains(&Eager), "{witness}");
    }
}

#[test]
fn a_key_from_a_loop_has_the_marks_of_its_collection() {
    let typed = |keys: &str| {
        let shared = format!(
            "variable all {{ type = map(string) }}\nvariable key {{ type = string }}\nvariable s {{\ntype = string\nsensitive = true\n}}\n\
             variable more {{ type = list(string) }}\nlocals {{\nkeys = {keys}\nall = {{ for k, v in var.all : \"@${{k}}\" => v }}\n}}"
        );
        let read = |keys, all| format!("input = [for key in {keys} : {all}[key]]");
        let after = extracted("local.all\nkeys = local.keys", "type = map(string)", &read("var.keys", "var.x"));
        rewrite(&shared, &read("local.keys", "local.all"), &format!("{after}\nvariable keys {{}}"))
    };
    typed("concat(var.more, [var.key])").check(&[]);
    let marked = typed("concat(var.more, [var.s])");
    assert!(!marked.causes(&marked.after).is_empty());
}

#[test]
fn a_known_list_whose_elements_are_taken_as_strings() {
    let shared = "variable all {}\nmodule net { source = \"terraform-aws-modules/vpc/aws\" }";
    let typed = |list: &str, body: &str| {
        let after = extracted(list, "type = list(string)", &body.replace("LIST", "var.x"));
        of_aws(rewrite(shared, &body.replace("LIST", list), &after))
    };
    let taken = "ipv4_ipam_pool_id = LIST[length(LIST) - 1]";
    typed("module.net.private_subnets", taken).check(&[]);
    let at_index = |list| {
        format!("{shared}\nresource aws_vpc a {{\ncount = length({list})\nipv4_ipam_pool_id = {list}[count.index]\n}}")
    };
    let call = "module m {\nsource = \"./m\"\nx = module.net.private_subnets\n}\n--- m/main.tf\nvariable x { type = list(string) }";
    let inside = at_index("var.x").replace(shared, &format!("{shared}\n{call}"));
    let moved = "moved {\nfrom = module.m.aws_vpc.a\nto = aws_vpc.a\n}";
    Rewrite::new(inside, format!("{}\n{moved}", at_index("module.net.private_subnets"))).check(&[]);
    for (list, body) in [
        ("var.all", taken),
        ("module.net.other", taken),
        ("module.net.private_subnets", "ipv4_ipam_pool_id = jsonencode(LIST[0])"),
        ("module.net.private_subnets", "ipv4_ipam_pool_id = try(LIST[0], \"none\")"),
    ] {
        assert!(!typed(list, body).causes(&typed(list, body).after).is_empty(), "{list}: {body}");
    }
}

#[test]
fn a_branch_that_no_longer_fails_lends_its_type_to_the_other() {
    let shared = "variable ids { type = list(string) }\nvariable names { type = list(string) }\nvariable ports {}";
    let picked =
        |first| format!("resource t a {{ input = length(var.ids) > 0 ? concat([{first}], var.names) : var.ports }}");
    let guarded = Rewrite::new(picked("var.ids[0]"), picked("try(var.ids[0], null)")).beside(shared);
    assert!(matches!(guarded.causes(&guarded.after)[..], [Expression { .. }]));
    let bare = |first| format!("resource t a {{ input = var.ids != null ? {first} : var.ports }}");
    Rewrite::new(bare("var.ports.a"), bare("try(var.ports.a, null)")).beside(shared).check(&[]);
}

#[test]
fn a_lookup_that_fails_inside_an_unused_branch() {
    let shared =
        "variable on { type = bool }\nvariable s { sensitive = true }\nresource random_id b { count = var.on ? 1 : 0 }";
    let passed = |kind: &str, value: &str| {
        let with = |hex| format!("resource {kind} a {{ input = {} }}", value.replace("HEX", hex));
        let local = "locals { hex = tostring(one(random_id.b[*].hex)) }";
        Rewrite::new(with("random_id.b[0].hex"), format!("{local}\n{}", with("local.hex"))).beside(shared)
    };
    for value in ["var.on ? [HEX] : []", "var.on ? [HEX] : null"] {
        passed("aws_vpc", value).check(&[]);
    }
    for value in [
        "var.on ? [HEX] : []",
        "var.on ? { id = HEX, n = 1 } : { id = null, n = 2 }",
        "var.on ? [HEX, \"x\"] : [5, 6]",
        "var.on ? coalesce(HEX, \"x\") : 5",
        "var.on ? jsonencode([HEX, var.s]) : \"x\"",
    ] {
        let wrong = passed("terraform_data", value);
        assert!(!wrong.causes(&wrong.after).is_empty(), "{value}");
    }
}

#[test]
fn a_key_that_a_resource_gives_may_be_marked() {
    let shared = "variable all { type = map(string) }\nresource t b {}\nlocals { all = { for k, v in var.all : \"@${k}\" => v } }";
    let after = extracted("local.all\nkey = t.b.key", "type = map(string)", "input = var.x[var.key]");
    let typed = rewrite(shared, "input = local.all[t.b.key]", &format!("{after}\nvariable key {{}}"));
    assert!(!typed.causes(&typed.after).is_empty());
    Rewrite::new(&typed.before, typed.after.replace("x { type = map(string) }", "x {}")).check(&[]);
}

#[test]
fn a_lookup_in_a_variable_may_fail_in_an_unused_branch_too() {
    let shared =
        "variable on { type = bool }\nvariable s { sensitive = true }\nvariable o { type = object({ a = string }) }";
    let guarded = |kind: &str, value: &str| {
        let with = |read| format!("resource {kind} a {{ input = {} }}", value.replace("READ", read));
        Rewrite::new(with("var.o.a"), with("tostring(try(var.o.a, null))")).beside(shared)
    };
    guarded("aws_vpc", "var.on ? [READ] : []").check(&[]);
    for value in
        ["var.on ? READ : 5", "var.on ? READ : null", "var.on ? [READ] : []", "var.on ? coalesce(READ, var.s) : \"x\""]
    {
        let wrong = guarded("terraform_data", value);
        assert!(!wrong.causes(&wrong.after).is_empty(), "{value}");
    }
}

#[test]
fn the_type_of_a_null_shows_only_where_the_state_keeps_it() {
    let typed = |kind| {
        Rewrite::new(format!("resource {kind} a {{}}"), format!("resource {kind} a {{ input = tostring(null) }}"))
    };
    typed("t").check(&[]);
    assert!(!typed("terraform_data").causes(&typed("terraform_data").after).is_empty());
}
