//! Makes a member of a block, or declines one that can join no group at all.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::hazards;
use super::member::{Instance, Member};
use super::settings;
use crate::edit::{self, Code, Context, Finding, Unrolled};
use crate::model::{Declaration, Key, Kind, Reference, Repetition};
use crate::syntax::{File, FileName};
use crate::text::Edits;

impl<'a> Member<'a> {
    /// Declines a block that can join no group at all.
    pub fn new(
        context: &Context<'a>,
        declaration: &Declaration<'a>,
        requested: &[&'a FileName],
    ) -> Result<Self, Finding> {
        Member::edited(context, declaration, requested, Edits::default())
    }

    /// The member as it reads after `edits`. Only one without a `for_each` can take any.
    pub fn edited(
        context: &Context<'a>,
        declaration: &Declaration<'a>,
        requested: &[&'a FileName],
        edits: Edits,
    ) -> Result<Self, Finding> {
        let repetition = context.index.repetition(declaration);
        check_listed(declaration, &repetition)?;
        let instances = instances(context, declaration, &repetition, edits)?;
        context.check_replaceable(declaration, requested)?;
        let mut requested = requested.to_vec();
        requested.dedup();
        let mut member = Member {
            declaration: *declaration,
            repetition,
            instances,
            settings: Vec::new(),
            asked_key: None,
            requested,
        };
        member.check_alone(context)?;
        member.settings = settings::read(context, &member, &member.instances[0]);
        for other in &member.instances[1..] {
            settings::compare_instances(&member, &settings::read(context, &member, other))?;
        }
        Ok(member)
    }

    /// Declines a block whose references cannot follow it, whatever its new name.
    pub fn check_references(self, context: &Context<'a>) -> Result<Self, Finding> {
        let keys: Vec<_> = (0..self.instances.len()).map(|position| position.to_string()).collect();
        self.retarget(context, &self.relocation("merged", &keys)).map(|_| self)
    }

    fn check_alone(&self, context: &Context<'a>) -> Result<(), Finding> {
        let Declaration { address, file, block, .. } = self.declaration;
        let decline = |code, span, message: String, help: &str| Err(Finding::at(code, file, span, message).help(help));
        if file.body().items[self.declaration.position].span() != block.span {
            return decline(
                Code::NOT_SIBLINGS,
                block.header(),
                format!("{address} belongs to a `check`, where it takes no `for_each`"),
                "leave it out",
            );
        }
        if let Some(enabled) = block.body.blocks_of("lifecycle").find_map(|block| block.body.attribute("enabled")) {
            let message = format!("{address} has `enabled`, which OpenTofu does not allow beside `for_each`");
            return decline(
                Code::LIFECYCLE_ENABLED,
                enabled.span,
                message,
                "write it as `count = condition ? 1 : 0` first",
            );
        }
        static ITERATORS: LazyLock<[Finder; 2]> = LazyLock::new(|| ["each", "count"].map(Finder::new));
        let may_stray = |instance: &&Instance| {
            let row = self.row(instance, "");
            ITERATORS.iter().any(|name| name.find(row.text()[row.block.span].as_bytes()).is_some())
        };
        for instance in self.instances.iter().filter(may_stray) {
            let (row, mut stray) = (self.row(instance, ""), None);
            row.block.visit(row.text(), &mut Vec::new(), &mut |place| {
                if let Some(name @ ("each" | "count")) = place.free_name(row.text()) {
                    stray = Some((place.expr.span, name));
                }
                true
            });
            if let Some((span, name)) = stray {
                let message = format!("{address} uses `{name}` in a way that a merge would change");
                return Err(row
                    .finding(Code::EACH_IN_USE, span, message)
                    .help("check the block with `terraform validate`"));
            }
        }
        if let Repetition::Guarded(guard) = &self.repetition
            && let inputs = &context.model.surroundings().sensitive_inputs
            && let Some(source) = context.index.sensitive_source(address, guard.condition, inputs)
        {
            let message = format!(
                "this condition reads {source} and may be sensitive, which `count` allows and `for_each` does not"
            );
            return decline(
                Code::SENSITIVE_CONDITION,
                guard.condition.span,
                message,
                "wrap the condition in `nonsensitive()`",
            );
        }
        if address.kind == Kind::Module { hazards::check_call(context, &self.declaration) } else { Ok(()) }
    }
}

fn instances<'a>(
    context: &Context<'a>,
    block: &Declaration<'a>,
    repetition: &Repetition<'a>,
    edits: Edits,
) -> Result<Vec<Instance>, Finding> {
    let instance = |key, Unrolled { comments, code }| match File::of_code(&code) {
        Some(code) => Ok(Instance { key, comments, code: Some(code) }),
        None => Err(Finding::at(
            Code::EACH_IN_USE,
            block.file,
            block.span,
            "its instances cannot be written out one by one",
        )
        .help("leave the block out")),
    };
    let address = block.address;
    match repetition {
        Repetition::Single
            if edits.iter().next().is_none()
                && !context.index.references_from(address).iter().any(Reference::is_own_name) =>
        {
            Ok(vec![Instance { key: None, comments: Vec::new(), code: None }])
        }
        Repetition::Guarded(_) => Ok(vec![instance(Some(Key::Number(0)), edit::unroll_one(context, block, edits)?)?]),
        Repetition::Keyed(collection) => {
            let entries = collection.entries.iter().enumerate();
            entries
                .map(|(at, entry)| {
                    instance(
                        Some(Key::Text(entry.key.clone())),
                        edit::unroll_entry(context, block, collection, at, None)?,
                    )
                })
                .collect()
        }
        _ => Ok(vec![instance(None, edit::unroll_one(context, block, edits)?)?]),
    }
}

/// Declines a block whose instances cannot be told from its code.
pub(super) fn check_listed(block: &Declaration, repetition: &Repetition) -> Result<(), Finding> {
    let decline = |code, argument, message: String, help: &str| {
        let span = block.block.body.attribute(argument).map_or(block.span, |argument| argument.span);
        Err(Finding::at(code, block.file, span, message).help(help))
    };
    let address = block.address;
    match repetition {
        Repetition::Single | Repetition::Guarded(_) => Ok(()),
        Repetition::Keyed(collection) if !collection.entries.is_empty() => Ok(()),
        Repetition::Counted => {
            let message =
                format!("{address} has a `count` that is not `condition ? 1 : 0`, so its instances cannot be listed");
            decline(Code::HAS_COUNT, "count", message, "leave the block out, or give it keys first")
        }
        Repetition::Keyed(_) | Repetition::Computed => {
            let message = format!(
                "the keys of the `for_each` of {address} are not spelled out, and each needs its own `moved` block"
            );
            decline(Code::HAS_FOR_EACH, "for_each", message, "leave the block out, or write its keys as a literal")
        }
    }
}
