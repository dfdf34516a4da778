//! Finds the places where one argument's values differ, and what can stand in each.

use super::member::Row;
use crate::edit::is_plain_template;
use crate::syntax::{Expr, ExprKind, Part, Step, quote};
use crate::text::Span;

/// What may move from a place in the body into `for_each`, which every plan evaluates.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Freedom {
    /// The name `each` means something else here.
    Nothing,
    /// Nothing, but `each.key` works: a destroy-time provisioner.
    KeyOnly,
    /// What cannot fail: the content of a `dynamic` block may never be evaluated.
    Constants,
    /// Plain references too: provisioners and conditions run later than `for_each`.
    References,
    Any,
}

/// A stretch of the first row's value that must give way.
pub(super) struct Hole<'r> {
    pub span: Span,
    pub fill: Fill<'r>,
}

pub(super) enum Fill<'r> {
    /// Code in terms of `each.key`.
    Key(String),
    /// `parent[each.key]`, given by the parent's address.
    Parent(String),
    /// Each row's own value moves into the collection.
    Column { name: String, values: Vec<&'r Expr>, entries: Option<Vec<(&'r Expr, usize)>> },
}

#[derive(Clone, Copy)]
pub(super) struct Comparison<'c, 'r> {
    pub rows: &'c [Row<'r>],
    pub freedom: Freedom,
    pub may_key_modules: bool,
}

/// Where in a value the search stands.
#[derive(Clone, Copy)]
struct Place<'n> {
    /// What a field for this value would be called.
    name: &'n str,
    /// Whether the value here is an argument's or entry's whole value.
    is_whole: bool,
    /// Whether it is evaluated whenever the argument is.
    is_certain: bool,
    /// The last resort, where a whole value cannot move.
    lifts_any_constant: bool,
}

