//! Keeps sensitive values out of all that is printed.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::engine::{Change, Run};
use crate::model::Secrets;
use crate::syntax::FileKind;
use crate::text::{Excerpt, Span, line_breaks};
use crate::workspace::{Disk, Workspace, paths};

const MASK: &str = "(sensitive value)";

/// Reads files only when it is asked about them.
pub(crate) struct Masking {
    before: Secrets,
    after: Secrets,
    /// For each repository, the variables that are sensitive in any of its modules, before or after.
    anywhere: BTreeMap<PathBuf, OnceLock<BTreeSet<String>>>,
}

impl Masking {
    pub fn of(run: &Run) -> Self {
        Masking::new(run.workspace.clone(), run.repositories.keys().map(|root| &**root), &[], &run.changes)
    }

    /// `changes` build on `earlier` ones. It makes no difference which have reached the disk.
    pub fn of_changes(earlier: &[Change], changes: &[Change]) -> Self {
        Masking::new(None, changes.iter().map(|change| &*change.repository), earlier, changes)
    }

    fn new<'p>(
        read: Option<Workspace>,
        repositories: impl Iterator<Item = &'p Path>,
        earlier: &[Change],
        changes: &[Change],
    ) -> Self {
        let mut before = read.unwrap_or_else(|| Workspace::new(Disk, []));
        earlier.iter().for_each(|change| before.put_unsurveyed(&change.path, change.after.clone()));
        let mut after = before.fork();
        for change in changes {
            before.put_unsurveyed(&change.path, change.before.clone());
            after.put_unsurveyed(&change.path, change.after.clone());
        }
        let anywhere = repositories.map(|root| (root.to_owned(), OnceLock::new())).collect();
        Masking { before: Secrets::new(before), after: Secrets::new(after), anywhere }
    }

    /// The file's old and new text as they may be shown. Each has as many lines as the real one.
    pub fn texts<'c>(&self, change: &'c Change) -> [Cow<'c, str>; 2] {
        [(&self.before, &change.before), (&self.after, &change.after)].map(|(state, text)| match text {
            // It parses, or it would not have been changed.
            Some(text) if paths::kind(&change.path) == FileKind::Configuration => {
                masked(text, state.in_configuration(&change.path))
            }
            Some(text) => {
                masked(text, self.values(state, &change.path).unwrap_or_else(|| vec![Span::new(0, text.len())]))
            }
            None => Cow::Borrowed(""),
        })
    }

    /// Whether either text has a value that must not be shown.
    pub fn covers(&self, change: &Change) -> bool {
        self.texts(change).iter().any(|text| matches!(text, Cow::Owned(_)))
    }

    /// Whether a line of a file, as it was before the run, is safe to quote.
    pub fn may_quote(&self, path: &Path, excerpt: &Excerpt) -> bool {
        let text = || self.before.workspace.read(path).unwrap_or_else(|_| Arc::from(""));
        let names_a_secret = || self.sensitive_anywhere(path).any(|name| excerpt.text.contains(name));
        match (paths::kind(path), self.values(&self.before, path)) {
            (FileKind::Template, _) => {
                !(["TF_VAR_", "-var"].iter().any(|way| excerpt.text.contains(way)) && names_a_secret())
            }
            (_, Some(values)) if values.is_empty() => true,
            (_, Some(values)) => {
                let text = text();
                let [real, shown] =
                    [&*text, &masked(&text, values)].map(|text| text.lines().nth(excerpt.line - 1).map(str::to_owned));
                real == shown
            }
            // In a file that does not parse, nobody can say which value a line belongs to.
            (FileKind::Variables, None) => false,
            (_, None) => !(text().contains("sensitive") || excerpt.text.contains("default") || names_a_secret()),
        }
    }

    /// `None` if the file does not parse.
    fn values(&self, state: &Secrets, path: &Path) -> Option<Vec<Span>> {
        let (name, folder) = (paths::name(path), path.parent()?);
        if name.kind() == FileKind::Template {
            return Some(Vec::new());
        }
        let file = state.workspace.parse(path, name.clone()).ok()?;
        if name.kind() == FileKind::Configuration {
            return Some(state.in_configuration(path));
        }
        let (module, code) = (state.of_module(folder), state.workspace.module(folder, "").unwrap_or_default());
        let variables = code.blocks().filter(|(_, block)| block.kind == "variable");
        let declared: BTreeSet<_> = variables.filter_map(|(_, block)| block.label(0)).collect();
        // A file that is not loaded unasked may be meant for any module.
        let is_secret = |variable: &str| match name.precedence().is_some() && declared.contains(variable) {
            true => module.variables.contains(variable),
            false => {
                module.variables.contains(variable) || self.repositories(path).any(|names| names.contains(variable))
            }
        };
        Some(Secrets::given_in(&file, &is_secret))
    }

    fn sensitive_anywhere<'m>(&'m self, path: &'m Path) -> impl Iterator<Item = &'m String> {
        self.repositories(path).flatten()
    }

    /// The names of the sensitive variables in each repository that holds the path.
    fn repositories<'m>(&'m self, path: &'m Path) -> impl Iterator<Item = &'m BTreeSet<String>> {
        path.ancestors().filter_map(|root| {
            Some(self.anywhere.get(root)?.get_or_init(|| {
                let workspace = Workspace::new(Disk, [root.to_owned()]);
                let folders = workspace.surveys(root).flat_map(|survey| &survey.modules);
                let modules =
                    folders.flat_map(|folder| [&self.before, &self.after].map(|state| state.of_module(folder)));
                modules.flat_map(|module| module.variables.clone()).collect()
            }))
        })
    }
}

/// Each line keeps its indentation and its ending.
fn masked(text: &str, mut values: Vec<Span>) -> Cow<'_, str> {
    if values.is_empty() {
        return Cow::Borrowed(text);
    }
    values.sort();
    let (mut shown, mut done) = (String::new(), 0);
    for value in values {
        let start = value.start.max(done);
        shown += &text[done..start];
        done = value.end.max(start);
        for line in text[start..done].split_inclusive('\n') {
            shown += &if line.trim().is_empty() { line.to_owned() } else { line.replacen(line.trim(), MASK, 1) };
        }
    }
    shown += &text[done..];
    debug_assert_eq!(line_breaks(&shown), line_breaks(text));
    Cow::Owned(shown)
}
