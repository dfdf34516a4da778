//! Whether a place in a file is evaluated in every plan. An input or an output always is, so only
//! such a place may hand it a lookup that can fail.

use foldhash::{HashMap, HashSet};

use crate::edit::Context;
use crate::model::{Address, Reference};
use crate::syntax::{Block, Expr, ExprKind, File, FileName, Item, Part, Step};
use crate::text::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Evaluated {
    Always,
    Sometimes,
    /// Inside `try` or `can`, where a failure means something.
    Tried,
}

/// Those of each file that reads what some references do.
pub(super) struct Guards<'a>(HashMap<&'a FileName, InFile>);

impl<'a> Guards<'a> {
    pub fn new(context: &Context<'a>, references: &[Reference<'a>]) -> Self {
        let (mut files, targets) = (HashMap::default(), HashSet::from_iter(references.iter().map(|read| read.target)));
        for read in targets.into_iter().flat_map(|target| context.index.references_to(target)) {
            files.entry(&read.file.name).or_insert_with(|| InFile::of(context, read.file));
        }
        Guards(files)
    }

    pub fn at(&self, read: &Reference) -> Evaluated {
        match () {
            () if covers(&self.0[&read.file.name].tried, read.span) => Evaluated::Tried,
            () if self.is_conditional(read) => Evaluated::Sometimes,
            () => Evaluated::Always,
        }
    }

    /// As [`Guards::at`], for a port that takes the place of more than the reference. A `try` that it takes along guards nothing.
    pub fn around(&self, read: &Reference, replaced: Span) -> Evaluated {
        match self.0[&read.file.name].tried.binary_search(&replaced) {
            Ok(_) if self.is_conditional(read) => Evaluated::Sometimes,
            Ok(_) => Evaluated::Always,
            Err(_) => self.at(read),
        }
    }

    pub fn is_conditional(&self, read: &Reference) -> bool {
        let file = &self.0[&read.file.name];
        covers(&file.counted, read.span) || file.is_conditional(read.span)
    }

    /// Whether each instance of its block evaluates it, and fails with it.
    pub fn is_in_every_instance(&self, read: &Reference) -> bool {
        let file = &self.0[&read.file.name];
        !file.is_conditional(read.span) && !covers(&file.tried, read.span)
    }
}

/// The lists are in order and hold no span within another.
#[derive(Default)]
struct InFile {
    /// What is evaluated only if its top-level block has an instance.
    counted: Vec<Span>,
    conditional: Vec<Span>,
    tried: Vec<Span>,
    /// Where each path starts that both branches of a conditional have, with that conditional.
    in_both: HashMap<usize, Span>,
}

impl InFile {
    fn is_conditional(&self, place: Span) -> bool {
        covers(&self.conditional, self.in_both.get(&place.start).copied().unwrap_or(place))
    }

    fn of<'a>(context: &Context<'a>, file: &'a File) -> Self {
        let mut guards = InFile::default();
        for block in file.body().blocks() {
            let address = Address::of_block(block, file.text()).filter(|address| address.kind.is_repeatable());
            let instances = address.map_or(&[][..], |address| context.evaluator.home().instances(address));
            let exists = instances.iter().any(|instance| instance.condition().is_true());
            if address.is_some() {
                guards.counted.extend(repeated_items(block).filter(|_| !exists));
                block.body.blocks().for_each(|nested| guards.add_items(nested));
            } else if Address::of_block(block, file.text()).is_some_and(|other| context.index.is_idle_provider(other)) {
                guards.conditional.push(block.inside);
            } else if block.kind != "locals" {
                guards.add_items(block);
            }
            block.visit(file.text(), &mut Vec::new(), &mut |place| {
                guards.tried.extend(place.expr.catches_failures().then_some(place.expr.span));
                guards.conditional.extend(conditional_parts(place.expr));
                let starts = in_both_branches(file.text(), place.expr).into_iter();
                guards.in_both.extend(starts.map(|start| (start, place.expr.span)));
                true
            });
        }
        for spans in [&mut guards.counted, &mut guards.conditional, &mut guards.tried] {
            spans.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
            spans.dedup_by(|inner, outer| outer.contains(*inner));
        }
        guards
    }

    fn add_items(&mut self, block: &Block) {
        if matches!(block.kind, "check" | "connection" | "lifecycle" | "provisioner" | "run") {
            self.conditional.push(block.inside);
        }
        self.conditional.extend(repeated_items(block));
        block.body.blocks().for_each(|nested| self.add_items(nested));
    }
}

fn conditional_parts(expr: &Expr) -> Vec<Span> {
    match expr.kind {
        ExprKind::Operation { operator: "?" | "&&" | "||", operands } => {
            operands[1..].iter().map(|operand| operand.span).collect()
        }
        // A splat may have no element for which to work out a key.
        ExprKind::Traversal(_, steps) => {
            steps.iter().skip_while(|step| !step.is_splat()).filter_map(Step::as_index).map(|key| key.span).collect()
        }
        ExprKind::For(each) => each.scoped().map(|part| part.span).collect(),
        ExprKind::Template(parts) if parts.iter().any(|part| matches!(part, Part::Directive(_))) => vec![expr.span],
        _ => Vec::new(),
    }
}

/// For a conditional, the starts of the paths that it evaluates whichever way it goes.
fn in_both_branches<'t>(text: &'t str, expr: &'t Expr<'t>) -> Vec<usize> {
    let ExprKind::Operation { operator: "?", operands: [_, yes, no] } = expr.kind else { return Vec::new() };
    let [yes, no] = [yes, no].map(|branch| {
        let mut paths = HashMap::<_, Vec<_>>::default();
        branch.visit(text, &mut Vec::new(), &mut |place| {
            if let ExprKind::Traversal(..) = place.expr.kind {
                paths.entry(&text[place.expr.span]).or_default().push(place.expr.span.start);
            }
            !place.expr.catches_failures() && conditional_parts(place.expr).is_empty()
        });
        paths
    });
    yes.iter().filter_map(|(path, starts)| Some(starts.iter().chain(no.get(path)?))).flatten().copied().collect()
}

/// The items that a block's `count` or `for_each` governs.
fn repeated_items(block: &Block) -> impl Iterator<Item = Span> {
    let repeats = |item: &Item| item.as_attribute().is_some() && matches!(item.name(), "count" | "for_each");
    let is_repeated = block.body.items.iter().any(repeats);
    block.body.items.iter().filter(move |item| is_repeated && !repeats(item)).map(Item::span)
}

fn covers(spans: &[Span], place: Span) -> bool {
    spans[..spans.partition_point(|span| span.start <= place.start)].last().is_some_and(|span| span.contains(place))
}