impl<'r> Comparison<'_, 'r> {
    /// `None` if the values differ in a way that nothing can stand in for.
    pub fn holes(&self, name: &str, values: &[&'r Expr]) -> Option<Vec<Hole<'r>>> {
        let place = Place { name, is_whole: true, is_certain: true, lifts_any_constant: false };
        self.search(values, place).or_else(|| self.search(values, Place { lifts_any_constant: true, ..place }))
    }

    pub fn may_lift(&self, values: &[&Expr]) -> bool {
        self.rows.iter().zip(values).all(|(row, value)| match self.freedom {
            Freedom::Nothing | Freedom::KeyOnly => false,
            Freedom::Constants => {
                value.is_constant() || matches!(value.as_path(row.text()), Some(("var" | "local", [_])))
            }
            Freedom::References => !value.any(&|it| match &it.kind {
                ExprKind::Variable => &row.text()[it.span] == "self",
                ExprKind::Traversal(_, steps) => steps.iter().any(|step| step.as_attribute().is_none()),
                ExprKind::Call { .. } | ExprKind::Operation { .. } | ExprKind::For(_) => true,
                _ => false,
            }),
            Freedom::Any => true,
        })
    }

    fn search(&self, values: &[&'r Expr], place: Place) -> Option<Vec<Hole<'r>>> {
        if self.all_equal(values, Expr::fingerprint) {
            return Some(Vec::new());
        }
        let is_movable = (place.is_whole && place.is_certain)
            || (place.lifts_any_constant && values.iter().all(|it| it.is_constant()));
        let inner = self.inside(values, place).filter(|_| self.freedom != Freedom::Nothing);
        if !is_movable || !self.may_lift(values) {
            return inner;
        }
        // A call that is mostly holes reads worse than the whole call in the collection.
        let is_readable = |holes: &Vec<Hole>| {
            let columns = holes.iter().filter(|hole| matches!(hole.fill, Fill::Column { .. })).count();
            matches!(values[0].kind, ExprKind::Object(_)) || columns <= (count_entries(values[0]) / 2).max(1)
        };
        let column = Fill::Column { name: place.name.to_owned(), values: values.to_vec(), entries: None };
        inner.filter(is_readable).or(Some(vec![Hole { span: values[0].span, fill: column }]))
    }

    fn all_equal(&self, values: &[&Expr], describe: fn(&Expr, &str) -> String) -> bool {
        let mut descriptions = self.rows.iter().zip(values).map(|(row, value)| describe(value, row.text()));
        descriptions.next().is_some_and(|first| descriptions.all(|other| other == first))
    }

    /// The holes inside values that have one shape.
    fn inside(&self, values: &[&'r Expr], place: Place) -> Option<Vec<Hole<'r>>> {
        let (first, text) = (values[0], self.rows[0].text());
        let is_certain = match &first.kind {
            ExprKind::Template(_) => return self.template(values, place),
            ExprKind::Object(_) => return self.object(values, place),
            ExprKind::For(each) if each.variables.iter().any(|name| &text[*name] == "each") => return None,
            ExprKind::Traversal(base, _) if &text[base.span] == "module" && !self.may_key_modules => return None,
            ExprKind::Call { name, expands_last, .. } => {
                place.is_certain && !expands_last && !["try", "can"].contains(&name.trim_start_matches("core::"))
            }
            ExprKind::Tuple(_) | ExprKind::Parentheses(_) => place.is_certain,
            _ => false,
        };
        if !self.all_equal(values, Expr::outline) {
            return None;
        }
        let children: Vec<_> = values.iter().map(|value| value.children()).collect();
        let column = |position: usize| children.iter().map(|row| row[position]).collect::<Vec<_>>();
        let inner = Place { is_whole: false, is_certain, ..place };
        let mut holes = Vec::new();
        for position in 0..children[0].len() {
            holes.extend(self.search(&column(position), inner)?);
        }
        if let (Some((root, [Step::Attribute(name), Step::Index(key, step), ..])), Some(hole)) =
            (first.as_path(text), holes.first_mut())
            && matches!(&hole.fill, Fill::Key(code) if hole.span == key.span && code == "each.key")
            && self.rows[0].file.comments_in(first.span).is_empty()
        {
            *hole = Hole {
                span: Span::new(first.span.start, step.end),
                fill: Fill::Parent(format!("{root}.{}", &text[*name])),
            };
        }
        Some(holes)
    }

    /// Objects with the same keys, in any order, differ entry by entry.
    fn object(&self, values: &[&'r Expr], place: Place) -> Option<Vec<Hole<'r>>> {
        let read = |(row, value): (&Row, &&'r Expr)| match &value.kind {
            ExprKind::Object(entries) => {
                entries.iter().map(|(key, value)| Some((key.as_key(row.text())?, value))).collect::<Option<Vec<_>>>()
            }
            _ => None,
        };
        let objects: Vec<_> = self.rows.iter().zip(values).map(read).collect::<Option<_>>()?;
        let mut holes = Vec::new();
        for (key, _) in &objects[0] {
            let find = |entries: &Vec<(String, _)>| {
                let mut matches =
                    entries.iter().enumerate().filter(|(_, (it, _))| it == key).map(|(position, _)| position);
                matches.next().filter(|_| matches.next().is_none() && entries.len() == objects[0].len())
            };
            let positions: Vec<_> = objects.iter().map(find).collect::<Option<_>>()?;
            let fields: Vec<_> =
                objects.iter().zip(&positions).map(|(entries, &position)| entries[position].1).collect();
            for mut hole in self.search(&fields, Place { name: key, is_whole: true, ..place })? {
                if let (true, Fill::Column { entries, .. }) = (hole.span == fields[0].span, &mut hole.fill) {
                    *entries = Some(values.iter().copied().zip(positions.iter().copied()).collect());
                }
                holes.push(hole);
            }
        }
        Some(holes).filter(|_| !objects[0].is_empty())
    }

    /// Strings may differ by each row's own key, and inside their interpolations.
    fn template(&self, values: &[&'r Expr], place: Place) -> Option<Vec<Hole<'r>>> {
        let parts = |value: &&'r Expr| match &value.kind {
            ExprKind::Template(parts) if is_plain_template(value) => Some(parts),
            _ => None,
        };
        let templates: Vec<_> = values.iter().map(parts).collect::<Option<_>>()?;
        let is_quoted = self.rows.iter().zip(values).all(|(row, value)| !value.is_heredoc(row.text()));
        if templates.iter().any(|parts| parts.len() != templates[0].len())
            || !(is_quoted || self.all_equal(values, Expr::outline))
        {
            return None;
        }
        let mut holes = Vec::new();
        for (position, first) in templates[0].iter().enumerate() {
            let column = templates.iter().map(|parts| &parts[position]);
            let Part::Text(span) = first else {
                let inner = column.map(|part| if let Part::Interpolation(expr, _) = part { Some(expr) } else { None });
                let is_certain = place.is_certain && is_quoted && templates[0].len() == 1;
                holes.extend(
                    self.search(&inner.collect::<Option<Vec<_>>>()?, Place { is_whole: false, is_certain, ..place })?,
                );
                continue;
            };
            let texts = column
                .zip(self.rows)
                .map(|(part, row)| if let Part::Text(span) = part { Some(&row.text()[*span]) } else { None });
            let texts: Vec<_> = texts.collect::<Option<_>>()?;
            if texts.iter().any(|text| *text != texts[0]) {
                holes.push(match self.around_keys(&texts)?.as_slice() {
                    ["", ""] if templates[0].len() == 1 => {
                        Hole { span: values[0].span, fill: Fill::Key("each.key".to_owned()) }
                    }
                    pieces => Hole { span: *span, fill: Fill::Key(pieces.join("${each.key}")) },
                });
            }
        }
        Some(holes)
    }

    /// The pieces that, joined by each row's key, give each row's text.
    fn around_keys<'t>(&self, texts: &[&'t str]) -> Option<Vec<&'t str>> {
        let pairs = || self.rows.iter().map(|row| row.key).zip(texts);
        let is_plain =
            |key: &str| !key.is_empty() && quote(key).len() == key.len() + 2 && !key.contains(['$', '%', '{']);
        // One row's key may also be a word that all rows have, so a second row gets a try.
        let mut candidates = pairs().take(2).map(|(key, text)| split_at_word(text, key));
        candidates.find(|pieces| pairs().all(|(key, text)| is_plain(key) && pieces.join(key) == **text))
    }
}

fn split_at_word<'t>(text: &'t str, word: &str) -> Vec<&'t str> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    for (at, _) in text.match_indices(word) {
        // After `$`, `%` or `\`, an interpolation would turn into an escape.
        let joins_left = text[..at].ends_with(|c: char| c.is_alphanumeric() || "$%\\".contains(c));
        if !joins_left && !text[at + word.len()..].starts_with(char::is_alphanumeric) {
            pieces.push(&text[start..at]);
            start = at + word.len();
        }
    }
    pieces.push(&text[start..]);
    pieces
}

fn count_entries(value: &Expr) -> usize {
    let own = if let ExprKind::Object(entries) = &value.kind { entries.len() } else { 0 };
    own + value.children().into_iter().map(count_entries).sum::<usize>()
}
