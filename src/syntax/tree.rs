//! The structure of a file: blocks and their arguments. `'t` is how long the file lives, which
//! holds the text and every node.

use super::Expr;
use crate::text::Span;

#[derive(Debug, Default)]
pub(crate) struct Body<'t> {
    pub items: &'t [Item<'t>],
}

#[derive(Debug)]
pub(crate) enum Item<'t> {
    Attribute(Attribute<'t>),
    Block(Block<'t>),
}

#[derive(Debug)]
pub(crate) struct Attribute<'t> {
    pub name: &'t str,
    pub span: Span,
    pub value: Expr<'t>,
}

#[derive(Debug)]
pub(crate) struct Block<'t> {
    pub kind: &'t str,
    pub labels: &'t [Label<'t>],
    pub span: Span,
    /// What lies between the braces.
    pub inside: Span,
    pub body: Body<'t>,
}

#[derive(Debug)]
pub(crate) struct Label<'t> {
    pub text: &'t str,
    /// With its quotes, if it has any.
    pub span: Span,
}

impl<'t> Body<'t> {
    pub fn attributes(&self) -> impl Iterator<Item = &'t Attribute<'t>> + use<'t> {
        self.items.iter().filter_map(Item::as_attribute)
    }

    pub fn blocks(&self) -> impl Iterator<Item = &'t Block<'t>> + use<'t> {
        self.items.iter().filter_map(Item::as_block)
    }

    pub fn blocks_of<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Block<'a>> {
        self.blocks().filter(move |block| block.kind == kind)
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute<'t>> {
        self.attributes().find(|attribute| attribute.name == name)
    }

    pub fn value(&self, name: &str) -> Option<&Expr<'t>> {
        self.attribute(name).map(|attribute| &attribute.value)
    }
}

impl<'t> Label<'t> {
    /// Without its quotes.
    pub fn inside(&self, text: &str) -> Span {
        let quote = usize::from(text[self.span].starts_with('"'));
        Span::new(self.span.start + quote, self.span.end - quote)
    }
}

impl<'t> Attribute<'t> {
    pub fn name_span(&self) -> Span {
        Span::new(self.span.start, self.span.start + self.name.len())
    }
}

impl<'t> Item<'t> {
    /// An argument's name, or the type of block that this is or makes.
    pub fn name(&self) -> &str {
        match self {
            Item::Attribute(attribute) => attribute.name,
            Item::Block(block) => block.label(0).filter(|_| block.kind == "dynamic").unwrap_or(block.kind),
        }
    }

    pub fn span(&self) -> Span {
        match self {
            Item::Attribute(attribute) => attribute.span,
            Item::Block(block) => block.span,
        }
    }

    pub fn as_attribute(&self) -> Option<&Attribute<'t>> {
        match self {
            Item::Attribute(attribute) => Some(attribute),
            Item::Block(_) => None,
        }
    }

    pub fn as_block(&self) -> Option<&Block<'t>> {
        match self {
            Item::Block(block) => Some(block),
            Item::Attribute(_) => None,
        }
    }
}

impl<'t> Block<'t> {
    pub fn label(&self, position: usize) -> Option<&str> {
        self.labels.get(position).map(|label| label.text)
    }

    /// The block's keyword and labels.
    pub fn header(&self) -> Span {
        let keyword_end = self.span.start + self.kind.len();
        Span::new(self.span.start, self.labels.last().map_or(keyword_end, |label| label.span.end))
    }

    /// Whether it has `when = destroy`.
    pub fn is_destroy_time(&self, text: &str) -> bool {
        self.body.value("when").is_some_and(|when| when.keyword(text) == "destroy")
    }

    /// The name that the content of a `dynamic` block calls its element by.
    pub fn iterator<'a>(&'a self, text: &'a str) -> Option<&'a str> {
        let label = self.label(0).filter(|_| self.kind == "dynamic")?;
        Some(self.body.value("iterator").map_or(label, |name| name.keyword(text)))
    }
}
