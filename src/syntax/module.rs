//! The files of one folder, which the engines read as a whole, and the files around it that a
//! rewrite may have to follow into.

use std::sync::Arc;

use super::{Block, File, FileKind, FileName};

/// Cheap to clone: a rewritten module shares the files that did not change.
#[derive(Clone, Debug, Default)]
pub(crate) struct Module {
    /// In name order, as the engines read them.
    files: Vec<Arc<File>>,
    /// Tests, variables files and templates, as far as they have been asked for.
    companions: Vec<Arc<File>>,
    /// As far as they have been asked for.
    pub callers: Vec<Caller>,
}

/// A module that calls the one being rewritten, directly or through others.
#[derive(Clone, Debug)]
pub(crate) struct Caller {
    pub module: Module,
    /// Each chain of call names that leads from there to here.
    pub routes: Vec<Vec<String>>,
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

impl Caller {
    /// The `module` blocks that call the module being rewritten, overrides included.
    pub fn calls(&self) -> impl Iterator<Item = (&File, &Block)> {
        let is_ours =
            |call: &Block| self.routes.iter().any(|route| route.len() == 1 && call.label(0) == Some(&route[0]));
        self.module.blocks().filter(move |(_, block)| block.kind == "module" && is_ours(block))
    }
}

impl Module {
    /// The configuration files.
    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.files.iter().map(Arc::as_ref)
    }

    pub fn companions(&self, kind: FileKind) -> impl Iterator<Item = &File> {
        self.companions.iter().map(Arc::as_ref).filter(move |file| file.name.kind() == kind)
    }

    /// The variables files that the engines load unasked. A later one wins.
    pub fn automatic_variable_files(&self) -> impl DoubleEndedIterator<Item = &File> {
        let folder = self.files.first().map_or("", |file| file.name.folder());
        let own = self.companions(FileKind::Variables).filter(|file| file.name.folder() == folder);
        let mut ranked: Vec<_> =
            own.filter_map(|file| Some((FileName::new(file.name.base()).precedence()?.0, file))).collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, file)| file)
    }

    /// The configuration, its companions, and those of its callers.
    pub fn all_files(&self) -> impl Iterator<Item = &File> {
        self.with_callers().flat_map(|module| module.files.iter().chain(&module.companions)).map(Arc::as_ref)
    }

    pub fn file(&self, name: &FileName) -> Option<&File> {
        let mut lists = self.with_callers().flat_map(|module| [&module.files, &module.companions]);
        lists.find_map(|files| Some(&*files[position(files, name).ok()?]))
    }

    /// Every top-level block of the configuration, in source order.
    pub fn blocks(&self) -> impl Iterator<Item = (&File, &Block)> {
        self.files().flat_map(|file| file.body.blocks().map(move |block| (file, block)))
    }

    pub fn readers(&self, name: &FileName) -> Readers {
        match (name.is_tofu(), self.file(&name.twin())) {
            (true, _) => Readers::OpenTofu,
            (false, Some(_)) => Readers::Terraform,
            (false, None) => Readers::Both,
        }
    }

    /// Replaces the file of this name wherever it is, or adds it to this module.
    pub fn put(&mut self, file: impl Into<Arc<File>>) {
        let file = file.into();
        if let Some(caller) = self.callers.iter_mut().find(|caller| caller.module.file(&file.name).is_some()) {
            return caller.module.put(file);
        }
        let files = if file.name.kind() == FileKind::Configuration { &mut self.files } else { &mut self.companions };
        match position(files, &file.name) {
            Ok(at) => files[at] = file,
            Err(at) => files.insert(at, file),
        }
    }

    pub fn remove(&mut self, name: &FileName) {
        self.files.retain(|file| file.name != *name);
    }

    fn with_callers(&self) -> impl Iterator<Item = &Module> {
        std::iter::once(self).chain(self.callers.iter().map(|caller| &caller.module))
    }
}

fn position(files: &[Arc<File>], name: &FileName) -> Result<usize, usize> {
    files.binary_search_by(|file| file.name.cmp(name))
}
