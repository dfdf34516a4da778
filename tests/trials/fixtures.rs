//! Runs each fixture through the real binary, and checks what must hold for every rewrite.

use crate::harness;
use crate::harness::{Fixture, Output, Sandbox, Tree};
use libtest_mimic::Trial;

pub fn trials() -> Vec<Trial> {
    let trial = |name: String, check: Box<dyn FnOnce() + Send>| {
        Trial::test(name, || {
            check();
            Ok(())
        })
    };
    let mut trials = vec![trial("every_code_has_a_fixture".to_owned(), Box::new(every_code_has_a_fixture))];
    trials.extend(
        Fixture::all()
            .into_iter()
            .map(|fixture| trial(format!("fixtures::{}", fixture.name), Box::new(move || check(&fixture)))),
    );
    trials
}

fn check(fixture: &Fixture) {
    let (written, arguments) = (fixture.sandbox(), fixture.arguments());
    let before = written.tree();
    // With -v, the snapshot has the reason for each decline.
    let output = written.tf_mod(&[arguments.clone(), vec!["-v".to_owned()]].concat());
    snapshot(fixture, &output);
    assert!(!output.stderr.contains("failed its proof") && !output.stderr.contains("\nUsage: "), "{}", output.stderr);
    if output.stdout.is_empty() {
        return assert!(written.tree() == before, "files changed with no diff");
    }

    let patched = fixture.sandbox();
    let dry_run = patched.tf_mod(&[arguments.clone(), vec!["--dry-run".to_owned()]].concat());
    assert_eq!((dry_run.exit, &dry_run.stdout), (output.exit, &output.stdout), "a dry run prints the same diff");
    assert!(patched.tree() == before, "a dry run wrote something");
    // A masked diff does not apply, as the tests of secrets show.
    if !dry_run.stdout.contains("\nSensitive values are masked") {
        patched.apply(&dry_run.stdout);
        assert!(patched.tree() == written.tree(), "the patch differs from what is written");
    }

    let again = written.tf_mod(&arguments);
    // What was inlined with no move leaves no trace, so its address is then as unknown as a misspelt one.
    let exit = if arguments[0] == "inline" && !output.stdout.contains(&format!("+  from = {}.", arguments[1])) {
        2
    } else {
        0
    };
    assert_eq!((again.exit, again.stdout.as_str()), (exit, ""), "a second run changes nothing: {}", again.stderr);
    check_conventions(fixture, &before, &written.tree());
}

fn snapshot(fixture: &Fixture, Output { exit, stdout, stderr }: &Output) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(&fixture.folder);
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings
        .bind(|| insta::assert_snapshot!("expected", format!("{stdout}\n----- stderr, exit {exit} -----\n{stderr}")));
}

/// Files saved another way give the same result, saved that way. Snapshots hide these bytes.
fn check_conventions(fixture: &Fixture, before: &Tree, after: &Tree) {
    let is_code = |path: &str| path.ends_with(".tf") || path.ends_with(".tofu");
    // A heredoc's line endings and indentation are part of its value.
    let has_heredoc = before.iter().any(|(path, text)| is_code(path) && String::from_utf8_lossy(text).contains("<<"));
    type Save = fn(&str) -> String;
    let conventions: [(&str, Save); 3] = [
        ("a byte order mark", |text| format!("\u{feff}{text}")),
        ("no final newline", |text| text.trim_end_matches('\n').to_owned()),
        ("CRLF", |text| text.replace('\n', "\r\n")),
    ];
    for (convention, save) in conventions.into_iter().take(if has_heredoc { 2 } else { 3 }) {
        let sandbox: Sandbox = fixture.sandbox();
        let saved = |text: &[u8]| save(std::str::from_utf8(text).unwrap());
        before.iter().filter(|(path, _)| is_code(path)).for_each(|(path, text)| sandbox.write(path, saved(text)));
        sandbox.tf_mod(&fixture.arguments());
        for (path, text) in after.iter().filter(|(path, _)| is_code(path) && before.contains_key(*path)) {
            assert_eq!(sandbox.read(path), saved(text), "{path} with {convention}");
        }
    }
}

fn every_code_has_a_fixture() {
    let snapshots =
        harness::tree(&harness::project().join("fixtures")).into_iter().filter(|(path, _)| path.ends_with(".snap"));
    let shown: String = snapshots.map(|(_, text)| String::from_utf8(text).unwrap()).collect();
    let tests = harness::tree(&harness::project().join("tests")).into_values();
    let tested: String = tests.map(|text| String::from_utf8_lossy(&text).into_owned()).collect();
    let list = Sandbox::new().run("explain").stdout;
    let codes: Vec<_> = list.lines().skip_while(|line| *line != "Finding codes:").skip(1).map(str::trim).collect();
    // Some codes need a git repository or a fault, which a fixture cannot hold.
    let is_missing = |code: &&&str| !shown.contains(&format!("[{code}]")) && !tested.contains(&format!("[{code}]"));
    let missing: Vec<_> = codes.iter().filter(|code| **code != "suggestion").filter(is_missing).collect();
    assert!(
        !codes.is_empty() && missing.is_empty() && shown.contains("Also safe, on request"),
        "no fixture shows {missing:?}"
    );
}
