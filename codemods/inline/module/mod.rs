//! Replaces a call of a local module by that module's blocks.

mod checks;
mod history;
mod inlining;
mod names;
mod providers;
mod substitution;
mod values;
mod waits;

use crate::edit::boundary;
use crate::edit::layout::aligned;
use crate::edit::{self, Cargo, Code, Context, Extension, Finding, Rewrite, Summary};
use crate::model::{Address, Declaration, Kind};
use crate::syntax::FileName;
use crate::text::{Edit, Span};
use inlining::{Inlining, stays_behind};
use names::Names;
use substitution::Substitution;

pub(super) fn inline<'a>(
    context: &Context<'a>,
    call: &Declaration<'a>,
    moved_file: Option<&FileName>,
) -> Result<Rewrite, Finding> {
    let frame = boundary::only_instance(context, call)?;
    let inlining =
        Inlining { context, call: *call, callee: frame.index, frame, names: Names::new(context, call, frame.index) };
    inlining.check()?;
    let substitution = Substitution::new(&inlining);
    let mut edits = substitution.edits()?;
    edits.extend(inlining.block_edits(substitution.waits_of_call())?);
    edits.extend(inlining.history_edits()?);
    let (settings, requirements) = inlining.merge_requirements()?;
    edits.extend(requirements);

    let (inner, mut edits): (Vec<_>, Vec<_>) =
        edits.into_iter().partition(|(name, _)| inlining.callee.module.file(name).is_some());
    let body = inlining.cargo().lift(inner, None).code;
    let (style, file) = (context.style(call.file), call.file);
    let locals = substitution.locals().map(|locals| aligned(&style.indented(&locals, 0)));
    let code: Vec<_> = settings.into_iter().chain(locals).chain((!body.is_empty()).then_some(body)).collect();
    let code = code.join("\n\n");
    // What was said of an argument that is gone stays where the call stood.
    let unsaid = file.comments(call.block.span).filter(|comment| !code.contains(comment.text));
    let code = unsaid.map(|comment| format!("{}\n", comment.text)).collect::<String>() + &code;
    edits.push((
        file.name.clone(),
        match code.trim_end() {
            "" => edit::delete_lines(file.text(), call.block.span, false),
            code => Edit::new(call.block.span, style.end_lines(code)),
        },
    ));

    let summary = Summary {
        action: format!("inline {}", call.address),
        subject: call.address.to_string(),
        chosen: vec![call.address.to_string()],
        moves: inlining.moves(),
        ..Summary::default()
    };
    let findings = edit::check_movable(context, call.address)?.into_iter().chain([inlining.what_is_left()]).collect();
    let plainer_form = (!context.environment.wants_plain()).then_some(edit::Forms::PLAIN);
    Rewrite { edits, findings, plainer_form, doubt: substitution.doubt(), ..Rewrite::at(call, summary) }
        .with_moves(context, call, moved_file)
}

impl<'a> Inlining<'_, 'a> {
    /// The resources, data sources and calls that come over.
    fn blocks(&self) -> impl Iterator<Item = &'a Declaration<'a>> + use<'a> {
        let comes = |kind: Kind| kind.is_repeatable() || matches!(kind, Kind::Ephemeral | Kind::Action);
        self.callee.declarations.iter().filter(move |block| comes(block.address.kind))
    }

    fn cargo(&self) -> Cargo<'a> {
        let (mut cargo, mut files) = (Cargo::default(), Vec::from_iter(self.callee.module.files()));
        files.sort_by_key(|file| !matches!(file.name.stem(), "locals" | "main"));
        for file in files {
            let blocks =
                file.body().items.iter().enumerate().filter_map(|(position, item)| Some((position, item.as_block()?)));
            blocks.filter(|(_, block)| !stays_behind(block.kind)).for_each(|(position, _)| cargo.add(file, position));
        }
        cargo
    }

    /// Gives each block its name, its provider and the call's `waits`.
    fn block_edits(&self, waits: Vec<String>) -> Result<Vec<(FileName, Edit)>, Finding> {
        let (mut edits, providers) = (self.names.declaration_edits(self.callee), self.providers());
        for block in self.blocks() {
            boundary::check_unkeyed(block)?;
            let mut extension = Extension { waits: waits.clone(), ..Extension::default() };
            let mut own = boundary::rename_providers(self.callee, block, &providers, &mut extension);
            own.extend(boundary::rebase_source(block, &self.callee.module.folder, self.context.model.folder())?);
            own.extend(extension.edits(self.context.style(block.file), block.file, block.block));
            edits.extend(own.into_iter().map(|edit| (block.file.name.clone(), edit)));
        }
        Ok(edits)
    }

    /// Whether the folder can be deleted now.
    fn what_is_left(&self) -> Finding {
        let (model, call) = (self.context.model, &self.call);
        let (users, folder) = (model.users(self.callee), model.name_of(&self.callee.module.folder));
        let others: Vec<_> = boundary::other_users(self.context, call, self.callee).take(3).collect();
        let reads_files = self.callee.declarations.iter().any(|block| !boundary::module_paths(block).is_empty());
        let calls_below = self
            .callee
            .declared(Kind::Module)
            .filter_map(|inner| model.called_folder(self.callee, inner))
            .any(|inner| inner.starts_with(&self.callee.module.folder));
        let (message, help) = match &users.unread {
            _ if !others.is_empty() => (format!("{folder} is still used by {}", others.join(", ")), "keep the folder"),
            Some(reason) => {
                (format!("{folder} may still be in use: {reason}"), "keep the folder until you have checked that")
            }
            None if reads_files || calls_below => (
                format!("nothing in this repository calls {folder} any more, and the inlined code has paths into it"),
                "delete its `.tf` files unless another repository calls it, and keep the rest",
            ),
            None => (
                format!("nothing in this repository calls {folder} any more"),
                "delete the folder unless another repository does",
            ),
        };
        Finding::at(Code::MODULE_LEFT, call.file, call.span, message).help(help)
    }

    fn decline(&self, code: Code, span: Span, message: String, help: &str) -> Finding {
        Finding::at(code, self.call.file, span, message).help(help)
    }

    fn output(&self, name: &'a str) -> Option<Address<'a>> {
        self.frame.declaration(Address::untyped(Kind::Output, name)).map(|output| output.address)
    }
}
