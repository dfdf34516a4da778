//! Each test gives a right rewrite, and then faults planted in it that must each be rejected.

use super::prove;
use crate::intent::Intent;
use crate::syntax::{Caller, File, FileName, Module};

/// `--- path` starts a file. One under `../` belongs to a caller, whose call is `module.m`.
fn module(text: &str) -> Module {
    let (mut module, mut caller) = (Module::default(), Module::default());
    for file in format!("main.tf\n{text}").split("\n--- ") {
        let (name, text) = file.split_once('\n').unwrap();
        let parsed = File::parse(FileName::new(name), format!("{text}\n").into())
            .unwrap_or_else(|error| panic!("{error:?} in {text}"));
        if name.starts_with("../") { &mut caller } else { &mut module }.put(parsed);
    }
    module
        .callers
        .extend((caller.files().count() > 0).then(|| Caller { module: caller, routes: vec![vec!["m".to_owned()]] }));
    module
}

const CHILD: &str =
    "variable \"size\" { default = 1 }\noutput \"echo\" { value = var.in }\noutput \"fixed\" { value = 1 }";

#[track_caller]
fn judge(before: &str, after: &str, intents: &[Intent], faults: &[(&str, &str)]) {
    let verdict = |after: &str| prove(&module(before), &module(after), intents, &|_, _| Some(module(CHILD)));
    assert_eq!(verdict(after), Ok(()));
    for (right, wrong) in faults {
        assert!(after.contains(right), "nothing to replace: {right}");
        assert!(verdict(&after.replacen(right, wrong, 1)).is_err(), "accepted `{wrong}` for `{right}`");
    }
}

fn moved(moves: &[(&str, &str)]) -> String {
    moves.iter().map(|(from, to)| format!("moved {{\nfrom = {from}\nto = {to}\n}}\n")).collect()
}

fn merged(block: &str) -> String {
    moved(&[
        (&format!("{block}.a"), &format!("{block}.this[\"a\"]")),
        (&format!("{block}.b"), &format!("{block}.this[\"b\"]")),
    ])
}

fn readdress(from: &str, to: &str) -> Intent {
    Intent::Readdress { from: from.to_owned(), to: to.to_owned() }
}

#[test]
fn a_merge() {
    let shared = "size = 3\nprovider = p.west\nlifecycle {\nprevent_destroy = true\n}\nprovisioner \"x\" {\ncommand = self.id\n}";
    let before = format!(
        "resource t a {{\n# note\ninput = 1\ndepends_on = [t.x]\n{shared}\n}}\nresource t b {{\ninput = \"two\"\n{shared}\n}}\nresource t x {{}}\noutput o {{ value = \"${{t.a.id}}-\" }}"
    );
    let after = format!(
        "resource t this {{\nfor_each = {{ a = 1, b = \"two\" }}\n# note\ninput = each.value\ndepends_on = [t.x]\n{shared}\n}}\nresource t x {{}}\noutput o {{ value = \"${{t.this[\"a\"].id}}-\" }}\n{}",
        merged("t")
    );
    let last_move = moved(&[("t.b", "t.this[\"b\"]")]);
    judge(
        &before,
        &after,
        &[],
        &[
            ("a = 1, b = \"two\"", "b = 1, a = \"two\""),
            ("a = 1,", "a = \"1\","),
            ("a = 1,", "a = 1, c = 1,"),
            ("{ a = 1, b = \"two\" }", "tomap({ a = 1, b = \"two\" })"),
            ("size = 3\n", ""),
            ("size = 3\n", "size = 3\nextra = 1\n"),
            ("provider = p.west\n", ""),
            ("depends_on = [t.x]\n", ""),
            ("lifecycle {\nprevent_destroy = true\n}\n", ""),
            ("provisioner \"x\" {\ncommand = self.id\n}", ""),
            ("t.this[\"a\"].id", "t.a.id"),
            ("t.this[\"a\"].id", "t.this[\"b\"].id"),
            (&last_move, ""),
            ("to = t.this[\"b\"]", "to = t.this[\"c\"]"),
            ("from = t.b", "from = t.c"),
            ("resource t x {}", "resource t x { y = 1 }"),
            ("resource t x {}", "resource t x {}\nresource t y {}"),
            ("# note\n", ""),
        ],
    );
}

