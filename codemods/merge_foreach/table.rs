//! Lays the members' bodies over one another: one body, and a column for each value that varies.

use std::collections::HashMap;

use super::candidates::grouped;
use super::collection::{Cell, Column};
use super::comments::Remarks;
use super::member::Row;
use super::values::{Comparison, Fill, Freedom, Hole};
use crate::rewrite::{Code, Finding, layout::Style, markers};
use crate::syntax::{Attribute, Comment, Expr, Item, Line, Step};
use crate::text::{Span, line_end, line_start};

#[derive(Default)]
pub(super) struct Table {
    /// The lines between the braces, each with its line break.
    pub body: Vec<Piece>,
    pub columns: Vec<Column>,
    /// The top-level arguments that use `each`.
    pub varying: Vec<String>,
    pub shape: Shape,
}

pub(super) enum Piece {
    Text(String),
    Column(usize),
    /// `parent[each.key]`, given by the parent's address.
    Parent(String),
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
    pub has_long_values: bool,
    pub joins_depends_on: bool,
}

pub(super) struct Builder<'b> {
    pub table: Table,
    pub style: Style<'b>,
    /// For module calls, where an input that is left out is not `null`.
    pub defaults: Option<&'b HashMap<String, String>>,
    pub may_key_modules: bool,
    /// The blocks around the current one, each with its place among those of its type.
    pub path: Vec<(String, usize)>,
    /// How deep the table's own body stands.
    pub depth: usize,
    /// Whether values that all rows share go into the collection too.
    pub lifts_all: bool,
}

/// What kind of body is being merged.
#[derive(Clone, Copy)]
pub(super) struct Zone {
    pub freedom: Freedom,
    /// The code for values that differ and cannot move.
    pub code: Code,
    pub kind: ZoneKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ZoneKind {
    Member,
    Lifecycle,
    Provisioner,
    Dynamic,
    Other,
}

/// One row's item, by its place in that row's block.
#[derive(Clone, Copy)]
pub(super) struct Spot<'r> {
    /// The row's place in the table.
    pub index: usize,
    pub row: Row<'r>,
    pub position: usize,
}

impl<'r> Spot<'r> {
    pub fn item(&self) -> &'r Item {
        &self.row.block.body.items[self.position]
    }

    pub fn above(&self, zone: Zone) -> Vec<Line<'r>> {
        let mut lines = self.row.file.gap_inside(self.row.block, self.position).lines;
        if zone.kind == ZoneKind::Member && self.position == 0 {
            lines.retain(|line| !matches!(line, Line::Comment(comment) if heads_body(*comment)));
        }
        lines
    }

    pub fn trailing(&self) -> Vec<Comment<'r>> {
        self.row.file.gap_inside(self.row.block, self.position + 1).trailing
    }
}

/// A suppression of the whole resource stays on the body's first lines, above `for_each`.
pub(super) fn heads_body(comment: Comment) -> bool {
    markers::suppression(comment).is_some_and(|it| it.covers_resource)
}

