//! Where a `source`, or another path in the code, leads.

use std::path::{Path, PathBuf};

use super::Declaration;
use crate::syntax::{Expr, ExprKind, FileKind, Part, unescape};
use crate::workspace::{Workspace, is_local_source, paths};

/// What the code shows of a path.
pub(super) enum Lead {
    Exactly(PathBuf),
    /// Its start is computed, or names a copy of some repository. Empty if nothing is known.
    EndsWith(String),
    /// Outside any repository.
    Away,
}

impl Lead {
    /// `base` is the folder that a relative path starts at.
    pub fn of(workspace: &Workspace, base: &Path, path: &Expr, text: &str) -> Lead {
        let local = |base: &Path, path: &str| Lead::Exactly(workspace.local_folder(base, path.trim_start_matches('/')));
        let path = path.unwrapped(text);
        let ExprKind::Template(parts) = path.kind else { return Lead::EndsWith(String::new()) };
        let Some(Part::Text(last)) = parts.last() else { return Lead::EndsWith(String::new()) };
        let written = unescape(&text[*last]);
        let end = written.split('?').next().unwrap_or_default().trim_end_matches('\n');
        let starts_at =
            |function| matches!(parts, [Part::Interpolation(start, _), _] if start.as_call(function).is_some());
        if parts.len() == 1 && is_local_source(end) {
            return local(base, end);
        }
        match workspace.repository(base) {
            _ if parts.len() == 1 => end.replace("://", "").split_once("//").map_or(Lead::Away, |(_, sub)| ending(sub)),
            _ if starts_at("get_terragrunt_dir") => local(base, end),
            Some(root) if starts_at("get_repo_root") || starts_at("get_path_to_repo_root") => local(root, end),
            _ => ending(end),
        }
    }

    /// As [`Lead::of`], for a path that is local however it starts.
    pub fn of_path(workspace: &Workspace, base: &Path, path: &Expr, text: &str) -> Lead {
        match path.as_string(text) {
            Some(written) => Lead::Exactly(workspace.local_folder(base, &written)),
            None => Lead::of(workspace, base, path, text),
        }
    }

    pub fn may_reach(&self, path: &Path) -> bool {
        match self {
            Lead::Exactly(exact) => exact == path,
            Lead::EndsWith(end) => path.to_string_lossy().replace('\\', "/").ends_with(end.as_str()),
            Lead::Away => false,
        }
    }

    /// The module that it leads to, if the repository that holds `near` has just one that fits.
    pub fn only_module(&self, workspace: &Workspace, near: &Path) -> Option<PathBuf> {
        match self {
            Lead::Exactly(folder) => Some(folder.clone()),
            Lead::EndsWith(end) if !end.is_empty() => {
                let mut fitting =
                    workspace.surveys(near).next()?.modules.iter().filter(|folder| self.may_reach(folder));
                fitting.next().filter(|_| fitting.next().is_none()).cloned()
            }
            _ => None,
        }
    }
}

/// What follows the last `..` is all that a path with an unknown start is sure to end in.
fn ending(path: &str) -> Lead {
    let names: Vec<_> =
        path.rsplit("..").next().unwrap_or(path).split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    let is_whole = !names.is_empty() && (path.starts_with('/') || path.contains(".."));
    Lead::EndsWith(format!("{}{}", if is_whole { "/" } else { "" }, names.join("/")))
}

/// Where a call in `caller` leads within the repository. A remote source is a copy, which stays as
/// it is when the original changes.
pub(super) fn lead_of_call(workspace: &Workspace, caller: &Path, call: &Declaration) -> Lead {
    match (call.value("source"), call.source()) {
        (Some(source), written) if written.as_deref().is_none_or(is_local_source) => {
            Lead::of(workspace, caller, source, call.file.text())
        }
        _ => Lead::Away,
    }
}

pub(super) fn called_folder(workspace: &Workspace, caller: &Path, call: &Declaration) -> Option<PathBuf> {
    let Some(source) = call.source().filter(|source| !is_local_source(source)) else {
        return lead_of_call(workspace, caller, call).only_module(workspace, caller);
    };
    let manifest = manifest(workspace, caller)?;
    let is_ours = |entry: &&serde_json::Value| {
        entry["Key"] == call.address.name
            && entry["Source"].as_str().is_some_and(|installed| installed.contains(source.trim_start_matches("git::")))
    };
    Some(workspace.local_folder(caller, manifest["Modules"].as_array()?.iter().find(is_ours)?["Dir"].as_str()?))
}

/// Where `init` has put the modules that it downloaded for `caller`.
pub(super) fn manifest(workspace: &Workspace, caller: &Path) -> Option<serde_json::Value> {
    let folder =
        workspace.may_have_folder(caller, ".terraform").then(|| paths::inside(caller, ".terraform/modules"))?;
    // A listing is remembered, and most modules have no such folder.
    workspace.list(&folder, FileKind::Template).ok()?;
    serde_json::from_str(&workspace.read(&folder.join("modules.json")).ok()?).ok()
}
