//! Turns `"${x}"` into `x`.

mod command;

use crate::edit::{Codemod, Context, Pattern, Plan, fitted};
use crate::edit::{check_version, rewrite_of};
use crate::model::{Address, Declaration, Index, Kind};
use crate::syntax::{Attribute, Block, Expr, ExprKind, File, Module, Part, Visit};
use crate::text::{Edit, Span};

pub(crate) const NAME: &str = "unwrap-interpolation";

pub(crate) struct UnwrapInterpolation {
    pub named: Vec<Pattern>,
}

impl Codemod for UnwrapInterpolation {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        self.named.iter().collect()
    }

    fn may_apply(&self, module: &Module) -> bool {
        let has_wrapper = |(file, block): (&File, &Block)| {
            let text = file.text();
            text[block.span].contains("\"${")
                && arguments(block).iter().any(|argument| argument.value.any(&|expr| wrapped(expr, text).is_some()))
        };
        !self.named.is_empty() || module.blocks().any(has_wrapper)
    }

    fn plan(&self, context: &Context) -> Plan {
        let mut plan = Plan::default();
        let checks = check_version(context, [0, 12, 0], "expressions outside strings");
        for block in blocks(context.index).filter(|declared| declared.file.is_native()) {
            let edits = edits(&block);
            if edits.is_empty() || !context.is_candidate(&block) {
                continue;
            }
            match checks.clone().and_then(|()| context.check_editable(block.file, block.span, &[])) {
                Ok(()) => {
                    let plural = if edits.len() == 1 { "" } else { "s" };
                    let action = format!("unwrap {} interpolation{plural} in {}", edits.len(), block.address);
                    let edits = edits.into_iter().map(|edit| (block.file.name.clone(), edit)).collect();
                    plan.rewrites.push(rewrite_of(&block, action, edits, Vec::new()));
                }
                Err(declined) => plan.findings.push(declined),
            }
        }
        plan
    }

    fn looks_for(&self) -> &'static str {
        "strings that are one interpolation and nothing else, such as \"${var.name}\""
    }
}

/// The declarations, and the blocks that hold expressions and declare nothing. Those go by their
/// keyword.
fn blocks<'i, 'a>(index: &'i Index<'a>) -> impl Iterator<Item = Declaration<'a>> + use<'i, 'a> {
    let others = index.module.files().flat_map(|file| {
        file.body().items.iter().enumerate().filter_map(move |(position, item)| {
            let block = item.as_block().filter(|block| matches!(block.kind, "check" | "import"))?;
            let address = Address::resource(block.kind, block.label(0).unwrap_or_default());
            Some(Declaration { address, file, block, position, span: block.header() })
        })
    });
    index.declarations.iter().copied().chain(others)
}

/// A wrapper inside another waits for the next round.
fn edits(declaration: &Declaration) -> Vec<Edit> {
    let (file, text, mut edits) = (declaration.file, declaration.file.text(), Vec::new());
    let arguments = match declaration.address.kind {
        Kind::Local => Vec::from_iter(declaration.definition()),
        _ => arguments(declaration.block),
    };
    for argument in arguments {
        argument.visit(text, &mut Vec::new(), &mut |place| {
            let inner = wrapped(place.expr, text);
            edits.extend(inner.map(|inner| Edit::new(place.expr.span, unwrapped(file, inner, place))));
            inner.is_none()
        });
    }
    edits
}

/// A block's arguments at any depth, but for those that hold names rather than values. The data
/// block of a `check` is a declaration of its own.
fn arguments<'t>(block: &Block<'t>) -> Vec<&'t Attribute<'t>> {
    let holds_names = |name: &str| match block.kind {
        "resource" | "data" | "ephemeral" | "action" | "import" => name == "provider",
        kind => matches!(
            (kind, name),
            ("module", "providers") | ("lifecycle", "ignore_changes") | ("variable", "type") | ("dynamic", "iterator")
        ),
    };
    let nested = block.body.blocks().filter(|nested| block.kind != "check" || nested.kind != "data");
    block.body.attributes().filter(|argument| !holds_names(argument.name)).chain(nested.flat_map(arguments)).collect()
}

/// A heredoc is a string whatever it holds.
fn wrapped<'a>(expr: &'a Expr<'a>, text: &str) -> Option<&'a Expr<'a>> {
    match expr.kind {
        ExprKind::Template([Part::Interpolation(inner, _)]) if !expr.is_heredoc(text) => Some(inner),
        _ => None,
    }
}

fn unwrapped(file: &File, inner: &Expr, place: Visit) -> String {
    let (text, string) = (file.text(), place.expr.span);
    let content = text[Span::new(string.start + "\"${".len(), string.end - "}\"".len())].trim_matches('~');
    let code = &text[inner.span];
    // Parentheses keep the comments and line breaks around the expression where they are.
    if content.trim_matches([' ', '\t']) != code {
        return format!("({})", content.trim_start_matches(' '));
    }
    // `"${a}"-1` must not become the name `a-1`.
    let joins = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
    let would_join = text[..string.start].ends_with(char::is_alphanumeric) || text[string.end..].starts_with(joins);
    if would_join { format!("({code})") } else { fitted(code, text, place) }
}
