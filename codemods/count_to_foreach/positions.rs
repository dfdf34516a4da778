//! Decides what a `count.index` that is used as a number becomes. A number that is looked up in the
//! list shifts when an earlier item leaves, so each key keeps its own in a table where it can.

use std::cell::{Cell, OnceCell};

use super::keys::List;
use super::shape::Written;
use crate::edit::{Code, Context, Finding, Pick, Table};
use crate::eval::{Scenario, Value};
use crate::model::{Declaration, Kind, Way};
use crate::syntax::{File, FileName};
use crate::text::{Edit, Span};

pub(super) struct Positions<'p, 'a> {
    context: &'p Context<'a>,
    list: &'p List<'a>,
    first: &'p Declaration<'a>,
    table: OnceCell<Table>,
    /// The first place that still goes by position, and what to do about it.
    shifting: Cell<Option<(&'a File, Span, &'static str)>>,
}

impl<'p, 'a> Positions<'p, 'a> {
    pub fn new(context: &'p Context<'a>, list: &'p List<'a>, first: &'p Declaration<'a>) -> Self {
        Positions { context, list, first, table: OnceCell::new(), shifting: Cell::new(None) }
    }

    /// The lookup in the table, or `None` if the number has to follow the list.
    pub fn pinned(&self, block: &Declaration<'a>, place: Span, pick: Option<&Pick>) -> Option<String> {
        let help = match pick {
            Some(pick) if self.is_made_from_list(block, pick) => return None,
            Some(pick) if self.is_parallel(block, pick) => {
                "add and remove items in both lists together, or join them into one map"
            }
            _ if self.has_other_items() => "give each item its own number, and read that instead",
            _ => {
                let table = self.table.get_or_init(|| {
                    let entries =
                        self.list.items.keys.iter().enumerate().map(|(at, key)| (key.clone(), at.to_string()));
                    Table::new(self.context, self.first.address, "index", entries.collect())
                });
                return Some(format!("{}[each.key]", table.address()));
            }
        };
        self.shifting.set(self.shifting.get().or(Some((block.file, place, help))));
        None
    }

    /// Then it shifts along with the list.
    fn is_made_from_list(&self, block: &Declaration<'a>, pick: &Pick) -> bool {
        let context = self.context;
        let mut upstream = context.index.graph.upstream(context.read_within(block.address, pick.list), |_| false);
        let sources = self.list.count.subject.reads(context);
        upstream.any(|address| sources.contains(&address))
    }

    /// Whether it indexes a variable or local that has an item for each of the list's.
    fn is_parallel(&self, block: &Declaration<'a>, pick: &Pick) -> bool {
        let context = self.context;
        let is_setting =
            context.read_within(block.address, pick.list).all(|read| matches!(read.kind, Kind::Variable | Kind::Local));
        let Some(other) = Written::parse(context, block, pick.list).filter(|_| is_setting && !pick.cycles) else {
            return false;
        };
        let lengths = context
            .evaluator
            .possible(other.file, other.expr)
            .cases
            .into_iter()
            .filter_map(|(_, list)| Some(list.as_sequence()?.len()));
        lengths.max() == Some(self.list.items.keys.len())
    }

    /// Whether the items are for callers or tests to choose, whom a table would tie to today's.
    fn has_other_items(&self) -> bool {
        let subject = self.list.count.subject;
        let is_open = |(run, list): &(Scenario, Value)| match run.way {
            Way::Alone | Way::Shell | Way::VariablesFile => false,
            Way::Test => !self.is_deployed(list),
            _ => true,
        };
        self.list.items.caveat.is_some() && {
            let possible = self.context.evaluator.possible(subject.file, subject.expr);
            possible.gap.is_some() || possible.cases.iter().any(is_open)
        }
    }

    fn is_deployed(&self, list: &Value) -> bool {
        let subject = self.list.count.subject;
        self.context
            .deployments()
            .is_ok_and(|runs| runs.iter().any(|run| run.frame.evaluate(subject.file, subject.expr) == *list))
    }

    /// The table if anything reads it, and what the user should know.
    pub fn finish(&self) -> (Option<(FileName, Edit)>, Vec<Finding>) {
        let (first, name) = (self.first, &self.list.name);
        let pinned = self.table.get().map(|table| {
            let message = format!("each key keeps the number that `count.index` gave it, in {}", table.address());
            Finding::at(Code::PINNED_INDEX, first.file, first.span, message)
                .help(format!("when {name} gains an item, give it a free number there"))
        });
        let shifting = self.shifting.get().map(|(file, span, help)| {
            let message = format!(
                "this still goes by the item's position in {name}, which shifts when an earlier item is removed"
            );
            Finding::at(Code::STILL_POSITIONAL, file, span, message).help(help)
        });
        (
            Table::declare(&Vec::from_iter(self.table.get()), self.context, first),
            pinned.into_iter().chain(shifting).collect(),
        )
    }
}
