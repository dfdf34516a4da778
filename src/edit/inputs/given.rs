//! The places in a repository that give a module's variables their values.

use std::cell::OnceCell;

use foldhash::HashMap;

use crate::eval::{Evaluator, Frame, Value};
use crate::model::{Index, Kind};
use crate::syntax::{Expr, File, FileKind};

#[derive(Clone, Copy)]
pub(crate) struct Given<'a> {
    pub file: &'a File,
    pub expr: &'a Expr<'a>,
    pub source: Source<'a>,
    /// `false` if it may be meant for another module.
    pub is_certain: bool,
    /// The module that gives its references their meaning.
    scope: &'a Frame<'a>,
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
    evaluator: &'a Evaluator<'a>,
    index: &'a Index<'a>,
    all: OnceCell<HashMap<&'a str, Vec<Given<'a>>>>,
}

impl<'a> Givens<'a> {
    pub fn new(evaluator: &'a Evaluator<'a>, index: &'a Index<'a>) -> Self {
        Givens { evaluator, index, all: OnceCell::new() }
    }

    pub fn of(&self, name: &str) -> &[Given<'a>] {
        self.all.get_or_init(|| self.find()).get(name).map_or(&[], Vec::as_slice)
    }

    fn find(&self) -> HashMap<&'a str, Vec<Given<'a>>> {
        let (mut all, own) = (HashMap::<_, Vec<_>>::default(), self.evaluator.alone(self.index));
        for variable in self.index.declared(Kind::Variable) {
            let default = variable.value("default").map(|expr| Given {
                file: variable.file,
                expr,
                source: Source::Default,
                is_certain: true,
                scope: own,
            });
            all.entry(variable.address.name).or_default().extend(default);
        }
        for (user, setter) in self.evaluator.model.users(self.index).setters() {
            let (file, is_certain) = (setter.file, user.is_certain);
            let source = match setter.scope {
                Some(scope) => Source::Caller(scope),
                None if file.name.kind() == FileKind::Test => Source::Test,
                None => Source::VariablesFile,
            };
            let scope = setter.scope.map_or(own, |caller| self.evaluator.alone(caller));
            for assignment in setter.assignments() {
                all.entry(&file.text()[assignment.name]).or_default().push(Given {
                    file,
                    expr: assignment.value,
                    source,
                    is_certain,
                    scope,
                });
            }
        }
        all
    }
}

impl Given<'_> {
    /// Without any mark of a secret.
    pub fn value(&self) -> Value {
        self.scope.evaluate_in_block(self.file, self.expr).revealed()
    }

    /// Where it stands. A finding names this rather than showing the line, which may hold a secret.
    pub fn place(&self) -> String {
        match self.source {
            Source::Default => "its default".to_owned(),
            _ => format!("{}:{}", self.file.name, self.file.excerpt(self.expr.span).line),
        }
    }
}
