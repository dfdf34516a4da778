//! Turns one data source into a local, where it stands.

use super::inline::{Inline, VarCode, has_strip};
use super::instances::instances;
use super::reads;
use super::template::{self, Template};
use super::{uses, vars};
use crate::edit::{Code, Context, Finding, Request, Rewrite, check_modern, layout, rewrite_of};
use crate::eval::Type;
use crate::model::{Declaration, Exception};
use crate::syntax::{Expr, ExprKind, File, Item, is_identifier};
use crate::text::{Edit, Edits, Span};

const BY_HAND: &str = "convert this data source by hand";

pub(super) fn convert<'a>(
    context: &Context<'a>,
    request: &Request,
    source: &Declaration<'a>,
    local: &str,
) -> Result<(Rewrite, Vec<String>), Finding> {
    let (file, block, address) = (source.file, source.block, source.address);
    request.check_replaceable(context, source)?;
    check_modern(context)?;
    let template = check(context, source)?;
    let inline_text = if let Template::Inline(inline) = &template { inline.parsed.text() } else { "" };
    let instances = instances(source, inline_text.strip_prefix("value").unwrap_or(inline_text))?;
    let copied = Vec::from_iter(instances.collection);
    let mut writer = Writer { context, source, edits: instances.edits, copied, reasons: Vec::new() };
    let value = match &template {
        Template::File(call, template) => {
            if template.is_none() {
                writer
                    .reasons
                    .push("the template cannot be read, so it is taken to be text that names only its vars".to_owned());
            }
            writer.call("templatefile", call.path, *template)
        }
        Template::Held(reference, _) => format!("tostring({})", writer.call("templatestring", reference, None)),
        Template::Inline(inline) => writer.string(inline)?,
    };
    let mut inputs = ["template", "vars"].into_iter().filter_map(|name| source.value(name));
    if inputs.any(|input| vars::is_sensitive(context, file, input)) {
        writer.reasons.push(format!("{address} hides that a var is sensitive; its text will be sensitive from now on"));
    }

    let is_left = |comment: &&Span| !writer.copied.iter().any(|span| span.contains(**comment));
    let comments = file.comments_in(block.span).iter().filter(is_left);
    let comments: String = comments.map(|&comment| format!("{}\n", &file.text()[comment])).collect();
    let (before, after) = instances.around;
    let style = context.style(file).of_block(file, block);
    let code = format!("locals {{\n{comments}{local} = {before}{value}{after}\n}}");
    let code = style.end_lines(&layout::aligned(&style.indented(&code, 0)));
    if File::of_code(&code).is_none() {
        return decline(source, block.header(), "a heredoc here cannot stand inside a call", BY_HAND);
    }
    let mut edits = uses::redirect(context, request, source, local)?;
    edits.push((file.name.clone(), Edit::new(block.span, code)));
    let exceptions = Vec::from_iter((!writer.reasons.is_empty()).then(|| Exception::Rendering(address.to_string())));
    let mut rewrite = rewrite_of(source, format!("replace {address} with local.{local}"), edits, exceptions);
    rewrite.summary.subject = format!("local.{local}");
    Ok((rewrite, writer.reasons))
}

fn decline<T>(source: &Declaration, span: Span, message: impl Into<String>, help: &str) -> Result<T, Finding> {
    Err(Finding::at(Code::TEMPLATE_DIFFERS, source.file, span, message).help(help))
}

/// Declines what the function cannot do as the provider did.
fn check<'a>(context: &Context<'a>, source: &Declaration<'a>) -> Result<Template<'a>, Finding> {
    if source.file.body().items[source.position].span() != source.block.span {
        return decline(source, source.span, "a `check` block cannot hold a local", "move the data source out of it");
    }
    let repetition = if source.value("count").is_some() { "count" } else { "for_each" };
    for item in source.block.body.items {
        match (item, item.name()) {
            (Item::Attribute(_), name) if ["template", "vars", repetition].contains(&name) => {}
            (_, "vars") => {
                return decline(source, item.span(), "`vars` is no block since Terraform 0.12", "write `vars = {`");
            }
            (_, name) => {
                return decline(source, item.span(), format!("a local has no `{name}`"), "remove it if you can");
            }
        }
    }
    let place = source.value("template").map_or(source.span, |expr| expr.span);
    let Some(template) = Template::of(context, source) else {
        let (text, written) = (source.file.text(), source.value("template"));
        if written.is_some_and(|expr| {
            matches!(expr.unwrapped(text).kind, ExprKind::Template(_)) && has_strip(&text[expr.span])
        }) {
            let message = "a `~` in this template could strip other space once the engine renders it";
            return decline(source, place, message, "move the template to a file, where `~` works as it does now");
        }
        let message = "the template is neither `file(...)` nor text that can be written as a string";
        return decline(
            source,
            place,
            message,
            "move it to a file, or put it in a local and require Terraform 1.9, which has `templatestring()`",
        );
    };
    let texts = if let Template::Held(_, texts) = &template {
        texts.iter().collect()
    } else {
        Vec::from_iter(template.parsed())
    };
    for parsed in texts {
        if ["$$${", "%%%{"].iter().any(|run| parsed.text().contains(run)) {
            let message = "the template has `$$${` or `%%%{`, which the provider and the engines read differently";
            return decline(source, place, message, "write a `$` before an interpolation as `${\"$\"}`");
        }
        let Some(expression) = parsed.expression() else {
            return decline(source, place, "the file is no valid template", "`terraform plan` shows where");
        };
        if let Some((function, change)) = template::changed_function(expression) {
            let message = format!("the template calls `{function}()`, which {change}");
            return decline(source, place, message, "take that call out of the template");
        }
    }
    for var in source.value("vars").and_then(|expr| vars::known(context.index, source.file, expr)).unwrap_or_default() {
        let (problem, help) = match () {
            () if !is_identifier(&var.name) => ("is no name that a template can use", "remove or rename it"),
            () if var.is_collection(context) => ("is a collection, which the provider rejects", BY_HAND),
            () => continue,
        };
        let message = format!("the var `{}` {problem}", var.name);
        return Err(Finding::at(Code::TEMPLATE_DIFFERS, var.file, var.key.span, message).help(help));
    }
    Ok(template)
}

