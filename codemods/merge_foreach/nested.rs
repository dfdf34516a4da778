//! Merges nested blocks: static where all members have them, `dynamic` where their number differs.

use super::collection::{self, Cell, Column, Piece};
use super::member::Row;
use super::slots::{Spot, Zone, ZoneKind, block};
use super::table::{Builder, Table, remarks};
use super::values::Freedom;
use crate::edit::{Code, Finding};
use crate::syntax::{Block, ExprKind, Item};

impl Builder<'_> {
    pub fn static_block(&mut self, spots: &[Spot], rows: &[Row], zone: Zone) -> Result<(), Finding> {
        let (first, inner): (_, Vec<_>) = (&spots[0], spots.iter().map(|spot| spot.row.inside(block(spot))).collect());
        let (text, header) = (first.row.text(), inner[0].block);
        let above = remarks(spots, rows.len(), |spot| spot.comments_above(zone));
        // A comment before the brace counts as one after it.
        let opening = remarks(spots, rows.len(), |spot| opening_comments(spot));
        let trailing = remarks(spots, rows.len(), Spot::trailing);
        let added = [
            above.attributed(),
            opening.attributed(),
            opening.other_suppressions(),
            trailing.attributed(),
            trailing.other_suppressions(),
        ];
        self.lead(first, zone, &above, added.concat());
        let margin = self.margin_of(&first.row, header.span.start);

        // A piece of its own, so that all from here on can be taken back.
        let start = self.table.body.len();
        self.table.body.push(Piece::Text([&margin, &*first.row.file.without_comments(header.header()), " {"].concat()));
        self.end_line(first, header.inside.start, &opening.staying());
        let earlier = first.row.block.body.items[..first.position]
            .iter()
            .filter(|item| item.name() == first.item().name())
            .count();
        let (before, path_name) = (self.table.shape, if header.kind == "content" { "" } else { first.item().name() });
        self.path.push((path_name.to_owned(), earlier));
        self.body(&inner, inner_zone(first, zone))?;
        self.path.pop();
        self.text(&[&margin, "}"]);
        // A block that needs no change keeps its own layout, on one line for instance.
        let is_untouched = (before.varying, before.keyed) == (self.table.shape.varying, self.table.shape.keyed);
        let is_same =
            |row: &Row| row.file.comments_in(row.block.span).is_empty() && row.block.is_same(row.text(), header, text);
        if is_untouched && inner.iter().all(is_same) {
            self.table.body.truncate(start);
            self.text(&[&margin, &text[header.span]]);
        }
        self.end_line(first, header.span.end, &trailing.staying());
        Ok(())
    }

    pub fn dynamic_block(&mut self, spots: &[Spot], rows: &[Row], zone: Zone) -> Result<(), Finding> {
        let (first, inner): (_, Vec<_>) = (&spots[0], spots.iter().map(|spot| spot.row.inside(block(spot))).collect());
        let kind = inner[0].block.kind;
        let is_shadowing = |row: &Row| {
            let mut is_named = false;
            row.block.visit(row.text(), &mut Vec::new(), &mut |place| {
                is_named |= matches!(place.expr.kind, ExprKind::Variable) && row.text()[place.expr.span] == *kind;
                true
            });
            is_named
        };
        let needs_iterator =
            kind == "each" || self.path.iter().any(|(name, _)| name == kind) || inner.iter().any(is_shadowing);
        let iterator = if needs_iterator { format!("{kind}_block") } else { kind.to_string() };
        let is_small = |block: &Block| {
            (1..=3).contains(&block.body.items.len())
                && block.body.items.iter().all(|item| matches!(item, Item::Attribute(_)))
        };
        let lifts_all =
            matches!(inner[..], [only] if is_small(only.block) && only.file.comments_in(only.block.span).is_empty());
        let mut content = Builder {
            table: Table::default(),
            path: Vec::new(),
            depth: self.depth + self.path.len() + 2,
            lifts_all,
            ..*self
        };
        content.body(&inner, Zone { kind: ZoneKind::Other, ..zone })?;
        let fields = collection::field_names(&content.table.columns);

        let above = remarks(spots, rows.len(), |spot| spot.comments_above(zone));
        let beside = remarks(spots, rows.len(), |spot| [opening_comments(spot), spot.trailing()].concat());
        let is_optional = spots.windows(2).all(|pair| pair[0].index != pair[1].index);
        let is_flag = is_optional && fields.is_empty();
        let mut cells = vec![
            Cell {
                text: if is_flag {
                    "false"
                } else if is_optional {
                    "null"
                } else {
                    "[]"
                }
                .to_owned(),
                ..Cell::default()
            };
            rows.len()
        ];
        let elements = (0..spots.len()).map(|at| Cell {
            text: if is_flag {
                "true".to_owned()
            } else {
                collection::object(&content.table.columns, &fields, at, true)
            },
            above: [above.own_texts(at), beside.own_texts(at)].concat(),
            trailing: Vec::new(),
        });
        let elements: Vec<_> = spots.iter().map(|spot| spot.index).zip(elements).collect();
        for own in elements.chunk_by(|left, right| left.0 == right.0) {
            let list = || Cell { text: collection::list(own.iter().map(|(_, cell)| cell)), ..Cell::default() };
            cells[own[0].0] = if is_optional { own[0].1.clone() } else { list() };
        }
        let column = Piece::Column(self.table.columns.len());
        self.table.columns.push(Column { path: self.path.clone(), name: kind.to_string(), cells });

        let (margin, indent) = (self.margin(), self.style.indent);
        self.lead(first, zone, &above, [beside.staying(), beside.other_suppressions()].concat());
        self.text(&[&margin, "dynamic \"", kind, "\" {\n", &margin, indent, "for_each = "]);
        self.table.body.push(column);
        self.text(&[if is_flag {
            " ? [1] : []\n"
        } else if is_optional {
            "[*]\n"
        } else {
            "\n"
        }]);
        if needs_iterator {
            self.text(&[&margin, indent, "iterator = ", &iterator, "\n"]);
        }
        let body = collection::fill(
            &content.table.body,
            |column| format!("{iterator}.value.{}", fields[column]),
            |parent| format!("{parent}[each.key]"),
        );
        let content_block = if body.is_empty() { "content {}".to_owned() } else { format!("content {{\n{body}}}") };
        self.text(&[&self.style.indented(&content_block, self.depth + self.path.len() + 1), "\n", &margin, "}\n"]);
        self.table.shape.has_dynamic_blocks = true;
        self.table.shape.varying += 1;
        Ok(())
    }
}

