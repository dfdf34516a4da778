//! What an engine would refuse in the new code, or stumble over, and did not in the old.

use foldhash::HashSet;

use super::conditions::assuming;
use super::forms::{self, Flaw};
use super::pass::{Pass, Side};
use super::{Cause, Fault, ephemeral};
use crate::eval::{Frame, Naming, Op, Value};
use crate::model::{Address, Declaration, Index, Kind, Reference, Usage};
use crate::syntax::{FileKind, Readers};

impl<'a> Pass<'_, 'a> {
    pub fn check_validity(&self) {
        for frame in self.new.modules() {
            let flaws = self.flaws(&self.new, frame);
            let earlier = self
                .old
                .module_like(frame)
                .filter(|_| !flaws.is_empty())
                .map(|old| self.flaws(&self.old, old))
                .unwrap_or_default();
            // A flaw that was there may have moved along with its block.
            let was_there = |fault: Fault, about: &str| {
                earlier.iter().any(|old| {
                    old.0 == fault
                        && (old.1 == about
                            || matches!(
                                fault,
                                Fault::DestroyTimeReference
                                    | Fault::NotRepeated
                                    | Fault::MissingArgument
                                    | Fault::ComputedDependency
                            ))
                })
            };
            // So may one whose block has come from the caller.
            let caller = frame.call.and_then(|call| self.old.module_like(call.frame)).filter(|_| !flaws.is_empty());
            let outside = caller.map(|old| self.flaws(&self.old, old)).unwrap_or_default();
            let came_in = |fault: Fault, about: &str| {
                let has_left = || {
                    frame
                        .call
                        .is_some_and(|call| call.frame.declarations().all(|left| left.address.to_string() != about))
                };
                fault == Fault::NotRepeated && outside.iter().any(|old| old.0 == fault && old.1 == about) && has_left()
            };
            // Or from a call that is gone.
            let came_out = |fault: Fault, about: &str| {
                let mut gone = self.old.modules().filter(|old| self.new.module_like(old).is_none());
                let had_it = |old| self.flaws(&self.old, old).iter().any(|old| old.0 == fault && old.1 == about);
                fault == Fault::NotRepeated && gone.any(had_it)
            };
            let is_new = |(fault, about, ..): &Flaw| {
                !was_there(*fault, about) && !came_in(*fault, about) && !came_out(*fault, about)
            };
            for (fault, about, file, span) in flaws.into_iter().filter(is_new) {
                self.report(about, None, self.site(file, span), Cause::Broken(fault));
            }
        }
        self.check_forms();
        self.check_failures();
        if self.is_clean() {
            self.check_risks();
        }
    }

    /// A form that the old code has anywhere is one that its engine takes.
    fn check_forms(&self) {
        let of_side = |side| [forms::malformed(side), ephemeral::leaks(side)].concat();
        let flaws = of_side(&self.new);
        let earlier = if flaws.is_empty() { Vec::new() } else { of_side(&self.old) };
        let kind = |(fault, about, ..): &Flaw| (*fault, (*fault == Fault::UndeclaredAlias).then(|| about.clone()));
        let earlier: HashSet<_> = earlier.iter().map(kind).collect();
        for (fault, about, file, span) in flaws.into_iter().filter(|flaw| !earlier.contains(&kind(flaw))) {
            self.report(about, None, self.site(file, span), Cause::Broken(fault));
        }
    }

    fn flaws(&self, side: &Side<'a>, frame: &'a Frame<'a>) -> Vec<Flaw<'a>> {
        let (index, mut flaws) = (frame.index, Vec::new());
        flaws.extend(
            index
                .duplicate()
                .map(|(_, again)| (Fault::DuplicateAddress, again.address.to_string(), again.file, again.span)),
        );
        flaws.extend(misplaced(frame));
        flaws.extend(inherited_and_passed_on(frame));
        let undeclared = index.targets().filter(|&target| frame.declaration(target).is_none());
        let mut dangling: Vec<_> =
            undeclared.flat_map(|target| index.references_to(target)).filter(|read| frame.reads(read.file)).collect();
        dangling.sort_by_key(|read| (&read.file.name, read.span));
        flaws.extend(
            dangling.iter().map(|read| (Fault::DanglingReference, read.target.to_string(), read.file, read.span)),
        );
        for (file, check) in
            frame.blocks().filter(|(file, block)| file.is_native() && super::rules::is_empty_check(block))
        {
            flaws.push((Fault::MissingArgument, check.title(), file, check.header()));
        }
        for declared in side.compared(frame) {
            let mut add = |fault, about: String, span| flaws.push((fault, about, declared.file, span));
            match declared.address.kind {
                Kind::Local => {
                    super::rules::stray_iteration(frame, &declared)
                        .into_iter()
                        .for_each(|span| add(Fault::NotRepeated, declared.address.to_string(), span));
                    continue;
                }
                Kind::Variable
                    if self.prover.touched.is_some() && super::rules::has_invalid_default(frame, declared.address) =>
                {
                    add(Fault::InvalidDefault, declared.address.to_string(), declared.span);
                }
                _ => {}
            }
            for (fault, span) in super::rules::broken_by(frame, &declared) {
                add(fault, declared.address.to_string(), span);
            }
            let is_repeated = || ["count", "for_each", "depends_on"].iter().any(|name| declared.value(name).is_some());
            if declared.address.kind == Kind::Module && is_repeated() {
                let callee = side.evaluator.model.neighbours.callee(&index.module.folder, &declared);
                callee
                    .filter(|callee| callee.provider_block.is_some())
                    .into_iter()
                    .for_each(|_| add(Fault::RepeatedCallWithProvider, declared.address.to_string(), declared.span));
            }
            let is_exposed = declared.address.kind == Kind::Output
                && frame.call.is_none()
                && frame.runs_at_home()
                && *frame.value(declared.address).op() == Op::Sensitive
                && !frame.has_flag(declared.address, "sensitive");
            if is_exposed && self.prover.touched.is_some() {
                add(Fault::ExposedSecret, declared.address.to_string(), declared.span);
            }
            let (model, opened) =
                (side.evaluator.model, frame.instances_of_call(declared.address).iter().find_map(|call| call.callee()));
            // A codemod names only what it has seen, and a person may mistype.
            let closed = || {
                model.index(
                    &model
                        .called_folder(index, &declared)
                        .filter(|_| self.prover.touched.is_some() && declared.address.kind == Kind::Module)?,
                )
            };
            if let Some(callee) = opened.map(|callee| callee.index).or_else(closed) {
                flaws.extend(unknown_names(index, &declared, callee, side.evaluator.settings.engine));
                flaws.extend(missing_inputs(frame, &declared, callee, side.evaluator.settings.engine));
            }
        }
        flaws
    }

    /// The engines evaluate every local, variable and output, whether or not anything reads it.
    fn check_failures(&self) {
        let failing = |side: &Side<'a>| -> Vec<_> {
            let named =
                side.frames.iter().flat_map(|&frame| side.compared(frame).map(move |declared| (frame, declared)));
            let values = named
                .filter(|(_, declared)| matches!(declared.address.kind, Kind::Local | Kind::Variable | Kind::Output));
            values
                .map(|(frame, declared)| (frame.value(declared.address), declared))
                .filter(|(value, _)| value.fails())
                .collect()
        };
        let (old, new) = (failing(&self.old), failing(&self.new));
        let (values, addresses): (HashSet<_>, HashSet<_>) =
            old.into_iter().map(|(value, declared)| (value, declared.address)).unzip();
        for (_, declared) in
            new.iter().filter(|(value, declared)| !values.contains(value) && !addresses.contains(&declared.address))
        {
            self.report(declared.address, None, self.site_in(declared, None), Cause::Broken(Fault::AlwaysFails));
        }
    }

    /// What the old code evaluated only under some condition, the new may not evaluate outside it.
    fn check_risks(&self) {
        let (old, new) = (self.old.evaluator.log.borrow(), self.new.evaluator.log.borrow());
        let mut found = Vec::new();
        for (term, earlier) in old.risks.iter().filter(|(_, earlier)| !earlier.iter().any(|risk| risk.when.is_true())) {
            let earlier: HashSet<_> = earlier.iter().map(|risk| &risk.when).collect();
            let is_covered = |when: &Value| {
                let given = |other: &&Value| {
                    when.conjuncts().iter().fold((*other).clone(), |other, fact| assuming(&other, fact, true))
                };
                let is_harmless =
                    || when.conjuncts().iter().fold(term.clone(), |term, fact| assuming(&term, fact, true)).is_known();
                when.is_false()
                    || earlier.contains(when)
                    || is_exhaustive(earlier.iter().map(given).collect())
                    || is_harmless()
            };
            let risks =
                new.risks.get(term).into_iter().flatten().filter(|risk| !risk.is_caught && !is_covered(&risk.when));
            found.extend(risks.map(|risk| (risk.file, risk.span, Cause::Eager)));
        }
        // With given values the old code may have no instance left that shows the risk.
        let mut suspects = self.prover.eager.borrow_mut();
        let unshown = new.risks.iter().filter(|(term, _)| !old.risks.contains_key(*term)).flat_map(|(_, risks)| risks);
        let again =
            unshown.filter(|risk| !risk.when.is_false() && suspects.contains(&(risk.file.name.clone(), risk.span)));
        found.extend(again.map(|risk| (risk.file, risk.span, Cause::Eager)));
        suspects.extend(found.iter().map(|(file, span, _)| (file.name.clone(), *span)));
        let is_checked = |attribute: &&(&str, &str)| attribute.1 == "id" || old.attributes.contains_key(*attribute);
        // The old code may only have tried whether the provider has it.
        let was_probed = |attribute| old.late_attributes.get(attribute).is_some_and(|naming| naming.is_tried);
        let checked = new.attributes.iter().filter(|(attribute, naming)| naming.is_tried || was_probed(*attribute));
        let needed =
            new.late_attributes.iter().filter(|(attribute, naming)| !naming.is_tried && was_probed(*attribute));
        let unchecked = checked
            .chain(needed)
            .filter(|(attribute, naming)| !is_checked(attribute) && !self.was_named(attribute.1, naming));
        found.extend(unchecked.map(|(_, naming)| (naming.file, naming.span, Cause::Broken(Fault::UncheckedAttribute))));
        found.sort_by_key(|(file, span, _)| (&file.name, *span));
        found.dedup_by_key(|(file, span, _)| (&file.name, *span));
        for (file, span, cause) in found {
            let code = file.text()[span].lines().next().unwrap_or_default();
            self.report(format!("`{code}`"), None, self.site(file, span), cause);
        }
    }

    /// Whether the old code names the attribute where the engines check it against the schema, which they do
    /// even in a block with no instance.
    fn was_named(&self, attribute: &str, naming: &Naming) -> bool {
        let references = |side: &Side<'a>| {
            let plain = side.modules().filter(|frame| !frame.index.has_layers());
            Vec::from_iter(plain.flat_map(|frame| frame.index.references()).filter(|read| {
                let name = &read.file.name;
                matches!(read.target.kind, Kind::Resource | Kind::Data)
                    && (name.kind() == FileKind::Configuration && !name.is_tofu() && read.usage == Usage::Value)
            }))
        };
        let is_it = |read: &&Reference| read.file.name == naming.file.name && read.whole().contains(naming.span);
        let Some(new) = references(&self.new).into_iter().rfind(is_it) else { return false };
        references(&self.old)
            .iter()
            .any(|old| Address { name: new.target.name, ..old.target } == new.target && old.output() == Some(attribute))
    }
}

