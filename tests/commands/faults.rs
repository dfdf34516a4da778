//! Real faults and hostile files: nothing is half written, nothing hangs, and other modules go on.
#![cfg(unix)]

use std::fs;
use std::io::Read;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use crate::harness::{Sandbox, Tree, output};

const TF_MOD: &str = env!("CARGO_BIN_EXE_tf-mod");
const JOURNAL: &str = "tf-mod-interrupted.tf";

type Maker = Box<dyn Fn(&Sandbox)>;

fn block(kind: &str, name: &str) -> String {
    format!("resource \"{kind}\" \"{name}\" {{\n  input = \"{}\"\n}}\n", name.repeat(40))
}

fn pair() -> String {
    block("thing", "node1") + &block("thing", "node2")
}

/// Each file holds one group's first member and the next group's second, so that no order of
/// writing them is safe.
fn ring(files: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    for at in 0..files {
        sandbox.write(
            &format!("f{at:03}.tf"),
            block(&format!("t{at}"), "first") + &block(&format!("t{}", (at + 1) % files), "second"),
        );
    }
    sandbox
}

fn spawn(sandbox: &Sandbox, stdout: Stdio) -> Child {
    sandbox.command(TF_MOD).args(["merge-foreach", "--all"]).stdout(stdout).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn an_interrupted_write_is_never_valid_and_the_next_run_finishes_it() {
    let whole = ring(40);
    let before = whole.tree();
    whole.run("merge-foreach --all");
    let after = whole.tree();
    for (signal, point) in
        ["KILL", "INT"].into_iter().flat_map(|signal| (0..40).step_by(4).map(move |point| (signal, point)))
    {
        let sandbox = ring(40);
        let (mut child, watched) = (spawn(&sandbox, Stdio::null()), sandbox.path().join(format!("f{point:03}.tf")));
        let has_begun = || {
            if point == 0 {
                fs::read_dir(sandbox.path()).unwrap().count() > 40
            } else {
                fs::read(&watched).unwrap() != before[&format!("f{point:03}.tf")]
            }
        };
        while !has_begun() && child.try_wait().unwrap().is_none() {}
        match signal {
            // The id of a process that has ended may be another's by now.
            _ if child.try_wait().unwrap().is_some() => {}
            "KILL" => drop(child.kill()),
            _ => drop(output(sandbox.command("sh").args(["-c", &format!("kill -INT {}", child.id())]))),
        }
        child.wait().unwrap();

        let left: Tree = sandbox.tree().into_iter().filter(|(path, _)| !path.starts_with('.')).collect();
        assert!(
            before.keys().all(|path| left.get(path) == before.get(path) || left.get(path) == after.get(path)),
            "a file is half written"
        );
        assert!(left == before || left == after || left.contains_key(JOURNAL), "half a rewrite looks valid");
        assert_eq!(sandbox.run("merge-foreach --all --dry-run").exit, if left.contains_key(JOURNAL) { 2 } else { 0 });
        let next = sandbox.run("merge-foreach --all");
        assert_eq!((next.exit, next.stderr.contains("[interrupted-write]")), (0, left.contains_key(JOURNAL)));
        assert!(sandbox.tree() == after, "{signal} at {point}");
    }
}

#[test]
fn a_journal_that_does_not_fit_its_files_says_what_to_do() {
    let entry = r#"[{"path":"../victim.txt","staged":null,"before":1,"after":2}]"#;
    let journal = format!("tf-mod was interrupted while it wrote this module. Run it again to finish.\n{entry}\n");
    let sandbox = Sandbox::with(&[("victim.txt", "kept"), ("m/main.tf", &pair()), (&format!("m/{JOURNAL}"), &journal)]);
    let (before, output) = (sandbox.tree(), sandbox.run("merge-foreach"));
    assert!(output.exit == 2 && output.stderr.contains("restore the module") && sandbox.tree() == before, "{output:?}");
}

#[test]
fn a_write_that_runs_out_of_room_leaves_its_module_as_it_was() {
    let long = format!("# {}\noutput \"o\" {{\n  value = thing.node1.id\n}}\n", "x".repeat(100_000));
    let sandbox = Sandbox::with(&[("big/main.tf", &pair()), ("big/outputs.tf", &long), ("small/main.tf", &pair())]);
    let of_big = || sandbox.tree().into_iter().filter(|(path, _)| path.starts_with("big")).collect::<Tree>();
    let before = of_big();
    let output =
        output(sandbox.command("sh").args(["-c", "trap '' XFSZ; ulimit -f 16; exec \"$0\" merge-foreach", TF_MOD]));
    assert!(output.exit == 2 && output.stderr.contains("big/outputs.tf") && of_big() == before, "{}", output.stderr);
    assert!(sandbox.read("small/main.tf").contains("for_each"));
}

#[test]
fn a_read_only_folder_is_an_error_and_a_file_keeps_its_mode() {
    let sandbox = Sandbox::with(&[("locked/main.tf", &pair()), ("open/main.tf", &pair())]);
    // Another user must be able to reach the binary.
    assert_eq!(output(sandbox.command("cp").args([TF_MOD, "tf-mod"])).exit, 0);
    let set_mode =
        |path: &str, mode| fs::set_permissions(sandbox.path().join(path), fs::Permissions::from_mode(mode)).unwrap();
    [("", 0o755), ("locked", 0o555), ("open", 0o777), ("open/main.tf", 0o654)]
        .into_iter()
        .for_each(|(path, mode)| set_mode(path, mode));
    let mut command = sandbox.command(sandbox.path().join("tf-mod"));
    // Root may write anywhere.
    if sandbox.path().metadata().unwrap().uid() == 0 {
        command.uid(65534);
    }
    let output = output(command.arg("merge-foreach"));
    set_mode("locked", 0o755);
    assert!(
        output.exit == 2 && output.stderr.contains("locked/main.tf") && sandbox.read("locked/main.tf") == pair(),
        "{}",
        output.stderr
    );
    assert!(sandbox.read("open/main.tf").contains("for_each"), "{}", output.stderr);
    assert_eq!(sandbox.path().join("open/main.tf").metadata().unwrap().mode() & 0o777, 0o654);
}

#[test]
fn a_file_that_changes_after_it_was_read_is_not_overwritten() {
    // The diff comes before the write, and is too long for the pipe, so tf-mod waits for us.
    let sandbox = ring(300);
    let mut child = spawn(&sandbox, Stdio::piped());
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    sandbox.write("f299.tf", "# mine\n");
    let before = sandbox.tree();
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.code() == Some(2)
            && String::from_utf8_lossy(&output.stderr).contains("changed while")
            && sandbox.tree() == before
    );
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let sandbox = ring(300);
    let (before, mut child) = (sandbox.tree(), spawn(&sandbox, Stdio::piped()));
    drop(child.stdout.take());
    assert!(child.wait_with_output().unwrap().stderr.is_empty() && sandbox.tree() == before);
}

