//! Moves blocks into a new local module, and calls it in their place.

mod command;
mod floor;
mod inputs;
mod matching;
mod providers;
mod reuse;
mod stamp;

use std::path::PathBuf;

use crate::edit::boundary::{self, Crossing, Members, Receiver};
use crate::edit::layout::aligned;
use crate::edit::{self, Cargo, Code, Codemod, Context, Finding, Pattern, Plan, Rewrite};
use crate::model::{Address, Declaration, Index, Kind};
use crate::syntax::{FileName, Readers, quote};
use crate::workspace::paths;
use providers::Providers;

pub(crate) const NAME: &str = "extract-module";

const BY_HAND: &str =
    "leave out --reuse; or write the call by hand, and let `tf-mod prove --fix` add the moves and check it";

crate::edit::codes! {
    Declined:
        DIFFERENT_BLOCKS = "different-blocks",
        UNUSABLE_FOLDER = "unusable-folder";
}

pub(crate) struct ExtractModule {
    pub name: String,
    pub members: Vec<Pattern>,
    /// From the calling module.
    pub source: String,
    /// Whether that is a module already, with blocks like the members.
    pub reuses: bool,
    pub moved_file: Option<FileName>,
}

impl Codemod for ExtractModule {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        self.members.iter().collect()
    }

    fn has(&self, index: &Index, member: &Pattern) -> bool {
        boundary::has_or_gave(index, member, &self.name)
    }

    fn plan(&self, context: &Context) -> Plan {
        let mut named = boundary::select(context, &self.members, Kind::is_repeatable);
        named.retain(|block| block.address != self.call());
        Plan::of(context, (!named.is_empty()).then(|| self.extract(context, named)))
    }

    fn looks_for(&self) -> &'static str {
        "block left to extract"
    }

    fn caution(&self) -> Option<&'static str> {
        Some(boundary::RUN_INIT)
    }
}

