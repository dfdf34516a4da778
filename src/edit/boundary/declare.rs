//! Writes the `variable` or `output` block of a port.

use super::describe;
use super::port::{Port, Shape};
use super::uses::{Demand, Use};
use super::values::evaluate;
use crate::edit::Context;
use crate::eval::{Field, Gathering, Op, Type, Value};
use crate::model::providers::Takes;
use crate::model::{Address, Kind};
use crate::syntax::is_identifier;

pub(super) fn variable<'a>(context: &Context<'a>, indent: &str, name: &str, port: &Port<'a>) -> String {
    let passed = port.passed().filter(|source| source.kind == Kind::Variable);
    let copied = |argument| {
        let (file, value) = context.index.argument(passed?, argument)?;
        Some(file.text()[value.span].to_owned())
    };
    let inferred = || {
        let kind = match context.environment.wants_plain {
            true => constraint(&evaluate(context, &port.code).kind()),
            false => harmless_type(context, port).or_else(|| object_type(context, indent, port)).or_else(|| {
                let is_declared = port.source.is_some_and(|source| source.kind == Kind::Variable);
                in_full(&evaluate(context, &port.code).kind(), indent, 1).filter(|_| is_declared)
            }),
        };
        kind.or_else(|| passed.is_none().then(|| "any".to_owned()))
    };
    let arguments = [
        ("description", copied("description").or_else(|| Some(describe::input(context, name, port)))),
        ("type", copied("type").or_else(inferred)),
        ("sensitive", copied("sensitive").or_else(|| is_sensitive(context, port).then(|| "true".to_owned()))),
        ("ephemeral", is_ephemeral(context, port).then(|| "true".to_owned())),
    ];
    block("variable", name, indent, arguments)
}

pub(super) fn output<'a>(context: &Context<'a>, indent: &str, name: &str, port: &Port<'a>) -> String {
    let is_secret = is_sensitive(context, port) || is_only_shown_as_secret(context, port);
    let arguments = [
        ("description", Some(describe::output(context, port))),
        ("value", Some(port.code.clone())),
        ("sensitive", is_secret.then(|| "true".to_owned())),
        ("ephemeral", is_ephemeral(context, port).then(|| "true".to_owned())),
    ];
    block("output", name, indent, arguments)
}

/// Whether all that is done with it is to give it to sensitive outputs, so that a mark changes nothing.
fn is_only_shown_as_secret<'a>(context: &Context<'a>, port: &Port<'a>) -> bool {
    let shown = port.passed_on_by(context.index).filter(|&output| context.index.has_flag(output, "sensitive"));
    !port.readers.is_empty() && shown.count() == port.readers.len()
}

/// Whether all of it is sensitive already, so that saying so changes nothing.
fn is_sensitive(context: &Context, port: &Port) -> bool {
    !context.environment.wants_plain && evaluate(context, port.unguarded()).is_wholly_sensitive()
}

/// A type converts, so one is written only if the value has it already, or no reader can tell.
fn harmless_type<'a>(context: &Context<'a>, port: &Port<'a>) -> Option<String> {
    let value = evaluate(context, port.unguarded());
    let kind = value.kind_of_outcomes().unwrap_or_else(|| value.kind());
    let demands = || port.uses.iter().map(|found| &found.demand);
    if constraint(&kind).is_some() || (port.is_wait && port.steps.is_empty()) {
        return constraint(&kind);
    }
    let is_attributes = value.repeats_string_attribute();
    let is_keyed = value.names().is_some() || port.shape == Shape::ByKey || *value.op() == Op::Loop(Gathering::Object);
    let element = match kind.parts()[..] {
        _ if is_attributes => Some(Type::String),
        [first, ref rest @ ..]
            if value.is_listed() && first.is_primitive() && rest.iter().all(|next| *next == first) =>
        {
            Some(first.clone())
        }
        _ => None,
    };
    let collection = element.map(if is_keyed { Type::map } else { Type::list });
    let converted = demands().find_map(|demand| if let Demand::Converted(to) = demand { Some(to) } else { None });
    let tags = Type::taken(Takes::Tags);
    let merged = demands().any(|demand| *demand == Demand::MergedTags).then_some(&tags);
    let wanted = converted.or(merged).or(collection.as_ref())?;
    let are_tags = || {
        let is_opaque = value.convert(&tags).parts() == std::slice::from_ref(&value);
        (value.is_listed() && is_keyed && kind.parts().iter().all(|entry| entry.is_primitive()))
            || (is_opaque && context.evaluator.home().takes_as_tags(&value))
    };
    let is_same = Some(wanted) == collection.as_ref();
    let is_blind = |found: &Use<'a>| match &found.demand {
        Demand::Converted(to) => to == wanted,
        Demand::Elements => is_same && value.is_plain(),
        Demand::MergedTags => *wanted == tags && are_tags(),
        Demand::Field(_) => is_same && is_keyed && value.is_listed(),
        Demand::Element => is_same && is_attributes,
        Demand::Lookup => is_same && is_attributes && has_text_defaults(context, found.owner, &value),
        Demand::Length => is_same,
        Demand::Presence => true,
        Demand::Exact => false,
    };
    // A variable converts in every plan, also what a conditional or a `try` was there to keep out.
    let fits = port.is_read_outright
        || is_same
        || (*wanted == Type::String && kind.is_primitive())
        || (*wanted == tags && are_tags());
    constraint(wanted)
        .filter(|_| fits)
        .filter(|_| port.uses.iter().all(is_blind) && !evaluate(context, &port.code).convert(wanted).fails())
}

