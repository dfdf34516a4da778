//! Writes out one instance of a repeated block as a block of its own.

use std::collections::HashSet;

use super::splice::{fitted, inlined};
use super::{Code, Context, Finding, remove_items};
use crate::index::{Collection, Declaration, Guard, Repetition};
use crate::syntax::{Attribute, Block, Comment, Expr, ExprKind, File, Item, Slot, Step, TokenKind, Visit, quote, scan};
use crate::text::{Edit, Edits, Span, line_end, line_start};

pub(crate) struct Unrolled {
    /// The comments of its entry that found no place in the body.
    pub comments: Vec<String>,
    /// With the header of the repeated block.
    pub code: String,
}

/// The instance for the collection's entry at `position`. With a `guard` it gets a `count`.
pub(crate) fn unroll_entry<'a>(
    context: &Context<'a>,
    block: &Declaration<'a>,
    collection: &Collection<'a>,
    position: usize,
    guard: Option<Guard>,
) -> Result<Unrolled, Finding> {
    let entry = &collection.entries[position];
    let key = Value::Written(quote(&entry.key));
    let value = match collection.parent {
        Some(parent) => Value::Written(format!("{parent}[{}]", quote(&entry.key))),
        None => Value::Code(collection.file, entry.value),
    };
    let code = unroll(context, block, ("for_each", guard), vec![("each", "key", key), ("each", "value", value)])?;
    let comments = collection.file.comments(collection.region(position)).filter(|_| collection.parent.is_none());
    Ok(Unrolled { comments: unsaid(comments, &code), code })
}

/// The comments that `code` lacks.
pub(crate) fn unsaid<'a>(comments: impl Iterator<Item = Comment<'a>>, code: &str) -> Vec<String> {
    let tokens = scan(code).unwrap_or_default().into_iter().filter(|token| token.kind == TokenKind::Comment);
    let said: HashSet<_> = tokens.map(|token| &code[token.span]).collect();
    comments.filter(|comment| !said.contains(comment.text)).map(|comment| comment.text.to_owned()).collect()
}

/// The one instance of a block that is not repeated, or has `count = C ? 1 : 0`.
pub(crate) fn unroll_one<'a>(context: &Context<'a>, block: &Declaration<'a>) -> Result<Unrolled, Finding> {
    let index = block.value("count").map(|_| ("count", "index", Value::Written("0".to_owned())));
    let code = unroll(context, block, ("count", None), Vec::from_iter(index))?;
    Ok(Unrolled { comments: Vec::new(), code })
}

fn unroll<'a>(
    context: &Context<'a>,
    declaration: &Declaration<'a>,
    (repeater, guard): (&str, Option<Guard>),
    bindings: Vec<Binding<'a>>,
) -> Result<String, Finding> {
    let (file, block) = (declaration.file, declaration.block);
    let null_is_omitted = block.kind != "module";
    let mut unroller =
        Unroller { file, bindings, bound: Vec::new(), edits: own_names(context, declaration)?, unwritable: None };
    let mut gone = Vec::new();
    for (position, item) in block.body.items.iter().enumerate() {
        match (item, guard) {
            (Item::Attribute(it), Some(guard)) if it.name == repeater => {
                unroller.edits.extend([Edit::new(it.span, format!("count = {} ? 1 : 0", guard.code()))])
            }
            (Item::Attribute(it), None) if it.name == repeater => gone.push(position),
            _ => gone.extend(
                unroller.item(block, item, null_is_omitted && !LATE_BLOCKS.contains(&item.name())).then_some(position),
            ),
        }
    }
    unroller.edits.extend(remove_items(file, block, &gone));
    if let Some(span) = unroller.unwritable {
        let message = "this cannot be written out for one instance";
        return Err(Finding::at(Code::EACH_IN_USE, file, span, message)
            .help("read `each.key` or `each.value` here, and hide none of their names with a loop"));
    }
    let code = unroller.edits.apply_within(file.text(), block.span);
    Ok(context.style(file).of_block(file, block).as_tidy_as(&file.text()[block.span], &code))
}

/// A provisioner that calls its own instance by name must say `self` once the name changes.
pub(crate) fn own_names<'a>(context: &Context<'a>, block: &Declaration<'a>) -> Result<Edits, Finding> {
    let text = block.file.text();
    let is_repeated = block.value("count").or(block.value("for_each")).is_some();
    let is_own_key = |key: &Expr| {
        let is_only = &text[key.span] == "0" && matches!(context.index.repetition(block), Repetition::Guarded(_));
        is_only || key.is_path(text, "each", "key") || key.is_path(text, "count", "index")
    };
    let own = context.index.references_from(block.address).iter().filter(|it| it.is_own_name());
    let edits = own.map(|reference| match reference.tail.first() {
        _ if !is_repeated && block.file.comments_in(reference.span).is_empty() => Ok(Edit::new(reference.span, "self")),
        Some(Step::Index(key, step)) if is_own_key(key) => {
            Ok(Edit::new(Span::new(reference.span.start, step.end), "self"))
        }
        _ => {
            let message = format!("{} depends on itself here, which would be a cycle", block.address);
            Err(Finding::at(Code::DEPENDENCY_CYCLE, block.file, reference.span, message).help("write `self`"))
        }
    });
    edits.collect()
}

