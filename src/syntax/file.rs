//! One parsed file.

use std::fmt;
use std::sync::Arc;

use bumpalo::Bump;
use self_cell::{MutBorrow, self_cell};

use super::error::SyntaxError;
use super::view::View;
use super::{Block, Body, Expr, FileKind, FileName, TokenKind, json, lower, mask, quick, scan};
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
    tree: Tree,
    comments: Vec<Span>,
}

self_cell!(
    struct Tree {
        owner: Storage,
        #[covariant]
        dependent: Body,
    }
);

/// All that a tree points into. One arena is several times quicker to fill, walk and free than
/// a heap allocation for each node.
struct Storage {
    source: Arc<str>,
    /// For a JSON or template file, the same content in native syntax.
    view: Option<View>,
    arena: MutBorrow<Bump>,
}

impl Storage {
    fn text(&self) -> &str {
        self.view.as_ref().map_or(&self.source, |view| &view.text)
    }
}

impl fmt::Debug for Tree {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.borrow_dependent().fmt(out)
    }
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
        let (storage, mut comments) =
            (Storage { source: source.clone(), view, arena: MutBorrow::new(Bump::new()) }, Vec::new());
        let tree = Tree::try_new(storage, |storage| match parse(storage.text(), storage.arena.borrow_mut()) {
            Ok((body, found)) => {
                comments = found;
                Ok(body)
            }
            // `file()` reads any text, so what is no valid template is a file with no expression.
            Err(_) if name.kind() == FileKind::Template => Ok(Body::default()),
            Err(error) => {
                let stored = storage.view.as_ref().map(|view| view.nearest(&source, Span::empty(error.offset)).start);
                Err(SyntaxError { offset: stored.unwrap_or(error.offset), ..error })
            }
        })?;
        Ok(File { name, content: Arc::new(Content { source, tree, comments }) })
    }

    pub fn body(&self) -> &Body<'_> {
        self.tree.borrow_dependent()
    }

    fn view(&self) -> Option<&View> {
        self.tree.borrow_owner().view.as_ref()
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
    pub fn expression(&self) -> Option<&Expr<'_>> {
        Some(self.body().value("value")?.bare())
    }

    /// What the spans point into.
    pub fn text(&self) -> &str {
        self.tree.borrow_owner().text()
    }

    /// Whether a block of a test file is about the module that the file belongs to.
    pub fn runs_own_module(&self, block: &Block) -> bool {
        let source = block.body.blocks_of("module").find_map(|module| module.body.value("source"));
        source.is_none_or(|source| matches!(source.keyword(self.text()), "." | "./"))
    }

    pub fn is_native(&self) -> bool {
        self.view().is_none()
    }

    pub fn all_comments(&self) -> &[Span] {
        &self.comments
    }

    pub fn comments_in(&self, span: Span) -> &[Span] {
        let first = self.comments.partition_point(|comment| comment.start < span.start);
        match &self.comments[first..] {
            [next, ..] if next.end > span.end => &[],
            rest => &rest[..rest.partition_point(|comment| comment.end <= span.end)],
        }
    }

    /// The same edit of the stored text. In JSON, only the inside of a string can be edited.
    pub fn stored_edit(&self, edit: Edit) -> Option<Edit> {
        match self.view() {
            Some(view) => view.stored_edit(&self.source, &edit),
            None => Some(edit),
        }
    }

    /// The stored text that a span stands for, or the nearest to it.
    pub fn stored_span(&self, span: Span) -> Span {
        self.view().map_or(span, |view| view.nearest(&self.source, span))
    }

    pub fn excerpt(&self, span: Span) -> Excerpt {
        Excerpt::new(&self.source, self.stored_span(span))
    }
}

fn parse<'t>(text: &'t str, arena: &'t mut Bump) -> Result<(Body<'t>, Vec<Span>), SyntaxError> {
    /// Few trees take more, and the arena grows for those.
    const BYTES_PER_BYTE: usize = 4;
    if text.len() > scan::MAX_TOKENS {
        scan(text)?;
    }
    *arena = Bump::with_capacity(text.len() * BYTES_PER_BYTE);
    quick::parse(text, arena).map_or_else(|| in_full(text, arena), Ok)
}

/// The tree and the comments, as hcl-edit and the scanner read them.
pub(super) fn in_full<'t>(text: &'t str, arena: &'t Bump) -> Result<(Body<'t>, Vec<Span>), SyntaxError> {
    let tokens = scan(text)?;
    let comments = tokens.iter().filter(|token| token.kind == TokenKind::Comment).map(|token| token.span).collect();
    Ok((lower::parse(text, &mask::mask(text, &tokens)?, arena)?, comments))
}
