//! Commits each repository's changes on a new branch, or leaves the repository as it was.

use std::io::Write;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::interruption::Interruption;
use super::lock::Locker;
use super::readiness::{self, Obstacle};
use crate::engine::{Change, Delivery, Run};
use crate::workspace;
use crate::workspace::Failure;
use crate::workspace::git::Git;

pub(crate) fn is_branch_name(name: &str, current: &Path) -> Result<bool, Failure> {
    let check = Git { root: current }.output(&["check-ref-format", &format!("refs/heads/{name}")], "")?;
    Ok(check.status.success() && !name.starts_with('-') && name != "HEAD" && name != "@")
}

/// One repository at a time: hooks and signing may ask questions, and worktrees share their branches.
/// Returns what the user should hear about the work of hooks, by repository.
pub(crate) fn commit(run: &mut Run, branch: &str, message: impl Fn(&Run, &Path) -> String) -> Vec<(PathBuf, String)> {
    let (mut notes, mut locker, interruption) = (Vec::new(), Locker::patient(), Interruption::put_off());
    for root in run.changes_by_repository().into_keys().collect::<Vec<_>>() {
        if interruption.is_requested() {
            run.abandon(&root, Failure::new(&root, "interrupted; the repository was left as it was"));
            continue;
        }
        let changes: Vec<_> = run.changes.iter().filter(|change| change.repository == root).cloned().collect();
        let lock = locker.checkout(&root).map_err(Obstacle::from);
        match lock
            .and_then(|_lock| commit_in(Git { root: &root }, &changes, branch, &message(run, &root), &interruption))
        {
            Ok((id, said)) => {
                notes.extend(said.into_iter().map(|note| (root.to_path_buf(), note)));
                run.deliveries.insert(root, Delivery::Commit { branch: branch.to_owned(), id });
            }
            Err(obstacle) => readiness::hold_back(run, &root, obstacle),
        }
    }
    notes
}

/// The repository before we touched it.
struct Start {
    commit: String,
    /// `None` for a detached HEAD.
    reference: Option<String>,
    dirty_files: Vec<(String, bool)>,
}

fn commit_in(
    git: Git,
    changes: &[Change],
    branch: &str,
    message: &str,
    interruption: &Interruption,
) -> Result<(String, Vec<String>), Obstacle> {
    readiness::check_branch(git, branch)?;
    for role in ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"] {
        git.run(&["var", role]).map_err(|_| {
            Failure::new(git.root, "git has no identity to commit with")
                .help("set user.name and user.email with `git config`; the repository was left as it was")
        })?;
    }
    let start = Start {
        commit: git.run(&["rev-parse", "--verify", "HEAD"])?,
        reference: git.run(&["symbolic-ref", "--quiet", "HEAD"]).ok(),
        dirty_files: git.dirty_files()?,
    };
    git.run(&["branch", "--no-track", branch])?;
    let mut written = Vec::new();
    let Err(failure) = write_and_commit(git, changes, branch, message, &mut written) else {
        let notes = settle(git, &start, changes).unwrap_or_else(|stuck| {
            vec![format!("the commit may hold the work of a hook ({}), so look at `git show`", stuck.message)]
        });
        return Ok((git.run(&["rev-parse", "HEAD"])?, notes));
    };
    // A second Ctrl-C may stop one of its commands, and each of them can be repeated.
    let undo = || undo(git, &start, branch, &written);
    let state = match undo().or_else(|_| undo()) {
        Ok(strays) if strays.is_empty() => "the repository was left as it was".to_owned(),
        Ok(strays) => format!("tf-mod's edits are undone, but a hook changed {}", strays.join(", ")),
        Err(stuck) => format!("undoing it failed too ({}), so look at `git status`", stuck.message),
    };
    let cause = if interruption.is_requested() { "interrupted" } else { &failure.message };
    Err(Failure { message: format!("{cause}; {state}"), ..failure }.into())
}

