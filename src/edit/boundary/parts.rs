//! Which parts of a local or a variable cross the boundary in the place of all of it.

use foldhash::{HashMap, HashSet};

use super::evaluate;
use super::guards::{Evaluated, Guards};
use super::narrow::{fixed_steps, is_known_beside, is_plain_line, is_plain_value, taking};
use super::port::{Port, Reading};
use super::typing::in_full;
use super::words::singular;
use crate::edit::{Ancestry, Context};
use crate::eval::Type;
use crate::model::{Address, Kind, Reference, Usage};
use crate::syntax::{Expr, Step};

/// More parts than this make a worse interface than what holds them.
const FEW: usize = 3;

/// The references to one local or variable.
struct Named<'n, 'a> {
    context: &'n Context<'a>,
    guards: &'n Guards<'a>,
    source: Address<'a>,
    /// The code of each part that every plan evaluates, so that a port may too.
    sure: HashSet<String>,
    /// The code of each part that stands in a `try` as it is.
    tried: HashSet<String>,
}

/// One reading for each of the references, which have one target. `is_beside` says whether the name
/// at an offset of a reference's file is known where the target is.
pub(super) fn readings<'a>(
    context: &Context<'a>,
    guards: &Guards<'a>,
    reads: &[Reference<'a>],
    is_beside: &dyn Fn(&Reference, usize) -> bool,
) -> Vec<Reading<'a>> {
    let source = reads[0].target;
    let all: Vec<_> = match context.environment.wants_plain() {
        true => reads.iter().collect(),
        false => context.index.references_to(source).collect(),
    };
    let always = all.into_iter().filter(|read| guards.at(read) == Evaluated::Always && read.usage == Usage::Value);
    let sure = always.flat_map(|read| (1..=read.tail.len()).map(|count| taking(read, count).port.code)).collect();
    let tried = reads.iter().filter(|read| guards.at(read) == Evaluated::Tried);
    let tried = tried.map(|read| taking(read, read.tail.len()).port.code).collect();
    let named = Named { context, guards, source, sure, tried };

    let fixed = Vec::from_iter(reads.iter().map(|read| fixed_steps(context, read, &|start| is_beside(read, start))));
    let few = named.with_few_entries(reads, &fixed, is_beside);
    let with_entry = |(read, count)| count + usize::from(few.contains(&taking(read, count).port.code));
    let counts = reads.iter().zip(fixed).map(with_entry).zip(reads).map(|(count, read)| named.safe_steps(read, count));
    let counts: Vec<_> = counts.collect();
    let part = |(read, &count)| named.looked_up(read, count).unwrap_or_else(|| taking(read, count)).port.code;
    let mut needed: HashSet<_> = reads.iter().zip(&counts).map(part).collect();
    if !named.are_better_apart(&needed) {
        needed.insert(source.to_string());
    }
    // What is needed whole serves the readers of its parts too.
    let reading = |(read, count)| {
        let whole = (0..=count).find(|&fewer| needed.contains(&taking(read, fewer).port.code));
        if let Some(entry) = named.looked_up(read, count).filter(|_| whole.is_none()) {
            return entry;
        }
        let count = whole.unwrap_or(count);
        match named.is_safe(read, count) {
            true if count > 0 && read.tail[count - 1].as_index().is_some_and(|key| !key.is_constant()) => {
                as_row(context, taking(read, count))
            }
            true => taking(read, count),
            false => named.with_default(read, count).unwrap_or_else(|| taking(read, count).tried()),
        }
    };
    reads.iter().zip(counts).map(reading).collect()
}

/// `account_ids[var.env]` is an `account_id`, and `accounts[var.env]` has `account_settings`.
fn as_row<'a>(context: &Context<'a>, mut reading: Reading<'a>) -> Reading<'a> {
    let Port { code, source, steps, .. } = &mut reading.port;
    steps.extend(source.filter(|_| steps.is_empty()).map(|local| local.name.to_owned()));
    if let Some(table) = steps.last_mut().filter(|table| table.ends_with('s')) {
        let row = evaluate(context, code);
        let is_plain = holds_names(table) || row.kind_of_outcomes().unwrap_or_else(|| row.kind()).is_primitive();
        *table = singular(table) + if is_plain { "" } else { "_settings" };
    }
    reading
}

fn holds_names(map: &str) -> bool {
    ["arns", "ids", "names"].iter().any(|end| map.ends_with(end))
}

