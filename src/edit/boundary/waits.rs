//! A `depends_on` across the boundary goes onto the call, or names the call, where that makes no
//! resource wait for more. That saves an input or an output that has no other purpose. Of the rest,
//! the items that always stand together cross as one.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use indexmap::IndexSet;

use super::Members;
use super::port::{Port, Reading};
use super::receiver::Receiver;
use super::values::{is_optional, is_repeated};
use crate::edit::blocks::remove_stretch;
use crate::edit::markers::is_suppression;
use crate::edit::{Code, Context, Finding};
use crate::model::{Address, Declaration, Graph, Kind, Reference, Usage, providers};
use crate::syntax::{Comment, Expr, ExprKind, FileName};
use crate::text::{Edit, Span};

#[derive(Default)]
pub(super) struct Waits<'a> {
    /// The items of the call's `depends_on`.
    of_call: Vec<String>,
    /// The comments that stood above the lists of which nothing is left.
    reasons: IndexSet<&'a str>,
    pub edits: Vec<(FileName, Edit)>,
    pub inputs: Vec<(Reference<'a>, Reading<'a>)>,
    pub outputs: Vec<(Reference<'a>, Reading<'a>)>,
}

/// A `depends_on` with no comment in or after it, so that its items can be taken out.
struct List<'a> {
    block: Declaration<'a>,
    position: usize,
    items: &'a [Expr<'a>],
    /// The comments right above it.
    reason: Vec<Comment<'a>>,
}

impl<'a> Waits<'a> {
    /// Takes the references that it sees to out of `inward` and `outward`.
    pub fn take(
        context: &Context<'a>,
        members: &Members<'a>,
        receiver: &Receiver<'a>,
        [inward, outward]: [&mut Vec<Reference<'a>>; 2],
    ) -> Self {
        let mut waits = Waits::default();
        let has_own_waits = receiver
            .reused
            .is_some_and(|callee| callee.references().any(|read| is_wait(read) && read.target.kind == Kind::Variable));
        if receiver.existing.is_some() || has_own_waits || !inward.iter().chain(&*outward).any(is_wait) {
            return waits;
        }
        let delicate = delicate(context);
        let lifted = for_call(context, members, &delicate, inward);
        let taken: Vec<_> = inward.extract_if(.., |read| is_wait(read) && lifted.contains(&read.target)).collect();
        let mut seen = HashSet::new();
        waits.of_call = taken.iter().map(|read| read.file.text()[read.whole()].to_owned()).collect();
        waits.of_call.retain(|item| seen.insert(item.clone()));
        let mut gone = taken;
        if receiver.reused.is_none() {
            waits.inputs = bundles(context, members, inward, &mut gone);
        }

        let waiters = for_whole_module(context, members, &delicate, outward);
        let names_call =
            |read: &mut Reference<'a>| is_wait(read) && read.owner.is_some_and(|owner| waiters.contains(&owner));
        let taken: Vec<_> = outward.extract_if(.., names_call).collect();
        waits.replace(context, &taken, Some(&format!("module.{}", receiver.name)));
        if receiver.reused.is_none() {
            waits.outputs = bundles(context, members, outward, &mut gone);
        }
        waits.replace(context, &gone, None);
        waits
    }

    /// The call's `depends_on` with its comments, or nothing.
    pub fn argument(&self) -> String {
        let argument = match &self.of_call[..] {
            [] => return String::new(),
            [only] => format!("depends_on = [{only}]"),
            all => format!("depends_on = [\n{},\n]", all.join(",\n")),
        };
        let comments = self.reasons.iter().flat_map(|reason| reason.lines()).map(str::trim);
        Vec::from_iter(comments.chain([argument.as_str()])).join("\n")
    }

    /// Takes the items out of their lists. In each list, `instead` takes the place of the first.
    fn replace(&mut self, context: &Context<'a>, reads: &[Reference<'a>], instead: Option<&str>) {
        let mut starts = BTreeMap::<_, HashSet<_>>::new();
        reads.iter().for_each(|read| _ = starts.entry(read.owner).or_default().insert(read.span.start));
        for (list, starts) in
            starts.into_iter().filter_map(|(owner, starts)| Some((List::of(context, owner?)?, starts)))
        {
            let edits = list.without(&starts, instead).unwrap_or_else(|| {
                let (Declaration { file, block, .. }, own) =
                    (list.block, list.block.block.body.items[list.position].span());
                let start = list.reason.first().map_or(own.start, |comment| comment.span.start);
                self.reasons.extend(Some(file.text()[start..own.start].trim_end()).filter(|reason| !reason.is_empty()));
                vec![remove_stretch(file, block, Span::new(start, own.end))]
            });
            self.edits.extend(edits.into_iter().map(|edit| (list.block.file.name.clone(), edit)));
        }
    }
}