/// Whether one of the conditions holds, whatever the inputs.
fn is_exhaustive(conditions: HashSet<Value>) -> bool {
    conditions.iter().any(|condition| condition.is_true() || conditions.contains(&condition.not()))
}

/// What no engine takes at the top of a file, and the settings that a module may have only once.
fn misplaced<'a>(frame: &'a Frame<'a>) -> Vec<Flaw<'a>> {
    const BLOCKS: &[&str] = &[
        "resource",
        "data",
        "locals",
        "module",
        "variable",
        "output",
        "action",
        "check",
        "ephemeral",
        "import",
        "moved",
        "provider",
        "removed",
        "terraform",
    ];
    let (mut flaws, mut seen) = (Vec::new(), HashSet::default());
    for file in frame.index.module.files().filter(|file| frame.reads(file)) {
        for item in file.body().items {
            let Some(block) = item.as_block().filter(|block| BLOCKS.contains(&block.kind)) else {
                flaws.push((Fault::UnknownBlock, format!("`{}`", item.name()), file, item.span()));
                continue;
            };
            let names: Vec<_> = match block.kind {
                _ if file.name.is_override() => Vec::new(),
                "provider" => Vec::from_iter(Address::of_block(block, file.text()).map(|address| address.to_string())),
                "terraform" => {
                    let single = block
                        .body
                        .blocks()
                        .filter(|inner| matches!(inner.kind, "backend" | "cloud" | "required_providers"));
                    single.map(|inner| format!("`{}`", inner.kind)).collect()
                }
                _ => Vec::new(),
            };
            let repeated = names.into_iter().filter(|name| !seen.insert(name.clone()));
            flaws.extend(repeated.map(|name| (Fault::DuplicateAddress, name, file, block.header())));
        }
    }
    flaws
}

