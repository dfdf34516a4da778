//! Finds the names that a template uses and its vars lack, and supplies them.

use super::reads;
use super::template::Template;
use super::vars;
use crate::edit::templates::{file_calls, template_file_sources};
use crate::edit::{Code, Context, Finding, Request, Rewrite, layout, margin, object_key, realigned, rewrite_of};
use crate::model::{Address, Declaration, Exception, Kind, Leeway};
use crate::syntax::{Expr, ExprKind};
use crate::text::{Edit, Span, line_end};

/// A data source or a call of `templatefile`, with the names that it does not supply.
pub(super) struct Lack<'a> {
    pub owner: Declaration<'a>,
    pub names: Vec<String>,
    /// For messages.
    template: String,
    /// `None` for a data source that has none.
    vars: Option<&'a Expr<'a>>,
}

pub(super) fn find<'a>(context: &Context<'a>) -> Vec<Lack<'a>> {
    let index = context.index;
    let of_calls = file_calls(index).into_iter().filter(|call| call.vars.is_some()).filter_map(|call| {
        let file = call.file(context)?;
        Some(Lack { owner: call.owner, names: reads::names(file), template: file.name.to_string(), vars: call.vars })
    });
    let of_sources = template_file_sources(index).filter_map(|&owner| {
        let parsed = Template::of(context, &owner)?;
        let template = match &parsed {
            Template::File(_, file) => (*file)?.name.to_string(),
            Template::Inline(_) | Template::Held(..) => "the template".to_owned(),
        };
        // Old code has a `vars` block.
        let mut names = parsed.names();
        names.retain(|name| owner.block.body.blocks_of("vars").all(|block| block.body.value(name).is_none()));
        Some(Lack { owner, names, template, vars: owner.value("vars") })
    });
    let lacks = of_calls.chain(of_sources).filter_map(|mut lack| {
        let given = lack.vars.map_or(Some(Vec::new()), |expr| vars::known(index, lack.owner.file, expr))?;
        lack.names.retain(|name| given.iter().all(|var| var.name != *name));
        let is_overridden =
            index.declarations_of(lack.owner.address).iter().any(|declared| declared.file.name.is_override());
        (!lack.names.is_empty() && !is_overridden).then_some(lack)
    });
    lacks.collect()
}

fn listed(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

impl<'a> Lack<'a> {
    fn span(&self) -> Span {
        self.vars.map_or(self.owner.span, |vars| vars.span)
    }

    fn message(&self) -> String {
        format!("{} uses {}, which the vars of {} lack", self.template, listed(&self.names), self.owner.address)
    }

    pub fn finding(&self, code: Code, help: &str) -> Finding {
        Finding::at(code, self.owner.file, self.span(), self.message()).help(help)
    }

    pub fn supply(&self, context: &Context<'a>, request: &Request) -> Result<(Rewrite, Vec<String>), Finding> {
        let owner = &self.owner;
        let sources = self.names.iter().map(|name| self.source(context, name)).collect::<Result<Vec<_>, _>>()?;
        request.check_replaceable(context, owner)?;
        let pairs = || self.names.iter().zip(&sources);
        let entries: Vec<_> = pairs().map(|(name, source)| format!("{} = {source}", object_key(name))).collect();
        if self.vars.is_none() && owner.block.body.blocks_of("vars").next().is_some() {
            let help = format!("add {} to the vars, and write `vars = {{` as Terraform 0.12 needs", listed(&entries));
            return Err(self.finding(Code::TEMPLATE_VAR_UNKNOWN, &help));
        }
        let by_hand = || self.finding(Code::TEMPLATE_VAR_UNKNOWN, &format!("add {} to the vars", listed(&entries)));
        let edit = self.addition(context, &entries).ok_or_else(by_hand)?;
        let leeway = Leeway::Words([&entries[..], &["vars".to_owned()]].concat());
        let vars =
            Exception::Argument { address: owner.address.to_string(), name: "vars".to_owned(), leeway: leeway.clone() };
        let exception = Exception::around(owner, self.span(), leeway).unwrap_or(vars);
        let action = format!("supply {} to {}", sources.join(", "), self.template);
        let edits = realigned(owner.file, owner.block, edit);
        let reason = format!("{}; the same name suggests {}", self.message(), sources.join(", "));
        Ok((rewrite_of(owner, action, edits, vec![exception]).reported_at(owner.file, self.span()), vec![reason]))
    }

    /// The one variable or local of that name, unless it is computed from the template's result.
    fn source(&self, context: &Context<'a>, name: &str) -> Result<String, Finding> {
        let index = context.index;
        let is_usable =
            |address: &Address<'a>| !index.graph.upstream([*address], |_| false).any(|read| read == self.owner.address);
        let named = index.declarations.iter().map(|declared| declared.address).filter(|address| address.name == name);
        let mut found: Vec<_> =
            named.filter(|address| matches!(address.kind, Kind::Variable | Kind::Local)).filter(is_usable).collect();
        found.sort();
        found.dedup();
        let help = match found.as_slice() {
            [only] => return Ok(only.to_string()),
            [] => format!("add `{name}` to the vars, or put one more `$` before it if it is meant for a shell"),
            _ => format!("add `{name}` to the vars: it may mean var.{name} or local.{name}"),
        };
        Err(self.finding(Code::TEMPLATE_VAR_UNKNOWN, &help))
    }

    /// `None` unless the vars are an object, or there are none.
    fn addition(&self, context: &Context<'a>, entries: &[String]) -> Option<Edit> {
        let (file, block, text) = (self.owner.file, self.owner.block, self.owner.file.text());
        let style = context.style(file).of_block(file, block);
        let Some(vars) = self.vars.map(|expr| expr.unwrapped(text)) else {
            let vars = layout::aligned(&style.indented(&format!("vars = {{\n{}\n}}", entries.join("\n")), 1));
            let old = text[block.inside].trim_end();
            let old = if old.contains('\n') { old.to_owned() } else { format!("\n{}{}", style.indent, old.trim()) };
            let new = style.end_lines(&format!("{old}\n\n{vars}\n"));
            return Some(Edit::new(block.inside, new));
        };
        let ExprKind::Object(old) = vars.kind else { return None };
        let Some(last) = old.len().checked_sub(1).and_then(|last| vars.entry(last)) else {
            let is_blank = file.comments_in(vars.span).is_empty();
            return is_blank.then(|| Edit::new(vars.span, format!("{{ {} }}", entries.join(", "))));
        };
        // A comment may run on below the line of the last entry.
        let trailing = file.comments_in(Span::new(last.end, vars.span.end)).first();
        let end = line_end(
            text,
            trailing.filter(|span| span.start < line_end(text, last.end)).map_or(last.end, |span| span.end),
        );
        if end >= vars.span.end {
            return Some(Edit::new(Span::empty(last.end), format!(", {}", entries.join(", "))));
        }
        let comma = if text[last.end..end].trim_start().starts_with(',') { "," } else { "" };
        let lines: String =
            entries.iter().map(|entry| format!("\n{}{entry}{comma}", margin(text, last.start))).collect();
        Some(Edit::new(Span::empty(end), style.end_lines(&lines)))
    }
}
