//! Gathers the values that a variable is known to take.

use std::cell::OnceCell;
use std::collections::HashMap;

use crate::rewrite::variables::{Given, Givens, Inputs, Source, Type, Uses, Value, name_in};
use crate::syntax::{Caller, Expr, File, Module};

pub(super) struct Evidence<'a> {
    module: &'a Module,
    inputs: &'a Inputs,
    allows_unsafe: bool,
    givens: Givens<'a>,
    pub uses: Uses<'a>,
    /// In the order of the module's callers.
    of_callers: Vec<OnceCell<Evidence<'a>>>,
}

pub(super) struct Known<'a> {
    pub value: Value,
    /// `None` for the environment.
    pub given: Option<Given<'a>>,
}

impl<'a> Evidence<'a> {
    pub fn new(module: &'a Module, inputs: &'a Inputs, allows_unsafe: bool) -> Self {
        let of_callers = module.callers.iter().map(|_| OnceCell::new()).collect();
        Evidence { module, inputs, allows_unsafe, givens: Givens::new(module), uses: Uses::new(module), of_callers }
    }

    pub fn is_sensitive(&self, name: &str) -> bool {
        let mut blocks = self.module.blocks().filter(|(_, it)| it.kind == "variable" && it.label(0) == Some(name));
        blocks.any(|(file, block)| {
            let mut marks = ["sensitive", "ephemeral"].into_iter().filter_map(|it| block.body.value(it));
            marks.any(|it| it.keyword(file.text()) != "false")
        })
    }

    pub fn known(&self, name: &str) -> Vec<Known<'a>> {
        let value = |given: &Given| match given.source {
            Source::Caller(caller) => self.passed(caller, given.file, given.expr, &mut HashMap::new()),
            _ => given.value(),
        };
        self.givens.of(name).iter().map(|given| Known { value: value(given), given: Some(*given) }).collect()
    }

    /// A caller's argument, followed through its locals and variables.
    fn passed(&self, caller: &Caller, file: &File, expr: &Expr, locals: &mut HashMap<String, Value>) -> Value {
        Value::read_with(expr, file, &mut |reference| {
            if let Some(name) = name_in("var", reference, file.text()) {
                return Value::Of(self.type_in_caller(caller, name).unwrap_or(Type::Any));
            }
            let Some(name) = name_in("local", reference, file.text()) else { return Value::UNKNOWN };
            if !locals.contains_key(name) {
                // A local that leads back to itself stays unknown.
                locals.insert(name.to_owned(), Value::UNKNOWN);
                let blocks = caller.module.blocks().filter(|(_, block)| block.kind == "locals");
                let definitions: Vec<_> = blocks.filter_map(|(file, it)| Some((file, it.body.value(name)?))).collect();
                if let [(file, definition)] = definitions[..] {
                    let value = self.passed(caller, file, definition, locals);
                    locals.insert(name.to_owned(), value);
                }
            }
            locals[name].clone()
        })
    }

    /// The type that a caller's variable has, or gets from the same run. What a run gives a caller
    /// that has callers of its own cannot be told from here, and counting on the type only once it
    /// is written would make a second run change more.
    fn type_in_caller(&self, caller: &Caller, name: &str) -> Option<Type> {
        let callers = &self.module.callers;
        let mut routes = callers.iter().flat_map(|it| &it.routes).filter(|route| route.len() > 1);
        if routes.any(|route| caller.routes.iter().any(|own| route.ends_with(own))) {
            return None;
        }
        let position = callers.iter().position(|it| std::ptr::eq(it, caller))?;
        let module = &callers[position].module;
        let blocks = module.blocks().filter(|(_, it)| it.kind == "variable" && it.label(0) == Some(name));
        let [(file, block)] = blocks.collect::<Vec<_>>()[..] else { return None };
        if let Some(declared) = block.body.value("type") {
            return Some(Type::parse(declared, file.text()));
        }
        let evidence = self.of_callers[position].get_or_init(|| Evidence::new(module, self.inputs, self.allows_unsafe));
        let inference = evidence.infer(name, self.inputs.get(name)).ok()?;
        (inference.risk.is_none() || inference.kind.is_collection() || self.allows_unsafe).then_some(inference.kind)
    }
}

impl Known<'_> {
    pub fn place(&self, name: &str) -> String {
        self.given.map_or_else(|| format!("TF_VAR_{name}"), |given| given.place())
    }
}
