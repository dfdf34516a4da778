//! Gives a resource, data source, module call, variable, local or output a new name.

mod command;
mod outputs;
mod variables;

use crate::edit::{
    self, Code, Codemod, Context, Destination, Finding, Move, Pattern, Plan, Relocation, Rewrite, Summary,
};
use crate::model::{Address, Declaration, Exception, Index, Key, Kind, Target};
use crate::syntax::{FileName, is_identifier};
use crate::text::{Edit, Span};

pub(crate) const NAME: &str = "rename";

crate::edit::codes! {
    Declined: TYPE_CHANGE = "type-change", UNSEEN_SETTER = "unseen-setter", WHOLE_MODULE_READ = "whole-module-read";
    Caveat: OUTSIDE_USERS = "outside-users";
}

pub(crate) struct Rename {
    pub old: Pattern,
    /// An address, or just its last name.
    pub new: String,
    pub moved_file: Option<FileName>,
}

impl Codemod for Rename {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        vec![&self.old]
    }

    fn has(&self, index: &Index, old: &Pattern) -> bool {
        let is_result =
            |now: Address| now.name == self.new_name() && old.matches(Address { name: last_name(old.as_str()), ..now });
        index.declarations.iter().any(|it| old.matches(it.address) || is_result(it.address))
    }

    fn plan(&self, context: &Context) -> Plan {
        let is_asked = |it: &&Declaration| self.old.matches(it.address) && context.environment.is_chosen(&it.file.name);
        let block = context.index.declarations.iter().filter(is_asked).min_by_key(|it| it.file.name.is_override());
        Plan::of(
            context,
            block
                .filter(|it| it.address.to_string() != self.new && it.address.name != self.new)
                .map(|block| self.rename(context, block)),
        )
    }

    fn looks_for(&self) -> &'static str {
        "block at the old address"
    }
}

impl Rename {
    fn new_name(&self) -> &str {
        last_name(&self.new)
    }

    fn rename<'a>(&self, context: &Context<'a>, block: &Declaration<'a>) -> Result<Rewrite, Finding> {
        let (old, name) = (block.address, self.new_name());
        let new = Address { name, ..old };
        let moved = Move { from: old.to_string(), to: new.to_string() };
        self.check_name(context, block, new, &moved)?;
        context.check_unignored(block)?;
        edit::check_none_removed_inside(context, old)?;
        let mut findings = Vec::from_iter(edit::check_movable(context, old)?);

        let declarations = context.index.declarations_of(old);
        let requested: Vec<_> = declarations.iter().map(|it| &it.file.name).collect();
        let relocation =
            Relocation { address: old, instances: vec![(None, Destination { name: name.to_owned(), key: None })] };
        let mut edits = relocation.retarget(context, &requested, &|_| Ok(Vec::new()))?;
        let own_names = context.index.references_from(old).iter().filter(|it| it.is_own_name());
        let mut names: Vec<_> = own_names
            .map(|it| (it.file, it.name))
            .chain(declarations.iter().map(|it| (it.file, name_span(it))))
            .collect();
        match old.kind {
            Kind::Variable => names.extend(variables::uses(context, block, name)?),
            Kind::Output => names.extend(outputs::uses(context, old.name)?),
            _ => {}
        }
        for (file, span) in names {
            context.check_editable(file, span, &requested)?;
            edits.push((file.name.clone(), Edit::new(span, name)));
        }
        findings.extend(outside_users(context, block));

        let summary = Summary {
            action: format!("rename {old} to {new}"),
            subject: new.to_string(),
            chosen: vec![old.to_string()],
            moves: moves(context, old, moved),
            ..Summary::default()
        };
        let renamed = Exception::Renamed { kind: old.kind, old: old.name.to_owned(), new: name.to_owned() };
        let exceptions = Vec::from_iter(matches!(old.kind, Kind::Variable | Kind::Output).then_some(renamed));
        Rewrite { edits, findings, exceptions, ..Rewrite::at(block, summary) }.with_moves(
            context,
            block,
            self.moved_file.as_ref(),
        )
    }

    fn check_name(&self, context: &Context, block: &Declaration, new: Address, moved: &Move) -> Result<(), Finding> {
        let decline =
            |code, message: String, help: &str| Err(Finding::at(code, block.file, block.span, message).help(help));
        let twins =
            context.index.declarations.iter().filter(|it| it.address == block.address && !it.file.name.is_override());
        if self.new.contains('.') && self.new.trim_start_matches("resource.") != moved.to
            || block.address.kind == Kind::Provider
        {
            decline(
                Code::TYPE_CHANGE,
                format!("{} and {} are not of one type", moved.from, self.new),
                "change only the last name",
            )
        } else if !is_identifier(new.name) || new.is_reserved() {
            decline(
                Code::INVALID_NAME,
                format!("`{}` cannot be a name here", new.name),
                "use letters, digits, `_` and `-`, with no digit first and no reserved word",
            )
        } else if !edit::is_free_for(context, new, moved) {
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
}

/// After `a` has moved to `a["a"]`, a second move from `a` would be ambiguous. One for each key is not.
fn moves<'a>(context: &Context<'a>, old: Address<'a>, whole: Move) -> Vec<Move> {
    let has_moved = context
        .index
        .statements_about(old)
        .any(|it| it.from.as_ref().and_then(Target::written).as_ref() == Some(&whole.from));
    let Some(collection) = context.index.collection(old).filter(|_| has_moved) else { return vec![whole] };
    let keys = collection.entries.into_iter().map(|entry| Key::Text(entry.key));
    keys.map(|key| Move { from: format!("{}{key}", whole.from), to: format!("{}{key}", whole.to) }).collect()
}

fn last_name(address: &str) -> &str {
    address.rsplit('.').next().unwrap_or(address)
}

/// The name inside its quotes.
fn name_span(block: &Declaration) -> Span {
    match block.block.labels.last() {
        Some(label) => label.inside(block.file.text()),
        None => Span::new(block.span.start, block.span.start + block.address.name.len()),
    }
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
