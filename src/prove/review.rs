//! Judges a change that anyone may have made, and says more of it than a codemod needs to hear.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::question::{Prover, Question, Touched};
use super::{Assumption, Difference, Verdict};
use crate::model::{Kind, deeply};
use crate::workspace::Failure;

pub(crate) struct Review {
    pub verdict: Verdict,
    /// Each instance that a `moved` block takes to a new address, from and to.
    pub moves: Vec<(String, String)>,
    pub missing_moves: Vec<MissingMove>,
}

/// A `moved` block that would keep an object which is now destroyed and created again.
pub(crate) struct MissingMove {
    pub from: String,
    pub to: String,
    /// The block of the module that holds the object now. `None` if the move belongs in a callee.
    pub block: Option<String>,
}

pub(crate) fn review(question: &Question, touched: &Touched) -> Result<Review, Failure> {
    let (review, reads) = super::with_prover(question, Some(touched), |prover| {
        let verdict = prover.judge_for_each_engine();
        let moves = match &verdict {
            // An object that the known values switch off may exist all the same, and then needs its move.
            Verdict::Same(proof) if proof.assumptions.iter().any(|it| matches!(it, Assumption::KnownValues(_))) => {
                proof.moves.clone()
            }
            Verdict::Same(proof) => return Review { moves: proof.moves.clone(), verdict, missing_moves: Vec::new() },
            _ => prover.last_moves.take(),
        };
        let (missing_moves, mut differences) = prover.find_missing_moves();
        if matches!(verdict, Verdict::Same(_)) && missing_moves.iter().all(|missing| missing.block.is_none()) {
            return Review { verdict, moves, missing_moves: Vec::new() };
        } else if differences.is_empty() {
            return Review { verdict, moves, missing_moves };
        }
        // With the missing moves supposed, what only refers to their objects is no difference.
        let rest = if missing_moves.is_empty() { verdict } else { prover.judge_for_each_engine() };
        let told: BTreeSet<_> = differences.iter().map(|difference| difference.address.clone()).collect();
        let is_told = |difference: &Difference| told.contains(&difference.address) && difference.argument.is_none();
        differences.extend(rest.into_differences().into_iter().filter(|difference| !is_told(difference)));
        Review { verdict: Verdict::of(differences), moves, missing_moves }
    });
    reads.failure.map_or(Ok(review), Err)
}

impl<'a> Prover<'a> {
    /// Whether the module is touched, or calls one that is. `callees` gains each that lies below it.
    pub(super) fn reaches(
        &self,
        folder: &Path,
        is_touched: &dyn Fn(&Path) -> bool,
        callees: &mut BTreeMap<PathBuf, bool>,
    ) -> bool {
        let indexes = [self.before, self.after].into_iter().filter_map(|model| Some((model, model.index(folder)?)));
        let called = indexes.flat_map(|(model, index)| {
            index.declared(Kind::Module).filter_map(move |call| model.called_folder(index, call))
        });
        let mut is_reached = is_touched(folder);
        for callee in called {
            if !callees.contains_key(&callee) {
                callees.insert(callee.clone(), false);
                let is_reached = deeply(|| self.reaches(&callee, is_touched, callees));
                callees.insert(callee.clone(), is_reached);
            }
            is_reached |= callees[&callee];
        }
        is_reached
    }

    /// `None` unless the change is one by hand.
    pub(super) fn nearby_files(&self) -> Option<&'a BTreeSet<PathBuf>> {
        static NONE: BTreeSet<PathBuf> = BTreeSet::new();
        self.touched.map(|touched| touched.get(self.after.folder()).unwrap_or(&NONE))
    }
}
