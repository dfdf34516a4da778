//! Compares one module, as an editor has it, with the last commit.

use std::path::Path;
use std::sync::Arc;

use super::{Comparison, Mode, OldCode, Request, Reviews, Side};
use crate::engine::Excludes;
use crate::model::Shell;
use crate::syntax::FileKind;
use crate::workspace::{Untracked, paths};

/// `texts` take the place of the files on disk. A module whose own code is as committed is not judged.
pub(crate) fn of_unsaved<'t>(
    folder: &Path,
    texts: impl Iterator<Item = (&'t Path, &'t Arc<str>)>,
    mode: Mode,
) -> Reviews {
    let request = Request {
        paths: vec![folder.to_owned()],
        current: folder,
        old: OldCode::Revision(None, Untracked::Include),
        shell: Shell::default(),
        excludes: Excludes::default(),
        mode,
        seeks_only_moves: false,
    };
    let mut reviews = Reviews::default();
    match Comparison::new(&request, paths::git_root(folder).unwrap_or(folder), &[folder]) {
        Ok(comparison) => comparison.with_texts(texts).review_one(folder, &mut reviews),
        Err(failure) => reviews.failures.push(failure),
    }
    reviews
}

impl Comparison<'_> {
    fn with_texts<'t>(mut self, texts: impl Iterator<Item = (&'t Path, &'t Arc<str>)>) -> Self {
        let mut workspace = self.sides[1].workspace.clone();
        for (path, text) in texts.filter(|(path, _)| path.starts_with(self.repository)) {
            workspace.put(path.to_owned(), Some(text.clone()));
            self.changed.retain(|changed| changed != path);
            self.changed
                .extend((self.sides[0].workspace.read(path).ok().as_ref() != Some(text)).then(|| path.to_owned()));
        }
        self.changed.sort();
        self.sides[1] = Side::new(workspace);
        self
    }

    fn review_one(mut self, folder: &Path, reviews: &mut Reviews) {
        let code = self.changed.iter().filter(|path| paths::kind(path) == FileKind::Configuration);
        let edited: Vec<_> = code.filter_map(|path| Some(path.parent()?.to_owned())).collect();
        if !edited.iter().any(|changed| changed == folder) {
            return;
        }
        self.touched = self.with_callers(edited).into_iter().map(|folder| (folder, Default::default())).collect();
        let judged = self.judge_all(&[folder.to_owned()].into());
        if self.request.mode != Mode::Judge {
            self.fix(&judged, reviews);
        }
        for (folder, review) in judged {
            match review {
                Ok(review) => drop(reviews.modules.insert(folder, review)),
                Err(failure) => reviews.failures.push(failure),
            }
        }
    }
}
