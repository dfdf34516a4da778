//! Strings as sequences of text and holes, and the conversions that leave a value as it is.

use super::super::configuration::Configuration;
use super::super::expressions::Scope;
use super::super::fold::{self, INTERPOLATION, STRING};
use super::super::places::Places;
use super::super::term::{Head, Term};
use super::rebuilt;
use crate::intent::documents::Type;
use crate::syntax::File;

/// How many locals and conditions a type is followed through.
const MAX_STEPS: usize = 12;

pub(super) fn call(name: &str, argument: Term) -> Term {
    Term::new(Head::Call(name.to_owned()), vec![argument])
}

pub(super) fn arguments<'t>(term: &'t Term, function: &str) -> Option<&'t [Term]> {
    matches!(&term.head, Head::Call(name) if name == function).then_some(&term.parts)
}

pub(super) fn is_heredoc(term: &Term) -> bool {
    term.is_form("heredoc false") || is_indented(term)
}

pub(super) fn is_indented(term: &Term) -> bool {
    term.is_form("heredoc true")
}

/// Whether the term writes the value of its one part into the text around it.
pub(super) fn is_hole(term: &Term) -> bool {
    matches!(&term.head, Head::Form(form) if form == INTERPOLATION || form.starts_with("strip "))
}

/// Whether the term is a hole or a directive with a `~`.
pub(super) fn has_strip(term: &Term) -> bool {
    matches!(&term.head, Head::Form(form) if form.starts_with("strip ") || form.starts_with("directive ") && form.contains("true"))
}

/// The parts of a string, with the escapes in its text decoded.
pub(super) fn pieces(term: &Term) -> Option<Vec<Term>> {
    match &term.head {
        Head::Text(_) => Some(vec![term.clone()]),
        _ if is_heredoc(term) => Some(term.parts.iter().map(decoded).collect()),
        _ => (term.is_form(STRING) || term.is_form("template")).then(|| term.parts.clone()),
    }
}

fn decoded(piece: &Term) -> Term {
    let branch = |part: &Term| match part.is_form("branch") {
        true => Term::new(part.head.clone(), part.parts.iter().map(decoded).collect()),
        false => part.clone(),
    };
    match piece.as_text() {
        Some(text) => Term::text(&text.replace("$${", "${").replace("%%{", "%{")),
        None => Term::new(piece.head.clone(), piece.parts.iter().map(branch).collect()),
    }
}

/// The parts of a template's text, with these values for its names.
pub(super) fn template(text: &str, values: &[(String, Term)]) -> Option<Vec<Term>> {
    let (file, places) = (File::of_template(text)?, Places::default());
    let mut scope = Scope::new(file.text(), &places);
    for (name, value) in values {
        // The provider makes every var a string.
        scope = scope.with(name, Some(fold::call("tostring", vec![value.clone()])));
    }
    let mut pieces = pieces(&scope.term(file.expression()?))?;
    // A template is read as a heredoc, which adds a line break.
    let last = pieces.pop()?;
    pieces.extend(Some(last.as_text()?.strip_suffix('\n')?).filter(|it| !it.is_empty()).map(Term::text));
    Some(pieces)
}

/// What a string says when it is rendered again, as the provider does with an inline template.
pub(super) fn rendered_again(string: &Term, vars: &[(String, Term)]) -> Option<Vec<Term>> {
    let (mut text, mut values) = (String::new(), vars.to_vec());
    for piece in pieces(string)? {
        match piece.as_text() {
            Some(more) => text += more,
            None => {
                let name = format!("outer_hole_{}", values.len());
                text += &format!("${{{name}}}");
                values.push((name, piece.parts.first().filter(|_| piece.is_form(INTERPOLATION))?.clone()));
            }
        }
    }
    template(&text, &values)
}

/// Whether a `~` in the piece, or in a directive's branches, reaches the string's own text.
fn strips_text(piece: &Term) -> bool {
    let branches = piece.parts.iter().filter(|it| it.is_form("branch"));
    has_strip(piece) || branches.flat_map(|it| &it.parts).any(strips_text)
}

