//! Moves blocks into a new local module, and calls it in their place.

mod command;
mod providers;

use std::path::PathBuf;

use crate::edit::boundary::{self, Crossing, Members, Receiver};
use crate::edit::layout::aligned;
use crate::edit::{self, Cargo, Code, Codemod, Context, Finding, Pattern, Plan, Rewrite};
use crate::model::{Address, Declaration, Index, Kind};
use crate::syntax::{FileName, quote};
use crate::workspace::paths;
use providers::Providers;

pub(crate) const NAME: &str = "extract-module";

crate::edit::codes! {
    Declined: UNUSABLE_FOLDER = "unusable-folder";
}

pub(crate) struct ExtractModule {
    pub name: String,
    pub members: Vec<Pattern>,
    /// From the calling module.
    pub source: String,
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
        let mut receiver = Receiver { name: self.name.clone(), folder, existing: None, providers: Vec::new() };
        let members = Members::new(context, named, &receiver)?;
        let providers = Providers::new(context, &members.all);
        receiver.providers = providers.renamed();
        let Crossing { arguments, variables, outputs, edits } = Crossing::new(context, &members, &receiver)?;

        let (file, cargo) = (members.first.file, Cargo::of(&members.all));
        let style = context.style(file);
        let source = format!("source = {}", quote(&boundary::local_source(&receiver.folder, context.model.folder())));
        let mut parts = vec![source, providers.argument().unwrap_or_default(), arguments.join("\n")];
        parts.retain(|part| !part.is_empty());
        let call = aligned(&style.indented(&format!("module \"{}\" {{\n{}\n}}", self.name, parts.join("\n\n")), 0));
        let mut lifted = cargo.lift(edits, Some((&members.first, &style.end_lines(&call))));

        let (headers, versions) = (cargo.headers(), providers.settings(context).map(|code| style.indented(&code, 0)));
        let header = Vec::from_iter(edit::header(file).map(|span| &file.text()[span]));
        let files = [
            ("main.tf", &headers, lifted.code),
            ("variables.tf", &header, variables.join("\n\n")),
            ("outputs.tf", &header, outputs.join("\n\n")),
            ("versions.tf", &header, versions.unwrap_or_default()),
        ];
        for (name, headers, code) in files.into_iter().filter(|(.., code)| !code.is_empty()) {
            let (name, code) =
                (context.model.name_of(&receiver.folder.join(name)), [&headers[..], &[&code]].concat().join("\n\n"));
            lifted.edits.push(edit::append(context, &name, file, &code));
        }
        members.rewrite(context, "extract", &self.name, lifted.edits, self.moved_file.as_ref())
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
            Some(_) if !workspace.is_vacant(&folder) => "is not empty",
            Some(_) if context.environment.is_excluded(&context.model.name_of(&folder.join("main.tf"))) => {
                "is excluded"
            }
            Some(_) if paths::git_root(&folder) == paths::git_root(home) => return Ok(folder),
            _ => "lies outside the repository",
        };
        let message = format!("the folder {} {fault}", self.source);
        Err(Finding::at(Code::UNUSABLE_FOLDER, first.file, first.span, message).help("choose another with --source"))
    }
}
