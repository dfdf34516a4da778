//! The places in a repository that give a module's variables their values.

use std::collections::HashMap;

use super::Value;
use crate::syntax::{Attribute, Caller, Expr, File, FileKind, Module};

#[derive(Clone, Copy)]
pub(crate) struct Given<'a> {
    pub file: &'a File,
    pub expr: &'a Expr,
    pub source: Source<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    Default,
    VariablesFile,
    Test,
    Caller(&'a Caller),
}

/// By the variable's name, as far as the module came with its companions and callers.
pub(crate) struct Givens<'a>(HashMap<&'a str, Vec<Given<'a>>>);

impl<'a> Givens<'a> {
    pub fn new(module: &'a Module) -> Self {
        let mut givens = Givens(HashMap::new());
        for (file, block) in module.blocks().filter(|(_, block)| block.kind == "variable") {
            if let (Some(name), Some(expr)) = (block.label(0), block.body.value("default")) {
                givens.0.entry(name).or_default().push(Given { file, expr, source: Source::Default });
            }
        }
        for file in module.companions(FileKind::Variables) {
            givens.add(file, file.body.attributes(), Source::VariablesFile);
        }
        for file in module.companions(FileKind::Test) {
            let runs = file.body.blocks_of("run").filter(|run| file.runs_own_module(run));
            let lists = runs.map(|run| &run.body).chain([&file.body]).flat_map(|body| body.blocks_of("variables"));
            givens.add(file, lists.flat_map(|list| list.body.attributes()), Source::Test);
        }
        for caller in &module.callers {
            caller.calls().for_each(|(file, call)| givens.add(file, call.body.attributes(), Source::Caller(caller)));
        }
        givens
    }

    fn add(&mut self, file: &'a File, arguments: impl Iterator<Item = &'a Attribute>, source: Source<'a>) {
        for argument in arguments {
            self.0.entry(&argument.name).or_default().push(Given { file, expr: &argument.value, source });
        }
    }

    pub fn of(&self, name: &str) -> &[Given<'a>] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }
}

impl Given<'_> {
    pub fn value(&self) -> Value {
        Value::read(self.expr, self.file)
    }

    /// Where it stands. A finding names this rather than showing the line, which may hold a secret.
    pub fn place(&self) -> String {
        match self.source {
            Source::Default => "its default".to_owned(),
            _ => format!("{}:{}", self.file.name, self.file.excerpt(self.expr.span).line),
        }
    }
}
