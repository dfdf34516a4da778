//! A Terragrunt unit: its files, and where its module is.

use std::path::{Path, PathBuf};

use super::Model;
use super::source::Lead;
use crate::syntax::{Expr, File};
use crate::workspace::{is_local_source, paths};

/// A folder with a `terragrunt.hcl`.
pub(super) struct Unit<'a> {
    pub folder: PathBuf,
    /// Those that it includes, then its own, whose settings win.
    pub files: Vec<&'a File>,
    /// Where its module is.
    pub lead: Lead,
    /// Whether Terragrunt downloads the module, so that a change here does not reach it yet.
    pub is_remote: bool,
    pub lacks_include: bool,
}

impl<'a> Unit<'a> {
    /// `module` is the one whose users are sought.
    pub fn new(model: &'a Model<'a>, module: &Path, folder: &Path, own: &'a File, all: &[&PathBuf]) -> Self {
        let included: Vec<_> = own
            .body
            .blocks_of("include")
            .map(|include| model.file(included_path(model, folder, include.body.value("path")?, own.text(), all)?).ok())
            .collect();
        let files: Vec<_> = included.iter().flatten().copied().chain([own]).collect();
        let source = files.iter().rev().find_map(|file| {
            Some((file.body.blocks_of("terraform").find_map(|settings| settings.body.value("source"))?, file.text()))
        });
        let lacks_include = included.iter().any(Option::is_none);
        let lead = match source {
            Some((source, text)) => Lead::of(model.workspace, folder, source, text),
            None if lacks_include && folder != module => Lead::EndsWith(String::new()),
            None => Lead::Exactly(folder.to_owned()),
        };
        let is_remote = source.is_some_and(|(source, text)| is_remote(source, text));
        Unit { folder: folder.to_owned(), files, lead, is_remote, lacks_include }
    }

    pub fn may_run(&self, module: &Path) -> bool {
        self.lead.may_reach(module)
    }

    /// Whether it runs the very files of the module in this folder.
    pub fn surely_runs(&self, model: &Model, module: &Path) -> bool {
        !self.is_remote && self.lead.only_module(model.workspace, &self.folder).as_deref() == Some(module)
    }
}

pub(super) fn is_remote(source: &Expr, text: &str) -> bool {
    let written = source.keyword(text);
    written.contains("?ref=") || source.as_string(text).is_some_and(|path| !is_local_source(&path))
}

/// `all` are in order.
fn included_path<'p>(model: &Model, base: &Path, path: &Expr, text: &str, all: &[&'p PathBuf]) -> Option<&'p PathBuf> {
    if let Some(arguments) = path.unwrapped(text).as_call("find_in_parent_folders") {
        let name = arguments.first().map_or(Some("terragrunt.hcl".to_owned()), |name| name.as_string(text))?;
        let find = |path: PathBuf| all.binary_search_by_key(&path.as_os_str(), |known| known.as_os_str()).ok();
        return base.ancestors().skip(1).find_map(|above| Some(all[find(paths::cleaned(&above.join(&name)))?]));
    }
    let lead = Lead::of_path(model.workspace, base, path, text);
    let mut fitting = all.iter().copied().filter(|path| lead.may_reach(path));
    fitting.next().filter(|_| fitting.next().is_none())
}
