//! `yamldecode` and `csvdecode`, as far as a document has only one reading.

use foldhash::{HashMap, HashSet};
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use crate::eval::{Op, Type, Value};

/// Plain words that the engines do not take for strings, in some or every letter case.
const KEYWORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];

/// A list or map whose end has not been read yet.
struct Open {
    is_map: bool,
    anchor: usize,
    parts: Vec<Value>,
}

/// `None` for tags, merges, several documents and whatever else is not everyday YAML.
pub(super) fn yaml(text: &str) -> Option<Value> {
    let mut parser = Parser::new_from_str(
        Some(text).filter(|text| !text.contains(['\t', '\u{feff}', '\u{85}', '\u{2028}', '\u{2029}']))?,
    );
    let (mut open, mut anchors, mut root) = (Vec::<Open>::new(), HashMap::default(), None);
    loop {
        let (value, anchor) = match parser.next_token().ok()?.0 {
            Event::StreamEnd => return root,
            Event::StreamStart | Event::DocumentStart | Event::DocumentEnd => continue,
            event @ (Event::SequenceStart(anchor, None) | Event::MappingStart(anchor, None)) => {
                open.push(Open { is_map: matches!(event, Event::MappingStart(..)), anchor, parts: Vec::new() });
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                open.pop().and_then(|closed| Some((closed.value()?, closed.anchor)))?
            }
            Event::Scalar(word, TScalarStyle::Plain, anchor, None) => (plain(&word), anchor),
            // How a block that ends the file keeps its last line break differs between parsers.
            Event::Scalar(_, TScalarStyle::Literal | TScalarStyle::Folded, ..) if !text.ends_with('\n') => return None,
            Event::Scalar(text, _, anchor, None) => (Value::text(&text), anchor),
            Event::Alias(anchor) => (Value::clone(anchors.get(&anchor)?), 0),
            _ => return None,
        };
        anchors.extend((anchor > 0).then(|| (anchor, value.clone())));
        match open.last_mut() {
            Some(around) => around.parts.push(value),
            None if root.is_none() => root = Some(value),
            None => return None,
        }
    }
}

impl Open {
    fn value(&self) -> Option<Value> {
        if !self.is_map {
            return Some(Value::tuple(self.parts.iter().cloned()));
        }
        let mut seen = HashSet::default();
        let entries = self.parts.chunks_exact(2).map(|entry| {
            let key = entry[0].as_text().filter(|key| *key != "<<" && seen.insert(*key))?;
            Some((key, entry[1].clone()))
        });
        entries.collect::<Option<Vec<_>>>().map(Value::object)
    }
}

/// A scalar with no quotes. One that may be a date or an unusual number stays a term.
fn plain(word: &str) -> Value {
    let may_be_number = word.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first))
        && !word.contains('/')
        && word.matches('.').count() < 2;
    match (word, word.parse::<i32>()) {
        ("" | "~" | "null", _) => Value::null(),
        ("true" | "false", _) => Value::bool(word == "true"),
        (_, Ok(number)) if number.to_string() == word => Value::number(i64::from(number)),
        _ if may_be_number || word == "<<" || KEYWORDS.contains(&word.to_lowercase().as_str()) => {
            Value::node(Op::Call("yamldecode".into()), vec![Value::text(word)], Type::Unknown)
        }
        _ => Value::text(word),
    }
}

/// `None` if a field is quoted, or the engines refuse the table.
pub(super) fn csv(text: &str) -> Option<Value> {
    let mut lines = text.lines().filter(|line| !line.is_empty());
    let names: Vec<_> = lines.next()?.split(',').collect();
    let row = |line: &str| {
        let fields: Vec<_> = line.split(',').map(Value::text).collect();
        (fields.len() == names.len() && !line.contains(['"', '\r']))
            .then(|| Value::object(names.iter().copied().zip(fields)))
    };
    let header = row(&names.join(","))
        .filter(|header| header.parts().len() == names.len() && names.iter().all(|name| name.is_ascii()))?;
    Some(Value::list(header.kind(), lines.map(row).collect::<Option<Vec<_>>>()?))
}
