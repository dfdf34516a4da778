//! Reads expressions into terms, resolving names with scope rules of its own.

use super::fold::{self, INTERPOLATION, STRING};
use super::places::{Key, Places};
use super::term::{Head, Term};
use crate::syntax::{Expr, ExprKind, For, Part, Step, unescape};
use crate::text::Span;

#[derive(Clone)]
pub(super) struct Scope<'a> {
    pub text: &'a str,
    places: &'a Places,
    /// Innermost last. A name has a value where its loop has been unrolled.
    bindings: Vec<(&'a str, Option<Term>)>,
    /// How many times the loops around this place have been unrolled.
    rounds: usize,
}

/// Loops within loops multiply.
const MAX_ROUNDS: usize = 10_000;

impl<'a> Scope<'a> {
    pub fn new(text: &'a str, places: &'a Places) -> Self {
        Scope { text, places, bindings: Vec::new(), rounds: 1 }
    }

    pub fn with(&self, name: &'a str, value: Option<Term>) -> Self {
        let mut inner = self.clone();
        inner.bindings.push((name, value));
        inner
    }

    /// The same places, for an expression parsed from another text.
    pub fn reading<'t>(&self, text: &'t str) -> Scope<'t>
    where
        'a: 't,
    {
        Scope::new(text, self.places)
    }

    fn with_variables(&self, variables: &[Span]) -> (Self, Vec<&'a str>) {
        let names: Vec<_> = variables.iter().map(|name| &self.text[*name]).collect();
        (names.iter().fold(self.clone(), |scope, name| scope.with(name, None)), names)
    }

    pub fn term(&self, expr: &Expr) -> Term {
        let written = &self.text[expr.span];
        match &expr.kind {
            ExprKind::Literal => Term::literal(written),
            ExprKind::Key => Term::text(written),
            ExprKind::Variable => self.path(written, &[]),
            ExprKind::Traversal(base, steps) => match base.kind {
                ExprKind::Variable => self.path(&self.text[base.span], steps),
                _ => self.follow(self.term(base), steps),
            },
            ExprKind::Parentheses(inner) => self.term(inner),
            ExprKind::Template(parts) if written.starts_with("<<") => {
                Term::form(format!("heredoc {}", written.starts_with("<<-")), self.joined(parts, true))
            }
            ExprKind::Template(parts) => self.string(parts),
            ExprKind::Tuple(items) => Term::new(Head::Tuple, self.terms(items)),
            ExprKind::Object(entries) => {
                Term::object(entries.iter().map(|(key, value)| [self.term(key), self.term(value)]).collect())
            }
            ExprKind::Call { name, arguments, expands_last: true } => {
                Term::new(Head::Call(format!("{name}...")), self.terms(arguments))
            }
            ExprKind::Call { name, arguments, .. } => self.call(name, arguments),
            ExprKind::Operation { operator, operands } => fold::operation(operator, self.terms(operands)),
            ExprKind::For(each) => {
                let collection = self.term(&each.collection);
                guarded_lookup(self, each).or_else(|| self.unrolled(each, &collection)).unwrap_or_else(|| {
                    let (inner, names) = self.with_variables(&each.variables);
                    let shape = (each.key.is_some(), each.groups, each.condition.is_some());
                    let parts = each.scoped().map(|part| inner.term(part)).chain([collection]);
                    Term::form(format!("for {names:?} {shape:?}"), parts.collect())
                })
            }
        }
    }

    fn terms(&self, exprs: &[Expr]) -> Vec<Term> {
        exprs.iter().map(|expr| self.term(expr)).collect()
    }

    fn call(&self, name: &str, arguments: &[Expr]) -> Term {
        let terms = self.terms(arguments);
        // An object behind a name has been evaluated already, so its other fields may drop out.
        if let ("lookup", [object, key, default]) = (name, terms.as_slice())
            && (fold::is_inert(object)
                || arguments[0].as_path(self.text).is_some() && arguments[1].as_string(self.text).is_some())
            && let (Some(_), Some(key)) = (object.entries(), key.as_text())
        {
            return fold::field(object, key).unwrap_or(default).clone();
        }
        fold::call(name, terms)
    }

    /// The result of a `for` expression whose rounds can all be worked out.
    fn unrolled(&self, each: &For, collection: &Term) -> Option<Term> {
        let (items, guard) = fold::items(collection).filter(|_| !each.groups)?;
        let rounds = Some(self.rounds * items.len()).filter(|&rounds| self.rounds == 1 || rounds <= MAX_ROUNDS)?;
        let mut results = Vec::new();
        for item in items {
            let bindings = each.variables.iter().rev().zip(item.into_iter().rev());
            let scope = bindings.fold(Scope { rounds, ..self.clone() }, |scope, (name, value)| {
                scope.with(&self.text[*name], Some(value))
            });
            match each.condition.as_ref().map(|condition| scope.term(condition)) {
                Some(condition) if condition.is_literal("false") => continue,
                Some(condition) if !condition.is_literal("true") => return None,
                _ => {}
            }
            let key = match &each.key {
                Some(key) => Some(Term::text(&scope.term(key).as_plain_text()?)),
                None => None,
            };
            results.push((key, scope.term(&each.value)));
        }
        let result = match each.key {
            Some(_) => Term::object(results.into_iter().filter_map(|(key, value)| Some([key?, value])).collect()),
            None => Term::new(Head::Tuple, results.into_iter().map(|(_, value)| value).collect()),
        };
        (result.head == Head::Tuple || result.distinct_entries().is_some()).then(|| Term::guarded(guard, result))
    }

    /// A traversal that starts with a name.
    pub fn path(&self, root: &str, steps: &[Step]) -> Term {
        let (term, rest) = match self.bindings.iter().rfind(|(bound, _)| *bound == root) {
            Some((_, Some(value))) => self.select(value, steps),
            Some((_, None)) => (Term::leaf(Head::Bound(root.to_owned())), steps),
            None => self.resolve(root, steps),
        };
        self.follow(term, rest)
    }

    fn follow(&self, mut term: Term, steps: &[Step]) -> Term {
        for (position, step) in steps.iter().enumerate() {
            term = match step {
                Step::Attribute(name) => fold::attribute(term, &self.text[*name]),
                Step::Index(key, _) => fold::index(term, self.term(key)),
                Step::Other(legacy, _) if !step.is_splat() => fold::index(term, Term::literal(&legacy[1..])),
                Step::Other(splat, _) => {
                    // `[*]` takes every later step to each element, and `.*` those up to a bracket.
                    let later = &steps[position + 1..];
                    let is_inside = |step: &&Step| splat == "[*]" || !self.text[step.span()].starts_with('[');
                    let (inside, after) = later.split_at(later.iter().take_while(is_inside).count());
                    return self.follow(self.splat(term, inside), after);
                }
            };
        }
        term
    }

    fn splat(&self, term: Term, steps: &[Step]) -> Term {
        let (guard, list) = term.unguarded();
        let elements = match &list.head {
            Head::Tuple if fold::is_inert(list) => list.parts.clone(),
            Head::Object if guard.is_none() => vec![list.clone()],
            _ if list.is_literal("null") => Vec::new(),
            _ => return Term::form("splat", vec![self.follow(Term::leaf(Head::Bound("*".to_owned())), steps), term]),
        };
        Term::guarded(
            guard.cloned(),
            Term::new(Head::Tuple, elements.into_iter().map(|it| self.follow(it, steps)).collect()),
        )
    }

    /// Follows steps into an object whose entries are known.
    fn select<'s>(&self, mut value: &Term, mut steps: &'s [Step]) -> (Term, &'s [Step]) {
        let name = |step: &Step| {
            step.as_attribute().map(|it| self.text[it].to_owned()).or_else(|| step.as_index()?.as_string(self.text))
        };
        while let [step, rest @ ..] = steps
            && let Some(field) = name(step).and_then(|name| fold::field(value, &name))
        {
            (value, steps) = (field, rest);
        }
        (value.clone(), steps)
    }

    fn resolve<'s>(&self, root: &str, steps: &'s [Step]) -> (Term, &'s [Step]) {
        let name = |span: &Span| &self.text[*span];
        let (address, rest) = match (root, steps) {
            ("each" | "count" | "self" | "path" | "terraform" | "tofu", _)
            | (_, [] | [Step::Index(..) | Step::Other(..), ..]) => {
                return (Term::leaf(Head::Builtin(root.to_owned())), steps);
            }
            ("resource", [Step::Attribute(kind), Step::Attribute(it), rest @ ..]) => {
                (format!("{}.{}", name(kind), name(it)), rest)
            }
            ("data" | "ephemeral" | "action", [Step::Attribute(kind), Step::Attribute(it), rest @ ..]) => {
                (format!("{root}.{}.{}", name(kind), name(it)), rest)
            }
            (_, [Step::Attribute(it), rest @ ..]) => (format!("{root}.{}", name(it)), rest),
        };
        if let Some(value) = self.places.values.get(&address) {
            return (value.clone(), rest);
        }
        let Some(instances) = self.places.expanded.get(&address) else {
            let address = self.places.renamed.get(&address).cloned().unwrap_or(address);
            return (Term::leaf(Head::Reference(address)), rest);
        };
        let key = match rest.first() {
            Some(Step::Index(key, _)) => self.term(key),
            Some(Step::Attribute(key)) => Term::text(name(key)),
            Some(Step::Other(legacy, _)) => Term::literal(&legacy[1..]),
            None => Term::literal("null"),
        };
        match (Key::of(&key).and_then(|key| instances.by_key.get(&key)), rest) {
            (Some(instance), _) => (instance.clone(), &rest[1..]),
            (None, [Step::Index(..), rest @ ..]) => (fold::index(instances.whole(), key), rest),
            (None, _) => (instances.whole(), rest),
        }
    }

    fn string(&self, parts: &[Part]) -> Term {
        // A string that is one interpolation has that value's type; any other is a string.
        if let [Part::Interpolation(only, _)] = parts {
            return self.term(only);
        }
        let terms = self.joined(parts, false);
        match terms.as_slice() {
            [] => Term::text(""),
            [only] if only.as_text().is_some() => only.clone(),
            _ if is_plain(parts) => Term::form(STRING, terms),
            _ => Term::form("template", terms),
        }
    }

    fn joined(&self, parts: &[Part], is_heredoc: bool) -> Vec<Term> {
        let terms = self.parts(parts, if is_heredoc { str::to_owned } else { unescape });
        if is_plain(parts) { fold::join_text(terms, is_heredoc) } else { terms }
    }

    fn parts(&self, parts: &[Part], decode: fn(&str) -> String) -> Vec<Term> {
        let part = |part: &Part| match part {
            Part::Text(span) => Term::text(&decode(&self.text[*span])),
            Part::Interpolation(expr, [false, false]) => Term::form(INTERPOLATION, vec![self.term(expr)]),
            Part::Interpolation(expr, strip) => Term::form(format!("strip {strip:?}"), vec![self.term(expr)]),
            Part::Directive(directive) => {
                let (inner, names) = self.with_variables(&directive.variables);
                let branches = directive.branches.iter().map(|it| Term::form("branch", inner.parts(it, decode)));
                let parts = branches.chain([self.term(&directive.subject)]).collect();
                Term::form(format!("directive {names:?} {:?}", directive.strips), parts)
            }
        };
        parts.iter().map(part).collect()
    }
}

