//! References that cannot work: one glued together from a string, and one that lacks its key.

use std::collections::BTreeMap;

use super::{Examiner, Findings};
use crate::edit::inputs::{Glued, aliased_variable, glued_in};
use crate::edit::{Code, Finding, command};
use crate::model::{Address, Declaration, Kind, Reference, Usage};
use crate::syntax::{File, Step, quote};
use crate::text::Span;

/// Attributes that no one would take for a file's extension or a part of a host name.
const TELLING: [&str; 6] = ["id", "arn", "self_link", "identifier", "output", "name"];

/// Whether the reference and its tail make up a whole string, in HCL or in the JSON of a heredoc.
fn stands_alone(glued: &Glued, file: &File) -> bool {
    let (before, after) = (&file.text()[glued.before], &file.text()[glued.after]);
    (before.is_empty() || before.ends_with(['"', ' ']))
        && (after.is_empty() || after.starts_with(['"', '\\', '\r', '\n']))
}

impl<'a> Examiner<'_, 'a> {
    pub fn dynamic_references(&self, block: &Declaration<'a>) -> Findings {
        let (file, text, mut findings) = (block.file, block.file.text(), Vec::new());
        let (module, references) = (self.context.index.module, self.context.index.references_from(block.address));
        if !references.iter().any(|reference| matches!(reference.target.kind, Kind::Variable | Kind::Local)) {
            return Vec::new();
        }
        let mut report = |name: &str, alias: Option<&str>, span, what: String, members: Vec<String>| {
            let help = match (self.selection(name, &members), alias) {
                (Ok(command), Some(local)) => {
                    format!("write var.{name} here in place of {local}, then run `{command}`")
                }
                (Ok(help) | Err(help), _) => help,
            };
            findings.push(Finding::at(Code::DYNAMIC_REFERENCE, file, span, what).help(help));
        };
        block.visit(&mut |place| {
            for glued in glued_in(place.expr, file, module) {
                let (name, alias) = (glued.variable, glued.is_aliased.then(|| &text[glued.reference]));
                if let Some(members) = self.named_by(name).or_else(|| self.guessed(&glued, file)) {
                    let message = format!(
                        "this is the text of var.{name} with \"{}\" added: a string is never a reference",
                        glued.steps
                    );
                    report(name, alias, Span::new(glued.reference.start, glued.tail.end), message, members);
                }
            }
            true
        });
        for it in references.iter().filter(|reference| reference.file.name == file.name) {
            let Some(attribute) = it.tail.first().and_then(|step| step.as_attribute()) else { continue };
            let (name, alias) = match it.target.kind {
                Kind::Variable => (Some(it.target.name), None),
                Kind::Local => (aliased_variable(module, it.target.name), Some(&text[it.span])),
                _ => continue,
            };
            if let Some((name, members)) = name.and_then(|name| Some((name, self.named_by(name)?))) {
                let message =
                    format!("{} holds an address as a string, which has no `{}`", it.target, &text[attribute]);
                report(name, alias, it.whole(), message, members);
            }
        }
        findings
    }

    /// The command that lets the variable choose. With one block there is none, and this fails
    /// with the edit to make: only the author knows which instance its address stands for.
    fn selection(&self, variable: &str, members: &[String]) -> Result<String, String> {
        let (index, variable) = (self.context.index, format!("var.{variable}"));
        let [only] = members else {
            let path = &self.context.environment.path;
            return Ok(command(&["select-by-var", &variable, path, "--members", &members.join(",")]));
        };
        let block = index.declarations.iter().find(|declared| declared.address.to_string() == *only);
        let Some(block) = block.filter(|declared| declared.value("for_each").or(declared.value("count")).is_some())
        else {
            return Err(format!("there is no other block to choose, so refer to {only} itself"));
        };
        let key = index.collection(block.address).and_then(|collection| Some(quote(&collection.entries.first()?.key)));
        let example = key.map(|key| format!(", such as {key}")).unwrap_or_default();
        Err(format!("take the attribute of {only}[{variable}], and set {variable} to an instance's key{example}"))
    }

    /// The blocks whose addresses the variable is known to hold, with their likely alternatives.
    fn named_by(&self, variable: &str) -> Option<Vec<String>> {
        let mut values = self.possible_values(variable).into_iter().map(|(value, _)| value).peekable();
        values.peek()?;
        let values: Vec<_> = values.filter(|value| value.contains('.')).collect();
        let is_named = |address: &Address| {
            values.iter().any(|value| value.ends_with(address.name) && *value == address.to_string())
        };
        let addresses = self.members();
        let named = addresses.iter().find(|address| is_named(address))?;
        let family: Vec<_> =
            addresses.iter().filter(|address| Address { name: named.name, ..**address } == *named).collect();
        let is_alike = |address: &Address| stem(address.name) == stem(named.name);
        let has_alike = family.iter().filter(|address| is_alike(address)).count() > 1;
        let chosen = addresses
            .iter()
            .filter(|address| is_named(address) || (family.contains(address) && (!has_alike || is_alike(address))));
        Some(chosen.map(Address::to_string).collect())
    }

    /// The blocks that are meant where no value is an address: a type is glued on in front, or
    /// nothing is known and the tail is telling.
    fn guessed(&self, glued: &Glued, file: &File) -> Option<Vec<String>> {
        let mut families = BTreeMap::<_, Vec<_>>::new();
        for address in self.members() {
            families.entry(Address { name: "", ..address }).or_default().push(address);
        }
        families.retain(|_, members| members.len() > 1);
        let before = file.text()[glued.before].rsplit(|c: char| !c.is_alphanumeric() && !"_.".contains(c)).next()?;
        let by_prefix = families.iter().find(|(family, _)| before == format!("{family}."));
        let is_telling = TELLING.contains(&glued.attribute())
            && stands_alone(glued, file)
            && self.possible_values(glued.variable).is_empty();
        let likeness = |(family, members): &(&Address, &Vec<Address>)| {
            let mentions = |name: &str| glued.variable.split('_').any(|word| word.len() > 2 && name.contains(word));
            (mentions(family.type_name) || mentions(members[0].name), stem(members[0].name) == stem(members[1].name))
        };
        let (_, members) = by_prefix.or_else(|| families.iter().filter(|_| is_telling).max_by_key(likeness))?;
        Some(members.iter().map(Address::to_string).collect())
    }

    /// Every address that `select-by-var` takes: the blocks, and what merged ones were called.
    fn members(&self) -> Vec<Address<'a>> {
        let index = self.context.index;
        let merged = index.statements.iter().filter_map(|statement| {
            let (from, to) = (
                statement.from.as_ref().filter(|target| !target.is_keyed())?,
                statement.to.as_ref().filter(|target| target.is_keyed())?,
            );
            Some((from.local()?, to.local().filter(|&address| index.collection(address).is_some())?))
        });
        let (old, hosts): (Vec<_>, Vec<_>) = merged.unzip();
        let blocks = index.declarations.iter().map(|declared| declared.address);
        blocks.filter(|address| address.kind.is_repeatable() && !hosts.contains(address)).chain(old).collect()
    }

    /// The command that mends a variable whose value is the address of a block.
    pub fn selection_command(&self, variable: &str) -> Option<String> {
        self.selection(variable, &self.named_by(variable)?).ok()
    }

    pub fn missing_instance_keys(&self, block: &Declaration<'a>) -> Findings {
        let index = self.context.index;
        let finding = |reference: &Reference<'a>| {
            let (target, text) = (reference.target, reference.file.text());
            let (attribute, is_splat) = match reference.tail {
                [Step::Attribute(name), ..] => (&text[*name], false),
                [splat, Step::Attribute(name), ..] if splat.is_splat() => (&text[*name], true),
                _ => return None,
            };
            let declarations = index.declarations_of(target);
            let is_keyed =
                !declarations.is_empty() && declarations.iter().all(|declared| declared.value("for_each").is_some());
            if !is_keyed || !target.kind.is_repeatable() || reference.usage != Usage::Value {
                return None;
            }
            let entries = index.collection(target).map(|collection| collection.entries);
            // A module call is an object of its instances, so there the name may be a key.
            if target.kind == Kind::Module
                && entries.as_ref().is_none_or(|all| all.iter().any(|entry| entry.key == attribute))
            {
                return None;
            }
            if is_splat && entries.iter().flatten().any(|entry| entry.key == attribute) {
                return None;
            }
            let key = entries.and_then(|all| Some(quote(&all.first()?.key))).unwrap_or_else(|| "key".to_owned());
            let message = format!("{target} has `for_each`, so `{attribute}` belongs to one of its instances");
            let help = match is_splat {
                true => format!("a splat does not go through a map; write values({target})[*].{attribute}"),
                false => format!("choose one, as in {target}[{key}].{attribute}; a variable may stand for the key"),
            };
            Some(Finding::at(Code::MISSING_INSTANCE_KEY, reference.file, reference.whole(), message).help(help))
        };
        index
            .references_from(block.address)
            .iter()
            .filter(|reference| reference.file.name == block.file.name)
            .filter_map(finding)
            .collect()
    }
}

/// A name without the number or last word that tells it from its siblings.
fn stem(name: &str) -> &str {
    let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit());
    if unnumbered.len() < name.len() { unnumbered } else { name.rsplit_once(['_', '-']).map_or(name, |(stem, _)| stem) }
}
