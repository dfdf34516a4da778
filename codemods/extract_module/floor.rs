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
    let release = if needs_optional_attributes(context) { "1.3" } else { "1.1" };
    let patch = if lowest.matches('.').count() == 2 { ".0" } else { "" };
    let is_low = lowest.starts_with(">=") && requirement.allows_older_than(Surroundings::MOVED_SINCE);
    (is_low && !is_root && file.is_native() && context.check_editable(file, value.span, &[]).is_ok())
        .then(|| (file.name.clone(), Edit::new(value.span, quote(&format!(">= {release}{patch}{rest}")))))
}

/// Such a module runs on nothing before 1.3 already, unless it opts into the earlier experiment.
fn needs_optional_attributes(context: &Context) -> bool {
    let mut settings = context.index.module.files().flat_map(|file| file.body().blocks_of("terraform"));
    let mut types = context.index.declared(Kind::Variable).filter_map(|variable| variable.value("type"));
    settings.all(|block| block.body.attribute("experiments").is_none())
        && types.any(|kind| kind.any(&|part| part.as_call("optional").is_some()))
}
