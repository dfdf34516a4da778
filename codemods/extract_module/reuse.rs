//! Replaces blocks by one more call of a module that has blocks like them.

use std::collections::BTreeMap;

use super::inputs::{Inputs, argument_of, may_alter};
use super::matching::Matching;
use super::providers::Providers;
use super::{BY_HAND, ExtractModule};
use crate::edit::boundary::{self, Crossing, Members, Receiver, home_of};
use crate::edit::{Cargo, Code, Context, Finding, Rewrite};

use crate::model::{Address, Declaration, Exception, Index, Kind};
use crate::syntax::{File, FileName};
use crate::text::Edit;

impl ExtractModule {
    pub(super) fn reuse<'a>(
        &self,
        context: &Context<'a>,
        members: &Members<'a>,
        mut receiver: Receiver<'a>,
        providers: &Providers,
    ) -> Result<Rewrite, Finding> {
        let first = &members.first;
        let decline = |message| Finding::at(Code::DIFFERENT_BLOCKS, first.file, first.span, message).help(BY_HAND);
        let Some(callee) = context.model.index(&receiver.folder).filter(|index| !index.declarations.is_empty()) else {
            let message = format!("the folder {} has no module that can be read", self.source);
            return Err(Finding::at(Code::UNUSABLE_FOLDER, first.file, first.span, message)
                .help("leave out --reuse to make one"));
        };
        let pairs =
            pair(&members.all, callee).map_err(|lack| decline(format!("the module in {} {lack}", self.source)))?;
        receiver.reused = Some(callee);
        receiver.counterparts = pairs.iter().map(|(member, block)| (member.address, block.address)).collect();
        let Crossing { arguments, waits, outputs, edits, notes, .. } = Crossing::new(context, members, &receiver)?;

        // The members as they would stand in a module of their own, under that module's names.
        let (cargo, renamed) = (Cargo::of(&members.all), renames(context, members, &receiver));
        let code = cargo.lift([edits.clone(), renamed].concat(), None).code;
        let ours = context.model.keep(
            File::of_code(&code)
                .ok_or_else(|| decline("these blocks cannot be read apart from their module".to_owned()))?,
        );
        let mut matching = Matching::new(ours, &arguments, &self.name);
        for (member, block) in &pairs {
            matching.declaration(block).map_err(|what| {
                let message = format!(
                    "{} and {} in {} differ in `{what}`, in a way that no input can hold",
                    member.address, block.address, self.source
                );
                Finding::at(Code::DIFFERENT_BLOCKS, member.file, member.span, message).help(BY_HAND)
            })?;
        }
        let is_call =
            |call: &&Declaration| context.model.called_folder(context.index, call).as_ref() == Some(&receiver.folder);
        let calls: Vec<_> = context.index.declared(Kind::Module).filter(is_call).collect();
        let is_shared =
            calls.first().is_none_or(|call| boundary::other_users(context, call, callee).count() >= calls.len());
        if let Some(difference) = matching.differences.first().filter(|_| is_shared) {
            let argument = difference.argument;
            return Err(decline(format!(
                "the module in {} would need an input for `{argument}`, and is not only called from here",
                self.source
            )));
        }

        let Inputs { mut passed, variables, edits: mut inner } = Inputs::new(context, callee, &calls, &matching)?;
        for variable in callee.declared(Kind::Variable).filter(|variable| variable.value("default").is_none()) {
            let name = variable.address.name;
            if !passed.contains_key(name) {
                let given = calls.iter().filter(|call| call.value("count").or(call.value("for_each")).is_none());
                let like = given.filter_map(|call| argument_of(call, callee, name)).next();
                passed.insert(
                    name.to_owned(),
                    like.ok_or_else(|| {
                        decline(format!("nothing in these blocks gives a value for var.{name} of {}", self.source))
                    })?,
                );
            }
        }
        let passed = Vec::from_iter(passed);
        let call = self.call_block(context, members, &receiver, providers, &passed, &waits);
        let is_repeat = |comment: &str| callee.module.files().any(|file| file.text().contains(comment));
        let unsaid = ours.all_comments().iter().map(|&span| ours.comment(span).text);
        let unsaid = unsaid.filter(|comment| !call.contains(comment) && !is_repeat(comment));
        let call = unsaid.map(|comment| format!("{comment}\n")).collect::<String>() + &call;
        let mut edits = cargo.lift(edits, Some((first, &context.style(first.file).end_lines(&call)))).edits;
        // What the module says already, or the call says once, is not said again.
        let repeats = |(name, edit): &(FileName, Edit)| {
            let comments = context.index.module.file(name)?.comments(edit.span);
            let spans = comments.filter(|comment| is_repeat(comment.text) || call.contains(comment.text));
            Some(Exception::Comments { file: name.clone(), spans: spans.map(|comment| comment.span).collect() })
        };
        let exceptions = edits.iter().filter_map(repeats).collect();
        edits.append(&mut inner);
        let additions = [
            (home_of(context, callee, Kind::Variable, &["variables.tf"]), variables.join("\n\n")),
            (home_of(context, callee, Kind::Output, &["outputs.tf"]), outputs.join("\n\n")),
        ];
        edits.extend(boundary::add_to_files(context, first.file, additions)?);
        let altered = passed.iter().find(|(name, value)| may_alter(context, callee, name, value));
        let doubt = altered.map(|(name, _)| {
            decline(format!(
                "the `type` or another setting of var.{name} in {} may change the value that these blocks have",
                self.source
            ))
        });
        Ok(Rewrite {
            doubt,
            exceptions,
            ..members.rewrite(context, "extract", &receiver, edits, notes, self.moved_file.as_ref())?
        })
    }
}

/// Each member with the module's block of its type. Several of one type pair up in their order.
fn pair<'a>(
    members: &[Declaration<'a>],
    callee: &'a Index<'a>,
) -> Result<Vec<(Declaration<'a>, &'a Declaration<'a>)>, String> {
    let mut blocks = BTreeMap::<_, Vec<_>>::new();
    for block in
        callee.declarations.iter().rev().filter(|block| !matches!(block.address.kind, Kind::Variable | Kind::Output))
    {
        blocks.entry(Address { name: "", ..block.address }).or_default().push(block);
    }
    let with_block = |member: &Declaration<'a>| {
        let block = blocks.get_mut(&Address { name: "", ..member.address }).and_then(Vec::pop);
        Ok((*member, block.ok_or_else(|| format!("has no block for {}", member.address))?))
    };
    let pairs = members.iter().map(with_block).collect::<Result<_, String>>()?;
    match blocks.values().flatten().next() {
        Some(block) => Err(format!("also has {}, which none of these blocks stands for", block.address)),
        None => Ok(pairs),
    }
}

/// Gives the members, and their references to each other, the names of their counterparts.
fn renames<'a>(context: &Context<'a>, members: &Members<'a>, receiver: &Receiver<'a>) -> Vec<(FileName, Edit)> {
    let rename = |member: &Declaration<'a>| {
        let reads = context.index.references_to(member.address).filter(|read| members.holds(read));
        let names = reads.map(|read| (read.file, read.name)).chain([(member.file, member.name_span())]);
        let new = receiver.inside(member.address).name;
        names.map(|(file, span)| (file.name.clone(), Edit::new(span, new))).collect::<Vec<_>>()
    };
    members.all.iter().flat_map(rename).collect()
}
