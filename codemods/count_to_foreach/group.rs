//! Finds the blocks that get the same keys: a counted block, those that count it, and those over
//! the same list that index it or that it indexes.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::items::{Form, Reader};
use super::keys::List;
use super::options::CountToForeach;
use super::shape::{Count, Measure, Switch, Written, condition};
use crate::edit::{Code, Context, Finding, Pick};
use crate::eval::{Op, Type, Value};
use crate::model::{Address, Declaration};
use crate::syntax::Step;

pub(super) struct Member<'a> {
    pub block: Declaration<'a>,
    pub count: Count<'a>,
    pub list: Rc<List<'a>>,
    /// The block whose instances it counts.
    pub parent: Option<Address<'a>>,
    /// Its own switches and those of its parents, as one.
    pub condition: Option<String>,
}

pub(super) struct Finder<'f, 'a> {
    options: &'f CountToForeach,
    context: &'f Context<'a>,
    /// By the block whose `count` measures it.
    lists: RefCell<HashMap<Address<'a>, Result<Rc<List<'a>>, Finding>>>,
}

impl<'f, 'a> Finder<'f, 'a> {
    pub fn new(options: &'f CountToForeach, context: &'f Context<'a>) -> Self {
        Finder { options, context, lists: RefCell::default() }
    }

