//! Moves blocks to another file of their module, or into a module that it calls.

mod callee;
mod command;

use crate::edit::boundary;
use crate::edit::{self, Cargo, Code, Codemod, Context, Finding, Pattern, Plan, Rewrite, Summary};
use crate::model::{Address, Declaration, Index, Kind};
use crate::syntax::{FileName, Readers};
use crate::text::Span;

pub(crate) const NAME: &str = "move";

crate::edit::codes! {
    Declined: SHARED_MODULE = "shared-module";
    Caveat: NEEDS_INIT = "needs-init";
}

pub(crate) struct MoveBlocks {
    pub members: Vec<Pattern>,
    pub to: Destination,
    pub moved_file: Option<FileName>,
}

#[derive(Clone)]
pub(crate) enum Destination {
    File(FileName),
    /// By the call's name.
    Call(String),
}

impl Codemod for MoveBlocks {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        self.members.iter().collect()
    }

    fn has(&self, index: &Index, member: &Pattern) -> bool {
        match &self.to {
            Destination::File(_) => member.is_declared(index),
            Destination::Call(call) => boundary::has_or_gave(index, member, call),
        }
    }

    fn plan(&self, context: &Context) -> Plan {
        let rewrite = match &self.to {
            Destination::File(name) => {
                let mut blocks = boundary::select(context, &self.members, |_| true);
                blocks.retain(|block| block.file.name != *name);
                (!blocks.is_empty()).then(|| to_file(context, &blocks, name))
            }
            Destination::Call(call) => {
                let mut blocks = boundary::select(context, &self.members, Kind::is_repeatable);
                blocks.retain(|block| block.address != Address::untyped(Kind::Module, call));
                (!blocks.is_empty()).then(|| callee::move_into(context, blocks, call, self.moved_file.as_ref()))
            }
        };
        Plan::of(context, rewrite)
    }

    fn looks_for(&self) -> &'static str {
        "block left to move"
    }
}

fn to_file<'a>(context: &Context<'a>, blocks: &[Declaration<'a>], name: &FileName) -> Result<Rewrite, Finding> {
    let (module, first) = (context.index.module, &blocks[0]);
    for block in blocks {
        boundary::check_liftable(context, block)?;
        let hides_twin = module.file(name).is_none() && module.file(&name.twin()).is_some();
        let is_all_tofu = module.files().all(|file| module.readers(&file.name) == Readers::OpenTofu);
        if hides_twin || (module.readers(name) != module.readers(&block.file.name) && !is_all_tofu) {
            let message = format!("Terraform and OpenTofu would not read {name} and {} alike", block.file.name);
            return Err(Finding::at(Code::TOFU_TWIN, block.file, block.span, message).help("choose another file"));
        }
    }
    let target = module.file(name);
    if let Some(file) = target {
        context.check_editable(file, Span::default(), &[])?;
    } else if context.environment.is_excluded(name) {
        return Err(Finding::at(Code::EXCLUDED_FILE, first.file, first.span, format!("{name} is excluded"))
            .help("choose another file"));
    }
    let cargo = Cargo::of(blocks);
    let mut lifted = cargo.lift(Vec::new(), None);
    let headers = if target.is_none() { cargo.headers() } else { lifted.headers_lost_to(target) };
    lifted.edits.push(edit::append(context, name, first.file, &[&headers[..], &[&lifted.code]].concat().join("\n\n")));
    let summary = Summary {
        action: format!("move {} to {name}", boundary::several(blocks)),
        subject: first.address.to_string(),
        chosen: blocks.iter().map(|block| block.address.to_string()).collect(),
        ..Summary::default()
    };
    Ok(Rewrite { edits: lifted.edits, ..Rewrite::at(first, summary) })
}
