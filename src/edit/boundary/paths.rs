//! The caller's files and folders that the blocks name. They stay where they are, and become inputs.

use std::collections::{BTreeMap, BTreeSet};

use super::port::Port;
use crate::edit::runs_at_destroy;
use crate::model::{Declaration, Index, Kind};
use crate::syntax::{Expr, ExprKind, File, Slot};
use crate::text::Span;

/// With more paths than this, one input for the caller's folder serves them all.
const MAX_PATHS: usize = 3;

pub(super) struct CallersPath<'a> {
    /// Its one step is the name of the file or the folder, with `path` or `dir`.
    pub port: Port<'a>,
    pub file: &'a File,
    /// What the input takes the place of.
    pub span: Span,
    /// Whether that is a stretch of a string, and no expression.
    pub is_in_text: bool,
    /// For a folder, the file in it and its string, if that is spelled out.
    whole: Option<(Port<'a>, Span)>,
}

/// Where a declaration says `path.module`.
pub(crate) fn module_paths(block: &Declaration) -> Vec<Span> {
    places(block).into_iter().map(|(span, _)| span).collect()
}

/// Whether a declaration reads a file that stays with the caller.
pub(super) fn names_a_path(block: &Declaration) -> bool {
    !places(block).is_empty() || !from_working_directory(std::slice::from_ref(block)).is_empty()
}

/// A path from the working directory stays as it is if the `reused` module spells it out too.
pub(super) fn callers_paths<'a>(blocks: &[Declaration<'a>], reused: Option<&Index>) -> Vec<CallersPath<'a>> {
    let theirs = from_working_directory(reused.map_or(&[], |callee| &callee.declarations));
    let theirs: BTreeSet<_> = theirs.into_iter().map(|path| path.port.code).collect();
    let own = from_working_directory(blocks).into_iter().filter(|path| !theirs.contains(&path.port.code));
    let mut all = Vec::from_iter(from_module(blocks).into_iter().chain(own));
    // The module need not know the name of the one file that it reads in a folder.
    let mut files = BTreeMap::<_, BTreeSet<_>>::new();
    for path in &all {
        files.entry(path.port.code.clone()).or_default().insert(path.whole.as_ref().map(|(port, _)| port.code.clone()));
    }
    for path in all.iter_mut().filter(|path| reused.is_none() && files[&path.port.code].len() == 1) {
        if let Some((port, span)) = path.whole.take() {
            (path.port, path.span, path.is_in_text) = (port, span, false);
        }
    }
    all
}

fn from_module<'a>(blocks: &[Declaration<'a>]) -> Vec<CallersPath<'a>> {
    let all: Vec<_> =
        blocks.iter().flat_map(|block| places(block).into_iter().map(|place| (block.file, place))).collect();
    let folder = |&(file, (span, _)): &(&'a File, (Span, _))| CallersPath {
        port: Port::path("path.module".to_owned(), Vec::new()),
        file,
        span,
        is_in_text: false,
        whole: None,
    };
    let narrow = |&(file, (span, string)): &(&'a File, (Span, Option<&Expr>))| {
        narrowed(file, string.filter(|string| string.span.start + 3 == span.start)?, "\"${path.module}/")
    };
    let narrow: Option<Vec<_>> = all.iter().map(narrow).collect();
    let is_few =
        |paths: &Vec<CallersPath>| BTreeSet::from_iter(paths.iter().map(|path| &path.port.code)).len() <= MAX_PATHS;
    narrow.filter(is_few).unwrap_or_else(|| all.iter().map(folder).collect())
}

