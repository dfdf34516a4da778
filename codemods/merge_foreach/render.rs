//! Writes the merged block, and the edits that put it in its members' place.

use std::collections::HashSet;

use super::comments::Remarks;
use super::group::{Group, Planner};
use super::member::{Member, Row};
use super::surround::{self, Placement, Surround};
use super::table::{Piece, Shape, comments, heads_body};
use super::{collection, names};
use crate::edit::layout::{Style, aligned};
use crate::edit::{self, Context, Finding, Rewrite, Summary};
use crate::model::{Address, Kind, Repetition};
use crate::syntax::ExprKind;
use crate::text::{Edit, line_breaks};

pub(super) struct Merge<'a> {
    pub members: Vec<Address<'a>>,
    pub rewrite: Rewrite,
    /// The addresses that it declares.
    pub new_names: Vec<String>,
    pub shape: Shape,
    pub is_sketch: bool,
}

/// A longer collection goes into a local, so that the body stays in sight of its header.
const INLINE_LINES: usize = 12;

pub(super) fn render<'a>(planner: &Planner<'_, 'a>, group: Group<'_, 'a>, rows: &[Row]) -> Result<Merge<'a>, Finding> {
    let (context, members, first) = (planner.context, group.members, &group.members[0].declaration);
    let addresses: Vec<_> = members.iter().map(|member| member.declaration.address).collect();
    let parents = parents(context, &group);
    let name =
        names::block(context, members, group.keys, planner.options.name.as_deref(), parents.first().map(|it| it.name))?;
    let address = Address { name: &name, ..first.address };

    let local_of = |member: &Member<'a>| match &member.repetition {
        Repetition::Keyed(collection) if collection.parent.is_none() => {
            collection.local.filter(|&it| edit::is_private(context, it, &addresses))
        }
        _ => None,
    };
    let mut old_locals: Vec<_> = members.iter().filter_map(|member| local_of(member)).collect();
    old_locals.sort();
    old_locals.dedup();
    let is_next = |at: usize| {
        let [above, below] = [at - 1, at].map(|at| &members[at].declaration);
        std::ptr::eq(above.file, below.file) && above.position + 1 == below.position
    };
    let surrounds: Vec<_> =
        (0..members.len()).map(|at| Surround::new(&members[at].declaration, at > 0 && is_next(at))).collect();
    let placement = surround::place(members, &surrounds, |member| local_of(member).is_some());
    let local = Some(names::local(address)).filter(|name| {
        let local = Address::untyped(Kind::Local, name);
        may_use_local(first.address, rows) && (old_locals.contains(&local) || !context.is_taken(local))
    });
    let style = context.style(first.file).of_block(first.file, first.block);
    let written = Writer { context, group: &group, rows, style }.write(&name, &parents, local, &placement);

    let mut edits = vec![(first.file.name.clone(), Edit::new(surrounds[0].lines, written.text))];
    for (at, (member, surround)) in members.iter().zip(&surrounds).enumerate().skip(1) {
        let (file, next_goes_too) = (member.declaration.file, at + 1 < members.len() && is_next(at + 1));
        edits.push((file.name.clone(), edit::delete_lines(file.text(), surround.lines, next_goes_too)));
    }
    edits.extend(edit::remove_locals(context, &old_locals));
    for member in members.iter().filter(|member| local_of(member).is_none()) {
        let Repetition::Keyed(collection) = &member.repetition else { continue };
        edits.extend(edit::hold(collection).filter(|held| !edits.contains(held)));
    }
    let (mut moves, mut keys) = (Vec::new(), group.keys);
    for member in members {
        let own = keys.split_off(..member.instances.len()).unwrap_or_default();
        let relocation = member.relocation(&name, own);
        edits.extend(member.retarget(context, &relocation)?);
        moves.extend(relocation.moves());
    }

    let old_blocks = members
        .iter()
        .map(|member| &member.declaration)
        .chain(old_locals.iter().flat_map(|&it| context.index.declarations_of(it)));
    let old_lines = old_blocks.map(|it| {
        line_breaks(&it.file.text()[if it.address.kind == Kind::Local { it.span } else { it.block.span }]) + 1
    });
    let summary = Summary {
        action: format!("merge {} blocks into {address}", members.len()),
        subject: address.to_string(),
        chosen: addresses.iter().map(Address::to_string).collect(),
        moves,
        blocks: (members.len(), 1),
        lines: (old_lines.sum(), written.lines),
        ..Summary::default()
    };
    Ok(Merge {
        members: addresses,
        new_names: [Some(address.to_string()), written.local.map(|name| format!("local.{name}"))]
            .into_iter()
            .flatten()
            .collect(),
        rewrite: Rewrite { edits, findings: group.caveats, ..Rewrite::at(first, summary) }.with_moves(
            context,
            first,
            planner.options.moved_file.as_ref(),
        )?,
        shape: group.table.shape,
        is_sketch: group.is_sketch,
    })
}

