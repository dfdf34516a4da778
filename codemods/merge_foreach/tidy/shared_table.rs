//! Gives a family one table where several of its blocks would each list the same keys.

use foldhash::HashMap;

use super::super::batch::Batch;
use super::super::collection::{self, Column, Entry};
use super::super::merge::Merge;
use super::super::words;
use super::super::written::OwnTable;
use crate::model::Index;

/// With more fields than this, separate tables are easier to read.
const WIDEST: usize = 7;

pub(in super::super) fn share_table<'a>(index: &Index<'a>, batch: &mut Batch<'a>) {
    let tables =
        batch.merges.iter().enumerate().filter_map(|(at, merge)| Some((at, merge, merge.written.table.as_ref()?)));
    let Some((_, leader, own)) = tables.clone().next() else { return };
    let keys = &leader.result.keys;
    let (mut columns, mut comments, mut sharers) = (Vec::<Column>::new(), vec![Vec::new(); keys.len()], Vec::new());
    for (at, merge, table) in tables {
        let is_leader = sharers.is_empty();
        let fits = columns.len() + table.columns.len() <= WIDEST
            && merge.members[0].file.name == leader.members[0].file.name
            && (is_leader || !reads_objects(index, batch, merge, table));
        let Some(rows) = rows_in_order(&merge.result.keys, keys).filter(|_| fits || is_leader) else { continue };
        comments.iter_mut().zip(&rows).for_each(|(all, &row)| all.extend_from_slice(&table.comments[row]));
        let holder = (!is_leader).then(|| (words::noun(merge.members[0].address.type_name).to_owned(), 0));
        let places = table.columns.iter().map(|column| {
            let cells = rows.iter().map(|&row| column.cells[row].clone()).collect();
            let path = holder.iter().chain(&column.path).cloned().collect();
            add(&mut columns, Column { path, name: column.name.clone(), cells })
        });
        sharers.push((at, places.collect::<Vec<_>>()));
    }
    // One field alone is written as the entry's whole value.
    if sharers.len() < 2 || columns.len() < 2 {
        return;
    }
    let entries =
        keys.iter().zip(comments).enumerate().map(|(row, (key, comments))| Entry { row, key, comments, guard: None });
    let (local, fields) = (own.local.clone(), collection::field_names(&columns));
    let mut text = Some(collection::write(&entries.collect::<Vec<_>>(), &columns, &fields));
    sharers.sort_by_key(|(at, _)| batch.merges[*at].members[0].position);
    for (at, places) in sharers {
        let fields: Vec<_> = places.iter().map(|&place| fields[place].as_str()).collect();
        batch.merges[at].written.share(&local, &fields, text.take());
        batch.rewrite(at);
    }
}

/// For each of the `wanted` keys, its row among a block's `own`. `None` unless they are the same keys.
fn rows_in_order(own: &[String], wanted: &[String]) -> Option<Vec<usize>> {
    let rows: HashMap<_, _> = own.iter().zip(0..).collect();
    (own.len() == wanted.len()).then(|| wanted.iter().map(|key| rows.get(key).copied()).collect())?
}

/// Gives the column's place, which is that of an earlier one with the same values.
fn add(columns: &mut Vec<Column>, new: Column) -> usize {
    let has_comments = new.cells.iter().any(|cell| !cell.above.is_empty() || !cell.trailing.is_empty());
    let is_same = |old: &Column| old.cells.iter().zip(&new.cells).all(|(ours, theirs)| ours.text == theirs.text);
    columns.iter().position(is_same).filter(|_| !has_comments).unwrap_or_else(|| {
        columns.push(new);
        columns.len() - 1
    })
}

/// Whether the table reads a resource, a data source or a call, which the parent would come to wait for.
fn reads_objects<'a>(index: &Index<'a>, batch: &Batch<'a>, merge: &Merge<'a>, table: &OwnTable) -> bool {
    let values = String::from_iter(table.columns.iter().flat_map(|column| &column.cells).map(|cell| &*cell.text));
    let read =
        merge.members.iter().flat_map(|block| index.references_from(block.address)).map(|reference| reference.target);
    let read: foldhash::HashSet<_> = read.collect();
    let listed = read.into_iter().filter(|target| values.contains(&target.to_string()));
    batch.merges.iter().any(|parent| values.contains(&parent.result.address))
        || index.graph.upstream(listed, |_| false).any(|address| address.kind.is_repeatable())
}
