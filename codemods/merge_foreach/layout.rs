//! How a merge would look, which is known before its edits are.

use std::cell::LazyCell;

use foldhash::HashSet;

use super::batch::Batch;
use super::draft::Group;
use super::member::{Member, Row};
use super::surround::{self, Surround};
use super::written::Written;
use super::{names, tidy};
use crate::edit::{self, Context};
use crate::model::{Address, Kind, Repetition};
use crate::syntax::{ExprKind, File, FileName};
use crate::text::line_breaks;

pub(super) struct Layout<'a> {
    /// One for each member.
    pub surrounds: Vec<Surround<'a>>,
    /// The locals that hold only the members' own collections, and go with them.
    pub old_locals: Vec<Address<'a>>,
    pub written: Written<'a>,
    /// Before and after.
    pub lines: (usize, usize),
    places: HashSet<(&'a FileName, usize)>,
}

impl<'a> Layout<'a> {
    pub fn new(context: &Context<'a>, group: &Group<'_, 'a>, batch: &Batch<'a>) -> Self {
        let (members, first) = (group.members, &group.members[0].declaration);
        let addresses = LazyCell::new(|| Vec::from_iter(members.iter().map(|member| member.declaration.address)));
        let is_private = |&local: &Address<'a>| edit::is_private(context, local, &addresses);
        let mut old_locals: Vec<_> = members.iter().filter_map(|member| local_of(member)).filter(is_private).collect();
        old_locals.sort();
        old_locals.dedup();
        let places: HashSet<_> =
            members.iter().map(|member| (&member.declaration.file.name, member.declaration.position)).collect();
        let surrounds = Surround::all(members, |file, position| places.contains(&(&file.name, position)));
        let placement = surround::place(members, &surrounds, |member| drops_local(&old_locals, member));
        let address = Address { name: &group.name, ..first.address };
        let local = if group.is_tidy { tidy::local(address) } else { names::local(address) };
        let local = Some(local).filter(|name| {
            let local = Address::untyped(Kind::Local, name);
            let is_free = (old_locals.contains(&local) || !context.is_taken(local)) && !batch.declares(local);
            is_free && may_use_local(first.address, &group.rows)
        });
        let written =
            Written::new(group, context.style(first.file).of_block(first.file, first.block), local, &placement);

        let definitions = old_locals.iter().flat_map(|&local| context.index.declarations_of(local));
        let old_texts =
            members.iter().zip(&surrounds).map(|(member, surround)| &member.declaration.file.text()[surround.lines]);
        let old_texts = old_texts.chain(definitions.map(|local| &local.file.text()[local.span]));
        let lines = (old_texts.map(|text| line_breaks(text) + 1).sum(), written.lines());
        Layout { surrounds, old_locals, written, lines, places }
    }

    pub fn has_member_at(&self, file: &File, position: usize) -> bool {
        self.places.contains(&(&file.name, position))
    }

    /// Whether it takes fewer lines than the members do with the blank lines between them.
    pub fn is_shorter(&self) -> bool {
        self.lines.1 < with_gaps(self.lines.0, self.surrounds.len())
    }
}

/// The lines of the members, and of the blank lines between them.
pub(super) fn with_gaps(lines: usize, members: usize) -> usize {
    lines + members - 1
}

fn local_of<'a>(member: &Member<'a>) -> Option<Address<'a>> {
    match &member.repetition {
        Repetition::Keyed(collection) if collection.parent.is_none() => collection.local,
        _ => None,
    }
}

/// `old_locals` are those of a [`Layout`].
pub(super) fn drops_local<'a>(old_locals: &[Address<'a>], member: &Member<'a>) -> bool {
    local_of(member).is_some_and(|local| old_locals.binary_search(&local).is_ok())
}

/// A data block is deferred only by what it names itself. And a local does not wait for
/// `depends_on`, so at apply time it may read a file too early.
fn may_use_local(block: Address, rows: &[Row]) -> bool {
    let reads_the_world = |row: &Row| {
        let mut found = false;
        row.block.visit(row.text(), &mut Vec::new(), &mut |place| {
            found |=
                matches!(place.expr.kind, ExprKind::Call { name, .. } if name.contains("file") || name == "timestamp");
            true
        });
        found
    };
    block.kind != Kind::Data
        && !(rows.iter().any(|row| row.block.body.value("depends_on").is_some()) && rows.iter().any(reads_the_world))
}
