//! What a block does with a value that it reads. That names, describes and types an input.

use foldhash::HashMap;

use super::guards::Evaluated;
use crate::edit::Context;
use crate::eval::{Type, takes_only_strings};
use crate::model::providers::{self, Takes};
use crate::model::{Address, Declaration, Index, Kind};
use crate::syntax::{Block, Expr, ExprKind, For, Item, Part, Step, is_identifier};
use crate::text::Span;

#[derive(Clone)]
pub(super) struct Use<'a> {
    pub owner: Address<'a>,
    /// The owner's argument or nested block that holds it.
    pub item: &'a str,
    /// The innermost argument, or key of an object, around it.
    pub argument: &'a str,
    /// Whether it is all of that argument's value.
    pub is_whole: bool,
    /// Whether it is all of one element of a list there.
    pub is_element: bool,
    /// Set if it is all of a path that a function takes.
    pub path: Option<PathTo>,
    /// The name of what `contains` looks for in it.
    pub sought: Option<&'a str>,
    /// What a loop over it reads of each element.
    pub element_fields: Vec<&'a str>,
    pub demand: Demand,
    pub evaluated: Evaluated,
    /// With all its steps.
    pub span: Span,
}

impl<'a> Use<'a> {
    /// One of which only the place is known.
    pub fn unseen(owner: Address<'a>, item: &'a str, argument: &'a str, span: Span) -> Self {
        let (is_whole, is_element, path, sought, element_fields) = Default::default();
        let (demand, evaluated) = (Demand::Exact, Evaluated::Sometimes);
        Use { owner, item, argument, is_whole, is_element, path, sought, element_fields, demand, evaluated, span }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PathTo {
    File,
    Folder,
    Either,
}

impl PathTo {
    fn taken_by(function: &str) -> Option<Self> {
        match function {
            "file" | "filebase64" | "fileexists" | "templatefile" => Some(PathTo::File),
            "fileset" => Some(PathTo::Folder),
            "pathexpand" => Some(PathTo::Either),
            _ => None,
        }
    }
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Demand {
    /// The reader converts it to this type, so its variable may do that first.
    Converted(Type),
    /// All its elements are read, and it is no matter what kind of collection holds them.
    Elements,
    /// One element is read.
    Element,
    /// The element at `count.index` is read, and converted to a string.
    CountedText,
    /// One element is read, by a key that may be sensitive. A map passes that mark on, and an object does not.
    ElementByAnyKey,
    /// One element is read, or a default, which a map converts to the type of its elements.
    Lookup,
    /// The attribute or the element of this name is read.
    Field(String),
    /// It is merged into tags, and what comes after it may override its entries.
    MergedTags,
    /// It is given to a template file, which most likely only inserts it.
    Rendered,
    Length,
    /// It is only compared with `null`.
    Presence,
    /// Its exact type may show.
    Exact,
}

/// The uses in one declaration, by where each starts.
pub(super) fn uses_in<'a>(context: &Context<'a>, declaration: &Declaration<'a>) -> HashMap<usize, Use<'a>> {
    let mut walk =
        Walk { context, declaration, item: declaration.address.name, in_path: None, found: HashMap::default() };
    match declaration.definition() {
        Some(local) => walk.expr(&local.value, local.name, false, Demand::Exact),
        None => walk.block(declaration.block, Some("")),
    }
    walk.found
}

/// Whether each reader of a called module's variable converts it to this type anyway.
pub(crate) fn is_always_taken_as<'a>(
    context: &Context<'a>,
    callee: &Index<'a>,
    variable: Address<'a>,
    kind: &Type,
) -> bool {
    let reads = Vec::from_iter(callee.references_to(variable));
    reads.chunk_by(|one, other| one.owner == other.owner).all(|reads| {
        let owner = reads[0].owner.filter(|&owner| is_provided(owner));
        let Some([block]) = owner.map(|owner| callee.declarations_of(owner)) else { return false };
        let uses = uses_in(context, block);
        let converts = |found: &Use| match &found.demand {
            Demand::Converted(to) => to == kind,
            demand => *demand == Demand::MergedTags && *kind == Type::taken(Takes::Tags),
        };
        reads.iter().all(|read| read.tail.is_empty() && uses.get(&read.span.start).is_some_and(converts))
    })
}

/// The attributes that a block reads of `each.value`.
pub(super) fn entry_fields<'a>(block: &Declaration<'a>) -> Vec<&'a str> {
    let (text, mut fields) = (block.file.text(), Vec::new());
    block.visit(&mut |place| {
        if let Some(("each", [Step::Attribute(value), Step::Attribute(field), ..])) = place.expr.as_path(text) {
            fields.extend((&text[*value] == "value").then_some(&text[*field]));
        }
        true
    });
    fields
}