struct Writer<'a, 'w> {
    context: &'w Context<'a>,
    source: &'w Declaration<'a>,
    /// To be made in all code that is copied.
    edits: Edits,
    copied: Vec<Span>,
    reasons: Vec<String>,
}

impl<'a> Writer<'a, '_> {
    fn copy(&mut self, span: Span) -> String {
        self.copied.push(span);
        self.edits.apply_within(self.source.file.text(), span)
    }

    /// Without the `template` at hand, every var is made a string.
    fn call(&mut self, function: &str, first: &Expr, template: Option<&File>) -> String {
        let telling = template.map(reads::telling_names);
        let can_tell = |name: &str| telling.as_ref().is_none_or(|names| names.contains(&name));
        let text = self.source.file.text();
        let vars = match self.source.value("vars").map(|vars| vars.unwrapped(text)) {
            None => "{}".to_owned(),
            Some(vars) if &text[vars.span] == "null" => "{}".to_owned(),
            Some(vars) => match vars::written(self.source.file, vars) {
                Some(entries) => {
                    let context = self.context;
                    let wrapped = entries.iter().filter(|var| can_tell(&var.name) && !var.is_string(context));
                    wrapped.for_each(|var| self.stringify(var.value));
                    self.copy(vars.span)
                }
                None if telling.as_ref().is_some_and(Vec::is_empty) => self.copy(vars.span),
                None => format!("{{ for name, value in {} : name => tostring(value) }}", self.copy(vars.span)),
            },
        };
        let call = format!("{function}({}, {vars})", self.copy(first.span));
        if template.is_some_and(template::is_one_interpolation) { format!("tostring({call})") } else { call }
    }

    fn stringify(&mut self, value: &Expr) {
        let (file, text) = (self.source.file, self.source.file.text());
        let inner = if file.comments_in(value.span).is_empty() { value.unwrapped(text) } else { value };
        let written = &text[inner.span];
        let is_plain = matches!(written, "true" | "false")
            || written.parse::<u32>().is_ok_and(|number| number.to_string() == written);
        let (before, after) = if is_plain { ("\"", "\"") } else { ("tostring(", ")") };
        self.edits.add(Edit::new(Span::new(value.span.start, inner.span.start), before));
        self.edits.add(Edit::new(Span::new(inner.span.end, value.span.end), after));
    }

    fn string(&mut self, inline: &Inline<'a>) -> Result<String, Finding> {
        let (source, file, text) = (self.source, self.source.file, self.source.file.text());
        let entries = match source.value("vars").map(|expr| (expr, vars::written(file, expr))) {
            None => Vec::new(),
            Some((_, Some(entries))) => entries,
            Some((vars, None)) => {
                let message = "the template is inline, and its vars are not spelled out";
                return decline(source, vars.span, message, "move the template to a file");
            }
        };
        let names = reads::names(&inline.parsed);
        let is_reference = |expr: &Expr| matches!(expr.as_path(text), Some((root, [_, ..])) if !["var", "count", "each", "path"].contains(&root));
        for unused in entries.iter().filter(|var| !names.contains(&var.name) && var.value.any(&is_reference)) {
            self.reasons.push(format!("the unused var `{}` goes, and with it the wait for what it reads", unused.name));
        }
        for (_, hole) in &inline.holes {
            if hole.any(&|expr| expr.as_call("file").is_some()) {
                return decline(source, hole.span, "the template is put together from files", "move it to one file");
            }
            self.reasons.push(format!("`{}` is taken to hold no `${{` or `%{{` for the provider", &text[hole.span]));
        }
        let named = entries.iter().map(|var| (&var.name, var.value));
        let mut values = Vec::new();
        for (name, value) in named.chain(inline.holes.iter().map(|(name, hole)| (name, *hole))) {
            let value = value.unwrapped(text);
            if value.any(&|expr| expr.is_heredoc(text)) || !file.comments_in(value.span).is_empty() {
                let message = "a value with a heredoc or a comment in it would have to move into the template";
                return decline(source, value.span, message, "move the value to a local");
            }
            let is_string = self.context.evaluator.primitive_type(file, value) == Some(Type::String);
            let code = self.edits.apply_within(text, value.span);
            let is_broken = code.contains('\n') && matches!(value.kind, ExprKind::Operation { .. });
            values.push(VarCode {
                name: name.clone(),
                code: if is_broken { format!("({code})") } else { code },
                is_string,
            });
        }
        let message = "a loop in the template binds a name that a var's value uses";
        inline.filled(&values).map_or_else(|| decline(source, source.span, message, "rename the loop's variable"), Ok)
    }
}
