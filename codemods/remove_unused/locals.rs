//! Finds the locals that nothing reads but other such locals.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use petgraph::unionfind::UnionFind;

use super::deletion::{Deletion, Exemptions, check_deletable, delete, is_unread};
use crate::edit::{Context, Finding, Removal};
use crate::model::{Address, Declaration, Kind};
use crate::syntax::{Expr, ExprKind};

/// Locals that read one another, or share a block, go in one rewrite.
pub(super) fn deletions<'a>(context: &Context<'a>, kept: &Exemptions<'a, '_>) -> Vec<Result<Deletion, Finding>> {
    let index = context.index;
    let locals = || index.declared(Kind::Local).filter(|local| index.is_first(local));
    let is_read_outside = |local: &Declaration<'a>| {
        index.references_to(local.address).any(|read| read.owner.is_none_or(|owner| owner.kind != Kind::Local))
    };
    let upstream = |starts: Vec<Address<'a>>| -> HashSet<_> {
        index.graph.upstream(starts, |address| address.kind != Kind::Local).collect()
    };
    let live = upstream(locals().filter(|local| is_read_outside(local)).map(|local| local.address).collect());
    let (mut results, mut staying, mut unread) = (Vec::new(), Vec::new(), Vec::new());
    for local in locals().filter(|local| !live.contains(&local.address)) {
        let obstacle = match kept.lacks(local).then(|| check_deletable(context, local)) {
            None => None,
            Some(Err(declined)) => Some(Err(declined)),
            Some(Ok(())) if is_assertion(local) => {
                let reason = format!("{} seems to be there to fail the plan on bad input", local.address);
                Some(Ok((delete(&[local], Removal::default()), Some(reason))))
            }
            Some(Ok(())) => {
                unread.push(local);
                continue;
            }
        };
        staying.push(local.address);
        results.extend(obstacle.filter(|_| is_unread(context, local)));
    }
    let needed = upstream(staying);
    unread.retain(|local| !needed.contains(&local.address));
    results.extend(groups(context, &unread).map(|group| Ok((delete(&group, Removal::default()), None))));
    results
}

fn groups<'a, 'd>(
    context: &Context<'a>,
    locals: &[&'d Declaration<'a>],
) -> impl Iterator<Item = Vec<&'d Declaration<'a>>> {
    let position: HashMap<_, _> = locals.iter().enumerate().map(|(at, local)| (local.address, at)).collect();
    let mut linked = UnionFind::new(locals.len());
    for (at, local) in locals.iter().enumerate() {
        let read = context.index.graph.dependencies(local.address).filter_map(|read| position.get(&read).copied());
        let above = at.checked_sub(1).filter(|&above| std::ptr::eq(locals[above].block, local.block));
        for other in read.chain(above) {
            linked.union(at, other);
        }
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    locals.iter().enumerate().for_each(|(at, local)| groups.entry(linked.find(at)).or_default().push(*local));
    groups.into_values()
}

/// Before preconditions, people checked input with a local such as `ok ? true : tobool("Too large.")`.
fn is_assertion(local: &Declaration) -> bool {
    const WORDS: [&str; 6] = ["assert", "check", "ensure", "validate", "validation", "verify"];
    const FAILING: [&str; 6] = ["file", "index", "parseint", "regex", "tobool", "tonumber"];
    let (name, text) = (local.address.name, local.file.text());
    let Some(value) = local.value(name) else { return false };
    let arguments = |expr: &Expr| {
        FAILING.iter().find_map(|function| expr.as_call(function)).map(|all| all.first().map(|first| first.span))
    };
    let is_message = |branch: &Expr| {
        arguments(branch.bare())
            .flatten()
            .is_some_and(|first| text[first].starts_with('"') && text[first].contains(' '))
    };
    let fails_in_a_branch = |expr: &Expr| matches!(expr.kind, ExprKind::Operation { operator: "?", operands } if operands[1..].iter().any(is_message));
    let may_fail =
        |expr: &Expr| arguments(expr).is_some() || matches!(expr.kind, ExprKind::Operation { operator: "?", .. });
    value.any(&fails_in_a_branch) || (name.split(['_', '-']).any(|word| WORDS.contains(&word)) && value.any(&may_fail))
}
