//! Real git repositories inside a sandbox. Each test program uses a part of this.
#![allow(dead_code)]

use crate::harness::{self, Sandbox, Tree};

/// Siblings that `merge-foreach` merges unasked, into `terraform_data.NAME`.
pub fn siblings(name: &str) -> String {
    let block = |key: &str| {
        format!(
            "resource \"terraform_data\" \"{name}_{key}\" {{\n  input = {{\n    name   = \"{name}-{key}\"\n    \
             region = \"north\"\n    tier   = \"web\"\n    size   = 2\n    public = false\n  }}\n}}\n"
        )
    };
    ["a", "b", "c"].map(block).join("\n")
}

/// A sandbox in which git knows who the user is.
pub fn sandbox() -> Sandbox {
    Sandbox::with(&[(".no-config", "[user]\nname = Test\nemail = test@example.com\nuseConfigOnly = true\n")])
}

pub struct Checkout<'a> {
    pub sandbox: &'a Sandbox,
    pub name: &'a str,
}

impl<'a> Checkout<'a> {
    /// A repository with these files committed on `main`.
    pub fn new(sandbox: &'a Sandbox, name: &'a str, files: &[(&str, &str)]) -> Self {
        let checkout = Checkout { sandbox, name };
        files.iter().for_each(|(path, text)| checkout.write(path, text));
        for arguments in ["init -b main", "add --all", "commit -m Start"] {
            checkout.git(arguments);
        }
        checkout
    }

    pub fn mergeable(sandbox: &'a Sandbox, name: &'a str) -> Self {
        Checkout::new(sandbox, name, &[("net/main.tf", &siblings("app")), ("README.md", "Hello\n")])
    }

    pub fn write(&self, path: &str, text: &str) {
        self.sandbox.write(&format!("{}/{path}", self.name), text);
    }

    /// Runs git with arguments as a shell would split them.
    pub fn git(&self, line: &str) -> String {
        let done =
            harness::output(self.sandbox.command("git").args(["-C", self.name]).args(shlex::split(line).unwrap()));
        assert_eq!(done.exit, 0, "git {line}:\n{}{}", done.stdout, done.stderr);
        done.stdout.trim_end().to_owned()
    }

    pub fn files(&self) -> Tree {
        harness::tree(&self.sandbox.path().join(self.name))
    }

    /// The files, the index, the branches and HEAD.
    pub fn state(&self) -> (Tree, [String; 3]) {
        let queries = ["status --porcelain=v2 --branch", "ls-files --stage", "for-each-ref"];
        (self.files(), queries.map(|query| self.git(query)))
    }

    #[cfg(unix)]
    pub fn hook(&self, name: &str, script: &str) {
        use std::os::unix::fs::PermissionsExt;
        self.write(&format!(".git/hooks/{name}"), &format!("#!/bin/sh\n{script}\n"));
        let path = self.sandbox.path().join(self.name).join(".git/hooks").join(name);
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
    }
}
