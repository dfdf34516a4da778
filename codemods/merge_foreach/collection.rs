//! Writes the value of `for_each`. Nothing here is indented: the caller lays the text out.

use std::borrow::Cow;

use foldhash::HashSet;

use super::siblings::grouped;
use crate::edit::{is_bare_key, object_key};
use crate::model::Guard;
use crate::syntax::quote;

#[derive(Clone)]
pub(super) struct Column {
    /// The blocks and arguments around the value, each with its place among those of its type.
    pub path: Vec<(String, usize)>,
    pub name: String,
    /// One for each row.
    pub cells: Vec<Cell>,
}

impl Column {
    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.text.as_str())
    }
}

#[derive(Clone, Default)]
pub(super) struct Cell {
    pub text: String,
    pub above: Vec<String>,
    pub trailing: Vec<String>,
}

impl Cell {
    pub fn add_comments(&mut self, above: Vec<String>, trailing: Vec<String>) {
        self.above.splice(..0, above);
        // A second comment on one line would become part of the first.
        if self.trailing.is_empty() || self.trailing == trailing {
            self.trailing = trailing
        } else {
            self.above.extend(trailing)
        }
    }

    fn write(&self, out: &mut String, before: &[&str], after: &str) {
        out.extend(self.above.iter().flat_map(|comment| [comment, "\n"]));
        out.extend(before.iter().copied().chain([&self.text, after]).filter(|part| !part.is_empty()));
        out.extend(self.trailing.iter().flat_map(|comment| [" ", comment]));
        out.push('\n');
    }

    /// Whether it can share its line with others.
    fn is_plain(&self) -> bool {
        self.above.is_empty() && self.trailing.is_empty() && !self.text.contains('\n')
    }
}

/// A list of keys stays on one line up to this many characters.
const LINE: usize = 72;
/// Under `--tidy`, the whole line around such a list has no more than this.
const WIDEST_LINE: usize = 100;
/// Each entry's fields share a line if none of these lines is longer.
const ROW: usize = 104;

/// One instance of the merged block.
pub(super) struct Entry<'e> {
    pub row: usize,
    pub key: &'e str,
    /// Those of the instance as a whole.
    pub comments: Vec<String>,
    pub guard: Option<Guard<'e>>,
}

/// As [`write`], with one key a line if the line of `for_each` would be too long.
pub(super) fn wrapped(entries: &[Entry], columns: &[Column], fields: &[String]) -> String {
    let usual = write(entries, columns, fields);
    let fits = usual.lines().all(|line| "  for_each = ".len() + line.chars().count() <= WIDEST_LINE);
    if fits { usual } else { write_within(entries, columns, fields, 0) }
}

/// `fields` are the [`field_names`] of the columns.
pub(super) fn write(entries: &[Entry], columns: &[Column], fields: &[String]) -> String {
    write_within(entries, columns, fields, LINE)
}

/// Entries under different conditions make a part each. `room` is for a set's keys on one line.
fn write_within(entries: &[Entry], columns: &[Column], fields: &[String], room: usize) -> String {
    let parts = grouped(entries, |entry| entry.guard.map(|guard| guard.fingerprint()));
    let joined = |function: &str, mut parts: Vec<String>| match parts.len() {
        1 => parts.remove(0),
        _ => format!("{function}(\n{},\n)", parts.join(",\n")),
    };
    if columns.is_empty() {
        let keys = |part: &Vec<&Entry>| {
            let keys = key_list(part, true, if part.len() > 1 { room } else { LINE });
            part[0].guard.map_or(keys.clone(), |guard| format!("{} ? {keys} : []", guard.code()))
        };
        return format!("toset({})", joined("concat", parts.iter().map(keys).collect()));
    }
    let values = values(entries, columns, fields);
    joined("merge", parts.iter().map(|part| map(part, &values)).collect())
}

/// What each row's key leads to.
fn values<'c>(entries: &[Entry], columns: &'c [Column], fields: &[String]) -> Cow<'c, [Cell]> {
    if let [only] = columns {
        return Cow::from(&only.cells);
    }
    let one_line = |entry: &Entry| {
        let cells = columns.iter().map(|column| &column.cells[entry.row]);
        let mut line = String::with_capacity(ROW);
        for (cell, field) in cells.zip(fields) {
            cell.is_plain().then_some(())?;
            line.extend([if line.is_empty() { "{ " } else { ", " }, field, " = ", &cell.text]);
        }
        Some(line + " }")
    };
    let widest_key = entries.iter().map(|entry| entry.key.len()).max().unwrap_or(0);
    let lines = entries.iter().map(|entry| one_line(entry).filter(|line| widest_key + line.len() <= ROW));
    let texts = lines
        .collect::<Option<Vec<_>>>()
        .unwrap_or_else(|| entries.iter().map(|entry| object(columns, fields, entry.row, false)).collect());
    texts.into_iter().map(|text| Cell { text, ..Cell::default() }).collect()
}

fn map(entries: &[&Entry], values: &[Cell]) -> String {
    let cells = entries.iter().map(|entry| {
        let Cell { text, above, trailing } = &values[entry.row];
        let text = [&object_key(entry.key), " = ", text].concat();
        Cell { text, above: [&entry.comments[..], above].concat(), trailing: trailing.clone() }
    });
    let cells: Vec<_> = cells.collect();
    let map = match &cells[..] {
        [one, other] if one.is_plain() && other.is_plain() && one.text.len() + other.text.len() <= LINE / 2 => {
            format!("{{ {}, {} }}", one.text, other.text)
        }
        _ => bracketed(['{', '}'], |out| cells.iter().for_each(|cell| cell.write(out, &[], ""))),
    };
    let Some(guard) = entries[0].guard else { return map };
    // A conditional would convert the entries to one type, and a plain filter would evaluate them
    // even while the condition is false.
    let (keys, clause) = (key_list(entries, false, LINE), guard.clause());
    match entries {
        [only] if cells[0].is_plain() && !values[only.row].text.contains("key") => {
            format!("{{ for key in {keys} : key => {} {clause} }}", values[only.row].text)
        }
        _ => format!("{{\nfor key in {keys} : key => {map}[key] {clause}\n}}"),
    }
}

