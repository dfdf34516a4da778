//! What the rounds have done to a module's files, and the way back to the text before them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use foldhash::HashSet;

use crate::edit::{Applied, Code, Finding, Place};
use crate::model::Model;
use crate::syntax::{File, FileName};
use crate::text::{Edits, Excerpt, Span};

pub(crate) struct Located {
    pub code: Code,
    pub location: Location,
    pub message: String,
    pub help: String,
    pub weight: isize,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Location {
    pub path: PathBuf,
    pub excerpt: Excerpt,
}

#[derive(Default)]
pub(super) struct History {
    /// Each edited file as it was first, and as it is now.
    pub files: BTreeMap<FileName, [Option<File>; 2]>,
    pub findings: Vec<Located>,
    steps: BTreeMap<FileName, Vec<Edits>>,
    reported: HashSet<(Code, PathBuf, usize, Span, String)>,
}

impl History {
    pub fn add(&mut self, Applied { files, steps, .. }: Applied) {
        for (name, [before, after]) in files {
            self.files.entry(name).or_insert([before, None])[1] = after;
        }
        steps.into_iter().for_each(|(name, edits)| self.steps.entry(name).or_default().push(edits));
    }

    /// Where a span of a file's present text was before the first round.
    pub fn trace(&self, name: &FileName, span: Span) -> Span {
        self.steps.get(name).into_iter().flatten().rev().fold(span, |span, edits| edits.origin(span))
    }

    pub fn locate<'a>(&self, model: &'a Model<'a>, name: &FileName, span: Span) -> Location {
        let original = self.files.get(name).map_or_else(|| model.file(name.as_str()).ok(), |[first, _]| first.as_ref());
        let excerpt = original.map_or_else(
            || Excerpt::new("", Span::default()),
            |file| Excerpt::new(&file.source, self.trace(name, span)),
        );
        Location { path: model.locate(name.as_str().as_ref()), excerpt }
    }

    /// Adds the findings that an earlier round has not made already.
    pub fn report<'a>(&mut self, model: &'a Model<'a>, findings: impl IntoIterator<Item = Finding>) {
        for Finding { code, place, message, help, weight } in findings {
            let location = match place {
                Place::Here(name, span) => self.locate(model, &name, span),
                Place::Elsewhere(site) => Location { path: site.path, excerpt: site.excerpt },
            };
            if self.reported.insert((
                code,
                location.path.clone(),
                location.excerpt.line,
                location.excerpt.marked,
                message.clone(),
            )) {
                self.findings.push(Located { code, location, message, help, weight });
            }
        }
    }

    /// Forgets every rewrite. Only the reasons why one was declined stay.
    pub fn undo(&mut self) {
        self.files.clear();
        self.findings.retain(|finding| finding.code.role != crate::edit::Role::Caveat);
    }
}
