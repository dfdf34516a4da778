//! Writes each of many random modules in two random ways, some with a slip or without their `moved`
//! blocks. A real plan must confirm every `same`. `TF_MOD_SEED` chooses other modules.

use fastrand::Rng;
use libtest_mimic::{Completion, Trial};
use serde_json::Value;

use crate::harness::{ENGINES, Engine, Sandbox};

const MODULES: usize = 40;
const UNIT: &str = "variable \"input\" {}\nresource \"terraform_data\" \"this\" {\n  input = var.input\n}\n\
                    output \"id\" {\n  value = terraform_data.this.id\n}\n";

/// Each kind of value: how it may be spelled, and slips that look like a spelling. `W` is a word.
const VALUES: [(&[&str], &[&str]); 6] = [
    (
        &[
            r#""W-${var.env}""#,
            r#"format("%s-%s", "W", var.env)"#,
            r#"join("-", ["W", var.env])"#,
            r#""W${local.suffix}""#,
        ],
        &[r#""W-dev""#, r#"join("-", [var.env, "W"])"#, r#"lower("W-${var.env}")"#, r#""W-${var.env} ""#],
    ),
    (
        &["2", "1 + 1", "length([0, 0])", r#""${2}""#, "max(1, 2)"],
        &[r#""2""#, "5 / 2", r#"length("W")"#, "tostring(2)"],
    ),
    (
        &[r#"["W", "a"]"#, r#"concat(["W"], ["a"])"#, r#"[for item in ["W", "a"] : item]"#, r#"flatten([["W"], "a"])"#],
        &[r#"tolist(["W", "a"])"#, r#"sort(["W", "a"])"#, r#"toset(["W", "a"])"#, r#"split(",", "W,a")"#],
    ),
    (
        &[r#"{ a = 1, b = "W" }"#, r#"merge({ a = 0, b = "W" }, { a = 1 })"#, r#"zipmap(["a", "b"], [1, "W"])"#],
        &[r#"tomap({ a = 1, b = "W" })"#, r#"merge({ a = 1 }, { a = 0, b = "W" })"#, r#"{ a = 1, b = "W", c = null }"#],
    ),
    (
        &[r#"var.env == "dev" ? "W" : "b""#, r#"var.env != "dev" ? "b" : "W""#, r#"!("dev" == var.env) ? "b" : "W""#],
        &[r#""W""#, r#"var.env != "dev" ? "W" : "b""#, r#"var.env == "prod" ? "b" : "W""#],
    ),
    (
        &["null", "one([])", "try({}.a, null)", r#"lookup({}, "W", null)"#],
        &["tostring(null)", r#""""#, "false ? 1 : null"],
    ),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    Siblings,
    Toggled,
    Count,
    ForEach,
    Calls,
    CallForEach,
}

/// Objects that may be one block. Each may read one of the family before it.
struct Family {
    keys: Vec<&'static str>,
    kinds: Vec<usize>,
}

pub fn trials() -> Vec<Trial> {
    let trials = ENGINES.into_iter().zip(0..).map(|(program, offset)| {
        Trial::ignorable_test(format!("{program}::random_changes"), move || {
            let engine = Engine { program, sandbox: Sandbox::new() };
            if engine.command("version").output().is_err() {
                return Ok(Completion::ignored_with(format!("{program} is not on PATH")));
            }
            check(&engine, std::env::var("TF_MOD_SEED").map_or(1, |seed| seed.parse().unwrap()) * 2 + offset);
            Ok(Completion::Completed)
        })
    });
    trials.collect()
}

fn check(engine: &Engine, seed: u64) {
    let (sandbox, mut rng) = (&engine.sandbox, Rng::with_seed(seed));
    let faithful: Vec<_> = (0..MODULES).map(|number| write_change(sandbox, number, &mut rng)).collect();
    for side in ["before", "after"] {
        sandbox.write(&format!("{side}/unit/main.tf"), UNIT);
    }
    let output = sandbox.run("prove after --before before --fix --format json");
    assert!(output.exit < 2, "{}", output.stderr);
    let report: Value = serde_json::from_str(&output.stdout).unwrap();
    let review = |number| {
        report["modules"].as_array().unwrap().iter().find(|review| review["module"] == format!("after/m{number}"))
    };

    // One root calls them all, each with its default and with another value.
    let root = |side: &str| -> String {
        let calls = (0..MODULES).map(|number| {
            format!("module \"m{number}\" {{\n  for_each = toset([\"dev\", \"Other\"])\n  source = \"./{side}/m{number}\"\n  env = each.key\n}}\n\
                     output \"m{number}\" {{\n  value = module.m{number}\n}}\n")
        });
        calls.collect()
    };
    sandbox.write("main.tf", root("before"));
    engine.run("init");
    engine.run("apply -auto-approve");
    sandbox.write("main.tf", root("after"));
    engine.run("init");
    let pending = engine.pending_changes();

    let (mut proven, mut caught) = (0, 0);
    for (number, is_faithful) in faithful.into_iter().enumerate() {
        let Some(review) = review(number) else { continue };
        // A proof for the values in the repository says nothing of the other one.
        let starts = match review["assumptions"].as_array().unwrap().is_empty() {
            true => vec![format!("\"module.m{number}["), format!("m{number}:")],
            false => vec![format!("\"module.m{number}[\\\"dev")],
        };
        let changes: Vec<_> =
            pending.iter().filter(|change| starts.iter().any(|start| change.starts_with(start))).collect();
        let code =
            ["before", "after"].map(|side| sandbox.read(&format!("{side}/m{number}/main.tf"))).join("\n# becomes\n");
        let is_same = review["verdict"] == "same";
        assert!(!is_same || changes.is_empty(), "wrongly proven with seed {seed}: {changes:#?}\n{code}");
        assert!(is_same || !is_faithful, "not proven with seed {seed}: {review:#}\n{code}");
        proven += usize::from(is_same);
        caught += usize::from(!changes.is_empty());
    }
    assert!(proven >= MODULES / 4 && caught >= MODULES / 10, "{proven} proven and {caught} with changes");
}

/// Says whether the change is sure to be a pure one, with its `moved` blocks.
fn write_change(sandbox: &Sandbox, number: usize, rng: &mut Rng) -> bool {
    use Layout::*;
    let families: Vec<_> = (0..rng.usize(1..=2)).map(|_| Family::new(rng)).collect();
    let [old, new] = [(); 2].map(|()| {
        Vec::from_iter(
            families.iter().map(|_| rng.choice([Siblings, Toggled, Count, ForEach, Calls, CallForEach]).unwrap()),
        )
    });
    let slip = (rng.u8(..5) < 2).then(|| rng.usize(..families.len()));
    let (mut moves, mistake) = (Vec::new(), rng.u8(..8));
    for (at, family) in families.iter().enumerate().filter(|&(at, _)| old[at] != new[at]) {
        moves.extend(
            (0..family.keys.len()).map(|member| [old[at], new[at]].map(|layout| family.address(at, layout, member))),
        );
    }
    match (mistake, &mut moves[..]) {
        (0, [first, second, ..]) => std::mem::swap(&mut first[1], &mut second[1]),
        (1, _) => moves.clear(),
        (2, _) => drop(moves.pop()),
        _ => {}
    }
    let moves: String =
        moves.iter().map(|[from, to]| format!("moved {{\n  from = {from}\n  to = {to}\n}}\n")).collect();
    sandbox.write(&format!("before/m{number}/main.tf"), module(&families, &old, None, rng));
    sandbox.write(&format!("after/m{number}/main.tf"), module(&families, &new, slip, rng) + &moves);
    slip.is_none() && mistake > 2
}

/// `slip` is the family in which one value is not what it was.
fn module(families: &[Family], layouts: &[Layout], slip: Option<usize>, rng: &mut Rng) -> String {
    let mut code =
        "variable \"env\" {\n  type = string\n  default = \"dev\"\n}\nlocals {\n  suffix = \"-${var.env}\"\n}\n"
            .to_owned();
    let id = |at: usize, member: usize| {
        let address = families[at].address(at, layouts[at], member % families[at].keys.len());
        format!("{}.id", address.trim_end_matches(".terraform_data.this"))
    };
    for (at, family) in families.iter().enumerate() {
        let slipped = (slip == Some(at)).then(|| (rng.usize(..family.keys.len()), rng.usize(..family.kinds.len())));
        let inputs = family.keys.iter().enumerate().map(|(member, key)| {
            let fields = family.kinds.iter().enumerate().map(|(field, &kind)| {
                let spellings = if slipped == Some((member, field)) { VALUES[kind].1 } else { VALUES[kind].0 };
                format!("f{field} = {}", rng.choice(spellings).unwrap().replace('W', key))
            });
            let parent = at.checked_sub(1).map(|parent| format!("parent = {}", id(parent, member)));
            format!("{{ {} }}", fields.chain(parent).collect::<Vec<_>>().join(", "))
        });
        code += &family.blocks(at, layouts[at], &inputs.collect::<Vec<_>>());
    }
    code + &format!("output \"id\" {{\n  value = {}\n}}\n", id(families.len() - 1, 1))
}

impl Family {
    fn new(rng: &mut Rng) -> Self {
        let mut keys = vec!["web", "db", "queue"];
        rng.shuffle(&mut keys);
        keys.truncate(rng.usize(1..=3));
        Family { keys, kinds: (0..rng.usize(1..=3)).map(|_| rng.usize(..VALUES.len())).collect() }
    }

    fn address(&self, at: usize, layout: Layout, member: usize) -> String {
        let (name, key) = (format!("{layout:?}{at}"), self.keys[member]);
        match layout {
            Layout::Siblings => format!("terraform_data.{name}_{key}"),
            Layout::Toggled => format!("terraform_data.{name}_{key}[0]"),
            Layout::Count => format!("terraform_data.{name}[{member}]"),
            Layout::ForEach => format!("terraform_data.{name}[\"{key}\"]"),
            Layout::Calls => format!("module.{name}_{key}.terraform_data.this"),
            Layout::CallForEach => format!("module.{name}[\"{key}\"].terraform_data.this"),
        }
    }

    fn blocks(&self, at: usize, layout: Layout, inputs: &[String]) -> String {
        let (name, members) = (format!("{layout:?}{at}"), || self.keys.iter().zip(inputs));
        let block = |name: &str, repetition: &str, input: &str| match layout {
            Layout::Calls | Layout::CallForEach => {
                format!("module \"{name}\" {{\n  source = \"../unit\"\n  {repetition}\n  input = {input}\n}}\n")
            }
            _ => format!("resource \"terraform_data\" \"{name}\" {{\n  {repetition}\n  input = {input}\n}}\n"),
        };
        let each =
            |repetition| members().map(|(key, input)| block(&format!("{name}_{key}"), repetition, input)).collect();
        match layout {
            Layout::Siblings | Layout::Calls => each(""),
            Layout::Toggled => each("count = true ? 1 : 0"),
            Layout::Count => {
                let list = format!("locals {{\n  {name} = [{}]\n}}\n", inputs.join(", "));
                list + &block(&name, &format!("count = length(local.{name})"), &format!("local.{name}[count.index]"))
            }
            Layout::ForEach | Layout::CallForEach => {
                let entries: Vec<_> = members().map(|(key, input)| format!("{key} = {input}")).collect();
                block(&name, &format!("for_each = {{ {} }}", entries.join(", ")), "each.value")
            }
        }
    }
}