impl Table {
    pub fn new(
        rows: &[Row],
        style: Style,
        defaults: Option<&HashMap<String, String>>,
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
}

impl Builder<'_> {
    pub fn body(&mut self, rows: &[Row], zone: Zone) -> Result<(), Finding> {
        let spots = rows.iter().enumerate().flat_map(|(index, &row)| {
            (0..row.block.body.items.len()).map(move |position| Spot { index, row, position })
        });
        let mut slots = Vec::new();
        for spots in grouped(spots, |spot| spot.item().name()) {
            slots.extend(super::nested::slots(spots, rows.len(), zone)?);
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
        let above = remarks(&ends, rows.len(), |spot| comments(&spot.above(zone)));
        self.lead(&ends[0], zone, &above, above.attributed());
        Ok(())
    }

    pub fn text(&mut self, text: impl Into<String>) {
        self.table.body.push(Piece::Text(text.into()));
    }

    pub fn margin(&self) -> String {
        self.style.indent.repeat(self.depth + self.path.len())
    }

    /// The indentation that an item has, if it starts its line.
    pub fn margin_of(&self, row: &Row, offset: usize) -> String {
        let margin = &row.text()[line_start(row.text(), offset)..offset];
        if margin.trim().is_empty() { margin.to_owned() } else { self.margin() }
    }

    /// Writes the lines above an item: the first row's blank lines and the comments that stay, with
    /// `added` where its own comments were.
    pub fn lead(&mut self, first: &Spot, zone: Zone, remarks: &Remarks, mut added: Vec<String>) {
        let margin = self.margin();
        let mut lines: Vec<String> = Vec::new();
        let mut has_dropped = false;
        for line in first.above(zone) {
            match line {
                Line::Blank if has_dropped && lines.last().is_some_and(String::is_empty) => {}
                Line::Blank => lines.push(String::new()),
                Line::Comment(comment) => {
                    if !remarks.stays(comment) || markers::suppression(comment).is_some() {
                        lines.extend(added.drain(..).map(|text| format!("{margin}{text}")));
                    }
                    has_dropped |= !remarks.stays(comment);
                    lines.extend(
                        remarks.stays(comment).then(|| self.margin_of(&first.row, comment.span.start) + comment.text),
                    );
                }
            }
        }
        lines.extend(added.into_iter().chain(remarks.other_suppressions()).map(|text| format!("{margin}{text}")));
        // A blank line follows `for_each` in any case.
        let is_top = zone.kind == ZoneKind::Member && self.table.body.is_empty();
        for line in lines.into_iter().skip_while(|line| is_top && line.is_empty()) {
            self.text(line + "\n");
        }
    }

    fn argument(&mut self, spots: &[Spot], rows: &[Row], zone: Zone) -> Result<(), Finding> {
        let attributes: Vec<_> = spots.iter().filter_map(|spot| spot.item().as_attribute()).collect();
        let (first, name, present) =
            (spots[0], attributes[0].name.as_str(), spots.iter().map(|spot| spot.row).collect::<Vec<_>>());
        let is_settled = match (zone.kind, name) {
            (ZoneKind::Member, "source" | "version" | "providers") => self.defaults.is_some(),
            (ZoneKind::Member, "provider" | "depends_on")
            | (ZoneKind::Lifecycle, _)
            | (ZoneKind::Provisioner, "when" | "on_failure") => true,
            _ => false,
        };
        let mut holes =
            if is_settled { Vec::new() } else { self.holes(&attributes, &present, spots.len() < rows.len(), zone)? };
        let joined = (zone.kind == ZoneKind::Member && name == "depends_on")
            .then(|| self.joined_depends_on(&attributes, &present, rows.len()))
            .flatten();
        let is_joined = joined.is_some();
        holes.extend(joined.map(|list| Hole { span: attributes[0].value.span, fill: Fill::Key(list) }));

        let mut edits: Vec<(Span, Piece)> = Vec::new();
        let mut moved: Vec<Vec<Span>> = vec![Vec::new(); spots.len()];
        let (first_column, has_holes) = (self.table.columns.len(), !holes.is_empty() && !is_joined);
        for Hole { span, fill } in holes {
            edits.push((
                span,
                match fill {
                    Fill::Key(code) => Piece::Text(code),
                    Fill::Parent(address) => Piece::Parent(address),
                    Fill::Column { name: field, values, entries } => {
                        let mut cells = self.absent_cells(rows, spots, name)?;
                        let entry_comments = entries.map(|entries| entry_remarks(spots, &entries));
                        for (at, (spot, value)) in spots.iter().zip(&values).enumerate() {
                            check_no_suppression(spot.row, value)?;
                            let cell = &mut cells[spot.index];
                            cell.text = spot.row.text()[value.span].to_owned();
                            moved[at].push(value.span);
                            if let Some([above, trailing]) = &entry_comments {
                                (cell.above, cell.trailing) = (above.own_texts(at), trailing.own_texts(at));
                                moved[at]
                                    .extend(above.own(at).iter().chain(&trailing.own(at)).map(|comment| comment.span));
                            }
                        }
                        let mut path = self.path.clone();
                        path.extend((values[0].span != attributes[0].value.span).then(|| (name.to_owned(), 0)));
                        self.add_column(Column { path, name: field, cells })
                    }
                },
            ));
        }
        let has_column = self.table.columns.len() > first_column;
        let shape = &mut self.table.shape;
        shape.arguments += usize::from(!is_settled || name == "provider");
        shape.varying += usize::from(has_column);
        shape.keyed += usize::from(has_holes && !has_column);
        shape.optional += usize::from(has_column && spots.len() < rows.len());
        self.table.varying.extend((has_holes && zone.kind == ZoneKind::Member).then(|| name.to_owned()));

        // The comments inside the value that have not moved with a part of it.
        let inner = spots.iter().zip(&moved).map(|(spot, moved)| {
            let comments = spot
                .row
                .file
                .comments(spot.item().span())
                .filter(|it| !moved.iter().any(|span| span.contains(it.span)));
            (spot.row.key, comments.collect::<Vec<_>>())
        });
        let inner = Remarks::new(inner, rows.len());
        let text = first.row.text();
        let mut added = if is_joined {
            [inner.staying(), inner.attributed()].concat()
        } else {
            self.mark_inner(&first, &inner, &moved[0], &mut edits)
        };
        added.extend(inner.other_suppressions());

        let above = remarks(spots, rows.len(), |spot| comments(&spot.above(zone)));
        let trailing = remarks(spots, rows.len(), Spot::trailing);
        let mut after = trailing.staying();
        added.extend(trailing.other_suppressions());
        if has_column {
            for (at, spot) in spots.iter().enumerate() {
                self.table.columns[first_column].cells[spot.index]
                    .add_comments(above.own_texts(at), trailing.own_texts(at));
            }
        } else {
            added.splice(..0, above.attributed());
            let ends_in_heredoc =
                attributes[0].value.any(&|it| it.span.end == attributes[0].span.end && it.is_heredoc(text));
            match trailing.attributed() {
                only if only.len() == 1 && after.is_empty() && !ends_in_heredoc => after = only,
                several => added.extend(several),
            }
        }
        self.lead(&first, zone, &above, added);
        self.text(self.margin_of(&first.row, attributes[0].span.start));
        self.splice(text, attributes[0].span, edits);
        self.end_line(&first, attributes[0].span.end, &after);
        Ok(())
    }

    /// Ends a line with its comments, as far from the code as the first row had them.
    pub fn end_line(&mut self, first: &Spot, code_end: usize, comments: &[String]) {
        let rest = &first.row.text()[code_end..line_end(first.row.text(), code_end)];
        let gap =
            Some(&rest[..rest.len() - rest.trim_start().len()]).filter(|gap| !gap.is_empty() && gap.len() < rest.len());
        let gap = if comments.is_empty() { "" } else { gap.unwrap_or(" ") };
        self.text(format!("{gap}{}\n", comments.join(" ")));
    }

    fn holes<'r>(
        &self,
        attributes: &[&'r Attribute],
        rows: &[Row<'r>],
        is_optional: bool,
        zone: Zone,
    ) -> Result<Vec<Hole<'r>>, Finding> {
        let (name, values): (_, Vec<_>) = (&attributes[0].name, attributes.iter().map(|it| &it.value).collect());
        let is_static = zone.kind == ZoneKind::Dynamic && name != "for_each";
        let freedom = if is_static { Freedom::Nothing } else { zone.freedom };
        let comparison = Comparison { rows, freedom, may_key_modules: self.may_key_modules };
        let whole = || {
            vec![Hole {
                span: values[0].span,
                fill: Fill::Column { name: name.clone(), values: values.clone(), entries: None },
            }]
        };
        let may_lift = comparison.may_lift(&values);
        let holes = match () {
            () if is_optional => may_lift.then(whole).filter(|_| zone.code != Code::CONDITION_DIFFERS),
            () if self.lifts_all && may_lift => Some(whole()),
            () => comparison.holes(name, &values),
        };
        holes.ok_or_else(|| {
            let differs =
                |&at: &usize| values[at].fingerprint(rows[at].text()) != values[0].fingerprint(rows[0].text());
            let at = (0..rows.len()).find(differs).unwrap_or(0);
            let reason = match zone.code {
                Code::DESTROY_PROVISIONER_DIFFERS => "a destroy-time provisioner cannot use `each.value`",
                Code::PROVISIONER_DIFFERS | Code::CONDITION_DIFFERS => {
                    "only constants and plain references may move from there into `for_each`"
                }
                _ => "inside a `dynamic` block only constants may move into `for_each`",
            };
            rows[at]
                .finding(zone.code, attributes[at].span, format!("`{name}` differs between the blocks, and {reason}"))
                .help("make the values equal, or leave the odd block out")
        })
    }

    /// A cell for each row, filled in for the rows that lack the argument.
    fn absent_cells(&self, rows: &[Row], spots: &[Spot], name: &str) -> Result<Vec<Cell>, Finding> {
        let absent = (0..rows.len()).find(|&index| spots.get(index).is_none_or(|spot| spot.index != index));
        let text = match (self.defaults, absent) {
            (Some(defaults), Some(index)) => defaults.get(name).ok_or_else(|| {
                let message = format!(
                    "{} leaves out `{name}`; `null` is not the same, and its default cannot be read",
                    rows[index].origin.address
                );
                rows[index]
                    .finding(Code::OMITTED_INPUT, rows[index].block.header(), message)
                    .help("set the input on every call, or run `terraform init` first")
            })?,
            _ => "null",
        };
        Ok(vec![Cell { text: text.to_owned(), ..Cell::default() }; rows.len()])
    }

    pub fn add_column(&mut self, column: Column) -> Piece {
        self.table.shape.has_long_values |= column.cells.iter().any(|cell| cell.text.contains('\n'));
        self.table.columns.push(column);
        Piece::Column(self.table.columns.len() - 1)
    }

    /// Heads the first row's own comments with its key and takes out those that moved. Returns the
    /// other rows' comments, which have no place inside the value.
    fn mark_inner(&self, first: &Spot, inner: &Remarks, moved: &[Span], edits: &mut Vec<(Span, Piece)>) -> Vec<String> {
        let (own, text) = (inner.own(0), first.row.text());
        for (at, comment) in own.iter().enumerate() {
            let continues = at > 0 && text[own[at - 1].span.end..comment.span.start].trim().is_empty();
            edits.extend((!continues).then(|| (comment.span, Piece::Text(inner.attribute(*comment)))));
        }
        for comment in first.row.file.comments(first.item().span()).filter(|it| moved.contains(&it.span)) {
            edits.push((
                Span::new(text[..comment.span.start].trim_end().len(), comment.span.end),
                Piece::Text(String::new()),
            ));
        }
        inner.attributed_except(|comment| own.iter().any(|it| it.words() == comment.words()))
    }

    fn splice(&mut self, text: &str, span: Span, mut edits: Vec<(Span, Piece)>) {
        edits.sort_by_key(|(span, _)| *span);
        let mut copied = span.start;
        for (hole, piece) in edits {
            self.text(&text[copied..hole.start.max(copied)]);
            self.table.body.push(piece);
            copied = hole.end;
        }
        self.text(&text[copied..span.end]);
    }

    /// The union of the rows' lists, if they are not all the same.
    fn joined_depends_on(&mut self, attributes: &[&Attribute], rows: &[Row], total: usize) -> Option<String> {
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
            if same.iter().all(|it| *it == same[0]) { same[0].1.clone() } else { same[0].0.clone() }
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

fn block_of(item: &Expr, row: &Row) -> String {
    let written = item.as_string(row.text()).unwrap_or_else(|| written(item, row));
    written
        .strip_suffix(']')
        .and_then(|rest| rest.split_once('['))
        .map_or(written.clone(), |(block, _)| block.to_owned())
}

fn check_no_suppression(row: Row, value: &Expr) -> Result<(), Finding> {
    let Some(comment) = row.file.comments(value.span).find(|it| markers::suppression(*it).is_some()) else {
        return Ok(());
    };
    let message = "this suppression would move with its value, away from where the linter reads it";
    Err(row.finding(Code::SUPPRESSION_DIFFERS, comment.span, message).help("put it above the argument"))
}

pub(super) fn remarks<'r>(
    spots: &[Spot<'r>],
    total: usize,
    read: impl Fn(&Spot<'r>) -> Vec<Comment<'r>>,
) -> Remarks<'r> {
    Remarks::new(spots.iter().map(|spot| (spot.row.key, read(spot))), total)
}

pub(super) fn comments<'r>(lines: &[Line<'r>]) -> Vec<Comment<'r>> {
    lines.iter().filter_map(|line| if let Line::Comment(comment) = line { Some(*comment) } else { None }).collect()
}

