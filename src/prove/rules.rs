//! The rules that the engines hold one block to before they evaluate anything.

use super::Fault;
use crate::eval::Frame;
use crate::model::{Address, Declaration, Kind};
use crate::syntax::{Block, ExprKind};
use crate::text::Span;

pub(super) fn broken_by<'a>(module: &Frame<'a>, declared: &Declaration<'a>) -> impl Iterator<Item = (Fault, Span)> {
    let found = [
        (Fault::ConstantCondition, constant_condition(declared.block)),
        (Fault::DestroyTimeReference, destroy_time_reference(declared)),
        (Fault::NotRepeated, stray_iteration(module, declared)),
        (Fault::MissingArgument, missing_argument(module, declared)),
        (Fault::ComputedDependency, computed_dependency(declared)),
    ];
    found.into_iter().filter_map(|(fault, span)| Some((fault, span?)))
}

/// Whether it is a `check` block that lacks an assertion, or an assertion's condition.
pub(super) fn is_empty_check(block: &Block) -> bool {
    let assertions = || block.body.blocks_of("assert");
    block.kind == "check"
        && (assertions().next().is_none() || assertions().any(|rule| rule.body.value("condition").is_none()))
}

fn rules<'t>(block: &'t Block<'t>) -> impl Iterator<Item = &'t Block<'t>> {
    let nested =
        block.body.blocks_of("lifecycle").flat_map(|lifecycle| lifecycle.body.blocks()).chain(block.body.blocks());
    nested.filter(|rule| matches!(rule.kind, "precondition" | "postcondition" | "validation"))
}

fn constant_condition(block: &Block) -> Option<Span> {
    let mut conditions = rules(block).filter_map(|rule| rule.body.value("condition"));
    conditions
        .find(|condition| !condition.any(&|part| matches!(part.kind, ExprKind::Variable)))
        .map(|condition| condition.span)
}

fn missing_argument<'a>(module: &Frame<'a>, declared: &Declaration<'a>) -> Option<Span> {
    let lacks_value = declared.address.kind == Kind::Output && module.argument(declared.address, "value").is_none();
    let rule = rules(declared.block)
        .find(|rule| ["condition", "error_message"].iter().any(|name| rule.body.value(name).is_none()));
    rule.map(Block::header).or(lacks_value.then_some(declared.span))
}

/// The engines check a default even where every caller overrides it.
pub(super) fn has_invalid_default<'a>(module: &'a Frame<'a>, variable: Address<'a>) -> bool {
    module.setting(variable, "default").is_some_and(|default| {
        let refuses_null = || module.setting(variable, "nullable").is_some_and(|flag| flag.is_false());
        default.convert(&module.type_of(variable)).fails() || (default.is_null() && refuses_null())
    })
}

fn computed_dependency(declared: &Declaration) -> Option<Span> {
    let (text, mut entries) = (declared.file.text(), declared.value("depends_on")?.elements().iter());
    entries.find(|entry| entry.as_path(text).is_none() && entry.as_string(text).is_none()).map(|entry| entry.span)
}

pub(super) fn stray_iteration<'a>(module: &Frame<'a>, declared: &Declaration<'a>) -> Option<Span> {
    let (text, mut found) = (declared.file.text(), None);
    for (name, argument) in [("each.", "for_each"), ("count.", "count")] {
        if text[declared.extent()].contains(name) && module.argument(declared.address, argument).is_none() {
            declared.visit(&mut |place| {
                found = found.or((place.free_name(text) == name.strip_suffix('.')).then_some(place.expr.span));
                true
            });
        }
    }
    found
}

fn destroy_time_reference(resource: &Declaration) -> Option<Span> {
    let (text, body, mut found) = (resource.file.text(), &resource.block.body, None);
    let is_destroy_time = |block: &&Block| block.is_destroy_time(text);
    let provisioners = || body.blocks_of("provisioner").filter(is_destroy_time);
    for block in provisioners().chain(body.blocks_of("connection").filter(|_| provisioners().next().is_some())) {
        block.visit(text, &mut Vec::new(), &mut |place| {
            let Some((root, [_, ..])) = place.expr.as_path(text).filter(|(root, _)| !place.bound.contains(root)) else {
                return true;
            };
            let is_allowed =
                matches!(root, "self" | "count" | "path" | "terraform") || place.expr.is_path(text, "each", "key");
            found = found.or((!is_allowed).then_some(place.expr.span));
            true
        });
    }
    found
}
