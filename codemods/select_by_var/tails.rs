//! Decides whether the text around a variable is meant as part of a reference. No provider's schema
//! is at hand to tell an attribute from any other word after a dot.

use super::choices::Choices;
use crate::edit::inputs::Glued;
use crate::model::Kind;
use crate::syntax::Module;
use crate::text::Span;

pub(super) enum Reading {
    /// A file or host name, as in `"${var.image}.vhd"`.
    Text,
    Unclear,
    /// `prefix` is the type in `"T.${var.image}.id"`, and otherwise empty.
    Reference {
        prefix: Span,
    },
}

/// How the names of files and hosts end.
const ENDINGS: &[&str] = &[
    "com", "conf", "csv", "gz", "internal", "io", "iso", "json", "local", "log", "net", "org", "pem", "ps1", "sh",
    "tar", "tpl", "txt", "vhd", "yaml", "yml", "zip",
];

pub(super) fn read(glued: &Glued, text: &str, choices: &Choices, module: &Module) -> Reading {
    let first = &choices.all[0];
    let last = glued.steps.rsplit('.').next().unwrap_or_default();
    let is_attribute = is_defined(last, module) || (last == "json" && first.address.contains("policy_document"));
    if ENDINGS.contains(&last) && !is_attribute {
        return if glued.attribute() == last { Reading::Text } else { Reading::Unclear };
    }
    // No provider has a `-` in an attribute's name, but an output or a key may.
    let rest = text[glued.after].split(|c: char| !is_name_part(c)).next().unwrap_or_default();
    let splits_name =
        rest.len() > 1 && (first.block.address.kind == Kind::Module || is_defined(&format!("{last}{rest}"), module));
    let kind = &first.address[..=first.address.rfind('.').unwrap_or_default()];
    let kept = text[glued.before].strip_suffix(kind).unwrap_or(&text[glued.before]);
    // In `"T.image${var.number}.id"` the variable holds a part of a name, and `$` would escape `${`.
    let continues_name = kept.trim_end_matches(is_name_part).ends_with(kind) || kept.ends_with('$');
    if glued.is_unclear || splits_name || continues_name {
        return Reading::Unclear;
    }
    Reading::Reference { prefix: Span::new(glued.before.start + kept.len(), glued.before.end) }
}

fn is_name_part(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '-')
}

/// Whether the module has an argument or a key of this name.
fn is_defined(name: &str, module: &Module) -> bool {
    let defines = |text: &str| {
        text.match_indices(name).any(|(at, _)| {
            let after = text[at + name.len()..].trim_start_matches(['"', ' ', '\t']);
            !text[..at].ends_with(|c| is_name_part(c) || c == '.') && after.starts_with(['=', ':'])
        })
    };
    module.files().any(|file| defines(file.text()))
}
