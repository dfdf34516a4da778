//! Adds properties to a JSON object, leaving what it holds byte for byte.

use crate::edit::variables::Value;
use crate::text::{Edit, Span, line_ending};

/// `source` is the file's text, which is a valid JSON object, or `None` for a new file.
pub(super) fn append(source: Option<&str>, values: &[(&str, &Value)]) -> Edit {
    let text = source.unwrap_or_default();
    let margins = text.lines().map(|line| &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]);
    let indent = margins.into_iter().find(|margin| !margin.is_empty()).unwrap_or("  ");
    let properties: Vec<_> = values.iter().map(|(name, value)| property(name, value, indent)).collect();
    let lines = indented(&properties, indent).replace('\n', line_ending(text));
    let Some(close) = text.rfind('}') else { return Edit::new(Span::default(), format!("{{{lines}}}\n")) };
    let held = text[..close].trim_end();
    Edit::new(Span::new(held.len(), close), if held.ends_with('{') { lines } else { format!(",{lines}") })
}

fn property(name: &str, value: &Value, indent: &str) -> String {
    format!("{}: {}", serde_json::Value::from(name), written(value, indent))
}

fn written(value: &Value, indent: &str) -> String {
    match value {
        Value::Null | Value::Of(_) => "null".to_owned(),
        Value::Bool(flag) => flag.to_string(),
        Value::Number(digits) => digits.clone(),
        Value::Text(text) => serde_json::Value::from(text.as_str()).to_string(),
        Value::List(items) => {
            format!("[{}]", indented(&items.iter().map(|it| written(it, indent)).collect::<Vec<_>>(), indent))
        }
        Value::Object(entries) => {
            let properties: Vec<_> = entries.iter().map(|(key, it)| property(key, it, indent)).collect();
            format!("{{{}}}", indented(&properties, indent))
        }
    }
}

/// What stands between the brackets: each item on its own lines, one level in.
fn indented(items: &[String], indent: &str) -> String {
    if items.is_empty() {
        return String::new();
    }
    format!("\n{}", items.join(",\n")).replace('\n', &format!("\n{indent}")) + "\n"
}
