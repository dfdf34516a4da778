//! Finds the references in a block, minding the names that loops and `dynamic` blocks bind.

use super::{Address, Key, Kind, Target};
use crate::syntax::{Attribute, Block, Expr, ExprKind, File, Importer, Item, Step};
use crate::text::Span;

/// The argument of each reference in an `import` block. A provider or a module may have one called `import`.
pub(crate) const IN_IMPORT: &str = "(import)";

#[derive(Clone, Copy, Debug)]
pub(crate) struct Reference<'a> {
    pub target: Address<'a>,
    pub file: &'a File,
    /// The address as written, without what follows it.
    pub span: Span,
    /// The address's last name.
    pub name: Span,
    /// The steps after the address.
    pub tail: &'a [Step<'a>],
    /// The whole string, for the legacy form `depends_on = ["T.name"]`.
    pub quoted: Option<Span>,
    /// The object that depends on the target because of this reference.
    pub owner: Option<Address<'a>>,
    /// The owner's argument or nested block that holds the reference.
    pub argument: &'a str,
    pub usage: Usage,
}

/// Anywhere but in a value, the engines take an address and no other expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Usage {
    Value,
    /// An item of `depends_on`, or of another list of whole objects.
    Dependency,
    /// An item of `replace_triggered_by`.
    Trigger,
    /// The `to` of an `import` block.
    Import,
    /// The `target` of a test's override.
    Override,
}

impl<'a> Reference<'a> {
    /// The instance key that follows the address, if it is spelled out.
    pub fn key(&self) -> Option<Key> {
        Key::of_step(self.tail.first()?, self.file.text())
    }

    /// The one output of a module call that is read, if the reference names it statically.
    pub fn output(&self) -> Option<&'a str> {
        let name = self.tail.get(usize::from(self.key().is_some()))?.as_attribute()?;
        Some(&self.file.text()[name])
    }

    /// A provisioner may call its own resource by name, as it would by `self`.
    pub fn is_own_name(&self) -> bool {
        self.owner == Some(self.target) && matches!(self.argument, "provisioner" | "connection")
    }

    /// The address with all that follows it.
    pub fn whole(&self) -> Span {
        Span::new(self.span.start, self.tail.last().map_or(self.span.end, |step| step.span().end))
    }
}

pub(super) fn collect<'a>(file: &'a File, block: &'a Block<'a>, found: &mut Vec<Reference<'a>>) {
    let mut walk = Walk::new(file, found);
    walk.owner = Address::of_block(block, file.text());
    match block.kind {
        "moved" => {}
        "removed" => block.body.blocks().for_each(|nested| walk.block(nested)),
        "locals" => {
            for local in block.body.attributes() {
                walk.owner = Some(Address::untyped(Kind::Local, local.name));
                walk.expr(&local.value);
            }
        }
        "import" => walk.import(block),
        _ => walk.top_level(block),
    }
}

/// The references of a test, mock or query file, but for those in runs of another module.
pub(super) fn collect_test<'a>(file: &'a File, found: &mut Vec<Reference<'a>>) {
    file.body()
        .blocks()
        .filter(|block| file.runs_own_module(block))
        .for_each(|block| collect_test_block(file, block, found));
}

pub(super) fn collect_test_block<'a>(file: &'a File, block: &'a Block<'a>, found: &mut Vec<Reference<'a>>) {
    let earlier = found.len();
    Walk::new(file, found).block(block);
    for reference in found[earlier..].iter_mut().filter(|reference| reference.target.type_name == "output") {
        reference.target = Address::untyped(Kind::Output, reference.target.name);
    }
}

/// The addresses of this module that a caller's `import` blocks aim at.
pub(super) fn collect_imports<'a>(Importer { file, route }: &'a Importer, found: &mut Vec<Reference<'a>>) {
    let text = file.text();
    for to in file.body().blocks_of("import").filter_map(|import| import.body.value("to")) {
        let (Some(target), Some((_, steps))) = (Target::parse(to, text), to.as_path(text)) else { continue };
        let names: Vec<_> =
            steps.iter().enumerate().filter_map(|(at, step)| Some((at, step.as_attribute()?))).collect();
        // After its first word, the path has two names for each call but the first.
        if target.calls.iter().map(|call| call.name).take(route.len()).eq(route)
            && let Some(&[(at, first), (_, second), ..]) = names.get(route.len() * 2 - 1..)
        {
            let mut walk = Walk::new(file, found);
            walk.usage = Usage::Import;
            walk.record(&[first, second], &steps[at + 1..], None);
        }
    }
}

struct Walk<'a, 'f> {
    file: &'a File,
    owner: Option<Address<'a>>,
    argument: &'a str,
    /// That of the next reference. Any in its instance key are values.
    usage: Usage,
    bound: Vec<&'a str>,
    found: &'f mut Vec<Reference<'a>>,
}

impl<'a, 'f> Walk<'a, 'f> {
    fn new(file: &'a File, found: &'f mut Vec<Reference<'a>>) -> Self {
        Walk { file, owner: None, argument: "", usage: Usage::Value, bound: Vec::new(), found }
    }