/// Whether each of the reader's lookups in the map falls back on a string.
fn has_text_defaults<'a>(context: &Context<'a>, reader: Address<'a>, map: &Value) -> bool {
    let home = context.evaluator.home();
    let instances = if reader.kind.is_repeatable() { home.instances(reader) } else { &[] };
    let arguments = instances.iter().map(|instance| instance.arguments());
    let mut are_texts = true;
    for value in arguments.chain([home.value(reader)]) {
        value.walk(&mut |part| {
            let is_other = |lookup: &[Value]| lookup[0] == *map && lookup[lookup.len() - 1].kind() != Type::String;
            are_texts &= !part.as_call("lookup").is_some_and(|lookup| !lookup.is_empty() && is_other(lookup));
            are_texts
        });
    }
    are_texts
}

/// For an object that is spelled out, the attributes that are read, with the types that they have.
fn object_type(context: &Context, indent: &str, port: &Port) -> Option<String> {
    let (names, value) = (port.fields()?, evaluate(context, &port.code));
    let line = |name: &str| {
        let kind = value.get(name).filter(|_| is_identifier(name) && name != "for")?.kind();
        Some(format!("{indent}{indent}{name} = {}\n", constraint(&kind).unwrap_or("any".to_owned())))
    };
    let lines: String = names.into_iter().map(line).collect::<Option<_>>()?;
    Some(format!("object({{\n{lines}{indent}}})"))
}

pub(crate) fn block<const N: usize>(
    keyword: &str,
    name: &str,
    indent: &str,
    arguments: [(&str, Option<String>); N],
) -> String {
    let lines = arguments.into_iter().filter_map(|(name, value)| Some(format!("{indent}{name} = {}\n", value?)));
    match lines.collect::<String>() {
        lines if lines.is_empty() => format!("{keyword} \"{name}\" {{}}"),
        lines => format!("{keyword} \"{name}\" {{\n{lines}}}"),
    }
}

/// As [`constraint`], with objects too. `depth` is that of the line on which it starts.
pub(super) fn in_full(kind: &Type, indent: &str, depth: usize) -> Option<String> {
    let line = |field: &Field| {
        let inner =
            in_full(&field.kind, indent, depth + 1).filter(|_| is_identifier(&field.name) && &*field.name != "for")?;
        Some(format!("{}{} = {inner}\n", indent.repeat(depth + 1), field.name))
    };
    match kind {
        Type::Object(fields) if !fields.is_empty() => {
            let lines: String = fields.iter().map(line).collect::<Option<_>>()?;
            Some(format!("object({{\n{lines}{}}})", indent.repeat(depth)))
        }
        _ => constraint(kind),
    }
}

/// `None` for a tuple or an object, whose exact type would fit no other value.
pub(crate) fn constraint(kind: &Type) -> Option<String> {
    Some(match kind {
        Type::String => "string".to_owned(),
        Type::Number => "number".to_owned(),
        Type::Bool => "bool".to_owned(),
        Type::List(element) => format!("list({})", constraint(element)?),
        Type::Set(element) => format!("set({})", constraint(element)?),
        Type::Map(element) => format!("map({})", constraint(element)?),
        _ => return None,
    })
}

fn is_ephemeral<'a>(context: &Context<'a>, port: &Port<'a>) -> bool {
    let is_source = |address: Address<'a>| match address.kind {
        Kind::Ephemeral => true,
        Kind::Variable => context.index.has_flag(address, "ephemeral"),
        Kind::Module => {
            let callee = context.index.declarations_of(address).first().and_then(|call| context.model.called(call));
            let is_read = |output: Address| {
                port.source != Some(address)
                    || port.steps.is_empty()
                    || port.steps.iter().any(|step| step == output.name)
            };
            callee.is_some_and(|callee| {
                callee
                    .declared(Kind::Output)
                    .any(|output| is_read(output.address) && callee.has_flag(output.address, "ephemeral"))
            })
        }
        _ => false,
    };
    context
        .index
        .graph
        .upstream(port.source.into_iter().chain(port.awaited.clone()), |address| address.kind != Kind::Local)
        .any(is_source)
}