fn opening_comments<'r>(spot: &Spot<'r>) -> Vec<crate::syntax::Comment<'r>> {
    spot.row.file.opening_comments(block(spot))
}

fn inner_zone(spot: &Spot, outer: Zone) -> Zone {
    let (nested, text) = (block(spot), spot.row.text());
    let limited = |freedom: Freedom, code, kind| Zone { freedom: freedom.min(outer.freedom), code, kind };
    let is_destroy_time = |block: &Block| block.is_destroy_time(text);
    let destroy_time = limited(Freedom::KeyOnly, Code::DESTROY_PROVISIONER_DIFFERS, ZoneKind::Provisioner);
    match (outer.kind, nested.kind) {
        (ZoneKind::Member, "lifecycle") => limited(Freedom::References, Code::CONDITION_DIFFERS, ZoneKind::Lifecycle),
        (ZoneKind::Member, "provisioner") if is_destroy_time(nested) => destroy_time,
        (ZoneKind::Member, "connection") if spot.row.block.body.blocks_of("provisioner").any(is_destroy_time) => {
            destroy_time
        }
        (ZoneKind::Member, "provisioner" | "connection") => {
            limited(Freedom::References, Code::PROVISIONER_DIFFERS, ZoneKind::Provisioner)
        }
        (_, "dynamic") => limited(Freedom::Any, Code::DYNAMIC_BLOCK_DIFFERS, ZoneKind::Dynamic),
        (ZoneKind::Dynamic, _) => {
            let freedom =
                if spot.row.block.iterator(text) == Some("each") { Freedom::Nothing } else { Freedom::Constants };
            limited(freedom, outer.code, ZoneKind::Other)
        }
        _ => Zone { kind: ZoneKind::Other, ..outer },
    }
}
