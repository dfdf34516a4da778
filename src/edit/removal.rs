//! Takes blocks, arguments and entries out of their files, with the comments that are about them.

use std::collections::{BTreeMap, BTreeSet};

use super::{delete_lines, markers};
use crate::model::{Declaration, Exception};
use crate::syntax::json::value_of_member;
use crate::syntax::{Block, Comment, Expr, ExprKind, File, FileKind, FileName, Item};
use crate::text::{Edit, Span, content_start, line_breaks, line_end, line_start};

/// What holds the things that are taken out.
#[derive(Clone, Copy)]
enum Holder<'a> {
    File,
    Block(&'a Block<'a>),

    Object(&'a Expr<'a>),
}

/// All that one rewrite takes out of files in native syntax.
#[derive(Default)]
pub(crate) struct Removal<'a> {
    /// By the file, and by where the holder's inside starts.
    rows: BTreeMap<(&'a FileName, usize), Row<'a>>,
}

pub(crate) struct Removed<'a> {
    pub edits: Vec<(FileName, Edit)>,
    /// Those that go along, in source order.
    pub comments: Vec<(&'a File, Comment<'a>)>,
}

/// The items of one holder.
struct Row<'a> {
    file: &'a File,
    holder: Holder<'a>,
    going: BTreeSet<usize>,
}

impl<'a> Removal<'a> {
    pub fn declaration(&mut self, declared: &Declaration<'a>) {
        self.at(declared.file, declared.span);
    }

    /// The innermost block, argument or entry whose header or name starts where `start` does.
    pub fn at(&mut self, file: &'a File, start: Span) {
        let mut holder = Holder::File;
        loop {
            let row = Row { file, holder, going: BTreeSet::new() };
            holder = match row.items().get(row.position(start)) {
                Some(Item::Block(block)) if block.inside.contains(start) => Holder::Block(block),
                Some(Item::Attribute(argument)) if argument.value.span.contains(start) => {
                    innermost_object(&argument.value, start).map_or(holder, Holder::Object)
                }
                _ => break,
            };
            if !matches!(holder, Holder::Block(_)) {
                break;
            }
        }
        let row = Row { file, holder, going: BTreeSet::new() };
        let row = self.rows.entry((&file.name, row.inside().start)).or_insert(row);
        row.going.insert(row.position(start));
    }

    /// A `locals` block, or a test's `variables`, that is left with nothing in it goes too.
    pub fn finish(mut self) -> Removed<'a> {
        let emptied: Vec<_> = self.rows.values().filter_map(Row::emptied).collect();
        for (file, block) in emptied {
            self.rows.remove(&(&file.name, block.inside.start));
            self.at(file, block.header());
        }
        let mut removed = Removed { edits: Vec::new(), comments: Vec::new() };
        for row in self.rows.values() {
            for stretch in row.stretches() {
                removed.comments.extend(row.file.comments(stretch).map(|comment| (row.file, comment)));
                removed.edits.push((row.file.name.clone(), row.cut(stretch)));
            }
        }
        removed
    }
}

impl Removed<'_> {
    /// For a rewrite that lets the comments go.
    pub fn exceptions(&self) -> Vec<Exception> {
        let by_file = self.comments.chunk_by(|left, right| left.0.name == right.0.name);
        let exception = |all: &[(&File, Comment)]| Exception::Comments {
            file: all[0].0.name.clone(),
            spans: all.iter().map(|(_, comment)| comment.span).collect(),
        };
        by_file.map(exception).collect()
    }
}