fn write_and_commit(
    git: Git,
    changes: &[Change],
    branch: &str,
    message: &str,
    written: &mut Vec<Change>,
) -> Result<(), Failure> {
    git.run(&["checkout", "--quiet", branch, "--"])?;
    let failure;
    (*written, failure) = write(changes.to_vec());
    failure.map_or(Ok(()), Err)?;
    let file = tempfile::NamedTempFile::new().and_then(|mut file| file.write_all(message.as_bytes()).map(|()| file));
    let file = file.map_err(|error| Failure::io(git.root, "save the commit message", &error))?;
    let new = changes.iter().filter(|change| change.before.is_none());
    git.run_on(&["add", "--intent-to-add"], new.map(|change| change.path.as_path()))?;
    // `--only` leaves whatever else is staged out of the commit, and staged.
    let arguments = ["commit", "--quiet", "--only", "--cleanup=whitespace", "--file", &file.path().to_string_lossy()];
    git.run_on(&arguments, changes.iter().map(|change| change.path.as_path()))
}

/// A hook stages into the commit and not into the user's index. Takes other files out of the
/// commit again, brings the index in step, and says what hooks did.
fn settle(git: Git, start: &Start, changes: &[Change]) -> Result<Vec<String>, Failure> {
    git.run_on(&["reset", "--quiet"], changes.iter().map(|change| change.path.as_path()))?;
    let ours: HashSet<_> = changes.iter().map(|change| git.name(&change.path)).collect();
    let committed = git.run(&["diff-tree", "-r", "-z", "--name-only", "--no-renames", &start.commit, "HEAD"])?;
    let strays: Vec<_> = committed.split_terminator('\0').filter(|name| !ours.contains(*name)).collect();
    let mut notes = Vec::new();
    if !strays.is_empty() {
        let folder = tempfile::tempdir().map_err(|error| Failure::io(git.root, "make a temporary index", &error))?;
        let aside = |arguments: &[&str], input: &str| git.feed_aside(&folder.path().join("index"), arguments, input);
        let list: String = strays.iter().map(|name| format!(":(literal){name}\0")).collect();
        aside(&["read-tree", "HEAD"], "")?;
        aside(&["reset", "--quiet", &start.commit, "--pathspec-from-file=-", "--pathspec-file-nul"], &list)?;
        aside(&["commit", "--quiet", "--amend", "--no-edit", "--cleanup=verbatim"], "")?;
        notes.push(format!("a hook staged {}, which is left in the working tree and not committed", strays.join(", ")));
    }
    let edited = changes
        .iter()
        .filter(|change| workspace::read(&change.path).ok() != change.after)
        .map(|change| git.name(&change.path));
    notes.extend(edited.map(|name| format!("a hook changed {name} after it was proven, so read it again")));
    Ok(notes)
}

/// Returns the other files that changed meanwhile. They stay, since they may be someone's work.
fn undo(git: Git, start: &Start, branch: &str, written: &[Change]) -> Result<Vec<String>, Failure> {
    // These commands run no checkout hook, which might fail again.
    match &start.reference {
        Some(reference) => git.run(&["symbolic-ref", "HEAD", reference])?,
        None => git.run(&["update-ref", "--no-deref", "HEAD", &start.commit])?,
    };
    let unstaged = git.run_on(&["reset", "--quiet"], written.iter().map(|change| change.path.as_path()));
    // Git knows a deleted file's permissions.
    let deleted: String =
        written.iter().filter(|change| change.after.is_none()).map(|change| git.name(&change.path) + "\0").collect();
    let _ = git.feed(&["checkout-index", "-z", "--stdin"], &deleted);
    // A hook may have reformatted what we wrote.
    let back = written.iter().map(|change| Change {
        before: workspace::read(&change.path).ok(),
        after: change.before.clone(),
        ..change.clone()
    });
    write(back.filter(|change| change.before != change.after).collect()).1.map_or(Ok(()), Err)?;
    // As git does, take away the folders that held nothing but the new files.
    for new in written.iter().filter(|change| change.before.is_none()) {
        let mut folders = new.path.ancestors().skip(1).take_while(|folder| *folder != git.root);
        let _ = folders.try_for_each(std::fs::remove_dir);
    }
    // The branch holds our commit if git was stopped in its post-commit hook.
    git.run(&["update-ref", "-d", &format!("refs/heads/{branch}")])?;
    unstaged?;
    Ok(git.dirty_files()?.into_iter().filter(|file| !start.dirty_files.contains(file)).map(|(name, _)| name).collect())
}

/// The changes that reached the disk, and why the others did not.
fn write(changes: Vec<Change>) -> (Vec<Change>, Option<Failure>) {
    let mut run = Run { changes, ..Run::default() };
    super::write(&mut run);
    (run.changes, run.failures.into_iter().next())
}
