//! Operators, conditionals and the joining of strings.

use compact_str::CompactString;

use super::{Op, Type, Value};

/// Longer text, and a longer row of strings, is not copied into a new one.
const MAX_TEXT: usize = 1 << 20;
const MAX_PIECES: usize = 1 << 10;

impl Value {
    pub(super) fn operate(operator: &'static str, mut operands: Vec<Value>) -> Value {
        if let ("?", Some(truth)) = (operator, operands[0].as_bool()) {
            // A branch that fails and is not taken leaves no mark on the result.
            let other = &mut operands[1 + usize::from(truth)];
            if other.fails() {
                *other = other.unmarked().clone();
            }
        }
        let is_marked = |operand: &&Value| *operand.op() == Op::Sensitive;
        if operator == "?"
            && let [only] = &Vec::from_iter(operands.iter().filter(is_marked))[..]
            && only.fails_sometimes()
            && **only != operands[0]
        {
            // So whether the result is marked is known only once the cases are told apart.
            return Value::node(Op::Operator(operator), operands, Type::Unknown);
        }
        if let Some(marked) = Value::lifted(&operands, |bare| Value::operate(operator, bare)) {
            return marked;
        }
        match (operator, operands.as_slice()) {
            ("?", [condition, yes, no]) => Value::pick(condition, &yes.unified_with(no), &no.unified_with(yes)),
            ("!", [operand]) => operand.not(),
            // Whether a null is an error or false here depends on the release.
            ("&&" | "||", _) if operands.iter().any(Value::is_null) => {
                Value::node(Op::Operator(operator), operands, Type::Bool)
            }
            ("&&", [left, right]) => match left.and(right) {
                // `var.a && true` is never null, though it is as true as `var.a`.
                only if only.may_be_null() => {
                    Value::node(Op::Operator("&&"), vec![only, Value::bool(true)], Type::Bool)
                }
                both => both,
            },
            ("||", [left, right]) => left.or(right),
            ("==", [left, right]) => left.equals(right),
            ("!=", [left, right]) => left.equals(right).not(),
            ("-", [operand]) => Value::operate("*", vec![operand.clone(), Value::number(-1)]),
            ("<", [left, right]) => Value::operate(">", vec![right.clone(), left.clone()]),
            ("<=", _) => Value::operate(">", operands).not(),
            (">=", _) => Value::operate("<", operands).not(),
            _ => Value::compute(operator, operands.iter().map(|operand| operand.convert(&Type::Number)).collect()),
        }
    }

    fn compute(operator: &'static str, operands: Vec<Value>) -> Value {
        let folded = match (operator, operands[0].op(), operands[1].op()) {
            _ if operands.iter().any(Value::is_null) => return Value::failure(Op::Operator(operator), operands),
            // A length is a whole number, and not negative.
            (">", ..) if operands[0].as_call("length").is_some() && operands[1].as_integer() == Some(0) => {
                Some(operands[0].equals(&operands[1]).not())
            }
            (">", ..) if operands[1].as_call("length").is_some() && operands[0].as_integer() == Some(1) => {
                Some(operands[1].equals(&Value::number(0)))
            }
            (">", Op::Number(left), Op::Number(right)) => Some(Value::bool(left.compare(right).is_gt())),
            (_, Op::Pick, Op::Number(_)) if operands[0].parts()[1..].iter().all(Value::is_known) => Some(
                operands[0].in_each_branch(|left| Value::compute(operator, vec![left.clone(), operands[1].clone()])),
            ),
            (_, Op::Number(_), Op::Pick) if operands[1].parts()[1..].iter().all(Value::is_known) => Some(
                operands[1].in_each_branch(|right| Value::compute(operator, vec![operands[0].clone(), right.clone()])),
            ),
            _ => operands[0]
                .as_integer()
                .zip(operands[1].as_integer())
                .and_then(|(left, right)| match operator {
                    "+" => left.checked_add(right),
                    "-" => left.checked_sub(right),
                    // The engines know a negative zero.
                    "*" => left.checked_mul(right).filter(|product| *product != 0 || left.min(right) >= 0),
                    "/" => {
                        left.checked_div(right).filter(|quotient| left % right == 0 && (*quotient != 0 || right > 0))
                    }
                    _ => left.checked_rem(right).filter(|_| left >= 0),
                })
                .map(Value::number),
        };
        folded.unwrap_or_else(|| {
            Value::node(Op::Operator(operator), operands, if operator == ">" { Type::Bool } else { Type::Number })
        })
    }

