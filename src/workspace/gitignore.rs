//! Which of git's lists of ignored files hold in a folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};

use super::paths;

#[derive(Clone)]
pub(super) struct Rules {
    /// A later one overrules those before it.
    lists: Arc<[Arc<Gitignore>]>,
    /// The file with the user's own list, for all repositories.
    users: Option<Arc<Path>>,
    /// Outside git, a `.gitignore` also holds in the repositories below it.
    is_in_git: bool,
}

impl Rules {
    /// Those that the folders above `root` lay down, as far as its repository reaches.
    pub fn above(root: &Path) -> Self {
        let (top, users) = (paths::git_root(root), gitconfig_excludes_path().map(Arc::<Path>::from));
        let lists = users.iter().filter(|_| top.is_none()).filter_map(|file| read(root, file)).collect();
        let start = Rules { lists, users, is_in_git: top.is_some() };
        let above = root.ancestors().skip(1).take_while(|folder| top.is_some_and(|top| folder.starts_with(top)));
        Vec::from_iter(above).into_iter().rfold(start, |rules, folder| rules.inside(folder, Some(folder) == top, true))
    }

    /// These, as they hold for what lies in a folder.
    pub fn inside(self, folder: &Path, is_git_root: bool, has_gitignore: bool) -> Self {
        if !is_git_root && !has_gitignore {
            return self;
        }
        let mut lists = Vec::new();
        if is_git_root {
            lists.extend(self.users.as_ref().and_then(|file| read(folder, file)));
            lists.extend(read(folder, &common_folder(folder).join("info/exclude")));
        }
        if !(is_git_root && self.is_in_git) {
            lists.extend(self.lists.iter().cloned());
        }
        let own = Some(folder.join(".gitignore")).filter(|file| !file.is_symlink());
        lists.extend(own.and_then(|file| read(folder, &file)));
        Rules { lists: lists.into(), ..self }
    }

    pub fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        let mut matches = self.lists.iter().rev().map(|list| list.matched(path, is_folder));
        matches.find(|found| !found.is_none()).is_some_and(|found| found.is_ignore())
    }
}

/// As in git, a line that is no pattern is passed over.
fn read(folder: &Path, file: &Path) -> Option<Arc<Gitignore>> {
    let mut list = Some(GitignoreBuilder::new(folder)).filter(|_| file.is_file())?;
    list.add(file);
    list.build().ok().filter(|list| !list.is_empty()).map(Arc::new)
}

/// In a worktree or a submodule `.git` is a file that says where the folder is.
fn common_folder(repository: &Path) -> PathBuf {
    let follow = |base: &Path, file: &str, prefix: &str| {
        let line =
            Some(base.join(file)).filter(|file| file.is_file()).and_then(|file| fs::read_to_string(file).ok())?;
        Some(base.join(line.strip_prefix(prefix)?.trim_end()))
    };
    let own = follow(repository, ".git", "gitdir: ").unwrap_or_else(|| repository.join(".git"));
    follow(&own, "commondir", "").unwrap_or(own)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::process::Command;

    use super::*;
    use crate::workspace::{Disk, Ignored, Store};

    fn git(folder: &Path, arguments: &str) -> String {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=tf-mod", "-c", "user.email=tf-mod@example.com"]).args(arguments.split(' '));
        let output = git.current_dir(folder).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn write(folder: &Path, files: &[(&str, &str)]) {
        for (name, text) in files {
            fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
            fs::write(folder.join(name), text).unwrap();
        }
    }

    fn walked(folder: &Path) -> BTreeSet<String> {
        Disk.walk(folder, Ignored::Skip).iter().map(|(path, _)| paths::relative(path, folder)).collect()
    }

    #[test]
    fn a_walk_meets_what_git_lists() {
        let temporary = tempfile::tempdir().unwrap();
        let [main, worktree] = ["main", "worktree"].map(|name| paths::real(temporary.path()).join(name));
        write(temporary.path(), &[(".gitignore", "*.tf\n"), ("main/kept.tf", "")]);
        git(&main, "init --quiet");
        git(&main, "commit --quiet --no-gpg-sign --allow-empty --message start");
        git(&main, "worktree add --quiet ../worktree");
        write(&main, &[(".git/info/exclude", "mine*.tf\n")]);
        for root in [main, worktree] {
            write(
                &root,
                &[(".gitignore", "/top.tf\r\nbuilt/\r\n*.old.tf\r\n"), ("a/.gitignore", "!b.old.tf\n!mine2.tf")],
            );
            for folder in ["", "a/", "a/b/", "a/built/", "c/"] {
                for name in ["top.tf", "a.old.tf", "b.old.tf", "mine1.tf", "mine2.tf", "kept.tf"] {
                    write(&root, &[(&format!("{folder}{name}"), "")]);
                }
            }
            for start in [root.clone(), root.join("a"), root.join("a/b")] {
                let listed = git(&start, "ls-files --others --exclude-standard");
                let code = listed.lines().filter(|name| name.ends_with(".tf")).map(str::to_owned);
                assert_eq!(walked(&start), code.collect(), "{}", start.display());
                assert!(walked(&start).contains("kept.tf") && !walked(&start).contains("mine1.tf"));
            }
        }
    }

    #[test]
    fn a_repository_within_another_has_rules_of_its_own() {
        let temporary = tempfile::tempdir().unwrap();
        let outer = paths::real(temporary.path());
        write(&outer, &[(".gitignore", "a.tf\n"), ("a.tf", ""), ("b.tf", ""), ("inner/a.tf", "")]);
        git(&outer, "init --quiet");
        git(&outer.join("inner"), "init --quiet");
        assert_eq!(walked(&outer), ["b.tf".to_owned()].into());
        let all = crate::workspace::Walked::from(&outer).into_files().map(|(path, _)| paths::relative(&path, &outer));
        assert_eq!(BTreeSet::from_iter(all), ["b.tf", "inner/a.tf"].map(str::to_owned).into());
    }
}
