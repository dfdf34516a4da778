//! Which declarations a change can have reached. A block that is written as it was, and reads only
//! such blocks, comes to the same terms on both sides, so a first pass need not work them out.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use foldhash::HashSet;

use super::question::Prover;
use crate::model::{Address, Declaration, Index, Kind, may_be_impure};
use crate::syntax::{File, FileKind};
use crate::workspace::paths;

pub(super) type Focus<'a> = HashSet<Address<'a>>;

impl<'a> Prover<'a> {
    /// `None` unless a codemod has changed the module's own blocks and nothing else.
    pub(super) fn focus(&self) -> Option<Focus<'a>> {
        let (question, [old, new]) = (self.question, [self.before.home(), self.after.home()]);
        let is_own = |path: &std::path::PathBuf| {
            paths::kind(path) == FileKind::Configuration && path.parent() == Some(self.after.folder())
        };
        let settings = |index: &Index<'a>| {
            let blocks = index.module.blocks().filter(|(_, block)| block.kind == "terraform");
            Vec::from_iter(blocks.map(|(file, block)| (&file.name, &file.text()[block.span])))
        };
        let has_twins = [old, new].iter().any(|index| index.module.files().any(|file| file.name.is_tofu()));
        let is_plain = self.touched.is_none() && question.exceptions.all.is_empty() && !has_twins;
        if !is_plain || !question.changed.iter().all(is_own) || settings(old) != settings(new) {
            return None;
        }
        let mut pending = Vec::from_iter(rewritten(old, new).chain(rewritten(new, old)));
        pending.extend([old, new].into_iter().flat_map(named_by_statements));
        // A mention counts even where the index sees no reference, as the codemod has relied on that too.
        let mentions = Mentions::of(&pending);
        let mut more = Vec::new();
        for of_file in new.declarations.chunk_by(|one, next| std::ptr::eq(one.file, next.file)) {
            let text = of_file[0].file.text();
            let (places, has_impure) = (Vec::from_iter(mentions.places_in(text)), may_be_impure(text));
            let stands_out = |declared: &&Declaration| {
                let (extent, is_ephemeral) = (declared.extent(), declared.address.kind == Kind::Ephemeral);
                let next = places.get(places.partition_point(|&place| place < extent.start));
                is_ephemeral
                    || next.is_some_and(|&place| place < extent.end)
                    || (has_impure && may_be_impure(written(declared)))
            };
            more.extend(of_file.iter().filter(stands_out).map(|declared| declared.address));
        }
        pending.extend(more);

        let mut focus = Focus::default();
        while let Some(address) = pending.pop() {
            if focus.insert(address) {
                pending.extend(new.references_to(address).filter_map(|reference| reference.owner));
            }
        }
        // Blocks use a provider without naming it.
        focus.iter().all(|address| address.kind != Kind::Provider).then_some(focus)
    }
}

/// The last two names of some addresses, which every reference to one spells out.
struct Mentions<'a> {
    names: HashSet<(&'a [u8], &'a [u8])>,
    /// The [`joint`] of each, which rules most dots out.
    joints: FixedBitSet,
}

/// A number for the bytes on either side of a dot.
fn joint(before: &[u8], after: &[u8]) -> usize {
    let byte = |byte: Option<&u8>| byte.map_or(0, |&byte| usize::from(byte % 128));
    byte(before.last()) * 128 + byte(after.first())
}

impl<'a> Mentions<'a> {
    fn of(addresses: &[Address<'a>]) -> Self {
        let mut mentions = Mentions { names: HashSet::default(), joints: FixedBitSet::with_capacity(128 * 128) };
        for address in addresses {
            let before = if address.type_name.is_empty() { address.kind.prefix() } else { address.type_name };
            mentions.names.insert((before.as_bytes(), address.name.as_bytes()));
            mentions.joints.insert(joint(before.as_bytes(), address.name.as_bytes()));
        }
        mentions
    }

    /// Where the dot of each stands.
    fn places_in(&self, text: &str) -> impl Iterator<Item = usize> {
        let text = text.as_bytes();
        let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | 0x80..);
        let may_join = |&dot: &usize| self.joints.contains(joint(&text[..dot], &text[dot + 1..]));
        memchr::memchr_iter(b'.', text).filter(may_join).filter(move |&dot| {
            let (before, after) = (&text[..dot], &text[dot + 1..]);
            let before = &before[dot - before.iter().rev().take_while(is_in_name).count()..];
            // In `1-var.x`, the name starts after the sign.
            let number = before.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'-').count();
            self.names.contains(&(&before[number..], &after[..after.iter().take_while(is_in_name).count()]))
        })
    }
}

fn written<'a>(declared: &Declaration<'a>) -> &'a str {
    &declared.file.text()[declared.extent()]
}

/// The addresses of `ours` that `theirs` lacks or declares otherwise.
fn rewritten<'a>(ours: &'a Index<'a>, theirs: &'a Index<'a>) -> impl Iterator<Item = Address<'a>> {
    let is_kept =
        |ours: &File| theirs.module.file(&ours.name).is_some_and(|file| Arc::ptr_eq(&file.source, &ours.source));
    let layers = |index: &'a Index<'a>, address| {
        index.declarations_of(address).iter().map(|layer| (&layer.file.name, written(layer)))
    };
    let by_file = ours.declarations.chunk_by(|one, next| std::ptr::eq(one.file, next.file));
    let addresses = by_file.filter(move |all| !is_kept(all[0].file)).flatten().map(|declared| declared.address);
    addresses.filter(move |&address| !layers(ours, address).eq(layers(theirs, address)))
}

/// What the `moved`, `import` and `removed` blocks name, or the calls that it lies in.
fn named_by_statements<'a>(index: &'a Index<'a>) -> impl Iterator<Item = Address<'a>> {
    let ends = index.statements.iter().flat_map(|statement| statement.from.iter().chain(&statement.to));
    ends.map(|end| end.calls.first().map_or(end.address, |call| Address::untyped(Kind::Module, call.name)))
}

#[test]
fn a_mention_is_both_names_in_full() {
    let mentions = Mentions::of(&[Address::resource("aws_eip", "nat"), Address::untyped(Kind::Local, "size")]);
    for text in ["aws_eip.nat", "\"${aws_eip.nat[0].id}\"", "# as data.aws_eip.nat", "1-local.size", "-local.size*2"] {
        assert_eq!(mentions.places_in(text).count(), 1, "{text}");
    }
    for text in ["aws_eip.nat_b", "my_aws_eip.nat", "var.size", "aws_eip.", ".nat", ""] {
        assert_eq!(mentions.places_in(text).next(), None, "{text}");
    }
}