/// The inputs that a call passes and the outputs that its caller reads, which its module lacks.
fn unknown_names<'a>(
    caller: &'a Index<'a>,
    call: &Declaration<'a>,
    callee: &Index<'a>,
    engine: Readers,
) -> Vec<Flaw<'a>> {
    let lacks = |kind, name| callee.layers(Address::untyped(kind, name), Some(engine)).next().is_none();
    let inputs = call.inputs().filter(|input| lacks(Kind::Variable, input.name));
    let inputs = inputs
        .map(|input| (Fault::UnknownInput, format!("`{}` of {}", input.name, call.address), call.file, input.span));
    let is_repeated = call.value("count").or(call.value("for_each")).is_some();
    let reads = caller
        .references_to(call.address)
        .filter(|read| read.key().is_some() == is_repeated && matches!(read.usage, Usage::Value | Usage::Dependency));
    let outputs = reads.filter_map(|read| Some((read, read.output().filter(|name| lacks(Kind::Output, name))?)));
    inputs
        .chain(
            outputs.map(|(read, name)| {
                (Fault::DanglingReference, format!("{}.{name}", call.address), read.file, read.span)
            }),
        )
        .collect()
}

/// Each is told by its module's source, which stays the same when the call gets another address.
fn missing_inputs<'a>(
    caller: &Frame<'a>,
    call: &Declaration<'a>,
    callee: &Index<'a>,
    engine: Readers,
) -> Vec<Flaw<'a>> {
    let is_missing = |&variable: &Address<'a>| {
        let mut layers = callee.layers(variable, Some(engine)).peekable();
        layers.peek().is_some()
            && layers.all(|layer| layer.value("default").is_none())
            && caller.argument(call.address, variable.name).is_none()
    };
    let missing = callee.declared(Kind::Variable).map(|variable| variable.address).filter(is_missing);
    let source = call.source().unwrap_or_default();
    missing.map(|variable| (Fault::MissingInput, format!("{variable} of {source}"), call.file, call.span)).collect()
}

/// A `providers` map can name a default configuration only if its module has a block for it, is
/// passed it by name, or is a root module that requires it.
fn inherited_and_passed_on<'a>(frame: &'a Frame<'a>) -> Vec<Flaw<'a>> {
    let is_at_hand = |provider: Address<'a>| match frame.call {
        _ if !provider.name.is_empty() || frame.declaration(provider).is_some() => true,
        Some(call) => call.providers().iter().any(|(inner, _)| *inner == provider),
        None => frame.required_providers().any(|(_, name, _)| name == provider.type_name) && frame.runs_at_home(),
    };
    let calls = frame.declarations().filter(|call| call.address.kind == Kind::Module);
    let of_call = |call: Declaration<'a>| {
        let map = call.value("providers")?;
        let lacking = frame.index.providers_of(&call).into_iter().filter(|(_, outer)| !is_at_hand(*outer));
        Some(lacking.map(move |(_, outer)| (Fault::InheritedProvider, outer.to_string(), call.file, map.span)))
    };
    calls.filter_map(of_call).flatten().collect()
}
