//! Merges one argument: its value, the columns that it needs, and its comments.

use smallvec::{SmallVec, smallvec};

use super::collection::{Cell, Column, Piece};
use super::comments::Remarks;
use super::member::Row;
use super::slots::{Spot, Zone, ZoneKind};
use super::table::{Builder, remarks};
use super::values::{Comparison, Fill, Freedom, Hole};
use crate::edit::{Code, Finding, markers};
use crate::syntax::{Attribute, Expr};
use crate::text::{Span, line_end};

/// One for each row, of which most groups have few.
type Few<T> = SmallVec<[T; 4]>;

impl Builder<'_> {
    pub fn argument(&mut self, spots: &[Spot], rows: &[Row], zone: Zone) -> Result<(), Finding> {
        let (first, name) = (spots[0], spots[0].item().name());
        let is_settled = match (zone.kind, name) {
            (ZoneKind::Member, "source" | "version" | "providers") => self.defaults.is_some(),
            (ZoneKind::Member, "provider" | "depends_on")
            | (ZoneKind::Lifecycle, _)
            | (ZoneKind::Provisioner, "when" | "on_failure") => true,
            _ => false,
        };
        self.table.shape.arguments += usize::from(!is_settled || name == "provider");
        if spots.len() == rows.len() && !self.lifts_all && name != "depends_on" && are_bare_copies(spots) {
            let span = first.item().span();
            self.lead(&first, zone, &Remarks::default(), Vec::new());
            self.text(&[&self.margin_of(&first.row, span.start), &first.row.text()[span], "\n"]);
            return Ok(());
        }
        let attributes: Few<_> = spots.iter().filter_map(|spot| spot.item().as_attribute()).collect();
        let present: Few<_> = spots.iter().map(|spot| spot.row).collect();
        let mut holes =
            if is_settled { Vec::new() } else { self.holes(&attributes, &present, spots.len() < rows.len(), zone)? };
        let joined = (zone.kind == ZoneKind::Member && name == "depends_on")
            .then(|| self.joined_depends_on(&attributes, &present, rows.len()))
            .flatten();
        let is_joined = joined.is_some();
        holes.extend(joined.map(|list| Hole { span: attributes[0].value.span, fill: Fill::Key(list) }));

        let mut edits: Vec<(Span, Piece)> = Vec::new();
        // For each row with comments, the stretches that go into the collection.
        let mut moved: Few<Vec<Span>> = smallvec![Vec::new(); spots.len()];
        let (mut first_column, has_holes) = (None, !holes.is_empty() && !is_joined);
        for Hole { span, fill } in holes {
            let (field, values, entries, quote) = match fill {
                Fill::Key(code) => {
                    edits.push((span, Piece::Text(code)));
                    continue;
                }
                Fill::Parent(address) => {
                    edits.push((span, Piece::Parent(address)));
                    continue;
                }
                Fill::Column { name, values, entries } => (name, values, entries, ""),
                Fill::Words { name, values } => {
                    let braces = [(span.start, "${"), (span.end, "}")];
                    edits.extend(braces.map(|(at, brace)| (Span::empty(at), Piece::Text(brace.to_owned()))));
                    (name, values, None, "\"")
                }
            };
            let mut cells = self.absent_cells(rows, spots, name)?;
            let entry_comments = entries.map(|entries| entry_remarks(spots, &entries));
            for (at, (spot, &value)) in spots.iter().zip(&values).enumerate() {
                check_no_suppression(spot.row, value)?;
                let cell = &mut cells[spot.index];
                cell.text = [quote, &spot.row.text()[value], quote].concat();
                moved[at].extend(spot.row.has_comments.then_some(value));
                if let Some([above, trailing]) = &entry_comments {
                    (cell.above, cell.trailing) = (above.own_texts(at), trailing.own_texts(at));
                    moved[at].extend(above.own(at).iter().chain(&trailing.own(at)).map(|comment| comment.span));
                }
            }
            let mut path = self.path.clone();
            let says_name = field.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('_'));
            path.extend((span != attributes[0].value.span && !says_name).then(|| (name.to_owned(), 0)));
            let position = self.table.share_column(Column { path, name: field, cells });
            first_column.get_or_insert(position);
            edits.push((span, Piece::Column(position)));
        }
        let has_column = first_column.is_some();
        let shape = &mut self.table.shape;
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
                .filter(|comment| !moved.iter().any(|span| span.contains(comment.span)));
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

        let above = remarks(spots, rows.len(), |spot| spot.comments_above(zone));
        let trailing = remarks(spots, rows.len(), Spot::trailing);
        let mut after = trailing.staying();
        added.extend(trailing.other_suppressions());
        if let Some(first_column) = first_column {
            for (at, spot) in spots.iter().enumerate().filter(|(_, spot)| spot.row.has_comments) {
                self.table.columns[first_column].cells[spot.index]
                    .add_comments(above.own_texts(at), trailing.own_texts(at));
            }
        } else {
            added.splice(..0, above.attributed());
            let ends_in_heredoc =
                attributes[0].value.any(&|expr| expr.span.end == attributes[0].span.end && expr.is_heredoc(text));
            match trailing.attributed() {
                only if only.len() == 1 && after.is_empty() && !ends_in_heredoc => after = only,
                several => added.extend(several),
            }
        }
        self.lead(&first, zone, &above, added);
        self.text(&[&self.margin_of(&first.row, attributes[0].span.start)]);
        self.splice(text, attributes[0].span, edits);
        self.end_line(&first, attributes[0].span.end, &after);
        Ok(())
    }

    fn holes<'r>(
        &self,
        attributes: &[&'r Attribute<'r>],
        rows: &[Row<'r>],
        is_optional: bool,
        zone: Zone,
    ) -> Result<Vec<Hole<'r>>, Finding> {
        let (name, values): (_, Few<_>) =
            (attributes[0].name, attributes.iter().map(|argument| &argument.value).collect());
        let is_static = zone.kind == ZoneKind::Dynamic && name != "for_each";
        let freedom = if is_static { Freedom::Nothing } else { zone.freedom };
        let comparison = Comparison { rows, freedom, may_key_modules: self.may_key_modules };
        let whole = || {
            vec![Hole {
                span: values[0].span,
                fill: Fill::Column {
                    name: name.to_string(),
                    values: values.iter().map(|value| value.span).collect(),
                    entries: None,
                },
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
            (None, Some(_)) => "null",
            (_, None) => "",
        };
        Ok(vec![Cell { text: text.to_owned(), ..Cell::default() }; rows.len()])
    }

    /// Heads the first row's own comments with its key and takes out those that moved. Returns the
    /// other rows' comments, which have no place inside the value.
    fn mark_inner(&self, first: &Spot, inner: &Remarks, moved: &[Span], edits: &mut Vec<(Span, Piece)>) -> Vec<String> {
        let (own, text) = (inner.own(0), first.row.text());
        for (at, comment) in own.iter().enumerate() {
            let continues = at > 0 && text[own[at - 1].span.end..comment.span.start].trim().is_empty();
            edits.extend((!continues).then(|| (comment.span, Piece::Text(inner.attribute(*comment)))));
        }
        for comment in first.row.file.comments(first.item().span()).filter(|comment| moved.contains(&comment.span)) {
            edits.push((
                Span::new(text[..comment.span.start].trim_end().len(), comment.span.end),
                Piece::Text(String::new()),
            ));
        }
        inner.attributed_except(|comment| own.iter().any(|other| other.words() == comment.words()))
    }

    fn splice(&mut self, text: &str, span: Span, mut edits: Vec<(Span, Piece)>) {
        edits.sort_by_key(|(span, _)| *span);
        let mut copied = span.start;
        for (hole, piece) in edits {
            self.text(&[&text[copied..hole.start.max(copied)]]);
            self.table.body.push(piece);
            copied = hole.end;
        }
        self.text(&[&text[copied..span.end]]);
    }
}

