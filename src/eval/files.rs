//! `path.module`, and the functions that read files.

use std::path::{Path, PathBuf};

use super::expression::{Role, Scope};
use super::{Frame, Op, Type, Value};
use crate::model::{Exception, Kind};
use crate::syntax::FileKind;
use crate::workspace::paths;

/// Stands for the path of a module, given from the home module, where the root is not known.
pub(super) const MODULE_PATH: &str = "path of module";

/// Stands for the version that one workspace has of a file.
const CHANGED: &str = "changed file";

/// In a spelled path, the folder of the home module and a part that is not known.
pub(crate) const HOME: char = '\u{1}';
pub(crate) const UNKNOWN: char = '\u{2}';

impl Value {
    /// The file's name, if this stands for one version of a file that has changed.
    pub fn as_changed_file(&self) -> Option<&str> {
        self.as_call(CHANGED)?.first()?.as_text()
    }
}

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
    pub fn runs_at_home(&self) -> bool {
        self.evaluator.model.surroundings().callers.is_empty()
    }

    /// A string as far as it is known, if any of it is.
    pub fn spell_path(&self, string: &Value) -> Option<String> {
        match (string.op(), string.parts()) {
            (Op::Text(text), _) => Some(text.to_string()),
            (Op::Join, pieces) => {
                Some(pieces.iter().map(|piece| self.spell_path(piece).unwrap_or(UNKNOWN.into())).collect())
            }
            (Op::Call(name), [way]) if name == MODULE_PATH => Some(format!("{HOME}/{}", way.as_text()?)),
            (Op::Call(name), [path]) if name == "abspath" => self.spell_path(path),
            (Op::Symbol(name), _) if name.starts_with("path.") => {
                Some(if self.runs_at_home() { HOME } else { UNKNOWN }.into())
            }
            _ => None,
        }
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
        // What is read through a link changes with the link, and with the file behind it.
        let real = std::cell::LazyCell::new(|| located.as_ref().map(|located| model.workspace.resolve(located)));
        let pattern = more.first().and_then(Value::as_text).and_then(|pattern| {
            let pattern = Some(pattern.trim_start_matches("./").trim_start_matches('/'))
                .filter(|pattern| !pattern.contains(".."))?;
            Some(globset::Glob::new(&format!("**/{pattern}")).ok()?.compile_matcher())
        });
        let may_be_meant = |changed: &&PathBuf| {
            let kind = paths::kind(changed);
            let mut places = located.iter().chain(real.iter());
            match (function, &pattern) {
                _ if located.is_none()
                    && !settings.nearby.map_or(kind == FileKind::Template, |near| near.contains(*changed)) =>
                {
                    false
                }
                ("fileset", _) if kind != FileKind::Template && settings.nearby.is_none() => false,
                ("fileset", Some(pattern)) if located.is_some() => places.any(|folder| {
                    folder.starts_with(changed) || (changed.starts_with(folder) && pattern.is_match(changed))
                }),
                ("fileset", pattern) => {
                    kind != FileKind::Configuration
                        && (located.is_some() || !paths::is_documentation(changed))
                        && pattern.as_ref().is_none_or(|pattern| pattern.is_match(changed))
                }
                _ if located.is_some() => places.any(|place| place.starts_with(changed)),

                _ => match ending.rsplit('/').next().unwrap_or_default() {
                    "" => kind != FileKind::Variables && !paths::is_documentation(changed),
                    ending => changed.to_string_lossy().ends_with(ending),
                },
            }
        };
        let is_test = matches!(self.role, Role::Test);
        let changed =
            settings.changed.iter().filter(|_| !is_test).filter(may_be_meant).find(|changed| !is_excepted(changed));
        let is_read = |path: &&PathBuf| {
            function == "file" && !is_test && (settings.reads_files || changed.is_some()) && !is_excepted(path)
        };
        if let Some(text) = located.as_ref().filter(is_read).and_then(|path| model.workspace.read(path).ok()) {
            return Value::text(&text);
        }
        // A hash or an encoding of a file turns on nothing but its bytes.
        let is_digest = ["filebase64", "filemd5", "filesha"].iter().any(|start| function.starts_with(start));
        let is_opened =
            |path: &&PathBuf| is_digest && settings.nearby.is_some() && settings.reads_files && !is_excepted(path);
        if let Some(text) = located.as_ref().filter(is_opened).and_then(|path| model.workspace.read(path).ok()) {
            let content = format!("the content {:032x}", xxhash_rust::xxh3::xxh3_128(text.as_bytes()));
            return Value::call(function, vec![Value::symbol(&content)]);
        }
        let place = located.map_or_else(|| path.clone(), |located| Value::text(model.name_of(&located).as_str()));
        // No other workspace gives this term.
        let version = changed.map(|changed| {
            let workspace = Value::symbol(&format!("{:p}", model.workspace));
            Value::node(
                Op::Call(CHANGED.into()),
                vec![Value::text(model.name_of(changed).as_str()), workspace],
                Type::Unknown,
            )
        });
        Value::call(function, [place].into_iter().chain(more.iter().cloned()).chain(version).collect())
    }
}
