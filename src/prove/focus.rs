//! Which declarations a change can have reached. A block that is written as it was, and reads only
//! such blocks, comes to the same terms on both sides, so a first pass need not work them out.

use aho_corasick::AhoCorasick;
use aho_corasick::AhoCorasickKind::ContiguousNFA;
use aho_corasick::MatchKind::LeftmostFirst;
use foldhash::HashSet;

use super::question::Prover;
use crate::model::{Address, Declaration, IMPURE_FUNCTIONS, Index, Kind};
use crate::syntax::FileKind;
use crate::workspace::paths::name;

pub(super) type Focus<'a> = HashSet<Address<'a>>;

impl<'a> Prover<'a> {
    /// `None` unless a codemod has changed the module's own blocks and nothing else.
    pub(super) fn focus(&self) -> Option<Focus<'a>> {
        let (question, [old, new]) = (self.question, [self.before.home(), self.after.home()]);
        let is_own = |path: &std::path::PathBuf| {
            name(path).kind() == FileKind::Configuration && path.parent() == Some(self.after.folder())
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
        let telling = pending.iter().map(Address::to_string).chain(IMPURE_FUNCTIONS.map(str::to_owned));
        let telling = AhoCorasick::builder().match_kind(LeftmostFirst).kind(Some(ContiguousNFA)).build(telling).ok()?;
        let stands_out =
            |declared: &&Declaration| declared.address.kind == Kind::Ephemeral || telling.is_match(written(declared));
        pending.extend(new.declarations.iter().filter(stands_out).map(|declared| declared.address));

        let mut focus = Focus::default();
        while let Some(address) = pending.pop() {
            if focus.insert(address) {
                pending.extend(new.references_to(address).iter().filter_map(|reference| reference.owner));
            }
        }
        // Blocks use a provider without naming it.
        focus.iter().all(|address| address.kind != Kind::Provider).then_some(focus)
    }
}

fn written<'a>(declared: &Declaration<'a>) -> &'a str {
    &declared.file.text()[declared.extent()]
}

/// The addresses of `ours` that `theirs` lacks or declares otherwise.
fn rewritten<'a>(ours: &'a Index<'a>, theirs: &'a Index<'a>) -> impl Iterator<Item = Address<'a>> {
    let is_kept = |declared: &&Declaration<'a>| {
        theirs
            .module
            .file(&declared.file.name)
            .is_some_and(|file| std::sync::Arc::ptr_eq(&file.source, &declared.file.source))
    };
    let layers = |index: &'a Index<'a>, address| {
        index.declarations_of(address).iter().map(|layer| (&layer.file.name, written(layer)))
    };
    let addresses =
        ours.declarations.iter().filter(move |declared| !is_kept(declared)).map(|declared| declared.address);
    addresses.filter(move |&address| !layers(ours, address).eq(layers(theirs, address)))
}

/// What the `moved`, `import` and `removed` blocks name, or the calls that it lies in.
fn named_by_statements<'a>(index: &'a Index<'a>) -> impl Iterator<Item = Address<'a>> {
    let ends = index.statements.iter().flat_map(|statement| statement.from.iter().chain(&statement.to));
    ends.map(|end| end.calls.first().map_or(end.address, |call| Address::untyped(Kind::Module, call.name)))
}
