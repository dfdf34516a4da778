//! Takes declarations out of their files, with the comments that belong to them.

use std::collections::{BTreeMap, BTreeSet};

use heck::ToSnakeCase;

use super::markers::{is_about_file, is_banner, is_region_tag, is_suppression};
use super::{delete_lines, last_line_end};
use crate::model::{Declaration, Kind};
use crate::syntax::{Comment, File, FileName, Gap, Item, Line};
use crate::text::{Edit, Edits, Span, line_end, line_start};

/// The top-level items and the single locals that leave their files.
#[derive(Default)]
pub(crate) struct Cargo<'a> {
    /// In the order in which their code is to be written.
    files: Vec<Leaving<'a>>,
}

struct Leaving<'a> {
    file: &'a File,
    items: BTreeSet<usize>,
    /// The starts of the locals that leave each `locals` block.
    locals: BTreeMap<usize, BTreeSet<usize>>,
}

pub(crate) struct Lifted<'a> {
    /// With no line ending after its last line.
    pub code: String,
    /// What closes the gaps, and the given edits that lie outside the code.
    pub edits: Vec<(FileName, Edit)>,
    /// Those of the files that have nothing left.
    orphaned_headers: Vec<&'a str>,
}

impl<'a> Lifted<'a> {
    /// The licence headers that would be gone unless they went into this file with the code.
    pub fn headers_lost_to(&self, file: Option<&File>) -> Vec<&'a str> {
        let mut lost = self.orphaned_headers.clone();
        lost.retain(|header| file.is_none_or(|file| !file.text().contains(header)));
        lost.dedup();
        lost
    }
}

/// An item or a comment, and whether it leaves.
type Piece = (Span, bool);

impl<'a> Cargo<'a> {
    pub fn of(declarations: &[Declaration<'a>]) -> Self {
        let mut cargo = Cargo::default();
        for declaration in declarations {
            if declaration.address.kind != Kind::Local {
                cargo.add(declaration.file, declaration.position);
                continue;
            }
            let leaving = cargo.leaving(declaration.file);
            let locals = leaving.locals.entry(declaration.position).or_default();
            locals.insert(declaration.span.start);
            if locals.len() == declaration.block.body.items.len() {
                leaving.locals.remove(&declaration.position);
                leaving.items.insert(declaration.position);
            }
        }
        cargo
    }

    /// Adds the top-level item at `position`.
    pub fn add(&mut self, file: &'a File, position: usize) {
        self.leaving(file).items.insert(position);
    }

    fn leaving(&mut self, file: &'a File) -> &mut Leaving<'a> {
        let at = self.files.iter().rposition(|leaving| leaving.file.name == file.name).unwrap_or_else(|| {
            self.files.push(Leaving { file, items: BTreeSet::new(), locals: BTreeMap::new() });
            self.files.len() - 1
        });
        &mut self.files[at]
    }

    /// The code has the `changes` made that lie within it. `stand_in` is written where its block stood.
    pub fn lift(&self, changes: Vec<(FileName, Edit)>, stand_in: Option<(&Declaration, &str)>) -> Lifted<'a> {
        let (mut orphaned_headers, mut heading) = (Vec::new(), None);
        let mut by_file = BTreeMap::<_, Edits>::new();
        changes.into_iter().for_each(|(name, edit)| by_file.entry(name).or_default().extend([edit]));
        let (mut blocks, mut locals, mut edits) = (Vec::new(), Vec::new(), Vec::new());
        for leaving in &self.files {
            let (file, text) = (leaving.file, leaving.file.text());
            let (changes, mut cuts) = (by_file.remove(&file.name).unwrap_or_default(), Edits::default());
            let (pieces, header) = (leaving.pieces(stand_in.is_some()), header(file));
            let stand_in = stand_in.filter(|(block, _)| block.file.name == file.name);
            let follows_code = || !blocks.is_empty() || self.files.iter().any(|other| !other.locals.is_empty());
            let banner = stand_in.filter(|_| follows_code()).and_then(|_| title(file));
            for run in runs(&pieces) {
                let banner = banner.filter(|banner| banner.start == run.start && banner.end < run.end);
                let start = banner.map_or(run.start, |banner| text.len() - text[banner.end..].trim_start().len());
                heading = heading.or(banner.map(|banner| text[banner].to_owned()));
                blocks.push(changes.apply_within(text, Span::new(start, run.end)));
                cuts.add(match stand_in.filter(|(block, _)| run.contains(block.span)) {
                    Some((_, code)) => Edit::new(run, code),
                    None => delete_lines(text, to_line_end(text, run), false),
                });
            }
            // A licence is no reason to keep a file that has nothing else left.
            let is_left = |&(span, goes): &Piece| !goes && !header.is_some_and(|header| header.contains(span));
            if stand_in.is_none() && !pieces.iter().any(is_left) {
                orphaned_headers.extend(header.map(|header| &text[header]));
                cuts = Edits::from_iter([Edit::new(Span::new(pieces[0].0.start, last_line_end(text, text.len())), "")]);
            }
            for (&position, starts) in &leaving.locals {
                let Some(block) = file.body().items[position].as_block() else { continue };
                let goes = |at: usize| block.body.items.get(at).is_some_and(|item| starts.contains(&item.span().start));
                for run in runs(&attach(block.body.items, &|at| file.gap_inside(block, at), &goes)) {
                    locals.push(changes.apply_within(text, Span::new(line_start(text, run.start), run.end)));
                    let next = text.len() - text[run.end..].trim_start().len();
                    cuts.add(match text[block.inside.start..run.start].trim().is_empty() {
                        true => Edit::new(Span::new(run.start, next), ""),
                        false => delete_lines(text, to_line_end(text, run), next == block.inside.end),
                    });
                }
            }
            cuts.extend(changes.iter().cloned());
            edits.extend(cuts.iter().map(|edit| (file.name.clone(), edit.clone())));
        }
        for (name, changes) in by_file {
            edits.extend(changes.iter().map(|edit| (name.clone(), edit.clone())));
        }
        let locals = (!locals.is_empty()).then(|| format!("locals {{\n{}\n}}", join_locals(&locals)));
        let code = heading.into_iter().chain(locals).chain(blocks).collect::<Vec<_>>().join("\n\n");
        Lifted { code, edits, orphaned_headers }
    }

    /// The distinct licence headers of the files, for a new file to start with.
    pub fn headers(&self) -> Vec<&'a str> {
        let mut seen = BTreeSet::new();
        let all = self.files.iter().filter_map(|leaving| {
            let written = &leaving.file.text()[header(leaving.file)?];
            // One that differs only in its year is needed only if its own file is emptied.
            let is_new = seen.insert(written.replace(|c: char| c.is_ascii_digit(), ""));
            (is_new || leaving.items.len() == leaving.file.body().items.len()).then_some(written)
        });
        indexmap::IndexSet::<_>::from_iter(all).into_iter().collect()
    }
}

