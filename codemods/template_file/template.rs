//! What a template asks of its vars.

use super::inline::Inline;
use super::reads::names;
use crate::edit::Context;
use crate::edit::templates::FileCall;
use crate::model::{Declaration, Requirement};
use crate::syntax::{Expr, ExprKind, File, Part};

/// The template of a data source.
pub(super) enum Template<'a> {
    /// With the parsed file, if it could be read.
    File(FileCall<'a>, Option<&'a File>),
    Inline(Inline<'a>),
    /// A reference to text that is held elsewhere, with each text that it is known to be.
    Held(&'a Expr<'a>, Vec<File>),
}

impl<'a> Template<'a> {
    pub fn of(context: &Context<'a>, source: &Declaration<'a>) -> Option<Self> {
        match file_call(source) {
            Some(call) => Some(Template::File(call, call.file(context))),
            None => {
                let written = source.value("template")?;
                Template::held(context, source.file, written)
                    .or_else(|| Inline::parse(source.file, written).map(Template::Inline))
            }
        }
    }

    /// `templatestring` takes only a reference, and needs Terraform 1.9.
    fn held(context: &Context<'a>, file: &'a File, written: &'a Expr<'a>) -> Option<Self> {
        let reference = written.unwrapped(file.text());
        let is_modern =
            Requirement::all(context.index.module).iter().any(|required| !required.allows_older_than([1, 9, 0]));
        reference.as_path(file.text()).filter(|(root, _)| is_modern && matches!(*root, "var" | "local"))?;
        let runs = context.evaluator.possible(file, reference).cases;
        Some(Template::Held(
            reference,
            runs.iter().filter_map(|(_, text)| File::of_template(text.as_text()?)).collect(),
        ))
    }

    pub fn parsed(&self) -> Option<&File> {
        match self {
            Template::File(_, file) => *file,
            Template::Inline(inline) => Some(&inline.parsed),
            Template::Held(_, texts) => texts.first(),
        }
    }

    /// The names that must come from `vars`.
    pub fn names(&self) -> Vec<String> {
        let mut names = self.parsed().map(names).unwrap_or_default();
        if let Template::Inline(inline) = self {
            names.retain(|name| inline.holes.iter().all(|(placeholder, _)| placeholder != name));
        }
        names
    }
}

fn file_call<'a>(source: &Declaration<'a>) -> Option<FileCall<'a>> {
    FileCall::new(*source, source.value("template")?.unwrapped(source.file.text())).filter(|call| call.vars.is_none())
}

/// Whether a template file is one interpolation, so that `templatefile` would keep its type.
pub(super) fn is_one_interpolation(template: &File) -> bool {
    // The file is read as a heredoc, which adds a line break.
    matches!(
        template.expression().map(|expr| expr.kind),
        Some(ExprKind::Template(parts)) if matches!(parts, [Part::Interpolation(..), Part::Text(end)] if end.len() == 1)
    )
}

/// A function that the provider has and the engines treat otherwise, with how they do.
pub(super) fn changed_function(template: &Expr) -> Option<(&'static str, &'static str)> {
    let changed = [
        ("list", "no longer exists"),
        ("map", "no longer exists"),
        ("templatefile", "Terraform forbids inside a template"),
        ("bcrypt", "would no longer be known in a plan"),
        ("timestamp", "would no longer be known in a plan"),
        ("uuid", "would no longer be known in a plan"),
    ];
    changed.into_iter().find(|(function, _)| {
        template.any(&|expr| matches!(expr.kind, ExprKind::Call { name, .. } if name == *function))
    })
}