#[test]
fn nothing_is_written_through_a_link_that_leaves_the_current_folder() {
    let outside = Sandbox::with(&[("shared.tf", &pair())]);
    let sandbox = Sandbox::new();
    sandbox.link("m/main.tf", outside.path().join("shared.tf").to_str().unwrap());
    sandbox.link("elsewhere", outside.path().to_str().unwrap());
    assert!(sandbox.run("merge-foreach").stderr.contains("[shared-file]"));
    assert_eq!(outside.read("shared.tf"), pair());
}

#[test]
fn a_hostile_file_is_a_short_error_in_its_own_module() {
    let exponential = format!("a = {}", "x + y + {k=".repeat(30));
    let texts = [
        format!("a = {}", "[".repeat(100_000)),
        format!("{exponential}\n"),
        format!("{exponential}1 +{}\n", "}".repeat(30)),
        "<<<<<<< HEAD\na = 1\n=======\n".to_owned(),
    ];
    let mut makers: Vec<Maker> = vec![
        Box::new(|it| it.write("bad/x.tf", b"\x7fELF\x00\xff\xfe".repeat(5_000))),
        Box::new(|it| it.write("bad/x.tf", [0; 50_000])),
        Box::new(|it| fs::File::create(it.path().join("bad/x.tf")).unwrap().set_len(300 << 20).unwrap()),
        Box::new(|it| it.link("bad/x.tf", "x.tf")),
        Box::new(|it| it.link("bad/x.tf", "nowhere")),
        Box::new(|it| assert_eq!(output(it.command("mkfifo").arg("bad/x.tf")).exit, 0)),
    ];
    makers.extend(texts.map(|text| Box::new(move |it: &Sandbox| it.write("bad/x.tf", &text)) as Maker));
    for make in makers {
        let sandbox = Sandbox::with(&[("bad/main.tf", &pair()), ("good/main.tf", &pair())]);
        sandbox.link("good/loop", "..");
        make(&sandbox);
        let output = sandbox.run("merge-foreach -q");
        assert!(
            output.exit == 2 && output.stderr.contains("bad/x.tf") && output.stderr.len() < 1_000,
            "{}",
            output.stderr
        );
        assert!(sandbox.read("good/main.tf").contains("for_each") && sandbox.read("bad/main.tf") == pair());
    }
}