/// In these a `null` is a value, and no block can be dynamic.
const LATE_BLOCKS: [&str; 3] = ["provisioner", "connection", "lifecycle"];

/// The two names of `each.key`, and its value.
type Binding<'a> = (&'a str, &'static str, Value<'a>);

#[derive(Clone)]
enum Value<'a> {
    Written(String),
    Code(&'a File, &'a Expr),
}

/// What an expression that reads a binding comes to.
struct Resolved<'a> {
    value: Value<'a>,
    /// The steps that could not be followed.
    rest: &'a [Step],
    /// The object that the value is a field of, and the field's place in it.
    field: Option<(&'a Expr, usize)>,
}

struct Unroller<'a> {
    file: &'a File,
    bindings: Vec<Binding<'a>>,
    bound: Vec<&'a str>,
    edits: Edits,
    unwritable: Option<Span>,
}

impl<'a> Unroller<'a> {
    fn body(&mut self, block: &'a Block, may_omit: bool) {
        let items = block.body.items.iter().enumerate();
        let gone: Vec<_> =
            items.filter(|(_, item)| self.item(block, item, may_omit)).map(|(position, _)| position).collect();
        self.edits.extend(remove_items(self.file, block, &gone));
    }

    /// Says whether the item comes to nothing in this instance.
    fn item(&mut self, parent: &'a Block, item: &'a Item, may_omit: bool) -> bool {
        let outer = self.bound.len();
        self.bound.extend(parent.iterator_in(item, self.file.text()));
        let is_gone = match item {
            Item::Attribute(attribute) => self.attribute(attribute, may_omit && parent.kind != "dynamic"),
            Item::Block(block) => match self.elements(block).filter(|_| may_omit) {
                Some(elements) => self.static_blocks(block, elements),
                None => {
                    self.body(block, may_omit);
                    false
                }
            },
        };
        self.bound.truncate(outer);
        is_gone
    }

