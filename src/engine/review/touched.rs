//! Which modules a change may reach. In doubt a module is among them, and the prover decides.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use aho_corasick::AhoCorasick;
use rayon::prelude::*;

use super::{Comparison, Side, is_unit};
use crate::prove::{self, Touched};
use crate::syntax::FileKind;
use crate::workspace::paths;

impl Comparison<'_> {
    /// The modules that get a verdict, and the changed Terragrunt units that run none of the repository's.
    pub(super) fn choose(&mut self, paths: &[&Path]) -> (BTreeSet<PathBuf>, Vec<PathBuf>) {
        let is_asked = |path: &Path| paths.iter().any(|asked| path.starts_with(asked));
        let others = self.changed.iter().filter(|path| paths::kind(path) != FileKind::Configuration);
        let others: Vec<_> = others.cloned().collect();
        let mut seeds: Vec<_> = self.sides.iter().flat_map(|side| self.holders(side)).collect();
        // A changed unit may run a module that lies anywhere.
        let has_unit = others.iter().any(|file| is_unit(file) && is_asked(file));
        let in_reach = self.in_reach(&|folder| has_unit || is_asked(folder));
        seeds.extend(self.readers(&in_reach, &others));
        let mut own = Touched::new();
        for (folder, file) in seeds {
            own.entry(folder).or_default().extend(others.binary_search(file).is_ok().then(|| file.clone()));
        }
        let mut touched = Touched::new();
        for (folder, files) in own {
            self.with_callers(vec![folder])
                .into_iter()
                .for_each(|caller| touched.entry(caller).or_default().extend(files.iter().cloned()));
        }
        self.touched = touched;

        let steered = self.steered(&in_reach, &others);
        let known: BTreeSet<_> = self.all_modules().collect();
        let reached = self.touched.keys().chain(steered.iter().map(|(folder, _)| folder));
        let mut pending: Vec<_> =
            reached.filter(|folder| is_asked(folder) && known.contains(folder)).cloned().collect();
        let mut chosen: BTreeSet<_> =
            paths.iter().filter(|path| self.is_module(path)).map(|path| path.to_path_buf()).collect();
        let mut seen = BTreeSet::new();
        while let Some(folder) = pending.pop() {
            // A callee that is new or gone is judged through its callers.
            let callers = match self.sides.each_ref().map(|side| side.has_module(&folder)) {
                [true, true] => BTreeSet::new(),
                [_, is_new] => self.sides[usize::from(is_new)].neighbours.surroundings(&folder).callers.clone(),
            };
            pending.extend(callers.iter().filter(|caller| seen.insert((*caller).clone())).cloned());
            chosen.extend(callers.is_empty().then_some(folder));
        }
        let is_wanted = |path: &Path| {
            paths.iter().all(|asked| !self.request.excludes.cover(path, [self.request.current, asked, self.repository]))
        };
        chosen.retain(|folder| is_wanted(folder));
        let is_claimed = |unit: &PathBuf| steered.iter().any(|(_, files)| files.contains(unit));
        (
            chosen,
            others
                .iter()
                .filter(|file| is_unit(file) && is_asked(file) && is_wanted(file) && !is_claimed(file))
                .cloned()
                .collect(),
        )
    }

    /// The modules on which a verdict may rest: those asked for, their callers, and what those call.
    fn in_reach(&self, is_asked: &dyn Fn(&Path) -> bool) -> Vec<PathBuf> {
        let all = BTreeSet::from_iter(self.all_modules().cloned());
        let (asked, others): (Vec<_>, Vec<_>) = all.into_iter().partition(|folder| is_asked(folder));
        let judged = if others.is_empty() { BTreeSet::new() } else { self.with_callers(asked.clone()) };
        let is_called = |folder: &PathBuf| !self.with_callers(vec![folder.clone()]).is_disjoint(&judged);
        others.into_iter().filter(is_called).chain(asked).collect()
    }

    /// The modules that hold a changed file, at any depth or through a link, each with that file.
    fn holders(&self, side: &Side) -> Vec<(PathBuf, &PathBuf)> {
        let (surveys, mut all) = (Vec::from_iter(self.surveys(side)), Vec::new());
        let is_module = |folder: &&Path| surveys.iter().any(|survey| survey.modules.contains(*folder));
        for path in &self.changed {
            let mut holders = Vec::new();
            let links = path
                .ancestors()
                .flat_map(|target| surveys.iter().flat_map(|survey| side.workspace.links_to(survey, target)));
            for place in links.chain([path]) {
                match paths::kind(place) {
                    FileKind::Configuration => holders.extend(place.parent().map(Path::to_owned)),
                    FileKind::Test | FileKind::Mock | FileKind::Query => {}
                    _ => holders.extend(place.ancestors().filter(is_module).map(Path::to_owned)),
                }
            }
            // The `source` of a call now leads elsewhere.
            if side.workspace.is_link(path) && paths::kind(path) != FileKind::Configuration {
                let target = side.workspace.resolve(path);
                holders.extend(self.all_modules().filter(|folder| folder.starts_with(&target)).cloned());
            }
            all.extend(holders.into_iter().map(|holder| (holder, path)));
        }
        all
    }

    /// The modules whose code or values have the name of one of the files, or a path out of their
    /// folder to one, each with that file.
    fn readers<'f>(&self, modules: &[PathBuf], files: &'f [PathBuf]) -> Vec<(PathBuf, &'f PathBuf)> {
        let names = AhoCorasick::new(files.iter().map(|file| format!("{}\"", paths::name(file))));
        let (Ok(names), false) = (names, files.is_empty()) else { return Vec::new() };
        let workspace = &self.sides[1].workspace;
        let values = workspace.variable_files(self.repository);
        let read_by = |folder: &PathBuf| {
            let code = workspace.list(folder, FileKind::Configuration).unwrap_or_default();
            let own_values = values.range(folder.clone()..).take_while(|path| path.starts_with(folder)).cloned();
            let mut found = BTreeSet::new();
            for text in code
                .iter()
                .map(|name| folder.join(name.as_str()))
                .chain(own_values)
                .filter_map(|path| workspace.read(&path).ok())
            {
                found.extend(names.find_overlapping_iter(&*text).map(|name| &files[name.pattern().as_usize()]));
                for place in paths::outward(&text).map(|way| paths::cleaned(&folder.join(way))) {
                    found.extend(
                        files[files.partition_point(|file| *file < place)..]
                            .iter()
                            .take_while(|file| file.starts_with(&place)),
                    );
                }
            }
            found.into_iter().map(|file| (folder.clone(), file)).collect::<Vec<_>>()
        };
        modules.par_iter().flat_map_iter(read_by).collect()
    }

    pub(super) fn with_callers(&self, mut pending: Vec<PathBuf>) -> BTreeSet<PathBuf> {
        let mut found = BTreeSet::new();
        while let Some(folder) = pending.pop() {
            if found.insert(folder.clone()) {
                pending.extend(self.sides.iter().flat_map(|side| side.workspace.possible_callers(&folder)));
            }
        }
        found
    }

    /// The modules to which some of the files give values or settings, each with those files.
    fn steered(&self, modules: &[PathBuf], files: &[PathBuf]) -> Vec<(PathBuf, BTreeSet<PathBuf>)> {
        let mut surveys = self.sides.iter().flat_map(|side| self.surveys(side));
        let has_units = surveys.any(|survey| survey.orchestration.iter().any(|file| is_unit(file)));
        let may_steer =
            |file: &PathBuf| has_units || matches!(paths::kind(file), FileKind::Variables | FileKind::Orchestration);
        if !files.iter().any(may_steer) {
            return Vec::new();
        }
        let steering = |folder: &PathBuf| {
            let of_side = |side: &Side| {
                Some(prove::steering_files(side.state(&side.module(folder).ok()?), &self.request.shell, files))
            };
            let mut found: BTreeSet<_> = self.sides.iter().filter_map(of_side).flatten().collect();
            // One that cannot be read sets nothing, and must not pass unseen.
            found.extend(
                files
                    .iter()
                    .filter(|file| paths::kind(file) == FileKind::Variables && file.parent() == Some(folder))
                    .cloned(),
            );
            (!found.is_empty()).then(|| (folder.clone(), found))
        };
        modules.par_iter().filter_map(steering).collect()
    }
}
