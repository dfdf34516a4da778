//! Finds the calls that read a file, and the file behind each.

use crate::edit::Context;
use crate::model::{Declaration, Index, Kind};
use crate::syntax::{Expr, File, FileKind, FileName};

/// A call of `file()` or `templatefile()`.
#[derive(Clone, Copy)]
pub(crate) struct FileCall<'a> {
    pub owner: Declaration<'a>,
    pub expr: &'a Expr<'a>,
    pub path: &'a Expr<'a>,
    /// `None` for `file()`.
    pub vars: Option<&'a Expr<'a>>,
}

impl<'a> FileCall<'a> {
    pub fn new(owner: Declaration<'a>, expr: &'a Expr<'a>) -> Option<Self> {
        match (expr.as_call("file"), expr.as_call("templatefile")) {
            (Some([path]), _) => Some(FileCall { owner, expr, path, vars: None }),
            (_, Some([path, vars])) => Some(FileCall { owner, expr, path, vars: Some(vars) }),
            _ => None,
        }
    }

    /// The file's path from the module's folder, unless that depends on the inputs or on a caller.
    pub fn name(&self, context: &Context<'a>) -> Option<FileName> {
        let module = context.evaluator.home();
        let path = module.locate(&module.evaluate_in_block(self.owner.file, self.path))?;
        Some(context.model.name_of(&path))
    }

    /// `None` if the path is not known, or the file could not be read.
    pub fn file(&self, context: &Context<'a>) -> Option<&'a File> {
        context.model.file(self.name(context)?.as_str()).ok().filter(|file| file.name.kind() == FileKind::Template)
    }
}

pub(crate) fn file_calls<'a>(index: &Index<'a>) -> Vec<FileCall<'a>> {
    let mut calls = Vec::new();
    for owner in index.declarations.iter().filter(|declared| declared.file.text()[declared.extent()].contains("file")) {
        owner.visit(&mut |place| {
            calls.extend(FileCall::new(*owner, place.expr));
            true
        });
    }
    calls
}

pub(crate) fn template_file_sources<'a, 'i>(index: &'i Index<'a>) -> impl Iterator<Item = &'i Declaration<'a>> {
    index.declared(Kind::Data).filter(|declared| declared.address.type_name == "template_file")
}
