//! The README and the walk-through show real output, and the manual's links lead somewhere.

use crate::checkout::{self, Checkout};
use crate::harness::{self, Sandbox};

const README: &str = include_str!("../../README.md");
const WALKTHROUGH: &str = include_str!("../../docs/walkthrough.md");

/// The language and the text of each fenced block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

/// Whether the text is as shown, where a line `...` stands for any lines.
fn is_as_shown(text: &[&str], shown: &[&str]) -> bool {
    match shown {
        [] => text.is_empty(),
        ["...", rest @ ..] => (0..=text.len()).any(|skipped| is_as_shown(&text[skipped..], rest)),
        [line, rest @ ..] => text.first() == Some(line) && is_as_shown(&text[1..], rest),
    }
}

#[track_caller]
fn assert_as_shown(text: &str, shown: &str) {
    let [lines, shown_lines] = [text, shown].map(|text| Vec::from_iter(text.lines()));
    assert!(is_as_shown(&lines, &shown_lines), "the page shows:\n{shown}\nbut it is:\n{text}");
}

/// Runs the command of a `console` block, compares what it prints, and gives its exit code.
fn replay(sandbox: &Sandbox, console: &str) -> i32 {
    let (command, shown) = console.strip_prefix("$ tf-mod ").unwrap().split_once('\n').unwrap();
    let output = sandbox.run(command);
    assert_as_shown(&(output.stdout + &output.stderr), shown);
    output.exit
}

#[test]
fn the_readme_shows_what_its_commands_do() {
    const FILE: &str = "triagebot/ci.tf";
    let [(_, before), (_, merge), (_, after), (_, same), (_, differs), ..] = Vec::from_iter(blocks(README))[..] else {
        panic!("the README shows a merge, and then two proofs")
    };
    // These stand in for the 23 lines above the excerpt.
    let neighbours = "resource \"aws_iam_policy\" \"update_service\" {}\nresource \"aws_iam_user\" \"ci\" {}\n\
                      module \"ecr\" { source = \"example/ecr/aws\" }\n";
    let sandbox = checkout::sandbox();
    Checkout::new(&sandbox, ".", &[(FILE, &format!("{neighbours}{}{before}", "\n".repeat(20)))]);

    assert_eq!([replay(&sandbox, merge), replay(&sandbox, same)], [0, 0]);
    let merged = sandbox.read(FILE);
    assert_as_shown(&merged, &format!("...\n{after}"));
    sandbox.write(FILE, merged.replace(after.split("...\n").nth(1).unwrap(), ""));
    assert_eq!(replay(&sandbox, differs), 1);
}

#[test]
fn the_readme_lists_the_commands_as_help_does() {
    let help = Sandbox::new().run("--help").stdout;
    let groups = help.lines().skip_while(|line| !line.ends_with(':')).take_while(|line| *line != "Options:");
    let in_help = groups.filter_map(|line| match line.strip_prefix("  ") {
        Some(entry) => entry.split(' ').next().filter(|name| !name.is_empty()),
        None => line.strip_suffix(':'),
    });
    let tables = README.split("\n## ").find(|section| section.starts_with("Commands")).unwrap();
    let cells = tables.lines().filter_map(|row| row.strip_prefix("| ")?.split(" |").next());
    let in_readme = cells.flat_map(|cell| cell.split("), ")).map(|entry| entry.split('`').nth(1).unwrap_or(entry));
    assert_eq!(Vec::from_iter(in_readme), Vec::from_iter(in_help));
}

#[test]
fn the_walkthrough_goes_as_told() {
    const FILE: &str = "billing/main.tf";
    let (sandbox, mut exits) = (checkout::sandbox(), Vec::new());
    let repository = Checkout { sandbox: &sandbox, name: "." };
    for (language, text) in blocks(WALKTHROUGH) {
        match language {
            "hcl" => sandbox.write(FILE, text),
            "sh" => text.lines().for_each(|line| drop(repository.git(line.strip_prefix("git ").unwrap()))),
            "diff" => {
                let [old, new] = ['-', '+'].map(|sign| text.lines().find_map(|line| line.strip_prefix(sign)).unwrap());
                sandbox.write(FILE, sandbox.read(FILE).replace(old, new));
            }
            _ => exits.push(replay(&sandbox, text)),
        }
    }
    assert_eq!(exits, [1, 0, 0, 0, 0, 1, 0, 0]);
}

/// As GitHub makes it from a heading.
fn anchor(heading: &str) -> String {
    let letters = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    letters.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let project = harness::project();
    let below = ["docs", "codemods"].map(|folder| project.join(folder)).into_iter().flat_map(|folder| {
        harness::tree(&folder).into_keys().filter(|path| path.ends_with(".md")).map(move |path| folder.join(path))
    });
    for page in below.chain([project.join("README.md"), project.join("CHANGELOG.md")]) {
        let text = std::fs::read_to_string(&page).unwrap();
        // Fenced and inline code both lie between odd and even backticks.
        let prose: String = text.split('`').step_by(2).collect();
        let links = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (path, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if path.is_empty() { page.clone() } else { page.with_file_name(path) };
            let has_heading = || {
                let text = std::fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(target.exists() && (heading.is_empty() || has_heading()), "{} links to {link}", page.display());
        }
    }
}
