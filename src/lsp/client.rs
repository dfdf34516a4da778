//! What the editor can do, and what it is told that the server can.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::buffers::path_of;
use super::position::Encoding;
use crate::workspace::paths;

#[derive(Default)]
pub(super) struct Client {
    /// The folders that are open in it.
    pub projects: Vec<PathBuf>,
    pub encoding: Encoding,
    /// Whether it asks for an action's edit only once the user has chosen the action.
    pub resolves_edits: bool,
    /// Whether it refuses an edit that was made for another version of a buffer.
    pub checks_versions: bool,
    pub creates_files: bool,
    pub shows_disabled_actions: bool,
}

impl Client {
    /// From the parameters of `initialize`.
    pub fn new(params: &Value) -> Self {
        let capabilities = &params["capabilities"];
        let folders = params["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        let projects = folders.chain([&params["rootUri"]]).filter_map(|uri| path_of(uri.as_str()?));
        let lists = |list: &Value, item: &str| list.as_array().is_some_and(|items| items.contains(&item.into()));
        let (actions, edits) =
            (&capabilities["textDocument"]["codeAction"], &capabilities["workspace"]["workspaceEdit"]);
        let encodings = capabilities["general"]["positionEncodings"].as_array().into_iter().flatten();
        let mut encodings = encodings.flat_map(|name| serde_json::from_value(name.clone()));
        let creates_files = lists(&edits["resourceOperations"], "create");
        Client {
            projects: projects.map(|project| paths::real(&project)).collect(),
            encoding: encodings.next().unwrap_or_default(),
            resolves_edits: actions["dataSupport"] == true && lists(&actions["resolveSupport"]["properties"], "edit"),
            checks_versions: edits["documentChanges"] == true || creates_files,
            creates_files,
            shows_disabled_actions: actions["disabledSupport"] == true,
        }
    }

    /// The answer to `initialize`.
    pub fn greeting(&self) -> Value {
        const WHOLE_TEXT: u8 = 1;
        json!({
            "serverInfo": { "name": "tf-mod", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": {
                "positionEncoding": self.encoding,
                "textDocumentSync": { "openClose": true, "change": WHOLE_TEXT, "save": true },
                "renameProvider": { "prepareProvider": true },
                "codeActionProvider": { "codeActionKinds": KINDS, "resolveProvider": true },
            },
        })
    }
}

pub(super) const QUICK_FIX: &str = "quickfix";

pub(super) const REWRITE: &str = "refactor.rewrite";

pub(super) const EXTRACT: &str = "refactor.extract";

pub(super) const INLINE: &str = "refactor.inline";

pub(super) const KINDS: [&str; 4] = [QUICK_FIX, REWRITE, EXTRACT, INLINE];