/// A path such as `"./policy.json"` would still work in the module, and tie it to this caller unseen.
fn from_working_directory<'a>(blocks: &[Declaration<'a>]) -> Vec<CallersPath<'a>> {
    let (mut read, mut given, mut doubtful) = (Vec::new(), Vec::new(), Vec::new());
    for block in blocks {
        let path = |string: &Expr| {
            let is_dotted = block.file.text()[string.span].starts_with("\"./");
            narrowed(block.file, string, if is_dotted { "\"./" } else { "\"" })
        };
        let late = Vec::from_iter(block.block.body.items.iter().filter(|item| runs_at_destroy(block, item)));
        block.visit(&mut |place| {
            let may_read_input =
                !place.bound.contains(&"var") && !late.iter().any(|item| item.span().contains(place.expr.span));
            if let (true, ExprKind::Call { arguments: [first, ..], .. }) = (may_read_input, place.expr.kind) {
                read.extend(path(first).filter(|_| place.expr.reads_files()));
            }
            true
        });
        let is_provided = matches!(block.address.kind, Kind::Resource | Kind::Data);
        for argument in block.block.body.attributes().filter(|_| is_provided) {
            match argument.name {
                "source_dir" | "source_file" => given.extend(path(&argument.value)),
                "filename" | "source" => doubtful.extend(path(&argument.value)),
                _ => {}
            }
        }
    }
    // Such an argument may be a name or an output, unless the blocks read that path too.
    let undotted = |path: &CallersPath| path.port.code.replacen("\"./", "\"", 1);
    let known: BTreeSet<_> = read.iter().chain(&given).map(undotted).collect();
    given.extend(doubtful.into_iter().filter(|path| known.contains(&undotted(path))));
    // Two spellings of one path would make two inputs.
    let mut all = Vec::from_iter(read.into_iter().chain(given));
    let dotted = all.iter().filter(|path| path.port.code.starts_with("\"./")).map(undotted).collect::<BTreeSet<_>>();
    let bare = BTreeSet::from_iter(all.iter().map(|path| path.port.code.clone()));
    all.retain(|path| !(dotted.contains(&undotted(path)) && bare.contains(&undotted(path))));
    all
}

/// Each `path.module`, with the string that interpolates it.
fn places<'a>(block: &Declaration<'a>) -> Vec<(Span, Option<&'a Expr<'a>>)> {
    let (text, mut found) = (block.file.text(), Vec::new());
    block.visit(&mut |place| {
        if place.expr.is_path(text, "path", "module") && !place.bound.contains(&"path") {
            found.push((
                place.expr.span,
                if let Slot::Interpolation(string) = place.slot { Some(string) } else { None },
            ));
        }
        true
    });
    found
}

/// For `files/a.txt` after the `start` of the string the folder `files`, and for `a.txt` the file.
fn narrowed<'a>(file: &'a File, string: &Expr, start: &str) -> Option<CallersPath<'a>> {
    let is_template = matches!(string.kind, ExprKind::Template(_));
    let rest = file.text()[string.span].strip_prefix(start).filter(|_| is_template)?;
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    let upward = rest.len() - rest.trim_start_matches("../").len();
    let (way, after) = rest.split_at(upward + rest[upward..].find(|c| !is_plain(c))?);
    let (name, is_whole) = (way[upward..].trim_start_matches('.'), after == "\"");
    if !is_name(name) || !(is_whole || after.starts_with('/')) {
        return None;
    }
    let of_file = |way: &str, name: &str| Port::path(format!("{start}{way}\""), vec![file_step(name)]);
    if is_whole {
        return Some(CallersPath { port: of_file(way, name), file, span: string.span, is_in_text: false, whole: None });
    }
    let all = rest.strip_suffix('"').filter(|all| all.chars().all(|c| is_plain(c) || c == '/'));
    let last = all.and_then(|all| all.rsplit('/').next()).filter(|last| last.contains('.') && is_name(last));
    Some(CallersPath {
        port: Port::path(format!("{start}{way}\""), vec![format!("{name}_dir")]),
        file,
        span: Span::new(string.span.start + 1, string.span.start + start.len() + way.len()),
        is_in_text: true,
        whole: all.zip(last).map(|(all, last)| (of_file(all, last), string.span)),
    })
}

fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
}

fn file_step(name: &str) -> String {
    let is_template = |kind: &str| kind.ends_with("tpl") || kind.ends_with("tmpl");
    match name.split_once('.') {
        Some((stem, "ps1" | "sh")) if !stem.contains("script") && !stem.contains("data") => {
            format!("{stem}_script_path")
        }
        Some((stem, kind)) if is_template(kind) && !stem.contains("template") && !stem.contains("data") => {
            format!("{stem}_template_path")
        }
        Some((stem, kind @ ("cert" | "conf" | "key" | "zip"))) if !stem.ends_with(kind) => {
            format!("{stem}_{kind}_path")
        }
        parts => format!("{}_path", parts.map_or(name, |(stem, _)| stem)),
    }
}
