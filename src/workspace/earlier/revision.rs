//! The files as a git revision has them. Only those that differ from the working tree are read.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rayon::prelude::*;

use super::{Earlier, Entry, is_working_file};
use crate::workspace::git::Git;
use crate::workspace::{Disk, Failure, Ignored, Store};

const NO_FILE: &str = "000000";
const LINK: &str = "120000";
const SUBMODULE: &str = "160000";

/// Whether the files that git does not track, and does not ignore, are part of the change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Untracked {
    Include,
    Skip,
}

/// A file of the revision.
struct Object {
    mode: String,
    id: String,
}

impl Earlier {
    /// The revision, or with `None` the last commit, and the working tree.
    pub fn of_revision(git: Git, revision: Option<&str>, untracked: Untracked) -> Result<[Earlier; 2], Failure> {
        let base = revision.map(|revision| merge_base(git, revision)).transpose()?;
        let mut strays = Vec::new();
        let entries = entries(git, base.as_deref(), &mut strays)?;
        let hidden = strays.into_iter().filter(|_| untracked == Untracked::Skip).map(|path| (path, Entry::Absent));
        Ok([Earlier::new(entries), Earlier::new(hidden)])
    }
}

fn merge_base(git: Git, revision: &str) -> Result<String, Failure> {
    let explained = |message: String, help: &str| {
        if git.run(&["rev-parse", "--is-shallow-repository"])? != "true" {
            return Err(Failure::new(git.root, message).help(help));
        }
        Err(Failure::new(git.root, format!("{message}, and this is a shallow clone"))
            .help("fetch the history with `git fetch --unshallow`, or with `fetch-depth: 0` in GitHub Actions"))
    };
    let commit = git.run(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")]);
    let commit = commit.or_else(|_| {
        explained(format!("git knows no revision `{revision}`"), "name a commit, a tag or a branch that is fetched")
    })?;
    git.run(&["merge-base", &commit, "HEAD"]).or_else(|_| {
        explained(format!("`{revision}` and HEAD have no commit in common"), "compare two checkouts with --before")
    })
}

/// What `base` has at each path that may differ. `strays` gains the files that git does not track.
fn entries(git: Git, base: Option<&str>, strays: &mut Vec<PathBuf>) -> Result<Vec<(PathBuf, Entry)>, Failure> {
    let objects = objects(git, base, strays)?;
    let (mut entries, mut files) = (Vec::new(), Vec::new());
    for (name, object) in &objects {
        let path = git.root.join(name);
        if object.mode == SUBMODULE || (object.mode == NO_FILE && path.join(".git").exists()) {
            let inner = Git::at(&path).and_then(|inner| self::entries(inner, Some(&object.id), strays).ok());
            let all = || Disk.walk(&path, Ignored::Include).into_iter().map(|(file, _)| file).chain([path.clone()]);
            entries.extend(inner.unwrap_or_else(|| all().map(|file| (file, Entry::Unreadable)).collect()));
        } else if object.mode == NO_FILE {
            entries.push((path, Entry::Absent));
        } else {
            files.push((name.as_str(), object));
        }
    }
    let read = files.par_iter().zip(contents(git, &files)?).zip(conversions(git, &files)?);
    entries.par_extend(read.map(|((&(name, object), bytes), is_converted)| {
        let converted = || {
            let output = git.output(&["cat-file", "--filters", &format!("--path={name}"), &object.id], "").ok();
            output.filter(|output| output.status.success()).map(|output| output.stdout)
        };
        let entry = match bytes {
            Some(target) if object.mode == LINK => Some(Entry::Link(String::from_utf8_lossy(&target).as_ref().into())),
            Some(_) if is_converted => converted().map(|bytes| Entry::File(bytes.into())),
            bytes => bytes.map(|bytes| Entry::File(bytes.into())),
        };
        (git.root.join(name), entry.unwrap_or(Entry::Unreadable))
    }));
    Ok(entries)
}

fn objects(git: Git, base: Option<&str>, strays: &mut Vec<PathBuf>) -> Result<BTreeMap<String, Object>, Failure> {
    let object = |mode: &str, id: &str| Object { mode: mode.to_owned(), id: id.to_owned() };
    let status = git.run(&[
        "status",
        "--porcelain=v2",
        "-z",
        "--no-renames",
        "--untracked-files=all",
        "--ignore-submodules=none",
    ])?;
    let mut objects = BTreeMap::new();
    for line in status.split('\0') {
        if let ["1", _, _, mode, _, _, id, _, name] = line.splitn(9, ' ').collect::<Vec<_>>()[..] {
            objects.insert(name.to_owned(), object(mode, id));
        } else if let ["u", _, _, _, mode, _, _, _, id, _, name] = line.splitn(11, ' ').collect::<Vec<_>>()[..] {
            objects.insert(name.to_owned(), object(mode, id));
        // A name that ends in a slash is a repository of its own.
        } else if let Some(name) =
            line.strip_prefix("? ").filter(|name| !name.ends_with('/') && !is_working_file(name.as_ref()))
        {
            strays.push(git.root.join(name));
            objects.entry(name.to_owned()).or_insert(object(NO_FILE, ""));
        }
    }
    if let Some(base) = base {
        let committed =
            git.run(&["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", base, "HEAD"])?;
        for pair in committed.split_terminator('\0').collect::<Vec<_>>().chunks_exact(2) {
            if let [mode, _, id, ..] = pair[0].trim_start_matches(':').split(' ').collect::<Vec<_>>()[..] {
                objects.insert(pair[1].to_owned(), object(mode, id));
            }
        }
    }
    Ok(objects)
}

/// `None` for an object that the repository lacks.
fn contents(git: Git, files: &[(&str, &Object)]) -> Result<Vec<Option<Vec<u8>>>, Failure> {
    let ids: String = files.iter().map(|(_, object)| format!("{}\n", object.id)).collect();
    let output = git.output(&["cat-file", "--batch"], &ids)?.stdout;
    let mut rest = &output[..];
    let mut next = || {
        let (header, after) = rest.split_at_checked(memchr::memchr(b'\n', rest)? + 1)?;
        rest = after;
        let size: usize = str::from_utf8(header).ok()?.trim_end().rsplit(' ').next()?.parse().ok()?;
        rest = after.get(size + 1..)?;
        Some(after[..size].to_vec())
    };
    Ok(files.iter().map(|_| next()).collect())
}

/// Whether a checkout would not give each file the bytes that git stores. Git LFS would go to the
/// network for them, so its files stay pointers, which equal nothing on disk.
fn conversions(git: Git, files: &[(&str, &Object)]) -> Result<Vec<bool>, Failure> {
    const ATTRIBUTES: [&str; 4] = ["filter", "eol", "ident", "working-tree-encoding"];
    let names: String = files.iter().map(|(name, _)| format!("{name}\0")).collect();
    let answers = git.feed(&[&["check-attr", "-z", "--stdin"], &ATTRIBUTES[..]].concat(), &names)?;
    let values: Vec<_> = answers.split('\0').skip(2).step_by(3).collect();
    let settings = git.run(&["config", "--get-regexp", r"^core\.(autocrlf|eol)$"]).unwrap_or_default();
    let may_use_crlf =
        cfg!(windows) || settings.lines().any(|line| !line.ends_with("false") && !line.ends_with("input"));
    let is_converted = |values: &[&str]| {
        values[0] != "lfs"
            && (may_use_crlf || values.iter().any(|value| !matches!(*value, "unspecified" | "unset" | "lf")))
    };
    Ok(values.chunks(ATTRIBUTES.len()).map(is_converted).collect())
}
