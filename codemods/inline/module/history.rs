//! The `moved`, `removed` and `import` blocks of an inlined call.

use super::inlining::Inlining;
use crate::edit::{Code, Finding, Move, boundary};
use crate::model::{Address, Key, Usage};
use crate::syntax::FileName;
use crate::text::{Edit, Span};

impl Inlining<'_, '_> {
    pub(super) fn moves(&self) -> Vec<Move> {
        let stored = self.blocks().map(|block| block.address).filter(|address| address.kind.has_state());
        let moves = stored.flat_map(|address| {
            let keys = boundary::keys_to_move(self.frame, address);
            keys.into_iter().map(move |key| {
                let key = key.as_ref().map(Key::to_string).unwrap_or_default();
                Move {
                    from: format!("{}.{address}{key}", self.call.address),
                    to: format!("{}{key}", self.names.address(address)),
                }
            })
        });
        moves.collect()
    }

    pub(super) fn history_edits(&self) -> Result<Vec<(FileName, Edit)>, Finding> {
        let (call, mut edits) = (self.call.address, Vec::new());
        // A state that has not been through the module's own history still has its objects under the call.
        for statement in &self.callee.statements {
            let ends = ["from", "to"].into_iter().filter_map(|end| statement.block.body.value(end));
            edits.extend(
                ends.map(|end| {
                    (statement.file.name.clone(), Edit::new(Span::empty(end.span.start), format!("{call}.")))
                }),
            );
        }
        for import in self.context.index.references_to(call).filter(|read| read.usage == Usage::Import) {
            let names: Vec<_> = import.tail.iter().map_while(|step| step.as_attribute()).take(2).collect();
            let words: Vec<_> = names.iter().map(|name| &import.file.text()[*name]).collect();
            let declared = Address::from_names(&words).and_then(|(address, _)| self.frame.declaration(address));
            let Some(declared) = declared else {
                return Err(Finding::at(
                    Code::CANNOT_CROSS,
                    import.file,
                    import.whole(),
                    format!("{call} does not declare what this imports"),
                )
                .help("correct or delete the `import` block"));
            };
            edits.push((
                import.file.name.clone(),
                Edit::new(Span::new(import.span.start, names[1].end), self.names.address(declared.address)),
            ));
        }
        Ok(edits)
    }
}
