//! Adds arguments to a block, and code to a file.

use super::layout::Style;
use super::{Code, Context, Finding, last_line_end};
use crate::model::Declaration;
use crate::syntax::{Block, ExprKind, File, FileName};
use crate::text::{Edit, Span, line_start};

/// What a block gains. Nothing here is indented yet.
#[derive(Default)]
pub(crate) struct Extension {
    /// Arguments that go before all others, as `provider` does.
    pub first: Vec<String>,
    pub last: Vec<String>,
    /// More items for its `depends_on`.
    pub waits: Vec<String>,
}

impl Extension {
    /// The edits touch none of the block's expressions, so that those can be edited too.
    pub fn edits(mut self, style: Style, file: &File, block: &Block) -> Vec<Edit> {
        let (text, mut edits, mut seen) = (file.text(), Vec::new(), foldhash::HashSet::default());
        self.waits.retain(|wait| seen.insert(wait.clone()));
        let (mut joins_last, waits) = (true, self.waits.join(", "));
        match block.body.value("depends_on").map(|list| (list.span, list.kind)) {
            _ if waits.is_empty() => {}
            Some((list, ExprKind::Tuple(items))) => edits.push(match items.last().map(|last| last.span) {
                None => Edit::new(Span::empty(list.start + 1), waits),
                Some(last) => {
                    let margin = &text[line_start(text, last.start)..last.start];
                    let gap = if margin.trim().is_empty() { style.end_lines("\n") + margin } else { " ".to_owned() };
                    let items = self.waits.iter().map(|wait| format!(",{gap}{wait}"));
                    Edit::new(Span::empty(last.end), items.collect::<String>())
                }
            }),
            _ => {
                joins_last = false;
                self.last.push(format!("depends_on = [{waits}]"));
            }
        }
        if self.first.is_empty() && self.last.is_empty() {
            return edits;
        }
        let depth = usize::from(line_start(text, block.span.start) < block.span.start);
        let lines = |code: &[String]| -> String {
            code.iter().map(|code| format!("\n{}", style.indented(code, depth + 1))).collect()
        };
        let (first, last, inside) = (lines(&self.first), lines(&self.last), &text[block.inside]);
        let (start, end) = (block.inside.start, block.inside.start + inside.trim_end().len());
        let (is_tall, closing) = (inside.contains('\n'), format!("\n{}", style.indent.repeat(depth)));
        let mut add = |span, code: String| edits.push(Edit::new(span, style.end_lines(&code)));
        let gap = |is_wanted: bool| if is_wanted { "\n" } else { "" };
        if inside.trim().is_empty() {
            add(block.inside, format!("{first}{}{last}{closing}", gap(!first.is_empty() && !last.is_empty())));
            return edits;
        }
        let follows_source = block.body.items.last().is_some_and(|item| matches!(item.name(), "source" | "depends_on"));
        let follows_block = block.body.items.last().is_some_and(|item| item.as_block().is_some());
        let last = format!("{}{last}", gap(!last.is_empty() && (!joins_last || follows_source || follows_block)));
        let first = format!("{first}{}", gap(!first.is_empty()));
        if is_tall {
            add(
                Span::empty(file.gap_inside(block, 0).trailing.last().map_or(start, |comment| comment.span.end)),
                first,
            );
            add(Span::empty(end), last);
        } else {
            let blank = Span::new(start, block.inside.end - inside.trim_start().len());
            add(blank, format!("{first}\n{}", style.indent.repeat(depth + 1)));
            add(Span::new(end, block.inside.end), last + &closing);
        }
        edits.retain(|edit| edit.span.len() + edit.text.len() > 0);
        edits
    }

    /// As [`Extension::edits`], for a block of the home module whose file may refuse them.
    pub fn checked(self, context: &Context, block: &Declaration) -> Result<Vec<(FileName, Edit)>, Finding> {
        let file = block.file;
        let edits = self.edits(context.style(file).of_block(file, block.block), file, block.block);
        if !edits.is_empty() && !file.is_native() {
            let message = format!("{} would need another argument, and is written in JSON", block.address);
            return Err(Finding::at(Code::JSON_FILE, file, block.span, message).help("convert it to native syntax"));
        } else if !edits.is_empty() {
            context.check_editable(file, block.span, &[])?;
        }
        Ok(edits.into_iter().map(|edit| (file.name.clone(), edit)).collect())
    }
}

/// Adds top-level code at the end of a file, which need not exist. It gets the line endings of
/// that file, or else those of the file that it is `like`.
pub(crate) fn append(context: &Context, name: &FileName, like: &File, code: &str) -> (FileName, Edit) {
    let file = context.model.file(name.as_str()).ok();
    let (text, style) =
        (file.map_or("", File::text), context.style(file.filter(|file| file.text().contains('\n')).unwrap_or(like)));
    (name.clone(), Edit::new(Span::empty(last_line_end(text, text.len())), style.end_lines(&format!("\n\n{code}"))))
}
