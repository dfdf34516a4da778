//! Merges, splits and renames.

use super::Rewrite;
use crate::prove::Cause::*;
use crate::prove::Fault::*;

const CHILD: &str = r#"--- child/main.tf
variable size { default = 1 }
variable in { default = null }
resource t x { input = var.size }
output echo { value = var.in }
output fixed { value = 1 }"#;

fn moved(moves: &[(&str, &str)]) -> String {
    moves.iter().map(|(from, to)| format!("moved {{\nfrom = {from}\nto = {to}\n}}\n")).collect()
}

/// Takes `a` and `b` into `this`.
fn merged(kind: &str) -> String {
    let of = |name: &str| moved(&[(&format!("{kind}.{name}"), &format!("{kind}.this[\"{name}\"]"))]);
    of("a") + &of("b")
}

#[test]
fn a_merge() {
    let (lifecycle, provisioner) = ("lifecycle { prevent_destroy = true }\n", "provisioner x { command = self.id }\n");
    let shared = format!("size = 3\nprovider = p.west\n{lifecycle}{provisioner}");
    let before = format!(
        "resource t a {{\n# note\ninput = 1\ndepends_on = [t.x]\n{shared}}}\nresource t b {{\ninput = \"two\"\n{shared}}}
        output o {{ value = t.a.id }}"
    );
    let after = format!(
        "resource t this {{\nfor_each = {{ a = 1, b = \"two\" }}\n# note\ninput = each.value\ndepends_on = [t.x]\n{shared}}}
        output o {{ value = t.this[\"a\"].id }}\n{}",
        merged("t")
    );
    rejects! { Rewrite::new(before, after).beside("resource t x {}\nprovider p { alias = \"west\" }");
        "a = 1, b = \"two\"" => "b = 1, a = \"two\"", Value { .. },
        "a = 1," => "a = \"1\",", Value { .. },
        "a = 1," => "a = sensitive(1),", Sensitivity,
        "a = 1," => "a = 1, c = 1,", Created,
        "{ a = 1, b = \"two\" }" => "tomap({ a = 1, b = \"two\" })", Value { .. },
        "size = 3\n" => "", Value { .. },
        "size = 3\n" => "size = 3\nextra = 1\n", Value { .. },
        "provider = p.west\n" => "", Value { .. },
        "depends_on = [t.x]\n" => "", LostDependency { .. },
        lifecycle => "", Value { .. },
        provisioner => "", Value { .. },
        "t.this[\"a\"].id" => "t.a.id", Broken(DanglingReference),
        "t.this[\"a\"].id" => "t.this[\"b\"].id", Value { .. },
        "t.this[\"a\"].id" => "t.this[\"c\"].id", Broken(AlwaysFails),
        "output o" => "output p", OutputGone,
        &moved(&[("t.b", "t.this[\"b\"]")]) => "", Destroyed,
        "to = t.this[\"b\"]" => "to = t.this[\"c\"]", Destroyed,
        "to = t.this[\"b\"]" => "to = t.this[\"a\"]", Broken(AmbiguousMove),
        "from = t.b" => "from = t.c", Destroyed,
        "from = t.b" => "from = t.x", Broken(MovedStillExists),
        "resource t x {}" => "resource t x { y = 1 }", Value { .. },
        "resource t x {}" => "resource t x {}\nresource t y {}", Created,
        "resource t x {}" => "resource t x {}\nresource t x {}", Broken(DuplicateAddress),
        "# note\n" => "", LostComment(_),
    }
}

#[test]
fn a_new_cycle() {
    let rest =
        |a: &str| format!("locals {{ x = module.m.fixed }}\nmodule m {{\nsource = \"./child\"\nin = {a}.id\n}}\n");
    let before = format!("resource t a {{ input = 1 }}\nresource t b {{ input = local.x }}\n{}", rest("t.a"));
    let after = format!(
        "resource t this {{\nfor_each = {{ a = 1, b = local.x }}\ninput = each.value\n}}\n{}{}",
        rest("t.this[\"a\"]"),
        merged("t")
    );
    rejects! { Rewrite::new(before, after).beside(CHILD);
        "module.m.fixed" => "[1, t.this[\"a\"].id][0]", Cycle(_),
        "module.m.fixed" => "[1, module.m.echo][0]", Cycle(_),
        "module.m.fixed" => "[1, module.m][0]", Cycle(_),
    }
}

#[test]
fn a_value_that_was_not_always_evaluated() {
    let before = "resource t a { input = try(var.x.a, 0) }\nresource t b { input = try(var.x.b, 0) }";
    let guarded = "a = try(var.x.a, 0), b = try(var.x.b, 0) }\ninput = each.value";
    let after = format!("resource t this {{\nfor_each = {{ {guarded}\n}}\n{}", merged("t"));
    rejects! { Rewrite::new(before, after).beside("variable x {}");
        guarded => "a = var.x.a, b = var.x.b }\ninput = try(each.value, 0)", Eager,
    }
}

#[test]
fn one_call_of_an_impure_function_or_two() {
    let before = "resource t a { input = uuid() }\nresource t b { input = uuid() }\nlocals { id = uuid() }";
    let after = format!(
        "resource t this {{\nfor_each = toset([\"a\", \"b\"])\ninput = uuid()\n}}\nlocals {{ id = uuid() }}\n{}",
        merged("t")
    );
    rejects! { Rewrite::new(before, after);
        "input = uuid()" => "input = local.id", SharedResult,
    }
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
    rejects! { Rewrite::new(before, after);
        "self.id" => "t.this[each.key].id", Cycle(_),
        "each.key" => "each.value", Broken(DestroyTimeReference),
        "when = destroy\n" => "", Value { .. },
    }
}

#[test]
fn what_a_block_inherits_along_the_graph() {
    let code = "resource t a {}\nresource t b {\ninput = 1\nlifecycle { create_before_destroy = true }\n}";
    rejects! { Rewrite::new(code, code);
        "input = 1" => "input = 1\ndepends_on = [t.a]", CreateBeforeDestroy { is_gained: true },
    }
}

#[test]
fn dynamic_blocks() {
    let before = "resource t a {\nrule { port = 1 }\nrule { port = 2 }\n}\nresource t b {}";
    let after = "resource t this {
        for_each = { a = [{ port = 1 }, { port = 2 }], b = [] }
        dynamic rule {\nfor_each = each.value\ncontent { port = rule.value.port }\n}\n}\n";
    rejects! { Rewrite::new(before, after.to_owned() + &merged("t"));
        "port = 1 }, { port = 2" => "port = 2 }, { port = 1", Value { .. },
        "b = []" => "b = [{ port = null }]", Value { .. },
        "dynamic rule {" => "dynamic other {\niterator = rule", Value { .. },
    }
}

#[test]
fn module_calls() {
    let before = "module a {\nsource = \"./child\"\nsize = 2\n}\nmodule b { source = \"./child\" }
        output o { value = module.b.fixed }";
    let after = "module this {\nfor_each = { a = 2, b = 1 }\nsource = \"./child\"\nsize = each.value\n}
        output o { value = module.this[\"b\"].fixed }\n";
    let rewrite = Rewrite::new(before, after.to_owned() + &merged("module")).beside("provider t { alias = \"west\" }");
    rejects! { rewrite.beside(CHILD);
        "b = 1" => "b = null", Value { .. },
        "./child" => "./other", Destroyed,
        "size = each.value" => "size = each.value\nproviders = { t = t.west }", Value { .. },
        "size = each.value" => "size = each.value\ncolour = 1", Broken(UnknownInput),
        "module.this[\"b\"].fixed" => "module.b.fixed", Broken(DanglingReference),
        "output o" => "removed { from = module.a.t.y }\noutput o", History,
    }
}

#[test]
fn data_blocks() {
    let before = "data t a { input = 1 }\ndata t b { input = 2 }\noutput o { value = [data.t.a.id, data.t.b.id] }";
    let after = "data t this {\nfor_each = { a = 1, b = 2 }\ninput = each.value\n}
        output o { value = [data.t.this[\"a\"].id, data.t.this[\"b\"].id] }";
    rejects! { Rewrite::new(before, after).beside("resource t x {}");
        "b = 2" => "b = 3", Expression { .. },
        "data.t.this[\"a\"]" => "data.t.a", Broken(DanglingReference),
        "input = each.value" => "input = each.value\ndepends_on = [t.x]", Deferral { is_gained: true, .. },
    }
}

#[test]
fn data_blocks_that_nothing_reads() {
    let collection = "for_each = { a = 1, b = 2 }";
    let after = format!("data t this {{\n{collection}\ninput = each.value\n}}\noutput o {{ value = null }}");
    rejects! { Rewrite::new("data t a { input = 1 }\ndata t b { input = 2 }\noutput o { value = null }", after);
        "b = 2" => "b = 3", OtherRead,
        "input = each.value" => "", OtherRead,
        collection => "", Broken(NotRepeated),
        "value = null" => "", Broken(MissingArgument),
    }
}

#[test]
fn blocks_under_a_condition() {
    let before = "resource t a {\ncount = var.on ? 1 : 0\ninput = 1\n}
        resource t b {\ncount = var.on ? 1 : 0\ninput = var.x.b\n}\noutput o { value = t.a[*].id }";
    let lazy = "{ for k in [\"a\", \"b\"] : k => { a = 1, b = var.x.b }[k] if var.on }";
    let after = format!(
        "resource t this {{\nfor_each = {lazy}\ninput = each.value\n}}
        output o {{ value = [for k, v in t.this : v.id if k == \"a\"] }}\n{}",
        moved(&[("t.a[0]", "t.this[\"a\"]"), ("t.b[0]", "t.this[\"b\"]")])
    );
    rejects! { Rewrite::new(before, after).beside("variable on { type = bool }\nvariable x {}");
        lazy => "var.on ? { a = 1, b = var.x.b } : {}", Expression { .. },
        lazy => "{ for k, v in { a = 1, b = var.x.b } : k => v if var.on }", Eager,
        lazy => "{ a = 1, b = var.x.b }", Instances,
        "if var.on" => "if !var.on", Instances,
        "from = t.a[0]" => "from = t.a", Instances,
        " if k == \"a\"" => "", Expression { .. },
        "[for k, v in t.this : v.id if k == \"a\"]" => "t.this[\"a\"][*].id", Expression { .. },
    }
}

#[test]
fn blocks_that_have_keys() {
    let before = "resource t a { for_each = toset([\"x\"]) }\nresource t b { for_each = toset([\"y\"]) }
        output o { value = t.a }";
    let after = "resource t this { for_each = toset([\"x\", \"y\"]) }\noutput o { value = { x = t.this[\"x\"] } }\n";
    let moves = moved(&[("t.a[\"x\"]", "t.this[\"x\"]"), ("t.b[\"y\"]", "t.this[\"y\"]")]);
    rejects! { Rewrite::new(before, after.to_owned() + &moves);
        "{ x = t.this[\"x\"] }" => "t.this", Value { .. },
        "from = t.a[\"x\"]" => "from = t.a", Destroyed,
    }
}

#[test]
fn files_around_the_module() {
    let around = |a: &str| {
        format!(
            "\n--- x.tf.json\n{{\"output\": {{\"o\": {{\"value\": \"${{{}.id}}\"}}}}}}
--- y.tofu\noutput y {{ value = {a}.y }}
--- x.tftest.hcl\nrun r {{\nassert {{ condition = {a}.ok }}\n}}
--- ../root/main.tf\nmodule m {{ source = \"../module\" }}\nimport {{ to = module.m.{a} }}",
            a.replace('"', "\\\"")
        )
    };
    let before = format!("resource t a {{}}\nresource t b {{}}{}", around("t.a"));
    let after =
        format!("resource t this {{ for_each = toset([\"a\", \"b\"]) }}\n{}{}", merged("t"), around("t.this[\"a\"]"));
    rejects! { Rewrite::new(before, after);
        "t.this[\\\"a\\\"]" => "t.a", Broken(DanglingReference),
        "t.this[\"a\"].y" => "t.a.y", Broken(DanglingReference),
        "t.this[\"a\"].ok" => "t.a.ok", Test,
        "m.t.this[\"a\"]" => "m.t.a", History,
        "m.t.this[\"a\"]" => "m.t.this[\"b\"]", History,
    }
}

#[test]
fn a_rename_and_its_history() {
    let earlier = moved(&[("t.old", "t.a"), ("t.a", "t.b")]);
    let history = moved(&[("t.old", "t.b"), ("t.b", "t.a")]);
    let code = |name: &str| format!("resource t {name} {{ input = 1 }}\noutput o {{ value = t.{name}.id }}\n");
    rejects! { Rewrite::new(code("b") + &earlier, code("a") + &history);
        "input = 1" => "input = 2", Value { .. },
        "t.a.id" => "t.b.id", Broken(DanglingReference),
        &history => &(earlier + &moved(&[("t.b", "t.a")])), Broken(AmbiguousMove | MovedStillExists),
        &history => &moved(&[("t.b", "t.a")]), History,
        &history => "", Destroyed,
        "to = t.b" => "to = t.a", Broken(AmbiguousMove),
    }
}

#[test]
fn count_to_for_each() {
    let before = "resource t x {\ncount = length(var.l)\ninput = [var.l[count.index], count.index]\n}
        output o { value = t.x[*].id }";
    let right = moved(&[("t.x[0]", "t.x[\"b\"]"), ("t.x[1]", "t.x[\"a\"]")]);
    let after = format!(
        "resource t x {{\nfor_each = toset(var.l)\ninput = [each.value, index(var.l, each.value)]\n}}
        output o {{ value = [for k in var.l : t.x[k].id] }}\n{right}"
    );
    let values = "variable l { default = [\"a\", \"b\"] }\n--- terraform.tfvars\nl = [\"b\", \"a\"]";
    rejects! { Rewrite { may_assume_values: true, ..Rewrite::new(before, after).beside(values) };
        &right => &moved(&[("t.x[0]", "t.x[\"a\"]"), ("t.x[1]", "t.x[\"b\"]")]), KnownValue { .. },
        "[for k in var.l : t.x[k].id]" => "values(t.x)[*].id", KnownValue { .. },
        "index(var.l, each.value)" => "each.key", KnownValue { .. },
    }
}

#[test]
fn a_split() {
    let before = "locals { m = { a = 1, b = 2 } }
        resource t x {\nfor_each = local.m\ninput = \"${each.key}-${each.value}\"\n}
        resource t y { depends_on = [t.x] }\noutput o { value = t.x }";
    let after = "resource t a { input = \"a-1\" }\nresource t b { input = \"b-2\" }
        resource t y { depends_on = [t.a, t.b] }\noutput o { value = { a = t.a, b = t.b } }\n";
    rejects! { Rewrite::new(before, after.to_owned() + &moved(&[("t.x[\"a\"]", "t.a"), ("t.x[\"b\"]", "t.b")]));
        "b-2" => "b-1", Value { .. },
        "[t.a, t.b]" => "[t.a]", LostDependency { .. },
        "[t.a, t.b]" => "[{ a = t.a, b = t.b }]", Broken(ComputedDependency),
        "{ a = t.a, b = t.b }" => "[t.a, t.b]", Value { .. },
        "to = t.b" => "to = t.a", Broken(AmbiguousMove),
    }
}

#[test]
fn each_part_of_a_split_waits_for_the_parent() {
    let parent = "resource t parent { for_each = toset([\"a\", \"b\"]) }";
    let after = "resource t a { depends_on = [t.parent] }\nresource t b { depends_on = [t.parent] }\n";
    let moves = moved(&[("t.x[\"a\"]", "t.a"), ("t.x[\"b\"]", "t.b")]);
    rejects! { Rewrite::new("resource t x { for_each = t.parent }", after.to_owned() + &moves).beside(parent);
        "depends_on = [t.parent]" => "", LostDependency { .. },
    }
}

#[test]
fn a_change_reaches_blocks_that_are_written_as_they_were() {
    let readers = r#"locals { far = [local.size] }
        resource t a { input = local.far }
        provider p { region = local.region }
        resource p_t b {}
        resource t c { input = local.token }"#;
    let before = "locals {\nsize = 1 + 1\nregion = \"west\"\ntoken = uuid()\n}\nresource t d { input = [local.token] }";
    rejects! { Rewrite::new(before, before.replace("1 + 1", "2")).beside(readers);
        "size = 2" => "size = 3", Value { .. },
        "west" => "east", Value { .. },
        "[local.token]" => "[uuid()]", SharedResult,
    }
}
