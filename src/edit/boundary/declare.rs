//! Writes the `variable` or `output` block of a port.

use super::port::Port;
use super::values::evaluate;
use super::words::{is_among, words};
use super::{describe, typing};
use crate::edit::Context;
use crate::model::{Address, Kind};

pub(super) fn variable<'a>(
    context: &Context<'a>,
    indent: &str,
    name: &str,
    port: &Port<'a>,
    description: String,
) -> String {
    let passed = port.passed().filter(|source| source.kind == Kind::Variable);
    let copied = |argument| port.setting(context.index, argument).map(str::to_owned);
    let open = || passed.is_none().then(|| "any".to_owned());
    // The call always sets it, but its description should stay true.
    let speaks_of_default = words(&description).iter().any(|word| is_among("default defaults optional", word));
    let is_repeatable = |default: &String| {
        speaks_of_default
            && !default.contains('\n')
            && passed.is_some_and(|source| !context.index.is_secret(source))
            && !is_among("key password secret token", &words(name).pop().unwrap_or_default())
    };
    let default = copied("default").filter(is_repeatable);
    let arguments = [
        ("description", Some(description)),
        ("type", copied("type").or_else(|| typing::of_input(context, indent, port).or_else(open))),
        ("default", default),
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
    !context.environment.wants_plain() && evaluate(context, port.unguarded()).is_wholly_sensitive()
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
