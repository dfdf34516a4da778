//! One change to a module, and how it is reported.

use super::{Context, Finding, Move, Naming, moved};
use crate::model::{Declaration, Exception};
use crate::syntax::{File, FileName};
use crate::text::{Edit, Span};

/// The smallest change that is valid alone. Its edits are made together or not at all.
pub(crate) struct Rewrite {
    pub edits: Vec<(FileName, Edit)>,
    /// Edits of the bytes that a JSON file stores, for what `edits` cannot say: those reach only
    /// the insides of its strings.
    pub stored_edits: Vec<(FileName, Edit)>,
    /// What it changes on purpose.
    pub exceptions: Vec<Exception>,
    /// The first block that it changes, as a span of the stored text.
    pub origin: (FileName, Span),
    pub summary: Summary,
    /// Why the codemod itself is not sure that every value stays. If the prover finds that one may
    /// not, this is the reason for declining, and no bug.
    pub doubt: Option<Finding>,
    /// The form to try next, if it has niceties that may be beyond the prover.
    pub plainer_form: Option<super::Forms>,
    /// Reported if the rewrite is made.
    pub findings: Vec<Finding>,
}

impl Rewrite {
    /// With no edits yet.
    pub fn at(block: &Declaration, summary: Summary) -> Rewrite {
        Rewrite::new((block.file.name.clone(), block.file.stored_span(block.span)), summary)
    }

    /// As [`Rewrite::at`], where no declaration is its origin.
    pub fn new(origin: (FileName, Span), summary: Summary) -> Rewrite {
        Rewrite {
            edits: Vec::new(),
            stored_edits: Vec::new(),
            exceptions: Vec::new(),
            origin,
            summary,
            doubt: None,
            plainer_form: None,
            findings: Vec::new(),
        }
    }

    /// With its origin at a part of its block.
    pub fn reported_at(self, file: &File, span: Span) -> Rewrite {
        Rewrite { origin: (file.name.clone(), file.stored_span(span)), ..self }
    }

    /// Writes the summary's moves as `moved` blocks, if the block has state.
    pub fn with_moves(
        mut self,
        context: &Context,
        block: &Declaration,
        file: Option<&FileName>,
    ) -> Result<Rewrite, Finding> {
        let moves = &self.summary.moves;
        if block.address.kind.has_state() {
            let (edits, added) = moved::write_moves(context, block, file, moves)?;
            self.edits.extend(edits);
            self.summary.moved_blocks = added;
        }
        Ok(self)
    }
}

/// A rewrite that is about one block and moves nothing.
pub(crate) fn rewrite_of(
    block: &Declaration,
    action: String,
    edits: Vec<(FileName, Edit)>,
    exceptions: Vec<Exception>,
) -> Rewrite {
    let subject = block.address.to_string();
    let summary = Summary { action, chosen: vec![subject.clone()], subject, ..Summary::default() };
    Rewrite { edits, exceptions, ..Rewrite::at(block, summary) }
}

/// What a rewrite did, in the user's terms.
#[derive(Clone, Debug, Default)]
pub(crate) struct Summary {
    /// An imperative phrase, such as "merge 3 blocks into aws_subnet.app".
    pub action: String,
    /// The address of the resulting block.
    pub subject: String,
    /// The addresses of the blocks that were chosen.
    pub chosen: Vec<String>,
    /// Every address that changes.
    pub moves: Vec<Move>,
    /// How many `moved` blocks are new.
    pub moved_blocks: usize,
    /// Before and after, not counting `moved` blocks.
    pub blocks: (usize, usize),
    pub lines: (usize, usize),
    /// Whether it changes behaviour on purpose, so that only the rest of the module is proven the same.
    pub is_repair: bool,
    /// The name and the keys of the resulting block, if the user may choose others.
    pub naming: Option<Naming>,
    /// A sentence on what another option would give.
    pub hint: Option<String>,
    /// What the same edits do to the blocks that follow these, each with its origin. Once the
    /// rewrite is made, they are listed beside it.
    pub followers: Vec<((FileName, Span), Summary)>,
}
