//! Adds properties to a JSON object, leaving what it holds byte for byte.

use crate::edit::inputs::KeyOrder;
use crate::eval::{Op, Value};
use crate::text::{Edit, Span, line_ending};

/// `source` is the file's text, which is a valid JSON object, or `None` for a new file.
pub(super) fn append(source: Option<&str>, values: &[(&str, &Value)], order: &KeyOrder) -> Edit {
    let text = source.unwrap_or_default();
    let margins = text.lines().map(|line| &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]);
    let indent = margins.into_iter().find(|margin| !margin.is_empty()).unwrap_or("  ");
    let properties: Vec<_> = values.iter().map(|(name, value)| property(name, value, indent, order)).collect();
    let lines = indented(&properties, indent).replace('\n', line_ending(text));
    let Some(close) = text.rfind('}') else { return Edit::new(Span::default(), format!("{{{lines}}}\n")) };
    let held = text[..close].trim_end();
    Edit::new(Span::new(held.len(), close), if held.ends_with('{') { lines } else { format!(",{lines}") })
}

fn property(name: &str, value: &Value, indent: &str, order: &KeyOrder) -> String {
    format!("{}: {}", serde_json::Value::from(name), written(value, indent, order))
}

fn written(value: &Value, indent: &str, order: &KeyOrder) -> String {
    match value.op() {
        Op::Text(text) => serde_json::Value::from(text.as_str()).to_string(),
        Op::Tuple => {
            let items: Vec<_> = value.parts().iter().map(|item| written(item, indent, order)).collect();
            format!("[{}]", indented(&items, indent))
        }
        Op::Object(_) => {
            let mut fields: Vec<_> = value.fields().collect();
            fields.sort_by_key(|(key, _)| order.rank(key));
            let properties: Vec<_> = fields.iter().map(|(key, part)| property(key, part, indent, order)).collect();
            format!("{{{}}}", indented(&properties, indent))
        }
        _ => value.to_string(),
    }
}

/// What stands between the brackets: each item on its own lines, one level in.
fn indented(items: &[String], indent: &str) -> String {
    if items.is_empty() {
        return String::new();
    }
    format!("\n{}", items.join(",\n")).replace('\n', &format!("\n{indent}")) + "\n"
}
