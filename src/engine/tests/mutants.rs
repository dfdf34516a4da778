//! The mistakes that a codemod might make, planted in a file that it has written.

use similar::{DiffOp, TextDiff};

use crate::syntax::{Expr, ExprKind, File, Item, Step};
use crate::text::{Edit, Edits, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mistake {
    SwappedValues,
    SwappedKeys,
    DroppedMove,
    DroppedArgument,
    DroppedDependency,
    /// Also provisioners: what neither a plan nor a graph shows.
    DroppedLifecycle,
    MissedReference,
}

/// Every text that has one mistake in a block that the rewrite has touched, and still parses.
pub(super) fn of(before: Option<&File>, after: &File) -> Vec<(Mistake, String)> {
    let old = before.map_or("", |file| &file.source);
    let mut planter = Planter { file: after, mutants: Vec::new() };
    planter.miss_references(old);
    if after.is_native() {
        let touched: Vec<_> =
            after.body().items.iter().filter(|item| !old.contains(&after.text()[item.span()])).collect();
        planter.swap_keys(&touched);
        for item in touched {
            match item.name() {
                "moved" => planter.drop(Mistake::DroppedMove, item.span()),
                _ => planter.mutate_inside(item, Mistake::DroppedArgument),
            }
        }
    }
    let mut mutants = planter.mutants;
    mutants
        .retain(|(_, text)| **text != *after.source && File::parse(after.name.clone(), text.as_str().into()).is_ok());
    mutants.sort();
    mutants.dedup();
    mutants
}

struct Planter<'a> {
    file: &'a File,
    mutants: Vec<(Mistake, String)>,
}

impl Planter<'_> {
    fn plant(&mut self, mistake: Mistake, changes: &[(Span, &str)]) {
        let mut edits = Edits::default();
        if changes.iter().all(|(span, text)| edits.add(Edit::new(*span, *text))) {
            self.mutants.push((mistake, edits.apply(&self.file.source)));
        }
    }

    /// A lost comment is rejected too, which would hide whether the mistake is.
    fn drop(&mut self, mistake: Mistake, span: Span) {
        let comments = self.file.comments_in(span).iter().map(|comment| format!("{}\n", &self.file.text()[*comment]));
        self.plant(mistake, &[(span, &String::from_iter(comments))]);
    }

    fn swap(&mut self, mistake: Mistake, spans: impl Iterator<Item = Span>) {
        let (text, spans) = (self.file.text(), Vec::from_iter(spans));
        spans.windows(2).for_each(|pair| self.plant(mistake, &[(pair[0], &text[pair[1]]), (pair[1], &text[pair[0]])]));
    }

    /// Leaves one line as it was.
    fn miss_references(&mut self, old: &str) {
        let new = &*self.file.source;

        let [old_lines, new_lines] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
        for change in TextDiff::from_lines(old, new).ops().iter().filter(|op| matches!(op, DiffOp::Replace { .. })) {
            for (was, is) in change.old_range().zip(change.new_range()) {
                let (ours, theirs) = (old_lines[was].split_whitespace(), new_lines[is].split_whitespace());
                if ours.clone().next() == theirs.clone().next() && !ours.eq(theirs) {
                    let lines = [&new_lines[..is], &old_lines[was..=was], &new_lines[is + 1..]];
                    self.mutants.push((Mistake::MissedReference, lines.concat().concat()));
                }
            }
        }
    }

    /// In references and in `moved` blocks.
    fn swap_keys(&mut self, items: &[&Item]) {
        let (text, mut keys) = (self.file.text(), Vec::new());
        for item in items {
            item.visit(text, &mut |place| {
                if let ExprKind::Traversal(_, steps) = place.expr.kind {
                    keys.extend(
                        steps.iter().filter_map(Step::as_index).filter(|key| key.is_constant()).map(|key| key.span),
                    );
                }
                true
            });
        }
        self.swap(Mistake::SwappedKeys, keys.into_iter());
    }

    fn mutate_inside(&mut self, item: &Item, dropped: Mistake) {
        match item {
            Item::Attribute(attribute) => self.mutate_value(
                &attribute.value,
                dropped,
                !matches!(item.name(), "depends_on" | "replace_triggered_by"),
            ),
            Item::Block(block) => {
                // Words for people mean nothing to an engine.
                for inner in
                    block.body.items.iter().filter(|inner| !matches!(inner.name(), "description" | "error_message"))
                {
                    let dropped = match inner.name() {
                        "lifecycle" | "provisioner" => Mistake::DroppedLifecycle,
                        "depends_on" => Mistake::DroppedDependency,
                        _ => dropped,
                    };
                    self.drop(dropped, inner.span());
                    self.mutate_inside(inner, dropped);
                }
            }
        }
    }

    /// Where the order of a list means nothing, a swap is no mistake.
    fn mutate_value(&mut self, value: &Expr, dropped: Mistake, has_order: bool) {
        match value.kind {
            ExprKind::Object(entries) => self.swap(Mistake::SwappedValues, entries.iter().map(|(_, value)| value.span)),
            ExprKind::Tuple(items) if has_order => {
                self.swap(Mistake::SwappedValues, items.iter().map(|item| item.span))
            }
            ExprKind::Operation { operator: "?", operands } => {
                self.swap(Mistake::SwappedValues, operands[1..].iter().map(|branch| branch.span));
            }
            _ => {}
        }
        if let ExprKind::Object(_) | ExprKind::Tuple(_) = value.kind {
            for entry in (0..).map_while(|position| value.entry(position)) {
                let comma = usize::from(self.file.text()[entry.end..].starts_with(','));
                self.drop(dropped, Span::new(entry.start, entry.end + comma));
            }
        }
        let has_order = match value.kind {
            ExprKind::Call { name, .. } => !matches!(name, "contains" | "length" | "toset"),
            ExprKind::For(each) => each.key.is_none() || each.variables.len() > 1,
            ExprKind::Operation { .. } => has_order,
            _ => true,
        };
        value.for_each_child(&mut |child| self.mutate_value(child, dropped, has_order));
    }
}
