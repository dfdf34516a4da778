//! Makes a write of several files safe to interrupt.
//!
//! No order of renames is safe for every rewrite: a file may lose a block whose `moved` block is in
//! another. So while the files are renamed into place, each of their modules holds a journal. It is
//! a `.tf` file that no engine can parse, and it tells the next run how to finish.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use tempfile::TempPath;

use crate::deliver::write;
use crate::edit::Code;
use crate::engine::{Change, Report, Run};
use crate::engine::{Located, Location};
use crate::syntax::FileKind;
use crate::text::{Excerpt, Span};
use crate::workspace;
use crate::workspace::Failure;
use crate::workspace::JOURNAL;
use crate::workspace::paths;

const WARNING: &str = "tf-mod was interrupted while it wrote this module. Run it again to finish.\n";

#[must_use]
pub(super) struct Journal(Vec<PathBuf>);

#[derive(Serialize, Deserialize)]
struct Entry {
    /// From the journal's folder.
    path: String,
    /// The file beside it that holds its next text. `None` to delete it.
    staged: Option<String>,
    /// Digests of its text.
    before: u64,
    after: u64,
}

impl Journal {
    pub fn begin(changes: &[&Change], staged: &[Option<TempPath>]) -> io::Result<Journal> {
        let configuration = changes
            .iter()
            .filter(|change| changes.len() > 1 && paths::name(&change.path).kind() == FileKind::Configuration);
        let mut journal = Journal(Vec::new());
        for folder in configuration.filter_map(|change| change.path.parent()).collect::<BTreeSet<_>>() {
            let entries = changes.iter().zip(staged).map(|(change, staged)| Entry {
                path: paths::relative(&change.path, folder),
                staged: staged.as_ref().map(|path| paths::name(path).to_string()),
                before: digest(change.before.as_deref()),
                after: digest(change.after.as_deref()),
            });
            let (path, text) =
                (folder.join(JOURNAL), format!("{WARNING}{}\n", serde_json::to_string(&entries.collect::<Vec<_>>())?));
            write::remove_leftovers(&path);
            if let Err(error) = write::stage(&path, &text).and_then(|staged| Ok(staged.persist(&path)?)) {
                return journal.end().and(Err(error));
            }
            journal.0.push(path);
        }
        Ok(journal)
    }

    pub fn end(&self) -> io::Result<()> {
        self.0.iter().try_for_each(fs::remove_file)
    }
}

/// Finishes the writes whose journals the run has met.
pub(super) fn finish_interrupted(run: &mut Run) {
    let journals: Vec<_> = run.failures.extract_if(.., |failure| failure.path.ends_with(JOURNAL)).collect();
    for Failure { path, .. } in journals {
        match finish(&path) {
            Some(()) => run.reports.push(finished(run, path)),
            None => {
                let help = format!(
                    "restore the module from version control, delete {JOURNAL} and the hidden *.tf-mod-* files, and run again"
                );
                run.failures.push(
                    Failure::new(&path, "an interrupted write cannot be finished, since its files have changed")
                        .help(help),
                );
            }
        }
    }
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

fn finish(journal: &Path) -> Option<()> {
    let (folder, current) = (journal.parent()?, paths::real(Path::new(".")));
    let boundary = paths::git_root(folder).unwrap_or(if folder.starts_with(&current) { &current } else { folder });
    let entries: Vec<Entry> = serde_json::from_str(workspace::read(journal).ok()?.strip_prefix(WARNING)?).ok()?;
    let digest_of = |path: &Path| digest(workspace::read(path).ok().as_deref());
    let mut pending = Vec::new();
    for entry in entries {
        // Anyone can commit a journal, so it gets no further than a rewrite would.
        let written = folder.join(&entry.path);
        let path = Some(paths::real(written.parent()?).join(written.file_name()?))
            .filter(|it| it.starts_with(boundary) && !it.iter().any(|part| part == ".git"))?;
        if digest_of(&path) != entry.after {
            let staged = entry.staged.map(|name| path.with_file_name(name));
            let is_ours = |it: &PathBuf| {
                it.parent() == path.parent()
                    && paths::name(it).as_str().starts_with(&write::staging_prefix(&path))
                    && digest_of(it) == entry.after
            };
            (digest_of(&path) == entry.before && staged.iter().all(is_ours)).then_some(())?;
            pending.push((path, staged));
        }
    }
    for (path, staged) in pending {
        staged.map_or_else(|| fs::remove_file(&path), |staged| fs::rename(staged, &path)).ok()?;
    }
    fs::remove_file(journal).ok()
}

fn digest(text: Option<&str>) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish()
}
