//! Lays the members' bodies over one another: one body, and a column for each value that varies.

use std::borrow::Cow;
use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::collection::{Column, Piece};
use super::comments::Remarks;
use super::member::Row;
use super::siblings::grouped;
use super::slots::{Spot, Zone, ZoneKind, add_namesakes, in_order};
use super::values::Freedom;
use super::words;
use crate::edit::{Code, Finding, layout::Style, markers};
use crate::model::may_be_impure;
use crate::syntax::{Comment, Item, Line};
use crate::text::{line_end, line_start};

#[derive(Default)]
pub(super) struct Table {
    /// The lines between the braces, each with its line break.
    pub body: Vec<Piece>,
    pub columns: Vec<Column>,
    /// The top-level arguments that use `each`.
    pub varying: Vec<String>,
    pub shape: Shape,
    /// The last column that has each list of values, by its hash.
    by_values: HashMap<u64, usize>,
}

/// How alike the members are.
#[derive(Clone, Copy, Default)]
pub(super) struct Shape {
    /// Those of nested blocks too.
    pub arguments: usize,
    /// The arguments that take a value from the collection.
    pub varying: usize,
    /// The arguments that differ only by the members' own names.
    pub keyed: usize,
    /// The arguments that some members lack.
    pub optional: usize,
    pub has_dynamic_blocks: bool,

    pub joins_depends_on: bool,
}

pub(super) struct Builder<'b> {
    pub table: Table,
    pub style: Style<'b>,
    /// For module calls, where an input that is left out is not `null`.
    pub defaults: Option<&'b foldhash::HashMap<String, String>>,
    pub may_key_modules: bool,
    /// The blocks around the current one, each with its place among those of its type.
    pub path: Vec<(String, usize)>,
    /// How deep the table's own body stands.
    pub depth: usize,
    /// Whether values that all rows share go into the collection too.
    pub lifts_all: bool,
}

impl Table {
    pub fn new(
        rows: &[Row],
        style: Style,
        defaults: Option<&foldhash::HashMap<String, String>>,
        may_key_modules: bool,
    ) -> Result<Table, Finding> {
        let mut builder = Builder {
            table: Table::default(),
            style,
            defaults,
            may_key_modules,
            path: Vec::new(),
            depth: 1,
            lifts_all: false,
        };
        builder.body(rows, Zone { freedom: Freedom::Any, code: Code::NESTED_BLOCK_DIFFERS, kind: ZoneKind::Member })?;
        Ok(builder.table)
    }

    /// The place of the column. One with the same values serves, unless they agree by chance.
    pub fn share_column(&mut self, column: Column) -> usize {
        let values = Vec::from_iter(column.values());
        let hash = FixedState::default().hash_one(&values);
        let is_bare = |value: &&str| {
            let value = value.trim_matches('"');
            ["true", "false", "null"].contains(&value) || value.parse::<f64>().is_ok()
        };
        if let Some(&position) = self.by_values.get(&hash)
            && self.columns[position].values().eq(column.values())
            && !column.values().any(may_be_impure)
        {
            let earlier = &mut self.columns[position];
            let shared: Vec<_> = words::split(&earlier.name)
                .filter(|word| words::split(&column.name).any(|other| other.eq_ignore_ascii_case(word)))
                .collect();
            if !shared.is_empty() || !values.iter().all(is_bare) {
                if !shared.is_empty() {
                    earlier.name = shared.join("_");
                }
                for (cell, more) in earlier.cells.iter_mut().zip(column.cells) {
                    cell.add_comments(more.above, more.trailing);
                }
                return position;
            }
        }
        self.by_values.insert(hash, self.columns.len());
        self.columns.push(column);
        self.columns.len() - 1
    }
}

