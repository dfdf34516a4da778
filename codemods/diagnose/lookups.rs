//! Lookups that must fail: the key is not there, or the value has no attributes.

use super::{Examiner, Findings};
use crate::edit::inputs::{Source, name_in, validated_values};
use crate::edit::{Code, Finding};
use crate::eval::Type;
use crate::model::{Address, Declaration, Kind, Reference, Usage};
use crate::syntax::{Expr, ExprKind, File, Step};
use crate::text::Span;

impl<'a> Examiner<'_, 'a> {
    pub fn failing_lookups(&self, block: &Declaration<'a>) -> Findings {
        let (file, text) = (block.file, block.file.text());
        let references = self.context.index.references_from(block.address).iter();
        let references =
            references.filter(|reference| reference.file.name == file.name && reference.usage == Usage::Value);
        let mut found = Vec::new();
        for reference in references {
            found.extend(self.invalid_index(block, reference).map(|finding| (reference.span, finding)));
            let attribute = match reference.tail {
                [_, Step::Attribute(attribute), ..] if !reference.tail[0].is_splat() => Some(*attribute),
                _ => None,
            };
            found.extend(
                attribute
                    .and_then(|span| self.attribute_of_string(reference.target, file, span))
                    .map(|finding| (reference.span, finding)),
            );
        }
        if found.is_empty() && !text[block.block.span].contains(").") {
            return Vec::new();
        }
        // What `try` or a condition guards may be meant to fail.
        let mut guarded = Vec::new();
        block.visit(&mut |place| {
            match place.expr.kind {
                _ if place.expr.catches_failures() => guarded.push(place.expr.span),
                ExprKind::Operation { operator: "?" | "&&" | "||", operands } => {
                    guarded.push(Span::new(operands[1].span.start, place.expr.span.end));
                }
                ExprKind::Traversal(base, steps) => {
                    if let (Some([map, _]), Some(Step::Attribute(attribute))) = (base.as_call("lookup"), steps.first())
                    {
                        let local = name_in("local", map, text).map(|name| Address::untyped(Kind::Local, name));
                        found.extend(
                            local
                                .and_then(|address| self.attribute_of_string(address, file, *attribute))
                                .map(|finding| (base.span, finding)),
                        );
                    }
                }
                _ => {}
            }
            true
        });
        found
            .into_iter()
            .filter(|(span, _)| !guarded.iter().any(|place| place.contains(*span)))
            .map(|(_, it)| it)
            .collect()
    }

    fn invalid_index(&self, owner: &Declaration<'a>, reference: &Reference<'a>) -> Option<Finding> {
        let (index, file, target) = (self.context.index, reference.file, reference.target);
        let key = reference.tail.first()?.as_index()?;
        let variable = name_in("var", key, file.text());
        // A number is converted to the key that it spells.
        let position = file.text()[key.span].parse::<u32>().ok().map(|number| number.to_string());
        let literal = key.as_string(file.text()).or(position);
        if (variable.is_none() && literal.is_none()) || is_switched(owner, reference.span) {
            return None;
        }
        let keys: Vec<_> = match target.kind {
            Kind::Local => self.entries(target)?.1.iter().map(|(key, _)| key.clone()).collect(),
            Kind::Variable => return None,
            _ => index.collection(target)?.entries.into_iter().map(|entry| entry.key).collect(),
        };
        let (subject, help) = match variable {
            Some(name) => {
                let (_, place) = self.possible_values(name).into_iter().find(|(value, _)| !keys.contains(value))?;
                (format!("a value of var.{name} in {place}"), self.selection_command(name))
            }
            None => (literal.filter(|key| !keys.contains(key)).map(|_| file.text()[key.span].to_owned())?, None),
        };
        let help = help.unwrap_or_else(|| format!("add that key, or use one of: {}", keys.join(", ")));
        Some(Finding::at(Code::INVALID_INDEX, file, key.span, format!("{subject} is not a key of {target}")).help(help))
    }

    fn attribute_of_string(&self, map: Address<'a>, file: &File, attribute: Span) -> Option<Finding> {
        let index = self.context.index;
        let holds_strings = match map.kind {
            Kind::Variable => Type::declared(index, map)? == Type::map(Type::String),
            Kind::Local => {
                let (file, entries) = self.entries(map)?;
                !entries.is_empty() && entries.iter().all(|(_, value)| is_string(value, file.text()))
            }
            _ => false,
        };
        let name = &file.text()[attribute];
        let message = format!("the values of {map} are strings already, and a string has no `{name}`");
        let help = format!("remove `.{name}`, or put whole objects in the map");
        holds_strings.then(|| Finding::at(Code::ATTRIBUTE_OF_STRING, file, attribute, message).help(help))
    }

    /// The entries of a local that is an object with every key spelled out.
    fn entries(&self, local: Address<'a>) -> Option<(&'a File, Vec<(String, &'a Expr<'a>)>)> {
        let [declaration] = self.context.index.declarations_of(local) else { return None };
        let text = declaration.file.text();
        let ExprKind::Object(entries) = declaration.value(local.name)?.bare().kind else { return None };
        let entries = entries.iter().map(|(key, value)| Some((key.as_key(text)?, value)));
        Some((declaration.file, entries.collect::<Option<_>>()?))
    }

    /// The strings that a variable is given or that its validation lists, each with its place.
    pub fn possible_values(&self, name: &str) -> Vec<(String, String)> {
        let index = self.context.index;
        let givens: Vec<_> = self.givens.of(name).iter().filter(|given| given.is_certain).collect();
        let Some(variable) = index.declarations_of(Address::untyped(Kind::Variable, name)).first() else {
            return Vec::new();
        };
        let input = self.context.input(name);
        // A default that something overrides, or an empty one, may be a placeholder.
        let is_overridden = input.is_some() || givens.iter().any(|given| !matches!(given.source, Source::Default));
        let used = givens.iter().filter(|given| !is_overridden || !matches!(given.source, Source::Default));
        let given = used.filter_map(|other| {
            Some((other.value().as_text().filter(|text| !text.is_empty())?.to_owned(), other.place()))
        });
        let lists = variable.block.body.blocks_of("validation").filter_map(|block| {
            let listed = validated_values(variable, block).map(Vec::from_iter);
            listed.or_else(|| alternatives(block.body.value("condition")?, name, variable.file.text()))
        });
        let listed = lists
            .flatten()
            .filter_map(|expr| Some((expr.as_string(variable.file.text())?, "its validation".to_owned())));
        given.chain(input.map(|given| (given.to_owned(), format!("TF_VAR_{name}")))).chain(listed).collect()
    }
}