/// Whether the block only tries an attribute of some row, or has a default for one.
pub(super) fn probes_a_row(block: &Declaration) -> bool {
    let (text, mut is_found, mut tried) = (block.file.text(), false, Span::default());
    let is_named =
        |step: &Step| step.as_attribute().is_some() || step.as_index().is_some_and(|key| key.as_string(text).is_some());
    block.visit(&mut |place| {
        // Of a path into a row, whether it goes on to an attribute.
        let into_row = |expr: &Expr| {
            let (root, steps) = expr.as_path(text)?;
            let inner = match steps.split_first() {
                Some((first, inner)) if &text[first.span()] == "value" && !matches!(root, "var" | "local") => inner,
                _ if place.bound.contains(&root) => steps,
                _ => &steps[steps.iter().position(|step| step.as_index().is_some())? + 1..],
            };
            Some(inner.first().is_some_and(is_named))
        };
        match (place.expr.as_call("lookup"), place.expr.as_call("merge")) {
            (Some([row, key, _]), _) => is_found |= into_row(row).is_some() && key.as_string(text).is_some(),
            (_, Some([Expr { kind: ExprKind::Object(defaults), .. }, row, ..])) => {
                is_found |= into_row(row).is_some() && !defaults.is_empty();
            }
            _ if tried.contains(place.expr.span) => is_found |= into_row(place.expr) == Some(true),
            _ if place.expr.catches_failures() => tried = place.expr.span,
            _ => {}
        }
        !is_found
    });
    is_found
}

struct Walk<'a, 'w> {
    context: &'w Context<'a>,
    declaration: &'w Declaration<'a>,
    item: &'a str,
    in_path: Option<PathTo>,
    found: HashMap<usize, Use<'a>>,
}

