//! Times tf-mod beside its peers, each as a whole process: `cargo bench -- [FOLDER]`.
//!
//! `terraform` and `ast-grep` come from PATH. With no folder, only the scaling is measured.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use wait4::Wait4;

const TF_MOD: &str = env!("CARGO_BIN_EXE_tf-mod");
const RULE: &str = "{id: unwrap, language: hcl, rule: {pattern: {context: 'x = \"${$VALUE}\"', selector: quoted_template}}, fix: $VALUE}";
const RUNS: usize = 3;

fn main() {
    let arguments: Vec<_> = env::args().skip(1).filter(|it| it != "--bench").collect();
    match &arguments[..] {
        [flag] if flag == "--read" => return read(),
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
        ("tf-mod merge-foreach --dry-run", TF_MOD.as_ref(), &["merge-foreach", "--dry-run"]),
        ("only reading the files", &itself, &["--read"]),
        ("terraform fmt -check -recursive", "terraform".as_ref(), &["fmt", "-check", "-recursive"]),
        ("ast-grep, one rewrite rule", "ast-grep".as_ref(), &["scan", "--inline-rules", RULE]),
    ];
    println!("| Command | Seconds | Times tf-mod | Peak MB |\n|---|---|---|---|");
    let mut ours = None;
    for (name, program, arguments) in peers {
        match time(Command::new(program).args(arguments).current_dir(folder)) {
            Ok((seconds, bytes)) => {
                println!("| {name} | {seconds:.2} | {:.1} | {} |", seconds / *ours.get_or_insert(seconds), bytes >> 20)
            }
            Err(error) => println!("| {name} | did not run: {error} | | |"),
        }
    }
}

fn scale(what: &str, blocks: impl Fn(usize) -> String) {
    let [small, large] = [200, 2000].map(|size| {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("main.tf"), (0..size).map(&blocks).collect::<String>()).unwrap();
        time(Command::new(TF_MOD).args(["merge-foreach", "--dry-run"]).current_dir(&folder)).unwrap().0
    });
    println!("| {what} | {small:.3} s | {large:.3} s | {:.1} |", large / small);
}

fn block(kind: &str, name: &str, value: usize) -> String {
    format!("resource \"x_{kind}\" \"{name}\" {{\n  size = {value}\n  zone = var.zone\n}}\n\n")
}

/// The fastest of a few runs, and the most memory that any took.
fn time(command: &mut Command) -> std::io::Result<(f64, u64)> {
    let (mut seconds, mut bytes) = (f64::MAX, 0);
    for _ in 0..RUNS {
        let start = Instant::now();
        let usage = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.wait4()?;
        (seconds, bytes) = (seconds.min(start.elapsed().as_secs_f64()), bytes.max(usage.rusage.maxrss));
    }
    Ok((seconds, bytes))
}

fn read() {
    let files = ignore::Walk::new(".")
        .flatten()
        .filter(|entry| entry.path().extension().is_some_and(|it| it == "tf" || it == "tofu"));
    println!("{} bytes", files.filter_map(|entry| fs::read(entry.path()).ok()).map(|bytes| bytes.len()).sum::<usize>());
}
