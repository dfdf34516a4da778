//! Turns a `dynamic` block whose elements an instance spells out into static blocks.

use super::{Bound, Resolved, Unroller};
use crate::syntax::{Block, ExprKind};
use crate::text::Edit;

impl<'a> Unroller<'a> {
    /// The elements of a `dynamic` block, where the instance spells them out.
    pub fn elements(&mut self, block: &'a Block<'a>) -> Option<Vec<Bound<'a>>> {
        let text = self.file.text();
        let content = block.body.blocks_of("content").next().filter(|_| block.kind == "dynamic")?;
        let comments = |span| self.file.comments_in(span).len();
        let is_plain = block.body.value("labels").is_none() && comments(block.span) == comments(content.inside);
        let collection = block.body.value("for_each").filter(|_| is_plain)?;
        let bound = self.bound.clone();
        let elements = match collection.kind {
            ExprKind::Operation { operands, .. } => {
                let [flag, yes, no] = operands else { return None };
                let Resolved { value: Bound::Code(file, flag), rest: [], .. } = self.resolve(flag, &bound)? else {
                    return None;
                };
                match (&file.text()[flag.span], &text[yes.span], &text[no.span]) {
                    ("true", "[1]", "[]") => vec![Bound::Written("1".to_owned())],
                    ("false", "[1]", "[]") => Vec::new(),
                    _ => return None,
                }
            }
            _ => {
                let Resolved { value: Bound::Code(file, value), rest, .. } = self.resolve(collection, &bound)? else {
                    return None;
                };
                match (value.kind, rest) {
                    (ExprKind::Tuple(items), []) => items.iter().map(|item| Bound::Code(file, item)).collect(),
                    (ExprKind::Object(_), [splat]) if &text[splat.span()] == "[*]" => vec![Bound::Code(file, value)],
                    (_, [splat]) if &text[splat.span()] == "[*]" && &file.text()[value.span] == "null" => Vec::new(),
                    _ => return None,
                }
            }
        };
        Some(elements)
    }

    /// Says whether there are none, so that the `dynamic` block should go.
    pub fn static_blocks(&mut self, block: &'a Block<'a>, elements: Vec<Bound<'a>>) -> bool {
        let text = self.file.text();
        let (Some(content), Some(iterator), Some(kind)) =
            (block.body.blocks().next(), block.iterator(text), block.label(0))
        else {
            return false;
        };
        let outer = std::mem::take(&mut self.edits);
        let mut blocks = Vec::new();
        for (position, element) in elements.into_iter().enumerate() {
            self.bindings
                .extend([(iterator, "key", Bound::Written(position.to_string())), (iterator, "value", element)]);
            self.body(content, true);
            self.bindings.truncate(self.bindings.len() - 2);
            let inside = std::mem::take(&mut self.edits).apply_within(text, content.inside);
            blocks.push(format!("{kind} {{{}}}", if inside.trim().is_empty() { "" } else { &inside }));
        }
        self.edits = outer;
        blocks.is_empty() || !self.edits.add(Edit::new(block.span, blocks.join("\n\n")))
    }
}
