//! Retells a JSON file in native syntax, so that its declarations and references count like any
//! others.

use foldhash::HashSet;

use super::{HOLE, Invalid, Json, Kind, read};
use crate::syntax::view::View;
use crate::syntax::{FileKind, SyntaxError, is_identifier, quote};
use crate::text::content_start;

pub(in crate::syntax) fn translate(source: &str, kind: FileKind) -> Result<View, SyntaxError> {
    let (start, text) = (content_start(source), &source[content_start(source)..]);
    let root = match (text.find(HOLE), read(text).map(|document| document.root)) {
        (Some(offset), _) => Err(Invalid { offset, reason: "it holds a null character" }),
        (_, Ok(root)) if !matches!(root.kind, Kind::Object(_)) => {
            Err(Invalid { offset: root.span.start, reason: "it is no object" })
        }
        (_, root) => root,
    };
    let root =
        root.map_err(|Invalid { offset, reason }| SyntaxError::new(start + offset, format!("invalid JSON: {reason}")))?;
    let mut writer = Writer { text, start, view: View::default() };
    let mut seen = HashSet::default();
    for (name, value) in properties(&root) {
        let labels = match decoded(name) {
            _ if kind == FileKind::Variables => {
                if is_identifier(decoded(name)) && seen.insert(decoded(name)) {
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

struct Writer<'a> {
    text: &'a str,
    /// Where `text` starts in the stored file.
    start: usize,
    view: View,
}

impl Writer<'_> {
    fn blocks(&mut self, header: &[&Json], missing_labels: usize, json: &Json) {
        let kind = decoded(header[0]);
        if let Kind::Array(items) = &json.kind {
            items.iter().for_each(|item| self.blocks(header, missing_labels, item));
        } else if missing_labels > 0 {
            for (label, value) in properties(json) {
                self.blocks(&[header, &[label]].concat(), missing_labels - 1, value);
            }
        } else if is_identifier(kind) {
            self.view.text += kind;
            for label in &header[1..] {
                self.view.text.push(' ');
                self.string(label, Strings::Plain);
            }
            self.view.text += " {\n";
            let mut seen = HashSet::default();
            for (name, value) in properties(json) {
                self.property(kind, name, value, &mut seen);
            }
            self.view.text += "}\n";
        }
    }

    fn property(&mut self, block: &str, name: &Json, json: &Json, seen: &mut HashSet<String>) {
        let decoded_name = decoded(name);
        let strings = match (block, decoded_name) {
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
        if is_identifier(decoded_name) && seen.insert(decoded_name.to_owned()) {
            self.argument(name, json, strings);
        } else {
            // A nested block's name may repeat. Only its references matter, so any wrapper will do.
            self.view.text += "nested {\nvalue = ";
            self.value(json, strings);
            self.view.text += "\n}\n";
        }
    }

    fn argument(&mut self, name: &Json, json: &Json, strings: Strings) {
        self.string(name, Strings::Code);
        self.view.text += " = ";
        self.value(json, strings);
        self.view.text.push('\n');
    }

    fn value(&mut self, json: &Json, strings: Strings) {
        if let Kind::String(_) = json.kind {
            self.string(json, strings);
        } else if let Kind::Array(items) = &json.kind {
            self.view.text.push('[');
            for item in items {
                self.value(item, strings);
                self.view.text += ", ";
            }
            self.view.text.push(']');
        } else if let Kind::Object(entries) = &json.kind {
            self.view.text.push('{');
            for (key, value) in entries {
                self.string(key, strings);
                self.view.text += " = ";
                self.value(value, strings);
                self.view.text += ", ";
            }
            self.view.text.push('}');
        } else {
            self.view.text += &self.text[json.span];
        }
    }

    fn string(&mut self, json: &Json, strings: Strings) {
        let stored = self.start + json.span.start + 1;
        let text = decoded(json);
        let view = &mut self.view;
        match strings {
            Strings::Templates => view.heredoc(text, |view| view.copy(&text.replace('\r', " "), stored, true)),
            Strings::Code => match text.strip_suffix('}').filter(|_| self.text[json.span].starts_with("\"${")) {
                Some(wrapped) => view.copy(&wrapped[2..], stored + 2, true),
                None => view.copy(text, stored, true),
            },
            Strings::Plain if quote(text).len() == text.len() + 2 => {
                view.text.push('"');
                view.copy(text, stored, true);
                view.text.push('"');
            }
            Strings::Plain => view.text += &quote(text),
        }
    }
}

fn decoded(string: &Json) -> &str {
    if let Kind::String(pieces) = &string.kind { &pieces[0] } else { "" }
}

/// The properties of a body, where `//` names a comment. A name may repeat.
fn properties(json: &Json) -> impl Iterator<Item = &(Json, Json)> {
    let entries = if let Kind::Object(entries) = &json.kind { &entries[..] } else { &[] };
    entries.iter().filter(|(name, _)| decoded(name) != "//")
}