/// Whether the rows write one value alike and have no comment to place, as with most arguments.
fn are_bare_copies<'r>(spots: &[Spot<'r>]) -> bool {
    let written = |spot: &Spot<'r>| spot.item().as_attribute().map(|argument| &spot.row.text()[argument.value.span]);
    spots.iter().all(|spot| !spot.row.has_comments && written(spot) == written(&spots[0]))
}

fn check_no_suppression(row: Row, value: Span) -> Result<(), Finding> {
    let Some(comment) = row.file.comments(value).find(|comment| markers::is_suppression(*comment)) else {
        return Ok(());
    };
    let message = "this suppression would move with its value, away from where the linter reads it";
    Err(row.finding(Code::SUPPRESSION_DIFFERS, comment.span, message).help("put it above the argument"))
}

/// The comments above an object's entry and those after it, as far as they end their lines.
fn entry_remarks<'r>(spots: &[Spot<'r>], entries: &[(&Expr, usize)]) -> [Remarks<'r>; 2] {
    [true, false].map(|is_above| {
        let rows = spots.iter().zip(entries).map(|(spot, &(object, position))| {
            let (above, trailing) = spot.row.file.entry_comments(object, position);
            let mut comments = if is_above { above } else { trailing };
            comments.retain(|comment| line_end(spot.row.text(), comment.span.end) == comment.span.end);
            (spot.row.key, comments)
        });
        Remarks::new(rows, spots.len())
    })
}
