//! A variables file gains the values of the environment, and keeps all that it held. No message
//! here may quote a value.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::{Verdict, changed_files, read_input};
use crate::prove::term::{Head, Term};
use crate::syntax::{File, FileName, Module};
use crate::text::content_start;

/// Each claim has the variable's name, the text of its `TF_VAR_*`, and the file.
pub(super) fn prove(before: &Module, after: &Module, claims: &[(&str, &str, &str)]) -> Verdict {
    let name = FileName::new(claims[0].2);
    let (mut old, mut new) = (properties(before.file(&name))?, properties(after.file(&name))?);
    if name.precedence().is_none() || !name.is_json() {
        return Err(format!("the engines do not load {name} as JSON by themselves"));
    }
    // With that file put in its place, all must be as it was.
    let mut expected = before.clone();
    let source = after.file(&name).ok_or_else(|| format!("{name} is missing"))?.source.clone();
    expected.put(File::parse(name.clone(), source).map_err(|error| error.message)?);
    if let Some((other, _)) = changed_files(&expected, after)?.first() {
        return Err(format!("{} has changed", other.name));
    }
    for (variable, input, _) in claims {
        let value = new.remove(*variable).filter(|_| old.remove(*variable).is_none());
        if !value.is_some_and(|value| is_read_from(&value, input, declared_type(after, variable))) {
            return Err(format!("{name} does not gain the value of TF_VAR_{variable}"));
        }
    }
    if old == new { Ok(()) } else { Err(format!("{name} has changed in another variable")) }
}

fn properties(file: Option<&File>) -> Result<Map<String, Value>, String> {
    let parse = |file: &File| serde_json::from_str(&file.source[content_start(&file.source)..]);
    file.map_or(Ok(Map::new()), |file| parse(file).map_err(|_| format!("{} is no JSON object", file.name)))
}

fn declared_type<'m>(module: &'m Module, variable: &str) -> Option<&'m str> {
    let blocks = module.blocks().filter(|(_, block)| block.kind == "variable" && block.label(0) == Some(variable));
    let types = blocks.filter_map(|(file, block)| Some((file, block.body.value("type")?)));
    types.max_by_key(|(file, _)| file.name.is_override()).map(|(file, kind)| kind.bare().keyword(file.text()))
}

fn is_read_from(value: &Value, input: &str, kind: Option<&str>) -> bool {
    match kind {
        None | Some("string") => value == input,
        Some("number") => is_number(value, input),
        Some("bool") => value.as_bool().is_some_and(|it| input == it.to_string() || input == u8::from(it).to_string()),
        Some(_) => read_input(input).is_some_and(|term| equals(value, &term)),
    }
}

/// JSON is read with less than full precision, so the last digits may differ.
fn is_number(value: &Value, written: &str) -> bool {
    let is_close = |(stored, meant): (f64, f64)| (stored - meant).abs() <= meant.abs() * 4.0 * f64::EPSILON;
    value.as_f64().zip(written.parse().ok()).is_some_and(is_close)
}

fn equals(value: &Value, term: &Term) -> bool {
    match (value, &term.head) {
        (Value::String(text), Head::Text(meant)) => text == meant,
        (Value::Number(_), Head::Literal(written)) => is_number(value, written),
        (Value::Null | Value::Bool(_), Head::Literal(written)) => {
            serde_json::from_str(written).is_ok_and(|it: Value| it == *value)
        }
        (Value::Array(items), Head::Tuple) => {
            items.len() == term.parts.len() && items.iter().zip(&term.parts).all(|(item, part)| equals(item, part))
        }
        (Value::Object(properties), Head::Object) => {
            let key = |term: &Term| match &term.head {
                Head::Text(key) | Head::Literal(key) => Some(key.clone()),
                _ => None,
            };
            let entries: Option<HashMap<_, _>> = term.parts.chunks(2).map(|it| Some((key(&it[0])?, &it[1]))).collect();
            entries.is_some_and(|entries| {
                entries.len() == properties.len()
                    && properties.iter().all(|(key, it)| entries.get(key).is_some_and(|part| equals(it, part)))
            })
        }
        _ => false,
    }
}
