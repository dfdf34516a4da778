//! Drops the `template` provider from a module that no longer uses it.

use crate::edit::{Context, Rewrite, Summary, delete_lines, remove_item};
use crate::edit::{Request, margin, realigned};
use crate::model::{Address, Declaration, Exception, Kind};
use crate::syntax::{Block, File, FileName, Item, Module};
use crate::text::{Edit, Span, line_end, line_ending};

const PROVIDER: &str = "template";

pub(super) fn is_mentioned(module: &Module) -> bool {
    module.blocks().any(|(_, block)| is_configuration(block) || requirement(block).is_some())
}

fn is_configuration(block: &Block) -> bool {
    block.kind == "provider" && matches!(block.labels, [name] if name.text == PROVIDER)
}

/// The place of the `required_providers` in a `terraform` block, and of the requirement in that.
fn requirement(settings: &Block) -> Option<(usize, usize)> {
    let mut items = settings.body.items.iter().enumerate().filter(|_| is_unlabelled(settings, "terraform"));
    items.find_map(|(outer, item)| {
        let required = item.as_block().filter(|block| is_unlabelled(block, "required_providers"))?;
        Some((outer, required.body.items.iter().position(|item| item.name() == PROVIDER)?))
    })
}

fn is_unlabelled(block: &Block, kind: &str) -> bool {
    block.kind == kind && block.labels.is_empty()
}

/// One mention in each round, since two may stand side by side.
pub(super) fn drop_unused(context: &Context, request: &Request) -> Option<Rewrite> {
    let (index, environment) = (context.index, context.environment);
    let mut wanted = super::former_sources(index).chain([Address::provider(PROVIDER)]);
    if !is_mentioned(index.module) || !wanted.any(|address| environment.is_wanted(address)) || is_used(context) {
        return None;
    }
    let mut mentions = Vec::new();
    for file in index.module.files() {
        for (position, item) in file.body().items.iter().enumerate() {
            let Some(block) = item.as_block().filter(|block| is_configuration(block) || requirement(block).is_some())
            else {
                continue;
            };
            let address = Address::provider(PROVIDER);
            let is_free = file.is_native()
                && environment.is_chosen(&file.name)
                && !context.is_ignored(&Declaration { address, file, block, position, span: block.header() })
                && request.check_editable(context, file, block.span).is_ok();
            mentions.push(is_free.then_some((file, block))?);
        }
    }
    // A configuration goes before the requirement that says which provider it is for.
    let &(file, block) = mentions.iter().min_by_key(|(_, block)| !is_configuration(block))?;
    let what = if is_configuration(block) { "configuration" } else { "requirement" };
    let summary = Summary {
        action: format!("drop the {what} of the template provider"),
        subject: Address::provider(PROVIDER).to_string(),
        ..Summary::default()
    };
    Some(Rewrite {
        edits: removal(file, block),
        exceptions: vec![Exception::Provider(PROVIDER.to_owned())],
        ..Rewrite::new((file.name.clone(), block.header()), summary)
    })
}

fn is_used(context: &Context) -> bool {
    let index = context.index;
    let is_ours = |address: Address| address.default_provider().type_name == PROVIDER && address.kind != Kind::Provider;
    let has_users = |module: &Module| module.blocks().any(|(_, block)| has_user(block));
    let names_it = |user: &Declaration, argument| {
        user.value(argument).is_some_and(|expr| user.file.text()[expr.span].contains(PROVIDER))
    };
    has_users(index.module) || index.declarations.iter().any(|declared| names_it(declared, "provider") || names_it(declared, "providers"))
        || index.statements.iter().flat_map(|statement| statement.from.iter().chain(&statement.to)).any(|target| is_ours(target.address))
        || index.module.companions().any(|test| test.text().contains("\"template\""))
        || index.module.blocks().any(|(file, block)| {
            requirement(block).is_some() && file.text()[block.span].contains("[template.")
        })
        // The requirement also pins the version for the modules below.
        || index.declared(Kind::Module).any(|call| {
            context.model.called(call).is_some_and(|callee| has_users(callee.module))
        })
}

/// A `check` holds data sources too.
fn has_user(block: &Block) -> bool {
    matches!(block.labels, [kind, _] if kind.text.starts_with("template_")) || block.body.blocks().any(has_user)
}

/// A block that is left with nothing in it goes too.
fn removal(file: &File, top: &Block) -> Vec<(FileName, Edit)> {
    let text = file.text();
    let is_emptied = |block: &Block| matches!(block.body.items, [only] if file.comments_in(only.span()).len() == file.comments_in(block.span).len());
    let (parent, position) = match requirement(top).map(|(outer, inner)| (outer, &top.body.items[outer], inner)) {
        Some((_, Item::Block(required), inner)) if !is_emptied(required) => (required, inner),
        Some((outer, ..)) if !is_emptied(top) => (top, outer),
        _ => {
            let lines = top.span;
            let is_alone = text[top.span.end..line_end(text, top.span.end)].trim().is_empty();
            let edit = comments_only(file, top.span)
                .unwrap_or_else(|| if is_alone { delete_lines(text, lines, false) } else { Edit::new(lines, "") });
            return vec![(file.name.clone(), edit)];
        }
    };
    let span = parent.body.items[position].span();
    realigned(file, top, comments_only(file, span).unwrap_or_else(|| remove_item(file, parent, position)))
}

/// Leaves the comments inside `span`, if it has any.
fn comments_only(file: &File, span: Span) -> Option<Edit> {
    let text = file.text();
    let comments: Vec<_> = file.comments(span).map(|comment| comment.text).collect();
    let separator = format!("{}{}", line_ending(text), margin(text, span.start));
    let has_more = !text[span.end..line_end(text, span.end)].trim().is_empty();
    (!comments.is_empty()).then(|| Edit::new(span, comments.join(&separator) + if has_more { &separator } else { "" }))
}
