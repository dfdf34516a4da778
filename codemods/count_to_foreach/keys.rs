//! A list's keys, and the code that goes between its items, its keys and their order.

use super::CountToForeach;
use super::items::{Items, Reader};
use crate::edit::{self, Code, Context, Finding};
use crate::model::{Address, Declaration, Key, Reference, Usage};
use crate::syntax::{Expr, File, FileName, Step};
use crate::text::{Edit, Span};

pub(super) struct List<'a> {
    /// The expression, as written.
    pub code: &'a str,
    pub fingerprint: String,
    /// What a summary calls it.
    pub name: &'a str,
    pub keys: Vec<String>,
    /// Set if the keys rest on the value of a variable.
    pub caveat: Option<Finding>,
    /// `.name` for a list of objects.
    attribute: String,
    is_numeric: bool,
}

impl<'a> List<'a> {
    pub fn read(
        options: &CountToForeach,
        context: &Context<'a>,
        block: &Declaration<'a>,
        expr: &'a Expr,
    ) -> Result<Self, Finding> {
        let (text, reader) =
            (block.file.text(), Reader { context, block, list: expr, attribute: options.key.as_deref() });
        let Items { keys, are_objects, is_numeric, caveat } = reader.read()?;
        let (code, is_inline) = (&text[expr.span], expr.as_path(text).is_none());
        if is_inline && (!expr.is_constant() || code.contains('\n')) {
            return Err(reader.unknown("it is too long to repeat"));
        }
        let attribute = reader.attribute.filter(|_| are_objects).map(|name| format!(".{name}")).unwrap_or_default();
        let name = if is_inline { "its list" } else { code };
        Ok(List { code, fingerprint: expr.fingerprint(text), name, keys, caveat, attribute, is_numeric })
    }

    fn is_plain(&self) -> bool {
        self.attribute.is_empty() && !self.is_numeric
    }

    fn key_of(&self, item: &str) -> String {
        if self.is_numeric {
            format!("tostring({item}{})", self.attribute)
        } else {
            format!("{item}{}", self.attribute)
        }
    }

    pub fn for_each(&self) -> String {
        if self.is_plain() {
            format!("toset({})", self.code)
        } else {
            format!("{{ for item in {} : {} => item }}", self.code, self.key_of("item"))
        }
    }

    /// What `count.index` was.
    pub fn position(&self) -> String {
        let splat = if self.attribute.is_empty() { "" } else { "[*]" };
        format!("index({}{splat}{attribute}, each.value{attribute})", self.code, attribute = self.attribute)
    }

    /// `x[0]` of a variable's list stays its first item, whatever list a caller or test gives.
    pub fn keep_positions(&self, context: &Context<'a>, block: Address<'a>, edits: &mut [(FileName, Edit)]) {
        // A computed key waits for a whole module call, which may close a cycle.
        if self.caveat.is_none() || context.graph().route_within(&[block]).is_some() {
            return;
        }
        for reference in context.index.references_to(block).iter().filter(|it| it.usage == Usage::Value) {
            let Some(Key::Number(position)) =
                reference.key().filter(|key| matches!(key, Key::Number(it) if *it < self.keys.len()))
            else {
                continue;
            };
            let step = edits
                .iter_mut()
                .find(|(file, edit)| *file == reference.file.name && edit.span.end == reference.tail[0].span().end);
            step.into_iter()
                .for_each(|(_, edit)| edit.text = format!("[{}]", self.key_of(&format!("{}[{position}]", self.code))));
        }
    }

    /// Declines an edit that names the list inside a loop whose own variable is called `var` or `local`.
    pub fn check_in_sight(&self, file: &File, edit: &Edit) -> Result<(), Finding> {
        let root = self.code.split('.').next().unwrap_or_default();
        let mut is_hidden = false;
        for item in file.body.items.iter().filter(|it| it.span().contains(edit.span) && edit.text.contains(self.code)) {
            item.visit(file.text(), &mut |place| {
                let is_around = place.expr.span.contains(edit.span);
                is_hidden |= is_around && place.bound.contains(&root);
                is_around
            });
        }
        if !is_hidden {
            return Ok(());
        }
        let message = format!("{} cannot be read here, where a loop's variable is called `{root}`", self.name);
        Err(Finding::at(Code::EACH_IN_USE, file, edit.span, message).help("rename the loop's variable"))
    }

    /// Rewrites a reference that takes the block for a list. `values()` would sort by key.
    pub fn read_in_order(&self, reference: &Reference) -> Result<Vec<Edit>, Finding> {
        let text = reference.file.text();
        let is_measured =
            text[..reference.span.start].ends_with("length(") && text[reference.span.end..].starts_with(')');
        if is_measured || (reference.usage != Usage::Value && reference.tail.is_empty()) {
            return Ok(Vec::new());
        }
        edit::check_is_value(reference)?;
        if let ([Step::Index(_, step), ..], true) = (reference.tail, self.is_plain()) {
            return Ok(vec![
                Edit::new(Span::new(step.start, step.start + 1), format!("[{}[", self.code)),
                Edit::new(Span::new(step.end - 1, step.end), "]]"),
            ]);
        }
        let (span, attributes) = edit::splat_of(reference);
        Ok(vec![Edit::new(
            span,
            format!("[for item in {} : {}[{}]{attributes}]", self.code, &text[reference.span], self.key_of("item")),
        )])
    }
}
