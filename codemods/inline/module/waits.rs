//! What `depends_on` names, once the call and its variables and outputs are gone.

use std::collections::BTreeSet;

use super::inlining::Inlining;
use super::substitution::Substitution;
use crate::edit::remove_item;
use crate::model::{Address, Declaration, Index, Kind, Reference, Usage};
use crate::syntax::FileName;
use crate::text::{Edit, Span, line_ending, line_start};

impl<'a> Substitution<'_, 'a> {
    /// What every block of the module waited for.
    pub fn waits_of_call(&self) -> Vec<String> {
        let reads = self.inlining.context.index.references_from(self.inlining.call.address).iter();
        let waits = reads.filter(|read| read.usage == Usage::Dependency);
        waits.map(|read| read.file.without_comments(read.whole())).collect()
    }

    pub(super) fn wait_edits(&self) -> Vec<(FileName, Edit)> {
        let Inlining { context, call, callee, .. } = self.inlining;
        let readers: BTreeSet<_> = context.index.references_to(call.address).filter_map(|read| read.owner).collect();
        let outer = readers
            .into_iter()
            .filter(|reader| *reader != call.address)
            .flat_map(|reader| context.index.declarations_of(reader));
        let blocks =
            self.inlining.blocks().map(|block| (*callee, block)).chain(outer.map(|block| (context.index, block)));
        blocks
            .flat_map(|(index, block)| {
                self.list_edits(index, block).into_iter().map(|edit| (block.file.name.clone(), edit))
            })
            .collect()
    }

    fn list_edits(&self, index: &Index<'a>, block: &Declaration<'a>) -> Vec<Edit> {
        let Some(list) = block.value("depends_on").filter(|_| block.address.kind != Kind::Local) else {
            return Vec::new();
        };
        let (text, elements) = (block.file.text(), list.elements());
        let is_listed = |read: &&Reference| read.usage == Usage::Dependency && read.file.name == block.file.name;
        let mut reads = index.references_from(block.address).iter().filter(is_listed).peekable();
        let mut seen: BTreeSet<_> = elements.iter().map(|element| text[element.span].to_owned()).collect();
        let (mut edits, mut dropped) = (Vec::new(), 0);
        for (at, element) in elements.iter().enumerate() {
            let read = reads.next_if(|read| element.span.contains(read.span));
            let Some(mut awaited) = read.and_then(|read| self.awaited(read, &mut BTreeSet::new())) else { continue };
            awaited
                .retain(|address| *address != self.inlining.names.address(block.address) || !self.is_inner(block.file));
            awaited.retain(|address| seen.insert(address.clone()));
            let margin = &text[line_start(text, element.span.start)..element.span.start];
            let gap =
                if margin.trim().is_empty() { format!(",{}{margin}", line_ending(text)) } else { ", ".to_owned() };
            dropped += usize::from(awaited.is_empty());
            // An item goes with the comma after it, and the last leaves the one before it.
            let comma = text[element.span.end..]
                .trim_start()
                .strip_prefix(',')
                .map(|rest| text.len() - rest.trim_start().len());
            let end = comma.filter(|_| awaited.is_empty()).unwrap_or(element.span.end);
            let earlier = at.checked_sub(1).map(|earlier| elements[earlier].span.end).filter(|&earlier| {
                awaited.is_empty()
                    && at + 1 == elements.len()
                    && dropped == 1
                    && text[earlier..element.span.start].trim() == ","
            });
            edits.push(Edit::new(
                earlier.map_or(Span::new(element.span.start, end), |start| Span::new(start, element.span.end)),
                awaited.join(&gap),
            ));
        }
        let position = block.block.body.items.iter().position(|item| item.name() == "depends_on");
        let gains = self.is_inner(block.file) && self.inlining.call.value("depends_on").is_some();
        match position
            .filter(|_| dropped > 0 && dropped == elements.len() && block.file.comments_in(list.span).is_empty())
        {
            Some(_) if gains => vec![Edit::new(
                Span::new(elements[0].span.start, elements[dropped - 1].span.end),
                self.waits_of_call().pop().unwrap_or_default(),
            )],
            Some(position) => vec![remove_item(block.file, block.block, position)],
            None => edits,
        }
    }

    /// The addresses that stand for a reference. `None` if it stays as it is.
    fn awaited(&self, read: &Reference<'a>, seen: &mut BTreeSet<Address<'a>>) -> Option<Vec<String>> {
        let Inlining { context, call, callee, names, .. } = self.inlining;
        let is_inner = self.is_inner(read.file);
        let (source, reads): (_, Vec<_>) = match read.target {
            variable if is_inner && variable.kind == Kind::Variable => (
                variable,
                context
                    .index
                    .references_from(call.address)
                    .iter()
                    .filter(|given| given.argument == variable.name)
                    .collect(),
            ),
            block if is_inner => return names.renamed(block).map(|_| vec![names.address(block)]),
            block if block != call.address => return None,
            _ => match read.output().and_then(|name| self.inlining.output(name)) {
                Some(output) => (output, callee.references_from(output).iter().collect()),
                None => {
                    let stored = self.inlining.blocks().filter(|block| block.address.kind.has_state());
                    return Some(stored.map(|block| names.address(block.address)).collect());
                }
            },
        };
        let mut all = Vec::new();
        for inner in if seen.insert(source) { reads } else { Vec::new() } {
            let output = inner.output().filter(|_| inner.target.kind == Kind::Module && inner.key().is_none());
            let itself =
                || vec![output.map_or(inner.target.to_string(), |output| format!("{}.{output}", inner.target))];
            all.extend(self.awaited(inner, seen).unwrap_or_else(itself));
        }
        Some(all)
    }
}