fn key_list(entries: &[&Entry], has_comments: bool, room: usize) -> String {
    let above = |entry: &Entry| if has_comments { entry.comments.clone() } else { Vec::new() };
    let cells: Vec<_> = entries
        .iter()
        .map(|entry| Cell { text: quote(entry.key), above: above(entry), trailing: Vec::new() })
        .collect();
    let line = format!("[{}]", cells.iter().map(|cell| cell.text.as_str()).collect::<Vec<_>>().join(", "));
    if line.len() <= room && cells.iter().all(Cell::is_plain) { line } else { list(cells.iter()) }
}

pub(super) fn list<'c>(cells: impl Iterator<Item = &'c Cell>) -> String {
    bracketed(['[', ']'], |out| cells.for_each(|cell| cell.write(out, &[], ",")))
}

fn bracketed([open, close]: [char; 2], write_lines: impl FnOnce(&mut String)) -> String {
    let mut out = String::with_capacity(512);
    out.extend([open, '\n']);
    write_lines(&mut out);
    out.push(close);
    out
}

/// One row's fields, one a line unless `may_be_one_line` and there is a single short one.
pub(super) fn object(columns: &[Column], fields: &[String], row: usize, may_be_one_line: bool) -> String {
    let cells: Vec<_> = columns.iter().map(|column| &column.cells[row]).collect();
    match cells[..] {
        [] => "{}".to_owned(),
        [only] if may_be_one_line && only.is_plain() => {
            format!("{{ {} = {} }}", fields[0], only.text)
        }
        _ => bracketed(['{', '}'], |out| {
            cells.iter().zip(fields).for_each(|(cell, field)| cell.write(out, &[field, " = "], ""))
        }),
    }
}

/// The argument's name. On a clash the name of what holds it goes in front, then its position.
pub(super) fn field_names(columns: &[Column]) -> Vec<String> {
    let spell = |column: &Column, level: usize| {
        if level == 0 {
            return snake_case(&column.name);
        }
        let path: Vec<_> = column.path.iter().filter(|(name, _)| !name.is_empty()).collect();
        let is_repeated = |name: &str| {
            columns.iter().flat_map(|column| &column.path).any(|(other, position)| other == name && *position > 0)
        };
        let outer = path[path.len().saturating_sub(level.div_ceil(2))..].iter().map(|(name, position)| {
            match level.is_multiple_of(2) && is_repeated(name) {
                true => format!("{name}_{}", position + 1),
                false => name.clone(),
            }
        });
        snake_case(&outer.chain([column.name.clone()]).collect::<Vec<_>>().join("_"))
    };
    let mut levels: Vec<_> = columns.iter().map(|column| usize::from(misleads_alone(column))).collect();
    let mut names: Vec<_> = columns.iter().zip(&levels).map(|(column, &level)| spell(column, level)).collect();
    for _ in 0..columns.iter().map(|column| column.path.len() * 2).max().unwrap_or(0) {
        let clashes: Vec<_> = names
            .iter()
            .map(|name| !is_bare_key(name) || names.iter().filter(|other| *other == name).count() > 1)
            .collect();
        if !clashes.contains(&true) {
            return names;
        }
        for at in (0..columns.len()).filter(|&at| clashes[at]) {
            levels[at] += 1;
            names[at] = spell(&columns[at], levels[at]);
        }
    }
    if names.iter().all(|name| is_bare_key(name)) && HashSet::<_>::from_iter(&names).len() == names.len() {
        return names;
    }
    let mut taken = HashSet::default();
    let unique = |name: String| {
        let name = if is_bare_key(&name) { name } else { format!("the_{name}") };
        (1..)
            .map(|count| if count == 1 { name.clone() } else { format!("{name}_{count}") })
            .find(|name| taken.insert(name.clone()))
            .unwrap_or(name)
    };
    names.into_iter().map(unique).collect()
}

/// The `name` of a nested block would read as that of the resource.
fn misleads_alone(column: &Column) -> bool {
    let is_own = |holder: &str| ["", "metadata", "tags", "labels"].contains(&holder);
    matches!(column.name.as_str(), "name" | "value") && column.path.last().is_some_and(|(holder, _)| !is_own(holder))
}

fn snake_case(name: &str) -> String {
    let mut snake = String::with_capacity(name.len());
    let mut previous = '_';
    for character in name.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' }) {
        if character.is_ascii_uppercase() && previous.is_ascii_lowercase() {
            snake.push('_');
        }
        if character != '_' || previous != '_' {
            snake.push(character.to_ascii_lowercase());
        }
        previous = character;
    }
    snake.truncate(snake.trim_end_matches('_').len());
    snake
}

pub(super) fn fill(pieces: &[Piece], column: impl Fn(usize) -> String, parent: impl Fn(&str) -> String) -> String {
    let text = pieces.iter().map(|piece| match piece {
        Piece::Text(text) => Cow::from(text),
        Piece::Column(position) => column(*position).into(),
        Piece::Parent(address) => parent(address).into(),
    });
    Vec::from_iter(text).concat()
}

#[derive(Clone)]
pub(super) enum Piece {
    Text(String),
    Column(usize),
    /// `parent[each.key]`, given by the parent's address.
    Parent(String),
}
