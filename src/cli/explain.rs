//! `tf-mod explain`: the manual of a codemod or a finding code.

use std::io::{self, Write};

use clap::Args;

use super::{Error, Exit};
use crate::codemods::MANUALS;
use crate::{batch, rewrite};

const FINDINGS: &str = concat!(
    include_str!("../../docs/findings/rewrites.md"),
    include_str!("../../docs/findings/addresses.md"),
    include_str!("../../docs/findings/variables.md"),
    include_str!("../../docs/findings/documents.md"),
    include_str!("../../docs/findings/repositories.md"),
);

/// Explain a codemod or a finding code
#[derive(Args)]
#[command(after_help = "Examples:\n  tf-mod explain merge-foreach\n  tf-mod explain dependency-cycle")]
pub(super) struct Arguments {
    /// Without one, list them all
    #[arg(value_name = "CODEMOD or CODE")]
    topic: Option<String>,
}

impl Arguments {
    pub fn run(self) -> Result<Exit, Error> {
        let (codemods, codes) = (MANUALS.iter().map(|(name, ..)| *name), codes());
        let text = match &self.topic {
            None => {
                let list = |names: Vec<&str>| names.iter().map(|name| format!("  {name}\n")).collect::<String>();
                format!("Codemods:\n{}\nFinding codes:\n{}", list(codemods.collect()), list(codes.collect()))
            }
            Some(topic) => explanation(topic).ok_or_else(|| {
                let nearest =
                    codemods.chain(codes).min_by_key(|name| strsim::levenshtein(name, topic)).unwrap_or_default();
                Error::Usage(format!("`{topic}` is no codemod or finding code; the nearest is `{nearest}`"))
            })?,
        };
        io::stdout().write_all(text.as_bytes())?;
        Ok(Exit::Finished)
    }
}

fn codes() -> impl Iterator<Item = &'static str> {
    let lists = MANUALS.iter().map(|(.., codes)| *codes).chain([rewrite::CODES, batch::CODES]);
    lists.flatten().map(|code| code.name).collect::<std::collections::BTreeSet<_>>().into_iter()
}

fn explanation(topic: &str) -> Option<String> {
    let manual = MANUALS.iter().find(|(name, ..)| *name == topic).map(|(_, manual, _)| (*manual).to_owned());
    manual.or_else(|| {
        let mut lines = FINDINGS.lines().skip_while(|line| line.strip_prefix("### ") != Some(topic));
        let section: Vec<_> = std::iter::once(lines.next()?)
            .chain(lines.take_while(|line| !line.starts_with("##") && !line.starts_with("# Findings")))
            .collect();
        Some(format!("{}\n", section.join("\n").trim_end()))
    })
}

#[test]
fn every_code_is_explained_and_every_explanation_has_its_code() {
    let mut explained: Vec<_> = FINDINGS.lines().filter_map(|line| line.strip_prefix("### ")).collect();
    let mut codes: Vec<_> = codes().collect();
    explained.sort_unstable();
    codes.sort_unstable();
    assert_eq!(explained, codes);
}

#[test]
fn every_codemod_that_rewrites_has_a_purpose() {
    for (name, ..) in crate::codemods::MANUALS.iter().filter(|(name, ..)| *name != "diagnose") {
        assert!(crate::report::Purpose::of(name).is_some(), "{name}");
    }
}
