//! Takes a group of members through every check to its rewrite.

use super::member::{Member, Row};
use super::render::{self, Merge};
use super::table::Table;
use super::{MergeForeach, Selection, hazards, names, settings, taste};
use crate::edit::{Code, Context, Cycles, Finding, Route, check_movable};
use crate::model::{Address, Kind};

pub(super) struct Planner<'p, 'a> {
    pub options: &'p MergeForeach,
    pub context: &'p Context<'a>,
    pub cycles: &'p Cycles<'p, 'a>,
}

/// A group that has passed every check but those of its new names.
pub(super) struct Group<'g, 'a> {
    pub members: &'g [&'g Member<'a>],
    /// One for each instance, member by member.
    pub keys: &'g [String],
    pub table: Table,
    pub caveats: Vec<Finding>,
    /// Only its figures are wanted, for a suggestion, so its text need not be laid out.
    pub is_sketch: bool,
}

impl<'a> Planner<'_, 'a> {
    /// `members` are in source order.
    pub fn merge(&self, members: &[&Member<'a>]) -> Result<Merge<'a>, Finding> {
        let (context, first) = (self.context, &members[0].declaration);
        let addresses: Vec<_> = members.iter().map(|member| member.declaration.address).collect();
        let is_stranger =
            |it: &&&Member| Address { name: first.address.name, ..it.declaration.address } != first.address;
        if let Some(stranger) = members.iter().find(is_stranger).map(|member| &member.declaration) {
            let message = format!("{} and {} are not of one type", first.address, stranger.address);
            return Err(Finding::at(Code::NOT_SIBLINGS, stranger.file, stranger.span, message)
                .help("give each type its own --members"));
        }
        let caveats = Vec::from_iter(check_movable(context, first.address)?);
        // `module.m[each.key].out` waits for the whole module, and `module.m["a"].out` for one output.
        let may_key_modules = match self.cycles.route(&addresses) {
            Route::Through(route) => return Err(hazards::cycle(context, &route)),
            Route::NoneByOutput => false,
            Route::None => !context.inheritance().may_affect(first.address),
        };
        members[1..].iter().try_for_each(|other| settings::compare(members[0], other))?;

        let keys = names::keys(members, self.options.short_keys)?;
        let instances =
            members.iter().flat_map(|member| member.instances.iter().map(move |instance| (member, instance)));
        let rows: Vec<Row> = instances.zip(&keys).map(|((member, instance), key)| member.row(instance, key)).collect();
        let callee = (first.address.kind == Kind::Module).then(|| context.model.callee(first).unwrap_or_default());
        let style = context.style(first.file).of_block(first.file, first.block);
        let table = Table::new(&rows, style, callee.as_ref().map(|it| &it.defaults), may_key_modules)?;
        if let Some(callee) = &callee {
            hazards::check_inputs(context, members, callee, &table.varying)?;
        }
        let is_sketch = matches!(self.options.selection, Selection::Runs) && !taste::is_welcome(members, table.shape);
        render::render(self, Group { members, keys: &keys, table, caveats, is_sketch }, &rows)
    }
}
