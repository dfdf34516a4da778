//! Puts an instance's values where its block reads `each`, `count` or an iterator.

use super::{Bound, Resolved, Unroller};
use crate::edit::splice::{fitted, inlined};
use crate::syntax::{Attribute, Comment, Expr, ExprKind, File, Slot, Step, Visit};
use crate::text::{Edit, Span, line_end, line_start};

impl<'a> Unroller<'a> {
    /// Says whether the argument is now `null`, and should go.
    pub fn attribute(&mut self, attribute: &'a Attribute<'a>, may_omit: bool) -> bool {
        let (text, mut bound) = (self.file.text(), self.bound.clone());
        if let Some(Resolved { value: Bound::Code(file, value), rest: [], field }) =
            self.resolve(&attribute.value, &bound)
        {
            if may_omit && &file.text()[value.span] == "null" {
                return true;
            }
            field.into_iter().for_each(|(object, position)| self.bring_comments(attribute, file, object, position));
        }
        attribute.visit(text, &mut bound, &mut |place| !self.replace(place));
        false
    }

    /// Says whether the expression is done with.
    fn replace(&mut self, place: Visit<'a, '_>) -> bool {
        let text = self.file.text();
        let Some(Resolved { value, rest, .. }) = self.resolve(place.expr, place.bound) else {
            let is_binding = |name| self.bindings.iter().any(|(it, ..)| *it == name);
            if place.free_name(text).is_some_and(is_binding) && self.edits.has_room_for(place.expr.span) {
                self.unwritable = Some(place.expr.span);
            }
            return false;
        };
        let code = match &value {
            Bound::Written(code) => code.as_str(),
            Bound::Code(file, value) => {
                // Written out twice, it would give two results.
                let is_impure =
                    value.any(&|expr| ["uuid", "timestamp", "bcrypt"].iter().any(|name| expr.as_call(name).is_some()));
                let overlaps = |other: &Span| other.contains(value.span) || value.span.contains(*other);
                if is_impure && self.impure.iter().any(overlaps) {
                    self.unwritable = Some(place.expr.span);
                }
                self.impure.extend(is_impure.then_some(value.span));
                if value.any(&|expr| {
                    matches!(expr.kind, ExprKind::Variable) && place.bound.contains(&&file.text()[expr.span])
                }) {
                    self.unwritable = Some(place.expr.span);
                }
                &file.text()[value.span]
            }
        };
        let head = match place.expr.kind {
            ExprKind::Traversal(_, steps) => {
                Span::new(place.expr.span.start, steps[steps.len() - rest.len() - 1].span().end)
            }
            _ => place.expr.span,
        };
        let edit = match rest {
            [] => inlined(code, text, place).unwrap_or_else(|| Edit::new(head, fitted(code, text, place))),
            _ => Edit::new(head, fitted(code, text, Visit { slot: Slot::Base, ..place })),
        };
        self.edits.add(edit);
        rest.is_empty()
    }

    pub fn resolve(&mut self, expr: &'a Expr<'a>, bound: &[&'a str]) -> Option<Resolved<'a>> {
        let text = self.file.text();
        if let Some(chosen) = self.resolve_default(expr, bound) {
            return Some(chosen);
        }
        let (root, steps) = expr.as_path(text).filter(|(root, _)| !bound.contains(root))?;
        let name = steps.first().and_then(Step::as_attribute).map(|name| &text[name]);
        let (_, _, value) = self.bindings.iter().rfind(|(it, field, _)| *it == root && Some(*field) == name)?;
        let mut resolved = Resolved { value: value.clone(), rest: &steps[1..], field: None };
        while let (Bound::Code(file, object), [step, rest @ ..]) = (resolved.value.clone(), resolved.rest)
            && let Some(name) =
                step.as_attribute().map(|span| text[span].to_owned()).or_else(|| step.as_index()?.as_string(text))
            && let Some(Some((position, value))) = field(file, object, &name)
        {
            resolved = Resolved { value: Bound::Code(file, value), rest, field: Some((object, position)) };
        }
        Some(resolved)
    }

    /// `try(each.value.x, default)` and `lookup(each.value, "x", default)`, where the entry shows
    /// which of the two values it will be.
    fn resolve_default(&mut self, expr: &'a Expr<'a>, bound: &[&'a str]) -> Option<Resolved<'a>> {
        let text = self.file.text();
        let (object, name, default) = match (expr.as_call("try"), expr.as_call("lookup")) {
            (Some([tried, default]), _) => (tried, None, default),
            (_, Some([object, name, default])) => (object, Some(name.as_string(text)?), default),
            _ => return None,
        };
        object.as_path(text).filter(|_| self.file.comments_in(expr.span).is_empty())?;
        let resolved = self.resolve(object, bound)?;
        let Bound::Code(file, value) = resolved.value else { return None };
        let found = match (name, resolved.rest) {
            // Anything but a constant might fail, and then `try` takes its default.
            (None, []) => Some(Some(value).filter(|expr| expr.is_constant())?),
            (None, [Step::Attribute(name)]) => field(file, value, &text[*name])?.map(|(_, it)| it),
            (Some(name), []) => field(file, value, &name)?.map(|(_, it)| it),
            _ => return None,
        };
        let value = match (found, self.resolve(default, bound)) {
            (Some(found), _) => Bound::Code(file, found),
            (None, Some(Resolved { value, rest: [], .. })) => value,
            (None, _) if default.is_constant() => Bound::Code(self.file, default),
            (None, _) => {
                let outer = std::mem::take(&mut self.edits);
                default.visit(text, &mut bound.to_vec(), &mut |place| !self.replace(place));
                Bound::Written(std::mem::replace(&mut self.edits, outer).apply_within(text, default.span))
            }
        };
        Some(Resolved { value, rest: &[], field: None })
    }

    /// A field's comments follow its value to the argument that takes it.
    fn bring_comments(&mut self, attribute: &Attribute, file: &File, object: &Expr, position: usize) {
        let text = self.file.text();
        let (above, trailing) = file.entry_comments(object, position);
        let margin = &text[line_start(text, attribute.span.start)..attribute.span.start];
        let ends_line = line_end(text, attribute.span.end) == attribute.span.end;
        let lines = |comments: &[Comment]| {
            comments.iter().map(|comment| format!("{}\n{margin}", comment.text)).collect::<String>()
        };
        if margin.trim().is_empty() && ends_line {
            self.edits.add(Edit::new(Span::empty(attribute.span.start), lines(&above)));
            let trailing: String = trailing.iter().map(|comment| format!(" {}", comment.text)).collect();
            self.edits.add(Edit::new(Span::empty(attribute.span.end), trailing));
        }
    }
}

/// `None` unless all of an object's keys are spelled out; then the field, if there is one.
fn field<'a>(file: &File, object: &'a Expr<'a>, name: &str) -> Option<Option<(usize, &'a Expr<'a>)>> {
    let ExprKind::Object(entries) = object.kind else { return None };
    let keys: Vec<_> = entries.iter().map(|(key, _)| key.as_key(file.text())).collect::<Option<_>>()?;
    Some(keys.iter().rposition(|key| key == name).map(|position| (position, &entries[position].1)))
}
