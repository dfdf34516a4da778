//! Judges whether a module means in one workspace what it meant in another. It reads both for
//! itself and takes no hints, so a rewrite by a codemod and one by hand are the same problem.
//!
//! Each side is evaluated into its instances. The new `moved` blocks say which old instance is which
//! new one, and `objects` compares the two. `interface` compares what callers and operators see,
//! `graph` what no plan shows, and `validity` finds what an engine would refuse to load.

mod comments;
mod companions;
mod conditions;
mod defaults;
mod ephemeral;
mod equality;
mod focus;
mod forms;
mod graph;
mod history;
mod interface;
mod missing;
mod move_order;
mod objects;
mod outside;
mod pass;
mod paths;
mod policies;
mod providers;
mod question;
mod repairs;
mod review;
mod rules;
mod scenarios;
#[cfg(test)]
mod tests;
mod validity;
mod verdict;

pub(crate) use comments::lost_comment;
pub(crate) use outside::steering_files;
pub(crate) use question::{Question, State, Touched};
pub(crate) use review::{Review, review};
pub(crate) use verdict::{Assumption, Cause, Difference, Fault, Proof, Verdict};

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use typed_arena::Arena;

use crate::model::{Exception, Model, Reads};
use crate::syntax::{FileKind, Readers};
use crate::workspace::paths::{kind, name};
use pass::{Depth, Pass};
use question::Prover;

/// Also says what the verdict rests on besides the module.
pub(crate) fn prove(question: &Question) -> (Verdict, Reads) {
    with_prover(question, None, |prover| prover.judge_for_each_engine())
}

fn with_prover<T>(question: &Question, touched: Option<&Touched>, work: impl FnOnce(&Prover) -> T) -> (T, Reads) {
    let [before, after] = [question.before, question.after].map(|state| {
        Model::new(state.workspace, state.neighbours, question.shell, state.module).with_home(state.index)
    });
    let (evaluators, (supposed, last_moves, eager)) = (Arena::new(), Default::default());
    let result = work(&Prover {
        question,
        before: &before,
        after: &after,
        evaluators: &evaluators,
        touched,
        supposed,
        last_moves,
        eager,
    });
    let mut reads = before.reads();
    reads.extend(after.reads());
    (result, reads)
}

impl<'a> Prover<'a> {
    fn judge_for_each_engine(&self) -> Verdict {
        let Question { before, after, changed, .. } = self.question;
        let has_tofu = [before, after].iter().flat_map(|state| state.module.files()).any(|file| file.name.is_tofu())
            || changed.iter().any(|path| name(path).is_tofu());
        match self.judge(Readers::OpenTofu) {
            verdict @ Verdict::Same(_) if has_tofu && before.module.files().any(|file| !file.name.is_tofu()) => {
                verdict.and(self.judge(Readers::Terraform))
            }
            verdict => verdict,
        }
    }

    /// A template that has not changed may read a file that has.
    fn first_depth(&self, engine: Readers) -> Depth {
        let reads_files = self.touched.is_some() && self.other_changes().next().is_some();
        Depth { engine, opened: Some(self.changed_callees()), reads_files }
    }

    /// The changed files that are no configuration.
    fn other_changes(&self) -> impl Iterator<Item = &'a PathBuf> + use<'a> {
        self.question.changed.iter().filter(|path| kind(path) != FileKind::Configuration)
    }

