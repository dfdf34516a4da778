//! Finds the commonest reasons to decline a group before anything is built for it.

use super::batch::Batch;
use super::draft::Request;
use super::merge::Merge;
use super::planner::Planner;
use super::{admission, hazards, settings, taste};
use crate::edit::{Finding, Route};
use crate::model::Declaration;

impl<'a> Planner<'_, 'a> {
    /// As [`Planner::draft`], for siblings that nobody has named. Of several reasons it may give another.
    pub fn draft_unasked(
        &self,
        blocks: &[Declaration<'a>],
        batch: &Batch<'a>,
        request: &Request<'a>,
    ) -> Option<Result<Merge<'a>, Finding>> {
        // A short pair is what people try the command on, and they should hear why it cannot be merged.
        let request =
            Request { must_be_shorter: !request.is_edited && !taste::is_short_pair(blocks), ..request.clone() };
        self.screen(blocks).err().map(Err).or_else(|| self.draft(blocks, batch, &request))
    }

    fn screen(&self, blocks: &[Declaration<'a>]) -> Result<(), Finding> {
        let guard = |block| {
            let repetition = self.context.index.repetition(block);
            admission::check_listed(block, &repetition).map(|()| repetition.guard())
        };
        let guards = blocks.iter().map(guard).collect::<Result<Vec<_>, _>>()?;
        let addresses = Vec::from_iter(blocks.iter().map(|block| block.address));
        match self.cycles.route(&addresses) {
            Route::Through(route) => Err(hazards::cycle(self.context, &route)),
            Route::None | Route::NoneByOutput => settings::compare_guards(blocks, &guards),
        }
    }
}