/// Joins constant holes to the text around them. Under `<<-`, space would count as indentation.
pub(super) fn joined(pieces: Vec<Term>, is_indented: bool) -> Vec<Term> {
    let is_neutral =
        |text: &&str| !is_indented || (text.starts_with(|c: char| !c.is_whitespace()) && !text.contains('\n'));
    let strips = pieces.iter().any(strips_text);
    let mut result: Vec<Term> = Vec::new();
    for mut piece in pieces {
        for branch in piece.parts.iter_mut().filter(|it| it.is_form("branch") && !strips) {
            branch.parts = joined(std::mem::take(&mut branch.parts), is_indented);
        }
        let opened = match piece.parts.first().filter(|_| piece.is_form(INTERPOLATION) && !strips) {
            Some(inner) if inner.is_form(STRING) && !is_indented => inner.parts.clone(),
            Some(inner) => {
                let constant = inner.as_plain_text().filter(|it| is_neutral(&it.as_str()));
                vec![constant.map_or(piece, |it| Term::text(&it))]
            }
            None => vec![piece],
        };
        for piece in opened.into_iter().filter(|it| it.as_text() != Some("")) {
            match (result.last_mut().map(|last| &mut last.head), piece.as_text()) {
                (Some(Head::Text(text)), Some(more)) => text.push_str(more),
                _ => result.push(piece),
            }
        }
    }
    result
}

pub(super) fn string(pieces: Vec<Term>) -> Term {
    let mut pieces = joined(pieces, false);
    match pieces.as_slice() {
        [] => Term::text(""),
        [only] if only.as_text().is_some() => pieces.remove(0),
        [only] if only.is_form(INTERPOLATION) => call("tostring", only.parts[0].clone()),
        _ => Term::form(STRING, pieces),
    }
}

impl Configuration<'_> {
    /// The term without the calls of `tostring` that change nothing, and with its strings joined.
    pub(super) fn plain(&self, term: &Term) -> Term {
        rebuilt(term, &|term| self.simplified(term))
    }

    pub(super) fn simplified(&self, mut term: Term) -> Term {
        if term.is_form(STRING) {
            term = string(term.parts);
        }
        // A hole and an object's key convert their value anyway.
        let converted = if is_hole(&term) || term.head == Head::Object { term.parts.len() } else { 0 };
        for part in term.parts[..converted].iter_mut().step_by(2) {
            if let Some([value]) = arguments(part, "tostring") {
                *part = value.clone();
            }
        }
        if is_hole(&term) {
            term.parts.iter_mut().for_each(|value| *value = constant_text(value).unwrap_or_else(|| value.clone()));
        }
        match arguments(&term, "tostring") {
            Some([value]) if self.type_of(value) == Some(Type::String) => value.clone(),
            Some([value]) => constant_text(value).unwrap_or(term),
            _ => term,
        }
    }

    pub(super) fn type_of(&self, term: &Term) -> Option<Type> {
        self.type_within(term, MAX_STEPS)
    }

    fn type_within(&self, term: &Term, steps: usize) -> Option<Type> {
        let inner = |term: &Term| self.type_within(term, steps.checked_sub(1)?);
        match (&term.head, term.parts.as_slice()) {
            _ if term.as_text().is_some() || is_heredoc(term) || term.is_form(STRING) || term.is_form("template") => {
                Some(Type::String)
            }
            (Head::Literal(spelling), _) => Type::of_literal(spelling),
            (Head::Call(function), _) => Type::of_result(function),
            (Head::Reference(address), _) => {
                let declared = &self.only(address).ok()?.written;
                match (address.split_once('.')?.0, declared.argument("type").map(|it| &it.head)) {
                    ("local", _) => inner(declared.parts.first()?),
                    ("var", Some(Head::Bound(keyword))) => Type::named(keyword),
                    _ => None,
                }
            }
            (Head::Form(form), [_, yes, no]) if form == "?" => inner(yes).filter(|&it| inner(no) == Some(it)),
            (Head::Form(form), [base, ..]) if form.starts_with('.') => {
                let block = if base.head == Head::Index { &base.parts[0] } else { base };
                let owner = match &block.head {
                    Head::Builtin(name) => name,
                    Head::Reference(address) => address.trim_start_matches("data.").split('.').next()?,
                    _ => return None,
                };
                Type::of_attribute(owner, &form[1..])
            }
            (Head::Form(operator), _) => Type::of_result(operator),
            _ => None,
        }
    }
}

/// The string that a whole number or a bool converts to.
fn constant_text(value: &Term) -> Option<Term> {
    let word = ["true", "false"].into_iter().find(|word| value.is_literal(word)).map(str::to_owned);
    word.or_else(|| value.as_plain_text()).map(|text| Term::text(&text))
}
