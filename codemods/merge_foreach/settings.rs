//! What cannot vary between the instances of one block, and so must be equal on all members.

use std::collections::BTreeSet;

use super::depends_on;
use super::member::{Instance, Member, Row, Setting};
use crate::edit::{Code, Context, Finding, markers};
use crate::model::{Address, Declaration, Guard, Inherits, Kind, Repetition};
use crate::syntax::{Block, Expr, Item, Readers};
use crate::text::{Span, line_breaks};

/// The `lifecycle` arguments, which are settled here and never compared again.
const LIFECYCLE: [(&str, &str); 4] = [
    ("prevent_destroy", "`prevent_destroy`"),
    ("create_before_destroy", "`create_before_destroy`"),
    ("ignore_changes", "`ignore_changes`"),
    ("replace_triggered_by", "`replace_triggered_by`"),
];

/// The same settings in the same order, for any member of one kind.
pub(super) fn read<'a>(context: &Context<'a>, member: &Member<'a>, instance: &Instance) -> Vec<Setting> {
    let (row, declaration) = (member.row(instance, ""), &member.declaration);
    let (text, body, address) = (row.text(), &row.block.body, declaration.address);
    let mut settings = Vec::with_capacity(16);
    let mut add = |code, what, item, value: String| settings.push(Setting { code, what, value, item });
    let fingerprint = |name| body.value(name).map_or_else(String::new, |expr| expr.fingerprint(text));

    add(
        Code::TOFU_TWIN,
        "the engines that read their files",
        None,
        Some(context.index.module.readers(&declaration.file.name))
            .filter(|readers| *readers != Readers::Both)
            .map_or_else(String::new, |readers| format!("{readers:?}")),
    );
    let Setting { code, what, item, value } = existence(member.guard());
    add(code, what, item, value);
    if address.kind == Kind::Module {
        add(Code::SOURCE_DIFFERS, "`source`", Some("source"), fingerprint("source"));
        add(Code::SOURCE_DIFFERS, "`version`", Some("version"), fingerprint("version"));
        add(
            Code::PROVIDER_DIFFERS,
            "`providers`",
            Some("providers"),
            body.value("providers").map_or_else(String::new, |expr| providers(expr, text)),
        );
    } else {
        let named = body
            .value("provider")
            .map(|expr| expr.keyword(text))
            .filter(|other| Address::provider(other) != address.default_provider());
        add(Code::PROVIDER_DIFFERS, "`provider`", Some("provider"), named.unwrap_or_default().to_owned());
    }
    let lifecycle = body.blocks_of("lifecycle").next();
    for (name, what) in LIFECYCLE {
        let items = lifecycle.and_then(|block| block.body.value(name)).map(|list| names(list, text));
        add(Code::LIFECYCLE_DIFFERS, what, Some(name), items.unwrap_or_default());
    }
    let is_condition = |item: &&Item| item.name().ends_with("condition");
    let others = lifecycle
        .iter()
        .flat_map(|block| block.body.items)
        .filter(|item| !is_condition(item) && LIFECYCLE.iter().all(|(name, _)| *name != item.name()));
    add(Code::LIFECYCLE_DIFFERS, "`lifecycle`", Some("lifecycle"), others.map(|item| &text[item.span()]).collect());
    let mut conditions: Vec<_> =
        lifecycle.iter().flat_map(|block| block.body.items).filter(is_condition).map(Item::name).collect();
    conditions.sort_unstable();
    add(Code::CONDITION_DIFFERS, "their preconditions or postconditions", Some("lifecycle"), conditions.concat());
    let late = body.blocks().filter(|block| matches!(block.kind, "provisioner" | "connection"));
    add(
        Code::PROVISIONER_DIFFERS,
        "their provisioners",
        Some("provisioner"),
        late.map(|block| outline(block, text)).collect(),
    );

    if address.kind != Kind::Resource {
        let waits = body.value("depends_on").into_iter().flat_map(Expr::elements);
        let blocks: BTreeSet<_> = waits.map(|item| depends_on::block_of(item, &row) + " ").collect();
        add(Code::DEPENDS_ON_DIFFERS, "`depends_on`", Some("depends_on"), blocks.into_iter().collect());
    }
    if address.kind == Kind::Data {
        add(
            Code::DEFERRAL_DIFFERS,
            "the resources that defer their reads",
            None,
            deferring(context, member, !conditions.is_empty()),
        );
    }
    // A data block is never replaced. Whether it passes the setting on to a resource, the prover finds.
    if address.kind != Kind::Data {
        add(
            Code::INHERITED_CREATE_BEFORE_DESTROY,
            "the `create_before_destroy` that they inherit",
            None,
            inherited(context, address),
        );
    }
    add(Code::SUPPRESSION_DIFFERS, "their linter suppressions", None, suppressions(member, row));
    settings
}

