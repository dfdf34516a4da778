//! `tf-mod prove` on each change in `tests/proofs`. A file there says what it shows, has `key: value`
//! lines, and then a `-- PATH` line before each file. What is under `both/` is on both sides.
//!
//! - `expect:` is `same`, `not-same`, `fix` (the same once `--fix` has run) or `no-fix`.
//! - The report has the text after `names:`, and no format has that after `hides:`.

use libtest_mimic::Trial;
use serde_json::Value;

use crate::harness::{self, Sandbox};

pub fn trials() -> Vec<Trial> {
    let cases = harness::tree(&harness::project().join("tests/proofs")).into_iter();
    let trials = cases.map(|(name, case)| {
        Trial::test(format!("proofs::{}", name.trim_end_matches(".txt")), move || {
            check(str::from_utf8(&case).unwrap());
            Ok(())
        })
    });
    trials.collect()
}

fn check(case: &str) {
    let (sandbox, mut sections) = (Sandbox::new(), case.trim_end().split("\n-- "));
    let header = sections.next().unwrap();
    let setting = |key: &str| header.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(": "));
    for (path, text) in sections.map(|section| section.split_once('\n').unwrap()) {
        for side in ["before/", "after/"] {
            sandbox.write(&path.replacen("both/", side, 1), format!("{text}\n"));
        }
    }
    let prove = |flags: &str| sandbox.run(&format!("prove after --before before {flags}"));
    let (expected, untouched, output) = (setting("expect").unwrap(), sandbox.tree(), prove("--format json"));
    let report: Value = serde_json::from_str(&output.stdout).unwrap();
    let root = &report["modules"][0];
    assert_eq!(root["module"], "after", "{output:?}");
    assert_eq!((root["verdict"] == "same", output.exit == 0), (expected == "same", expected == "same"), "{report:#}");
    let said = root[if expected == "same" { "assumptions" } else { "differences" }].to_string();
    assert!(said.contains(setting("names").unwrap_or_default()), "{report:#}");
    if let Some(secret) = setting("hides") {
        for output in ["text -v", "json", "markdown", "sarif"].map(|format| prove(&format!("--format {format}"))) {
            assert!(!format!("{output:?}").contains(secret), "{output:?}");
        }
    }
    if expected.ends_with("fix") {
        let patch = prove("--fix --dry-run").stdout;
        assert!(sandbox.tree() == untouched, "a dry run wrote");
        let fixed = prove("--fix");
        assert_eq!((&fixed.stdout, fixed.exit), (&patch, i32::from(expected == "no-fix")), "{fixed:?}");
        assert_eq!((sandbox.tree() == untouched, prove("").exit), (expected == "no-fix", fixed.exit), "{fixed:?}");
    }
}
