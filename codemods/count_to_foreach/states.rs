//! What a state's addresses add to the repository's values: how many instances there are, and the
//! keys of a map or set that another block takes for its `for_each`.

use std::collections::{BTreeMap, BTreeSet};

use super::items::{Form, Items, Reader};
use super::shape::Measure;
use crate::edit::{Code, Finding};
use crate::eval::Type;
use crate::model::{Address, Declaration, Exception, Key, Kind, State};

/// The keys of each block in one instance of the module.
type Deployed<'s> = BTreeMap<Address<'s>, BTreeSet<Key>>;

impl<'a> Reader<'_, 'a> {
    pub fn read_with(&self, states: &[State]) -> Result<Items, Finding> {
        let (address, read) = (self.block, self.read());
        let deployed = states.iter().flat_map(|state| self.deployed(state).into_iter().map(move |keys| (state, keys)));
        let counted: Vec<_> =
            deployed.filter_map(|(state, keys)| Some((state, size(keys.get(&address)?)?, keys))).collect();
        let Some((state, most, keys)) = counted.iter().max_by_key(|(_, size, _)| *size) else { return read };
        let stated = match &read {
            Ok(items) if items.keys.len() == *most => return read,
            Ok(Items { caveat: None, .. }) => None,
            Err(declined) if ![Code::UNKNOWN_LIST, Code::LISTS_DISAGREE].contains(&declined.code) => return read,
            _ if self.count.measure == Measure::Number => {
                Some((self.numbers(*most)?, self.count.subject.code(), (0..*most).map(Key::Number).collect()))
            }
            _ => self.keyed_twin().and_then(|(twin, expression, form)| {
                let all = keys.get(&twin)?;
                let agrees = |(_, size, other): &(_, usize, Deployed)| {
                    other.get(&twin).is_some_and(|keys| keys.len() == *size && keys.iter().eq(all.iter().take(*size)))
                };
                let texts = all.iter().map(|key| if let Key::Text(text) = key { Some(text.clone()) } else { None });
                let items = Items { keys: texts.collect::<Option<_>>()?, form, ..Items::default() };
                counted.iter().all(agrees).then(|| (items, expression, all.iter().cloned().collect()))
            }),
        };
        let Some((items, expression, keys)) = stated else {
            return Err(match read {
                Ok(items) => {
                    let (name, known) = (&state.name, items.keys.len());
                    let message = format!("{name} holds {most} of {address}, and the repository's values give {known}");
                    self.finding(
                        Code::LISTS_DISAGREE,
                        message,
                        "apply what is pending, or pass the values in use with --var-file",
                    )
                }
                Err(declined) => Finding {
                    help: format!("{}; the addresses in a state do not name items", declined.help),
                    ..declined
                },
            });
        };
        let message = format!("the moves follow the addresses in {}", state.name);
        let caveat = self.finding(Code::ASSUMED_LIST, message, "pass --state once for each environment");
        let exception = Exception::Deployed { expression: expression.to_owned(), keys };
        Ok(Items { caveat: Some(caveat), exception: Some(exception), ..items })
    }

    /// A block whose instances have the keys of the collection, its `for_each`, and the collection's form.
    fn keyed_twin(&self) -> Option<(Address<'a>, &'a str, Form)> {
        let (context, subject) = (self.context, self.count.subject);
        let for_each = |block: &Declaration<'a>| {
            Some(&block.file.text()[block.value("for_each")?.unwrapped(block.file.text()).span])
        };
        if let Some(parent) = subject.named(context).filter(|parent| parent.address.kind.is_repeatable()) {
            return Some((parent.address, for_each(&parent)?, Form::Map));
        }
        let form = match context.evaluator.home().evaluate(subject.file, subject.expr).kind() {
            Type::Set(_) => Form::Set,
            Type::Map(_) => Form::Map,
            _ if self.count.measure == Measure::Entries => Form::Map,
            _ => return None,
        };
        let mut blocks = context.index.declarations.iter().filter(|block| block.address.kind.is_repeatable());
        Some((blocks.find(|block| for_each(block) == Some(subject.code()))?.address, subject.code(), form))
    }

    /// The instances of the module that a state holds. Another module's state may have a block of
    /// the same name, so all that an instance holds must be known here.
    fn deployed<'s>(&self, state: &'s State) -> Vec<Deployed<'s>> {
        let context = self.context;
        let users = context.model.users(context.index).all.iter();
        let calls: BTreeSet<_> = users.filter_map(|user| Some(user.call?.1.address.name)).collect();
        let mut found = BTreeMap::<_, Deployed>::new();
        for target in state.instances() {
            for depth in
                (0..=target.calls.len()).filter(|&depth| depth == 0 || calls.contains(target.calls[depth - 1].name))
            {
                let own = if depth < target.calls.len() { target.call_at(depth) } else { target.clone() };
                found.entry(own.calls).or_default().entry(own.address).or_default().extend(own.key);
            }
        }
        let is_ours = |address: &Address| address.kind == Kind::Data || context.is_taken(*address);
        found.into_values().filter(|blocks| blocks.keys().all(is_ours)).collect()
    }
}

/// How far the positions reach.
fn size(keys: &BTreeSet<Key>) -> Option<usize> {
    keys.iter().rev().find_map(|key| if let Key::Number(last) = key { last.checked_add(1) } else { None })
}
