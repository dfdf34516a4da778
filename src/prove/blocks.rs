//! Reads a block into a term as it is written, with nothing expanded.

use super::expressions::Scope;
use super::term::{Head, Term};
use crate::syntax::{Attribute, Block, Expr, ExprKind, File, Item};

pub(super) fn header(block: &Block) -> Head {
    let labels = block.labels.iter().map(|label| label.text.to_string());
    Head::Block(std::iter::once(block.kind.to_string()).chain(labels).collect())
}

pub(super) fn argument(name: &str, value: Term) -> Term {
    Term::new(Head::Argument(name.to_owned()), vec![value])
}

/// The condition of `C ? 1 : 0` or `C ? 0 : 1`, as it must hold for there to be an instance.
pub(super) fn count_guard(count: &Term) -> Option<Term> {
    let [condition, yes, no] = count.parts.as_slice() else { return None };
    match (count.is_form("?"), yes.as_number()?, no.as_number()?) {
        (true, 1, 0) => Some(condition.clone()),
        (true, 0, 1) => Some(Term::form("!", vec![condition.clone()])),
        _ => None,
    }
}

impl<'a> Scope<'a> {
    pub fn declaration(&self, block: &'a Block) -> Term {
        let has_one_instance = block.body.value("count").is_some_and(|count| count_guard(&self.term(count)).is_some());
        let first = || Term::object(vec![[Term::text("index"), Term::literal(0)]]);
        let scope = if has_one_instance { self.with("count", Some(first())) } else { self.clone() };
        let part = |item: &'a Item| match item {
            Item::Attribute(attribute) => argument(&attribute.name, scope.meta_argument(&block.kind, attribute)),
            Item::Block(nested) if nested.kind == "lifecycle" || HOLD_DECLARATIONS.contains(&block.kind.as_str()) => {
                scope.declaration(nested)
            }
            Item::Block(nested) => scope.nested(nested),
        };
        Term::new(header(block), block.body.items.iter().map(part).collect())
    }

    pub fn nested(&self, block: &'a Block) -> Term {
        let part = |item: &'a Item| {
            let scope = self.inside(block, item);
            match item {
                Item::Attribute(attribute) => argument(&attribute.name, scope.term(&attribute.value)),
                Item::Block(nested) => scope.nested(nested),
            }
        };
        Term::new(header(block), block.body.items.iter().map(part).collect())
    }

    /// The scope of a block's item.
    pub fn inside(&self, block: &'a Block, item: &Item) -> Self {
        block.iterator_in(item, self.text).map_or_else(|| self.clone(), |iterator| self.with(iterator, None))
    }

    pub fn meta_argument(&self, block_kind: &str, attribute: &'a Attribute) -> Term {
        match (block_kind, attribute.name.as_str()) {
            ("moved" | "removed", _)
            | ("module" | "run", "providers")
            | ("resource" | "data" | "ephemeral" | "action" | "import", "provider")
            | ("lifecycle", "ignore_changes")
            | ("variable", "type") => self.names(&attribute.value),
            // This waits for whole blocks, whichever instances it names.
            ("resource" | "data" | "ephemeral" | "module" | "output", "depends_on") => {
                let instances = self.addresses(&attribute.value).into_iter();
                set(instances.map(|mut it| if it.head == Head::Index { it.parts.remove(0) } else { it }).collect())
            }
            ("lifecycle", "replace_triggered_by")
            | ("run", "expect_failures")
            | ("plan_options", "target" | "replace")
            | ("import", "to") => set(self.addresses(&attribute.value)),
            _ => self.term(&attribute.value),
        }
    }

    /// Reads a list in which each item must be an address, and names each instance that it covers.
    fn addresses(&self, list: &Expr) -> Vec<Term> {
        let read = |scope: &Scope, item: &Expr| match item.unwrapped(scope.text).as_path(scope.text) {
            Some(_) => scope.term(item),
            None => Term::form("no address", vec![scope.term(item)]),
        };
        let instances = list.elements().iter().map(|item| self.unquoted(item, read)).flat_map(|term| {
            let whole = term.unguarded().1;
            match &whole.head {
                Head::Tuple => whole.parts.clone(),
                Head::Object => whole.parts.iter().skip(1).step_by(2).cloned().collect(),
                _ => vec![term],
            }
        });
        instances.collect()
    }

    /// Reads names that look like references and are none.
    fn names(&self, expr: &Expr) -> Term {
        self.unquoted(expr, |scope, expr| match &expr.kind {
            ExprKind::Variable => Term::leaf(Head::Bound(scope.text[expr.span].to_owned())),
            ExprKind::Traversal(base, _) => scope.with(&scope.text[base.span], None).term(expr),
            ExprKind::Tuple(items) => Term::new(Head::Tuple, items.iter().map(|it| scope.names(it)).collect()),
            ExprKind::Object(entries) => {
                Term::object(entries.iter().map(|(key, value)| [scope.names(key), scope.names(value)]).collect())
            }
            _ => scope.term(expr),
        })
    }

    /// Old code quotes addresses, and the engines still read what is inside the quotes.
    fn unquoted(&self, expr: &Expr, read: impl Fn(&Scope, &Expr) -> Term) -> Term {
        let parsed = expr.as_string(self.text).and_then(|address| File::of_expression(&address));
        match parsed.as_ref().and_then(|file| Some((file.text(), file.expression()?))) {
            Some((text, address)) => read(&self.reading(text), address),
            None => read(self, expr),
        }
    }
}

/// The blocks whose nested blocks have meta-arguments of their own.
const HOLD_DECLARATIONS: [&str; 2] = ["check", "run"];

fn set(mut terms: Vec<Term>) -> Term {
    terms.sort();
    terms.dedup();
    Term::new(Head::Tuple, terms)
}
