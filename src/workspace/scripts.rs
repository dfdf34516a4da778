//! Finds where a text sets a variable for an engine's command line.

use std::path::{Path, PathBuf};

use crate::text::Span;

pub(crate) struct ScriptSetting {
    pub path: PathBuf,
    pub name: Span,
    pub channel: Channel,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Channel {
    /// `TF_VAR_name`, which the engines ignore if no such variable is declared.
    Environment,
    /// `-var name=`, which they then refuse.
    Flag,
}

impl Channel {
    pub const ALL: [Channel; 2] = [Channel::Environment, Channel::Flag];
}

pub(super) fn settings_in(path: &Path, text: &str) -> Vec<ScriptSetting> {
    let setting = |start: usize, channel| {
        let length = text[start..].find(|c: char| !c.is_alphanumeric() && c != '_' && c != '-');
        let name = Span::new(start, length.map_or(text.len(), |length| start + length));
        ScriptSetting { path: path.to_owned(), name, channel }
    };
    let variables = text.match_indices("TF_VAR_").map(|(at, prefix)| setting(at + prefix.len(), Channel::Environment));
    let flags = text.match_indices("-var").filter_map(|(at, flag)| {
        let rest = &text[at + flag.len()..];
        let name = rest.trim_start_matches([' ', '\t', '\r', '\n', '=', '"', '\'', '\\', ',']);
        let found = setting(text.len() - name.len(), Channel::Flag);
        (name.len() < rest.len() && text[found.name.end..].starts_with('=')).then_some(found)
    });
    variables.chain(flags).collect()
}
