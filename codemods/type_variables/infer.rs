//! Chooses a variable's type, and says what the choice rests on.

use super::evidence::{Evidence, Known};
use super::unify::{is_unread, unify};
use crate::edit::inputs::{Demand, KeyOrder, Use, outline, parse_input};
use crate::edit::{Code, Finding};
use crate::eval::{Evaluator, Type, Value};
use crate::model::Declaration;

pub(super) struct Inference {
    pub kind: Type,
    /// Why it needs `--unsafe`.
    pub risk: Option<String>,
}

/// Why there is no type to write.
pub(super) struct Doubt {
    code: Code,
    message: String,
    help: String,
}

impl Doubt {
    pub fn finding(self, variable: &Declaration) -> Finding {
        Finding::at(self.code, variable.file, variable.span, self.message).help(self.help)
    }

    fn conflict(message: String) -> Doubt {
        Doubt { code: Code::CONFLICTING_TYPES, message, help: "make them agree, or write the type by hand".to_owned() }
    }

    fn unknown(message: String) -> Doubt {
        Doubt { code: Code::UNKNOWN_TYPE, message, help: "write the type by hand".to_owned() }
    }
}

impl Evidence<'_> {
    /// `input` is the text of the variable's `TF_VAR_*`.
    pub fn infer(&self, name: &str, input: Option<&str>) -> Result<Inference, Doubt> {
        let (mut known, uses) = (self.known(name), self.uses.of(name));
        if let Some(text) = input {
            known.push(Known { value: read_input(self.evaluator, name, text, &known, uses)?, given: None });
        }
        let unread = known.iter().find(|known| is_unread(&known.value)).map(|known| known.place(name));
        known.retain(|known| outline(&known.value) != Type::Any);
        let hint = hint(uses);
        let values: Vec<_> = known.iter().map(|known| &known.value).collect();
        let kind = unify(&values, hint, &self.key_order(name, input))
            .ok_or_else(|| input_conflict(name, &known).unwrap_or_else(|| conflict(name, &known)))?;
        check_uses(name, &kind, uses)?;
        if kind.has_object() && self.index.variable(name).is_some_and(|variable| self.index.is_secret(variable.address))
        {
            return Err(Doubt::unknown(format!("var.{name} is sensitive, and an object type would show its keys")));
        }
        if kind.has_any() {
            let what = if kind == Type::Any { "the type" } else { "the type of every element" };
            return Err(Doubt::unknown(format!("no value or use shows {what} of var.{name}")));
        }
        let comparison = uses.iter().find(|other| other.demand == Demand::Compared);
        let risk = match (unread, comparison) {
            (_, Some(comparison)) if kind.is_collection() => {
                let message = format!("{} compares var.{name}, and {kind} never equals a literal", place(comparison));
                let help = "compare its `length` or its elements instead".to_owned();
                return Err(Doubt { code: Code::COMPARED_COLLECTION, message, help });
            }
            (Some(place), _) if kind.is_collection() && kind != *hint => {
                return Err(Doubt::unknown(format!(
                    "{kind} might not fit the value that {place} computes for var.{name}"
                )));
            }
            (Some(place), _) => Some(format!("{kind} may convert the value that {place} computes for var.{name}")),
            _ if kind.has_object() => {
                let parsed = input.map(|_| format!("TF_VAR_{name} is one string now, and with a type it is parsed; "));
                let dropped = format!("any attribute of var.{name} that {kind} does not list will be dropped");
                Some(parsed.unwrap_or_default() + &dropped)
            }
            _ if kind.is_collection() && input.is_some() => {
                Some(format!("TF_VAR_{name} is one string now, and with a type it is parsed as {kind}"))
            }
            _ if kind.is_collection() => {
                Some(format!("{kind} converts, drops or rejects whatever else var.{name} is given"))
            }
            _ if known.is_empty() && (kind != Type::String || comparison.is_some()) => Some(format!(
                "only its use suggests that var.{name} is {}, and its value may be converted",
                kind.noun()
            )),
            _ => None,
        };
        Ok(Inference { kind, risk })
    }
}

