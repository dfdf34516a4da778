//! Finds the heredocs that may hold JSON, and knows which arguments compare JSON by meaning.

use crate::model::{Address, Declaration, Index, Kind, providers};

use crate::syntax::{Expr, Slot};
use crate::text::Span;

pub(super) struct Heredoc<'a> {
    pub expr: &'a Expr<'a>,
    /// Its address and argument, for messages.
    pub name: String,
    pub is_compared_as_json: bool,
}

/// Whether the heredoc that starts the text starts with a bracket.
pub(super) fn opens_json(heredoc: &str) -> bool {
    heredoc.split_once('\n').is_some_and(|(_, body)| body.trim_start().starts_with(['{', '[']))
}

/// Those that are the whole value of an argument or of an object's entry.
pub(super) fn heredocs<'a>(index: &Index<'a>, owner: &Declaration<'a>) -> Vec<Heredoc<'a>> {
    let (text, address) = (owner.file.text(), owner.address);
    // A variable's default may call no function, and a template is not JSON until it is rendered.
    if address.kind == Kind::Variable || address.type_name == "template_file" || !owner.file.is_native() {
        return Vec::new();
    }
    let mut found = Vec::new();
    owner.visit(&mut |place| {
        let (expr, is_heredoc) = (place.expr, place.expr.is_heredoc(text));
        let is_static = address.kind == Kind::Output && is_value(owner, "description", expr.span);
        if is_heredoc && !is_static && matches!(place.slot, Slot::Value) && opens_json(&text[expr.span]) {
            let item = owner.block.body.items.iter().find(|item| item.span().contains(expr.span));
            let name = match item.filter(|_| !matches!(address.kind, Kind::Local | Kind::Output)) {
                Some(item) => format!("{address}.{}", item.name()),
                None => address.to_string(),
            };
            let is_compared_as_json = match address.kind {
                Kind::Local => is_value(owner, address.name, expr.span) && is_only_read_as_json(index, address),
                _ => is_json_argument(owner, expr.span),
            };
            found.push(Heredoc { expr, name, is_compared_as_json });
        }
        !is_heredoc
    });
    found
}

fn is_only_read_as_json<'a>(index: &Index<'a>, local: Address<'a>) -> bool {
    index.is_referenced(local)
        && index.references_to(local).all(|reference| {
            let readers = reference.owner.map_or(&[][..], |owner| index.declarations_of(owner));
            matches!(readers, [reader] if is_json_argument(reader, reference.whole()))
        })
}

fn is_json_argument(owner: &Declaration, value: Span) -> bool {
    let arguments = providers::compared_as_json(owner.address.type_name);
    owner.address.kind == Kind::Resource && arguments.iter().any(|argument| is_value(owner, argument, value))
}

/// `path` is an argument's name, after that of its nested block if it has one.
fn is_value(owner: &Declaration, path: &str, value: Span) -> bool {
    let is_it = |expr: Option<&Expr>| expr.is_some_and(|expr| expr.unwrapped(owner.file.text()).span == value);
    match path.split_once('.') {
        Some((kind, name)) => owner.block.body.blocks_of(kind).any(|nested| is_it(nested.body.value(name))),
        None => is_it(owner.value(path)),
    }
}