    /// In source order.
    pub fn group(&self, block: &Declaration<'a>) -> Result<Vec<Member<'a>>, Finding> {
        let (context, index) = (self.context, self.context.index);
        let (mut members, mut seen, mut next) = (vec![self.member(block)?], HashSet::from_iter([block.address]), 0);
        let list = members[0].list.clone();
        while let Some(current @ Declaration { address, .. }) = members.get(next).map(|member| member.block) {
            next += 1;
            let references = index.references_from(address).iter().chain(index.references_to(address));
            let references =
                references.filter(|reference| reference.key().is_none() && reference.argument != "depends_on");
            let others = references.flat_map(|reference| reference.owner.into_iter().chain([reference.target]));
            for other in others.filter(|other| other.kind.is_repeatable() && seen.insert(*other)) {
                let is_free = |other: &&Declaration| {
                    other.value("count").is_some() && context.environment.is_chosen(&other.file.name)
                };
                let other =
                    index.declarations_of(other).first().filter(is_free).and_then(|other| self.member(other).ok());
                // Two equal numbers are a coincidence, unless one block indexes the other.
                let is_tied = |other: &Declaration| {
                    list.items.form != Form::Numbers || picks(&current, other) || picks(other, &current)
                };
                let is_same = |other: &Member| other.list.code == list.code && is_tied(&other.block);
                members.extend(other.filter(|other| Rc::ptr_eq(&other.list, &list) || is_same(other)));
            }
        }
        members.sort_by_key(|member| (&member.block.file.name, member.block.position));
        Ok(members)
    }

    fn member(&self, block: &Declaration<'a>) -> Result<Member<'a>, Finding> {
        let context = self.context;
        let first = Count::of(context, block).map(|count| (*block, count));
        let mut seen = HashSet::default();
        let lineage = std::iter::successors(first, |(block, count)| self.parent(block, count));
        let lineage: Vec<_> = lineage.take_while(|(block, _)| seen.insert(block.address)).collect();
        let Some((root, measured)) = lineage.last().filter(|(_, count)| !count.is_toggle()) else {
            let help = match lineage.is_empty() {
                true => "name a block that has `count`",
                false => "a `count` that only switches a block on or off is best left as it is",
            };
            return Err(not_a_list(
                block,
                format!("{} does not count a list, a map or a number of instances", block.address),
                help,
            ));
        };
        context.check_replaceable(block, &[&block.file.name])?;
        for (owner, _) in &lineage {
            if owner.value("count").is_some_and(|count| !owner.file.comments_in(count.span).is_empty()) {
                return Err(not_a_list(
                    owner,
                    "the comments in this `count` would be lost".to_owned(),
                    "move them above it",
                ));
            }
        }
        let list = self
            .lists
            .borrow_mut()
            .entry(root.address)
            .or_insert_with(|| self.list(root, measured).map(Rc::new))
            .clone()?;
        let switches: Vec<_> = lineage.iter().rev().flat_map(|(_, count)| count.switches.iter().cloned()).collect();
        switches.iter().try_for_each(|switch| self.check_switch(block, switch))?;
        let parent = lineage.get(1).map(|(parent, _)| parent.address);
        Ok(Member { block: *block, count: lineage[0].1.clone(), list, parent, condition: condition(&switches) })
    }

    /// The block whose length is counted, or which has the same number and is picked from.
    fn parent(&self, block: &Declaration<'a>, count: &Count<'a>) -> Option<(Declaration<'a>, Count<'a>)> {
        let (context, text) = (self.context, block.file.text());
        let counted = |parent: Declaration<'a>| {
            Some((parent, Count::of(context, &parent).filter(|_| parent.address.kind.is_repeatable())?))
        };
        match count.measure {
            Measure::Length => counted(count.subject.named(context)?),
            Measure::Entries => None,
            Measure::Number => Pick::all_in(block).iter().find_map(|pick| {
                let address =
                    Address::parse(&text[pick.list]).filter(|address| address.to_string() == text[pick.list])?;
                counted(*context.index.declarations_of(address).first()?).filter(|(_, other)| {
                    let has_switches =
                        other.switches.is_empty() || condition(&other.switches) == condition(&count.switches);
                    // A password or a suffix is made for the block, and not the other way round.
                    let is_helper = address.type_name.starts_with("random_") || !address.kind.has_state();
                    other.measure == Measure::Number
                        && other.subject.code() == count.subject.code()
                        && has_switches
                        && !is_helper
                })
            }),
        }
    }

    fn list(&self, root: &Declaration<'a>, count: &Count<'a>) -> Result<List<'a>, Finding> {
        let read = |count: &Count<'a>| {
            let reader =
                Reader { context: self.context, block: root.address, count, attribute: self.options.key.as_deref() };
            let items = reader.read_with(&self.options.states)?;
            if count.subject.expr.any(&|part| part.is_heredoc(count.subject.file.text())) {
                return Err(reader.unknown("it holds a heredoc, which cannot be repeated"));
            }
            Ok(List::new(count.clone(), items))
        };
        let list = read(count)?;
        if list.items.form != Form::Numbers {
            return Ok(list);
        } else if list.items.keys.len() < 2 {
            let message = format!("{} never has more than one instance", root.address);
            return Err(not_a_list(
                root,
                message,
                "a `count` that only switches a block on or off is best left as it is",
            ));
        }
        // `count = 3` beside `local.names[count.index]` stands for the length of that list.
        let mut named =
            self.indexed(root).into_iter().filter(|_| count.subject.expr.is_constant()).filter_map(|subject| {
                read(&Count { measure: Measure::Length, subject, ..count.clone() }).ok().filter(|named| {
                    let is_fixed = named.items.caveat.is_none() || self.has_length(subject, list.items.keys.len());
                    named.items.keys.len() == list.items.keys.len() && named.items.form != Form::Map && is_fixed
                })
            });
        Ok(named.next().unwrap_or(list))
    }

    /// The variables and locals that the block indexes by `count.index`.
    fn indexed(&self, block: &Declaration<'a>) -> Vec<Written<'a>> {
        let lists = Pick::all_in(block).into_iter().filter(|pick| !pick.cycles);
        let names = lists.filter_map(|pick| Written::parse(self.context, block, pick.list));
        names
            .filter(|list| matches!(list.expr.as_path(list.file.text()), Some(("var" | "local", [Step::Attribute(_)]))))
            .collect()
    }

    fn has_length(&self, list: Written<'a>, length: usize) -> bool {
        let runs = self.context.evaluator.possible(list.file, list.expr).cases;
        runs.iter().all(|(_, value)| value.parts().len() == length)
    }

    fn check_switch(&self, block: &Declaration<'a>, switch: &Switch<'a>) -> Result<(), Finding> {
        let (context, Written { file, expr, .. }) = (self.context, switch.written);
        let (always, variables) =
            (context.evaluator.home().evaluate(file, expr), context.variables_behind(switch.written.reads(context)));
        if always.is_sensitive() || variables.iter().any(|&variable| context.index.is_secret(variable)) {
            let message = "this switch is sensitive, which `count` allows and `for_each` does not";
            return Err(
                Finding::at(Code::SENSITIVE_LIST, file, expr.span, message).help("wrap it in `nonsensitive()` first")
            );
        }
        let in_every_run =
            || context.deployments().is_ok_and(|runs| runs.iter().all(|run| is_bit(&run.frame.evaluate(file, expr))));
        if !switch.is_factor || is_bit(&always) || in_every_run() {
            return Ok(());
        }
        let message =
            format!("`{}` may be other than 0 or 1, and then an item has several instances", switch.written.code());
        Err(not_a_list(block, message, "count over a list with one item for each instance, such as a `setproduct`"))
    }
}

fn picks(reader: &Declaration, other: &Declaration) -> bool {
    Pick::all_in(reader).iter().any(|pick| reader.file.text()[pick.list] == other.address.to_string())
}

fn is_bit(value: &Value) -> bool {
    match (value.op(), value.parts()) {
        (Op::Pick, [_, yes, no]) => is_bit(yes) && is_bit(no),
        _ => matches!(value.convert(&Type::Number).as_integer(), Some(0 | 1)),
    }
}

fn not_a_list(block: &Declaration, message: String, help: &str) -> Finding {
    let span = block.block.body.attribute("count").map_or(block.span, |count| count.span);
    Finding::at(Code::NOT_A_LIST, block.file, span, message).help(help)
}
