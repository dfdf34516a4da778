//! The narrowest value that can cross a module's boundary for a reference.

use foldhash::{HashMap, HashSet};

use super::entries::{decoded, entry, keyed_attribute, only_entries, read_by_many_keys, with_many_entries};
use super::guards::{Evaluated, Guards};
use super::loops::{by_one_attribute, collected, counted, of_values};
use super::optional::{always_exists, deep_in_optional, if_it_exists, optional, takes_only_instance, under_one_switch};
use super::parts;
use super::port::{Port, Reading, Shape};
use super::values::{evaluate, is_optional, is_repeated};
use crate::edit::{Context, Form};
use crate::model::{Address, Key, Kind, Reference, Usage, providers};
use crate::syntax::{Expr, Step, is_identifier};
use crate::text::{Edit, Span};

/// The references that need a port. One in a key that another's port has looked up needs none.
/// `kind` says whether the ports are variables or outputs.
pub(super) fn readings<'a>(
    context: &Context<'a>,
    guards: &Guards<'a>,
    references: &[Reference<'a>],
    kind: Kind,
) -> Vec<(Reference<'a>, Reading<'a>)> {
    let is_named = |read: &Reference| matches!(read.target.kind, Kind::Variable | Kind::Local);
    let (mut named, blocks): (Vec<_>, Vec<_>) = references.iter().copied().partition(is_named);
    let beside: HashSet<_> = named.iter().map(|read| (read.file.name.clone(), read.span.start)).collect();
    let is_beside = |read: &Reference, start| beside.contains(&(read.file.name.clone(), start));
    let mut all = Vec::from_iter(blocks.iter().copied().zip(of_blocks(context, guards, &blocks, kind, &is_beside)));
    all.extend(named.extract_if(.., |read| read.usage == Usage::Dependency).map(|read| (read, wait(context, &read))));
    named.sort_by_key(|read| read.target);
    for reads in named.chunk_by(|left, right| left.target == right.target) {
        all.extend(reads.iter().copied().zip(parts::readings(context, guards, reads, &is_beside)));
    }
    all.sort_by_key(|(read, _)| (&read.file.name, read.span));
    all.dedup_by(|(inner, _), (outer, reading)| {
        inner.file.name == outer.file.name && reading.replaced.contains(inner.span)
    });
    all
}

