//! Writes the `variable` or `output` block of a port.

use super::names::description;
use super::port::{Port, ReadAs};
use crate::edit::Context;
use crate::eval::{Type, Value};
use crate::model::{Address, Kind};
use crate::syntax::{File, quote};

/// A type converts, so one is written only if the value has it already, or all its readers convert it so.
pub(super) fn variable<'a>(context: &Context<'a>, indent: &str, name: &str, port: &Port<'a>) -> String {
    let passed = port.source.filter(|source| source.kind == Kind::Variable);
    let copied = |argument| {
        let (file, value) = context.index.argument(passed?, argument)?;
        Some(file.text()[value.span].to_owned())
    };
    // An optional block's attribute has the type that it has when the block exists.
    let code = port.code.strip_prefix("one(").map_or(port.code.clone(), |all| format!("({all}[0]"));
    let inferred = || match (evaluate(context, &code).kind(), port.read_as) {
        (kind, _) if constraint(&kind).is_some() && !port.is_wait => constraint(&kind),
        (_, Some(ReadAs::Text)) => constraint(&Type::String),
        (Type::Object(tags), Some(ReadAs::Tags)) if tags.iter().all(|tag| tag.kind == Type::String) => {
            constraint(&Type::map(Type::String))
        }
        _ => passed.is_none().then(|| "any".to_owned()),
    };
    let arguments = [
        ("description", copied("description").or_else(|| described(context, port))),
        ("type", copied("type").or_else(inferred)),
        ("sensitive", copied("sensitive")),
        ("ephemeral", is_ephemeral(context, port).then(|| "true".to_owned())),
    ];
    block("variable", name, indent, arguments)
}

pub(super) fn output<'a>(context: &Context<'a>, indent: &str, name: &str, port: &Port<'a>) -> String {
    let arguments = [
        ("description", described(context, port)),
        ("value", Some(port.code.clone())),
        ("ephemeral", is_ephemeral(context, port).then(|| "true".to_owned())),
    ];
    block("output", name, indent, arguments)
}

/// The output of a call is described as its own module does it.
fn described<'a>(context: &Context<'a>, port: &Port<'a>) -> Option<String> {
    let call = port
        .source
        .filter(|source| source.kind == Kind::Module && port.steps.len() == 1 && !port.is_plural && !port.is_wait);
    let own = || {
        let callee = context.model.called(context.index.declarations_of(call?).first()?)?;
        let output = callee.declared(Kind::Output).find(|output| output.address.name == port.steps[0])?;
        output.value("description")?.as_string(output.file.text())
    };
    own().or_else(|| description(port)).map(|text| quote(&text))
}

/// Code that stands in no block of the home module, for any inputs.
pub(crate) fn evaluate(context: &Context, code: &str) -> Value {
    let file = File::of_expression(code).map(|file| context.model.keep(file));
    let value = file.and_then(|file| Some(context.evaluator.home().evaluate(file, file.expression()?)));
    value.unwrap_or_else(|| Value::symbol(code))
}

fn block<const N: usize>(keyword: &str, name: &str, indent: &str, arguments: [(&str, Option<String>); N]) -> String {
    let lines = arguments.into_iter().filter_map(|(name, value)| Some(format!("{indent}{name} = {}\n", value?)));
    match lines.collect::<String>() {
        lines if lines.is_empty() => format!("{keyword} \"{name}\" {{}}"),
        lines => format!("{keyword} \"{name}\" {{\n{lines}}}"),
    }
}

/// `None` for a tuple or an object, whose exact type would fit no other value.
fn constraint(kind: &Type) -> Option<String> {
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
    context.index.graph.upstream(port.source, |address| address.kind != Kind::Local).into_iter().any(is_source)
}
