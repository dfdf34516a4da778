//! A document's JSON, with the holes in it and the places of its values in the source.

use super::atoms::{Atom, Atoms, Piece};
use crate::syntax::json::{self, HOLE, Json};
use crate::text::Span;

pub(crate) struct Document<'a> {
    pub root: Node<'a>,
    /// A hole that stands where a key or a comma should, and so may write any number of entries.
    pub splice: Option<Span>,
}

pub(crate) struct Node<'a> {
    pub span: Span,
    pub kind: Kind<'a>,
}

pub(crate) enum Kind<'a> {
    /// A number, `true`, `false` or `null`.
    Literal(String),
    /// Outside quotes, one hole or a run of text and holes.
    Bare(Vec<Piece<'a>>),
    /// The decoded content, and what lies between the quotes.
    String(Vec<Piece<'a>>, Span),
    Array(Vec<Node<'a>>),
    Object(Vec<(Vec<Piece<'a>>, Node<'a>)>),
}

pub(crate) struct Invalid {
    pub span: Span,
    pub reason: &'static str,
}

pub(crate) fn parse<'a>(atoms: &Atoms<'a>) -> Result<Document<'a>, Invalid> {
    let mut rendered = Rendered { text: String::new(), atoms: &atoms.0, starts: Vec::new() };
    for (atom, _) in &atoms.0 {
        rendered.starts.push(rendered.text.len());
        rendered.text.push(match *atom {
            // Any other control character is as invalid, and is no hole.
            Atom::Character(HOLE) => '\u{1}',
            Atom::Character(character) => character,
            Atom::Hole(_) => HOLE,
        });
    }
    let document = json::read(&rendered.text)
        .map_err(|json::Invalid { offset, reason }| Invalid { span: rendered.source(offset), reason })?;
    Ok(Document { root: rendered.node(&document.root), splice: document.splice.map(|hole| rendered.source(hole)) })
}

/// The text of a string or key that has no holes.
pub(crate) fn constant<'p>(pieces: &'p [Piece]) -> Option<&'p str> {
    match pieces {
        [] => Some(""),
        [Piece::Text(text)] => Some(text),
        _ => None,
    }
}

/// The text that a document renders.
struct Rendered<'a, 's> {
    text: String,
    atoms: &'s [(Atom<'a>, Span)],
    /// Where each atom starts in `text`.
    starts: Vec<usize>,
}

impl<'a> Rendered<'a, '_> {
    fn position(&self, offset: usize) -> usize {
        self.starts.partition_point(|start| *start < offset)
    }

    /// The source of the character at an offset, or of the last.
    fn source(&self, offset: usize) -> Span {
        self.atoms.get(self.position(offset)).or(self.atoms.last()).map(|(_, span)| *span).unwrap_or_default()
    }

    fn node(&self, json: &Json) -> Node<'a> {
        let atoms = &self.atoms[self.position(json.span.start)..self.position(json.span.end)];
        let (first, last) = (atoms[0].1, atoms[atoms.len() - 1].1);
        let kind = match &json.kind {
            json::Kind::Literal => Kind::Literal(self.text[json.span.range()].to_owned()),
            json::Kind::Bare => Kind::Bare(self.pieces(json)),
            json::Kind::String(_) => Kind::String(self.pieces(json), Span::new(first.end, last.start)),
            json::Kind::Array(items) => Kind::Array(items.iter().map(|item| self.node(item)).collect()),
            json::Kind::Object(entries) => {
                Kind::Object(entries.iter().map(|(key, value)| (self.pieces(key), self.node(value))).collect())
            }
        };
        Node { span: Span::new(first.start, last.end), kind }
    }

    fn pieces(&self, json: &Json) -> Vec<Piece<'a>> {
        let texts = match &json.kind {
            json::Kind::String(texts) => texts.clone(),
            _ => self.text[json.span.range()].split(HOLE).map(str::to_owned).collect(),
        };
        let atoms = &self.atoms[self.position(json.span.start)..self.position(json.span.end)];
        let mut holes = atoms
            .iter()
            .filter_map(|(atom, _)| if let Atom::Hole(expr) = atom { Some(Piece::Hole(*expr)) } else { None });
        texts
            .into_iter()
            .flat_map(|text| [(!text.is_empty()).then_some(Piece::Text(text)), holes.next()])
            .flatten()
            .collect()
    }
}
