//! All that crosses a boundary in one direction: the inputs, or the outputs.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::guards::Guards;
use super::loops::as_plain_loop;
use super::names::Naming;
use super::paths::CallersPath;
use super::port::{Port, Reading};
use super::receiver::Receiver;
use super::uses::{Use, entry_fields, uses_in};
use super::{Members, evaluate};
use crate::edit::Context;
use crate::model::{Address, Declaration, Index, Kind, Reference, Usage, providers};
use crate::syntax::{File, FileName};
use crate::text::Edit;

pub(super) struct Side<'a> {
    kind: Kind,
    ports: Vec<Port<'a>>,
    by_code: HashMap<String, usize>,
    /// Each with the port that serves it.
    readings: Vec<(&'a File, Reading<'a>, usize)>,
    /// Who waits for what, with the port that a data source must name to go on doing so.
    waits: BTreeMap<(Address<'a>, Address<'a>), Option<usize>>,
}

pub(super) struct Named<'a> {
    side: Side<'a>,
    /// For each port, its name and whether the receiver has it already.
    names: Vec<(String, bool)>,
    prefix: String,
}

impl<'a> Side<'a> {
    /// `kind` says whether the ports are variables or outputs.
    pub fn new(
        context: &Context<'a>,
        guards: &Guards<'a>,
        mut all: Vec<(Reference<'a>, Reading<'a>)>,
        kind: Kind,
    ) -> Self {
        let (ports, by_code, served, waits) = Default::default();
        let mut side = Side { kind, ports, by_code, readings: served, waits };
        let (mut carriers, mut uses) = (HashMap::default(), HashMap::default());
        all.sort_by_key(|(read, _)| read.usage == Usage::Dependency);
        let mut spellings = HashMap::default();
        for (read, reading) in all {
            // Two such loops may differ in their layout and their variables alone.
            let value = match as_plain_loop(&reading.port.code) {
                Some(taken) => spellings.entry(taken).or_insert_with(|| reading.port.code.clone()),
                None => value_of(context, &reading.port),
            };
            // Any attribute of a resource brings the wait for it along. An output does not for its call.
            let carrier =
                carriers.get(&read.target).filter(|_| reading.port.is_wait && read.target.kind != Kind::Module);
            let port = carrier.copied().unwrap_or_else(|| side.add(value, &reading.port));
            // A local that other ports have made needless would be left with no reader.
            if reading.port.passed().is_some() && side.ports[port].passed().is_none() && !reading.port.is_wait {
                let Port { uses, readers, .. } = side.ports[port].clone();
                side.ports[port] = Port { uses, readers, ..reading.port.clone() };
            }
            let reads_no_more = |holder: Declaration<'a>| {
                let mut reads = context.index.references_from(holder.address).iter();
                reads.all(|other| other.target == read.target || other.target.kind == Kind::Variable)
            };
            if reading.port.holder.is_none_or(reads_no_more) {
                // An ID stands for its block better than a location does.
                let carrier = carriers.entry(read.target).or_insert(port);
                *carrier = if matches!(&reading.port.steps[..], [only] if only == "id") { port } else { *carrier };
            }
            if let (Kind::Variable, Usage::Value, Some(owner)) = (kind, read.usage, read.owner) {
                let all =
                    uses.entry(owner).or_insert_with(|| uses_in(context, &context.index.declarations_of(owner)[0]));
                let unseen = || Use::unseen(owner, read.argument, read.argument, read.span);
                let whole = all.get(&reading.replaced.start).or_else(|| all.get(&read.span.start));
                let found = whole.map_or_else(unseen, |whole| reading.narrowed(&read, whole));
                side.ports[port].uses.push(Use { evaluated: guards.around(&read, reading.replaced), ..found });
            }
            side.ports[port].readers.push(read.owner.unwrap_or(read.target));
            let awaited = reading.port.awaited.clone();
            side.readings.push((read.file, reading, port));
            if let Some(waiter) = read.owner.filter(|_| read.usage == Usage::Dependency) {
                awaited.into_iter().chain([read.target]).for_each(|block| side.waits.extend([((waiter, block), None)]));
            }
            let looks_at_world =
                |owner: &Address| owner.kind == Kind::Data && !providers::only_computes(owner.type_name);
            if let Some(reader) = read.owner.filter(|owner| looks_at_world(owner) && read.target.kind == Kind::Resource)
            {
                side.waits.insert((reader, read.target), (read.usage == Usage::Value).then_some(port));
            }
        }
        side
    }

    fn add(&mut self, value: &str, port: &Port<'a>) -> usize {
        *self.by_code.entry(value.to_owned()).or_insert_with(|| {
            self.ports.push(port.clone());
            self.ports.len() - 1
        })
    }

    pub fn add_path(&mut self, path: CallersPath<'a>) {
        let at = self.add(&path.port.code, &path.port);
        let around = if path.is_in_text { ["${", "}"] } else { ["", ""] };
        self.readings.push((path.file, Reading { around, ..Reading::of(path.port, path.span) }, at));
    }

    /// Outputs are named after the `inputs`.
    pub fn named(
        mut self,
        context: &Context<'a>,
        members: &Members<'a>,
        receiver: &Receiver<'a>,
        inputs: Option<&Named>,
    ) -> Named<'a> {
        let kind = self.kind;
        let callee = receiver.existing.map(|(_, callee)| callee).or(receiver.reused.filter(|_| kind == Kind::Output));
        let declared = callee.iter().flat_map(|callee| callee.declared(kind));
        let taken: BTreeSet<_> = declared.map(|declared| declared.address.name.to_owned()).collect();
        for port in self.ports.iter_mut().filter(|_| kind == Kind::Output) {
            let Some(member) = port.source else { continue };
            port.code = port.code.replacen(&member.to_string(), &receiver.inside(member).to_string(), 1);
            port.source = Some(receiver.inside(member));
        }
        for port in self.ports.iter_mut().filter(|_| kind == Kind::Variable) {
            let is_keyed =
                |block: Address<'a>| block.kind != Kind::Local && context.index.setting(block, "for_each").is_some();
            let blocks = served(context.index, members, &port.readers).into_iter();
            let repeated = port.uses.iter().filter(|found| found.argument == "for_each" && found.is_whole);
            let blocks_over = repeated.flat_map(|found| context.index.declarations_of(found.owner));
            let in_loops = port.uses.iter().flat_map(|found| found.element_fields.iter().copied());
            port.entry_fields = blocks_over.flat_map(entry_fields).chain(in_loops).collect();
            port.served = blocks.map(|block| (block, is_keyed(block))).collect();
        }
        let prefix = if kind == Kind::Output { format!("module.{}.", receiver.name) } else { "var.".to_owned() };
        let inside: Vec<_> = members.all.iter().map(|block| receiver.inside(block.address)).collect();
        let inputs = inputs.map(|inputs| Vec::from_iter(inputs.names.iter().map(|(name, _)| name.as_str())));
        let fresh = Naming::new(context.index, &self.ports, &inside, &receiver.name, inputs.as_deref()).choose(taken);
        let name = |(port, fresh): (&Port, String)| {
            let known = if kind == Kind::Output {
                given_already(receiver, port)
            } else {
                passed_already(context, receiver, port)
            };
            known.map_or((fresh, false), |name| (name.to_owned(), true))
        };
        let names = self.ports.iter().zip(fresh).map(name).collect();
        Named { side: self, names, prefix }
    }
}