impl<'a> Walk<'a, '_> {
    /// `path` leads to the block, if its provider is given it.
    fn block(&mut self, block: &'a Block<'a>, path: Option<&str>) {
        for item in block.body.items {
            self.item = if std::ptr::eq(block, self.declaration.block) { item.name() } else { self.item };
            let inner = path.and_then(|path| match item {
                _ if block.kind == "dynamic" => item.as_block().map(|_| path.to_owned()),
                _ if path.is_empty() => Some(item.name().to_owned()),
                _ => Some(format!("{path}.{}", item.name())),
            });
            match item {
                Item::Attribute(argument) => {
                    let demand = match argument.name {
                        "for_each" => Demand::Elements,
                        _ => inner.and_then(|path| self.taken_as(&path)).map_or(Demand::Exact, Demand::Converted),
                    };
                    // The `for_each` of a `dynamic` block is known by the blocks that it makes.
                    let made = block.label(0).filter(|_| block.kind == "dynamic");
                    let name = block.body.attribute("name").filter(|_| argument.name == "value" && path != Some(""));
                    let label = name.and_then(|name| label(self.declaration.file.text(), &name.value));
                    self.expr(&argument.value, made.or(label).unwrap_or(argument.name), made.is_none(), demand);
                }
                Item::Block(nested) => {
                    let is_meta = matches!(nested.kind, "connection" | "lifecycle" | "provisioner");
                    self.block(nested, inner.as_deref().filter(|_| !is_meta));
                }
            }
        }
    }

    fn taken_as(&self, path: &str) -> Option<Type> {
        let owner = self.declaration.address;
        match owner.kind {
            _ if path == "count" => Some(Type::Number),
            _ if is_provided(owner) => providers::takes(owner.type_name, path).map(Type::taken),
            Kind::Module => {
                let callee = self.context.model.called(self.declaration)?;
                Type::declared(
                    callee,
                    callee.declared(Kind::Variable).find(|input| input.address.name == path)?.address,
                )
            }
            _ => None,
        }
    }

    fn expr(&mut self, expr: &'a Expr<'a>, argument: &'a str, is_whole: bool, demand: Demand) {
        let (text, owner, item) = (self.declaration.file.text(), self.declaration.address, self.item);
        let expr = expr.unwrapped(text);
        let is_taken = |takes| is_provided(owner) && is_whole && demand == Demand::Converted(Type::taken(takes));
        let (is_list, is_tags) = (is_taken(Takes::Texts), is_taken(Takes::Tags));
        let path = self.in_path;
        self.in_path = path.filter(|_| matches!(expr.kind, ExprKind::Call { .. }));
        let found = |demand| Use { is_whole, path, demand, ..Use::unseen(owner, item, argument, expr.span) };
        let mut part = |part, demand| self.expr(part, argument, false, demand);
        match expr.kind {
            ExprKind::Traversal(..) => {
                expr.for_each_child(&mut |child| part(child, Demand::Exact));
                self.found.insert(expr.span.start, found(demand));
            }
            ExprKind::Template(parts)
                if parts.iter().all(|part| !matches!(part, Part::Directive(_))) && parts.len() > 1 =>
            {
                expr.for_each_child(&mut |child| part(child, Demand::Converted(Type::String)));
            }
            ExprKind::Tuple(items) => {
                let demand = if is_list { Demand::Converted(Type::String) } else { Demand::Exact };
                items.iter().for_each(|element| part(element, demand.clone()));
                items.iter().for_each(|element| self.amend(element, |found| found.is_element = true));
            }
            ExprKind::Object(entries) => {
                let is_name = |key: &Expr| text[key.span].eq_ignore_ascii_case("name");
                let label = entries.iter().find(|(key, _)| is_name(key)).and_then(|(_, name)| label(text, name));
                for (key, value) in entries {
                    let name = key.as_key(text).map_or(argument, |_| text[key.span].trim_matches('"'));
                    let name = label.filter(|_| name.eq_ignore_ascii_case("value")).unwrap_or(name);
                    let is_tag = is_tags && entries.iter().all(|(key, _)| key.as_key(text).is_some());
                    self.expr(key, argument, false, Demand::Exact);
                    let demand = match demand {
                        _ if is_tag => Demand::Converted(Type::String),
                        Demand::Rendered => Demand::Rendered,
                        _ => Demand::Exact,
                    };
                    self.expr(value, name, true, demand);
                }
            }
            ExprKind::Operation { operator: "!", operands: [operand] } => part(operand, Demand::Converted(Type::Bool)),
            ExprKind::Operation { operator: "?", operands: [condition, yes, no] } => {
                part(condition, Demand::Converted(Type::Bool));
                for (branch, other) in [(yes, no), (no, yes)] {
                    part(branch, beside(text, other, &demand));
                }
            }
            ExprKind::Operation { operator: "&&" | "||", operands } => {
                operands.iter().for_each(|operand| part(operand, Demand::Converted(Type::Bool)));
            }
            ExprKind::Operation { operator: "==" | "!=", operands: [value, other] } if &text[other.span] == "null" => {
                part(value, Demand::Presence);
            }
            ExprKind::Call { name: "join", arguments: [separator, list], expands_last: false }
                if matches!(list.kind, ExprKind::Tuple(_)) =>
            {
                [separator]
                    .into_iter()
                    .chain(list.elements())
                    .for_each(|text| part(text, Demand::Converted(Type::String)));
            }
            ExprKind::For(each) => {
                part(&each.collection, Demand::Elements);
                each.scoped().for_each(|inner| part(inner, Demand::Exact));
                self.amend(&each.collection, |found| found.element_fields = element_fields(text, each));
                self.found.insert(expr.span.start, found(demand));
            }
            ExprKind::Call { name, arguments, expands_last: false } => {
                let only_inserts = |format: String| format.matches('%').count() == format.matches("%s").count();
                for (at, operand) in arguments.iter().enumerate() {
                    let demand = match name {
                        "merge" if is_tags && at + 1 == arguments.len() => demand.clone(),
                        "merge" if is_tags && owner.kind == Kind::Resource => Demand::MergedTags,
                        "format" if arguments[0].as_string(text).is_some_and(only_inserts) => {
                            Demand::Converted(Type::String)
                        }
                        _ if takes_only_strings(name) => Demand::Converted(Type::String),
                        "tostring" => Demand::Converted(Type::String),
                        "join" => Demand::Converted(if at == 0 { Type::String } else { Type::list(Type::String) }),
                        "element" if at == 0 => Demand::Element,
                        "lookup" if at == 0 => Demand::Lookup,
                        "length" => Demand::Length,
                        "templatefile" if at == 1 && matches!(operand.kind, ExprKind::Object(_)) => Demand::Rendered,
                        "toset" => Demand::Elements,
                        "contains" if at == 0 => Demand::Elements,
                        _ => Demand::Exact,
                    };
                    let only_wraps = name == "base64encode" || (name == "toset" && argument == "for_each");
                    let argument = if name == "base64encode" { argument.trim_end_matches("_base64") } else { argument };
                    let outer = self.in_path;
                    self.in_path = outer.or(PathTo::taken_by(name).filter(|_| at == 0));
                    self.expr(operand, argument, is_whole && only_wraps, demand);
                    self.in_path = outer;
                }
                // An input may take the place of a whole `try` or `one`.
                self.found.insert(expr.span.start, found(demand));
                if let Some([list, sought]) = expr.as_call("contains") {
                    let name = sought.as_path(text).and_then(|(_, steps)| steps.last()?.as_attribute());
                    self.amend(list, |found| {
                        found.sought = name.map(|name| &text[name]).filter(|name| *name != "value")
                    });
                }
            }
            _ => expr.for_each_child(&mut |child| part(child, Demand::Exact)),
        }
        self.in_path = path;
    }

    /// Changes the use that is all of the expression, if there is one.
    fn amend(&mut self, expr: &Expr, change: impl FnOnce(&mut Use<'a>)) {
        let span = expr.unwrapped(self.declaration.file.text()).span;
        if let Some(found) = self.found.get_mut(&span.start).filter(|found| found.span == span) {
            change(found);
        }
    }
}

