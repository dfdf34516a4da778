//! Joins the members' `depends_on` lists, which take no `each`.

use super::member::Row;
use super::siblings::grouped;
use super::table::Builder;
use crate::syntax::{Attribute, Expr, Step};

impl Builder<'_> {
    /// The union of the rows' lists, if they are not all the same.
    pub fn joined_depends_on(&mut self, attributes: &[&Attribute], rows: &[Row], total: usize) -> Option<String> {
        let items = rows.iter().zip(attributes).map(|(row, it)| {
            it.value.elements().iter().map(|item| (block_of(item, row), written(item, row))).collect::<Vec<_>>()
        });
        let lists: Vec<_> = items.collect();
        let blocks = |list: &[(String, String)]| {
            list.iter().map(|(block, _)| block.clone()).collect::<std::collections::BTreeSet<_>>()
        };
        self.table.shape.joins_depends_on =
            lists.iter().any(|list| blocks(list) != blocks(&lists[0]) || (rows.len() < total && !list.is_empty()));
        if lists.iter().all(|list| list.iter().all(|item| lists[0].contains(item))) {
            return None;
        }
        // The engines wait for the whole block, so one name does for all its instances.
        let name = |same: Vec<(String, String)>| {
            if same.iter().all(|entry| *entry == same[0]) { same[0].1.clone() } else { same[0].0.clone() }
        };
        let names: Vec<_> =
            grouped(lists.into_iter().flatten(), |(block, _)| block.clone()).into_iter().map(name).collect();
        let line = format!("[{}]", names.join(", "));
        if line.len() <= 80 && !rows[0].text()[attributes[0].span].contains('\n') {
            return Some(line);
        }
        let (margin, indent) = (self.margin(), self.style.indent);
        Some(format!(
            "[\n{}{margin}]",
            names.iter().map(|name| format!("{margin}{indent}{name},\n")).collect::<String>()
        ))
    }
}

/// An item of `depends_on` on one line, without any comment inside it.
fn written(item: &Expr, row: &Row) -> String {
    let Some((root, steps)) = item.as_path(row.text()) else { return row.text()[item.span].to_owned() };
    let step =
        |step: &Step| format!("{}{}", if step.as_attribute().is_some() { "." } else { "" }, &row.text()[step.span()]);
    std::iter::once(root.to_owned()).chain(steps.iter().map(step)).collect()
}

/// An item of `depends_on` without its instance key.
pub(super) fn block_of(item: &Expr, row: &Row) -> String {
    let written = item.as_string(row.text()).unwrap_or_else(|| written(item, row));
    written
        .strip_suffix(']')
        .and_then(|rest| rest.split_once('['))
        .map_or(written.clone(), |(block, _)| block.to_owned())
}
