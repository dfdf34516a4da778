//! A block that may join a group, with each of its instances written out as a plain block.

use crate::edit::{self, Code, Context, Destination, Draft, Finding, Relocation};
use crate::model::{Declaration, Guard, Key, Reference, Repetition, Usage};
use crate::syntax::{Block, File, FileName, quote};
use crate::text::{Edit, Span};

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
    pub code: Option<File>,
}

/// One instance's block, or one of the blocks inside it.
#[derive(Clone, Copy)]
pub(super) struct Row<'r> {
    /// The instance's key in the merged block.
    pub key: &'r str,
    pub file: &'r File,
    pub block: &'r Block<'r>,
    pub origin: &'r Declaration<'r>,
    /// Whether any stands in the instance's block. Most have none, and need no look at their gaps.
    pub has_comments: bool,
}

impl<'r> Row<'r> {
    pub fn text(&self) -> &'r str {
        self.file.text()
    }

    pub fn inside(self, block: &'r Block<'r>) -> Self {
        Row { block, ..self }
    }

    /// A finding at `span`, or at the member's header if the row's text is not the user's own.
    pub fn finding(&self, code: Code, span: Span, message: impl Into<String>) -> Draft {
        let is_own = std::ptr::eq(self.file, self.origin.file);
        Finding::at(code, self.origin.file, if is_own { span } else { self.origin.span }, message)
    }
}

impl<'a> Member<'a> {
    pub fn guard(&self) -> Option<Guard<'a>> {
        self.repetition.guard()
    }

    /// What stands between its braces.
    pub fn body(&self) -> &'a str {
        &self.declaration.file.text()[self.declaration.block.inside]
    }

    pub fn is_keyed(&self) -> bool {
        matches!(self.repetition, Repetition::Keyed(_))
    }

    pub fn row<'r>(&'r self, instance: &'r Instance, key: &'r str) -> Row<'r> {
        let written = instance.code.as_ref().and_then(|file| Some((file, file.body().blocks().next()?)));
        let (file, block) = written.unwrap_or((self.declaration.file, self.declaration.block));
        Row { key, file, block, origin: &self.declaration, has_comments: !file.comments_in(block.span).is_empty() }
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
        let triggers =
            context.index.references_to(relocation.address).filter(|reference| reference.usage == Usage::Trigger);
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

/// Something that cannot vary between the instances of one block.
pub(super) struct Setting {
    pub code: Code,
    /// Completes "A and B differ in".
    pub what: &'static str,
    /// Empty where it is not set.
    pub value: String,
    /// The argument or the nested block that sets it.
    pub item: Option<&'static str>,
}

impl Setting {
    pub fn agrees_with(&self, other: &Setting) -> bool {
        // Most are empty, and on those `memcmp` is many times slower.
        (self.value.is_empty() && other.value.is_empty()) || self.value == other.value
    }
}