/// What a conditional asks of a branch, given its other branch and what is asked of the result.
fn beside(text: &str, other: &Expr, demand: &Demand) -> Demand {
    match (other.unwrapped(text).kind, demand) {
        (ExprKind::Template(_), _) => Demand::Converted(Type::String),
        (ExprKind::Object([]), Demand::Elements) => Demand::Elements,
        (_, Demand::Converted(to)) if to.is_primitive() && &text[other.span] == "null" => demand.clone(),
        _ => Demand::Exact,
    }
}

fn element_fields<'a>(text: &'a str, each: &'a For<'a>) -> Vec<&'a str> {
    let (element, mut fields) = (each.variables.last().map(|name| &text[*name]), Vec::new());
    for part in each.scoped() {
        part.visit(text, &mut Vec::new(), &mut |place| {
            if let Some((name, [Step::Attribute(field), ..])) = place.expr.as_path(text) {
                fields.extend((Some(name) == element && !place.bound.contains(&name)).then_some(&text[*field]));
            }
            // What is only tried may well be missing.
            place.expr.as_call("try").or(place.expr.as_call("can")).is_none()
        });
    }
    fields
}

/// The `name` that stands beside a `value`, as in an environment variable.
fn label<'a>(text: &'a str, name: &Expr) -> Option<&'a str> {
    text[name.span].strip_prefix('"')?.strip_suffix('"').filter(|name| is_identifier(name))
}

/// Whether a provider takes the block's arguments.
fn is_provided(block: Address) -> bool {
    matches!(block.kind, Kind::Resource | Kind::Data)
}