    /// As a condition, in which `null` is an error.
    pub(super) fn truth(&self) -> Value {
        match self.op() {
            Op::Null(_) => Value::failure(Op::Convert(Type::Bool), vec![self.clone()]),
            _ => self.convert(&Type::Bool),
        }
    }

    /// As the `if` of a loop, where `var.a && true` is as good as `var.a`.
    pub(super) fn as_filter(&self) -> Value {
        match (self.op(), self.parts()) {
            (Op::Operator("&&"), [only, other]) if other.is_true() && !only.is_null() => only.clone(),
            _ => self.truth(),
        }
    }

    /// `self ? 1 : 0`, in which it is tested and is no value.
    pub fn as_count(&self) -> Value {
        Value::pick(self, &Value::number(1), &Value::number(0))
    }

    pub fn not(&self) -> Value {
        let truth = self.truth();
        match truth.op() {
            Op::Bool(truth) => Value::bool(!truth),
            Op::Operator("!") => truth.parts()[0].clone(),
            _ => Value::node(Op::Operator("!"), vec![truth], Type::Bool),
        }
    }

    pub fn and(&self, other: &Value) -> Value {
        self.connect("&&", other)
    }

    pub fn or(&self, other: &Value) -> Value {
        self.connect("||", other)
    }

    fn connect(&self, operator: &'static str, other: &Value) -> Value {
        let (left, right, neutral) = (self.truth(), other.truth(), operator == "&&");
        match (left.as_bool(), right.as_bool()) {
            (Some(known), _) if known == neutral => right,
            (_, Some(known)) if known == neutral => left,
            // Whether a settled side spares the other from failing depends on the release.
            _ if left.fails() || right.fails() => Value::node(Op::Operator(operator), vec![left, right], Type::Bool),
            _ if left == right => left,
            (None, None) if left != right.not() => Value::node(Op::Operator(operator), vec![left, right], Type::Bool),
            _ => Value::bool(!neutral),
        }
    }

    pub fn may_be_null(&self) -> bool {
        let bare = self.unmarked();
        !(bare.is_test() || bare.fails() || bare.is_null_connection() || bare.equals(&Value::null()).is_false())
    }

    /// Whether some `&&` or `||` in it has a `null` for an operand.
    pub fn connects_null(&self) -> bool {
        self.any(Value::is_null_connection)
    }

    fn is_null_connection(&self) -> bool {
        matches!(self.op(), Op::Operator("&&" | "||")) && self.parts().iter().any(Value::is_null)
    }

    /// The conditions that all hold exactly when this does.
    pub fn conjuncts(&self) -> Vec<Value> {
        let mut found = Vec::new();
        self.walk(&mut |part| {
            let is_conjunction = *part.op() == Op::Operator("&&");
            found.extend((!is_conjunction && !part.is_true()).then(|| part.clone()));
            is_conjunction
        });
        found
    }

