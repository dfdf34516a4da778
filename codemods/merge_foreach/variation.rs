//! What a table shows of the values that vary.

use super::collection::{Cell, Column, Piece};
use super::draft::Group;
use super::table::Table;
use super::{collection, words};

/// What a draft shows of the values that vary.
#[derive(Clone, Copy, Default)]
pub(super) struct Values {
    pub columns: usize,
    /// Whether one spans lines, and whether one such is more than a short list.
    pub has_lists: bool,
    pub has_documents: bool,
    /// Whether some say `ingress` and others `egress`.
    pub has_both_directions: bool,
    // Only `--tidy` asks the last two.
    /// Whether the body has a comment that holds for only some instances.
    pub has_keyed_comments: bool,
    /// Whether the pattern of a `format()` interpolates something that varies.
    pub has_keyed_pattern: bool,
}

impl Values {
    pub fn of(group: &Group) -> Self {
        let (table, names) = (&group.table, Vec::from_iter(group.rows.iter().map(|row| row.origin.address.name)));
        let cells = || table.columns.iter().flat_map(|column| &column.cells);
        let is_short_list = |text: &str| {
            text.starts_with('[')
                && text.lines().filter(|line| !line.trim_start().starts_with('#')).count() <= 7
                && !text.contains(" = ")
        };
        let says = |directions: [&str; 2]| {
            cells().any(|cell| directions.iter().any(|direction| cell.text.eq_ignore_ascii_case(direction)))
        };
        let is_named = |one, other| names.iter().any(|name| name.contains(one) && !name.contains(other));
        Values {
            has_keyed_pattern: group.is_tidy && has_keyed_pattern(table),
            has_keyed_comments: group.is_tidy && has_keyed_comments(table, group.keys),
            columns: table.columns.len(),
            has_lists: cells().any(|cell| cell.text.contains('\n')),
            has_documents: cells().any(|cell| cell.text.contains('\n') && !is_short_list(&cell.text)),
            has_both_directions: (says(["\"ingress\"", "\"inbound\""]) && says(["\"egress\"", "\"outbound\""]))
                || (is_named("ingress", "egress") && is_named("egress", "ingress")),
        }
    }
}

/// Whether the values that vary only spell the members' names.
pub(super) fn echo_names(columns: &[Column], names: &[&str]) -> bool {
    let echoes = |(cell, name): (&Cell, &&str)| cell.text.starts_with('"') && words::resembles(&cell.text, name);
    columns.iter().all(|column| column.cells.iter().zip(names).all(echoes))
}

fn has_keyed_pattern(table: &Table) -> bool {
    let body = collection::fill(&table.body, |_| "each.value".to_owned(), str::to_owned);
    let mut patterns =
        body.split("format(").skip(1).filter_map(|call| call.trim_start().strip_prefix('"')?.split('"').next());
    patterns.any(|pattern| pattern.contains("${each."))
}

fn has_keyed_comments(table: &Table, keys: &[String]) -> bool {
    let is_keyed = |line: &str| {
        let comments = line.split('#').skip(1).chain(line.split("// ").skip(1));
        comments
            .filter_map(|words| words.trim_start().split_once(": "))
            .any(|(key, _)| keys.iter().any(|own| own == key))
    };
    table.body.iter().any(|piece| matches!(piece, Piece::Text(text) if text.lines().any(is_keyed)))
}
