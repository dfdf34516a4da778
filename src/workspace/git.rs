//! The user's own `git`, run in one repository.

use std::io::{Seek, Write};
use std::path::Path;
use std::process::{Command, Output};

use super::{Failure, paths};

/// Git sets these for its hooks, and they would aim every command at that one repository.
const LOCATING_VARIABLES: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_LITERAL_PATHSPECS",
];

#[derive(Clone, Copy)]
pub(crate) struct Git<'a> {
    pub root: &'a Path,
}

pub(crate) struct Author {
    pub name: String,
    pub email: String,
}

impl<'a> Git<'a> {
    /// `None` if the folder is not the top of a repository.
    pub fn at(root: &'a Path) -> Option<Self> {
        (paths::git_root(root) == Some(root)).then_some(Git { root })
    }

    pub fn run(self, arguments: &[&str]) -> Result<String, Failure> {
        self.feed(arguments, "")
    }

    /// Runs a command on just these files, however many they are and whatever their names hold.
    pub fn run_on<'p>(self, arguments: &[&str], files: impl Iterator<Item = &'p Path>) -> Result<(), Failure> {
        let list: String = files.map(|path| format!(":(literal){}\0", self.name(path))).collect();
        // With no file named, the command would take them all.
        if list.is_empty() {
            return Ok(());
        }
        self.feed(&[arguments, &["--pathspec-from-file=-", "--pathspec-file-nul"]].concat(), &list).map(drop)
    }

    /// The command's stdout, without its last line break.
    pub fn feed(self, arguments: &[&str], input: &str) -> Result<String, Failure> {
        self.checked(arguments, self.output(arguments, input)?)
    }

    /// As `feed`, on another index than the user's and without hooks.
    pub fn feed_aside(self, index: &Path, arguments: &[&str], input: &str) -> Result<String, Failure> {
        let mut command = self.command();
        // No hook can lie below a file.
        command.env("GIT_INDEX_FILE", index).arg("-c").arg(format!("core.hooksPath={}", index.display()));
        self.checked(arguments, self.finish(command, arguments, input)?)
    }

    fn checked(self, arguments: &[&str], Output { status, stdout, stderr }: Output) -> Result<String, Failure> {
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        if status.success() {
            return Ok(stdout.strip_suffix('\n').unwrap_or(&stdout).to_owned());
        }
        let said = Some(format!("{stdout}{stderr}").trim().to_owned()).filter(|said| !said.is_empty());
        Err(Failure { help: said, ..Failure::new(self.root, format!("`git {}` failed", arguments[0])) })
    }

    pub fn output(self, arguments: &[&str], input: &str) -> Result<Output, Failure> {
        self.finish(self.command(), arguments, input)
    }

    fn command(self) -> Command {
        let mut command = Command::new("git");
        for variable in LOCATING_VARIABLES {
            command.env_remove(variable);
        }
        // Looking must not rewrite the index.
        command.env("GIT_OPTIONAL_LOCKS", "0").current_dir(self.root);
        command
    }

    fn finish(self, mut command: Command, arguments: &[&str], input: &str) -> Result<Output, Failure> {
        // Unlike a pipe, a file cannot fill up while git waits for us to read its answer.
        let output = tempfile::tempfile().and_then(|mut stdin| {
            stdin.write_all(input.as_bytes())?;
            stdin.rewind()?;
            command.args(arguments).stdin(stdin).output()
        });
        output.map_err(|error| Failure::io(self.root, "run git", &error))
    }

    /// What git calls the file.
    pub fn name(self, path: &Path) -> String {
        paths::relative(path, self.root)
    }

    /// The files that differ from the last commit, each with whether git tracks it.
    pub fn dirty_files(self) -> Result<Vec<(String, bool)>, Failure> {
        let status =
            self.run(&["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules"])?;
        let entries = status.split('\0').filter_map(|entry| entry.split_at_checked(3));
        Ok(entries.map(|(state, name)| (name.to_owned(), state != "?? ")).collect())
    }

    pub fn author(self) -> Option<Author> {
        let identity = self.run(&["var", "GIT_AUTHOR_IDENT"]).ok()?;
        let (name, rest) = identity.split_once(" <")?;
        let email = rest.split_once('>').map(|(email, _)| email).filter(|email| !email.is_empty())?;
        Some(Author { name: name.to_owned(), email: email.to_owned() })
    }
}
