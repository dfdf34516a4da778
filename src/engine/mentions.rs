//! Points out old addresses where no rewrite can follow: scripts, pipelines and the readers
//! of remote state.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use aho_corasick::packed::Searcher;
use aho_corasick::{AhoCorasick, MatchKind};
use rayon::prelude::*;

use super::run::Report;
use super::{Located, Location};
use crate::edit::{Code, Move};
use crate::model::{Kind, Target};
use crate::text::{Excerpt, Span};
use crate::workspace::{REMOTE_STATE, Survey, Workspace, paths};

/// The flags and commands that take an address. Without one, a file only talks about addresses.
const COMMANDS: [&str; 12] = [
    "-target",
    "-replace",
    "state mv",
    "state rm",
    "state show",
    "state list",
    "form import",
    "tofu import",
    "grunt import",
    " taint",
    " untaint",
    "TF_TARGET",
];

static ANY_COMMAND: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(COMMANDS).expect("a few short words fit")
});

/// `reports` are those of one repository.
pub(super) fn point_out(workspace: &Workspace, survey: &Survey, mut reports: Vec<&mut Report>) {
    let mut sought = Vec::new();
    for (at, report) in reports.iter().enumerate() {
        for moved in report.rewrites.iter().flat_map(|(_, summary)| &summary.moves) {
            sought.extend(spellings(moved).into_iter().map(|spelling| (spelling, at, moved.clone())));
        }
    }
    let all = || sought.iter().map(|(spelling, ..)| spelling);
    // Whether a text has any is many times quicker to tell than where each one is, as long as they are few.
    let (any, each) = (LazyLock::new(|| Searcher::new(all())), LazyLock::new(|| AhoCorasick::new(all()).ok()));
    let reads_state = sought.iter().any(|(spelling, ..)| spelling.starts_with(REMOTE_STATE));
    let has_names =
        sought.iter().any(|(.., moved)| is_of_kind(moved, Kind::Variable) || is_of_kind(moved, Kind::Output));
    let configuration = survey.state_readers.iter().filter(|_| reads_state).map(|path| (path, true));
    let folders: Vec<_> = reports.iter().map(|report| report.folder.clone()).collect();
    let names: BTreeSet<_> = folders.iter().filter_map(|folder| folder.file_name()).map(plain).collect();
    let files = survey.scripts.iter().chain(&survey.orchestration).map(|path| (path, false)).chain(configuration);
    let found = Vec::from_iter(files).into_par_iter().with_max_len(8).flat_map_iter(|(path, is_configuration)| {
        let lists_ours = || survey.is_inventory(path) && path.iter().rev().any(|part| names.contains(&plain(part)));
        let is_worth_a_search = |text: &[u8]| {
            any.as_ref().is_none_or(|any| any.find(text).is_some())
                && (has_names || ANY_COMMAND.is_match(text) || lists_ours())
        };
        let (text, mut findings) = (workspace.read_if(path, survey.is_regular(path), &is_worth_a_search), Vec::new());
        let Some((text, search)) = text.and_then(|text| Some((text, each.as_ref()?))) else { return findings };
        let names_objects = ANY_COMMAND.is_match(&*text);
        let mut seen = BTreeSet::new();
        // The same address in another module's folder is that module's own, unless the script goes elsewhere.
        let home = survey.home(path).filter(|_| !is_configuration);
        let is_about = |folder: &Path, before: &str| {
            home.is_none_or(|home| {
                home == folder
                    || (folder.starts_with(home) && before.ends_with('.'))
                    || text.contains(&paths::relative(folder, home))
            })
        };
        for found in search.find_overlapping_iter(&*text) {
            let ((spelling, at, moved), span) = (&sought[found.pattern()], Span::new(found.start(), found.end()));
            let is_listed = survey.is_inventory(path) && is_named_for(path, &folders[*at]);
            if spelling.starts_with(Target::split_at_key(&moved.from).0) && !names_objects && !is_listed {
                continue;
            }
            let is_whole = span.is_whole_name_in(&text) && !text[..span.start].ends_with("data.");
            // A rename follows each `dependency` of Terragrunt that means the module, or is declined.
            let mut way = text[..span.start].rsplit(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
            let is_dependency = way.next().is_some_and(|way| way.starts_with("dependency."));
            if !is_whole
                || is_dependency
                || !(is_listed || is_about(&folders[*at], &text[..span.start]))
                || (is_configuration && !spelling.starts_with(REMOTE_STATE))
            {
                continue;
            }
            // What follows a variable's name is its value, which may be a secret.
            let excerpt = Excerpt::new(if is_of_kind(moved, Kind::Variable) { &text[..span.end] } else { &text }, span);
            if seen.insert((*at, excerpt.line)) {
                let (location, message) =
                    (Location { path: path.clone(), excerpt }, format!("{} is now {}", moved.from, moved.to));
                let help = "update this line if it means that one; nothing else will".to_owned();
                findings.push((*at, Located { code: Code::OLD_ADDRESS, location, message, help, weight: 0 }));
            }
        }
        findings
    });
    found.collect::<Vec<_>>().into_iter().for_each(|(at, finding)| reports[at].findings.push(finding));
}

/// As `tests/modules/net_vpc/simple.yaml` is for `modules/net-vpc`.
fn is_named_for(test: &Path, module: &Path) -> bool {
    module.file_name().is_some_and(|module| test.iter().any(|part| plain(part) == plain(module)))
}

/// A folder of tests may have to be an identifier, as `s1_network` is for `1-network`.
fn plain(name: &std::ffi::OsStr) -> String {
    let name = name.to_string_lossy().replace('-', "_");
    let numbered = name.strip_prefix(char::is_alphabetic).filter(|rest| rest.starts_with(char::is_numeric));
    numbered.unwrap_or(&name).to_owned()
}

fn is_of_kind(moved: &Move, kind: Kind) -> bool {
    moved.source().is_some_and(|address| address.kind == kind)
}

/// How code outside the module says the old address.
fn spellings(moved: &Move) -> Vec<String> {
    let with = |prefixes: &[&str], name: &str| prefixes.iter().map(|prefix| format!("{prefix}{name}")).collect();
    match moved.source().map(|address| (address.kind, address.name)) {
        Some((Kind::Variable, name)) => {
            with(&["TF_VAR_", "-var ", "-var=", "-var \"", "-var=\"", "-var '", "-var='"], name)
        }
        Some((Kind::Output, name)) => with(&[REMOTE_STATE, "output ", "output -raw ", "output -json "], name),
        Some((Kind::Local, _)) => Vec::new(),
        // A shell needs a key's quotes escaped, so only the start of a key is sure.
        _ => match moved.from.split_once("[\"") {
            Some((block, key)) => {
                ["[\"", "[\\\""].iter().map(|open| format!("{block}{open}{}", key.trim_end_matches("\"]"))).collect()
            }
            None => vec![moved.from.clone()],
        },
    }
}

#[test]
fn a_folder_of_tests_is_known_by_the_name_of_its_module() {
    let is_for = |test: &str, module: &str| is_named_for(test.as_ref(), module.as_ref());
    assert!(is_for("tests/modules/net_vpc/simple.yaml", "modules/net-vpc"));
    assert!(is_for("tests/stages/s1_network/simple.yaml", "stages/1-network"));
    assert!(!is_for("tests/stages/s2_network/simple.yaml", "stages/1-network"));
}