impl Leaving<'_> {
    fn pieces(&self, leaves_module: bool) -> Vec<Piece> {
        let (file, items) = (self.file, self.file.body().items);
        let file_stays = leaves_module || self.items.len() < items.len();
        let mut pieces = attach(items, &|at| file.gap_before(at), &|at| self.items.contains(&at));
        // Documentation quotes what lies between two region tags, so they leave together or not at all.
        let (mut open, header) = (BTreeMap::new(), header(file));
        // What introduces the file is true of it only where it is, so it goes only if all the file just moves.
        let mut opening = file.gap_before(0).paragraphs();
        opening.pop_if(|last| !last.iter().any(|&comment| is_banner(comment) || comment.text.starts_with("###")));
        let is_introduction = |paragraph: &Vec<Comment>| {
            let mut texts = paragraph.iter().map(|comment| comment.text.to_lowercase());
            texts.any(|text| text.contains("this file") || text.contains("tfdoc:file:"))
        };
        let introduction: Vec<_> = opening
            .into_iter()
            .filter(is_introduction)
            .flatten()
            .filter(|it| !is_suppression(*it) && !is_region_tag(*it))
            .map(|comment| comment.span)
            .collect();
        for at in 0..pieces.len() {
            let span = pieces[at].0;
            if header.is_some_and(|header| header.contains(span)) || (file_stays && introduction.contains(&span)) {
                pieces[at].1 = false;
            } else if file.comments_in(span) == [span] && is_region_tag(file.comment(span)) {
                pieces[at].1 = false;
                let region = file.comment(span).words().rsplit(' ').next();
                if let Some(start) = open.insert(region, at) {
                    let between = |offset: usize| items.partition_point(|item| item.span().start < offset);
                    let quoted = between(pieces[start].0.start)..between(span.start);
                    // A sample is about its resources, if it has any.
                    let is_resource = |position: &usize| items[*position].name() == "resource";
                    let has_resources = quoted.clone().any(|position| is_resource(&position));
                    let mut subjects = quoted.clone().filter(|position| !has_resources || is_resource(position));
                    let goes = !quoted.is_empty() && subjects.all(|position| self.items.contains(&position));
                    (pieces[start].1, pieces[at].1) = (goes, goes);
                }
            }
        }
        pieces
    }
}

/// The comments at the top of a file that are about the file itself.
pub(crate) fn header(file: &File) -> Option<Span> {
    let paragraphs = file.gap_before(0).paragraphs();
    let last = paragraphs.iter().rfind(|paragraph| paragraph.iter().copied().any(is_about_file))?;
    // A licence in one block comment ends with that, whatever touches it.
    let whole = last.iter().rfind(|comment| is_about_file(**comment)).filter(|comment| comment.text.contains('\n'));
    let last =
        whole.or_else(|| last.iter().rfind(|comment| !is_region_tag(**comment) && !is_suppression(**comment)))?;
    Some(Span::new(paragraphs[0].first()?.span.start, last.span.end))
}