/// Through a variable or an output, a data source waits for all that is upstream of a resource too.
pub(super) fn wider_deferrals<'a>(
    context: &Context<'a>,
    members: &Members<'a>,
    waits: impl Iterator<Item = (Address<'a>, Address<'a>)>,
) -> Result<Vec<Finding>, Finding> {
    let (index, mut awaited, mut notes) = (context.index, BTreeMap::<_, Vec<_>>::new(), Vec::new());
    let reads_data = |reader: Address<'a>| {
        let has_data = |call| context.model.callee(call).is_none_or(|callee| callee.has_data);
        reader.kind == Kind::Data || (reader.kind == Kind::Module && index.declarations_of(reader).iter().any(has_data))
    };
    // A wait for a call has reached that far already.
    for (reader, block) in waits.filter(|&(reader, block)| block.kind != Kind::Module && reads_data(reader)) {
        awaited.entry(reader).or_default().push(block);
    }
    let deciding = LazyCell::new(|| {
        let reads = index.references().filter(|read| matches!(read.argument, "count" | "for_each"));
        HashSet::<_>::from_iter(index.graph.upstream(reads.map(|read| read.target), |block| block.kind.has_state()))
    });
    for (reader, resources) in awaited {
        let near = index.graph.upstream(resources.clone(), |block| block.kind != Kind::Data);
        let near: HashSet<_> = near.chain(index.graph.dependencies(reader)).collect();
        let is_new = |other: &Address| other.kind.has_state() && !near.contains(other);
        let further = BTreeSet::from_iter(index.graph.upstream(resources, |_| false).filter(is_new));
        let (Some(first), [block, ..]) = (further.first(), index.declarations_of(reader)) else { continue };
        let step = match members.has(reader) {
            true => format!("leave {reader} out of --members"),
            false => format!("add {reader} to --members"),
        };
        let is_restless =
            |other: &&Address<'a>| index.declarations_of(**other).iter().any(|it| it.changes_every_plan());
        if let Some(restless) = further.iter().find(is_restless) {
            let message = format!(
                "{reader} would wait for {restless}, which changes in every plan, and never be read before apply"
            );
            return Err(Finding::at(Code::DEFERRAL_DIFFERS, block.file, block.span, message).help(step));
        }
        if reader.kind == Kind::Data && deciding.contains(&reader) {
            let message = format!(
                "a change to {first} would defer the read of {reader}, and a `count` or `for_each` needs it in the plan"
            );
            return Err(Finding::at(Code::DEFERRAL_DIFFERS, block.file, block.span, message).help(step));
        }
        let message = format!("a change to {first} will now defer the read of {reader} until apply");
        notes.push(
            Finding::at(Code::DEFERRED_READ, block.file, block.span, message).help(format!("if that matters, {step}")),
        );
    }
    Ok(notes)
}

fn is_wait(read: &Reference) -> bool {
    read.usage == Usage::Dependency
}

/// The blocks that may wait for nothing more. A new wait of theirs could pass
/// `create_before_destroy` on, defer a data source, or close a cycle through a caller.
fn delicate<'a>(context: &Context<'a>) -> HashSet<Address<'a>> {
    let (index, is_called) = (context.index, !context.model.surroundings().callers.is_empty());
    let is_delicate = |address: &Address<'a>| match address.kind {
        Kind::Resource => index.creates_before_destroying(*address),
        Kind::Output => is_called,
        Kind::Local | Kind::Variable | Kind::Provider => false,
        _ => true,
    };
    let all = index.declarations.iter().map(|declared| declared.address).filter(is_delicate);
    index.graph.upstream(all, |_| false).collect()
}