impl Builder<'_> {
    pub fn body(&mut self, rows: &[Row], zone: Zone) -> Result<(), Finding> {
        let spots = rows.iter().enumerate().flat_map(|(index, &row)| {
            (0..row.block.body.items.len()).map(move |position| Spot { index, row, position })
        });
        let mut slots = Vec::with_capacity(rows[0].block.body.items.len());
        for spots in grouped(spots, |spot| spot.item().name()) {
            add_namesakes(&mut slots, spots, rows.len(), zone)?;
        }
        for slot in in_order(slots) {
            let is_dynamic = slot.is_dynamic;
            match (slot.spots[0].item(), is_dynamic) {
                (Item::Attribute(_), _) => self.argument(&slot.spots, rows, zone)?,
                (Item::Block(_), false) => self.static_block(&slot.spots, rows, zone)?,
                (Item::Block(_), true) => self.dynamic_block(&slot.spots, rows, zone)?,
            }
        }
        let ends: Vec<_> = rows
            .iter()
            .enumerate()
            .map(|(index, &row)| Spot { index, row, position: row.block.body.items.len() })
            .collect();
        let above = remarks(&ends, rows.len(), |spot| spot.comments_above(zone));
        self.lead(&ends[0], zone, &above, above.attributed());
        Ok(())
    }

    pub fn text(&mut self, parts: &[&str]) {
        match self.table.body.last_mut() {
            Some(Piece::Text(text)) => text.extend(parts.iter().copied()),
            _ => {
                let mut text = String::with_capacity(256);
                text.extend(parts.iter().copied());
                self.table.body.push(Piece::Text(text));
            }
        }
    }

    pub fn margin(&self) -> String {
        self.style.indent.repeat(self.depth + self.path.len())
    }

    /// The indentation that an item has, if it starts its line.
    pub fn margin_of<'r>(&self, row: &Row<'r>, offset: usize) -> Cow<'r, str> {
        let margin = &row.text()[line_start(row.text(), offset)..offset];
        if margin.trim().is_empty() { margin.into() } else { self.margin().into() }
    }

    /// Writes the lines above an item: the first row's blank lines and the comments that stay, with
    /// `added` where its own comments were.
    pub fn lead(&mut self, first: &Spot, zone: Zone, remarks: &Remarks, mut added: Vec<String>) {
        let indented = |text: String| self.margin() + &text;
        let mut lines: Vec<String> = Vec::new();
        let mut has_dropped = false;
        for line in first.above(zone) {
            match line {
                Line::Blank if has_dropped && lines.last().is_some_and(String::is_empty) => {}
                Line::Blank => lines.push(String::new()),
                Line::Comment(comment) => {
                    if !remarks.stays(comment) || markers::is_suppression(comment) {
                        lines.extend(added.drain(..).map(indented));
                    }
                    has_dropped |= !remarks.stays(comment);
                    lines.extend(
                        remarks
                            .stays(comment)
                            .then(|| self.margin_of(&first.row, comment.span.start).into_owned() + comment.text),
                    );
                }
            }
        }
        lines.extend(added.into_iter().chain(remarks.other_suppressions()).map(indented));
        // A blank line follows `for_each` in any case.
        let is_top = zone.kind == ZoneKind::Member && self.table.body.is_empty();
        for line in lines.into_iter().skip_while(|line| is_top && line.is_empty()) {
            self.text(&[&line, "\n"]);
        }
    }

    /// Ends a line with its comments, as far from the code as the first row had them.
    pub fn end_line(&mut self, first: &Spot, code_end: usize, comments: &[String]) {
        if comments.is_empty() {
            return self.text(&["\n"]);
        }
        let rest = &first.row.text()[code_end..line_end(first.row.text(), code_end)];
        let gap =
            Some(&rest[..rest.len() - rest.trim_start().len()]).filter(|gap| !gap.is_empty() && gap.len() < rest.len());
        self.text(&[gap.unwrap_or(" "), &comments.join(" "), "\n"]);
    }
}

pub(super) fn remarks<'r>(
    spots: &[Spot<'r>],
    total: usize,
    read: impl Fn(&Spot<'r>) -> Vec<Comment<'r>>,
) -> Remarks<'r> {
    Remarks::new(spots.iter().map(|spot| (spot.row.key, read(spot))), total)
}