#[test]
fn a_new_cycle() {
    let pair = |via: &str| {
        let rest = |a: &str| {
            format!("locals {{ x = {} }}\nmodule m {{\nsource = \"./child\"\nin = {a}.id\n}}\n", via.replace('A', a))
        };
        let before = format!("resource t a {{ input = 1 }}\nresource t b {{ input = local.x }}\n{}", rest("t.a"));
        let after = format!(
            "resource t this {{\nfor_each = {{ a = 1, b = local.x }}\ninput = each.value\n}}\n{}{}",
            rest("t.this[\"a\"]"),
            merged("t")
        );
        prove(&module(&before), &module(&after), &[], &|_, _| Some(module(CHILD)))
    };
    assert_eq!(pair("module.m.fixed"), Ok(()));
    for via in ["A.id", "module.m.echo", "module.m"] {
        assert!(pair(via).is_err_and(|reason| reason.contains("cycle")), "{via}");
    }
}

#[test]
fn a_value_that_was_not_always_evaluated() {
    let before = "resource t a { input = try(var.x.a, 0) }\nresource t b { input = try(var.x.b, 0) }";
    let after = format!(
        "resource t this {{\nfor_each = {{ a = try(var.x.a, 0), b = try(var.x.b, 0) }}\ninput = each.value\n}}\n{}",
        merged("t")
    );
    judge(
        before,
        &after,
        &[],
        &[(
            "a = try(var.x.a, 0), b = try(var.x.b, 0) }\ninput = each.value",
            "a = var.x.a, b = var.x.b }\ninput = try(each.value, 0)",
        )],
    );
}

#[test]
fn provisioners() {
    let block = |name: &str, own: &str, key: &str| {
        format!(
            "resource t {name} {{\nprovisioner x {{ command = {own}.id }}\nprovisioner x {{\nwhen = destroy\ncommand = {key}\n}}\n"
        )
    };
    let before = format!("{}}}\n{}}}", block("a", "t.a", "\"a\""), block("b", "t.b", "\"b\""));
    let after = format!("{}for_each = toset([\"a\", \"b\"])\n}}\n{}", block("this", "self", "each.key"), merged("t"));
    judge(
        &before,
        &after,
        &[],
        &[("self.id", "t.this[each.key].id"), ("each.key", "each.value"), ("when = destroy\n", "")],
    );
}

#[test]
fn dynamic_blocks() {
    let before = "resource t a {\nrule { port = 1 }\nrule { port = 2 }\n}\nresource t b {}";
    let after = format!(
        "resource t this {{\nfor_each = {{ a = [{{ port = 1 }}, {{ port = 2 }}], b = [] }}\ndynamic rule {{\nfor_each = each.value\ncontent {{ port = rule.value.port }}\n}}\n}}\n{}",
        merged("t")
    );
    judge(
        before,
        &after,
        &[],
        &[
            ("port = 1 }, { port = 2", "port = 2 }, { port = 1"),
            ("b = []", "b = [{ port = null }]"),
            ("dynamic rule", "dynamic other"),
        ],
    );
}

#[test]
fn module_calls() {
    let before = "module a {\nsource = \"./child\"\nsize = 2\n}\nmodule b { source = \"./child\" }\noutput o { value = module.b.fixed }";
    let after = format!(
        "module this {{\nfor_each = {{ a = 2, b = 1 }}\nsource = \"./child\"\nsize = each.value\n}}\noutput o {{ value = module.this[\"b\"].fixed }}\n{}",
        merged("module")
    );
    judge(
        before,
        &after,
        &[],
        &[
            ("b = 1", "b = null"),
            ("./child", "./other"),
            ("size = each.value", "size = each.value\nproviders = { p = p.west }"),
            ("module.this[\"b\"].fixed", "module.b.fixed"),
        ],
    );
    let removed = "\nremoved { from = module.a.t.x }\n";
    assert!(
        prove(&module(&format!("{before}{removed}")), &module(&format!("{after}{removed}")), &[], &|_, _| Some(
            module(CHILD)
        ))
        .is_err()
    );
}

