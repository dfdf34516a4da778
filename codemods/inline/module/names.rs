//! The names that a module's blocks and locals get in its caller.

use std::cell::RefCell;

use foldhash::{HashMap, HashSet};

use crate::edit::{self, Context, Move};
use crate::model::{Address, Declaration, Index, Kind};
use crate::syntax::FileName;
use crate::text::{Edit, Span};

pub(super) struct Names<'a> {
    call: &'a str,
    /// Only for those that would clash.
    renamed: HashMap<Address<'a>, String>,
    /// The addresses that the module has, or that have been given out.
    used: RefCell<HashSet<String>>,
    checks: HashSet<&'a str>,
}

impl<'a> Names<'a> {
    pub fn new(context: &Context<'a>, call: &Declaration<'a>, callee: &Index<'a>) -> Self {
        let used = RefCell::new(callee.declarations.iter().map(|declared| declared.address.to_string()).collect());
        let checks = context
            .index
            .module
            .blocks()
            .filter(|(_, block)| block.kind == "check")
            .filter_map(|(_, check)| check.label(0));
        let mut names = Names { call: call.address.name, renamed: HashMap::default(), used, checks: checks.collect() };
        for address in callee.declarations.iter().map(|declared| declared.address) {
            let moved = Move { from: format!("{}.{address}", call.address), to: address.to_string() };
            if !matches!(address.kind, Kind::Variable | Kind::Output | Kind::Provider)
                && !edit::is_free_for(context, address, &moved)
            {
                let name = names.fresh(context, address);
                names.renamed.insert(address, name);
            }
        }
        names
    }

    /// A name like that of the address, which nothing has yet.
    pub fn fresh(&self, context: &Context, like: Address) -> String {
        let prefixed = format!("{}_{}", self.call, like.name);
        let short = if matches!(like.name, "this" | "main" | "default") { self.call } else { like.name };
        let all =
            [short.to_owned(), prefixed.clone()].into_iter().chain((2..).map(|number| format!("{prefixed}_{number}")));
        let mut free = all.filter(|name| !context.is_taken(Address { name, ..like }));
        free.find(|name| self.used.borrow_mut().insert(Address { name, ..like }.to_string())).unwrap_or_default()
    }

    pub fn renamed(&self, address: Address<'a>) -> Option<&str> {
        self.renamed.get(&address).map(String::as_str)
    }

    /// As the caller will know it.
    pub fn address(&self, address: Address<'a>) -> String {
        Address { name: self.renamed(address).unwrap_or(address.name), ..address }.to_string()
    }

    pub fn declaration_edits(&self, callee: &Index<'a>) -> Vec<(FileName, Edit)> {
        let declarations = callee.declarations.iter().filter_map(|declared| {
            let label = declared.block.labels.last().map(|label| label.inside(declared.file.text()));
            let span =
                label.unwrap_or(Span::new(declared.span.start, declared.span.start + declared.address.name.len()));
            Some((declared.file.name.clone(), Edit::new(span, self.renamed(declared.address)?)))
        });
        let checks = callee.module.blocks().filter(|(_, block)| block.kind == "check").filter_map(|(file, check)| {
            let label = check.labels.first().filter(|label| self.checks.contains(label.text))?;
            Some((file.name.clone(), Edit::new(label.inside(file.text()), format!("{}_{}", self.call, label.text))))
        });
        declarations.chain(checks).collect()
    }
}