/// Without a type the text is a string. It is read as code only where a collection is meant.
fn read_input<'a>(
    evaluator: &'a Evaluator<'a>,
    name: &str,
    text: &str,
    known: &[Known],
    uses: &[Use],
) -> Result<Value, Doubt> {
    let outlines =
        || known.iter().map(|known| outline(&known.value)).chain(uses.iter().map(|other| other.demand.kind().clone()));
    let must_be_collection =
        uses.iter().any(|other| other.demand.is_collection()) || outlines().any(|kind| kind.is_collection());
    match parse_input(evaluator, text) {
        Ok(value)
            if outline(&value).is_collection()
                && (must_be_collection || !outlines().any(|kind| kind.is_primitive())) =>
        {
            Ok(value)
        }
        Err(cause) if must_be_collection => Err(Doubt {
            code: Code::MALFORMED_VALUE,
            message: format!("TF_VAR_{name} cannot be read as a list or map: {cause}"),
            help: "set it again, in single quotes, with double quotes around each string and commas between entries"
                .to_owned(),
        }),
        _ => Ok(Value::text(text)),
    }
}

/// The use that says most. Any primitive will do in a string, so that says least.
fn hint<'u>(uses: &'u [Use]) -> &'u Type {
    let weight = |kind: &&Type| (kind.is_collection(), !kind.has_any(), **kind != Type::String);
    uses.iter().map(|other| other.demand.kind()).max_by_key(weight).unwrap_or(&Type::Any)
}

/// No text in the environment can agree with a number or a bool, so that conflict has its own cure.
fn input_conflict(name: &str, known: &[Known]) -> Option<Doubt> {
    let (input, others) = known.split_last().filter(|(last, _)| last.given.is_none())?;
    let (text, values): (_, Vec<_>) = (input.value.as_text()?, others.iter().map(|known| &known.value).collect());
    let kind =
        unify(&values, &Type::Any, &KeyOrder::default()).filter(|kind| matches!(kind, Type::Number | Type::Bool))?;
    let (noun, place) = (kind.noun(), others[0].place(name));
    let (effect, help) = match Value::text(text).convert(&kind).is_known() {
        true => ("convert", format!("if no `==` or `jsonencode` needs the string, run again with TF_VAR_{name} unset")),
        false => ("reject", format!("unset TF_VAR_{name} and run again, or write `type = string` by hand")),
    };
    let message = format!(
        "var.{name} is {noun} in {place}, but with no type TF_VAR_{name} arrives as a string, which `{kind}` would {effect}"
    );
    Some(Doubt { code: Code::CONFLICTING_TYPES, message, help })
}

fn conflict(name: &str, known: &[Known]) -> Doubt {
    let describe = |known: &Known| format!("{} in {}", outline(&known.value).noun(), known.place(name));
    let other = known.iter().find(|other| outline(&other.value).noun() != outline(&known[0].value).noun());
    Doubt::conflict(match other {
        Some(other) => format!("var.{name} is {} and {}", describe(&known[0]), describe(other)),
        None => format!("the elements of var.{name} differ in type, so any type would convert or drop some"),
    })
}

/// Primitives convert into one another where they are used, and nothing else does.
fn check_uses(name: &str, kind: &Type, uses: &[Use]) -> Result<(), Doubt> {
    let clashes = |other: &&Use| match other.demand.kind() {
        _ if *kind == Type::Any => false,
        Type::Any => other.demand.is_collection() && kind.is_primitive(),
        demanded if demanded.is_primitive() => kind.is_collection(),
        demanded => demanded.noun() != kind.noun(),
    };
    let Some(clash) = uses.iter().find(clashes) else { return check_keys(name, kind, uses) };
    Err(Doubt::conflict(format!(
        "var.{name} is {}, and {} uses it as {}",
        kind.noun(),
        place(clash),
        clash.demand.noun()
    )))
}

fn check_keys(name: &str, kind: &Type, uses: &[Use]) -> Result<(), Doubt> {
    let Some(map) = uses.iter().find(|other| other.demand.loses_keys_to(kind)) else { return Ok(()) };
    let message = format!(
        "{} uses var.{name} as a map, whose values differ in type: a map type would convert some, and an object type \
         would drop later keys",
        place(map)
    );
    let help = "give the values one type, as by quoting numbers, or write the type by hand".to_owned();
    Err(Doubt { code: Code::CONFLICTING_TYPES, message, help })
}

fn place(it: &Use) -> String {
    format!("{}:{}", it.file.name, it.file.excerpt(it.span).line)
}
