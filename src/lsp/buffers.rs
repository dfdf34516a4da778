//! The files that are open in the editor, saved or not.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use serde::Deserialize;

use super::answer::Answer;
use super::position::{Encoding, Lines, Range};
use crate::workspace::{Disk, Workspace, paths};

/// By path, with links resolved.
#[derive(Default)]
pub(super) struct Buffers(BTreeMap<PathBuf, Buffer>);

struct Buffer {
    document: Document,
    /// The module that it was opened in, which a link may set apart from its real folder.
    folder: PathBuf,
    text: Arc<str>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Document {
    pub uri: String,
    pub version: Option<i64>,
    text: Option<String>,
}

/// The parameters of the notifications about a document.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Event {
    text_document: Document,
    #[serde(default)]
    content_changes: Vec<ContentChange>,
}

#[derive(Deserialize)]
struct ContentChange {
    range: Option<Range>,
    text: String,
}

impl Document {
    /// With the links in its folder's path resolved.
    pub fn path(&self) -> Answer<PathBuf> {
        let real = path_of(&self.uri).and_then(|path| Some(paths::real(path.parent()?).join(path.file_name()?)));
        Ok(real.ok_or_else(|| format!("{} is not a file on this computer", self.uri))?)
    }
}

impl Buffers {
    /// Takes in an opened or a changed document, and returns its path.
    pub fn update(
        &mut self,
        Event { text_document: mut document, content_changes }: Event,
        encoding: Encoding,
    ) -> Answer<PathBuf> {
        let path = document.path()?;
        let known = || self.0.get(&paths::real(&path)).map(|buffer| buffer.text.to_string());
        let mut text = document.text.take().or_else(known).unwrap_or_default();
        for change in content_changes {
            let replaced = change.range.map_or(0..text.len(), |range| Lines::new(&text, encoding).span(range).range());
            text.replace_range(replaced, &change.text);
        }
        let folder = path.parent().unwrap_or(&path).to_owned();
        self.0.insert(paths::real(&path), Buffer { document, folder, text: text.into() });
        Ok(path)
    }

    pub fn close(&mut self, event: &Event) -> Answer<PathBuf> {
        self.0.retain(|_, buffer| buffer.document.uri != event.text_document.uri);
        event.text_document.path()
    }

    pub fn texts(&self) -> impl Iterator<Item = (&Path, &Arc<str>)> {
        self.0.iter().map(|(path, buffer)| (path.as_path(), &buffer.text))
    }

    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.0.values().map(|buffer| buffer.folder.as_path())
    }

    /// What the editor calls a file. It has a version only if it is open.
    pub fn document(&self, path: &Path) -> Document {
        let closed = || Document { uri: paths::uri(path), version: None, text: None };
        self.0.get(&paths::real(path)).map_or_else(closed, |buffer| buffer.document.clone())
    }

    /// The disk as it is now, under the buffers. Nothing is kept from one request to the next,
    /// since a caller that `git pull` has just brought must not be missed.
    pub fn workspace(&self, repository: &Path) -> Workspace {
        let mut workspace = Workspace::new(Disk, [repository.to_owned()]);
        self.texts().for_each(|(path, text)| workspace.put(path.to_owned(), Some(text.clone())));
        workspace
    }
}

pub(super) fn path_of(uri: &str) -> Option<PathBuf> {
    let written = uri.strip_prefix("file://")?;
    let decoded = percent_decode_str(written.strip_prefix("localhost").unwrap_or(written)).decode_utf8().ok()?;
    // On Windows, a drive's letter follows the first slash.
    let path = PathBuf::from(if cfg!(windows) { decoded.trim_start_matches('/') } else { &decoded });
    path.is_absolute().then_some(path)
}
