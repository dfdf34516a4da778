//! Writes the missing `moved` blocks in memory, and keeps those that the prover then accepts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Comparison, Reviews, Side};
use crate::edit::{self, Context, Environment, Finding, Move, Rewrite, Summary};
use crate::engine::Change;
use crate::eval::{Evaluator, Settings};
use crate::model::{Address, Model};
use crate::prove::{Cause, Review};
use crate::syntax::FileName;
use crate::workspace::{Failure, paths};

impl Comparison<'_> {
    /// Says whether the new side has changed.
    pub(super) fn fix(&mut self, judged: &BTreeMap<PathBuf, Result<Review, Failure>>, reviews: &mut Reviews) -> bool {
        let lacking =
            judged.iter().filter(|(_, review)| review.as_ref().is_ok_and(|review| !review.missing_moves.is_empty()));
        let mut folders: Vec<_> = lacking.map(|(folder, _)| folder).collect();
        // A callee goes first, since its moves serve all of its callers.
        folders.sort_by_cached_key(|folder| std::cmp::Reverse(self.with_callers(vec![(*folder).clone()]).len()));
        let before = reviews.changes.len();
        for folder in folders {
            match self.fixed(folder, reviews.changes.len()) {
                Ok((side, changes)) => {
                    self.sides[1] = side;
                    reviews.changes.extend(changes);
                }
                Err(failure) => reviews.declined.push(failure),
            }
        }
        reviews.changes.len() > before
    }

    fn fixed(&self, folder: &Path, unit: usize) -> Result<(Side, Vec<Change>), Failure> {
        let (now, mut workspace) = (&self.sides[1], self.sides[1].workspace.clone());
        let review = self.judge(folder, now)?;
        let changes = self.plan_moves(folder, &review, unit)?;
        changes.iter().for_each(|change| workspace.put(change.path.clone(), change.after.clone()));
        let side = Side::new(workspace);
        let after = self.judge(folder, &side)?;
        let faults = |review: &Review| -> BTreeSet<_> {
            let broken =
                review.verdict.differences().iter().filter(|difference| matches!(difference.cause, Cause::Broken(_)));
            broken.map(ToString::to_string).collect()
        };
        let left = after.missing_moves.iter().find(|missing| missing.block.is_some());
        let left = left.map(|missing| format!("{} would still be destroyed", missing.from));
        match faults(&after).difference(&faults(&review)).next().cloned().or(left) {
            Some(reason) => {
                Err(Failure::new(folder, format!("cannot write the `moved` blocks: {reason}"))
                    .help("write them by hand"))
            }
            None => Ok((side, changes)),
        }
    }

    fn plan_moves(&self, folder: &Path, review: &Review, unit: usize) -> Result<Vec<Change>, Failure> {
        let Side { workspace, neighbours } = &self.sides[1];
        let module = workspace.module(folder, "")?;
        let model = Model::new(workspace, neighbours, &self.request.shell, &module);
        let evaluator = Evaluator::new(&model, Settings::default());
        let path = |name: &FileName| folder.join(name.as_str());
        let environment = Environment {
            rewritten: Default::default(),
            is_named: &|_| true,
            path: paths::shown(folder, self.request.current),
            chosen: None,
            only: &[],
            refused: BTreeSet::new(),
            namings: Default::default(),
            fruitless: Default::default(),
            forms: Default::default(),
            wants_hint: false,
            allows_unsafe: false,
            excludes: &|name| self.request.excludes.cover(&path(name), [self.request.current, folder, self.repository]),
            shares: &|name| workspace.is_link(&path(name)) || workspace.sharers(&path(name)).len() > 1,
        };
        let context = Context::new(&evaluator, &environment);
        let mut by_block = BTreeMap::<_, Vec<_>>::new();
        for missing in &review.missing_moves {
            let declared = missing
                .block
                .as_deref()
                .and_then(Address::parse)
                .and_then(|block| context.index.layers(block, None).next());
            if let Some(block) = declared {
                let moved = Move { from: missing.from.clone(), to: missing.to.clone() };
                by_block.entry((&block.file.name, block.span)).or_default().push((block, moved));
            }
        }
        let rewrites = by_block.into_values().map(|moves| {
            let (block, moves) = (moves[0].0, moves.into_iter().map(|(_, moved)| moved).collect());
            edit::check_movable(&context, block.address)?;
            Rewrite::at(&block, Summary { moves, ..Summary::default() }).with_moves(&context, &block, None)
        });
        let declined = |finding: Finding| {
            Failure::new(folder, format!("cannot write the `moved` blocks: {}", finding.message))
                .help("write them by hand")
        };
        let rewrites = rewrites.collect::<Result<Vec<_>, _>>().map_err(declined)?;
        let applied = edit::apply(&model, &rewrites.iter().collect::<Vec<_>>())
            .map_err(|misfit| Failure::new(folder, misfit.to_string()))?;
        let changes = applied.files.iter().map(|(name, states)| {
            let [before, after] = states.each_ref().map(|file| file.as_ref().map(|file| file.source.clone()));
            Change { path: path(name), repository: Arc::from(self.repository), before, after, unit, gains_moves: true }
        });
        Ok(changes.collect())
    }
}
