//! The files of one folder, which the engines read as a whole, and the files around it that a
//! rewrite may have to follow into.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Block, File, FileKind, FileName};

/// Cheap to clone: a rewritten module shares the files that did not change.
#[derive(Clone, Debug, Default)]
pub(crate) struct Module {
    pub folder: PathBuf,
    /// In name order, as the engines read them.
    files: Vec<File>,
    /// The test, mock and query files that refer to it, if they have been asked for.
    companions: Vec<File>,
    /// The files of its callers that import into it, if they have been asked for.
    pub importers: Vec<Importer>,
    /// Those of the `.tofu` files that it has, or has had.
    tofu_stems: BTreeSet<String>,
}

/// A file of a caller, with an `import` block that aims into the module.
#[derive(Clone, Debug)]
pub(crate) struct Importer {
    pub file: File,
    /// The names of the calls that lead from there to here.
    pub route: Vec<String>,
}

/// Which engines read a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Readers {
    Both,
    Terraform,
    OpenTofu,
}

impl Readers {
    pub fn overlaps(self, other: Readers) -> bool {
        self == other || self == Readers::Both || other == Readers::Both
    }
}

impl Module {
    pub fn new(folder: &Path) -> Self {
        Module { folder: folder.to_owned(), ..Module::default() }
    }

    /// One file that stands alone, whatever its name.
    pub fn of_file(folder: &Path, file: File) -> Self {
        Module { files: vec![file], ..Module::new(folder) }
    }

    /// The configuration files.
    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.files.iter()
    }

    pub fn companions(&self) -> impl Iterator<Item = &File> {
        self.companions.iter()
    }

    pub fn file(&self, name: &FileName) -> Option<&File> {
        let own =
            [&self.files, &self.companions].into_iter().find_map(|files| Some(&files[position(files, name).ok()?]));
        own.or_else(|| self.importers.iter().map(|importer| &importer.file).find(|file| file.name == *name))
    }

    /// Every top-level block of the configuration, in source order.
    pub fn blocks(&self) -> impl Iterator<Item = (&File, &Block<'_>)> {
        self.files().flat_map(|file| file.body().blocks().map(move |block| (file, block)))
    }

    pub fn readers(&self, name: &FileName) -> Readers {
        match () {
            () if name.is_tofu() => Readers::OpenTofu,
            () if !self.tofu_stems.is_empty()
                && self.tofu_stems.contains(name.stem())
                && self.file(&name.twin()).is_some() =>
            {
                Readers::Terraform
            }
            () => Readers::Both,
        }
    }

    /// Replaces the file of this name, or adds it.
    pub fn put(&mut self, file: File) {
        self.tofu_stems.extend(file.name.is_tofu().then(|| file.name.stem().to_owned()));
        let files = if file.name.kind() == FileKind::Configuration { &mut self.files } else { &mut self.companions };
        // They mostly come in order.
        let is_last = files.last().is_none_or(|last| last.name < file.name);
        match if is_last { Err(files.len()) } else { position(files, &file.name) } {
            Ok(at) => files[at] = file,
            Err(at) => files.insert(at, file),
        }
    }

    /// Takes in a file's new text, if the file is one of the module's or new in its folder.
    pub fn update(&mut self, file: &File) {
        let importers = self.importers.iter_mut().filter(|importer| importer.file.name == file.name);
        importers.for_each(|importer| importer.file = file.clone());
        let is_own = file.name.kind() == FileKind::Configuration && file.name.folder().is_empty();
        if is_own || position(&self.companions, &file.name).is_ok() {
            self.put(file.clone());
        }
    }

    pub fn remove(&mut self, name: &FileName) {
        self.files.retain(|file| file.name != *name);
    }
}

fn position(files: &[File], name: &FileName) -> Result<usize, usize> {
    files.binary_search_by(|file| file.name.cmp(name))
}
