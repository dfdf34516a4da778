//! Writes the `variable` or `output` block of a port.

use super::port::{Port, Shape};
use super::values::evaluate;
use super::words::{is_among, words};
use super::{Members, describe, typing};
use crate::edit::{Code, Context, Finding};
use crate::model::{Address, Kind};

/// The `variable` blocks, and a note on those that are new and take any value.
pub(super) fn variables<'a>(
    context: &Context<'a>,
    members: &Members<'a>,
    inputs: &[(&str, &Port<'a>)],
) -> (Vec<String>, Option<Finding>) {
    let (first, indent, mut blocks, mut open) = (members.first, members.style(context).indent, Vec::new(), Vec::new());
    for (&(name, port), description) in inputs.iter().zip(describe::inputs(context, inputs)) {
        let copied = port.setting(context.index, "type").map(str::to_owned);
        let kind = copied.or_else(|| typing::of_input(context, indent, port));
        let is_open = kind.is_none() && port.passed().is_none_or(|source| source.kind != Kind::Variable);
        open.extend((is_open && !port.is_wait).then(|| format!("`{name}`")));
        let kind = kind.or_else(|| is_open.then(|| "any".to_owned()));
        blocks.push(variable(context, indent, name, port, kind, description));
    }
    let note = (!open.is_empty()).then(|| {
        let message = format!("the code does not show the type of {}, so it is `any`", open.join(", "));
        Finding::at(Code::ANY_TYPE, first.file, first.span, message).help("write a narrower one where you know it")
    });
    (blocks, note)
}

fn variable<'a>(
    context: &Context<'a>,
    indent: &str,
    name: &str,
    port: &Port<'a>,
    kind: Option<String>,
    description: String,
) -> String {
    let passed = port.passed().filter(|source| source.kind == Kind::Variable);
    let copied = |argument| port.setting(context.index, argument).map(str::to_owned);
    // The call always sets it, but its description should stay true.
    let speaks_of_default = words(&description).iter().any(|word| is_among("default defaults optional", word));
    let is_repeatable = |default: &String| {
        speaks_of_default
            && !default.contains('\n')
            && passed.is_some_and(|source| !context.index.is_secret(source))
            && !is_among("key password secret token", &words(name).pop().unwrap_or_default())
    };
    // A conditional takes on the mark of a `null` in its unused branch, and not that of a failure.
    let may_stand_unused =
        matches!(port.shape, Shape::Optional(_)) && port.readers.iter().any(|reader| reader.kind == Kind::Local);
    let is_marked = || !may_stand_unused && is_sensitive(context, port);
    let default = copied("default").filter(is_repeatable);
    let arguments = [
        ("description", Some(description)),
        ("type", kind),
        ("default", default),
        ("sensitive", copied("sensitive").or_else(|| is_marked().then(|| "true".to_owned()))),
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
