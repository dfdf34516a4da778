//! Retells a JSON file in native syntax, so that its declarations and references count like any
//! others.

use std::collections::HashSet;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::syntax::view::View;
use crate::syntax::{FileKind, SyntaxError, is_identifier, quote};
use crate::text::content_start;

pub(in crate::syntax) fn translate(source: &str, kind: FileKind) -> Result<View, SyntaxError> {
    let json = &source[content_start(source)..];
    // Reading it whole first bounds the depth, and puts any error at its true line.
    if let Err(error) = serde_json::from_str::<serde_json::Map<_, _>>(json) {
        let lines = source.split_inclusive('\n').take(error.line().saturating_sub(1));
        return Err(SyntaxError::new(lines.map(str::len).sum(), format!("invalid JSON: {error}")));
    }
    let mut writer = Writer { source, view: View::default() };
    let mut seen = HashSet::new();
    for (name, value) in properties(json) {
        let labels = match decoded(name).as_str() {
            _ if kind == FileKind::Variables => {
                if is_identifier(&decoded(name)) && seen.insert(decoded(name)) {
                    writer.argument(name, value, Strings::Plain);
                }
                continue;
            }
            "resource" | "data" | "ephemeral" | "action" => 2,
            "module" | "variable" | "output" | "provider" | "check" => 1,
            _ => 0,
        };
        writer.blocks(&[name], labels, value);
    }
    Ok(writer.view)
}

/// What the engines make of the strings in a value.
#[derive(Clone, Copy)]
enum Strings {
    Plain,
    Templates,
    /// An address or a type, with or without `${ }` around it.
    Code,
}

/// Every `&str` here is a slice of `source`, which is how its offset is known.
struct Writer<'a> {
    source: &'a str,
    view: View,
}

impl Writer<'_> {
    fn blocks(&mut self, header: &[&str], missing_labels: usize, json: &str) {
        let kind = decoded(header[0]);
        if let Some(items) = elements(json) {
            items.into_iter().for_each(|item| self.blocks(header, missing_labels, item));
        } else if missing_labels > 0 {
            for (label, value) in properties(json) {
                self.blocks(&[header, &[label]].concat(), missing_labels - 1, value);
            }
        } else if is_identifier(&kind) {
            self.view.text += &kind;
            for label in &header[1..] {
                self.view.text.push(' ');
                self.string(label, Strings::Plain);
            }
            self.view.text += " {\n";
            let mut seen = HashSet::new();
            for (name, value) in properties(json) {
                self.property(&kind, name, value, &mut seen);
            }
            self.view.text += "}\n";
        }
    }

    fn property(&mut self, block: &str, name: &str, json: &str, seen: &mut HashSet<String>) {
        let decoded_name = decoded(name);
        let strings = match (block, decoded_name.as_str()) {
            ("resource" | "data" | "ephemeral" | "removed", "lifecycle")
            | ("resource", "connection")
            | ("lifecycle", "action_trigger")
            | ("variable", "validation") => return self.blocks(&[name], 0, json),
            ("terraform", "required_providers") | ("provisioner", "connection") => {
                return self.blocks(&[name], 0, json);
            }
            ("resource", "provisioner") | ("terraform", "backend") => return self.blocks(&[name], 1, json),
            ("provisioner", "when" | "on_failure") => Strings::Code,
            ("check", "data") => return self.blocks(&[name], 2, json),
            ("terraform" | "required_providers" | "backend", _)
            | ("lifecycle", "ignore_changes")
            | ("module", "source" | "version")
            | ("provider", "alias")
            | ("variable", "default" | "sensitive" | "ephemeral" | "nullable") => Strings::Plain,
            ("resource" | "data" | "ephemeral" | "module" | "output", "depends_on")
            | ("resource" | "data" | "ephemeral" | "import", "provider")
            | ("module", "providers")
            | ("variable", "type")
            | ("lifecycle", "replace_triggered_by")
            | ("action_trigger", "actions")
            | ("moved" | "removed" | "import", "from" | "to") => Strings::Code,
            ("variable", _) | ("output", "description") => return,
            _ => Strings::Templates,
        };
        if is_identifier(&decoded_name) && seen.insert(decoded_name) {
            self.argument(name, json, strings);
        } else {
            // A nested block's name may repeat. Only its references matter, so any wrapper will do.
            self.view.text += "nested {\nvalue = ";
            self.value(json, strings);
            self.view.text += "\n}\n";
        }
    }

    fn argument(&mut self, name: &str, json: &str, strings: Strings) {
        self.string(name, Strings::Code);
        self.view.text += " = ";
        self.value(json, strings);
        self.view.text.push('\n');
    }

    fn value(&mut self, json: &str, strings: Strings) {
        if json.starts_with('"') {
            self.string(json, strings);
        } else if let Some(items) = elements(json) {
            self.view.text.push('[');
            for item in items {
                self.value(item, strings);
                self.view.text += ", ";
            }
            self.view.text.push(']');
        } else if json.starts_with('{') {
            self.view.text.push('{');
            for (key, value) in entries(json) {
                self.string(key, strings);
                self.view.text += " = ";
                self.value(value, strings);
                self.view.text += ", ";
            }
            self.view.text.push('}');
        } else {
            self.view.text += json;
        }
    }

    fn string(&mut self, json: &str, strings: Strings) {
        let stored = json.as_ptr().addr() - self.source.as_ptr().addr() + 1;
        let text = decoded(json);
        let view = &mut self.view;
        match strings {
            Strings::Templates => view.heredoc(&text, |view| view.copy(&text.replace('\r', " "), stored, true)),
            Strings::Code => match text.strip_suffix('}').filter(|_| json.starts_with("\"${")) {
                Some(wrapped) => view.copy(&wrapped[2..], stored + 2, true),
                None => view.copy(&text, stored, true),
            },
            Strings::Plain if quote(&text).len() == text.len() + 2 => {
                view.text.push('"');
                view.copy(&text, stored, true);
                view.text.push('"');
            }
            Strings::Plain => view.text += &quote(&text),
        }
    }
}

fn decoded(string: &str) -> String {
    serde_json::from_str(string).unwrap_or_default()
}

fn elements(json: &str) -> Option<Vec<&str>> {
    let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
    Some(items.into_iter().map(RawValue::get).collect())
}

/// The properties of a body, where `//` names a comment.
fn properties(json: &str) -> impl Iterator<Item = (&str, &str)> {
    entries(json).filter(|(name, _)| *name != "\"//\"")
}

/// A name may repeat, which a map would hide.
fn entries(json: &str) -> impl Iterator<Item = (&str, &str)> {
    let Properties(all) = serde_json::from_str(json).unwrap_or_default();
    all.into_iter().map(|(name, value)| (name.get(), value.get()))
}

#[derive(Default)]
struct Properties<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'a> Deserialize<'a> for Properties<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Properties::default())
    }
}

impl<'a> Visitor<'a> for Properties<'a> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(property) = map.next_entry()? {
            self.0.push(property);
        }
        Ok(self)
    }
}
