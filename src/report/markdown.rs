//! The body of a pull request. It holds no diff, which the pull request shows anyway.

use std::path::Path;

use super::account::Account;
use super::{View, capitalized, count, holds_back_repository, inert, is_error};
use crate::edit::Role;
use crate::engine::Located;
use crate::engine::{Report, Run};

/// GitHub refuses a body of more than 65,536 characters, so each list has a share of them.
const TABLE_BYTES: usize = 18_000;
const LIST_BYTES: usize = 8_000;
const NOTES_OF_ONE_CODE: usize = 5;
/// A longer table of addresses is folded away.
const MOVES_IN_SIGHT: usize = 10;

pub(crate) fn report(run: &Run, view: View) -> String {
    let changed = run.changes_by_repository();
    let mut sections = Vec::new();
    for root in changed.keys() {
        sections.extend((run.repositories.len() > 1).then(|| format!("# {}", code(&view.shown(root)))));
        sections.extend(repository(run, root));
    }
    let findings = |is_listed: &dyn Fn(&Report, &Located) -> bool| {
        let listed = super::findings(run).filter(|(report, it)| is_listed(report, it));
        let item = |(_, it): (_, &Located)| {
            let place = format!("{}:{}", view.shown(&it.location.path), it.location.excerpt.line);
            format!("- {}: {} ({}). {}.", code(&place), prose(&it.message), code(it.code.name), advice(&it.help))
        };
        fitted(listed.map(item).collect(), LIST_BYTES)
    };
    let failures = run.failures.iter().map(|failure| {
        let line = failure.excerpt.as_ref().map(|excerpt| format!(":{}", excerpt.line)).unwrap_or_default();
        format!("- {}: {}", code(&(view.shown(&failure.path) + &line)), prose(&failure.message))
    });
    let lists = [
        ("Problems", findings(&is_error)),
        ("Repositories left alone", findings(&|report, it| !is_error(report, it) && holds_back_repository(it))),
        ("Errors", fitted(failures.collect(), LIST_BYTES)),
    ];
    let level = if run.repositories.len() > 1 { "#" } else { "##" };
    let lists = lists.into_iter().filter(|(_, list)| !list.is_empty());
    sections.extend(lists.map(|(title, list)| format!("{level} {title}\n\n{list}")));
    if sections.is_empty() {
        let verdict = if view.is_diagnosis { "No problems found" } else { "Nothing to change" };
        sections.push(format!("{verdict} in {}.", count(run.modules, "module")));
    }
    // A reviewer asks why a neighbour was spared, and not about modules that the change never enters.
    let declined = findings(&|report, it| {
        let is_near = run.changes.is_empty() || !report.rewrites.is_empty();
        is_near && it.code.role == Role::Declined && !is_error(report, it) && !holds_back_repository(it)
    });
    sections.extend((!declined.is_empty()).then(|| folded("What was left alone, and why", &declined)));
    sections.join("\n\n") + "\n"
}

fn repository(run: &Run, root: &Path) -> Vec<String> {
    let account = Account::new(run, root);
    let modules = account.modules();
    let rewrites = || modules.iter().flat_map(|(path, summaries)| summaries.iter().map(move |summary| (path, summary)));
    let module = |path: &str| cell(&code(if path.is_empty() { "." } else { path }));
    let change =
        |(before, after): (usize, usize)| if before == after { String::new() } else { format!("{before} → {after}") };
    let rows = rewrites().map(|(path, it)| {
        format!("| {} | {} | {} |", module(path), cell(&prose(&capitalized(&it.action))), change(it.lines))
    });
    // A backtick in a folder's name quotes nothing.
    let spell = if modules.keys().any(|path| path.contains('`')) { |text: &str| spelled(vec![text]) } else { prose };
    let mut sections = vec![format!("## {}", account.subject(spell)), account.introduction()];
    if account.told_by_subject().is_none() {
        sections.push(format!("| Module | Change | Lines |\n|---|---|--:|\n{}", fitted(rows.collect(), TABLE_BYTES)));
    }
    let moves = rewrites().flat_map(|(path, summary)| summary.moves.iter().map(move |other| (path, other)));
    let moves: Vec<_> = moves
        .map(|(path, it)| format!("| {} | {} | {} |", module(path), cell(&code(&it.from)), cell(&code(&it.to))))
        .collect();
    let (length, table) =
        (moves.len(), format!("| Module | From | To |\n|---|---|---|\n{}", fitted(moves, TABLE_BYTES)));
    match length {
        0 => {}
        1..=MOVES_IN_SIGHT => sections.push(format!("### New addresses\n\n{table}")),
        _ => sections.push(folded(&format!("{length} new addresses"), &table)),
    }
    let notes: Vec<_> = account.notes().iter().map(|findings| note(&account, findings)).collect();
    sections.extend((!notes.is_empty()).then(|| format!("### Notes\n\n{}", fitted(notes, LIST_BYTES))));
    sections.extend([format!("### What the plan should show\n\n{}", account.expectation()), account.credit()]);
    sections.retain(|section| !section.is_empty());
    sections
}