/// One reading for each reference to a resource, a data source or a call.
fn of_blocks<'a>(
    context: &Context<'a>,
    guards: &Guards<'a>,
    references: &[Reference<'a>],
    kind: Kind,
    is_beside: &dyn Fn(&Reference, usize) -> bool,
) -> Vec<Reading<'a>> {
    let fixed = |read: &Reference<'a>| fixed_steps(context, read, &|start| is_beside(read, start));
    let targets = HashSet::from_iter(references.iter().map(|read| read.target));
    let everywhere = targets.into_iter().flat_map(|target| context.index.references_to(target));
    let always: Vec<_> =
        everywhere.filter(|read| guards.at(read) == Evaluated::Always && read.usage == Usage::Value).collect();
    // What `try` gives cannot fail, and an output gives it no type.
    let form = if kind == Kind::Output { context.environment.forms.outputs } else { context.environment.forms.whole };
    let (is_bold, is_plain) = (form == Form::Bold, form == Form::Plain);
    let is_harmless = |read: &Reference| (kind == Kind::Output || is_bold) && guards.at(read) == Evaluated::Tried;
    let unconditional = references.iter().filter(|read| !guards.is_conditional(read) || is_harmless(read));
    let sure = always
        .iter()
        .map(|read| taking(read, fixed(read)))
        .chain(unconditional.filter_map(|read| optional(context, read)));
    let sure: HashSet<_> = sure.map(|reading| reading.port.code).collect();
    let outright = |read: &Reference<'a>| {
        let has_attribute = fixed(read) > usize::from(is_repeated(context, read.target));
        (has_attribute && is_plain_value(read))
            .then(|| taking(read, fixed(read)))
            .filter(|reading| sure.contains(&reading.port.code))
    };
    // In place of a failure `one` gives a null. A variable gives that a type, which may show in a
    // conditional unless a schema converts the result.
    let may_be_null = |read: &Reference<'a>| {
        let has_schema = |owner: Address| {
            matches!(owner.kind, Kind::Resource | Kind::Data) && providers::has_fixed_types(owner.type_name)
        };
        is_bold
            || (!is_plain
                && (kind == Kind::Output || read.owner.is_some_and(has_schema) || guards.is_in_every_instance(read)))
    };
    let always_decoded: HashSet<_> =
        always.iter().filter_map(|read| Some(decoded(read, outright(read)?)?.port.code)).collect();
    let maps = with_many_entries(references);
    let by_key = read_by_many_keys(references);
    let entries = if is_plain { HashSet::default() } else { only_entries(context, guards, references, &fixed) };
    let reading = |read: &Reference<'a>| {
        let (is_repeated, evaluated) = (is_repeated(context, read.target), guards.at(read));
        let whole = || Reading::of(Port::whole(read.target, is_repeated), read.span);
        let has_attribute = read.tail.get(usize::from(is_repeated)).is_some_and(|step| step.as_attribute().is_some());
        let is_table = keyed_attribute(read).is_some_and(|attribute| by_key.contains(&attribute));
        let table = is_table.then(|| outright(read).and(across_instances(context, read, evaluated, form))).flatten();
        let map = (read.tail.len() > 1).then(|| taking(read, 1)).filter(|map| maps.contains(&map.port.code));
        match table
            .or(map)
            .or_else(|| decoded(read, outright(read)?).filter(|entry| always_decoded.contains(&entry.port.code)))
            .or_else(|| entries.contains(&taking(read, fixed(read)).port.code).then(|| entry(read, fixed(read))))
            .or_else(|| optional(context, read).filter(|reading| sure.contains(&reading.port.code)))
            .or_else(|| outright(read))
            .or_else(|| under_one_switch(context, read).filter(|_| guards.is_in_every_instance(read)))
        {
            _ if read.usage == Usage::Dependency => wait(context, read),
            Some(reading) => reading,
            None if is_repeated && read.tail.is_empty() => counted(context, read)
                .or_else(|| {
                    collected(read)
                        .or_else(|| of_values(read))
                        .or_else(|| by_one_attribute(context, guards, read).filter(|_| !is_plain))
                        .filter(|_| evaluated != Evaluated::Tried)
                })
                .unwrap_or_else(whole),
            None if !read.file.comments_in(read.whole()).is_empty() => whole(),
            None if has_attribute && !is_repeated => nested(context, read, fixed(read))
                .filter(|_| evaluated != Evaluated::Tried && !is_plain)
                .unwrap_or_else(|| taking(read, 1)),
            None if has_attribute && always_exists(context, read) => taking(read, 2),
            None if evaluated != Evaluated::Tried && may_be_null(read) && takes_only_instance(context, read) => {
                if_it_exists(read, 2)
            }
            None => (evaluated != Evaluated::Tried && may_be_null(read))
                .then(|| deep_in_optional(context, read, fixed(read)))
                .flatten()
                .or_else(|| across_instances(context, read, evaluated, form))
                .unwrap_or_else(whole),
        }
    };
    // Two spellings of an optional block's attribute make one port.
    let respelled = |mut reading: Reading<'a>| {
        let tried = format!("try({}, null)", reading.port.unguarded());
        if reading.port.code.starts_with("one(") && sure.contains(&tried) {
            reading.port.code = tried;
        }
        reading
    };
    let mut all: Vec<_> = references.iter().map(|read| respelled(reading(read))).collect();
    // An instance needs no port beside one that holds the attribute of them all.
    let tables = HashSet::from_iter(all.iter().filter(|it| it.port.is_plural()).map(|it| it.port.code.clone()));
    for (read, reading) in references.iter().zip(&mut all).filter(|(_, it)| it.port.shape == Shape::Single) {
        let entry = across_instances(context, read, guards.at(read), form).filter(|_| is_plain_value(read));
        if let Some(entry) = entry.filter(|entry| tables.contains(&entry.port.code)) {
            *reading = entry;
        }
    }
    // Nor do its keys, beside a map with an attribute of each instance.
    let maps =
        all.iter().filter(|it| it.port.shape == Shape::ByKey && is_bold).map(|it| (it.port.source, it.port.clone()));
    let maps: HashMap<_, _> = maps.collect();
    for (read, reading) in references.iter().zip(&mut all).filter(|(_, it)| it.port.code.starts_with("keys(")) {
        if let Some(map) = maps.get(&reading.port.source) {
            *reading = Reading::of(map.clone(), read.span);
        }
    }
    all
}