    /// The target waits for what its `id` reads.
    fn import(&mut self, block: &'a Block<'a>) {
        let target = block.body.value("to").and_then(|to| Target::parse(to, self.file.text()));
        self.owner = target.map(|target| match target.calls.first() {
            Some(call) => Address::untyped(Kind::Module, call.name),
            None => target.address,
        });
        let earlier = self.found.len();
        self.top_level(block);
        self.found[earlier..].iter_mut().for_each(|reference| reference.argument = IN_IMPORT);
    }

    fn top_level(&mut self, block: &'a Block<'a>) {
        for item in block.body.items {
            self.argument = item.name();
            match item {
                Item::Attribute(attribute) => self.attribute(block.kind, attribute),
                Item::Block(nested) if block.kind == "check" && nested.kind == "data" => {
                    collect(self.file, nested, self.found);
                }
                Item::Block(nested) => self.block(nested),
            }
        }
    }

    fn attribute(&mut self, block_kind: &str, attribute: &'a Attribute<'a>) {
        let usage = match (block_kind, attribute.name) {
            ("module", "providers") | ("resource" | "data" | "ephemeral" | "action" | "import", "provider") => {
                return self.provider_keys(&attribute.value);
            }
            ("variable", "type")
            | ("required_providers", _)
            | ("lifecycle", "ignore_changes")
            | ("run", "providers")
            | ("list", "provider") => {
                return;
            }
            ("resource" | "data" | "ephemeral" | "module" | "output", "depends_on")
            | ("run", "expect_failures")
            | ("plan_options", "target" | "replace") => Usage::Dependency,
            ("lifecycle", "replace_triggered_by") => Usage::Trigger,
            ("import", "to") => Usage::Import,
            ("override_resource" | "override_data" | "override_module", "target") => Usage::Override,
            _ => return self.expr(&attribute.value),
        };
        for element in attribute.value.elements() {
            self.usage = usage;
            self.quoted_reference(element);
            self.expr(element);
            self.usage = Usage::Value;
        }
    }

    /// `aws.west` names a provider, but OpenTofu lets an expression choose its instance.
    fn provider_keys(&mut self, expr: &'a Expr<'a>) {
        match expr.kind {
            ExprKind::Traversal(_, steps) => steps.iter().filter_map(Step::as_index).for_each(|key| self.expr(key)),
            _ => expr.children().into_iter().for_each(|child| self.provider_keys(child)),
        }
    }

    fn quoted_reference(&mut self, expr: &'a Expr<'a>) {
        if expr.as_string(self.file.text()).is_none() {
            return;
        }
        let mut at = expr.span.start + 1;
        let written = expr.keyword(self.file.text()).split('[').next().unwrap_or_default();
        let spans = written.split('.').map(|name| {
            let start = at + name.len() - name.trim_start().len();
            at += name.len() + 1;
            Span::new(start, start + name.trim().len())
        });
        self.record(&spans.collect::<Vec<_>>(), &[], Some(expr.span));
    }

    fn block(&mut self, block: &'a Block<'a>) {
        // A provider's own block may be called `lifecycle` or `run`, and then means nothing special.
        let is_meta = self.owner.is_none() || self.argument == block.kind && block.kind == "lifecycle";
        for item in block.body.items {
            let outer = self.bound.len();
            self.bound.extend(block.iterator_in(item, self.file.text()));
            match item {
                Item::Attribute(attribute) if is_meta => self.attribute(block.kind, attribute),
                Item::Attribute(attribute) => self.expr(&attribute.value),
                Item::Block(nested) => self.block(nested),
            }
            self.bound.truncate(outer);
        }
    }

    fn expr(&mut self, expr: &'a Expr<'a>) {
        let (text, mut bound) = (self.file.text(), std::mem::take(&mut self.bound));
        expr.visit_quickly(text, &mut bound, |place| match place.expr.kind {
            ExprKind::Traversal(base, steps) if matches!(base.kind, ExprKind::Variable) => {
                self.path(base.span, steps, place.bound)
            }
            _ => true,
        });
        self.bound = bound;
    }

    /// Says whether the path has a key, in which there may be more references.
    fn path(&mut self, first: Span, steps: &'a [Step<'a>], bound: &[&str]) -> bool {
        if bound.is_empty() || !bound.contains(&&self.file.text()[first]) {
            let (attributes, mut spans) = (steps.iter().map_while(Step::as_attribute), [first; 3]);
            let length = spans[1..].iter_mut().zip(attributes).map(|(slot, name)| *slot = name).count() + 1;
            self.record(&spans[..length], steps, None);
        }
        steps.iter().any(|step| step.as_index().is_some())
    }

    /// `steps` are those after the first name.
    fn record(&mut self, spans: &[Span], steps: &'a [Step<'a>], quoted: Option<Span>) {
        let text = self.file.text();
        let names = [0, 1, 2].map(|at| spans.get(at).map_or("", |span| &text[*span]));
        let usage = std::mem::replace(&mut self.usage, Usage::Value);
        let Some((target, length)) = Address::from_names(&names[..spans.len().min(3)]) else { return };
        let name = spans[length - 1];
        self.found.push(Reference {
            target,
            file: self.file,
            span: Span::new(spans[0].start, name.end),
            name,
            tail: steps.get(length - 1..).unwrap_or_default(),
            quoted,
            owner: self.owner.filter(|_| usage != Usage::Import),
            argument: self.argument,
            usage,
        });
    }
}
