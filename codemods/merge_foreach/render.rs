//! Makes the edits that put the merged block in its members' place.

use foldhash::HashSet;

use super::batch::Batch;
use super::draft::{Group, Parent, Request};
use super::member::{Member, Row, relocations};
use super::merge::Merge;
use super::planner::Planner;
use super::surround::{self, Surround};
use super::variation::Values;
use super::written::Written;
use super::{collapse, names, tidy};
use crate::edit::{self, Finding, Naming, Rewrite, Summary};
use crate::model::{Address, Declaration, Kind, Repetition};
use crate::syntax::{ExprKind, File, FileName};
use crate::text::{Edit, Edits, line_breaks};

pub(super) fn render<'a>(
    planner: &Planner<'_, 'a>,
    mut group: Group<'_, 'a>,
    batch: &Batch<'a>,
    request: &Request<'a>,
) -> Result<Merge<'a>, Finding> {
    let (context, members, first) = (planner.context, group.members, &group.members[0].declaration);
    let addresses: Vec<_> = members.iter().map(|member| member.declaration.address).collect();
    let address = Address { name: &group.name, ..first.address };

    let local_of = |member: &Member<'a>| match &member.repetition {
        Repetition::Keyed(collection) if collection.parent.is_none() => {
            collection.local.filter(|&address| edit::is_private(context, address, &addresses))
        }
        _ => None,
    };
    let mut old_locals: Vec<_> = members.iter().filter_map(|member| local_of(member)).collect();
    old_locals.sort();
    old_locals.dedup();
    let places: HashSet<_> =
        members.iter().map(|member| (&member.declaration.file.name, member.declaration.position)).collect();
    let is_member = |file: &File, position: usize| places.contains(&(&file.name, position));
    let surrounds = Surround::all(members, is_member);
    let placement = surround::place(members, &surrounds, |member| local_of(member).is_some());
    let local = if request.is_tidy { tidy::local(address) } else { names::local(address) };
    let local = Some(local).filter(|name| {
        let local = Address::untyped(Kind::Local, name);
        let is_free = (old_locals.contains(&local) || !context.is_taken(local)) && !batch.declares(local);
        is_free && may_use_local(first.address, &group.rows)
    });
    let written = Written::new(&group, context.style(first.file).of_block(first.file, first.block), local, &placement);

    let mut edits = vec![(first.file.name.clone(), Edit::new(surrounds[0].lines, ""))];
    for (member, surround) in members.iter().zip(&surrounds).skip(1) {
        let Declaration { file, position, .. } = member.declaration;
        edits.push((file.name.clone(), edit::delete_lines(file.text(), surround.lines, is_member(file, position + 1))));
    }
    edits.extend(edit::remove_locals(context, &old_locals));
    for member in members.iter().filter(|member| local_of(member).is_none()) {
        let Repetition::Keyed(collection) = &member.repetition else { continue };
        edits.extend(edit::hold(collection).filter(|held| !edits.contains(held)));
    }
    let (mut moves, mut references) = (Vec::new(), Vec::new());
    for (member, relocation) in relocations(members, &group.name, group.keys) {
        references.extend(member.retarget(context, &relocation)?);
        moves.extend(relocation.moves());
    }
    edits.extend(outermost(collapse::edits(context, members, group.keys, address), references));

    let old_locals = old_locals.iter().flat_map(|&local| context.index.declarations_of(local));
    let old_texts =
        members.iter().zip(&surrounds).map(|(member, surround)| &member.declaration.file.text()[surround.lines]);
    let old_texts = old_texts.chain(old_locals.map(|local| &local.file.text()[local.span]));
    let subject = address.to_string();
    let summary = Summary {
        action: format!("merge {} blocks into {subject}", members.len()),
        subject: subject.clone(),
        chosen: addresses.iter().map(|member| member.with_key(None)).collect(),
        moves,
        blocks: (members.len(), 1),
        lines: (old_texts.map(|text| line_breaks(text) + 1).sum(), written.lines()),
        naming: planner.options.is_command.then(|| Naming { name: group.name.clone(), keys: group.keys.to_vec() }),
        ..Summary::default()
    };
    let rewrite = Rewrite { edits, findings: std::mem::take(&mut group.caveats), ..Rewrite::at(first, summary) };
    Ok(Merge {
        members: members.iter().map(|member| member.declaration).collect(),
        request: request.clone(),
        result: Parent { address: subject, keys: group.keys.to_vec(), guards: group.guards() },
        rewrite: rewrite.with_moves(context, first, planner.options.moved_file.as_ref())?,
        written,
        shape: group.table.shape,
        values: Values::of(&group),
        columns: group.table.columns,
    })
}

/// The `wholes`, and those `parts` that lie outside them.
fn outermost(wholes: Vec<(FileName, Edit)>, mut parts: Vec<(FileName, Edit)>) -> Vec<(FileName, Edit)> {
    let mut by_file = foldhash::HashMap::<_, Edits>::default();
    wholes.iter().for_each(|(file, edit)| by_file.entry(file).or_default().extend([edit.clone()]));
    parts.retain(|(file, edit)| by_file.get(file).is_none_or(|wholes| wholes.has_room_for(edit.span)));
    parts.splice(..0, wholes);
    parts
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
