//! Generated modules go through the real binary. The seed is fixed, so a failure repeats.

use crate::harness::Sandbox;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const VALUES: &[&str] = &[
    "1",
    "true",
    "\"text\"",
    "\"NAME\"",
    "\"x-NAME-${var.env}\"",
    "var.env",
    "[var.env, \"NAME\"]",
    "{ Name = \"NAME\", Size = 1 }",
    "{ Name = \"fixed\", Size = 2 }",
    "try(var.env.missing, 0)",
    "[for each in [1] : each]",
    "var.env == \"\" ? 1 : 2",
    "<<-EOT\n    for NAME\n  EOT",
];

/// The lines of one sibling's body.
fn body() -> impl Strategy<Value = Vec<String>> {
    let argument = |name: &'static str| {
        (proptest::option::weighted(0.8, select(VALUES)), any::<bool>()).prop_map(move |(value, has_comment)| {
            let comment = if has_comment { format!("  # about {name} of NAME\n") } else { String::new() };
            value.map(|value| format!("{comment}  {name} = {value}\n")).unwrap_or_default()
        })
    };
    let rules = proptest::collection::vec(
        select(&VALUES[..6]).prop_map(|port| format!("  rule {{\n    port = {port}\n  }}\n")),
        0..3,
    );
    (argument("one"), argument("two"), rules).prop_map(|(one, two, rules)| [vec![one, two], rules].concat())
}

fn name(position: usize) -> String {
    format!("part_{}", char::from(b'a' + position as u8))
}

fn module() -> impl Strategy<Value = (String, usize)> {
    (proptest::collection::vec(body(), 2..5), any::<bool>()).prop_map(|(bodies, is_switched)| {
        let (count, index) = if is_switched { ("  count = var.env != \"\" ? 1 : 0\n\n", "[0]") } else { ("", "") };
        let blocks = bodies.iter().enumerate().map(|(at, body)| {
            format!("resource \"thing\" \"NAME\" {{\n{count}{}}}\n\n", body.concat()).replace("NAME", &name(at))
        });
        let readers: Vec<_> = (0..bodies.len()).map(|at| format!("thing.{}{index}.id", name(at))).collect();
        (
            format!(
                "variable \"env\" {{}}\n\n{}output \"ids\" {{\n  value = [{}]\n}}\n",
                blocks.collect::<String>(),
                readers.join(", ")
            ),
            bodies.len(),
        )
    })
}

fn without_moves(text: &str) -> &str {
    text.split("\nmoved {").next().unwrap()
}

/// Each block's lines, but for layout, comments and order.
fn meaning(text: &str) -> Vec<Vec<String>> {
    let lines = |block: &str| {
        let mut lines: Vec<_> = block
            .lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .collect();
        lines.sort();
        lines
    };
    without_moves(text).replace("{\n}", "{}").replace("{}\n", "{\n}\n").split("\n}\n").map(lines).collect()
}

#[track_caller]
fn run(sandbox: &Sandbox, line: &str) -> String {
    let output = sandbox.run(line);
    assert!(output.exit == 0 && !output.stdout.is_empty(), "{line}: {}\n{}", output.stderr, sandbox.read("main.tf"));
    sandbox.read("main.tf")
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_merge_leaves_one_block_every_comment_and_a_move_for_each_member((before, members) in module()) {
        let sandbox = Sandbox::with(&[("main.tf", &before)]);
        let after = run(&sandbox, "merge-foreach --members thing.*");
        prop_assert_eq!((after.matches("resource \"").count(), after.matches("moved {").count()), (1, members));
        prop_assert!(before.lines().filter_map(|line| line.trim().strip_prefix("# ")).all(|comment| after.contains(comment)));
        prop_assert_eq!(sandbox.run("merge-foreach --all").stdout, "");
    }

    #[test]
    fn a_split_of_a_merge_means_what_the_original_did((before, members) in module()) {
        let sandbox = Sandbox::with(&[("main.tf", &before)]);
        run(&sandbox, "merge-foreach --members thing.*");
        let after = run(&sandbox, "split-foreach --only thing.part");
        prop_assert_eq!(meaning(&after), meaning(&before));
        prop_assert_eq!((after.matches("moved {").count(), after.matches("from = thing.part[").count()), (members, members));
    }

    #[test]
    fn a_rename_and_its_reverse_restore_the_text((before, _) in module(), old in select(&["thing.part_a", "var.env", "output.ids"][..]), name in "[a-z][a-z0-9_-]{0,12}x") {
        let sandbox = Sandbox::with(&[("main.tf", &before)]);
        let new = format!("{}.{name}", old.split('.').next().unwrap());
        run(&sandbox, &format!("rename {old} {new}"));
        let after = run(&sandbox, &format!("rename {new} {old}"));
        prop_assert_eq!(without_moves(&after), before);
    }
}
