//! Finds the literals that an expression may stand for, wherever the module is used.

use crate::syntax::{Expr, ExprKind, File, FileKind, FileName, Module};

/// A literal, and the file that gives it.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    pub file: &'a File,
    pub expr: &'a Expr,
}

pub(super) enum Obstacle {
    Unknown(String),
    Sensitive(String),
}

pub(super) struct Search<'s, 'a> {
    pub module: &'a Module,
    pub var_files: &'s [String],
    pub set_by_environment: &'s [String],
    /// The module's own variables and locals that were read, each after those that it reads.
    pub read: Vec<String>,
    /// The `type` of every variable on the way.
    pub types: Vec<&'a str>,
}

/// One module of the repository, and the call names that lead from it to the one being rewritten.
#[derive(Clone, Copy)]
struct Scope<'r, 'a> {
    module: &'a Module,
    route: &'r [String],
    /// Bounds a chain of locals, which may be a loop.
    depth: usize,
}

type Values<'a> = Result<Vec<Value<'a>>, Obstacle>;

impl<'a> Search<'_, 'a> {
    /// One value for each caller and each environment.
    pub fn values(&mut self, value: Value<'a>) -> Values<'a> {
        self.evaluate(Scope { module: self.module, route: &[], depth: 0 }, value)
    }

    fn evaluate(&mut self, scope: Scope<'_, 'a>, Value { file, expr }: Value<'a>) -> Values<'a> {
        let (text, expr) = (file.text(), expr.unwrapped(file.text()));
        let unknown = || {
            Obstacle::Unknown(format!(
                "`{}` in {} is computed",
                text[expr.span].lines().next().unwrap_or_default(),
                file.name
            ))
        };
        let (root, names) = match (&expr.kind, expr.as_path(text)) {
            (ExprKind::Tuple(_) | ExprKind::Object(_), _) => return Ok(vec![Value { file, expr }]),
            (_, Some((root @ ("var" | "local"), steps))) if scope.depth < 32 => {
                (root, steps.iter().map(|it| Some(&text[it.as_attribute()?])).collect::<Option<Vec<_>>>())
            }
            _ => return Err(unknown()),
        };
        let (name, fields) = names.as_deref().and_then(<[_]>::split_first).ok_or_else(unknown)?;
        let inner = Scope { depth: scope.depth + 1, ..scope };
        let mut values =
            if root == "var" { self.variable(inner, name)? } else { self.local(inner, name).ok_or_else(unknown)?? };
        self.read.extend(scope.route.is_empty().then(|| format!("{root}.{name}")));
        for value in &mut values {
            for field in fields {
                value.expr = self::field(*value, field).ok_or_else(unknown)?;
            }
        }
        Ok(values)
    }

    fn local(&mut self, scope: Scope<'_, 'a>, name: &str) -> Option<Values<'a>> {
        let blocks = scope.module.blocks().filter(|(_, block)| block.kind == "locals");
        let [only] = blocks
            .filter_map(|(file, block)| Some(Value { file, expr: block.body.value(name)? }))
            .collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(self.evaluate(scope, only))
    }

    fn variable(&mut self, scope: Scope<'_, 'a>, name: &str) -> Values<'a> {
        let blocks: Vec<_> = scope
            .module
            .blocks()
            .filter(|(_, block)| block.kind == "variable" && block.label(0) == Some(name))
            .collect();
        let [(file, block)] = blocks[..] else {
            return Err(Obstacle::Unknown(format!("var.{name} is not declared exactly once")));
        };
        if ["sensitive", "ephemeral"]
            .iter()
            .filter_map(|it| block.body.value(it))
            .any(|it| it.keyword(file.text()) != "false")
        {
            return Err(Obstacle::Sensitive(format!("var.{name}")));
        }
        self.types.extend(block.body.value("type").map(|it| &file.text()[it.span]));
        let default = block.body.value("default").map(|expr| Value { file, expr });
        let unset = || Obstacle::Unknown(format!("nothing in the repository gives var.{name} a value"));

        let mut values = Vec::new();
        for caller in &self.module.callers {
            for route in caller.routes.iter().filter(|route| route[1..] == *scope.route) {
                let calls = caller
                    .module
                    .blocks()
                    .filter(|(_, call)| call.kind == "module" && call.label(0) == Some(&route[0]));
                let given = calls
                    .filter_map(|(file, call)| Some(Value { file, expr: call.body.value(name)? }))
                    .max_by_key(|it| it.file.name.is_override());
                values.extend(self.evaluate(
                    Scope { module: &caller.module, route, ..scope },
                    given.or(default).ok_or_else(unset)?,
                )?);
            }
        }
        let given = |file: &'a File| Some(Value { file, expr: file.body.value(name)? });
        let files = || scope.module.companions(FileKind::Variables);
        // A module that others call may be applied on its own as well.
        let has_backend =
            scope.module.blocks().any(|(_, it)| it.body.blocks().any(|it| it.kind == "backend" || it.kind == "cloud"));
        if !values.is_empty() && !has_backend && !files().any(|file| given(file).is_some()) {
            return Ok(values);
        }
        let automatic = scope.module.automatic_variable_files().filter_map(given).next_back();
        let asked = self.var_files.iter().filter_map(|name| given(self.module.file(&FileName::new(name))?)).next_back();
        if asked.or(automatic).is_none() && self.set_by_environment.iter().any(|it| it == name) {
            return Err(Obstacle::Unknown(format!("`TF_VAR_{name}` is set")));
        }
        let is_environment = |file: &&File| {
            self.var_files.is_empty() && scope.module.automatic_variable_files().all(|it| it.name != file.name)
        };
        values.extend(
            asked.or(automatic).or(default).into_iter().chain(files().filter(is_environment).filter_map(given)),
        );
        if values.is_empty() { Err(unset()) } else { Ok(values) }
    }
}

pub(super) fn field<'a>(object: Value<'a>, name: &str) -> Option<&'a Expr> {
    let ExprKind::Object(entries) = &object.expr.kind else { return None };
    let keys: Vec<_> = entries.iter().map(|(key, _)| key.as_key(object.file.text())).collect::<Option<_>>()?;
    Some(&entries[keys.iter().rposition(|key| key == name)?].1)
}
