//! A variable that held an address holds its key, and what was glued to it is a reference.

use std::collections::HashSet;

use super::{Verdict, all_given, changed_files, check_same, for_each_given, is_own, label, read};
use crate::intent::variables::Selection;
use crate::prove::configuration::{Configuration, Entry, Node};

use crate::prove::expressions::Scope;
use crate::prove::fold::{INTERPOLATION, STRING};
use crate::prove::places::{Endpoint, Key, Places};
use crate::prove::term::{Head, Term};
use crate::syntax::{Module, Readers};

struct Proof<'c> {
    claim: &'c Selection,
    variable: Term,
}

pub(super) fn prove(before: &Module, after: &Module, claim: &Selection) -> Verdict {
    let proof = Proof { claim, variable: Term::leaf(Head::Reference(format!("var.{}", claim.variable))) };
    let [old, new] = [before, after].map(|module| Configuration::new(module, Readers::Both));
    proof.check_collection(&new)?;
    proof.check_values(after, &new)?;
    let new_local = claim.collection.strip_prefix("local.").filter(|_| !old.declares(&claim.collection));
    for (old_file, new_file) in changed_files(before, after)? {
        let (mut expected, mut content) = (read(old_file), read(new_file));
        for_each_given(before, old_file, &mut expected, &mut |name, value| {
            if name == claim.variable {
                proof.to_key(value);
            }
        });
        if is_own(after, new_file) {
            content.parts.retain(|it| {
                !(it.name() == "locals" && it.parts.iter().map(Term::name).eq(new_local)) || it.parts.is_empty()
            });
            for (old, new) in expected.parts.iter_mut().zip(&mut content.parts) {
                if label(old, "variable") == Some(&claim.variable) {
                    proof.drop_additions(old, new);
                }
            }
            proof.follow(&mut expected, &content);
        }
        check_same(old_file, &expected, &content)?;
    }
    proof.check_no_cycle(&new)
}

