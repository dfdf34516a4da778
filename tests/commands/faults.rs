//! Real faults and hostile files: nothing is half written, nothing hangs, and other modules go on.
#![cfg(unix)]

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Stdio};
use std::sync::Arc;

use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;

use crate::harness::{Sandbox, Tree, output};

const TF_MOD: &str = env!("CARGO_BIN_EXE_tf-mod");
const JOURNAL: &str = "tf-mod-interrupted.tf";

const WARNING: &str = "tf-mod was interrupted while it wrote this module. Run it again to finish.\n";
const MERGE: &str = "merge-foreach --all";

type Maker = Box<dyn Fn(&Sandbox)>;

fn block(kind: &str, name: &str) -> String {
    format!("resource \"{kind}\" \"{name}\" {{\n  input = \"{}\"\n}}\n", name.repeat(40))
}

/// Two blocks that are merged unasked.
fn pair() -> String {
    block("thing", "node1") + &block("thing", "node1").replacen("node1", "node2", 1)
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

/// A module with many callers, each in its own folder.
fn called() -> Sandbox {
    let sandbox = Sandbox::with(&[("m/main.tf", "variable \"v\" {}\n")]);
    (0..60).for_each(|at| {
        sandbox.write(&format!("c{at:02}/main.tf"), "module \"m\" {\n  source = \"../m\"\n  v      = 1\n}\n")
    });
    sandbox
}

/// A run that is suspended, as by Ctrl-Z, in the middle of its write.
struct Suspended {
    sandbox: Sandbox,
    child: Child,
}

impl Suspended {
    /// Starts runs until one is caught in a state for which `is_there` holds.
    fn catch(make: fn() -> Sandbox, line: &str, is_there: fn(&Sandbox) -> bool) -> Suspended {
        // A shell starts a background job with Ctrl-C ignored. A child inherits that, but no handler.
        signal_hook::flag::register_conditional_default(Signal::SIGINT as i32, Arc::new(true.into())).unwrap();
        for _ in 0..200 {
            let sandbox = make();
            let mut command = sandbox.command(TF_MOD);
            let mut child = command.args(line.split(' ')).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            while !is_there(&sandbox) && child.try_wait().unwrap().is_none() {}
            // The id of a process that has ended may be another's by now.
            if child.try_wait().unwrap().is_some() {
                continue;
            }
            let id = Pid::from_raw(child.id() as i32);
            kill(id, Signal::SIGSTOP).unwrap();
            if let WaitStatus::Stopped(..) = waitpid(id, Some(WaitPidFlag::WUNTRACED)).unwrap() {
                let run = Suspended { sandbox, child };
                if is_there(&run.sandbox) {
                    return run;
                }
            }
        }
        panic!("no run was caught at that point");
    }

    fn send(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.id() as i32), signal).unwrap();
    }
}

