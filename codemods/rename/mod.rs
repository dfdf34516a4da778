//! Gives a resource, data source, module call, variable, local or output a new name.

mod command;
mod listed;
mod outputs;
mod snake_case;
mod variables;

use std::cell::OnceCell;

use crate::edit::boundary::keys_to_move;
use crate::edit::inputs::Interface;
use crate::edit::{self, Code, Context, Destination, Finding, Move, Relocation, Rewrite, Summary};
use crate::model::{Address, Declaration, Exception, Index, Kind, OutputReads};
use crate::syntax::{FileName, is_identifier};
use crate::text::Edit;

pub(crate) const NAME: &str = "rename";

crate::edit::codes! {
    Declined:
        TYPE_CHANGE = "type-change",
        UNSEEN_SETTER = "unseen-setter",
        UNSURE_READER = "unsure-reader",
        WHOLE_MODULE_READ = "whole-module-read";
    Caveat: OUTSIDE_USERS = "outside-users";
}

/// Renames blocks of one module, and looks for its users once for all of them.
struct Renamer<'a, 'c> {
    context: &'c Context<'a>,
    moved_file: Option<&'c FileName>,
    interface: Interface<'a, 'c>,
    output_reads: OnceCell<OutputReads<'a>>,
}

impl<'a, 'c> Renamer<'a, 'c> {
    fn new(context: &'c Context<'a>, moved_file: Option<&'c FileName>) -> Self {
        Renamer { context, moved_file, interface: Interface::new(context), output_reads: OnceCell::new() }
    }

    /// `written` is the new address, or just its last name. It `is_freed` if the block that has it
    /// now gives it up in the same rewrite.
    fn rename(&self, block: &Declaration<'a>, written: &str, is_freed: bool) -> Result<Rewrite, Finding> {
        let (context, old, name) = (self.context, block.address, last_name(written));
        let new = Address { name, ..old };
        let moved = Move { from: old.to_string(), to: new.to_string() };
        check_name(context, block, written, &moved, is_freed)?;
        context.check_unignored(block)?;
        edit::check_none_removed_inside(context, old)?;
        let mut findings = Vec::from_iter(edit::check_movable(context, old)?);

        let declarations = context.index.declarations_of(old);
        let requested: Vec<_> = declarations.iter().map(|declared| &declared.file.name).collect();
        let relocation =
            Relocation { address: old, instances: vec![(None, Destination { name: name.to_owned(), key: None })] };
        let mut edits = relocation.retarget(context, &requested, &|_| Ok(Vec::new()))?;
        let own_names = context.index.references_from(old).iter().filter(|reference| reference.is_own_name());
        let mut names: Vec<_> = own_names
            .map(|reference| (reference.file, reference.name))
            .chain(declarations.iter().map(|declared| (declared.file, declared.name_span())))
            .collect();
        names.extend(match old.kind {
            Kind::Variable => variables::uses(context, &self.interface, block, (!is_freed).then_some(name))?,
            Kind::Output => outputs::uses(self.output_reads.get_or_init(|| context.model.output_reads()), old.name)?,
            _ => Vec::new(),
        });
        for (file, span) in names {
            context.check_editable(file, span, &requested)?;
            edits.push((file.name.clone(), Edit::new(span, name)));
        }
        // The module's own tests are both in its index and among its readers.
        edits.sort_by(|left, right| (&left.0, left.1.span).cmp(&(&right.0, right.1.span)));
        edits.dedup();
        findings.extend(outside_users(context, block));

        let summary = Summary {
            action: format!("rename {old} to {new}"),
            subject: new.to_string(),
            chosen: vec![old.to_string()],
            moves: moves(context, old, &moved),
            ..Summary::default()
        };
        let renamed = Exception::Renamed { kind: old.kind, old: old.name.to_owned(), new: name.to_owned() };
        let exceptions = Vec::from_iter(matches!(old.kind, Kind::Variable | Kind::Output).then_some(renamed));
        Rewrite { edits, findings, exceptions, ..Rewrite::at(block, summary) }.with_moves(
            context,
            block,
            self.moved_file,
        )
    }
}

fn check_name(
    context: &Context,
    block: &Declaration,
    written: &str,
    moved: &Move,
    is_freed: bool,
) -> Result<(), Finding> {
    let decline =
        |code, message: String, help: &str| Err(Finding::at(code, block.file, block.span, message).help(help));
    let (index, new): (&Index, _) = (context.index, Address { name: last_name(written), ..block.address });
    let twins = index.declarations_of(block.address).iter().filter(|declared| !declared.file.name.is_override());
    if written.contains('.') && written.trim_start_matches("resource.") != moved.to || new.kind == Kind::Provider {
        decline(
            Code::TYPE_CHANGE,
            format!("{} and {written} are not of one type", moved.from),
            "change only the last name",
        )
    } else if !is_identifier(new.name) || new.is_reserved() {
        decline(
            Code::INVALID_NAME,
            format!("`{}` cannot be a name here", new.name),
            "use letters, digits, `_` and `-`, with no digit first and no reserved word",
        )
    } else if is_freed && new.kind.has_state() {
        decline(
            Code::NAME_TAKEN,
            format!("{new} is given up in the same change, and the engines would read the two moves as one chain"),
            "free the name first, apply that, and run `tf-mod prune-moved` before you reuse it",
        )
    } else if !is_freed && !edit::is_free_for(context, new, moved) {
        decline(Code::NAME_TAKEN, format!("{new} is taken"), "choose another name")
    } else if new.kind.has_state() && twins.count() > 1 {
        decline(
            Code::TOFU_TWIN,
            format!("Terraform and OpenTofu each read their own {}", moved.from),
            "move the block to a file that both read",
        )
    } else {
        Ok(())
    }
}

fn moves<'a>(context: &Context<'a>, old: Address<'a>, whole: &Move) -> Vec<Move> {
    let keys = if old.kind.has_state() { keys_to_move(context.evaluator.home(), old) } else { vec![None] };
    let keys = keys.into_iter().map(|key| key.map(|key| key.to_string()).unwrap_or_default());
    keys.map(|key| Move { from: format!("{}{key}", whole.from), to: format!("{}{key}", whole.to) }).collect()
}

fn last_name(address: &str) -> &str {
    address.rsplit('.').next().unwrap_or(address)
}

fn outside_users(context: &Context, block: &Declaration) -> Option<Finding> {
    let (name, is_called) = (block.address.name, !context.model.surroundings().callers.is_empty());
    let users = match block.address.kind {
        Kind::Variable | Kind::Output if is_called => "callers outside this repository".to_owned(),
        Kind::Variable => {
            format!("`TF_VAR_{name}`, `-var {name}=`, workspace settings and callers outside this repository")
        }
        Kind::Output => {
            format!("`terraform output {name}`, readers of the remote state and callers outside this repository")
        }
        _ => return None,
    };
    Some(
        Finding::at(Code::OUTSIDE_USERS, block.file, block.span, format!("the rename cannot reach {users}"))
            .help("update any that exist with this change"),
    )
}
