//! Points out old addresses in scripts, workflows and docs, which no rewrite can follow into.

use std::collections::BTreeSet;
use std::path::Path;

use aho_corasick::AhoCorasick;

use super::survey::Survey;
use super::{Report, disk};
use crate::engine::{Located, Location};
use crate::rewrite::Code;
use crate::text::{Excerpt, Span};

const EXTENSIONS: &[&str] = &[
    "", "sh", "bash", "zsh", "ps1", "bat", "cmd", "py", "rb", "go", "mk", "just", "yml", "yaml", "hcl", "groovy", "md",
    "rst", "adoc", "txt", "rego",
];

/// `reports` are those of one repository.
pub(super) fn point_out(survey: &Survey, mut reports: Vec<&mut Report>) {
    let moves = reports.iter().enumerate().flat_map(|(at, report)| {
        let moves = report.rewrites.iter().flat_map(|(_, summary)| &summary.moves);
        moves.filter(|it| !it.from.starts_with("local.")).map(move |it| (at, it.clone()))
    });
    let moves: Vec<_> = moves.collect();
    let Ok(search) = AhoCorasick::new(moves.iter().map(|(_, it)| it.from.split('[').next().unwrap_or_default())) else {
        return;
    };
    let in_name = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    let is_prose =
        |path: &&std::path::PathBuf| EXTENSIONS.contains(&&*path.extension().unwrap_or_default().to_string_lossy());
    for path in survey.other_files.iter().filter(is_prose) {
        let home = path.ancestors().find(|folder| survey.modules.contains(*folder));
        // The same address in another module's folder is that module's own.
        let is_about = |folder: &Path, before: &str| {
            home.is_none_or(|home| home == folder || (folder.starts_with(home) && before.ends_with('.')))
        };
        if home.is_some_and(|home| !reports.iter().any(|report| report.folder.starts_with(home))) {
            continue;
        }
        let (text, mut seen) = (disk::read(path).unwrap_or_default(), BTreeSet::new());
        for found in search.find_overlapping_iter(&*text) {
            let ((at, moved), before) = (&moves[found.pattern()], &text[..found.start()]);
            let is_whole =
                !before.ends_with(in_name) && !before.ends_with("data.") && !text[found.end()..].starts_with(in_name);
            if !is_whole || !is_about(&reports[*at].folder, before) {
                continue;
            }
            let excerpt = Excerpt::new(&text, Span::new(found.start(), found.end()));
            if seen.insert((*at, excerpt.line)) {
                let (location, message) =
                    (Location { path: path.clone(), excerpt }, format!("{} is now {}", moved.from, moved.to));
                let help = "update this if it means that object; `-target` with an old address silently does nothing"
                    .to_owned();
                reports[*at].findings.push(Located { code: Code::OLD_ADDRESS, location, message, help, weight: 0 });
            }
        }
    }
}
