//! Finishes the write of a run that was killed, from its journal.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::journal::{Content, Entry, Journal, WARNING};
use super::staging;
use crate::deliver::lock::Locker;
use crate::edit::Code;
use crate::engine::{Located, Location, Report, Run};
use crate::text::{Excerpt, Span};
use crate::workspace::{self, Failure, JOURNAL, paths};

/// What a journal says is to be done.
struct Unfinished {
    /// The journal that lists the entries.
    journal: PathBuf,
    entries: Vec<(PathBuf, Entry)>,
}

/// Finishes the writes whose journals the run has met.
pub(super) fn finish_interrupted(run: &mut Run, locker: &mut Locker) {
    let journals: Vec<_> = run.failures.extract_if(.., |failure| failure.path.ends_with(JOURNAL)).collect();
    let mut removed = HashSet::default();
    for Failure { path, .. } in journals {
        match if removed.contains(&path) { Ok(Vec::new()) } else { finish(&path, locker) } {
            Ok(journals) => {
                removed.extend(journals);
                run.reports.push(finished(run, path));
            }
            Err(failure) => run.failures.push(failure),
        }
    }
}

/// For a run that finishes nothing: a journal whose writer is alive is not an interrupted one.
pub(crate) fn point_out_live_writes(run: &mut Run) {
    for failure in run.failures.iter_mut().filter(|failure| failure.path.ends_with(JOURNAL)) {
        if let Err(busy) = Locker::impatient().files(&[&failure.path]) {
            *failure = busy;
        }
    }
}

/// Returns the journals that it has removed.
fn finish(journal: &Path, locker: &mut Locker) -> Result<Vec<PathBuf>, Failure> {
    let (text, unfinished) = (workspace::read(journal).ok(), Unfinished::read(journal));
    let entries = unfinished.iter().flat_map(|unfinished| &unfinished.entries);
    let files: Vec<_> = entries.map(|(path, _)| path.as_path()).chain([journal]).collect();
    let _lock = locker.files(&files)?;
    if !journal.exists() || workspace::read(journal).ok() != text {
        let folder = journal.parent().unwrap_or(journal);
        return Err(Failure::new(folder, "another tf-mod wrote this module while this one read it").help("run again"));
    }
    unfinished.as_ref().and_then(Unfinished::finish).ok_or_else(|| {
        Failure::new(journal, "an interrupted write cannot be finished, since its files have changed").help(format!(
            "restore the module from version control, delete {JOURNAL} and the hidden *.tf-mod-* files, and run again"
        ))
    })
}

impl Unfinished {
    fn read(met: &Path) -> Option<Unfinished> {
        let (folder, current) = (met.parent()?, paths::real(Path::new(".")));
        let boundary = paths::git_root(folder).unwrap_or(if folder.starts_with(&current) { &current } else { folder });
        // Anyone can commit a journal, so it gets no further than a rewrite would.
        let within = |written: PathBuf| {
            Some(paths::real(written.parent()?).join(written.file_name()?))
                .filter(|path| path.starts_with(boundary) && !path.iter().any(|part| part == ".git"))
        };
        let journal = within(leads_to(met).unwrap_or_else(|| met.to_owned()))?;
        let Content::Entries(entries) = Content::read(&journal)? else { return None };
        let entries = entries.into_iter().map(|entry| Some((within(journal.parent()?.join(&entry.path))?, entry)));
        Some(Unfinished { entries: entries.collect::<Option<_>>()?, journal })
    }

    fn finish(&self) -> Option<Vec<PathBuf>> {
        let mut pending = Vec::new();
        for (path, entry) in self.entries.iter().filter(|(path, entry)| !entry.after.fits(path)) {
            let staged = entry.staged.as_ref().map(|name| path.with_file_name(name));
            let is_ours = |staged: &PathBuf| {
                staged.parent() == path.parent()
                    && paths::name(staged).as_str().starts_with(&staging::prefix(path))
                    && entry.after.fits(staged)
            };
            (entry.before.fits(path) && staged.iter().all(is_ours)).then_some(())?;
            pending.push((path, staged));
        }
        for (path, staged) in pending {
            staged.map_or_else(|| fs::remove_file(path), |staged| fs::rename(staged, path)).ok()?;
        }
        let all = Journal::of(&Vec::from_iter(self.entries.iter().map(|(path, _)| path.as_path())));
        staging::remove_leftovers(all.files());
        let others = all.files().filter(|other| leads_to(other).as_ref() == Some(&self.journal));
        others.chain([&*self.journal]).map(|path| fs::remove_file(path).ok().map(|()| path.to_owned())).collect()
    }
}

/// The journal that has the entries, if this one only points there.
fn leads_to(journal: &Path) -> Option<PathBuf> {
    let Content::Elsewhere(way) = Content::read(journal)? else { return None };
    Some(paths::real(&journal.parent()?.join(way)).join(JOURNAL))
}

fn finished(run: &Run, path: PathBuf) -> Report {
    let folder = path.parent().unwrap_or(&path).to_owned();
    let finding = Located {
        code: Code::INTERRUPTED_WRITE,
        location: Location { path, excerpt: Excerpt::new(WARNING, Span::default()) },
        message: "finished the write that an earlier run had begun".to_owned(),
        help: "review the module's changes".to_owned(),
        weight: 0,
    };
    Report {
        codemod: "",
        is_named_request: false,
        repository: run.repository_of(&folder).unwrap_or(&folder).into(),
        folder,
        rewrites: Vec::new(),
        findings: vec![finding],
        files: Vec::new(),
        caution: None,
    }
}