/// The members that are among the readers, or read those through locals.
fn served<'a>(index: &Index<'a>, members: &Members<'a>, readers: &[Address<'a>]) -> BTreeSet<Address<'a>> {
    let (mut pending, mut reached) = (readers.to_vec(), BTreeSet::new());
    while let Some(reader) = pending.pop() {
        if members.has(reader) && reached.insert(reader) && reader.kind == Kind::Local {
            pending.extend(index.references_to(reader).filter_map(|read| read.owner));
        }
    }
    reached
}

/// A local that only stands for an attribute makes no second port beside it.
fn value_of<'p, 'a: 'p>(context: &Context<'a>, port: &'p Port<'a>) -> &'p str {
    let local = port.passed().filter(|source| source.kind == Kind::Local);
    let value = local.and_then(|local| context.index.argument(local, local.name));
    let path = value.filter(|(file, value)| value.as_path(file.text()).is_some());
    path.map_or(&port.code, |(file, value)| &file.text()[value.span])
}

/// The output of a reused module that has this very value.
fn given_already<'a>(receiver: &Receiver<'a>, port: &Port) -> Option<&'a str> {
    let callee = receiver.reused?;
    let is_same = |output: &Address<'a>| {
        let value = callee.argument(*output, "value");
        value.is_some_and(|(file, value)| file.text()[value.span] == port.code)
            && !callee.has_flag(*output, "sensitive")
    };
    callee.declared(Kind::Output).map(|output| output.address).find(is_same).map(|output| output.name)
}

/// The receiver's variable that the call gives this very value, if it arrives unconverted.
fn passed_already<'a>(context: &Context<'a>, receiver: &Receiver<'a>, port: &Port) -> Option<&'a str> {
    let (call, _) = receiver.existing?;
    let (text, callee) = (call.file.text(), context.evaluator.home().instances(call.address).first()?.callee()?);
    let mut same = call.inputs().filter(|input| text[input.value.unwrapped(text).span] == port.code);
    let arrives = |name: &'a str| callee.value(Address::untyped(Kind::Variable, name)) == evaluate(context, &port.code);
    same.find(|input| arrives(input.name)).map(|input| input.name)
}

impl<'a> Named<'a> {
    fn reference(&self, port: usize) -> String {
        format!("{}{}", self.prefix, self.names[port].0)
    }

    pub fn edits(&self) -> impl Iterator<Item = (FileName, Edit)> {
        self.side.readings.iter().flat_map(|(file, reading, port)| {
            reading.edits(&self.reference(*port)).map(|edit| (file.name.clone(), edit))
        })
    }

    /// Each block with one that its `depends_on` will reach through a port.
    pub fn awaited(&self) -> impl Iterator<Item = (Address<'a>, Address<'a>)> {
        self.side.waits.keys().copied()
    }

    /// Each data source with an item that its `depends_on` needs.
    pub fn waits(&self) -> impl Iterator<Item = (Address<'a>, String)> {
        self.side.waits.iter().filter_map(|((reader, _), port)| Some((*reader, self.reference((*port)?))))
    }

    /// The ports that must be declared, by name.
    pub fn fresh(&self) -> impl Iterator<Item = (&str, &Port<'a>)> {
        let all = self.names.iter().zip(&self.side.ports).filter(|((_, exists), _)| !exists);
        all.map(|((name, _), port)| (name.as_str(), port)).collect::<BTreeMap<_, _>>().into_iter()
    }
}
