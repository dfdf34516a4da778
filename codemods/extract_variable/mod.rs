//! Makes an argument's value the default of a new variable.

mod command;

use crate::edit::inputs::Interface;
use crate::edit::layout::aligned;
use crate::edit::{At, Code, Codemod, Context, Extraction, Finding, Pattern, Plan, Rewrite};
use crate::eval::Type;
use crate::model::{Address, Index, Kind};
use crate::syntax::{Expr, ExprKind, File, FileName, quote};
use crate::text::{Edit, Span, line_end};
use crate::workspace::Channel;

pub(crate) const NAME: &str = "extract-variable";

crate::edit::codes! {
    Declined: NOT_A_LITERAL = "not-a-literal";
}

struct ExtractVariable {
    name: String,
    at: At,
    description: Option<String>,
}

impl Codemod for ExtractVariable {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        vec![&self.at.address]
    }

    fn has(&self, index: &Index, _: &Pattern) -> bool {
        self.at.is_in(index)
    }

    fn plan(&self, context: &Context) -> Plan {
        let interface = Interface::new(context);
        let found = Extraction::find(context, &self.at, Address::untyped(Kind::Variable, &self.name)).transpose();
        let mut plan = Plan::of(context, found.map(|found| self.extract(context, &interface, &found?)));
        if let Some(place) = interface.in_script(&self.name, &Channel::ALL)
            && let Some(rewrite) = plan.rewrites.pop()
        {
            plan.add_unsafe(
                context,
                rewrite,
                &format!("{place} seems to set `{}`, and would override the default", self.name),
            );
        }
        plan
    }

    fn looks_for(&self) -> &'static str {
        "argument at that address"
    }
}

impl ExtractVariable {
    fn extract<'a>(
        &self,
        context: &Context<'a>,
        interface: &Interface,
        extraction: &Extraction<'a>,
    ) -> Result<Rewrite, Finding> {
        let (file, name) = (extraction.block.file, &self.name);
        let decline =
            |code, message, help: &str| Err(Finding::at(code, file, extraction.value.span, message).help(help));
        let Some((default, kind)) = default_and_type(context, file, extraction.value) else {
            let message =
                "a variable's default cannot read anything or call a function, and this value does".to_owned();
            return decline(Code::NOT_A_LITERAL, message, "use `tf-mod extract-local`");
        };
        let in_shell = || interface.in_shell(name).map(|_| "this shell".to_owned());
        if let Some(place) = interface.would_set(name).or_else(in_shell) {
            let message = format!("{place} already sets `{name}`, and would override the default");
            return decline(Code::NAME_TAKEN, message, "remove that setting, or choose another name");
        } else if let Some((_, unit)) = interface.computed_inputs() {
            let message = format!("{} computes its inputs, and one may be `{name}`", unit.name);
            return decline(Code::NAME_TAKEN, message, "spell the inputs out there, or use `tf-mod extract-local`");
        }
        let description = self.description.as_ref().map(|text| format!("description = {}\n", quote(text)));
        let kind = kind.map(|kind| format!("type = {kind}\n"));
        let settings: String = description.into_iter().chain(kind).collect();
        let code = aligned(&format!("variable \"{name}\" {{\n{settings}default = {}\n}}", &file.text()[default.span]));
        Ok(extraction.rewrite(context, declare(context, extraction, &code)))
    }
}

/// A list or an object gets no type, since `list(number)` and the like would convert it.
fn default_and_type<'a>(
    context: &Context<'a>,
    file: &'a File,
    value: &'a Expr<'a>,
) -> Option<(&'a Expr<'a>, Option<String>)> {
    let is_literal = |expr: &Expr| !expr.any(&|part| matches!(part.kind, ExprKind::Variable | ExprKind::Call { .. }));
    let primitive = |kind: &Type| match kind {
        Type::String => Some("string"),
        Type::Number => Some("number"),
        Type::Bool => Some("bool"),
        _ => None,
    };
    let kind = context.evaluator.home().evaluate(file, value).kind();
    let (function, element) = match &kind {
        _ if is_literal(value) => return Some((value, primitive(&kind).map(str::to_owned))),
        Type::List(element) => ("list", element),
        Type::Set(element) => ("set", element),
        Type::Map(element) => ("map", element),
        _ => return None,
    };
    // The type does what `toset([...])` did.
    let [inner] = value.as_call(&format!("to{function}"))? else { return None };
    let keeps_comments = file.comments_in(inner.span).len() == file.comments_in(value.span).len();
    (is_literal(inner) && keeps_comments).then_some((inner, Some(format!("{function}({})", primitive(element)?))))
}

/// After the last variable of `variables.tf`, or of the file that has the most.
fn declare(context: &Context, extraction: &Extraction, code: &str) -> (FileName, Edit) {
    let rank = |file: &&File| (file.name.stem() == "variables", file.body().blocks_of("variable").count());
    let files =
        context.index.module.files().filter(|file| rank(file) > (false, 0) && extraction.may_declare_in(context, file));
    let Some(file) = files.max_by_key(rank) else { return extraction.above_block(context, code) };
    let last = file.body().blocks_of("variable").last().map(|last| line_end(file.text(), last.span.end));
    let end = last.unwrap_or_else(|| crate::edit::last_line_end(file.text(), file.text().len()));
    let style = context.style(if file.text().contains('\n') { file } else { extraction.block.file });
    (file.name.clone(), Edit::new(Span::empty(end), style.end_lines(&format!("\n\n{}", style.indented(code, 0)))))
}
