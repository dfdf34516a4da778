//! Judges a change that anyone may have made, and says more of it than a codemod needs to hear.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Difference, Prover, Question, Verdict};
use crate::model::Kind;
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

/// `touched` are the modules that the change may reach, themselves or through their callees.
pub(crate) fn review(question: &Question, touched: &BTreeSet<PathBuf>) -> Result<Review, Failure> {
    let (review, reads) = super::with_prover(question, Some(touched), |prover| {
        let verdict = prover.judge_for_each_engine();
        let moves = match &verdict {
            Verdict::Same(proof) => return Review { moves: proof.moves.clone(), verdict, missing_moves: Vec::new() },
            _ => prover.last_moves.take(),
        };
        let (missing_moves, mut differences) = prover.find_missing_moves();
        if differences.is_empty() {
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

impl Prover<'_> {
    /// Those of the `touched` modules that a call leads to, on either side.
    pub(super) fn callees_among(&self, touched: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
        let mut found = BTreeSet::new();
        let mut pending = vec![self.after.folder().to_owned()];
        let called = |folder: &Path| -> Vec<_> {
            let indexes = [self.before, self.after].into_iter().filter_map(|model| Some((model, model.index(folder)?)));
            let calls = indexes.flat_map(|(model, index)| {
                index.declared(Kind::Module).filter_map(move |call| model.called_folder(index, call))
            });
            calls.collect()
        };
        while let Some(folder) = pending.pop() {
            pending.extend(
                called(&folder).into_iter().filter(|callee| touched.contains(callee) && found.insert(callee.clone())),
            );
        }
        found
    }
}
