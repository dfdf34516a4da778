//! The providers of a new module: what its call passes, and what it requires.

use std::collections::BTreeSet;

use crate::edit::Context;
use crate::edit::boundary::{provider_name, providers_argument};
use crate::model::{Address, Declaration, Kind, Requirement, pin_as_minimum};
use crate::syntax::{ExprKind, File, Readers, quote};

pub(super) struct Providers<'a> {
    /// Each configuration as the new module calls it, and as its caller does. Empty if all are inherited.
    passed: Vec<(Address<'a>, Address<'a>)>,
    required: BTreeSet<&'a str>,
}

impl<'a> Providers<'a> {
    pub fn new(context: &Context<'a>, blocks: &[Declaration<'a>]) -> Self {
        let inherits = |block: &&Declaration| block.address.kind == Kind::Module && block.value("providers").is_none();
        let used_by = |block: &Declaration<'a>| context.index.providers_of(block).into_iter().map(|(_, outer)| outer);
        let mut used: BTreeSet<_> = blocks.iter().filter(|block| !inherits(block)).flat_map(used_by).collect();
        used.remove(&Address::provider("terraform"));
        let has_alias = used.iter().any(|provider| !provider.name.is_empty());
        // A call can pass on only what its module configures or is passed by name, and not what it inherits.
        let handed_on = |calls: &mut dyn Iterator<Item = &Declaration<'a>>| -> BTreeSet<_> {
            calls.filter(|call| call.address.kind == Kind::Module && !inherits(call)).flat_map(used_by).collect()
        };
        let (needed, at_hand) = (handed_on(&mut blocks.iter()), handed_on(&mut context.index.declarations.iter()));
        let is_listed = |outer: &&Address<'a>| {
            let is_at_hand = at_hand.contains(outer) || !context.index.declarations_of(**outer).is_empty();
            !outer.name.is_empty() || needed.contains(outer) || (has_alias && is_at_hand)
        };
        used.extend(blocks.iter().filter(|block| has_alias && inherits(block)).flat_map(used_by));
        let is_alone = |provider: Address| {
            !blocks.iter().any(|block| inherits(&block))
                && used.iter().all(|other| other.type_name != provider.type_name || *other == provider)
        };
        let inner = |outer: Address<'a>| if is_alone(outer) { Address { name: "", ..outer } } else { outer };
        let passed = used.iter().filter(is_listed).map(|&outer| (inner(outer), outer)).collect();

        let mut required: BTreeSet<_> = used.iter().map(|provider| provider.type_name).collect();
        for block in blocks {
            block.visit(&mut |place| {
                if let ExprKind::Call { name, .. } = place.expr.kind {
                    required.extend(name.strip_prefix("provider::").and_then(|rest| rest.split("::").next()));
                }
                true
            });
        }
        Providers { passed, required }
    }

    /// From the caller's name to the new module's.
    pub fn renamed(&self) -> Vec<(Address<'a>, Address<'a>)> {
        self.passed.iter().map(|&(inner, outer)| (outer, inner)).collect()
    }

    pub fn argument(&self) -> Option<String> {
        (!self.passed.is_empty()).then(|| providers_argument(self.passed.iter().copied()))
    }

    /// The caller's file that has all the `terraform` blocks which the `engine` reads, unless the new
    /// module must declare an alias.
    pub fn only_file(&self, context: &Context<'a>, engine: Readers) -> Option<&'a File> {
        let module = context.index.module;
        let mut files = module.files().filter(|file| {
            module.readers(&file.name).overlaps(engine) && file.body().blocks_of("terraform").next().is_some()
        });
        let has_alias = self.passed.iter().any(|(inner, _)| !inner.name.is_empty());
        files.next().filter(|file| file.is_native() && !has_alias && files.next().is_none())
    }

    /// The `terraform` block, not indented. Nothing in it is inherited, so the caller's is repeated, as
    /// the `engine` reads it, or with a `raised` release.
    pub fn settings(&self, context: &Context<'a>, engine: Readers, raised: Option<&str>) -> Option<String> {
        let module = context.index.module;
        let requirements = Requirement::all(module);
        let release = requirements.iter().find(|requirement| {
            module.readers(&requirement.file.name).overlaps(engine) && !requirement.file.name.is_override()
        });
        let release = release.map(|requirement| {
            format!(
                "required_version = {}",
                raised.unwrap_or(&requirement.file.text()[requirement.attribute.value.span])
            )
        });
        // A second name for a source that has one already would draw a warning.
        let is_second = |name: &&&str| {
            let all = || context.index.required_providers();
            all().all(|required| required.name() != **name)
                && all().any(|other| {
                    self.required.contains(other.name()) && other.source() == Some(format!("hashicorp/{name}"))
                })
        };
        let entries: String = self
            .required
            .iter()
            .filter(|name| !is_second(name))
            .map(|name| self.entry(context, engine, name))
            .collect();
        let required = (!entries.is_empty()).then(|| format!("required_providers {{\n{entries}}}"));
        let metadata = self.required.iter().filter_map(|name| metadata(context, engine, name));
        let parts: Vec<_> = release.into_iter().chain(required).chain(metadata).collect();
        (!parts.is_empty()).then(|| format!("terraform {{\n{}\n}}", parts.join("\n\n")))
    }

    fn entry(&self, context: &Context<'a>, engine: Readers, name: &str) -> String {
        let mut all: Vec<_> = context.index.required_providers().filter(|required| required.name() == name).collect();
        all.retain(|required| context.index.module.readers(&required.file.name).overlaps(engine));
        let usual =
            if name == "terraform" { "terraform.io/builtin/terraform".to_owned() } else { format!("hashicorp/{name}") };
        let overriding = all.iter().rfind(|required| required.file.name.is_override());
        let source = overriding.map_or_else(|| all.iter().find_map(|required| required.source()), |last| last.source());
        let source = source.unwrap_or(usual);
        // Where an override says otherwise, the caller's constraint alone decides.
        let versions: BTreeSet<_> = all.iter().map(|required| required.version()).collect();
        let version = versions.first().cloned().flatten().filter(|_| versions.len() == 1);
        // A pin in both places would have to be raised in both.
        let version = version.map(|version| pin_as_minimum(&version).unwrap_or(version));
        let inner = self.passed.iter().map(|(inner, _)| *inner);
        let aliases: Vec<_> =
            inner.filter(|inner| inner.type_name == name && !inner.name.is_empty()).map(provider_name).collect();
        let lines = [
            Some(format!("source = {}\n", quote(&source))),
            version.map(|version| format!("version = {}\n", quote(&version))),
            (!aliases.is_empty()).then(|| format!("configuration_aliases = [{}]\n", aliases.join(", "))),
        ];
        format!("{name} = {{\n{}}}\n", lines.into_iter().flatten().collect::<String>())
    }
}

/// The `provider_meta` block by which a provider knows whose module a resource is in.
fn metadata(context: &Context, engine: Readers, provider: &str) -> Option<String> {
    let (file, block) = context.index.settings_of("provider_meta").find(|(file, block)| {
        block.label(0) == Some(provider) && context.index.module.readers(&file.name).overlaps(engine)
    })?;
    let lines: String = block.body.items.iter().map(|item| format!("{}\n", &file.text()[item.span()])).collect();
    let is_constant = block.body.attributes().all(|argument| argument.value.is_constant());
    (file.is_native() && is_constant).then(|| format!("provider_meta {} {{\n{lines}}}", quote(provider)))
}
