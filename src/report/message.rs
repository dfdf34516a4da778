//! The commit message for one repository.
//!
//! No line starts with the user's text, where `git am` could take it for a header or for the diff.

use std::path::Path;

use textwrap::{Options, WordSplitter};

use super::account::Account;
use super::{capitalized, count, inert};
use crate::batch::Run;
use crate::engine::Located;
use crate::rewrite::Summary;

const WIDTH: usize = 72;
/// Beyond these, nobody would read on, and the diff has the rest.
const MOVES_LISTED: usize = 40;
const REWRITES_LISTED: usize = 40;
const NOTES_OF_ONE_CODE: usize = 3;

pub(crate) fn commit_message(run: &Run, root: &Path) -> String {
    let account = Account::new(run, root);
    let mut paragraphs = vec![account.subject(inert), wrapped(&account.introduction(), "", "")];
    paragraphs.extend(rewrites(&account));
    paragraphs.extend(account.notes().iter().map(|findings| notes(&account, findings)));
    paragraphs.extend([account.expectation(), account.credit()].map(|text| wrapped(&text, "", "")));
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n\n") + "\n"
}

fn rewrites(account: &Account) -> Vec<String> {
    let modules = account.modules();
    let moves: usize = account.summaries().map(|summary| summary.moves.len()).sum();
    if account.summaries().count() > REWRITES_LISTED {
        let lines = modules.iter().map(|(path, summaries)| match summaries[..] {
            [only] => wrapped(&format!("{}: {}", folder(path), only.action), "- ", "  "),
            _ => wrapped(&format!("{}: {}", folder(path), count(summaries.len(), "rewrite")), "- ", "  "),
        });
        let rest = modules.len().saturating_sub(REWRITES_LISTED);
        let rest = (rest > 0).then(|| format!("- and {}", count(rest, "more module")));
        return vec![lines.take(REWRITES_LISTED).chain(rest).collect::<Vec<_>>().join("\n")];
    }
    let paragraphs = modules.iter().map(|(path, summaries)| {
        let heading = (modules.len() > 1 || !path.is_empty()).then(|| format!("In {}:", inert(folder(path))));
        let entries = summaries.iter().map(|summary| rewrite(summary, moves <= MOVES_LISTED));
        heading.into_iter().chain(entries).collect::<Vec<_>>().join("\n")
    });
    paragraphs.collect()
}

fn folder(path: &str) -> &str {
    if path.is_empty() { "the top folder" } else { path }
}

fn rewrite(summary: &Summary, lists_moves: bool) -> String {
    let moves = summary.moves.iter().filter(|_| lists_moves).map(|it| {
        let (from, to) = (inert(&it.from), inert(&it.to));
        let gap = if from.len() + to.len() + 8 > WIDTH { "\n      " } else { " " };
        format!("\n    {from}{gap}-> {to}")
    });
    wrapped(&capitalized(&summary.action), "- ", "  ") + &moves.collect::<String>()
}

/// Notes of one code, with their advice given once.
fn notes(account: &Account, findings: &[&Located]) -> String {
    let listed = findings.iter().take(NOTES_OF_ONE_CODE);
    let entries = listed.map(|it| wrapped(&format!("{}: {}", account.place(it), it.message), "- ", "  "));
    let rest = findings.len().saturating_sub(NOTES_OF_ONE_CODE);
    let rest = (rest > 0).then(|| format!("- and {rest} more of this kind"));
    let advice = wrapped(&format!("{}.", capitalized(&findings[0].help)), "  ", "  ");
    let heading = format!("Note ({}):", findings[0].code.name);
    [heading].into_iter().chain(entries).chain(rest).chain([advice]).collect::<Vec<_>>().join("\n")
}

/// Addresses and paths stay whole, so that they can be searched for.
fn wrapped(text: &str, first: &str, later: &str) -> String {
    let options = Options::new(WIDTH).break_words(false).word_splitter(WordSplitter::NoHyphenation);
    textwrap::fill(&inert(text), options.initial_indent(first).subsequent_indent(later))
}