/// Blocks that the user named may each have a condition of their own.
pub(super) fn compare(first: &Member, other: &Member, is_named: bool) -> Result<(), Finding> {
    let may_differ = |setting: &Setting| {
        is_named && setting.code == Code::COUNT_DIFFERS && first.guard().is_some() && other.guard().is_some()
    };
    let Some((ours, _)) = first
        .settings
        .iter()
        .zip(&other.settings)
        .find(|(ours, theirs)| !ours.agrees_with(theirs) && !may_differ(ours))
    else {
        return Ok(());
    };
    Err(difference([&first.declaration, &other.declaration], ours))
}

fn existence(guard: Option<Guard>) -> Setting {
    let value = guard.map(|guard| guard.fingerprint()).unwrap_or_default();
    Setting { code: Code::COUNT_DIFFERS, what: "the condition under which they exist", value, item: Some("count") }
}

/// As [`compare`], for only the conditions of some blocks.
pub(super) fn compare_guards(blocks: &[Declaration], guards: &[Option<Guard>]) -> Result<(), Finding> {
    let ours = existence(guards[0]);
    let odd = blocks.iter().zip(guards).skip(1).find(|(_, guard)| !ours.agrees_with(&existence(**guard)));
    odd.map_or(Ok(()), |(other, _)| Err(difference([&blocks[0], other], &ours)))
}

fn difference([first, other]: [&Declaration; 2], setting: &Setting) -> Finding {
    let block = if place(other, setting).is_none() && place(first, setting).is_some() { first } else { other };
    finding(block, setting, &format!("{} and {}", first.address, other.address))
}

pub(super) fn compare_instances(member: &Member, other: &[Setting]) -> Result<(), Finding> {
    match member.settings.iter().zip(other).find(|(ours, theirs)| !ours.agrees_with(theirs)) {
        Some((setting, _)) => {
            Err(finding(&member.declaration, setting, &format!("the instances of {}", member.declaration.address)))
        }
        None => Ok(()),
    }
}

fn finding(block: &Declaration, setting: &Setting, subject: &str) -> Finding {
    const ALIKE: &str = "merge only the blocks that agree, or make them agree first";
    let (consequence, help) = match setting.code {
        Code::INHERITED_CREATE_BEFORE_DESTROY => (
            "; merged, all would be replaced create-before-destroy, and no plan would show it",
            "set `create_before_destroy` on all of them if that is right for all, or leave the odd one out",
        ),
        Code::DEFERRAL_DIFFERS => {
            ("; merged, each read would wait for all of them", "merge only the blocks that read the same resources")
        }
        Code::DEPENDS_ON_DIFFERS => ("; merged, each would wait for all, which defers reads", ALIKE),
        Code::SUPPRESSION_DIFFERS => {
            ("; merged, each would cover all of them", "put the same suppressions on all, or leave the odd one out")
        }
        Code::COUNT_DIFFERS => ("", "if each has a condition, name them with --members; else leave the odd one out"),
        Code::TOFU_TWIN => ("", "move the blocks to one file first"),
        _ => (", which cannot vary by instance", ALIKE),
    };
    Finding::at(
        setting.code,
        block.file,
        place(block, setting).unwrap_or(block.span),
        format!("{subject} differ in {}{consequence}", setting.what),
    )
    .help(help)
}

/// Where the member's own file has the setting.
fn place(member: &Declaration, setting: &Setting) -> Option<Span> {
    let (body, name) = (&member.block.body, setting.item?);
    if LIFECYCLE.iter().any(|(argument, _)| *argument == name) {
        return body.blocks_of("lifecycle").find_map(|block| Some(block.body.attribute(name)?.span));
    }
    body.items.iter().find(|item| item.name() == name).map(|item| item.as_block().map_or(item.span(), Block::header))
}

/// In order, and without `false`, which is the default of a flag.
fn names(list: &Expr, text: &str) -> String {
    let name = |item: &Expr| {
        item.as_string(text).unwrap_or_else(|| text[item.span].split_whitespace().collect::<Vec<_>>().join(" "))
    };
    let all: BTreeSet<_> = list.elements().iter().map(name).filter(|name| name != "false").collect();
    Vec::from_iter(all).join(",")
}

