//! Makes a `for_each` give the new keys, as near to where the old ones are written as it can.

use super::mapping::Wish;
use super::tables::Tables;
use crate::edit::layout::aligned;
use crate::edit::{self, object_key};
use crate::eval::Type;
use crate::model::Collection;
use crate::syntax::{Expr, ExprKind, FileName, For, normalized, quote};
use crate::text::{Edit, Span};

impl<'a> Tables<'_, 'a> {
    /// Whether each key is also its value, so that `each.value` can stand for the old key.
    pub fn is_set(&self, for_each: &'a Expr<'a>) -> bool {
        let value = self.context.evaluator.home().evaluate(self.block.file, for_each);
        matches!(value.kind(), Type::Set(_))
    }

    /// `reads_each` says whether the block's body does.
    pub fn collection(&self, for_each: &'a Expr<'a>, wish: &Wish, reads_each: bool) -> Vec<(FileName, Edit)> {
        let (context, block, text) = (self.context, self.block, self.block.file.text());
        let is_own = |literal: &Collection<'a>| {
            let is_private = literal.local.is_none_or(|local| edit::is_private(context, local, &[block.address]));
            literal.parent.is_none() && literal.guard.is_none() && is_private
        };
        let literal = context.index.collection(block.address).filter(is_own);
        if let Some(edits) = literal.and_then(|literal| self.in_literal(&literal, for_each, reads_each)) {
            return edits;
        }
        let around = |open: &str, close: String| {
            let (space, start, end) =
                (if text[for_each.span].starts_with('(') { "" } else { " " }, for_each.span.start, for_each.span.end);
            vec![
                Edit::new(Span::empty(start), format!("{{ for {open} in{space}")),
                Edit::new(Span::empty(end), format!(" : {close} }}")),
            ]
        };
        let edits = match wish {
            Wish::Attribute(name) => {
                let own = if let ExprKind::For(each) = for_each.bare().kind { self.in_loop(each, name) } else { None };
                own.unwrap_or_else(|| around("value", format!("value.{name} => value")))
            }
            Wish::Pairs(_) if self.is_set(for_each) => around("key", format!("{} => key", self.new_key("key"))),
            Wish::Pairs(_) => around("key, value", format!("{} => value", self.new_key("key"))),
        };
        edits.into_iter().map(|edit| (block.file.name.clone(), edit)).collect()
    }

    fn in_literal(
        &self,
        collection: &Collection<'a>,
        for_each: &Expr,
        reads_each: bool,
    ) -> Option<Vec<(FileName, Edit)>> {
        let (file, entries) = (collection.file, &collection.entries);
        let written: Vec<_> = match collection.literal.kind {
            ExprKind::Object(pairs) => pairs.iter().map(|(key, _)| key.span).collect(),
            _ if !reads_each => entries.iter().map(|entry| entry.value.span).collect(),
            // In a set the key is the value, and only a map can keep the one while the other changes.
            _ if collection.local.is_none() && file.comments_in(for_each.span).is_empty() => {
                let lines = entries.iter().map(|entry| {
                    format!("{} = {}\n", object_key(self.mapping.new_key(&entry.key)), &file.text()[entry.value.span])
                });
                let style = self.context.style(file).of_block(file, self.block.block);
                let code = aligned(&style.indented(&format!("{{\n{}}}", lines.collect::<String>()), 1));
                return Some(vec![(file.name.clone(), Edit::new(for_each.span, style.end_lines(code.trim_start())))]);
            }
            _ => return None,
        };
        let edits = written.into_iter().zip(entries).filter_map(|(span, entry)| {
            let old = normalized(entry.key.clone());
            let new = Some(self.mapping.new_key(&old)).filter(|new| *new != old)?;
            let code = if file.text()[span].starts_with('"') { quote(new) } else { object_key(new) };
            Some((file.name.clone(), Edit::new(span, code)))
        });
        Some(edits.collect())
    }

    /// `{ for index, user in xs : index => user }` becomes `{ for user in xs : user.name => user }`.
    fn in_loop(&self, each: &For, attribute: &str) -> Option<Vec<Edit>> {
        let (file, text, key) = (self.block.file, self.block.file.text(), each.key.as_ref()?);
        let is_named =
            |expr: &Expr, name: Span| matches!(expr.kind, ExprKind::Variable) && text[expr.span] == text[name];
        let item = *each.variables.last().filter(|&&item| is_named(&each.value, item) && !each.groups)?;
        let head = Span::new(each.variables[0].start, item.start);
        let is_read =
            each.condition.as_ref().is_some_and(|condition| condition.any(&|part| is_named(part, each.variables[0])));
        let unused = (!is_read && file.comments_in(head).is_empty()).then(|| Edit::new(head, ""));
        let key = file
            .comments_in(key.span)
            .is_empty()
            .then(|| Edit::new(key.span, format!("{}.{attribute}", &text[item])))?;
        Some(unused.into_iter().chain([key]).collect())
    }
}