#[test]
fn data_blocks() {
    let intents = [readdress("data.t.a", "data.t.this[\"a\"]"), readdress("data.t.b", "data.t.this[\"b\"]")];
    let before =
        "data t a { input = local.x }\ndata t b { input = 2 }\nresource t x {}\noutput o { value = data.t.a.id }";
    let after = "data t this {\nfor_each = { a = local.x, b = 2 }\ninput = each.value\n}\nresource t x {}\noutput o { value = data.t.this[\"a\"].id }";
    judge(before, after, &intents, &[("b = 2", "b = 3"), ("data.t.this[\"a\"]", "data.t.a")]);
    let deferred = |text: &str| module(&text.replace("local.x", "t.x.id"));
    assert!(
        prove(&deferred(before), &deferred(after), &intents, &|_, _| None)
            .is_err_and(|reason| reason.contains("deferred"))
    );
    assert!(
        prove(&module("resource t a {}"), &module("resource t b {}"), &[readdress("t.a", "t.b")], &|_, _| None)
            .is_err()
    );
}

#[test]
fn blocks_under_a_condition() {
    let before = "resource t a {\ncount = var.on ? 1 : 0\ninput = 1\n}\nresource t b {\ncount = var.on ? 1 : 0\ninput = \"x\"\n}\noutput o { value = t.a[*].id }";
    let lazy = "{ for k in [\"a\", \"b\"] : k => { a = 1, b = \"x\" }[k] if var.on }";
    let moves = moved(&[("t.a[0]", "t.this[\"a\"]"), ("t.b[0]", "t.this[\"b\"]")]);
    let after = format!(
        "resource t this {{\nfor_each = {lazy}\ninput = each.value\n}}\noutput o {{ value = [for k, v in t.this : v.id if k == \"a\"] }}\n{moves}"
    );
    judge(
        before,
        &after,
        &[],
        &[
            (lazy, "var.on ? { a = 1, b = \"x\" } : {}"),
            (lazy, "{ for k, v in { a = 1, b = \"x\" } : k => v if var.on }"),
            (lazy, "{ a = 1, b = \"x\" }"),
            ("if var.on", "if !var.on"),
            ("from = t.a[0]", "from = t.a"),
            (" if k == \"a\"", ""),
            ("[for k, v in t.this : v.id if k == \"a\"]", "t.this[\"a\"][*].id"),
        ],
    );
}

#[test]
fn blocks_that_have_keys() {
    let before = "resource t a { for_each = toset([\"x\"]) }\nresource t b { for_each = toset([\"y\"]) }\noutput o { value = t.a }";
    let moves = moved(&[("t.a[\"x\"]", "t.this[\"x\"]"), ("t.b[\"y\"]", "t.this[\"y\"]")]);
    let after = format!(
        "resource t this {{ for_each = toset([\"x\", \"y\"]) }}\noutput o {{ value = {{ x = t.this[\"x\"] }} }}\n{moves}"
    );
    judge(before, &after, &[], &[("{ x = t.this[\"x\"] }", "t.this"), ("from = t.a[\"x\"]", "from = t.a")]);
}

#[test]
fn files_around_the_module() {
    let around = |a: &str| {
        let json = format!("{{\"output\": {{\"o\": {{\"value\": \"${{{}.id}}\"}}}}}}", a.replace('"', "\\\""));
        format!(
            "\n--- x.tf.json\n{json}\n--- y.tofu\noutput y {{ value = {a}.y }}\n--- x.tftest.hcl\nrun r {{\nassert {{ condition = {a}.ok }}\n}}\n--- ../main.tf\nimport {{ to = module.m.{a} }}"
        )
    };
    let before = format!("resource t a {{}}\nresource t b {{}}{}", around("t.a"));
    let after =
        format!("resource t this {{ for_each = toset([\"a\", \"b\"]) }}\n{}{}", merged("t"), around("t.this[\"a\"]"));
    judge(
        &before,
        &after,
        &[],
        &[
            ("t.this[\\\"a\\\"]", "t.a"),
            ("t.this[\"a\"].y", "t.a.y"),
            ("t.this[\"a\"].ok", "t.a.ok"),
            ("m.t.this[\"a\"]", "m.t.a"),
            ("m.t.this[\"a\"]", "m.t.this[\"b\"]"),
        ],
    );
}