fn providers(map: &Expr, text: &str) -> String {
    let names = map.children();
    format!(
        "{:?}",
        names
            .chunks(2)
            .map(|pair| pair.iter().map(|expr| expr.keyword(text)).collect::<Vec<_>>())
            .collect::<BTreeSet<_>>()
    )
}

/// A provisioner without the values that an expression could supply.
fn outline(block: &Block, text: &str) -> String {
    let items = block.body.items.iter().map(|item| match item {
        Item::Attribute(it) if matches!(it.name, "when" | "on_failure") => {
            format!("{}={}", it.name, it.value.keyword(text))
        }
        Item::Attribute(it) => it.name.to_string(),
        Item::Block(nested) => outline(nested, text),
    });
    format!("{}{:?}", block.title(), items.collect::<BTreeSet<_>>())
}

fn listed<'a>(addresses: impl IntoIterator<Item = Address<'a>>) -> String {
    addresses.into_iter().map(|address| format!("{address} ")).collect::<BTreeSet<_>>().into_iter().collect()
}

/// A data block waits for the resources that it names itself; with conditions, for all upstream.
fn deferring<'a>(context: &Context<'a>, member: &Member<'a>, has_conditions: bool) -> String {
    let address = member.declaration.address;
    let named: Vec<_> = context.index.graph.dependencies(address).collect();
    let upstream = || {
        context
            .index
            .graph
            .upstream(named.clone(), |_| false)
            .filter(|address| !matches!(address.kind, Kind::Local | Kind::Provider))
    };
    let named_resources = listed(named.iter().copied().filter(|address| address.kind == Kind::Resource));
    match &member.repetition {
        // Its values would come out of the local and into the block, where they defer it.
        Repetition::Keyed(collection)
            if collection.local.is_some() && upstream().any(|address| address.kind == Kind::Resource) =>
        {
            address.to_string()
        }
        _ if has_conditions => format!("{named_resources}, {}", listed(upstream())),
        _ => named_resources,
    }
}

fn inherited<'a>(context: &Context<'a>, address: Address<'a>) -> String {
    let inheritance = context.inheritance();
    let whole = match inheritance.of(address) {
        Inherits::Certainly => "certainly".to_owned(),
        Inherits::Through(ports) => ports.iter().map(|port| format!("{port} ")).collect(),
    };
    // Inside a call, it spreads from the outputs that such a resource reads.
    let readers = (address.kind == Kind::Module).then(|| context.index.references_to(address)).into_iter().flatten();
    let outputs: BTreeSet<_> = readers
        .filter(|reference| reference.owner.is_some_and(|owner| inheritance.may_affect(owner)))
        .map(|reference| reference.output())
        .collect();
    if outputs.is_empty() { whole } else { format!("{whole}{outputs:?}") }
}

/// Each suppression's rules, with the line that they cover.
fn suppressions(member: &Member, row: Row) -> String {
    let (file, position) = (member.declaration.file, member.declaration.position);
    if !(row.has_comments || file.has_comments_before(position) || file.has_comments_before(position + 1)) {
        return String::new();
    }
    let above = file.gap_before(position).touching();
    let outside = above.into_iter().chain(file.gap_before(position + 1).trailing).map(|comment| (comment, false));
    let all = outside.chain(row.file.comments(row.block.span).map(|comment| (comment, true)));
    let rules = all.filter(|(comment, _)| markers::is_suppression(*comment)).map(|(comment, is_inside)| {
        let rules = markers::suppressed_rules(comment);
        match (markers::covers_resource(comment), is_inside) {
            (true, _) => rules,
            (false, true) => format!("{rules} at {}", covered(row.block, row.text(), comment.span)),
            (false, false) => format!("{rules} at "),
        }
    });
    rules.collect::<BTreeSet<_>>().into_iter().collect()
}

fn covered(block: &Block, text: &str, comment: Span) -> String {
    let is_on_line = |end: usize| end <= comment.start && line_breaks(&text[end..comment.start]) == 0;
    let items = block.body.items;
    match items.iter().position(|item| item.span().end > comment.start || is_on_line(item.span().end)) {
        Some(position) if !is_on_line(block.inside.start) => {
            let item = &items[position];
            let earlier = items[..position].iter().filter(|other| other.name() == item.name()).count();
            let inner =
                item.as_block().filter(|block| block.span.contains(comment)).map(|block| covered(block, text, comment));
            format!("{}[{earlier}].{}", item.name(), inner.unwrap_or_default())
        }
        _ => String::new(),
    }
}
