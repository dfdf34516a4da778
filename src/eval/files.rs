//! `path.module`, and the functions that read files.

use std::path::{Path, PathBuf};

use super::expression::{Role, Scope};
use super::{Frame, Op, Type, Value};
use crate::model::{Exception, Kind};
use crate::syntax::FileKind;
use crate::workspace::paths;

/// Stands for the path of a module, given from the home module, where the root is not known.
const MODULE_PATH: &str = "path of module";

impl<'a> Frame<'a> {
    pub(super) fn path(&self, name: &str) -> Value {
        let model = self.evaluator.model;
        let way = Value::text(
            Some(paths::relative(&self.index.module.folder, model.folder()).as_str())
                .filter(|way| !way.is_empty())
                .unwrap_or("."),
        );
        let is_only_root = || model.home().has_backend() || model.home().declared(Kind::Provider).next().is_some();
        match name {
            "module" if self.runs_at_home() => way,
            "module" => Value::node(Op::Call(MODULE_PATH.into()), vec![way], Type::String),
            "root" if self.runs_at_home() && is_only_root() => Value::text("."),
            _ => Value::node(Op::Symbol(format!("path.{name}").into()), Vec::new(), Type::String),
        }
    }

    /// Whether the engines run in the home module's folder, as far as the repository shows.
    fn runs_at_home(&self) -> bool {
        self.evaluator.model.surroundings().callers.is_empty()
    }

    /// The file or folder that a path names, if that is known.
    pub fn locate(&self, path: &Value) -> Option<PathBuf> {
        let (start, rest) = match (path.op(), path.parts()) {
            (Op::Join, [start, rest]) => (start, rest.as_text()?.strip_prefix('/')?),
            _ => (path, ""),
        };
        let way = match (start.op(), start.as_call(MODULE_PATH)) {
            (_, Some([way])) => way.as_text()?,
            (Op::Text(way), _) if self.runs_at_home() && !way.starts_with(['/', '~']) => way,
            (Op::Symbol(name), _) if self.runs_at_home() && matches!(name.as_str(), "path.root" | "path.cwd") => ".",
            _ => return None,
        };
        Some(paths::cleaned(&self.evaluator.model.folder().join(way).join(rest.trim_start_matches('/'))))
    }
}

impl Scope<'_> {
    /// `None` for any other function.
    pub(super) fn file_function(&self, name: &str, arguments: &[Value]) -> Option<Value> {
        Some(match (name, arguments) {
            ("templatefile", [path, vars]) => self.render(&self.read("file", path, &[]), vars),
            ("templatestring", [template, vars]) => self.render(template, vars),
            (_, [path, more @ ..]) if name.starts_with("file") && !name.contains("::") => self.read(name, path, more),
            _ => return None,
        })
    }

    fn read(&self, function: &str, path: &Value, more: &[Value]) -> Value {
        let (model, settings) = (self.frame.evaluator.model, &self.frame.evaluator.settings);
        let located = self.frame.locate(path);
        let is_excepted = |path: &Path| {
            let exceptions = settings.exceptions.all.iter();
            exceptions.into_iter().any(|exception| matches!(exception, Exception::File(name) if paths::cleaned(&settings.exceptions.folder.join(name.as_str())) == path))
        };
        let ending =
            path.parts().last().filter(|_| *path.op() == Op::Join).unwrap_or(path).as_text().unwrap_or_default();
        let may_be_meant = |changed: &&PathBuf| match &located {
            Some(located) if function != "fileset" => *changed == located,
            _ if paths::name(changed).kind() != FileKind::Template => false,
            Some(folder) => changed.starts_with(folder),
            None => {
                function == "fileset"
                    || changed.to_string_lossy().ends_with(ending.rsplit('/').next().unwrap_or_default())
            }
        };
        let is_test = matches!(self.role, Role::Test);
        let has_changed = !is_test && settings.changed.iter().filter(may_be_meant).any(|changed| !is_excepted(changed));
        let is_read = |path: &&PathBuf| {
            function == "file" && !is_test && (settings.reads_files || has_changed) && !is_excepted(path)
        };
        if let Some(text) = located.as_ref().filter(is_read).and_then(|path| model.workspace.read(path).ok()) {
            return Value::text(&text);
        }
        let place = located.map_or_else(|| path.clone(), |located| Value::text(model.name_of(&located).as_str()));
        // No other workspace gives this term.
        let version = has_changed
            .then(|| Value::symbol(&format!("(a file that changed, as in workspace {:p})", model.workspace)));
        Value::call(function, [place].into_iter().chain(more.iter().cloned()).chain(version).collect())
    }
}
