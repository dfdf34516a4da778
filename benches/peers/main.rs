//! Times tf-mod beside its peers, each as a whole process: `cargo bench -- [FOLDER]`.
//!
//! `terraform` and `ast-grep` come from PATH. With no folder, only the scaling is measured.
//! `cargo bench -- --prove REPOSITORY FILE` times `prove`, with a local added to that file of a copy.
//! `cargo bench -- --editor FILE` times a rename and a code action in that file.

mod editor;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use wait4::Wait4;

const TF_MOD: &str = env!("CARGO_BIN_EXE_tf-mod");
const RULE: &str = "{id: unwrap, language: hcl, rule: {pattern: {context: 'x = \"${$VALUE}\"', selector: quoted_template}}, fix: $VALUE}";
const DRY_RUN: &[&str] = &["merge-foreach", "--dry-run"];
const ROUNDS: usize = 5;

fn main() {
    let arguments: Vec<_> = env::args().skip(1).filter(|argument| argument != "--bench").collect();
    match &arguments[..] {
        [flag] if flag == "--read" => return read(),
        [flag, repository, file] if flag == "--prove" => return prove(Path::new(repository), Path::new(file)),
        [flag, file] if flag == "--editor" => return editor::compare(Path::new(file)),
        [folder] => compare(Path::new(folder)),
        _ => {}
    }
    println!("\n| One module of | 200 | 2,000 | Ratio |\n|---|---|---|---|");
    scale("siblings", |at| block("node", &format!("node{at}"), at));
    scale("groups", |at| (1..=3).map(|member| block(&format!("type{at}"), &format!("node{member}"), member)).collect());
}

fn compare(folder: &Path) {
    let itself = env::current_exe().unwrap();
    let peers: [(&str, &Path, &[&str]); 4] = [
        ("tf-mod merge-foreach --dry-run", TF_MOD.as_ref(), DRY_RUN),
        ("only reading the files", &itself, &["--read"]),
        ("terraform fmt -check -recursive", "terraform".as_ref(), &["fmt", "-check", "-recursive"]),
        ("ast-grep, one rewrite rule", "ast-grep".as_ref(), &["scan", "--inline-rules", RULE]),
    ];
    let measures = time(peers.map(|(_, program, arguments)| command(program, arguments, folder)));
    println!("| Command | Seconds | Times tf-mod | Peak MB |\n|---|---|---|---|");
    for ((name, ..), (seconds, bytes)) in peers.iter().zip(measures) {
        println!("| {name} | {seconds:.2} | {:.1} | {} |", seconds / measures[0].0, bytes >> 20);
    }
    // Hard links must lie on the same file system.
    let copies = tempfile::tempdir_in(folder.join("..")).unwrap();
    for copy in 0..10 {
        let mut link = Command::new("cp");
        assert!(link.arg("-al").arg(folder).arg(copies.path().join(copy.to_string())).status().unwrap().success());
    }
    let [(seconds, bytes)] = time([command(TF_MOD.as_ref(), DRY_RUN, copies.path())]);
    println!("| tf-mod on ten copies | {seconds:.2} | {:.1} | {} |", seconds / measures[0].0, bytes >> 20);
}

fn prove(repository: &Path, file: &Path) {
    let (copy, tenth) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let mut clone = Command::new("git");
    assert!(clone.args(["clone", "--quiet"]).arg(repository).arg(copy.path()).status().unwrap().success());
    let all = ignore::WalkBuilder::new(copy.path()).sort_by_file_path(Path::cmp).build().flatten();
    let code = all.filter(|entry| entry.path().extension().is_some_and(|extension| extension == "tf"));
    for (number, entry) in code.step_by(10).enumerate() {
        fs::copy(entry.path(), tenth.path().join(format!("{number}.tf"))).unwrap();
    }
    // Git compares the content of every file that is as young as its index.
    std::thread::sleep(std::time::Duration::from_secs(2));
    command("git".as_ref(), &["status"], copy.path()).status().unwrap();
    let file = copy.path().join(file);
    fs::write(&file, fs::read_to_string(&file).unwrap() + "\nlocals {\n  added = 1\n}\n").unwrap();
    let verdict = Command::new(TF_MOD).arg("prove").current_dir(copy.path()).output().unwrap();
    assert!(verdict.stdout.starts_with(b"same"), "{verdict:?}");
    let [(ours, _), (theirs, _)] = time([
        command(TF_MOD.as_ref(), &["prove"], copy.path()),
        command("terraform".as_ref(), &["fmt", "-check", "-recursive"], tenth.path()),
    ]);
    println!("| Command | Seconds |\n|---|---|\n| tf-mod prove, one changed module | {ours:.2} |");
    println!("| terraform fmt -check -recursive, every tenth file | {theirs:.2} |");
}

fn scale(what: &str, blocks: impl Fn(usize) -> String) {
    let folders = [200, 2000].map(|size| {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("main.tf"), (0..size).map(&blocks).collect::<String>()).unwrap();
        folder
    });
    let [(small, _), (large, _)] =
        time(folders.each_ref().map(|folder| command(TF_MOD.as_ref(), DRY_RUN, folder.path())));
    println!("| {what} | {small:.3} s | {large:.3} s | {:.1} |", large / small);
}

fn block(kind: &str, name: &str, value: usize) -> String {
    format!("resource \"x_{kind}\" \"{name}\" {{\n  size = {value}\n  zone = var.zone\n}}\n\n")
}

fn command(program: &Path, arguments: &[&str], folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.args(arguments).current_dir(folder).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// For each command its fastest run, and the most memory that any took. They take turns, so that a
/// slow spell of the machine does not fall on one alone.
fn time<const N: usize>(mut commands: [Command; N]) -> [(f64, u64); N] {
    let mut measures = [(f64::MAX, 0); N];
    for _ in 0..ROUNDS {
        for (command, (seconds, bytes)) in commands.iter_mut().zip(&mut measures) {
            let start = Instant::now();
            let usage = command.spawn().and_then(|mut child| child.wait4());
            let usage = usage.unwrap_or_else(|error| panic!("cannot run {:?}: {error}", command.get_program()));
            (*seconds, *bytes) = (seconds.min(start.elapsed().as_secs_f64()), usage.rusage.maxrss.max(*bytes));
        }
    }
    measures
}

fn read() {
    let files = ignore::Walk::new(".")
        .flatten()
        .filter(|entry| entry.path().extension().is_some_and(|extension| extension == "tf" || extension == "tofu"));
    println!("{} bytes", files.filter_map(|entry| fs::read(entry.path()).ok()).map(|bytes| bytes.len()).sum::<usize>());
}
