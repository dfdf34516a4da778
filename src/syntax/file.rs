//! One parsed file.

use std::sync::Arc;

use super::error::SyntaxError;
use super::view::View;
use super::{Block, Body, Expr, FileKind, FileName, json, lower, mask, quick, scan};
use crate::text::{Edit, Excerpt, Span};

/// Cheap to clone, and to call by another name.
#[derive(Clone, Debug)]
pub(crate) struct File {
    pub name: FileName,
    content: Arc<Content>,
}

#[derive(Debug)]
pub(crate) struct Content {
    /// The file as it is stored.
    pub source: Arc<str>,
    pub body: Body,
    /// For a JSON or template file, the same content in native syntax.
    view: Option<View>,
    comments: Vec<Span>,
}

impl std::ops::Deref for File {
    type Target = Content;

    fn deref(&self) -> &Content {
        &self.content
    }
}

impl File {
    pub fn parse(name: FileName, source: Arc<str>) -> Result<File, SyntaxError> {
        let view = match name.kind() {
            FileKind::Template => Some(View::of_template(&source)),
            kind if name.is_json() => Some(json::translate(&source, kind)?),
            _ => None,
        };
        let parsed = match parse(view.as_ref().map_or(&source, |view| &view.text)) {
            // `file()` reads any text, so what is no valid template is a file with no expression.
            Err(_) if name.kind() == FileKind::Template => Ok(Default::default()),
            parsed => parsed,
        };
        let (body, comments) = parsed.map_err(|mut error| {
            if let Some(view) = &view {
                error.offset = view.nearest(&source, Span::empty(error.offset)).start;
            }
            error
        })?;
        Ok(File { name, content: Arc::new(Content { source, body, view, comments }) })
    }

    /// The same file, as a module in another folder calls it.
    pub fn called(self, name: FileName) -> File {
        File { name, ..self }
    }

    /// Parses code that a rewrite has put together, as if it were a file.
    pub fn of_code(code: &str) -> Option<File> {
        File::parse(FileName::new("code.tf"), code.into()).ok()
    }

    /// Parses an expression, for [`File::expression`] to return.
    pub fn of_expression(code: &str) -> Option<File> {
        File::of_code(&format!("value = ({code}\n)"))
    }

    /// Parses text as a template file, for [`File::expression`] to return if it is a valid one.
    pub fn of_template(text: &str) -> Option<File> {
        File::parse(FileName::new("template"), text.into()).ok()
    }

    /// The expression that [`File::of_expression`] was given, or the whole of a template file.
    pub fn expression(&self) -> Option<&Expr> {
        Some(self.body.value("value")?.bare())
    }

    /// What the spans point into.
    pub fn text(&self) -> &str {
        self.view.as_ref().map_or(&self.source, |view| &view.text)
    }

    /// Whether a block of a test file is about the module that the file belongs to.
    pub fn runs_own_module(&self, block: &Block) -> bool {
        let source = block.body.blocks_of("module").find_map(|module| module.body.value("source"));
        source.is_none_or(|source| matches!(source.keyword(self.text()), "." | "./"))
    }

    pub fn is_native(&self) -> bool {
        self.view.is_none()
    }

    pub fn all_comments(&self) -> &[Span] {
        &self.comments
    }

    pub fn comments_in(&self, span: Span) -> &[Span] {
        let first = self.comments.partition_point(|comment| comment.start < span.start);
        let count = self.comments[first..].partition_point(|comment| comment.end <= span.end);
        &self.comments[first..first + count]
    }

    /// The same edit of the stored text. In JSON, only the inside of a string can be edited.
    pub fn stored_edit(&self, edit: Edit) -> Option<Edit> {
        match &self.view {
            Some(view) => view.stored_edit(&self.source, &edit),
            None => Some(edit),
        }
    }

    /// The stored text that a span stands for, or the nearest to it.
    pub fn stored_span(&self, span: Span) -> Span {
        self.view.as_ref().map_or(span, |view| view.nearest(&self.source, span))
    }

    pub fn excerpt(&self, span: Span) -> Excerpt {
        Excerpt::new(&self.source, self.stored_span(span))
    }
}

fn parse(text: &str) -> Result<(Body, Vec<Span>), SyntaxError> {
    let (body, comments) = super::scan::with_code(text, |code| quick::parse(text, code))?;
    match body {
        Some(body) => Ok((body, comments)),
        None => Ok((lower::parse(text, &mask::mask(text, &scan(text)?)?)?, comments)),
    }
}