/// The blocks that the group reads by its own keys, and that have just those keys.
fn parents<'a>(context: &Context<'a>, group: &Group<'_, 'a>) -> Vec<Address<'a>> {
    let named: HashSet<_> = group
        .table
        .body
        .iter()
        .filter_map(|piece| if let Piece::Parent(it) = piece { Some(it) } else { None })
        .collect();
    let read = context.index.references_from(group.members[0].declaration.address).iter().map(|it| it.target);
    let mut parents: Vec<_> = read.filter(|it| !named.is_empty() && named.contains(&it.to_string())).collect();
    let mut seen = HashSet::new();
    let keys: HashSet<_> = group.keys.iter().collect();
    let has_same_keys = |it: Address<'a>| {
        context.index.collection(it).is_some_and(|it| keys == it.entries.iter().map(|entry| &entry.key).collect())
    };
    parents.retain(|&parent| seen.insert(parent) && parent.kind.is_repeatable() && has_same_keys(parent));
    parents
}

/// A data block is deferred only by what it names itself. And a local does not wait for
/// `depends_on`, so at apply time it may read a file too early.
fn may_use_local(block: Address, rows: &[Row]) -> bool {
    let reads_the_world = |row: &Row| {
        let mut found = false;
        row.block.visit(row.text(), &mut Vec::new(), &mut |it| {
            found |=
                matches!(&it.expr.kind, ExprKind::Call { name, .. } if name.contains("file") || name == "timestamp");
            true
        });
        found
    };
    block.kind != Kind::Data
        && !(rows.iter().any(|row| row.block.body.value("depends_on").is_some()) && rows.iter().any(reads_the_world))
}

struct Writer<'w, 'a> {
    context: &'w Context<'a>,
    group: &'w Group<'w, 'a>,
    rows: &'w [Row<'w>],
    style: Style<'w>,
}

struct Written {
    text: String,
    /// Without the comments above.
    lines: usize,
    local: Option<String>,
}

impl<'a> Writer<'_, 'a> {
    fn write(&self, name: &str, parents: &[Address<'a>], local: Option<String>, placement: &Placement) -> Written {
        let (table, members, rows) = (&self.group.table, self.group.members, self.rows);
        let (first, indent) = (&members[0].declaration, self.style.indent);
        let opening = Remarks::new(rows.iter().map(|row| (row.key, row.file.opening_comments(row.block))), rows.len());
        let head = |row: &Row<'_>| {
            comments(&row.file.gap_inside(row.block, 0).lines)
                .into_iter()
                .filter(|it| heads_body(*it))
                .map(|it| it.span)
                .collect::<Vec<_>>()
        };
        let head = Remarks::new(
            rows.iter().map(|row| (row.key, head(row).into_iter().map(|span| row.file.comment(span)).collect())),
            rows.len(),
        );
        let instances =
            members.iter().zip(&placement.own).flat_map(|(member, own)| {
                member.instances.iter().enumerate().map(move |(at, instance)| {
                    [if at == 0 { own.as_slice() } else { &[] }, &instance.comments].concat()
                })
            });
        let row_comments: Vec<_> =
            instances.enumerate().map(|(at, comments)| [comments, opening.own_texts(at)].concat()).collect();

        let guard = members[0].guard();
        let chain = match parents {
            [parent]
                if parent.kind == Kind::Resource
                    && table.columns.is_empty()
                    && row_comments.iter().all(Vec::is_empty) =>
            {
                let theirs = self.context.index.collection(*parent).and_then(|it| it.guard);
                (theirs.map(|it| it.fingerprint()) == guard.map(|it| it.fingerprint())).then(|| parent.to_string())
            }
            _ => None,
        };
        let collection =
            chain.clone().unwrap_or_else(|| collection::write(self.group.keys, &row_comments, &table.columns, guard));
        let local = local.filter(|_| line_breaks(&collection) + 1 > INLINE_LINES);
        let laid_out = |name: &str, value: &str| {
            let code = format!("{name} = {value}\n");
            if self.group.is_sketch { code } else { aligned(&self.style.indented(&code, 1)) }
        };
        let for_each = laid_out("for_each", &local.as_ref().map_or(collection.clone(), |name| format!("local.{name}")));
        let locals =
            local.as_ref().map_or_else(String::new, |name| format!("locals {{\n{}}}\n\n", laid_out(name, &collection)));

        let fields = collection::field_names(&table.columns);
        let column =
            |at: usize| if fields.len() == 1 { "each.value".to_owned() } else { format!("each.value.{}", fields[at]) };
        let parent =
            |it: &str| if chain.as_deref() == Some(it) { "each.value".to_owned() } else { format!("{it}[each.key]") };
        let body = collection::fill(&table.body, column, parent);
        let lines =
            |comments: &[String], margin: &str| comments.iter().map(|it| format!("{margin}{it}\n")).collect::<String>();
        let beside = |comments: &[String]| comments.iter().map(|it| format!(" {it}")).collect::<String>();
        let block = format!(
            "{} {{{}\n{}{for_each}{}{body}}}{}",
            edit::header_named(first, name),
            beside(&opening.staying()),
            lines(&[opening.other_suppressions(), head.staying(), head.other_suppressions()].concat(), indent),
            if body.is_empty() { "" } else { "\n" },
            beside(&placement.trailing),
        );
        let lines_now = line_breaks(&locals) + line_breaks(&block) + 1;
        if self.group.is_sketch {
            return Written { text: block, lines: lines_now, local };
        }
        let block = self.style.as_tidy_as(&first.file.text()[first.block.span], &block);
        let text = format!("{}{locals}{}{block}", lines(&placement.heading, ""), lines(&placement.suppressions, ""));
        Written { text: self.style.end_lines(&text), lines: lines_now, local }
    }
}
