//! The places in a repository that give a module's variables their values.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::Value;
use crate::model::{Index, Kind, Model};
use crate::syntax::{Expr, File, FileKind};

#[derive(Clone, Copy)]
pub(crate) struct Given<'a> {
    pub file: &'a File,
    pub expr: &'a Expr,
    pub source: Source<'a>,
    /// `false` if it may be meant for another module.
    pub is_certain: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    Default,
    VariablesFile,
    Test,
    /// A module call, a Terragrunt unit or a Stack's component, with what its references mean.
    Caller(&'a Index<'a>),
}

/// By the variable's name. Nothing is read until one is asked for.
pub(crate) struct Givens<'a> {
    model: &'a Model<'a>,
    index: &'a Index<'a>,
    all: OnceCell<HashMap<&'a str, Vec<Given<'a>>>>,
}

impl<'a> Givens<'a> {
    pub fn new(model: &'a Model<'a>, index: &'a Index<'a>) -> Self {
        Givens { model, index, all: OnceCell::new() }
    }

    pub fn of(&self, name: &str) -> &[Given<'a>] {
        self.all.get_or_init(|| self.find()).get(name).map_or(&[], Vec::as_slice)
    }

    fn find(&self) -> HashMap<&'a str, Vec<Given<'a>>> {
        let mut all = HashMap::<_, Vec<_>>::new();
        for variable in self.index.declared(Kind::Variable) {
            let default = variable.value("default").map(|expr| Given {
                file: variable.file,
                expr,
                source: Source::Default,
                is_certain: true,
            });
            all.entry(variable.address.name).or_default().extend(default);
        }
        for (user, setter) in self.model.users(self.index).setters() {
            let (file, is_certain) = (setter.file, user.is_certain);
            let source = match setter.scope {
                Some(scope) => Source::Caller(scope),
                None if file.name.kind() == FileKind::Test => Source::Test,
                None => Source::VariablesFile,
            };
            for assignment in setter.assignments() {
                all.entry(&file.text()[assignment.name]).or_default().push(Given {
                    file,
                    expr: assignment.value,
                    source,
                    is_certain,
                });
            }
        }
        all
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
