//! Gathers the values that a variable is known to take.

use crate::edit::inputs::{Given, Givens, KeyOrder, Source, Uses};
use crate::eval::{Evaluator, Op, Value};
use crate::model::{Address, Index, Kind};

pub(super) struct Evidence<'a> {
    pub index: &'a Index<'a>,
    pub uses: Uses<'a>,
    pub evaluator: &'a Evaluator<'a>,
    allows_unsafe: bool,
    givens: Givens<'a>,
}

pub(super) struct Known<'a> {
    pub value: Value,
    /// `None` for the environment.
    pub given: Option<Given<'a>>,
}

impl<'a> Evidence<'a> {
    pub fn new(evaluator: &'a Evaluator<'a>, index: &'a Index<'a>, allows_unsafe: bool) -> Self {
        Evidence {
            index,
            uses: Uses::new(index.module),
            evaluator,
            allows_unsafe,
            givens: Givens::new(evaluator, index),
        }
    }

    pub fn known(&self, name: &str) -> Vec<Known<'a>> {
        let value = |given: &Given<'a>| match given.source {
            Source::Caller(caller) => given.value().rewritten(&|part, _| self.input_of(caller, part)),
            _ => given.value(),
        };
        self.givens.of(name).iter().map(|given| Known { value: value(given), given: Some(*given) }).collect()
    }

    /// The order of the keys in the variable's values, and in what its callers make them of.
    pub fn key_order(&self, name: &str, input: Option<&str>) -> KeyOrder {
        let (mut order, givens) = (KeyOrder::default(), self.givens.of(name));
        givens.iter().for_each(|given| order.add(given.file, given.expr));
        input.into_iter().for_each(|text| order.add_input(text));
        for given in givens.iter().filter(|given| !given.expr.is_constant()) {
            let Source::Caller(caller) = given.source else { continue };
            let blocks = caller.module.blocks().filter(|(_, block)| matches!(block.kind, "locals" | "variable"));
            blocks.for_each(|(file, block)| {
                block.body.attributes().for_each(|argument| order.add(file, &argument.value))
            });
        }
        order
    }

    /// A caller's variable, with the type that it has or gets from the same run. What a run gives a
    /// caller that has callers of its own cannot be told from here, and counting on the type only
    /// once it is written would make a second run change more.
    fn input_of(&self, caller: &'a Index<'a>, part: &Value) -> Option<Value> {
        let input = if let Op::Convert(_) = part.op() { &part.parts()[0] } else { part };
        let (name, model) = (caller.variable(input.as_input()?)?.address.name, self.evaluator.model);
        if !model.neighbours.surroundings(&caller.module.folder).callers.is_empty() {
            return Some(input.clone());
        } else if input != part || caller.argument(Address::untyped(Kind::Variable, name), "type").is_some() {
            return None;
        }
        let inference =
            Evidence::new(self.evaluator, caller, self.allows_unsafe).infer(name, model.shell.variable(name)).ok()?;
        let is_written = inference.risk.is_none() || inference.kind.is_collection() || self.allows_unsafe;
        is_written.then(|| input.convert(&inference.kind))
    }
}

impl Known<'_> {
    pub fn place(&self, name: &str) -> String {
        self.given.map_or_else(|| format!("TF_VAR_{name}"), |given| given.place())
    }
}