    /// Says whether the argument is now `null`, and should go.
    fn attribute(&mut self, attribute: &'a Attribute, may_omit: bool) -> bool {
        let (text, mut bound) = (self.file.text(), self.bound.clone());
        if let Some(Resolved { value: Value::Code(file, value), rest: [], field }) =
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
            let (name, span) = (&text[place.expr.span], place.expr.span);
            let is_binding =
                matches!(place.expr.kind, ExprKind::Variable) && self.bindings.iter().any(|(it, ..)| *it == name);
            if is_binding && !place.bound.contains(&name) && self.edits.has_room_for(span) {
                self.unwritable = Some(span);
            }
            return false;
        };
        let code = match &value {
            Value::Written(code) => code.as_str(),
            Value::Code(file, value) => {
                if value
                    .any(&|it| matches!(it.kind, ExprKind::Variable) && place.bound.contains(&&file.text()[it.span]))
                {
                    self.unwritable = Some(place.expr.span);
                }
                &file.text()[value.span]
            }
        };
        let head = match &place.expr.kind {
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

    fn resolve(&mut self, expr: &'a Expr, bound: &[&'a str]) -> Option<Resolved<'a>> {
        let text = self.file.text();
        if let Some(chosen) = self.resolve_default(expr, bound) {
            return Some(chosen);
        }
        let (root, steps) = expr.as_path(text).filter(|(root, _)| !bound.contains(root))?;
        let name = steps.first().and_then(Step::as_attribute).map(|name| &text[name]);
        let (_, _, value) = self.bindings.iter().rfind(|(it, field, _)| *it == root && Some(*field) == name)?;
        let mut resolved = Resolved { value: value.clone(), rest: &steps[1..], field: None };
        while let (Value::Code(file, object), [step, rest @ ..]) = (resolved.value.clone(), resolved.rest)
            && let Some(name) =
                step.as_attribute().map(|it| text[it].to_owned()).or_else(|| step.as_index()?.as_string(text))
            && let Some(Some((position, value))) = field(file, object, &name)
        {
            resolved = Resolved { value: Value::Code(file, value), rest, field: Some((object, position)) };
        }
        Some(resolved)
    }

    /// `try(each.value.x, default)` and `lookup(each.value, "x", default)`, where the entry shows
    /// which of the two values it will be.
    fn resolve_default(&mut self, expr: &'a Expr, bound: &[&'a str]) -> Option<Resolved<'a>> {
        let text = self.file.text();
        let (object, name, default) = match (expr.as_call("try"), expr.as_call("lookup")) {
            (Some([tried, default]), _) => (tried, None, default),
            (_, Some([object, name, default])) => (object, Some(name.as_string(text)?), default),
            _ => return None,
        };
        object.as_path(text).filter(|_| self.file.comments_in(expr.span).is_empty())?;
        let resolved = self.resolve(object, bound)?;
        let Value::Code(file, value) = resolved.value else { return None };
        let found = match (name, resolved.rest) {
            // Anything but a constant might fail, and then `try` takes its default.
            (None, []) => Some(Some(value).filter(|it| it.is_constant())?),
            (None, [Step::Attribute(name)]) => field(file, value, &text[*name])?.map(|(_, it)| it),
            (Some(name), []) => field(file, value, &name)?.map(|(_, it)| it),
            _ => return None,
        };
        let value = match (found, self.resolve(default, bound)) {
            (Some(found), _) => Value::Code(file, found),
            (None, Some(Resolved { value, rest: [], .. })) => value,
            (None, _) if default.is_constant() => Value::Code(self.file, default),
            (None, _) => {
                let outer = std::mem::take(&mut self.edits);
                default.visit(text, &mut bound.to_vec(), &mut |place| !self.replace(place));
                Value::Written(std::mem::replace(&mut self.edits, outer).apply_within(text, default.span))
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
        let lines =
            |comments: &[Comment]| comments.iter().map(|it| format!("{}\n{margin}", it.text)).collect::<String>();
        if margin.trim().is_empty() && ends_line {
            self.edits.add(Edit::new(Span::empty(attribute.span.start), lines(&above)));
            let trailing: String = trailing.iter().map(|it| format!(" {}", it.text)).collect();
            self.edits.add(Edit::new(Span::empty(attribute.span.end), trailing));
        }
    }

    /// The elements of a `dynamic` block, where the instance spells them out.
    fn elements(&mut self, block: &'a Block) -> Option<Vec<Value<'a>>> {
        let text = self.file.text();
        let content = block.body.blocks_of("content").next().filter(|_| block.kind == "dynamic")?;
        let comments = |span| self.file.comments_in(span).len();
        let is_plain = block.body.value("labels").is_none() && comments(block.span) == comments(content.inside);
        let collection = block.body.value("for_each").filter(|_| is_plain)?;
        let bound = self.bound.clone();
        let elements = match &collection.kind {
            ExprKind::Operation { operands, .. } => {
                let [flag, yes, no] = operands.as_slice() else { return None };
                let Resolved { value: Value::Code(file, flag), rest: [], .. } = self.resolve(flag, &bound)? else {
                    return None;
                };
                match (&file.text()[flag.span], &text[yes.span], &text[no.span]) {
                    ("true", "[1]", "[]") => vec![Value::Written("1".to_owned())],
                    ("false", "[1]", "[]") => Vec::new(),
                    _ => return None,
                }
            }
            _ => {
                let Resolved { value: Value::Code(file, value), rest, .. } = self.resolve(collection, &bound)? else {
                    return None;
                };
                match (&value.kind, rest) {
                    (ExprKind::Tuple(items), []) => items.iter().map(|item| Value::Code(file, item)).collect(),
                    (ExprKind::Object(_), [splat]) if &text[splat.span()] == "[*]" => vec![Value::Code(file, value)],
                    (_, [splat]) if &text[splat.span()] == "[*]" && &file.text()[value.span] == "null" => Vec::new(),
                    _ => return None,
                }
            }
        };
        Some(elements)
    }

    /// Says whether there are none, so that the `dynamic` block should go.
    fn static_blocks(&mut self, block: &'a Block, elements: Vec<Value<'a>>) -> bool {
        let text = self.file.text();
        let (Some(content), Some(iterator), Some(kind)) =
            (block.body.blocks().next(), block.iterator(text), block.label(0))
        else {
            return false;
        };
        let outer = std::mem::take(&mut self.edits);
        let mut blocks = Vec::new();
        for (position, element) in elements.into_iter().enumerate() {
            self.bindings
                .extend([(iterator, "key", Value::Written(position.to_string())), (iterator, "value", element)]);
            self.body(content, true);
            self.bindings.truncate(self.bindings.len() - 2);
            let inside = std::mem::take(&mut self.edits).apply_within(text, content.inside);
            blocks.push(format!("{kind} {{{}}}", if inside.trim().is_empty() { "" } else { &inside }));
        }
        self.edits = outer;
        blocks.is_empty() || !self.edits.add(Edit::new(block.span, blocks.join("\n\n")))
    }
}

/// `None` unless all of an object's keys are spelled out; then the field, if there is one.
fn field<'a>(file: &File, object: &'a Expr, name: &str) -> Option<Option<(usize, &'a Expr)>> {
    let ExprKind::Object(entries) = &object.kind else { return None };
    let keys: Vec<_> = entries.iter().map(|(key, _)| key.as_key(file.text())).collect::<Option<_>>()?;
    Some(keys.iter().rposition(|key| key == name).map(|position| (position, &entries[position].1)))
}
