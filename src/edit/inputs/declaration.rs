//! Reads and edits a `variable` block.

use super::name_in;
use crate::edit::Context;
use crate::edit::layout::aligned;
use crate::model::Declaration;
use crate::syntax::{Block, Expr, ExprKind, File};
use crate::text::{Edit, Edits, Span};

/// The list in a validation of the form `contains([...], var.name)`, which may let null pass first.
pub(crate) fn validated_values<'a>(variable: &Declaration, validation: &'a Block<'a>) -> Option<&'a [Expr<'a>]> {
    let text = variable.file.text();
    let mut condition = validation.body.value("condition")?.unwrapped(text);
    if let ExprKind::Operation { operator: "?" | "||", operands } = condition.kind
        && text[operands[0].span] == format!("{} == null", variable.address)
    {
        condition = operands.last()?;
    }
    match condition.as_call("contains")? {
        [Expr { kind: ExprKind::Tuple(values), .. }, subject] => {
            (name_in("var", subject, text)? == variable.address.name).then_some(values)
        }
        _ => None,
    }
}

/// What a variable gains. The code is not indented.
#[derive(Default)]
pub(crate) struct Additions {
    pub constraint: Option<String>,
    pub validation: Option<String>,
    /// Further edits inside the block.
    pub edits: Edits,
}

impl Additions {
    /// Replaces the whole block, so that its columns can be aligned afresh.
    pub fn edit(mut self, context: &Context, variable: &Declaration) -> Edit {
        let (file, block, text) = (variable.file, variable.block, variable.file.text());
        let style = context.style(file).of_block(file, block);
        let lines = |code: &str| style.end_lines(&format!("\n{}", style.indented(&aligned(code), 1)));
        let constraint = self.constraint.map(|constraint| lines(&format!("type = {constraint}"))).unwrap_or_default();
        let validation = self.validation.map(|rule| style.end_lines("\n") + &lines(&rule)).unwrap_or_default();
        let items = block.body.items;
        if is_tall(file, block) {
            let follows_description =
                items.first().is_some_and(|item| item.name() == "description") && !types_first(file);
            self.edits
                .add(Edit::new(Span::empty(line_before(file, block, usize::from(follows_description))), constraint));
            let end = block.inside.start + text[block.inside].trim_end().len();
            self.edits.add(Edit::new(Span::empty(end), validation));
        } else {
            let content = self.edits.apply_within(text, block.inside);
            let margin = style.end_lines("\n") + style.indent;
            let kept = if content.trim().is_empty() { String::new() } else { margin + content.trim() };
            let inside = format!("{constraint}{kept}{validation}{}", style.end_lines("\n"));
            self.edits = [Edit::new(block.inside, inside)].into_iter().collect();
        }
        let new = self.edits.apply_within(text, block.span);
        Edit::new(block.span, style.as_tidy_as(&text[block.span], &new))
    }
}

/// Whether the file's other variables have their type above their description.
fn types_first(file: &File) -> bool {
    let start = |block: &Block, name| Some(block.body.attribute(name)?.span.start);
    let mut orders = file
        .body()
        .blocks_of("variable")
        .filter_map(|block| Some(start(block, "type")? < start(block, "description")?));
    orders.next().unwrap_or(false)
}

/// The end of the line that the block's item at `position` comes after, past any comment on it.
fn line_before(file: &File, block: &Block, position: usize) -> usize {
    let code_end = position.checked_sub(1).map_or(block.inside.start, |earlier| block.body.items[earlier].span().end);
    file.gap_inside(block, position).trailing.last().map_or(code_end, |comment| comment.span.end)
}

/// Whether the opening brace ends its line. If not, the block holds one argument at most.
fn is_tall(file: &File, block: &Block) -> bool {
    file.text()[line_before(file, block, 0)..].trim_start_matches([' ', '\t']).starts_with(['\r', '\n'])
}
