//! Runs the real binary on scratch copies of fixtures. Each test program uses a part of this.
#![allow(dead_code)]

mod engine;

#[allow(unused_imports)]
pub use engine::{ENGINES, Engine};

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub type Tree = BTreeMap<String, Vec<u8>>;

/// A folder under `fixtures/`. Its `case.txt` says what it shows, then has `key: value` lines.
#[derive(Clone)]
pub struct Fixture {
    pub name: String,
    pub folder: PathBuf,
    case: String,
}

impl Fixture {
    pub fn all() -> Vec<Fixture> {
        let root = project().join("fixtures");
        let cases =
            tree(&root).into_iter().filter_map(|(path, text)| Some((path.strip_suffix("/case.txt")?.to_owned(), text)));
        cases
            .map(|(name, text)| Fixture { folder: root.join(&name), name, case: String::from_utf8(text).unwrap() })
            .collect()
    }

    pub fn named(name: &str) -> Fixture {
        let folder = project().join("fixtures").join(name);
        Fixture { name: name.to_owned(), case: fs::read_to_string(folder.join("case.txt")).unwrap(), folder }
    }

    pub fn values<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.case.lines().filter_map(move |line| line.strip_prefix(key)?.strip_prefix(": "))
    }

    pub fn arguments(&self) -> Vec<String> {
        shlex::split(self.values("run").next().expect("case.txt has a `run:` line")).unwrap()
    }

    /// `env: NAME=value` lines set variables, and `link: NAME TARGET` lines make symbolic links.
    pub fn sandbox(&self) -> Sandbox {
        let mut sandbox = Sandbox::new();
        let files =
            tree(&self.folder).into_iter().filter(|(path, _)| path != "case.txt" && !path.starts_with("expected.snap"));
        files.for_each(|(path, bytes)| sandbox.write(&path, bytes));
        self.values("link")
            .filter_map(|link| link.split_once(' '))
            .for_each(|(name, target)| sandbox.link(name, target));
        let variables = self.values("env").filter_map(|variable| variable.split_once('='));
        sandbox.variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        sandbox
    }
}

pub struct Sandbox {
    folder: TempDir,
    pub variables: Vec<(String, String)>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Output {
    pub exit: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox { folder: TempDir::new().unwrap(), variables: Vec::new() }
    }

    pub fn with(files: &[(&str, &str)]) -> Sandbox {
        let sandbox = Sandbox::new();
        files.iter().for_each(|(path, text)| sandbox.write(path, text));
        sandbox
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn link(&self, name: &str, target: &str) {
        #[cfg(unix)]
        use std::os::unix::fs::symlink;
        #[cfg(windows)]
        use std::os::windows::fs::symlink_file as symlink;
        let link = self.path().join(name);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        symlink(target, link).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path().join(path)).unwrap()
    }

    pub fn tree(&self) -> Tree {
        tree(self.path())
    }

    /// A program that runs in the sandbox, untouched by the user's own settings.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os().filter(|(name, _)| {
            ["TF_VAR_", "GIT_", "CLICOLOR", "NO_COLOR"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix))
        }) {
            command.env_remove(name);
        }
        command.current_dir(self.path()).stdin(Stdio::null()).envs(self.variables.clone());
        command
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CONFIG_GLOBAL", self.path().join(".no-config"))
            .env("CHECKPOINT_DISABLE", "1");
        command
    }

    pub fn tf_mod(&self, arguments: &[impl AsRef<std::ffi::OsStr>]) -> Output {
        // Cargo builds no binary for the library's own tests, which share this file.
        output(self.command(option_env!("CARGO_BIN_EXE_tf-mod").unwrap_or_default()).args(arguments))
    }

    /// Runs tf-mod with arguments as a shell would split them.
    pub fn run(&self, line: &str) -> Output {
        self.tf_mod(&shlex::split(line).unwrap())
    }

    pub fn apply(&self, patch: &str) {
        let mut git = self.command("git").args(["apply", "--whitespace=nowarn"]).stdin(Stdio::piped()).spawn().unwrap();
        git.stdin.take().unwrap().write_all(patch.as_bytes()).unwrap();
        assert!(git.wait().unwrap().success(), "git apply refused:\n{patch}");
    }
}

pub fn output(command: &mut Command) -> Output {
    let done = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Output { exit: done.status.code().unwrap_or(-1), stdout: text(done.stdout), stderr: text(done.stderr) }
}

/// For the tests that make up their input. `TF_MOD_SEED` gives them other input.
pub fn seed() -> u64 {
    std::env::var("TF_MOD_SEED").map_or(1, |seed| seed.parse().expect("TF_MOD_SEED is a number"))
}

pub fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Every file below a folder but for git's own.
pub fn tree(root: &Path) -> Tree {
    let entries = ignore::WalkBuilder::new(root)
        .standard_filters(false)
        .filter_entry(|entry| entry.file_name() != ".git")
        .build();
    let files = entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
    files
        .map(|path| (path.strip_prefix(root).unwrap().to_string_lossy().replace('\\', "/"), fs::read(&path).unwrap()))
        .collect()
}