impl Proof<'_> {
    /// Each key leads to the block that had its address.
    fn check_collection(&self, module: &Configuration) -> Verdict {
        let collection = &self.claim.collection;
        let lookup = Some(&module.only(collection)?.written).filter(|_| collection.starts_with("local."));
        for (address, key) in &self.claim.choices {
            let found = match lookup {
                Some(local) => local.parts[0]
                    .distinct_entries()
                    .into_iter()
                    .flatten()
                    .find(|it| it.0 == key)
                    .map(|it| it.1.clone()),
                None => {
                    let (key, instances) = (Key::Text(key.clone()), module.instances(collection, &Places::default())?);
                    instances.by_key.contains_key(&key).then(|| Endpoint { address: collection.clone(), key }.term())
                }
            };
            if !found.is_some_and(|found| is_now(module, address, &found)) {
                return Err(format!("{collection}[{key:?}] is not what {address} was"));
            }
        }
        Ok(())
    }

    /// Every value that is spelled out is a key, and a validation turns the others away.
    fn check_values(&self, after: &Module, module: &Configuration) -> Verdict {
        let name = &self.claim.variable;
        let mut verdict = Ok(());
        all_given(after, &mut |file, given, value| {
            if given == name && value.is_constant() && !value.is_literal("null") && !self.is_key(value) {
                verdict = Err(format!("the value of var.{name} in {} is no key", file.name));
            }
        });
        let block = &module.only(&format!("var.{name}"))?.written;
        if !block.parts.iter().filter_map(|it| self.validated(it)).any(|listed| listed.iter().all(|it| self.is_key(it)))
        {
            return Err(format!("no validation keeps var.{name} to the keys"));
        }
        verdict
    }

    /// Nothing that the collection depends on chooses from it.
    fn check_no_cycle(&self, module: &Configuration) -> Verdict {
        let (mut pending, mut seen) = (vec![self.claim.collection.as_str()], HashSet::new());
        while let Some(address) = pending.pop() {
            for entry in module.entries.iter().filter(|it| it.address.as_deref() == Some(address)) {
                if entry.written.walk().any(|it| self.is_selection(it)) {
                    return Err(format!("there is a dependency cycle through {address}"));
                }
                pending.extend(entry.written.references().filter(|it| seen.insert(*it)));
            }
        }
        Ok(())
    }

    fn is_key(&self, value: &Term) -> bool {
        self.claim.choices.iter().any(|(_, key)| value.as_text() == Some(key))
    }

    fn to_key(&self, value: &mut Term) {
        if let Some((_, key)) = self.claim.choices.iter().find(|(address, _)| value.as_text() == Some(address)) {
            *value = Term::text(key);
        }
    }

    /// The values that a `validation` block lists.
    fn validated<'t>(&self, block: &'t Term) -> Option<&'t [Term]> {
        let mut condition = block.argument("condition").filter(|_| block.name() == "validation")?;
        let is_null = Term::form("==", vec![self.variable.clone(), Term::literal("null")]);
        if (condition.is_form("?") || condition.is_form("||")) && condition.parts[0] == is_null {
            condition = condition.parts.last()?;
        }
        match (&condition.head, condition.parts.as_slice()) {
            (Head::Call(name), [list, subject]) if name == "contains" && list.head == Head::Tuple => {
                (*subject == self.variable).then_some(&list.parts[..])
            }
            _ => None,
        }
    }

    /// Takes `type = string`, and a validation of all the keys, out of the new block if they are new.
    fn drop_additions(&self, old: &Term, new: &mut Term) {
        if old.argument("type").is_none() && new.argument("type") == Some(&Term::leaf(Head::Bound("string".to_owned())))
        {
            new.parts.retain(|it| it.name() != "type");
        }
        let keys = || self.claim.choices.iter().map(|(_, key)| Term::text(key));
        let lists_all = |it: &Term| self.validated(it).is_some_and(|listed| listed.iter().cloned().eq(keys()));
        if new.parts.len() > old.parts.len() && new.parts.last().is_some_and(lists_all) {
            new.parts.pop();
        }
    }

    /// Makes in `old` each claimed change that `new` shows. All else stays, to be found different.
    fn follow(&self, old: &mut Term, new: &Term) {
        match (&old.head, old.parts.as_mut_slice()) {
            (Head::Form(operator), [left, right])
                if (operator == "==" || operator == "!=") && (*left == self.variable || *right == self.variable) =>
            {
                [left, right].into_iter().for_each(|it| self.to_key(it));
            }
            (Head::Call(name), [list, subject]) if name == "contains" && *subject == self.variable => {
                list.parts.iter_mut().for_each(|it| self.to_key(it));
            }
            _ => {}
        }
        if old.is_form(STRING) && self.tail(new).is_some() {
            let whole = [Term::form(INTERPOLATION, vec![new.clone()])];
            self.follow_template(&mut old.parts, &whole);
            if old.parts == whole {
                *old = new.clone();
            }
        } else if old.head == new.head && old.parts.iter().any(|it| it.is_form(INTERPOLATION)) {
            self.follow_template(&mut old.parts, &new.parts);
        } else if old.head == new.head {
            // `var.image.id` takes the attribute of the chosen block now.
            let base = match &old.head {
                Head::Index => Some(0),
                Head::Form(form) if form == "splat" => Some(1),
                Head::Form(form) => form.starts_with('.').then_some(0),
                _ => None,
            };
            for (at, (old, new)) in old.parts.iter_mut().zip(&new.parts).enumerate() {
                match base == Some(at) && *old == self.variable && self.is_selection(new) {
                    true => *old = new.clone(),
                    false => self.follow(old, new),
                }
            }
        }
    }

    /// Moves the text around each `${var}` into it, as far as the new reference there says the same.
    fn follow_template(&self, old: &mut Vec<Term>, new: &[Term]) {
        let holes: Vec<_> = (0..old.len()).filter(|&at| old[at].as_text().is_none()).collect();
        for (at, new) in holes.into_iter().zip(new.iter().filter(|it| it.as_text().is_none())) {
            let is_variable =
                old[at].is_form(INTERPOLATION) && old[at].parts[0] == self.variable && new.is_form(INTERPOLATION);
            let tail = new.parts.first().filter(|_| is_variable).and_then(|it| self.tail(it));
            let following = old.get(at + 1).and_then(Term::as_text);
            let Some(rest) = tail.zip(following).and_then(|(tail, text)| strip_steps(text, &tail)) else {
                self.follow(&mut old[at], new);
                continue;
            };
            (old[at + 1], old[at]) = (Term::text(rest), new.clone());
            let address = &self.claim.choices[0].0;
            let prefix = &address[..=address.rfind('.').unwrap_or_default()];
            if let Some(kept) = at.checked_sub(1).and_then(|it| old[it].as_text()?.strip_suffix(prefix)) {
                old[at - 1] = Term::text(kept);
            }
        }
        old.retain(|it| it.as_text() != Some(""));
    }

    fn is_selection(&self, term: &Term) -> bool {
        term.head == Head::Index
            && term.parts[0].as_reference() == Some(&self.claim.collection)
            && term.parts[1] == self.variable
    }

    /// The steps of `collection[var].steps`, each in every way that text may spell it.
    fn tail(&self, mut term: &Term) -> Option<Vec<Vec<String>>> {
        let mut steps = Vec::new();
        while !self.is_selection(term) {
            steps.push(match (&term.head, term.parts.as_slice()) {
                (Head::Form(step), [_]) if step.starts_with('.') => vec![step.clone()],
                (Head::Index, [_, key]) => match Key::of(key)? {
                    Key::Number(position) => vec![format!("[{position}]"), format!(".{position}")],
                    _ => vec![format!("[\"{}\"]", key.as_text()?)],
                },
                _ => return None,
            });
            term = &term.parts[0];
        }
        steps.reverse();
        Some(steps).filter(|it| !it.is_empty())
    }
}

/// The text after the steps, if it starts with them and they end where a word does.
fn strip_steps<'t>(text: &'t str, steps: &[Vec<String>]) -> Option<&'t str> {
    let rest = steps.iter().try_fold(text, |text, spellings| spellings.iter().find_map(|it| text.strip_prefix(it)))?;
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    (!rest.starts_with(is_word) || text[..text.len() - rest.len()].ends_with(']')).then_some(rest)
}

/// Whether `found` is the block at `address`, or the instance that the block has become.
fn is_now(module: &Configuration, address: &str, found: &Term) -> bool {
    let (block, key) = match (&found.head, found.parts.as_slice()) {
        (Head::Index, [block, key]) => (block.as_reference().unwrap_or_default(), key),
        _ => return found.as_reference() == Some(address) && module.declares(address),
    };
    let endpoint = |entry: &Entry, end| match entry.node {
        Node::Block(block) => {
            let places = Places::default();
            Some(Scope::new(entry.file.text(), &places).term(block.body.value(end)?))
        }
        Node::Attribute(_) => None,
    };
    let mut moves = module.entries.iter().filter(|it| it.is_block("moved"));
    match moves.find(|it| endpoint(it, "from").is_some_and(|from| from.as_reference() == Some(address))) {
        Some(moved) => endpoint(moved, "to").as_ref() == Some(found),
        // With no move to go by, the key must be the old name.
        None => {
            let sibling = block.rsplit_once('.').zip(key.as_text()).map(|((kind, _), key)| format!("{kind}.{key}"));
            sibling.as_deref() == Some(address) && (block == address || !module.declares(address))
        }
    }
}
