//! Finds the modules under the paths on the command line.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use foldhash::HashSet;
use ignore::{DirEntry, WalkState};
use rayon::prelude::*;

use crate::syntax::{FileKind, FileName};
use crate::workspace::Failure;
use crate::workspace::paths::{git_root, name, walk};

#[derive(Clone)]
pub(super) struct Target {
    pub folder: PathBuf,
    /// The path on the command line that led here; for a file, its folder.
    pub root: Arc<Path>,
    /// The git repository or, outside git, the folder beyond which nothing is written.
    pub repository: Arc<Path>,
    /// `None` if all of the module's files were asked for.
    pub chosen: Option<Vec<FileName>>,
}

/// In folder order, each module once.
pub(super) fn targets(paths: &[PathBuf], current: &Path, failures: &mut Vec<Failure>) -> Vec<Target> {
    let mut targets = BTreeMap::<PathBuf, Target>::new();
    for (found, problems) in paths.par_iter().map(|path| under(&current.join(path), current)).collect::<Vec<_>>() {
        failures.extend(problems);
        for target in found {
            let known = targets.entry(target.folder.clone()).or_insert_with(|| target.clone());
            known.chosen = known.chosen.take().zip(target.chosen).map(|(ours, theirs)| [ours, theirs].concat());
        }
    }
    targets.into_values().collect()
}

fn under(path: &Path, current: &Path) -> (Vec<Target>, Vec<Failure>) {
    // A link to a file belongs to the module that holds the link.
    let file = (path.exists() && !path.is_dir()).then(|| name(path));
    let folder = if file.is_some() { path.parent().unwrap_or(path) } else { path };
    let root: Arc<Path> = match dunce::canonicalize(folder) {
        Ok(root) => root.into(),
        Err(error) => return (Vec::new(), vec![Failure::io(path, "read this path", &error)]),
    };
    let outside_git: Arc<Path> = if root.starts_with(current) { current.into() } else { root.clone() };
    let target = |folder: PathBuf, chosen| {
        let repository = git_root(&folder).map_or_else(|| outside_git.clone(), Arc::from);
        Target { folder, root: root.clone(), repository, chosen }
    };
    match file {
        Some(file) if file.kind() == FileKind::Configuration => {
            return (vec![target(root.to_path_buf(), Some(vec![file]))], Vec::new());
        }
        Some(_) => {
            return (
                Vec::new(),
                vec![Failure::new(path, "this is no Terraform file").help("name a folder, or a `.tf` or `.tofu` file")],
            );
        }
        None => {}
    }
    let (folders, mut failures) = module_folders(&root);
    if folders.is_empty() && failures.is_empty() {
        failures.push(
            Failure::new(&root, "there are no Terraform files here")
                .help("hidden folders and what `.gitignore` lists are not searched"),
        );
    }
    (folders.into_par_iter().map(|folder| target(folder, None)).collect(), failures)
}

fn module_folders(root: &Path) -> (HashSet<PathBuf>, Vec<Failure>) {
    let (sender, found) = mpsc::channel();
    walk(root).threads(rayon::current_num_threads()).build_parallel().run(|| {
        Box::new(|entry| {
            let is_configuration = |entry: &DirEntry| {
                entry.file_type().is_some_and(|file_type| !file_type.is_dir())
                    && name(entry.path()).kind() == FileKind::Configuration
            };
            if entry.as_ref().map_or(true, is_configuration) {
                sender.send(entry).expect("the receiver outlives the walk");
            }
            WalkState::Continue
        })
    });
    let (mut folders, mut errors) = (HashSet::default(), BTreeSet::new());
    for entry in found.try_iter() {
        match entry {
            Ok(entry) => folders.extend(entry.path().parent().map(Path::to_owned)),
            Err(error) => errors.extend([format!("cannot search: {error}")]),
        }
    }
    (folders, errors.into_iter().map(|message| Failure::new(root, message)).collect())
}
