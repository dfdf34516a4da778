//! What stands for a variable or an output: its value, or a local that holds it.

use super::super::spelling::{Typing, converter, literal};
use super::inlining::Inlining;
use super::substitution::{Site, Substitution};
use crate::edit::{Code, Finding, boundary};
use crate::eval::{Type, Value};
use crate::model::{Address, IMPURE_FUNCTIONS, Kind, Reference, Usage, deeply};
use crate::syntax::{Expr, ExprKind, File, Step};
use crate::text::{Edit, Edits};

/// A longer value is named rather than repeated.
const SHORT: usize = 40;

impl<'a> Substitution<'_, 'a> {
    pub(super) fn stand_in(&self, source: Address<'a>) -> Result<String, Finding> {
        let Inlining { context, call, callee, names, .. } = self.inlining;
        if let Some(known) = self.stand_ins.borrow().get(&source) {
            let message = format!("{source} of {} depends on itself", call.address);
            return known.clone().ok_or_else(|| {
                self.inlining.decline(Code::DEPENDENCY_CYCLE, call.span, message, "remove one link of that cycle")
            });
        }
        self.stand_ins.borrow_mut().insert(source, None);
        let mut code = deeply(|| self.value(source))?;
        if callee.has_flag(source, "sensitive") && !self.is_marked_already(source) {
            code = wrapped("sensitive", &code);
        }
        let [above, beside] = self.comments(source);
        if !above.is_empty() || !beside.is_empty() || !self.fits_in_place(source, &code) {
            let name = names.fresh(context, Address::untyped(Kind::Local, source.name));
            self.definitions.borrow_mut().push(format!("{above}{name} = {code}{beside}"));
            code = format!("local.{name}");
        }
        self.stand_ins.borrow_mut().insert(source, Some(code.clone()));
        Ok(code)
    }

    /// The argument or the default of a variable, or the value of an output.
    pub(super) fn written(&self, source: Address<'a>) -> Option<(&'a File, &'a Expr<'a>)> {
        let Inlining { call, callee, .. } = self.inlining;
        match source.kind {
            Kind::Output => callee.argument(source, "value"),
            _ => call
                .inputs()
                .find(|input| input.name == source.name)
                .map(|input| (call.file, &input.value))
                .or_else(|| callee.argument(source, "default")),
        }
    }

    fn given(&self, source: Address<'a>) -> Option<Value> {
        let (file, expr) = self.written(source)?;
        Some(
            if self.is_inner(file) { self.inlining.frame } else { self.inlining.context.evaluator.home() }
                .evaluate(file, expr),
        )
    }

    fn is_marked_already(&self, source: Address<'a>) -> bool {
        self.given(source).is_some_and(|given| given.is_wholly_sensitive())
    }

    /// With what a variable's `type` and `nullable` did to it.
    fn value(&self, source: Address<'a>) -> Result<String, Finding> {
        let Inlining { context, call, frame, callee, .. } = self.inlining;
        let (Some((file, expr)), Some(given)) = (self.written(source), self.given(source)) else {
            let message = format!("{} gives {source} no value", call.address);
            return Err(self.inlining.decline(
                Code::CANNOT_CROSS,
                call.span,
                message,
                "correct that first; `terraform validate` says more",
            ));
        };
        let (code, received) = (self.render(file, expr)?, frame.value(source));
        let is_received = |value: &Value| value.unmarked() == received.unmarked();
        if source.kind == Kind::Output || is_received(&given) {
            return Ok(code);
        }
        let (kind, is_constant) = (frame.type_of(source), expr.is_constant() && file.comments_in(expr.span).is_empty());
        let only_converts = !context.environment.wants_plain() && !is_constant && is_received(&given.convert(&kind));
        if only_converts && boundary::is_always_taken_as(context, callee, source, &kind) {
            return Ok(code);
        }
        let afresh = |typing| literal(received.unmarked(), typing).filter(|_| is_constant);
        let converted = converter(&kind).filter(|function| is_received(&Value::call(function, vec![given.clone()])));
        let default = callee
            .argument(source, "default")
            .filter(|_| frame.setting(source, "nullable").is_some_and(|flag| flag.is_false()) && !given.is_known());
        let is_exact = |code: &String| is_received(&boundary::evaluate(context, code));
        let exact = afresh(Typing::Loose)
            .filter(is_exact)
            .or(converted.map(|function| wrapped(function, &code)))
            .or_else(|| afresh(Typing::Exact).filter(is_exact))
            .or_else(|| self.item_by_item(file, expr, &kind).filter(is_exact));
        let or_default = default
            .filter(|_| !code.contains([' ', '\n']))
            .map(|(file, default)| format!("{code} == null ? {} : {code}", &file.text()[default.span]));
        Ok(exact.unwrap_or_else(|| {
            let message = format!(
                "the `type` or `nullable` of {source} changes what {} passes, and no expression does just the same",
                call.address
            );
            let doubt = Finding::at(Code::CONVERTING_VARIABLE, file, expr.span, message);
            self.doubt.borrow_mut().get_or_insert(doubt.help(
                "pass a value that has the type already, or take the setting off the variable and check the plan",
            ));
            or_default.or(afresh(Typing::Loose)).unwrap_or(code)
        }))
    }

    /// A list or a map that the call spells out, with each item converted that lacks its type.
    fn item_by_item(&self, file: &'a File, expr: &'a Expr<'a>, kind: &Type) -> Option<String> {
        let (items, element): (Vec<_>, _) = match (expr.kind, kind) {
            (ExprKind::Tuple(items), Type::List(element)) => (items.iter().collect(), element),
            (ExprKind::Object(entries), Type::Map(element)) => {
                (entries.iter().map(|(_, value)| value).collect(), element)
            }
            _ => return None,
        };
        let (function, home) = (converter(element)?, self.inlining.context.evaluator.home());
        let convert = |item: &'a Expr<'a>| {
            let code = self.render(file, item).ok()?;
            Some(Edit::new(
                item.span,
                if home.evaluate(file, item).kind() == **element { code } else { wrapped(function, &code) },
            ))
        };
        let edits: Edits = items.into_iter().map(convert).collect::<Option<_>>()?;
        Some(wrapped(converter(kind)?, &edits.apply_within(file.text(), expr.span)))
    }

    /// Those above the call's argument, and those after it.
    fn comments(&self, source: Address<'a>) -> [String; 2] {
        let (file, block) = (self.inlining.call.file, self.inlining.call.block);
        let position =
            block.body.items.iter().position(|item| source.kind == Kind::Variable && item.name() == source.name);
        let Some(position) = position else { return Default::default() };
        let above = file.gap_inside(block, position).comments().map(|comment| format!("{}\n", comment.text)).collect();
        [
            above,
            file.gap_inside(block, position + 1).trailing.iter().map(|comment| format!(" {}", comment.text)).collect(),
        ]
    }

    fn fits_in_place(&self, source: Address<'a>, code: &str) -> bool {
        let parsed = File::of_expression(code);
        let Some((expr, text)) = parsed.as_ref().and_then(|file| Some((file.expression()?, file.text()))) else {
            return false;
        };
        let readers: Vec<_> = self.readers_of(source).collect();
        let is_path = expr.as_path(text).is_some_and(|(_, steps)| !steps.iter().any(Step::is_splat));
        let is_short = is_path || (code.len() <= SHORT && !code.contains('\n') && expr.is_constant());
        let is_impure = expr.any(&|part| IMPURE_FUNCTIONS.iter().any(|function| part.as_call(function).is_some()));
        let names_resource = expr.any(&|part| {
            part.as_path(text).is_some_and(|(root, steps)| {
                !steps.is_empty()
                    && Address::from_names(&[root, "", ""]).is_some_and(|(address, _)| address.kind == Kind::Resource)
            })
        });
        let suits = |site: &&Site<'a>| {
            let is_captured =
                expr.any(&|part| matches!(part.kind, ExprKind::Variable) && site.bound.contains(&&text[part.span]));
            let is_looked_into =
                site.reference.zip(self.source(site)).is_some_and(|(read, (_, span))| read.whole() != span);
            let starts_waiting = names_resource && self.would_start_waiting(site, source);
            // The engines reject a condition that refers to nothing.
            let is_in_rule = site.reference.is_some_and(|read| read.owner.is_none() || read.argument == "lifecycle");
            let empties_rule = is_in_rule && !expr.any(&|part| matches!(part.kind, ExprKind::Variable));
            !is_captured && !starts_waiting && !empties_rule && (is_path || !is_looked_into)
        };
        !is_impure
            && !expr.any(&|part| part.is_heredoc(text))
            && (is_short || readers.len() < 2)
            && readers.iter().all(suits)
    }

    /// A data source waits for a resource that it names, and not for one behind a local.
    fn would_start_waiting(&self, site: &Site<'a>, source: Address<'a>) -> bool {
        let index = if self.is_inner(site.file) { self.inlining.callee } else { self.inlining.context.index };
        let Some((read, reader)) =
            site.reference.and_then(|read| Some((read, read.owner.filter(|owner| owner.kind == Kind::Data)?)))
        else {
            return false;
        };
        let names_source = |wait: &Reference| {
            wait.target == read.target
                && (source.kind == Kind::Variable || wait.output().is_none_or(|name| name == source.name))
        };
        !index.references_from(reader).iter().any(|wait| wait.usage == Usage::Dependency && names_source(wait))
    }
}

/// Nothing may follow a heredoc's last word on its line.
fn wrapped(function: &str, code: &str) -> String {
    format!("{function}({code}{})", if code.starts_with("<<") { "\n" } else { "" })
}
