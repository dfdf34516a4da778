//! Which of git's lists of ignored files hold in a folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::paths;

#[derive(Clone)]
pub(super) struct Rules {
    /// A later one overrules those before it. The first is the user's own, for all repositories.
    lists: Arc<[Arc<Gitignore>]>,
    /// Outside git, a `.gitignore` also holds in the repositories below it.
    is_in_git: bool,
}

impl Rules {
    /// Those that the folders above `root` lay down, as far as its repository reaches.
    pub fn above(root: &Path) -> Self {
        let top = paths::git_root(root);
        let users = Rules { lists: [Arc::new(Gitignore::global().0)].into(), is_in_git: top.is_some() };
        let above = root.ancestors().skip(1).take_while(|folder| top.is_some_and(|top| folder.starts_with(top)));
        Vec::from_iter(above).into_iter().rfold(users, |rules, folder| rules.inside(folder, Some(folder) == top, true))
    }

    /// These, as they hold for what lies in a folder.
    pub fn inside(self, folder: &Path, is_git_root: bool, has_gitignore: bool) -> Self {
        if !is_git_root && !has_gitignore {
            return self;
        }
        let mut lists = self.lists.to_vec();
        if is_git_root {
            lists.truncate(if self.is_in_git { 1 } else { lists.len() });
            lists.splice(1..1, read(folder, &common_folder(folder).join("info/exclude")));
        }
        lists.extend(read(folder, &folder.join(".gitignore")));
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