/// Some findings give a bare command as their help.
fn advice(help: &str) -> String {
    if help.starts_with("tf-mod ") { format!("Run {}", code(help)) } else { prose(&capitalized(help)) }
}

fn note(account: &Account, findings: &[&Located]) -> String {
    let listed = findings.iter().take(NOTES_OF_ONE_CODE);
    let items: String =
        listed.map(|located| format!("\n  - {}: {}", code(&account.place(located)), prose(&located.message))).collect();
    let rest = findings.len().saturating_sub(NOTES_OF_ONE_CODE);
    let rest = if rest > 0 { format!("\n  - and {rest} more of this kind") } else { String::new() };
    format!("- **{}**: {}.{items}{rest}", findings[0].code.name, prose(&findings[0].help))
}

/// As many lines as fit, and a count of the rest.
pub(super) fn fitted(mut lines: Vec<String>, bytes: usize) -> String {
    let (all, mut used) = (lines.len(), 0);
    lines.retain(|line| {
        used += line.len() + 1;
        used <= bytes
    });
    let rest = all - lines.len();
    lines.extend((rest > 0).then(|| format!("\nAnd {rest} more, which `--format json` lists.")));
    lines.join("\n")
}

pub(super) fn folded(title: &str, content: &str) -> String {
    format!("<details>\n<summary>{title}</summary>\n\n{content}\n\n</details>")
}

/// A sentence with the user's words in it. All but plain words are set as code, which is the one
/// place where a forge makes no link, mention, emoji or markup of them.
pub(super) fn prose(text: &str) -> String {
    // Our own quoted phrases become code as they stand.
    let is_paired = text.matches('`').count().is_multiple_of(2);
    spelled(if is_paired { text.split('`').collect() } else { vec![text] })
}

/// Every second piece is code already.
fn spelled(pieces: Vec<&str>) -> String {
    let mut words = Vec::new();
    for (at, piece) in pieces.into_iter().enumerate() {
        match at % 2 {
            0 => words.extend(piece.split_inclusive(' ').map(word)),
            _ => words.push((piece.to_owned(), true, "")),
        }
    }
    // Neighbouring spans become one. Two that touched would be read as one with backticks inside.
    words.retain(|(text, _, ending)| !text.is_empty() || !ending.is_empty());
    words.dedup_by(|next, last| {
        let are_neighbours = last.1 && next.1 && matches!(last.2, "" | " ");
        if are_neighbours {
            (last.0, last.2) = (format!("{}{}{}", last.0, last.2, next.0), next.2);
        }
        are_neighbours
    });
    words.into_iter().map(|(text, is_code, ending)| if is_code { code(&text) } else { text } + ending).collect()
}

/// A word, whether it must be set as code, and the punctuation after it.
fn word(spaced: &str) -> (String, bool, &str) {
    let word = spaced.trim_end_matches([' ', ',', ';', ':', '.']);
    let is_plain = !word.starts_with('-') && word.chars().all(|c| c.is_alphanumeric() || "-'".contains(c));
    let is_number = word.chars().all(|c| c.is_ascii_digit() || c == '.');
    (word.to_owned(), !is_plain && !is_number, &spaced[word.len()..])
}

pub(super) fn code(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let (fence, pad) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{pad}{}{pad}{fence}", inert(text))
}

/// A bar ends a table's cell even inside code.
pub(super) fn cell(markdown: &str) -> String {
    markdown.replace('|', "\\|")
}

#[test]
fn only_plain_words_stay_outside_code() {
    assert_eq!(
        prose("merge 2 blocks into aws_vpc.main, then `a b`."),
        "merge 2 blocks into `aws_vpc.main`, then `a b`."
    );
    assert_eq!(prose("ask @team about #1 <b> [x](y)"), "ask `@team` about `#1 <b> [x](y)`");
    assert_eq!(prose("a`b *c*"), "`` a`b *c* ``");
    assert_eq!(prose("<i>`x`<b>\nend"), "`<i>x<b>\\nend`");
}