/// The comments above an object's entry and those after it, as far as they end their lines.
fn entry_remarks<'r>(spots: &[Spot<'r>], entries: &[(&Expr, usize)]) -> [Remarks<'r>; 2] {
    [true, false].map(|is_above| {
        let rows = spots.iter().zip(entries).map(|(spot, &(object, position))| {
            let (above, trailing) = spot.row.file.entry_comments(object, position);
            let mut comments = if is_above { above } else { trailing };
            comments.retain(|it| line_end(spot.row.text(), it.span.end) == it.span.end);
            (spot.row.key, comments)
        });
        Remarks::new(rows, spots.len())
    })
}

/// The items that become one item of the merged body.
pub(super) struct Slot<'r> {
    /// In row order.
    pub spots: Vec<Spot<'r>>,
    pub is_dynamic: bool,
}

/// The first row's order. What it lacks follows the item that it follows in its own row.
fn in_order(mut slots: Vec<Slot>) -> Vec<Slot> {
    slots.sort_by_key(|slot| (slot.spots[0].index, slot.spots[0].position));
    let mut ordered: Vec<Slot> = Vec::new();
    for slot in slots {
        let first = slot.spots[0];
        let precedes =
            |other: &Slot| other.spots.iter().any(|spot| spot.index == first.index && spot.position < first.position);
        let after =
            if first.index == 0 { ordered.len() } else { ordered.iter().rposition(precedes).map_or(0, |at| at + 1) };
        ordered.insert(after, slot);
    }
    ordered
}
