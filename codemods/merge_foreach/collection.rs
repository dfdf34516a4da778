//! Writes the value of `for_each`. Nothing here is indented: the caller lays the text out.

use std::collections::HashSet;

use super::table::Piece;
use crate::edit::object_key;
use crate::model::Guard;
use crate::syntax::{is_identifier, quote};

pub(super) struct Column {
    /// The blocks and arguments around the value, each with its place among those of its type.
    pub path: Vec<(String, usize)>,
    pub name: String,
    /// One for each row.
    pub cells: Vec<Cell>,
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
        if self.trailing.is_empty() { self.trailing = trailing } else { self.above.extend(trailing) }
    }

    fn lines(&self, before: &str, after: &str) -> String {
        let above: String = self.above.iter().map(|comment| format!("{comment}\n")).collect();
        let trailing: String = self.trailing.iter().map(|comment| format!(" {comment}")).collect();
        format!("{above}{before}{}{after}{trailing}\n", self.text)
    }

    fn has_comments(&self) -> bool {
        !self.above.is_empty() || !self.trailing.is_empty()
    }
}

/// A list of keys stays on one line up to this many characters.
const LINE: usize = 72;

/// `comments` are those of each row as a whole.
pub(super) fn write(keys: &[String], comments: &[Vec<String>], columns: &[Column], guard: Option<Guard>) -> String {
    if columns.is_empty() {
        let keys = key_list(keys, comments);
        return guard.map_or(format!("toset({keys})"), |guard| format!("toset({} ? {keys} : [])", guard.code()));
    }
    let fields = field_names(columns);
    let entries = keys.iter().enumerate().map(|(row, key)| {
        let mut cell = match columns {
            [only] => only.cells[row].clone(),
            _ => Cell { text: object(columns, &fields, row, false), ..Cell::default() },
        };
        cell.add_comments(comments[row].clone(), Vec::new());
        cell.lines(&format!("{} = ", object_key(key)), "")
    });
    let map = format!("{{\n{}}}", entries.collect::<String>());
    // A conditional would convert the entries to one type, and a plain filter would evaluate them
    // even while the condition is false.
    let keys = key_list(keys, &vec![Vec::new(); keys.len()]);
    guard.map_or(map.clone(), |guard| format!("{{\nfor key in {keys} : key => {map}[key] {}\n}}", guard.clause()))
}

fn key_list(keys: &[String], comments: &[Vec<String>]) -> String {
    let cells: Vec<_> = keys
        .iter()
        .zip(comments)
        .map(|(key, above)| Cell { text: quote(key), above: above.clone(), trailing: Vec::new() })
        .collect();
    let line = format!("[{}]", cells.iter().map(|cell| cell.text.as_str()).collect::<Vec<_>>().join(", "));
    if line.len() <= LINE && !cells.iter().any(Cell::has_comments) { line } else { list(cells.iter()) }
}

pub(super) fn list<'c>(cells: impl Iterator<Item = &'c Cell>) -> String {
    format!("[\n{}]", cells.map(|cell| cell.lines("", ",")).collect::<String>())
}

/// One row's fields, one a line unless `may_be_one_line` and there is a single short one.
pub(super) fn object(columns: &[Column], fields: &[String], row: usize, may_be_one_line: bool) -> String {
    let cells: Vec<_> = columns.iter().map(|column| &column.cells[row]).collect();
    match cells[..] {
        [] => "{}".to_owned(),
        [only] if may_be_one_line && !only.has_comments() && !only.text.contains('\n') => {
            format!("{{ {} = {} }}", fields[0], only.text)
        }
        _ => format!(
            "{{\n{}}}",
            cells.iter().zip(fields).map(|(cell, field)| cell.lines(&format!("{field} = "), "")).collect::<String>()
        ),
    }
}

/// The argument's name. On a clash the name of what holds it goes in front, then its position.
pub(super) fn field_names(columns: &[Column]) -> Vec<String> {
    let spell = |column: &Column, level: usize| {
        let path: Vec<_> = column.path.iter().filter(|(name, _)| !name.is_empty()).collect();
        let is_repeated =
            |name: &str| columns.iter().flat_map(|it| &it.path).any(|(other, position)| other == name && *position > 0);
        let outer = path[path.len().saturating_sub(level.div_ceil(2))..].iter().map(|(name, position)| {
            match level.is_multiple_of(2) && is_repeated(name) {
                true => format!("{name}_{}", position + 1),
                false => name.clone(),
            }
        });
        snake_case(&outer.chain([column.name.clone()]).collect::<Vec<_>>().join("_"))
    };
    let is_usable = |name: &str| is_identifier(name) && object_key(name) == name;
    let mut levels = vec![0; columns.len()];
    let mut names: Vec<_> = columns.iter().map(|column| spell(column, 0)).collect();
    for _ in 0..columns.iter().map(|column| column.path.len() * 2).max().unwrap_or(0) {
        let clashes: Vec<_> =
            names.iter().map(|name| !is_usable(name) || names.iter().filter(|it| *it == name).count() > 1).collect();
        for at in (0..columns.len()).filter(|&at| clashes[at]) {
            levels[at] += 1;
            names[at] = spell(&columns[at], levels[at]);
        }
    }
    let mut taken = HashSet::new();
    let unique = |name: String| {
        let name = if is_usable(&name) { name } else { format!("the_{name}") };
        (1..)
            .map(|count| if count == 1 { name.clone() } else { format!("{name}_{count}") })
            .find(|it| taken.insert(it.clone()))
            .unwrap_or(name)
    };
    names.into_iter().map(unique).collect()
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    let mut previous = '_';
    for character in name.chars().map(|it| if it.is_ascii_alphanumeric() { it } else { '_' }) {
        if character.is_ascii_uppercase() && previous.is_ascii_lowercase() {
            snake.push('_');
        }
        if character != '_' || previous != '_' {
            snake.push(character.to_ascii_lowercase());
        }
        previous = character;
    }
    snake.trim_end_matches('_').to_owned()
}

pub(super) fn fill(pieces: &[Piece], column: impl Fn(usize) -> String, parent: impl Fn(&str) -> String) -> String {
    let text = pieces.iter().map(|piece| match piece {
        Piece::Text(text) => text.clone(),
        Piece::Column(position) => column(*position),
        Piece::Parent(address) => parent(address),
    });
    text.collect()
}
