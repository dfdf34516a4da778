//! Values and types as a person reads them.

use std::fmt::{self, Write};

use super::value::Gathering;
use super::{Op, Type, Value};
use crate::syntax::{is_identifier, quote};

/// About how many characters of a value are shown.
const LENGTH: usize = 160;

/// Close to how HCL writes it, cut short, and with nothing sensitive in it.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut text = String::new();
        write(self, &mut text)?;
        match text.char_indices().nth(LENGTH) {
            Some((cut, _)) => write!(out, "{}...", &text[..cut]),
            None => out.write_str(&text),
        }
    }
}

impl Value {
    /// Both as they are shown, but for long ones from where they begin to differ.
    pub fn contrasted(&self, other: &Value) -> [String; 2] {
        const LEAD: usize = 30;
        let [ours, theirs] = [self, other].map(Value::to_string);
        let is_cut = |text: &str| text.ends_with("...");
        if !is_cut(&ours) && !is_cut(&theirs) {
            return [ours, theirs];
        } else if let Some((ours, theirs)) = self.as_text().zip(other.as_text()) {
            let skipped = ours
                .chars()
                .zip(theirs.chars())
                .take_while(|(ours, theirs)| ours == theirs)
                .count()
                .saturating_sub(LEAD);
            let rest = |text: &str| Value::text(&text.chars().skip(skipped).collect::<String>());
            return [ours, theirs].map(|text| format!("{}{}", if skipped > 0 { "..." } else { "" }, rest(text)));
        }
        let is_alike =
            self.op() == other.op() && self.parts().len() == other.parts().len() && *self.op() != Op::Sensitive;
        match self.parts().iter().zip(other.parts()).find(|(ours, theirs)| is_alike && ours != theirs) {
            Some((ours, theirs)) if ours.is_sensitive() || theirs.is_sensitive() => {
                [ours, theirs].map(|part| part.sensitive().to_string())
            }
            Some((ours, theirs)) => ours
                .contrasted(theirs)
                .map(|part| if part.starts_with("...") { part } else { format!("... {part} ...") }),
            None => [ours, theirs],
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

fn write(value: &Value, out: &mut String) -> fmt::Result {
    let parts = value.parts();
    match value.op() {
        _ if out.len() > LENGTH * 4 => Ok(()),
        Op::Null(_) => out.write_str("null"),
        Op::Bool(truth) => write!(out, "{truth}"),
        Op::Number(number) => out.write_str(number.as_str()),
        Op::Text(text) => out.write_str(&quote(text)),
        Op::Tuple => row(out, "[", parts, ", ", "]"),
        Op::List(_) => row(out, "tolist([", parts, ", ", "])"),
        Op::Set(_) => row(out, "toset([", parts, ", ", "])"),
        Op::Object(_) | Op::Body(_) => fields(value, out),
        Op::Map(..) => out.write_str("tomap(").and(fields(value, out)).and(out.write_str(")")),
        Op::Sensitive => out.write_str("(sensitive value)"),
        Op::Symbol(name) | Op::Managed(name, _) => out.write_str(name),
        Op::Read(kind) => write!(out, "data.{kind}").and(row(out, "(", &parts[1..], ", ", ")")),
        Op::Element(_) => out.write_str("each"),
        Op::Bound(_) => out.write_str("item"),
        Op::Convert(_) if value.is_any_null() => out.write_str("null"),
        Op::Call(_) if value.as_changed_file().is_some() => out.write_str("(changed)"),
        Op::Call(name) => out.write_str(name).and(row(out, "(", parts, ", ", ")")),
        Op::Pick | Op::Operator("?") => {
            row(out, "(", &parts[..2], " ? ", " : ").and(row(out, "", &parts[2..], "", ")"))
        }
        Op::Operator("!") => row(out, "!", parts, "", ""),
        Op::Operator(operator) => row(out, "(", parts, &format!(" {operator} "), ")"),
        Op::Index => match (parts[0].op(), parts[1].as_text()) {
            (Op::Element(_) | Op::Bound(_), _) => {
                row(out, "", &parts[..1], "", if parts[1].as_position() == Some(0) { ".key" } else { ".value" })
            }
            (_, Some(name)) if is_identifier(name) => row(out, "", &parts[..1], "", &format!(".{name}")),
            _ => row(out, "", parts, "[", "]"),
        },
        Op::Convert(_) if matches!(parts[0].op(), Op::Symbol(_)) => write(&parts[0], out),
        Op::Convert(kind) => row(out, converter(kind), parts, "", ")"),
        Op::Unify => write(&parts[0], out),
        Op::Join => {
            out.push('"');
            for part in parts {
                match part.as_text().map(quote) {
                    Some(quoted) => out.push_str(&quoted[1..quoted.len() - 1]),
                    None => row(out, "${", std::slice::from_ref(part), "", "}")?,
                }
            }
            out.write_char('"')
        }
        Op::Loop(Gathering::Tuple | Gathering::Splat) => {
            row(out, "[for item in ", &[parts[0].clone(), parts[3].clone()], " : ", "]")
        }
        Op::Loop(_) => row(out, "{ for item in ", &parts[..1], "", " : ").and(row(out, "", &parts[2..], " => ", " }")),
        Op::Gather(_) => {
            out.push('[');
            for (at, triple) in parts.chunks(3).enumerate() {
                out.push_str(if at > 0 { ", " } else { "" });
                row(out, "", &triple[1 + usize::from(triple[1].is_null())..], " => ", "")?;
                row(
                    out,
                    "",
                    &triple[..usize::from(!triple[0].is_true())]
                        .iter()
                        .flat_map(|when| [Value::symbol(""), when.clone()])
                        .collect::<Vec<_>>(),
                    " if ",
                    "",
                )?;
            }
            out.write_char(']')
        }
        Op::Absent => out.write_str("(no such element)"),
        Op::Digest => out.write_str("(a very large value)"),
    }
}

fn row(out: &mut String, before: &str, values: &[Value], between: &str, after: &str) -> fmt::Result {
    out.push_str(before);
    for (at, value) in values.iter().enumerate().take(LENGTH) {
        out.push_str(if at > 0 { between } else { "" });
        write(value, out)?;
    }
    out.write_str(after)
}

fn fields(value: &Value, out: &mut String) -> fmt::Result {
    out.push('{');
    for (at, (name, part)) in value.fields().enumerate().take(LENGTH) {
        let name = name.trim_end_matches(super::BLOCKS);
        write!(
            out,
            "{} {} = ",
            if at > 0 { "," } else { "" },
            if is_identifier(name) { name.to_owned() } else { quote(name) }
        )?;
        write(part, out)?;
    }
    out.write_str(if value.parts().is_empty() { "}" } else { " }" })
}

fn converter(kind: &Type) -> &'static str {
    match kind {
        Type::String => "tostring(",
        Type::Number => "tonumber(",
        Type::Bool => "tobool(",
        Type::List(_) => "tolist(",
        Type::Set(_) => "toset(",
        Type::Map(_) => "tomap(",
        _ => "convert(",
    }
}

impl Type {
    /// What a value of this type is called in a sentence.
    pub fn noun(&self) -> &'static str {
        match self {
            Type::Any | Type::Unknown => "a value",
            Type::String => "a string",
            Type::Number => "a number",
            Type::Bool => "a bool",
            Type::List(_) | Type::Set(_) | Type::Tuple(_) => "a list",
            Type::Map(_) | Type::Object(_) => "a map",
        }
    }
}

/// On one line, or with `{:#}` one attribute to a line, not indented. No attribute is optional.
impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let is_tall = out.alternate();
        let inner = |kind: &Type| if is_tall { format!("{kind:#}") } else { kind.to_string() };
        match self {
            Type::Any | Type::Unknown => out.write_str("any"),
            Type::String => out.write_str("string"),
            Type::Number => out.write_str("number"),
            Type::Bool => out.write_str("bool"),
            Type::List(element) => write!(out, "list({})", inner(element)),
            Type::Set(element) => write!(out, "set({})", inner(element)),
            Type::Map(element) => write!(out, "map({})", inner(element)),
            Type::Tuple(items) => write!(out, "tuple([{}])", items.iter().map(inner).collect::<Vec<_>>().join(", ")),
            Type::Object(fields) => {
                let fields: Vec<_> =
                    fields.iter().map(|field| format!("{} = {}", field.name, inner(&field.kind))).collect();
                match is_tall {
                    _ if fields.is_empty() => out.write_str("object({})"),
                    true => write!(out, "object({{\n{}\n}})", fields.join("\n")),
                    false => write!(out, "object({{ {} }})", fields.join(", ")),
                }
            }
        }
    }
}
