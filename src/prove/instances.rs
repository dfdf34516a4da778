//! Expands a block into what one of its instances is configured with.

use super::blocks::{argument, header};
use super::expressions::Scope;
use super::places::Key;
use super::term::{Head, Term};
use crate::syntax::{Block, Item};

pub(super) struct Instance {
    /// Everything but `depends_on`, in a form that ignores order wherever the engines do.
    pub body: Term,
    pub depends_on: Vec<Term>,
    /// The nested blocks that are or hold `dynamic` ones, before those are unrolled.
    pub dynamic_blocks: Vec<Term>,
}

/// Whether an argument set to `null` counts as left out. It does for a provider's arguments.
#[derive(Clone, Copy, PartialEq)]
enum Null {
    IsOmitted,
    IsAValue,
}

impl Instance {
    /// A provisioner's own resource is `self`, by whichever name.
    pub fn call_self(&mut self, own: &Term) {
        fn replace(term: &mut Term, own: &Term) {
            match term == own {
                true => *term = Term::leaf(Head::Builtin("self".to_owned())),
                false => term.parts.iter_mut().for_each(|part| replace(part, own)),
            }
        }
        let late = self.body.parts.iter_mut().filter(|part| matches!(part.name(), "provisioner" | "connection"));
        late.for_each(|block| replace(block, own));
    }
}

/// `value` is the instance's `each.value`, if its key is a string.
pub(super) fn instance<'a>(outside: &Scope<'a>, block: &'a Block, key: &Key, value: &Term) -> Instance {
    let scope_with = |fields: usize| match key {
        Key::Text(_) => {
            let all = [[Term::text("key"), key.term()], [Term::text("value"), value.clone()]];
            outside.with("each", Some(Term::object(all[..fields].to_vec())))
        }
        Key::Number(_) => outside.with("count", Some(Term::object(vec![[Term::text("index"), key.term()]]))),
        Key::None => outside.clone(),
    };
    let (full, key_only) = (scope_with(2), scope_with(1));
    let is_call = block.kind == "module";
    let is_destroy_time =
        |it: &Block| it.body.value("when").is_some_and(|when| when.keyword(outside.text) == "destroy");

    let (mut parts, mut depends_on) = (Vec::new(), Vec::new());
    for item in &block.body.items {
        match item {
            Item::Attribute(it) if it.name == "for_each" || it.name == "count" => {}
            Item::Attribute(it) if is_call && it.name != "depends_on" => {
                let scope = if matches!(it.name.as_str(), "source" | "version") { outside } else { &full };
                parts.push(argument(&it.name, scope.meta_argument("module", it)));
            }
            Item::Attribute(it) if it.name == "depends_on" => depends_on = outside.meta_argument("resource", it).parts,
            Item::Attribute(it) if it.name == "provider" => {
                let provider = full.meta_argument("resource", it);
                let default = block.label(0).and_then(|kind| kind.split('_').next()).unwrap_or_default();
                parts
                    .extend((provider.head != Head::Bound(default.to_owned())).then(|| argument("provider", provider)));
            }
            Item::Block(it) if it.kind == "lifecycle" => parts.extend(lifecycle(outside, &key_only, &full, it)),
            Item::Block(it) if it.kind == "provisioner" || it.kind == "connection" => {
                let is_restricted = match it.kind == "connection" {
                    true => block.body.blocks_of("provisioner").any(is_destroy_time),
                    false => is_destroy_time(it),
                };
                parts.push(expanded(if is_restricted { &key_only } else { &full }, it, header(it), Null::IsAValue));
            }
            Item::Block(it)
                if it.kind == "dynamic" && matches!(it.label(0), Some("lifecycle" | "provisioner" | "connection")) =>
            {
                parts.push(Term::form("a block that cannot be dynamic", Vec::new()));
            }
            _ => expand(&full, item, Null::IsOmitted, &mut parts),
        }
    }
    let dynamic_blocks =
        block.body.blocks().filter(|it| outside.text[it.span].contains("dynamic")).map(|it| full.nested(it)).collect();
    Instance { body: sorted(Head::Tuple, parts), depends_on, dynamic_blocks }
}

