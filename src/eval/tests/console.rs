//! Asks `terraform console` or `tofu console` about many expressions at once.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;

use crate::eval::{Op, Type, Value};
use crate::harness::{self, Engine, Sandbox};

/// What an expression comes to, in a form that both the engines and the evaluator can give.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Fails,
    /// Not known before apply, or with no JSON form.
    Open,
    Is {
        json: String,
        /// As `type()` prints it, without spaces and commas.
        kind: String,
        is_marked: bool,
        holds_mark: bool,
    },
}

/// Each case is a tuple of its value, or an empty one if it fails.
const VALUES: &str = "[for case in local.cases : try(base64encode(nonsensitive(sensitive(jsonencode(\
    [for value in case : [jsonencode(value), issensitive(value), issensitive(jsonencode(value))]])))), \"\")]";

pub(super) fn ask(program: &'static str, variables: &str, expressions: &[String]) -> Vec<Outcome> {
    let cases: String = expressions.iter().map(|code| format!("try([{code}], []),\n")).collect();
    let module = format!("{variables}locals {{\ncases = [\n{cases}]\n}}\n");
    let engine = Engine { program, sandbox: Sandbox::with(&[("main.tf", &module)]) };
    // `type()` cannot stand inside another expression, so the types take a run of their own.
    let [values, kinds] = [VALUES, "type(local.cases)"].map(|question| {
        engine.sandbox.write("question", question);
        let input = std::fs::File::open(engine.sandbox.path().join("question")).unwrap();
        let answer = harness::output(engine.command("console").stdin(input));
        assert_eq!(answer.exit, 0, "{program} console: {}", answer.stderr);
        answer.stdout
    });
    let values: Vec<_> = values.lines().filter_map(|line| line.strip_prefix("  ")).collect();
    let kinds = kinds.replace("\n    dynamic,", "\n    tuple([]),");
    let kinds: Vec<_> = kinds.trim_end().trim_end_matches("])").split("\n    tuple([").skip(1).collect();
    assert_eq!((values.len(), kinds.len()), (expressions.len(), expressions.len()), "{program} answers each case");
    values.into_iter().zip(kinds).map(|(value, kind)| Outcome::read(value, kind)).collect()
}

impl Outcome {
    fn read(value: &str, kind: &str) -> Outcome {
        let decoded = BASE64_STANDARD.decode(value.trim_matches(['"', ','])).unwrap_or_default();
        let Ok(mut found) = serde_json::from_slice::<Vec<(String, bool, bool)>>(&decoded) else { return Outcome::Open };
        found.pop().map_or(Outcome::Fails, |(json, is_marked, holds_mark)| {
            let kind = squeezed(kind).strip_suffix("])").unwrap().to_owned();
            Outcome::Is { json, kind, is_marked, holds_mark }
        })
    }

    /// Whether the evaluator's outcome says nothing that an engine's denies.
    pub fn allows(&self, theirs: &Outcome) -> bool {
        match (self, theirs) {
            (Outcome::Is { json, kind, is_marked, holds_mark }, Outcome::Is { kind: real, .. }) if fits(kind, real) => {
                *theirs
                    == Outcome::Is {
                        json: json.clone(),
                        kind: real.clone(),
                        is_marked: *is_marked,
                        holds_mark: *holds_mark,
                    }
            }
            _ => self == theirs || *self == Outcome::Open,
        }
    }

    pub fn of(value: &Value) -> Outcome {
        match Value::call("jsonencode", vec![value.revealed()]).as_text() {
            _ if value.fails() => Outcome::Fails,
            Some(json) if value.is_known() => Outcome::Is {
                json: json.to_owned(),
                kind: printed(&value.kind()),
                is_marked: *value.op() == Op::Sensitive,
                holds_mark: value.is_sensitive(),
            },
            _ => Outcome::Open,
        }
    }
}

fn squeezed(text: &str) -> String {
    text.replace(|letter: char| letter.is_whitespace() || letter == ',', "")
}

/// As [`Outcome::Is`] holds it. A part that is not known is a `?`.
pub(super) fn printed(kind: &Type) -> String {
    match kind {
        Type::Unknown => "?".to_owned(),
        Type::Any => "dynamic".to_owned(),
        Type::String => "string".to_owned(),
        Type::Number => "number".to_owned(),
        Type::Bool => "bool".to_owned(),
        Type::List(element) => format!("list({})", printed(element)),
        Type::Set(element) => format!("set({})", printed(element)),
        Type::Map(element) => format!("map({})", printed(element)),
        Type::Tuple(items) => format!("tuple([{}])", String::from_iter(items.iter().map(printed))),
        Type::Object(fields) => {
            let fields = fields.iter().map(|field| format!("{}:{}", squeezed(&field.name), printed(&field.kind)));
            format!("object({{{}}})", String::from_iter(fields))
        }
    }
}

/// Printed types are compared up to the first part that is not known.
pub(super) fn fits(ours: &str, theirs: &str) -> bool {
    ours.split_once('?').map_or(ours == theirs, |(known, _)| theirs.starts_with(known))
}