/// The values in a condition of the form `var.name == "a" || var.name == "b"`.
fn alternatives<'e>(condition: &'e Expr<'e>, name: &str, text: &str) -> Option<Vec<&'e Expr<'e>>> {
    let ExprKind::Operation { operator, operands } = condition.unwrapped(text).kind else { return None };
    match (operator, operands) {
        ("||", [left, right]) => Some([alternatives(left, name, text)?, alternatives(right, name, text)?].concat()),
        ("==", [subject, value]) if name_in("var", subject, text) == Some(name) => Some(vec![value]),
        ("==", [value, subject]) if name_in("var", subject, text) == Some(name) => Some(vec![value]),
        _ => None,
    }
}

/// Whether the place lies in a block that may have no instance, and so may never be evaluated.
fn is_switched(owner: &Declaration, place: Span) -> bool {
    let is_repeated =
        ["count", "for_each"].iter().any(|meta| owner.value(meta).is_some_and(|expr| !expr.span.contains(place)));
    let in_dynamic = owner
        .block
        .body
        .blocks()
        .any(|block| block.span.contains(place) && owner.file.text()[block.span].contains("dynamic"));
    (is_repeated && owner.address.kind != Kind::Local) || in_dynamic
}

/// A template, or an attribute that is a string in every provider.
fn is_string(value: &Expr, text: &str) -> bool {
    let value = value.unwrapped(text);
    match value.as_path(text) {
        Some((root, [_, .., Step::Attribute(last)])) => {
            !matches!(root, "var" | "local" | "module") && matches!(&text[*last], "id" | "arn" | "name" | "self_link")
        }
        _ => matches!(value.kind, ExprKind::Template(_)),
    }
}