/// The waits that no input or output with a value brings along.
fn bare<'a, 'r>(reads: &'r [Reference<'a>]) -> impl Iterator<Item = &'r Reference<'a>> {
    let carried: HashSet<_> = reads.iter().filter(|read| !is_wait(read)).map(|read| read.target).collect();
    reads
        .iter()
        .filter(move |read| is_wait(read) && (read.target.kind == Kind::Module || !carried.contains(&read.target)))
}

/// What all of the module's resources wait for already.
fn for_call<'a>(
    context: &Context<'a>,
    members: &Members<'a>,
    delicate: &HashSet<Address<'a>>,
    inward: &[Reference<'a>],
) -> HashSet<Address<'a>> {
    let mut waiters = BTreeMap::<_, Vec<_>>::new();
    bare(inward).for_each(|read| waiters.entry(read.target).or_default().extend(read.owner));
    // The call's `depends_on` would defer every data source inside.
    let has_data = members.all.iter().any(|block| !matches!(block.address.kind, Kind::Resource | Kind::Local));
    let mut dependents = Graph::default();
    for member in members.all.iter().map(|block| block.address) {
        context.index.graph.dependencies(member).for_each(|dependency| dependents.add(dependency, member));
    }
    waiters.retain(|&awaited, waiters| {
        // To read one output is not to wait for all of a module.
        let first = if awaited.kind == Kind::Module { waiters.clone() } else { vec![awaited] };
        let behind = HashSet::<_>::from_iter(dependents.upstream(first, |_| false));
        let waits_already = |member: Address<'a>| match delicate.contains(&member) {
            true => waiters.contains(&member),
            false => behind.contains(&member) || !member.kind.has_state(),
        };
        !has_data
            && waiters.iter().all(|&waiter| List::of(context, waiter).is_some())
            && members.all.iter().all(|block| waits_already(block.address))
            && !context.index.graph.upstream([awaited], |_| false).any(|address| members.has(address))
    });
    waiters.into_keys().collect()
}

/// The resources and outputs outside that wait for all of the module's resources already.
fn for_whole_module<'a>(
    context: &Context<'a>,
    members: &Members<'a>,
    delicate: &HashSet<Address<'a>>,
    outward: &[Reference<'a>],
) -> HashSet<Address<'a>> {
    let awaited =
        HashSet::<_>::from_iter(context.index.graph.upstream(members.all.iter().map(|block| block.address), |_| false));
    let waits_for_all = |waiter: Address<'a>| {
        let upstream = HashSet::<_>::from_iter(context.index.graph.upstream([waiter], |_| false));
        let mut others = members.all.iter().map(|block| block.address).filter(|member| !upstream.contains(member));
        match waiter.kind {
            Kind::Resource if !delicate.contains(&waiter) => others.all(|member| !member.kind.has_state()),
            // Not even a local may be new to these, and the prover looks at the module's outputs.
            Kind::Resource | Kind::Output => context.environment.is_bold() && others.next().is_none(),
            _ => false,
        }
    };
    let mut waiters: HashSet<_> = bare(outward).filter_map(|read| read.owner).collect();
    waiters
        .retain(|&waiter| !awaited.contains(&waiter) && List::of(context, waiter).is_some() && waits_for_all(waiter));
    waiters
}

