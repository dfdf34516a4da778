//! The commit message for one repository.
//!
//! No line starts with the user's text, where `git am` could take it for a header or for the diff.

use std::cmp::Reverse;
use std::path::Path;

use textwrap::{Options, WordSplitter};

use super::account::Account;
use super::{capitalized, count, inert};
use crate::edit::{Code, Move, Summary};
use crate::engine::{Located, Run};
use crate::model::Target;

const WIDTH: usize = 72;
/// Beyond these, nobody would read on, and the diff has the rest.
const MOVES_LISTED: usize = 25;
const REWRITES_LISTED: usize = 20;
const TASKS_LISTED: usize = 5;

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
    if let Some(only) = account.told_by_subject() {
        let listed = Some(new_addresses(only)).filter(|list| !list.is_empty() && moves <= MOVES_LISTED);
        return Vec::from_iter(listed.map(|list| format!("New addresses:{list}")));
    }
    if account.summaries().count() > REWRITES_LISTED {
        return vec![overview(account)];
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

/// The modules with the most rewrites, for a change that is too large to list.
fn overview(account: &Account) -> String {
    let mut modules = Vec::from_iter(account.modules());
    modules.sort_by_key(|(_, summaries)| Reverse(summaries.len()));
    let rewrites = count(account.summaries().count(), "rewrite");
    let heading = format!("That is {rewrites} in {}:", count(modules.len(), "module"));
    let listed = modules.iter().take(REWRITES_LISTED / 2);
    let entries = listed.map(|(path, summaries)| format!("- {} in {}", summaries.len(), inert(folder(path))));
    let rest = modules.len().saturating_sub(REWRITES_LISTED / 2);
    let rest = (rest > 0).then(|| format!("- the rest in {}", count(rest, "more module")));
    [heading].into_iter().chain(entries).chain(rest).collect::<Vec<_>>().join("\n")
}

fn rewrite(summary: &Summary, lists_moves: bool) -> String {
    let moves = if lists_moves { new_addresses(summary) } else { String::new() };
    wrapped(&capitalized(&summary.action), "- ", "  ") + &moves
}

/// The moves that the action does not spell out, each after a line break.
fn new_addresses(summary: &Summary) -> String {
    let is_news = |other: &&Move| !summary.action.contains(&other.from) || !summary.action.contains(&other.to);
    let moves = summary.moves.iter().filter(is_news).map(|other| {
        let [from, to] = shortened(other, &summary.action).map(inert);
        let gap = if from.len() + to.len() + 8 > WIDTH { "\n      " } else { " " };
        format!("\n    {from}{gap}-> {to}")
    });
    moves.collect()
}

/// Both addresses, without a type that they share and that the line above has named.
fn shortened<'m>(Move { from, to }: &'m Move, action: &str) -> [&'m str; 2] {
    let block = Target::split_at_key(from).0;
    let kind = &block[..block.rfind('.').map_or(0, |dot| dot + 1)];
    match to.strip_prefix(kind).filter(|_| action.contains(kind)) {
        Some(to) => [&from[kind.len()..], to],
        None => [from, to],
    }
}

/// Notes of one code. Those that the reviewer must act on are listed; of others, one stands for all.
fn notes(account: &Account, findings: &[&Located]) -> String {
    let (first, advice) = (findings[0], capitalized(&findings[0].help));
    let (heading, limit) = match first.code {
        Code::ASSUMPTION => ("These rewrites may change behaviour:", REWRITES_LISTED),
        Code::OLD_ADDRESS => ("These lines still use an old address, and were not edited:", TASKS_LISTED),
        _ => {
            let others = Some(findings.len() - 1).filter(|&others| others > 0);
            let others = others.map(|at| format!(", and {at} more like it")).unwrap_or_default();
            return wrapped(
                &format!("Note: {} ({}{others}). {advice}.", first.message, account.place(first)),
                "",
                "  ",
            );
        }
    };
    let entries = findings.iter().take(limit).map(|located| match located.code {
        Code::OLD_ADDRESS => format!("- {}", inert(&account.place(located))),
        _ => wrapped(&format!("{}: {}", account.place(located), located.message), "- ", "  "),
    });
    let rest = (findings.len() > limit).then(|| format!("- and {} more", findings.len() - limit));
    [heading.to_owned()].into_iter().chain(entries).chain(rest).collect::<Vec<_>>().join("\n")
}

/// Addresses and paths stay whole, so that they can be searched for.
fn wrapped(text: &str, first: &str, later: &str) -> String {
    let options = Options::new(WIDTH).break_words(false).word_splitter(WordSplitter::NoHyphenation);
    textwrap::fill(&inert(text), options.initial_indent(first).subsequent_indent(later))
}
