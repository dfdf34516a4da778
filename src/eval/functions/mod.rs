//! The engines' functions. One that is missing here, or whose arguments are not known well enough,
//! stays a symbolic call, which equals only the same call on equal arguments.

mod collections;
mod documents;
mod marks;
mod network;
mod parameters;
mod patterns;
mod strings;

pub(super) use parameters::common_type;
pub(crate) use parameters::takes_only_strings;

use super::{Op, Type, Value, json};
use parameters::{Folded, Stuck, integer, known, text};

impl Value {
    pub fn call(name: &str, arguments: Vec<Value>) -> Value {
        match (name, arguments.as_slice()) {
            ("try", [_, ..]) => return Value::first_to_succeed(&arguments),
            ("can", [tried]) => return tried.succeeds(),
            ("sensitive", [value]) => return value.sensitive(),
            ("nonsensitive", [value]) if *value.op() == Op::Sensitive || value.is_plain() => {
                return value.unmarked().clone();
            }
            ("nonsensitive" | "issensitive", _) => return Value::node(Op::Call(name.into()), arguments, Type::Unknown),
            _ => {}
        }
        if let Some(bare) = marks::lifted(name, &arguments) {
            return Value::call(name, bare).sensitive();
        }
        let folded = match () {
            () if arguments.iter().any(Value::fails) => Err(Stuck::Fails),
            () if marks::may_spread_hidden(name, &arguments) => Err(Stuck::Symbolic),
            () => fold(name, &arguments),
        };
        match folded {
            Ok(value) => value,
            Err(Stuck::Fails) => Value::failure(Op::Call(name.into()), arguments),
            Err(Stuck::Symbolic) => {
                let kind = result_type(name, &arguments);
                Value::node(Op::Call(name.into()), parameters::without_own_conversions(name, arguments), kind)
            }
        }
    }

    /// Whether evaluating it is sure to be no error.
    pub fn is_safe(&self) -> bool {
        let mut is_safe = true;
        self.walk(&mut |part| {
            let is_leaf = part.is_known()
                || part.is_input()
                || matches!(part.op(), Op::Managed(..) | Op::Read(_) | Op::Element(_) | Op::Bound(_));
            is_safe &= is_leaf || part.is_listed() || *part.op() == Op::Sensitive;
            is_safe && !is_leaf
        });
        is_safe && !self.fails()
    }

    /// Whether it is a call of a function that gives only `true` or `false`.
    pub(super) fn is_test(&self) -> bool {
        matches!(self.op(), Op::Call(name) if name == "can" || result_type(name, &[]) == Type::Bool)
    }

    fn is_input(&self) -> bool {
        matches!(if let Op::Convert(_) = self.op() { self.parts()[0].op() } else { self.op() }, Op::Symbol(name) if name.starts_with("var."))
    }

    fn first_to_succeed(tried: &[Value]) -> Value {
        match (tried[0].op(), tried) {
            (_, [_, _, ..]) if tried.iter().all(|one| *one.op() == Op::Sensitive) => {
                Value::first_to_succeed(&Vec::from_iter(tried.iter().map(|one| one.unmarked().clone()))).sensitive()
            }
            (_, [first, _, ..]) if first.fails() => Value::first_to_succeed(&tried[1..]),
            (_, [first, ..]) if tried.len() == 1 || first.is_safe() => first.clone(),
            (Op::Pick, _) if tried[0].parts()[1..].iter().any(|branch| *branch.op() == Op::Absent) => tried[0]
                .in_each_branch(|branch| {
                    Value::first_to_succeed(&[std::slice::from_ref(branch), &tried[1..]].concat())
                }),
            _ => {
                let tried: Vec<_> = tried
                    .iter()
                    .enumerate()
                    .filter(|(at, value)| *at == 0 || !value.fails())
                    .map(|(_, value)| value.clone())
                    .collect();
                let kind = Some(tried[0].kind()).filter(|kind| tried.iter().all(|other| other.kind() == *kind));
                Value::node(Op::Call("try".into()), tried, kind.unwrap_or(Type::Unknown))
            }
        }
    }

    fn succeeds(&self) -> Value {
        match self.op() {
            _ if self.fails() || self.is_safe() => Value::bool(!self.fails()),
            Op::Pick if self.parts()[1..].iter().any(|branch| *branch.op() == Op::Absent) => {
                self.in_each_branch(Value::succeeds)
            }
            _ => Value::node(Op::Call("can".into()), vec![self.clone()], Type::Bool),
        }
    }
}

