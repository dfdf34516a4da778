//! A provider reads some files by their paths, so an argument may stay the same while its object changes.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::Cause;
use super::pass::Pass;
use super::question::Prover;
use crate::eval::{BLOCKS, Frame, HOME, Op, UNKNOWN, Value};
use crate::model::Kind;
use crate::syntax::FileKind;
use crate::workspace::paths;

/// The last words of the names of arguments that hold a path, or a command with paths in it.
const PATH_WORDS: &str = "chart command context dir directory dockerfile file filename files folder inline path paths program script scripts source";

impl<'a> Pass<'_, 'a> {
    pub fn check_paths(&self) {
        let mut search =
            Search { prover: self.prover, others: self.prover.other_changes().collect(), cleared: HashSet::default() };
        let has_other_changes = !search.others.is_empty();
        let instances = self
            .new
            .instances
            .iter()
            .filter(|instance| has_other_changes || instance.address().type_name == "archive_file");
        for instance in instances.filter(|instance| !instance.is_opened()) {
            let values = [instance.arguments(), instance.settings()];
            if let Some((name, path)) =
                values.iter().find_map(|value| search.changed_file_in(instance.frame, "", value))
            {
                let cause = Cause::ChangedFile(self.prover.after.name_of(path).to_string());
                self.report(instance.target(), Some(&name), self.site_in(&instance.declaration, Some(&name)), cause);
            }
        }
        let root = self.new.root();
        for provider in
            root.declarations().filter(|declared| declared.address.kind == Kind::Provider && has_other_changes)
        {
            if let Some((name, path)) = search.changed_file_in(root, "", &root.body(provider.address)) {
                let cause = Cause::ChangedFile(self.prover.after.name_of(path).to_string());
                self.report(provider.address, Some(&name), self.site_in(&provider, Some(&name)), cause);
            }
        }
    }
}

struct Search<'p, 'a> {
    prover: &'p Prover<'a>,
    /// The changed files that are no configuration.
    others: Vec<&'a PathBuf>,
    /// The values that name none, by the frame and the argument. Many blocks may share a large one.
    cleared: HashSet<(usize, String, Value)>,
}

impl<'a> Search<'_, 'a> {
    /// `name` is that of the innermost argument or attribute around the value.
    fn changed_file_in(&mut self, frame: &Frame<'a>, name: &str, value: &Value) -> Option<(String, &'a PathBuf)> {
        let key = (std::ptr::from_ref(frame).addr(), name.to_owned(), value.clone());
        if self.cleared.contains(&key) {
            return None;
        }
        let is_path = takes_path(name);
        let mut found = None;
        value.walk(&mut |part| {
            let is_input = matches!(part.op(), Op::Symbol(name) if name.starts_with("var."));
            match frame.spell_path(part).or((is_input && is_path).then(|| UNKNOWN.to_string())) {
                _ if found.is_some() => {}
                Some(text) if is_path => {
                    let mut words = text.split([' ', '\n', '"', '\'', '=', ';']).chain([text.as_str()]);
                    found = words
                        .find_map(|word| self.changed_file_at(frame, name, word))
                        .map(|path| (name.to_owned(), path));
                }
                Some(text)
                    if text.trim_matches(['.', '/', HOME, UNKNOWN]).contains(['.', '/'])
                        || text.starts_with(['.', HOME]) =>
                {
                    found = self.changed_file_at(frame, name, &text).map(|path| (name.to_owned(), path));
                }
                Some(_) => {}
                None if part.names().is_some() => {
                    found = part
                        .fields()
                        .find_map(|(name, field)| self.changed_file_in(frame, name.trim_end_matches(BLOCKS), field));
                }
                // What a function reads, or another block is given, is compared there.
                None => {
                    let is_read =
                        matches!(part.op(), Op::Call(name) if name.starts_with("file") || name.starts_with("template"));
                    return !is_read && !matches!(part.op(), Op::Read(_) | Op::Managed(..));
                }
            }
            false
        });
        self.cleared.extend(found.is_none().then_some(key));
        found
    }

    /// A changed file that the word may name, itself or by a folder around it.
    fn changed_file_at(&self, frame: &Frame<'a>, argument: &str, word: &str) -> Option<&'a PathBuf> {
        if word.is_empty() || word.starts_with(['/', '~']) {
            return None;
        }
        let (model, (start, end)) = (self.prover.after, word.split_once(UNKNOWN).unwrap_or((word, "")));
        let is_whole = start.len() == word.len();
        let (folder, prefix) = if is_whole { (start, "") } else { start.rsplit_once('/').unwrap_or(("", start)) };
        let is_placed = start.starts_with(HOME) || (frame.runs_at_home() && !start.is_empty());
        let written = paths::cleaned(&model.folder().join(folder.trim_start_matches(HOME).trim_start_matches('/')));
        let places = [model.workspace.resolve(&written), written];
        let ending =
            if is_whole { word } else { end }.trim_end_matches('/').rsplit(['/', UNKNOWN]).next().unwrap_or_default();
        let has_ending = |way: &Path| way.iter().any(|name| name.to_string_lossy().ends_with(ending));
        let is_named = |path: &&PathBuf| match is_placed {
            true => places.iter().any(|place| match path.strip_prefix(place) {
                Ok(way) => {
                    is_whole || (way.to_string_lossy().starts_with(prefix.trim_start_matches(HOME)) && has_ending(way))
                }
                // A link on the way has changed.
                Err(_) => place.starts_with(path),
            }),
            false => {
                let way =
                    model.workspace.repository(path).and_then(|root| path.strip_prefix(root).ok()).unwrap_or(path);
                self.prover.nearby_files().is_some_and(|near| near.contains(*path))
                    && has_ending(way)
                    // A README is not what a label or an ARN means by the last letters of some folder.
                    && (!paths::is_documentation(path) || takes_path(argument) || ending.contains('.'))
                    && (!ending.is_empty()
                        || (start.is_empty()
                            && !paths::is_documentation(path)
                            && paths::kind(path) != FileKind::Variables))
            }
        };
        // The code itself matters only to what packs a whole folder.
        match argument == "source_dir" && is_placed && is_whole {
            true => self.prover.question.changed.iter().find(is_named),
            false => self.others.iter().copied().find(is_named),
        }
    }
}

fn takes_path(argument: &str) -> bool {
    argument.rsplit('_').next().is_some_and(|last| PATH_WORDS.split(' ').any(|word| word == last))
}