/// One port for the blocks that just the same lists name. In each list it takes the place of the
/// first, and the others are `gone`. All of them leave `reads`.
fn bundles<'a>(
    context: &Context<'a>,
    members: &Members<'a>,
    reads: &mut Vec<Reference<'a>>,
    gone: &mut Vec<Reference<'a>>,
) -> Vec<(Reference<'a>, Reading<'a>)> {
    let mut by_target = BTreeMap::<_, Vec<_>>::new();
    bare(reads).for_each(|read| by_target.entry(read.target).or_default().push(*read));
    let mut by_waiters = BTreeMap::<_, Vec<_>>::new();
    for (target, all) in by_target {
        let is_whole = |read: &Reference| read.output().is_none() && read.quoted.is_none();
        if matches!(target.kind, Kind::Resource | Kind::Data | Kind::Module) && all.iter().all(is_whole) {
            let waiters: Option<BTreeSet<_>> = all.iter().map(|read| read.owner).collect();
            by_waiters.entry(waiters.unwrap_or_default()).or_default().extend(all);
        }
    }
    let (mut readings, mut taken) = (Vec::new(), HashSet::new());
    for (waiters, mut all) in by_waiters {
        all.sort_by_key(|read| (read.owner, read.span));
        let awaited = Vec::from_iter(IndexSet::<_>::from_iter(all.iter().map(|read| read.target)));
        if awaited.len() < 2 || waiters.is_empty() || waiters.iter().any(|&waiter| List::of(context, waiter).is_none())
        {
            continue;
        }
        let indent = members.style(context).indent;
        // An ID brings the wait along, and none of the block's secrets.
        let item = |&block: &Address<'a>| match block.kind == Kind::Resource && providers::has_id(block.type_name) {
            true if is_optional(context, block) => format!("one({block}[*].id)"),
            true if !is_repeated(context, block) => format!("{block}.id"),
            _ => block.to_string(),
        };
        let lines: String = awaited.iter().map(|block| format!("{indent}{indent}{},\n", item(block))).collect();
        let code = format!("[\n{lines}{indent}]");
        let port = Port { code, is_wait: true, awaited, ..Port::whole(all[0].target, false) };
        for list in all.chunk_by(|left, right| left.owner == right.owner) {
            readings.push((list[0], Reading::of(port.clone(), list[0].whole())));
            gone.extend(&list[1..]);
        }
        taken.extend(all.iter().map(|read| (read.owner, read.span)));
    }
    reads.retain(|read| !taken.contains(&(read.owner, read.span)));
    readings
}

impl<'a> List<'a> {
    fn of(context: &Context<'a>, owner: Address<'a>) -> Option<Self> {
        let &[block] = context.index.declarations_of(owner) else { return None };
        let (file, all) = (block.file, block.block.body.items);
        let position = all.iter().position(|item| item.name() == "depends_on")?;
        let ExprKind::Tuple(items) = &block.value("depends_on")?.kind else { return None };
        let above = file.gap_inside(block.block, position);
        let reason = above.touching();
        let has_comments = !file.comments_in(all[position].span()).is_empty()
            || above.comments().count() > reason.len()
            || reason.iter().any(|&comment| is_suppression(comment) || comment.text.contains('\n'))
            || !file.gap_inside(block.block, position + 1).trailing.is_empty();
        // A `provider` argument may be taken out too, with the line break between the two.
        let touches_provider =
            all.iter().skip(position.saturating_sub(1)).take(3).any(|item| item.name() == "provider");
        let is_plain = file.is_native() && items.iter().all(|item| matches!(item.kind, ExprKind::Traversal(..)));
        let is_exact = matches!(owner.kind, Kind::Resource | Kind::Module | Kind::Output);
        (is_exact && is_plain && !has_comments && !touches_provider).then_some(List { block, position, items, reason })
    }

    /// `None` if no item would be left.
    fn without(&self, starts: &HashSet<usize>, instead: Option<&str>) -> Option<Vec<Edit>> {
        let spans: Vec<_> = self.items.iter().map(|item| item.span).collect();
        let replaced = spans.iter().find(|span| starts.contains(&span.start)).zip(instead);
        let stays = |span: &Span| !starts.contains(&span.start) || replaced.is_some_and(|(first, _)| first == span);
        let last = spans.iter().rposition(stays)?;
        let earlier = spans[..=last]
            .windows(2)
            .filter(|pair| !stays(&pair[0]))
            .map(|pair| Span::new(pair[0].start, pair[1].start));
        let later = (last + 1 < spans.len()).then(|| Span::new(spans[last].end, spans[spans.len() - 1].end));
        let removals = earlier.chain(later).map(|span| Edit::new(span, ""));
        Some(removals.chain(replaced.map(|(span, call)| Edit::new(*span, call))).collect())
    }
}