impl<'a> Named<'_, 'a> {
    /// How many of the first `count` steps a port can take.
    fn safe_steps(&self, read: &Reference<'a>, count: usize) -> usize {
        let ends_well = |&fewer: &usize| fewer == count || read.tail[fewer - 1].as_attribute().is_some();
        let is_taken = |&fewer: &usize| {
            self.is_safe(read, fewer) || self.is_setting(read, fewer) || self.with_default(read, fewer).is_some()
        };
        (1..=count).rev().filter(|_| is_plain_value(read)).filter(ends_well).find(is_taken).unwrap_or(0)
    }

    /// Whether the steps cannot fail where they did not before.
    fn is_safe(&self, read: &Reference<'a>, count: usize) -> bool {
        let (text, home, steps) = (read.file.text(), self.context.evaluator.home(), &read.tail[..count]);
        let names: Option<Vec<_>> = steps.iter().map(|step| Some(&text[step.as_attribute()?])).collect();
        // The author of a `try` expects a key to go missing one day.
        let names = names.filter(|_| !(1..=count).any(|steps| self.tried.contains(&taking(read, steps).port.code)));
        let is_in_every_row = || {
            let (Some(Step::Attribute(name)), row) = (steps.last(), taking(read, count.saturating_sub(1)).port.code)
            else {
                return false;
            };
            (self.context.environment.is_bold() && self.guards.at(read) != Evaluated::Tried)
                && (self.sure.contains(&row) || (count == 1 && self.source.kind == Kind::Local))
                && (evaluate(self.context, &row).always_has(&text[*name]))
        };
        self.sure.contains(&taking(read, count).port.code)
            || is_in_every_row()
            || names.is_some_and(|names| home.value(self.source).spells_out(&names))
            || (matches!(steps, [Step::Attribute(_)]) && home.is_whole_object(&home.value(self.source)))
    }

    /// As `local.settings[var.env].size` in a block that not every environment has. Inside `try`,
    /// that makes a better input than the whole table.
    fn is_setting(&self, read: &Reference<'a>, count: usize) -> bool {
        let is_shapeless = || self.context.evaluator.home().value(self.source).kind().is_open();
        (self.source.kind == Kind::Local || is_shapeless())
            && count == read.tail.len()
            && !self.context.environment.wants_plain()
            && self.guards.at(read) != Evaluated::Tried
    }

    /// For `try(local.settings.size, 10)`, all of that.
    fn with_default(&self, read: &Reference<'a>, count: usize) -> Option<Reading<'a>> {
        let call = *Ancestry::of(read).filter(|_| count == read.tail.len())?.outward.get(1)?;
        let (Some([_, default]), code) = (call.as_call("try"), &read.file.text()[call.span]) else { return None };
        (is_plain_line(read, call.span) && default.is_constant() && !self.context.environment.wants_plain())
            .then(|| Reading::of(Port { code: code.to_owned(), ..taking(read, count).port }, call.span))
    }

    /// For `lookup(local.settings[var.env], "size", 10)`, all of that.
    fn looked_up(&self, read: &Reference<'a>, count: usize) -> Option<Reading<'a>> {
        let call = *Ancestry::of(read).filter(|_| count > 0 && count == read.tail.len())?.outward.get(1)?;
        let (Some([map, key, default]), text) = (call.as_call("lookup"), read.file.text()) else { return None };
        let port = taking(read, count).port;
        let steps = [port.steps.clone(), vec![key.as_string(text)?]].concat();
        let is_plain = map.span == read.whole() && is_plain_line(read, call.span) && default.is_constant();
        (is_plain && self.guards.at(read) == Evaluated::Always && !self.context.environment.wants_plain())
            .then(|| Reading::of(Port { code: text[call.span].to_owned(), steps, ..port }, call.span))
    }

    /// The tables of which one row is looked up, and the maps of an unknown type of which only a few
    /// entries are read, each in every plan.
    fn with_few_entries(
        &self,
        reads: &[Reference<'a>],
        fixed: &[usize],
        is_beside: &dyn Fn(&Reference, usize) -> bool,
    ) -> HashSet<String> {
        let mut keys = HashMap::<_, HashSet<_>>::default();
        for (read, &count) in reads.iter().zip(fixed) {
            let (text, key) = (read.file.text(), read.tail.get(count).and_then(Step::as_index));
            let is_named = |key: &Expr| {
                (count > 0 || self.source.kind == Kind::Local)
                    && is_known_beside(text, key, &|start| is_beside(read, start))
            };
            let key =
                key.filter(|key| (key.as_string(text).is_some() || is_named(key)) && self.is_safe(read, count + 1));
            let key = key.map(|key| &text[key.span]);
            keys.entry(taking(read, count).port.code).or_default().insert(key);
        }
        let is_open = |map: &String| evaluate(self.context, map).kind().is_open();
        // Two computed keys would want one name.
        let computed = |keys: &HashSet<Option<&str>>| keys.iter().flatten().filter(|key| !key.starts_with('"')).count();
        keys.retain(|map, keys| {
            (keys.len() <= FEW && !keys.contains(&None) && computed(keys) <= 1)
                && (computed(keys) == keys.len() || is_open(map))
        });
        keys.into_keys().collect()
    }

    fn are_better_apart(&self, parts: &HashSet<String>) -> bool {
        let whole = self.context.evaluator.home().value(self.source).kind();
        if self.source.kind == Kind::Local {
            // `queue_names` with many entries is a map.
            let is_map = matches!(whole, Type::Object(_)) && whole.parts().iter().all(|entry| **entry == Type::String);
            return parts.len() <= FEW || !is_map || !holds_names(self.source.name);
        }
        // A variable that is passed on has its author's type and description.
        let is_typed = |part: &String| in_full(&evaluate(self.context, part).kind(), "", 0).is_some();
        let is_all = matches!(&whole, Type::Object(fields) if parts.len() >= fields.len())
            || (matches!(whole, Type::Map(_)) && !whole.has_any());
        let is_vague = whole.is_open() || (whole.has_any() && !whole.has_object());
        !self.context.environment.wants_plain()
            && parts.len() <= if is_vague { 2 * FEW } else { FEW }
            && !is_all
            && (is_vague || parts.iter().all(is_typed))
    }
}
