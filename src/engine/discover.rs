//! Finds the modules under the paths on the command line.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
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
    let (mut all, mut targets) = (Found::default(), BTreeMap::<PathBuf, Target>::new());
    for found in paths.par_iter().map(|path| under(&current.join(path), current)).collect::<Vec<_>>() {
        let found = found.unwrap_or_else(|failure| Found { failures: vec![failure], ..Found::default() });
        all.failures.extend(found.failures);
        all.files.extend(found.files);
        for target in found.targets {
            let known = targets.entry(target.folder.clone()).or_insert_with(|| target.clone());
            known.chosen = known.chosen.take().zip(target.chosen).map(|(ours, theirs)| [ours, theirs].concat());
        }
    }
    Found { targets: targets.into_values().collect(), ..all }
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
    let (root, Walked { files, git_roots, errors }) = (&*top.root, Walked::from(&top.root));
    let git_roots: HashMap<_, Arc<Path>> =
        git_roots.iter().map(|root| (root.as_os_str(), root.as_path().into())).collect();
    let failures = errors.into_iter().map(|error| Failure::new(root, format!("cannot search: {error}"))).collect();
    let mut found = Found { failures, ..Found::default() };
    let mut by_folder = HashMap::<OsString, Vec<_>>::default();
    files.into_iter().for_each(|file| by_folder.entry(file.0.parent().unwrap_or(root).into()).or_default().push(file));
    for (folder, files) in by_folder {
        let folder = PathBuf::from(folder);
        let repository = folder.ancestors().find_map(|above| git_roots.get(above.as_os_str()));
        let repository = repository.unwrap_or(&top.repository);
        let is_hidden = |part: &OsStr| part.as_encoded_bytes().starts_with(b".");
        if files.iter().any(|(path, _)| name(path).kind() == FileKind::Configuration)
            && !folder.strip_prefix(root).is_ok_and(|way| way.iter().any(is_hidden))
        {
            found.targets.push(Target { folder, repository: repository.clone(), ..top.clone() });
        }
        found.files.entry(repository.clone()).or_default().extend(files);
    }
    // A `.gitignore` above a repository has hidden files from this walk that git would not hide.
    found.files.retain(|repository, _| {
        let mut above = repository.ancestors().skip(1).take_while(|folder| folder.starts_with(root));
        repository.starts_with(root) && !above.any(|folder| folder.join(".gitignore").exists())
    });
    found
}
