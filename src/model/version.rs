//! Version constraints, and what `required_version` says about an engine feature.

use crate::syntax::{Attribute, File, Module};

pub(crate) type Version = [u64; 3];

/// One `required_version` argument.
#[derive(Clone, Copy)]
pub(crate) struct Requirement<'a> {
    pub file: &'a File,
    pub attribute: &'a Attribute<'a>,
    /// The lowest version allowed, and the first one past those allowed.
    range: (Version, Version),
}

impl<'a> Requirement<'a> {
    /// The requirements in force. One in an override file replaces all before it.
    pub fn all(module: &'a Module) -> Vec<Self> {
        let settings = module.blocks().filter(|(_, block)| block.kind == "terraform");
        let found = settings.filter_map(|(file, block)| {
            let attribute = block.body.attribute("required_version")?;
            Some(Requirement { file, attribute, range: range(&attribute.value.as_string(file.text())?) })
        });
        let (mut overriding, plain): (Vec<_>, Vec<_>) =
            found.partition(|requirement| requirement.file.name.is_override());
        overriding.pop().map_or(plain, |last| vec![last])
    }

    pub fn allows_older_than(&self, version: Version) -> bool {
        self.range.0 < version
    }

    pub fn allows_at_least(&self, version: Version) -> bool {
        self.range.1 > version
    }
}

/// For a constraint that allows one release alone, the one that allows it and all later ones.
pub(crate) fn pin_as_minimum(constraint: &str) -> Option<String> {
    let number = constraint.trim().trim_start_matches('=').trim_start();
    let is_release = !number.is_empty() && number.chars().all(|c| c.is_ascii_digit() || c == '.');
    is_release.then(|| format!(">= {number}"))
}

fn range(constraints: &str) -> (Version, Version) {
    const NONE: Version = [0; 3];
    const ALL: Version = [u64::MAX; 3];
    let bounds = constraints.split(',').map(|constraint| {
        let number = constraint.trim_start_matches(|c: char| !c.is_ascii_digit());
        let operator = constraint[..constraint.len() - number.len()].trim_end_matches('v').trim();
        let release = number.split(['-', '+']).next().unwrap_or_default();
        let parts: Vec<u64> = release.trim().split('.').map_while(|part| part.parse().ok()).collect();
        let version @ [major, minor, patch] = [0, 1, 2].map(|at| parts.get(at).copied().unwrap_or(0));
        let next = [major, minor, patch.saturating_add(1)];
        match (operator, parts.len()) {
            (_, 0) => (NONE, ALL),
            ("" | "=", _) => (version, next),
            (">=", _) | ("~>", 1) => (version, ALL),
            (">", _) => (next, ALL),
            ("<=", _) => (NONE, next),
            ("<", _) => (NONE, version),
            ("~>", 2) => (version, [major.saturating_add(1), 0, 0]),
            ("~>", _) => (version, [major, minor.saturating_add(1), 0]),
            _ => (NONE, ALL),
        }
    });
    bounds.fold((NONE, ALL), |(low, high), (from, to)| (low.max(from), high.min(to)))
}

#[test]
fn constraints_are_read_as_the_engines_read_them() {
    // (constraint, allows older than 1.1, allows 1.1 or later)
    let cases = [
        ("~> 1.0", true, true),
        ("~> 1.0.0", true, false),
        ("~> 1", true, true),
        ("~>0.12.31", true, false),
        (">= 0.13.0, < 2.0.0", true, true),
        (">= 0.13, < 1.1", true, false),
        ("<= 1.1", true, true),
        ("1.0.11", true, false),
        ("= v1.1.0", false, true),
        ("> 1.0.99", true, true),
        (">= 1.1.0-beta1, != 1.2.0", false, true),
    ];
    for (constraint, older, newer) in cases {
        let (low, high) = range(constraint);
        assert_eq!((low < [1, 1, 0], high > [1, 1, 0]), (older, newer), "{constraint}");
    }
}
