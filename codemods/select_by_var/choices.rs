//! The blocks that the variable chooses among, and the collection that holds them by key.

use foldhash::HashSet;

use crate::edit::layout::aligned;
use crate::edit::{Code, Context, Finding, Pattern, object_key};
use crate::model::{Address, Declaration, Exception, Index, Key, Kind, Leeway};
use crate::syntax::{ExprKind, FileName, quote};
use crate::text::{Edit, Span};

pub(super) struct Choice<'a> {
    /// What the user knows it by, which after a merge is its old address.
    pub address: String,
    pub key: String,
    pub block: Declaration<'a>,
    pub is_merged: bool,
    /// The code that refers to it.
    reference: String,
}

pub(super) struct Choices<'a> {
    pub all: Vec<Choice<'a>>,
    /// The address of the merged block, or else of the lookup map.
    pub collection: String,
    /// Whether neither exists yet.
    pub needs_local: bool,
}

/// The instances that an earlier merge has made of the named blocks, and the blocks that remain.
pub(super) fn matching<'a>(index: &Index<'a>, pattern: &Pattern) -> Vec<Choice<'a>> {
    let instance = |old: Address, block: &Declaration<'a>, key: &str| {
        let is_gone = old == block.address || index.declarations.iter().all(|declared| declared.address != old);
        (pattern.matches(old) && is_gone).then(|| Choice {
            address: old.to_string(),
            key: key.to_owned(),
            block: *block,
            is_merged: true,
            reference: format!("{}[{}]", block.address, quote(key)),
        })
    };
    let blocks = || index.declarations.iter().filter(|declared| declared.address.kind.is_repeatable());
    let mut found = Vec::new();
    for (block, collection) in blocks().filter_map(|declared| Some((declared, index.collection(declared.address)?))) {
        found.extend(collection.entries.iter().filter_map(|entry| {
            let key = Some(Key::Text(entry.key.clone()));
            let mut moves = index.statements_about(block.address).filter(|statement| {
                statement.to.as_ref().is_some_and(|to| to.local() == Some(block.address) && to.key == key)
            });
            // A data block leaves no move, and its key is its old name.
            let moved = moves.find_map(|statement| statement.from.as_ref().filter(|from| !from.is_keyed())?.local());
            let by_name = Some(Address { name: &entry.key, ..block.address });
            instance(
                moved.or(by_name.filter(|_| pattern.is_exact() || block.address.kind == Kind::Data))?,
                block,
                &entry.key,
            )
        }));
    }
    let hosts: HashSet<_> = found.iter().map(|choice| choice.block.address).collect();
    found.extend(
        blocks().filter(|declared| pattern.matches(declared.address) && !hosts.contains(&declared.address)).map(
            |block| Choice {
                address: block.address.to_string(),
                key: block.address.name.to_owned(),
                block: *block,
                is_merged: false,
                reference: block.address.to_string(),
            },
        ),
    );
    found
}

impl<'a> Choices<'a> {
    pub fn new(context: &Context<'a>, variable: &Declaration<'a>, members: &[Pattern]) -> Result<Self, Finding> {
        let (index, mut seen) = (context.index, HashSet::default());
        let decline = |code, message, help| Err(Finding::at(code, variable.file, variable.span, message).help(help));
        let mut all: Vec<_> = members.iter().flat_map(|pattern| matching(index, pattern)).collect();
        all.retain(|choice| seen.insert(choice.address.clone()));
        let [first, _, ..] = all.as_slice() else {
            let message = format!("{} needs two or more blocks to choose from", variable.address);
            return decline(Code::NOT_SIBLINGS, message, "name resources, data blocks or module calls in --members");
        };
        if all.iter().all(|choice| choice.is_merged && choice.block.address == first.block.address) {
            return Ok(Choices { collection: first.block.address.to_string(), all, needs_local: false });
        }
        if all.iter().map(|choice| &choice.key).collect::<HashSet<_>>().len() < all.len() {
            all.iter_mut().for_each(|choice| choice.key.clone_from(&choice.address));
        }
        let name = format!("{}_choices", variable.address.name);
        let existing = index.declared(Kind::Local).find(|declared| declared.address.name == name);
        let choices = Choices { all, collection: format!("local.{name}"), needs_local: existing.is_none() };
        match existing {
            Some(local) if !choices.is_held_by(local) => decline(
                Code::NAME_TAKEN,
                format!("local.{name} is taken"),
                "rename it, or put every member in it by hand",
            ),
            _ => Ok(choices),
        }
    }

    fn is_held_by(&self, local: &Declaration) -> bool {
        let text = local.file.text();
        let Some(ExprKind::Object(entries)) = local.value(local.address.name).map(|expr| expr.kind) else {
            return false;
        };
        let holds = |choice: &Choice| {
            entries.iter().any(|(key, value)| {
                key.as_key(text).as_ref() == Some(&choice.key) && text[value.span] == choice.reference
            })
        };
        self.all.iter().all(holds)
    }

    pub fn keys(&self) -> Vec<&str> {
        self.all.iter().map(|choice| choice.key.as_str()).collect()
    }

    pub fn exception(&self, variable: &Declaration) -> Exception {
        let choices = self.all.iter().map(|choice| (choice.address.clone(), choice.key.clone())).collect();
        Exception::Selector { variable: variable.address.name.to_owned(), collection: self.collection.clone(), choices }
    }

    /// What the code that uses the variable may gain or lose.
    pub fn leeway(&self) -> Leeway {
        let names = self.all.iter().flat_map(|choice| [choice.address.clone(), choice.key.clone()]);
        Leeway::Words(names.chain([self.collection.clone()]).collect())
    }

    /// The key that a value of the variable stands for: it is that key, or the member's address.
    pub fn key_of(&self, value: &str) -> Option<&str> {
        self.all.iter().find(|choice| choice.key == value || choice.address == value).map(|choice| choice.key.as_str())
    }

    /// Puts the lookup map after the last member, or after the variable if that file may not change.
    pub fn declare_local(
        &self,
        context: &Context<'a>,
        variable: &Declaration<'a>,
    ) -> Result<(FileName, Edit), Finding> {
        let is_open = |declared: &&Declaration<'a>| context.check_replaceable(declared, &[&declared.file.name]).is_ok();
        let members = self.all.iter().map(|choice| &choice.block).filter(is_open);
        let above = members.max_by_key(|declared| (&declared.file.name, declared.position)).unwrap_or(variable);
        let (file, style) = (above.file, context.style(above.file));
        let entries: String =
            self.all.iter().map(|choice| format!("{} = {}\n", object_key(&choice.key), choice.reference)).collect();
        let name = self.collection.trim_start_matches("local.");
        if context.is_taken(Address::untyped(Kind::Local, name)) {
            return Err(Finding::at(Code::NAME_TAKEN, variable.file, variable.span, format!("local.{name} is in use"))
                .help("remove the references to it"));
        }
        let code = aligned(&style.indented(&format!("locals {{\n{name} = {{\n{entries}}}\n}}"), 0));
        let end = file.gap_before(above.position + 1).trailing.last().map(|comment| comment.span.end);
        let end = end.unwrap_or(file.body().items[above.position].span().end);
        Ok((file.name.clone(), Edit::new(Span::empty(end), style.end_lines(&format!("\n\n{code}")))))
    }
}