/// The settings are read before any instance exists, so only the conditions see all of `each`.
fn lifecycle<'a>(outside: &Scope<'a>, key_only: &Scope<'a>, inside: &Scope<'a>, block: &'a Block) -> Option<Term> {
    let mut parts = Vec::new();
    for setting in block.body.attributes() {
        let scope = if setting.name == "replace_triggered_by" { key_only } else { outside };
        let mut value = scope.meta_argument("lifecycle", setting);
        if value.head == Head::Tuple {
            value.parts.sort();
            value.parts.dedup();
        }
        let is_default = match setting.name.as_str() {
            "prevent_destroy" | "create_before_destroy" => value.is_literal("false"),
            _ => value == Term::leaf(Head::Tuple),
        };
        parts.extend((!is_default).then(|| argument(&setting.name, value)));
    }
    for nested in block.body.blocks() {
        let scope = if nested.kind.ends_with("condition") { inside } else { outside };
        parts.push(expanded(scope, nested, header(nested), Null::IsAValue));
    }
    (!parts.is_empty()).then(|| sorted(header(block), parts))
}

fn expanded<'a>(scope: &Scope<'a>, block: &'a Block, head: Head, null: Null) -> Term {
    let mut parts = Vec::new();
    for item in &block.body.items {
        match item {
            // These take a keyword, which no expression can stand in for.
            Item::Attribute(it) if KEYWORDS.contains(&(block.kind.as_str(), it.name.as_str())) => {
                parts.push(argument(&it.name, Term::text(it.value.keyword(scope.text))));
            }
            _ => expand(&scope.inside(block, item), item, null, &mut parts),
        }
    }
    sorted(head, parts)
}

const KEYWORDS: &[(&str, &str)] = &[("provisioner", "when"), ("provisioner", "on_failure"), ("dynamic", "iterator")];

fn expand<'a>(scope: &Scope<'a>, item: &'a Item, null: Null, parts: &mut Vec<Term>) {
    match item {
        Item::Attribute(attribute) => {
            let value = scope.term(&attribute.value);
            if null == Null::IsAValue || !value.is_literal("null") {
                parts.push(argument(&attribute.name, value));
            }
        }
        Item::Block(block) => match unrolled(scope, block).filter(|_| null == Null::IsOmitted) {
            Some(blocks) => parts.extend(blocks),
            None => parts.push(expanded(scope, block, header(block), null)),
        },
    }
}

/// The blocks that a `dynamic` block makes, if its elements are spelled out.
fn unrolled<'a>(scope: &Scope<'a>, block: &'a Block) -> Option<Vec<Term>> {
    let iterator = block.iterator(scope.text).filter(|_| block.body.value("labels").is_none())?;
    let [content] = block.body.blocks().collect::<Vec<_>>()[..] else { return None };
    let elements = elements(scope.term(block.body.value("for_each")?)).filter(|_| content.kind == "content")?;
    let head = Head::Block(vec![block.label(0)?.to_owned()]);
    let blocks = elements.into_iter().enumerate().map(|(position, value)| {
        let key = Term::literal(position);
        let element = Term::object(vec![[Term::text("key"), key], [Term::text("value"), value]]);
        expanded(&scope.with(iterator, Some(element)), content, head.clone(), Null::IsOmitted)
    });
    Some(blocks.collect())
}

fn elements(collection: Term) -> Option<Vec<Term>> {
    let one = || Term::new(Head::Tuple, vec![Term::literal(1)]);
    match (&collection.head, collection.parts.as_slice()) {
        (Head::Tuple, _) => Some(collection.parts),
        // Only `flag ? [1] : []`, since a conditional converts its results to one type.
        (Head::Form(operator), [flag, yes, no])
            if operator == "?" && *yes == one() && *no == Term::leaf(Head::Tuple) =>
        {
            let chosen = [("true", yes), ("false", no)].into_iter().find(|(value, _)| flag.is_literal(value));
            chosen.map(|(_, result)| result.parts.clone())
        }
        _ => None,
    }
}

/// Blocks keep their order among those of their type, `dynamic` ones included.
fn sorted(head: Head, mut parts: Vec<Term>) -> Term {
    parts.sort_by_cached_key(|part| match &part.head {
        Head::Block(header) if header[0] == "dynamic" => header.get(1).cloned().unwrap_or_default(),
        _ => part.name().to_owned(),
    });
    Term::new(head, parts)
}