impl<'a> Row<'a> {
    fn items(&self) -> &'a [Item<'a>] {
        match self.holder {
            Holder::File => self.file.body().items,
            Holder::Block(block) => block.body.items,
            Holder::Object(_) => &[],
        }
    }

    /// Of the item that holds the span.
    fn position(&self, within: Span) -> usize {
        match self.holder {
            Holder::Object(Expr { kind: ExprKind::Object(entries), .. }) => {
                entries.partition_point(|(_, value)| value.span.end <= within.start)
            }
            _ => self.items().partition_point(|item| item.span().end <= within.start),
        }
    }

    fn item(&self, position: usize) -> Option<Span> {
        match self.holder {
            Holder::Object(object) => object.entry(position),
            _ => self.items().get(position).map(Item::span),
        }
    }

    fn inside(&self) -> Span {
        match self.holder {
            Holder::File => Span::new(content_start(self.file.text()), self.file.text().len()),
            Holder::Block(block) => block.inside,
            Holder::Object(object) => Span::new(object.span.start + 1, object.span.end - 1),
        }
    }

    /// The block that is only a list of these items, if nothing would be left in it.
    fn emptied(&self) -> Option<(&'a File, &'a Block<'a>)> {
        let Holder::Block(block) = self.holder else { return None };
        let items = self.file.body().items;
        let is_top_level = items.binary_search_by_key(&block.span, Item::span).is_ok();
        let is_list = (is_top_level && block.kind == "locals")
            || (block.kind == "variables" && self.file.name.kind() != FileKind::Configuration);
        (is_list && matches!(self.stretches()[..], [all] if self.fills(all))).then_some((self.file, block))
    }

    fn fills(&self, stretch: Span) -> bool {
        self.file.text()[self.inside()].trim().len() == stretch.len()
    }

    /// The text that goes, with only white space inside each stretch besides.
    fn stretches(&self) -> Vec<Span> {
        let mut stretches = Vec::<Span>::new();
        for &position in &self.going {
            let next = Span::new(self.start(position), self.end(position));
            match stretches.last_mut() {
                Some(last) if self.file.text()[last.end..next.start].trim().is_empty() => last.end = next.end,
                _ => stretches.push(next),
            }
        }
        stretches
    }

    /// Past the item's comma, and the comments on its last line.
    fn end(&self, position: usize) -> usize {
        let (text, end) = (self.file.text(), self.item(position).unwrap_or_default().end);
        let next = self.item(position + 1).map_or(self.inside().end, |next| next.start);
        let comma = text[end..next].trim_start_matches([' ', '\t']).strip_prefix(',');
        let end = comma.map_or(end, |rest| next - rest.len());
        let comments = self.file.comments_in(Span::new(end, next)).iter();
        comments.take_while(|comment| !text[end..comment.start].contains('\n')).last().map_or(end, |last| last.end)
    }

    /// The comments directly above an item are its own, unless they head a section or the file.
    fn start(&self, position: usize) -> usize {
        let (text, item) = (self.file.text(), self.item(position).unwrap_or_default());
        let earlier = position.checked_sub(1).map_or(self.inside().start, |earlier| self.end(earlier));
        let mut start = item.start;
        for comment in self.file.comments_in(Span::new(earlier, item.start)).iter().rev() {
            if line_breaks(&text[comment.end..start]) > 1 || !starts_line(text, comment.start) {
                break;
            }
            start = comment.start;
        }
        let is_for_more = |comment: Comment| {
            let ends_disabled_block = comment.words() == "}";
            ends_disabled_block
                || markers::is_banner(comment)
                || markers::is_region_tag(comment)
                || markers::is_about_file(comment)
        };
        let is_own = start < item.start
            && !self.file.comments(Span::new(start, item.start)).any(is_for_more)
            && !self.leads_others(position);
        if is_own { start } else { item.start }
    }

    /// Whether an item that stays follows with no blank line and no comment of its own.
    fn leads_others(&self, position: usize) -> bool {
        let touches_earlier = |&later: &usize| {
            let gap = self.item(later).map(|item| &self.file.text()[self.end(later - 1)..item.start]);
            gap.is_some_and(|gap| gap.trim().is_empty() && line_breaks(gap) <= 1)
        };
        (position + 1..).take_while(touches_earlier).any(|later| !self.going.contains(&later))
    }

    fn cut(&self, stretch: Span) -> Edit {
        let (text, inside) = (self.file.text(), self.inside());
        let next = text.len() - text[stretch.end..].trim_start().len();
        let lines = Span::new(stretch.start, line_end(text, stretch.end));
        let has_own_lines = starts_line(text, stretch.start) && next >= lines.end;
        let (is_first, is_last) = (text[inside.start..stretch.start].trim().is_empty(), next == inside.end);
        match self.holder {
            Holder::File if has_own_lines => delete_lines(text, lines, false),
            _ if is_first && is_last => Edit::new(inside, ""),
            _ if has_own_lines && !is_first => delete_lines(text, lines, is_last),
            _ if is_first || (next < lines.end && !is_last) => Edit::new(Span::new(stretch.start, next), ""),
            _ => {
                let kept = text[..stretch.start].trim_end_matches([' ', '\t']);
                let kept = if is_last { kept.strip_suffix(',').unwrap_or(kept) } else { kept };
                Edit::new(Span::new(kept.len(), stretch.end), "")
            }
        }
    }
}

fn innermost_object<'t>(expr: &'t Expr<'t>, within: Span) -> Option<&'t Expr<'t>> {
    let child = expr.children().into_iter().find(|child| child.span.contains(within))?;
    innermost_object(child, within).or(matches!(expr.kind, ExprKind::Object(_)).then_some(expr))
}

/// Takes a member out of the bytes that a JSON file stores. `name` is the inside of its key.
pub(crate) fn remove_json_member(file: &File, name: Span) -> Option<(FileName, Edit)> {
    let (json, name) = (&*file.source, file.stored_span(name));
    let value = value_of_member(json, name)?;
    let (before, after) = (json[..name.start].strip_suffix('"')?, &json[value.end..]);
    let (start, rest) = match (after.trim_start().strip_prefix(','), before.trim_end().strip_suffix(',')) {
        (_, Some(earlier)) => (earlier.len(), after),
        (Some(later), None) => (before.len(), later.trim_start()),
        (None, None) => (before.trim_end().len(), after.trim_start()),
    };
    Some((file.name.clone(), Edit::new(Span::new(start, json.len() - rest.len()), "")))
}

pub(crate) fn starts_line(text: &str, offset: usize) -> bool {
    text[line_start(text, offset)..offset].trim().is_empty()
}