#[test]
fn a_rename_and_its_history() {
    let before = format!(
        "resource t b {{ input = 1 }}\noutput o {{ value = [t.b.id, [for t in [] : t.b]] }}\n{}",
        moved(&[("t.old", "t.a"), ("t.a", "t.b")])
    );
    let history = moved(&[("t.old", "t.b"), ("t.b", "t.a")]);
    let after =
        format!("resource t a {{ input = 1 }}\noutput o {{ value = [t.a.id, [for t in [] : t.b]] }}\n{history}");
    let (appended, forgotten) = (moved(&[("t.old", "t.a"), ("t.a", "t.b"), ("t.b", "t.a")]), moved(&[("t.b", "t.a")]));
    judge(
        &before,
        &after,
        &[],
        &[
            ("input = 1", "input = 2"),
            ("t.a.id", "t.b.id"),
            (&history, &appended),
            (&history, &forgotten),
            (&history, ""),
            ("to = t.b", "to = t.a"),
        ],
    );
}

#[test]
fn a_renamed_variable_or_output() {
    let text = |name: &str| {
        format!(
            "variable {name} {{}}\nlocals {{ x = var.{name} }}\n--- terraform.tfvars\n{name} = 1\n--- ../main.tf\nmodule m {{ {name} = var.a }}"
        )
    };
    judge(
        &text("a"),
        &text("b"),
        &[readdress("var.a", "var.b")],
        &[
            ("x = var.b", "x = var.a"),
            ("\nb = 1", "\na = 1"),
            ("{ b = var.a", "{ a = var.a"),
            ("b = var.a", "b = var.b"),
        ],
    );
    let text = |name: &str| {
        format!(
            "output {name} {{ value = 1 }}\n--- ../main.tf\nmodule m {{ count = 2 }}\nlocals {{ x = [module.m[0].{name}, module.m[*].{name}, [for m in module.m : m.{name}], module.n.a] }}"
        )
    };
    judge(
        &text("a"),
        &text("b"),
        &[readdress("output.a", "output.b")],
        &[("[0].b", "[0].a"), ("[*].b", "[*].a"), ("m.b]", "m.a]"), ("module.n.a", "module.n.b")],
    );
}

#[test]
fn count_to_for_each() {
    let (variable, values) = ("variable l { default = [\"a\", \"b\"] }", "--- terraform.tfvars\nl = [\"b\", \"a\"]");
    let before = format!(
        "{variable}\nresource t x {{\ncount = length(var.l)\ninput = [var.l[count.index], count.index]\n}}\noutput o {{ value = t.x[*].id }}\n{values}"
    );
    let (right, from_default) = (
        moved(&[("t.x[0]", "t.x[\"b\"]"), ("t.x[1]", "t.x[\"a\"]")]),
        moved(&[("t.x[0]", "t.x[\"a\"]"), ("t.x[1]", "t.x[\"b\"]")]),
    );
    let after = format!(
        "{variable}\nresource t x {{\nfor_each = toset(var.l)\ninput = [each.value, index(var.l, each.value)]\n}}\noutput o {{ value = [for k in var.l : t.x[k].id] }}\n{right}{values}"
    );
    let intents = [Intent::Assume { addresses: vec!["var.l".to_owned()], var_files: Vec::new() }];
    judge(
        &before,
        &after,
        &intents,
        &[
            (&right, &from_default),
            ("[for k in var.l : t.x[k].id]", "values(t.x)[*].id"),
            ("[for k in var.l : t.x[k].id]", "[for v in t.x : v.id]"),
            ("index(var.l, each.value)", "each.key"),
        ],
    );
}

#[test]
fn a_split() {
    let before = "locals { m = { a = 1, b = 2 } }\nresource t x {\nfor_each = local.m\ninput = \"${each.key}-${each.value}\"\n}\nresource t y { depends_on = [t.x] }\noutput o { value = t.x }";
    let moves = moved(&[("t.x[\"a\"]", "t.a"), ("t.x[\"b\"]", "t.b")]);
    let after = format!(
        "resource t a {{ input = \"a-1\" }}\nresource t b {{ input = \"b-2\" }}\nresource t y {{ depends_on = [t.a, t.b] }}\noutput o {{ value = {{ a = t.a, b = t.b }} }}\n{moves}"
    );
    judge(
        before,
        &after,
        &[],
        &[
            ("b-2", "b-1"),
            ("[t.a, t.b]", "[t.a]"),
            ("[t.a, t.b]", "[{ a = t.a, b = t.b }]"),
            ("{ a = t.a, b = t.b }", "[t.a, t.b]"),
            ("to = t.b", "to = t.a"),
        ],
    );
}
