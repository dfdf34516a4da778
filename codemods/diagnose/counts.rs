//! `count` over a list, which ties each instance to a position rather than to its item.

use super::Examiner;
use crate::edit::variables::name_in;
use crate::edit::{Code, Finding, command};
use crate::model::Declaration;
use crate::syntax::{Expr, ExprKind, Step};
use crate::text::Span;

impl<'a> Examiner<'_, 'a> {
    pub fn count_over_list(&self, block: &Declaration<'a>) -> Option<Finding> {
        let (text, count) = (block.file.text(), block.value("count").filter(|_| block.address.kind.has_state())?);
        let [list] = count.unwrapped(text).as_call("length")? else { return None };
        // A list of another block's instances has no items to key by until that block has keys.
        name_in("var", list, text).or(name_in("local", list, text))?;
        let list = &text[list.unwrapped(text).span];
        let is_position = |expr: &Expr| expr.unwrapped(text).is_path(text, "count", "index");
        let mut reads_item = false;
        block.visit(&mut |place| {
            reads_item |= match (&place.expr.kind, place.expr.as_call("element")) {
                (_, Some([items, position])) => &text[items.unwrapped(text).span] == list && is_position(position),
                (ExprKind::Traversal(base, steps), _) => matches!(steps.as_slice(), [_, Step::Index(position, at), ..]
                    if is_position(position) && &text[Span::new(base.span.start, at.start)] == list),
                _ => false,
            };
            !reads_item
        });
        let address = block.address.to_string();
        let message =
            format!("{address} goes by position, so removing an item of {list} changes or replaces all after it");
        let help = command(&["count-to-foreach", &self.context.environment.path, "--only", &address]);
        reads_item.then(|| Finding::at(Code::COUNT_OVER_LIST, block.file, count.span, message).help(help))
    }
}
