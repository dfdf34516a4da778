//! What codemods ask about an expression, which may stand in a repeated block.

use super::expression::Scope;
use super::{Evaluator, Frame, Op, Type, Value};
use crate::syntax::{Expr, ExprKind, File};

/// Whether the expression has a reference or a function, as one in a default or a variables file cannot.
pub(crate) fn needs_scope(file: &File, expr: &Expr) -> bool {
    let mut is_found = false;
    expr.visit(file.text(), &mut Vec::new(), &mut |place| {
        is_found |= place.free_name(file.text()).is_some() || matches!(place.expr.kind, ExprKind::Call { .. });
        !is_found
    });
    is_found
}

impl<'a> Evaluator<'a> {
    /// `None` for a collection, and for anything whose type depends on more than the code.
    pub fn primitive_type(&'a self, file: &'a File, expr: &'a Expr<'a>) -> Option<Type> {
        Some(self.home().evaluate_in_block(file, expr).kind()).filter(Type::is_primitive)
    }

    /// A value for any inputs, and then in each run that the repository shows if it reads an input.
    pub fn in_each_run(&'a self, evaluate: impl Fn(&'a Frame<'a>) -> Value) -> Vec<Value> {
        let general = evaluate(self.home());
        let reads_input = general.any(|part| part.as_input().is_some());
        let runs = reads_input.then(|| self.scenarios(self.model.home()));
        let particular = runs.iter().flat_map(|runs| &runs.all).map(|run| evaluate(run.frame));
        [general].into_iter().chain(particular).collect()
    }

    /// Whether any part of the value passes the test, in any run. A test that answers `None` asks
    /// for the parts of that part.
    pub fn is_built_from(&'a self, file: &'a File, expr: &'a Expr<'a>, test: impl Fn(&Value) -> Option<bool>) -> bool {
        let mut is_found = false;
        for value in self.in_each_run(|frame| frame.evaluate_in_block(file, expr)) {
            value.walk(&mut |part| {
                let answer = test(part);
                is_found |= answer == Some(true);
                !is_found && answer.is_none()
            });
        }
        is_found
    }
}

impl<'a> Frame<'a> {
    /// An expression of a template, whose names are the attributes of `vars`.
    pub fn evaluate_in_template(&'a self, file: &'a File, expr: &'a Expr<'a>, vars: Value) -> Value {
        Scope::new(self, file).in_template(file, vars, Type::Any).evaluate(expr)
    }
}

impl Value {
    /// The variable's name, if this is [`Frame::any_input`].
    pub fn as_input(&self) -> Option<&str> {
        if let Op::Symbol(name) = self.op() { name.strip_prefix("var.")?.split(' ').next() } else { None }
    }
}