impl Drop for Suspended {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

fn has_journal(sandbox: &Sandbox) -> bool {
    sandbox.path().join(JOURNAL).exists()
}

fn ring_is_half_renamed(sandbox: &Sandbox) -> bool {
    has_journal(sandbox)
        && sandbox.read("f000.tf").contains("for_each")
        && !sandbox.read("f098.tf").contains("for_each")
}

fn result(sandbox: Sandbox, line: &str) -> Tree {
    assert_eq!(sandbox.run(line).exit, 0);
    sandbox.tree()
}

#[test]
fn an_interrupted_write_is_never_valid_and_the_next_run_finishes_it() {
    let (before, after) = (ring(100).tree(), result(ring(100), MERGE));
    let is_staging: fn(&Sandbox) -> bool =
        |sandbox| (101..200).contains(&fs::read_dir(sandbox.path()).unwrap().count()) && !has_journal(sandbox);
    for signal in [Signal::SIGKILL, Signal::SIGINT] {
        for (is_there, leaves_journal) in [(is_staging, false), (ring_is_half_renamed, true)] {
            let mut run = Suspended::catch(|| ring(100), MERGE, is_there);
            run.send(signal);
            run.send(Signal::SIGCONT);
            assert_eq!(run.child.wait().unwrap().signal(), Some(signal as i32));

            let left: Tree = run.sandbox.tree().into_iter().filter(|(path, _)| !path.starts_with('.')).collect();
            assert!(
                before.keys().all(|path| left.get(path) == before.get(path) || left.get(path) == after.get(path)),
                "a file is half written"
            );
            assert!(
                if leaves_journal { left.contains_key(JOURNAL) } else { left == before },
                "half a rewrite looks valid"
            );
            assert_eq!(run.sandbox.run(&format!("{MERGE} --dry-run")).exit, if leaves_journal { 2 } else { 0 });
            let next = run.sandbox.run(MERGE);
            assert_eq!((next.exit, next.stderr.contains("[interrupted-write]")), (0, leaves_journal));
            assert!(run.sandbox.tree() == after, "{signal}");
        }
    }
}

#[test]
fn any_module_of_an_interrupted_write_leads_to_the_rest() {
    let rename = "rename var.v var.w m";
    let is_half_renamed =
        |sandbox: &Sandbox| sandbox.read("c00/main.tf").contains("w ") && sandbox.read("m/main.tf").contains("\"v\"");
    for next in [rename, "merge-foreach"] {
        let mut run = Suspended::catch(called, rename, is_half_renamed);
        run.send(Signal::SIGKILL);
        run.child.wait().unwrap();
        assert_eq!(run.sandbox.tree().keys().filter(|path| path.ends_with(JOURNAL)).count(), 61);
        let output = run.sandbox.run(next);
        assert!(output.exit == 0 && run.sandbox.tree() == result(called(), rename), "{}", output.stderr);
    }
}

#[test]
fn a_second_run_leaves_a_live_write_alone() {
    let mut first = Suspended::catch(|| ring(100), MERGE, ring_is_half_renamed);
    let half = first.sandbox.tree();
    for line in [MERGE, "merge-foreach --dry-run"] {
        let second = first.sandbox.run(line);
        assert!(second.exit == 2 && second.stderr.contains("another tf-mod is writing here"), "{}", second.stderr);
        assert!(first.sandbox.tree() == half);
    }
    first.send(Signal::SIGCONT);
    assert!(first.child.wait().unwrap().success() && first.sandbox.tree() == result(ring(100), MERGE));
}

#[test]
fn a_journal_of_the_first_release_is_still_finished() {
    let (old, new, absent) = (12416849350794715119_u64, 14661985476778821430_u64, 13646096770106105413_u64);
    let entries = serde_json::json!([
        { "path": "done.tf", "staged": ".done.tf.tf-mod-aaaaaa", "before": absent, "after": new },
        { "path": "main.tf", "staged": ".main.tf.tf-mod-bbbbbb", "before": old, "after": new },
        { "path": "empty.tf", "staged": null, "before": old, "after": absent },
    ]);
    let sandbox = Sandbox::with(&[
        ("done.tf", "# New\n"),
        ("main.tf", "locals {}\n"),
        (".main.tf.tf-mod-bbbbbb", "# New\n"),
        ("empty.tf", "locals {}\n"),
        (JOURNAL, &format!("{WARNING}{entries}\n")),
    ]);
    assert!(sandbox.run("merge-foreach").stderr.contains("[interrupted-write]"));
    assert!(sandbox.tree() == Sandbox::with(&[("done.tf", "# New\n"), ("main.tf", "# New\n")]).tree());
}

#[test]
fn a_patch_that_runs_out_of_room_leaves_the_earlier_one() {
    let sandbox = ring(40);
    assert_eq!(sandbox.run(&format!("{MERGE} --patch-dir out")).exit, 0);
    let before = sandbox.tree();
    let script = format!("trap '' XFSZ; ulimit -f 4; exec \"$0\" {MERGE} --patch-dir out");
    let output = output(sandbox.command("sh").args(["-c", &script, TF_MOD]));
    assert!(output.exit == 2 && output.stderr.contains("cannot write this patch: File too large"), "{}", output.stderr);
    assert!(sandbox.tree() == before);
}

#[test]
fn files_keep_their_owner_and_a_new_one_gets_its_folders() {
    let sandbox = Sandbox::with(&[("m/main.tf", &pair())]);
    let owner = |path: &str| sandbox.path().join(path).metadata().map(|file| (file.uid(), file.gid())).unwrap();
    // Only root can make a file that is another's.
    if owner("m").0 == 0 {
        std::os::unix::fs::chown(sandbox.path().join("m"), Some(1000), Some(1001)).unwrap();
        std::os::unix::fs::chown(sandbox.path().join("m/main.tf"), Some(1234), Some(1235)).unwrap();
    }
    let before = [owner("m/main.tf"), owner("m")];
    assert_eq!(sandbox.run("merge-foreach --moved-file moved.tf").exit, 0);
    assert_eq!([owner("m/main.tf"), owner("m/moved.tf")], before);
}

#[test]
fn a_read_only_file_is_an_error() {
    let sandbox = Sandbox::with(&[("main.tf", &pair())]);
    fs::set_permissions(sandbox.path().join("main.tf"), fs::Permissions::from_mode(0o444)).unwrap();
    let (before, output) = (sandbox.tree(), sandbox.run("merge-foreach --moved-file moved.tf"));
    assert!(
        output.exit == 2 && output.stderr.contains("is read-only") && sandbox.tree() == before,
        "{}",
        output.stderr
    );
}

#[test]
fn a_report_that_nobody_reads_does_not_hide_what_was_written() {
    let (sandbox, (reader, writer)) = (Sandbox::with(&[("main.tf", &pair())]), std::io::pipe().unwrap());
    drop(reader);
    let output = output(sandbox.command(TF_MOD).args(["merge-foreach", "--format", "json"]).stdout(writer));
    assert!(output.exit == 2 && sandbox.read("main.tf").contains("for_each"));
    assert!(
        output.stderr.contains("cannot print the report") && output.stderr.contains("Changed"),
        "{}",
        output.stderr
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf8_is_called_that() {
    use std::os::unix::ffi::OsStrExt;
    let sandbox = Sandbox::new();
    fs::write(sandbox.path().join(std::ffi::OsStr::from_bytes(b"caf\xe9.tf")), pair()).unwrap();
    let output = sandbox.run("merge-foreach");
    assert!(output.exit == 2 && output.stderr.contains("the name of this file is not UTF-8"), "{}", output.stderr);
}

#[test]
fn a_journal_that_does_not_fit_its_files_says_what_to_do() {
    let entry = r#"[{"path":"../victim.txt","staged":null,"before":1,"after":2}]"#;
    let journal = format!("{WARNING}{entry}\n");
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
    assert!(output.stderr.contains("cannot write this file: File too large"), "{}", output.stderr);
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
    assert!(output.stderr.contains("cannot write this file: Permission denied"), "{}", output.stderr);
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
    let output = child.wait_with_output().unwrap();
    assert!(output.status.code() == Some(2) && output.stderr.is_empty() && sandbox.tree() == before);
}

#[test]
fn nothing_is_written_through_a_link_that_leaves_the_current_folder() {
    let outside = Sandbox::with(&[("shared.tf", &pair())]);
    let sandbox = Sandbox::new();
    sandbox.link("m/main.tf", outside.path().join("shared.tf").to_str().unwrap());
    sandbox.link("elsewhere", outside.path().to_str().unwrap());
    assert!(sandbox.run("merge-foreach -v").stderr.contains("[shared-file]"));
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
        Box::new(|sandbox| sandbox.write("bad/x.tf", b"\x7fELF\x00\xff\xfe".repeat(5_000))),
        Box::new(|sandbox| sandbox.write("bad/x.tf", [0; 50_000])),
        Box::new(|sandbox| fs::File::create(sandbox.path().join("bad/x.tf")).unwrap().set_len(300 << 20).unwrap()),
        Box::new(|sandbox| sandbox.link("bad/x.tf", "x.tf")),
        Box::new(|sandbox| sandbox.link("bad/x.tf", "nowhere")),
        Box::new(|sandbox| assert_eq!(output(sandbox.command("mkfifo").arg("bad/x.tf")).exit, 0)),
    ];
    makers.extend(texts.map(|text| Box::new(move |sandbox: &Sandbox| sandbox.write("bad/x.tf", &text)) as Maker));
    let causes = [
        "not UTF-8",
        "unexpected '\\0'",
        "larger than 8 MiB",
        "symbolic links",
        "No such file",
        "not a regular file",
        "nest more than 64",
        "never closed",
        "invalid expression",
        "merge conflict",
    ];
    assert_eq!(makers.len(), causes.len());
    for (make, cause) in makers.into_iter().zip(causes) {
        let sandbox = Sandbox::with(&[("bad/main.tf", &pair()), ("good/main.tf", &pair())]);
        sandbox.link("good/loop", "..");
        make(&sandbox);
        let output = sandbox.run("merge-foreach -q");
        assert!(
            output.exit == 2 && output.stderr.contains("bad/x.tf") && output.stderr.len() < 1_000,
            "{}",
            output.stderr
        );
        assert!(output.stderr.contains(cause), "{cause}: {}", output.stderr);
        assert!(sandbox.read("good/main.tf").contains("for_each") && sandbox.read("bad/main.tf") == pair());
    }
}

#[test]
fn a_search_of_the_scripts_takes_nothing_out_of_a_pipe() {
    let sandbox = Sandbox::with(&[("main.tf", &pair())]);
    assert_eq!(output(sandbox.command("mkfifo").arg(".env")).exit, 0);
    let mut pipe = fs::File::options().read(true).write(true).open(sandbox.path().join(".env")).unwrap();
    pipe.write_all(b"A").unwrap();
    assert!(sandbox.run("merge-foreach --dry-run").stdout.contains("+moved {"));
    pipe.write_all(b"B").unwrap();
    let mut first = [0];
    pipe.read_exact(&mut first).unwrap();
    assert_eq!(&first, b"A");
}

#[test]
fn a_result_past_a_limit_is_declined() {
    let nearly_full = format!("resource \"terraform_data\" \"old\" {{}}{}", "\n".repeat(999_985));
    let sandbox = Sandbox::with(&[("main.tf", &nearly_full)]);
    let output = sandbox.run("rename terraform_data.old new");
    assert!(output.exit == 1 && output.stderr.contains("main.tf would be past a limit"), "{}", output.stderr);
    assert_eq!(sandbox.read("main.tf"), nearly_full);
}