    /// Looks no further than it must: most changes are proven with files unread and calls closed.
    fn judge(&self, engine: Readers) -> Verdict {
        let mut depth = self.first_depth(engine);
        let stays_home = depth.opened.as_ref().is_some_and(BTreeSet::is_empty);
        let focus = stays_home.then(|| self.focus()).flatten();
        if let Some(Verdict::Same(proof)) = focus.map(|focus| Pass::within(self, &depth, focus).verdict())
            && !proof.assumptions.contains(&Assumption::PlainTextInJson)
        {
            return Verdict::Same(proof);
        }
        let mut found = Pass::for_any_inputs(self, &depth);
        while !found.differences.is_empty() {
            let opened = depth.opened.get_or_insert_default();
            let is_deeper = !found.to_open.is_subset(opened);
            if !is_deeper
                && (depth.reads_files || !found.differences.iter().any(|difference| difference.cause.is_about_values()))
            {
                break;
            }
            opened.append(&mut found.to_open);
            depth.reads_files = !is_deeper;
            found = Pass::for_any_inputs(self, &depth);
        }
        // Only a called module's own code shows the types of its outputs, and what they hold.
        let is_doubt = |difference: &Difference| {
            matches!(difference.cause, Cause::Expression { .. } | Cause::Instances | Cause::Eager)
        };
        if found.differences.iter().any(is_doubt)
            && self.after.home().declared(crate::model::Kind::Module).next().is_some()
        {
            let deepest = Depth { opened: None, ..depth.clone() };
            let inside = Pass::for_any_inputs(self, &deepest);
            if !inside.differences.iter().any(is_doubt) {
                (depth, found) = (deepest, inside);
            }
        }
        let rests_on_types = self.exceptions().iter().any(|exception| matches!(exception, Exception::Typed(_)));
        match found.verdict() {
            Verdict::Same(proof) if rests_on_types || proof.assumptions.contains(&Assumption::PlainTextInJson) => {
                self.confirm(&depth).map_or(Verdict::Same(proof), |difference| Verdict::of(vec![difference]))
            }
            // A codemod keeps the expressions that it moves within a module. An input is evaluated anew, as is a person's code.
            Verdict::Same(proof) if self.touched.is_some() || !stays_home => {
                self.try_defaults(&depth).map_or(Verdict::Same(proof), |difference| Verdict::of(vec![difference]))
            }
            Verdict::Differs(differences) | Verdict::Unknown(differences)
                if self.question.may_assume_values
                    && differences.iter().all(|difference| difference.cause.is_about_values()) =>
            {
                self.for_known_values(&depth, differences)
            }
            verdict => verdict,
        }
    }

    /// The exceptions about this module's own declarations.
    fn exceptions(&self) -> &'a [Exception] {
        self.question.exceptions.at(self.after.folder())
    }

    /// The modules that a call may reach and that the change touches, themselves or further down.
    fn changed_callees(&self) -> BTreeSet<PathBuf> {
        let (home, workspace) = (self.after.folder(), self.after.workspace);
        let of_kind = |sought| self.question.changed.iter().filter(move |path| kind(path) == sought);
        let (mut found, mut callees) = (Vec::new(), BTreeMap::new());
        let has_other_files =
            self.nearby_files().map_or_else(|| of_kind(FileKind::Template).next().is_some(), |files| !files.is_empty());
        if has_other_files {
            self.add_readers_of_files(home, &mut BTreeSet::new(), &mut found);
        }
        if let Some(touched) = self.touched {
            self.reaches(home, &|folder| touched.contains_key(folder), &mut callees);
        } else {
            let sharers = of_kind(FileKind::Configuration).flat_map(|path| workspace.sharers(&workspace.resolve(path)));
            let edited: BTreeSet<_> = sharers.chain(found.drain(..)).filter(|folder| folder != home).collect();
            if !edited.is_empty() {
                self.reaches(home, &|folder| edited.contains(folder), &mut callees);
            }
        }
        callees.into_iter().filter_map(|(folder, is_reached)| is_reached.then_some(folder)).chain(found).collect()
    }

    fn add_readers_of_files(&self, folder: &Path, seen: &mut BTreeSet<PathBuf>, found: &mut Vec<PathBuf>) {
        let Some(index) = self.after.index(folder) else { return };
        for call in index.declared(crate::model::Kind::Module) {
            let callee = self.after.neighbours.callee(folder, call);
            if let Some(callee) = callee.filter(|callee| callee.reads_files && seen.insert(callee.folder.clone())) {
                found.push(callee.folder.clone());
                self.add_readers_of_files(&callee.folder, seen, found);
            }
        }
    }
}