/// How many of the steps the side that has the target can take by itself. `is_beside` says whether
/// the name at an offset belongs to that side too. A trailing key picks from the port.
pub(super) fn fixed_steps<'a>(context: &Context<'a>, read: &Reference<'a>, is_beside: &dyn Fn(usize) -> bool) -> usize {
    let text = read.file.text();
    let is_named = |key: &Expr| is_known_beside(text, key, is_beside);
    let is_fixed = |step: &&Step| {
        step.as_attribute().is_some() || Key::of_step(step, text).is_some() || step.as_index().is_some_and(is_named)
    };
    let fixed = &read.tail[..read.tail.iter().take_while(is_fixed).count()];
    let starts_well = matches!(read.target.kind, Kind::Local | Kind::Variable)
        || is_repeated(context, read.target)
        || fixed.first().is_some_and(|step| step.as_attribute().is_some());
    fixed.iter().rposition(|step| step.as_attribute().is_some()).filter(|_| starts_well).map_or(0, |last| last + 1)
}

/// Whether a key is a name that means the same on the other side.
pub(super) fn is_known_beside(text: &str, key: &Expr, is_beside: &dyn Fn(usize) -> bool) -> bool {
    let is_plain = key.as_path(text).is_some_and(|(_, steps)| steps.iter().all(|step| step.as_attribute().is_some()));
    is_plain && (is_beside(key.span.start) || key.is_path(text, "terraform", "workspace"))
}

/// The reference up to and with its first steps.
pub(super) fn taking<'a>(read: &Reference<'a>, count: usize) -> Reading<'a> {
    let (text, mut port, mut end) = (read.file.text(), Port::whole(read.target, false), read.span.end);
    for step in &read.tail[..count] {
        end = step.span().end;
        match (step.as_attribute(), Key::of_step(step, text)) {
            (Some(name), _) => {
                port.code.extend([".", &text[name]]);
                port.steps.push(text[name].to_owned());
            }
            (None, Some(key)) => {
                port.code += &key.to_string();
                port.steps.extend(match key {
                    Key::Text(key) => Some(key),
                    Key::Number(number) => (number > 0).then(|| number.to_string()),
                    Key::Any => None,
                });
            }
            (None, None) => port.code += &text[step.span()],
        }
    }
    Reading::of(port, Span::new(read.span.start, end))
}

/// For `module.a.queue.arn`, that value. Its steps may fail wherever nothing reads it.
fn nested<'a>(context: &Context<'a>, read: &Reference<'a>, count: usize) -> Option<Reading<'a>> {
    // A block that a local module gives whole has its attributes in every plan.
    let is_of_block = || count == 2 && evaluate(context, &taking(read, 1).port.code).is_block();
    let reading = (count > 1).then(|| taking(read, count))?;
    Some(if is_of_block() { reading } else { reading.tried() })
}

/// Whether a port can take its place, steps and all, and no comment is lost.
pub(super) fn is_plain_value(read: &Reference) -> bool {
    read.usage == Usage::Value && read.file.comments_in(read.whole()).is_empty()
}

/// Whether the code around a reference can become a port's value as it stands.
pub(super) fn is_plain_line(read: &Reference, code: Span) -> bool {
    read.file.is_native() && !read.file.text()[code].contains('\n') && read.file.comments_in(code).is_empty()
}