/// The banner at the top of a file, unless it is the first of several that divide the file.
fn title(file: &File) -> Option<Span> {
    let banners = |at| {
        let mut all = file.gap_before(at).paragraphs();
        all.retain(|paragraph| {
            paragraph.iter().copied().any(is_banner) && !paragraph.iter().copied().any(is_about_file)
        });
        all
    };
    let top = banners(0);
    let is_title = top.len() > 1 || (1..file.body().items.len()).all(|at| banners(at).is_empty());
    let first = top.first().filter(|first| is_title && !first.iter().copied().any(is_region_tag))?;
    // What stands under the rule that closes a banner is about the next block.
    let closing = first.iter().skip(1).rfind(|comment| is_banner(**comment));
    Some(Span::new(first.first()?.span.start, closing.or(first.last())?.span.end))
}

/// A comment that touches an item goes with it. A heading goes with all that it heads, and with the
/// item above if it touches that. If some of those stay, it goes only if it speaks of the others.
fn attach<'f>(items: &[Item], gap: &dyn Fn(usize) -> Gap<'f>, goes: &dyn Fn(usize) -> bool) -> Vec<Piece> {
    let (mut pieces, mut section_goes, mut section_end) = (Vec::new(), true, items.len());
    let is_output = |item: &Item| item.as_block().is_some_and(|block| block.kind == "output");
    let outputs = items.iter().rposition(|item| !is_output(item)).map_or(items.len(), |last| last + 1);
    for at in (0..=items.len()).rev() {
        let gap = gap(at);
        let mut paragraphs = gap.paragraphs();
        let own = paragraphs.pop_if(|last| at < items.len() && !last.iter().copied().any(is_banner));
        // Even right under a banner, a linter's suppression is about the next block.
        let last = paragraphs.last_mut().filter(|_| at < items.len());
        let own = own.or_else(|| Some(last?.extract_if(.., |comment| is_suppression(*comment)).collect()));
        let mut add = |comments: &[Comment], goes| pieces.extend(comments.iter().map(|comment| (comment.span, goes)));
        section_goes &= if at < items.len() { goes(at) } else { (0..at).all(goes) };
        add(&own.unwrap_or_default(), goes(at));
        add(&gap.trailing, at > 0 && goes(at - 1));
        let may_be_afterword = at > 0 && matches!(gap.lines.first(), Some(Line::Comment(_)));
        // What stands between a paragraph and the block that it goes with is part of the same text.
        let mut text_goes = false;
        for (place, paragraph) in paragraphs.iter().enumerate() {
            let from = if place == 0 && may_be_afterword { at - 1 } else { at };
            let fit = |leaves| {
                (from..section_end).filter(|&at| goes(at) == leaves).map(|at| shared_words(paragraph, &items[at])).max()
            };
            // Prose is likelier than a banner to be about the next block alone.
            let is_prose = paragraph.len() > 1 && !paragraph.iter().copied().any(is_banner);
            let fits = || {
                let (leaving, staying) = (fit(true).unwrap_or(0), fit(false).unwrap_or(0));
                let names_next = || shared_words(paragraph, &items[at]) > 1;
                leaving > staying || (is_prose && (leaving >= staying.max(1) || names_next()))
            };
            let is_about_leavers = || at < items.len() && goes(at) && fits();
            text_goes = (text_goes && !paragraph.iter().copied().any(is_banner)) || is_about_leavers();
            add(paragraph, (section_goes && (from == at || goes(from))) || text_goes);
        }
        // A heading above resources is not about the outputs that end their file.
        if at == items.len() || (at >= outputs && !goes(at)) || paragraphs.iter().any(|paragraph| !paragraph.is_empty())
        {
            (section_goes, section_end) = (true, at);
        }
        pieces.extend(items.get(at).map(|item| (item.span(), goes(at))));
    }
    pieces.sort();
    pieces
}

/// How many words of a block's labels the comments say, in the singular or the plural.
fn shared_words(comments: &[Comment], item: &Item) -> usize {
    let stems =
        |text: &str| Vec::from_iter(text.to_snake_case().split('_').map(|word| word.trim_end_matches('s').to_owned()));
    let labels = item.as_block().into_iter().flat_map(|block| block.labels);
    let named: BTreeSet<_> = labels.flat_map(|label| stems(label.text)).collect();
    let said: BTreeSet<_> = comments.iter().flat_map(|comment| stems(comment.text)).collect();
    named.intersection(&said).filter(|word| word.len() > 1).count()
}

fn runs(pieces: &[Piece]) -> Vec<Span> {
    let runs = pieces.chunk_by(|above, below| above.1 == below.1).filter(|run| run[0].1);
    runs.map(|run| Span::new(run[0].0.start, run[run.len() - 1].0.end)).collect()
}

/// With the blanks that may follow it.
fn to_line_end(text: &str, span: Span) -> Span {
    let end = line_end(text, span.end);
    if text[span.end..end].trim().is_empty() { Span::new(span.start, end) } else { span }
}

/// Short definitions stand together, and a blank line sets off a long one.
pub(crate) fn join_locals(definitions: &[String]) -> String {
    let mut joined = String::new();
    for (at, definition) in definitions.iter().enumerate() {
        if at > 0 {
            joined += if definition.contains('\n') || definitions[at - 1].contains('\n') { "\n\n" } else { "\n" };
        }
        joined += definition;
    }
    joined
}
