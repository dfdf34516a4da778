//! Sums a module up for its callers.

use foldhash::HashSet;

use super::callee::{Callee, Callees};
use super::{Address, Index, Inheritance, Kind, Site, Usage, providers};
use crate::syntax::Readers;

impl Callee {
    pub(super) fn new(index: &Index, callees: Callees) -> Self {
        let folder = &index.module.folder;
        let variables = |addresses: std::vec::IntoIter<Address>| -> HashSet<String> {
            let variables = addresses.filter(|address| address.kind == Kind::Variable);
            variables.map(|address| address.name.to_owned()).collect()
        };
        let affected = Inheritance::new(index, &index.graph, std::iter::empty(), callees).affected();
        let mut callee = Callee { folder: folder.clone(), ..Callee::default() };
        callee.reads_files = index.module.files().any(|file| may_read_files(file.text()));
        callee.creates_before_destroying = !affected.is_empty();
        let awaited = |address| {
            let listed = index.references_from(address).iter().filter(|read| read.usage == Usage::Dependency);
            listed.map(|read| read.target.kind)
        };
        let mut readers = Vec::new();
        callee.inputs_created_first = variables(affected.into_iter());

        for declaration in &index.declarations {
            let (address, body, text) = (declaration.address, &declaration.block.body, declaration.file.text());
            callee.changes_every_plan |=
                matches!(address.kind, Kind::Resource | Kind::Local) && declaration.changes_every_plan();
            match address.kind {
                Kind::Data => {
                    callee.has_data = true;
                    callee.has_checked_data |= declaration.has_conditions();
                    callee.waits_across_modules |= awaited(address).any(|kind| kind == Kind::Module);
                    readers.extend((!providers::only_computes(address.type_name)).then_some(address));
                }
                Kind::Variable => {
                    callee.variables.insert(address.name.to_owned());
                    callee.defaults.extend(default(index, address).map(|value| (address.name.to_owned(), value)));
                    let is_constant = body.value("const").is_some_and(|expr| &text[expr.span] == "true");
                    callee.early_inputs.extend(is_constant.then(|| address.name.to_owned()));
                }
                Kind::Output => {
                    let inputs = variables(index.graph.upstream([address], |_| false));
                    let is_marked = |name: &String| {
                        index.variable(name).is_some_and(|variable| index.has_flag(variable.address, "sensitive"))
                    };
                    let is_derived = inputs.iter().any(is_marked)
                        && !text[declaration.block.span].contains("nonsensitive")
                        && variables(index.graph.upstream([address], |step| step.kind.is_repeatable()))
                            .iter()
                            .any(is_marked);
                    callee
                        .sensitive_outputs
                        .extend((is_derived || index.has_flag(address, "sensitive")).then(|| address.name.to_owned()));
                    callee.wiring.insert(address.name.to_owned(), inputs);
                }
                Kind::Provider if body.items.iter().any(|item| item.name() != "alias") => {
                    callee.provider_block = Some(Site::new(folder, declaration.file, declaration.span));
                }
                Kind::Module => {
                    let inner = callees(declaration);
                    callee.waits_across_modules |=
                        inner.as_ref().is_none_or(|inner| inner.has_data) && awaited(address).any(Kind::has_state);
                    let inner = inner.unwrap_or_default();
                    callee.waits_across_modules |= inner.waits_across_modules;
                    let is_early =
                        |name: &str| matches!(name, "source" | "version") || inner.early_inputs.contains(name);
                    let read = index.references_from(address).iter().filter(|reference| is_early(reference.argument));
                    callee
                        .early_inputs
                        .extend(variables(index.graph.upstream(read.map(|reference| reference.target), |_| false)));
                    callee.provider_block = callee.provider_block.take().or(inner.provider_block.clone());
                    callee.creates_before_destroying |= inner.creates_before_destroying;
                    callee.has_data |= inner.has_data;
                    callee.has_checked_data |= inner.has_checked_data;
                    callee.changes_every_plan |= inner.changes_every_plan;
                    callee.reads_files |= inner.reads_files;
                    let passed =
                        index.references_from(address).iter().filter(|read| inner.inputs_read.contains(read.argument));
                    readers.extend(passed.map(|read| read.target));
                }
                _ => {}
            }
        }
        callee.inputs_read = variables(index.graph.upstream(readers, |step| step.kind == Kind::Resource));
        callee
    }
}

/// `false` if the code surely calls no function with `file` in its name, built in or a provider's.
fn may_read_files(code: &str) -> bool {
    memchr::memmem::find_iter(code.as_bytes(), "file").any(|at| {
        let next = code[at..].trim_start_matches(|c: char| c.is_ascii_alphanumeric()).trim_start();
        ["(", "/*", "//", "#"].iter().any(|start| next.starts_with(start))
    })
}

/// A variable's default as one engine and the other both read it, without its comments.
fn default<'a>(index: &Index<'a>, variable: Address<'a>) -> Option<String> {
    let declarations = index.declarations_of(variable).iter();
    let has_twin = declarations.clone().any(|declared| index.module.readers(&declared.file.name) != Readers::Both);
    let (file, value) = declarations
        .filter_map(|declared| Some((declared.file, declared.value("default")?)))
        .max_by_key(|(file, _)| file.name.is_override())?;
    (file.is_native() && !has_twin).then(|| file.without_comments(value.span))
}
