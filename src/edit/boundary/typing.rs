//! The `type` of an input. A type converts, so one is written only if the value has it already, or
//! no reader can tell.

use super::guards::Evaluated;
use super::port::{Port, Shape};
use super::uses::{Demand, Use, probes_a_row};
use super::values::{evaluate, in_each_run};
use crate::edit::Context;
use crate::eval::{Field, Gathering, Op, Type, Value};
use crate::model::providers::{self, Takes};
use crate::model::{Address, Kind};
use crate::syntax::is_identifier;

pub(super) fn of_input<'a>(context: &Context<'a>, indent: &str, port: &Port<'a>) -> Option<String> {
    let own = || evaluate(context, &port.code).kind();
    if context.environment.wants_plain() {
        return constraint(&own());
    }
    let is_declared = port.source.is_some_and(|source| source.kind == Kind::Variable);
    harmless_type(context, port)
        .or_else(|| table_type(context, indent, port))
        .or_else(|| object_type(context, indent, port))
        .or_else(|| in_full(&own(), indent, 1).filter(|_| is_declared))
}

fn harmless_type<'a>(context: &Context<'a>, port: &Port<'a>) -> Option<String> {
    let value = evaluate(context, port.unguarded());
    let kind = value.kind_of_outcomes().unwrap_or_else(|| value.kind());
    let demands = || port.uses.iter().map(|found| &found.demand);
    let converted = demands().find_map(|demand| if let Demand::Converted(to) = demand { Some(to) } else { None });
    // A file of settings often has `"true"` and `"20"`.
    let meant = converted.filter(|&to| {
        (kind == Type::String && port.passed().is_none_or(|source| source.kind == Kind::Local))
            && demands().all(|demand| *demand == Demand::Converted(to.clone()))
            && value.always_converts(to) == Some(true)
    });
    if !port.awaited.is_empty() && value.parts().iter().all(|item| item.kind() == Type::String) {
        return constraint(&Type::list(Type::String));
    } else if constraint(&kind).is_some() || (port.is_wait && port.steps.is_empty()) {
        // The fallback of a `try` may be of another type than what is tried.
        let kind = meant.unwrap_or(&kind);
        return constraint(kind).filter(|_| evaluate(context, &port.code).always_converts(kind) != Some(false));
    }
    let is_attributes = value.repeats_string_attribute();
    let is_keyed = (value.names().is_some() || value.as_call("merge").is_some())
        || (port.shape == Shape::ByKey || *value.op() == Op::Loop(Gathering::Object));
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
    let tags = Type::taken(Takes::Tags);
    let merged = demands().any(|demand| *demand == Demand::MergedTags).then_some(&tags);
    let is_bold = context.environment.is_bold();
    let rendered = (is_bold && demands().any(|demand| *demand == Demand::Rendered)).then_some(&Type::String);
    let is_entry = |found: &Use| {
        (found.owner.kind == Kind::Local || found.item == "for_each") && (found.is_whole || found.is_element)
    };
    let is_handed_on = is_bold && port.uses.iter().any(is_entry) && is_taken_as_text(context, port, &value);
    let handed_on = is_handed_on.then_some(&Type::String);
    let texts = Type::list(Type::String);
    let is_given_list = is_bold && value.convert(&texts).given_list().is_some();
    let counted = (is_given_list && demands().any(|demand| *demand == Demand::CountedText)).then_some(&texts);
    let wanted = converted.or(merged).or(collection.as_ref()).or(counted).or(rendered).or(handed_on)?;
    let are_tags = || {
        let is_opaque = value.convert(&tags).parts() == std::slice::from_ref(&value);
        (value.is_listed() && is_keyed && kind.parts().iter().all(|entry| entry.is_primitive()))
            || (is_opaque && context.evaluator.home().takes_as_tags(&value))
    };
    let is_same = Some(wanted) == collection.as_ref();
    let is_blind = |found: &Use<'a>| match &found.demand {
        Demand::Converted(to) => to == wanted,
        Demand::ElementByAnyKey if is_keyed && !is_bold => false,
        // The conversion changes no element and cannot fail. Whether its kind of collection shows, the prover finds.
        _ if is_bold && is_same => true,
        Demand::CountedText | Demand::Length if is_given_list && *wanted == texts => true,
        // A template may well leave a value unused, whatever its type.
        Demand::Rendered => {
            (is_bold && *wanted == Type::String)
                && (converted.is_some()
                    || value.always_converts(wanted) == Some(true)
                    || has_part(context, found.owner, &|part| *part == value.convert(wanted)))
        }
        Demand::Elements => is_same && value.is_plain(),
        Demand::MergedTags => *wanted == tags && are_tags(),
        Demand::Field(_) => is_same && is_keyed && value.is_listed(),
        Demand::CountedText | Demand::Element | Demand::ElementByAnyKey => {
            is_same && (is_attributes || (value.is_plain() && !is_keyed))
        }
        Demand::Lookup => is_same && is_attributes && has_text_defaults(context, found.owner, &value),
        Demand::Length => is_same,
        Demand::Presence => true,
        Demand::Exact => {
            (is_bold && *wanted == Type::String) && ((is_handed_on && is_entry(found)) || is_policy_resource(found))
        }
    };
    // A variable converts in every plan, also what a conditional or a `try` was there to keep out.
    let is_tried = port.uses.iter().any(|found| found.evaluated == Evaluated::Tried);
    let always_converts = |found: &Use| {
        let may_not_convert = matches!(found.demand, Demand::Exact | Demand::Presence | Demand::Rendered);
        found.evaluated == Evaluated::Always && !may_not_convert
    };
    let fits = || {
        port.uses.iter().any(always_converts)
            || is_same
            || (*wanted == Type::String && !is_tried && is_taken_as_text(context, port, &value))
            || (*wanted == tags && are_tags())
            || value.always_converts(wanted).unwrap_or_else(|| !is_tried && has_one_type(context, port, &value, wanted))
    };
    constraint(wanted)
        .filter(|_| port.uses.iter().all(is_blind) && fits() && !evaluate(context, &port.code).convert(wanted).fails())
}

