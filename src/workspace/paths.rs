//! Ways between paths.

use std::path::{Component, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::syntax::{FileKind, FileName};

pub(crate) fn git_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|path| is_git_root(path))
}

pub(super) fn is_git_root(folder: &Path) -> bool {
    inside(folder, ".git").exists()
}

/// As [`Path::join`], in one allocation.
pub(crate) fn inside(folder: &Path, way: impl AsRef<Path>) -> PathBuf {
    let mut path = PathBuf::with_capacity(folder.as_os_str().len() + 1 + way.as_ref().as_os_str().len());
    path.extend([folder, way.as_ref()]);
    path
}

pub(crate) fn name(path: &Path) -> FileName {
    FileName::new(&path.file_name().unwrap_or_default().to_string_lossy())
}

pub(crate) fn kind(path: &Path) -> FileKind {
    FileKind::of(&path.file_name().unwrap_or_default().to_string_lossy())
}

/// The way from one folder to a path, with `/` between its parts.
pub(crate) fn relative(path: &Path, from: &Path) -> String {
    let way = pathdiff::diff_paths(path, from).unwrap_or_else(|| path.to_owned());
    way.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// A path as the user would type it in the current folder.
pub(crate) fn shown(path: &Path, current: &Path) -> String {
    let (way, whole) = (relative(path, current), path.to_string_lossy());
    match way.as_str() {
        "" => ".".to_owned(),
        _ if way.starts_with("..") && whole.len() < way.len() => whole.into_owned(),
        _ if way.starts_with('-') => format!("./{way}"),
        _ => way,
    }
}

/// The path with its links and `..` resolved. The file need not exist yet.
pub(crate) fn real(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| cleaned(path))
}

/// The path without its `.` and `..`, as if it held no link.
pub(crate) fn cleaned(path: &Path) -> PathBuf {
    let mut clean = PathBuf::with_capacity(path.as_os_str().len());
    for part in path.components().filter(|part| *part != Component::CurDir) {
        match part {
            Component::ParentDir if clean.file_name().is_some() => _ = clean.pop(),
            _ => clean.push(part),
        }
    }
    clean
}

/// Each path in the text that leads out of a folder, as far as it is spelled out.
pub(crate) fn outward(text: &str) -> impl Iterator<Item = &str> {
    let starts = memchr::memmem::find_iter(text.as_bytes(), b"..").filter(|&at| {
        let before = text[..at].trim_end_matches("./");
        !before.ends_with('.') && before.ends_with(['"', '/', ' ']) && text[at + 2..].starts_with(['/', '"'])
    });
    starts.map(|at| {
        let length = text[at..].find(['"', '\n', ' ', '$', '*', '%']).unwrap_or(text.len() - at);
        let (written, rest) = text[at..].split_at(length);
        if rest.starts_with(['$', '*', '%']) {
            written.rsplit_once('/').map_or(written, |(folder, _)| folder)
        } else {
            written
        }
    })
}

/// Whether the file is one that people read, and that no code does unless it names it.
pub(crate) fn is_documentation(path: &Path) -> bool {
    let name = name(path);
    let is_usual = ["README", "CHANGELOG", "LICENSE", "CODEOWNERS", ".git", ".terraform"]
        .iter()
        .any(|start| name.as_str().starts_with(start));
    is_usual || path.iter().any(|folder| folder == ".github")
}

/// A path with `/` between its parts, as part of a URI.
pub(crate) fn percent_encoded(way: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    utf8_percent_encode(way, ESCAPED).to_string()
}

/// The `file:` URI of a whole path.
pub(crate) fn uri(path: &Path) -> String {
    let way = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    format!("file:///{}", percent_encoded(way.trim_start_matches('/')))
}
