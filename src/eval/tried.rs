//! The arguments of `try` and `can`, in which a way to fail is part of the value and must not be folded away.

use super::expression::Scope;
use super::{Op, Value};

impl Scope<'_> {
    /// Keeps the call where it may fail: folded, `tonumber(var.a)` looks like a variable of that type, which cannot.
    pub(super) fn fallible_conversion(&self, function: &str, arguments: Vec<Value>) -> Value {
        let folded = Value::call(function, arguments.clone());
        let may_refuse = |given: &Value| {
            let Op::Convert(kind) = folded.unmarked().op() else { return false };
            *given != folded && given.always_converts(kind) != Some(true)
        };
        match folded.is_safe() && arguments.iter().any(may_refuse) {
            true => Value::node(Op::Call(function.into()), arguments, folded.kind()),
            false => folded,
        }
    }

    /// Folding may lose a way to fail, as `var.on ? true : false` does for a null, and `try` would
    /// then be folded away too. The first `strict` operands are those that may make it fail.
    pub(super) fn still_fallible(&self, folded: Value, op: Op, operands: &[Value], strict: usize) -> Value {
        let is_sure = |operand: &Value| {
            operand.is_known() || (operand.is_listed() && op != Op::Call("join".into()) && operand.is_safe())
        };
        // `"${""}${var.a}"` and `var.a || false` come to `var.a`, which may be a null that they would refuse.
        let passes_null = || {
            let kept = if op == Op::Operator("?") { &Op::Pick } else { &op };
            folded.unmarked().op() != kept && folded.may_be_null()
        };
        match self.is_tried && (folded.is_safe() || passes_null()) && !operands[..strict].iter().all(is_sure) {
            true => Value::node(op, operands.to_vec(), folded.kind()),
            false => folded,
        }
    }
}
