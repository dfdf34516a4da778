//! What to know about a merge that is safe today.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use super::merge::Merge;
use crate::edit::{Code, Context, Finding};
use crate::model::{Address, Kind};

pub(super) struct Notes<'n, 'a> {
    context: &'n Context<'a>,
    /// What the outputs depend on, in a module that unknown callers may use.
    exposed: OnceCell<HashSet<Address<'a>>>,
}

impl<'n, 'a> Notes<'n, 'a> {
    pub fn new(context: &'n Context<'a>) -> Self {
        Notes { context, exposed: OnceCell::new() }
    }

    /// `leaders` gives the first member for each member of the merges that are made with this one.
    pub fn about(&self, merge: &Merge<'a>, leaders: &HashMap<Address<'a>, Address<'a>>) -> Vec<Finding> {
        let (index, subject) = (self.context.index, &merge.rewrite.summary.subject);
        let (first, members) = (&merge.members[0], merge.addresses());
        let note = |code, message: String, help: &str| Finding::at(code, first.file, first.span, message).help(help);
        let upstream =
            members.iter().map(|&address| index.graph.upstream(index.graph.dependencies(address), |_| false));
        let (stored, inputs): (Vec<HashSet<_>>, Vec<HashSet<_>>) = upstream
            .map(|all| {
                let stored = all.clone().filter(|address| address.kind.has_state());
                let stored = stored.map(|address| *leaders.get(&address).unwrap_or(&address));
                (stored.collect(), all.filter(|address| address.kind == Kind::Variable).collect())
            })
            .unzip();
        let mut notes = Vec::new();

        if merge.shape.joins_depends_on {
            let message = format!("every instance of {subject} now waits for the `depends_on` of all members");
            notes.push(note(Code::DEPENDS_ON_JOINED, message, "check that none had to be created earlier"));
        } else if stored[1..].iter().any(|other| *other != stored[0]) && first.address.kind.has_state() {
            let message =
                format!("a `-target` that reaches one instance of {subject} now takes in what all of them depend on");
            notes.push(note(Code::WIDER_TARGETS, message, "read targeted plans with care, above all with `-destroy`"));
        }
        let readers =
            members.iter().filter(|address| address.kind.has_state()).flat_map(|&member| index.references_to(member));
        let mut seen = HashSet::default();
        for reference in
            readers.filter(|reference| reference.target.kind == Kind::Resource || reference.argument == "depends_on")
        {
            if let Some(reader) = reference.owner.filter(|owner| owner.kind == Kind::Data && seen.insert(*owner)) {
                let message =
                    format!("a change to any instance of {subject} will now defer the read of {reader} until apply");
                notes.push(
                    Finding::at(Code::DEFERRED_READ, reference.file, reference.span, message)
                        .help("read the value through a local if that matters"),
                );
            }
        }
        let variables: HashSet<_> = inputs.iter().flatten().collect();
        let is_open = |at: &usize| inputs[*at].len() < variables.len() && self.exposed().contains(&members[*at]);
        if let Some(at) = (0..members.len()).find(is_open) {
            let unread = variables.iter().filter(|address| !inputs[at].contains(address)).min();
            let unread = unread.map(ToString::to_string).unwrap_or_default();
            let message =
                format!("a caller that feeds an output of {} back into {unread} would now get a cycle", members[at]);
            notes.push(note(
                Code::UNKNOWN_CALLERS,
                message,
                "run `terraform validate` in the callers outside this repository",
            ));
        }
        if first.address.kind == Kind::Module && self.context.model.callee(first).is_none() {
            let message =
                format!("the source of {subject} was not read; if it configures a provider, it cannot take `for_each`");
            notes.push(note(Code::UNREAD_MODULE, message, "`terraform init` will tell"));
        }
        notes
    }

    fn exposed(&self) -> &HashSet<Address<'a>> {
        self.exposed.get_or_init(|| {
            let index = self.context.index;
            let has_backend = index
                .module
                .blocks()
                .flat_map(|(_, block)| block.body.blocks())
                .any(|block| block.kind == "backend" || block.kind == "cloud");
            let is_root = has_backend || index.declared(Kind::Provider).next().is_some();
            let is_known = is_root || !self.context.model.surroundings().callers.is_empty();
            index
                .graph
                .upstream(index.declared(Kind::Output).filter(|_| !is_known).map(|declared| declared.address), |_| {
                    false
                })
                .collect()
        })
    }
}
