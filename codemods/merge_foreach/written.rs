//! The text of the merged block, and of the local above it.

use super::collection::{self, Column, Entry, Piece};
use super::comments::Remarks;
use super::draft::Group;
use super::member::Row;
use super::surround::Placement;
use crate::edit::layout::{Style, aligned};
use crate::edit::{self, markers};
use crate::model::Kind;
use crate::syntax::Comment;
use crate::text::line_breaks;

/// A longer collection goes into a local, so that the body stays in sight of its header.
const INLINE_LINES: usize = 20;

pub(super) struct Written<'a> {
    /// The name of the local that holds the collection.
    pub local: Option<String>,
    collection: String,
    heading: String,
    suppressions: String,
    /// The block, before and after its `for_each`.
    halves: [String; 2],
    style: Style<'a>,
    first_member: &'a str,
    pub table: Option<OwnTable>,
}

/// What it takes to write the block again, for a table that a whole family reads.
pub(super) struct OwnTable {
    pub columns: Vec<Column>,
    /// Those of each row as a whole.
    pub comments: Vec<Vec<String>>,
    /// A free name for its local.
    pub local: String,
    body: Vec<Piece>,
    /// The closing brace and what follows it.
    end: String,
}

impl<'a> Written<'a> {
    /// `local` is the name for one, should it help.
    pub fn new(group: &Group<'_, 'a>, style: Style<'a>, local: Option<String>, placement: &Placement) -> Self {
        let (table, members, rows) = (&group.table, group.members, &group.rows);
        let first = &members[0].declaration;
        let opening = remarks(rows, |row| row.file.opening_comments(row.block));
        let head = remarks(rows, head_comments);
        let instances = members.iter().zip(&placement.own).flat_map(|(member, own)| {
            member.instances.iter().enumerate().map(move |(at, instance)| {
                ([if at == 0 { own.as_slice() } else { &[] }, &instance.comments].concat(), member.guard())
            })
        });
        let entries = instances.zip(group.keys).enumerate().map(|(row, ((comments, guard), key))| Entry {
            row,
            key,
            comments: [comments, opening.own_texts(row)].concat(),
            guard,
        });
        let entries: Vec<_> = entries.collect();

        // All that is inside a module call would come before a block that iterates over it.
        let is_bare = table.columns.is_empty() && entries.iter().all(|entry| entry.comments.is_empty());
        let chain = group.parents.first().filter(|parent| {
            is_bare
                && parent.kind() != Some(Kind::Module)
                && parent.guards.len() <= 1
                && parent.guards == group.guards()
        });
        let write = if group.is_tidy { collection::wrapped } else { collection::write };
        let fields = collection::field_names(&table.columns);
        let collection =
            chain.map_or_else(|| write(&entries, &table.columns, &fields), |parent| parent.address.clone());
        let column =
            |at: usize| if fields.len() == 1 { "each.value".to_owned() } else { ["each.value.", &fields[at]].concat() };
        let parent = |address: &str| match chain {
            Some(parent) if parent.address == address && group.parents.len() == 1 => "each.value".to_owned(),
            _ => format!("{address}[each.key]"),
        };
        let body = collection::fill(&table.body, column, parent);
        let (source, body) = split_source(first.address.kind, &body);
        let lines = |comments: &[String], margin: &str| {
            comments.iter().map(|comment| format!("{margin}{comment}\n")).collect::<String>()
        };
        let beside = |comments: &[String]| comments.iter().map(|comment| format!(" {comment}")).collect::<String>();
        let top = format!(
            "{} {{{}\n{}{source}",
            edit::header_named(first, &group.name),
            beside(&opening.staying()),
            lines(&[opening.other_suppressions(), head.staying(), head.other_suppressions()].concat(), style.indent),
        );
        let end = format!("}}{}", beside(&placement.trailing));
        let bottom = [if body.is_empty() { "" } else { "\n" }, body, &end].concat();
        let may_share = group.is_tidy && first.address.kind == Kind::Resource && !table.columns.is_empty();
        let own_table = |local: &String| OwnTable {
            columns: table.columns.clone(),
            comments: entries.iter().map(|entry| entry.comments.clone()).collect(),
            local: local.clone(),
            body: table.body.clone(),
            end,
        };
        Written {
            table: local.as_ref().filter(|_| may_share && group.guards().is_empty()).map(own_table),
            local: local.filter(|_| line_breaks(&collection) + 1 > INLINE_LINES),
            collection,
            heading: lines(&placement.heading, ""),
            suppressions: lines(&placement.suppressions, ""),
            halves: [top, bottom],
            style,
            first_member: &first.file.text()[first.block.span],
        }
    }

    /// Reads the `fields` of the table in `local`. The block that has its `text` declares it.
    pub fn share(&mut self, local: &str, fields: &[&str], text: Option<String>) {
        let Some(OwnTable { body, end, .. }) = self.table.take() else { return };
        let body =
            collection::fill(&body, |at| format!("each.value.{}", fields[at]), |parent| format!("{parent}[each.key]"));
        self.halves[1] = format!("\n{body}{end}");
        self.local = text.is_some().then(|| local.to_owned());
        self.collection = text.unwrap_or_else(|| format!("local.{local}"));
    }

    pub fn lines(&self) -> usize {
        let [top, bottom] = &self.halves;
        let parts = [&self.heading, &self.suppressions, top, &self.collection, bottom];
        // The last line and that of `for_each`, and those that a local adds around the collection.
        parts.into_iter().map(|part| line_breaks(part)).sum::<usize>() + 2 + if self.local.is_some() { 4 } else { 0 }
    }

    pub fn text(&self) -> String {
        let style = &self.style;
        let argument = |name: &str, value: &str| aligned(&style.indented(&format!("{name} = {value}\n"), 1));
        let (locals, for_each) = match &self.local {
            Some(name) => (
                format!("locals {{\n{}}}\n\n", argument(name, &self.collection)),
                argument("for_each", &format!("local.{name}")),
            ),
            None => (String::new(), argument("for_each", &self.collection)),
        };
        let [top, bottom] = &self.halves;
        let block = style.as_tidy_as(self.first_member, &[top, &for_each, bottom].map(String::as_str).concat());
        style.end_lines(&format!("{}{locals}{}{block}", self.heading, self.suppressions))
    }
}

/// A module call keeps its `source` and `version` on top, so `for_each` goes below them.
fn split_source(kind: Kind, body: &str) -> (String, &str) {
    let is_source = |line: &&str| {
        let Some((name, value)) = line.split_once('=') else { return false };
        ["source", "version"].contains(&name.trim()) && value.trim_start().starts_with('"') && !value.contains("/*")
    };
    let lines = body.split_inclusive('\n').take_while(|line| kind == Kind::Module && is_source(line));
    match body.split_at(lines.map(str::len).sum()) {
        ("", _) => (String::new(), body),
        (source, rest) => (format!("{source}\n"), rest.trim_start_matches('\n')),
    }
}

fn remarks<'r>(rows: &[Row<'r>], read: impl Fn(&Row<'r>) -> Vec<Comment<'r>>) -> Remarks<'r> {
    Remarks::new(rows.iter().map(|row| (row.key, if row.has_comments { read(row) } else { Vec::new() })), rows.len())
}

fn head_comments<'r>(row: &Row<'r>) -> Vec<Comment<'r>> {
    row.file.gap_inside(row.block, 0).comments().filter(|comment| markers::covers_resource(*comment)).collect()
}
