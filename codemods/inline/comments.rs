//! The comments of an inlined declaration follow its value.

use super::readers::Reader;
use crate::edit::{self, Code, Context, Finding, starts_line};
use crate::model::Declaration;
use crate::syntax::{Comment, Expr, ExprKind, FileName};
use crate::text::{Edit, Span, line_start};

/// Writes them above the first reader.
pub(super) fn moved(
    context: &Context,
    declared: &Declaration,
    comments: &[Comment],
    readers: &[Reader],
) -> Result<Option<(FileName, Edit)>, Finding> {
    if comments.is_empty() {
        return Ok(None);
    }
    let Some(reader) = readers.iter().find(|reader| reader.file.is_native()) else {
        let address = declared.address.to_string();
        let message = format!("no argument in native syntax reads {address}, so its comments have nowhere to go");
        let removal = edit::command(&["remove-unused", "--only", &address, &context.environment.path]);
        return Err(Finding::at(Code::NEVER_READ, declared.file, declared.span, message)
            .help(format!("take the comments away, or if nothing reads it, run `{removal}`")));
    };
    let (file, text) = (reader.file, reader.file.text());
    let own_line = innermost_entry(&reader.argument.value, reader.uses[0].span(), text);
    let start = own_line.unwrap_or(reader.argument.span.start);
    let line = &text[line_start(text, start)..];
    let margin = &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
    let lines: String = comments.iter().map(|comment| format!("{}\n{margin}", comment.text)).collect();
    let at = Span::empty(line_start(text, start) + margin.len());
    Ok(Some((file.name.clone(), Edit::new(at, context.style(file).end_lines(&lines)))))
}

/// The start of the innermost entry of a list or an object that holds `span` and starts a line.
fn innermost_entry(expr: &Expr, span: Span, text: &str) -> Option<usize> {
    let is_template = matches!(expr.kind, ExprKind::Template(_));
    let child = expr.children().into_iter().find(|child| !is_template && child.span.contains(span))?;
    let entries = (0..).map_while(|position| expr.entry(position));
    let mut entries = entries.filter(|_| matches!(expr.kind, ExprKind::Tuple(_) | ExprKind::Object(_)));
    let own = entries.find(|entry| entry.contains(span)).map(|entry| entry.start);
    innermost_entry(child, span, text).or(own.filter(|&start| starts_line(text, start)))
}
