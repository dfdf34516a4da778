//! Makes the edits that put the merged block in its members' place.

use super::collapse;
use super::draft::{Group, Parent, Request};
use super::layout::{self, Layout};
use super::member::relocations;
use super::merge::Merge;
use super::planner::Planner;
use super::variation::Values;
use crate::edit::{self, Finding, Naming, Rewrite, Summary};
use crate::model::{Address, Declaration, Repetition};
use crate::syntax::FileName;
use crate::text::{Edit, Edits};

pub(super) fn render<'a>(
    planner: &Planner<'_, 'a>,
    mut group: Group<'_, 'a>,
    layout: Layout<'a>,
    request: &Request<'a>,
) -> Result<Merge<'a>, Finding> {
    let (context, members, first) = (planner.context, group.members, &group.members[0].declaration);
    let (address, Layout { surrounds, old_locals, .. }) = (Address { name: &group.name, ..first.address }, &layout);

    let mut edits = vec![(first.file.name.clone(), Edit::new(surrounds[0].lines, ""))];
    for (member, surround) in members.iter().zip(surrounds).skip(1) {
        let Declaration { file, position, .. } = member.declaration;
        edits.push((
            file.name.clone(),
            edit::delete_lines(file.text(), surround.lines, layout.has_member_at(file, position + 1)),
        ));
    }
    edits.extend(edit::remove_locals(context, old_locals));
    for member in members.iter().filter(|member| !layout::drops_local(old_locals, member)) {
        let Repetition::Keyed(collection) = &member.repetition else { continue };
        edits.extend(edit::hold(collection).filter(|held| !edits.contains(held)));
    }
    let (mut moves, mut references) = (Vec::new(), Vec::new());
    for (member, relocation) in relocations(members, &group.name, group.keys) {
        references.extend(member.retarget(context, &relocation)?);
        moves.extend(relocation.moves());
    }
    edits.extend(outermost(collapse::edits(context, members, group.keys, address), references));

    let subject = address.to_string();
    let summary = Summary {
        action: format!("merge {} blocks into {subject}", members.len()),
        subject: subject.clone(),
        chosen: members.iter().map(|member| member.declaration.address.with_key(None)).collect(),
        moves,
        blocks: (members.len(), 1),
        lines: layout.lines,
        naming: planner.options.is_command.then(|| Naming { name: group.name.clone(), keys: group.keys.to_vec() }),
        ..Summary::default()
    };
    let rewrite = Rewrite { edits, findings: std::mem::take(&mut group.caveats), ..Rewrite::at(first, summary) };
    Ok(Merge {
        members: members.iter().map(|member| member.declaration).collect(),
        request: request.clone(),
        result: Parent { address: subject, keys: group.keys.to_vec(), guards: group.guards() },
        rewrite: rewrite.with_moves(context, first, planner.options.moved_file.as_ref())?,
        written: layout.written,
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
