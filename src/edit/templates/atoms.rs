//! A document as the characters that it renders and the holes between them, each with its place
//! in the source.

use crate::syntax::{Expr, ExprKind, File, Part, unescape};
use crate::text::{Span, content_start};

pub(crate) struct Atoms<'a>(pub(super) Vec<(Atom<'a>, Span)>);

#[derive(Clone, Copy)]
pub(super) enum Atom<'a> {
    Character(char),
    Hole(Option<&'a Expr<'a>>),
}

pub(crate) enum Piece<'a> {
    Text(String),
    /// `None` for a directive, and for a hole that only a later rendering fills.
    Hole(Option<&'a Expr<'a>>),
}

impl<'a> Atoms<'a> {
    /// A quoted string, a heredoc or the whole of a template file. A `<<-` keeps its indentation.
    pub fn of_string(text: &str, string: &'a Expr<'a>) -> Option<Self> {
        let ExprKind::Template(parts) = string.kind else { return None };
        let mut atoms = Atoms(Vec::new());
        for part in parts {
            match part {
                Part::Text(span) => atoms.decode(text, *span, !string.is_heredoc(text)),
                Part::Interpolation(expr, _) => {
                    let start = text[..expr.span.start].rfind("${")?;
                    let end = expr.span.end + text[expr.span.end..].find('}')? + 1;
                    atoms.0.push((Atom::Hole(Some(expr)), Span::new(start, end)));
                }
                Part::Directive(directive) => atoms.0.push((Atom::Hole(None), directive.subject.span)),
            }
        }
        Some(atoms)
    }

    /// A file that `file()` reads, in which nothing is a hole or an escape.
    pub fn of_plain_file(file: &File) -> Self {
        let content = &file.source[content_start(&file.source)..];
        let start = file.text().find('\n').map_or(0, |header| header + 1);
        let atom = |(at, c): (usize, char)| (Atom::Character(c), Span::new(start + at, start + at + c.len_utf8()));
        Atoms(content.char_indices().map(atom).collect())
    }

    /// Whether the rendered text is known to be a valid template, which a directive leaves open.
    fn is_template(&self) -> bool {
        let spell = |piece| match piece {
            Piece::Text(text) => Some(text),
            Piece::Hole(hole) => hole.map(|_| "${hole}".to_owned()),
        };
        let text: Option<String> = self.pieces().into_iter().map(spell).collect();
        text.and_then(|text| File::of_template(&text)).is_some_and(|file| file.expression().is_some())
    }

    /// The document as a template in its turn, in which `$${name}` has become a hole.
    /// `None` unless it is known to be a valid one.
    pub fn rendered_again(self) -> Option<Self> {
        if !self.is_template() {
            return None;
        }
        let (mut atoms, mut depth) = (Vec::<(Atom, Span)>::new(), 0);
        for (atom, span) in self.0 {
            let brace = match atom {
                Atom::Character('{') => 1,
                Atom::Character('}') => -1,
                _ => 0,
            };
            let opens = match atoms.as_slice() {
                [.., (Atom::Character(first), _), (Atom::Character(second), _)] if first == second => false,
                [.., (Atom::Character('$' | '%'), _)] => brace == 1,
                _ => false,
            };
            match atoms.last_mut() {
                Some(last) if depth > 0 || opens => {
                    *last = (Atom::Hole(None), Span::new(last.1.start, span.end));
                    depth += brace;
                }
                _ => atoms.push((atom, span)),
            }
        }
        Some(Atoms(atoms))
    }

    pub fn pieces(&self) -> Vec<Piece<'a>> {
        let mut pieces = Vec::new();
        self.0.iter().for_each(|(atom, _)| atom.append_to(&mut pieces));
        pieces
    }

    fn decode(&mut self, text: &str, span: Span, is_quoted: bool) {
        let mut at = span.start;
        while let Some(first) = text[at..span.end].chars().next() {
            let rest = &text[at..span.end];
            let escape = |length: usize| Some((unescape(rest.get(..length)?).chars().next()?, length));
            let escaped = match rest.as_bytes() {
                [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => Some((first, 2)),
                [b'\\', b'u', ..] if is_quoted => escape(6),
                [b'\\', b'U', ..] if is_quoted => escape(10),
                [b'\\', ..] if is_quoted => escape(2),
                _ => None,
            };
            let (character, length) = escaped.unwrap_or((first, first.len_utf8()));
            self.0.push((Atom::Character(character), Span::new(at, at + length)));
            at += length;
        }
    }
}

impl<'a> Atom<'a> {
    pub fn append_to(self, pieces: &mut Vec<Piece<'a>>) {
        match (self, pieces.last_mut()) {
            (Atom::Character(character), Some(Piece::Text(text))) => text.push(character),
            (Atom::Character(character), _) => pieces.push(Piece::Text(character.to_string())),
            (Atom::Hole(expr), _) => pieces.push(Piece::Hole(expr)),
        }
    }
}
