//! Blocks and lines before and after, for one rewrite or the sum of many.

use super::count;
use crate::edit::Summary;

#[derive(Clone, Copy, Default)]
pub(crate) struct Figures {
    pub(super) blocks: (usize, usize),
    pub(super) lines: (usize, usize),
    pub(super) moved: usize,
}

impl Figures {
    pub(super) fn sum<'s>(summaries: impl IntoIterator<Item = &'s Summary>) -> Self {
        summaries.into_iter().fold(Figures::default(), |sum, it| Figures {
            blocks: (sum.blocks.0 + it.blocks.0, sum.blocks.1 + it.blocks.1),
            lines: (sum.lines.0 + it.lines.0, sum.lines.1 + it.lines.1),
            moved: sum.moved + it.moved_blocks,
        })
    }

    /// Without the blocks, which the rewrite's action has counted already.
    pub fn of(summary: &Summary) -> Self {
        Figures { blocks: (0, 0), ..Figures::sum([summary]) }
    }

    /// `label: 4 blocks -> 1, 43 -> 17 lines, +4 moved`, with only the figures that change.
    pub fn after(self, label: &str) -> String {
        let Figures { blocks, lines, moved } = self;
        let longer = if lines.1 > lines.0 { " (longer)" } else { "" };
        let parts = [
            (blocks.0 != blocks.1).then(|| format!("{} -> {}", count(blocks.0, "block"), blocks.1)),
            (lines.0 != lines.1).then(|| format!("{} -> {} lines{longer}", lines.0, lines.1)),
            (moved > 0).then(|| format!("+{moved} moved")),
        ];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        if parts.is_empty() { label.to_owned() } else { format!("{label}: {}", parts.join(", ")) }
    }

    /// The same as a sentence, if the code changes size.
    pub(super) fn sentence(self) -> Option<String> {
        let Figures { blocks, lines, moved } = self;
        let lines = (lines.0 != lines.1).then(|| format!("from {} to {}", count(lines.0, "line"), lines.1));
        let blocks = (blocks.0 != blocks.1).then(|| format!("from {} to {}", count(blocks.0, "block"), blocks.1));
        let parts: Vec<_> = [blocks, lines].into_iter().flatten().collect();
        let moved =
            if moved > 0 { format!(", not counting {}", count(moved, "new `moved` block")) } else { String::new() };
        (!parts.is_empty()).then(|| format!("The rewritten code goes {}{moved}.", parts.join(" and ")))
    }
}
