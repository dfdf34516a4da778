//! Finds the calls that read a file, and the file behind each.

use super::local_value;
use crate::edit::Context;
use crate::model::{Declaration, Index, Kind};
use crate::syntax::{Expr, ExprKind, File, FileKind, Part, unescape};

/// A call of `file()` or `templatefile()`.
#[derive(Clone, Copy)]
pub(crate) struct FileCall<'a> {
    pub owner: Declaration<'a>,
    pub expr: &'a Expr,
    pub path: &'a Expr,
    /// `None` for `file()`.
    pub vars: Option<&'a Expr>,
}

/// Stand for `path.module` and `path.root` while a path is put together. No real path has them.
const MODULE: &str = "\0module";
const ROOT: &str = "\0root";
const MAX_LOCALS: usize = 4;

impl<'a> FileCall<'a> {
    pub fn new(owner: Declaration<'a>, expr: &'a Expr) -> Option<Self> {
        match (expr.as_call("file"), expr.as_call("templatefile")) {
            (Some([path]), _) => Some(FileCall { owner, expr, path, vars: None }),
            (_, Some([path, vars])) => Some(FileCall { owner, expr, path, vars: Some(vars) }),
            _ => None,
        }
    }

    /// The file's path from the module's folder, as it is when the engine runs there.
    pub fn name(&self, index: &Index<'a>) -> Option<String> {
        self.place(index).map(|(name, _)| name)
    }

    /// `None` if the path is computed, or the file could not be read.
    pub fn file(&self, context: &Context<'a>) -> Option<&'a File> {
        let (name, starts_at_module) = self.place(context.index)?;
        let file = context.model.file(name).ok().filter(|file| file.name.kind() == FileKind::Template)?;
        // Any other path starts at the root module, which is this one only if nothing calls it.
        (starts_at_module || context.model.surroundings().callers.is_empty()).then_some(file)
    }

    fn place(&self, index: &Index<'a>) -> Option<(String, bool)> {
        let path = spelled_out(index, self.owner.file, self.path, MAX_LOCALS)?;
        let (start, rest) = path.split_once('/').filter(|(it, _)| [MODULE, ROOT].contains(it)).unwrap_or(("", &path));
        if rest.contains('\0') || (start.is_empty() && rest.starts_with(['/', '~'])) {
            return None;
        }
        let mut parts = Vec::new();
        for part in rest.split('/').filter(|part| !matches!(*part, "" | ".")) {
            match parts.last() {
                Some(&last) if part == ".." && last != ".." => drop(parts.pop()),
                _ => parts.push(part),
            }
        }
        Some((parts.join("/"), start == MODULE))
    }
}

fn spelled_out<'a>(index: &Index<'a>, file: &'a File, expr: &'a Expr, locals: usize) -> Option<String> {
    let (text, expr) = (file.text(), expr.bare());
    match &expr.kind {
        ExprKind::Template(parts) if !expr.is_heredoc(text) => {
            let part = |part: &'a Part| match part {
                Part::Text(span) => Some(unescape(&text[*span])),
                Part::Interpolation(inner, [false, false]) => spelled_out(index, file, inner, locals),
                _ => None,
            };
            parts.iter().map(part).collect()
        }
        _ if expr.is_path(text, "path", "module") => Some(MODULE.to_owned()),
        _ if expr.is_path(text, "path", "root") || expr.is_path(text, "path", "cwd") => Some(ROOT.to_owned()),
        _ => {
            let (local, value) = local_value(index, file, expr)?;
            spelled_out(index, local.file, value, locals.checked_sub(1)?)
        }
    }
}

pub(crate) fn file_calls<'a>(index: &Index<'a>) -> Vec<FileCall<'a>> {
    let mut calls = Vec::new();
    for owner in index.declarations.iter().filter(|it| it.file.text()[it.extent()].contains("file")) {
        owner.visit(&mut |place| {
            calls.extend(FileCall::new(*owner, place.expr));
            true
        });
    }
    calls
}

pub(crate) fn template_file_sources<'a, 'i>(index: &'i Index<'a>) -> impl Iterator<Item = &'i Declaration<'a>> {
    index.declared(Kind::Data).filter(|it| it.address.type_name == "template_file")
}