/// `~` strips literal text only, so beside one it matters what is literal.
fn is_plain(parts: &[Part]) -> bool {
    parts.iter().all(|part| matches!(part, Part::Text(_) | Part::Interpolation(_, [false, false])))
}

/// `{ for k in [keys] : k => { entries }[k] if C }`, which evaluates the entries only while C holds.
fn guarded_lookup(scope: &Scope, each: &For) -> Option<Term> {
    let is_lookup =
        matches!(&each.value.kind, ExprKind::Traversal(base, _) if matches!(base.kind, ExprKind::Object(_)));
    let ([variable], true) = (each.variables.as_slice(), is_lookup && !each.groups) else { return None };
    let name = &scope.text[*variable];
    let (inner, bound) = (scope.with(name, None), Term::leaf(Head::Bound(name.to_owned())));
    let (lookup, guard) = (inner.term(&each.value), inner.term(each.condition.as_ref()?));
    let (Head::Index, [object, key]) = (&lookup.head, lookup.parts.as_slice()) else { return None };
    let mut listed = Some(scope.term(&each.collection)).filter(|it| it.head == Head::Tuple)?.parts;
    listed.sort();
    let has_all_keys =
        listed.iter().map(Term::as_text).eq(object.distinct_entries()?.into_iter().map(|(key, _)| Some(key)));
    let is_closed = !object.walk().chain(guard.walk()).any(|term| *term == bound);
    let is_lookup = *key == bound && inner.term(each.key.as_ref()?) == bound;
    (has_all_keys && is_closed && is_lookup).then(|| Term::guarded(Some(guard), object.clone()))
}
