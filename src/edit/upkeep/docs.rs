//! The tables that terraform-docs writes between its markers.

use std::collections::BTreeSet;

use super::readdressing::Readdressing;
use crate::model::{Address, Declaration, Index, Target};
use crate::text::{Edit, Span, line_ending};
use crate::workspace::is_local_source;

const OPENERS: [&str; 2] = ["<!-- BEGIN_TF_DOCS -->", "<!-- BEGINNING OF PRE-COMMIT-"];
const CLOSERS: [&str; 2] = ["<!-- END_TF_DOCS -->", "<!-- END OF PRE-COMMIT-"];

/// Each table's heading, and what its rows' names lack to be addresses.
const TABLES: [(&str, &str); 4] =
    [("Resources", ""), ("Modules", "module."), ("Inputs", "var."), ("Outputs", "output.")];

#[derive(Clone)]
struct Row {
    address: String,
    /// With its line ending.
    text: String,
}

pub(super) fn has_tables(text: &[u8]) -> bool {
    OPENERS.iter().any(|opener| memchr::memmem::find(text, opener.as_bytes()).is_some())
}

pub(super) fn edits(text: &str, index: &Index, change: &Readdressing) -> Vec<Edit> {
    let (mut edits, mut rows, mut span) = (Vec::new(), Vec::new(), Span::default());
    let (mut is_inside, mut table, mut lines_of_table) = (false, None, 0);
    let (mut heading, mut top) = ("", 0);
    let ending = line_ending(text);
    let calls = change.new_calls.iter().filter_map(|call| call_row(call, ending));
    for line in text.split_inclusive('\n') {
        let has_comment = line.contains("<!--");
        let says = |markers: [&str; 2]| has_comment && markers.iter().any(|marker| line.contains(marker));
        is_inside = says(OPENERS) || (is_inside && !says(CLOSERS));
        if line.starts_with('#') {
            table = TABLES.into_iter().find(|(heading, _)| line.trim_matches(['#', ' ', '\r', '\n']) == *heading);
        }
        lines_of_table = if is_inside && line.starts_with('|') { lines_of_table + 1 } else { 0 };
        if let Some((_, prefix)) = table.filter(|_| lines_of_table > 2) {
            rows.push(Row { address: address_in(line, prefix), text: line.to_owned() });
            (span.end, heading) = (span.end + line.len(), table.map_or("", |(heading, _)| heading));
            continue;
        }
        if !rows.is_empty() {
            let added = calls.clone().filter(|_| heading == "Modules");
            edits.extend(match updated(std::mem::take(&mut rows), added, index, change) {
                new if new.is_empty() => {
                    Some(Edit::new(Span::new(top, span.end), format!("No {}.{ending}", heading.to_lowercase())))
                }
                new => (new != text[span]).then(|| Edit::new(span, new)),
            });
        }
        if is_inside && line.trim_end() == "No modules." && calls.clone().next().is_some() {
            let head = format!("| Name | Source | Version |{ending}|------|--------|---------|{ending}");
            let place = Span::new(span.end, span.end + line.len());
            edits.push(Edit::new(place, head + &updated(Vec::new(), calls.clone(), index, change)));
        }
        top = if lines_of_table == 1 { span.end } else { top };
        span = Span::empty(span.end + line.len());
    }
    edits
}

/// Only for a local module with a plain path, which Markdown takes as it is.
fn call_row(call: &Declaration, ending: &str) -> Option<Row> {
    let is_plain = |source: &String| source.chars().all(|c| c.is_alphanumeric() || "./_-".contains(c));
    let source = call.source().filter(|source| is_local_source(source) && is_plain(source))?;
    let (name, escaped) = (call.address.name, call.address.name.replace('_', "\\_"));
    let text = format!("| <a name=\"module_{name}\"></a> [{escaped}](#module\\_{escaped}) | {source} | n/a |{ending}");
    Some(Row { address: call.address.to_string(), text })
}

/// The first cell is a name, a link, or an anchor and a link.
fn address_in(row: &str, prefix: &str) -> String {
    let cell = row.split('|').nth(1).unwrap_or_default();
    let name = cell.split_once('[').and_then(|(_, link)| link.split_once(']')).map_or(cell, |(name, _)| name);
    let prefix = if prefix.is_empty() && row.contains("| data source |") { "data." } else { prefix };
    format!("{prefix}{}", name.trim().replace('\\', ""))
}

fn updated(mut rows: Vec<Row>, added: impl Iterator<Item = Row>, index: &Index, change: &Readdressing) -> String {
    let order = |row: &Row| (row.address.starts_with("data."), row.address.clone());
    let was_sorted = rows.is_sorted_by_key(order);
    let block = |address: &str| Target::split_at_key(address).0.to_owned();
    let mut listed: BTreeSet<_> = rows.iter().map(|row| row.address.clone()).collect();
    let mut passing = BTreeSet::new();
    for (from, to) in change.moves.iter().map(|moved| (block(&moved.from), block(&moved.to))) {
        let Some((old, new)) = Address::parse(&from)
            .zip(Address::parse(&to))
            .filter(|(old, new)| Address { name: old.name, ..*new } == *old)
        else {
            continue;
        };
        if listed.contains(&from)
            && listed.insert(to.clone())
            && let Some(at) = rows.iter().position(|row| row.address == from)
        {
            rows.insert(at, Row { text: renamed(&rows[at].text, old, new), address: to.clone() });
            passing.extend(index.declarations.iter().all(|declared| declared.address != new).then_some(to));
        }
    }
    rows.retain(|row| !change.gone.contains(&row.address) && !passing.contains(&row.address));
    rows.extend(added.filter(|row| !listed.contains(&row.address)));
    if was_sorted {
        rows.sort_by_key(order);
    }
    rows.into_iter().map(|row| row.text).collect()
}

/// The name stands at the end of each spelling in the first cell, with `_` escaped in some.
fn renamed(row: &str, old: Address, new: Address) -> String {
    let end = row[1..].find('|').map_or(row.len(), |at| at + 2);
    let (mut cell, escaped) = (row[..end].to_owned(), |name: &str| name.replace('_', "\\_"));
    let is_link_to_anchor = cell.contains("](#");
    for (before, after) in [(".", "]"), (".", " |"), ("_", "\">"), ("[", "]"), ("_", ")"), ("| ", " |")] {
        let spell = |name: &str| {
            let is_escaped = before != "." && after != "\">";
            format!("{before}{}{after}", if is_escaped { escaped(name) } else { name.to_owned() })
        };
        // A resource's link leads to the page of its type, which stays.
        if after != ")" || is_link_to_anchor {
            cell = cell.replacen(&spell(old.name), &spell(new.name), 1);
        }
    }
    cell + &row[end..]
}
