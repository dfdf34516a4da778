//! Finds the places where one argument's values differ, and what can stand in each.

use std::cell::LazyCell;
use std::mem::discriminant;

use foldhash::HashSet;

use super::member::Row;
use super::{parts, words};
use crate::syntax::{Expr, ExprKind, Part};
use crate::text::{Span, line_breaks};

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
    Column { name: String, values: Vec<Span>, entries: Option<Vec<(&'r Expr<'r>, usize)>> },
    /// As a column, for some words in the text of a string.
    Words { name: String, values: Vec<Span> },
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
}

/// A part of a value moves alone only if this many characters then stay in the body.
const WORTH_SHARING: usize = 12;
/// With this many, two parts may.
const WORTH_TWO: usize = 60;

impl<'r> Comparison<'_, 'r> {
    /// `None` if the values differ in a way that nothing can stand in for.
    pub fn holes(&self, name: &str, values: &[&'r Expr<'r>]) -> Option<Vec<Hole<'r>>> {
        self.search(values, Place { name, is_whole: true, is_certain: true })
    }

    pub fn may_lift(&self, values: &[&Expr]) -> bool {
        self.rows.iter().zip(values).all(|(row, value)| match self.freedom {
            Freedom::Nothing | Freedom::KeyOnly => false,
            Freedom::Constants => {
                value.is_constant() || matches!(value.as_path(row.text()), Some(("var" | "local", [_])))
            }
            Freedom::References => !value.any(&|expr| match expr.kind {
                ExprKind::Variable => &row.text()[expr.span] == "self",
                ExprKind::Traversal(_, steps) => steps.iter().any(|step| step.as_attribute().is_none()),
                ExprKind::Call { .. } | ExprKind::Operation { .. } | ExprKind::For(_) => true,
                _ => false,
            }),
            Freedom::Any => true,
        })
    }

    fn search(&self, values: &[&'r Expr<'r>], place: Place) -> Option<Vec<Hole<'r>>> {
        let (first, text) = (values[0], self.rows[0].text());
        if self.rows.iter().zip(values).skip(1).all(|(row, value)| value.is_same(row.text(), first, text)) {
            return Some(Vec::new());
        }
        let unwrapped = self.rows.iter().zip(values).map(|(row, value)| without_wrapper(row, value));
        if place.is_whole && unwrapped.clone().zip(values).any(|(inner, outer)| inner.span != outer.span) {
            let unwrapped = Vec::from_iter(unwrapped);
            let mut holes = self.search(&unwrapped, place)?;
            for hole in holes.iter_mut().filter(|hole| hole.span == unwrapped[0].span) {
                if matches!(hole.fill, Fill::Column { .. }) {
                    hole.span = values[0].span;
                }
            }
            return Some(holes);
        }
        // Out of its brackets, an expression would end at its first line break.
        let stands_alone = |(row, value): (&Row, &&Expr)| {
            matches!(value.kind, ExprKind::Tuple(_) | ExprKind::Object(_)) || !row.text()[value.span].contains('\n')
        };
        let is_movable = (place.is_certain || values.iter().all(|value| value.is_constant()))
            && (place.is_whole || self.rows.iter().zip(values).all(stands_alone));
        let inner = self.inside(values, place).filter(|_| self.freedom != Freedom::Nothing);
        if !is_movable || !self.may_lift(values) {
            return inner;
        }
        inner.filter(|holes| self.is_readable(first, holes)).or_else(|| {
            let values = values.iter().map(|value| value.span).collect();
            Some(vec![Hole {
                span: first.span,
                fill: Fill::Column { name: place.name.to_owned(), values, entries: None },
            }])
        })
    }

    /// A value that is mostly holes reads worse than the whole value in the collection.
    fn is_readable(&self, value: &Expr, holes: &[Hole]) -> bool {
        let lifted = holes.iter().filter_map(|hole| match &hole.fill {
            Fill::Column { values, .. } | Fill::Words { values, .. } => Some(values),
            Fill::Key(_) | Fill::Parent(_) => None,
        });
        let columns: HashSet<Vec<_>> = lifted
            .clone()
            .map(|spans| self.rows.iter().zip(spans).map(|(row, span)| &row.text()[*span]).collect())
            .collect();
        let kept = value.span.len() - lifted.map(|spans| spans[0].len()).sum::<usize>();
        let (entries, lines) = (count_entries(value), line_breaks(&self.rows[0].text()[value.span]));
        let room = if kept >= WORTH_SHARING || entries + lines > 0 {
            (entries / 2).max(lines / 4).max(1 + usize::from(kept >= WORTH_TWO))
        } else {
            0
        };
        matches!(value.kind, ExprKind::Object(_)) || columns.len() <= room
    }

    fn have_one_outline(&self, values: &[&'r Expr<'r>]) -> bool {
        let (first, text) = (values[0], self.rows[0].text());
        let outline = LazyCell::new(|| first.outline(text));
        self.rows.iter().zip(values).skip(1).all(|(row, value)| {
            let is_copy =
                row.text()[value.span] == text[first.span] && discriminant(&value.kind) == discriminant(&first.kind);
            is_copy || value.outline(row.text()) == *outline
        })
    }

    /// The holes inside values that have one shape.
    fn inside(&self, values: &[&'r Expr<'r>], place: Place) -> Option<Vec<Hole<'r>>> {
        let (first, text) = (values[0], self.rows[0].text());
        let is_certain = match first.kind {
            ExprKind::Template(_) => return self.template(values, place),
            ExprKind::Object(_) => return self.object(values, place),
            ExprKind::For(each) if each.variables.iter().any(|name| &text[*name] == "each") => return None,
            ExprKind::Traversal(base, _) if &text[base.span] == "module" && !self.may_key_modules => return None,
            ExprKind::Call { expands_last, .. } => place.is_certain && !expands_last && !first.catches_failures(),
            ExprKind::Tuple(_) | ExprKind::Parentheses(_) => place.is_certain,
            _ => false,
        };
        if !self.have_one_outline(values) {
            return None;
        }
        let children: Vec<_> = values.iter().map(|value| value.children()).collect();
        let column = |position: usize| children.iter().map(|row| row[position]).collect::<Vec<_>>();
        let mut holes = Vec::new();
        for position in 0..children[0].len() {
            let name = parts::field(first, position, text, place.name);
            holes.extend(self.search(&column(position), Place { name: &name, is_whole: false, is_certain })?);
        }
        // A pattern makes no sense away from the values that fill it.
        let lifts_pattern = |pattern: &Expr| {
            holes.iter().any(|hole| hole.span == pattern.span && matches!(hole.fill, Fill::Column { .. }))
        };
        if place.is_certain
            && self.freedom == Freedom::Any
            && first.as_call("format").and_then(<[_]>::first).is_some_and(lifts_pattern)
        {
            return None;
        }
        if let (Some((parent, key, step)), Some(hole)) = (parts::instance(first, text), holes.first_mut())
            && matches!(&hole.fill, Fill::Key(code) if hole.span == key.span && code == "each.key")
            && self.rows[0].file.comments_in(first.span).is_empty()
        {
            *hole = Hole { span: Span::new(first.span.start, step.end), fill: Fill::Parent(parent) };
        }
        Some(holes)
    }

    /// Objects with the same keys, in any order, differ entry by entry.
    fn object(&self, values: &[&'r Expr<'r>], place: Place) -> Option<Vec<Hole<'r>>> {
        let read = |(row, value): (&Row, &&'r Expr<'r>)| match value.kind {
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
                    entries.iter().enumerate().filter(|(_, (own, _))| own == key).map(|(position, _)| position);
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
    fn template(&self, values: &[&'r Expr<'r>], place: Place) -> Option<Vec<Hole<'r>>> {
        let parts = |value: &&'r Expr<'r>| match value.kind {
            ExprKind::Template(parts) if value.is_plain_template() => Some(parts),
            _ => None,
        };
        let templates: Vec<_> = values.iter().map(parts).collect::<Option<_>>()?;
        let is_quoted = self.rows.iter().zip(values).all(|(row, value)| !value.is_heredoc(row.text()));
        if templates.iter().any(|parts| parts.len() != templates[0].len())
            || !(is_quoted || self.have_one_outline(values))
        {
            return None;
        }
        let mut holes = Vec::new();
        for (position, first) in templates[0].iter().enumerate() {
            let column = templates.iter().map(|parts| &parts[position]);
            let Part::Text(span) = first else {
                let inner =
                    column.map(|part| if let Part::Interpolation(expr, _) = part { Some(&**expr) } else { None });
                let inner: Vec<_> = inner.collect::<Option<_>>()?;
                let name = parts::attribute(inner[0], self.rows[0].text()).filter(|_| templates[0].len() > 1);
                holes.extend(
                    self.search(
                        &inner,
                        Place { name: name.as_deref().unwrap_or(place.name), is_whole: false, ..place },
                    )?,
                );
                continue;
            };
            let spans = column.map(|part| if let Part::Text(span) = part { Some(*span) } else { None });
            let spans: Vec<_> = spans.collect::<Option<_>>()?;
            let texts: Vec<_> = self.rows.iter().zip(&spans).map(|(row, span)| &row.text()[*span]).collect();
            if texts.iter().all(|text| *text == texts[0]) {
                continue;
            }
            let is_literal = templates[0].len() == 1;
            holes.push(match parts::around_keys(self.rows, &texts).as_deref() {
                Some(["", ""]) if is_literal => Hole { span: values[0].span, fill: Fill::Key("each.key".to_owned()) },
                Some(_) if is_literal && self.freedom >= Freedom::Constants && words::is_public_name(texts[0]) => {
                    return None;
                }
                Some(pieces) => Hole { span: *span, fill: Fill::Key(pieces.join("${each.key}")) },
                // People search for a literal, so it stays whole.
                None if is_literal || self.freedom < Freedom::Constants => return None,
                None => {
                    let (before, after) = parts::around_words(&texts)?;
                    let values: Vec<_> =
                        spans.iter().map(|span| Span::new(span.start + before, span.end - after)).collect();
                    Hole { span: values[0], fill: Fill::Words { name: place.name.to_owned(), values } }
                }
            });
        }
        self.tell_apart(values[0], &mut holes);
        Some(holes)
    }

    /// Some words of a string are not the argument's value, so they do not take its bare name.
    fn tell_apart(&self, string: &Expr, holes: &mut [Hole]) {
        let is_words = |hole: &&mut Hole| matches!(hole.fill, Fill::Words { .. });
        let mut words: Vec<_> = holes.iter_mut().filter(is_words).collect();
        let are_several = words.len() > 1;
        for hole in &mut words {
            if let Fill::Words { name, .. } = &mut hole.fill {
                *name = match parts::role(self.rows[0].text(), string.span, hole.span) {
                    role if are_several || role == "zone" => role.to_owned(),
                    "kind" => format!("{name}_part"),
                    role => format!("{name}_{role}"),
                };
            }
        }
    }
}

/// The value inside the `"${ }"` of older code, if it can stand alone.
fn without_wrapper<'r>(row: &Row, value: &'r Expr<'r>) -> &'r Expr<'r> {
    let is_plain = matches!(value.kind, ExprKind::Template([Part::Interpolation(..)]))
        && !row.text()[value.span].contains('\n')
        && row.file.comments_in(value.span).is_empty();
    if is_plain { value.unwrapped(row.text()) } else { value }
}

fn count_entries(value: &Expr) -> usize {
    let mut count = if let ExprKind::Object(entries) = value.kind { entries.len() } else { 0 };
    value.for_each_child(&mut |child| count += count_entries(child));
    count
}
