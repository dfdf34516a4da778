//! `tf-mod --help`, with the commands in groups by their job.

use std::fmt::Write;

use clap::Command;

use crate::edit::{Description, Group};

/// Each heading, the codemods under it, and the other commands there. `merge-foreach` leads.
const GROUPS: [(&str, Option<Group>, &[&str]); 5] = [
    ("Loops and instances", Some(Group::Repetition), &["merge-foreach"]),
    ("Check a change", Some(Group::Checks), &["prove", "verify"]),
    ("Names, files and modules", Some(Group::Structure), &["rename"]),
    ("Modernise and repair", Some(Group::Repairs), &[]),
    ("Other commands", None, &["run", "explain", "lsp", "completions", "man"]),
];

/// Whether a group names the command, as one does for each that is no codemod.
pub(super) fn is_named(command: &str) -> bool {
    GROUPS.iter().any(|(.., named)| named.contains(&command))
}

pub(super) fn grouped(command: Command) -> Command {
    let place = |name: &str| {
        let named = GROUPS
            .iter()
            .enumerate()
            .find_map(|(at, (.., first))| Some((at, first.iter().position(|other| *other == name)?)));
        let group = Description::of(name).map(|codemod| codemod.group);
        named.or_else(|| Some((GROUPS.iter().position(|(_, own, _)| *own == group)?, usize::MAX))).unwrap_or_default()
    };
    let mut all: Vec<_> = command.get_subcommands().collect();
    all.sort_by_key(|listed| place(listed.get_name()));
    let (styles, mut list) = (command.get_styles(), String::new());
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let width = all.iter().map(|listed| listed.get_name().len()).max().unwrap_or_default();
    let indent = " ".repeat(width + 4);
    for group in all.chunk_by(|left, right| place(left.get_name()).0 == place(right.get_name()).0) {
        let _ = writeln!(list, "{header}{}:{header:#}", GROUPS[place(group[0].get_name()).0].0);
        for listed in group {
            let about =
                textwrap::wrap(&listed.get_about().map(ToString::to_string).unwrap_or_default(), 100 - indent.len())
                    .join(&format!("\n{indent}"));
            let _ = writeln!(list, "  {literal}{:width$}{literal:#}  {about}", listed.get_name());
        }
        list.push('\n');
    }
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{list}{header}Options:{header:#}\n{{options}}{{after-help}}"
    );
    command.help_template(template)
}
