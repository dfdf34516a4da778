//! What is left of `count` after a change to `for_each`, and a `for_each` that no engine can plan.

use super::{Examiner, Findings};
use crate::edit::{Code, Finding, Pick};
use crate::eval::{Frame, Op, Type, Value};
use crate::model::{Address, Declaration, Key, Way};

impl<'a> Examiner<'_, 'a> {
    pub fn broken_for_each(&self, block: &Declaration<'a>) -> Option<Finding> {
        let (file, address) = (block.file, block.address);
        let for_each = block
            .value("for_each")
            .filter(|_| address.kind.is_repeatable() && self.context.index.declarations_of(address).len() == 1)?;
        let value = self.context.evaluator.home().evaluate(file, for_each);
        if let Some(source) = unknown_key(&value) {
            let message = format!(
                "the keys of {address} come from {source}, which is not known until apply, so a first plan fails"
            );
            let help = "key by something that the code knows, such as a name, and put this in the values";
            return Some(Finding::at(Code::KEYS_UNKNOWN_UNTIL_APPLY, file, for_each.span, message).help(help));
        }
        let is_list = |value: &Value| matches!(value.kind(), Type::List(_) | Type::Tuple(_)) || value.is_looped_tuple();
        let is_open = matches!(value.op(), Op::Symbol(_));
        let list = Some(value).filter(is_list).or_else(|| {
            let given: Vec<_> = self.runs().filter(|_| is_open).map(|frame| frame.evaluate(file, for_each)).collect();
            // An empty default may be a placeholder for a set.
            given.into_iter().find(|value| is_list(value) && !value.parts().is_empty())
        })?;
        let has_objects = matches!(list.kind(), Type::List(item) if matches!(*item, Type::Object(_) | Type::Map(_)))
            || list.as_sequence().is_some_and(|items| items.iter().any(|item| item.names().is_some()));
        let code =
            Some(&file.text()[for_each.span]).filter(|code| code.len() < 60 && !code.contains('\n')).unwrap_or("...");
        let help = match has_objects {
            true => format!("make a map, as in {{ for item in {code} : item.name => item }}"),
            false => format!("write toset({code})"),
        };
        Some(
            Finding::at(
                Code::FOR_EACH_OVER_LIST,
                file,
                for_each.span,
                "`for_each` takes a map or a set of strings, and this is a list",
            )
            .help(help),
        )
    }

    /// `count.index` in a block without `count`, and `each` in one without `for_each`.
    pub fn wrong_iterator(&self, block: &Declaration<'a>) -> Option<Finding> {
        let (text, address, mut found) = (block.file.text(), block.address, None);
        let has = |name| self.context.index.argument(address, name).is_some();
        let (stray, has, help) = match (has("count"), has("for_each")) {
            _ if !address.kind.is_repeatable() => return None,
            (true, false) => ("each", "count", "write `count.index`, or give the block `for_each`"),
            (false, true) => ("count", "for_each", "write `each.key` or `each.value`"),
            _ => return None,
        };
        block.visit(&mut |place| {
            // `iterator = each` and `ignore_changes = [count]` are bare names.
            let is_stray = matches!(place.expr.as_path(text), Some((root, [_, ..])) if root == stray && !place.bound.contains(&root));
            found = found.or(is_stray.then_some(place.expr.span));
            found.is_none()
        });
        Some(
            Finding::at(
                Code::WRONG_ITERATOR,
                block.file,
                found?,
                format!("{address} has `{has}`, so there is no `{stray}` in it"),
            )
            .help(help),
        )
    }

    pub fn positions_of_keyed(&self, block: &Declaration<'a>) -> Findings {
        let (index, text) = (self.context.index, block.file.text());
        let picks = if block.address.kind.is_repeatable() && block.value("count").is_some() {
            Pick::all_in(block)
        } else {
            Vec::new()
        };
        let findings = picks.into_iter().filter(|pick| pick.attributes.is_empty()).filter_map(|pick| {
            let target =
                index.references_from(block.address).iter().find(|reference| reference.span == pick.list)?.target;
            index
                .argument(target, "for_each")
                .filter(|_| target.kind.is_repeatable() && (pick.cycles || self.has_named_keys(target)))?;
            let message = format!("{target} has `for_each`, so its instances go by key and not by `count.index`");
            let help = format!(
                "give this block `for_each = {0}` and read `each.value`, or write values({0})[count.index]",
                &text[pick.list]
            );
            Some(Finding::at(Code::POSITION_OF_KEYED_BLOCK, block.file, pick.span, message).help(help))
        });
        findings.collect()
    }

    /// Whether it is known to have keys, none of which is a number that a position would convert to.
    fn has_named_keys(&self, block: Address<'a>) -> bool {
        let frames = std::iter::once(self.context.evaluator.home()).chain(self.runs());
        let keys = frames.flat_map(|frame| frame.instances(block)).filter_map(|instance| match &instance.key {
            Some(Key::Text(key)) => Some(key.parse::<usize>().is_ok()),
            _ => None,
        });
        keys.reduce(|any, is_number| any || is_number) == Some(false)
    }

    fn runs(&self) -> impl Iterator<Item = &'a Frame<'a>> {
        let scenarios = self.context.evaluator.scenarios(self.context.index);
        Vec::from_iter(scenarios.all.iter().filter(|run| run.way != Way::Test).map(|run| run.frame)).into_iter()
    }
}

/// What a provider makes up at creation, if a key of the collection holds that.
fn unknown_key(collection: &Value) -> Option<String> {
    let keys: Vec<_> = match (collection.op(), collection.parts()) {
        (Op::Sensitive, _) => return None,
        (Op::Convert(Type::Set(_)), [list]) => match list.op() {
            Op::Tuple | Op::List(_) => list.parts().iter().collect(),
            Op::Loop(_) => list.parts().last().into_iter().collect(),
            Op::Gather(_) => list.parts().iter().skip(2).step_by(3).collect(),
            _ => Vec::new(),
        },
        (Op::Loop(_), [_, _, key, _]) => vec![key],
        (Op::Gather(_), parts) => parts.iter().skip(1).step_by(3).collect(),
        _ => Vec::new(),
    };
    keys.into_iter().find_map(made_at_creation)
}

fn made_at_creation(value: &Value) -> Option<String> {
    match (value.op(), value.parts()) {
        (Op::Convert(_) | Op::Join, parts) => parts.iter().find_map(made_at_creation),
        (Op::Index, [object, name]) => match (object.op(), name.as_text()?) {
            (Op::Managed(address, kind), name @ ("id" | "arn")) if !kind.is_empty() => {
                Some(format!("the `{name}` of {address}"))
            }
            _ => None,
        },
        _ => None,
    }
}