fn fold(name: &str, arguments: &[Value]) -> Folded {
    match (name, arguments) {
        ("tostring", [value]) => Ok(value.convert(&Type::String)),
        ("tonumber", [value]) => Ok(value.convert(&Type::Number)),
        ("tobool", [value]) => Ok(value.convert(&Type::Bool)),
        ("tolist", [value]) => Ok(value.convert(&Type::list(Type::Any))),
        ("toset", [value]) => Ok(value.convert(&Type::set(Type::Any))),
        ("tomap", [value]) => Ok(value.convert(&Type::map(Type::Any))),
        ("jsonencode", [value]) if value.is_plain() => {
            let mut text = String::new();
            json::encode(value, &mut text);
            Ok(Value::text(&text))
        }
        ("jsonencode", [value]) => Ok(Value::node(Op::Call(name.into()), vec![value.as_json()], Type::String)),
        ("jsondecode", [text]) => match (text.op(), text.parts()) {
            (Op::Text(_), _) => known(json::decode(text)),
            (Op::Convert(Type::String), [inner]) if matches!(inner.kind(), Type::Number | Type::Bool) => {
                Ok(inner.clone())
            }
            (Op::Convert(Type::String), [inner]) => {
                Ok(Value::node(Op::Call(name.into()), vec![inner.clone()], Type::Unknown))
            }
            _ => Err(Stuck::Symbolic),
        },
        ("coalesce", [_, ..]) => coalesce(arguments),
        ("min" | "max", [_, ..]) => {
            let numbers = arguments.iter().map(integer).collect::<Result<Vec<_>, _>>()?.into_iter();
            known(if name == "min" { numbers.min() } else { numbers.max() }).map(Value::number)
        }
        ("abs", [number]) => known(integer(number)?.checked_abs()).map(Value::number),
        ("ceil" | "floor", [number]) => integer(number).map(Value::number),
        ("signum", [number]) => Ok(Value::number(integer(number)?.signum())),
        ("yamldecode", [document]) => known(documents::yaml(&text(document)?)),
        ("csvdecode", [document]) => known(documents::csv(&text(document)?)),
        ("regex" | "regexall", [pattern, whole]) => patterns::find(name == "regexall", &text(pattern)?, &text(whole)?),
        ("cidrhost" | "cidrsubnet" | "cidrsubnets", _) => network::fold(name, arguments),
        _ => collections::fold(name, arguments).unwrap_or_else(|| strings::fold(name, arguments)),
    }
}

fn coalesce(arguments: &[Value]) -> Folded {
    let kind = common_type(arguments)?;
    let first = arguments
        .iter()
        .map(|argument| argument.convert(&kind))
        .find(|value| !value.is_null() && value.as_text() != Some(""));
    let first = first.ok_or(Stuck::Fails)?;
    let has_text = |piece: &Value| piece.is_known() && piece.as_text() != Some("");
    let is_filled = first.is_known() || (*first.op() == Op::Join && first.parts().iter().any(has_text));
    known((is_filled && !arguments.iter().any(Value::is_sensitive)).then_some(first))
}

/// What the result is for any arguments.
fn result_type(name: &str, arguments: &[Value]) -> Type {
    match name {
        "abspath" | "base64decode" | "base64encode" | "base64gzip" | "base64sha256" | "basename" | "bcrypt"
        | "chomp" | "cidrhost" | "cidrnetmask" | "cidrsubnet" | "dirname" | "file" | "filebase64"
        | "filebase64sha256" | "filemd5" | "filesha256" | "format" | "formatdate" | "indent" | "join"
        | "jsonencode" | "lower" | "md5" | "replace" | "sha1" | "sha256" | "substr" | "timestamp" | "title"
        | "trim" | "trimprefix" | "trimspace" | "trimsuffix" | "upper" | "urlencode" | "uuid" | "yamlencode" => {
            Type::String
        }
        "abs" | "ceil" | "floor" | "index" | "length" | "max" | "min" | "parseint" | "sum" => Type::Number,
        "alltrue" | "anytrue" | "contains" | "endswith" | "fileexists" | "startswith" | "strcontains" => Type::Bool,
        "cidrsubnets" | "compact" | "formatlist" | "sort" | "split" => Type::list(Type::String),
        "range" => Type::list(Type::Number),
        "fileset" => Type::set(Type::String),
        "coalesce"
            if arguments.iter().any(|argument| argument.kind() == Type::String)
                && arguments.iter().filter(|argument| !argument.kind().is_primitive()).count() < 2 =>
        {
            Type::String
        }
        "lookup" if matches!(arguments, [map, _, default] if map.repeats_string_attribute() && default.kind() == Type::String) => {
            Type::String
        }
        "element" | "lookup" | "one" => match arguments.first().map(Value::kind) {
            Some(Type::List(element) | Type::Set(element) | Type::Map(element)) => element.settled(&Type::Unknown),
            _ => Type::Unknown,
        },
        _ => Type::Unknown,
    }
}
