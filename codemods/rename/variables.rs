//! The places that give a variable its value.

use crate::rewrite::{Code, Context, Finding};
use crate::syntax::{Body, File, FileKind};
use crate::text::Span;

/// Where variables files, tests and callers spell the variable's name.
pub(super) fn uses<'a>(context: &Context<'a>, old: &str, new: &str) -> Result<Vec<(&'a File, Span)>, Finding> {
    let module = context.index.module;
    let mut bodies: Vec<(&File, &Body)> =
        module.companions(FileKind::Variables).map(|file| (file, &file.body)).collect();
    let mut uses = Vec::new();
    for test in module.companions(FileKind::Test) {
        let runs = test.body.blocks_of("run").filter(|run| test.runs_own_module(run)).map(|run| &run.body);
        bodies.extend(
            runs.chain([&test.body]).flat_map(|body| body.blocks_of("variables")).map(|block| (test, &block.body)),
        );
        let declared = test.body.blocks_of("variable").filter(|block| block.label(0) == Some(old));
        uses.extend(declared.map(|block| (test, block.labels[0].inside(test.text()))));
    }
    for caller in &module.callers {
        bodies.extend(caller.calls().map(|(file, call)| (file, &call.body)));
    }
    for (file, body) in bodies {
        if let Some(stray) = body.attribute(new) {
            let message = format!("this already sets `{new}`, and the renamed variable would take its value");
            return Err(Finding::at(Code::NAME_TAKEN, file, stray.name_span(), message)
                .help("remove it, or choose another name"));
        }
        uses.extend(body.attribute(old).map(|attribute| (file, attribute.name_span())));
    }
    Ok(uses)
}