    pub fn equals(&self, other: &Value) -> Value {
        let is_something = |value: &Value| {
            value.is_listed()
                || matches!(
                    value.op(),
                    Op::Join | Op::Managed(..) | Op::Read(_) | Op::Loop(_) | Op::Gather(_) | Op::Operator(_)
                ) && *value.op() != Op::Operator("?")
        };
        let has_open_type =
            |value: &Value| value.kind().any(&|kind| *kind == Type::Unknown) || value.any(Value::is_null);
        match (self.is_null(), other.is_null()) {
            _ if [self, other].iter().any(|side| side.fails() || side.is_null_connection()) => {}
            (true, true) => return Value::bool(true),
            (true, false) => return other.equals(self),
            (false, true) if self.is_known() || is_something(self) => return Value::bool(false),
            (false, true) if *self.op() == Op::Pick => return self.in_each_branch(|branch| branch.equals(other)),
            // A conversion keeps a null, and makes none.
            (false, true) if matches!(self.op(), Op::Convert(_) | Op::Unify) => return self.parts()[0].equals(other),
            (false, true) => return Value::node(Op::Operator("=="), vec![self.clone(), Value::null()], Type::Bool),
            _ if self.is_plain()
                && other.is_plain()
                && (self == other || !(has_open_type(self) || has_open_type(other))) =>
            {
                return Value::bool(self == other);
            }
            _ => {}
        }
        Value::node(Op::Operator("=="), vec![self.max(other).clone(), self.min(other).clone()], Type::Bool)
    }

    /// One of two values, as it is.
    pub fn pick(condition: &Value, yes: &Value, no: &Value) -> Value {
        if let Some(marked) = Value::lifted(&[condition], |bare| Value::pick(&bare[0], yes, no)) {
            return marked;
        }
        let condition = condition.truth();
        let under = |branch: &Value, side: usize| match (branch.op(), branch.parts()) {
            (Op::Pick, parts) if parts[0] == condition => parts[side].clone(),
            _ => branch.clone(),
        };
        let (yes, no) = (under(yes, 1), under(no, 2));
        match condition.op() {
            Op::Bool(truth) => {
                if *truth {
                    yes
                } else {
                    no
                }
            }
            Op::Operator("!") => Value::pick(&condition.not(), &no, &yes),
            _ if yes == no && !condition.fails() && !yes.is_impure() => yes,
            _ if yes.is_true() && no.is_false() => condition,
            _ if yes.is_false() && no.is_true() => condition.not(),
            _ => {
                let kind = match (yes.fails(), no.fails()) {
                    (false, true) => yes.kind(),
                    (true, false) => no.kind(),
                    _ => Some(yes.kind()).filter(|kind| *kind == no.kind()).unwrap_or(Type::Unknown),
                };
                Value::node(Op::Pick, vec![condition, yes, no], kind)
            }
        }
    }

    /// An operation on a [`Op::Pick`], as the pick of its results. Any other value is its own branch.
    pub(super) fn in_each_branch(&self, operate: impl Fn(&Value) -> Value) -> Value {
        match (self.op(), self.parts()) {
            (Op::Pick, [condition, yes, no]) => Value::pick(condition, &operate(yes), &operate(no)),
            _ => operate(self),
        }
    }

    /// The values as one string.
    pub(super) fn join(values: Vec<Value>) -> Value {
        if let Some(marked) = Value::lifted(&values, Value::join) {
            return marked;
        } else if values.iter().any(Value::is_null) {
            return Value::failure(Op::Join, values);
        }
        let (mut pieces, mut text) = (Vec::new(), CompactString::default());
        for string in values.iter().map(|value| value.convert(&Type::String)) {
            let is_row = *string.op() == Op::Join && string.parts().len() < MAX_PIECES && !string.fails();
            for piece in if is_row { string.parts() } else { std::slice::from_ref(&string) } {
                match piece.as_text() {
                    Some(more) if text.len() + more.len() <= MAX_TEXT => text.push_str(more),
                    _ => {
                        pieces.extend((!text.is_empty()).then(|| Value::text(&std::mem::take(&mut text))));
                        pieces.push(piece.clone());
                    }
                }
            }
        }
        pieces.extend((!text.is_empty() || pieces.is_empty()).then(|| Value::text(&text)));
        if pieces.len() == 1 { pieces.remove(0) } else { Value::node(Op::Join, pieces, Type::String) }
    }
}
