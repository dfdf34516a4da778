//! Gathers the values that a variable is known to take.

use std::collections::HashMap;

use crate::edit::documents::local_value;
use crate::edit::variables::{Given, Givens, Source, Type, Uses, Value, name_in};
use crate::model::{Index, Model};
use crate::syntax::{Expr, File};

pub(super) struct Evidence<'a> {
    pub index: &'a Index<'a>,
    pub uses: Uses<'a>,
    model: &'a Model<'a>,
    allows_unsafe: bool,
    givens: Givens<'a>,
}

pub(super) struct Known<'a> {
    pub value: Value,
    /// `None` for the environment.
    pub given: Option<Given<'a>>,
}

impl<'a> Evidence<'a> {
    pub fn new(model: &'a Model<'a>, index: &'a Index<'a>, allows_unsafe: bool) -> Self {
        Evidence { index, uses: Uses::new(index.module), model, allows_unsafe, givens: Givens::new(model, index) }
    }

    pub fn known(&self, name: &str) -> Vec<Known<'a>> {
        let value = |given: &Given<'a>| match given.source {
            Source::Caller(caller) => self.passed(caller, given.file, given.expr, &mut HashMap::new()),
            _ => given.value(),
        };
        self.givens.of(name).iter().map(|given| Known { value: value(given), given: Some(*given) }).collect()
    }

    /// A caller's argument, followed through its locals and variables.
    fn passed(&self, caller: &'a Index<'a>, file: &File, expr: &Expr, locals: &mut HashMap<String, Value>) -> Value {
        Value::read_with(expr, file, &mut |reference| {
            if let Some(name) = name_in("var", reference, file.text()) {
                return Value::Of(self.type_in_caller(caller, name).unwrap_or(Type::Any));
            }
            let Some((local, definition)) = local_value(caller, file, reference) else { return Value::UNKNOWN };
            let name = local.address.name;
            if !locals.contains_key(name) {
                // A local that leads back to itself stays unknown.
                locals.insert(name.to_owned(), Value::UNKNOWN);
                let value = self.passed(caller, local.file, definition, locals);
                locals.insert(name.to_owned(), value);
            }
            locals[name].clone()
        })
    }

    /// The type that a caller's variable has, or gets from the same run. What a run gives a caller
    /// that has callers of its own cannot be told from here, and counting on the type only once it
    /// is written would make a second run change more.
    fn type_in_caller(&self, caller: &'a Index<'a>, name: &str) -> Option<Type> {
        let variable = caller
            .variable(name)
            .filter(|_| self.model.neighbours.surroundings(&caller.module.folder).callers.is_empty())?;
        if let Some((file, declared)) = caller.argument(variable.address, "type") {
            return Some(Type::parse(declared, file.text()));
        }
        let inference =
            Evidence::new(self.model, caller, self.allows_unsafe).infer(name, self.model.shell.variable(name)).ok()?;
        (inference.risk.is_none() || inference.kind.is_collection() || self.allows_unsafe).then_some(inference.kind)
    }
}

impl Known<'_> {
    pub fn place(&self, name: &str) -> String {
        self.given.map_or_else(|| format!("TF_VAR_{name}"), |given| given.place())
    }
}
