//! Takes the repositories out of a run in which a patch or a commit would not hold just our edits.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashSet;
use rayon::prelude::*;

use super::ties::Ties;
use crate::edit::Code;
use crate::engine::Located;
use crate::engine::{Change, Run};
use crate::syntax::FileKind;
use crate::workspace::git::Git;
use crate::workspace::{Failure, paths};

/// The file by which git remembers each operation that is under way.
const OPERATIONS: [(&str, &str); 6] = [
    ("MERGE_HEAD", "a merge"),
    ("CHERRY_PICK_HEAD", "a cherry-pick"),
    ("REVERT_HEAD", "a revert"),
    ("BISECT_LOG", "a bisection"),
    ("rebase-merge", "a rebase"),
    ("rebase-apply", "a rebase or `git am`"),
];

pub(super) enum Obstacle {
    Declined { code: Code, message: String, help: &'static str },
    Failed(Failure),
}

impl From<Failure> for Obstacle {
    fn from(failure: Failure) -> Self {
        Obstacle::Failed(failure)
    }
}

/// A folder outside git gets its patch as it is.
pub(crate) fn decline_for_patches(run: &mut Run) {
    screen(run, |root, changes, modules| Git::at(root).map_or(Ok(()), |git| check_files(git, changes, modules)));
}

pub(crate) fn decline_for_commits(run: &mut Run, branch: &str) {
    screen(run, |root, changes, modules| {
        let Some(git) = Git::at(root) else {
            let message = "there is no git repository to commit in".to_owned();
            return declined(Code::NOT_A_REPOSITORY, message, "run without --commit, or use --patch-dir");
        };
        check_idle(git)?;
        check_files(git, changes, modules)?;
        check_branch(git, branch)
    });
}

fn screen(run: &mut Run, check: impl Fn(&Path, &[&Change], &BTreeSet<&Path>) -> Result<(), Obstacle> + Sync) {
    let obstacles = run.changes_by_repository().into_par_iter().filter_map(|(root, changes)| {
        let rewritten = run.reports.iter().filter(|report| report.repository == root && !report.files.is_empty());
        let edited = changes.iter().filter_map(|change| change.path.parent());
        let modules = rewritten.map(|report| report.folder.as_path()).chain(edited).collect();
        check(&root, &changes, &modules).err().map(|obstacle| (root, obstacle))
    });
    for (root, obstacle) in obstacles.collect::<Vec<_>>() {
        hold_back(run, &root, obstacle);
    }
}

/// The finding points at the first rewrite that the repository now goes without.
pub(super) fn hold_back(run: &mut Run, root: &Path, obstacle: Obstacle) {
    match obstacle {
        Obstacle::Failed(failure) => run.abandon(root, failure),
        Obstacle::Declined { code, message, help } => {
            let rewritten =
                run.reports.iter_mut().filter(|report| *report.repository == *root && !report.rewrites.is_empty());
            if let Some(report) = rewritten.min_by_key(|report| !report.is_named_request) {
                let location = report.rewrites[0].0.clone();
                report.findings.push(Located { code, location, message, help: help.to_owned(), weight: 0 });
            }
            run.withdraw(|change| *change.repository == *root);
        }
    }
}

fn declined(code: Code, reason: String, help: &'static str) -> Result<(), Obstacle> {
    Err(Obstacle::Declined { code, message: reason, help })
}

fn check_idle(git: Git) -> Result<(), Obstacle> {
    let state = git.root.join(git.run(&["rev-parse", "--git-dir"])?);
    let Some((_, operation)) = OPERATIONS.iter().find(|(file, _)| state.join(file).exists()) else { return Ok(()) };
    let message = format!("the repository is in the middle of {operation}, so it was left alone");
    declined(Code::UNFINISHED_OPERATION, message, "finish or abort that, and run again")
}

pub(super) fn check_branch(git: Git, branch: &str) -> Result<(), Obstacle> {
    let branches = git.run(&["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"])?;
    // Git keeps branches like files, so `a` and `a/b` cannot both exist.
    let clashes = |other: &&str| Path::new(other).starts_with(branch) || Path::new(branch).starts_with(other);
    let Some(other) = branches.lines().find(clashes) else { return Ok(()) };
    let reason = if other == branch { "already".to_owned() } else { format!("and leaves no room for {branch}") };
    let message = format!("the branch {other} exists {reason}, so the repository was left alone");
    declined(Code::BRANCH_EXISTS, message, "choose another name with --branch, or delete that branch")
}

fn check_files(git: Git, changes: &[&Change], modules: &BTreeSet<&Path>) -> Result<(), Obstacle> {
    // State files, saved plans and notes lie about in many a module, and are no part of it.
    let is_in_the_way = |(name, is_tracked): &(String, bool)| {
        let path = git.root.join(name);
        let counts = *is_tracked || paths::kind(&path) == FileKind::Configuration;
        counts && path.parent().is_some_and(|folder| modules.contains(folder))
    };
    let dirty = git.dirty_files()?;
    if let Some((name, _)) = dirty.iter().find(|file| is_in_the_way(file)) {
        return uncommitted(name);
    }
    // Any tag but `H` marks a file whose changes git has been told to overlook.
    let listing = git.run(&["ls-files", "-v", "-z"])?;
    let tracked: HashSet<_> = listing.split('\0').filter_map(|entry| entry.strip_prefix("H ")).collect();
    for change in changes {
        let name = git.name(&change.path);
        let is_unseen = match change.before {
            Some(_) => !tracked.contains(name.as_str()),
            None => git.output(&["check-ignore", "--quiet", &format!("./{name}")], "")?.status.success(),
        };
        if is_unseen {
            let message = format!("{name} must change and git does not track it, so the repository was left alone");
            return declined(Code::UNTRACKED_FILE, message, "let git track the file, or rewrite the files in place");
        }
    }
    check_surroundings(git, modules, &dirty, &listing)
}

/// The rewrite was proven on the working tree, and must also be right on top of HEAD.
fn check_surroundings(
    git: Git,
    modules: &BTreeSet<&Path>,
    dirty: &[(String, bool)],
    listing: &str,
) -> Result<(), Obstacle> {
    let is_terraform = |name: &&str| paths::kind(name.as_ref()) != FileKind::Template;
    let files = || listing.split('\0').filter_map(|entry| entry.split_once(' '));
    let changed = dirty.iter().filter(|(_, is_tracked)| *is_tracked).map(|(name, _)| name.as_str());
    let changed: Vec<_> = changed.filter(is_terraform).collect();
    let absent = files().filter(|(tag, name)| *tag != "H" && !git.root.join(name).exists()).map(|(_, name)| name);
    let absent: Vec<_> = absent.filter(is_terraform).collect();
    if changed.is_empty() && absent.is_empty() {
        return Ok(());
    }
    let ties = Ties::in_head(git, modules, files().map(|(_, name)| name))?;
    if let Some(name) = absent.iter().find(|name| ties.bind(name)) {
        let message = format!("{name} may be affected and is not checked out, so the repository was left alone");
        return declined(
            Code::SPARSE_CHECKOUT,
            message,
            "add its folder with `git sparse-checkout add`, and run again",
        );
    }
    changed.iter().find(|name| ties.bind(name)).map_or(Ok(()), |name| uncommitted(name))
}

fn uncommitted(name: &str) -> Result<(), Obstacle> {
    let message = format!("{name} has uncommitted changes, so the repository was left alone");
    declined(Code::UNCOMMITTED_CHANGES, message, "commit or stash them, and run again")
}
