//! Moves blocks into a module that is already called.

use crate::edit::boundary::{self, Crossing, Members, Receiver, home_of};
use crate::edit::{self, Cargo, Code, Context, Extension, Finding, Rewrite};
use crate::eval::Frame;
use crate::model::{Address, Declaration, IN_IMPORT, Index, Kind, Usage};
use crate::syntax::{ExprKind, FileName, Slot, Visit};
use crate::text::{Edit, Span};

pub(super) fn move_into<'a>(
    context: &Context<'a>,
    named: Vec<Declaration<'a>>,
    name: &str,
    moved_file: Option<&FileName>,
) -> Result<Rewrite, Finding> {
    let Some(call) = context.index.declared(Kind::Module).find(|call| call.address.name == name) else {
        return Err(Finding::at(
            Code::CANNOT_CROSS,
            named[0].file,
            named[0].span,
            format!("there is no module.{name} here"),
        )
        .help(format!("make it with `tf-mod extract-module {name}`")));
    };
    let frame = boundary::only_instance(context, call)?;
    let (callee, folder) = (frame.index, frame.index.module.folder.clone());
    check_sole_user(context, call, callee)?;
    let mut receiver = Receiver { existing: Some((*call, callee)), ..Receiver::new(name, folder) };
    let members = Members::new(context, named, &receiver)?;
    for block in &members.all {
        receiver.providers.extend(providers_inside(context, call, frame, block)?);
    }
    let Crossing { arguments, variables, outputs, mut edits, notes, .. } = Crossing::new(context, &members, &receiver)?;
    for block in &members.all {
        edits.extend(
            read_directly(context, call, callee, block)?.into_iter().map(|edit| (block.file.name.clone(), edit)),
        );
    }
    edits.extend(
        Extension { last: boundary::argument_lines(&arguments), ..Extension::default() }.checked(context, call)?,
    );

    let mut lifted = Cargo::of(&members.all).lift(edits, None);
    let own_name = members.first.file.name.base();
    let main = home_of(context, callee, Kind::Resource, &[own_name, "main.tf"]);
    let headers = lifted.headers_lost_to(context.model.file(main.as_str()).ok());
    let additions = [
        (home_of(context, callee, Kind::Variable, &["variables.tf"]), variables.join("\n\n")),
        (main, [&headers[..], &[&lifted.code]].concat().join("\n\n")),
        (home_of(context, callee, Kind::Output, &["outputs.tf"]), outputs.join("\n\n")),
    ];
    lifted.edits.extend(boundary::add_to_files(context, members.first.file, additions)?);
    let mut rewrite = members.rewrite(context, "move", &receiver, lifted.edits, notes, moved_file)?;
    if let Some(inner) = members.all.iter().find(|block| block.address.kind == Kind::Module) {
        let message = format!("{} is installed under another name now", inner.address);
        rewrite
            .findings
            .push(Finding::at(Code::NEEDS_INIT, inner.file, inner.span, message).help("run `terraform init`"));
    }
    Ok(rewrite)
}

/// A block in a module is made for everything that runs the module.
fn check_sole_user<'a>(context: &Context<'a>, call: &Declaration<'a>, callee: &'a Index<'a>) -> Result<(), Finding> {
    let other = boundary::other_users(context, call, callee).next();
    let reason = other.map(|user| format!("the blocks would be made for {user} too, which uses the same module"));
    match reason.or(context.model.users(callee).unread.clone()) {
        Some(reason) => Err(Finding::at(Code::SHARED_MODULE, call.file, call.span, reason).help(
            "give this call a copy of the module first, or put the blocks in a new one with `tf-mod extract-module`",
        )),
        None => Ok(()),
    }
}

/// The names under which the called module has the configurations that the block uses.
fn providers_inside<'a>(
    context: &Context<'a>,
    call: &Declaration<'a>,
    callee: &'a Frame<'a>,
    block: &Declaration<'a>,
) -> Result<Vec<(Address<'a>, Address<'a>)>, Finding> {
    let (home, passed) = (context.evaluator.home(), context.index.providers_of(call));
    let name_inside = |(_, outer): (Address<'a>, Address<'a>)| {
        let mut names = [outer].into_iter().chain(passed.iter().map(|(inner, _)| *inner));
        let is_same = |inner: &Address<'a>| {
            callee.provider(*inner) == home.provider(outer)
                && callee.provider_source(inner.type_name) == home.provider_source(outer.type_name)
        };
        names.find(is_same).map(|inner| (outer, inner)).ok_or_else(|| {
            let provider = boundary::provider_name(outer);
            let message = format!(
                "{} uses the provider configuration `{provider}`, which {} does not get",
                block.address, call.address
            );
            Finding::at(Code::CANNOT_CROSS, block.file, block.span, message)
                .help("add it to that module's `required_providers`, and pass it in the call's `providers`")
        })
    };
    context.index.providers_of(block).into_iter().map(name_inside).collect()
}

/// Inside the module, a block reads what an output is made of.
fn read_directly<'a>(
    context: &Context<'a>,
    call: &Declaration<'a>,
    callee: &'a Index<'a>,
    block: &Declaration<'a>,
) -> Result<Vec<Edit>, Finding> {
    let mut edits = Vec::new();
    for read in context
        .index
        .references_from(block.address)
        .iter()
        .filter(|read| read.target == call.address && read.argument != IN_IMPORT)
    {
        let output = read.output().map(|name| Address::untyped(Kind::Output, name));
        let value = output.and_then(|output| callee.argument(output, "value"));
        if read.usage == Usage::Dependency {
            let awaited: Vec<_> = match output {
                Some(output) => callee.references_from(output).iter().map(|inner| inner.target.to_string()).collect(),
                None => callee
                    .declarations
                    .iter()
                    .filter(|inner| inner.address.kind.has_state())
                    .map(|inner| inner.address.to_string())
                    .collect(),
            };
            if !awaited.is_empty() {
                edits.push(Edit::new(read.quoted.unwrap_or(read.whole()), awaited.join(", ")));
                continue;
            }
        }
        let (Some(output), Some((file, value)), Usage::Value) = (output, value, read.usage) else {
            let message = format!("{} uses {} in a way that has no meaning inside it", block.address, call.address);
            return Err(
                Finding::at(Code::CANNOT_CROSS, read.file, read.span, message).help("read its outputs by name first")
            );
        };
        let code = file.without_comments(value.span);
        let code = if callee.has_flag(output, "sensitive") { format!("sensitive({code})") } else { code };
        block.visit(&mut |place| {
            if place.expr.span.start == read.span.start && matches!(place.expr.kind, ExprKind::Traversal(..)) {
                let place = if read.tail.len() > 1 { Visit { slot: Slot::Base, ..place } } else { place };
                let span = Span::new(read.span.start, read.tail[0].span().end);
                edits.push(Edit::new(span, edit::fitted(&code, read.file.text(), place)));
            }
            place.expr.span.contains(read.span)
        });
    }
    Ok(edits)
}
