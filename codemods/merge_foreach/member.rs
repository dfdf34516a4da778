//! A block that may join a group, with each of its instances written out as a plain block.

use super::settings::{self, Setting};
use crate::edit::{self, Code, Context, Destination, Draft, Finding, Relocation, Unrolled};
use crate::model::{Declaration, Guard, Key, Kind, Reference, Repetition, Usage};
use crate::syntax::{Block, File, FileName, quote};
use crate::text::{Edit, Edits, Span};

pub(super) struct Member<'a> {
    pub declaration: Declaration<'a>,
    pub repetition: Repetition<'a>,
    pub instances: Vec<Instance>,
    pub settings: Vec<Setting>,
    /// From `--keys`.
    pub asked_key: Option<String>,
    /// The files in which the user named a block.
    pub requested: Vec<&'a FileName>,
}

pub(super) struct Instance {
    pub key: Option<Key>,
    /// Those of its entry in the block's own `for_each`.
    pub comments: Vec<String>,
    /// `None` where the block's own text will do.
    code: Option<File>,
}

/// One instance's block, or one of the blocks inside it.
#[derive(Clone, Copy)]
pub(super) struct Row<'r> {
    /// The instance's key in the merged block.
    pub key: &'r str,
    pub file: &'r File,
    pub block: &'r Block,
    pub origin: &'r Declaration<'r>,
}

impl<'r> Row<'r> {
    pub fn text(&self) -> &'r str {
        self.file.text()
    }

    pub fn inside(self, block: &'r Block) -> Self {
        Row { block, ..self }
    }

    /// A finding at `span`, or at the member's header if the row's text is not the user's own.
    pub fn finding(&self, code: Code, span: Span, message: impl Into<String>) -> Draft {
        let is_own = std::ptr::eq(self.file, self.origin.file);
        Finding::at(code, self.origin.file, if is_own { span } else { self.origin.span }, message)
    }
}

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
        if file.body.items[self.declaration.position].span() != block.span {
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
        let may_stray = |instance: &&Instance| {
            let row = self.row(instance, "");
            ["each", "count"].iter().any(|name| row.text()[row.block.span].contains(name))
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
        if address.kind == Kind::Module { super::hazards::check_call(context, &self.declaration) } else { Ok(()) }
    }

    pub fn guard(&self) -> Option<Guard<'a>> {
        match &self.repetition {
            Repetition::Guarded(guard) => Some(*guard),
            Repetition::Keyed(collection) => collection.guard,
            _ => None,
        }
    }

    /// What stands between its braces.
    pub fn body(&self) -> &'a str {
        &self.declaration.file.text()[self.declaration.block.inside]
    }

    pub fn is_keyed(&self) -> bool {
        matches!(self.repetition, Repetition::Keyed(_))
    }

    pub fn row<'r>(&'r self, instance: &'r Instance, key: &'r str) -> Row<'r> {
        let written = instance.code.as_ref().and_then(|file| Some((file, file.body.blocks().next()?)));
        let (file, block) = written.unwrap_or((self.declaration.file, self.declaration.block));
        Row { key, file, block, origin: &self.declaration }
    }

    /// `keys` are the new ones of its instances.
    pub fn relocation(&self, name: &str, keys: &[String]) -> Relocation<'a> {
        let destination = |key: &String| Destination { name: name.to_owned(), key: Some(Key::Text(key.clone())) };
        let instances = self.instances.iter().zip(keys).map(|(instance, key)| (instance.key.clone(), destination(key)));
        Relocation { address: self.declaration.address, instances: instances.collect() }
    }

    pub fn retarget(
        &self,
        context: &Context<'a>,
        relocation: &Relocation<'a>,
    ) -> Result<Vec<(FileName, Edit)>, Finding> {
        let triggers = context
            .index
            .references_to(relocation.address)
            .iter()
            .filter(|reference| reference.usage == Usage::Trigger);
        if let Some(trigger) = triggers.take(usize::from(self.guard().is_some())).next() {
            let message = format!("once merged, this fails whenever {} is switched off", relocation.address);
            return Err(Finding::at(Code::SWITCHED_TRIGGER, trigger.file, trigger.whole(), message)
                .help("leave that block out"));
        }
        relocation.retarget(context, &self.requested, &|reference| match self.is_keyed() {
            true => relocation.as_object(reference, self.guard()),
            false => as_filter(reference, relocation),
        })
    }
}

/// Where each member goes, given one key for each instance.
pub(super) fn relocations<'m, 'a>(
    members: &'m [&'m Member<'a>],
    name: &'m str,
    mut keys: &'m [String],
) -> impl Iterator<Item = (&'m Member<'a>, Relocation<'a>)> {
    members.iter().map(move |&member| {
        let own = keys.split_off(..member.instances.len()).unwrap_or_default();
        (member, member.relocation(name, own))
    })
}

/// A guarded block read as a whole has one instance or none, and so has this filter.
fn as_filter(reference: &Reference, relocation: &Relocation) -> Result<Vec<Edit>, Finding> {
    edit::check_is_value(reference)?;
    let Destination { name, key } = &relocation.instances[0].1;
    let (Some(Key::Text(key)), (span, attributes)) = (key, edit::splat_of(reference)) else {
        unreachable!("a merge gives keys")
    };
    let filter = format!("[for k, v in {}{name} : v{attributes} if k == {}]", edit::prefix(reference), quote(key));
    Ok(vec![Edit::new(span, filter)])
}

fn instances<'a>(
    context: &Context<'a>,
    block: &Declaration<'a>,
    repetition: &Repetition<'a>,
    edits: Edits,
) -> Result<Vec<Instance>, Finding> {
    let decline = |code, argument, message: String, help: &str| {
        let span = block.block.body.attribute(argument).map_or(block.span, |argument| argument.span);
        Err(Finding::at(code, block.file, span, message).help(help))
    };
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
        Repetition::Single => Ok(vec![instance(None, edit::unroll_one(context, block, edits)?)?]),
        Repetition::Guarded(_) => Ok(vec![instance(Some(Key::Number(0)), edit::unroll_one(context, block, edits)?)?]),
        Repetition::Keyed(collection) if !collection.entries.is_empty() => {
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
