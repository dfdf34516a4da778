//! Gathers the rewrites of one round, and keeps the blocks that they touch aligned.

use foldhash::HashSet;

use crate::edit::{Context, Finding, Plan, Rewrite, layout};
use crate::model::Declaration;
use crate::syntax::{Block, File, FileName};
use crate::text::{Edit, Edits, Span, line_breaks, line_start};

/// Takes one rewrite for each top-level block, since each aligns the block as it finds it.
#[derive(Default)]
pub(crate) struct Round {
    pub plan: Plan,
    changed: HashSet<(FileName, usize)>,
}

impl Round {
    /// A rewrite that comes with reasons needs `--unsafe`.
    pub fn add(&mut self, context: &Context, block: &Declaration, planned: Result<(Rewrite, Vec<String>), Finding>) {
        let (rewrite, reasons) = match planned {
            Ok(planned) => planned,
            Err(declined) => return self.plan.findings.push(declined),
        };
        let is_made = reasons.is_empty() || context.environment.allows_unsafe;
        if is_made && !self.changed.insert((block.file.name.clone(), block.position)) {
            return;
        }
        match reasons.as_slice() {
            [] => self.plan.rewrites.push(rewrite),
            _ => self.plan.add_unsafe(context, rewrite, &reasons.join("; ")),
        }
    }
}

/// The indentation of the line that holds `offset`.
pub(crate) fn margin(text: &str, offset: usize) -> &str {
    let line = &text[line_start(text, offset)..offset];
    &line[..line.len() - line.trim_start().len()]
}

/// An edit inside a top-level block that adds or removes lines, and so joins or splits runs of
/// aligned `=`. If the block was aligned, the lines around it are set right too.
pub(crate) fn realigned(file: &File, block: &Block, edit: Edit) -> Vec<(FileName, Edit)> {
    let (text, whole) = (file.text(), block.span);
    if layout::aligned(&text[whole]) != text[whole] {
        return vec![(file.name.clone(), edit)];
    }
    let above = line_breaks(&text[whole.start..edit.span.start]);
    let below = line_breaks(&text[edit.span.end..whole.end]);
    let new = layout::aligned(&Edits::from_iter([edit]).apply_within(text, whole));
    let mut at = whole.start;
    let pairs = grouped(&text[whole], above, below).into_iter().zip(grouped(&new, above, below));
    let edits = pairs.filter_map(|(old, new)| {
        let span = Span::new(at, at + old.len());
        at = span.end + 1;
        (old != new).then(|| (file.name.clone(), Edit::new(span, new)))
    });
    edits.collect()
}

/// Each of the first and the last lines, and all those between them as one.
fn grouped(code: &str, first: usize, last: usize) -> Vec<&str> {
    let mut groups: Vec<_> = code.splitn(first + 1, '\n').collect();
    let rest: Vec<_> = groups.pop().unwrap_or_default().rsplitn(last + 1, '\n').collect();
    groups.extend(rest.into_iter().rev());
    groups
}
