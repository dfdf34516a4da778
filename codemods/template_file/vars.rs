//! The `vars` of a template. The provider makes each a string, and the function keeps its type.

use crate::index::{Address, Declaration, Index, Kind};
use crate::intent::documents::Type;
use crate::rewrite::documents::{is_built_from, local_value, type_of};
use crate::syntax::{Expr, ExprKind, File, Step};

const MAX_LOCALS: usize = 4;

pub(super) struct Var<'a> {
    pub name: String,
    pub file: &'a File,
    pub key: &'a Expr,
    pub value: &'a Expr,
}

/// The entries of an object whose keys are all spelled out.
pub(super) fn written<'a>(file: &'a File, vars: &'a Expr) -> Option<Vec<Var<'a>>> {
    let ExprKind::Object(entries) = &vars.unwrapped(file.text()).kind else { return None };
    entries.iter().map(|(key, value)| Some(Var { name: key.as_key(file.text())?, file, key, value })).collect()
}

/// As [`written`], also through locals and `merge()`.
pub(super) fn known<'a>(index: &Index<'a>, file: &'a File, vars: &'a Expr) -> Option<Vec<Var<'a>>> {
    known_within(index, file, vars, MAX_LOCALS)
}

fn known_within<'a>(index: &Index<'a>, file: &'a File, vars: &'a Expr, locals: usize) -> Option<Vec<Var<'a>>> {
    if let Some((local, value)) = local_value(index, file, vars) {
        return known_within(index, local.file, value, locals.checked_sub(1)?);
    }
    let Some(parts) = vars.unwrapped(file.text()).as_call("merge") else { return written(file, vars) };
    let parts: Option<Vec<_>> = parts.iter().map(|part| known_within(index, file, part, locals)).collect();
    Some(parts?.into_iter().flatten().collect())
}

impl<'a> Var<'a> {
    pub fn is_string(&self, index: &Index<'a>) -> bool {
        type_of(index, self.file, self.value) == Some(Type::String)
    }

    pub fn is_collection(&self, index: &Index<'a>) -> bool {
        let text = self.file.text();
        let value = local_value(index, self.file, self.value).map_or(self.value.unwrapped(text), |(_, it)| it.bare());
        // The types of collections are calls, such as `list(string)`.
        let has_type = |it: &Declaration| it.value("type").is_some_and(|it| matches!(it.kind, ExprKind::Call { .. }));
        match self.value.unwrapped(text).as_path(text) {
            Some(("var", [Step::Attribute(name)])) => {
                index.declarations_of(Address::untyped(Kind::Variable, &text[*name])).iter().any(has_type)
            }
            _ => matches!(value.kind, ExprKind::Tuple(_) | ExprKind::Object(_) | ExprKind::For(_)),
        }
    }
}

/// Whether the code shows that a value is sensitive. Only a provider knows which of its attributes
/// are, so those go by their names.
pub(super) fn is_sensitive<'a>(index: &Index<'a>, file: &'a File, value: &'a Expr) -> bool {
    let is_marked = |variable: &Declaration| {
        variable.value("sensitive").is_some_and(|it| it.keyword(variable.file.text()) != "false")
    };
    is_built_from(index, file, value, |file, expr| {
        let text = file.text();
        match (&expr.kind, expr.as_path(text)) {
            (ExprKind::Call { name, .. }, _) if name.ends_with("sensitive") => Some(name != "nonsensitive"),
            (_, Some(("var", [Step::Attribute(name), ..]))) => {
                Some(index.declarations_of(Address::untyped(Kind::Variable, &text[*name])).iter().any(is_marked))
            }
            (_, Some(("local" | "each", _))) | (_, None) => None,
            (_, Some((_, steps))) => {
                let attribute = &text[steps.iter().rev().find_map(Step::as_attribute)?];
                let is_stored =
                    ["random_password.", "_parameter.", "_secret."].iter().any(|it| text[expr.span].contains(it));
                let is_secret = ["password", "private_key", "secret", "token", "_access_key"]
                    .iter()
                    .any(|it| attribute.contains(it));
                let is_name =
                    ["arn", "id", "name"].iter().any(|it| attribute.ends_with(it)) && !attribute.ends_with("token");
                ((is_stored || is_secret) && !is_name).then_some(true)
            }
        }
    })
}