fn is_policy_resource(found: &Use) -> bool {
    let path = if found.item == "inline_policy" { "inline_policy.policy" } else { found.item };
    found.argument.ends_with("Resource")
        && (found.is_whole || found.is_element)
        && providers::checks_policy_resources(found.owner.type_name, path)
}

/// Whether every plan brings the value, unless it is null, to an argument that takes it as a string. A filter on the way
/// may be there to keep it out.
fn is_taken_as_text<'a>(context: &Context<'a>, port: &Port<'a>, value: &Value) -> bool {
    let blocks = port.served.keys().filter(|block| block.kind == Kind::Resource);
    let instances = blocks.flat_map(|&block| context.evaluator.home().instances(block));
    let is_set = value.equals(&Value::null()).not();
    instances.filter(|instance| instance.condition().is_true() || instance.condition() == is_set).any(|instance| {
        let takes_it = |(name, given): (&str, &Value)| match providers::takes(instance.address().type_name, name) {
            Some(Takes::Text) => given == value,
            Some(Takes::Tags | Takes::Texts) => given.is_listed() && given.parts().contains(value),
            _ => false,
        };
        instance.arguments().fields().any(takes_it)
    })
}

/// Whether a value that has the type where it is read has it in the other plans too.
fn has_one_type(context: &Context, port: &Port, value: &Value, kind: &Type) -> bool {
    let converts = |value: &Value| value.fails() || value.always_converts(kind).unwrap_or(value.is_from_outside());
    let is_whole_variable = port.passed().is_some_and(|source| source.kind == Kind::Variable);
    value.is_from_outside()
        || (!is_whole_variable && in_each_run(context, port.unguarded()).is_some_and(|all| all.iter().all(converts)))
}

/// For a list or a map of objects that are all alike, and that its readers only go over.
fn table_type<'a>(context: &Context<'a>, indent: &str, port: &Port<'a>) -> Option<String> {
    let value = evaluate(context, &port.code);
    let value = value.only_outcome().filter(|_| context.environment.is_bold()).unwrap_or(value);
    let row = value.parts().first().filter(|_| value.is_listed() && !value.is_sensitive())?.kind();
    let is_looped =
        |found: &Use| context.environment.is_bold() || matches!(found.demand, Demand::Elements | Demand::Length);
    // An attribute that is tried may come and go. A type would demand it of every row, or drop it unseen.
    let mut readers = port.served.keys().flat_map(|&reader| context.index.declarations_of(reader));
    let is_table = matches!(row, Type::Object(_))
        && value.parts().iter().all(|other| other.kind() == row)
        && !readers.any(probes_a_row);
    let keyword = match value.kind() {
        Type::Object(_) | Type::Map(_) => "map",
        Type::Set(_) => "set",
        _ => "list",
    };
    let row =
        in_full(&row, indent, 1).filter(|_| is_table && !port.uses.is_empty() && port.uses.iter().all(is_looped))?;
    Some(format!("{keyword}({row})"))
}

/// Whether each of the reader's lookups in the map falls back on a string.
fn has_text_defaults<'a>(context: &Context<'a>, reader: Address<'a>, map: &Value) -> bool {
    let is_other = |lookup: &[Value]| matches!(lookup, [own, .., last] if own == map && last.kind() != Type::String);
    !has_part(context, reader, &|part| part.as_call("lookup").is_some_and(is_other))
}

/// Whether some part of what a block or a local comes to passes the test.
fn has_part<'a>(context: &Context<'a>, reader: Address<'a>, test: &dyn Fn(&Value) -> bool) -> bool {
    let home = context.evaluator.home();
    let instances = if reader.kind.is_repeatable() { home.instances(reader) } else { &[] };
    let mut is_found = false;
    for value in instances.iter().map(|instance| instance.arguments()).chain([home.value(reader)]) {
        value.walk(&mut |part| {
            is_found = is_found || test(part);
            !is_found
        });
    }
    is_found
}

/// For an object that is spelled out, the attributes that are read, with the types that they have.
fn object_type(context: &Context, indent: &str, port: &Port) -> Option<String> {
    let are_required = port.uses.iter().all(|found| found.evaluated != Evaluated::Tried);
    let (names, value) = (port.fields().filter(|_| are_required)?, evaluate(context, &port.code));
    let line = |name: &str| {
        let kind = value.get(name).filter(|_| is_identifier(name) && name != "for")?.kind();
        Some(format!("{indent}{indent}{name} = {}\n", constraint(&kind).unwrap_or("any".to_owned())))
    };
    let lines: String = names.into_iter().map(line).collect::<Option<_>>()?;
    Some(format!("object({{\n{lines}{indent}}})"))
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
