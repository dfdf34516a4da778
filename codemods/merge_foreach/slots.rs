//! Which items of the members become one item of the merged body.

use super::member::Row;
use super::values::Freedom;
use crate::edit::{Code, Finding, markers};
use crate::syntax::{Block, Comment, Item, Line, Lines};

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
    pub fn item(&self) -> &'r Item<'r> {
        &self.row.block.body.items[self.position]
    }

    pub fn above(&self, zone: Zone) -> Lines<'r> {
        let mut lines = self.row.file.gap_inside(self.row.block, self.position).lines;
        // A suppression of the whole resource stays on the body's first lines, above `for_each`.
        if zone.kind == ZoneKind::Member && self.position == 0 {
            lines.retain(|line| !matches!(line, Line::Comment(comment) if markers::covers_resource(*comment)));
        }
        lines
    }

    pub fn comments_above(&self, zone: Zone) -> Vec<Comment<'r>> {
        if self.row.has_comments { self.above(zone).iter().filter_map(Line::as_comment).collect() } else { Vec::new() }
    }

    pub fn trailing(&self) -> Vec<Comment<'r>> {
        if !self.row.has_comments {
            return Vec::new();
        }
        self.row.file.gap_inside(self.row.block, self.position + 1).trailing
    }
}

/// The items that become one item of the merged body.
pub(super) struct Slot<'r> {
    /// In row order.
    pub spots: Vec<Spot<'r>>,
    pub is_dynamic: bool,
}

/// Splits the items of one name, from all rows, into those that become one item each.
pub(super) fn add_namesakes<'r>(
    slots: &mut Vec<Slot<'r>>,
    spots: Vec<Spot<'r>>,
    total: usize,
    zone: Zone,
) -> Result<(), Finding> {
    let name = spots[0].item().name();
    let decline = |spot: &Spot, code, reason: &str| {
        let span = spot.item().as_block().map_or(spot.item().span(), Block::header);
        Err(spot
            .row
            .finding(code, span, format!("`{name}` {reason}"))
            .help("write it the same way in all the blocks, or leave this one out"))
    };
    let is_block = |spot: &Spot| spot.item().as_block().is_some();
    if let Some(odd) = spots.iter().find(|spot| is_block(spot) != is_block(&spots[0])) {
        return decline(odd, Code::NESTED_BLOCK_DIFFERS, "is an argument in one block and a nested block in another");
    }
    // A `lifecycle` that only some have holds nothing but defaults.
    if !is_block(&spots[0]) || (zone.kind == ZoneKind::Member && name == "lifecycle") {
        slots.push(Slot { spots, is_dynamic: false });
        return Ok(());
    }
    let by_row: Vec<_> = spots.chunk_by(|left, right| left.index == right.index).collect();
    let all_have = |at: usize, are_alike: &dyn Fn(&Spot, &Spot) -> bool| {
        by_row.len() == total
            && by_row.iter().all(|row| row.get(at).is_some_and(|spot| are_alike(spot, &by_row[0][at])))
    };
    let is_regular = by_row.iter().all(|row| row.len() == by_row[0].len())
        && (0..by_row[0].len()).all(|at| all_have(at, &|spot, first| block(spot).has_title_of(block(first))));
    let fewest = by_row.iter().map(|row| row.len()).min().unwrap_or(0);
    let fixed = if is_regular {
        fewest
    } else {
        (0..fewest)
            .take_while(|&at| {
                all_have(at, &|spot, first| block(spot).is_same(spot.row.text(), block(first), first.row.text()))
            })
            .count()
    };
    slots.extend((0..fixed).map(|at| Slot { spots: by_row.iter().map(|row| row[at]).collect(), is_dynamic: false }));
    let rest: Vec<_> = by_row.iter().flat_map(|row| &row[fixed..]).copied().collect();
    if let Some(odd) = rest.iter().find(|spot| block(spot).kind == "dynamic") {
        return decline(
            odd,
            Code::DYNAMIC_BLOCK_DIFFERS,
            "is a `dynamic` block here, and is not the same one in every block",
        );
    }
    if let Some(odd) = rest.iter().find(|spot| {
        !block(spot).labels.is_empty() || zone.freedom <= Freedom::KeyOnly || zone.kind == ZoneKind::Dynamic
    }) {
        return decline(odd, zone.code, "is not in every block, and cannot become a `dynamic` block here");
    }
    slots.extend((!rest.is_empty()).then_some(Slot { spots: rest, is_dynamic: true }));
    Ok(())
}

/// The first row's order. What it lacks follows the item that it follows in its own row.
pub(super) fn in_order(mut slots: Vec<Slot>) -> Vec<Slot> {
    slots.sort_by_key(|slot| (slot.spots[0].index, slot.spots[0].position));
    let mut ordered = Vec::<Slot>::with_capacity(slots.len());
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

pub(super) fn block<'r>(spot: &Spot<'r>) -> &'r Block<'r> {
    spot.item().as_block().expect("the slot holds blocks")
}
