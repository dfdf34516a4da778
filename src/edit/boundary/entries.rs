//! Which entries of a collection cross a boundary in the place of all of it.

use foldhash::{HashMap, HashSet};

use super::guards::{Evaluated, Guards};
use super::narrow::{is_plain_line, is_plain_value, taking};
use super::port::{Port, Reading};
use super::values::evaluate;
use super::words::{is_plumbing, singular};
use crate::edit::{Ancestry, Context};
use crate::model::{Address, Key, Kind, Reference};
use crate::syntax::{ExprKind, Step};

const MANY: usize = 3;

/// The outputs of an unknown type of which one entry is read, in every plan, and nothing else.
pub(super) fn only_entries<'a>(
    context: &Context<'a>,
    guards: &Guards<'a>,
    references: &[Reference<'a>],
    fixed: &dyn Fn(&Reference<'a>) -> usize,
) -> HashSet<String> {
    let mut keys = HashMap::<_, HashSet<_>>::default();
    for read in references
        .iter()
        .filter(|read| read.target.kind == Kind::Module || read.target.type_name == "terraform_remote_state")
    {
        let is_sure = guards.at(read) == Evaluated::Always && is_plain_value(read) && fixed(read) > 0;
        let key = read.tail.get(fixed(read)).and_then(|step| Key::of_step(step, read.file.text()));
        keys.entry(taking(read, fixed(read)).port.code).or_default().insert(key.filter(|_| is_sure));
    }
    let is_open = |output: &String| evaluate(context, output).kind().is_open();
    keys.retain(|output, keys| keys.len() == 1 && !keys.contains(&None) && is_open(output));
    keys.into_keys().collect()
}

/// The maps of data sources of which so many entries are read that each would make a poor port.
pub(super) fn with_many_entries<'a>(references: &[Reference<'a>]) -> HashSet<String> {
    let mut entries = HashMap::<_, HashSet<_>>::default();
    for read in references.iter().filter(|read| read.target.kind == Kind::Data) {
        if let [Step::Attribute(map), Step::Attribute(key)] = read.tail
            && !is_plumbing(&read.file.text()[*map])
        {
            entries.entry(taking(read, 1).port.code).or_default().insert(&read.file.text()[*key]);
        }
    }
    entries.into_iter().filter(|(_, keys)| keys.len() > MANY).map(|(map, _)| map).collect()
}

/// For `module.a.queue_arns["jobs"]`, that value, which is the `jobs` `queue_arn`.
pub(super) fn entry<'a>(read: &Reference<'a>, count: usize) -> Reading<'a> {
    let (mut reading, at) = (taking(read, count + 1), taking(read, count).port.steps.len() - 1);
    let steps = &mut reading.port.steps;
    steps[at] = singular(&steps[at]);
    if steps[steps.len() - 1].starts_with(char::is_alphabetic) {
        steps[at..].reverse();
    }
    reading
}

/// For `jsondecode(T.a.secret_string)["user"]`, that entry.
pub(super) fn decoded<'a>(read: &Reference<'a>, whole: Reading<'a>) -> Option<Reading<'a>> {
    let (text, outward) = (read.file.text(), Ancestry::of(read)?.outward);
    let (call, path) = (outward.get(1)?, outward.get(2)?);
    let ExprKind::Traversal(base, steps) = path.kind else { return None };
    let [step] = steps else { return None };
    let key = step.as_attribute().map(|name| text[name].to_owned()).or_else(|| step.as_index()?.as_string(text))?;
    let is_plain = is_plain_line(read, path.span);
    let steps = [whole.port.steps, vec![key]].concat();
    (is_plain && base.span == call.span && call.as_call("jsondecode").is_some() && whole.replaced == read.whole())
        .then(|| Reading::of(Port { code: text[path.span].to_owned(), steps, ..whole.port }, path.span))
}

/// The block and the attribute, for `T.a["key"].id` or `T.a[1].id`.
pub(super) fn keyed_attribute<'a>(read: &Reference<'a>) -> Option<(Address<'a>, &'a str)> {
    let ([_, Step::Attribute(name)], Some(Key::Text(_) | Key::Number(_))) = (read.tail, read.key()) else {
        return None;
    };
    read.target.kind.is_repeatable().then(|| (read.target, &read.file.text()[*name]))
}

/// The attributes that are read of so many instances that one map serves better than a port for each.
pub(super) fn read_by_many_keys<'a>(references: &[Reference<'a>]) -> HashSet<(Address<'a>, &'a str)> {
    let mut keys = HashMap::<_, HashSet<_>>::default();
    for (attribute, read) in references.iter().filter_map(|read| Some((keyed_attribute(read)?, read))) {
        keys.entry(attribute).or_default().insert(read.key());
    }
    // A number makes no name, so two are enough.
    keys.retain(|_, keys| keys.len() >= if keys.contains(&Some(Key::Number(0))) { 2 } else { MANY });
    keys.into_keys().collect()
}
