//! References that cannot work: one glued together from a string, and one that lacks its key.

use std::collections::BTreeMap;

use super::{Examiner, Findings, visit};
use crate::index::{Address, Declaration, Kind, Reference, Usage};
use crate::rewrite::variables::{Glued, glued_in};
use crate::rewrite::{Code, Finding, command};
use crate::syntax::{Expr, File, quote};
use crate::text::Span;

/// Attributes that no one would take for a file's extension or a part of a host name.
const TELLING: [&str; 6] = ["id", "arn", "self_link", "identifier", "output", "name"];

/// Whether it is worth reading the values of a variable that has text glued to it.
pub(super) fn is_suspect(expr: &Expr, file: &File) -> bool {
    glued_in(expr, file)
        .iter()
        .any(|it| TELLING.contains(&it.attribute()) || stands_alone(it, file) || file.text()[it.before].contains('_'))
}

/// Whether the reference and its tail make up a whole string, in HCL or in the JSON of a heredoc.
fn stands_alone(glued: &Glued, file: &File) -> bool {
    let (before, after) = (&file.text()[glued.before], &file.text()[glued.after]);
    (before.is_empty() || before.ends_with(['"', ' ']))
        && (after.is_empty() || after.starts_with(['"', '\\', '\r', '\n']))
}

impl<'a> Examiner<'_, 'a> {
    pub fn dynamic_references(&self, block: &Declaration<'a>) -> Findings {
        let (file, text, mut findings) = (block.file, block.file.text(), Vec::new());
        let mut report = |name: &str, span, what: String, members: Vec<String>| {
            let (variable, path) = (format!("var.{name}"), self.context.environment.path());
            let help = command(&["select-by-var", &variable, path, "--members", &members.join(",")]);
            findings.push(Finding::at(Code::DYNAMIC_REFERENCE, file, span, what).help(help));
        };
        let references = self.context.index.references_from(block.address);
        if !references.iter().any(|it| it.target.kind == Kind::Variable) {
            return Vec::new();
        }
        visit(block, &mut |place| {
            for glued in glued_in(place.expr, file) {
                let name = glued.variable;
                if let Some(members) = self.named_by(name).or_else(|| self.guessed(&glued, file)) {
                    let message = format!(
                        "this is the text of var.{name} with \"{}\" added: a string is never a reference",
                        glued.steps
                    );
                    report(name, Span::new(glued.reference.start, glued.tail.end), message, members);
                }
            }
            true
        });
        for it in references.iter().filter(|it| it.target.kind == Kind::Variable && it.file.name == file.name) {
            if let Some(attribute) = it.tail.first().and_then(|step| step.as_attribute())
                && let Some(members) = self.named_by(it.target.name)
            {
                let message =
                    format!("{} holds an address as a string, which has no `{}`", it.target, &text[attribute]);
                report(it.target.name, it.whole(), message, members);
            }
        }
        findings
    }

    /// The blocks whose addresses the variable is known to hold, with their likely alternatives.
    fn named_by(&self, variable: &str) -> Option<Vec<String>> {
        let mut values = self.possible_values(variable).into_iter().map(|(value, _)| value).peekable();
        values.peek()?;
        let values: Vec<_> = values.filter(|it| it.contains('.')).collect();
        let is_named =
            |address: &Address| values.iter().any(|it| it.ends_with(address.name) && *it == address.to_string());
        let addresses = self.members();
        let named = addresses.iter().find(|it| is_named(it))?;
        let family: Vec<_> = addresses.iter().filter(|it| Address { name: named.name, ..**it } == *named).collect();
        let is_alike = |it: &Address| stem(it.name) == stem(named.name);
        let has_alike = family.iter().filter(|it| is_alike(it)).count() > 1;
        let chosen =
            addresses.iter().filter(|it| is_named(it) || (family.contains(it) && (!has_alike || is_alike(it))));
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
        let index = &self.context.index;
        let merged = index.statements.iter().filter_map(|it| {
            let (from, to) = (it.from.as_ref().filter(|it| !it.is_keyed)?, it.to.as_ref().filter(|it| it.is_keyed)?);
            Some((from.local()?, to.local().filter(|&it| index.collection(it).is_some())?))
        });
        let (old, hosts): (Vec<_>, Vec<_>) = merged.unzip();
        let blocks = index.declarations.iter().map(|it| it.address);
        blocks.filter(|it| it.kind.is_repeatable() && !hosts.contains(it)).chain(old).collect()
    }

    /// The command that mends a variable whose value is the address of a block.
    pub fn selection_command(&self, variable: &str) -> Option<String> {
        let (address, members) = (format!("var.{variable}"), self.named_by(variable)?.join(","));
        Some(command(&["select-by-var", &address, self.context.environment.path(), "--members", &members]))
    }

    pub fn missing_instance_keys(&self, block: &Declaration<'a>) -> Findings {
        let index = &self.context.index;
        let finding = |reference: &Reference<'a>| {
            let (target, text) = (reference.target, reference.file.text());
            let attribute = &text[reference.tail.first()?.as_attribute()?];
            let declarations = index.declarations_of(target);
            let is_keyed = !declarations.is_empty() && declarations.iter().all(|it| it.value("for_each").is_some());
            if !is_keyed || !target.kind.is_repeatable() || reference.usage != Usage::Value {
                return None;
            }
            let entries = index.collection(target).map(|it| it.entries);
            // A module call is an object of its instances, so there the name may be a key.
            if target.kind == Kind::Module
                && entries.as_ref().is_none_or(|all| all.iter().any(|it| it.key == attribute))
            {
                return None;
            }
            let key = entries.and_then(|all| Some(quote(&all.first()?.key))).unwrap_or_else(|| "key".to_owned());
            let message = format!("{target} has `for_each`, so `{attribute}` belongs to one of its instances");
            let help = format!("choose one, as in {target}[{key}].{attribute}; a variable may stand for the key");
            Some(Finding::at(Code::MISSING_INSTANCE_KEY, reference.file, reference.whole(), message).help(help))
        };
        index
            .references_from(block.address)
            .iter()
            .filter(|it| it.file.name == block.file.name)
            .filter_map(finding)
            .collect()
    }
}

/// A name without the number or last word that tells it from its siblings.
fn stem(name: &str) -> &str {
    let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit());
    if unnumbered.len() < name.len() { unnumbered } else { name.rsplit_once(['_', '-']).map_or(name, |(stem, _)| stem) }
}