impl ExtractModule {
    fn call(&self) -> Address<'_> {
        Address::untyped(Kind::Module, &self.name)
    }

    fn extract<'a>(&self, context: &Context<'a>, named: Vec<Declaration<'a>>) -> Result<Rewrite, Finding> {
        self.check_name(context, &named[0])?;
        let folder = self.folder(context, &named[0])?;
        let mut receiver = Receiver::new(&self.name, folder);
        let members = Members::new(context, named, &receiver)?;
        let providers = Providers::new(context, &members.all);
        receiver.providers = providers.renamed();
        if self.reuses {
            return self.reuse(context, &members, receiver, &providers);
        }
        let Crossing { arguments, waits, variables, outputs, edits, notes } =
            Crossing::new(context, &members, &receiver)?;

        let (file, cargo) = (members.first.file, Cargo::of(&members.all));
        let style = members.style(context);
        let call = self.call_block(context, &members, &receiver, &providers, &arguments, &waits);
        let mut lifted = cargo.lift(edits, Some((&members.first, &style.end_lines(&call))));

        let header = Vec::from_iter(edit::header(file).map(|span| &file.text()[span]));
        let headed = |headers: &[&str], code: String| {
            (!code.is_empty()).then(|| [headers, &[code.as_str()]].concat().join("\n\n"))
        };
        let floor = floor::raised(context).filter(|_| members.all.iter().any(|block| block.address.kind.has_state()));
        let release = floor.as_ref().map(|(_, edit)| edit.text.as_str());
        let settings = |engine| {
            let stamped = providers.only_file(context, engine);
            stamped
                .and_then(|stamped| {
                    let own = floor.as_ref().filter(|(name, _)| *name == stamped.name).map(|(_, edit)| edit);
                    stamp::copy_for(context, stamped, &receiver.folder, own)
                })
                .or_else(|| headed(&header, style.indented(&providers.settings(context, engine, release)?, 0)))
        };
        let versions = settings(Readers::Terraform);
        let files = [
            ("main.tf", headed(&cargo.headers(), lifted.code)),
            ("variables.tf", headed(&header, variables.join("\n\n"))),
            ("outputs.tf", headed(&header, outputs.join("\n\n"))),
            ("versions.tofu", settings(Readers::OpenTofu).filter(|code| Some(code) != versions.as_ref())),
            ("versions.tf", versions),
        ];
        for (name, code) in files {
            let name = context.model.name_of(&receiver.folder.join(name));
            lifted.edits.extend(code.map(|code| edit::append(context, &name, file, &code)));
        }
        let mut rewrite =
            members.rewrite(context, "extract", &receiver, lifted.edits, notes, self.moved_file.as_ref())?;
        if let Some(edit) = floor {
            rewrite.edits.push(edit);
            rewrite.findings.retain(|finding| finding.code != Code::ALLOWS_OLD_TERRAFORM);
        }
        Ok(rewrite)
    }

    fn call_block<'a>(
        &self,
        context: &Context<'a>,
        members: &Members<'a>,
        receiver: &Receiver,
        providers: &Providers,
        arguments: &[(String, String)],
        waits: &str,
    ) -> String {
        let source = format!("source = {}", quote(&boundary::local_source(&receiver.folder, context.model.folder())));
        let mut parts =
            vec![source, providers.argument().unwrap_or_default(), boundary::argument_lines(arguments).join("\n")];
        parts.push(waits.to_owned());
        parts.retain(|part| !part.is_empty());
        let block = format!("module \"{}\" {{\n{}\n}}", self.name, parts.join("\n\n"));
        aligned(&members.style(context).indented(&block, 0))
    }

    fn check_name(&self, context: &Context, first: &Declaration) -> Result<(), Finding> {
        let (call, index): (_, &Index) = (self.call(), context.index);
        let is_undone = |moved: &crate::model::Statement| {
            moved.block.kind == "moved" && moved.to.as_ref().is_some_and(|to| to.calls.is_empty())
        };
        // After `inline`, the moves that lead out of the call are turned round again.
        let has_history =
            index.statements_about(call).next().is_some() || !index.statements_inside(call.name).all(is_undone);
        if !context.is_in_use(call) && !has_history {
            return Ok(());
        }
        let help = match index.declarations_of(call) {
            [] => "choose another name".to_owned(),
            _ => format!("choose another name, or add the blocks to that module with `tf-mod move --to {call}`"),
        };
        Err(Finding::at(Code::NAME_TAKEN, first.file, first.span, format!("{call} is taken")).help(help))
    }

    fn folder(&self, context: &Context, first: &Declaration) -> Result<PathBuf, Finding> {
        let (workspace, home) = (context.model.workspace, context.model.folder());
        let folder = paths::cleaned(&home.join(&self.source));
        let within = workspace.repository(home).and_then(|root| folder.strip_prefix(root).ok());
        let fault = match within {
            Some(_) if folder.ancestors().any(|part| workspace.is_link(part)) => "lies behind a symbolic link",
            Some(way) if way.iter().any(|name| name == ".git" || name == ".terraform") => {
                "belongs to git or to Terraform"
            }
            Some(_) if folder == home => "is the module itself",
            Some(_) if !self.reuses && !workspace.is_vacant(&folder) => "is not empty",
            Some(_) if context.environment.is_excluded(&context.model.name_of(&folder.join("main.tf"))) => {
                "is excluded"
            }
            Some(_) if paths::git_root(&folder) == paths::git_root(home) => return Ok(folder),
            _ => "lies outside the repository",
        };
        let message = format!("the folder {} {fault}", self.source);
        let is_module = || context.model.index(&folder).is_some_and(|index| !index.declarations.is_empty());
        let help = match fault == "is not empty" && is_module() {
            true => "choose another with --source, or pass --reuse if the module there has blocks like these",
            false => "choose another with --source",
        };
        Err(Finding::at(Code::UNUSABLE_FOLDER, first.file, first.span, message).help(help))
    }
}
