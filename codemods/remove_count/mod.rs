//! Removes a `count` that is always 1.

mod command;
mod readers;

use std::path::PathBuf;

use crate::edit::{self, BlockRequest, Code, Codemod, Context, Doubt, Finding, Pattern, Plan, Relocation, Rewrite};
use crate::eval::{Type, Value};
use crate::model::{Declaration, Key};
use crate::syntax::{Expr, ExprKind};
use crate::text::{Edit, Edits};

pub(crate) const NAME: &str = "remove-count";

crate::edit::codes! {
    Declined: NOT_ALWAYS_ONE = "not-always-one";
}

pub(crate) struct RemoveCount {
    pub request: BlockRequest,
}

impl Codemod for RemoveCount {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        vec![&self.request.address]
    }

    fn may_assume_values(&self) -> bool {
        true
    }

    fn variable_files(&self) -> &[PathBuf] {
        &self.request.var_files
    }

    fn plan(&self, context: &Context) -> Plan {
        let is_repeated = |block: &&Declaration| {
            ["count", "for_each"].iter().any(|name| {
                context
                    .index
                    .declarations
                    .iter()
                    .any(|layer| layer.address == block.address && layer.value(name).is_some())
            })
        };
        Plan::of(context, self.request.block(context).filter(is_repeated).map(|block| self.remove(context, block)))
    }

    fn looks_for(&self) -> &'static str {
        "block with `count` at that address"
    }
}

impl RemoveCount {
    fn remove<'a>(&self, context: &Context<'a>, block: &Declaration<'a>) -> Result<Rewrite, Finding> {
        let (address, file, items) = (block.address, block.file, block.block.body.items);
        context.check_replaceable(block, &[&file.name])?;
        let Some((position, count)) = items.iter().position(|item| item.name() == "count").zip(block.value("count"))
        else {
            let message = format!("{address} has `for_each`, not `count`");
            return Err(Finding::at(Code::NOT_ALWAYS_ONE, file, block.span, message).help("use `tf-mod split-foreach`"));
        };
        let decline =
            |message: String, help: &str| Finding::at(Code::NOT_ALWAYS_ONE, file, count.span, message).help(help);
        let checked =
            context.check_always(block, &Value::number(1), &|frame| frame.evaluate(file, count).convert(&Type::Number));
        let caveat = checked.map_err(|doubt| match doubt {
            Doubt::Differs(run) => decline(
                format!("this count is not 1 for {run}"),
                "keep it, or pass --var-file if only one set of values is in use",
            ),
            Doubt::Unknown(reason) => decline(
                format!("this count may not be 1: {reason}"),
                "give the values in use with --var-file, or write `count = 1` first",
            ),
        })?;
        if !file.comments_in(count.span).is_empty() {
            return Err(decline("the comments in this `count` would be lost".to_owned(), "move them above it"));
        }
        let relocation = Relocation::of_keys(address, [(Some(Key::Number(0)), None)]);
        let mut edits = edit::edit_readers(context, address, &[&file.name], &|reference| {
            readers::edits(context, &relocation, reference)
        })?;
        let mut own = edit::own_names(context, block)?;
        own.add(edit::remove_item(file, block.block, position));
        write_out_index(context, block, &mut own);
        edits.extend(own.iter().map(|edit| (file.name.clone(), edit.clone())));
        let mut rewrite =
            self.request.rewrite(context, block, format!("remove the count of {address}"), &[relocation], edits)?;
        rewrite.findings.extend(caveat);
        Ok(rewrite)
    }
}

/// `count.index` becomes 0, and `"nat-${count.index + 1}"` becomes `"nat-1"`.
fn write_out_index<'a>(context: &Context<'a>, block: &Declaration<'a>, edits: &mut Edits) {
    let (file, text) = (block.file, block.file.text());
    let is_index = |expr: &Expr| expr.is_path(text, "count", "index");
    block.visit(&mut |place| {
        let (expr, is_free) = (place.expr, !place.bound.contains(&"count"));
        if !is_free || !is_sum(expr, text) || !expr.any(&is_index) || !file.comments_in(expr.span).is_empty() {
            return true;
        }
        let any = context.evaluator.home().evaluate_in_block(file, expr);
        let number =
            any.rewritten(&|part, _| (*part == Value::symbol("count.index")).then(|| Value::number(0))).as_position();
        let Some(code) = number.map(|number| number.to_string()) else { return true };
        edits.add(edit::inlined(&code, text, place).unwrap_or_else(|| Edit::new(expr.span, code)));
        false
    });
}

/// Whether it has nothing but `count.index`, literals and operators.
fn is_sum(expr: &Expr, text: &str) -> bool {
    match expr.kind {
        ExprKind::Operation { .. } | ExprKind::Parentheses(_) => {
            expr.children().into_iter().all(|part| is_sum(part, text))
        }
        kind => matches!(kind, ExprKind::Literal) || expr.is_path(text, "count", "index"),
    }
}
