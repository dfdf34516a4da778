//! Tells whether making several blocks one would close a dependency cycle.

use std::cell::OnceCell;

use super::Context;
use crate::model::{Address, Graph, Kind};

/// The module's dependencies, with the groups accepted so far already joined: two merges can be
/// safe alone and form a cycle together.
pub(crate) struct Cycles<'c, 'a> {
    context: &'c Context<'a>,
    joined: Vec<Vec<Address<'a>>>,
    by_call: OnceCell<Graph<'a>>,
    by_output: OnceCell<Graph<'a>>,
}

pub(crate) enum Route<'a> {
    None,
    /// There is none, as long as every reference to a module call names the output it does now.
    NoneByOutput,
    Through(Vec<Address<'a>>),
}

impl<'c, 'a> Cycles<'c, 'a> {
    pub fn new(context: &'c Context<'a>) -> Self {
        Cycles { context, joined: Vec::new(), by_call: OnceCell::new(), by_output: OnceCell::new() }
    }

    pub fn join(&mut self, addresses: &[Address<'a>]) {
        let graphs = self.by_call.get_mut().into_iter().chain(self.by_output.get_mut());
        graphs.for_each(|graph| graph.join(addresses));
        self.joined.push(addresses.to_vec());
    }

    /// A chain of dependencies from one of the addresses to one of them.
    pub fn route(&self, addresses: &[Address<'a>]) -> Route<'a> {
        let context = self.context;
        let is_leaf = |&address: &Address<'a>| {
            address.kind.is_repeatable() && context.index.references_to(address).all(|read| read.owner.is_none())
        };
        if self.joined.is_empty() && addresses.iter().all(is_leaf) {
            return Route::None;
        }
        let by_call = if self.joined.is_empty() {
            context.graph()
        } else {
            self.by_call.get_or_init(|| self.with_joins(context.graph().clone()))
        };
        let Some(route) = by_call.route_within(addresses) else { return Route::None };
        let is_call = |address: &Address| address.kind == Kind::Module;
        let joins_calls = addresses.iter().chain(self.joined.iter().flatten()).any(is_call);
        if joins_calls || !route.iter().any(is_call) {
            return Route::Through(route);
        }
        let wired = || context.index.wired(context.graph(), &|call| context.model.wired_callee(call));
        match self.by_output.get_or_init(|| self.with_joins(wired())).route_within(addresses) {
            Some(route) => Route::Through(
                route
                    .into_iter()
                    .map(
                        |address| {
                            if is_call(&address) { Address::untyped(address.kind, address.name) } else { address }
                        },
                    )
                    .collect(),
            ),
            None => Route::NoneByOutput,
        }
    }

    fn with_joins(&self, mut graph: Graph<'a>) -> Graph<'a> {
        self.joined.iter().for_each(|addresses| graph.join(addresses));
        graph
    }
}
