//! `tf-mod explain`: the manual of a command or a finding code.

use std::io::{self, Write};

use clap::Args;

use super::outcome::{Error, Exit};
use crate::edit::{self, Description};

/// The sections about the codes that codemods share, and about each codemod's own.
fn findings() -> impl Iterator<Item = &'static str> {
    let own = Description::all().into_iter().map(|codemod| codemod.findings);
    [include_str!("../../docs/findings.md")].into_iter().chain(own).flat_map(str::lines)
}

/// Print the manual page of a command, or explain a finding code
#[derive(Args)]
#[command(after_help = "Examples:\n  tf-mod explain merge-foreach\n  tf-mod explain dependency-cycle")]
pub(super) struct Arguments {
    /// A command, or the code in brackets in a note or an error; without one, list them all
    #[arg(value_name = "COMMAND or CODE")]
    topic: Option<String>,
}

impl Arguments {
    pub fn run(self) -> Result<Exit, Error> {
        let (codemods, codes) = (Description::all().into_iter().map(|codemod| codemod.name), codes());
        let commands = PAGES.into_iter().map(|(command, _)| command);
        let text = match &self.topic {
            None => {
                let list = |names: Vec<&str>| names.iter().map(|name| format!("  {name}\n")).collect::<String>();
                let [codemods, commands, codes] = [codemods.collect(), commands.collect(), codes.collect()].map(list);
                format!("Codemods:\n{codemods}\nOther commands:\n{commands}\nFinding codes:\n{codes}")
            }
            Some(topic) => explanation(topic).ok_or_else(|| {
                let nearest = codemods
                    .chain(commands)
                    .chain(codes)
                    .min_by_key(|name| strsim::levenshtein(name, topic))
                    .unwrap_or_default();
                Error::Usage(format!("there is no page about `{topic}`; the nearest is `{nearest}`"))
            })?,
        };
        io::stdout().write_all(text.as_bytes())?;
        Ok(Exit::Finished)
    }
}

fn codes() -> impl Iterator<Item = &'static str> {
    let lists = Description::all().into_iter().map(|codemod| codemod.codes).chain([edit::CODES, crate::deliver::CODES]);
    lists.flatten().map(|code| code.name).collect::<std::collections::BTreeSet<_>>().into_iter()
}

/// The commands that are no codemods.
const PAGES: [(&str, &str); 4] = [
    ("prove", include_str!("../../docs/prove.md")),
    ("verify", include_str!("../../docs/verify.md")),
    ("run", include_str!("../../docs/configuration.md")),
    ("lsp", include_str!("../../docs/editors.md")),
];

fn explanation(topic: &str) -> Option<String> {
    // Editors and SARIF show this code for what `prove` finds.
    let topic = if topic == "missing-move" { "prove" } else { topic };
    let manual = Description::of(topic).map(|codemod| codemod.manual.to_owned());
    let page = || PAGES.iter().find(|(command, _)| *command == topic).map(|(_, page)| (*page).to_owned());
    manual.or_else(page).or_else(|| {
        let mut lines = findings().skip_while(|line| line.strip_prefix("### ") != Some(topic));
        let section: Vec<_> = std::iter::once(lines.next()?)
            .chain(lines.take_while(|line| !line.starts_with("##") && !line.starts_with("# Findings")))
            .collect();
        Some(format!("{}\n", section.join("\n").trim_end()))
    })
}

#[test]
fn every_code_is_explained_and_every_explanation_has_its_code() {
    let mut explained: Vec<_> = findings().filter_map(|line| line.strip_prefix("### ")).collect();
    let mut codes: Vec<_> = codes().collect();
    explained.sort_unstable();
    codes.sort_unstable();
    assert_eq!(explained, codes);
}
