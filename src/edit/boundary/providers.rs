//! Points a block at the names that provider configurations have on the other side of a call.

use super::super::{Code, Extension, Finding, remove_item};
use crate::model::{Address, Declaration, Index, Kind};
use crate::syntax::{Expr, ExprKind};
use crate::text::Edit;

/// As a `provider` argument names it.
pub(crate) fn provider_name(provider: Address) -> String {
    provider.to_string().trim_start_matches("provider.").to_owned()
}

/// Declines a block that names one instance of a provider with `for_each`.
pub(crate) fn check_unkeyed(block: &Declaration) -> Result<(), Finding> {
    let named = block.value(if block.address.kind == Kind::Module { "providers" } else { "provider" });
    match named.filter(|named| block.address.kind != Kind::Local && block.file.text()[named.span].contains('[')) {
        Some(keyed) => Err(Finding::at(
            Code::CANNOT_CROSS,
            block.file,
            keyed.span,
            "a provider with `for_each` cannot be passed to a module as a whole",
        )
        .help(format!("leave {} where it is", block.address))),
        None => Ok(()),
    }
}

/// `renamed` has each configuration that goes by another name there. What the block does not
/// spell out yet is added to `extension`.
pub(crate) fn rename_providers<'a>(
    index: &Index<'a>,
    block: &Declaration<'a>,
    renamed: &[(Address<'a>, Address<'a>)],
    extension: &mut Extension,
) -> Vec<Edit> {
    let (text, body) = (block.file.text(), &block.block.body);
    let new_name = |old: Address| renamed.iter().find(|(from, to)| *from == old && from != to).map(|(_, to)| *to);
    let respell =
        |named: &Expr| Some(Edit::new(named.span, provider_name(new_name(Address::provider(named.keyword(text)))?)));
    if block.address.kind == Kind::Module {
        if let Some(ExprKind::Object(entries)) = body.value("providers").map(|map| map.kind) {
            return entries.iter().filter_map(|(_, outer)| respell(outer)).collect();
        }
        let inherited = || renamed.iter().filter(|(from, _)| from.name.is_empty());
        if inherited().any(|(from, to)| from != to) {
            extension.last.push(providers_argument(inherited().copied()));
        }
        return Vec::new();
    }
    let Some(new) = index.providers_of(block).first().and_then(|(_, old)| new_name(*old)) else { return Vec::new() };
    match body.items.iter().position(|item| item.as_attribute().is_some_and(|argument| argument.name == "provider")) {
        Some(at) if new == block.address.default_provider() => vec![remove_item(block.file, block.block, at)],
        Some(_) => Vec::from_iter(body.value("provider").and_then(respell)),
        None => {
            extension.first.push(format!("provider = {}", provider_name(new)));
            Vec::new()
        }
    }
}

/// The `providers` of a call, from each name inside it and the configuration that it gets.
pub(crate) fn providers_argument<'a>(passed: impl Iterator<Item = (Address<'a>, Address<'a>)>) -> String {
    let entries = passed.map(|(inner, outer)| format!("{} = {}\n", provider_name(inner), provider_name(outer)));
    format!("providers = {{\n{}}}", entries.collect::<String>())
}
