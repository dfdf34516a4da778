//! Finds the modules under the paths on the command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use crate::syntax::{FileKind, FileName};
use crate::workspace::paths::{git_root, name};
use crate::workspace::{Failure, RepositoryFiles, Walked};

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

#[derive(Default)]
pub(super) struct Found {
    /// In folder order, each module once.
    pub targets: Vec<Target>,
    pub failures: Vec<Failure>,
    /// Those of the repositories that were walked whole.
    pub files: RepositoryFiles,
}

pub(super) fn modules(paths: &[PathBuf], current: &Path) -> Found {
    let mut all = Found::default();
    for found in paths.par_iter().map(|path| under(&current.join(path), current)).collect::<Vec<_>>() {
        let found = found.unwrap_or_else(|failure| Found { failures: vec![failure], ..Found::default() });
        all.failures.extend(found.failures);
        all.files.extend(found.files);
        all.targets.extend(found.targets);
    }
    all.targets.par_sort_by(|one, other| one.folder.cmp(&other.folder));
    all.targets.dedup_by(|again, first| {
        let is_again = again.folder.as_os_str() == first.folder.as_os_str();
        if is_again {
            first.chosen = first.chosen.take().zip(again.chosen.take()).map(|(ours, theirs)| [ours, theirs].concat());
        }
        is_again
    });
    all
}

fn under(path: &Path, current: &Path) -> Result<Found, Failure> {
    // A link to a file belongs to the module that holds the link.
    let file = (path.exists() && !path.is_dir()).then(|| name(path));
    let folder = if file.is_some() { path.parent().unwrap_or(path) } else { path };
    let root = dunce::canonicalize(folder).map_err(|error| Failure::io(path, "read this path", &error))?;
    let outside_git = if root.starts_with(current) { current } else { &root };
    let repository = git_root(&root).unwrap_or(outside_git).into();
    let top = Target { folder: root.clone(), root: root.into(), repository, chosen: None };
    match file {
        Some(file) if file.kind() == FileKind::Configuration => {
            Ok(Found { targets: vec![Target { chosen: Some(vec![file]), ..top }], ..Found::default() })
        }
        Some(_) => {
            Err(Failure::new(path, "this is no Terraform file").help("name a folder, or a `.tf` or `.tofu` file"))
        }
        None => Some(search(&top)).filter(|found| found.targets.len() + found.failures.len() > 0).ok_or_else(|| {
            Failure::new(&top.root, "there are no Terraform files here")
                .help("hidden folders and what `.gitignore` lists are not searched")
        }),
    }
}

fn search(top: &Target) -> Found {
    let (root, Walked { folders, errors }) = (&*top.root, Walked::from(&top.root));
    let failures = errors.into_iter().map(|error| Failure::new(root, format!("cannot search: {error}"))).collect();
    let mut found = Found { failures, ..Found::default() };
    let mut by_repository = HashMap::<OsString, (_, Vec<_>)>::default();
    for folder in folders {
        let repository = folder.repository.clone().unwrap_or_else(|| top.repository.clone());
        if folder.is_module {
            found.targets.push(Target { folder: folder.path.clone(), repository: repository.clone(), ..top.clone() });
        }
        by_repository.entry(repository.as_os_str().into()).or_insert_with(|| (repository, Vec::new())).1.push(folder);
    }
    found.files.extend(by_repository.into_values());
    // A `.gitignore` above a repository has hidden files from this walk that git would not hide.
    found.files.retain(|repository, _| {
        let mut above = repository.ancestors().skip(1).take_while(|folder| folder.starts_with(root));
        repository.starts_with(root) && !above.any(|folder| folder.join(".gitignore").exists())
    });
    found
}
