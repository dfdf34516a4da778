//! A module that others call tells them in `required_version` what it needs, which is now `moved` blocks.

use crate::edit::Context;
use crate::model::{Kind, Requirement, Surroundings};
use crate::syntax::{FileName, quote};
use crate::text::Edit;

/// The edit that raises the caller's one requirement. A root's is for whoever runs it to decide.
pub(super) fn raised(context: &Context) -> Option<(FileName, Edit)> {
    let [requirement] = Requirement::all(context.index.module)[..] else { return None };
    let (file, value) = (requirement.file, &requirement.attribute.value);
    let is_root = context.index.has_backend() || context.index.declared(Kind::Provider).next().is_some();
    let written = value.as_string(file.text())?;
    let (lowest, rest) = written.split_at(written.find(',').unwrap_or(written.len()));
    let floor = if lowest.matches('.').count() == 2 { "1.1.0" } else { "1.1" };
    let is_low = lowest.starts_with(">=") && requirement.allows_older_than(Surroundings::MOVED_SINCE);
    (is_low && !is_root && file.is_native() && context.check_editable(file, value.span, &[]).is_ok())
        .then(|| (file.name.clone(), Edit::new(value.span, quote(&format!(">= {floor}{rest}")))))
}
