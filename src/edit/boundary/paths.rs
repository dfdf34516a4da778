//! The caller's files and folders that the blocks name. They stay where they are, and become inputs.

use std::collections::BTreeSet;

use super::port::Port;
use crate::model::Declaration;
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
}

/// Where a declaration says `path.module`.
pub(crate) fn module_paths(block: &Declaration) -> Vec<Span> {
    places(block).into_iter().map(|(span, _)| span).collect()
}

pub(super) fn callers_paths<'a>(blocks: &[Declaration<'a>]) -> Vec<CallersPath<'a>> {
    let all: Vec<_> =
        blocks.iter().flat_map(|block| places(block).into_iter().map(|place| (block.file, place))).collect();
    let folder = |&(file, (span, _)): &(&'a File, (Span, _))| CallersPath {
        port: Port::path("path.module".to_owned(), Vec::new()),
        file,
        span,
        is_in_text: false,
    };
    let narrow = |&(file, (span, string)): &(&'a File, (Span, Option<&Expr>))| narrowed(file, span, string?);
    let narrow: Option<Vec<_>> = all.iter().map(narrow).collect();
    let is_few =
        |paths: &Vec<CallersPath>| BTreeSet::from_iter(paths.iter().map(|path| &path.port.code)).len() <= MAX_PATHS;
    narrow.filter(is_few).unwrap_or_else(|| all.iter().map(folder).collect())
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

/// For `"${path.module}/files/a.txt"` the folder `files`, and for `"${path.module}/a.txt"` the file.
fn narrowed<'a>(file: &'a File, span: Span, string: &Expr) -> Option<CallersPath<'a>> {
    const START: &str = "\"${path.module}/";
    let (text, ExprKind::Template(parts)) = (file.text(), string.kind) else { return None };
    let rest = text[string.span].strip_prefix(START).filter(|_| string.span.start + 3 == span.start)?;
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    let upward = rest.len() - rest.trim_start_matches("../").len();
    let (way, after) = rest.split_at(upward + rest[upward..].find(|c| !is_plain(c))?);
    let (name, is_whole) = (way[upward..].trim_start_matches('.'), after == "\"" && parts.len() == 2);
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) || !(is_whole || after.starts_with('/')) {
        return None;
    }
    let stem = name.split_once('.').filter(|_| is_whole).map(|(stem, _)| stem);
    let step = format!("{}_{}", stem.unwrap_or(name), if is_whole { "path" } else { "dir" });
    let port = Port::path(format!("{START}{way}\""), vec![step]);
    let stretch = Span::new(string.span.start + 1, string.span.start + START.len() + way.len());
    Some(CallersPath { port, file, span: if is_whole { string.span } else { stretch }, is_in_text: !is_whole })
}
