//! Saves one patch file for each changed repository.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::engine::{Change, Delivery, Run};
use crate::workspace::Failure;
use crate::workspace::git::{Author, Git};
use crate::workspace::paths;

/// `render` gets a repository, its changes as git stores them, and who git says the user is.
pub(crate) fn write_patches(
    run: &mut Run,
    folder: &Path,
    render: impl Fn(&Run, &Path, &[Change], Option<Author>) -> String + Sync,
) {
    // Unchanged repositories count too, so that a name does not depend on what was found.
    let names = file_names(run.repositories.keys().map(|root| &**root));
    let saved = run.changes_by_repository().into_par_iter().map(|(root, changes)| {
        let save = || {
            let stored = |change: &&Change| Git::at(&root).map_or(Ok((*change).clone()), |git| as_stored(git, change));
            let changes = changes.iter().map(stored).collect::<Result<Vec<_>, _>>()?;
            let patch = render(run, &root, &changes, Git { root: &root }.author());
            let path = folder.join(&names[&*root]);
            let written = fs::create_dir_all(folder).and_then(|()| super::write::replace(&path, &patch));
            written.map(|()| paths::real(&path)).map_err(|error| Failure::io(&path, "write this patch", &error))
        };
        (save(), root)
    });
    for (result, root) in saved.collect::<Vec<_>>() {
        match result {
            Ok(path) => drop(run.deliveries.insert(root, Delivery::Patch(path))),
            Err(failure) => run.abandon(&root, failure),
        }
    }
}

/// `git am` patches what git stores, and that may have LF where the checkout has CRLF.
fn as_stored(git: Git, change: &Change) -> Result<Change, Failure> {
    let name = git.name(&change.path);
    let with_lf = |text: &str| text.replace("\r\n", "\n");
    let is_converted = match (&change.before, &change.after) {
        (Some(before), _) => {
            let stored = git.output(&["cat-file", "blob", &format!(":0:{name}")], "")?.stdout;
            if stored != before.as_bytes() && stored != with_lf(before).as_bytes() {
                return Err(Failure::new(
                    &change.path,
                    "git stores this file through a filter, so no patch would apply",
                )
                .help("use --commit for this repository"));
            }
            stored != before.as_bytes()
        }
        (None, Some(after)) if after.contains("\r\n") => {
            git.feed(&["hash-object", "--stdin", &format!("--path={name}")], after)?
                == git.feed(&["hash-object", "--stdin", "--no-filters"], &with_lf(after))?
        }
        (None, _) => false,
    };
    let convert =
        |text: &Option<Arc<str>>| text.clone().map(|text| if is_converted { with_lf(&text).into() } else { text });
    Ok(Change { before: convert(&change.before), after: convert(&change.after), ..change.clone() })
}

/// A repository's folder name, after as many of its parents' as tell it from the others.
fn file_names<'p>(roots: impl Iterator<Item = &'p Path>) -> BTreeMap<&'p Path, String> {
    let roots: Vec<_> = roots.collect();
    // Many file systems take `Infra` and `infra` for one name.
    let mut uses = HashMap::<_, usize>::default();
    roots.iter().flat_map(|root| stems(root)).for_each(|stem| *uses.entry(stem.to_lowercase()).or_default() += 1);
    let mut taken = HashSet::default();
    let named = roots.into_iter().map(|root| {
        let stems = stems(root);
        let stem = stems.iter().find(|stem| uses[&stem.to_lowercase()] == 1).or(stems.first());
        let stem = stem.map_or("root", String::as_str);
        let mut numbered = (1..).map(|number| if number == 1 { stem.to_owned() } else { format!("{stem}-{number}") });
        (root, numbered.find(|name| taken.insert(name.to_lowercase())).unwrap_or_default() + ".patch")
    });
    named.collect()
}

/// `infra`, `team-infra`, `src-team-infra` and so on. None hides from `*.patch` or looks like a flag.
fn stems(root: &Path) -> Vec<String> {
    let folders = root.components().filter(|part| matches!(part, Component::Normal(_)));
    let names: Vec<_> =
        folders.map(|component| component.as_os_str().to_string_lossy().replace(char::is_control, "_")).collect();
    let stems = (0..names.len()).rev().map(|first| names[first..].join("-").trim_start_matches(['.', '-']).to_owned());
    stems.filter(|stem| !stem.is_empty()).collect()
}

#[test]
fn no_two_repositories_share_a_file_name() {
    let roots = ["/a/infra", "/b/Infra", "/c/.dns", "/d/a-infra", "/e/NET", "/e/net"];
    let names = file_names(roots.iter().map(Path::new)).into_values().collect::<Vec<_>>();
    assert_eq!(names, ["infra.patch", "b-Infra.patch", "dns.patch", "d-a-infra.patch", "NET.patch", "net-2.patch"]);
}