/// `depends_on` waits for a whole block, whichever instance it names, or for one output of a call.
/// Any attribute of a resource brings that wait along.
fn wait<'a>(context: &Context<'a>, read: &Reference<'a>) -> Reading<'a> {
    let (source, is_repeated) = (read.target, is_repeated(context, read.target));
    let port = match source.kind {
        Kind::Module if !is_repeated && read.output().is_some() => taking(read, 1).port,
        Kind::Resource if providers::has_id(source.type_name) && is_optional(context, source) => {
            let each = of_each(context, source, "id");
            let only = format!("one({})", each.code);
            Port { code: format!("{source}[0].id"), ..each }.guarded(only)
        }
        Kind::Resource if providers::has_id(source.type_name) && is_repeated => of_each(context, source, "id"),
        Kind::Resource if providers::has_id(source.type_name) => {
            Port { code: format!("{source}.id"), steps: vec!["id".to_owned()], ..Port::whole(source, false) }
        }
        _ => Port::whole(source, is_repeated),
    };
    let inside_quotes = read.quoted.map(|string| Span::new(string.start + 1, string.end - 1));
    Reading::of(Port { is_wait: true, ..port }, inside_quotes.unwrap_or(read.whole()))
}

/// An attribute of every instance.
pub(super) fn of_each<'a>(context: &Context<'a>, source: Address<'a>, attribute: &str) -> Port<'a> {
    let noun = source.type_name.rsplit_once('_').map(|(_, noun)| noun);
    let item =
        noun.filter(|noun| is_identifier(noun) && !["data", "key", "resource"].contains(noun)).unwrap_or("instance");
    let (code, shape) = match context.index.setting(source, "for_each") {
        Some(_) => (format!("{{ for key, {item} in {source} : key => {item}.{attribute} }}"), Shape::ByKey),
        None => (format!("{source}[*].{attribute}"), Shape::Several),
    };
    Port { code, shape, steps: vec![attribute.to_owned()], ..Port::whole(source, true) }
}

/// For `T.a[KEY].id` or `T.a[*].id`, that attribute of every instance.
fn across_instances<'a>(
    context: &Context<'a>,
    read: &Reference<'a>,
    evaluated: Evaluated,
    form: Form,
) -> Option<Reading<'a>> {
    let ([key, Step::Attribute(name), rest @ ..], source) = (read.tail, read.target) else { return None };
    let attribute = &read.file.text()[*name];
    let is_keyed = context.index.setting(source, "for_each").is_some();
    let is_computed = !key.is_splat() && read.key().is_none();
    // Only the provider knows whether the attribute exists, and `try` may be what finds out.
    let is_checked = |other: &Reference| {
        let fixed = other.tail.get(usize::from(other.key().is_some()));
        fixed.and_then(Step::as_attribute).is_some_and(|name| &other.file.text()[name] == attribute)
    };
    let may_lack =
        || attribute != "id" && (form == Form::Plain || !context.index.references_to(source).any(is_checked));
    if (evaluated == Evaluated::Tried && (is_computed || (key.is_splat() && may_lack())))
        || (key.is_splat() && is_keyed)
        || !(key.is_splat() || is_repeated(context, source))
    {
        return None;
    }
    if !is_repeated(context, source) && rest.is_empty() && form != Form::Plain {
        // A splat only makes a list of a block that has one instance.
        let (code, steps) = (format!("{source}.{attribute}"), vec![attribute.to_owned()]);
        let port = Port { code, steps, ..Port::whole(source, false) };
        return Some(Reading { around: ["[", "]"], ..Reading::of(port, read.whole()) });
    }
    let port = of_each(context, source, attribute);
    // After `.*` a bracket picks from the list; after `[*]` it indexes each element.
    let is_legacy = matches!(key, Step::Other(".*", _));
    let ends_splat = key.is_splat() && rest.first().is_none_or(|next| is_legacy && next.as_index().is_some());
    Some(match ends_splat {
        true => Reading::of(port, Span::new(read.span.start, name.end)),
        false => {
            let further = vec![Edit::new(Span::new(key.span().end, name.end), "")];
            Reading { further, ..Reading::of(port, read.span) }
        }
    })
}
